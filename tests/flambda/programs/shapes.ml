type shape = Circle of float | Rect of { w : float; h : float } | Poly of (float * float) list | Empty
exception Degenerate of string
let rec area = function
  | Circle r -> Float.pi *. r *. r
  | Rect { w; h } -> if w < 0. then raise (Degenerate "width") else w *. h
  | Poly ((x0, y0) :: (x1, y1) :: rest) -> (x0 *. y1 -. x1 *. y0) /. 2. +. area (Poly ((x1, y1) :: rest))
  | Poly _ | Empty -> 0.
let total shapes = List.fold_left (fun sum s -> sum +. (try area s with Degenerate _ -> 0.)) 0. shapes
let scale k = List.map (function Circle r -> Circle (k *. r) | Rect r -> Rect { r with w = r.w *. k } | s -> s)
let describe s = Printf.sprintf "%s of area %.2f" (match s with Circle _ -> "circle" | Empty -> "nothing" | _ -> "polygon") (area s)
let bounds points =
  let lo = ref infinity and hi = ref neg_infinity in
  List.iter (fun (x, _) -> lo := min !lo x; hi := max !hi x) points; (!lo, !hi)
let mover (offset : float * float) = let d = (fst offset *. 2., snd offset) in fun (x, y) -> (x +. fst d, y +. snd d)
let () = print_endline (describe (Circle 1.5)); print_float (total [Empty; Circle 2.])
