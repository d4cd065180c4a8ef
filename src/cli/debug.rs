//! `irstep [FILE]`: the debugger.

use super::log::{self, Rendering};
use super::shared::{Context, Step};
use super::subject::{Subject, is_piped};
use crate::report::Selection;
use crate::session::recording::{Recorder, is_same_file};
use crate::session::{Compile, Input, Scope};
use crate::text::{Source, paste};
use crate::tui::{self, Debugger, Look};
use anyhow::{Context as _, Result, ensure};
use ratatui::layout::Size;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Start at this step, or at the `last`
    #[arg(long, value_name = "STEP")]
    at: Option<Step>,
    #[command(flatten)]
    driver: Driver,
}

/// How a debugging session is driven and recorded.
#[derive(clap::Args)]
pub struct Driver {
    /// Run the `:` commands in a file, one a line, without a terminal, and print the last screen
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// The screen's size under --script
    #[arg(long, value_name = "COLUMNSxROWS", default_value = "120x32", value_parser = size, requires = "script")]
    size: Size,
    /// Record the session: .irstep, .md, .html, .cast or .svg
    #[arg(long, value_name = "OUT")]
    record: Option<PathBuf>,
    /// Let --record replace a file that exists
    #[arg(long, requires = "record")]
    force: bool,
}

fn size(text: &str) -> Result<Size> {
    let (width, height) = text.split_once('x').context("write it as 120x32")?;
    Ok(tui::drawable(width.parse()?, height.parse()?))
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let Args {
            subject,
            at,
            driver,
        } = self;
        let has_pipe = is_piped() && driver.script.as_deref() != Some(Path::new("-"));
        let is_given = subject.file.is_some() || !subject.compile.is_empty() || has_pipe;
        let title = subject.title();
        if !driver.is_wanted(context, subject.file.as_deref())? {
            if !is_given {
                return list_examples(context);
            }
            let mut session = subject.session(context)?;
            let from = at
                .map(|step| step.find(session.timeline()))
                .transpose()?
                .unwrap_or_default();
            let selection = Selection {
                from,
                folds: true,
                ..Selection::default()
            };
            return log::print(
                context,
                &mut session,
                selection,
                &Rendering::default(),
                &title,
            );
        }
        let activity = match subject.command(context)? {
            Some(command) => format!("Running {command}"),
            None if is_given => format!("Reading {title}"),
            None => "Reading the examples".to_owned(),
        };
        driver.run(context, &activity, |look, cancelled| {
            let mut debugger = if is_given {
                open(
                    &subject,
                    at.is_some(),
                    driver.is_asked_for(),
                    context,
                    look,
                    cancelled,
                )?
            } else {
                Debugger::open_examples(context.registry, look, cancelled)?
            };
            match at {
                Some(Step::Number(number)) => debugger.goto(number)?,
                Some(Step::Last) => debugger.start_at_end()?,
                None => {}
            }
            Ok(debugger)
        })
    }
}

/// `is_numbered` says that a step is asked for by the number that `irstep log` gives it.
fn open(
    subject: &Subject,
    is_numbered: bool,
    is_scripted: bool,
    context: &Context,
    look: Look,
    cancelled: Arc<AtomicBool>,
) -> Result<Debugger> {
    let mut input = subject.input(context)?;
    let mut function = subject.passes.function.as_deref();
    if let Input::Compile(Compile {
        scope,
        zoom,
        skips,
        defers,
        ..
    }) = &mut input
    {
        function = None;
        // The debugger asks for rewrites as the user gets to them, unless a number must fit.
        *zoom &= subject.zoom || is_numbered || !skips.is_empty();
        *defers = !is_numbered && !is_scripted;
        if *scope == Scope::All && !is_numbered {
            *scope = Scope::Undecided;
        }
    }
    let request = subject.passes.request(context)?;
    let mut debugger =
        Debugger::open_input(input, subject.file.as_deref(), request, look, cancelled)?;
    if let Some(function) = function {
        debugger.only(function)?;
    }
    Ok(debugger)
}

fn read_script(path: &Path) -> Result<Source> {
    let text = if path == Path::new("-") {
        io::read_to_string(io::stdin())?
    } else {
        std::fs::read_to_string(path)?
    };
    paste::refuse_carriage_returns(&text)?;
    Ok(Source::new(&path.display().to_string(), &text))
}

fn list_examples(context: &Context) -> Result<ExitCode> {
    let mut out = context.out();
    writeln!(out, "On a terminal, irstep offers these examples:")?;
    let examples = &context.registry.examples;
    let widths = examples.iter().map(|example| example.name.len());
    let width = widths.max().unwrap_or(0);
    for example in examples {
        writeln!(out, "  {:width$}  {}", example.name, example.about)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

impl Driver {
    /// Whether a script or a recording asks for a session, where a command would otherwise print a report.
    pub fn is_asked_for(&self) -> bool {
        self.script.is_some() || self.record.is_some()
    }

    /// Whether there is a terminal or a script to run a session with. It fails if that could not be recorded as asked.
    pub fn is_wanted<'a>(
        &'a self,
        context: &Context,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Result<bool> {
        let is_wanted = self.script.is_some() || context.console.is_interactive();
        if let Some(path) = &self.record {
            ensure!(is_wanted, "--record needs a terminal or --script");
            let mut inputs = inputs.into_iter().chain(self.script.as_deref());
            ensure!(
                !inputs.any(|input| is_same_file(input, path)),
                "{} is an input, so it is not recorded over",
                path.display()
            );
            Recorder::check(path, self.force)?;
        }
        Ok(is_wanted)
    }

    /// Opens a debugger, and runs it on the terminal or through the script.
    pub fn run(
        &self,
        context: &Context,
        activity: &str,
        open: impl FnOnce(Look, Arc<AtomicBool>) -> Result<Debugger> + Send,
    ) -> Result<ExitCode> {
        let console = &context.console;
        let open = |look, cancelled| {
            let mut debugger = open(look, cancelled)?;
            if let Some(warning) = context.first_held() {
                debugger.complain(&anyhow::Error::msg(warning));
            }
            if self.script.is_some() {
                debugger.settle()?;
            }
            if let Some(path) = &self.record {
                debugger.record(path, self.force)?;
            }
            Ok(debugger)
        };
        let Some(script) = &self.script else {
            let look = Look {
                palette: console.palette(),
                ascii: console.ascii,
                ..Look::default()
            };
            let interact = || super::signals::leave_to(|| tui::interact(look, activity, open));
            return context.holding_messages(interact);
        };
        let script =
            read_script(script).with_context(|| format!("cannot read {}", script.display()))?;
        let mut debugger = open(
            Look {
                palette: console.recorded_palette(),
                ascii: console.ascii,
                size: self.size,
            },
            Arc::default(),
        )?;
        let followed = debugger.follow(&script);
        let screen = debugger.screen();
        let ended = if followed.is_ok() {
            debugger.finish()
        } else {
            debugger.abandon()
        };
        ended.and(followed)?;
        context.print(screen)?;
        Ok(ExitCode::SUCCESS)
    }
}
