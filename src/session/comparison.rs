//! Two recipes side by side, the old one first.

use super::recipe::{Known, Made};
use super::{Recipe, Registry, Session, require_valid};
use crate::report::review::{Alignment, Depth, Logs, Review, Runs};
use anyhow::{Result, ensure};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What the debugger shows: one session, or the two sides of a review in step.
pub struct Opened {
    pub sessions: Vec<Session>,
    pub alignment: Option<Alignment>,
}

impl From<Session> for Opened {
    fn from(session: Session) -> Opened {
        Opened {
            sessions: vec![session],
            alignment: None,
        }
    }
}

impl Opened {
    /// The one session, or the new side.
    pub fn into_newest(mut self) -> Session {
        self.sessions.pop().expect("something is open")
    }
}

/// Two timelines that have been made, and the recipes that made them.
pub struct Comparison {
    recipes: [Recipe; 2],
    sides: Sides,
    registry: &'static Registry,
    function: Option<String>,
}

enum Sides {
    /// They share their input, and so its nodes.
    Runs(Box<Runs>),
    Logs(Logs),
}

impl Comparison {
    /// Follows both recipes, and narrows them to a function if any part of its name is given.
    pub fn of(
        mut recipes: [Recipe; 2],
        part: Option<&str>,
        registry: &'static Registry,
        cancelled: &AtomicBool,
    ) -> Result<Comparison> {
        let sides = match &mut recipes {
            [
                Recipe::Passes { request: old, .. },
                Recipe::Passes {
                    source,
                    request: new,
                    ..
                },
            ] => {
                let input = new.read(source)?;
                let dialect = input.dialect();
                let mut names = [
                    old.plan(dialect)?.to_string(),
                    new.plan(dialect)?.to_string(),
                ];
                if !new.skips.is_empty() {
                    names[1] += &format!(" --skip {}", new.skipped());
                }
                require_valid(source, &input)?;
                let traces = [
                    old.run_and_pin(input.restart(), cancelled)?,
                    new.run_and_pin(input, cancelled)?,
                ];
                Sides::Runs(Box::new(Runs::new(names, traces, part)?))
            }
            [old, new] => {
                // Both are started before either is waited for, so they are read at the same time.
                let made = [
                    old.make(Known::Nothing, registry, cancelled)?,
                    new.make(Known::Nothing, registry, cancelled)?,
                ];
                let mut timelines = made.map(|made| made.timeline);
                timelines
                    .iter_mut()
                    .try_for_each(|timeline| timeline.finish())?;
                let names = [old.title(), new.title()];
                let [old_ir, new_ir] = timelines
                    .each_ref()
                    .map(|it| it.summary().map_or("", |it| it.dialect));
                let [old, new] = &names;
                ensure!(
                    old_ir == new_ir,
                    "{old} is a log of {old_ir}, but {new} is one of {new_ir}"
                );
                Sides::Logs(Logs::align(names, timelines, part)?)
            }
        };
        Ok(Comparison {
            recipes,
            sides,
            registry,
            function: part.map(str::to_owned),
        })
    }

    /// What differs, and why. `name` is that of the input which two runs share.
    pub fn review(&mut self, name: &str, depth: Depth) -> Result<Review> {
        match &mut self.sides {
            Sides::Runs(runs) => runs.review(name, depth),
            Sides::Logs(logs) => logs.review(depth),
        }
    }

    /// A session on each side, with their steps lined up.
    pub fn open(self, cancelled: &Arc<AtomicBool>) -> Result<Opened> {
        let (timelines, alignment) = match self.sides {
            Sides::Runs(runs) => runs.side_by_side()?,
            Sides::Logs(logs) => logs.side_by_side(),
        };
        let session = |(recipe, timeline)| {
            let mut session =
                Session::new(recipe, Made::of(timeline), self.registry, cancelled.clone());
            session.set_folding(false);
            // The function may be on the other side alone.
            session.narrow(self.function.as_deref()).ok();
            session
        };
        let sessions = self
            .recipes
            .into_iter()
            .zip(timelines)
            .map(session)
            .collect();
        Ok(Opened {
            sessions,
            alignment: Some(alignment),
        })
    }
}
