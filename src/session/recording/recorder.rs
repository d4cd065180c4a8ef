//! Writes a session down as it happens.

use super::inputs::{shared_locations, shared_path};
use super::output::{FileFormat, Output};
use super::wire::{self, Event, Input, Signature};
use super::withdrawals::Withdrawn;
use super::{Sided, Transcript};
use crate::report::film::{Cast, Notes, Screen, picture};
use crate::report::{Format, Narrator, RenderedStep, Wants};
use crate::session::Note;
use crate::session::Session;
use crate::text::Source;
use crate::text::paths;
use crate::text::words::add_line;
use crate::timeline::{At, StepKey};
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use ratatui::buffer::Buffer;
use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_128;

/// Where to record, and how.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// The file, whose extension picks the format.
    pub path: &'a Path,
    /// Whether it may replace one that exists.
    pub overwrite: bool,
    /// Whether a script drives the session, so that it could be made again.
    pub is_scripted: bool,
}

/// All that is needed to stand where a part of a recording starts.
pub struct Header<'a> {
    /// The session, or the old and the new side of a review.
    pub sessions: Vec<&'a mut Session>,
    pub screen: Screen,
    /// The commands that restore the debugger's state.
    pub setup: Vec<String>,
}

enum Sink {
    Session,
    Page(Format),
    Cast(Cast),
    Picture {
        frame: Buffer,
        dark: bool,
        title: String,
    },
}

/// A recording in progress. Times come from the caller, so the same calls always give the same bytes.
///
/// An error means that the file cannot take more just now. It is given once, and the recorder catches up when it can,
/// so go on calling it. [`Recorder::finish`] says whether the file is whole.
pub struct Recorder {
    output: Output,
    sink: Sink,
    is_scripted: bool,
    /// Whether an older file stays until the recording has succeeded.
    keeps_old_file: bool,
    /// The lines that are still to be added to the file.
    lines: Vec<u8>,
    /// All that has happened. Pages are made from it, and so is the file once it has ended.
    events: Vec<Event>,
    /// The name and the hash of each file that has been stored.
    files: Vec<(String, u128)>,
    functions: wire::Functions,
    part: Part,
}

/// What the recorder knows of the current timeline, or of both in a review.
#[derive(Default)]
struct Part {
    ascii: bool,
    is_review: bool,
    described: BTreeSet<Sided>,
    /// The source lines that it holds.
    lines: BTreeSet<(String, u32)>,
    sides: [Side; 2],
}

#[derive(Default)]
struct Side {
    /// The revision of the session whose log has been stored.
    stored: Option<usize>,
    visited: Option<At>,
    narrator: Narrator,
}

