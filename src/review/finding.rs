//! What a review found.

use super::course::{self, Move};
use crate::inquiry::Size;
use crate::ir::ChangeKind;
use crate::report::{Diff, Entry, Wants};
use crate::timeline::{At, Timeline, Trace};
use crate::view::Line;
use rustc_hash::FxHashMap;

/// The rows of the diff of one function's results.
const RESULT_ROWS: usize = 120;
/// How many functions have the views beside their steps, each of which costs the function's size.
const PANED_FUNCTIONS: usize = 200;

/// The review of one input.
#[derive(Default)]
pub struct Review {
    /// What to call the input.
    pub(super) name: String,
    /// How many functions were compared.
    pub(super) functions: usize,
    /// Those that differ.
    pub(super) findings: Vec<Finding>,
    /// How many more come to the same result by other steps.
    pub(super) detours: usize,
    /// The size of each side's whole result, where there is one.
    pub(super) sizes: Option<[Size; 2]>,
    /// What `check` says of each side as a whole.
    pub(super) checks: [Option<Check>; 2],
    /// Why a side ends early.
    pub(super) warnings: [Option<String>; 2],
}

impl Review {
    /// Whether the two sides differ.
    pub fn differs(&self) -> bool {
        !self.findings.is_empty()
    }
}

/// A function on which the two sides differ.
#[derive(Default)]
pub(super) struct Finding {
    pub function: String,
    pub sides: [Side; 2],
    /// In a review of logs, whether the function ends the same on both sides after all.
    pub converges: Option<bool>,
    pub edits: Edits,
}

/// What one side did to a function.
#[derive(Default)]
pub(super) struct Side {
    pub steps: usize,
    /// Its first step that the other side does not take.
    pub first: Option<Entry>,
    /// In a log, the pass after which the sides differ, and the position of its dump.
    pub pass: Option<(String, usize)>,
    /// The rewrites that only it made, each with what the other side did about that code.
    pub only: Vec<(Entry, Option<Entry>)>,
    pub size: Size,
    pub check: Option<Check>,
}

/// The outcome of `check`.
#[derive(Clone)]
pub(super) enum Check {
    /// It passed. The sentences say what was not looked at.
    Passed(Vec<String>),
    /// It failed, with this headline and this evidence.
    Failed(String, Vec<Line>),
}

/// The way from the old result to the new one.
#[derive(Default)]
pub(super) struct Edits {
    pub changes: Vec<(ChangeKind, String)>,
    pub diff: Diff,
}

/// The steps of a trace of inferred edits, by the name of the innermost function, in order.
pub(super) fn edits(mut trace: Trace, wants: Wants) -> Vec<(String, Edits)> {
    let sections = trace.journal().sections().iter();
    let functions: Vec<String> =
        sections.flat_map(|section| section.steps.clone().map(|_| trace.ir().str(section.name).to_owned())).collect();
    let (mut all, mut places) = (Vec::<(String, Edits)>::new(), FxHashMap::default());
    let mut done = 0;
    for run in functions.chunk_by(|a, b| a == b) {
        let place = *places.entry(&run[0]).or_insert_with(|| {
            all.push((run[0].clone(), Edits::default()));
            all.len() - 1
        });
        let Edits { changes, diff } = &mut all[place].1;
        let (from, to) = (done, done + run.len());
        done = to;
        if wants.changes {
            (from..to).for_each(|step| changes.extend(Entry::changes_of(&trace.span(step, step + 1))));
        }
        let rows = RESULT_ROWS.saturating_sub(diff.hunks.iter().map(Vec::len).sum());
        let more = Diff::of(trace.span(from, to), None, wants, rows);
        diff.hunks.extend(more.hunks);
        diff.is_cut |= more.is_cut;
    }
    all
}

impl Finding {
    /// Fills in the steps that set one side apart. `answer` gives the other side's word on a rewrite of this side's.
    pub fn tell_steps(
        &mut self,
        side: usize,
        timeline: &mut dyn Timeline,
        moves: [&[Move]; 2],
        mut answer: impl FnMut(&mut dyn Timeline, At) -> Option<Entry>,
    ) {
        let told = course::one_sided(moves[side], moves[1 - side]).into_iter();
        let only = told.map(|at| (Entry::step(timeline, at, None, Wants::default()), answer(timeline, at))).collect();
        self.sides[side] = Side { steps: moves[side].len(), only, ..std::mem::take(&mut self.sides[side]) };
    }
}

/// What to show of the first steps of the function at this position among the findings.
pub(super) fn wants_at(wants: Wants, position: usize) -> Wants {
    Wants { panes: wants.panes && position < PANED_FUNCTIONS, ..wants }
}

/// The size of several pieces of code together.
pub(super) fn total(sizes: impl IntoIterator<Item = Size>) -> Size {
    let mut total = Size::default();
    for size in sizes {
        total.nodes += size.nodes;
        total.statements += size.statements;
        for (name, number) in size.measures {
            match total.measures.iter_mut().find(|(known, _)| *known == name) {
                Some((_, sum)) => *sum += number,
                None => total.measures.push((name, number)),
            }
        }
    }
    total
}
