//! What a compiler says about its own decisions.
//!
//! A remark names a function, a pass and a place in the source. It goes to a run of that pass (`attach`), and there to
//! the code at that place (`subjects`). If the optimisation was made, the remark is the reason of its step. If not, it
//! is a declined rewrite.

mod attach;
pub(crate) mod inlining_report;
mod missed;
mod subjects;
mod topics;
pub(crate) mod yaml;

#[cfg(test)]
mod tests;

pub(crate) use topics::{RULES, llvm_passes};

use crate::ir::{Dialect, Frame, NodeMap, NodeSet, Rewriter};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use subjects::Subjects;

/// How many passed remarks one reason quotes.
const QUOTED: usize = 4;

/// A compiler's remark on an optimisation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Remark {
    /// The compiler's name for the function.
    pub function: String,
    /// The pass, as the compiler's remarks or its log name it.
    pub pass: String,
    /// Which run of that pass on the function made it, from 0, if the compiler says.
    pub run: Option<usize>,
    /// Whether it can come from only the one pass run that it has been given to.
    pub has_one_run: bool,
    /// Whether the optimisation was made. Otherwise it was missed, or this says why.
    pub is_passed: bool,
    /// Where the code is, innermost frame first. The callers' frames may be missing, or all.
    pub stack: Vec<Frame>,
    /// The function that is called there, as people read it.
    pub callee: Option<String>,
    /// The compiler's words.
    pub message: String,
}

/// The remarks of a pass run whose steps are being recorded.
pub(super) struct Pending<'r> {
    dialect: &'static dyn Dialect,
    first_step: usize,
    /// Each with the nodes that its step should touch.
    passed: Vec<(&'r Remark, NodeSet)>,
    /// Missed optimisations of code that the pass itself has yet to bring in, as by inlining.
    unplaced: Vec<&'r Remark>,
}

impl<'r> Pending<'r> {
    /// Finds the remarks' code as the pass finds it, and records what the pass declines to do with it.
    pub fn start(
        rw: &mut Rewriter,
        dialect: &'static dyn Dialect,
        remarks: &'r [Remark],
    ) -> Pending<'r> {
        let mut pending = Pending {
            dialect,
            first_step: rw.step_count(),
            passed: Vec::new(),
            unplaced: Vec::new(),
        };
        if remarks.is_empty() {
            return pending;
        }
        let subjects = Subjects::of(dialect, rw);
        let (passed, missed): (Vec<_>, Vec<_>) =
            remarks.iter().partition(|remark| remark.is_passed);
        for remark in passed {
            let code = subjects.extent(rw, &subjects.find(rw, remark));
            pending.passed.push((remark, code));
        }
        let (unplaced, placed): (Vec<_>, Vec<_>) = missed
            .into_iter()
            .partition(|it| subjects.find(rw, it).is_empty());
        missed::decline_all(rw, &subjects, &placed);
        pending.unplaced = unplaced;
        pending
    }

    /// Records the rest, once the pass's steps have been.
    pub fn finish(self, rw: &mut Rewriter) {
        if !self.unplaced.is_empty() {
            let subjects = Subjects::of(self.dialect, rw);
            missed::decline_all(rw, &subjects, &self.unplaced);
        }
        let journal = rw.journal();
        let first = (self.first_step..rw.step_count())
            .find(|&step| !journal.is_bookkeeping(&journal.steps()[step]));
        let largest = self.largest_steps(rw);
        let step_of = |code: &NodeSet| {
            let steps = code.iter().filter_map(|node| largest.get(node));
            steps.max().map(|&(_, step)| step)
        };
        let mut by_step = BTreeMap::<(usize, &str), Vec<&str>>::new();
        for (remark, code) in &self.passed {
            let key = match (step_of(code), first) {
                (Some(step), _) => (step, "The compiler says"),
                (None, Some(first)) if remark.has_one_run => {
                    (first, "Of this pass as a whole, the compiler says")
                }
                // It is shown by another of the runs that it can come from.
                (None, _) => continue,
            };
            by_step
                .entry(key)
                .or_default()
                .push(remark.message.trim_end_matches('.'));
        }
        for ((step, lead), mut messages) in by_step {
            messages.dedup();
            let rest = match messages.len().saturating_sub(QUOTED) {
                0 => String::new(),
                more => format!("; and {more} more"),
            };
            messages.truncate(QUOTED);
            rw.add_to_reason(step, &format!("{lead}: {}{rest}.", messages.join("; ")));
        }
    }

    /// For each changed node, the size and the index of the largest step that changes it.
    fn largest_steps(&self, rw: &Rewriter) -> NodeMap<(usize, usize)> {
        let (journal, mut largest) = (rw.journal(), NodeMap::<(usize, usize)>::default());
        let steps = self.first_step..rw.step_count();
        for step in steps.filter(|&step| !journal.is_bookkeeping(&journal.steps()[step])) {
            let changes = journal.changes(step, step + 1);
            for node in changes
                .iter()
                .flat_map(|it| it.old.into_iter().chain([it.node]))
            {
                let known = largest.entry(node).or_default();
                *known = (*known).max((changes.len(), step));
            }
        }
        largest
    }
}
