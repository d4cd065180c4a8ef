//! `irstep check --with`

use super::conclude;
use crate::analysis::{Script, WholePrograms};
use crate::cli::scripts::ProgressLine;
use crate::cli::shared::Context;
use crate::cli::subject::Subject;
use crate::report::{Format, Narrator, Report};
use crate::session::Input;
use crate::text::words::count;
use crate::timeline::At;
use anyhow::{Result, bail, ensure};
use serde_json::json;
use std::sync::atomic::AtomicBool;

/// Has a script judge each step, and says whether all have passed.
pub fn check(
    subject: &Subject,
    mut input: Input,
    script: &Script,
    context: &Context,
    report: &mut Report,
) -> Result<bool> {
    match &mut input {
        Input::Compile(compile) => compile.zoom = true,
        Input::Ir(_) => {}
        _ => bail!(
            "--with needs whole programs, which a log does not hold; give `-- COMPILE`, or an IR file with -p"
        ),
    }
    let (never, line) = (AtomicBool::new(false), ProgressLine::new());
    line.show("finding the steps");
    let mut session = subject.session_of(input, context)?;
    let function = session.function().map(str::to_owned);
    let extension = subject
        .file
        .as_deref()
        .and_then(|file| file.extension()?.to_str());
    let dialect = subject.passes.request(context)?.dialect;
    let mut programs = match session.rewrites() {
        Some((rewrites, log)) => {
            WholePrograms::compiled(rewrites, log, dialect.map(|it| it.name()))
        }
        None => WholePrograms::Own(session.timeline().open(0).0, extension.unwrap_or_default()),
    };
    let verdict = programs.check(script, function.as_deref(), &never, &mut |activity| {
        line.show(activity)
    })?;
    line.clear();

    let unchecked = verdict.unchecked.iter();
    let mut unchecked: Vec<String> = unchecked
        .map(|(why, &steps)| format!("{}: {why}.", count(steps, "step")))
        .collect();
    ensure!(
        verdict.judged > 0 || unchecked.is_empty(),
        "nothing can be checked: {}",
        unchecked.join(" ")
    );
    let mut narrator = Narrator::new(session.sources().clone());
    let timeline = session.timeline();
    unchecked.extend(
        timeline
            .warning()
            .map(|warning| format!("Later steps: {warning}")),
    );
    let mut failure = None;
    if let Some((at, steps, outcome)) = &verdict.failure {
        let last = timeline.count_to(*at);
        let numbers = last + 1 - steps..=last;
        let which = match steps {
            1 => format!("step {last}"),
            _ => format!(
                "steps {} to {last}, which can only be judged together",
                numbers.start()
            ),
        };
        let message = format!(
            "the command {} on {which}",
            outcome.failure.as_deref().unwrap_or("fails")
        );
        conclude(report, false, &message)?;
        report.remarks(&outcome.output)?;
        if report.format() != Format::Json {
            for number in numbers {
                let at: At = timeline.nth(number)?;
                report.entry(&narrator.step(timeline, at, Some(number), report.wants()))?;
            }
        }
        failure = Some(json!({
            "step": last,
            "function": timeline.pass_run(at.pass_run).function,
            "message": message,
            "details": Vec::from_iter(outcome.output.lines()),
        }));
    } else if verdict.judged == 0 {
        conclude(report, true, "there is no step, so the command did not run")?;
    } else {
        conclude(
            report,
            true,
            &format!("the command passes on {}", count(verdict.judged, "step")),
        )?;
    }
    unchecked
        .iter()
        .try_for_each(|it| report.aside(&format!("Not checked: {it}")))?;
    report.json(&json!({
        "passed": failure.is_none(),
        "functions_changed": verdict.changed.len(),
        "functions_run": verdict.seen.len(),
        "steps_checked": verdict.judged,
        "not_checked": unchecked,
        "failure": failure,
    }))?;
    Ok(failure.is_none())
}
