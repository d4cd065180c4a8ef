; `value` and `slope` are each used once, but inlining them would make the tuple
; too costly to copy. They stay, and the tuple moves to its selectors instead.
(def newton_step Float ((x : Float))
  (let (value (sub (mul x x) 2.0))
  (let (slope (mul 2.0 x))
  (let (pair (tuple value slope))
    (sub x (div (get$1$2 pair) (get$2$2 pair)))))))
