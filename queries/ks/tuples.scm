(tuple) @match
