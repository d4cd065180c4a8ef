//! Pairing the items of two lists by their keys.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::collections::BTreeMap;

/// Lists with more items than this in all are long enough for the choice of algorithm to matter.
const LONG: usize = 8192;
const SHORT: usize = 64;

/// The positions of a long common subsequence, in order.
///
/// What the lists share at either end stays where it is, so that one change in repetitive code shifts nothing.
pub(crate) fn in_order(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let tails = old[start..].iter().rev().zip(new[start..].iter().rev());
    let tail = tails.take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);
    let middle = common_subsequence(&old[start..old_end], &new[start..new_end]);
    (0..start)
        .zip(0..)
        .chain(
            middle
                .into_iter()
                .map(|(old, new)| (start + old, start + new)),
        )
        .chain((old_end..old.len()).zip(new_end..))
        .collect()
}

fn common_subsequence(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    if old.len().min(new.len()) <= 1 {
        let place = |(at, key)| Some((at, new.iter().position(|other| other == key)?));
        return old.iter().enumerate().find_map(place).into_iter().collect();
    }
    // Short lists mostly have nothing in common, which is quicker to see than Myers is to set up.
    if old.len() + new.len() <= SHORT && !old.iter().any(|key| new.contains(key)) {
        return Vec::new();
    }
    // Myers pays for each item that is out of place, and Hunt for each pair of equal ones.
    let items = old.len() + new.len();
    let algorithm = if items > LONG && equal_pairs(old, new) <= 4 * items {
        Algorithm::Hunt
    } else {
        Algorithm::Myers
    };
    let mut pairs = Vec::new();
    for op in capture_diff_slices(algorithm, old, new) {
        if let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = op
        {
            pairs.extend((old_index..old_index + len).zip(new_index..));
        }
    }
    pairs
}

fn equal_pairs(old: &[u64], new: &[u64]) -> usize {
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    old.iter()
        .for_each(|&key| *counts.entry(key).or_default() += 1);
    new.iter().filter_map(|key| counts.get(key)).sum()
}

/// The items whose key occurs once on each side, in the order of `old`.
pub(super) fn unique<T: Copy>(old: &[(u64, T)], new: &[(u64, T)]) -> Vec<(T, T)> {
    let mut seen: FxHashMap<u64, (u32, u32, Option<T>)> = FxHashMap::default();
    seen.reserve(old.len());
    for &(key, _) in old {
        seen.entry(key).or_default().0 += 1;
    }
    for &(key, item) in new {
        seen.entry(key)
            .and_modify(|(_, count, other)| (*count, *other) = (*count + 1, Some(item)));
    }
    let pair = |&(key, item): &(u64, T)| {
        if let (1, 1, Some(other)) = seen[&key] {
            Some((item, other))
        } else {
            None
        }
    };
    old.iter().filter_map(pair).collect()
}

/// For each key, its first item on one side with its first on the other, and so on, in the order of `old`.
pub(super) fn in_turn<T: Copy>(old: &[(u64, T)], new: &[(u64, T)]) -> Vec<(T, T)> {
    let mut waiting: FxHashMap<u64, Vec<T>> = FxHashMap::default();
    for &(key, item) in new.iter().rev() {
        waiting.entry(key).or_default().push(item);
    }
    old.iter()
        .filter_map(|&(key, item)| Some((item, waiting.get_mut(&key)?.pop()?)))
        .collect()
}

/// The indexes of the heaviest subsequence whose values increase, last first. The values must differ.
pub(super) fn heaviest_increasing(values: &[u32], weight: impl Fn(usize) -> u64) -> Vec<usize> {
    // For each value, the heaviest subsequence that ends in it, unless a lower value has one that is as heavy.
    let mut best: BTreeMap<u32, (u64, usize)> = BTreeMap::new();
    let mut previous = Vec::with_capacity(values.len());
    for (index, &value) in values.iter().enumerate() {
        let below = best.range(..value).next_back().map(|(_, &end)| end);
        let total = below.map_or(0, |(total, _)| total) + weight(index);
        previous.push(below.map(|(_, index)| index));
        while let Some((&above, &(other, _))) = best.range(value..).next()
            && other <= total
        {
            best.remove(&above);
        }
        best.insert(value, (total, index));
    }
    let last = best.values().next_back().map(|&(_, index)| index);
    std::iter::successors(last, |&index| previous[index]).collect()
}
