//! Inferring steps ahead of a reader that goes through a log once, on all cores and in bounded memory.
//!
//! Such a reader needs no history, so the log falls into stretches that each start from a dump and get a trace of their own.

use super::archive::Archive;
use super::index::{Effect, Entry, Unit};
use super::replay::{Outcome, Replay, next_text};
use crate::ir::Dialect;
use anyhow::Error;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

/// How much text makes a stretch, and how much may be under way at once.
const STRETCH_BYTES: usize = 256 << 10;
const AHEAD_BYTES: usize = 4 * STRETCH_BYTES;
const MOST_THREADS: usize = 4;

/// Neighbouring pass runs of one unit, with their steps.
pub(super) struct Stretch {
    pub pass_runs: Range<usize>,
    pub replay: Replay,
    /// The pass run whose text it starts from and why that cannot be read, if it cannot.
    pub failure: Option<(usize, Error)>,
    pub outcomes: Vec<Outcome>,
}

struct Job {
    dialect: &'static dyn Dialect,
    pass_runs: Range<usize>,
    /// The pass run of the unit's last whole dump.
    base: usize,
    /// What leads from there to the first pass run, and what the pass runs do.
    past: Vec<(Arc<str>, Effect)>,
    effects: Vec<(Arc<str>, Effect)>,
    done: Sender<Stretch>,
}

impl Job {
    fn run(self, archive: &Archive) {
        let text = self
            .past
            .iter()
            .try_fold(String::new(), |text, (pass, effect)| match *effect {
                Effect::First(first) => archive.read(first),
                effect => Ok(next_text(&text, pass, effect, archive)?.unwrap_or(text)),
            });
        let (mut replay, error) = Replay::new(self.dialect, text);
        let outcomes = self
            .effects
            .iter()
            .map(|(pass, effect)| replay.extend(pass, *effect, archive, 0))
            .collect();
        // Going back to the start and making the second cursor would otherwise be the reader's work.
        replay.trace.span(0, 0);
        let failure = error.map(|error| (self.base, error));
        // The reader may have stopped listening.
        self.done
            .send(Stretch {
                pass_runs: self.pass_runs,
                replay,
                failure,
                outcomes,
            })
            .ok();
    }
}

pub(super) struct Sweep {
    jobs: Sender<Job>,
    /// The stretches under way, each with the bytes of its text.
    ahead: VecDeque<(Range<usize>, usize, Receiver<Stretch>)>,
    /// The first pass run that is in no stretch yet.
    planned: usize,
    pub current: Option<Stretch>,
}

impl Sweep {
    pub fn start(archive: &Arc<Archive>) -> Sweep {
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        for _ in
            0..std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS))
        {
            let (queue, archive) = (queue.clone(), archive.clone());
            let next = move || queue.lock().ok()?.recv().ok();
            std::thread::spawn(move || std::iter::from_fn(next).for_each(|job| job.run(&archive)));
        }
        Sweep {
            jobs,
            ahead: VecDeque::new(),
            planned: 0,
            current: None,
        }
    }

    /// Waits for the stretch that holds a pass run, if that is still to come.
    pub fn reach(
        &mut self,
        pass_run: usize,
        entries: &[Entry],
        units: &[Unit],
    ) -> Option<&mut Stretch> {
        while self
            .ahead
            .pop_front_if(|(pass_runs, ..)| pass_runs.end <= pass_run)
            .is_some()
        {}
        self.planned = self.planned.max(pass_run);
        let mut bytes: usize = self.ahead.iter().map(|&(_, bytes, _)| bytes).sum();
        while bytes < AHEAD_BYTES || self.ahead.len() < 2 {
            let Some(more) = self.plan(entries, units) else {
                break;
            };
            bytes += more;
        }
        let (.., receiver) = self
            .ahead
            .pop_front_if(|(pass_runs, ..)| pass_runs.contains(&pass_run))?;
        self.current = None;
        Some(self.current.insert(receiver.recv().ok()?))
    }

    /// Starts work on the next stretch, and gives its size.
    fn plan(&mut self, entries: &[Entry], units: &[Unit]) -> Option<usize> {
        let start = (self.planned..entries.len())
            .find(|&pass_run| entries[pass_run].effect.may_change())?;
        let unit = &units[entries[start].unit as usize];
        let mut past = Vec::new();
        let (mut base, mut size) = (start, 0);
        for pass_run in unit.pass_runs_before(start) {
            let Entry { pass, effect, .. } = &entries[pass_run];
            match effect {
                Effect::Nothing => continue,
                Effect::First(text) | Effect::Becomes(text) => size = text.length as usize,
                Effect::Loop(_) | Effect::Vanishes => {}
            }
            past.push((pass.clone(), *effect));
            base = pass_run;
            if !matches!(effect, Effect::Loop(_)) {
                break;
            }
        }
        past.reverse();

        let (mut bytes, mut effects) = (size + 1024, Vec::new());
        for entry in entries[start..]
            .iter()
            .take_while(|entry| entry.unit == entries[start].unit)
        {
            if let Effect::Becomes(text) = entry.effect {
                // Reading the starting point again costs little beside a few pass runs.
                if bytes > STRETCH_BYTES.max(4 * size) {
                    break;
                }
                size = text.length as usize;
            }
            bytes += if entry.effect.may_change() { size } else { 0 };
            effects.push((entry.pass.clone(), entry.effect));
        }
        self.planned = start + effects.len();
        let (done, receiver) = mpsc::channel();
        self.ahead.push_back((start..self.planned, bytes, receiver));
        self.jobs
            .send(Job {
                dialect: unit.dialect,
                pass_runs: start..self.planned,
                base,
                past,
                effects,
                done,
            })
            .ok()?;
        Some(bytes)
    }
}
