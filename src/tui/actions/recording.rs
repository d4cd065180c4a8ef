//! Notes, and writing a session down as it goes.

use crate::report::film::{Notes, Screen};
use crate::report::{Format, Look, Report};
use crate::session::Note;
use crate::session::recording::{Header, Recorder, Target, is_same_file};
use crate::timeline::At;
use crate::tui::debugger::Debugger;
use crate::tui::state::Effect;

use crate::tui::cursor::Shown;
use crate::tui::panes::menu::{Choice, Menu, MenuItem};
use crate::tui::panes::viewport::CodeLayout;
use crate::tui::prompt::Prompt;
use crate::view::{Class, Line};
use anyhow::{Context, Error, Result, ensure};

use std::path::Path;
use std::time::Duration;

const NOTES: &str = "Notes";

pub struct Recording {
    recorder: Recorder,
    start: Duration,
    /// Whether another timeline has come since the recorder was last told of one.
    pub is_behind: bool,
    /// A failure to record, which is shown when the command is over.
    error: Option<Error>,
}

impl Recording {
    pub fn has_seen(&self, pass_run: usize) -> bool {
        self.recorder.has_seen(pass_run)
    }
}

impl Debugger {
    /// Starts to record, in the format that the file's extension picks.
    pub fn record(&mut self, path: &Path, overwrite: bool) -> Result<()> {
        let input = self.cursors[0]
            .session
            .program()
            .and_then(|(_, input)| input);
        ensure!(
            !input.is_some_and(|input| is_same_file(input, path)),
            "{} is the input",
            path.display()
        );
        self.stop_recording()?;
        self.cursors[0].poll();
        let target = Target {
            path,
            overwrite,
            is_scripted: self.clock.is_scripted,
        };
        let recorder = Recorder::create(target, self.header())?;
        self.recording = Some(Recording {
            recorder,
            start: self.clock.now,
            is_behind: false,
            error: None,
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
            self.say(&format!(
                "Recording to {path}. a writes a note, and :record alone ends the recording."
            ));
        } else if self.recording.is_some() {
            self.stop_recording()?;
            self.say("The recording is saved.");
        } else {
            self.typing.prompt = Some(Prompt::new(
                "record to (.irstep .md .html .cast .svg): ",
                "record ",
                "",
            ));
        }
        Ok(())
    }

    pub(crate) fn stop_recording(&mut self) -> Result<()> {
        let Some(Recording { mut recorder, .. }) = self.recording.take() else {
            return Ok(());
        };
        // A log may have been read to its end since the last key.
        let mut sides = self.cursors.iter_mut().enumerate();
        let stored =
            sides.try_for_each(|(side, cursor)| recorder.store_log(&mut cursor.session, side));
        recorder.finish().and(stored)
    }

    /// Ends a session that has failed.
    pub(crate) fn abandon(self) -> Result<()> {
        self.recording
            .map_or(Ok(()), |recording| recording.recorder.abandon())
    }

    /// Tells the recorder something. If the file cannot take it, the user is told, and the session goes on.
    fn with_recorder(
        &mut self,
        what: impl FnOnce(&mut Recorder, &mut Debugger, Duration) -> Result<()>,
    ) {
        let Some(mut recording) = self.recording.take() else {
            return;
        };
        let told = what(
            &mut recording.recorder,
            self,
            self.clock.now.saturating_sub(recording.start),
        );
        recording.error = told.err().or(recording.error);
        self.recording = Some(recording);
    }

    pub(crate) fn record_action(&mut self, command: &str) {
        self.with_recorder(|recorder, _, time| recorder.action(command, time));
    }

    /// Records what a command has led to.
    pub(crate) fn record_outcome(&mut self) {
        if self
            .recording
            .as_mut()
            .is_some_and(|recording| std::mem::take(&mut recording.is_behind))
        {
            self.with_recorder(|recorder, debugger, _| recorder.restart(debugger.header()));
            self.record_notes();
        }
        for side in 0..self.cursors.len() {
            self.with_recorder(|recorder, debugger, _| {
                let cursor = &mut debugger.cursors[side];
                let at = cursor.place();
                recorder.visit(&mut cursor.session, (side, at))
            });
        }
        // A script has no screen of its own that would draw the frames, and the source lines in them.
        if self.clock.is_scripted && self.recording.is_some() {
            self.film();
        }
        if let Some(error) = self.recording.as_mut().and_then(|it| it.error.take()) {
            self.complain(&error);
        }
    }

    /// Draws the screen, and records the frame.
    pub(crate) fn film(&mut self) -> ratatui::buffer::Buffer {
        let frame = self.frame();
        self.with_recorder(|recorder, debugger, time| {
            debugger
                .cursors
                .iter()
                .for_each(|cursor| recorder.store_lines(&cursor.session));
            recorder.frame(&frame, debugger.notes_in_sight(), time)
        });
        frame
    }

    /// The notes on the screen, in case one of them is withdrawn later.
    fn notes_in_sight(&mut self) -> Option<Notes> {
        let is_typed = self
            .typing
            .prompt
            .as_ref()
            .is_some_and(|it| it.command().trim_start().starts_with("note "));
        let is_listed = self.menu.as_ref().is_some_and(|menu| menu.is_titled(NOTES));
        let mut texts: Vec<Option<String>> = Vec::from_iter(is_typed.then_some(None));
        for cursor in &mut self.cursors {
            let notes = match is_listed {
                true => cursor.session.notes().all().map(|(_, note)| note).collect(),
                false => cursor.notes_on(cursor.shown()),
            };
            texts.extend(notes.iter().map(|note| Some(note.to_string())));
        }
        (!texts.is_empty()).then(|| {
            let menu = if is_listed { self.menu.take() } else { None };
            let prompt = if is_typed {
                self.typing.prompt.take()
            } else {
                None
            };
            let hidden = self.painter().without_notes();
            self.menu = self.menu.take().or(menu);
            self.typing.prompt = self.typing.prompt.take().or(prompt);
            Notes { texts, hidden }
        })
    }

    fn record_notes(&mut self) {
        for side in 0..self.cursors.len() {
            let notes = self.cursors[side].session.notes().all();
            for (at, note) in Vec::from_iter(notes.map(|(at, note)| (at, note.clone()))) {
                self.record_note(side, at, &note);
            }
        }
    }

    fn record_note(&mut self, side: usize, at: At, note: &Note) {
        self.with_recorder(|recorder, debugger, _| {
            recorder.note(&mut debugger.cursors[side].session, (side, at), note)
        });
    }

    fn header(&mut self) -> Header<'_> {
        let (size, dark, ascii) = (self.look.size, self.look.palette.dark, self.look.ascii);
        Header {
            screen: Screen {
                columns: size.width,
                rows: size.height,
                dark,
                ascii,
            },
            setup: self.setup(),
            sessions: self
                .cursors
                .iter_mut()
                .map(|cursor| &mut cursor.session)
                .collect(),
        }
    }

