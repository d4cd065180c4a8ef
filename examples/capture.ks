; The value of `scale` mentions the parameter x, and its use is under a lambda
; that binds another x. That binder must be renamed before the value moves in.
(def scaled (Vec Float) ((x : Float) (v : Vec Float))
  (let (scale x)
    (map (lam (x : Float) (mul scale x)) v)))

; The same with lets. ksc itself gets this one wrong: it returns 72.0 for 2.0.
(def squares Float ((x : Float))
  (let (y (let (t (add x 1.0)) (mul t t)))
  (let (t (mul x 3.0))
    (add y (mul t t)))))
