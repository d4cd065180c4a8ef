; In 2019 only the use of `e` in the condition was counted, so `e` was inlined
; as if it were used once, and `exp` then ran in every turn of the loop.
(def weighted Float ((x : Float) (v : Vec n Float))
  (let (e (exp x))
    (if (> e 1.0)
        (sumbuild n (lam (i : Integer) (* e (index i v))))
        0.0)))
