//! Getting the compiler's own rewrites for the passes that the user steps into.

use super::Session;
use super::compile::Compiled;
use crate::compilers::Cancelled;
use crate::compilers::rewrites::{Rewrites, SearchProgress};
use crate::ir::{NodeId, Origin};
use crate::logs::{Log, UNATTRIBUTED};
use crate::timeline::{At, Timeline, Trace};
use anyhow::{Result, bail};
use std::any::Any;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// How often a wait looks for news.
const POLL: Duration = Duration::from_millis(2);

/// How many pass runs ahead of the user a search may start before it is needed.
const LOOKAHEAD: usize = 100;

/// A node, in terms that outlast other steps: the code is the same at the ends of a pass run,
/// whatever steps lie between them.
#[derive(Clone, Copy)]
pub struct Anchor {
    pass_run: usize,
    is_at_end: bool,
    /// Its position in the text.
    index: usize,
}

impl Anchor {
    pub fn of(timeline: &mut dyn Timeline, pass_run: usize, node: NodeId) -> Option<Anchor> {
        [false, true].into_iter().find_map(|is_at_end| {
            let anchor = Anchor {
                pass_run,
                is_at_end,
                index: 0,
            };
            let (trace, step) = anchor.place(timeline);
            let ir = trace.seek(step);
            let index = ir.subtree(ir.root()).position(|other| other == node)?;
            Some(Anchor { index, ..anchor })
        })
    }

    /// The pass run, a step of its trace at which the node is live, and the node.
    pub fn find(self, timeline: &mut dyn Timeline) -> Option<(usize, usize, NodeId)> {
        let (trace, step) = self.place(timeline);
        let ir = trace.seek(step);
        Some((self.pass_run, step, ir.subtree(ir.root()).nth(self.index)?))
    }

    fn place(self, timeline: &mut dyn Timeline) -> (&mut Trace, usize) {
        let step = if self.is_at_end {
            timeline.steps_in(self.pass_run)
        } else {
            0
        };
        timeline.locate(At {
            pass_run: self.pass_run,
            step,
        })
    }
}

impl Session {
    /// The finder of a compile's rewrites, with the log that it works on.
    pub(crate) fn rewrites(&mut self) -> Option<(&mut Rewrites, &mut Log)> {
        let log = (&mut *self.timeline as &mut dyn Any).downcast_mut()?;
        Some((&mut self.compiled.as_mut()?.rewrites, log))
    }

    /// Makes the first so many steps of a pass run the compiler's own, if it can be stopped there,
    /// and says whether any step has changed. The search goes on in the background.
    pub(crate) fn zoom_into(&mut self, pass_run: usize, steps: usize) -> Result<bool> {
        if !self
            .rewrites()
            .is_some_and(|(rewrites, log)| rewrites.request(log, pass_run))
        {
            return Ok(false);
        }
        let mut has_changed =
            self.real_steps(pass_run) < steps.max(1) && self.take_rewrites(pass_run);
        while self.search().is_some() && self.real_steps(pass_run) < steps {
            if self.cancelled.load(Ordering::Relaxed) {
                self.stop_search();
                bail!(Cancelled);
            }
            std::thread::sleep(POLL);
            // One that is waited for to its end is taken in whole.
            has_changed |=
                (steps < usize::MAX || self.is_search_over()) && self.take_rewrites(pass_run);
        }
        Ok(has_changed)
    }

    fn real_steps(&self, pass_run: usize) -> usize {
        let compiled = self.compiled.as_ref();
        compiled.map_or(0, |it| it.rewrites.real_steps(pass_run))
    }

    /// Whether the search has found enough to show unasked. Taking rewrites in replays all of them, and keys wait for that.
    pub(crate) fn has_many_new_rewrites(&mut self) -> bool {
        let has_doubled = |it: SearchProgress| it.rewrites >= 2 * self.real_steps(it.pass_run);
        self.search().is_some_and(has_doubled) || self.is_search_over()
    }

    /// Gets the rewrites of every pass run in scope.
    pub(super) fn zoom_into_all(&mut self) -> Result<()> {
        for pass_run in 1..self.timeline.pass_run_count() {
            if self.is_in_scope(At { pass_run, step: 0 }) {
                self.zoom_into(pass_run, usize::MAX)?;
            }
        }
        Ok(())
    }

    /// Takes in what the search has found, if it is of this pass run, and says whether it has.
    pub(crate) fn take_rewrites(&mut self, pass_run: usize) -> bool {
        let is_here = self
            .search()
            .is_some_and(|search| search.pass_run == pass_run);
        let Some(mut compiled) = self.compiled.take_if(|it| is_here && it.rewrites.poll()) else {
            return false;
        };
        let anchors = self.anchor_breakpoints();
        self.change_steps(At { pass_run, step: 0 }, |timeline| {
            let log = (&mut **timeline as &mut dyn Any).downcast_mut();
            log.into_iter().for_each(|log| compiled.rewrites.apply(log));
        });
        self.compiled = Some(compiled);
        self.restore_breakpoints(anchors);
        self.revision += 1;
        true
    }

    /// Starts on the next pass that can be stopped, so that stepping into it need not wait.
    pub(crate) fn search_ahead(&mut self, from: usize) {
        let is_needed = self.search().is_some_and(|search| search.pass_run >= from);
        // One pass ahead is enough: an idle debugger must not go on compiling.
        if is_needed
            || self
                .compiled
                .as_mut()
                .is_none_or(|it| it.ahead_of.replace(from) == Some(from))
        {
            return;
        }
        let end = self.timeline.pass_run_count().min(from + LOOKAHEAD);
        for pass_run in from + 1..end {
            if self.timeline.pass_run(pass_run).steps != Some(0)
                && self.is_in_scope(At { pass_run, step: 0 })
                && self
                    .rewrites()
                    .is_some_and(|(rewrites, log)| rewrites.request(log, pass_run))
            {
                return;
            }
        }
    }

    /// How far the search for rewrites has come, while there is one.
    pub(crate) fn search(&self) -> Option<SearchProgress> {
        self.compiled.as_ref()?.rewrites.progress()
    }

    pub(super) fn stop_search(&mut self) {
        self.compiled
            .iter_mut()
            .for_each(|compiled| compiled.rewrites.cancel());
    }

    pub(crate) fn is_search_over(&mut self) -> bool {
        self.compiled
            .as_mut()
            .is_some_and(|Compiled { rewrites, .. }| rewrites.poll() && rewrites.is_over())
    }

    /// Why a step of a compile is inferred, and what would give more.
    pub(crate) fn why_inferred(&self, pass_run: usize, origin: Origin) -> Option<&str> {
        let why = self.compiled.as_ref()?.rewrites.why_inferred(pass_run);
        if origin == Origin::Inferred && self.timeline.pass_run(pass_run).pass != UNATTRIBUTED {
            why
        } else {
            None
        }
    }
}
