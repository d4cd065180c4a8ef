let rec fib n = if n < 2 then n else fib (n - 1) + fib (n - 2)
let () =
  print_endline ("fib " ^ string_of_int 10); print_int (fib 10); print_char ' '; print_string "and ";
  print_float (float (fib 5) /. 2.); print_newline (); print_endline (string_of_float (float (fib 4)));
  output_string stdout "so "; output_char stdout 'o'; print_bytes (Obj.magic "n"); flush stdout;
  prerr_char '!'; prerr_string "e"; prerr_int (fib 3); prerr_float (float (fib 6)); prerr_newline ();
  (try failwith "caught" with Failure text -> prerr_endline text);
  try invalid_arg "too" with Invalid_argument text -> prerr_endline text
