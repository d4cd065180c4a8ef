//! Lining up two timelines, and finding where they diverge. Of two things, the old one comes first.
//!
//! Two runs of irstep's passes share their input, so their steps are compared by the nodes that they
//! touch (`runs`). Two compilers' logs share nothing, so their passes are lined up by name (`logs`)
//! and their dumps are compared (`walk`, `distance`, `divergence`).

mod answers;
mod distance;
mod divergence;
mod logs;
mod runs;
mod steps;
mod walk;

pub use answers::{Answer, Answers};
pub use divergence::{Divergence, Onset};
pub use logs::{Ending, FunctionPair, Logs};
pub use runs::{RunSteps, Runs, edits_by_function};
pub use steps::{Signature, first_difference, one_sided};

use crate::timeline::{At, Timeline};
use rustc_hash::FxHashMap;

/// What the two sides are called.
pub const SIDES: [&str; 2] = ["old", "new"];

/// The old timeline and the new one.
pub type Timelines<'a> = [&'a mut dyn Timeline; 2];

/// One pass on one function, on both sides.
#[derive(Clone, Copy, Default)]
pub struct Row {
    /// Each side's run of the pass, if it has one.
    pub pass_runs: [Option<usize>; 2],
    /// The pass run that shows the function on a side that has none: its latest, or else its first.
    /// There is none if that side never has the function.
    pub nearest: [Option<usize>; 2],
}

/// Two places to show together.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pair {
    /// Each side's place, unless it lacks the function.
    pub places: [Option<At>; 2],
    /// Whether each side only stands by while the other takes a step.
    pub waits: [bool; 2],
}

/// Where a pair is in an [`Alignment`].
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    row: usize,
    pair: usize,
}

/// A place at which the two sides diverge.
enum Stop {
    Step(Position),
    Passes(Divergence),
}

/// Two timelines in step. A row's steps are lined up when it is first visited.
pub struct Alignment {
    /// What to call the two sides.
    pub names: [String; 2],
    /// Whether the two sides differ, and not only in their steps.
    pub differs: bool,
    /// Whether a node of the input is the same code on both sides.
    pub shares_nodes: bool,
    /// There is at least one.
    rows: Vec<Row>,
    pairs: FxHashMap<usize, Vec<Pair>>,
    /// In the order of their rows.
    stops: Vec<Stop>,
    /// The index of the stop to show first.
    opening: usize,
}

impl Alignment {
    /// The place to show first.
    pub fn start(&mut self, timelines: &mut Timelines) -> Position {
        match self.opening < self.stops.len() {
            true => self.stop(self.opening, timelines),
            false => Position::default(),
        }
    }

    /// The pair at a position.
    pub fn pair(&mut self, position: Position, timelines: &mut Timelines) -> Pair {
        self.pairs(position.row, timelines)[position.pair]
    }

    /// The next position at which a side takes a step, or the one before.
    pub fn neighbour(
        &mut self,
        from: Position,
        forwards: bool,
        timelines: &mut Timelines,
    ) -> Option<Position> {
        let Position { row, pair } = from;
        // A row's first pair shows it before any step.
        if forwards {
            (row..self.rows.len()).find_map(|next| {
                let pair = if next == row { pair + 1 } else { 1 };
                (pair < self.pairs(next, timelines).len()).then_some(Position { row: next, pair })
            })
        } else {
            let earlier = (0..=row).rev().find_map(|next| {
                let end = if next == row {
                    pair
                } else {
                    self.pairs(next, timelines).len()
                };
                (end > 1).then(|| Position {
                    row: next,
                    pair: end - 1,
                })
            });
            earlier.or((from != Position::default()).then(Position::default))
        }
    }

    /// The position of the last step.
    pub fn last(&mut self, timelines: &mut Timelines) -> Position {
        let row = self.rows.len() - 1;
        let end = Position {
            row,
            pair: self.pairs(row, timelines).len(),
        };
        self.neighbour(end, false, timelines).unwrap_or_default()
    }

    /// The position that shows a place of one side.
    pub fn find(&mut self, side: usize, at: At, timelines: &mut Timelines) -> Option<Position> {
        let own = self
            .rows
            .iter()
            .position(|row| row.pass_runs[side] == Some(at.pass_run));
        let row = own.unwrap_or(0);
        let mut pairs = self.pairs(row, timelines).iter();
        let pair = pairs.position(|pair| pair.places[side] == Some(at));
        let is_start = own.is_some() || at == At::default();
        Some(Position {
            row,
            pair: pair.or(is_start.then_some(0))?,
        })
    }

