//! The interface that irstep's own runs and compilers' logs share.

use super::Trace;
use crate::ir::{ChangeKind, Dialect, INPUT, Origin, Store};
use crate::text::words::pick_function;
use anyhow::{Result, bail};
use std::any::Any;
use std::ops::Range;

/// A place in a timeline: so many steps into a pass run. Places are ordered as time runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct At {
    /// The pass run's index.
    pub pass_run: usize,
    /// How many of its steps are done. Zero is the pass run's start, which is no step.
    pub step: usize,
}

impl At {
    /// The start of a pass run, before its first step.
    pub fn start(pass_run: usize) -> At {
        At { pass_run, step: 0 }
    }
}

/// One pass's work on one function.
#[derive(Clone, Copy, Debug)]
pub struct PassRun<'a> {
    /// Which run of a pass it belongs to. In a log, this is the position of the banner.
    pub run: usize,
    /// The pass's name.
    pub pass: &'a str,
    /// The function's name as users read it, or nothing.
    pub function: &'a str,
    /// How many steps it has. A log may not know until the pass run is opened.
    pub steps: Option<usize>,
    /// What the compiler said meanwhile: remarks, warnings, a crash message.
    pub remarks: &'a str,
    /// How its steps are known.
    pub origin: Origin,
    /// Whether it may hold declined rewrites. A log can tell without opening it.
    pub has_declined: bool,
    /// Whether the function is a library's, which the user did not write.
    pub is_library: bool,
    /// Whether it first shows the function in another IR, as instruction selection does.
    pub is_translation: bool,
    /// Whether the function is first dumped after the pass, so that what the pass changed is unknown.
    pub is_first_dump: bool,
}

impl PassRun<'_> {
    /// Whether a compiler said something in it, which is worth a stop even if nothing changes.
    pub(crate) fn has_remark(&self) -> bool {
        !self.remarks.is_empty() || (self.has_declined && self.origin != Origin::Pass)
    }

    /// Whether it only shows code as it was before any pass.
    pub(crate) fn is_input(&self) -> bool {
        self.pass == INPUT
    }
}

/// How far the reading of a log has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Bytes read.
    pub done: u64,
    /// Bytes in all, if that is known.
    pub total: Option<u64>,
}

/// Pass runs in order, each a section of some [`Trace`]. Pass run 0 is the input, and has no steps.
///
/// A run of irstep's passes is one trace. A log has a trace for each function, built as far as it is asked for, so a
/// node keeps its id from pass to pass there too.
pub trait Timeline: Any + Send {
    /// How many pass runs are known so far: at least one.
    fn pass_run_count(&self) -> usize;

    /// A pass run's heading. This is cheap.
    fn pass_run(&self, index: usize) -> PassRun<'_>;

    /// The pass runs of the pass that a pass run belongs to.
    fn run_of(&self, pass_run: usize) -> Range<usize> {
        let run = self.pass_run(pass_run).run;
        let is_other = |&other: &usize| self.pass_run(other).run != run;
        let start = (0..pass_run).rfind(is_other).map_or(0, |other| other + 1);
        start
            ..(pass_run..self.pass_run_count())
                .find(is_other)
                .unwrap_or(self.pass_run_count())
    }

    /// The trace that holds a pass run, and the index of the pass run's section in its journal.
    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize);

    /// The pass run for another section of the trace that holds `pass_run`.
    fn pass_run_of_section(&self, pass_run: usize, section: usize) -> usize;

    /// The last pass run that is held by the same trace. Opening it makes that trace complete.
    fn last_of_trace(&self, pass_run: usize) -> usize;

    /// Whether one trace holds the whole program at every step. Otherwise a trace holds one function, or less.
    fn is_one_trace(&self) -> bool {
        false
    }

    /// Takes in what has been read in the background. It gives none once all is read.
    fn poll(&mut self) -> Option<Progress> {
        None
    }

    /// Waits until all is read.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    /// Says that the pass runs will be visited once, in order, and that no history is needed. A log then infers steps
    /// ahead on other threads, and its traces hold only a few neighbouring pass runs each.
    fn read_ahead(&mut self) {}

    /// What users must know about the timeline as a whole, such as that it ends early.
    fn warning(&self) -> Option<String>;

    /// Whether steps are missing, because a pass stopped or some of the input could not be read. The warning says why.
    fn is_incomplete(&self) -> bool {
        false
    }

    /// The place's step number. A log does not know it until all pass runs before have been opened.
    fn number(&self, at: At) -> Option<usize>;

    /// The name of every function in order of appearance, whether or not a step changes it. Names may repeat.
    fn function_names(&mut self) -> Vec<&str> {
        (0..self.pass_run_count())
            .map(|pass_run| self.pass_run(pass_run).function)
            .collect()
    }

    /// The function's name that a user means by any unambiguous part of it, mangled or not.
    fn pick_function(&mut self, part: &str) -> Result<String> {
        pick_function(part, self.function_names()).map(str::to_owned)
    }

    /// Whether a step concerns the function of this name. At step 0, whether any step of the pass run may.
    fn is_about(&mut self, at: At, function: &str) -> bool {
        self.pass_run(at.pass_run).function == function
    }

    /// The changes of a step that a transcript could not make again, as they were recorded.
    fn recorded_changes(&self, _at: At) -> Option<&[(ChangeKind, String)]> {
        None
    }
}

