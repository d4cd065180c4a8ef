//! The recorded steps alone as a timeline, for when they cannot be made again.

use super::excerpt::stage;
use crate::ir::ChangeKind;
use crate::report::{Entry, EntryKind};
use crate::timeline::{At, PassRun, Timeline, Trace};
use std::collections::BTreeMap;

/// Pass run 0 is the input, and each other one holds one step.
pub struct Recorded {
    pass_runs: Vec<Shown>,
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
        let input = Entry {
            pass: "input".into(),
            ..steps.get(&At::default()).cloned().unwrap_or_default()
        };
        let mut pass_runs = vec![Shown {
            at: At::default(),
            run: 0,
            entry: input,
            trace: None,
        }];
        for (&at, entry) in steps.iter().filter(|(at, _)| at.step > 0) {
            let run = pass_runs.last().map_or(0, |last| {
                last.run + usize::from(last.run == 0 || last.entry.pass != entry.pass)
            });
            pass_runs.push(Shown {
                at,
                run,
                entry: entry.clone(),
                trace: None,
            });
        }
        Recorded { pass_runs, warning }
    }

    /// Where a place of the timeline that was recorded is in this one.
    pub fn place_of(&self, at: At) -> At {
        let pass_run = self.pass_runs.partition_point(|shown| shown.at <= at) - 1;
        At {
            pass_run,
            step: pass_run.min(1),
        }
    }
}

impl Timeline for Recorded {
    fn pass_run_count(&self) -> usize {
        self.pass_runs.len()
    }

    fn pass_run(&self, index: usize) -> PassRun<'_> {
        let Shown { run, entry, .. } = &self.pass_runs[index];
        PassRun {
            run: *run,
            pass: &entry.pass,
            function: &entry.function,
            steps: Some(index.min(1)),
            remarks: "",
        }
    }

    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        let Shown { entry, trace, .. } = &mut self.pass_runs[pass_run];
        (
            trace.get_or_insert_with(|| stage(entry, pass_run > 0)),
            pass_run.min(1),
        )
    }

    fn sibling(&self, pass_run: usize, _section: usize) -> usize {
        pass_run
    }

    fn last_sibling(&self, pass_run: usize) -> usize {
        pass_run
    }

    fn is_inferred(&self) -> bool {
        self.pass_runs
            .iter()
            .take(2)
            .any(|shown| shown.entry.kind == EntryKind::Inferred)
    }

    fn recorded_changes(&self, at: At) -> Option<&[(ChangeKind, String)]> {
        Some(&self.pass_runs[at.pass_run].entry.changes)
    }

    fn warning(&self) -> Option<String> {
        Some(self.warning.clone())
    }

    fn number(&self, at: At) -> Option<usize> {
        let number = if at.pass_run == 0 {
            Some(0)
        } else {
            self.pass_runs[at.pass_run].entry.number
        };
        number.map(|number| number.saturating_sub(usize::from(at.step == 0)))
    }
}
