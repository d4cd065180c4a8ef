//! Two runs on one program, put into words.

use super::finding::{Check, Depth, Finding, Review, Side};
use crate::analysis::alignment::{Answer, Answers, RunSteps, Runs, first_difference, one_sided};
use crate::analysis::{Failure, Size, Verdict};
use crate::report::{RenderedStep, Wants};
use crate::timeline::{Timeline, Trace};
use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

/// Compares the results, and explains each function whose results differ. `name` is the input's.
pub fn review_runs(runs: &mut Runs, name: &str, depth: Depth) -> Result<Review> {
    let steps = runs.steps();
    let mut findings = differences(runs, &steps, depth)?;
    let sizes = [0, 1].map(|side| measure(runs, side, &mut findings));
    for side in [0, 1] {
        add_steps(runs, side, &steps, &mut findings, depth);
    }
    if let (Some(_), [finding]) = (runs.two_functions(), &mut findings[..]) {
        add_declined(runs, finding);
    }
    let verdicts = runs.verdicts()?;
    let checks = [0, 1].map(|side| {
        let (trace, wants) = (&mut runs.traces[side], depth.at(0));
        Some(add_checks(
            verdicts[side].as_ref()?,
            trace,
            side,
            &mut findings,
            wants,
        ))
    });
    let names = runs.results.iter().flat_map(|names| names.keys());
    let mut others = FxHashSet::from_iter(
        names
            .map(String::as_str)
            .filter(|name| runs.is_wanted(name)),
    );
    let functions = others.len();
    for finding in &findings {
        others.remove(finding.function());
    }
    Ok(Review {
        name: name.to_owned(),
        sides: runs.names.clone(),
        has_two_functions: runs.two_functions().is_some(),
        functions,
        same_by_other_steps: others.iter().filter(|name| steps.differ_in(name)).count(),
        findings,
        sizes,
        checks,
        warnings: runs.traces.each_ref().map(Trace::stopped),
    })
}

/// The functions whose results differ, with the edits from the old result to the new.
fn differences(runs: &mut Runs, steps: &RunSteps, depth: Depth) -> Result<Vec<Finding>> {
    let (mut findings, mut positions) = (Vec::new(), FxHashMap::default());
    for mut trace in runs.edits(steps)? {
        for (function, edits) in runs.wanted_edits(&trace) {
            let position = *positions.entry(function.clone()).or_insert_with(|| {
                let names = runs.two_functions().cloned();
                let names = names.unwrap_or([function.clone(), function]);
                let sides = names.map(|function| Side {
                    function,
                    ..Side::default()
                });
                findings.push(Finding {
                    sides,
                    ..Finding::default()
                });
                findings.len() - 1
            });
            findings[position]
                .edits
                .add(&mut trace, edits, depth.at(position));
        }
    }
    Ok(findings)
}

/// Gives each finding the size of its function on one side, and returns that of the side's whole result.
fn measure(runs: &mut Runs, side: usize, findings: &mut [Finding]) -> Size {
    let (trace, results) = (&mut runs.traces[side], &runs.results[side]);
    let (dialect, ir) = (trace.dialect(), trace.seek(trace.len()));
    let functions = results.values().flatten().copied().collect();
    let sizes = Size::of_parts(dialect, ir, ir.root(), &functions);
    for finding in findings {
        let own = &mut finding.sides[side];
        let functions = results.get(&own.function).into_iter().flatten().copied();
        let tops = functions.chain(own.function.is_empty().then(|| ir.root()));
        own.size = tops.map(|top| &sizes[&top]).sum();
    }
    sizes[&ir.root()].clone()
}

