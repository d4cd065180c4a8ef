//! The node store, the rewriter that alone may change it, and what a dialect and a pass must provide.

mod build;
mod dialect;
mod journal;
mod pass;
mod print;
mod reason;
mod rewriter;
mod run;
mod semantics;
mod store;
mod symbols;

pub use build::{Build, Builder};
pub use dialect::{
    Dialect, Frame, Interpreter, Locations, Outline, OutlineLine, ParseError, Search, Shape, Stage,
    Verifier, VerifierError,
};
pub(crate) use journal::INPUT;
pub use journal::{
    Change, ChangeKind, Declined, Fact, Journal, Origin, Role, Section, Step, Topic,
};
pub use pass::{Options, Pass, PassOption, Rule, RuleKind, Stop};
pub use print::{Event, Layout, Printer, Syntax, Token, print, print_with_owners, summary, tokens};
pub use reason::{Arg, Phrase, Reason, Subject};
pub use rewriter::{Checkpoint, Rewriter, Veto};
pub use run::{Call, End, Outcome};
pub use semantics::{FindLeftovers, Leftover, Naming, Operation, Semantics};
pub use store::{InsertPoint, NodeId, NodeMap, NodeSet, Provenance, Store};
pub use symbols::Sym;
