//! Writing the steps of a long run on all cores, ahead of the report that takes them.

use super::document::Block;
use super::{Narrator, Report};
use crate::timeline::{Timeline, Trace};
use crate::view::Sources;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

/// A shorter run is over before a second copy of its program is made.
const LEAST_STEPS: usize = 5000;

/// How many steps a thread takes at once.
const BATCH: usize = 1024;

/// Each thread holds the program twice.
const MOST_THREADS: usize = 4;

/// The text of some steps in a row.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    /// Where each step starts in it, and where the last one ends.
    bounds: Vec<usize>,
}

/// The text of each step of a trace, in order.
pub(super) struct Ahead {
    /// The threads take turns.
    batches: Vec<Receiver<Batch>>,
    taken: usize,
    current: Batch,
}

impl Ahead {
    /// Starts the threads, if that pays.
    pub fn start(trace: &Trace, report: &Report, sources: &Sources) -> Option<Ahead> {
        let threads = thread::available_parallelism()
            .ok()?
            .get()
            .min(MOST_THREADS);
        let wants = report.wants();
        if threads < 2 || trace.len() < LEAST_STEPS || !(wants.diff || wants.changes) {
            return None;
        }
        let start = |turn: usize| {
            let mut writer = report.step_writer()?;
            let (sender, receiver) = sync_channel(2);
            let (mut trace, sources) = (trace.fork(), sources.clone());
            thread::spawn(move || {
                let (last, mut narrator) = (trace.len(), Narrator::in_order(sources));
                let timeline: &mut dyn Timeline = &mut trace;
                for first in (1 + turn * BATCH..=last).step_by(threads * BATCH) {
                    let (mut text, mut bounds) = (Vec::new(), vec![0]);
                    for number in first..=last.min(first + BATCH - 1) {
                        let at = timeline.place(0, number);
                        let step = narrator.step(timeline, at, Some(number), wants);
                        writer.write(&mut text, Block::Step(&step, true)).ok()?;
                        bounds.push(text.len());
                    }
                    // The reader may have gone.
                    sender.send(Batch { text, bounds }).ok()?;
                }
                Some(())
            });
            Some(receiver)
        };
        Some(Ahead {
            batches: (0..threads).map(start).collect::<Option<_>>()?,
            taken: 0,
            current: Batch::default(),
        })
    }

    /// The text of a step that is later than the last one asked for.
    pub fn step(&mut self, number: usize) -> Option<&[u8]> {
        let (batch, index) = ((number - 1) / BATCH, (number - 1) % BATCH);
        while self.taken <= batch {
            self.current = self.batches[self.taken % self.batches.len()].recv().ok()?;
            self.taken += 1;
        }
        let Batch { text, bounds } = &self.current;
        Some(&text[bounds[index]..bounds[index + 1]])
    }
}
