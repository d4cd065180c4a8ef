type shape = Circle of float | Rect of float * float

let area = function Circle r -> 3.14 *. r *. r | Rect (w, h) -> w *. h
let rec fold f acc = function [] -> acc | x :: rest -> fold f (f acc x) rest
let total shapes = fold (fun sum shape -> sum +. area shape) 0. shapes
let minmax a b = if a < (b : int) then (a, b) else (b, a)

let spread a b =
  let low, high = minmax a b in
  high - low

let count text letter =
  let found = ref 0 in
  for i = 0 to String.length text - 1 do
    if text.[i] = letter || letter = '*' then incr found
  done;
  !found

let lookup key table = try Some (List.assoc key table) with Not_found -> None
let twice f x = f (f x)
let () = print_int (twice (fun x -> spread x 3 * 2) (count "banana" 'a'))
