//! Lining up two sequences of steps.

use super::Pair;
use super::distance::{Detail, counts, form};
use crate::analysis::statement_of;
use crate::diff::in_order;
use crate::ir::{ChangeKind, NodeId};
use crate::timeline::{At, Timeline};
use rustc_hash::FxHashMap;
use std::hash::{BuildHasher, Hash};

/// A step, with what it must share with one of the other side to count as the same. No prose goes
/// into that.
#[derive(Clone, Copy)]
pub struct Signature {
    /// The step.
    pub at: At,
    /// The node of the input that it is about, if the two sides share their input.
    pub subject: Option<NodeId>,
    /// A hash of its rule and of what that applies to.
    pub(super) rewrite: u64,
    /// A hash of that, and of all that it did.
    pub(super) effect: u64,
    /// Whether it changes what the code computes, and not only what is known of it.
    pub(super) is_rewrite: bool,
}

impl Signature {
    /// The same step, to be told from others by every detail.
    pub(super) fn exact(&self) -> Signature {
        Signature {
            rewrite: self.effect,
            is_rewrite: true,
            ..*self
        }
    }
}

pub(super) fn hash(value: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(value)
}

/// The signatures of a pass run's steps, for comparing with code that shares no nodes and no
/// names with it. The code that a step changes stands for its subject.
pub(super) fn signatures(timeline: &mut dyn Timeline, pass_run: usize) -> Vec<Signature> {
    let steps = 1..=timeline.steps_in(pass_run);
    let signature = |step| {
        let at = At { pass_run, step };
        let (trace, number) = timeline.locate(at);
        let rule = hash(trace.rule_name(number));
        let is_analysis = trace
            .journal()
            .is_analysis(&trace.journal().steps()[number - 1]);
        let is_rewrite = !is_analysis && !trace.is_bookkeeping(number);
        let span = trace.span(number - 1, number);
        let changes = |detail| {
            let changes = span
                .changes
                .iter()
                .filter(|change| change.kind != ChangeKind::Noted);
            let hashes = changes.map(|change| {
                let ir = span.holding(change.node);
                let statement = statement_of(span.dialect, ir, change.node);
                // Code that comes or goes takes along all that nests in it.
                let is_whole = matches!(change.kind, ChangeKind::Inserted | ChangeKind::Removed);
                let nested =
                    ir.subtree(change.node)
                        .skip(1)
                        .take(if is_whole { usize::MAX } else { 0 });
                let nested = nested.filter(|&node| counts(span.dialect, ir, node));
                let forms = nested
                    .chain([statement])
                    .map(|node| form(span.dialect, ir, node, detail));
                forms.fold(hash(change.kind.name()), |all, form| hash((all, form)))
            });
            // A sum does not depend on their order.
            hash((rule, hashes.fold(0, u64::wrapping_add)))
        };
        Signature {
            at,
            subject: None,
            rewrite: changes(Detail::Operands),
            effect: changes(Detail::Flags),
            is_rewrite,
        }
    };
    steps.map(signature).collect()
}

/// Each side's first step that the other does not take at that point. Both are none if all agree.
pub fn first_difference([old, new]: [&[Signature]; 2]) -> [Option<At>; 2] {
    let pairs = old.iter().zip(new);
    let agreed = pairs
        .take_while(|(old, new)| old.effect == new.effect)
        .count();
    [old, new].map(|steps| steps.get(agreed).map(|step| step.at))
}

/// The rewrites of one side that the other does not make, in whatever order.
pub fn one_sided(own: &[Signature], other: &[Signature]) -> Vec<Signature> {
    let mut unmatched: FxHashMap<u64, usize> = FxHashMap::default();
    for step in other {
        *unmatched.entry(step.rewrite).or_default() += 1;
    }
    let mut alone = Vec::new();
    for step in own.iter().filter(|step| step.is_rewrite) {
        match unmatched.get_mut(&step.rewrite) {
            Some(left @ 1..) => *left -= 1,
            _ => alone.push(*step),
        }
    }
    alone
}

/// The indices of two sequences, with equal items side by side, and unequal ones too where both
/// sides have some.
pub(super) fn line_up([old, new]: [&[u64]; 2]) -> Vec<[Option<usize>; 2]> {
    let mut rows = Vec::new();
    let mut done = [0, 0];
    for (old_at, new_at) in in_order(old, new)
        .into_iter()
        .chain([(old.len(), new.len())])
    {
        let (mut olds, mut news) = (done[0]..old_at, done[1]..new_at);
        let unequal = std::iter::repeat_with(|| [olds.next(), news.next()]);
        rows.extend(unequal.take_while(|row| *row != [None, None]));
        if old_at < old.len() {
            rows.push([Some(old_at), Some(new_at)]);
        }
        done = [old_at + 1, new_at + 1];
    }
    rows
}

/// `first`, and then the steps in pairs. A side that has no step to match waits where it is.
pub(super) fn pair_up(first: Pair, steps: [&[Signature]; 2]) -> Vec<Pair> {
    let [old, new] = steps.map(|steps| Vec::from_iter(steps.iter().map(|step| step.effect)));
    let (mut pairs, mut places) = (vec![first], first.places);
    for row in line_up([&old, &new]) {
        places = [0, 1].map(|side| {
            row[side]
                .map(|index| steps[side][index].at)
                .or(places[side])
        });
        pairs.push(Pair {
            places,
            waits: row.map(|index| index.is_none()),
        });
    }
    pairs
}
