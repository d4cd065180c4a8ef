//! Opening an input or an example, and zooming into a log.

use crate::dialects;
use crate::session::Input;
use crate::text::words::unknown;
use crate::timeline::Request;
use crate::tui::debugger::{Debugger, Look};
use crate::tui::panes::menu::{Entry, Menu};
use crate::tui::program::Program;
use crate::tui::stage::Stage;
use anyhow::{Result, anyhow, ensure};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

impl Debugger {
    /// A debugger on an input. If that was read from `path`, it is read again when it changes.
    pub fn open_input(
        input: Input,
        path: Option<&Path>,
        request: Request,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Debugger> {
        match input {
            Input::Log(log) => {
                let title = log.name().to_owned();
                Ok(Debugger::new(&title, log, look, cancelled))
            }
            Input::Transcript(transcript) => Ok(Debugger::open_transcript(
                *transcript,
                request.extra_passes,
                look,
                cancelled,
            )),
            Input::Ir(source) => {
                let program = Program::new(source, path, request);
                let trace = program.run(program.request.read(&program.source)?, &cancelled)?;
                let mut debugger =
                    Debugger::new(&program.source.name, Box::new(trace), look, cancelled);
                debugger.program = Some(program);
                Ok(debugger)
            }
        }
    }

    /// A debugger on a built-in example, or on the first one with the list of all in front of it.
    pub fn open_example(name: &str, look: Look, cancelled: Arc<AtomicBool>) -> Result<Debugger> {
        let example = dialects::examples().find(|example| name.is_empty() || example.name == name);
        let example = example.ok_or_else(|| {
            anyhow!(unknown(
                "example",
                name,
                dialects::examples().map(|example| example.name)
            ))
        })?;
        let request = Request {
            pipeline: Some(example.pipeline.to_owned()),
            ..Request::default()
        };
        let mut debugger = Debugger::open_input(
            Input::of_text(example.name, example.text)?,
            None,
            request,
            look,
            cancelled,
        )?;
        debugger.stage().timeline.finish()?;
        if name.is_empty() {
            debugger.command("example")?
        } else {
            debugger.say(example.about)
        }
        Ok(debugger)
    }

    pub(crate) fn example(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            let examples = dialects::examples().map(|example| (example.name, example.about));
            self.menu = Some(Menu::new("Examples", Entry::table("example", examples)));
            return Ok(());
        }
        let mut opened = Debugger::open_example(name, self.look, self.cancelled.clone())?;
        (self.program, self.message) = (opened.program.take(), opened.message.take());
        (self.origin, self.playback) = (None, None);
        self.replace_stage(opened.stages.remove(0));
        Ok(())
    }

    /// Goes back to the log that was zoomed into, if there is one.
    pub(crate) fn zoom_out(&mut self) {
        let Some(mut outer) = self.outer.take() else {
            return;
        };
        let Stage {
            notes, timeline, ..
        } = &mut self.stages[0];
        outer
            .notes
            .adopt(outer.shown().at(), notes, timeline.open(0).0);
        self.replace_stage(outer);
    }

    /// Runs irstep's own pass on a log's dump.
    pub(crate) fn zoom(&mut self) -> Result<()> {
        if self.outer.is_some() {
            self.zoom_out();
            return Ok(());
        }
        ensure!(
            self.review.is_none(),
            "open one log on its own to zoom into it"
        );
        let stage = self.stage();
        let pass_run = stage.scene().extent.pass_run;
        // At the input, the user means the first pass.
        let pass_run = if pass_run == 0 {
            stage
                .timeline
                .after(Default::default())
                .map_or(0, |at| at.pass_run)
        } else {
            pass_run
        };
        let (trace, verdict) = stage.timeline.zoom(pass_run)?;
        let zoomed = Stage::new(&stage.title, Box::new(trace));
        let outer = self.stages.remove(0);
        self.replace_stage(zoomed);
        self.outer = Some(outer);
        self.say(&format!(
            "{}. Esc goes back to the log.",
            verdict.trim_end_matches('.')
        ));
        Ok(())
    }
}
