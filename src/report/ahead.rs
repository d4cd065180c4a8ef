//! Putting the steps of a long run into words on all cores, ahead of the report that takes them.

use super::{Narrator, RenderedStep, Wants};
use crate::timeline::{At, Timeline, Trace};
use crate::view::Sources;
use std::sync::mpsc::{Receiver, sync_channel};
use std::{thread, vec};

/// A shorter run is over before a second copy of its program is made.
const LEAST_STEPS: usize = 5000;

/// How many steps a thread takes at once.
const BATCH: usize = 256;

/// Each thread holds the program twice.
const MOST_THREADS: usize = 4;

/// The entry of each step of a trace, in order.
pub(super) struct Ahead {
    /// The threads take turns.
    batches: Vec<Receiver<Vec<RenderedStep>>>,
    taken: usize,
    current: vec::IntoIter<RenderedStep>,
}

impl Ahead {
    /// Starts the threads, if that pays.
    pub fn start(trace: &Trace, wants: Wants, sources: &Sources) -> Option<Ahead> {
        let threads = thread::available_parallelism()
            .ok()?
            .get()
            .min(MOST_THREADS);
        if threads < 2
            || trace.len() < LEAST_STEPS
            || wants.panes
            || wants.function
            || !(wants.diff || wants.changes)
        {
            return None;
        }
        let start = |turn: usize| {
            let (sender, receiver) = sync_channel(2);
            let (mut trace, mut narrator) = (trace.fork(), Narrator::new(sources.clone()));
            thread::spawn(move || {
                let last = trace.len();
                let timeline: &mut dyn Timeline = &mut trace;
                for first in (1 + turn * BATCH..=last).step_by(threads * BATCH) {
                    let entry = |number| {
                        let at: At = timeline.place(0, number);
                        narrator.step(timeline, at, Some(number), wants)
                    };
                    // The reader may have gone.
                    sender
                        .send((first..=last.min(first + BATCH - 1)).map(entry).collect())
                        .ok()?;
                }
                Some(())
            });
            receiver
        };
        Some(Ahead {
            batches: (0..threads).map(start).collect(),
            taken: 0,
            current: Default::default(),
        })
    }

    /// The entry of a step that is later than the last one asked for.
    pub fn step(&mut self, number: usize) -> Option<RenderedStep> {
        loop {
            if let Some(entry) = self.current.find(|entry| entry.number == Some(number)) {
                return Some(entry);
            }
            self.current = self.batches[self.taken % self.batches.len()]
                .recv()
                .ok()?
                .into_iter();
            self.taken += 1;
        }
    }
}
