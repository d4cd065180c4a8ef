//! `irstep check`

use super::log::Rendering;
use super::shared::{Context, Subject};
use crate::input::{Input, Source};
use crate::inquiry::{Checker, Failure};
use crate::ir::{Change, Role};
use crate::report::Report;
use crate::timeline::{Span, Timeline, Trace, require_valid};
use crate::transcript::Transcript;
use crate::view::{Class, Line};
use crate::words::count;
use anyhow::{Context as _, Result, bail};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

/// Verify and run the IR after every step, and show the first step that breaks it
///
/// On a recorded .irstep file, say whether today's passes still give its steps.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Check after every single step however large the program is, where otherwise steps are sampled and bisected
    #[arg(long)]
    thorough: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let input = self.subject.input()?;
        let mut report = Rendering::default().report(context, "check")?;
        let has_passed = match input {
            Input::Ir(source) => self.check_program(context, &source, &mut report)?,
            Input::Transcript(transcript) => check_transcript(context, &transcript, &mut report)?,
            Input::Log(log) => {
                bail!("{} is a compiler's log, and check runs irstep's own passes on one program", log.name())
            }
        };
        report.finish()?;
        Ok(if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn check_program(&self, context: &Context, source: &Source, report: &mut Report) -> Result<bool> {
        let (request, never) = (self.subject.passes.request(context), AtomicBool::new(false));
        let mut trace = request.read(source)?;
        request.plan(trace.dialect())?;
        let function = self.subject.passes.function_in(trace.dialect(), trace.ir())?;
        if require_valid(source, &trace).is_ok() {
            trace = request.run(trace, &never)?;
        }
        let checker =
            Checker { function, budget: Checker::default().budget.filter(|_| !self.thorough), ..Checker::default() };
        let verdict = checker.check(&mut trace, &never).context("the check was cancelled")?;
        match verdict.failures.first() {
            Some(failure) => show_failure(failure, source, &mut trace, report)?,
            None if verdict.checked.is_empty() => {
                bail!("nothing can be checked: irstep neither verifies nor runs {}", trace.dialect().name())
            }
            None => report.paragraph(
                &Line::of(Class::Strong, "ok")
                    .and(Class::Plain, &format!(": no fault in the input or its {}", count(trace.len(), "step"))),
            )?,
        }
        report.code(
            &verdict
                .coverage()
                .iter()
                .flat_map(|line| line.hang(context.console.width().unwrap_or(usize::MAX).saturating_sub(2), 4))
                .collect::<Vec<_>>(),
        )?;
        Ok(verdict.failures.is_empty())
    }
}

fn show_failure(failure: &Failure, source: &Source, trace: &mut Trace, report: &mut Report) -> Result<()> {
    let function = failure.functions.first().map(|name| format!(", in {name}")).unwrap_or_default();
    report.paragraph(
        &Line::of(Class::Error, "failed").and(Class::Plain, &format!(": {}{function}", failure.headline())),
    )?;
    if failure.step == 0 && !failure.faults().is_empty() {
        let placed = failure
            .faults()
            .iter()
            .take(10)
            .map(|fault| source.error(Source::offset(trace.ir(), fault.node).unwrap_or(0), &fault.message));
        return Ok(placed.into_iter().try_for_each(|error| report.remarks(&error.to_string()))?);
    }
    report.code(&failure.details())?;
    if let Some(fault) = failure.faults().first() {
        let points: Vec<Change> = std::iter::once(Change::noted(fault.node, Role::Obstruction))
            .chain(fault.related.map(|node| Change::noted(node, Role::Definition)))
            .collect();
        report.diff(Span { changes: &points, ..trace.span(failure.step, failure.step) })?;
    }
    if failure.step > 0 {
        let timeline: &mut dyn Timeline = trace;
        let at = timeline.place(0, failure.step);
        report.step(timeline, at, Some(failure.step))?;
    }
    Ok(())
}

fn check_transcript(context: &Context, transcript: &Transcript, report: &mut Report) -> Result<bool> {
    let agreement = transcript.check(context.extra_passes)?;
    let recorded = count(agreement.steps, "recorded step");
    let (class, word, rest) = match agreement.differences.len() {
        0 => (Class::Strong, "ok", format!(": today's passes still give the {recorded}")),
        differences => (Class::Error, "failed", format!(": {} from the {recorded}", count(differences, "difference"))),
    };
    report.paragraph(&Line::of(class, word).and(Class::Plain, &rest))?;
    agreement.differences.iter().try_for_each(|sentence| report.paragraph(&Line::of(Class::Plain, sentence)))?;
    Ok(agreement.differences.is_empty())
}
