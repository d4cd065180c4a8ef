//! Which notes belong to what is shown.

use super::{Cursor, Shown, declined_in};
use crate::session::Note;
use crate::timeline::{At, StepKey};

impl Cursor {
    /// The key by which notes know it, if it is a declined rewrite.
    pub fn declined_key(&mut self, shown: Shown) -> Option<StepKey> {
        let Shown::Declined(at, index) = shown else {
            return None;
        };
        Some(StepKey::of_declined(
            self.session.timeline(),
            at.pass_run,
            index,
        ))
    }

    /// Where a note goes: on the last step that is shown, or on a pass run that has none.
    pub fn note_place(&mut self) -> At {
        match self.shown() {
            Shown::Function(pass_run) | Shown::Pass(pass_run)
                if pass_run > 0 && self.view().extent.from == self.view().extent.to =>
            {
                At::start(pass_run)
            }
            _ => self.place(),
        }
    }

    pub fn notes_on(&mut self, shown: Shown) -> Vec<&Note> {
        // Working out a key takes a walk through the function's declined rewrites.
        if matches!(shown, Shown::Declined(..)) && !self.session.notes().has_declined() {
            return Vec::new();
        }
        let declined = self.declined_key(shown);
        self.session.notes().on(shown.at(), declined.as_ref())
    }

    /// What a note at a place was written on.
    pub fn subject_of(&mut self, at: At, note: &Note) -> Shown {
        let Some(key) = &note.declined else {
            return Shown::Step(at);
        };
        let timeline = self.session.timeline();
        for pass_run in at.pass_run..timeline.pass_run_count() {
            let heading = timeline.pass_run(pass_run);
            if heading.has_declined
                && (heading.pass, heading.function) == (&*key.pass, &*key.function)
                && let Some(index) = declined_in(timeline, pass_run)
                    .find(|&index| StepKey::of_declined(timeline, pass_run, index) == *key)
            {
                return self.declined_in_trace_of(pass_run, index);
            }
        }
        Shown::Step(at)
    }
}
