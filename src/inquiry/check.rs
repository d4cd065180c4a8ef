//! The search for the first step that breaks a program: by the verifier, then by running it.
//!
//! Work is counted in nodes and fuel, never in time, so the same input always gets the same verdict.

use super::behaviour::{Baseline, LeftOut, Rerun, Trial};
use super::validity::{changed_scopes, scope_of, verify};
use super::{Cause, Counts, Failure, Verdict, pass_ranges};
use crate::ir::{ChangeKind, Fault, NodeId, NodeSet, RuleKind, Shape, Stage};
use crate::timeline::Trace;
use crate::words::count;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// An operation of an interpreter costs about this many times less than verifying a node.
const FUEL_PER_NODE: u64 = 8;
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
        Checker { function: None, every_function: false, budget: Some(10_000_000) }
    }
}

impl Checker {
    /// Checks the input and the steps of irstep's own passes. It gives none if it is cancelled, and moves the trace.
    pub fn check(self, trace: &mut Trace, cancelled: &AtomicBool) -> Option<Verdict> {
        let passes = pass_ranges(trace).into_iter().take(trace.runs().len()).collect();
        let (steps, broken, verdict) = Default::default();
        let mut check = Check { checker: self, trace, cancelled, passes, steps, broken, verdict };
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
                self.report_faults(0, faults, Cause::IllFormed);
                self.verdict.checked.push("The form of the input.".into());
                self.verdict.unchecked.push("The steps and the behaviour, which need a well-formed input.".into());
                return;
            }
            Some(_) => {
                self.choose_steps();
                self.check_form();
            }
            None => {
                self.choose_steps();
                self.verdict
                    .unchecked
                    .push(format!("Form: irstep has no verifier for {}.", self.trace.dialect().name()));
            }
        }
        self.check_behaviour();
        if let Some(sentence) = self.trace.stopped() {
            self.report(self.trace.len(), None, Cause::Stopped(sentence));
        }
        self.verdict.failures.sort_by_key(|failure| failure.step);
        if self.is_over() {
            self.verdict.failures.truncate(self.most_failures());
            let last = self.verdict.failures.last().map_or(0, |failure| failure.step);
            if last < self.trace.len() {
                self.verdict.unchecked.push(format!("The {} after that.", count(self.trace.len() - last, "step")));
            }
        }
    }

    fn choose_steps(&mut self) {
        let inside = |function| -> NodeSet { self.trace.ir().subtree(function).collect() };
        let (inside, journal) = (self.checker.function.map(inside), self.trace.journal());
        let (mut in_transaction, mut mid_rewrite, mut elsewhere) = (false, 0, 0);
        for section in journal.sections().iter().filter(|section| section.run <= self.passes.len()) {
            if inside.as_ref().is_some_and(|inside| !inside.contains(&section.function)) {
                elsewhere += section.steps.len();
                continue;
            }
            for index in section.steps.clone() {
                let step = &journal.steps()[index];
                let only_points = || journal.changes(index, index + 1).iter().all(|c| c.kind == ChangeKind::Noted);
                if step.mid_rewrite {
                    mid_rewrite += 1;
                } else if in_transaction || step.rule.kind != RuleKind::Analysis || !only_points() {
                    self.steps.push(index + 1);
                }
                in_transaction = step.mid_rewrite;
            }
        }
        for (steps, why) in [(mid_rewrite, "in the middle of a rewrite"), (elsewhere, "in other functions")] {
            if steps > 0 {
                self.verdict.unchecked.push(format!("{} {why}.", count(steps, "step")));
            }
        }
    }

    /// The part of `steps` after step `from`, up to and including step `to`.
    fn between(&self, from: usize, to: usize) -> Range<usize> {
        self.steps.partition_point(|&step| step <= from)..self.steps.partition_point(|&step| step <= to)
    }

    /// The step at which `is_bad` starts to hold, given that it holds at `bad` and not at `good`. The search gallops
    /// back from `bad`, since the culprit is mostly near and going to a step costs the steps on the way.
    fn first_bad(&mut self, good: usize, mut bad: usize, mut is_bad: impl FnMut(&Self) -> bool) -> usize {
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
        let functions = ir.ancestors(place).filter(|&node| dialect.shape(ir, node) == Shape::Function);
        let functions = functions.map(|function| dialect.function_name(ir, function)).collect();
        self.verdict.failures.push(Failure { step, functions, cause });
    }

    fn most_failures(&self) -> usize {
        if self.checker.every_function { MOST_FAILURES } else { 1 }
    }

    fn is_over(&self) -> bool {
        self.verdict.failures.len() >= self.most_failures() || self.cancelled.load(Ordering::Relaxed)
    }
}

