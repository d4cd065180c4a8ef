; Reads of a block's field, and of a closure's parts.
((operation (primitive) @name) @match
  (#match? @name "^field(_imm|_mut|_int)?\\s"))
(binding [(project_closure) (project_var) (move_within_set_of_closures)] @match)
