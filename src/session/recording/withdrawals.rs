//! What a finished recording must no longer hold.

use super::Sided;
use super::wire::Event;
use crate::session::Note;
use rustc_hash::{FxHashMap, FxHashSet};

/// The notes that were withdrawn for good, each as its function and its text.
///
/// A note is recorded again in each later part, where its step may have another place. So it is
/// known by these two, and counts as withdrawn while no note like it stands.
pub struct Withdrawn(FxHashSet<(String, String)>);

/// Follows the events of a recording, to know which function a note or a command is about.
#[derive(Default)]
struct NoteTracker<'a> {
    functions: FxHashMap<Sided, &'a str>,
}

impl<'a> NoteTracker<'a> {
    /// Takes in an event, and gives the function, the place and the text if it is a note.
    fn note(&mut self, event: &'a Event) -> Option<(&'a str, Sided, &'a str)> {
        match event {
            Event::Start { .. } => self.functions.clear(),
            Event::Step(step) => drop(self.functions.insert(step.place(), step.function())),
            Event::Note { at, side, text, .. } => {
                let place = (*side, (*at).into());
                return Some((
                    self.functions.get(&place).unwrap_or(&""),
                    place,
                    Note::bare(text),
                ));
            }
            _ => {}
        }
        None
    }
}

impl Withdrawn {
    pub fn among(events: &[Event]) -> Withdrawn {
        let (mut withdrawn, mut tracker) = (FxHashSet::default(), NoteTracker::default());
        let mut standing: Vec<(&str, Sided, &str)> = Vec::new();
        for event in events {
            if let Event::Start { .. } = event {
                standing.clear();
            }
            match tracker.note(event) {
                Some((_, place, "")) => {
                    let gone: Vec<_> = standing.extract_if(.., |note| note.1 == place).collect();
                    let has_twin = |gone: &(&str, Sided, &str)| {
                        standing
                            .iter()
                            .any(|other| (other.0, other.2) == (gone.0, gone.2))
                    };
                    let gone = gone.into_iter().filter(|note| !has_twin(note));
                    withdrawn.extend(
                        gone.map(|(function, _, text)| (function.to_owned(), text.to_owned())),
                    );
                }
                Some(note @ (function, _, text)) => {
                    withdrawn.remove(&(function.to_owned(), text.to_owned()));
                    standing.push(note);
                }
                None => {}
            }
        }
        Withdrawn(withdrawn)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.0
            .iter()
            .any(|(_, withdrawn)| withdrawn == Note::bare(text))
    }

    /// For each event, whether it stays: it neither is such a note, nor the command that wrote one.
    pub fn kept_events(&self, events: &[Event]) -> Vec<bool> {
        let (mut tracker, mut stays) = (NoteTracker::default(), vec![true; events.len()]);
        let mut command = None;
        for (index, event) in events.iter().enumerate() {
            if let Event::Action { command: words, .. } = event {
                command = Some((index, words.trim_end()));
            }
            if let Some((function, _, text)) = tracker.note(event)
                && self.0.contains(&(function.to_owned(), text.to_owned()))
            {
                stays[index] = false;
                if let Some((index, words)) = command
                    && words.ends_with(text)
                {
                    stays[index] = false;
                }
            }
        }
        stays
    }
}
