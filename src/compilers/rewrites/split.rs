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

/// Halves the ranges of `0..=last` that may hold a change, lowest first, with up to `threads` samples under way.
///
/// `settled` gets each sample in order, as soon as all changes up to it are known. So where two samples in a row differ,
/// their counts are neighbours. Which counts are sampled does not depend on `threads`.
pub(super) fn split<S: Send>(
    last: usize,
    threads: usize,
    state_at: impl Fn(usize) -> Result<S> + Sync,
    may_change: impl Fn(Sample<S>, Sample<S>) -> bool,
    mut settled: impl FnMut(Sample<S>) -> Result<()>,
) -> Result<()> {
    let mut waiting: BTreeSet<usize> =
        std::iter::successors(Some(FIRST_RANGE), |count| count.checked_mul(2))
            .take_while(|&count| count < last)
            .chain([0, last])
            .collect();
    // The last settled count and all later ones. Those that are waiting or under way have no state yet.
    let mut states: BTreeMap<usize, Option<S>> =
        waiting.iter().map(|&count| (count, None)).collect();
    let (sender, receiver) = mpsc::channel();
    let mut under_way = 0;
    thread::scope(|scope| {
        loop {
            while under_way < threads
                && let Some(count) = waiting.pop_first()
            {
                let (sender, state_at) = (sender.clone(), &state_at);
                scope.spawn(move || sender.send((count, state_at(count))).ok());
                under_way += 1;
            }
            if under_way == 0 {
                return Ok(());
            }
            let (count, state) = receiver.recv()?;
            let state = state?;
            under_way -= 1;

            let here = Some((count, &state));
            let below = known(states.range(..count).next_back());
            let above = known(states.range(count + 1..).next());
            let middles: Vec<usize> = [below.zip(here), here.zip(above)]
                .into_iter()
                .flatten()
                .filter(|&(low, high)| high.0 - low.0 > 1 && may_change(low, high))
                .map(|(low, high)| low.0.midpoint(high.0))
                .collect();
            if count == 0 {
                settled((0, &state))?;
            }
            states.insert(count, Some(state));
            states.extend(middles.iter().map(|&middle| (middle, None)));
            waiting.extend(middles);

            while known(states.first_key_value()).is_some()
                && let Some(next) = known(states.iter().nth(1))
            {
                settled(next)?;
                states.pop_first();
            }
        }
    })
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
    fn search(changes: &[usize], last: usize, threads: usize) -> (Vec<usize>, usize) {
        let samples = AtomicUsize::new(0);
        let state_at = |count| {
            samples.fetch_add(1, Ordering::Relaxed);
            Ok(changes.partition_point(|&change| change <= count))
        };
        let (mut found, mut previous) = (Vec::new(), 0);
        let settled = |(count, &state): Sample<usize>| {
            if std::mem::replace(&mut previous, state) != state {
                found.push(count);
            }
            Ok(())
        };
        split(last, threads, state_at, |a, b| a.1 != b.1, settled).unwrap();
        (found, samples.into_inner())
    }

    #[test]
    fn every_change_is_found_in_order_with_the_same_samples_on_any_number_of_threads() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let (last, rarity) = (random.usize(0..150), random.usize(1..30));
            let mut changes = Vec::from_iter(0..=last);
            changes.retain(|_| random.usize(..rarity) == 0);
            let (found, samples) = search(&changes, last, 1);
            assert_eq!(found, changes);
            assert_eq!(search(&changes, last, 4), (found, samples));
        }
    }

    #[test]
    fn a_few_changes_in_a_long_pass_take_few_samples() {
        let (_, samples) = search(&[7, 40_000, 99_999], 100_000, 2);
        assert!(samples < 60, "{samples}");
    }

    #[test]
    fn a_failure_keeps_what_was_settled_before_it() {
        let state_at = |count| {
            ensure!(count < 32, "crash");
            Ok(count >= 5)
        };
        let mut counts = Vec::new();
        let settled = |(count, _): Sample<bool>| {
            counts.push(count);
            Ok(())
        };
        assert!(split(100, 1, state_at, |a, b| a.1 != b.1, settled).is_err());
        assert_eq!(counts, [0, 4, 5, 6, 8, 16]);
    }
}