/// Form.
impl Check<'_> {
    fn check_form(&mut self) {
        // A step's share always pays for a small function. Larger ones draw on the credit, while it lasts.
        let budget = self.checker.budget.unwrap_or(usize::MAX / 8);
        let share = budget / self.steps.len().max(1);
        let mut credit = budget as isize;
        let (mut seen, mut verified, mut ended) = (0, 0, 0);
        let whole = self.checker.function.unwrap_or(self.trace.ir().root());
        for (run, pass) in self.passes.clone().into_iter().enumerate() {
            let planned = self.trace.runs()[run].planned.clone();
            let (name, during) = (planned.pass.name, Stage::During(planned.pass.name));
            for index in self.between(pass.start, pass.end) {
                if self.is_over() {
                    break;
                }
                let step = self.steps[index];
                self.trace.seek(step);
                seen += 1;
                credit += share as isize;
                let limit = if credit > 0 { usize::MAX } else { share };
                let Some(scopes) = changed_scopes(self.trace, step, limit) else { continue };
                verified += 1;
                for scope in scopes {
                    credit -= self.trace.ir().subtree(scope).count() as isize;
                    self.trace_faults(scope, pass.start, step, during);
                }
            }
            if self.is_over() || self.trace.runs()[run].stop.is_some() {
                break;
            }
            ended += 1;
            self.trace.seek(pass.end);
            let after = Stage::After(name, &planned.options);
            if !self.new_faults(whole, after).is_empty() {
                self.trace_faults(whole, pass.start, pass.end, during);
                let faults = self.new_faults(whole, after);
                self.report_faults(pass.end, faults, |faults| Cause::Postcondition(name, faults));
            }
        }

        let mut checked = "Form: the input".to_owned();
        if verified > 0 {
            let steps = if verified == seen { each_of(seen) } else { format!("{verified} of {}", count(seen, "step")) };
            checked += &format!("; the changed function after {steps}");
        }
        if ended > 0 {
            let whole = if self.checker.function.is_some() { "function" } else { "whole program" };
            checked += &format!("; the {whole} at the end of {}", count(ended, "pass"));
        }
        self.verdict.checked.push(checked + ".");
        if verified < seen {
            self.verdict.unchecked.push(format!(
                "Form after {} in large functions. Only a fault that a later step repairs can hide there.",
                count(seen - verified, "step")
            ));
        }
    }

    /// Reports each new fault in a scope at step `bad` with the step that caused it, and returns to `bad`.
    fn trace_faults(&mut self, scope: NodeId, good: usize, bad: usize, stage: Stage) {
        while !self.is_over() {
            let Some(fault) = self.new_faults(scope, stage).into_iter().next() else { return };
            // The first bad step of all may be in another function, at a step that was not sampled.
            let suspect = match self.checker.function {
                _ if self.checker.every_function => scope_of(self.trace, fault.node),
                Some(function) if self.trace.ir().ancestors(fault.node).any(|node| node == function) => function,
                _ => self.trace.ir().root(),
            };
            let step = self.first_bad(good, bad, |check| !check.new_faults(suspect, stage).is_empty());
            let faults = Some(self.new_faults(suspect, stage)).filter(|faults| !faults.is_empty());
            self.report_faults(step, faults.unwrap_or_else(|| vec![fault]), Cause::IllFormed);
            self.trace.seek(bad);
        }
    }

    fn new_faults(&self, scope: NodeId, stage: Stage) -> Vec<Fault> {
        if !self.trace.ir().is_live(scope) || self.broken.contains(&scope) {
            return Vec::new();
        }
        let mut faults = verify(self.trace, scope, stage).unwrap_or_default();
        faults.retain(|fault| self.broken.is_empty() || !self.broken.contains(&scope_of(self.trace, fault.node)));
        faults
    }

    /// Records the faults of the current step as one failure, or as one for each function.
    fn report_faults(&mut self, step: usize, mut faults: Vec<Fault>, cause: impl Fn(Vec<Fault>) -> Cause) {
        while !faults.is_empty() && !self.is_over() {
            let scope = scope_of(self.trace, faults[0].node);
            let is_own = |fault: &mut Fault| !self.checker.every_function || scope_of(self.trace, fault.node) == scope;
            let own = faults.extract_if(.., is_own).collect();
            self.broken.insert(scope);
            self.report(step, Some(scope), cause(own));
        }
    }
}

