//! The interpreter's part of a check.

use super::{Cause, Check, each_of};
use crate::analysis::behaviour::{Baseline, LeftOut, Rerun, TestRun, describe};
use crate::analysis::profile::total;
use crate::ir::Call;
use crate::text::words::count;
use std::sync::atomic::Ordering;

/// An operation of an interpreter costs about this many times less than verifying a node.
const FUEL_PER_NODE: u64 = 8;

impl Check<'_> {
    pub(super) fn check_behaviour(&mut self) {
        let dialect = self.trace.dialect();
        let changed = self.changed_functions();
        self.verdict.functions_changed = changed.len();
        let input = self.trace.seek(0);
        let name = self
            .checker
            .function
            .map(|function| dialect.function_name(input, function));
        let baseline = Baseline::of(dialect, input, name.as_deref(), self.cancelled);
        self.verdict.unchecked.extend(baseline.gaps.iter().cloned());
        if let Some(outcome) = &baseline.fault {
            self.verdict
                .checked
                .push("Behaviour: 1 run of the input.".into());
            return self.report(0, None, Cause::GoesWrong(outcome.clone()));
        }
        if baseline.runs.is_empty() {
            self.cover(&changed, &[]);
            return;
        }
        // A program that runs by itself has a real cost, which made-up calls would only blur.
        let runs_alone = baseline.runs.iter().any(|run| run.call == Call::default());
        let is_measured = |run: &TestRun| !runs_alone || run.call == Call::default();
        let costs: Vec<_> = baseline
            .runs
            .iter()
            .filter(|run| is_measured(run))
            .map(|run| &run.outcome.counts)
            .collect();
        let measured = costs.len();
        self.verdict.counts.push(total(costs));

        let (stops, every_step) = self.stops(&baseline);
        // The verifier's failure, if any, does not end the search for an earlier one.
        let enough = self.verdict.failures.len() + self.most_failures();
        let mut runs: Vec<&TestRun> = baseline.runs.iter().collect();

        // The runs that said nothing in the latest round.
        let mut inconclusive = Vec::new();
        let (mut good, mut rounds, mut incomplete) = (0, 0, Vec::new());
        for step in stops {
            if self.verdict.failures.len() >= enough
                || runs.is_empty()
                || self.cancelled.load(Ordering::Relaxed)
            {
                break;
            }
            rounds += 1;
            let ir = self.trace.seek(step);
            let mut counts = Vec::new();
            let mut differing = Vec::new();
            let mut left_out = LeftOut::default();
            inconclusive.clear();
            for &run in &runs {
                match run.rerun(dialect, ir) {
                    Rerun::Same(cost) if is_measured(run) => counts.push(cost),
                    Rerun::Same(_) => {}
                    Rerun::Differs(_) => differing.push(run),
                    Rerun::Inconclusive(why) => {
                        inconclusive.push(std::ptr::from_ref(run));
                        left_out.add(&run.call, why)
                    }
                }
            }

            while !differing.is_empty() && self.verdict.failures.len() < enough {
                let gone = self.bisect_mismatch(&differing, good, step);
                let stays = |run: &&TestRun| !gone.contains(&&run.call.function);
                differing.retain(stays);
                runs.retain(stays);
            }
            if inconclusive.is_empty() {
                good = step;
            } else {
                incomplete.push((step, left_out));
            }
            let ends_pass = |known: usize| {
                self.passes
                    .get(known - 1)
                    .is_some_and(|pass| pass.end == step)
            };
            while counts.len() == measured && ends_pass(self.verdict.counts.len()) {
                self.verdict.counts.push(total(&counts));
            }
        }
        let is_compared = |&run: &&TestRun| !inconclusive.contains(&std::ptr::from_ref(run));
        let compared: Vec<&TestRun> = baseline.runs.iter().filter(is_compared).collect();
        let counted = self.cover(&changed, &compared);
        if !counted.is_empty() {
            self.describe_runs(&describe(&counted), rounds, every_step);
        }
        self.describe_gaps(&incomplete);
    }

    /// The steps at which to run the program, and whether those are all that change it.
    fn stops(&mut self, baseline: &Baseline) -> (Vec<usize>, bool) {
        let last = match self.verdict.failures.first() {
            Some(ill_formed) if !self.checker.every_function => ill_formed.step.saturating_sub(1),
            _ => self.trace.len(),
        };
        let steps = &self.steps[self.between(0, last)];
        let nodes = self.trace.seek(last).id_bound() as u64;
        // Each run first looks through the program for its function.
        let round = nodes
            + baseline
                .runs
                .iter()
                .map(|run| run.fuel + nodes / 4)
                .sum::<u64>();
        let every_step = self
            .checker
            .budget
            .is_none_or(|budget| round * steps.len() as u64 <= budget as u64 * FUEL_PER_NODE);

        let is_stable =
            |&step: &usize| step == 0 || !self.trace.journal().steps()[step - 1].mid_rewrite;
        let ends = self
            .passes
            .iter()
            .map(|pass| pass.end)
            .filter(|&end| end <= last)
            .filter(is_stable);
        let sampled = if every_step {
            steps
        } else {
            &steps[steps.len().saturating_sub(1)..]
        };
        let mut stops: Vec<usize> = sampled.iter().copied().chain(ends).collect();
        stops.sort_unstable();
        stops.dedup();
        (stops, every_step)
    }

    /// Reports the first step at which one of these runs differs, and returns the functions that differ there.
    fn bisect_mismatch<'t>(
        &mut self,
        runs: &[&'t TestRun],
        good: usize,
        bad: usize,
    ) -> Vec<&'t Option<String>> {
        let mismatch = |check: &Self, run: &TestRun| match run
            .rerun(check.trace.dialect(), check.trace.ir())
        {
            Rerun::Differs(mismatch) => Some(mismatch),
            Rerun::Same(_) | Rerun::Inconclusive(_) => None,
        };
        let step = self.first_bad(good, bad, |check| {
            runs.iter().any(|run| mismatch(check, run).is_some())
        });
        let (mut first, mut functions) = (None, Vec::new());
        for run in runs {
            if !functions.contains(&&run.call.function)
                && let Some(mismatch) = mismatch(self, run)
            {
                functions.push(&run.call.function);
                first.get_or_insert(mismatch);
            }
        }
        let first = first.expect("an interpreter gives the same run each time");
        if !self
            .verdict
            .failures
            .iter()
            .any(|failure| failure.step == step)
        {
            self.report(step, None, Cause::Differs(first));
        }
        functions
    }

    fn describe_runs(&mut self, runs: &str, rounds: usize, every_step: bool) {
        let last = self
            .verdict
            .failures
            .iter()
            .map(|failure| failure.step)
            .min();
        let last = match last {
            Some(step) if !self.checker.every_function => step,
            _ => usize::MAX,
        };
        let steps = self.between(0, last).len();
        let ill_formed =
            matches!(self.verdict.failures.as_slice(), [only] if !only.faults().is_empty());
        let steps = steps.saturating_sub(usize::from(ill_formed && !self.checker.every_function));
        self.verdict.checked.push(match rounds {
            _ if steps == 0 => format!("Behaviour: {runs}, on the input alone."),
            _ if every_step => format!(
                "Behaviour: {runs}, compared with the input's after {}.",
                each_of(steps)
            ),
            _ => format!("Behaviour: {runs}, compared with the input's at the end of each pass."),
        });
        if !every_step {
            let sentence = "Behaviour after each step: a wrong step that the same pass repairs would be missed. --thorough checks every step.";
            self.verdict.unchecked.push(sentence.into());
        }
    }

    /// Names the runs that stopped saying anything, at the last step at which some did.
    fn describe_gaps(&mut self, gaps: &[(usize, LeftOut)]) {
        if let Some((step, left_out)) = gaps.last() {
            let others = if gaps.len() > 1 {
                format!(" and {}", count(gaps.len() - 1, "earlier step"))
            } else {
                String::new()
            };
            self.verdict
                .unchecked
                .extend(left_out.sentences(&format!("after step {step}{others}, it")));
        }
    }
}
