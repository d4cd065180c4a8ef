//! A whole timeline as a document.

use super::ahead::Ahead;
use super::{Format, Narrator, Report};
use crate::logs::UNATTRIBUTED;
use crate::text::words::{count, some_of};
use crate::timeline::{At, PassRun, Timeline};
use crate::view::Sources;
use compact_str::CompactString;
use std::io;

/// How many of the passes that changed nothing are named in one line.
const NAMED_PASSES: usize = 4;

/// What a log lists.
#[derive(Clone, Copy, Default)]
pub struct Selection<'a> {
    /// The one function to list, by its whole name.
    pub function: Option<&'a str>,
    /// The first step to list.
    pub from: At,
    /// Whether to list declined rewrites among the steps.
    pub declined: bool,
    /// Whether to list nothing else.
    pub omits_steps: bool,
    /// Whether to count bookkeeping steps in one line, where the format is for people to read.
    pub folds: bool,
    /// Where to find the source lines of the steps.
    pub sources: Option<&'a Sources>,
}

/// Lists a timeline's steps under their passes and functions. Passes that changed nothing take one line together.
pub fn write_log(
    report: &mut Report,
    timeline: &mut dyn Timeline,
    selection: Selection,
) -> io::Result<()> {
    if selection.omits_steps {
        return write_declined(report, timeline, selection);
    }
    let is_listed = |timeline: &mut dyn Timeline, pass_run, step| {
        selection
            .function
            .is_none_or(|function| timeline.is_about(At { pass_run, step }, function))
    };
    let end = (0..timeline.pass_run_count())
        .rfind(|&pass_run| is_listed(timeline, pass_run, 0))
        .map_or(0, |last| last + 1);
    let sources = selection.sources.cloned().unwrap_or_default();
    let mut ahead = None;
    if timeline.is_one_trace() && selection.function.is_none() && selection.from == At::default() {
        ahead = Ahead::start(timeline.open(0).0, report, &sources);
    }
    let (mut idle, mut narrator) = (Idle::default(), Narrator::in_order(sources));
    let folds = selection.folds && !matches!(report.format(), Format::Json | Format::Oneline);
    let mut has_listed = false;
    for pass_run in 0..end {
        // A log that reads ahead counts the steps of the pass runs that are not listed as it passes them.
        let steps = timeline.steps_in(pass_run);
        if pass_run < selection.from.pass_run || !is_listed(timeline, pass_run, 0) {
            continue;
        }
        // Opening the unchanged pass runs of a log would be all of the work.
        let mut declined = 0..0;
        if selection.declined && timeline.pass_run(pass_run).has_declined {
            let (trace, section) = timeline.open(pass_run);
            declined = trace.journal().sections()[section].declined.clone();
        }
        let has_steps = (1..=steps).any(|step| is_listed(timeline, pass_run, step));
        let heading = timeline.pass_run(pass_run);
        let is_translation = heading.is_translation && !heading.is_input();
        if !has_steps && !is_translation && declined.is_empty() && heading.remarks.is_empty() {
            // A log has such a pass run wherever it first shows a function before a pass.
            if !heading.is_input() {
                idle.add(heading);
            }
            continue;
        }
        idle.end(report, Some(heading.run))?;
        has_listed = true;
        report.pass_run(heading.pass, heading.function)?;
        report.remarks(heading.remarks)?;
        if is_translation {
            report.aside("From here on, the function is in another IR.")?;
        }
        let (is_library, mut folded) = (
            heading.is_library && selection.function.is_none(),
            Vec::new(),
        );
        for step in 0..=steps {
            if step > 0
                && (At { pass_run, step }) >= selection.from
                && is_listed(timeline, pass_run, step)
            {
                let at = At { pass_run, step };
                let (trace, index) = timeline.locate(at);
                if folds && (is_library || trace.is_bookkeeping(index)) {
                    folded.push(trace.rule_name(index).to_owned());
                } else {
                    let number = timeline.count_to(at);
                    match ahead.as_mut().and_then(|ahead| ahead.step(number)) {
                        Some(text) => report.written_step(text)?,
                        None => report.entry(&narrator.step(
                            timeline,
                            at,
                            Some(number),
                            report.wants(),
                        ))?,
                    }
                }
            }
            while !declined.is_empty() {
                let (trace, done) = timeline.locate(At { pass_run, step });
                if trace.journal().declined()[declined.start].after as usize > done {
                    break;
                }
                report.entry(&narrator.declined(
                    timeline,
                    pass_run,
                    declined.start,
                    report.wants(),
                ))?;
                declined.start += 1;
            }
        }
        if !folded.is_empty() {
            report.aside(&fold(folded, is_library))?;
        }
    }
    if !has_listed && idle.runs.is_empty() {
        return report.aside("No steps.");
    }
    idle.end(report, None)
}

