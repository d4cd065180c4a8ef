//! The recorded steps alone as a timeline, for when they cannot be made again.

use super::excerpt::stage;
use crate::ir::ChangeKind;
use crate::report::{Entry, EntryKind};
use crate::timeline::{At, Chapter, Timeline, Trace};
use std::collections::BTreeMap;

/// Chapter 0 is the input, and each other one holds one step.
pub struct Recorded {
    chapters: Vec<Shown>,
    warning: String,
}

struct Shown {
    /// Where it was in the timeline that was recorded.
    at: At,
    run: usize,
    entry: Entry,
    trace: Option<Trace>,
}

impl Recorded {
    pub fn new(steps: &BTreeMap<At, Entry>, warning: String) -> Recorded {
        let input = Entry { pass: "input".into(), ..steps.get(&At::default()).cloned().unwrap_or_default() };
        let mut chapters = vec![Shown { at: At::default(), run: 0, entry: input, trace: None }];
        for (&at, entry) in steps.iter().filter(|(at, _)| at.step > 0) {
            let run = chapters
                .last()
                .map_or(0, |last| last.run + usize::from(last.run == 0 || last.entry.pass != entry.pass));
            chapters.push(Shown { at, run, entry: entry.clone(), trace: None });
        }
        Recorded { chapters, warning }
    }

    /// Where a place of the timeline that was recorded is in this one.
    pub fn place_of(&self, at: At) -> At {
        let chapter = self.chapters.partition_point(|shown| shown.at <= at) - 1;
        At { chapter, step: chapter.min(1) }
    }
}

impl Timeline for Recorded {
    fn chapter_count(&self) -> usize {
        self.chapters.len()
    }

    fn chapter(&self, index: usize) -> Chapter<'_> {
        let Shown { run, entry, .. } = &self.chapters[index];
        Chapter { run: *run, pass: &entry.pass, function: &entry.function, steps: Some(index.min(1)), remarks: "" }
    }

    fn open(&mut self, chapter: usize) -> (&mut Trace, usize) {
        let Shown { entry, trace, .. } = &mut self.chapters[chapter];
        (trace.get_or_insert_with(|| stage(entry, chapter > 0)), chapter.min(1))
    }

    fn sibling(&self, chapter: usize, _section: usize) -> usize {
        chapter
    }

    fn last_sibling(&self, chapter: usize) -> usize {
        chapter
    }

    fn is_inferred(&self) -> bool {
        self.chapters.iter().take(2).any(|shown| shown.entry.kind == EntryKind::Inferred)
    }

    fn recorded_changes(&self, at: At) -> Option<&[(ChangeKind, String)]> {
        Some(&self.chapters[at.chapter].entry.changes)
    }

    fn warning(&self) -> Option<String> {
        Some(self.warning.clone())
    }

    fn number(&self, at: At) -> Option<usize> {
        let number = if at.chapter == 0 { Some(0) } else { self.chapters[at.chapter].entry.number };
        number.map(|number| number.saturating_sub(usize::from(at.step == 0)))
    }
}
