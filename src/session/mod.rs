//! What is open, and what the user has done with it.
//!
//! A [`Recipe`] says what makes a timeline. A [`Session`] holds that timeline with the notes,
//! breakpoints and checks on it, and can make it again with a change. The debugger, the commands
//! and replays are all its clients.

mod background;
mod bisect;
mod breakpoints;
mod check;
mod comparison;
mod compile;
mod compiling;
mod folder;
mod input;
mod listing;
mod navigation;
mod notes;
mod patch;
mod recipe;
pub(crate) mod recording;
mod registry;
mod request;
mod rewrites;
mod vetoes;
mod watch;
mod what_if;

pub(crate) use breakpoints::{Breakpoint, Hit};
pub(crate) use check::Findings;
pub(crate) use comparison::{Comparison, Opened, Sides};
pub use compile::{Compile, Scope};
pub(crate) use compiling::Compiling;
pub(crate) use folder::Folder;
pub use input::Input;
pub(crate) use navigation::Stride;
pub(crate) use notes::Note;
pub(crate) use patch::Patch;
pub use recipe::{Dumps, Recipe};
pub use recording::Transcript;
pub use registry::Registry;
pub(crate) use request::fault_error;
pub use request::{Request, Skip, require_valid};
pub(crate) use rewrites::Anchor;
pub(crate) use vetoes::Unwanted;

use crate::logs::{Log, LogSummary};
use crate::timeline::{At, Timeline, Trace};
use crate::view::Sources;
use anyhow::{Error, Result};
use background::Background;
use compile::{Compiled, FunctionCache};
use navigation::Folding;
use notes::Notes;
use recipe::{Known, Made};
use std::any::Any;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use watch::Watch;

/// A timeline, what made it, and what the user has added to it.
pub struct Session {
    /// Reading it changes only its caches.
    pub(crate) timeline: Box<dyn Timeline>,
    recipe: Recipe,
    registry: &'static Registry,
    /// Why the input is ill-formed, so that no pass has run.
    fault: Option<Error>,
    compiled: Option<Compiled>,
    compiling: Option<Compiling>,
    shelf: FunctionCache,
    /// The one function that stepping and breakpoints keep to, by its whole name.
    function: Option<String>,
    folding: Folding,
    sources: Sources,
    notes: Notes,
    breakpoints: Vec<Breakpoint>,
    /// How often the log has gained a compiler's own rewrites.
    revision: usize,
    background: Background,
    watch: Watch,
    cancelled: Arc<AtomicBool>,
}

impl Session {
    /// Follows a recipe. Setting `cancelled` stops the work under way, now or later.
    pub fn open(
        mut recipe: Recipe,
        registry: &'static Registry,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Session> {
        let made = recipe.make(Known::Nothing, registry, &cancelled)?;
        Ok(Session::new(recipe, made, registry, cancelled))
    }

    /// A session on what has been read from `path`. A recording gives the timeline that it ended on.
    pub(crate) fn of_input(
        input: Input,
        path: Option<&Path>,
        request: Request,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Session> {
        let (registry, path) = (request.registry, path.map(Path::to_owned));
        match input {
            Input::Ir(source) => {
                let (source, path) = (source.into(), path.filter(|path| path.is_file()));
                Session::open(
                    Recipe::Passes {
                        source,
                        path,
                        request,
                    },
                    registry,
                    cancelled,
                )
            }
            Input::Compile(compile) => Session::open(Recipe::Compile(compile), registry, cancelled),
            Input::Log(log) => {
                let (name, dumps) = (log.name().to_owned(), path.map_or(Dumps::Gone, Dumps::Path));
                Ok(Session::new(
                    Recipe::Log { name, dumps },
                    Made::of(log),
                    registry,
                    cancelled,
                ))
            }
            Input::Transcript(transcript) => {
                let last = transcript.replay(transcript.parts() - 1, registry, &cancelled);
                Ok(last.opened.into_newest())
            }
        }
    }

    /// A session on a trace that a recipe has already made.
    pub(crate) fn of_trace(
        recipe: Recipe,
        trace: Trace,
        registry: &'static Registry,
        cancelled: Arc<AtomicBool>,
    ) -> Session {
        Session::new(recipe, Made::of(Box::new(trace)), registry, cancelled)
    }

    fn new(
        recipe: Recipe,
        made: Made,
        registry: &'static Registry,
        cancelled: Arc<AtomicBool>,
    ) -> Session {
        Session {
            watch: Watch::new(recipe.watched(&made)),
            sources: recipe.sources(&made),
            timeline: made.timeline,
            compiled: made.compiled,
            compiling: None,
            shelf: FunctionCache::default(),
            folding: Folding::new(!matches!(recipe, Recipe::Diff { .. })),
            recipe,
            registry,
            fault: made.fault,
            function: None,
            notes: Notes::default(),
            breakpoints: Vec::new(),
            revision: 0,
            background: Background::default(),
            cancelled,
        }
    }

    /// The session with all of its timeline read. An ill-formed input is an error.
    pub(crate) fn completed(mut self) -> Result<Session> {
        self.fault.take().map_or(Ok(()), Err)?;
        self.timeline.finish()?;
        Ok(self)
    }

    /// The steps.
    pub fn timeline(&mut self) -> &mut dyn Timeline {
        &mut *self.timeline
    }

    /// What made them.
    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    pub(crate) fn registry(&self) -> &'static Registry {
        self.registry
    }

    pub(crate) fn cancellation(&self) -> &Arc<AtomicBool> {
        &self.cancelled
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(crate) fn revision(&self) -> usize {
        self.revision
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.notes
    }

    pub(crate) fn add_note(&mut self, at: At, note: Note) {
        self.notes.add(at, note);
    }

    pub(crate) fn remove_notes(
        &mut self,
        at: At,
        declined: Option<&crate::timeline::StepKey>,
    ) -> Vec<At> {
        self.notes.remove(at, declined)
    }

    /// What the compiler's dumps behind the timeline hold, if it has any. This infers no steps.
    pub(crate) fn summary(&mut self) -> Option<LogSummary> {
        self.log().map(|log| log.summary())
    }

    /// The compiler's dumps behind the timeline, if it has any.
    fn log(&mut self) -> Option<&mut Log> {
        (&mut *self.timeline as &mut dyn Any).downcast_mut()
    }
}
