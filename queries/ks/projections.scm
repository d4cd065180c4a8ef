((call function: (identifier) @name) @match
  (#match? @name "^get\\$[0-9]+\\$[0-9]+$"))
