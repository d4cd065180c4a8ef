//! A recorded session, as the sum of its events.

use super::output::Output;
use super::wire::{self, Event, Signature};
use crate::input::Source;
use crate::ir::print;
use crate::report::{Entry, Format, Look, Report};
use crate::timeline::{At, Pipeline, Trace};
use crate::view::{Class, Line};
use crate::words::count;
use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::time::Duration;

/// The most columns or rows that a replay draws.
const LARGEST_SCREEN: u16 = 1000;

/// Where a timeline comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// irstep's passes on a program.
    Program {
        /// The program.
        source: Source,
        /// Its dialect's name.
        dialect: String,
        /// The pipeline.
        pipeline: String,
        /// The vetoes, as `--skip` takes them.
        skips: Vec<String>,
    },
    /// The edits between two programs.
    Diff {
        /// The first.
        before: Source,
        /// The second.
        after: Source,
        /// Their dialect's name.
        dialect: String,
    },
    /// A compiler's log, whose text the recorder asks the timeline for, or a review.
    Log {
        /// What to call it.
        name: String,
    },
}

impl Origin {
    /// The origin of a run whose input is no file of its own.
    pub fn of_trace(name: &str, trace: &Trace) -> Origin {
        let input = trace.restart();
        Origin::Program {
            source: Source::new(name, &print(trace.dialect(), input.ir(), input.ir().root())),
            dialect: trace.dialect().name().to_owned(),
            pipeline: Pipeline(trace.runs().iter().map(|run| run.planned.clone()).collect()).to_string(),
            skips: Vec::new(),
        }
    }

    /// What to call it.
    pub fn name(&self) -> String {
        match self {
            Origin::Program { source, .. } => source.name.clone(),
            Origin::Diff { before, after, .. } => format!("{} and {}", before.name, after.name),
            Origin::Log { name } => name.clone(),
        }
    }

    fn describe(&self) -> Line {
        let say = |words| Line::of(Class::Plain, words);
        match self {
            Origin::Program { source, pipeline, skips, .. } => {
                let line = Line::of(Class::Function, pipeline).and(Class::Plain, " on ");
                let line = line.and(Class::Function, &source.name);
                let vetoes = skips.join(",");
                if skips.is_empty() {
                    line
                } else {
                    line.and(Class::Plain, ", skipping ").and(Class::Function, &vetoes)
                }
            }
            Origin::Diff { before, after, .. } => say("From ")
                .and(Class::Function, &before.name)
                .and(Class::Plain, " to ")
                .and(Class::Function, &after.name),
            Origin::Log { name } => say("Steps in ").and(Class::Function, name),
        }
    }
}

/// The screen on which a session ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    /// Its width.
    pub columns: u16,
    /// Its height.
    pub rows: u16,
    /// Whether its background was dark.
    pub dark: bool,
    /// Whether it was drawn with ASCII characters only.
    pub ascii: bool,
}

/// All that is needed to stand where a recording starts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Where the timeline comes from.
    pub origin: Origin,
    /// The screen.
    pub screen: Screen,
    /// The commands that restore the debugger's state, for a recording that starts midway.
    pub setup: Vec<String>,
}

/// A command, as a script has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// When it was given, since the recording started.
    pub time: Duration,
    /// The command, without its colon.
    pub command: String,
}

