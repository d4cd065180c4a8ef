(let (binding) @match)
