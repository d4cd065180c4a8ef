//! Notes on steps, and finding a step again in another run.

use crate::timeline::{At, Timeline, Trace};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

/// What tells a step from others, in any run.
#[derive(Clone)]
pub struct Landmark {
    /// Its pass, function, rule and subject.
    key: [String; 4],
    step: usize,
}

impl Landmark {
    /// The input has none, since every run starts with it.
    pub fn of(trace: &Trace, step: usize) -> Option<Landmark> {
        (step > 0).then(|| Landmark {
            key: key(trace, step).map(str::to_owned),
            step,
        })
    }

    /// The step that is most like this one and then nearest to it, and whether it is the same rewrite.
    pub fn find(&self, trace: &Trace) -> (usize, bool) {
        let shared = |step| {
            key(trace, step)
                .iter()
                .zip(&self.key)
                .take_while(|(own, wanted)| own == wanted)
                .count()
        };
        let best =
            (1..=trace.len()).max_by_key(|&step| (shared(step), Reverse(step.abs_diff(self.step))));
        best.map_or((0, false), |step| (step, shared(step) == self.key.len()))
    }
}

fn key(trace: &Trace, step: usize) -> [&str; 4] {
    let (journal, ir) = (trace.journal(), trace.ir());
    let (section, step) = (
        &journal.sections()[journal.section_of(step)],
        &journal.steps()[step - 1],
    );
    [
        ir.str(section.pass),
        ir.str(section.name),
        ir.str(step.rule),
        ir.str(step.label),
    ]
}

#[derive(Clone)]
pub struct Note {
    text: String,
    /// The step that it was written on, while the timeline lacks that.
    home: Option<Landmark>,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(Landmark {
            key: [.., rule, subject],
            ..
        }) = &self.home
        {
            write!(f, "(on {rule} {subject}, which is no step here) ")?;
        }
        f.write_str(&self.text)
    }
}

/// The notes on one timeline.
#[derive(Default)]
pub struct Notes(BTreeMap<At, Vec<Note>>);

impl Notes {
    pub fn add(&mut self, at: At, text: &str) {
        self.0.entry(at).or_default().push(Note {
            text: text.to_owned(),
            home: None,
        });
    }

    pub fn remove(&mut self, at: At) {
        self.0.remove(&at);
    }

    pub fn on(&self, at: At) -> &[Note] {
        self.0.get(&at).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = (At, &Note)> {
        self.0
            .iter()
            .flat_map(|(&at, notes)| notes.iter().map(move |note| (at, note)))
    }

    /// The same notes on another run. One whose step is gone stays near it, and goes back when the step does.
    pub fn carried(&self, old: &Trace, new: &mut Trace) -> Notes {
        let mut carried = Notes::default();
        for mut note in self.homed(old) {
            let (step, is_home) = note.home.as_ref().map_or((0, true), |home| home.find(new));
            note.home.take_if(|_| is_home);
            carried
                .0
                .entry((new as &mut dyn Timeline).place(0, step))
                .or_default()
                .push(note);
        }
        carried
    }

    /// Takes over the notes on a run that was zoomed into from this place.
    pub fn adopt(&mut self, at: At, others: &Notes, run: &Trace) {
        others
            .homed(run)
            .for_each(|note| self.0.entry(at).or_default().push(note));
    }

    /// Each note with the step that it was written on.
    fn homed(&self, run: &Trace) -> impl Iterator<Item = Note> {
        self.all().map(|(at, note)| {
            let home = note
                .home
                .clone()
                .or_else(|| Landmark::of(run, run.number(at)?));
            Note {
                home,
                ..note.clone()
            }
        })
    }
}
