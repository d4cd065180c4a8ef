; The starts of borrow scopes.
((instruction (opcode) @opcode) @match
  (#match? @opcode "^(begin|load|store)_borrow$"))
