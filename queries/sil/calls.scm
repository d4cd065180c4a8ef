; Calls, and closures that are formed.
((instruction (opcode) @opcode) @match
  (#match? @opcode "^(try_|begin_|partial_)?apply$"))
