; Operands that have no definition.
((word) @match
  (#eq? @match "undef"))
