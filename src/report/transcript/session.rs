//! A recorded session, as the sum of its events.

use super::output::Output;
use super::wire::{self, Event, Signature};
use super::{Header, Origin, Screen};
use crate::report::{Entry, Format, Look, Report};
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::At;
use anyhow::{Context, Result, anyhow, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

/// The most columns or rows that a replay draws.
const LARGEST_SCREEN: u16 = 1000;

/// A command, as a script has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// When it was given, since the recording started.
    pub time: Duration,
    /// The command, without its colon.
    pub command: String,
    /// The step that it led to. Steps that were never shown may have come or gone since, so it may now lead elsewhere.
    pub led_to: Option<At>,
}

/// What happened on one timeline.
pub(super) struct Part {
    pub header: Header,
    /// The log's text, if the transcript holds it.
    pub log: Option<Arc<Source>>,
    /// The step that was shown before the first action.
    pub start: Option<At>,
    pub actions: Vec<Action>,
    /// The steps that were shown, with their notes.
    pub steps: BTreeMap<At, Entry>,
    /// Each visit and each note, in order.
    pub moments: Vec<Moment>,
}

/// A visit to a step, or a note on it.
pub(super) struct Moment {
    pub time: Duration,
    pub at: At,
    pub note: Option<String>,
}

/// A recorded session. It has a part for each timeline that was looked at, and at least one.
pub struct Transcript {
    files: Vec<Arc<Source>>,
    pub(super) parts: Vec<Part>,
}

impl Transcript {
    /// What a transcript is until its first `start` event.
    pub(super) fn blank() -> Transcript {
        Transcript {
            files: Vec::new(),
            parts: Vec::new(),
        }
    }

    /// Whether a file that starts so is a transcript.
    pub fn recognise(start: &[u8]) -> bool {
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
        start.strip_prefix(b"{").is_some_and(|rest| {
            rest.trim_ascii_start()
                .starts_with(b"\"irstep_transcript\"")
        })
    }

