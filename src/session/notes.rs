//! Notes on steps, which follow their steps from one run to another.

use crate::report::RenderedStep;
use crate::timeline::{At, StepKey, Timeline};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// What ends the words before a note whose step is gone. Recordings hold these words.
const ORPHAN_LEAD_END: &str = ", which is no step here) ";

#[derive(Clone, Default)]
pub struct Note {
    pub text: String,
    /// The declined rewrite that it was written on. Its place is then the step before that.
    pub declined: Option<StepKey>,
    /// The step that it was written on, while the timeline lacks that.
    home: Option<StepKey>,
    /// That step as a recording showed it.
    pub recorded: Option<Arc<RenderedStep>>,
}

impl Note {
    pub fn new(text: &str, declined: Option<StepKey>) -> Note {
        Note {
            text: text.to_owned(),
            declined,
            ..Note::default()
        }
    }

    /// What to show beside the step or the declined rewrite that it is on.
    pub fn beside(&self) -> String {
        match &self.home {
            Some(StepKey { rule, subject, .. }) => {
                format!("(on {rule} {subject}{ORPHAN_LEAD_END}{}", self.text)
            }
            None => self.text.clone(),
        }
    }

    /// The user's own words in what [`Note::beside`] gives.
    pub(super) fn bare(shown: &str) -> &str {
        shown.rsplit(ORPHAN_LEAD_END).next().unwrap_or(shown)
    }

    /// A declined rewrite is known by its key alone, since the steps before it may give way to others.
    fn is_on(&self, is_same_place: bool, declined: Option<&StepKey>) -> bool {
        self.declined.as_ref() == declined && (is_same_place || declined.is_some())
    }

    /// A note of a recording, now that its step no longer happens.
    pub(super) fn orphaned(self, home: StepKey, recorded: Arc<RenderedStep>) -> Note {
        if self.declined.is_some() {
            return self;
        }
        Note {
            home: Some(home),
            recorded: Some(recorded),
            ..self
        }
    }
}

/// The note as it reads at its place, where a declined rewrite is not shown.
impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(key) = &self.declined {
            let what = format!("{} {}", key.rule, key.subject);
            let (what, pass, function) = (what.trim_end(), &key.pass, &key.function);
            write!(
                f,
                "(on {what} of {pass} in {function}, which was declined) "
            )?;
        }
        f.write_str(&self.beside())
    }
}

/// The notes on one timeline.
#[derive(Default)]
pub struct Notes(BTreeMap<At, Vec<Note>>);

/// Notes that are between two timelines, each with the key of its step and where that was.
pub(super) struct DetachedNotes(Vec<(At, Note)>);

impl Notes {
    /// The notes on a step, or on the declined rewrite with this key.
    pub fn on(&self, at: At, declined: Option<&StepKey>) -> Vec<&Note> {
        let notes = self
            .all()
            .filter(|(place, note)| note.is_on(*place == at, declined));
        notes.map(|(_, note)| note).collect()
    }

    pub fn has_declined(&self) -> bool {
        self.all().any(|(_, note)| note.declined.is_some())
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

    /// Removes what [`Notes::on`] gives, and says at which places that was.
    pub(super) fn remove(&mut self, at: At, declined: Option<&StepKey>) -> Vec<At> {
        let mut places = Vec::new();
        for (&place, notes) in &mut self.0 {
            if notes
                .extract_if(.., |note| note.is_on(place == at, declined))
                .count()
                > 0
            {
                places.push(place);
            }
        }
        places
    }

    /// Copies of the notes that need their timeline no longer.
    pub(super) fn detach(&self, timeline: &mut dyn Timeline) -> DetachedNotes {
        let detach = |(at, note): (At, &Note)| {
            let home = note.home.clone().or_else(|| StepKey::of(timeline, at));
            (
                at,
                Note {
                    home,
                    ..note.clone()
                },
            )
        };
        DetachedNotes(self.all().map(detach).collect())
    }
}

impl DetachedNotes {
    /// The notes on another run. One whose step is gone stays near it, and goes back when the step does.
    pub fn attach(self, timeline: &mut dyn Timeline) -> Notes {
        let mut notes = Notes::default();
        for (near, note) in self.0 {
            match note
                .home
                .as_ref()
                .map_or(Ok(At::default()), |home| home.find(timeline, near))
            {
                Ok(at) | Err(at) if note.declined.is_some() => {
                    notes.add(at, Note { home: None, ..note })
                }
                Ok(at) => notes.add(at, Note::new(&note.text, None)),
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