impl Recorder {
    /// Fails where [`Recorder::create`] would for this path, without touching it.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        FileFormat::of(path)?;
        Output::check(path, overwrite)
    }

    /// Starts a recording. A disk that is full shows at the next call.
    pub fn create(
        Target {
            path,
            overwrite,
            is_scripted,
        }: Target,
        header: Header,
    ) -> Result<Recorder> {
        let mut lines = Vec::new();
        let title = paths::shorten_all(&header.sessions[header.sessions.len() - 1].recipe.title())
            .into_owned();
        let sink = match FileFormat::of(path)? {
            FileFormat::Session => {
                lines = signature();
                Sink::Session
            }
            FileFormat::Page(format) => Sink::Page(format),
            FileFormat::Cast => Sink::Cast(Cast::new(&mut lines, header.screen, &title)),
            FileFormat::Picture => Sink::Picture {
                frame: Buffer::default(),
                dark: header.screen.dark,
                title,
            },
        };
        let output = Output::create(path, overwrite)?;
        let keeps_old_file = is_scripted && path.is_file();
        let mut recorder = Recorder {
            output,
            sink,
            is_scripted,
            keeps_old_file,
            lines,
            events: Vec::new(),
            functions: wire::Functions::default(),
            files: Vec::new(),
            part: Part::default(),
        };
        if recorder.restart(header).is_err() {
            recorder.output.report_next_failure();
        }
        Ok(recorder)
    }

    /// Goes on with another timeline: the input was reloaded, or the pipeline has changed.
    pub fn restart(
        &mut self,
        Header {
            sessions,
            screen,
            setup,
        }: Header,
    ) -> Result<()> {
        self.part = Part {
            ascii: screen.ascii,
            is_review: sessions.len() == 2,
            ..Part::default()
        };
        let mut functions = Vec::from_iter(sessions.iter().filter_map(|it| it.function.clone()));
        functions.dedup();
        let mut inputs = Vec::new();
        for (side, session) in sessions.into_iter().enumerate() {
            let input = Input::of(session, &mut |source| self.store(source))?;
            self.part.sides[side].narrator = Narrator::new(session.sources.clone());
            // What was shown before the recording began is not part of it.
            session.sources.take_shown();
            inputs.push(input);
        }
        let input = match <[Input; 2]>::try_from(inputs) {
            Ok(sides) => Input::Review {
                sides: sides.into(),
                function: functions.pop(),
                against_function: functions.pop(),
            },
            Err(mut only) => only.remove(0),
        };
        self.emit(Event::Start {
            input,
            screen,
            setup,
        });
        self.flush()
    }

    /// A command is about to be performed.
    pub fn action(&mut self, command: &str, time: Duration) -> Result<()> {
        if let Sink::Cast(cast) = &mut self.sink {
            cast.advance(time);
        }
        self.emit(Event::Action {
            ms: time.as_millis() as u64,
            command: if command.ends_with(".scm") {
                paths::shorten_all(command).into()
            } else {
                command.into()
            },
        });
        self.flush()
    }

    /// This step is now shown on one side. Nothing is recorded if it was shown already.
    pub fn visit(&mut self, session: &mut Session, (side, at): Sided) -> Result<()> {
        // A pass that is still being searched would be stored again with each rewrite.
        if session
            .search()
            .is_none_or(|search| search.pass_run != at.pass_run)
        {
            self.store_log(session, side)?;
        }
        let has_moved = self.part.sides[side].visited.replace(at) != Some(at);
        // A side of a review that only waits shows nothing that is worth a page.
        let is_waiting = self.part.is_review && at.step == 0 && !self.part.described.is_empty();
        if has_moved && !is_waiting {
            if let Sink::Cast(cast) = &mut self.sink {
                let entry = RenderedStep::step(session.timeline(), at, None, Wants::default());
                let name = if self.part.is_review {
                    ["old: ", "new: "][side]
                } else {
                    ""
                };
                let mark = format!("{name}{}: {} {}", entry.label(), entry.rule, entry.subject);
                cast.mark(&mut self.lines, mark.trim_end());
            }
            self.describe(session, (side, at));
            self.emit(Event::Visit {
                at: at.into(),
                side,
            });
        }
        self.store_lines(session);
        self.flush()
    }

    /// Records the source lines that have been shown, and are not in this part yet.
    pub fn store_lines(&mut self, session: &Session) {
        for (name, lines) in session.sources.take_shown() {
            let is_new =
                |(number, _): &(u32, String)| self.part.lines.insert((name.clone(), *number));
            let lines: Vec<_> = lines.into_iter().filter(is_new).collect();
            if !lines.is_empty() {
                self.emit(Event::Source {
                    name: shared_path(&name).into_owned(),
                    lines,
                });
            }
        }
    }

    /// Whether it holds a step of a pass run.
    pub fn has_seen(&self, pass_run: usize) -> bool {
        self.part
            .described
            .iter()
            .any(|(_, at)| at.pass_run == pass_run && at.step > 0)
    }

    /// Adds a note to a step. An empty one withdraws the step's notes.
    pub fn note(&mut self, session: &mut Session, (side, at): Sided, note: &Note) -> Result<()> {
        if let Sink::Cast(cast) = &mut self.sink
            && !note.text.is_empty()
        {
            cast.mark_note(&mut self.lines, &note.to_string());
        }
        self.describe(session, (side, at));
        self.emit(Event::Note {
            at: at.into(),
            side,
            text: note.beside(),
            declined: note.declined.clone(),
        });
        // Notes are the part of a page that its author could not make again after a kill.
        if matches!(self.sink, Sink::Page(..)) && !self.is_scripted {
            self.save()
        } else {
            self.flush()
        }
    }

    /// Whether the format is made of frames.
    fn wants_frames(&self) -> bool {
        matches!(self.sink, Sink::Cast(_) | Sink::Picture { .. })
    }

    /// The screen now shows this, with these notes on it.
    pub fn frame(&mut self, buffer: &Buffer, notes: Option<Notes>, time: Duration) -> Result<()> {
        match &mut self.sink {
            Sink::Cast(cast) => {
                cast.advance(time);
                cast.draw(&mut self.lines, buffer, notes);
            }
            Sink::Picture { frame, .. } => frame.clone_from(buffer),
            Sink::Session | Sink::Page(..) => {}
        }
        self.flush()
    }

    /// Ends the recording. It fails if the file is not whole.
    pub fn finish(mut self) -> Result<()> {
        if let Sink::Cast(cast) = &mut self.sink {
            cast.end(&mut self.lines);
        }
        self.output.report_next_failure();
        self.keeps_old_file = false;
        // A pipe keeps what it has been sent.
        match if self.output.is_stream() {
            None
        } else {
            self.final_form()
        } {
            Some(bytes) => self.output.replace(bytes),
            None => self.save(),
        }
    }

    /// The whole file, if it must lose some of what has been written: withdrawn notes, and logs
    /// that a later line replaces.
    fn final_form(&self) -> Option<Vec<u8>> {
        let withdrawn = Withdrawn::among(&self.events);
        if let (Sink::Cast(cast), false) = (&self.sink, withdrawn.is_empty()) {
            return Some(cast.without(|note| withdrawn.has_text(note)));
        }
        let (mut stays, mut is_stored) = (withdrawn.kept_events(&self.events), [false; 2]);
        for (event, stays) in self.events.iter().zip(&mut stays).rev() {
            match event {
                Event::Start { .. } => is_stored = [false; 2],
                Event::Dumps { side, .. } => {
                    *stays = !std::mem::replace(&mut is_stored[*side], true)
                }
                _ => {}
            }
        }
        (matches!(self.sink, Sink::Session) && stays.contains(&false)).then(|| {
            let mut lines = signature();
            let kept = self.events.iter().zip(stays).filter(|&(_, stays)| stays);
            kept.for_each(|(event, _)| add_line(&mut lines, event));
            lines
        })
    }

    /// Ends the recording of a session that has failed. What there is of it is kept, unless that would cost an older file.
    pub fn abandon(self) -> Result<()> {
        if self.keeps_old_file {
            Ok(())
        } else {
            self.finish()
        }
    }

    fn save(&mut self) -> Result<()> {
        match &self.sink {
            Sink::Page(format) => {
                let shown = self
                    .events
                    .iter()
                    .filter(|event| !matches!(event, Event::Action { .. }));
                let transcript =
                    Transcript::of(shown.cloned().collect()).map_err(|(_, error)| error)?;
                self.output.replace(transcript.page(*format)?)
            }
            Sink::Picture { frame, dark, title } => {
                self.output.replace(picture(frame, *dark, title)?)
            }
            Sink::Session | Sink::Cast(_) => self.flush(),
        }
    }

    /// Records what a step shows, the first time that it is asked to.
    fn describe(&mut self, session: &mut Session, place @ (side, at): Sided) {
        if self.wants_frames() || !self.part.described.insert(place) {
            return;
        }
        let wants = Wants {
            diff: true,
            changes: true,
            panes: true,
            function: true,
            ascii: self.part.ascii,
            ..Wants::default()
        };
        let entry = self.part.sides[side]
            .narrator
            .step(session.timeline(), at, None, wants);
        let key = StepKey::of(session.timeline(), at);
        let step = wire::Step::new(place, key, entry, &mut self.functions);
        self.emit(Event::Step(step.into()));
    }

    /// Records a log once all of it has been read, and again whenever it has gained rewrites.
    pub fn store_log(&mut self, session: &mut Session, side: usize) -> Result<()> {
        let revision = Some(session.revision);
        if !matches!(self.sink, Sink::Session) || self.part.sides[side].stored == revision {
            return Ok(());
        }
        if session.timeline.poll().is_none()
            && let Some(log) = session.log()
        {
            self.part.sides[side].stored = revision;
            let packed = BASE64_STANDARD.encode(log.pack(&shared_locations)?);
            self.emit(Event::Dumps { side, packed });
        }
        Ok(())
    }

    /// The index of a file, which is recorded only once however often the pipeline changes.
    fn store(&mut self, source: &Source) -> usize {
        let key = (source.name.clone(), xxh3_128(source.text.as_bytes()));
        if let Some(index) = self.files.iter().position(|known| *known == key) {
            return index;
        }
        self.files.push(key);
        let Source { name, text } = source.clone();
        self.emit(Event::File {
            name: paths::shorten(&name).to_owned(),
            text,
        });
        self.files.len() - 1
    }

    fn emit(&mut self, event: Event) {
        if let Sink::Session = self.sink {
            add_line(&mut self.lines, &event);
        }
        self.events.push(event);
    }

    fn flush(&mut self) -> Result<()> {
        match self.sink {
            Sink::Session | Sink::Cast(_) if !self.keeps_old_file => {
                self.output.append(&std::mem::take(&mut self.lines))
            }
            _ => Ok(()),
        }
    }
}

fn signature() -> Vec<u8> {
    let mut line = Vec::new();
    add_line(
        &mut line,
        &Signature {
            irstep_transcript: wire::VERSION,
        },
    );
    line
}
