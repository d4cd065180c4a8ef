//! `.ks`, the S-expression IR of the Knossos compiler ksc, as it was in 2019 and in 2021.

pub mod build;
mod callees;
mod era;
mod eval;
mod forms;
mod literal;
mod opt_lets;
mod parse;
mod print;
mod scopes;
pub mod term;
mod types;
mod verify;

use super::Family;
use crate::example;
use crate::ir::{
    Call, Dialect, Interpreter, NodeId, Outcome, ParseError, Pass, Search, Shape, Stage, Store,
    Sym, Verifier, VerifierError,
};
use era::Era;
use term::Kind;

/// What this folder offers.
pub static FAMILY: Family = Family {
    dialects: &[&KS_2019, &KS_2021],
    examples: &[
        example!(
            "capture.ks",
            "opt-lets",
            "A binder is renamed, so that it does not capture inlined code"
        ),
        example!(
            "pinned-tuple.ks",
            "opt-lets",
            "Two bindings are not inlined, so that a tuple stays cheap to copy"
        ),
        example!(
            "tidy-lets.ks",
            "opt-lets",
            "Lets are dropped, floated, split, inlined, or kept for a reason"
        ),
        example!(
            "undercount.ks",
            "opt-lets:counting=first",
            "ksc of 2019 counts too few uses, and so moves work into a loop"
        ),
    ],
};

/// The dialect, in one of its two eras.
pub struct Ks(Era);

/// The dialect `ks-2019`.
pub static KS_2019: Ks = Ks(Era::Ks2019);
/// The dialect `ks-2021`.
pub static KS_2021: Ks = Ks(Era::Ks2021);

static PASSES: [&Pass; 1] = [&opt_lets::OPT_LETS];

static SEARCHES: &[Search] = &[
    Search {
        name: "lets",
        about: "Bindings",
        is_counted: true,
        is_hit: |ir, node| matches!(Kind::of(ir, node), Kind::Let | Kind::Unpack),
    },
    Search {
        name: "lambdas",
        about: "Lambdas",
        is_counted: true,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Lam,
    },
    Search {
        name: "tuples",
        about: "Tuples that are built",
        is_counted: true,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Tuple && !term::is_spread(ir, node),
    },
    Search {
        name: "projections",
        about: "Reads of a part of a tuple",
        is_counted: true,
        is_hit: |ir, node| callee(ir, node).and_then(callees::selector).is_some(),
    },
    Search {
        name: "allocations",
        about: "The primitives that make a vector",
        is_counted: true,
        is_hit: |ir, node| callee(ir, node).is_some_and(callees::allocates),
    },
    Search {
        name: "asserts",
        about: "Assertions",
        is_counted: false,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Assert,
    },
    Search {
        name: "effects",
        about: "Calls that print, trace or draw a random number",
        is_counted: false,
        is_hit: |ir, node| callee(ir, node).is_some_and(callees::has_effect),
    },
];

fn callee(ir: &Store, node: NodeId) -> Option<&str> {
    matches!(Kind::of(ir, node), Kind::Call | Kind::Apply).then(|| ir.str(ir.text(node)))
}

impl Dialect for Ks {
    fn name(&self) -> &'static str {
        self.0.dialect_name()
    }

    fn recognise(&self, text: &str) -> Option<usize> {
        era::start(text)
            .filter(|&start| self.0 == Era::Ks2021 || Era::of_text(&text[start..]) == self.0)
    }

    fn parse(&self, text: &str) -> Result<Store, ParseError> {
        parse::parse(self.0, text)
    }

    fn shape(&self, ir: &Store, node: NodeId) -> Shape {
        match Kind::of(ir, node) {
            Kind::Def => Shape::Function,
            Kind::Let | Kind::Unpack => Shape::Statement,
            Kind::Param | Kind::Binder => Shape::Binder,
            Kind::Var => Shape::Use,
            Kind::Lam => Shape::Scope("lam"),
            Kind::Then => Shape::Scope("then"),
            Kind::Else => Shape::Scope("else"),
            Kind::Chain => Shape::Sequence,
            _ => Shape::Other,
        }
    }

    fn function_name(&self, ir: &Store, function: NodeId) -> String {
        function_name(ir, function).to_owned()
    }

    fn functions(&self, ir: &Store) -> Vec<NodeId> {
        term::defs(ir).collect()
    }

    fn passes(&self) -> &'static [&'static Pass] {
        &PASSES
    }

    fn verifier(&self) -> Option<&dyn Verifier> {
        Some(self)
    }

    fn interpreter(&self) -> Option<&dyn Interpreter> {
        Some(self)
    }

    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(forms::language())
    }

    fn searches(&self) -> &'static [Search] {
        SEARCHES
    }
}

impl Verifier for Ks {
    fn verify(&self, ir: &Store, scope: NodeId, _stage: Stage) -> Vec<VerifierError> {
        [
            super::redefinitions(self, ir, scope),
            verify::verify(ir, scope),
        ]
        .concat()
    }

    /// ksc's own printer writes files with unbound variables.
    fn reads_ill_formed(&self) -> bool {
        true
    }
}

impl Interpreter for Ks {
    fn eval(&self, ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
        eval::eval(ir, call, fuel)
    }

    fn test_inputs(&self, ir: &Store) -> Vec<Call> {
        eval::test_inputs(ir)
    }

    fn mismatch(&self, before: &Outcome, after: &Outcome) -> Option<String> {
        eval::mismatch(before, after)
    }
}

/// A def's name, with its parameter types if it is overloaded.
fn function_name(ir: &Store, def: NodeId) -> &str {
    ir.str(if ir.note(def) == Sym::EMPTY {
        ir.text(def)
    } else {
        ir.note(def)
    })
}
