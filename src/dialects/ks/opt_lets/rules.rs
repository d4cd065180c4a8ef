//! How the pass describes itself.

use crate::ir::{Pass, PassOption, Rule, RuleKind, Topic};

pub(in super::super) static OPT_LETS: Pass = Pass {
    name: "opt-lets",
    summary: "Counts the uses of each let binder, drops the dead bindings, and then in one top-down walk floats nested \
              lets and inlines what is used once or is cheap. A second run can do more.",
    origin: "OptLet.hs in Microsoft's Knossos compiler, microsoft/knossos-ksc. Unlike the original, it never captures \
             a name, drops dead bindings before it rewrites anything, keeps a dead binding that holds an assert or an \
             effect, and moves an effect only where it still runs once and in the same order.",
    options: &[PassOption {
        name: "counting",
        values: &[
            (
                "exact",
                "An `if` counts as its condition plus its larger branch; an `assert` or a `lam` as the sum of its parts.",
            ),
            (
                "first",
                "Only the first part of an `if`, `assert` or `lam` that uses a variable counts, as in 2019. This repeats \
                 work, and can change a result.",
            ),
        ],
    }],
    rules: &[
        &COUNT_USES,
        &DROP_DEAD,
        &FLOAT_LET,
        &INLINE_ONCE,
        &INLINE_TRIVIAL,
        &INLINE_ZERO,
        &INLINE_LINEAR_MAP,
        &INLINE_CHEAP_TUPLE,
        &SPLIT_TUPLE,
        &RENAME,
        &USED_MANY,
        &UNDER_LAMBDA,
        &PINNED,
        &USED_IN_SIZE,
        &NOT_A_TUPLE,
        &NO_FLOAT,
        &HOLDS_ASSERT,
        &HAS_EFFECT,
    ],
    run: super::run,
};

pub(super) static USES: Topic = Topic {
    title: "Uses",
    inline: true,
};

pub(super) static COUNT_USES: Rule = Rule {
    name: "count-uses",
    kind: RuleKind::Analysis,
    summary: "Occurrence analysis gives each let binder a count: dead, once or many. The two branches of an `if` count \
              as the larger one, and uses in a dead binding do not count. A use counts as many under a lambda, in a \
              tuple that pins it, or in the size of a binder's type. The counts are never updated afterwards.",
    before: "(let (a (exp x)) (if c a (neg a)))",
    after: "",
};

pub(super) static DROP_DEAD: Rule = Rule {
    name: "drop-dead",
    kind: RuleKind::Optional,
    summary: "Drops a binding whose binders are all dead, unless it holds an assert or an effect. Dead bindings go \
              first, from the last to the first, so that none is left with a use of a dropped name.",
    before: "(let (a (exp x)) x)",
    after: "x",
};

pub(super) static FLOAT_LET: Rule = Rule {
    name: "float-let",
    kind: RuleKind::Optional,
    summary: "Moves a let that is the whole right-hand side of another binding out in front of that binding. A long \
              chain floats in one step.",
    before: "(let (a (let (t (exp x)) (mul t t))) (add a a))",
    after: "(let (t (exp x)) (let (a (mul t t)) (add a a)))",
};

pub(super) static INLINE_ONCE: Rule = Rule {
    name: "inline-once",
    kind: RuleKind::Optional,
    summary: "Moves a right-hand side to the use of a binder that is counted once. That can be one use in each of \
              several branches.",
    before: "(let (a (exp x)) (add a 1.0))",
    after: "(add (exp x) 1.0)",
};

pub(super) static INLINE_TRIVIAL: Rule = Rule {
    name: "inline-trivial",
    kind: RuleKind::Optional,
    summary: "Copies a trivial right-hand side to every use: a variable, a constant, `(tuple)`, an assert around a \
              trivial value, or a call whose one argument is a `$dummy`.",
    before: "(let (a x) (mul a a))",
    after: "(mul x x)",
};

pub(super) static INLINE_ZERO: Rule = Rule {
    name: "inline-zero",
    kind: RuleKind::Optional,
    summary: "Copies a zero to every use: `0`, `0.0`, a tuple of zeros, or a `constVec` of a zero.",
    before: "(let (z (constVec n 0.0)) (f z z))",
    after: "(f (constVec n 0.0) (constVec n 0.0))",
};

