(assert) @match
