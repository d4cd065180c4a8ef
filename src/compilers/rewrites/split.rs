//! Finding the counts at which a pass changes the code, without trying each of them.

use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::thread;

/// The length of the first range. Each later one is as long as all before it, so that an early change is found early
/// however long the pass is.
const FIRST_RANGE: usize = 16;

/// A count, and the state of the code when the pass is stopped there.
pub(super) type Sample<'a, S> = (usize, &'a S);

/// Splits the ranges of `0..=last` that may hold a change, lowest first, with up to `threads` batches under way.
///
/// `states_at` gets ascending counts, at most `batch_size` of them. `settled` gets each sample in order, as soon as all
/// changes up to it are known. So where two samples in a row differ, their counts are neighbours. Which counts are
/// sampled does not depend on `threads`.
pub(super) fn split<S: Send>(
    last: usize,
    threads: usize,
    batch_size: impl Fn() -> usize,
    states_at: impl Fn(&[usize]) -> Result<Vec<S>> + Sync,
    may_change: impl Fn(Sample<S>, Sample<S>) -> bool,
    mut settled: impl FnMut(Sample<S>) -> Result<()>,
) -> Result<()> {
    // The first batch has room for the earliest counts, so that it alone often finds the first change.
    let mut waiting: BTreeSet<usize> =
        std::iter::successors(Some(FIRST_RANGE), |count| count.checked_mul(2))
            .take_while(|&count| count < last)
            .chain(0..=last.min(batch_size() / 2))
            .chain([last])
            .collect();
    // The last settled count and all later ones. Those that are waiting or under way have no state yet.
    let mut states: BTreeMap<usize, Option<S>> =
        waiting.iter().map(|&count| (count, None)).collect();
    let (sender, receiver) = mpsc::channel();
    let mut under_way = 0;
    thread::scope(|scope| {
        loop {
            while under_way < threads && !waiting.is_empty() {
                let counts = std::iter::from_fn(|| waiting.pop_first()).take(batch_size());
                let (counts, sender, states_at) =
                    (Vec::from_iter(counts), sender.clone(), &states_at);
                scope.spawn(move || sender.send((states_at(&counts), counts)).ok());
                under_way += 1;
            }
            if under_way == 0 {
                return Ok(());
            }
            let (batch, counts) = receiver.recv()?;
            under_way -= 1;
            // In a batch, a sample costs much less than another round.
            let parts = if batch_size() > 1 { 4 } else { 2 };
            for (count, state) in counts.into_iter().zip(batch?) {
                let here = Some((count, &state));
                let below = known(states.range(..count).next_back());
                let above = known(states.range(count + 1..).next());
                let between: Vec<usize> = [below.zip(here), here.zip(above)]
                    .into_iter()
                    .flatten()
                    .filter(|&(low, high)| high.0 - low.0 > 1 && may_change(low, high))
                    .flat_map(|(low, high)| cuts(low.0, high.0, parts))
                    .collect();
                if count == 0 {
                    settled((0, &state))?;
                }
                states.insert(count, Some(state));
                states.extend(between.iter().map(|&count| (count, None)));
                waiting.extend(between);
            }
            while known(states.first_key_value()).is_some()
                && let Some(next) = known(states.iter().nth(1))
            {
                settled(next)?;
                states.pop_first();
            }
        }
    })
}

/// The counts that cut a range into so many parts, or into as many as it has.
fn cuts(low: usize, high: usize, parts: usize) -> impl Iterator<Item = usize> {
    let parts = parts.min(high - low);
    (1..parts).map(move |part| low + (high - low) * part / parts)
}

fn known<'a, S>(entry: Option<(&usize, &'a Option<S>)>) -> Option<Sample<'a, S>> {
    let (&count, state) = entry?;
    Some((count, state.as_ref()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyhow::ensure;
    use std::sync::atomic::{AtomicUsize, Ordering};

    /// The changes that are found in a pass that makes these, and the samples that it takes.
    fn search(changes: &[usize], last: usize, threads: usize, batch: usize) -> (Vec<usize>, usize) {
        let samples = AtomicUsize::new(0);
        let states_at = |counts: &[usize]| {
            samples.fetch_add(counts.len(), Ordering::Relaxed);
            let state = |&count| changes.partition_point(|&change| change <= count);
            Ok(counts.iter().map(state).collect())
        };
        let (mut found, mut previous) = (Vec::new(), 0);
        let settled = |(count, &state): Sample<usize>| {
            if std::mem::replace(&mut previous, state) != state {
                found.push(count);
            }
            Ok(())
        };
        split(
            last,
            threads,
            || batch,
            states_at,
            |a, b| a.1 != b.1,
            settled,
        )
        .unwrap();
        (found, samples.into_inner())
    }

    #[test]
    fn every_change_is_found_in_order_with_the_same_samples_on_any_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let (last, rarity) = (random.usize(0..150), random.usize(1..30));
            let mut changes = Vec::from_iter(0..=last);
            changes.retain(|_| random.usize(..rarity) == 0);
            let batch = [1, 4, 32][random.usize(..3)];
            let (found, samples) = search(&changes, last, 1, batch);
            assert_eq!(found, changes);
            assert_eq!(search(&changes, last, 4, batch), (found, samples));
        }
    }

    #[test]
    fn a_few_changes_in_a_long_pass_take_few_samples() {
        let (_, samples) = search(&[7, 40_000, 99_999], 100_000, 2, 1);
        assert!(samples < 60, "{samples}");
    }

    #[test]
    fn a_failure_keeps_what_was_settled_before_it() {
        let states_at = |counts: &[usize]| {
            ensure!(counts[0] < 32, "crash");
            Ok(vec![counts[0] >= 5])
        };
        let mut counts = Vec::new();
        let settled = |(count, _): Sample<bool>| {
            counts.push(count);
            Ok(())
        };
        assert!(split(100, 1, || 1, states_at, |a, b| a.1 != b.1, settled).is_err());
        assert_eq!(counts, [0, 4, 5, 6, 8, 16]);
    }
}