/// Lists only the declined rewrites, under their passes and functions.
fn write_declined(
    report: &mut Report,
    timeline: &mut dyn Timeline,
    selection: Selection,
) -> io::Result<()> {
    let mut narrator = Narrator::new(selection.sources.cloned().unwrap_or_default());
    let mut has_listed = false;
    for pass_run in 0..timeline.pass_run_count() {
        if !timeline.pass_run(pass_run).has_declined
            || selection
                .function
                .is_some_and(|it| !timeline.is_about(At::start(pass_run), it))
        {
            continue;
        }
        let (trace, section) = timeline.open(pass_run);
        let declined = trace.journal().sections()[section].declined.clone();
        if !declined.is_empty() {
            let heading = timeline.pass_run(pass_run);
            report.pass_run(heading.pass, heading.function)?;
            has_listed = true;
        }
        for index in declined {
            report.entry(&narrator.declined(timeline, pass_run, index, report.wants()))?;
        }
    }
    match has_listed {
        true => Ok(()),
        false => report.aside("No rewrite was declined."),
    }
}

/// The line that stands for some steps, given their rules.
fn fold(mut rules: Vec<String>, is_library: bool) -> String {
    let steps = match is_library {
        true => format!("{} in a library's function", count(rules.len(), "step")),
        false => count(rules.len(), "bookkeeping step"),
    };
    rules.sort_unstable();
    rules.dedup();
    format!(
        "Hidden: {steps} ({}). --bookkeeping lists them.",
        some_of(&rules)
    )
}

/// The runs of passes that have shown no change since the last step.
#[derive(Default)]
struct Idle {
    runs: Vec<IdleRun>,
    /// The run that has last shown one. The input is run 0.
    busy: usize,
}

struct IdleRun {
    run: usize,
    pass: CompactString,
    /// Whether it may have changed a function that was not dumped before it.
    is_unknown: bool,
}

impl Idle {
    fn add(&mut self, heading: PassRun) {
        match self.runs.last_mut() {
            _ if heading.pass == UNATTRIBUTED => {}
            Some(last) if last.run == heading.run => last.is_unknown |= heading.is_first_dump,
            None if heading.run == self.busy && !heading.is_first_dump => {}
            _ => self.runs.push(IdleRun {
                run: heading.run,
                pass: heading.pass.into(),
                is_unknown: heading.is_first_dump,
            }),
        }
    }

    /// Says what was idle, before a pass run of the run `next`.
    fn end(&mut self, report: &mut Report, next: Option<usize>) -> io::Result<()> {
        // The last pass does not count if it goes on to change another function.
        self.runs
            .pop_if(|last| Some(last.run) == next && !last.is_unknown);
        self.busy = next.unwrap_or(0);
        for runs in std::mem::take(&mut self.runs).chunk_by(|a, b| a.is_unknown == b.is_unknown) {
            let named = runs.iter().take(NAMED_PASSES).map(|run| &run.pass);
            let mut passes = itertools::join(named, ", ");
            if let more @ 1.. = runs.len().saturating_sub(NAMED_PASSES) {
                passes += &format!(" and {}", count(more, "more pass"));
            }
            report.aside(&match runs[0].is_unknown {
                true => format!("No dump comes before {passes}, so any change there is not shown."),
                false => format!("No change by {passes}."),
            })?;
        }
        Ok(())
    }
}
