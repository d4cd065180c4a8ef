//! The node store, the rewriter that alone may change it, and what a dialect and a pass must provide.

mod build;
mod dialect;
mod journal;
mod pass;
mod print;
mod reason;
mod rewriter;
mod run;
mod store;
mod symbols;

pub use build::{Build, Builder};
pub use dialect::{Dialect, Fault, Outline, ParseError, Search, Shape, Stage};
pub use journal::{Change, ChangeKind, Declined, Fact, Journal, Role, Section, Step, Topic};
pub use pass::{Options, Pass, PassOption, Rule, RuleKind, Stop};
pub use print::{Event, Layout, Printer, Syntax, Token, print, print_with_owners, summary, tokens};
pub use reason::{Arg, Phrase, Reason, Subject};
pub use rewriter::{Checkpoint, Rewriter, Veto};
pub use run::{Call, End, Outcome};
pub use store::{NodeId, NodeMap, NodeSet, Origin, Spot, Store};
pub use symbols::Sym;
