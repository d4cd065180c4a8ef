//! The debugger's questions, written once for every dialect and for logs. Nothing here knows a terminal.

pub mod alignment;
mod behaviour;
mod bisect;
mod blame;
mod check;
mod condition;
mod explain;
mod file_diff;
mod gain;
mod history;
mod leftovers;
mod profile;
mod programs;
mod refusals;
mod script;
mod script_check;
mod search;
mod sieve;
mod source;
mod squeezed;
#[cfg(test)]
mod tests;
mod validity;

pub use behaviour::{Comparison, Mismatch, compare_programs, run};
pub use bisect::Bisection;
pub use blame::{Blame, Wanted, blame};
pub use check::{Checker, Failure, Verdict};
pub use condition::{Condition, Sweep, rules_of};
pub use explain::{Catalogue, explain, explain_rule, explain_topics};
pub use file_diff::{FileDiff, Part, Version};
pub use history::{Fate, histories};
pub use profile::{Counts, Profile, Size, Tally, frequencies, profile, tally_passes};
pub use programs::{Programs, not_compared};
pub use refusals::{Question, Refusal, Relation, why_not};
pub use script::Script;
pub use script_check::WholePrograms;
pub use search::{Hits, Pattern};
pub use source::{Likeness, SourceLine, forerunner, stack_of, stack_of_step};
pub use validity::{Validity, validity};

use crate::ir::{Dialect, NodeId, Shape, Store};
use crate::timeline::Trace;
use std::ops::Range;

/// The steps of each pass that ran, counted from 0: a pass starts at step `start` and ends at step `end`.
fn pass_ranges(trace: &Trace) -> Vec<Range<usize>> {
    let runs = trace.journal().sections()[1..]
        .chunk_by(|a, b| a.run == b.run)
        .take(trace.runs().len());
    runs.map(|sections| sections[0].steps.start..sections[sections.len() - 1].steps.end)
        .collect()
}

/// The binding or instruction that a node is a near part of, or else the node.
pub(crate) fn statement_of(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> NodeId {
    let mut near = ir
        .ancestors(node)
        .take(6)
        .take_while(|&node| !holds_many(dialect, ir, node));
    near.find(|&node| dialect.shape(ir, node) == Shape::Statement)
        .unwrap_or(node)
}

fn holds_many(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> bool {
    matches!(
        dialect.shape(ir, node),
        Shape::Sequence | Shape::Block | Shape::Function
    )
}
