//! How `lift-lets` describes itself.

use crate::ir::{Pass, PassOption, Rule, RuleKind};

pub(in super::super) static PASS: Pass = Pass {
    name: "lift-lets",
    summary: "Flattens nested lets, and lifts a let-bound region around the code after it, so that the region's \
              bindings are visible there. Every region lives exactly as long as before.",
    origin: "Lift_code.lift_lets of OCaml's Flambda, with the region rules of ocaml-flambda/flambda-backend pull \
             request 1347. That pull request stops entering let-bound closures by mistake; the default here does not.",
    options: &[
        PassOption {
            name: "regions",
            values: &[
                ("on", "lift regions too"),
                ("off", "only flatten lets, as before the pull request"),
            ],
        },
        PassOption {
            name: "closures",
            values: &[
                ("all", "enter every function"),
                (
                    "constant",
                    "skip let-bound closures, as the pull request does",
                ),
            ],
        },
        PassOption {
            name: "letrec",
            values: &[
                (
                    "ordered",
                    "keep the effects of a letrec's bindings in order",
                ),
                (
                    "free",
                    "reorder them as the compiler does, since OCaml leaves that order open",
                ),
            ],
        },
    ],
    rules: &[
        &SPLIT_LETREC,
        &LET_OF_LET,
        &LET_OF_MUTABLE,
        &OPEN_TAIL_CALL,
        &LIFT_REGION,
        &LIFT_REGION_REUSE,
        &CLOSE_TAIL_REGION,
        &BURIED_EXCLAVE,
        &BURIED_TAIL_CALL,
        &NOT_IN_FUNCTION,
        &INSIDE_CLOSURE,
        &REGIONS_OFF,
        &EFFECT_ORDER,
    ],
    run: super::run,
};

pub(super) static SPLIT_LETREC: Rule = Rule {
    name: "split-letrec",
    kind: RuleKind::Optional,
    summary: "Splits a letrec into one letrec for each cycle of bindings and one let for each other binding, with \
              dependencies outermost. It runs first, over the whole program, and may reorder the bindings.",
    before: "(letrec (a/1 (makeblock 0<> b/2) b/2 (makeblock 0<> b/2)) a/1)",
    after: "(letrec (b/2 (makeblock 0<> b/2)) (let (a/1 (makeblock 0<> b/2)) a/1))",
};

pub(super) static LET_OF_LET: Rule = Rule {
    name: "let-of-let",
    kind: RuleKind::Optional,
    summary: "Moves the first binding of a let that defines a variable out, to just before that variable. Names are \
              unique, so nothing is captured.",
    before: "(let (x/2 *(let (y/1 Const(1)) y/1)) x/2)",
    after: "(let (y/1 Const(1) x/2 *y/1) x/2)",
};

pub(super) static LET_OF_MUTABLE: Rule = Rule {
    name: "let-of-mutable",
    kind: RuleKind::Optional,
    summary: "Moves a let_mutable that defines a variable out, around that variable's binding and the code after it.",
    before: "(let (x/3 *(let_mutable m/2 a/1 (assign m/2 a/1))) x/3)",
    after: "(let_mutable m/2 a/1 (let (x/3 *(assign m/2 a/1)) x/3))",
};

pub(super) static OPEN_TAIL_CALL: Rule = Rule {
    name: "open-tail-call",
    kind: RuleKind::Optional,
    summary: "Rewrites a closing call at the end of a chain of lets as an exclave around a plain call, so that \
              the region can be lifted. Only in a function.",
    before: "(region (let (y/2 Const(1)) (applytail<> f/1 y/2)))",
    after: "(region (let (y/2 Const(1)) (exclave (apply<> f/1 y/2))))",
};

pub(super) static LIFT_REGION: Rule = Rule {
    name: "lift-region",
    kind: RuleKind::Optional,
    summary: "Lifts a let-bound region around the code after it, and puts that code in an exclave so that the region \
              ends where it did. Only in a function, and only if no branch at the region's end closes the region or \
              makes a closing call.",
    before: "(let (x/2 *(region (let (y/1 Const(1)) y/1))) x/2)",
    after: "(region (let (y/1 Const(1) x/2 *y/1) (exclave x/2)))",
};

pub(super) static LIFT_REGION_REUSE: Rule = Rule {
    name: "lift-region-reuse",
    kind: RuleKind::Optional,
    summary: "As lift-region, for a region that already ends in an exclave. The code after it goes into that exclave.",
    before: "(let (x/2 *(region (let (y/1 Const(1)) (exclave y/1)))) x/2)",
    after: "(region (let (y/1 Const(1)) (exclave (let (x/2 *y/1) x/2))))",
};

pub(super) static CLOSE_TAIL_REGION: Rule = Rule {
    name: "close-tail-region",
    kind: RuleKind::Optional,
    summary: "Gives a region at the end of a chain an exclave of its own, so that an enclosing region can be lifted \
              past it. The conditions are those of lift-region. On its own it gains nothing.",
    before: "(let (y/2 Const(1)) (region (apply<> f/1 y/2)))",
    after: "(let (y/2 Const(1)) (region (let (lifted_let/3 *(apply<> f/1 y/2)) (exclave lifted_let/3))))",
};

pub(super) static BURIED_EXCLAVE: Rule = Rule {
    name: "buried-exclave",
    kind: RuleKind::Decline,
    summary: "An exclave under an if, a switch, a handler or a letrec closes the region on some paths only, so \
              no single exclave can be put around the code after it.",
    before: "(let (x/2 *(region (if c/1 then begin (exclave c/1) end else begin c/1 end))) x/2)",
    after: "",
};

pub(super) static BURIED_TAIL_CALL: Rule = Rule {
    name: "buried-tail-call",
    kind: RuleKind::Decline,
    summary: "A closing call stands under an if, a switch, a handler or a letrec at the region's end. It blocks the \
              lift even if it closes only an inner region.",
    before: "(let (x/3 *(region (if c/2 then begin (applytail<> f/1 c/2) end else begin c/2 end))) x/3)",
    after: "",
};

pub(super) static NOT_IN_FUNCTION: Rule = Rule {
    name: "not-in-function",
    kind: RuleKind::Decline,
    summary: "The region is in initialize_symbol or effect, where regions are not lifted.",
    before: "effect (let (x/2 *(region (let (y/1 Const(1)) y/1))) x/2)",
    after: "",
};

pub(super) static INSIDE_CLOSURE: Rule = Rule {
    name: "inside-closure",
    kind: RuleKind::Decline,
    summary: "The code is in a let-bound set of closures, which closures=constant does not enter.",
    before: "(let (s/5 (set_of_closures (f/1 = fun a/2 -> (let (x/4 *(let (y/3 *a/2) y/3)) x/4)))) s/5)",
    after: "",
};

pub(super) static REGIONS_OFF: Rule = Rule {
    name: "regions-off",
    kind: RuleKind::Decline,
    summary: "The option regions=off leaves every region where it is.",
    before: "(let (x/2 *(region (let (y/1 Const(1)) y/1))) x/2)",
    after: "",
};

pub(super) static EFFECT_ORDER: Rule = Rule {
    name: "effect-order",
    kind: RuleKind::Decline,
    summary: "Splitting this letrec as the compiler does would swap two bindings whose order matters: one \
              calls, writes or raises, and the other does too, or reads memory. So it is split only as far as their order is kept.",
    before: "(letrec (b/3 *(apply<> f/1 f/1) a/2 *(apply<> f/1 f/1)) a/2)",
    after: "",
};
