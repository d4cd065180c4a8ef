[(apply) (send)] @match