/// Gives each finding the steps that set one side apart, and what the other side says to them.
fn add_steps(
    runs: &mut Runs,
    side: usize,
    steps: &RunSteps,
    findings: &mut [Finding],
    depth: Depth,
) {
    let [old, new] = &mut runs.traces;
    let (own, other) = if side == 0 { (old, new) } else { (new, old) };
    let steps_of =
        |finding: &Finding| [side, 1 - side].map(|side| steps.of(finding.function())[side]);
    let alone = findings
        .iter()
        .map(steps_of)
        .flat_map(|[own, other]| one_sided(other, own));
    let answers = Answers::new(other, alone);
    let mut firsts = Vec::new();
    for (position, finding) in findings.iter_mut().enumerate() {
        let steps = steps_of(finding);
        let told = &mut finding.sides[side];
        told.steps = steps[0].len();
        for step in one_sided(steps[0], steps[1]) {
            let answer = step.subject.and_then(|subject| answers.to(other, subject));
            let answer = answer.map(|answer| match answer {
                Answer::Declined { pass_run, index } => {
                    RenderedStep::declined(other, pass_run, index, Wants::default())
                }
                Answer::Stepped(at) => RenderedStep::step(other, at, None, Wants::default()),
            });
            told.only.push((
                RenderedStep::step(own, step.at, None, Wants::default()),
                answer,
            ));
        }
        firsts.extend(first_difference(steps)[0].map(|at| (at, position)));
    }
    // Going to a step costs the way there, so they are visited in their own order.
    firsts.sort_unstable();
    for (at, position) in firsts {
        findings[position].sides[side].first =
            Some(RenderedStep::step(own, at, None, depth.at(position)));
    }
}

/// Gives each of two functions the first rewrite that it declines for each reason that the other never gives.
fn add_declined(runs: &mut Runs, finding: &mut Finding) {
    let [old, new] =
        [0, 1].map(|side| {
            let trace = &mut runs.traces[side];
            let mut declined = Vec::new();
            for pass_run in 1..trace.pass_run_count() {
                if trace.pass_run(pass_run).function == finding.sides[side].function {
                    let indices = trace.journal().sections()[pass_run].declined.clone();
                    declined.extend(indices.map(|index| {
                        RenderedStep::declined(trace, pass_run, index, Wants::default())
                    }));
                }
            }
            Vec::from_iter(declined.into_iter().unique_by(|it| it.rule.clone()))
        });
    for (side, (own, other)) in finding.sides.iter_mut().zip([(&old, &new), (&new, &old)]) {
        let is_own = |it: &&RenderedStep| other.iter().all(|other| other.rule != it.rule);
        side.declined = own.iter().filter(is_own).cloned().collect();
    }
}

/// Gives each finding its function's part of one side's verdict, and returns the whole.
fn add_checks(
    verdict: &Verdict,
    trace: &mut Trace,
    side: usize,
    findings: &mut [Finding],
    wants: Wants,
) -> Check {
    let mut failed = |failure: &Failure| {
        let step = (failure.step > 0).then(|| {
            let at = (trace as &mut dyn Timeline).place(0, failure.step);
            Box::new(RenderedStep::step(trace, at, None, wants))
        });
        Check::Failed {
            cause: failure.headline(),
            evidence: failure.details(),
            step,
        }
    };
    let mut firsts: FxHashMap<&str, &Failure> = FxHashMap::default();
    for failure in verdict.failures.iter().rev() {
        firsts.extend(
            failure
                .functions
                .iter()
                .map(|function| (function.as_str(), failure)),
        );
    }
    let outside = verdict
        .failures
        .iter()
        .find(|failure| failure.functions.is_empty());
    let reached: FxHashSet<&String> = verdict.reached.iter().collect();
    for finding in findings {
        let own = &finding.sides[side];
        let unchecked = (own.steps > 0 && !reached.contains(&own.function))
            .then(|| "Behaviour, since no run reaches the function.".to_owned());
        let passed = Check::Passed(Vec::from_iter(unchecked));
        let failure = firsts
            .get(&*finding.sides[side].function)
            .copied()
            .or(outside);
        finding.sides[side].check = Some(failure.map_or(passed, &mut failed));
    }
    verdict
        .failures
        .first()
        .map_or_else(|| Check::Passed(verdict.unchecked.clone()), failed)
}
