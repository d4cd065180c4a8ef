//! Which notes belong to what is shown.

use super::{Cursor, Shown, declined_in};
use crate::session::{Note, declined_name};
use crate::timeline::At;

impl Cursor {
    /// The name by which notes know it, if it is a declined rewrite.
    pub fn declined_name(&mut self, shown: Shown) -> Option<String> {
        let Shown::Declined(at, index) = shown else {
            return None;
        };
        Some(declined_name(self.session.timeline(), at.pass_run, index))
    }

    pub fn notes_on(&mut self, shown: Shown) -> Vec<&Note> {
        // Working out a name takes a walk through the function's declined rewrites.
        if matches!(shown, Shown::Declined(..)) && !self.session.notes().has_declined() {
            return Vec::new();
        }
        let declined = self.declined_name(shown);
        self.session.notes().on(shown.at(), declined.as_deref())
    }

    /// What a note at a place was written on.
    pub fn subject_of(&mut self, at: At, note: &Note) -> Shown {
        let Some(name) = &note.declined else {
            return Shown::Step(at);
        };
        let timeline = self.session.timeline();
        for pass_run in at.pass_run..timeline.pass_run_count() {
            let heading = timeline.pass_run(pass_run);
            if heading.has_declined
                && name.ends_with(&format!("{} in {}", heading.pass, heading.function))
                && let Some(index) = declined_in(timeline, pass_run)
                    .find(|&index| declined_name(timeline, pass_run, index) == *name)
            {
                return self.declined_in_trace_of(pass_run, index);
            }
        }
        Shown::Step(at)
    }
}
