//! Which steps the user walks through: those of one function or of all, with or without
//! the bookkeeping.

use super::Session;
use crate::ir::Origin;
use crate::timeline::At;
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering;

/// What a jump passes over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stride {
    Pass,
    Function,
}

/// Whether stepping passes over bookkeeping and libraries' functions.
pub(super) struct Folding {
    is_on: bool,
    /// Whether a pass run has only bookkeeping. Finding out opens it, and the list asks each frame.
    known: FxHashMap<usize, bool>,
}

impl Folding {
    pub fn new(is_on: bool) -> Folding {
        Folding {
            is_on,
            known: FxHashMap::default(),
        }
    }

    pub fn forget(&mut self) {
        self.known.clear();
    }
}

impl Session {
    pub(crate) fn is_folding(&self) -> bool {
        self.folding.is_on
    }

    pub(crate) fn set_folding(&mut self, is_on: bool) {
        self.folding.is_on = is_on;
    }

    /// Whether stepping passes over a step.
    pub(crate) fn is_folded(&mut self, at: At) -> bool {
        self.folding.is_on
            && (self.is_foreign(at.pass_run) || {
                let (trace, step) = self.timeline.locate(at);
                trace.is_bookkeeping(step)
            })
    }

    /// Whether stepping is known to pass over all of a pass run.
    pub(crate) fn is_all_folded(&mut self, pass_run: usize) -> bool {
        let heading = self.timeline.pass_run(pass_run);
        if !self.folding.is_on || heading.origin == Origin::Pass || self.is_foreign(pass_run) {
            return self.is_foreign(pass_run);
        }
        let (Some(steps @ 1..), false) = (heading.steps, heading.has_remark()) else {
            return false;
        };
        let known = self.folding.known.get(&pass_run).copied();
        let is_all =
            known.unwrap_or_else(|| (1..=steps).all(|step| self.is_folded(At { pass_run, step })));
        self.folding.known.insert(pass_run, is_all);
        is_all
    }

    /// Whether a pass run is folded for being about a library's function that was not asked for.
    fn is_foreign(&self, pass_run: usize) -> bool {
        self.folding.is_on && self.function.is_none() && self.timeline.pass_run(pass_run).is_library
    }

    fn stops_at(&mut self, at: At) -> bool {
        match at.step {
            0 => self.timeline.pass_run(at.pass_run).is_translation,
            _ => self.is_in_scope(at) && !self.is_folded(at),
        }
    }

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

    /// The next place that stepping stops at.
    pub(crate) fn after(&mut self, at: At) -> Option<At> {
        (at.pass_run..self.timeline.pass_run_count()).find_map(|pass_run| {
            let first = if pass_run == at.pass_run {
                at.step + 1
            } else {
                0
            };
            let steps = first..self.places_in_scope(pass_run);
            steps
                .map(|step| At { pass_run, step })
                .find(|&at| self.stops_at(at))
        })
    }

    /// The place before that stepping stops at, or the input.
    pub(crate) fn before(&mut self, at: At) -> Option<At> {
        let earlier = (0..=at.pass_run).rev().find_map(|pass_run| {
            let end = if pass_run == at.pass_run {
                at.step
            } else {
                usize::MAX
            };
            let steps = 0..end.min(self.places_in_scope(pass_run));
            steps
                .map(|step| At { pass_run, step })
                .rfind(|&at| self.stops_at(at))
        });
        earlier.or((at != At::default()).then(At::default))
    }

    /// The last step so far, folded or not, or the input.
    pub(crate) fn last(&mut self) -> At {
        let was_on = std::mem::replace(&mut self.folding.is_on, false);
        let pass_run = self.timeline.pass_run_count() - 1;
        let last = self.before(At {
            pass_run,
            step: usize::MAX,
        });
        self.folding.is_on = was_on;
        last.unwrap_or_default()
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
        let places = self.places_in_scope(pass_run);
        let first = (0..places)
            .map(|step| At { pass_run, step })
            .find(|&at| self.stops_at(at));
        let has_remark = places > 0 && self.timeline.pass_run(pass_run).has_remark();
        first.or(has_remark.then_some(At::start(pass_run)))
    }

    /// How many places a pass run has, with its start. One that is out of scope has none, and is not opened.
    fn places_in_scope(&mut self, pass_run: usize) -> usize {
        let is_wanted = !self.cancelled.load(Ordering::Relaxed)
            && !self.is_foreign(pass_run)
            && self.is_in_scope(At::start(pass_run));
        if is_wanted {
            self.timeline.steps_in(pass_run) + 1
        } else {
            0
        }
    }
}
