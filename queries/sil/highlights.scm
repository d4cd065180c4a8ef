["sil" (keyword) (linkage) (opcode)] @keyword
(symbol) @function
[(member) (number)] @constant
(string) @string
[(type) (generics)] @type
(label) @label
[(value) (result)] @variable
[(attribute) (ownership) (effect)] @attribute
[(comment) (location)] @comment
["(" ")" "{" "}" "," ":" (operator)] @punctuation
