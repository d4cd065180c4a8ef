//! Inferring steps ahead of a reader that goes through a log once, on all cores and in bounded memory.
//!
//! Such a reader needs no history, so the log falls into stretches that each start from a dump and
//! get a trace of their own.

use super::archive::Archive;
use super::index::{Effect, IndexedRun, Snapshot, Unit};
use super::replay::{Outcome, Replay};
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
    /// The section of the first pass run. Those before it only lead there.
    pub first_section: usize,
    /// The pass run whose text it starts from and why that cannot be read, if it cannot.
    pub failure: Option<(usize, Error)>,
    pub outcomes: Vec<Outcome>,
}

struct Job {
    dialect: &'static dyn Dialect,
    pass_runs: Range<usize>,
    /// The unit's last whole dump, with its pass run.
    base: Option<(usize, Snapshot)>,
    /// The dumps of loops since then.
    past: Vec<IndexedRun>,
    runs: Vec<IndexedRun>,
    done: Sender<Stretch>,
}

impl Job {
    fn run(self, archive: &Archive) {
        let (mut replay, error) =
            Replay::new(self.dialect, self.base.map(|(_, dump)| dump), archive);
        for run in &self.past {
            replay.extend(run, archive, 0);
        }
        let (first_section, start) = (replay.len() + 1, replay.trace.len());
        let outcomes = self
            .runs
            .iter()
            .map(|run| replay.extend(run, archive, 0))
            .collect();
        // Going back to the start and making the second cursor would otherwise be the reader's work.
        replay.trace.span(start, start);
        let stretch = Stretch {
            pass_runs: self.pass_runs,
            replay,
            first_section,
            failure: self.base.map(|(pass_run, _)| pass_run).zip(error),
            outcomes,
        };
        // The reader may have stopped listening.
        self.done.send(stretch).ok();
    }
}

pub(super) struct ReadAhead {
    jobs: Sender<Job>,
    /// The stretches under way, each with the bytes of its text.
    ahead: VecDeque<(Range<usize>, usize, Receiver<Stretch>)>,
    /// The first pass run that is in no stretch yet.
    planned: usize,
    pub current: Option<Stretch>,
}

fn needs_trace(run: &IndexedRun) -> bool {
    run.may_have_steps() || run.may_have_declined()
}

impl ReadAhead {
    pub fn start(archive: &Arc<Archive>) -> ReadAhead {
        let (jobs, queue) = mpsc::channel::<Job>();
        let queue = Arc::new(Mutex::new(queue));
        for _ in
            0..std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MOST_THREADS))
        {
            let (queue, archive) = (queue.clone(), archive.clone());
            let next = move || queue.lock().ok()?.recv().ok();
            std::thread::spawn(move || std::iter::from_fn(next).for_each(|job| job.run(&archive)));
        }
        ReadAhead {
            jobs,
            ahead: VecDeque::new(),
            planned: 0,
            current: None,
        }
    }

    /// Drops the work so far, since the pass runs have changed.
    pub fn restart(&mut self) {
        self.ahead.clear();
        (self.planned, self.current) = (0, None);
    }

    /// Waits for the stretch that holds a pass run, if that is still to come.
    pub fn reach(
        &mut self,
        pass_run: usize,
        runs: &[IndexedRun],
        units: &[Unit],
    ) -> Option<&mut Stretch> {
        if !needs_trace(&runs[pass_run]) {
            return None;
        }
        while self
            .ahead
            .pop_front_if(|(pass_runs, ..)| pass_runs.end <= pass_run)
            .is_some()
        {}
        self.planned = self.planned.max(pass_run);
        let mut bytes: usize = self.ahead.iter().map(|&(_, bytes, _)| bytes).sum();
        while bytes < AHEAD_BYTES || self.ahead.len() < 2 {
            let Some(more) = self.plan(runs, units) else {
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
    fn plan(&mut self, runs: &[IndexedRun], units: &[Unit]) -> Option<usize> {
        let start = (self.planned..runs.len()).find(|&pass_run| needs_trace(&runs[pass_run]))?;
        let unit = &units[runs[start].unit as usize];
        let (mut base, mut past) = (None, Vec::new());
        let is_first = matches!(runs[start].effect, Effect::First(_));
        for pass_run in unit.pass_runs_before(start + usize::from(is_first)) {
            match runs[pass_run].effect {
                Effect::Nothing => {}
                Effect::Loop(_) => past.push(runs[pass_run].clone()),
                effect => {
                    base = effect.snapshot().map(|dump| (pass_run, dump));
                    break;
                }
            }
        }
        past.reverse();

        let mut size = base.map_or(0, |(_, dump)| dump.code.length as usize);
        let (mut bytes, mut end, mut is_whole) = (size + 1024, start, false);
        for run in runs[start..]
            .iter()
            .take_while(|run| run.unit == runs[start].unit)
        {
            // Reading the starting point again costs little beside a few pass runs.
            if is_whole && bytes > STRETCH_BYTES.max(4 * size) {
                break;
            }
            match run.effect {
                Effect::Becomes(dump) => (size, is_whole) = (dump.code.length as usize, true),
                Effect::Loop(_) => is_whole = false,
                Effect::First(_) if end > start => break,
                _ => {}
            }
            bytes += if run.effect.may_change() { size } else { 0 };
            end += 1;
        }
        self.planned = end;
        let (done, receiver) = mpsc::channel();
        self.ahead.push_back((start..end, bytes, receiver));
        let job = Job {
            dialect: unit.dialect,
            pass_runs: start..end,
            base,
            past,
            runs: runs[start..end].to_vec(),
            done,
        };
        self.jobs.send(job).ok()?;
        Some(bytes)
    }
}
