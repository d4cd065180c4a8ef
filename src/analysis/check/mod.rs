//! The search for the first step that breaks a program: by the verifier, then by running it.
//!
//! Work is counted in nodes and fuel, never in time, so the same input always gets the same verdict.

mod coverage;
mod form;
mod runs;
#[cfg(test)]
mod tests;
mod verdict;

pub use verdict::{Cause, Failure, Verdict};

use super::pass_ranges;
use super::validity::verify;
use crate::ir::{ChangeKind, NodeId, NodeSet, Shape, Stage};
use crate::text::words::count;
use crate::timeline::Trace;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// The search for each function's failure ends after this many.
const MOST_FAILURES: usize = 500;

/// How to check a trace.
#[derive(Clone, Copy, Debug)]
pub struct Checker {
    /// The one function to check, with those inside it.
    pub function: Option<NodeId>,
    /// Whether to go on after a failure, to find each function's first.
    pub every_function: bool,
    /// About how many nodes to verify before steps are sampled. The runs get a like amount. None is no limit.
    pub budget: Option<usize>,
}

impl Default for Checker {
    fn default() -> Checker {
        Checker {
            function: None,
            every_function: false,
            budget: Some(10_000_000),
        }
    }
}

impl Checker {
    /// Checks the input and the steps of irstep's own passes. It gives none if it is cancelled, and moves the trace.
    pub fn check(self, trace: &mut Trace, cancelled: &AtomicBool) -> Option<Verdict> {
        let passes = pass_ranges(trace);
        let (steps, broken, verdict) = Default::default();
        let mut check = Check {
            checker: self,
            trace,
            cancelled,
            passes,
            steps,
            broken,
            verdict,
        };
        check.run();
        (!cancelled.load(Ordering::Relaxed)).then_some(check.verdict)
    }
}

struct Check<'a> {
    checker: Checker,
    trace: &'a mut Trace,
    cancelled: &'a AtomicBool,
    passes: Vec<Range<usize>>,
    /// The steps to check, in order: those that leave changed code in a state that must be valid.
    steps: Vec<usize>,
    /// The functions whose faults are already reported.
    broken: NodeSet,
    verdict: Verdict,
}

impl Check<'_> {
    fn run(&mut self) {
        let root = self.trace.seek(0).root();
        match verify(self.trace, root, Stage::Input) {
            Some(faults) if !faults.is_empty() => {
                self.report_errors(0, faults, Cause::IllFormed);
                self.verdict
                    .checked
                    .push("Well-formedness: the input.".into());
                self.verdict
                    .unchecked
                    .push("The steps and the behaviour, which need a well-formed input.".into());
                return;
            }
            Some(_) => {
                self.choose_steps();
                self.check_well_formed();
            }
            None => {
                self.choose_steps();
                self.verdict.unchecked.push(format!(
                    "Well-formedness: irstep has no verifier for {}.",
                    self.trace.dialect().name()
                ));
            }
        }
        self.check_behaviour();
        if let Some(sentence) = self.trace.stopped() {
            self.report(self.trace.len(), None, Cause::Stopped(sentence));
        }
        self.verdict.failures.sort_by_key(|failure| failure.step);
        if self.is_over() {
            self.verdict.failures.truncate(self.most_failures());
            let last = self
                .verdict
                .failures
                .last()
                .map_or(0, |failure| failure.step);
            if last < self.trace.len() {
                self.verdict.unchecked.push(format!(
                    "The {} after the failure.",
                    count(self.trace.len() - last, "step")
                ));
            }
        }
    }

    fn choose_steps(&mut self) {
        let inside = |function| -> NodeSet { self.trace.ir().subtree(function).collect() };
        let (inside, journal) = (self.checker.function.map(inside), self.trace.journal());
        let (mut in_transaction, mut mid_rewrite, mut elsewhere) = (false, 0, 0);
        for section in journal
            .sections()
            .iter()
            .filter(|section| section.run <= self.passes.len())
        {
            if inside
                .as_ref()
                .is_some_and(|inside| !inside.contains(&section.function))
            {
                elsewhere += section.steps.len();
                continue;
            }
            for index in section.steps.clone() {
                let step = &journal.steps()[index];
                let only_points = || {
                    journal
                        .changes(index, index + 1)
                        .iter()
                        .all(|c| c.kind == ChangeKind::Noted)
                };
                if step.mid_rewrite {
                    mid_rewrite += 1;
                } else if in_transaction || !journal.is_analysis(step) || !only_points() {
                    self.steps.push(index + 1);
                }
                in_transaction = step.mid_rewrite;
            }
        }
        for (steps, why) in [
            (mid_rewrite, "in the middle of a rewrite"),
            (elsewhere, "in other functions"),
        ] {
            if steps > 0 {
                self.verdict
                    .unchecked
                    .push(format!("{} {why}.", count(steps, "step")));
            }
        }
    }

    /// The part of `steps` after step `from`, up to and including step `to`.
    fn between(&self, from: usize, to: usize) -> Range<usize> {
        self.steps.partition_point(|&step| step <= from)
            ..self.steps.partition_point(|&step| step <= to)
    }

    /// The step at which `is_bad` starts to hold, given that it holds at `bad` and not at `good`. The search gallops
    /// back from `bad`, since the culprit is mostly near and going to a step costs the steps on the way.
    fn first_bad(
        &mut self,
        good: usize,
        mut bad: usize,
        mut is_bad: impl FnMut(&Self) -> bool,
    ) -> usize {
        let mut suspects = self.between(good, bad);
        if let Some(last) = suspects.next_back().filter(|&last| self.steps[last] != bad) {
            suspects.end = last + 1;
        }
        let mut stride = 1;
        while !suspects.is_empty() && !self.cancelled.load(Ordering::Relaxed) {
            let probe = suspects.end - stride.min(suspects.len().div_ceil(2));
            self.trace.seek(self.steps[probe]);
            if is_bad(self) {
                (bad, suspects.end, stride) = (self.steps[probe], probe, stride.saturating_mul(2));
            } else {
                suspects.start = probe + 1;
            }
        }
        self.trace.seek(bad);
        bad
    }

    /// Records a failure at the current step, in the function that holds `place`, or else in the step's own.
    fn report(&mut self, step: usize, place: Option<NodeId>, cause: Cause) {
        self.trace.seek(step);
        let (dialect, ir, journal) = (self.trace.dialect(), self.trace.ir(), self.trace.journal());
        let place = place.unwrap_or(journal.sections()[journal.section_of(step)].function);
        let functions = ir
            .ancestors(place)
            .filter(|&node| dialect.shape(ir, node) == Shape::Function);
        let functions = functions
            .map(|function| dialect.function_name(ir, function))
            .collect();
        self.verdict.failures.push(Failure {
            step,
            functions,
            cause,
        });
    }

    fn most_failures(&self) -> usize {
        if self.checker.every_function {
            MOST_FAILURES
        } else {
            1
        }
    }

    fn is_over(&self) -> bool {
        self.verdict.failures.len() >= self.most_failures()
            || self.cancelled.load(Ordering::Relaxed)
    }
}

fn each_of(steps: usize) -> String {
    if steps == 1 {
        "the 1 step that changes code".into()
    } else {
        format!("each of {steps} steps that change code")
    }
}
