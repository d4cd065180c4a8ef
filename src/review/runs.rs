//! Two pipelines on one program.

use super::course::{self, Alignment, Move, key, unnumbered};
use super::finding::{self, Check, Finding, Review, wants_at};
use crate::compare;
use crate::inquiry::{Checker, Failure, Size};
use crate::ir::{ChangeKind, NodeId, NodeMap, Origin, RuleKind, Shape, Store};
use crate::report::{Entry, Wants};
use crate::timeline::{At, Timeline, Trace};
use crate::words::pick_function;
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::AtomicBool;

/// How far above a rewrite's subject the other side's reason for declining is looked for.
const ANCESTORS: usize = 64;

/// Two runs that start from the same store, so that a node of the input has one id in both.
pub struct Runs {
    traces: [Trace; 2],
    input: Store,
    /// The one function to look at.
    function: Option<String>,
}

/// What a side has to say about a piece of the input.
#[derive(Clone, Copy)]
enum Word {
    Declined { chapter: usize, index: usize },
    Stepped(At),
}

/// Each side's steps, by function.
struct Moves([FxHashMap<String, Vec<Move>>; 2]);

impl Moves {
    fn of(&self, function: &str) -> [&[Move]; 2] {
        self.0.each_ref().map(|moves| moves.get(function).map_or(&[][..], Vec::as_slice))
    }
}

impl Runs {
    /// Narrows the runs to a function, if any part of its name is given.
    pub fn new(traces: [Trace; 2], part: Option<&str>) -> Result<Runs> {
        let input = traces[0].restart().ir().clone();
        let mut runs = Runs { traces, input, function: None };
        if let Some(part) = part {
            let results = [0, 1].map(|side| runs.results(side));
            runs.function =
                Some(pick_function(part, results.iter().flat_map(|names| names.keys()).map(String::as_str))?.into());
        }
        Ok(runs)
    }

    /// Compares the results, and explains each function whose results differ.
    pub fn review(&mut self, name: &str, wants: Wants) -> Result<Review> {
        let results = [0, 1].map(|side| self.results(side));
        let moves = self.moves();
        let mut findings = self.differences(&moves, wants)?;
        let partings: Vec<_> = findings.iter().map(|finding| course::parting(moves.of(&finding.function))).collect();
        let mut review = Review { name: name.to_owned(), ..Review::default() };
        let mut sizes = <[Size; 2]>::default();
        for side in [0, 1] {
            let alone = findings.iter().flat_map(|finding| {
                let moves = moves.of(&finding.function);
                course::one_sided(moves[1 - side], moves[side])
            });
            let words = self.words(1 - side, alone);
            let [old, new] = &mut self.traces;
            let (own, other) = if side == 0 { (old, new) } else { (new, old) };
            let (dialect, ir) = (own.dialect(), own.seek(own.len()));
            sizes[side] = Size::of(dialect, ir, ir.root());
            for finding in &mut findings {
                let functions = results[side].get(&finding.function).into_iter().flatten().copied();
                let tops = functions.chain(finding.function.is_empty().then(|| ir.root()));
                finding.sides[side].size = finding::total(tops.map(|top| Size::of(dialect, ir, top)));
            }
            for finding in &mut findings {
                finding.tell_steps(side, own, moves.of(&finding.function), |own, at| {
                    let (trace, step) = own.locate(at);
                    let subject = original(trace.ir(), trace.journal().steps()[step - 1].subject)?;
                    Some(match answer(&words, &self.input, trace, subject)? {
                        Word::Declined { chapter, index } => Entry::declined(other, chapter, index, Wants::default()),
                        Word::Stepped(at) => Entry::step(other, at, None, Wants::default()),
                    })
                });
            }
            // Going to a step costs the way there, so they are visited in their own order.
            let mut firsts: Vec<(At, usize)> =
                partings.iter().enumerate().filter_map(|(index, at)| Some((at[side]?, index))).collect();
            firsts.sort_unstable();
            for (at, index) in firsts {
                findings[index].sides[side].first = Some(Entry::step(own, at, None, wants_at(wants, index)));
            }
            review.warnings[side] = own.stopped();
            review.checks[side] = check(own, side, &mut findings);
        }
        let mut others: FxHashSet<&str> = results.iter().flat_map(|names| names.keys()).map(String::as_str).collect();
        others.retain(|name| self.is_wanted(name));
        review.functions = others.len();
        for finding in &findings {
            others.remove(&*finding.function);
        }
        review.detours = others.iter().filter(|name| course::parting(moves.of(name)) != [None, None]).count();
        Ok(Review { findings, sizes: Some(sizes), ..review })
    }