/// Behaviour.
impl Check<'_> {
    fn check_behaviour(&mut self) {
        let dialect = self.trace.dialect();
        let input = self.trace.seek(0);
        let name = self.checker.function.map(|function| dialect.function_name(input, function));
        let baseline = Baseline::of(dialect, input, name.as_deref(), self.cancelled);
        self.verdict.unchecked.extend(baseline.gaps.iter().cloned());
        if let Some(outcome) = &baseline.fault {
            self.verdict.checked.push("Behaviour: 1 run of the input.".into());
            return self.report(0, None, Cause::GoesWrong(outcome.clone()));
        }
        if baseline.trials.is_empty() {
            return;
        }
        self.verdict.counts.push(total(baseline.trials.iter().map(|trial| &trial.outcome.counts)));

        let (stops, every_step) = self.stops(&baseline);
        // The verifier's failure, if any, does not end the search for an earlier one.
        let enough = self.verdict.failures.len() + self.most_failures();
        let mut trials: Vec<&Trial> = baseline.trials.iter().collect();
        let (mut good, mut rounds, mut incomplete) = (0, 0, Vec::new());
        for step in stops {
            if self.verdict.failures.len() >= enough || trials.is_empty() || self.cancelled.load(Ordering::Relaxed) {
                break;
            }
            rounds += 1;
            let ir = self.trace.seek(step);
            let (mut counts, mut departing, mut left_out) = (Vec::new(), Vec::new(), LeftOut::default());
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
            let ends_pass = |known: usize| self.passes.get(known - 1).is_some_and(|pass| pass.end == step);
            while counts.len() == baseline.trials.len() && ends_pass(self.verdict.counts.len()) {
                self.verdict.counts.push(total(&counts));
            }
        }
        self.describe_runs(&baseline, rounds, every_step, &incomplete);
    }

    /// The steps at which to run the program, and whether those are all that change it.
    fn stops(&mut self, baseline: &Baseline) -> (Vec<usize>, bool) {
        let ill_formed = self.verdict.failures.first().filter(|_| !self.checker.every_function);
        let last = ill_formed.map_or(self.trace.len(), |failure| failure.step.saturating_sub(1));
        let steps = &self.steps[self.between(0, last)];
        let nodes = self.trace.seek(last).id_bound() as u64;
        let round = nodes + baseline.trials.iter().map(|trial| trial.fuel).sum::<u64>();
        let every_step =
            self.checker.budget.is_none_or(|budget| round * steps.len() as u64 <= budget as u64 * FUEL_PER_NODE);

        let is_stable = |&step: &usize| step == 0 || !self.trace.journal().steps()[step - 1].mid_rewrite;
        let ends = self.passes.iter().map(|pass| pass.end).filter(|&end| end <= last).filter(is_stable);
        let sampled = if every_step { steps } else { &steps[steps.len().saturating_sub(1)..] };
        let mut stops: Vec<usize> = sampled.iter().copied().chain(ends).collect();
        stops.sort_unstable();
        stops.dedup();
        (stops, every_step)
    }

    /// Reports the first step at which one of these trials departs, and returns the functions that depart there.
    fn trace_departure<'t>(&mut self, trials: &[&'t Trial], good: usize, bad: usize) -> Vec<&'t Option<String>> {
        let departure = |check: &Self, trial: &Trial| match trial.rerun(check.trace.dialect(), check.trace.ir()) {
            Rerun::Departs(departure) => Some(departure),
            Rerun::Same(_) | Rerun::Inconclusive(_) => None,
        };
        let step = self.first_bad(good, bad, |check| trials.iter().any(|trial| departure(check, trial).is_some()));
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
        if !self.verdict.failures.iter().any(|failure| failure.step == step) {
            self.report(step, None, Cause::Departs(first));
        }
        functions
    }

    fn describe_runs(&mut self, baseline: &Baseline, rounds: usize, every_step: bool, gaps: &[(usize, LeftOut)]) {
        let runs = baseline.describe();
        let last = self.verdict.failures.iter().map(|failure| failure.step).min();
        let steps = self.between(0, last.filter(|_| !self.checker.every_function).unwrap_or(usize::MAX)).len();
        let ill_formed = matches!(self.verdict.failures.as_slice(), [only] if !only.faults().is_empty());
        let steps = steps.saturating_sub(usize::from(ill_formed && !self.checker.every_function));
        self.verdict.checked.push(match rounds {
            _ if steps == 0 => format!("Behaviour: {runs}, on the input alone."),
            _ if every_step => format!("Behaviour: {runs}, compared with the input's after {}.", each_of(steps)),
            _ => format!("Behaviour: {runs}, compared with the input's at the end of each pass, and bisected."),
        });
        if !every_step {
            let sentence =
                "Behaviour after each step. Only a change that a later step of its pass undoes can hide there.";
            self.verdict.unchecked.push(sentence.into());
        }
        if let Some((step, left_out)) = gaps.last() {
            let others =
                if gaps.len() > 1 { format!(" and {}", count(gaps.len() - 1, "earlier step")) } else { String::new() };
            self.verdict.unchecked.extend(left_out.sentences(&format!("after step {step}{others}, it")));
        }
    }
}

fn each_of(steps: usize) -> String {
    if steps == 1 { "the 1 step that changes code".into() } else { format!("each of {steps} steps that change code") }
}

fn total<'a>(runs: impl IntoIterator<Item = &'a Counts>) -> Counts {
    let mut total = Counts::new();
    for &(name, number) in runs.into_iter().flatten() {
        match total.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += number,
            None => total.push((name, number)),
        }
    }
    total
}
