(set_of_closures) @match
