//! How `simplify` describes itself.

use crate::ir::{Pass, Rule, RuleKind};

pub(in super::super) static PASS: Pass = Pass {
    name: "simplify",
    summary: "Removes the reads, aliases and allocations that lifting and hoisting make needless. It never \
              moves a read or an allocation, so no value is read after its region has closed.",
    origin: "A few rules of Flambda's simplifier and of its passes that remove unused closure variables and arguments. \
             It does not inline, and folds no constants.",
    options: &[],
    rules: &[
        &INLINE_ALIAS,
        &KNOWN_FIELD,
        &USE_HOISTED,
        &UNWRAP_LET,
        &DROP_BINDING,
        &DROP_UNUSED,
        &HIDDEN_BLOCK,
        &ESCAPES,
        &STILL_USED,
    ],
    run: super::run,
};

pub(super) static INLINE_ALIAS: Rule = Rule {
    name: "inline-alias",
    kind: RuleKind::Optional,
    summary: "Removes a let that only gives a variable another name, and uses that variable instead.",
    before: "(let (y/2 *x/1 z/3 (+<> y/2 y/2)) z/3)",
    after: "(let (z/3 (+<> x/1 x/1)) z/3)",
};

pub(super) static KNOWN_FIELD: Rule = Rule {
    name: "known-field",
    kind: RuleKind::Optional,
    summary: "Replaces a read of an immutable block or of a closure by the variable that was stored there. A let in \
              scope must build the block or the closure.",
    before: "(let (p/3 (makeblock 0<> a/1 b/2) x/4 (field 0<> p/3)) x/4)",
    after: "(let (p/3 (makeblock 0<> a/1 b/2) x/4 *a/1) x/4)",
};

pub(super) static USE_HOISTED: Rule = Rule {
    name: "use-hoisted",
    kind: RuleKind::Optional,
    summary: "Replaces a projection in a function by the free variable or parameter that records it.",
    before: "a/5 (field 0<> p/2) ... free_vars={ p/2 -rename-> p/1 p/7 -rename-> p/8(= Field 0 of p/2) }",
    after: "a/5 *p/7 ... free_vars={ p/2 -rename-> p/1 p/7 -rename-> p/8(= Field 0 of p/2) }",
};

pub(super) static UNWRAP_LET: Rule = Rule {
    name: "unwrap-let",
    kind: RuleKind::Optional,
    summary: "Binds a variable directly to a definition that an inner let only names and returns.",
    before: "(let (x/3 *(let (y/2 (+<> a/1 a/1)) y/2)) x/3)",
    after: "(let (x/3 (+<> a/1 a/1)) x/3)",
};

pub(super) static DROP_BINDING: Rule = Rule {
    name: "drop-binding",
    kind: RuleKind::Optional,
    summary: "Removes a binding that nothing uses, if its definition calls nothing, writes nothing and cannot raise.",
    before: "(let (p/2 (makeblock 0<> a/1 a/1)) a/1)",
    after: "a/1",
};

pub(super) static DROP_UNUSED: Rule = Rule {
    name: "drop-unused",
    kind: RuleKind::Optional,
    summary: "Removes a free variable that neither its set nor any project_var reads. Removes an unused parameter, and \
              the arguments for it, if the function has others and is only ever called in full from its own set.",
    before: "free_vars={ p/2 -rename-> p/1 p/7 -rename-> a/8(= Field 0 of p/2) }",
    after: "free_vars={ p/7 -rename-> a/8 }",
};

pub(super) static HIDDEN_BLOCK: Rule = Rule {
    name: "hidden-block",
    kind: RuleKind::Decline,
    summary: "The block is built inside a nested let or region, so what it holds is not in scope at the read. \
              lift-lets brings it into scope.",
    before: "(let (x/4 *(region (let (y/2 Const(1) p/3 (makeblock 0<> y/2)) p/3)) z/5 (field 0<> x/4)) z/5)",
    after: "",
};

pub(super) static ESCAPES: Rule = Rule {
    name: "escapes",
    kind: RuleKind::Decline,
    summary: "A block or a closure is still allocated because it escapes: it is returned, raised, passed to a call \
              or a handler, captured by a closure, or stored. The reason names one such place.",
    before: "(let (p/3 (makeblock 0<> a/1 a/1)) (apply<> f/2 p/3))",
    after: "",
};

pub(super) static STILL_USED: Rule = Rule {
    name: "still-used",
    kind: RuleKind::Decline,
    summary: "A block or a closure is still allocated, and no escape was found. simplify does not inline a call, and \
              does not follow the fields of a mutable block or of a value that a branch returns.",
    before: "(let (r/2 (makemutable 0<> a/1) x/3 (field 0<> r/2)) x/3)",
    after: "",
};
