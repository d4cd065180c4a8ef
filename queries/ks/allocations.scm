; The primitives that make a vector.
((call function: (identifier) @name) @match
  (#any-of? @name "build" "buildFromSparse" "buildFromSparseTupled" "constVec" "deltaVec" "diag" "map" "map2" "unzip" "Vec_init"))
