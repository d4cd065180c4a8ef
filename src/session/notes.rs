//! Notes on steps, which follow their steps from one run to another.

use crate::report::RenderedStep;
use crate::timeline::{At, StepKey, Timeline};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// What ends the words before a note whose step is gone.
const HOMELESS: &str = ", which is no step here) ";

#[derive(Clone)]
pub struct Note {
    text: String,
    /// The step that it was written on, while the timeline lacks that.
    home: Option<StepKey>,
    /// That step as a recording showed it.
    pub recorded: Option<Arc<RenderedStep>>,
}

impl Note {
    pub(super) fn new(text: &str) -> Note {
        Note {
            text: text.to_owned(),
            home: None,
            recorded: None,
        }
    }

    /// The user's own words in a note as it is displayed.
    pub(super) fn bare(shown: &str) -> &str {
        shown.rsplit(HOMELESS).next().unwrap_or(shown)
    }

    /// A note of a recording, whose step no longer happens.
    pub(super) fn orphan(text: &str, home: StepKey, recorded: Arc<RenderedStep>) -> Note {
        Note {
            text: text.to_owned(),
            home: Some(home),
            recorded: Some(recorded),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(StepKey { rule, subject, .. }) = &self.home {
            write!(f, "(on {rule} {subject}{HOMELESS}")?;
        }
        f.write_str(&self.text)
    }
}

/// The notes on one timeline.
#[derive(Default)]
pub struct Notes(BTreeMap<At, Vec<Note>>);

/// Notes that are between two timelines, each with the key of its step and where that was.
pub(super) struct Loose(Vec<(At, Note)>);

impl Notes {
    pub fn on(&self, at: At) -> &[Note] {
        self.0.get(&at).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = (At, &Note)> {
        self.0
            .iter()
            .flat_map(|(&at, notes)| notes.iter().map(move |note| (at, note)))
    }

    pub(super) fn add(&mut self, at: At, note: Note) {
        self.0.entry(at).or_default().push(note);
    }

    pub(super) fn retain(&mut self, is_kept: impl Fn(&Note) -> bool) {
        self.0.values_mut().for_each(|notes| notes.retain(&is_kept));
    }

    pub(super) fn remove(&mut self, at: At) {
        self.0.remove(&at);
    }

    /// Copies of the notes that need their timeline no longer.
    pub(super) fn loosen(&self, timeline: &mut dyn Timeline) -> Loose {
        let loosen = |(at, note): (At, &Note)| {
            let home = note.home.clone().or_else(|| StepKey::of(timeline, at));
            (
                at,
                Note {
                    home,
                    ..note.clone()
                },
            )
        };
        Loose(self.all().map(loosen).collect())
    }
}

impl Loose {
    /// The notes on another run. One whose step is gone stays near it, and goes back when the step does.
    pub fn attach(self, timeline: &mut dyn Timeline) -> Notes {
        let mut notes = Notes::default();
        for (near, note) in self.0 {
            match note
                .home
                .as_ref()
                .map_or(Ok(At::default()), |home| home.find(timeline, near))
            {
                Ok(at) => notes.add(at, Note::new(&note.text)),
                Err(at) => notes.add(at, note),
            }
        }
        notes
    }

    /// Puts them all on one step of a timeline that has none of their own.
    pub fn gather(self, notes: &mut Notes, at: At) {
        self.0.into_iter().for_each(|(_, note)| notes.add(at, note));
    }
}
