//! From a pass that can be stopped to its rewrites.

use super::split::{Sample, split};
use super::target::Target;
use super::{PassManager, llvm, mlir, swift};
use crate::logs::{Attempt, Rewrite};
use anyhow::{Result, bail, ensure};
use std::num::NonZero;
use std::ops::Range;
use std::sync::atomic::AtomicBool;

/// The function after a pass that was stopped part-way.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct State {
    pub text: String,
    /// How many candidates the pass met, those that it skipped included.
    ///
    /// A rewrite gives the pass more to look at, and a candidate that is left alone does not. So this differs between
    /// two equal texts if a change between them was undone.
    pub candidates: usize,
}

/// A run of a pass that can be stopped at each of the points `0..=last`.
pub(super) trait Stoppable: Sync {
    /// The point at which nothing is skipped, and the state there.
    fn last(&self) -> (usize, &State);

    fn state_at(&self, point: usize, cancel: &AtomicBool) -> Result<State>;

    /// How many states one run of the compiler can give.
    fn batch_size(&self) -> usize {
        1
    }

    /// The states at ascending points, if one run of the compiler gives them all.
    fn states_at_once(&self, _points: &[usize], _cancel: &AtomicBool) -> Option<Vec<State>> {
        None
    }

    /// How many candidates the pass acts on up to a point. Points leave out those that are known to change nothing.
    fn count_at(&self, point: usize) -> usize {
        point
    }

    /// Whether any of these candidates may be in the function. A pass on a module also meets those of the others.
    fn concerns_function(&self, _candidates: Range<usize>) -> bool {
        true
    }

    /// The compiler's name for the change that ends at a count.
    fn rule(&self, _count: usize) -> Option<String> {
        None
    }

    /// What these candidates were, all of which left the function as `text` has it.
    fn declined(&self, _candidates: Range<usize>, _text: &str) -> Vec<Attempt> {
        Vec::new()
    }
}

/// What to say of a compiler that prints no dump when it is stopped.
pub(super) fn stop_failure(target: &Target) -> String {
    format!(
        "the compiler fails when {} is stopped part-way",
        target.pass
    )
}

/// What a search tells as it goes.
pub(super) enum Event {
    /// The pass has so many candidates.
    Total(usize),
    /// All rewrites up to this count have been told.
    Settled(usize),
    /// The next step, which ends at this count.
    Step(usize, Rewrite),
    /// A state that is no step: the first of a function that the pass makes, or the last with what was then tried in vain.
    NoStep(Rewrite),
    /// The patterns of a pass that cannot be stopped, with the operations that they were tried on.
    Patterns(Vec<Attempt>),
}

/// Why a pass run cannot be stopped, as far as that is known without running the compiler.
pub(super) fn check(target: &Target) -> Result<()> {
    match target.manager {
        PassManager::Llvm => llvm::counter(target).map(drop),
        PassManager::Mlir | PassManager::Sil => Ok(()),
        PassManager::Mir => bail!("rustc cannot be stopped inside a pass on MIR"),
    }
}

/// The pass run between these dumps, which has passed [`check`], ready to be stopped.
fn open(
    target: &Target,
    [before, after]: [&str; 2],
    cancel: &AtomicBool,
) -> Result<Box<dyn Stoppable>> {
    let after = target.meaning(after)?;
    let pass = match target.manager {
        PassManager::Llvm => llvm::open(target, after, cancel)?,
        PassManager::Mlir => mlir::open(target, before, cancel)?,
        _ => swift::open(target, cancel)?,
    };
    ensure!(
        target.meaning(&pass.last().1.text)? == after,
        "the compiler gave other code when it was run again"
    );
    Ok(pass)
}

