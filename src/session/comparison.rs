//! Two recipes side by side, the old one first.

use super::compile::Compiled;
use super::recipe::{Known, Made};
use super::{Compile, Recipe, Registry, Scope, Session, require_valid};
use crate::analysis::alignment::{Alignment, Logs, Runs, SIDES};
use crate::compilers::rewrites::Rewrites;
use crate::logs::Log;
use crate::report::review::LogNotes;
use crate::timeline::Timeline;
use crate::view::Sources;
use anyhow::{Context, Result, anyhow, ensure};
use rustc_hash::FxHashSet;
use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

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
    pub sides: Sides,
    recipes: [Recipe; 2],
    registry: &'static Registry,
    /// The one function to look at on each side.
    functions: Option<[String; 2]>,
    compiled: [Option<Compiled>; 2],
    sources: [Sources; 2],
}

pub enum Sides {
    /// They share their input, and so its nodes.
    Runs(Box<Runs>),
    Logs(Box<Logs>, LogNotes),
}

impl Comparison {
    /// Follows both recipes. `functions` narrows each side to one, by any part of its name.
    pub fn of(
        mut recipes: [Recipe; 2],
        functions: Option<[&str; 2]>,
        registry: &'static Registry,
        cancelled: &AtomicBool,
    ) -> Result<Comparison> {
        let [
            Recipe::Passes { request: old, .. },
            Recipe::Passes {
                source,
                request: new,
                ..
            },
        ] = &mut recipes
        else {
            return Comparison::of_logs(recipes, functions, registry, cancelled);
        };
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
        Ok(Comparison {
            sides: Sides::Runs(Box::new(Runs::new(names, traces, functions)?)),
            functions: functions.map(|parts| parts.map(str::to_owned)),
            compiled: [None, None],
            sources: Default::default(),
            recipes,
            registry,
        })
    }

    fn of_logs(
        mut recipes: [Recipe; 2],
        parts: Option<[&str; 2]>,
        registry: &'static Registry,
        cancelled: &AtomicBool,
    ) -> Result<Comparison> {
        let make = |side: usize, recipe: &mut Recipe| {
            let made = recipe.make(Known::Nothing, registry, cancelled);
            let made = made.and_then(|mut made| made.timeline.finish().map(|()| made));
            made.with_context(|| format!("on the {} side", SIDES[side]))
        };
        let [old, new] = &mut recipes;
        let [old, new] = thread::scope(|scope| {
            let old = scope.spawn(|| make(0, old));
            let new = make(1, new);
            [old.join().unwrap_or_else(|panic| resume_unwind(panic)), new]
        });
        let mut made = [old?, new?];
        let sources = [0, 1].map(|side| recipes[side].sources(&made[side]));
        let compiled = made.each_mut().map(|made| made.compiled.take());
        let [old, new] = made.map(|made| (made.timeline as Box<dyn Any>).downcast::<Log>());
        let dumps = |log: Result<_, _>| {
            log.map_err(|_| {
                anyhow!("a review needs two compilers' dumps, or two pipelines on one input")
            })
        };
        let mut logs = [dumps(old)?, dumps(new)?];
        let functions = parts
            .map(|parts| pick(parts, &recipes, &mut logs))
            .transpose()?;
        let are_whole = compiled
            .iter()
            .all(|it| it.as_ref().is_some_and(|it| !it.has_crashed));
        let logs = Logs::compare(
            recipes.each_ref().map(Recipe::title),
            logs,
            functions.clone(),
            are_whole,
            cancelled,
        )?;
        ensure!(
            !logs.functions.is_empty(),
            "neither side has a dump to compare"
        );
        let mut notes = LogNotes::of(&logs);
        for compiled in compiled.iter().flatten() {
            notes.is_incomplete |= compiled.has_crashed;
            compiled
                .caveats
                .iter()
                .for_each(|caveat| notes.add_caveat(caveat));
        }
        let sides = Sides::Logs(Box::new(logs), notes);
        Ok(Comparison {
            sides,
            recipes,
            registry,
            functions,
            compiled,
            sources,
        })
    }

