//! A recorded session, as the sum of its events.

use super::Sided;
use super::inputs::file;
use super::wire::{self, Event, Functions, Input, Signature};
use super::withdrawals::Withdrawn;
use crate::report::RenderedStep;
use crate::report::film::Screen;
use crate::session::Dumps;
use crate::session::Note;
use crate::text::Source;
use crate::timeline::{At, StepKey};
use crate::view::SourceLines;
use anyhow::{Context, Error, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use std::collections::BTreeMap;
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

/// What happened on one timeline, or on the two of a review.
pub(super) struct Part {
    pub input: Input,
    pub screen: Screen,
    /// The commands that restore the debugger's state, for a recording that starts midway.
    pub setup: Vec<String>,
    /// Each side's log, if the transcript holds it.
    pub dumps: [Dumps; 2],
    pub sources: SourceLines,
    /// The step that was shown before the first action.
    pub start: Option<At>,
    pub actions: Vec<Action>,
    pub steps: BTreeMap<Sided, Visited>,
    /// Each visit and each note, in order.
    pub moments: Vec<Moment>,
}

/// A step as it was shown, with its notes.
pub(super) struct Visited {
    pub key: StepKey,
    pub entry: RenderedStep,
    pub notes: Vec<Note>,
}

/// A visit to a step, or a note on it.
pub(super) struct Moment {
    pub time: Duration,
    pub place: Sided,
    pub note: Option<String>,
}

/// A recorded session. It has a part for each timeline that was looked at, and at least one.
#[derive(Default)]
pub struct Transcript {
    pub(super) files: Vec<Arc<Source>>,
    pub(super) parts: Vec<Part>,
    functions: Functions,
}

impl Transcript {
    /// Whether a file that starts so is a transcript.
    pub(crate) fn recognise(start: &[u8]) -> bool {
        let start = start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start);
        start.strip_prefix(b"{").is_some_and(|rest| {
            rest.trim_ascii_start()
                .starts_with(b"\"irstep_transcript\"")
        })
    }

    /// Reads an `.irstep` file. A last line that a kill or a full disk has cut short is passed over.
    pub(crate) fn read(name: &str, text: &str) -> Result<Transcript> {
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
        let (mut numbers, mut events) = (Vec::new(), Vec::new());
        let bad = |number: usize| format!("{name}:{number}: bad transcript");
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
            numbers.push(number);
            events.push(event.with_context(|| bad(number))?);
        }
        let transcript =
            Transcript::of(events).map_err(|(index, error)| error.context(bad(numbers[index])))?;
        ensure!(
            !transcript.parts.is_empty(),
            "{name} was cut short before its input was recorded"
        );
        Ok(transcript)
    }

    /// The sum of some events, without the notes that they withdraw. An error has the index of its event.
    pub(super) fn of(events: Vec<Event>) -> Result<Transcript, (usize, Error)> {
        let stays = Withdrawn::among(&events).kept_events(&events);
        let mut transcript = Transcript::default();
        for (index, event) in events
            .into_iter()
            .enumerate()
            .filter(|&(index, _)| stays[index])
        {
            transcript.add(event).map_err(|error| (index, error))?;
        }
        Ok(transcript)
    }

    /// How many parts it has. A new one starts when the input is reloaded or the pipeline changes.
    pub(crate) fn parts(&self) -> usize {
        self.parts.len()
    }

    /// The screen on which the session started.
    pub(crate) fn screen(&self) -> Screen {
        self.parts[0].screen
    }

    /// What to call the session.
    pub(crate) fn title(&self) -> String {
        self.parts[0].input.title(&self.files)
    }

    fn add(&mut self, event: Event) -> Result<()> {
        match event {
            Event::File { name, text } => self.files.push(Source { name, text }.into()),
            Event::Start {
                input,
                screen,
                setup,
            } => {
                input
                    .files()
                    .into_iter()
                    .try_for_each(|index| file(&self.files, index).map(drop))?;
                let [columns, rows] =
                    [screen.columns, screen.rows].map(|size| size.min(LARGEST_SCREEN));
                self.parts.push(Part {
                    input,
                    screen: Screen {
                        columns,
                        rows,
                        ..screen
                    },
                    setup,
                    dumps: [Dumps::Gone, Dumps::Gone],
                    sources: SourceLines::new(),
                    start: None,
                    actions: Vec::new(),
                    steps: BTreeMap::new(),
                    moments: Vec::new(),
                });
            }
            Event::Log { file: index } => {
                self.part()?.dumps[0] = Dumps::Text(file(&self.files, index)?)
            }
            Event::Dumps { side, packed } => {
                let part = self.part()?;
                part.dumps[part.side(side)?] =
                    Dumps::Packed(BASE64_STANDARD.decode(packed)?.into());
            }
            Event::Source { name, lines } => {
                self.part()?.sources.entry(name).or_default().extend(lines)
            }
            Event::Action { ms, command } => {
                let part = self.part()?;
                let (time, led_to) = (Duration::from_millis(ms), *part.shown());
                part.actions.push(Action {
                    time,
                    command,
                    led_to,
                });
            }
            Event::Step(step) => {
                let (place, key) = (step.place(), step.key());
                let (entry, part) = (step.into_rendered(&mut self.functions), self.part()?);
                part.side(place.0)?;
                part.steps.insert(
                    place,
                    Visited {
                        key,
                        entry,
                        notes: Vec::new(),
                    },
                );
            }
            Event::Visit { at, side } => self.part()?.stop_at((side, at.into()), None)?,
            Event::Note {
                at,
                side,
                text,
                declined,
            } => {
                let note = Note::new(&text, declined);
                self.part()?.stop_at((side, at.into()), Some(note))?
            }
            Event::Unknown => {}
        }
        Ok(())
    }

    fn part(&mut self) -> Result<&mut Part> {
        self.parts
            .last_mut()
            .context("this line comes before any `start` line")
    }
}

impl Part {
    pub fn is_review(&self) -> bool {
        matches!(self.input, Input::Review { .. })
    }

    /// A step that was shown, with its side before the name of its pass in a review.
    pub fn entry(&self, place: Sided) -> RenderedStep {
        let Visited { entry, notes, .. } = &self.steps[&place];
        let mut entry = entry.clone();
        entry.notes = notes.iter().map(Note::to_string).collect();
        if self.is_review() {
            entry.pass.insert_str(0, ["old: ", "new: "][place.0]);
        }
        entry
    }

    fn side(&self, side: usize) -> Result<usize> {
        ensure!(
            side <= usize::from(self.is_review()),
            "this part has no side {side}"
        );
        Ok(side)
    }

    /// The step that is shown, as of the latest event.
    fn shown(&mut self) -> &mut Option<At> {
        self.actions
            .last_mut()
            .map_or(&mut self.start, |action| &mut action.led_to)
    }

    fn stop_at(&mut self, place: Sided, note: Option<Note>) -> Result<()> {
        let is_review = self.is_review();
        let step = self
            .steps
            .get_mut(&place)
            .context("no line before this one describes that step")?;
        match &note {
            Some(note) if note.text.is_empty() => step.notes.clear(),
            Some(note) => step.notes.push(note.clone()),
            // The two sides of a review move together, so one place does not say where it stands.
            None if is_review => {}
            None => *self.shown() = Some(place.1),
        }
        let note = note.map(|note| note.to_string());
        let time = self
            .actions
            .last()
            .map(|action| action.time)
            .unwrap_or_default();
        self.moments.push(Moment { time, place, note });
        Ok(())
    }
}
