//! What a command is about: a file, a pipe, or a compiler's command line.

use super::shared::{Context, Passes};
use crate::compilers::CompileCommand;
use crate::session::{Compile, Input, Scope, Session};
use anyhow::{Context as _, Result, bail, ensure};
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file or a compile, and what to run on it.
#[derive(clap::Args)]
pub struct Subject {
    /// An IR file, a source file, a compiler's log, a recording, or `-` for standard input [default: a pipe]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub passes: Passes,
    /// The program that compiles FILE, if it is not the usual one on PATH
    #[arg(long, value_name = "PROGRAM", conflicts_with = "compile")]
    compiler: Option<String>,
    /// Show the compiler's own rewrites, in every pass that can be stopped part-way. The debugger
    /// does so by itself as you step into a pass
    #[arg(long)]
    pub zoom: bool,
    /// A compiler's command line to run in place of FILE, such as `clang -O2 -c x.c`
    #[arg(last = true, value_name = "COMPILE")]
    pub compile: Vec<String>,
}

/// Whether standard input is a pipe or a file, and neither a terminal nor the null device.
pub fn is_piped() -> bool {
    let input = io::stdin().as_fd().try_clone_to_owned();
    let metadata = input.and_then(|input| File::from(input).metadata());
    metadata.is_ok_and(|metadata| !metadata.file_type().is_char_device())
}

/// The file that was named, or else a pipe.
pub fn file_or_pipe(file: Option<&Path>) -> Result<&Path> {
    file.or(is_piped().then_some(Path::new("-")))
        .context("name a file, or pipe one in")
}

impl Subject {
    /// What to call it.
    pub fn title(&self) -> String {
        match &self.compile[..] {
            [] => self
                .file
                .as_deref()
                .unwrap_or(Path::new("-"))
                .display()
                .to_string(),
            words => CompileCommand::new(words).to_string(),
        }
    }

    /// The compile that was asked for, if one was.
    pub fn command(&self, context: &Context) -> Result<Option<CompileCommand>> {
        let pipeline = self.passes.pipeline.as_deref();
        if !self.compile.is_empty() {
            ensure!(self.file.is_none(), "give a file or `-- COMPILE`, not both");
            ensure!(
                pipeline.is_none(),
                "with `-- COMPILE`, the command itself says which passes run, and not -p"
            );
            return Ok(Some(CompileCommand::new(&self.compile)));
        }
        Ok(match (&self.file, &self.passes.dialect) {
            (Some(file), None) => {
                context.command_for_file(file, pipeline, self.compiler.as_deref())
            }
            _ => None,
        })
    }

    /// What there is to open.
    pub fn input(&self, context: &Context) -> Result<Input> {
        if let Some(command) = self.command(context)? {
            return Ok(self.compile_with(command));
        }
        let file = file_or_pipe(self.file.as_deref())?;
        // `--dialect` says that it is a program.
        let input = if self.passes.dialect.is_some() {
            Input::Ir(context.open_program(file, self.passes.request(context)?.dialect)?)
        } else {
            context.open(file)?
        };
        let (pipeline, program) = (self.passes.pipeline.as_deref(), self.compiler.as_deref());
        if let Input::Ir(source) = &input
            && let Some(command) = context.command_for_text(&source.text, pipeline, program)?
        {
            return Ok(self.compile_with(command));
        }
        if let Some(program) = program {
            bail!(
                "irstep does not know how to run {program} on {}; give the whole command after `--`",
                file.display()
            );
        }
        let (name, what) = match &input {
            Input::Ir(_) | Input::Compile(_) => return Ok(input),
            Input::Log(log) => (log.name().to_owned(), "log"),
            Input::Transcript(_) => (file.display().to_string(), "recording"),
        };
        let runs_nothing = pipeline.is_none_or(|pipeline| pipeline == "none");
        ensure!(
            runs_nothing && self.passes.skip.is_empty(),
            "{name} is a {what} of passes that have already run, so -p and --skip do not apply"
        );
        Ok(input)
    }

    fn compile_with(&self, command: CompileCommand) -> Input {
        let scope = self.passes.function.clone().map_or(Scope::All, Scope::One);
        Input::Compile(Compile {
            skips: self.passes.skip.clone(),
            zoom: self.zoom || (self.passes.pipeline.is_some() && self.compile.is_empty()),
            ..Compile::new(command, scope)
        })
    }

    /// A session on the whole timeline, narrowed as `-f` says.
    pub fn session(&self, context: &Context) -> Result<Session> {
        self.session_of(self.input(context)?, context)
    }

    /// As [`Subject::session`], for an input that has been opened.
    pub fn session_of(&self, input: Input, context: &Context) -> Result<Session> {
        let (request, never) = (self.passes.request(context)?, Arc::default());
        let mut session = match input {
            Input::Transcript(transcript) => {
                let replay = transcript.replay(transcript.parts() - 1, context.registry, &never);
                if let Some(warning) = &replay.warning {
                    context.warn(warning);
                }
                replay.opened.into_newest()
            }
            input => Session::of_input(input, self.file.as_deref(), request, never)?.completed()?,
        };
        for caveat in session
            .compiled()
            .iter()
            .flat_map(|compiled| &compiled.caveats)
        {
            context.note(caveat);
        }
        let function = session
            .dumped()
            .or(self.passes.function.as_deref())
            .map(str::to_owned);
        session.narrow(function.as_deref())?;
        Ok(session)
    }
}
