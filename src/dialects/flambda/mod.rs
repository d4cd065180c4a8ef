//! Flambda 1, the middle end of OCaml, with or without regions.

pub mod build;
mod closures;
mod eval;
mod kind;
mod locations;
mod parse;
mod passes;
pub mod primitive;
mod print;
mod semantics;
pub mod term;
mod verify;

use super::Family;
use crate::example;
use crate::ir::{
    Call, Dialect, Interpreter, Locations, NodeId, Outcome, ParseError, Pass, Search, Semantics,
    Shape, Stage, Store, Verifier, VerifierError,
};
pub(crate) use locations::inlining_stack;
use primitive::Primitive;
use term::{CLOSING, Kind};

/// What this folder offers.
pub static FAMILY: Family = Family {
    dialects: &[&Flambda],
    examples: &[
        example!(
            "inserted.flambda",
            "lift-lets",
            "A region is lifted, and an exclave still ends it at the same point"
        ),
        example!(
            "classic.flambda",
            "lift-lets,simplify",
            "Lifting a region lets a pair's allocation disappear"
        ),
        example!(
            "nested-lets.flambda",
            "lift-lets",
            "Nested lets become one flat chain"
        ),
        example!(
            "reused-exclave.flambda",
            "lift-lets",
            "A region that ends in an exclave needs no new one"
        ),
        example!(
            "buried-exclave.flambda",
            "lift-lets",
            "An exclave in one branch keeps a region from being lifted"
        ),
        example!(
            "closing-call.flambda",
            "lift-lets",
            "A tail call that closes its region becomes an exclave"
        ),
        example!(
            "hoisted-field.flambda",
            "extract-projections,simplify",
            "A field read is hoisted out of a closure, so a pair is not allocated"
        ),
        example!(
            "boxed-variable.flambda",
            "extract-projections,simplify",
            "One field read is hoisted; another stays, as its pair is used whole"
        ),
        example!(
            "specialised-arg.flambda",
            "extract-projections",
            "Fields of a specialised argument become parameters"
        ),
    ],
};

static SEARCHES: &[Search] = &[
    Search {
        name: "allocations",
        about: "Blocks, arrays and closures that are built at run time",
        is_counted: true,
        is_hit: |ir, node| {
            is_closure(ir, node) || Primitive::of(ir, node).is_some_and(Primitive::allocates)
        },
    },
    Search {
        name: "projections",
        about: "Reads of a block's field, and of a closure's parts",
        is_counted: false,
        is_hit: |ir, node| match Kind::of(ir, node) {
            Kind::ProjectClosure | Kind::ProjectVar | Kind::MoveWithin => is_bound(ir, node),
            _ => Primitive::of(ir, node).and_then(Primitive::field).is_some(),
        },
    },
    Search {
        name: "regions",
        about: "Regions for local allocation",
        is_counted: false,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Region,
    },
    Search {
        name: "exclaves",
        about: "Code that runs outside its region",
        is_counted: false,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Exclave,
    },
    Search {
        name: "calls",
        about: "Calls of functions and of methods",
        is_counted: false,
        is_hit: |ir, node| matches!(Kind::of(ir, node), Kind::Apply | Kind::Send),
    },
    Search {
        name: "closures",
        about: "Sets of closures",
        is_counted: false,
        is_hit: |ir, node| Kind::of(ir, node) == Kind::Set,
    },
];

fn is_closure(ir: &Store, node: NodeId) -> bool {
    Kind::of(ir, node) == Kind::Set && is_bound(ir, node)
}

fn is_bound(ir: &Store, node: NodeId) -> bool {
    ir.parent(node)
        .is_some_and(|parent| Kind::of(ir, parent) == Kind::Binding)
}

/// The dialect.
pub struct Flambda;

impl Dialect for Flambda {
    fn name(&self) -> &'static str {
        "flambda"
    }

    fn recognise(&self, text: &str) -> Option<usize> {
        parse::start(text)
    }

    fn parse(&self, text: &str) -> Result<Store, ParseError> {
        parse::parse(text)
    }

    fn shape(&self, ir: &Store, node: NodeId) -> Shape {
        use Kind::*;
        match Kind::of(ir, node) {
            Function | InitializeSymbol | Effect => Shape::Function,
            Binding | Definition | FreeVar => Shape::Statement,
            Binder | SymbolBinder | HandlerNumber => Shape::Binder,
            Var | Label | Symbol | ExitNumber => Shape::Use,
            Let | LetSymbol | FreeVars => Shape::Sequence,
            Region => Shape::Scope("region"),
            Exclave => Shape::Scope("exclave"),
            LetRec => Shape::Scope("letrec"),
            LetMutable => Shape::Scope("let_mutable"),
            Then => Shape::Scope("then"),
            Else => Shape::Scope("else"),
            Case => Shape::Scope("case"),
            Default => Shape::Scope("default"),
            Handler => Shape::Scope("handler"),
            While => Shape::Scope("while"),
            For => Shape::Scope("for"),
            _ => Shape::Other,
        }
    }

    fn function_name(&self, ir: &Store, function: NodeId) -> String {
        let name = match ir.first(function) {
            Some(binder) if Kind::of(ir, function) != Kind::Effect => ir.text(binder),
            _ => ir.note(function),
        };
        ir.str(name).to_owned()
    }

    fn passes(&self) -> &'static [&'static Pass] {
        passes::PASSES
    }

    fn verifier(&self) -> Option<&dyn Verifier> {
        Some(self)
    }

    fn semantics(&self) -> Option<&dyn Semantics> {
        Some(self)
    }

    fn interpreter(&self) -> Option<&dyn Interpreter> {
        Some(self)
    }

    fn locations(&self) -> Option<&dyn Locations> {
        Some(self)
    }

    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(parse::language())
    }

    fn searches(&self) -> &'static [Search] {
        SEARCHES
    }

    fn toggle(&self, ir: &Store, node: NodeId) -> Option<(String, &'static str)> {
        if term::is_closing_call(ir, node) {
            return Some((String::new(), "a plain call"));
        }
        let may_close = matches!(Kind::of(ir, node), Kind::Apply | Kind::Send)
            && term::may_close_region(ir, node);
        may_close.then(|| (CLOSING.to_owned(), "a call that closes its region first"))
    }
}

impl Verifier for Flambda {
    fn verify(&self, ir: &Store, scope: NodeId, _stage: Stage) -> Vec<VerifierError> {
        verify::verify(ir, scope)
    }
}

impl Interpreter for Flambda {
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
