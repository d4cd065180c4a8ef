//! The recorded steps alone as a timeline, for when they cannot be made again.

use super::Sided;
use super::excerpt::trace_of;
use super::transcript::Part;
use crate::ir::{ChangeKind, Origin};
use crate::report::RenderedStep;
use crate::timeline::{At, PassRun, Timeline, Trace};

/// Pass run 0 is the input, and each other one holds one step.
pub struct Recorded {
    pass_runs: Vec<Shown>,
    warning: String,
}

struct Shown {
    /// Where it was in the timeline that was recorded.
    place: Sided,
    run: usize,
    entry: RenderedStep,
    trace: Option<Trace>,
}

impl Recorded {
    pub fn new(part: &Part, warning: String) -> Recorded {
        let input = RenderedStep {
            pass: crate::ir::INPUT.into(),
            ..part
                .steps
                .get(&Sided::default())
                .map(|step| step.entry.clone())
                .unwrap_or_default()
        };
        let mut pass_runs = vec![Shown {
            place: Sided::default(),
            run: 0,
            entry: input,
            trace: None,
        }];
        for &place in part.steps.keys().filter(|(_, at)| at.step > 0) {
            let entry = part.entry(place);
            let run = pass_runs.last().map_or(0, |last| {
                last.run + usize::from(last.run == 0 || last.entry.pass != entry.pass)
            });
            pass_runs.push(Shown {
                place,
                run,
                entry,
                trace: None,
            });
        }
        Recorded { pass_runs, warning }
    }

    /// Where a place of the timeline that was recorded is in this one.
    pub fn place_of(&self, place: Sided) -> At {
        let pass_run = self.pass_runs.partition_point(|shown| shown.place <= place) - 1;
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
            is_library: false,
            is_translation: false,
            is_first_dump: false,
            origin: entry.origin,
            has_declined: false,
        }
    }

    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        let Shown { entry, trace, .. } = &mut self.pass_runs[pass_run];
        (
            trace.get_or_insert_with(|| trace_of(entry, pass_run > 0)),
            pass_run.min(1),
        )
    }

    fn pass_run_of_section(&self, pass_run: usize, _section: usize) -> usize {
        pass_run
    }

    fn last_of_trace(&self, pass_run: usize) -> usize {
        pass_run
    }

    fn recorded_changes(&self, at: At) -> Option<&[(ChangeKind, String)]> {
        Some(&self.pass_runs[at.pass_run].entry.changes)
    }

    fn warning(&self) -> Option<String> {
        Some(self.warning.clone())
    }

    /// Version 1 did not always store logs, so a missing log is normal. A missing program means that steps are lost.
    fn is_incomplete(&self) -> bool {
        self.pass_run(0).origin == Origin::Pass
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