    /// Gets the compilers' own rewrites for the divergences of the first so many functions,
    /// wherever both can be stopped. A real step and an inferred one would never count as the same.
    pub fn zoom(&mut self, functions: usize, cancelled: &AtomicBool) -> Result<()> {
        let (Sides::Logs(logs, notes), [Some(old), Some(new)]) = (&mut self.sides, &self.compiled)
        else {
            return Ok(());
        };
        let compiled = [old, new];
        let mut finders = [0, 1].map(|side| {
            let compilation = &compiled[side].compilation;
            let name = self.functions.as_ref().map(|names| &names[side]);
            let function = compilation
                .functions()
                .iter()
                .find(|it| Some(&it.name) == name);
            Rewrites::new(compilation, function)
        });
        for pass_runs in logs.diverging_pass_runs(functions) {
            let sides = Vec::from_iter((0..2).filter_map(|side| Some((side, pass_runs[side]?))));
            let mut failure = None;
            for &(side, pass_run) in &sides {
                let (log, finder) = (&mut logs.logs[side], &mut finders[side]);
                if failure.is_none() && log.pass_run(pass_run).steps != Some(0) {
                    finder.finish(log, pass_run, cancelled)?;
                    failure = finder
                        .why_inferred(pass_run)
                        .map(|why| (side, why.to_owned()));
                }
            }
            if let Some((side, why)) = failure {
                // That one pass cannot be stopped needs no more words than the steps' label.
                let pass = pass_runs[side].map_or("", |it| logs.logs[side].pass_run(it).pass);
                if !why.contains(pass) {
                    notes.add_caveat(&format!(
                        "Some steps are inferred, because on the {} side {why}.",
                        SIDES[side]
                    ));
                }
                for (side, pass_run) in sides {
                    logs.logs[side].set_rewrites(pass_run, Vec::new());
                }
            }
        }
        Ok(())
    }

    /// Asks the compilers for the size in bytes of each function that ends differently.
    pub fn measure(&mut self, cancelled: &AtomicBool) {
        let (Sides::Logs(logs, notes), [Some(old), Some(new)]) = (&mut self.sides, &self.compiled)
        else {
            return;
        };
        for (side, compiled) in [old, new].into_iter().enumerate() {
            if compiled.has_crashed {
                continue;
            }
            let differing = logs.functions.iter().filter(|it| it.ends_differently());
            let names = FxHashSet::from_iter(differing.map(|it| &*it.names[side]));
            match compiled
                .compilation
                .code_sizes(|name| names.contains(name), cancelled)
            {
                Ok(sizes) => {
                    for function in &mut logs.functions {
                        function.bytes[side] = sizes.get(&function.names[side]).copied();
                    }
                }
                Err(error) => {
                    let why = format!("{error:#}");
                    let why = why.lines().next().unwrap_or_default();
                    notes.add_caveat(&format!(
                        "There are no sizes in bytes, since {}.",
                        why.trim_end_matches([':', '.'])
                    ));
                }
            }
        }
    }

    /// The source files that each side's locations name.
    pub fn sources(&self) -> &[Sources; 2] {
        &self.sources
    }

    /// A session on each side, with their steps lined up. They run no compiler again, since other
    /// steps would no longer line up.
    pub fn open(self, cancelled: &Arc<AtomicBool>) -> Result<Opened> {
        let (timelines, alignment, sources) = match self.sides {
            Sides::Runs(runs) => runs
                .side_by_side()
                .map(|(timelines, alignment)| (timelines, alignment, None))?,
            Sides::Logs(logs, notes) => {
                let (timelines, mut alignment) = logs.side_by_side();
                alignment.differs |= notes.is_incomplete;
                (timelines, alignment, Some(self.sources))
            }
        };
        let mut sessions = Vec::new();
        for (side, (recipe, timeline)) in self.recipes.into_iter().zip(timelines).enumerate() {
            let mut session =
                Session::new(recipe, Made::of(timeline), self.registry, cancelled.clone());
            session.set_folding(false);
            if let Some(sources) = &sources {
                session.sources = sources[side].clone();
            }
            // The function may be on the other side alone.
            session
                .narrow(self.functions.as_ref().map(|names| &*names[side]))
                .ok();
            sessions.push(session);
        }
        Ok(Opened {
            sessions,
            alignment: Some(alignment),
        })
    }
}

/// The whole name of each side's function. If both sides ask for the same, one log may lack it.
fn pick(parts: [&str; 2], recipes: &[Recipe; 2], logs: &mut [Box<Log>; 2]) -> Result<[String; 2]> {
    let [old, new] = [0, 1].map(|side| match &recipes[side] {
        Recipe::Compile(Compile {
            scope: Scope::One(name),
            ..
        }) => Ok(name.clone()),
        _ => logs[side].pick_function(parts[side]),
    });
    match (old, new) {
        (Ok(name), Err(_)) | (Err(_), Ok(name)) if parts[0] == parts[1] => Ok([name.clone(), name]),
        (old, new) => Ok([old?, new?]),
    }
}
