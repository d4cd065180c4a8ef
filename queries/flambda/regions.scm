(region) @match
