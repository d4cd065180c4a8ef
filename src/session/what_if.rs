//! Making the timeline again with a change. Each way takes the user's place, and gives the place
//! that stands for it afterwards.

use super::background::Background;
use super::recipe::{Known, Made};
use super::{Dumps, Recipe, Request, Session, Skip};
use crate::ir::{Build, Builder, NodeId, Origin, print};
use crate::text::Source;
use crate::timeline::{At, Pipeline, StepKey, Timeline};
use anyhow::{Context, Result, bail, ensure};
use std::path::Path;
use std::sync::Arc;

const NOT_OWN: &str =
    "this timeline was not made by running irstep's passes on one file, so it cannot be run again";

impl Session {
    /// The program that irstep's own passes ran on, and its file.
    pub(crate) fn program(&self) -> Option<(&Source, Option<&Path>)> {
        let Recipe::Passes { source, path, .. } = &self.recipe else {
            return None;
        };
        Some((source, path.as_deref()))
    }

    /// irstep's own passes that ran.
    pub(crate) fn pipeline(&mut self) -> Result<Pipeline> {
        let Recipe::Passes { request, .. } = &self.recipe else {
            bail!(NOT_OWN)
        };
        request.plan(self.timeline.open(0).0.dialect())
    }

    pub(crate) fn set_pipeline(&mut self, text: &str, at: At) -> Result<At> {
        self.rerun(at, |request| {
            (request.pipeline, request.skips) = (Some(text.to_owned()), Vec::new());
            Ok(())
        })
    }

    pub(crate) fn veto(&mut self, skip: Skip, at: At) -> Result<At> {
        self.rerun(at, |request| {
            request.skips.push(skip);
            Ok(())
        })
    }

    pub(crate) fn lift_vetoes(&mut self, at: At) -> Result<At> {
        if self.compiled.is_some() {
            return self.lift_compilers_vetoes(at);
        }
        self.rerun(at, |request| {
            ensure!(
                !request.skips.is_empty(),
                "nothing is vetoed; x vetoes a step"
            );
            request.skips.clear();
            Ok(())
        })
    }

    /// Flips a flag that the input's text leaves open, on the first of these nodes that has one.
    /// It also says what the node now means.
    pub(crate) fn toggle(&mut self, nodes: &[NodeId], at: At) -> Result<(At, &'static str)> {
        let mut recipe = self.recipe.clone();
        let Recipe::Passes {
            source, request, ..
        } = &mut recipe
        else {
            bail!(NOT_OWN)
        };
        let input = self.timeline.open(0).0.restart();
        let (dialect, ir) = (input.dialect(), input.ir());
        let mut live = nodes.iter().copied().filter(|&node| ir.is_live(node));
        let (node, (extra, meaning)) = live
            .find_map(|node| Some((node, dialect.toggle(ir, node)?)))
            .context(
                "select a call of the input whose text leaves open whether it closes its region",
            )?;
        let mut builder = Builder::from(ir.clone());
        let extra = builder.intern(&extra);
        builder.set_extra(node, extra);
        Arc::make_mut(source).text = print(dialect, &builder, builder.root());
        let input = request.read(source)?;
        super::require_valid(source, &input).context("with that mark the program is ill-formed")?;
        Ok((
            self.remake(recipe, Known::Input(input.into()), at)?,
            meaning,
        ))
    }

    /// Reads the input again. If it is now at fault, the last good timeline stays,
    /// and [`Session::reload_error`] says why.
    pub(crate) fn reload(&mut self, at: At) -> Result<At> {
        let mut recipe = self.recipe.clone();
        let read = match &mut recipe {
            Recipe::Passes {
                source,
                path: Some(path),
                ..
            } => self
                .registry
                .open_program(path)
                .map(|saved| *source = saved.into()),
            Recipe::Log {
                dumps: Dumps::Path(path),
                ..
            } if path.is_file() || path.is_dir() => Ok(()),
            _ => bail!("this input is not a file, so it cannot be read again"),
        };
        let place = read.and_then(|()| self.remake(recipe, Known::Nothing, at));
        self.watch.error = place.as_ref().err().map(|error| format!("{error:#}"));
        place
    }