    /// Reads an `.irstep` file. A last line that a kill or a full disk has cut short is passed over.
    pub fn read(name: &str, text: &str) -> Result<Transcript> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').split_inclusive('\n'));
        let mut lines = lines.filter(|(_, line)| !line.trim().is_empty()).peekable();
        let signature = lines
            .next()
            .and_then(|(_, line)| serde_json::from_str(line).ok());
        let Signature {
            irstep_transcript: version,
        } = signature.with_context(|| {
            format!("{name}:1: this is not a transcript that `--record NAME.irstep` wrote")
        })?;
        ensure!(
            (1..=wire::VERSION).contains(&version),
            "{name} is a transcript of version {version}, and this irstep reads up to version {}",
            wire::VERSION
        );
        let mut transcript = Transcript::blank();
        while let Some((number, line)) = lines.next() {
            let event = match serde_json::from_str(line.trim_end()) {
                Err(error) if error.is_eof() && lines.peek().is_none() => break,
                event => event.map_err(|error| {
                    anyhow!(
                        error
                            .to_string()
                            .replace(" at line 1 column ", " at column ")
                    )
                }),
            };
            event
                .and_then(|event| transcript.add(event))
                .with_context(|| format!("{name}:{number}: bad transcript"))?;
        }
        ensure!(
            !transcript.parts.is_empty(),
            "{name} was cut short before its input was recorded"
        );
        Ok(transcript)
    }

    /// How many parts it has. A new one starts when the input is reloaded or the pipeline changes.
    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// The screen on which the session started.
    pub fn screen(&self) -> Screen {
        self.parts[0].header.screen
    }

    /// What to call the session.
    pub fn title(&self) -> String {
        self.parts[0].header.origin.name()
    }

    /// The steps that were visited, each once and in the order of first visits, with their notes.
    pub fn page(&self, format: Format) -> io::Result<Vec<u8>> {
        let mut page = Vec::new();
        let ascii = self.screen().ascii;
        let mut report = Report::new(
            &mut page,
            format,
            Look {
                ascii,
                ..Look::default()
            },
            &self.title(),
        )?;
        for part in self.parts.iter().filter(|part| !part.moments.is_empty()) {
            report.heading(1, &part.header.origin.describe())?;
            let steps = count(part.steps.keys().filter(|at| at.step > 0).count(), "step");
            let notes = count(
                part.steps.values().map(|entry| entry.notes.len()).sum(),
                "note",
            );
            report.aside(&format!("A session in irstep: {steps} visited, {notes}."))?;
            let mut seen = BTreeSet::new();
            for Moment { at, .. } in part.moments.iter().filter(|moment| seen.insert(moment.at)) {
                let entry = &part.steps[at];
                if at.pass_run > 0 {
                    report.pass_run(&entry.pass, &entry.function)?;
                }
                report.entry(entry)?;
            }
        }
        report.finish()?;
        Ok(page)
    }

    /// Writes [`Transcript::page`] to a file.
    pub fn export(&self, format: Format, path: &Path, overwrite: bool) -> Result<()> {
        Output::create(path, overwrite)?.replace(self.page(format)?)
    }

    pub(super) fn add(&mut self, event: Event) -> Result<()> {
        match event {
            Event::File { name, text } => self.files.push(Source { name, text }.into()),
            Event::Start {
                input,
                screen,
                setup,
            } => {
                let [columns, rows] =
                    [screen.columns, screen.rows].map(|size| size.min(LARGEST_SCREEN));
                let header = Header {
                    origin: self.origin(input)?,
                    screen: Screen {
                        columns,
                        rows,
                        ..screen
                    },
                    setup,
                };
                let (actions, steps, moments) = Default::default();
                self.parts.push(Part {
                    header,
                    log: None,
                    start: None,
                    actions,
                    steps,
                    moments,
                });
            }
            Event::Log { file } => self.part()?.log = Some(self.file(file)?),
            Event::Action { ms, command } => {
                let part = self.part()?;
                let led_to = *part.shown();
                part.actions.push(Action {
                    time: Duration::from_millis(ms),
                    command,
                    led_to,
                });
            }
            Event::Step(step) => drop(self.part()?.steps.insert(step.at.into(), step.into_entry())),
            Event::Visit { at } => self.part()?.stop_at(at.into(), None)?,
            Event::Note { at, text } => self.part()?.stop_at(at.into(), Some(text))?,
            Event::Unknown => {}
        }
        Ok(())
    }

    fn origin(&self, input: wire::Input) -> Result<Origin> {
        Ok(match input {
            wire::Input::Program {
                file,
                dialect,
                pipeline,
                skips,
            } => Origin::Program {
                source: self.file(file)?,
                dialect,
                pipeline,
                skips,
            },
            wire::Input::Diff {
                before,
                after,
                dialect,
                function,
            } => Origin::Diff {
                before: self.file(before)?,
                after: self.file(after)?,
                dialect,
                function,
            },
            wire::Input::Log { name } => Origin::Log { name },
        })
    }

    fn file(&self, index: usize) -> Result<Arc<Source>> {
        self.files
            .get(index)
            .cloned()
            .with_context(|| format!("no line before this one holds file {index}"))
    }

    fn part(&mut self) -> Result<&mut Part> {
        self.parts
            .last_mut()
            .context("this line comes before any `start` line")
    }
}

impl Part {
    /// The step that is shown, as of the latest event.
    fn shown(&mut self) -> &mut Option<At> {
        self.actions
            .last_mut()
            .map_or(&mut self.start, |action| &mut action.led_to)
    }

    fn stop_at(&mut self, at: At, note: Option<String>) -> Result<()> {
        let entry = self
            .steps
            .get_mut(&at)
            .context("no line before this one describes that step")?;
        match &note {
            Some(text) if text.is_empty() => entry.notes.clear(),
            Some(text) => entry.notes.push(text.clone()),
            None => *self.shown() = Some(at),
        }
        let time = self
            .actions
            .last()
            .map(|action| action.time)
            .unwrap_or_default();
        self.moments.push(Moment { time, at, note });
        Ok(())
    }
}
