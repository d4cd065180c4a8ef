//! `irstep check`

mod with;

use super::log::Rendering;
use super::scripts::Timeout;
use super::shared::Context;
use super::subject::Subject;
use crate::analysis::{Checker, Failure, Script, Verdict};
use crate::ir::{Change, Role};
use crate::report::{Format, Report};
use crate::session::recording::Transcript;
use crate::session::{Input, fault_error, require_valid};
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::{Span, Timeline, Trace};
use crate::view::{Class, Line};
use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use std::io;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

/// How many faults of the input are shown in its text.
const PLACED_FAULTS: usize = 10;

/// Verify and run the IR after every step, and show the first step that breaks it
///
/// On a recorded .irstep file, say whether today's passes still give its steps.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Check every step. Without this, only a sample of a large program's steps is checked
    #[arg(long)]
    thorough: bool,
    /// Judge each step with a shell command instead. {before} and {after} in it are files with the whole program.
    /// Of a compile with several IRs it gets the first, or the one that --dialect names
    #[arg(long, value_name = "SCRIPT", conflicts_with = "thorough")]
    with: Option<String>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    rendering: Rendering,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let input = self.subject.input(context)?;
        let mut report = self.rendering.report(context, "check")?;
        let has_passed = match input {
            input if let Some(command) = &self.with => {
                let script =
                    Script::new(command, &["{before}", "{after}"], self.timeout.duration())?;
                with::check(&self.subject, input, &script, context, &mut report)?
            }
            Input::Ir(source) => self.check_program(context, &source, &mut report)?,
            Input::Transcript(transcript) => check_transcript(context, &transcript, &mut report)?,
            Input::Compile(_) => bail!(
                "irstep has no interpreter for a compiler's IR; give a command that judges each step to --with"
            ),
            Input::Log(log) => {
                bail!(
                    "{} is a compiler's log, and check runs irstep's own passes on one program",
                    log.name()
                )
            }
        };
        report.finish()?;
        Ok(if has_passed {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        })
    }

    fn check_program(
        &self,
        context: &Context,
        source: &Source,
        report: &mut Report,
    ) -> Result<bool> {
        let request = self.subject.passes.request(context)?;
        let never = AtomicBool::new(false);
        let mut trace = request.read(source)?;
        request.plan(trace.dialect())?;
        let function = self
            .subject
            .passes
            .function_in(trace.dialect(), trace.ir())?;
        if require_valid(source, &trace).is_ok() {
            trace = request.run(trace, &never)?;
        }
        let checker = Checker {
            function,
            budget: if self.thorough {
                None
            } else {
                Checker::default().budget
            },
            ..Checker::default()
        };
        let verdict = checker
            .check(&mut trace, &never)
            .context("the check was cancelled")?;
        match verdict.failures.first() {
            Some(_) if report.format() == Format::Json => {}
            Some(failure) => show_failure(failure, source, &mut trace, report)?,
            None if verdict.checked.is_empty() => {
                bail!(
                    "nothing can be checked: irstep neither verifies nor runs {}",
                    trace.dialect().name()
                )
            }
            None => conclude(
                report,
                true,
                &format!(
                    "no fault in the input or its {}",
                    count(trace.len(), "step")
                ),
            )?,
        }
        let width = context
            .console
            .width()
            .map_or(usize::MAX, |width| width - 2);
        report.code(
            &verdict
                .coverage()
                .iter()
                .flat_map(|line| line.hang(width, 4))
                .collect::<Vec<_>>(),
        )?;
        report.json(&verdict_json(&verdict))?;
        Ok(verdict.failures.is_empty())
    }
}

fn verdict_json(verdict: &Verdict) -> serde_json::Value {
    let failure = verdict.failures.first().map(|failure| {
        let details = failure.details().into_iter();
        let details = Vec::from_iter(details.map(|line| line.to_string().trim().to_owned()));
        json!({
            "step": failure.step,
            "function": failure.functions.first(),
            "message": failure.headline(),
            "details": details,
        })
    });
    json!({
        "passed": failure.is_none(),
        "functions_changed": verdict.functions_changed,
        "functions_run": verdict.functions_run,
        "checked": verdict.checked,
        "not_checked": verdict.unchecked,
        "failure": failure,
    })
}

fn show_failure(
    failure: &Failure,
    source: &Source,
    trace: &mut Trace,
    report: &mut Report,
) -> Result<()> {
    let function = failure
        .functions
        .first()
        .map(|name| format!(", in {name}"))
        .unwrap_or_default();
    conclude(report, false, &format!("{}{function}", failure.headline()))?;
    if failure.step == 0 && !failure.faults().is_empty() {
        let placed = |fault| fault_error(source, trace.ir(), fault).to_string();
        return Ok(failure
            .faults()
            .iter()
            .take(PLACED_FAULTS)
            .try_for_each(|fault| report.remarks(&placed(fault)))?);
    }
    report.code(&failure.details())?;
    if let Some(fault) = failure.faults().first() {
        let points: Vec<Change> = std::iter::once(Change::noted(fault.node, Role::Obstruction))
            .chain(
                fault
                    .related
                    .map(|node| Change::noted(node, Role::Definition)),
            )
            .collect();
        report.diff(Span {
            changes: &points,
            ..trace.span(failure.step, failure.step)
        })?;
    }
    if failure.step > 0 {
        let timeline: &mut dyn Timeline = trace;
        let at = timeline.place(0, failure.step);
        report.step(timeline, at, Some(failure.step))?;
    }
    Ok(())
}

fn check_transcript(
    context: &Context,
    transcript: &Transcript,
    report: &mut Report,
) -> Result<bool> {
    let agreement = transcript.check(context.registry)?;
    ensure!(
        agreement.steps > 0 || !agreement.differences.is_empty(),
        "the recording holds no step to check"
    );
    let recorded = count(agreement.steps, "recorded step");
    match agreement.differences.len() {
        0 => conclude(
            report,
            true,
            &format!("today's passes still give the {recorded}"),
        )?,
        differences => conclude(
            report,
            false,
            &format!("{} from the {recorded}", count(differences, "difference")),
        )?,
    }
    agreement
        .differences
        .iter()
        .try_for_each(|sentence| report.paragraph(&Line::of(Class::Plain, sentence)))?;
    let passed = agreement.differences.is_empty();
    report.json(&json!({
        "passed": passed,
        "functions_changed": 0,
        "functions_run": 0,
        "not_checked": ["Well-formedness and behaviour: only the steps of a recording are compared."],
        "recorded_steps": agreement.steps,
        "differences": agreement.differences,
    }))?;
    Ok(passed)
}

fn conclude(report: &mut Report, has_passed: bool, sentence: &str) -> io::Result<()> {
    let word = if has_passed {
        Line::of(Class::Strong, "ok")
    } else {
        Line::of(Class::Error, "failed")
    };
    report.paragraph(&word.and(Class::Plain, &format!(": {sentence}")))
}