    /// A session on irstep's own version of a compiler's pass, and whether the two agree, in words.
    pub(crate) fn zoom(&mut self, pass_run: usize) -> Result<(Session, String)> {
        let log = self
            .log()
            .context("zooming needs a compiler's log, at a pass that irstep implements")?;
        let (trace, verdict) = log.zoom(pass_run).with_context(|| {
            match self.why_inferred(pass_run, Origin::Inferred) {
                Some(why) => format!("cannot zoom in, since {why}"),
                None => "cannot zoom in".to_owned(),
            }
        })?;
        let request = Request {
            registry: self.registry,
            ..Request::default()
        };
        let recipe = Recipe::of_trace(&self.recipe.title(), &trace, request);
        let mut zoomed = Session::of_trace(recipe, trace, self.registry, self.cancelled.clone());
        // The pass may have run on the whole module, but the verdict is on one function.
        let symbol = self.log().map(|log| log.identity(pass_run).symbol);
        zoomed.narrow(symbol.filter(|symbol| !symbol.is_empty()))?;
        Ok((zoomed, verdict))
    }

    /// Takes over the notes of a session that was zoomed into from this place.
    pub(crate) fn adopt_notes(&mut self, zoomed: &mut Session, at: At) {
        zoomed
            .notes
            .detach(&mut *zoomed.timeline)
            .gather(&mut self.notes, at);
    }

    fn rerun(&mut self, at: At, change: impl FnOnce(&mut Request) -> Result<()>) -> Result<At> {
        let mut recipe = self.recipe.clone();
        let Recipe::Passes { request, .. } = &mut recipe else {
            bail!(NOT_OWN)
        };
        change(request)?;
        let input = self.timeline.open(0).0.restart();
        self.remake(recipe, Known::Input(input.into()), at)
    }

    /// Follows another recipe. If that fails, all stays as it was.
    pub(super) fn remake(&mut self, mut recipe: Recipe, known: Known, at: At) -> Result<At> {
        let is_read_again = matches!(known, Known::Nothing);
        // A file that is saved from here on is news, even while it is being compiled.
        self.watch.has_changed();
        let mut made = recipe.make(known, self.registry, &self.cancelled)?;
        made.timeline.finish()?;
        if is_read_again {
            self.follow_sources(&recipe, &made);
        }
        // A compile that is still under way would bring back the old recipe.
        self.compiling = None;
        Ok(self.install(recipe, made, at))
    }

    /// Watches and shows the files that a recipe has just read.
    pub(super) fn follow_sources(&mut self, recipe: &Recipe, made: &Made) {
        self.watch.follow(recipe.watched(made));
        self.sources = recipe.sources(made);
    }

    /// Puts what a recipe has made in place of the present timeline.
    pub(super) fn install(&mut self, recipe: Recipe, made: Made, at: At) -> At {
        let Made {
            timeline,
            fault,
            compiled,
        } = made;
        (self.recipe, self.fault, self.compiled) = (recipe, fault, compiled);
        self.shelf.outdate();
        self.change_steps(at, |old| *old = timeline)
    }

    /// Changes the timeline, and has the notes, the breakpoints and a place follow their steps.
    pub(super) fn change_steps(
        &mut self,
        at: At,
        change: impl FnOnce(&mut Box<dyn Timeline>),
    ) -> At {
        let key = StepKey::of(&mut *self.timeline, at);
        let notes = self.notes.detach(&mut *self.timeline);
        change(&mut self.timeline);
        self.folding.forget();
        self.notes = notes.attach(&mut *self.timeline);
        let found = key.map(|key| key.find(&mut *self.timeline, at));
        let pass_run = at.pass_run.min(self.timeline.pass_run_count() - 1);
        let (Ok(at) | Err(at)) = found.unwrap_or(Ok(At::default()));
        if let Some(name) = self.function.take() {
            self.function = self.timeline.pick_function(&name).ok();
        }
        if std::mem::take::<Background>(&mut self.background).is_on {
            self.start_background();
        }
        self.renew_breakpoints(if at.step > 0 { at.pass_run } else { pass_run });
        at
    }
}
