//! Pairing the items of two lists by their keys.

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// Lists with more items than this in all are long enough for the choice of algorithm to matter.
const LONG: usize = 8192;

/// The positions of a long common subsequence, in order.
pub(crate) fn in_order(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    if old == new {
        return (0..old.len()).map(|at| (at, at)).collect();
    }
    if old.len().min(new.len()) <= 1 {
        let place = |(at, key)| Some((at, new.iter().position(|other| other == key)?));
        return old.iter().enumerate().find_map(place).into_iter().collect();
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
