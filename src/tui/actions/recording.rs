//! Notes, and writing a session down as it goes.

use super::breakpoints::Breakpoint;
use crate::report::transcript::{Header, Origin, Recorder, Screen, Target, is_same_file};
use crate::report::{Format, Look, Report};
use crate::timeline::At;
use crate::tui::debugger::{Debugger, Effect};
use crate::tui::notes::Note;
use crate::tui::panes::menu::{Choice, Entry, Menu};
use crate::tui::panes::viewport::CodeLayout;
use crate::tui::prompt::Prompt;
use crate::tui::stage::{Shown, Stage};
use crate::view::{Class, Line};
use anyhow::{Result, ensure};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

const PARTIAL: &str =
    "The recording of a review, or of a log over 8 MiB, holds only the steps that you visit.";

pub struct Recording {
    recorder: Recorder,
    start: Duration,
    /// Whether another timeline has come since the recorder was last told of one.
    pub is_behind: bool,
    /// Whether the user has been told that it holds only some of the steps.
    has_warned: bool,
}

impl Debugger {
    /// Says where the timeline came from, so that a recording can make it again.
    pub fn with_origin(mut self, origin: Origin) -> Debugger {
        self.origin = Some(origin);
        self
    }

    /// Starts to record, in the format that the file's extension picks.
    pub fn record(&mut self, path: &Path, overwrite: bool) -> Result<()> {
        ensure!(
            !self.program.as_ref().is_some_and(|program| program
                .path()
                .is_some_and(|input| is_same_file(input, path))),
            "{} is the input",
            path.display()
        );
        self.stop_recording()?;
        self.take_in();
        let recorder = Recorder::create(
            Target {
                path,
                overwrite,
                is_scripted: self.is_scripted,
            },
            self.header(),
        )?;
        self.recording = Some(Recording {
            recorder,
            start: self.now,
            is_behind: false,
            has_warned: false,
        });
        self.record_notes();
        self.record_outcome();
        Ok(())
    }

    /// `:record FILE` starts a recording, and `:record` alone ends one.
    pub(crate) fn toggle_recording(&mut self, path: &str) -> Result<()> {
        let (overwrite, path) = path
            .strip_prefix("--force ")
            .map_or((false, path), |path| (true, path.trim()));
        if !path.is_empty() {
            self.record(Path::new(path), overwrite)?;
            let caveat = if self.recording_is_partial() {
                PARTIAL
            } else {
                ""
            };
            self.say(&format!("Recording to {path}. a writes a note, and :record alone ends the recording. {caveat}"));
        } else if self.recording.is_some() {
            self.stop_recording()?;
            self.say("The recording is saved.");
        } else {
            self.prompt = Some(Prompt::new(
                "record to (.irstep .md .html .cast .svg): ",
                "record ",
                "",
            ));
        }
        Ok(())
    }

    pub(crate) fn stop_recording(&mut self) -> Result<()> {
        self.recording
            .take()
            .map_or(Ok(()), |recording| recording.recorder.finish())
    }

    /// Ends a session that has failed.
    pub fn abandon(self) -> Result<()> {
        self.recording
            .map_or(Ok(()), |recording| recording.recorder.abandon())
    }

    /// Whether the recording will open with only the steps that were shown.
    fn recording_is_partial(&self) -> bool {
        self.progress.is_none()
            && self
                .recording
                .as_ref()
                .is_some_and(|recording| recording.recorder.lacks_input())
    }

    /// Tells the recorder something. If the file cannot take it, the user is told, and the session goes on.
    fn tell(&mut self, what: impl FnOnce(&mut Recorder, &mut Debugger, Duration) -> Result<()>) {
        let Some(mut recording) = self.recording.take() else {
            return;
        };
        let told = what(
            &mut recording.recorder,
            self,
            self.now.saturating_sub(recording.start),
        );
        self.recording = Some(recording);
        self.mishap = told.err().or(self.mishap.take());
    }

    pub(crate) fn record_action(&mut self, command: &str) {
        self.tell(|recorder, _, time| recorder.action(command, time));
    }

    /// Records what a command has led to.
    pub(crate) fn record_outcome(&mut self) {
        if self
            .recording
            .as_mut()
            .is_some_and(|recording| std::mem::take(&mut recording.is_behind))
        {
            self.tell(|recorder, debugger, _| recorder.restart(debugger.header()));
            self.record_notes();
        }
        self.tell(|recorder, debugger, _| {
            if let [old, new] = &mut debugger.stages[..] {
                let places = [old.shown().at(), new.shown().at()];
                return recorder.visit_pair([
                    (&mut *old.timeline, places[0]),
                    (&mut *new.timeline, places[1]),
                ]);
            }
            let at = debugger.noted_place();
            recorder.visit(&mut *debugger.stages[0].timeline, at)
        });
        if self.recording_is_partial()
            && self
                .recording
                .as_mut()
                .is_some_and(|recording| !std::mem::replace(&mut recording.has_warned, true))
        {
            self.say(PARTIAL);
            if self.is_scripted {
                // A script shows only its last screen.
                let _ = writeln!(std::io::stderr(), "note: {PARTIAL}");
            }
        }
        if self.is_scripted
            && self
                .recording
                .as_ref()
                .is_some_and(|recording| recording.recorder.wants_frames())
        {
            self.film();
        }
        self.mishap.take().inspect(|error| self.complain(error));
    }

    /// Draws the screen, and records the frame.
    pub(crate) fn film(&mut self) -> ratatui::buffer::Buffer {
        let frame = self.frame();
        self.tell(|recorder, _, time| recorder.frame(&frame, time));
        frame
    }

