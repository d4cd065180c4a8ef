//! Which steps the user walks through: all, or those of one function.

use super::Session;
use crate::timeline::At;
use anyhow::Result;
use std::sync::atomic::Ordering;

/// What a jump passes over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Pass,
    Function,
}

impl Session {
    /// The function that the session is narrowed to.
    pub(crate) fn function(&self) -> Option<&str> {
        self.function.as_deref()
    }

    /// Keeps to one function, by any unambiguous part of its name, or to none.
    pub(crate) fn narrow(&mut self, part: Option<&str>) -> Result<()> {
        if part.is_some() {
            self.timeline.finish()?;
        }
        self.function = part
            .map(|part| self.timeline.pick_function(part))
            .transpose()?;
        Ok(())
    }

    /// Whether a step is in the function that the session keeps to. At step 0, whether any step of
    /// the pass run may be.
    pub(crate) fn is_in_scope(&mut self, at: At) -> bool {
        self.function
            .as_ref()
            .is_none_or(|function| self.timeline.is_about(at, function))
    }

    /// The next step that stepping stops at.
    pub(crate) fn after(&mut self, at: At) -> Option<At> {
        (at.pass_run..self.timeline.pass_run_count()).find_map(|pass_run| {
            let first = if pass_run == at.pass_run {
                at.step + 1
            } else {
                1
            };
            let steps = first..=self.steps_in_scope(pass_run);
            steps
                .map(|step| At { pass_run, step })
                .find(|&at| self.is_in_scope(at))
        })
    }

    /// The step before that stepping stops at, or the input.
    pub(crate) fn before(&mut self, at: At) -> Option<At> {
        let earlier = (0..=at.pass_run).rev().find_map(|pass_run| {
            let end = if pass_run == at.pass_run {
                at.step
            } else {
                usize::MAX
            };
            let steps = 1..end.min(self.steps_in_scope(pass_run) + 1);
            steps
                .map(|step| At { pass_run, step })
                .rfind(|&at| self.is_in_scope(at))
        });
        earlier.or((at != At::default()).then(At::default))
    }

    /// The last step so far, or the input.
    pub(crate) fn last(&mut self) -> At {
        let pass_run = self.timeline.pass_run_count() - 1;
        self.before(At {
            pass_run,
            step: usize::MAX,
        })
        .unwrap_or_default()
    }

    /// The start of the next pass or function that has something to show, or of this one and then
    /// the one before. It is step 0 if the compiler only made a remark there.
    pub(crate) fn jump(&mut self, at: At, stride: Stride, forwards: bool) -> Option<At> {
        let extent = |session: &Session, pass_run: usize| match stride {
            Stride::Pass => session.timeline.run_of(pass_run),
            Stride::Function => pass_run..pass_run + 1,
        };
        if forwards {
            let later = extent(self, at.pass_run).end..self.timeline.pass_run_count();
            return later
                .into_iter()
                .find_map(|pass_run| self.opening(pass_run));
        }
        let mut earlier = (0..=at.pass_run).rev();
        let last = earlier.find_map(|pass_run| self.opening(pass_run).filter(|&start| start < at));
        let Some(last) = last else {
            return (at != At::default()).then(At::default);
        };
        extent(self, last.pass_run).find_map(|pass_run| self.opening(pass_run))
    }

    /// Where a jump into a pass run lands, if it does.
    fn opening(&mut self, pass_run: usize) -> Option<At> {
        let start = At { pass_run, step: 0 };
        let mut steps = (1..=self.steps_in_scope(pass_run)).map(|step| At { pass_run, step });
        steps.find(|&at| self.is_in_scope(at)).or_else(|| {
            (self.timeline.pass_run(pass_run).has_remark() && self.is_in_scope(start))
                .then_some(start)
        })
    }

    /// A pass run's number of steps. One that is out of scope has none, and is not opened.
    fn steps_in_scope(&mut self, pass_run: usize) -> usize {
        let is_wanted =
            !self.cancelled.load(Ordering::Relaxed) && self.is_in_scope(At { pass_run, step: 0 });
        if is_wanted {
            self.timeline.steps_in(pass_run)
        } else {
            0
        }
    }
}
