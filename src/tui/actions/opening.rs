//! Opening an input or an example, and zooming into a log.

use crate::compilers::CompileCommand;
use crate::ir::Origin;
use crate::session::{Compile, Input, Registry, Request, Scope, Session};
use crate::text::words::unknown;
use crate::timeline::At;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::tui::state::Look;
use anyhow::{Result, anyhow, ensure};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

impl Debugger {
    /// A debugger on an input. If that was read from `path`, it is read again when it changes.
    /// Setting `cancelled` stops the command under way.
    pub fn open_input(
        input: Input,
        path: Option<&Path>,
        request: Request,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Debugger> {
        Ok(match input {
            Input::Transcript(transcript) => {
                Debugger::open_transcript(*transcript, request.registry, look, cancelled)
            }
            input => {
                let mut debugger =
                    Debugger::new(Session::of_input(input, path, request, cancelled)?, look);
                debugger.greet_compile();
                debugger
            }
        })
    }

    /// A debugger on the first example, with the list of all in front of it.
    pub(crate) fn open_examples(
        registry: &'static Registry,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Debugger> {
        let first = registry.examples.first().map_or("", |example| example.name);
        let mut debugger = Debugger::new(example_session(first, registry, cancelled)?.0, look);
        debugger.command("example")?;
        Ok(debugger)
    }

    pub(crate) fn example(&mut self, name: &str) -> Result<()> {
        let registry = self.cursor().session.registry();
        if name.is_empty() {
            let examples = registry
                .examples
                .iter()
                .map(|example| (example.name, example.about));
            self.menu = Some(Menu::new("Examples", MenuItem::table("example", examples)));
            return Ok(());
        }
        let (session, about) = example_session(name, registry, self.cancelled())?;
        self.playback = None;
        self.replace(session.into());
        self.greet_compile();
        self.say(about);
        Ok(())
    }

    /// Goes back to the log that was zoomed into, and says whether there was one.
    pub(crate) fn zoom_out(&mut self) -> bool {
        let Some(mut outer) = self.outer.take() else {
            return false;
        };
        let (zoomed, at) = (&mut self.cursors[0].session, outer.shown().at());
        outer.session.adopt_notes(zoomed, at);
        outer.session.inherit_breakpoints(zoomed, at.pass_run);
        self.cursors[0] = outer;
        self.timeline_changed();
        true
    }

    /// Runs irstep's own pass on a log's dump.
    pub(crate) fn zoom(&mut self) -> Result<()> {
        if self.zoom_out() {
            return Ok(());
        }
        ensure!(
            self.review.is_none(),
            "open one log on its own to zoom into it"
        );
        let cursor = self.cursor();
        // At the input, the user means the first pass.
        let pass_run = match cursor.view().extent.pass_run {
            0 => cursor
                .session
                .after(At::default())
                .map_or(0, |at| at.pass_run),
            pass_run => pass_run,
        };
        if let Some((rewrites, _)) = self.cursor().session.rewrites() {
            rewrites.demand(pass_run);
        }
        if self.zoom_into(pass_run, usize::MAX)
            && self.cursor().session.timeline.pass_run(pass_run).origin == Origin::Compiler
        {
            self.show_step(At { pass_run, step: 1 });
            return Ok(());
        }
        let (mut zoomed, verdict) = self.cursor().session.zoom(pass_run)?;
        let mut outer = self.cursors.remove(0);
        zoomed.inherit_breakpoints(&mut outer.session, 0);
        self.replace(zoomed.into());
        self.outer = Some(outer);
        self.say(&format!(
            "{}. Esc goes back to the log.",
            verdict.trim_end_matches('.')
        ));
        Ok(())
    }
}

/// A session on an example, and the one idea that it shows.
fn example_session(
    name: &str,
    registry: &'static Registry,
    cancelled: Arc<AtomicBool>,
) -> Result<(Session, &'static str)> {
    let names = registry.examples.iter().map(|example| example.name);
    let example = registry
        .examples
        .iter()
        .find(|example| example.name == name);
    let example = example.ok_or_else(|| anyhow!(unknown("example", name, names)))?;
    let request = Request {
        pipeline: Some(example.pipeline.to_owned()),
        registry,
        ..Request::default()
    };
    let input = match CompileCommand::for_text(
        example.name,
        example.text,
        None,
        None,
        &registry.compilers,
    )? {
        Some(command) => Input::Compile(Compile::new(command, Scope::Undecided)),
        None => registry.open_text(example.name, example.text)?,
    };
    let mut session = Session::of_input(input, None, request, cancelled)?;
    session.timeline.finish()?;
    Ok((session, example.about))
}
