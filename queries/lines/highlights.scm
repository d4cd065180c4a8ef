; LLVM IR, machine IR, MLIR and MIR share one lexer, which gives tokens these kinds.
(opcode) @keyword
(global) @function
(number) @number
(string) @string
(type) @type
(label) @label
(comment) @comment
(metadata) @attribute
(punctuation) @punctuation
(value) @variable