    /// The commands that bring a new session to where this one is.
    fn setup(&mut self) -> Vec<String> {
        let here = self.cursors[0].place();
        let cursor = &self.cursors[0];
        let switches = [
            (self.panes.style.layout == CodeLayout::Split, "layout split"),
            (self.panes.style.layout == CodeLayout::Plain, "layout plain"),
            (self.panes.style.details, "details"),
            (!self.panes.with_panes, "panes"),
            (self.panes.with_source == Some(false), "source"),
            (cursor.is_unfolded, "bookkeeping"),
            (self.panes.dominance.is_some(), "dominance"),
            (cursor.list.with_declined, "declined"),
        ];
        let mut setup: Vec<String> = switches
            .into_iter()
            .filter(|&(is_on, _)| is_on)
            .map(|(_, command)| command.to_owned())
            .collect();
        let place = |at: At| format!("place {} {}", at.pass_run, at.step);
        if let (Some(function), None) = (cursor.session.function(), &self.review) {
            setup.push(format!("only {function}"));
        }
        // A selection cannot be put into words.
        let conditions = cursor
            .session
            .breakpoints()
            .iter()
            .map(|breakpoint| &breakpoint.text);
        setup.extend(
            conditions
                .filter(|text| !text.starts_with("selection"))
                .map(|text| format!("break {text}")),
        );
        setup.extend(
            cursor
                .list
                .filter
                .iter()
                .map(|(condition, _)| format!("filter {condition}")),
        );
        setup.extend(
            cursor
                .mark()
                .into_iter()
                .flat_map(|mark| [place(mark), "mark".to_owned()]),
        );
        setup.extend((here != At::default()).then(|| place(here)));
        setup
    }

