; Instructions that give the address of a part of something.
((instruction (opcode) @opcode) @match
  (#match? @opcode "_element_addr$|_enum_data_addr$|^(init|open)_existential_addr$|^project_"))
