(lam) @match