    /// The next divergence after a position or the one before it, with a sentence on it.
    pub fn divergence(
        &mut self,
        from: Position,
        forwards: bool,
        timelines: &mut Timelines,
    ) -> Option<(Position, String)> {
        let row_of = |stop: &Stop| match stop {
            Stop::Step(position) => position.row..position.row + 1,
            Stop::Passes(divergence) => divergence.rows.clone(),
        };
        // Finding a stop's step is work, so those that lie wholly on the wrong side are passed over.
        let first = self
            .stops
            .partition_point(|stop| row_of(stop).end <= from.row);
        let end = self
            .stops
            .partition_point(|stop| row_of(stop).start <= from.row);
        let index = match forwards {
            true => (first..self.stops.len()).find(|&index| self.stop(index, timelines) > from),
            false => (0..end).rfind(|&index| self.stop(index, timelines) < from),
        }?;
        Some((self.stop(index, timelines), self.describe(index)))
    }

    /// A sentence on the divergence that is shown first.
    pub fn describe_start(&self) -> String {
        match self.opening < self.stops.len() {
            true => self.describe(self.opening),
            false if self.differs => "The two sides differ, but no step sets them apart.".into(),
            false => "The two sides do not differ.".into(),
        }
    }

    fn describe(&self, index: usize) -> String {
        let what = match &self.stops[index] {
            Stop::Step(_) => "the first step in this function that the runs do not share".into(),
            Stop::Passes(divergence) => divergence.describe(),
        };
        format!("Divergence {} of {}: {what}.", index + 1, self.stops.len())
    }

    fn stop(&mut self, index: usize, timelines: &mut Timelines) -> Position {
        let divergence = match &self.stops[index] {
            Stop::Step(position) => return *position,
            Stop::Passes(divergence) => divergence,
        };
        let row = divergence.suspects(&self.rows, timelines)[0];
        let firsts = self.rows[row]
            .one_sided(timelines)
            .map(|steps| steps.first().copied());
        let pair = showing(self.pairs(row, timelines), [firsts])
            .pop()
            .unwrap_or(0);
        Position { row, pair }
    }

    fn pairs(&mut self, row: usize, timelines: &mut Timelines) -> &[Pair] {
        let rows = &self.rows;
        self.pairs.entry(row).or_insert_with(|| {
            let [old, new] = rows[row].signatures(timelines);
            steps::pair_up(rows[row].opening(timelines), [&old, &new])
        })
    }
}

/// For each two steps, one of each side, the index of the first pair that shows either.
fn showing(pairs: &[Pair], steps: impl IntoIterator<Item = [Option<At>; 2]>) -> Vec<usize> {
    // Each side's places ascend.
    let find = |side: usize, at| pairs.partition_point(|pair| pair.places[side] < Some(at));
    let first = |steps: [Option<At>; 2]| {
        (0..2)
            .filter_map(|side| Some(find(side, steps[side]?)))
            .min()
    };
    steps.into_iter().filter_map(first).collect()
}

impl Row {
    /// The rewrites that only one side makes. Bookkeeping is listed only if there is nothing else.
    pub fn one_sided(&self, timelines: &mut Timelines) -> [Vec<At>; 2] {
        let [old, new] = self.signatures(timelines);
        let mut alone = [one_sided(&old, &new), one_sided(&new, &old)];
        if alone.iter().all(Vec::is_empty) {
            // The same rewrites may differ in their flags.
            let [old, new] =
                [old, new].map(|steps| Vec::from_iter(steps.iter().map(Signature::exact)));
            alone = [one_sided(&old, &new), one_sided(&new, &old)];
        }
        alone.map(|steps| steps.iter().map(|step| step.at).collect())
    }

    fn signatures(&self, timelines: &mut Timelines) -> [Vec<Signature>; 2] {
        [0, 1].map(|side| match self.pass_runs[side] {
            Some(pass_run) => steps::signatures(timelines[side], pass_run),
            None => Vec::new(),
        })
    }

    /// Both sides before the pass.
    fn opening(&self, timelines: &mut Timelines) -> Pair {
        let place = |side: usize| {
            let pass_run = self.nearest[side]?;
            let step = match self.pass_runs[side] {
                Some(_) => 0,
                None => timelines[side].steps_in(pass_run),
            };
            Some(At { pass_run, step })
        };
        Pair {
            places: [0, 1].map(place),
            waits: self.pass_runs.map(|own| own.is_none()),
        }
    }
}
