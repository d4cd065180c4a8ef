; Copies and moves of values and of memory.
((instruction (opcode) @opcode) @match
  (#match? @opcode "^(explicit_)?copy_(value|addr)$"))
