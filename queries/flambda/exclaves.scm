(exclave) @match
