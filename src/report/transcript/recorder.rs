//! Writes a session down as it happens.

use super::cast::Cast;
use super::output::{Kind, Output};
use super::wire::{self, Event, Signature};
use super::{Header, Origin, Transcript, svg};
use crate::report::{Entry, Format, Narrator, Wants};
use crate::timeline::{At, Timeline};
use anyhow::Result;
use ratatui::buffer::Buffer;
use std::collections::{BTreeMap, BTreeSet};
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

enum Sink {
    Session,
    Page(Format, Transcript),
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
    spares_older: bool,
    /// The lines that are still to be added to the file.
    lines: Vec<u8>,
    /// The name and the hash of each file that has been stored.
    files: Vec<(String, u128)>,
    part: Part,
}

/// What the recorder knows of the current timeline.
#[derive(Default)]
struct Part {
    ascii: bool,
    /// The name of the log, until its text has been stored.
    awaited_log: Option<String>,
    described: BTreeSet<At>,
    visited: Option<At>,
    /// In a review, the steps that are shown, and the place in the transcript of each side's steps.
    pair: [Option<At>; 2],
    aliases: BTreeMap<(usize, At), At>,
    /// One for each timeline, by what stands before the names of its passes.
    narrators: BTreeMap<&'static str, Narrator>,
}

