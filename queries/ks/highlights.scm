["def" "edef" "gdef" "rule" "let" "if" "assert" "lam" "tuple" "$dummy"] @keyword
[(call) (structured_name)] @function
[(scalar_type) "Tuple" "Vec" "Tensor" "Lam" "LM"] @type
[(integer) (float)] @number
(boolean) @boolean
(string) @string
(identifier) @variable
[(comment) (block_comment)] @comment
["(" ")" ":"] @punctuation
