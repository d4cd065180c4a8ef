//! One store with its journal: a program that can be put at any step.

use super::{At, PassRun, Pipeline, Planned, Timeline};
use crate::ir::{Change, Dialect, Journal, NodeId, Origin, Rewriter, Stop, Store, Veto};
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;
use std::time::{Duration, Instant};

/// Two cursors that both have more steps than this to go, go at the same time.
const FAR: usize = 10_000;

/// One of irstep's own passes, as it ran.
#[derive(Clone)]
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
    /// The two steps.
    pub steps: [usize; 2],
    /// The program at the earlier step.
    pub before: &'a Store,
    /// The program at the later step.
    pub after: &'a Store,
    /// What the steps between changed or pointed at.
    pub changes: &'a [Change],
    /// The whole journal.
    pub journal: &'a Journal,
}

impl<'a> Span<'a> {
    /// The later program if the node is live there, or else the earlier one.
    pub fn holding(&self, node: NodeId) -> &'a Store {
        if self.after.is_live(node) {
            self.after
        } else {
            self.before
        }
    }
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
    /// It is shared with the trace's forks, until one of them records more.
    journal: Arc<Journal>,
    runs: Vec<Run>,
    now: Cursor,
    /// A second cursor on the same journal, so that two steps can be read at once. It is made on first use.
    then: Option<Cursor>,
    /// They are listed on first use, since that reads the whole program.
    input_functions: Option<Vec<(NodeId, String)>>,
}

impl Trace {
    /// A trace with no steps yet.
    pub fn new(dialect: &'static dyn Dialect, mut input: Store) -> Trace {
        let journal = Arc::new(Journal::new(&mut input));
        let now = Cursor {
            store: input,
            step: 0,
        };
        Trace {
            dialect,
            journal,
            runs: Vec::new(),
            now,
            then: None,
            input_functions: None,
        }
    }

    /// Runs passes after the last step, until one stops early.
    pub fn run(&mut self, pipeline: &Pipeline, vetoes: &[Veto], cancelled: &AtomicBool) {
        for planned in &pipeline.0 {
            let start = Instant::now();
            let work = |rewriter: &mut Rewriter| (planned.pass.run)(rewriter, &planned.options);
            let stop = self
                .rewrite(planned.pass.name, vetoes, cancelled, work)
                .err();
            self.runs.push(Run {
                planned: planned.clone(),
                time: start.elapsed(),
                stop,
            });
            if self.stopped().is_some() {
                break;
            }
        }
    }

    /// Records further steps under a pass's name, for changes that no [`Pass`](crate::ir::Pass) makes.
    pub fn record(
        &mut self,
        pass: &str,
        work: impl FnOnce(&mut Rewriter) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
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
        let journal = Arc::make_mut(&mut self.journal);
        let mut rewriter = Rewriter::begin(
            &mut self.now.store,
            journal,
            self.dialect,
            pass,
            vetoes,
            cancelled,
        );
        // A pass under development may panic, and the steps up to there are what its author needs to see.
        let result =
            catch_unwind(AssertUnwindSafe(|| work(&mut rewriter))).unwrap_or_else(|panic| {
                let message = panic
                    .downcast_ref::<String>()
                    .map(String::as_str)
                    .or(panic.downcast_ref().copied());
                Err(Stop::Failed(format!(
                    "it panicked: {}",
                    message.unwrap_or("no message")
                )))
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

    /// A sentence on the pass that ended early, if one did.
    pub fn stopped(&self) -> Option<String> {
        let run = self.runs.last()?;
        Some(format!(
            "{} stopped after step {}: {}",
            run.planned.pass.name,
            self.len(),
            run.stop.as_ref()?
        ))
    }

    /// The name of a step's rule.
    pub fn rule_name(&self, step: usize) -> &str {
        self.ir().str(self.journal.steps()[step - 1].rule)
    }

    /// Whether a step changes only flags, attributes, debug values or declarations.
    pub(crate) fn is_bookkeeping(&self, step: usize) -> bool {
        self.journal.is_bookkeeping(&self.journal.steps()[step - 1])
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
        let (now, journal) = (&mut self.now, &*self.journal);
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
        Span {
            dialect: self.dialect,
            steps: [from, to],
            before,
            after,
            changes: journal.changes(from, to),
            journal,
        }
    }

    /// The same steps, to be moved through on their own, as on another thread.
    pub(crate) fn fork(&self) -> Trace {
        let (journal, runs, now) = (self.journal.clone(), self.runs.clone(), self.now.clone());
        Trace {
            dialect: self.dialect,
            journal,
            runs,
            now,
            then: None,
            input_functions: None,
        }
    }

    /// A new trace of the same input. Nodes of the input keep their ids.
    pub fn restart(&self) -> Trace {
        let mut input = self.now.clone();
        input.seek(&self.journal, 0);
        Trace::new(self.dialect, input.store)
    }
}

impl Timeline for Trace {
    fn pass_run_count(&self) -> usize {
        self.journal().sections().len()
    }

    fn pass_run(&self, index: usize) -> PassRun<'_> {
        let section = &self.journal().sections()[index];
        // A section without steps takes the origin of the next step.
        let first = self.journal().steps().get(section.steps.start);
        let (pass, function) = (self.ir().str(section.pass), self.ir().str(section.name));
        PassRun {
            run: section.run,
            pass,
            function,
            steps: Some(section.steps.len()),
            remarks: "",
            is_library: false,
            is_translation: false,
            is_first_dump: false,
            origin: first.map_or(Origin::Pass, |step| step.origin),
            has_declined: !section.declined.is_empty(),
        }
    }

    /// Here runs are in order, and one may have very many pass runs.
    fn run_of(&self, pass_run: usize) -> Range<usize> {
        let sections = self.journal().sections();
        let run = sections[pass_run].run;
        sections.partition_point(|other| other.run < run)
            ..sections.partition_point(|other| other.run <= run)
    }

    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        (self, pass_run)
    }

    fn pass_run_of_section(&self, _pass_run: usize, section: usize) -> usize {
        section
    }

    fn last_of_trace(&self, _pass_run: usize) -> usize {
        self.pass_run_count() - 1
    }

    fn is_one_trace(&self) -> bool {
        true
    }

    fn function_names(&mut self) -> Vec<&str> {
        let of_input = self.input_functions.get_or_insert_with(|| {
            self.now.seek(&self.journal, 0);
            self.dialect.named_functions(&self.now.store)
        });
        let of_steps = self
            .journal
            .sections()
            .iter()
            .map(|section| self.now.store.str(section.name));
        of_input
            .iter()
            .map(|(_, name)| name.as_str())
            .chain(of_steps)
            .collect()
    }

    fn warning(&self) -> Option<String> {
        self.stopped()
    }

    fn is_incomplete(&self) -> bool {
        self.stopped().is_some()
    }

    fn number(&self, at: At) -> Option<usize> {
        Some(self.journal().sections()[at.pass_run].steps.start + at.step)
    }
}
