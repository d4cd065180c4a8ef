//! Notes on steps, which follow their steps from one run to another.

use crate::report::RenderedStep;
use crate::timeline::{At, StepKey, Timeline};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// What ends the words before a note whose step is gone.
const HOMELESS: &str = ", which is no step here) ";

/// What ends the words before a note on a declined rewrite.
const DECLINED: &str = ", which was declined) ";

#[derive(Clone)]
pub struct Note {
    text: String,
    /// The [name](declined_name) of the declined rewrite that it was written on. Its place is then the step before that.
    pub declined: Option<String>,
    /// The step that it was written on, while the timeline lacks that.
    home: Option<StepKey>,
    /// That step as a recording showed it.
    pub recorded: Option<Arc<RenderedStep>>,
}

impl Note {
    /// A note from its words as they are displayed, which is how recordings hold them.
    pub(super) fn new(shown: &str) -> Note {
        let lead = shown
            .strip_prefix("(on ")
            .and_then(|it| it.split_once(DECLINED));
        Note {
            text: lead.map_or(shown, |(_, text)| text).to_owned(),
            declined: lead.map(|(name, _)| name.to_owned()),
            home: None,
            recorded: None,
        }
    }

    /// How a note on a declined rewrite is displayed.
    pub fn on_declined(name: &str, text: &str) -> String {
        format!("(on {name}{DECLINED}{text}")
    }

    /// What to show beside the step or the declined rewrite that it is on.
    pub fn beside(&self) -> String {
        match self.declined {
            Some(_) => self.text.clone(),
            None => self.to_string(),
        }
    }

    /// The user's own words in a note as it is displayed.
    pub(super) fn bare(shown: &str) -> &str {
        [HOMELESS, DECLINED]
            .iter()
            .fold(shown, |text, lead| text.rsplit(lead).next().unwrap_or(text))
    }

    /// A declined rewrite is known by its name alone, since the steps before it may give way to others.
    fn is_on(&self, is_same_place: bool, declined: Option<&str>) -> bool {
        self.declined.as_deref() == declined && (is_same_place || declined.is_some())
    }

    /// A note of a recording, whose step no longer happens.
    pub(super) fn orphan(text: &str, home: StepKey, recorded: Arc<RenderedStep>) -> Note {
        let note = Note::new(text);
        if note.declined.is_some() {
            return note;
        }
        Note {
            home: Some(home),
            recorded: Some(recorded),
            ..note
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(name) = &self.declined {
            return f.write_str(&Note::on_declined(name, &self.text));
        }
        if let Some(StepKey { rule, subject, .. }) = &self.home {
            write!(f, "(on {rule} {subject}{HOMELESS}")?;
        }
        f.write_str(&self.text)
    }
}

/// What tells a declined rewrite from all others, given its index in the journal that holds a pass run. Like a
/// [`StepKey`], it has neither a step's number nor a reason.
pub fn declined_name(timeline: &mut dyn Timeline, pass_run: usize, index: usize) -> String {
    let (trace, section) = timeline.open(pass_run);
    let (ir, journal) = (trace.ir(), trace.journal());
    let (own, sections) = (&journal.declined()[index], &journal.sections()[..=section]);
    let (pass, function) = (sections[section].pass, sections[section].name);
    let alike = sections
        .iter()
        .filter(|it| (it.pass, it.name) == (pass, function));
    let earlier = alike.flat_map(|it| it.declined.start..it.declined.end.min(index));
    let namesakes = earlier
        .map(|index| &journal.declined()[index])
        .filter(|it| (it.rule.name, it.label) == (own.rule.name, own.label));
    let number = match namesakes.count() {
        0 => String::new(),
        earlier => format!(" #{}", earlier + 1),
    };
    let what = format!("{} {}", own.rule.name, ir.str(own.label));
    let heading = timeline.pass_run(pass_run);
    format!(
        "{}{number} of {} in {}",
        what.trim_end(),
        heading.pass,
        heading.function
    )
}

/// The notes on one timeline.
#[derive(Default)]
pub struct Notes(BTreeMap<At, Vec<Note>>);

/// Notes that are between two timelines, each with the key of its step and where that was.
pub(super) struct Loose(Vec<(At, Note)>);

impl Notes {
    /// The notes on a step, or on the declined rewrite of this name.
    pub fn on(&self, at: At, declined: Option<&str>) -> Vec<&Note> {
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
    pub(super) fn remove(&mut self, at: At, declined: Option<&str>) -> Vec<At> {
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
                Ok(at) | Err(at) if note.declined.is_some() => {
                    notes.add(at, Note { home: None, ..note })
                }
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
