//! The options and habits that commands share.

use super::console::Console;
use super::output::Output;

use crate::ir::{Dialect, NodeId, Origin, Store};
use crate::session::{Input, Registry, Request, Session, Skip};
use crate::text::Source;
use crate::text::words::{pick_function, visible};
use crate::timeline::{At, Timeline};
use anyhow::{Result, ensure};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::Arc;

/// What every command is given.
pub struct Context {
    pub console: Console,
    pub registry: &'static Registry,
    /// Whether the exit code is a finding. The command then goes on to it even if nobody reads the rest.
    pub is_judging: bool,
}

impl Context {
    /// Standard output. Flush it, so that a full disk or a closed pipe is noticed.
    pub fn out(&self) -> impl Write + use<> {
        BufWriter::with_capacity(
            64 << 10,
            Output {
                outlives_reader: self.is_judging,
            },
        )
    }

    /// The dialect that `--dialect` names, if it was given.
    pub fn dialect(&self, name: Option<&str>) -> Result<Option<&'static dyn Dialect>> {
        name.map(|name| self.registry.dialect(name)).transpose()
    }

    /// Says on standard error what users must know about a result.
    pub fn warn(&self, warning: &str) {
        self.tell(&format!("warning: {warning}"));
    }

    /// Writes a line to standard error. If that is closed, the exit code is all that is left to say.
    pub fn tell(&self, text: &str) {
        let _ = writeln!(io::stderr(), "{}", visible(text));
    }

    /// Says why a timeline ends early, if it does, and gives the exit code for that.
    pub fn verdict(&self, timeline: &dyn Timeline) -> ExitCode {
        let Some(warning) = timeline.warning() else {
            return ExitCode::SUCCESS;
        };
        self.warn(&warning);
        if timeline.pass_run(0).origin != Origin::Pass && !timeline.has_lost_input() {
            ExitCode::SUCCESS
        } else {
            ExitCode::FAILURE
        }
    }
}

/// How to read an IR file, and what to run on it.
#[derive(clap::Args)]
pub struct Passes {
    /// The passes to run: `pass[:option=value]...`, joined by commas, or `none` [default: all of the dialect's]
    #[arg(short = 'p', long, visible_alias = "passes", value_name = "PIPELINE")]
    pub pipeline: Option<String>,
    /// Veto a step by its number, or every use of a rule
    #[arg(long, value_name = "STEP|RULE", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// The IR, if it is not to be told from the content
    #[arg(long, value_name = "DIALECT")]
    pub dialect: Option<String>,
    /// Narrow to a function, by any unambiguous part of its name
    #[arg(short, long, value_name = "NAME")]
    pub function: Option<String>,
}

impl Passes {
    pub fn request(&self, context: &Context) -> Result<Request> {
        Ok(Request {
            dialect: context.dialect(self.dialect.as_deref())?,
            pipeline: self.pipeline.clone(),
            skips: self.skip.iter().map(Skip::from).collect(),
            registry: context.registry,
        })
    }

    /// The whole name of the function that `-f` names in a timeline, if it was given.
    pub fn function_of(&self, timeline: &mut dyn Timeline) -> Result<Option<String>> {
        self.function
            .as_ref()
            .map(|part| timeline.pick_function(part))
            .transpose()
    }

    /// The function that `-f` names in a program, if it was given.
    pub fn function_in(&self, dialect: &dyn Dialect, ir: &Store) -> Result<Option<NodeId>> {
        let Some(part) = &self.function else {
            return Ok(None);
        };
        let functions = dialect.named_functions(ir);
        let picked = pick_function(part, functions.iter().map(|(_, name)| name.as_str()))?;
        Ok(functions
            .iter()
            .find(|(_, name)| name == picked)
            .map(|&(function, _)| function))
    }
}

/// A step, as `--at` takes it.
#[derive(Clone, Copy)]
pub enum Step {
    Number(usize),
    Last,
}

impl FromStr for Step {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Step, &'static str> {
        if text == "last" {
            Ok(Step::Last)
        } else {
            text.parse()
                .map(Step::Number)
                .or(Err("expected a number or `last`"))
        }
    }
}

impl Step {
    pub fn find(self, timeline: &mut dyn Timeline) -> Result<At> {
        timeline.finish()?;
        match self {
            Step::Number(number) => timeline.nth(number),
            Step::Last => Ok(timeline.last()),
        }
    }
}

/// A file, and what to run on it.
#[derive(clap::Args)]
pub struct Subject {
    /// An IR file, a compiler's log, or `-` for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub passes: Passes,
}

impl Subject {
    /// The text of the file, for commands that need one program.
    pub fn source(&self) -> Result<Source> {
        Source::open(&self.file)
    }

    /// The file as a program, or as a log that is still being indexed. `--dialect` says that it is a program.
    pub fn input(&self) -> Result<Input> {
        let input = if self.passes.dialect.is_some() {
            Input::Ir(self.source()?)
        } else {
            Input::open(&self.file)?
        };
        let runs_nothing = self
            .passes
            .pipeline
            .as_deref()
            .is_none_or(|pipeline| pipeline == "none");
        let (name, what) = match &input {
            Input::Ir(_) => return Ok(input),
            Input::Log(log) => (log.name().to_owned(), "log"),
            Input::Transcript(_) => (self.file.display().to_string(), "recording"),
        };
        ensure!(
            runs_nothing && self.passes.skip.is_empty(),
            "{name} is a {what} of passes that have already run, so -p and --skip do not apply"
        );
        Ok(input)
    }

    /// A session on the file's whole timeline.
    pub fn session(&self, context: &Context) -> Result<Session> {
        self.session_of(self.input()?, context)
    }

    /// A session on the whole timeline of what the file holds.
    pub fn session_of(&self, input: Input, context: &Context) -> Result<Session> {
        let (request, never) = (self.passes.request(context)?, Arc::default());
        if let Input::Transcript(transcript) = input {
            let replay = transcript.replay(transcript.parts() - 1, context.registry, &never);
            replay.warning.inspect(|warning| context.warn(warning));
            return Ok(replay.opened.into_newest());
        }
        Session::of_input(input, Some(&self.file), request, never)?.completed()
    }
}
