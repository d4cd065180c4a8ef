//! The options and habits that commands share.

use super::console::Console;
use super::output::Output;
use crate::compilers::CompileCommand;
use crate::dialects;
use crate::ir::{Dialect, NodeId, Store};
use crate::session::{Input, Registry, Request, Skip};
use crate::text::Source;
use crate::text::words::{pick_function, visible};
use crate::timeline::{At, Timeline};
use anyhow::Result;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What every command is given.
pub struct Context {
    pub console: Console,
    pub registry: &'static Registry,
    /// Whether the exit code is a finding. The command then goes on to it even if nobody reads the rest.
    pub is_judging: bool,
    /// While the debugger has the terminal, the lines that are meant for standard error.
    pub held: Mutex<Option<Vec<String>>>,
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

    /// Writes all of a command's output.
    pub fn print(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let mut out = self.out();
        out.write_all(bytes.as_ref())?;
        Ok(out.flush()?)
    }

    /// Writes a program's own text: as it is to a file or a pipe, and without control characters to a terminal.
    pub fn print_code(&self, text: &str) -> Result<()> {
        if io::stdout().is_terminal() {
            self.print(&*visible(text))
        } else {
            self.print(text)
        }
    }

    /// The dialect that `--dialect` names, if it was given.
    pub fn dialect(&self, name: Option<&str>) -> Result<Option<&'static dyn Dialect>> {
        name.map(|name| self.registry.dialect(name)).transpose()
    }

    /// Says on standard error what users must know about a result.
    pub fn warn(&self, warning: &str) {
        self.tell(&format!("warning: {warning}"));
    }

    /// Says on standard error what a result leaves out.
    pub fn note(&self, note: &str) {
        self.tell(&format!("note: {note}"));
    }

    /// Writes a line to standard error. If that is closed, the exit code is all that is left to say.
    pub fn tell(&self, text: &str) {
        match &mut *self.held() {
            Some(held) => held.push(text.to_owned()),
            None => drop(writeln!(io::stderr(), "{}", visible(text))),
        }
    }

    /// Runs the debugger. What is told meanwhile would garble its screen, so that is written afterwards.
    pub fn holding_messages<T>(&self, debugger: impl FnOnce() -> T) -> T {
        *self.held() = Some(Vec::new());
        let result = debugger();
        let held = self.held().take();
        for text in held.unwrap_or_default() {
            self.tell(&text);
        }
        result
    }

    /// The first line that is being held back.
    pub fn first_held(&self) -> Option<String> {
        self.held().as_ref()?.first().cloned()
    }

    fn held(&self) -> MutexGuard<'_, Option<Vec<String>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Opens a file of any kind.
    pub fn open(&self, path: &Path) -> Result<Input> {
        let input = self.registry.open(path)?;
        if let Input::Ir(source) = &input {
            self.warn_of_skipped_lines(source, None);
        }
        Ok(input)
    }

    /// Opens a file that must hold one program.
    pub fn open_program(
        &self,
        path: &Path,
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<Source> {
        let source = self.registry.open_program(path)?;
        self.warn_of_skipped_lines(&source, dialect);
        Ok(source)
    }

    /// The command that runs a real compiler on a file, if its name and the pipeline call for one.
    pub fn command_for_file(
        &self,
        file: &Path,
        pipeline: Option<&str>,
        program: Option<&str>,
    ) -> Option<CompileCommand> {
        if self.is_own(pipeline) {
            return None;
        }
        CompileCommand::for_file(file, pipeline, program, &self.registry.compilers)
    }

    /// The same for IR that has no telling file name, such as a pipe.
    pub fn command_for_text(
        &self,
        text: &str,
        pipeline: Option<&str>,
        program: Option<&str>,
    ) -> Result<Option<CompileCommand>> {
        if pipeline.or(program).is_some()
            && !self.is_own(pipeline)
            && let Some(extension) = dialects::extension_for(text)
        {
            let (name, compilers) = (format!("input.{extension}"), &self.registry.compilers);
            return CompileCommand::for_text(&name, text, pipeline, program, compilers);
        }
        Ok(None)
    }

    fn is_own(&self, pipeline: Option<&str>) -> bool {
        pipeline.is_some_and(|pipeline| self.registry.is_own_pipeline(pipeline))
    }

    fn warn_of_skipped_lines(&self, source: &Source, dialect: Option<&'static dyn Dialect>) {
        if let Some(warning) = source.skipped_lines(&self.registry.dialects, dialect) {
            self.warn(&warning);
        }
    }

    /// Says why a timeline ends early, if it does, and gives the exit code for that.
    pub fn verdict(&self, timeline: &dyn Timeline) -> ExitCode {
        let Some(warning) = timeline.warning() else {
            return ExitCode::SUCCESS;
        };
        self.warn(&warning);
        ExitCode::from(u8::from(timeline.is_incomplete()))
    }
}

/// How to read an IR file, and what to run on it.
#[derive(clap::Args)]
pub struct Passes {
    /// The passes to run: `pass[:option=value]...`, joined by commas, or `none` [default: all of the dialect's].
    /// For LLVM IR and MLIR, passes of `opt` and `mlir-opt`
    #[arg(short = 'p', long, visible_alias = "passes", value_name = "PIPELINE")]
    pub pipeline: Option<String>,
    /// Veto a step by its number, every use of a rule, or a real compiler's pass
    #[arg(long, value_name = "STEP|RULE|PASS", value_delimiter = ',')]
    pub skip: Vec<String>,
    /// The IR, if irstep cannot tell it from the content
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
