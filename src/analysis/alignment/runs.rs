//! Two pipelines on one program, or two functions of one program.

use super::answers::original;
use super::steps::{Signature, first_difference, hash, pair_up, signatures};
use super::walk::renamed;
use super::{Alignment, Pair, Position, Row, Stop, showing};
use crate::analysis::{Checker, Verdict};
use crate::diff;
use crate::ir::{ChangeKind, NodeId};
use crate::text::words::pick_function;
use crate::timeline::{At, Timeline, Trace};
use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::thread;

/// The stack of the thread that checks the old side: as much as a main thread has.
const CHECK_STACK: usize = 8 << 20;

/// Two runs that start from the same store, so that a node of the input has one id in both.
pub struct Runs {
    /// What to call the two sides.
    pub names: [String; 2],
    /// The runs.
    pub traces: [Trace; 2],
    /// The functions of each side's result, by name. Overloads and copies may share one.
    pub results: [FxHashMap<String, Vec<NodeId>>; 2],
    /// The one function to look at on each side.
    functions: Option<[String; 2]>,
}

/// Each side's steps, by the new side's name for their function.
pub struct RunSteps([FxHashMap<String, Vec<Signature>>; 2]);

impl RunSteps {
    /// Both sides' steps in a function.
    pub fn of(&self, function: &str) -> [&[Signature]; 2] {
        self.0
            .each_ref()
            .map(|steps| steps.get(function).map_or(&[][..], Vec::as_slice))
    }

    /// Whether the sides take different steps in a function.
    pub fn differ_in(&self, function: &str) -> bool {
        first_difference(self.of(function)) != [None, None]
    }
}

impl Runs {
    /// Takes two runs on one input. `parts` narrows each side to one function, by any part of its name.
    pub fn new(names: [String; 2], traces: [Trace; 2], parts: Option<[&str; 2]>) -> Result<Runs> {
        let results = traces.each_ref().map(|trace| {
            let mut results: FxHashMap<String, Vec<NodeId>> = FxHashMap::default();
            for (function, name) in trace.dialect().named_functions(trace.ir()) {
                results.entry(name).or_default().push(function);
            }
            results
        });
        let pick = |part| {
            let known = results.iter().flat_map(|names| names.keys());
            pick_function(part, known.map(String::as_str)).map(str::to_owned)
        };
        let functions = match parts {
            Some([old, new]) => Some([pick(old)?, pick(new)?]),
            None => None,
        };
        Ok(Runs {
            names,
            traces,
            results,
            functions,
        })
    }

    /// The old function and the new one, if one is compared with another.
    pub fn two_functions(&self) -> Option<&[String; 2]> {
        self.functions.as_ref().filter(|[old, new]| old != new)
    }

    /// Whether a function of the new side is among those to look at.
    pub fn is_wanted(&self, function: &str) -> bool {
        self.functions
            .as_ref()
            .is_none_or(|[_, wanted]| wanted == function)
    }

    /// The steps of both sides, in a form in which they can be compared.
    pub fn steps(&mut self) -> RunSteps {
        let Some(names) = self.two_functions().cloned() else {
            return RunSteps(
                self.traces
                    .each_ref()
                    .map(|trace| self.steps_by_function(trace)),
            );
        };
        // Two functions share no nodes, so their steps are compared by the code that they change.
        RunSteps([0, 1].map(|side| {
            let trace = &mut self.traces[side];
            let mut steps = Vec::new();
            for pass_run in 1..trace.pass_run_count() {
                if trace.pass_run(pass_run).function == names[side] {
                    steps.extend(signatures(trace, pass_run));
                }
            }
            FxHashMap::from_iter([(names[1].clone(), steps)])
        }))
    }

    /// The stretches of a trace of [`Runs::edits`] that are in functions to look at, each with the new side's name for it.
    pub fn wanted_edits(&self, edits: &Trace) -> Vec<(String, Range<usize>)> {
        let mut stretches = edits_by_function(edits);
        match self.two_functions() {
            Some([_, new]) => stretches
                .iter_mut()
                .for_each(|(name, _)| name.clone_from(new)),
            None => stretches.retain(|(name, _)| self.is_wanted(name)),
        }
        stretches
    }

    /// The edits from the old result to the new. A function's edits are all in one of the traces.
    pub fn edits(&mut self, steps: &RunSteps) -> Result<Vec<Trace>> {
        let dialect = self.traces[0].dialect();
        let pair = self.two_functions().map(|names| {
            [0, 1].map(|side| {
                let name = &names[side];
                let found = self.results[side].get(name).map(|functions| functions[0]);
                found.with_context(|| {
                    format!("the passes delete {name}, so there is nothing to compare")
                })
            })
        });
        let [old, new] = self.traces.each_mut().map(|trace| trace.seek(trace.len()));
        if let Some([before, after]) = pair {
            let pair = [before?, after?];
            let old = &renamed(old.clone(), pair[0], new.str(new.text(pair[1])));
            return Ok(vec![diff::diff_within(dialect, [old, new], old, &[pair])?]);
        }
        let mut edits = vec![diff::diff(dialect, old.clone(), new)?];
        // A function that moves as a part of another takes its own edits along, so it is compared
        // again on its own.
        let found = FxHashSet::from_iter(
            edits_by_function(&edits[0])
                .into_iter()
                .map(|(name, _)| name),
        );
        let suspect = |(function, name): (NodeId, String)| {
            let is_in_both = original(old, function) == Some(function) && new.is_live(function);
            (is_in_both && !found.contains(&name) && steps.differ_in(&name))
                .then_some([function; 2])
        };
        let suspects = Vec::from_iter(
            dialect
                .named_functions(old)
                .into_iter()
                .rev()
                .filter_map(suspect),
        );
        if !found.is_empty() && !suspects.is_empty() {
            edits.push(diff::diff_within(
                dialect,
                [old, new],
                edits[0].ir(),
                &suspects,
            )?);
        }
        Ok(edits)
    }

