//! `irstep bisect`

use super::debug::Driver;
use super::log::Rendering;
use super::scripts::{ProgressLine, Timeout};
use super::shared::Context;
use super::subject::Subject;
use crate::analysis::{Bisection, Script};
use crate::compilers::{Compilation, Function};
use crate::ir::Origin;
use crate::report::{Format, Narrator, RenderedStep};
use crate::session::{Input, Session};
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::Debugger;
use crate::view::{Class, Line};
use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

/// Find the first rewrite after which a test fails, and open the debugger there
///
/// The test must fail with all optimisation and pass with none. Everything is built in a scratch folder.
/// -f names the function to look at first, and --skip leaves something out of every build.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  irstep bisect --test '{}' -- clang -O2 x.c
  irstep bisect --test '{} | diff - expected.txt' -- cargo build --release
  irstep bisect --test 'cc test.c {} -o /tmp/t && /tmp/t' -- clang -O2 -c library.c")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// A shell command that fails on a bad build. {} is what the compile makes or, for irstep's own passes, a file
    /// with the IR [default: the compiler does not crash]
    #[arg(long, value_name = "SCRIPT")]
    test: Option<String>,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    rendering: Rendering,
    #[command(flatten)]
    driver: Driver,
}

/// Where a bisection has ended.
struct Found {
    session: Session,
    /// The steps that may be at fault, in order. There are none if the dumps do not show the pass's work.
    steps: Vec<At>,
    /// The place to open.
    place: At,
    pass: String,
    function: String,
    /// A sentence on what was found.
    headline: String,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let Subject { passes, file, .. } = &self.subject;
        let script =
            (self.test.as_deref()).map(|test| Script::new(test, &["{}"], self.timeout.duration()));
        let script = script.transpose()?;
        let is_interactive =
            self.rendering.format.is_none() && self.driver.is_wanted(context, file.as_deref())?;
        let (never, line) = (AtomicBool::new(false), ProgressLine::new());
        let mut show = |activity: &str| line.show(activity);
        let mut search = Bisection::new(script.as_ref(), &never, &mut show);
        let mut found = match self.subject.input(context)? {
            Input::Compile(compile) => {
                let compilation = if compile.skips.is_empty() {
                    Compilation::start(&compile.command, &context.registry.compilers, &never)?
                } else {
                    // What `--skip` names is looked up in the dumps.
                    let session = self.subject.session_of(Input::Compile(compile), context)?;
                    session
                        .compiled()
                        .context("no compiler has run")?
                        .compilation
                        .clone()
                };
                let suspect = passes
                    .function
                    .as_deref()
                    .map(|part| compilation.pick_function(part));
                in_compile(
                    &compilation,
                    suspect.transpose()?,
                    &mut search,
                    !is_interactive,
                    context,
                )?
            }
            input @ Input::Ir(_) => {
                ensure!(
                    script.is_some(),
                    "give --test, with {{}} for a file that holds the IR"
                );
                in_own_passes(
                    self.subject.session_of(input, context)?,
                    file.as_deref(),
                    &mut search,
                )?
            }
            _ => bail!(
                "bisect runs the passes again, so it needs `-- COMPILE` or an IR file, and not their log"
            ),
        };
        line.clear();
        let doubt = search
            .doubt
            .map(|doubt| format!("The test is flaky, so this may be wrong: {doubt}."));
        let code = if doubt.is_some() {
            ExitCode::FAILURE
        } else {
            ExitCode::SUCCESS
        };
        if !is_interactive {
            self.print(&mut found, &search, context)?;
            doubt.inspect(|doubt| context.warn(doubt));
            return Ok(code);
        }
        let message = Vec::from_iter(doubt.into_iter().chain([found.headline])).join(" ");
        // It stays on the terminal when the debugger has gone.
        context.tell(&message);
        self.driver.run(context, "Opening", |look, cancelled| {
            let mut debugger = Debugger::new(found.session.cancelled_by(cancelled), look);
            debugger.start_at(found.place, &message)?;
            Ok(debugger)
        })?;
        Ok(code)
    }

    fn print(&self, found: &mut Found, search: &Bisection, context: &Context) -> Result<()> {
        let mut report = self.rendering.report(context, "bisect")?;
        let mut narrator = Narrator::new(found.session.sources().clone());
        let (timeline, wants) = (found.session.timeline(), report.wants());
        let entry = |&at: &At| {
            let number = timeline.count_to(at);
            narrator.step(timeline, at, Some(number), wants)
        };
        let entries: Vec<RenderedStep> = found.steps.iter().map(entry).collect();
        if report.format() == Format::Json {
            let unseen = RenderedStep {
                pass: found.pass.clone(),
                function: found.function.clone(),
                reason: Line::of(Class::Plain, &found.headline),
                origin: Origin::Compiler,
                ..RenderedStep::default()
            };
            let more = json!({
                "builds": search.builds,
                "tests": search.tests,
                "confirmed": search.doubt.is_none(),
                "steps": entries.len(),
                "failure": search.outcome.failure,
            });
            report.json_of(entries.first().unwrap_or(&unseen), &more)?;
        } else {
            report.paragraph(&Line::of(Class::Plain, &found.headline))?;
            report.remarks(&search.outcome.output)?;
            entries.iter().try_for_each(|entry| report.entry(entry))?;
            report.aside(&format!(
                "Found in {} and {}.",
                count(search.builds, "build"),
                count(search.tests, "test run")
            ))?;
        }
        Ok(report.finish()?)
    }
}

