//! The options and habits that commands share.

use super::console::Console;
use super::output::Output;
use crate::dialects;
use crate::ir::{Dialect, NodeId, Pass, Store};
use crate::session::Input;
use crate::text::Source;
use crate::text::words::{pick_function, visible};
use crate::timeline::{At, Request, Timeline};
use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::str::FromStr;

/// What every command is given.
pub struct Context {
    pub console: Console,
    pub extra_passes: &'static [&'static Pass],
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
        if timeline.is_inferred() {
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
    #[arg(long, value_parser = dialect_parser())]
    pub dialect: Option<&'static dyn Dialect>,
    /// Narrow to a function, by any unambiguous part of its name
    #[arg(short, long, value_name = "NAME")]
    pub function: Option<String>,
}

pub fn dialect_parser() -> impl TypedValueParser<Value = &'static dyn Dialect> {
    PossibleValuesParser::new(dialects::all().map(Dialect::name))
        .try_map(|name| dialects::named(&name))
}

impl Passes {
    pub fn request(&self, context: &Context) -> Request {
        let (pipeline, skips) = (self.pipeline.clone(), self.skip.clone());
        Request {
            dialect: self.dialect,
            pipeline,
            skips,
            extra_passes: context.extra_passes,
        }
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

    /// The file's whole timeline.
    pub fn timeline(&self, context: &Context) -> Result<Box<dyn Timeline>> {
        self.timeline_of(self.input()?, context)
    }

    /// The whole timeline of what the file holds.
    pub fn timeline_of(&self, input: Input, context: &Context) -> Result<Box<dyn Timeline>> {
        match input {
            Input::Ir(source) => Ok(Box::new(self.passes.request(context).load(&source)?)),
            Input::Transcript(transcript) => Ok(transcript.timeline(context.extra_passes)),
            Input::Log(mut log) => log.finish().map(|()| log as _),
        }
    }
}
