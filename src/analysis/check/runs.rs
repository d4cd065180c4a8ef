//! The interpreter's part of a check.

use super::{Cause, Check, each_of};
use crate::analysis::behaviour::{Baseline, LeftOut, Rerun, Trial};
use crate::analysis::profile::total;
use crate::text::words::count;
use std::sync::atomic::Ordering;

/// An operation of an interpreter costs about this many times less than verifying a node.
const FUEL_PER_NODE: u64 = 8;

impl Check<'_> {
    pub(super) fn check_behaviour(&mut self) {
        let dialect = self.trace.dialect();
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
        if baseline.trials.is_empty() {
            return;
        }
        self.verdict.counts.push(total(
            baseline.trials.iter().map(|trial| &trial.outcome.counts),
        ));

        let (stops, every_step) = self.stops(&baseline);
        // The verifier's failure, if any, does not end the search for an earlier one.
        let enough = self.verdict.failures.len() + self.most_failures();
        let mut trials: Vec<&Trial> = baseline.trials.iter().collect();
        let (mut good, mut rounds, mut incomplete) = (0, 0, Vec::new());
        for step in stops {
            if self.verdict.failures.len() >= enough
                || trials.is_empty()
                || self.cancelled.load(Ordering::Relaxed)
            {
                break;
            }
            rounds += 1;
            let ir = self.trace.seek(step);
            let (mut counts, mut departing, mut left_out) =
                (Vec::new(), Vec::new(), LeftOut::default());
            for &trial in &trials {
                match trial.rerun(dialect, ir) {
                    Rerun::Same(cost) => counts.push(cost),
                    Rerun::Departs(_) => departing.push(trial),
                    Rerun::Inconclusive(why) => left_out.add(&trial.call, why),
                }
            }
            let is_complete = counts.len() + departing.len() == trials.len();
            while !departing.is_empty() && self.verdict.failures.len() < enough {
                let gone = self.trace_departure(&departing, good, step);
                let stays = |trial: &&Trial| !gone.contains(&&trial.call.function);
                departing.retain(stays);
                trials.retain(stays);
            }
            if is_complete {
                good = step;
            } else {
                incomplete.push((step, left_out));
            }
            let ends_pass = |known: usize| {
                self.passes
                    .get(known - 1)
                    .is_some_and(|pass| pass.end == step)
            };
            while counts.len() == baseline.trials.len() && ends_pass(self.verdict.counts.len()) {
                self.verdict.counts.push(total(&counts));
            }
        }
        self.describe_runs(&baseline, rounds, every_step, &incomplete);
    }

    /// The steps at which to run the program, and whether those are all that change it.
    fn stops(&mut self, baseline: &Baseline) -> (Vec<usize>, bool) {
        let ill_formed = self
            .verdict
            .failures
            .first()
            .filter(|_| !self.checker.every_function);
        let last = ill_formed.map_or(self.trace.len(), |failure| failure.step.saturating_sub(1));
        let steps = &self.steps[self.between(0, last)];
        let nodes = self.trace.seek(last).id_bound() as u64;
        let round = nodes + baseline.trials.iter().map(|trial| trial.fuel).sum::<u64>();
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

    /// Reports the first step at which one of these trials departs, and returns the functions that depart there.
    fn trace_departure<'t>(
        &mut self,
        trials: &[&'t Trial],
        good: usize,
        bad: usize,
    ) -> Vec<&'t Option<String>> {
        let departure = |check: &Self, trial: &Trial| match trial
            .rerun(check.trace.dialect(), check.trace.ir())
        {
            Rerun::Departs(departure) => Some(departure),
            Rerun::Same(_) | Rerun::Inconclusive(_) => None,
        };
        let step = self.first_bad(good, bad, |check| {
            trials.iter().any(|trial| departure(check, trial).is_some())
        });
        let (mut first, mut functions) = (None, Vec::new());
        for trial in trials {
            if !functions.contains(&&trial.call.function)
                && let Some(departure) = departure(self, trial)
            {
                functions.push(&trial.call.function);
                first.get_or_insert(departure);
            }
        }
        let first = first.expect("an interpreter gives the same run each time");
        if !self
            .verdict
            .failures
            .iter()
            .any(|failure| failure.step == step)
        {
            self.report(step, None, Cause::Departs(first));
        }
        functions
    }

    fn describe_runs(
        &mut self,
        baseline: &Baseline,
        rounds: usize,
        every_step: bool,
        gaps: &[(usize, LeftOut)],
    ) {
        let runs = baseline.describe();
        let last = self
            .verdict
            .failures
            .iter()
            .map(|failure| failure.step)
            .min();
        let steps = self
            .between(
                0,
                last.filter(|_| !self.checker.every_function)
                    .unwrap_or(usize::MAX),
            )
            .len();
        let ill_formed =
            matches!(self.verdict.failures.as_slice(), [only] if !only.faults().is_empty());
        let steps = steps.saturating_sub(usize::from(ill_formed && !self.checker.every_function));
        self.verdict.checked.push(match rounds {
            _ if steps == 0 => format!("Behaviour: {runs}, on the input alone."),
            _ if every_step => format!("Behaviour: {runs}, compared with the input's after {}.", each_of(steps)),
            _ => format!("Behaviour: {runs}, compared with the input's at the end of each pass, and bisected."),
        });
        if !every_step {
            let sentence = "Behaviour after each step. Only a change that a later step of its pass undoes can hide there.";
            self.verdict.unchecked.push(sentence.into());
        }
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