impl Recorder {
    /// Fails where [`Recorder::create`] would for this path, without touching it.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        Kind::of(path)?;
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
        let (mut lines, title) = (Vec::new(), header.origin.name());
        let sink = match Kind::of(path)? {
            Kind::Session => {
                add_line(
                    &mut lines,
                    &Signature {
                        irstep_transcript: wire::VERSION,
                    },
                );
                Sink::Session
            }
            Kind::Page(format) => Sink::Page(format, Transcript::blank()),
            Kind::Cast => Sink::Cast(Cast::new(&mut lines, header.screen, &title)),
            Kind::Picture => Sink::Picture {
                frame: Buffer::default(),
                dark: header.screen.dark,
                title,
            },
        };
        let (output, spares_older) = (
            Output::create(path, overwrite)?,
            is_scripted && path.is_file(),
        );
        let mut recorder = Recorder {
            output,
            sink,
            is_scripted,
            spares_older,
            lines,
            files: Vec::new(),
            part: Part::default(),
        };
        if recorder.restart(header).is_err() {
            recorder.output.insist();
        }
        Ok(recorder)
    }

    /// Goes on with another timeline: the input was reloaded, or the pipeline has changed.
    pub fn restart(&mut self, header: Header) -> Result<()> {
        let Header {
            origin,
            screen,
            setup,
        } = header;
        self.part = Part {
            ascii: screen.ascii,
            ..Part::default()
        };
        let input = match origin {
            Origin::Program {
                source,
                dialect,
                pipeline,
                skips,
            } => wire::Input::Program {
                file: self.store(&source.name, &source.text)?,
                dialect,
                pipeline,
                skips,
            },
            Origin::Diff {
                before,
                after,
                dialect,
                function,
            } => {
                let (before, after) = (
                    self.store(&before.name, &before.text)?,
                    self.store(&after.name, &after.text)?,
                );
                wire::Input::Diff {
                    before,
                    after,
                    dialect,
                    function,
                }
            }
            Origin::Log { name } => {
                self.part.awaited_log = matches!(self.sink, Sink::Session).then(|| name.clone());
                wire::Input::Log { name }
            }
        };
        self.emit(Event::Start {
            input,
            screen,
            setup,
        })?;
        self.flush()
    }

    /// A command is about to be performed.
    pub fn action(&mut self, command: &str, time: Duration) -> Result<()> {
        if let Sink::Cast(cast) = &mut self.sink {
            cast.advance(time);
        }
        self.emit(Event::Action {
            ms: time.as_millis() as u64,
            command: command.to_owned(),
        })?;
        self.flush()
    }

    /// This step is now shown. Nothing is recorded if it was shown already.
    pub fn visit(&mut self, timeline: &mut dyn Timeline, at: At) -> Result<()> {
        self.store_log(timeline.text())?;
        if self.part.visited != Some(at) {
            self.arrive(timeline, at, at, "")?;
        }
        self.flush()
    }

    /// These two steps, old and new, are now shown side by side. Notes go to the one that came last.
    ///
    /// They are recorded as the steps of one timeline that cannot be made again, so start with [`Origin::Log`].
    pub fn visit_pair(&mut self, pair: [(&mut dyn Timeline, At); 2]) -> Result<()> {
        for (side, (timeline, at)) in pair.into_iter().enumerate() {
            let has_moved = self.part.pair[side].replace(at) != Some(at);
            if has_moved && (at.step > 0 || self.part.visited.is_none()) {
                let fresh = At {
                    pass_run: self
                        .part
                        .described
                        .last()
                        .map_or(1, |last| last.pass_run + 1),
                    step: 1,
                };
                let place = *self
                    .part
                    .aliases
                    .entry((side, at))
                    .or_insert(if at.step > 0 { fresh } else { At::default() });
                self.arrive(timeline, at, place, ["old: ", "new: "][side])?;
            }
        }
        self.flush()
    }

    /// Adds a note to a step. An empty one withdraws the step's notes.
    pub fn note(&mut self, timeline: &mut dyn Timeline, at: At, text: &str) -> Result<()> {
        if let Sink::Cast(cast) = &mut self.sink
            && !text.is_empty()
        {
            cast.mark(&mut self.lines, &format!("note: {text}"));
        }
        let place = self
            .part
            .visited
            .filter(|_| !self.part.aliases.is_empty())
            .unwrap_or(at);
        self.describe(timeline, at, place, "")?;
        self.emit(Event::Note {
            at: place.into(),
            text: text.to_owned(),
        })?;
        // Notes are the part of a page that its author could not make again after a kill.
        if matches!(self.sink, Sink::Page(..)) && !self.is_scripted {
            self.save()
        } else {
            self.flush()
        }
    }

    /// Whether this is an `.irstep` file that, so far, holds the steps of its timeline but not what they come from.
    pub fn lacks_input(&self) -> bool {
        self.part.awaited_log.is_some()
    }

    /// Whether the format is made of frames.
    pub fn wants_frames(&self) -> bool {
        matches!(self.sink, Sink::Cast(_) | Sink::Picture { .. })
    }

    /// The screen now shows this.
    pub fn frame(&mut self, buffer: &Buffer, time: Duration) -> Result<()> {
        match &mut self.sink {
            Sink::Cast(cast) => {
                cast.advance(time);
                cast.draw(&mut self.lines, buffer);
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
        self.output.insist();
        self.spares_older = false;
        self.save()
    }

    /// Ends the recording of a session that has failed. What there is of it is kept, unless that would cost an older file.
    pub fn abandon(self) -> Result<()> {
        if self.spares_older {
            Ok(())
        } else {
            self.finish()
        }
    }

    fn save(&mut self) -> Result<()> {
        match &self.sink {
            Sink::Page(format, transcript) => self.output.replace(transcript.page(*format)?),
            Sink::Picture { frame, dark, title } => {
                self.output.replace(svg::picture(frame, *dark, title)?)
            }
            Sink::Session | Sink::Cast(_) => self.flush(),
        }
    }

    /// Records a visit to the step at `at`, which the transcript has at `place`, on the named side of a review.
    fn arrive(
        &mut self,
        timeline: &mut dyn Timeline,
        at: At,
        place: At,
        side: &'static str,
    ) -> Result<()> {
        self.part.visited = Some(place);
        if let Sink::Cast(cast) = &mut self.sink {
            let entry = Entry::step(timeline, at, None, Wants::default());
            cast.mark(
                &mut self.lines,
                format!("{side}{}: {} {}", entry.label(), entry.rule, entry.subject).trim_end(),
            );
        }
        self.describe(timeline, at, place, side)?;
        self.emit(Event::Visit { at: place.into() })
    }

    /// Records what a step shows, the first time that it is asked to.
    fn describe(
        &mut self,
        timeline: &mut dyn Timeline,
        at: At,
        place: At,
        side: &'static str,
    ) -> Result<()> {
        if self.wants_frames() || !self.part.described.insert(place) {
            return Ok(());
        }
        let wants = Wants {
            diff: true,
            changes: true,
            panes: true,
            details: false,
            ascii: self.part.ascii,
        };
        let mut entry = self
            .part
            .narrators
            .entry(side)
            .or_default()
            .step(timeline, at, None, wants);
        entry.pass.insert_str(0, side);
        self.emit(Event::Step(Box::new(wire::Step::new(place, entry))))
    }

    fn store_log(&mut self, text: Option<&str>) -> Result<()> {
        let Some((name, text)) = self.part.awaited_log.take_if(|_| text.is_some()).zip(text) else {
            return Ok(());
        };
        let file = self.store(&name, text)?;
        self.emit(Event::Log { file })
    }

    /// The index of a file, which is recorded only once however often the pipeline changes.
    fn store(&mut self, name: &str, text: &str) -> Result<usize> {
        let key = (name.to_owned(), xxh3_128(text.as_bytes()));
        if let Some(index) = self.files.iter().position(|known| *known == key) {
            return Ok(index);
        }
        self.files.push(key);
        self.emit(Event::File {
            name: name.to_owned(),
            text: text.to_owned(),
        })?;
        Ok(self.files.len() - 1)
    }

    fn emit(&mut self, event: Event) -> Result<()> {
        match &mut self.sink {
            Sink::Session => add_line(&mut self.lines, &event),
            Sink::Page(_, transcript) => transcript.add(event)?,
            Sink::Cast(_) | Sink::Picture { .. } => {}
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        match self.sink {
            Sink::Session | Sink::Cast(_) if !self.spares_older => {
                self.output.append(&std::mem::take(&mut self.lines))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn add_line(lines: &mut Vec<u8>, value: &impl serde::Serialize) {
    crate::text::words::write_json(lines, value).expect("plain data can be written to memory");
}