impl dyn Timeline {
    /// How many steps a pass run has, found out if need be.
    pub fn steps_in(&mut self, pass_run: usize) -> usize {
        self.pass_run(pass_run).steps.unwrap_or_else(|| {
            let (trace, section) = self.open(pass_run);
            trace.journal().sections()[section].steps.len()
        })
    }

    /// The end of a pass run: its last step, or its start if it has none.
    pub fn end_of(&mut self, pass_run: usize) -> At {
        let step = self.steps_in(pass_run);
        At { pass_run, step }
    }

    /// The program as it stands at a place.
    pub fn program_at(&mut self, at: At) -> (&'static dyn Dialect, &Store) {
        let (trace, step) = self.locate(at);
        (trace.dialect(), trace.seek(step))
    }

    /// The trace that holds a place, and the place's step in it.
    pub fn locate(&mut self, at: At) -> (&mut Trace, usize) {
        let (trace, section) = self.open(at.pass_run);
        let step = trace.journal().sections()[section].steps.start + at.step;
        (trace, step)
    }

    /// The place of a step of the trace that holds `pass_run`.
    pub fn place(&mut self, pass_run: usize, step: usize) -> At {
        let journal = self.open(pass_run).0.journal();
        let section = journal.section_of(step);
        let step = step - journal.sections()[section].steps.start;
        At {
            pass_run: self.pass_run_of_section(pass_run, section),
            step,
        }
    }

    /// The step after a place.
    pub fn after(&mut self, at: At) -> Option<At> {
        if at.step < self.steps_in(at.pass_run) {
            return Some(At {
                step: at.step + 1,
                ..at
            });
        }
        let pass_run = (at.pass_run + 1..self.pass_run_count())
            .find(|&pass_run| self.steps_in(pass_run) > 0)?;
        Some(At { pass_run, step: 1 })
    }

    /// The step before a place, or the input.
    pub fn before(&mut self, at: At) -> Option<At> {
        if at.step > 1 {
            return Some(At {
                step: at.step - 1,
                ..at
            });
        }
        (at != At::default()).then(|| self.last_before(at.pass_run))
    }

    /// The last step so far, or the input.
    pub fn last(&mut self) -> At {
        self.last_before(self.pass_run_count())
    }

    fn last_before(&mut self, pass_run: usize) -> At {
        let mut ends = (0..pass_run).rev().map(|pass_run| self.end_of(pass_run));
        ends.find(|end| end.step > 0).unwrap_or_default()
    }

    /// A place's step number, for which the steps before it are counted if need be.
    pub fn count_to(&mut self, at: At) -> usize {
        if let Some(number) = self.number(at) {
            return number;
        }
        let known = (0..at.pass_run)
            .rev()
            .find_map(|pass_run| Some((pass_run, self.number(At::start(pass_run))?)));
        let (first, number) = known.unwrap_or_default();
        number
            + (first..at.pass_run)
                .map(|pass_run| self.steps_in(pass_run))
                .sum::<usize>()
            + at.step
    }

    /// "step 7", or "dump 3" where a log's steps are not counted yet.
    pub fn label(&self, at: At) -> String {
        self.number(at).map_or_else(
            || format!("dump {}", self.pass_run(at.pass_run).run),
            |number| format!("step {number}"),
        )
    }

    /// The place of a step by its number.
    pub fn nth(&mut self, number: usize) -> Result<At> {
        let mut total = 0;
        for pass_run in 0..self.pass_run_count() {
            // A transcript may hold only some of the steps.
            total = self.number(At::start(pass_run)).unwrap_or(total);
            if pass_run > 0 && number <= total {
                bail!("step {number} was not recorded");
            }
            let steps = self.steps_in(pass_run);
            if number <= total + steps {
                return Ok(At {
                    pass_run,
                    step: number - total,
                });
            }
            total += steps;
        }
        bail!("there is no step {number}: the last one is {total}")
    }
}
