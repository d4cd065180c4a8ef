; Instructions that open an archetype.
((instruction (opcode) @opcode) @match
  (#match? @opcode "^open_"))
