module Counts = Map.Make (String)
let is_letter = function 'a' .. 'z' | 'A' .. 'Z' -> true | _ -> false
let split text =
  let words = ref [] and b = Buffer.create 16 in
  let flush () = if Buffer.length b > 0 then (words := Buffer.contents b :: !words; Buffer.clear b) in
  String.iter (fun c -> if is_letter c then Buffer.add_char b c else flush ()) text;
  flush (); List.rev !words
let count words = List.fold_left (fun m w -> Counts.update w (function None -> Some 1 | Some n -> Some (n + 1)) m) Counts.empty words
let memo f = let table = Hashtbl.create 8 in fun x -> try Hashtbl.find table x with Not_found -> let y = f x in Hashtbl.add table x y; y
let keyword = function "let" -> `Let | "in" -> `In | s when s.[0] = '\'' -> `Var (s ^ "\t\"") | s -> `Name s
let checksum s = let h = ref 7l in for i = 0 to String.length s - 1 do h := Int32.add (Int32.mul !h 31l) (Int32.of_int (Char.code s.[i])) done; !h
let distance a b =
  let row = Array.init (String.length b + 1) (fun j -> j) in
  String.iteri (fun i c -> let corner = ref row.(0) in row.(0) <- i + 1;
    for j = 1 to String.length b do
      let best = min (min row.(j) row.(j - 1) + 1) (!corner + if c = b.[j - 1] then 0 else 1) in
      corner := row.(j); row.(j) <- best done) a;
  row.(String.length b)
let () = Counts.iter (fun w n -> Printf.printf "%s %d\n" w n) (count (split (read_line ())))