    pub(crate) fn note(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            self.typing.prompt = Some(Prompt::new("note: ", "note ", ""));
            return Ok(());
        }
        let cursor = self.cursor();
        let (at, note) = (
            cursor.note_place(),
            Note::new(text, cursor.declined_key(cursor.shown())),
        );
        cursor.session.add_note(at, note.clone());
        self.record_note(self.active, at, &note);
        if self.recording.is_none() && !self.is_replaying {
            self.say("Noted. Only a recording keeps notes: :record FILE starts one, with the notes so far.");
        }
        Ok(())
    }

    pub(crate) fn unnote(&mut self) {
        let cursor = self.cursor();
        let (at, declined) = (cursor.note_place(), cursor.declined_key(cursor.shown()));
        for place in cursor.session.remove_notes(at, declined.as_ref()) {
            // A recording withdraws all the notes at a place, so those that stay are written again.
            let notes = self.cursor().session.notes().all();
            let kept = Vec::from_iter(notes.filter(|it| it.0 == place).map(|it| it.1.clone()));
            for note in std::iter::once(Note::default()).chain(kept) {
                self.record_note(self.active, place, &note);
            }
        }
    }

    pub(crate) fn list_notes(&mut self) -> Result<()> {
        let has_notes = |side: &usize| self.cursors[*side].session.notes().all().next().is_some();
        let side = std::iter::once(self.active)
            .chain(0..self.cursors.len())
            .find(has_notes);
        self.active = side.context("there are no notes; a writes one on this step")?;
        let cursor = self.cursor();
        let notes = Vec::from_iter(
            cursor
                .session
                .notes()
                .all()
                .map(|(at, note)| (at, note.clone())),
        );
        let items = |(at, note): (At, Note)| {
            let label = Line::of(
                Class::Faint,
                &format!("{:10} ", cursor.session.timeline.label(at)),
            );
            let line = label.and(Class::Plain, &note.to_string());
            let own = MenuItem {
                line,
                choice: Some(Choice::Show(cursor.subject_of(at, &note), None)),
                hang: 11,
            };
            let recorded = note.recorded.iter().flat_map(|step| {
                std::iter::once(&step.reason).chain(step.diff.hunks.iter().flatten())
            });
            let indented = |line: &Line| MenuItem {
                hang: 11,
                ..MenuItem::text(Line::of(Class::Plain, &" ".repeat(11)).then(line.clone()))
            };
            std::iter::once(own)
                .chain(recorded.map(indented))
                .collect::<Vec<_>>()
        };
        let items = notes.into_iter().flat_map(items).collect();
        self.menu = Some(Menu::new(NOTES, items));
        Ok(())
    }

    /// Copies what is shown, as `irstep log` prints it.
    pub(crate) fn copy(&mut self) -> Result<()> {
        let mut text = Vec::new();
        let look = Look {
            ascii: self.look.ascii,
            details: self.panes.style.details,
            ..Look::default()
        };
        let cursor = self.cursor();
        let mut report = Report::new(&mut text, Format::Text, look, "")?;
        match cursor.shown() {
            Shown::Step(at) if cursor.mark().is_none() => {
                let number = cursor.session.timeline.number(at);
                report.step(&mut *cursor.session.timeline, at, number)?;
            }
            Shown::Declined(at, index) => {
                report.declined(&mut *cursor.session.timeline, at.pass_run, index)?
            }
            _ => {
                cursor
                    .why()
                    .iter()
                    .try_for_each(|line| report.paragraph(line))?;
                report.diff(cursor.span())?;
            }
        }
        report.finish()?;
        self.effect = Some(Effect::Copy(String::from_utf8(text)?));
        self.say("The step was sent to the clipboard, if this terminal allows that.");
        Ok(())
    }
}