/// What goes wrong, as in "the test exits with 1".
fn symptom(search: &Bisection) -> String {
    let subject = if search.tests > 0 {
        "the test"
    } else {
        "the compiler"
    };
    format!(
        "{subject} {}",
        search.outcome.failure.as_deref().unwrap_or("fails")
    )
}

fn elsewhere(suspect: &str) -> String {
    format!(" So the failure does not start in {suspect}.")
}

fn in_own_passes(
    mut session: Session,
    file: Option<&Path>,
    search: &mut Bisection,
) -> Result<Found> {
    let name = file
        .and_then(Path::file_name)
        .map_or("program".into(), |name| name.to_string_lossy());
    let suspect = session.function().map(str::to_owned);
    // The step may be in any function.
    session.narrow(None)?;
    let timeline = session.timeline();
    let numbers = search.of_trace(timeline.open(0).0, &name)?;
    let steps: Vec<At> = numbers.map(|number| timeline.place(0, number)).collect();
    let place = *steps.first().context("no step is at fault")?;
    let surprise = suspect.filter(|suspect| !timeline.is_about(place, suspect));
    let surprise = surprise.as_deref().map(elsewhere).unwrap_or_default();
    let heading = timeline.pass_run(place.pass_run);
    let what = match steps.len() {
        1 => "this step".to_owned(),
        steps => format!("these {steps} steps, which make one rewrite,"),
    };
    Ok(Found {
        headline: format!(
            "After {what} of {}, {}.{surprise}",
            heading.pass,
            symptom(search)
        ),
        pass: heading.pass.to_owned(),
        function: heading.function.to_owned(),
        session,
        steps,
        place,
    })
}

/// `is_numbered` asks for the step numbers that `log --zoom` gives.
fn in_compile(
    compilation: &Compilation,
    suspect: Option<&Function>,
    search: &mut Bisection,
    is_numbered: bool,
    context: &Context,
) -> Result<Found> {
    let culprit = search.of_compilation(compilation, suspect)?;
    search.tell("finding the step");
    let (mut session, at) = Session::of_culprit(compilation, &culprit, context.registry)?;
    let mut pass = culprit.run.pass().to_owned();
    let mut function = culprit
        .function
        .as_ref()
        .map_or(String::new(), |it| it.name.clone());
    let mut steps = Vec::new();
    if let Some(at) = at {
        let earlier = if is_numbered { 1..at.pass_run } else { 0..0 };
        for pass_run in earlier {
            session.zoom_into(pass_run, usize::MAX)?;
        }
        let timeline = session.timeline();
        let all = if at.step > 0 {
            at.step..=at.step
        } else {
            1..=timeline.steps_in(at.pass_run)
        };
        steps.extend(all.map(|step| At { step, ..at }));
        let heading = timeline.pass_run(at.pass_run);
        (pass, function) = (heading.pass.to_owned(), heading.function.to_owned());
    }
    let is_exact = at.is_some_and(|at| at.step > 0) && matches!(culprit.candidate, Some((1.., _)));
    let is_wider = !is_exact
        && culprit.run.symbol().is_none()
        && (steps.is_empty() || compilation.functions().len() > 1);
    let run = if function.is_empty() || is_wider {
        pass.clone()
    } else {
        format!("{pass} on {function}")
    };
    let symptom = symptom(search);
    let mut headline = match (at, culprit.candidate) {
        (Some(At { step: 1.., .. }), _) => format!("After this rewrite by {run}, {symptom}."),
        (_, Some((count @ 1.., total))) => {
            format!("After candidate {count} of {total} in {run}, {symptom}.")
        }
        _ => format!(
            "After {run}, which is optional pass run {}, {symptom}.",
            culprit.run.number
        ),
    };
    match steps.len() {
        0 => headline += " The dumps do not show what it did.",
        1 => {}
        steps => headline += &format!(" Any of its {steps} steps may be at fault."),
    }
    if is_wider && !steps.is_empty() {
        headline += &format!(" It may also have changed other functions than {function}.");
    }
    if let Some(suspect) = suspect.filter(|suspect| suspect.name != function && !is_wider) {
        headline += &elsewhere(&suspect.name);
    }
    if let Some(obstacle) = &search.obstacle {
        headline += &format!(" It could not be stopped part-way: {obstacle}.");
    }
    let place = steps
        .first()
        .copied()
        .or(at)
        .unwrap_or_else(|| session.timeline().last());
    Ok(Found {
        session,
        steps,
        place,
        pass,
        function,
        headline,
    })
}
