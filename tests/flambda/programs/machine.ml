type expr = Num of int | Var of string | Add of expr * expr | Let of string * expr * expr | Delay of expr Lazy.t
type state = { mutable pc : int; mutable stack : int list; code : int array }
let rec eval env = function
  | Num n -> n | Var x -> List.assoc x env | Add (a, b) -> eval env a + eval env b
  | Let (x, e, body) -> eval ((x, eval env e) :: env) body | Delay (lazy e) -> eval env e
let step s = (match s.code.(s.pc), s.stack with
  | 0, a :: b :: rest -> s.stack <- (a + b) :: rest
  | 1, _ -> failwith "halt" | n, rest -> s.stack <- n :: rest); s.pc <- s.pc + 1
let run ?(limit = 20) s = let n = ref 0 in while !n < limit && s.pc < Array.length s.code do step s; incr n done; !n
let rec even n = n <= 0 || odd (n - 1) and odd n = n > 0 && even (n - 1)
let ( let* ) = Option.bind
let both f a b = let* x = f a in let* y = f b in Some (x, y)
class counter start = object val mutable n = start method bump k = n <- n + k; n end
let twice (c : counter) = let a = c#bump 1 in a + c#bump 2
module Sorted (O : sig type t val compare : t -> t -> int end) = struct
  let rec insert x = function [] -> [x] | y :: ys when O.compare x y > 0 -> y :: insert x ys | l -> x :: l
  let sort l = List.fold_right insert l []
end
let rec ones = 1 :: ones
let weights = [| 0.5; 1e-9; nan |]
let sum_by (p : int * int) l = let q = (fst p + 1, snd p * 2) in let rec go = function [] -> 0 | x :: r -> x * fst q + snd q + go r in go l
let () = assert (even 4); print_int (eval [] (Add (Num 1, Num 2))); print_newline ()
