; Stack slots, boxes and objects.
((instruction (opcode) @opcode) @match
  (#match? @opcode "^alloc_(stack|box|ref|ref_dynamic|existential_box|pack)$"))
