//! Two pipelines on one program.

use super::answers::{Answers, original};
use super::course::{self, Alignment, Move, key, unnumbered};
use super::finding::{Check, Depth, Finding, Review, stretches};
use crate::analysis::{Checker, Failure, Size, Verdict};
use crate::diff;
use crate::ir::{ChangeKind, NodeId};
use crate::report::Entry;

use crate::text::words::pick_function;
use crate::timeline::{At, Timeline, Trace};
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::panic::resume_unwind;
use std::sync::atomic::AtomicBool;
use std::{io, thread};

/// The stack of the thread that checks the old side: as much as a main thread has.
const CHECK_STACK: usize = 8 << 20;

/// Two runs that start from the same store, so that a node of the input has one id in both.
pub struct Runs {
    names: [String; 2],
    traces: [Trace; 2],
    /// The functions of each side's result, by name. Overloads and copies may share one.
    results: [FxHashMap<String, Vec<NodeId>>; 2],
    /// The one function to look at.
    function: Option<String>,
}

/// Each side's steps, by function.
struct Moves([FxHashMap<String, Vec<Move>>; 2]);

impl Moves {
    fn of(&self, function: &str) -> [&[Move]; 2] {
        self.0
            .each_ref()
            .map(|moves| moves.get(function).map_or(&[][..], Vec::as_slice))
    }
}

impl Runs {
    /// Takes two runs on one input, and narrows them to a function if any part of its name is given.
    pub fn new(names: [String; 2], traces: [Trace; 2], part: Option<&str>) -> Result<Runs> {
        let results = traces.each_ref().map(|trace| {
            let mut results: FxHashMap<String, Vec<NodeId>> = FxHashMap::default();
            for (function, name) in trace.dialect().named_functions(trace.ir()) {
                results.entry(name).or_default().push(function);
            }
            results
        });
        let known = results
            .iter()
            .flat_map(|names| names.keys())
            .map(String::as_str);
        let function = part
            .map(|part| pick_function(part, known))
            .transpose()?
            .map(str::to_owned);
        Ok(Runs {
            names,
            traces,
            results,
            function,
        })
    }

    /// Compares the results, and explains each function whose results differ.
    pub fn review(&mut self, name: &str, depth: Depth) -> Result<Review> {
        let moves = self.moves();
        let mut findings = self.differences(&moves, depth)?;
        let sizes = [0, 1].map(|side| self.measure(side, &mut findings));
        for side in [0, 1] {
            self.tell_steps(side, &moves, &mut findings, depth);
        }
        // Checking is most of the work, and neither side needs the other for it.
        let [old, new] = &mut self.traces;
        let verdicts = thread::scope(|scope| {
            let old = thread::Builder::new()
                .stack_size(CHECK_STACK)
                .spawn_scoped(scope, || verdict(old))?;
            let new = verdict(new);
            io::Result::Ok([old.join().unwrap_or_else(|panic| resume_unwind(panic)), new])
        })?;
        let checks =
            [0, 1].map(|side| Some(apportion(verdicts[side].as_ref()?, side, &mut findings)));

        let mut others: FxHashSet<&str> = self
            .results
            .iter()
            .flat_map(|names| names.keys())
            .map(String::as_str)
            .collect();
        others.retain(|name| self.is_wanted(name));
        let functions = others.len();
        for finding in &findings {
            others.remove(&*finding.function);
        }
        Ok(Review {
            name: name.to_owned(),
            sides: self.names.clone(),
            functions,
            detours: others
                .iter()
                .filter(|name| course::parting(moves.of(name)) != [None, None])
                .count(),
            findings,
            sizes: Some(sizes),
            checks,
            warnings: self.traces.each_ref().map(Trace::stopped),
        })
    }

    /// The two timelines with their steps lined up, starting where they part in a function whose results differ.
    pub fn side_by_side(mut self) -> Result<([Box<dyn Timeline>; 2], Alignment)> {
        let moves = self.moves();
        let findings = self.differences(&moves, Depth::default())?;
        let partings = findings
            .iter()
            .map(|finding| course::parting(moves.of(&finding.function)));
        let first = [0, 1].map(|side| partings.clone().filter_map(|at| at[side]).min());
        let [old, new] = moves.0.each_ref().map(|moves| {
            let mut moves: Vec<Move> = moves.values().flatten().copied().collect();
            moves.sort_unstable_by_key(|step| step.at);
            moves
        });
        let mut alignment = Alignment::new(self.names, !findings.is_empty());
        alignment.extend([&old, &new], [None; 2]);
        alignment.start_at(0, first);
        Ok((self.traces.map(|trace| Box::new(trace) as _), alignment))
    }

    fn is_wanted(&self, function: &str) -> bool {
        self.function
            .as_ref()
            .is_none_or(|wanted| wanted == function)
    }

