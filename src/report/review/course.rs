//! Lining up two sequences of steps.

use crate::diff::in_order;
use crate::ir::NodeId;
use crate::timeline::At;
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, Hash};

/// A step, with what it must share with one of the other side to count as the same.
#[derive(Clone, Copy)]
pub struct Move {
    pub at: At,
    /// The node of the input that it is about, if the two sides share their input.
    pub subject: Option<NodeId>,
    /// Its rule and its subject.
    pub what: u64,
    /// That, and what it did.
    pub how: u64,
    /// Whether it changes code.
    pub is_rewrite: bool,
}

/// Two timelines in step.
pub struct Alignment {
    /// What to call the two sides.
    pub names: [String; 2],
    /// The places to show together, in order, starting with the two inputs.
    pub pairs: Vec<[At; 2]>,
    /// The index of the pair at which they part.
    pub start: usize,
    /// Whether the two sides differ, and not only in their steps.
    pub differs: bool,
}

pub fn key(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

/// Text without its numbers, which two runs hand out differently as soon as one makes a name more.
pub fn unnumbered(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

/// Code without the numbers in its names and labels, but with its constants.
pub fn unnamed(code: &str) -> String {
    let words = code.split_inclusive([' ', '(', ')', '[', ']', ',']);
    let is_constant = |word: &str| {
        word.trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_digit())
            && !word.contains(':')
    };
    words
        .map(|word| {
            if is_constant(word) {
                word.to_owned()
            } else {
                unnumbered(word)
            }
        })
        .collect()
}

/// Each side's first step that the other does not take at that point. Both are none if all steps agree.
pub fn parting([old, new]: [&[Move]; 2]) -> [Option<At>; 2] {
    let agreed = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old.how == new.how)
        .count();
    [old, new].map(|moves| moves.get(agreed).map(|step| step.at))
}

/// The rewrites of one side that the other does not make, in whatever order.
pub fn one_sided(own: &[Move], other: &[Move]) -> Vec<Move> {
    let mut unmatched: FxHashMap<u64, usize> = FxHashMap::default();
    other
        .iter()
        .for_each(|step| *unmatched.entry(step.what).or_default() += 1);
    let is_alone = |step: &&Move| {
        unmatched
            .get_mut(&step.what)
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_none()
    };
    own.iter()
        .filter(|step| step.is_rewrite)
        .filter(is_alone)
        .copied()
        .collect()
}

/// The indices of two sequences, with equal items side by side, and unequal ones too where both sides have some.
pub fn line_up([old, new]: [&[u64]; 2]) -> Vec<[Option<usize>; 2]> {
    let mut rows = Vec::new();
    let mut done = [0, 0];
    for (old_at, new_at) in in_order(old, new)
        .into_iter()
        .chain([(old.len(), new.len())])
    {
        let (mut olds, mut news) = (done[0]..old_at, done[1]..new_at);
        rows.extend(
            std::iter::from_fn(|| Some([olds.next(), news.next()]))
                .take_while(|row| *row != [None, None]),
        );
        rows.extend((old_at < old.len()).then_some([Some(old_at), Some(new_at)]));
        done = [old_at + 1, new_at + 1];
    }
    rows
}

impl Alignment {
    pub(super) fn new(names: [String; 2], differs: bool) -> Alignment {
        Alignment {
            names,
            pairs: vec![[At::default(); 2]],
            start: 0,
            differs,
        }
    }

    /// Adds steps. A side that has none to match waits: at `resting` until its first step, and then where it is.
    pub(super) fn extend(&mut self, moves: [&[Move]; 2], resting: [Option<At>; 2]) {
        let mut pair =
            [0, 1].map(|side| resting[side].unwrap_or(self.pairs[self.pairs.len() - 1][side]));
        if moves.iter().all(|moves| moves.is_empty()) {
            self.pairs.push(pair);
        }
        let [old, new] = moves.map(|moves| moves.iter().map(|step| step.how).collect::<Vec<_>>());
        for row in line_up([&old, &new]) {
            pair = [0, 1].map(|side| row[side].map_or(pair[side], |index| moves[side][index].at));
            self.pairs.push(pair);
        }
    }

    /// Starts at the first pair, from the one at `from`, that shows one of these steps.
    pub(super) fn start_at(&mut self, from: usize, steps: [Option<At>; 2]) {
        let shows = |pair: &[At; 2]| (0..2).any(|side| steps[side] == Some(pair[side]));
        self.start = from + self.pairs[from..].iter().position(shows).unwrap_or(0);
    }
}