    /// The two timelines with their steps lined up, starting where they part in a function whose results differ.
    pub fn side_by_side(mut self) -> Result<([Box<dyn Timeline>; 2], Alignment)> {
        let moves = self.moves();
        let findings = self.differences(&moves, Wants::default())?;
        let partings = findings.iter().map(|finding| course::parting(moves.of(&finding.function)));
        let first = [0, 1].map(|side| partings.clone().filter_map(|at| at[side]).min());
        let [old, new] = moves.0.each_ref().map(|moves| {
            let mut moves: Vec<Move> = moves.values().flatten().copied().collect();
            moves.sort_unstable_by_key(|step| step.at);
            moves
        });
        let mut alignment = Alignment::new();
        alignment.extend([&old, &new], [None; 2]);
        alignment.start_at(0, first);
        alignment.differs = !findings.is_empty();
        Ok((self.traces.map(|trace| Box::new(trace) as _), alignment))
    }

    fn is_wanted(&self, function: &str) -> bool {
        self.function.as_ref().is_none_or(|wanted| wanted == function)
    }

    /// The functions of a side's result, by name. Overloads and copies may share one.
    fn results(&mut self, side: usize) -> FxHashMap<String, Vec<NodeId>> {
        let trace = &mut self.traces[side];
        let (dialect, ir) = (trace.dialect(), trace.seek(trace.len()));
        let mut results: FxHashMap<String, Vec<NodeId>> = FxHashMap::default();
        for function in dialect.functions(ir) {
            results.entry(dialect.function_name(ir, function)).or_default().push(function);
        }
        results
    }

    /// The functions whose results differ, with the edits from the old result to the new.
    fn differences(&mut self, moves: &Moves, wants: Wants) -> Result<Vec<Finding>> {
        let dialect = self.traces[0].dialect();
        let [old, new] = self.traces.each_mut().map(|trace| trace.seek(trace.len()));
        let mut edits = finding::edits(compare::diff(dialect, old.clone(), new)?, wants);
        // A function that moves as a part of another takes its own edits along, so it is compared again on its own.
        let mut found: FxHashSet<String> = edits.iter().map(|(name, _)| name.clone()).collect();
        let is_suspect = |&function: &NodeId| {
            let name = dialect.function_name(old, function);
            let is_in_both = original(old, function) == Some(function) && new.is_live(function);
            is_in_both && !found.contains(&name) && course::parting(moves.of(&name)) != [None, None]
        };
        let suspects: Vec<NodeId> = dialect.functions(old).into_iter().rev().filter(is_suspect).collect();
        if !edits.is_empty() && !suspects.is_empty() {
            let mut trace = Trace::new(dialect, old.clone());
            trace
                .record("diff", |rw| suspects.iter().try_for_each(|&top| compare::infer(rw, dialect, top, new, top)))?;
            edits.extend(finding::edits(trace, wants).into_iter().rev().filter(|(name, _)| found.insert(name.clone())));
        }
        let edits = edits.into_iter().filter(|(name, _)| self.is_wanted(name));
        Ok(edits.map(|(function, edits)| Finding { function, edits, ..Finding::default() }).collect())
    }

    fn moves(&self) -> Moves {
        Moves([0, 1].map(|side| self.moves_by_function(side)))
    }

