[
  "import_symbol" "let_symbol" "let_rec_symbol" "initialize_symbol" "effect" "End"
  "let" "letrec" "let_mutable" "assign" "apply" "applytail" (send_kind) (unreachable)
  "if" "then" "else" "begin" "end" "switch" "stringswitch" "case" "default:"
  "catch" "exit" "try" "with" "while" "for" (direction) "region" "exclave"
  "set_of_closures" "fun" "from" "of" "closure"
] @keyword

[(primitive) "project_closure" "project_var" "move_within_set_of_closures" "Field"] @operator
[(label)] @function
[(variable) (binder) (name)] @variable
[(symbol) (symbol_binder) (imported_symbol)] @constant
["Allocated_const" "Atom" "Block" "Set_of_closures" "Project_closure" "tag" (layout) (switch_shape)] @type
[(integer) (boxed_number) (float_array) (pattern)] @number
(string) @string
(character) @character
[(handler_number) (exit_number)] @label
[(location) (set_id) "id=" "set_of_closures_origin="] @comment

[
  (flags) (attribute) (local_mode) (alloc_mode)
  "free_vars=" "specialised_args=" "direct_call_surrogates=" "alloc_mode="
] @attribute

[
  "(" ")" "{" "}" "]" "*[" "*" "," ":" "=" "->" "<--" ":=" "-rename->" "(=" ".(" "Const(" "Aconst(" "Read_mut("
] @punctuation
