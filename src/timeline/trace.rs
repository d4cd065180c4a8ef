//! One store with its journal: a program that can be put at any step.

use super::{Pipeline, Planned};
use crate::ir::{Change, Dialect, Journal, Rewriter, Stop, Store, Veto};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

/// Two cursors that both have more steps than this to go, go at the same time.
const FAR: usize = 10_000;

/// One of irstep's own passes, as it ran.
pub struct Run {
    /// The pass and its options.
    pub planned: Planned,
    /// How long it took, recording included.
    pub time: Duration,
    /// Why it ended early, if it did. No pass runs after that.
    pub stop: Option<Stop>,
}

/// The program at two steps, and what happened between them.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    /// The program's dialect.
    pub dialect: &'static dyn Dialect,
    /// The program at the earlier step.
    pub before: &'a Store,
    /// The program at the later step.
    pub after: &'a Store,
    /// What the steps between changed or pointed at.
    pub changes: &'a [Change],
    /// The whole journal.
    pub journal: &'a Journal,
}

#[derive(Clone)]
struct Cursor {
    store: Store,
    step: usize,
}

impl Cursor {
    fn seek(&mut self, journal: &Journal, step: usize) {
        journal.replay(&mut self.store, self.step, step);
        self.step = step;
    }
}

/// A program and all the steps recorded on it. Going to a step costs the size of the steps on the way.
pub struct Trace {
    dialect: &'static dyn Dialect,
    journal: Journal,
    runs: Vec<Run>,
    vetoes: Vec<Veto>,
    now: Cursor,
    /// A second cursor on the same journal, so that two steps can be read at once. It is made on first use.
    then: Option<Cursor>,
}

impl Trace {
    /// A trace with no steps yet.
    pub fn new(dialect: &'static dyn Dialect, mut input: Store) -> Trace {
        let journal = Journal::new(&mut input);
        Trace {
            dialect,
            journal,
            runs: Vec::new(),
            vetoes: Vec::new(),
            now: Cursor { store: input, step: 0 },
            then: None,
        }
    }

    /// Runs passes after the last step, until one stops early.
    pub fn run(&mut self, pipeline: &Pipeline, vetoes: &[Veto], cancelled: &AtomicBool) {
        self.vetoes = vetoes.to_vec();
        for planned in &pipeline.0 {
            let start = Instant::now();
            let work = |rewriter: &mut Rewriter| (planned.pass.run)(rewriter, &planned.options);
            let stop = self.rewrite(planned.pass.name, vetoes, cancelled, work).err();
            self.runs.push(Run { planned: planned.clone(), time: start.elapsed(), stop });
            if self.stopped().is_some() {
                break;
            }
        }
    }

    /// Records further steps under a pass's name, for changes that no [`Pass`](crate::ir::Pass) makes.
    pub fn record(&mut self, pass: &str, work: impl FnOnce(&mut Rewriter) -> Result<(), Stop>) -> Result<(), Stop> {
        self.rewrite(pass, &[], &AtomicBool::new(false), work)
    }

    fn rewrite(
        &mut self,
        pass: &str,
        vetoes: &[Veto],
        cancelled: &AtomicBool,
        work: impl FnOnce(&mut Rewriter) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.seek(self.len());
        self.then = None;
        let mut rewriter =
            Rewriter::begin(&mut self.now.store, &mut self.journal, self.dialect, pass, vetoes, cancelled);
        // A pass under development may panic, and the steps up to there are what its author needs to see.
        let result = catch_unwind(AssertUnwindSafe(|| work(&mut rewriter))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Stop::Failed(format!("it panicked: {}", message.unwrap_or("no message"))))
        });
        rewriter.end();
        self.now.step = self.len();
        result
    }

    /// The program's dialect.
    pub fn dialect(&self) -> &'static dyn Dialect {
        self.dialect
    }

    /// What was recorded.
    pub fn journal(&self) -> &Journal {
        &self.journal
    }

    /// The passes that [`Trace::run`] ran. A section's `run` counts from 1 in this list.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The passes that ran, and the vetoes under which they did: all that is needed to run them again.
    pub fn recipe(&self) -> (Pipeline, Vec<Veto>) {
        (Pipeline(self.runs.iter().map(|run| run.planned.clone()).collect()), self.vetoes.clone())
    }

    /// A sentence on the pass that ended early, if one did.
    pub fn stopped(&self) -> Option<String> {
        let run = self.runs.last()?;
        Some(format!("{} stopped after step {}: {}", run.planned.pass.name, self.len(), run.stop.as_ref()?))
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.journal.steps().len()
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The step at which [`Trace::ir`] stands.
    pub fn step(&self) -> usize {
        self.now.step
    }

    /// The program at the current step. Its strings are the same at every step.
    pub fn ir(&self) -> &Store {
        &self.now.store
    }

    /// Goes to a step.
    pub fn seek(&mut self, step: usize) -> &Store {
        self.now.seek(&self.journal, step);
        self.ir()
    }

    /// Goes to step `to`, and shows step `from` beside it.
    pub fn span(&mut self, from: usize, to: usize) -> Span<'_> {
        let (now, journal) = (&mut self.now, &self.journal);
        let then = self.then.get_or_insert_with(|| now.clone());
        if now.step.abs_diff(to).min(then.step.abs_diff(from)) > FAR {
            thread::scope(|scope| {
                scope.spawn(|| then.seek(journal, from));
                now.seek(journal, to);
            });
        }
        then.seek(journal, from);
        now.seek(journal, to);
        let (before, after) = (&then.store, &now.store);
        Span { dialect: self.dialect, before, after, changes: journal.changes(from, to), journal }
    }

    /// A new trace of the same input. Nodes of the input keep their ids.
    pub fn restart(&self) -> Trace {
        let mut input = self.now.clone();
        input.seek(&self.journal, 0);
        Trace::new(self.dialect, input.store)
    }
}