    fn moves_by_function(&self, side: usize) -> FxHashMap<String, Vec<Move>> {
        let (ir, journal) = (self.traces[side].ir(), self.traces[side].journal());
        let mut moves: FxHashMap<String, Vec<Move>> = FxHashMap::default();
        for (chapter, section) in
            journal.sections().iter().enumerate().filter(|(_, section)| self.is_wanted(ir.str(section.name)))
        {
            let moves = moves.entry(ir.str(section.name).to_owned()).or_default();
            for (done, index) in section.steps.clone().enumerate() {
                let step = &journal.steps()[index];
                let subject = original(ir, step.subject).ok_or_else(|| unnumbered(ir.str(step.label)));
                let what = key((unnumbered(ir.str(section.name)), ir.str(section.pass), step.rule.name, subject));
                let changes =
                    journal.changes(index, index + 1).iter().filter(|change| change.kind != ChangeKind::Noted);
                let changes: Vec<_> = changes.map(|change| (change.kind.name(), original(ir, change.node))).collect();
                let how = key((what, changes, unnumbered(&journal.reason(ir, step).to_string())));
                let (at, is_rewrite) = (At { chapter, step: done + 1 }, step.rule.kind != RuleKind::Analysis);
                moves.push(Move { at, what, how, is_rewrite });
            }
        }
        moves
    }

    /// For each piece of the input, the side's first reason for declining a rewrite of it, or else the first of the
    /// steps that it takes `alone`.
    fn words(&self, side: usize, alone: impl Iterator<Item = At>) -> NodeMap<Word> {
        let trace = &self.traces[side];
        let (ir, journal) = (trace.ir(), trace.journal());
        let declined = journal.sections().iter().enumerate().flat_map(|(chapter, section)| {
            section
                .declined
                .clone()
                .map(move |index| (journal.declined()[index].subject, Word::Declined { chapter, index }))
        });
        let subject = |at: At| journal.steps()[journal.sections()[at.chapter].steps.start + at.step - 1].subject;
        let steps = alone.map(|at| (subject(at), Word::Stepped(at)));
        let mut words = NodeMap::default();
        for (node, word) in declined.chain(steps).filter_map(|(node, word)| Some((original(ir, node)?, word))) {
            words.entry(piece(&self.input, trace, node)).or_insert(word);
        }
        words
    }
}

/// The node of the input that a node is, or is a copy of.
fn original(ir: &Store, mut node: NodeId) -> Option<NodeId> {
    loop {
        match ir.origin(node) {
            Origin::Input(_) => return Some(node),
            Origin::Cloned(original) => node = original,
            Origin::Made => return None,
        }
    }
}

/// A name stands for the statement that defines it.
fn piece(input: &Store, trace: &Trace, node: NodeId) -> NodeId {
    let is = |node, shape| trace.dialect().shape(input, node) == shape;
    input.parent(node).filter(|&parent| is(node, Shape::Binder) && is(parent, Shape::Statement)).unwrap_or(node)
}

/// What the other side says of a subject, or why it declined a rewrite of code around it in the same function.
fn answer(words: &NodeMap<Word>, input: &Store, trace: &Trace, subject: NodeId) -> Option<Word> {
    let subject = piece(input, trace, subject);
    let above = input
        .ancestors(subject)
        .take(ANCESTORS)
        .take_while(|&node| trace.dialect().shape(input, node) != Shape::Function);
    let refusal = above.filter_map(|node| words.get(&node)).find(|word| matches!(word, Word::Declined { .. }));
    words.get(&subject).or(refusal).copied()
}

/// Checks one side, and gives each finding its function's part of the verdict.
fn check(trace: &mut Trace, side: usize, findings: &mut [Finding]) -> Option<Check> {
    let verdict = Checker { every_function: true, ..Checker::default() }.check(trace, &AtomicBool::new(false))?;
    let failed = |failure: &Failure| Check::Failed(failure.headline(), failure.details());
    for finding in findings {
        let outside = || verdict.failures.iter().find(|failure| failure.functions.is_empty());
        let failure = verdict.failure_in(&finding.function).or_else(outside);
        finding.sides[side].check = Some(failure.map_or(Check::Passed(Vec::new()), failed));
    }
    Some(verdict.failures.first().map_or_else(|| Check::Passed(verdict.unchecked.clone()), failed))
}
