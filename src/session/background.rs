//! The work that goes on beside a user who steps: reading, counting and checking.

use super::check::{BackgroundCheck, Findings};
use super::{Recipe, Session};
use crate::timeline::Progress;
use anyhow::{Context, Result};
use std::time::{Duration, Instant};

/// A timeline with no more uncounted pass runs than this has them counted while the user is idle.
const COUNTED_PASS_RUNS: usize = 1500;

/// How long an idle moment may be spent on counting before keys are looked for again.
const SLICE: Duration = Duration::from_millis(4);

#[derive(Default)]
pub(super) struct Background {
    /// Whether someone steps through the session. A command needs none of this work.
    pub is_on: bool,
    check: Option<BackgroundCheck>,
    reading: Option<Progress>,
    /// The pass runs whose steps are still to be counted, once all is read.
    uncounted: Option<Vec<usize>>,
}

impl Session {
    /// Starts the work for the present timeline.
    pub(crate) fn start_background(&mut self) {
        self.background = Background {
            is_on: true,
            ..Background::default()
        };
        if let Recipe::Passes { .. } = self.recipe {
            let trace = self.timeline.open(0).0;
            // The second store is made now, so that the first frame does not wait for it.
            trace.span(0, 0);
            self.background.check = BackgroundCheck::start(trace);
        }
    }

    /// Takes in what is ready, and says whether there is more to show.
    pub(crate) fn poll(&mut self) -> bool {
        let known = self.timeline.pass_run_count();
        let reading = self.timeline.poll();
        let work = &mut self.background;
        let was_reading = std::mem::replace(&mut work.reading, reading).is_some();
        // Drawing may have counted the last steps, after the status line was drawn without them.
        let is_new = work.uncounted.is_none() && reading.is_none();
        if is_new {
            let timeline = &self.timeline;
            let all = (0..timeline.pass_run_count()).rev();
            let unknown = all.filter(|&index| timeline.pass_run(index).steps.is_none());
            let unknown: Vec<usize> = unknown.take(COUNTED_PASS_RUNS + 1).collect();
            let is_too_many = unknown.len() > COUNTED_PASS_RUNS;
            work.uncounted = Some(if is_too_many { Vec::new() } else { unknown });
        }
        let has_verdict = work.check.as_mut().is_some_and(BackgroundCheck::poll);
        is_new
            || has_verdict
            || was_reading
            || reading.is_some()
            || known != self.timeline.pass_run_count()
    }

    /// Counts steps for a moment, and says whether that has just counted the last of them.
    pub(crate) fn use_idle_time(&mut self) -> bool {
        let (start, had_work) = (Instant::now(), self.has_idle_work());
        while start.elapsed() < SLICE
            && let Some(pass_run) = self.background.uncounted.as_mut().and_then(Vec::pop)
        {
            self.timeline.steps_in(pass_run);
        }
        had_work && !self.has_idle_work()
    }

    pub(crate) fn has_idle_work(&self) -> bool {
        self.background
            .uncounted
            .as_ref()
            .is_some_and(|left| !left.is_empty())
    }

    /// Whether another thread may soon have news.
    pub(crate) fn is_busy(&self) -> bool {
        let Background { check, reading, .. } = &self.background;
        reading.is_some()
            || self.compiling.is_some()
            || self.search().is_some()
            || check.as_ref().is_some_and(BackgroundCheck::is_running)
    }

    /// How far the reading has come, while it goes on.
    pub(crate) fn progress(&self) -> Option<Progress> {
        self.background.reading
    }

    /// Waits for all the work.
    pub(crate) fn settle(&mut self) -> Result<()> {
        self.timeline.finish()?;
        self.wait_for_check()?;
        self.poll();
        while self.has_idle_work() {
            self.use_idle_time();
        }
        Ok(())
    }

    pub(crate) fn is_checked(&self) -> bool {
        self.background.check.is_some()
    }

    /// What the check has found, if it is over.
    pub(crate) fn findings(&self) -> Option<&Findings> {
        self.background.check.as_ref()?.findings()
    }

    /// Waits for what the check finds.
    pub(crate) fn checked(&mut self) -> Result<&Findings> {
        self.wait_for_check()?;
        self.findings()
            .context("only a whole run of irstep's own passes is checked")
    }

    fn wait_for_check(&mut self) -> Result<()> {
        self.background
            .check
            .iter_mut()
            .try_for_each(|check| check.wait(&self.cancelled))
    }

    /// Whether an input was saved since this was last asked.
    pub(crate) fn is_outdated(&mut self) -> bool {
        self.watch.has_changed()
    }

    /// Why the input cannot be shown as it is on disk now.
    pub(crate) fn reload_error(&self) -> Option<&str> {
        self.watch.error.as_deref()
    }
}
