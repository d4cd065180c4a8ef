((call function: (identifier) @name) @match
  (#any-of? @name "print" "pr" "$trace" "$rand"))