pub(super) static INLINE_LINEAR_MAP: Rule = Rule {
    name: "inline-linear-map",
    kind: RuleKind::Optional,
    summary: "Copies a right-hand side of type `LM` to every use, where ksc's later rules can take it apart.",
    before: "(let (m ([D f] x)) (lmAdd m m))",
    after: "(lmAdd ([D f] x) ([D f] x))",
};

pub(super) static INLINE_CHEAP_TUPLE: Rule = Rule {
    name: "inline-cheap-tuple",
    kind: RuleKind::Optional,
    summary: "Copies a tuple to every use if each field is trivial, a zero, a linear map or such a tuple.",
    before: "(let (t (tuple x y)) (add (get$1$2 t) (get$2$2 t)))",
    after: "(add (get$1$2 x y) (get$2$2 x y))",
};

pub(super) static SPLIT_TUPLE: Rule = Rule {
    name: "split-tuple",
    kind: RuleKind::Optional,
    summary: "Turns a tuple pattern that is bound to a literal tuple into one binding a field. Each is then dropped, \
              inlined or kept by its own count.",
    before: "(let ((a b) (tuple (exp x) y)) (f a a b))",
    after: "(let (a (exp x)) (let (b y) (f a a b)))",
};

pub(super) static RENAME: Rule = Rule {
    name: "rename",
    kind: RuleKind::Required("Without it, the inner binder could capture uses of the outer one."),
    summary: "Gives a fresh name to a binder whose name is already in scope: when it is kept, or earlier if code that \
              mentions the outer name is about to move past it.",
    before: "(let (a x) (lam (x : Float) (mul a x)))",
    after: "(let (a x) (lam (x_1 : Float) (mul a x_1)))",
};

const fn decline(name: &'static str, summary: &'static str, before: &'static str) -> Rule {
    Rule {
        name,
        kind: RuleKind::Decline,
        summary,
        before,
        after: "",
    }
}

pub(super) static USED_MANY: Rule = decline(
    "used-many",
    "The binder is used several times on one path, and its value is not cheap.",
    "(let (a (exp x)) (mul a a))",
);

pub(super) static UNDER_LAMBDA: Rule = decline(
    "under-lambda",
    "The binder is used under a lambda, which could repeat the work, and its value is not cheap.",
    "(let (a (exp x)) (build n (lam (i : Integer) a)))",
);

pub(super) static PINNED: Rule = decline(
    "pinned",
    "The binder is used in a literal tuple that is bound to a variable, which is used (2019) or used many times (2021). \
     It stays, so that the tuple is cheap enough to copy to its own uses.",
    "(let (a (exp x)) (let (t (tuple a x)) (add (get$1$2 t) (get$2$2 t))))",
);

pub(super) static USED_IN_SIZE: Rule = decline(
    "used-in-size",
    "In 2019, the binder is also used by a vector size in the inferred type of another binder.",
    "(let (k (+ m 1)) (let (v (constVec k 1.0)) (sum v)))",
);

pub(super) static NOT_A_TUPLE: Rule = decline(
    "not-a-tuple",
    "A tuple pattern is bound to something other than a literal tuple, so it stays whole, with any dead field.",
    "(let ((a b) (f x)) a)",
);

pub(super) static NO_FLOAT: Rule = decline(
    "no-float",
    "A let within a right-hand side is inside a call, a tuple, a branch, a lambda or an assert, and so does not float.",
    "(let (a (exp (let (t (f x)) (mul t t)))) (add a a))",
);

pub(super) static HOLDS_ASSERT: Rule = decline(
    "holds-assert",
    "The binding is dead, but dropping it would drop an assert, in it or in a function that it calls.",
    "(let (checked (assert (gt x 0.0) x)) x)",
);

pub(super) static HAS_EFFECT: Rule = decline(
    "has-effect",
    "The right-hand side prints or draws a random number, itself or through a function, and dropping or inlining it \
     would change whether, how often or in what order that happens.",
    "(let (a (print \"first\")) (let (b (print \"second\")) (add b a)))",
);
