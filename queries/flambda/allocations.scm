; Blocks, arrays and closures that are built at run time.
((operation (primitive) @name) @match
  (#match? @name "^(make|dup)"))
(binding (set_of_closures) @match)
