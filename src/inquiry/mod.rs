//! The debugger's questions, written once for every dialect and for logs. Nothing here knows a terminal.

mod behaviour;
mod check;
mod profile;
mod validity;
mod verdict;

pub use behaviour::{Comparison, Departure, compare_programs, run};
pub use check::Checker;
pub use profile::{Counts, Profile, Size, entry_counts, profile};
pub use validity::{Validity, validity};
pub use verdict::{Cause, Failure, Verdict};

use crate::timeline::Trace;
use std::ops::Range;

/// The steps of each pass that ran, counted from 0: a pass starts at step `start` and ends at step `end`.
fn pass_ranges(trace: &Trace) -> Vec<Range<usize>> {
    let runs = trace.journal().sections()[1..].chunk_by(|a, b| a.run == b.run);
    runs.map(|sections| sections[0].steps.start..sections[sections.len() - 1].steps.end).collect()
}