    fn record_notes(&mut self) {
        let notes: Vec<(At, String)> = self.stages[0]
            .notes
            .all()
            .map(|(at, note)| (at, note.to_string()))
            .collect();
        for (at, note) in notes {
            self.tell(|recorder, debugger, _| {
                recorder.note(&mut *debugger.stages[0].timeline, at, &note)
            });
        }
    }

    fn header(&mut self) -> Header {
        let pipeline = self.pipeline().to_string();
        let stage = &mut self.stages[0];
        let trace = stage.timeline.open(0).0;
        let origin = match (&self.program, &self.origin) {
            _ if self.review.is_some() => Origin::Log {
                name: stage.title.clone(),
            },
            (Some(program), _) => {
                let (source, dialect) = (
                    program.source.clone().into(),
                    trace.dialect().name().to_owned(),
                );
                let pipeline = if trace.runs().is_empty() {
                    "none".to_owned()
                } else {
                    pipeline
                };
                Origin::Program {
                    source,
                    dialect,
                    pipeline,
                    skips: program.request.skips.clone(),
                }
            }
            _ if !trace.runs().is_empty() => Origin::of_trace(&stage.title, trace),
            (_, Some(origin)) => origin.clone(),
            _ => Origin::Log {
                name: stage.title.clone(),
            },
        };
        let (size, dark, ascii) = (self.look.size, self.look.palette.dark, self.look.ascii);
        Header {
            origin,
            screen: Screen {
                columns: size.width,
                rows: size.height,
                dark,
                ascii,
            },
            setup: self.setup(),
        }
    }

    /// The commands that bring a new session to where this one is.
    fn setup(&mut self) -> Vec<String> {
        let stage = &self.stages[0];
        let switches = [
            (self.style.layout == CodeLayout::Split, "layout split"),
            (self.style.layout == CodeLayout::Plain, "layout plain"),
            (self.style.details, "details"),
            (!self.with_panes, "panes"),
            (self.dominance.is_some(), "dominance"),
            (stage.list.with_declined, "declined"),
        ];
        let mut setup: Vec<String> = switches
            .into_iter()
            .filter(|&(is_on, _)| is_on)
            .map(|(_, command)| command.to_owned())
            .collect();
        let place = |at: At| format!("place {} {}", at.pass_run, at.step);
        setup.extend(self.breakpoints.iter().filter_map(Breakpoint::command));
        setup.extend(
            stage
                .list
                .filter
                .iter()
                .map(|(condition, _)| format!("filter {condition}")),
        );
        setup.extend(
            stage
                .mark()
                .into_iter()
                .flat_map(|mark| [place(mark), "mark".to_owned()]),
        );
        setup.extend(
            Some(self.noted_place())
                .filter(|&at| at != At::default())
                .map(place),
        );
        setup
    }

    /// The step that a note is written on: the last of those shown.
    pub(crate) fn noted_place(&mut self) -> At {
        let stage = &mut self.stages[0];
        let extent = stage.scene().extent;
        match stage.shown() {
            Shown::Step(at) => at,
            _ => stage.timeline.place(extent.pass_run, extent.to),
        }
    }

    pub(crate) fn note(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            self.prompt = Some(Prompt::new("note: ", "note ", ""));
            return Ok(());
        }
        let at = self.noted_place();
        self.stages[0].notes.add(at, text);
        self.tell(|recorder, debugger, _| {
            recorder.note(&mut *debugger.stages[0].timeline, at, text)
        });
        if self.recording.is_none() && !self.is_replaying {
            self.say("Noted. Only a recording keeps notes: :record FILE starts one, with the notes so far.");
        }
        Ok(())
    }

    pub(crate) fn unnote(&mut self) {
        let at = self.noted_place();
        self.stages[0].notes.remove(at);
        self.tell(|recorder, debugger, _| recorder.note(&mut *debugger.stages[0].timeline, at, ""));
    }

    pub(crate) fn list_notes(&mut self) -> Result<()> {
        let Stage {
            timeline, notes, ..
        } = &self.stages[0];
        ensure!(
            notes.all().next().is_some(),
            "there are no notes; a writes one on this step"
        );
        let entry = |(at, note): (At, &Note)| {
            let line = Line::of(Class::Faint, &format!("{:10} ", timeline.label(at)))
                .and(Class::Plain, &note.to_string());
            Entry {
                line,
                choice: Some(Choice::Show(Shown::Step(at), None)),
                hang: 11,
            }
        };
        self.menu = Some(Menu::new("Notes", notes.all().map(entry).collect()));
        self.active = 0;
        Ok(())
    }

    /// Copies what is shown, as `irstep log` prints it.
    pub(crate) fn copy(&mut self) -> Result<()> {
        let mut text = Vec::new();
        let look = Look {
            ascii: self.look.ascii,
            details: self.style.details,
            ..Look::default()
        };
        let stage = self.stage();
        let mut report = Report::new(&mut text, Format::Text, look, "")?;
        match stage.shown() {
            Shown::Step(at) if stage.mark().is_none() => {
                let number = stage.timeline.number(at);
                report.step(&mut *stage.timeline, at, number)?;
            }
            Shown::Declined(at, index) => {
                report.declined(&mut *stage.timeline, at.pass_run, index)?
            }
            _ => {
                stage
                    .why()
                    .iter()
                    .try_for_each(|line| report.paragraph(line))?;
                report.diff(stage.span())?;
            }
        }
        report.finish()?;
        self.effect = Some(Effect::Copy(String::from_utf8(text)?));
        self.say("The step was sent to the clipboard, if this terminal allows that.");
        Ok(())
    }
}