/// Finds the rewrites of a pass run in order, given its dumps.
pub(super) fn search(
    target: &Target,
    [before, after]: [String; 2],
    cancel: &AtomicBool,
    tell: &mut dyn FnMut(Event),
) -> Result<()> {
    if target.manager == PassManager::Mlir
        && let Some(patterns) = mlir::conversion_patterns(target, &before, cancel)?
    {
        tell(Event::Patterns(patterns));
        bail!("MLIR rolls a conversion back if it is cut short");
    }
    let pass = open(target, [&before, &after], cancel)?;
    find_changes(&*pass, before, |text| target.meaning(text), cancel, tell)
}

/// Tells each state that means something else than the one before it.
fn find_changes(
    pass: &dyn Stoppable,
    before: String,
    meaning_of: impl Fn(&str) -> Result<u64>,
    cancel: &AtomicBool,
    tell: &mut dyn FnMut(Event),
) -> Result<()> {
    let (last, last_state) = pass.last();
    let total = pass.count_at(last);
    tell(Event::Total(total));

    let states_at = |points: &[usize]| {
        let unknown = points.strip_suffix(&[last]).unwrap_or(points);
        let batch = match unknown {
            [] | [_] => None,
            _ => pass.states_at_once(unknown, cancel),
        };
        let one_by_one = || {
            unknown
                .iter()
                .map(|&it| pass.state_at(it, cancel))
                .collect()
        };
        let mut states = batch.map_or_else(one_by_one, Ok)?;
        states.resize_with(points.len(), || last_state.clone());
        Ok(states)
    };
    let may_change = |(low, old): Sample<State>, (high, new): Sample<State>| {
        old.text != new.text
            || (old.candidates != new.candidates
                && pass.concerns_function(pass.count_at(low)..pass.count_at(high)))
    };
    let mut meaning = match &*before {
        "" => None,
        before => Some(meaning_of(before)?),
    };
    let (mut text, mut done) = (before, 0);
    let settled = |(point, state): Sample<State>| {
        let count = pass.count_at(point);
        if state.text != text {
            let old = std::mem::replace(&mut text, state.text.clone());
            let new = meaning_of(&text)?;
            match meaning.replace(new) {
                None => tell(Event::NoStep(Rewrite {
                    text: text.clone(),
                    ..Rewrite::default()
                })),
                Some(previous) if previous == new => {}
                Some(_) => {
                    let rewrite = Rewrite {
                        text: text.clone(),
                        rule: pass.rule(count),
                        declined: pass.declined(done..count.saturating_sub(1), &old),
                    };
                    tell(Event::Step(count, rewrite));
                    done = count;
                }
            }
        }
        tell(Event::Settled(count));
        Ok(())
    };
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
    split(
        last,
        threads,
        || pass.batch_size(),
        states_at,
        may_change,
        settled,
    )?;
    let declined = pass.declined(done..total, &text);
    if !declined.is_empty() {
        tell(Event::NoStep(Rewrite {
            text,
            rule: None,
            declined,
        }));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// It changes `1` to `2` at its 20th candidate, and back at its 23rd. Each change adds a candidate.
    struct Undoing(State);

    impl Stoppable for Undoing {
        fn last(&self) -> (usize, &State) {
            (self.0.candidates, &self.0)
        }

        fn state_at(&self, count: usize, _: &AtomicBool) -> Result<State> {
            let changes = [20, 23].partition_point(|&change| change <= count);
            Ok(State {
                text: (1 + changes % 2).to_string(),
                candidates: 60 + changes,
            })
        }
    }

    #[test]
    fn a_change_that_is_undone_is_found() {
        let last = State {
            text: "1".to_owned(),
            candidates: 62,
        };
        let (never, mut steps) = (AtomicBool::new(false), Vec::new());
        let mut tell = |event| {
            if let Event::Step(count, rewrite) = event {
                steps.push((count, rewrite.text));
            }
        };
        find_changes(
            &Undoing(last),
            "1".to_owned(),
            |text| Ok(text.parse()?),
            &never,
            &mut tell,
        )
        .unwrap();
        assert_eq!(steps, [(20, "2".to_owned()), (23, "1".to_owned())]);
    }
}
