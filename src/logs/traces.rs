//! The traces of a log's functions, which are made when they are asked for and dropped when memory
//! is short.

use super::Log;
use super::index::{Effect, LeftOut, UNATTRIBUTED};
use super::replay::{Outcome, Replay};
use super::sweep::Stretch;
use crate::timeline::Trace;
use anyhow::Error;
use rustc_hash::FxHashMap;

/// How much memory the traces may hold, beside the one in use.
const CACHE_BYTES: usize = 96 << 20;

#[derive(Default)]
pub(super) struct Cache {
    /// By unit, each with the time of its last use.
    replays: FxHashMap<u32, (Replay, u64)>,
    bytes: usize,
    clock: u64,
}

impl Cache {
    pub fn remove(&mut self, unit: u32) -> Option<Replay> {
        let (replay, _) = self.replays.remove(&unit)?;
        self.bytes -= replay.bytes();
        Some(replay)
    }

    /// Makes room first, by dropping those that were used longest ago: enough of them that this is
    /// rarely needed.
    fn insert(&mut self, unit: u32, replay: Replay) {
        if self.bytes > CACHE_BYTES {
            let mut by_age =
                Vec::from_iter(self.replays.iter().map(|(&unit, &(_, used))| (used, unit)));
            by_age.sort_unstable();
            for (_, unit) in by_age {
                if self.bytes > CACHE_BYTES * 3 / 4 {
                    self.remove(unit);
                }
            }
        }
        self.bytes += replay.bytes();
        self.replays.insert(unit, (replay, self.clock));
    }
}

impl Log {
    /// The trace that holds a pass run, and the index of its section there.
    pub(super) fn trace(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        if self.stretch(pass_run).is_none() {
            self.sweep_to(pass_run);
        }
        if self.stretch(pass_run).is_some() {
            let stretch = self.sweep.as_mut().and_then(|sweep| sweep.current.as_mut());
            let stretch = stretch.expect("it was just seen");
            let section = stretch.first_section + pass_run - stretch.pass_runs.start;
            return (&mut stretch.replay.trace, section);
        }
        let unit = self.runs[pass_run].unit;
        let section = self
            .runs_of_unit(pass_run)
            .partition_point(|&other| other as usize <= pass_run);
        if self
            .cache
            .replays
            .get(&unit)
            .is_none_or(|(replay, _)| replay.len() < section)
        {
            self.replay(unit, section);
        }
        self.cache.clock += 1;
        let (replay, used) = self
            .cache
            .replays
            .get_mut(&unit)
            .expect("the trace was just made");
        *used = self.cache.clock;
        (&mut replay.trace, section)
    }

    /// Forgets the steps of a pass run that has been given rewrites or remarks.
    pub(super) fn invalidate(&mut self, pass_run: usize) {
        let run = &self.runs[pass_run];
        self.cache.remove(run.unit);
        self.steps[pass_run] = (!run.may_have_steps()).then_some(0);
        self.numbers.truncate(pass_run + 1);
        self.count_steps();
        if let Some(sweep) = &mut self.sweep {
            sweep.restart();
        }
    }

    /// Extends a unit's trace to this many pass runs.
    fn replay(&mut self, unit: u32, count: usize) {
        let mut replay = self
            .cache
            .remove(unit)
            .unwrap_or_else(|| self.start_replay(unit));
        while replay.len() < count {
            let pass_run = self.units[unit as usize].pass_runs[replay.len()] as usize;
            let (before, counted) = (replay.trace.len(), self.steps[pass_run].unwrap_or(0));
            let outcome = replay.extend(&self.runs[pass_run], &self.archive, counted as usize);
            self.settle(pass_run, replay.trace.len() - before, outcome);
        }
        self.count_steps();
        self.cache.insert(unit, replay);
    }

    /// A trace that starts where its unit is first dumped.
    fn start_replay(&mut self, unit: u32) -> Replay {
        let unit = &self.units[unit as usize];
        let first =
            unit.pass_runs
                .iter()
                .find_map(|&pass_run| match self.runs[pass_run as usize].effect {
                    Effect::First(dump) => Some((pass_run as usize, dump)),
                    _ => None,
                });
        let (replay, error) = Replay::new(unit.dialect, first.map(|(_, dump)| dump), &self.archive);
        if let Some(((pass_run, _), error)) = first.zip(error) {
            self.leave_out(pass_run, &error);
        }
        replay
    }

    /// The stretch of a sweep that is at hand, if it holds the pass run.
    pub(super) fn stretch(&self, pass_run: usize) -> Option<&Stretch> {
        let stretch = self.sweep.as_ref()?.current.as_ref()?;
        stretch.pass_runs.contains(&pass_run).then_some(stretch)
    }

    fn sweep_to(&mut self, pass_run: usize) {
        let Some(stretch) = self
            .sweep
            .as_mut()
            .and_then(|sweep| sweep.reach(pass_run, &self.runs, &self.units))
        else {
            return;
        };
        let sections = &stretch.replay.trace.journal().sections()[stretch.first_section..];
        let steps = sections.iter().map(|section| section.steps.len());
        let results: Vec<_> = stretch
            .pass_runs
            .clone()
            .zip(steps)
            .zip(stretch.outcomes.drain(..))
            .collect();
        if let Some((pass_run, error)) = stretch.failure.take() {
            self.leave_out(pass_run, &error);
        }
        for ((pass_run, steps), outcome) in results {
            self.settle(pass_run, steps, outcome);
        }
        self.count_steps();
    }

    /// Notes how many steps a pass run has, and tells users if they are not all its own.
    fn settle(&mut self, pass_run: usize, steps: usize, outcome: Outcome) {
        if self.steps[pass_run].replace(steps as u32) != Some(steps as u32) {
            self.numbers.truncate(pass_run + 1);
        }
        let run = &mut self.runs[pass_run];
        match outcome {
            Outcome::Read => {}
            Outcome::LeftOut(error) => self.leave_out(pass_run, &error),
            Outcome::AfterGap
                if matches!(run.effect, Effect::First(_)) || &*run.pass == UNATTRIBUTED => {}
            Outcome::AfterGap if steps == 0 => {
                run.add_note("An earlier dump is left out, so this code is out of date.")
            }
            Outcome::AfterGap => {
                let pass = std::mem::replace(&mut run.pass, UNATTRIBUTED.into());
                run.add_note(&format!(
                    "An earlier dump is left out, so some of these changes may come from passes before {pass}."
                ));
            }
        }
    }

    fn leave_out(&mut self, pass_run: usize, error: &Error) {
        let run = &mut self.runs[pass_run];
        run.add_note(&format!(
            "This dump is left out, so any code shown is out of date: {error:#}."
        ));
        self.notices.left_out.insert(LeftOut {
            banner: run.banner,
            function: self.units[run.unit as usize].title.to_string(),
            why: format!("{error:#}"),
        });
    }
}
