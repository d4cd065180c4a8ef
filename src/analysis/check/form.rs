//! The verifier's part of a check.

use super::{Cause, Check, each_of};
use crate::analysis::validity::{changed_scopes, scope_of, verify};
use crate::ir::{NodeId, Stage, VerifierError};
use crate::text::words::count;

impl Check<'_> {
    pub(super) fn check_well_formed(&mut self) {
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
                let Some(scopes) = changed_scopes(self.trace, step, limit) else {
                    continue;
                };
                verified += 1;
                for scope in scopes {
                    credit -= self.trace.ir().subtree(scope).count() as isize;
                    self.bisect_errors(scope, pass.start, step, during);
                }
            }
            if self.is_over() || self.trace.runs()[run].stop.is_some() {
                break;
            }
            ended += 1;
            self.trace.seek(pass.end);
            let after = Stage::After(name, &planned.options);
            if !self.new_errors(whole, after).is_empty() {
                self.bisect_errors(whole, pass.start, pass.end, during);
                let faults = self.new_errors(whole, after);
                self.report_errors(pass.end, faults, |faults| {
                    Cause::Postcondition(name, faults)
                });
            }
        }

        self.describe_verified(seen, verified, ended);
    }

    /// Says that so many of the steps seen were verified, and so many passes at their end.
    fn describe_verified(&mut self, seen: usize, verified: usize, ended: usize) {
        let mut checked = "Well-formedness: the input".to_owned();
        if verified > 0 {
            let steps = if verified == seen {
                each_of(seen)
            } else {
                format!("{verified} of {}", count(seen, "step"))
            };
            checked += &format!("; the changed function after {steps}");
        }
        if ended > 0 {
            let whole = if self.checker.function.is_some() {
                "function"
            } else {
                "whole program"
            };
            checked += &format!("; the {whole} at the end of {}", count(ended, "pass"));
        }
        self.verdict.checked.push(checked + ".");
        if verified < seen {
            self.verdict.unchecked.push(format!(
                "Well-formedness after {} in large functions, so an error that a later step repairs would be missed. --thorough checks every step.",
                count(seen - verified, "step")
            ));
        }
    }

    /// Reports each new fault in a scope at step `bad` with the step that caused it, and returns to `bad`.
    fn bisect_errors(&mut self, scope: NodeId, good: usize, bad: usize, stage: Stage) {
        while !self.is_over() {
            let Some(fault) = self.new_errors(scope, stage).into_iter().next() else {
                return;
            };
            // The first bad step of all may be in another function, at a step that was not sampled.
            let suspect = match self.checker.function {
                _ if self.checker.every_function => scope_of(self.trace, fault.node),
                Some(function)
                    if self
                        .trace
                        .ir()
                        .ancestors(fault.node)
                        .any(|node| node == function) =>
                {
                    function
                }
                _ => self.trace.ir().root(),
            };
            let step = self.first_bad(good, bad, |check| {
                !check.new_errors(suspect, stage).is_empty()
            });
            let faults = Some(self.new_errors(suspect, stage)).filter(|faults| !faults.is_empty());
            self.report_errors(
                step,
                faults.unwrap_or_else(|| vec![fault]),
                Cause::IllFormed,
            );
            self.trace.seek(bad);
        }
    }

    fn new_errors(&self, scope: NodeId, stage: Stage) -> Vec<VerifierError> {
        if !self.trace.ir().is_live(scope) || self.broken.contains(&scope) {
            return Vec::new();
        }
        let mut faults = verify(self.trace, scope, stage).unwrap_or_default();
        faults.retain(|fault| {
            self.broken.is_empty() || !self.broken.contains(&scope_of(self.trace, fault.node))
        });
        faults
    }

    /// Records the faults of the current step as one failure, or as one for each function.
    pub(super) fn report_errors(
        &mut self,
        step: usize,
        mut faults: Vec<VerifierError>,
        cause: impl Fn(Vec<VerifierError>) -> Cause,
    ) {
        while !faults.is_empty() && !self.is_over() {
            let scope = scope_of(self.trace, faults[0].node);
            let is_own = |fault: &mut VerifierError| {
                !self.checker.every_function || scope_of(self.trace, fault.node) == scope
            };
            let own = faults.extract_if(.., is_own).collect();
            self.broken.insert(scope);
            self.report(step, Some(scope), cause(own));
        }
    }
}
