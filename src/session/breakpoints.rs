//! Conditions to stop at.

use super::{Anchor, Session};
use crate::analysis::{Condition, Sweep};
use crate::ir::NodeId;
use crate::timeline::At;
use anyhow::{Result, ensure};

/// A condition to stop at. It outlives the timeline that it was set in.
pub struct Breakpoint {
    pub text: String,
    /// Whether text is looked for as it is shown with types and locations.
    details: bool,
    /// None while it means nothing in this timeline.
    condition: Option<Condition>,
    /// The code that it is on, and a pass run in which that is live.
    watched: Option<(usize, NodeId)>,
}

/// Where a breakpoint is met.
pub struct Hit {
    pub at: At,
    /// The declined rewrite that meets it there, as an index in its journal.
    pub declined: Option<usize>,
    pub condition: String,
}

impl Breakpoint {
    pub fn is_idle(&self) -> bool {
        self.condition.is_none()
    }
}

impl Session {
    /// Reads a condition. A name in it is looked up in the program of `pass_run`.
    pub(crate) fn condition(
        &mut self,
        text: &str,
        pass_run: usize,
        details: bool,
    ) -> Result<Condition> {
        if text != "failure" {
            let parse = |session: &mut Session| {
                Condition::parse(text, session.timeline(), pass_run, details)
            };
            return parse(self).or_else(|unknown| {
                // It may name a pattern of the compiler's, which only its own rewrites have.
                ensure!(
                    self.compiled.is_some() && text.starts_with("rule "),
                    unknown
                );
                self.zoom_into_all()?;
                parse(self)
            });
        }
        let failures = &self.checked()?.verdict.failures;
        let steps: Vec<usize> = failures.iter().map(|failure| failure.step).collect();
        let places = steps.into_iter().map(|step| self.timeline.place(0, step));
        Ok(Condition::at(text, places.collect()))
    }

    pub(crate) fn breakpoints(&self) -> &[Breakpoint] {
        &self.breakpoints
    }

    pub(crate) fn add_breakpoint(
        &mut self,
        text: &str,
        details: bool,
        condition: Option<Condition>,
    ) {
        self.breakpoints.retain(|known| known.text != text);
        self.breakpoints.push(Breakpoint {
            text: text.to_owned(),
            details,
            condition,
            watched: None,
        });
    }

    /// Says which code the latest breakpoint is on.
    pub(crate) fn watch(&mut self, pass_run: usize, node: NodeId) {
        self.breakpoints
            .last_mut()
            .into_iter()
            .for_each(|last| last.watched = Some((pass_run, node)));
    }

    /// The code that each breakpoint is on, before a pass run gets other steps.
    pub(super) fn anchor_breakpoints(&mut self) -> Vec<Option<Anchor>> {
        let mut anchor = |(pass_run, node)| Anchor::of(&mut *self.timeline, pass_run, node);
        let watched = self.breakpoints.iter().map(|breakpoint| breakpoint.watched);
        watched
            .map(|watched| watched.and_then(&mut anchor))
            .collect()
    }

    pub(super) fn restore_breakpoints(&mut self, anchors: Vec<Option<Anchor>>) {
        let timeline = &mut *self.timeline;
        for (breakpoint, anchor) in self.breakpoints.iter_mut().zip(anchors) {
            if let Some((pass_run, step, node)) = anchor.and_then(|anchor| anchor.find(timeline)) {
                let condition =
                    Condition::touching(&breakpoint.text, timeline, pass_run, &[(step, node)]);
                (breakpoint.condition, breakpoint.watched) =
                    (Some(condition), Some((pass_run, node)));
            }
        }
    }

    /// Deletes the breakpoint with this index, or all.
    pub(crate) fn delete_breakpoints(&mut self, index: Option<usize>) {
        self.breakpoints
            .drain(index.map_or(0..self.breakpoints.len(), |index| index..index + 1));
    }

    /// Takes over the breakpoints of a session that this one replaces on the screen.
    pub(crate) fn inherit_breakpoints(&mut self, other: &mut Session, pass_run: usize) {
        self.breakpoints = std::mem::take(&mut other.breakpoints);
        self.renew_breakpoints(pass_run);
    }

    /// Reads the breakpoints again, since the steps have changed.
    pub(super) fn renew_breakpoints(&mut self, pass_run: usize) {
        for Breakpoint { text, details, .. } in std::mem::take(&mut self.breakpoints) {
            let condition = match &*text {
                "failure" => self.condition(&text, pass_run, details),
                _ => Condition::parse(&text, self.timeline(), pass_run, details),
            }
            .ok();
            self.add_breakpoint(&text, details, condition);
        }
    }

    /// The nearest place at which a breakpoint stops.
    pub(crate) fn next_stop(&mut self, from: At, forwards: bool) -> Result<Option<Hit>> {
        let mut nearest: Option<(At, &Condition)> = None;
        for condition in self
            .breakpoints
            .iter()
            .filter_map(|it| it.condition.as_ref())
        {
            let sweep = Sweep {
                forwards,
                bound: nearest.map(|(at, _)| at),
                function: self.function.as_deref(),
                cancelled: &self.cancelled,
            };
            let found = condition.stop(&mut *self.timeline, from, sweep)?;
            nearest = found.map(|at| (at, condition)).or(nearest);
        }
        Ok(nearest.map(|(at, condition)| Hit {
            at,
            declined: condition.declined_at(&mut *self.timeline, at),
            condition: condition.text.clone(),
        }))
    }

    /// Every step that meets a condition.
    pub(crate) fn matches(&mut self, condition: &Condition) -> Result<Vec<At>> {
        condition.all(
            &mut *self.timeline,
            self.function.as_deref(),
            &self.cancelled,
        )
    }
}
