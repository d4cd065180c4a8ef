//! A compile that runs beside the user, who goes on with the timeline that is there until it ends.

use super::compile::{Compile, Scope};
use super::notes::Notes;
use super::recipe::Made;
use super::{Recipe, Session};
use crate::timeline::{At, Timeline};
use anyhow::{Result, anyhow, bail};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// As much as the debugger's own work has.
const STACK_BYTES: usize = 16 << 20;

/// A compile under way. Dropping it kills the compiler.
pub struct Compiling {
    /// The function that it dumps, if it is only one.
    pub function: Option<String>,
    /// Whether it reads the sources afresh, and so lists the functions again too.
    pub is_reload: bool,
    started: Instant,
    thread: JoinHandle<Result<(Compile, Made)>>,
    _cancel: CancelOnDrop,
}

struct CancelOnDrop(Arc<AtomicBool>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Compiling {
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }
}

impl Session {
    /// The compile whose result has not been taken in yet.
    pub(crate) fn compiling(&self) -> Option<&Compiling> {
        self.compiling.as_ref()
    }

    /// Kills it, and says whether there was one.
    pub(crate) fn stop_compiling(&mut self) -> bool {
        self.compiling.take().is_some()
    }

    /// The function that the user last asked for, whether or not its dumps are there yet.
    pub(crate) fn wanted(&self) -> Option<&str> {
        let awaited = self.compiling().and_then(|it| it.function.as_deref());
        awaited.or(self.dumped())
    }

    /// Turns to another of the functions on offer. If it has been dumped before, that gives its start. Otherwise the
    /// compiler is started.
    pub(crate) fn turn_to(&mut self, part: &str) -> Result<Option<At>> {
        let (Recipe::Compile(compile), Some(compiled)) = (&self.recipe, &self.compiled) else {
            bail!("no compiler runs here")
        };
        let name = compiled.compilation.pick_function(part)?.name.clone();
        let compile = Compile {
            scope: Scope::One(name.clone()),
            ..compile.clone()
        };
        match self.compiling() {
            Some(running) if running.function.as_ref() == Some(&name) => return Ok(None),
            // All dumps so far are of an older source.
            Some(running) if running.is_reload => return self.start(compile, true).map(|()| None),
            _ => self.compiling = None,
        }
        if self.dumped() == Some(&name) {
            return Ok(Some(At::default()));
        }
        match self.shelf.made.remove(&name) {
            Some(made) => Ok(Some(self.swap_function(compile, made))),
            None => self.start(compile, false).map(|()| None),
        }
    }

    /// Starts to compile the sources as they are now.
    pub(crate) fn start_reload(&mut self) -> Result<()> {
        let Recipe::Compile(compile) = &self.recipe else {
            bail!("no compiler runs here")
        };
        let mut compile = compile.clone();
        if let Some(name) = self.wanted() {
            compile.scope = Scope::One(name.to_owned());
        }
        self.start(compile, true)
    }

    fn start(&mut self, mut compile: Compile, is_reload: bool) -> Result<()> {
        // It would compete for the processors.
        self.stop_search();
        let mut known = self.compiled.as_ref().map(|it| it.compilation.clone());
        if is_reload {
            known = None;
            compile.vetoes.lift_counted();
            // A file that is saved from here on is news, even while it is being compiled.
            self.watch.has_changed();
        }
        let function = match &compile.scope {
            Scope::One(name) => Some(name.clone()),
            Scope::Undecided | Scope::All => None,
        };
        let (registry, cancel) = (self.registry, CancelOnDrop(Arc::default()));
        let cancelled = cancel.0.clone();
        let work = move || {
            let made = compile.make(known, registry, &cancelled)?;
            Ok((compile, made))
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        self.compiling = Some(Compiling {
            function,
            is_reload,
            started: Instant::now(),
            thread: thread.spawn(work)?,
            _cancel: cancel,
        });
        Ok(())
    }

    /// Waits for the compile and shows its timeline, in which the result stands for the place `at`. If the compile
    /// fails, the last good timeline stays.
    pub(crate) fn finish_compiling(&mut self, at: At) -> Result<At> {
        let Some(compiling) = self.compiling.take() else {
            return Ok(at);
        };
        let joined = compiling.thread.join();
        let result = joined.unwrap_or_else(|_| Err(anyhow!("irstep panicked while it compiled")));
        if compiling.is_reload {
            self.watch.error = result.as_ref().err().map(|error| format!("{error:#}"));
        }
        let (compile, made) = result?;
        if compiling.is_reload {
            self.follow_sources(&Recipe::Compile(compile.clone()), &made);
        }
        if compiling.function.as_deref() == self.dumped() {
            return Ok(self.install(Recipe::Compile(compile), made, at));
        }
        let start = self.swap_function(compile, made);
        if compiling.is_reload {
            self.shelf.outdate();
        }
        Ok(start)
    }

    /// Puts the present function on the shelf with its notes, and shows another.
    fn swap_function(&mut self, compile: Compile, made: Made) -> At {
        self.stop_search();
        let left = self.dumped().map(str::to_owned);
        let notes = std::mem::take(&mut self.notes).detach(&mut *self.timeline);
        let mut old = Made {
            timeline: made.timeline,
            fault: None,
            compiled: std::mem::replace(&mut self.compiled, made.compiled),
        };
        self.recipe = Recipe::Compile(compile);
        let swap = |timeline: &mut Box<dyn Timeline>| std::mem::swap(timeline, &mut old.timeline);
        let start = self.change_steps(At::default(), swap);
        let name = self.dumped().unwrap_or_default().to_owned();
        let own = self.shelf.notes.remove(&name);
        self.notes = own.map_or_else(Notes::default, |notes| notes.attach(&mut *self.timeline));
        if let Some(left) = left {
            self.shelf.notes.insert(left.clone(), notes);
            self.shelf.made.insert(left, old);
        }
        start
    }
}