/// What happened on one timeline.
pub(super) struct Part {
    pub header: Header,
    /// The log's text, if the transcript holds it.
    pub log: Option<Source>,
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
#[derive(Default)]
pub struct Transcript {
    files: Vec<Source>,
    pub(super) parts: Vec<Part>,
}

impl Transcript {
    /// Whether a file that starts so is a transcript.
    pub fn recognise(start: &[u8]) -> bool {
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
        start.strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"irstep_transcript\""))
    }

    /// Reads an `.irstep` file. A last line that a kill or a full disk has cut short is passed over.
    pub fn read(name: &str, text: &str) -> Result<Transcript> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').split_inclusive('\n'));
        let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
        let signature = lines.next().and_then(|(_, line)| serde_json::from_str(line).ok());
        let Signature { irstep_transcript: version } = signature
            .with_context(|| format!("{name}:1: this is not a transcript that `--record NAME.irstep` wrote"))?;
        ensure!(
            (1..=wire::VERSION).contains(&version),
            "{name} is a transcript of version {version}, and this irstep reads up to version {}",
            wire::VERSION
        );
        let mut transcript = Transcript::default();
        for (number, line) in lines {
            let event = match serde_json::from_str(line.trim_end()) {
                Err(error) if error.is_eof() && !line.ends_with('\n') => break,
                event => event.map_err(|error| anyhow!(error.to_string().replace(" at line 1 column ", " at column "))),
            };
            event
                .and_then(|event| transcript.add(event))
                .with_context(|| format!("{name}:{number}: bad transcript"))?;
        }
        ensure!(!transcript.parts.is_empty(), "{name} was cut short before its input was recorded");
        Ok(transcript)
    }

    /// How many parts it has. A new one starts when the input is reloaded or the pipeline changes.
    pub fn parts(&self) -> usize {
        self.parts.len()
    }

    /// What to call the session.
    pub fn title(&self) -> String {
        self.parts.first().map(|part| part.header.origin.name()).unwrap_or_default()
    }

    /// The steps that were visited, each once and in the order of first visits, with their notes.
    pub fn page(&self, format: Format) -> io::Result<Vec<u8>> {
        let mut page = Vec::new();
        let ascii = self.parts.first().is_some_and(|part| part.header.screen.ascii);
        let mut report = Report::new(&mut page, format, Look { ascii, ..Look::default() }, &self.title())?;
        for part in self.parts.iter().filter(|part| !part.moments.is_empty()) {
            report.heading(1, &part.header.origin.describe())?;
            let steps = count(part.steps.keys().filter(|at| at.step > 0).count(), "step");
            let notes = count(part.steps.values().map(|entry| entry.notes.len()).sum(), "note");
            report.aside(&format!("A session in irstep: {steps} visited, {notes}."))?;
            let mut seen = BTreeSet::new();
            for Moment { at, .. } in part.moments.iter().filter(|moment| seen.insert(moment.at)) {
                let entry = &part.steps[at];
                if at.chapter > 0 {
                    report.chapter(&entry.pass, &entry.function)?;
                }
                report.entry(entry)?;
            }
        }
        report.finish()?;
        Ok(page)
    }

    /// Writes [`Transcript::page`] to a file.
    pub fn export(&self, format: Format, path: &Path, overwrite: bool) -> Result<()> {
        Output::create(path, overwrite)?.append(&self.page(format)?)
    }

    pub(super) fn add(&mut self, event: Event) -> Result<()> {
        match event {
            Event::File { name, text } => self.files.push(Source { name, text }),
            Event::Start { input, screen, setup } => {
                let [columns, rows] = [screen.columns, screen.rows].map(|size| size.min(LARGEST_SCREEN));
                let header = Header { origin: self.origin(input)?, screen: Screen { columns, rows, ..screen }, setup };
                let (actions, steps, moments) = Default::default();
                self.parts.push(Part { header, log: None, actions, steps, moments });
            }
            Event::Log { file } => self.part()?.log = Some(self.file(file)?),
            Event::Action { ms, command } => {
                self.part()?.actions.push(Action { time: Duration::from_millis(ms), command });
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
            wire::Input::Program { file, dialect, pipeline, skips } => {
                Origin::Program { source: self.file(file)?, dialect, pipeline, skips }
            }
            wire::Input::Diff { before, after, dialect } => {
                Origin::Diff { before: self.file(before)?, after: self.file(after)?, dialect }
            }
            wire::Input::Log { name } => Origin::Log { name },
        })
    }

    fn file(&self, index: usize) -> Result<Source> {
        self.files.get(index).cloned().with_context(|| format!("no line before this one holds file {index}"))
    }

    fn part(&mut self) -> Result<&mut Part> {
        self.parts.last_mut().context("this line comes before any `start` line")
    }
}

impl Part {
    fn stop_at(&mut self, at: At, note: Option<String>) -> Result<()> {
        let entry = self.steps.get_mut(&at).context("no line before this one describes that step")?;
        match &note {
            Some(text) if text.is_empty() => entry.notes.clear(),
            note => entry.notes.extend(note.clone()),
        }
        let time = self.actions.last().map(|action| action.time).unwrap_or_default();
        self.moments.push(Moment { time, at, note });
        Ok(())
    }
}