    /// What `check` says of each side, in every function, if irstep can verify or run the dialect.
    pub fn verdicts(&mut self) -> Result<[Option<Verdict>; 2]> {
        let verdict = |trace: &mut Trace| {
            let checker = Checker {
                every_function: true,
                ..Checker::default()
            };
            let verdict = checker.check(trace, &AtomicBool::new(false));
            verdict.filter(|it| !it.checked.is_empty() || !it.failures.is_empty())
        };
        // Checking is most of the work of a review, and neither side needs the other for it.
        let [old, new] = &mut self.traces;
        thread::scope(|scope| {
            let old = thread::Builder::new()
                .stack_size(CHECK_STACK)
                .spawn_scoped(scope, || verdict(old))?;
            let new = verdict(new);
            Ok([old.join().unwrap_or_else(|panic| resume_unwind(panic)), new])
        })
    }

    /// The two timelines with their steps lined up. They diverge once in each function whose results differ.
    pub fn side_by_side(mut self) -> Result<([Box<dyn Timeline>; 2], Alignment)> {
        let steps = self.steps();
        let edits = self.edits(&steps)?;
        let stretches = edits.iter().flat_map(|edits| self.wanted_edits(edits));
        let differing = FxHashSet::from_iter(stretches.map(|(name, _)| name));
        let [old, new] = steps.0.each_ref().map(|steps| {
            let mut steps: Vec<Signature> = steps.values().flatten().copied().collect();
            steps.sort_unstable_by_key(|step| step.at);
            steps
        });
        let input = Pair {
            places: [Some(At::default()); 2],
            waits: [false; 2],
        };
        let pairs = pair_up(input, [&old, &new]);
        let mut stops = showing(
            &pairs,
            differing
                .iter()
                .map(|name| first_difference(steps.of(name))),
        );
        stops.sort_unstable();
        stops.dedup();
        let names = match self.two_functions() {
            Some(functions) => {
                [0, 1].map(|side| format!("{} under {}", functions[side], self.names[side]))
            }
            None => self.names.clone(),
        };
        let alignment = Alignment {
            names,
            shares_nodes: self.two_functions().is_none(),
            differs: !differing.is_empty(),
            rows: vec![Row::default()],
            stops: stops
                .into_iter()
                .map(|pair| Stop::Step(Position { row: 0, pair }))
                .collect(),
            pairs: FxHashMap::from_iter([(0, pairs)]),
            opening: 0,
        };
        Ok((self.traces.map(|trace| Box::new(trace) as _), alignment))
    }

    /// Two steps are the same if they agree in what a `StepKey` has, make the same changes and find
    /// the same facts. The input's node stands for the key's subject where there is one, since names are
    /// numbered differently as soon as one run makes a name more.
    fn steps_by_function(&self, trace: &Trace) -> FxHashMap<String, Vec<Signature>> {
        let (ir, journal) = (trace.ir(), trace.journal());
        let unnumbered = |name| ir.str(name).replace(|c: char| c.is_ascii_digit(), "");
        let mut by_function: FxHashMap<String, Vec<Signature>> = FxHashMap::default();
        for (pass_run, section) in journal.sections().iter().enumerate() {
            if !self.is_wanted(ir.str(section.name)) {
                continue;
            }
            let signatures = by_function
                .entry(ir.str(section.name).to_owned())
                .or_default();
            let place = hash((ir.str(section.pass), unnumbered(section.name)));
            for (done, index) in section.steps.clone().enumerate() {
                let step = &journal.steps()[index];
                let subject = original(ir, step.subject);
                let rewrite = hash((
                    place,
                    ir.str(step.rule),
                    subject.ok_or_else(|| unnumbered(step.label)),
                ));
                let changes = journal
                    .changes(index, index + 1)
                    .iter()
                    .filter(|change| change.kind != ChangeKind::Noted);
                let changes =
                    changes.map(|change| hash((change.kind.name(), original(ir, change.node))));
                let facts = journal.facts(index, index + 1);
                let facts =
                    facts.map(|fact| hash((original(ir, fact.node), unnumbered(fact.label))));
                signatures.push(Signature {
                    at: At {
                        pass_run,
                        step: done + 1,
                    },
                    subject,
                    rewrite,
                    effect: changes
                        .chain(facts)
                        .fold(rewrite, |all, next| hash((all, next))),
                    is_rewrite: !journal.is_analysis(step),
                });
            }
        }
        by_function
    }
}

/// Each stretch of a trace of inferred edits, with the name of its innermost function, in order.
pub fn edits_by_function(trace: &Trace) -> Vec<(String, Range<usize>)> {
    let sections = trace
        .journal()
        .sections()
        .iter()
        .filter(|section| !section.steps.is_empty());
    sections
        .map(|section| {
            (
                trace.ir().str(section.name).to_owned(),
                section.steps.clone(),
            )
        })
        .collect()
}
