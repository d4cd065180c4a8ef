//! How `extract-projections` describes itself.

use crate::ir::{Pass, Rule, RuleKind};

pub(in super::super) static PASS: Pass = Pass {
    name: "extract-projections",
    summary: "Finds the parts that a function reads of its free variables and specialised arguments, and reads them \
              once, outside the function. The bodies stay as they are until simplify uses the new variables.",
    origin: "OCaml's Extract_projections, Unbox_free_vars_of_closures and Unbox_specialised_args. Those run inside the \
             simplifier, where they also know imported symbols and inlined code, so they can find more.",
    options: &[],
    rules: &[
        &COLLECT,
        &EXTRACT,
        &HOIST_FREE_VAR,
        &HOIST_SPECIALISED_ARG,
        &DROP_INVALID,
        &DROP_BOXED,
        &ALREADY_HOISTED,
        &TOO_MANY_VARS,
        &TOO_MANY_ARGS,
        &HAS_SURROGATE,
    ],
    run: super::run,
};

pub(super) static COLLECT: Rule = Rule {
    name: "collect",
    kind: RuleKind::Analysis,
    summary: "Scans a function that is no stub for projections of its free variables or specialised arguments: field \
              reads, project_var, project_closure and move_within_set_of_closures. It also notes what each variable is \
              known to be, and whether it is boxed, that is, used whole here or in a nested closure.",
    before: "(g/3 = fun x/4 -> (let (a/5 (field 0<> p/2)) a/5)) free_vars={ p/2 -rename-> p/1 }",
    after: "",
};

pub(super) static EXTRACT: Rule = Rule {
    name: "extract",
    kind: RuleKind::Analysis,
    summary: "Accepts a projection for hoisting: the outer variable is known to have that part, and the function never \
              uses the variable whole. Passing it to a call does not count as such a use.",
    before: "p/1 (makeblock 0<> a/8 b/9) ... (field 0<> p/2) ... free_vars={ p/2 -rename-> p/1 }",
    after: "",
};

pub(super) static HOIST_FREE_VAR: Rule = Rule {
    name: "hoist-free-var",
    kind: RuleKind::Optional,
    summary: "Reads the extracted projections of a set's free variables just before the set is built, and captures \
              each result as a new free variable that records which projection it is. Inner sets go first.",
    before: "s/6 (set_of_closures ... free_vars={ p/2 -rename-> p/1 })",
    after: "s/6 *(let (p/8 (field 0<> p/1)\n           t/9 (set_of_closures ...\n                 \
            free_vars={ p/2 -rename-> p/1 p/7 -rename-> p/8(= Field 0 of p/2) }))\n       t/9)",
};

pub(super) static HOIST_SPECIALISED_ARG: Rule = Rule {
    name: "hoist-specialised-arg",
    kind: RuleKind::Optional,
    summary: "Gives a function one more specialised parameter for each extracted projection, and a new name. A stub \
              under the old name reads the projections and calls it. A function that passes its own specialised \
              argument on gets the projection too. It is tried only if no free variable of the set was hoisted.",
    before: "(f/3 = fun p/2 -> ...) specialised_args={ p/2 := p/1 }",
    after: "(f/3 *stub* = fun p/7 -> (let (p/8 (field 0<> p/7)) (apply*[f/6]<> f/6 p/7 p/8)))\n\
            (f/6 = fun p/2 p/5 -> ...)\nspecialised_args={ p/2 := p/1 p/5 := p/4(= Field 0 of p/2) p/7 := p/1 }",
};

pub(super) static DROP_INVALID: Rule = Rule {
    name: "drop-invalid",
    kind: RuleKind::Decline,
    summary: "What is known about the outer variable does not prove that it has this part, so reading it early could \
              go wrong. Parameters, call results and mutable blocks are unknown, and layouts prove nothing.",
    before: "p/1 *(apply<> f/8 a/9) ... (field 0<> p/2) ... free_vars={ p/2 -rename-> p/1 }",
    after: "",
};

pub(super) static DROP_BOXED: Rule = Rule {
    name: "drop-boxed",
    kind: RuleKind::Decline,
    summary: "The function, or a closure in it, also uses the variable whole, so it would have to keep both the \
              variable and its part.",
    before: "(let (a/5 (field 0<> p/2) b/6 (makeblock 0<> a/5 p/2)) b/6)",
    after: "",
};

pub(super) static ALREADY_HOISTED: Rule = Rule {
    name: "already-hoisted",
    kind: RuleKind::Decline,
    summary: "The set already has a variable that records this projection.",
    before: "free_vars={ p/2 -rename-> p/1 p/7 -rename-> p/8(= Field 0 of p/2) }",
    after: "",
};

pub(super) static TOO_MANY_VARS: Rule = Rule {
    name: "too-many-vars",
    kind: RuleKind::Decline,
    summary: "Hoisting would more than double the set's free variables, so nothing of it is hoisted.",
    before: "(field 0<> p/2) ... (field 1<> p/2) ... free_vars={ p/2 -rename-> p/1 }",
    after: "",
};

pub(super) static TOO_MANY_ARGS: Rule = Rule {
    name: "too-many-args",
    kind: RuleKind::Decline,
    summary: "With this variable's projections a function would have more than 73 parameters, its closure included, \
              and a call of it could no longer be a tail call on amd64.",
    before: "(f/3 = fun p/2 -> (field 0<> p/2) ... (field 71<> p/2) ...) specialised_args={ p/2 := p/1 }",
    after: "",
};

pub(super) static HAS_SURROGATE: Rule = Rule {
    name: "has-surrogate",
    kind: RuleKind::Decline,
    summary: "Direct calls of this function go to a surrogate, so it gets no new parameters.",
    before: "direct_call_surrogates={ (f/3 f/9) }",
    after: "",
};