    /// The functions whose results differ, with the edits from the old result to the new.
    fn differences(&mut self, moves: &Moves, depth: Depth) -> Result<Vec<Finding>> {
        let dialect = self.traces[0].dialect();
        let [old, new] = self.traces.each_mut().map(|trace| trace.seek(trace.len()));
        let mut edits = vec![diff::diff(dialect, old.clone(), new)?];
        // A function that moves as a part of another takes its own edits along, so it is compared again on its own.
        let found: FxHashSet<String> = stretches(&edits[0])
            .into_iter()
            .map(|(name, _)| name)
            .collect();
        let suspect = |(function, name): (NodeId, String)| {
            let is_in_both = original(old, function) == Some(function) && new.is_live(function);
            let has_parted = || course::parting(moves.of(&name)) != [None, None];
            (is_in_both && !found.contains(&name) && has_parted()).then_some([function; 2])
        };
        let suspects: Vec<_> = dialect
            .named_functions(old)
            .into_iter()
            .rev()
            .filter_map(suspect)
            .collect();
        if !found.is_empty() && !suspects.is_empty() {
            edits.push(diff::diff_within(
                dialect,
                [old, new],
                edits[0].ir(),
                &suspects,
            )?);
        }
        let (mut findings, mut positions) = (Vec::new(), FxHashMap::default());
        for trace in &mut edits {
            for (function, steps) in stretches(trace)
                .into_iter()
                .filter(|(name, _)| self.is_wanted(name))
            {
                let position = *positions.entry(function.clone()).or_insert_with(|| {
                    findings.push(Finding {
                        function,
                        ..Finding::default()
                    });
                    findings.len() - 1
                });
                findings[position]
                    .edits
                    .add(trace, steps, depth.at(position));
            }
        }
        Ok(findings)
    }

    /// Gives each finding the size of its function on one side, and returns that of the side's whole result.
    fn measure(&mut self, side: usize, findings: &mut [Finding]) -> Size {
        let trace = &mut self.traces[side];
        let (dialect, ir) = (trace.dialect(), trace.seek(trace.len()));
        let functions = self.results[side].values().flatten().copied().collect();
        let sizes = Size::of_parts(dialect, ir, ir.root(), &functions);
        for finding in findings {
            let functions = self.results[side]
                .get(&finding.function)
                .into_iter()
                .flatten()
                .copied();
            let tops = functions.chain(finding.function.is_empty().then(|| ir.root()));
            finding.sides[side].size = tops.map(|top| &sizes[&top]).sum();
        }
        sizes[&ir.root()].clone()
    }

    /// Gives each finding the steps that set one side apart, and what the other side says to them.
    fn tell_steps(&mut self, side: usize, moves: &Moves, findings: &mut [Finding], depth: Depth) {
        let [old, new] = &mut self.traces;
        let (own, other) = if side == 0 { (old, new) } else { (new, old) };
        let moves_of =
            |finding: &Finding| [side, 1 - side].map(|side| moves.of(&finding.function)[side]);
        let alone = findings
            .iter()
            .map(moves_of)
            .flat_map(|[own, other]| course::one_sided(other, own));
        let mut answers = Answers::new(other, alone);
        let mut firsts = Vec::new();
        for (position, finding) in findings.iter_mut().enumerate() {
            let moves = moves_of(finding);
            finding.sides[side].tell_steps(own, moves, |step| answers.to(step.subject?));
            firsts.extend(course::parting(moves)[0].map(|at| (at, position)));
        }
        // Going to a step costs the way there, so they are visited in their own order.
        firsts.sort_unstable();
        for (at, position) in firsts {
            findings[position].sides[side].first =
                Some(Entry::step(own, at, None, depth.at(position)));
        }
    }

    fn moves(&self) -> Moves {
        Moves([0, 1].map(|side| self.moves_by_function(side)))
    }

    fn moves_by_function(&self, side: usize) -> FxHashMap<String, Vec<Move>> {
        let (ir, journal) = (self.traces[side].ir(), self.traces[side].journal());
        let mut moves: FxHashMap<String, Vec<Move>> = FxHashMap::default();
        for (pass_run, section) in journal
            .sections()
            .iter()
            .enumerate()
            .filter(|(_, section)| self.is_wanted(ir.str(section.name)))
        {
            let moves = moves.entry(ir.str(section.name).to_owned()).or_default();
            for (done, index) in section.steps.clone().enumerate() {
                let step = &journal.steps()[index];
                let subject = original(ir, step.subject);
                let identity = subject.ok_or_else(|| unnumbered(ir.str(step.label)));
                let what = key((
                    unnumbered(ir.str(section.name)),
                    ir.str(section.pass),
                    ir.str(step.rule),
                    identity,
                ));
                let changes = journal
                    .changes(index, index + 1)
                    .iter()
                    .filter(|change| change.kind != ChangeKind::Noted);
                let changes: Vec<_> = changes
                    .map(|change| (change.kind.name(), original(ir, change.node)))
                    .collect();
                let how = key((
                    what,
                    changes,
                    unnumbered(&journal.reason(ir, step).to_string()),
                ));
                let (at, is_rewrite) = (
                    At {
                        pass_run,
                        step: done + 1,
                    },
                    !journal.is_analysis(step),
                );
                moves.push(Move {
                    at,
                    subject,
                    what,
                    how,
                    is_rewrite,
                });
            }
        }
        moves
    }
}

fn verdict(trace: &mut Trace) -> Option<Verdict> {
    Checker {
        every_function: true,
        ..Checker::default()
    }
    .check(trace, &AtomicBool::new(false))
}

/// Gives each finding its function's part of one side's verdict, and returns the whole.
fn apportion(verdict: &Verdict, side: usize, findings: &mut [Finding]) -> Check {
    let failed = |failure: &Failure| Check::Failed(failure.headline(), failure.details());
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
    for finding in findings {
        let failure = firsts.get(&*finding.function).copied().or(outside);
        finding.sides[side].check = Some(failure.map_or(Check::Passed(Vec::new()), failed));
    }
    verdict
        .failures
        .first()
        .map_or_else(|| Check::Passed(verdict.unchecked.clone()), failed)
}
