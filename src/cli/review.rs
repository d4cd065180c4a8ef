//! `irstep review`

use super::debug::Driver;
use super::log::Rendering;
use super::shared::{Context, Passes};
use super::subject::is_piped;
use crate::compilers::CompileCommand;
use crate::report::Format;
use crate::report::review::{Depth, Review, review_runs, write_logs, write_patch, write_review};
use crate::session::{
    Comparison, Compile, Dumps, Folder, Input, Patch, Recipe, Request, Scope, Sides,
};
use crate::text::Source;
use crate::text::words::{count, some_of};
use crate::timeline::Timeline;
use crate::tui::Debugger;
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const EXAMPLES: &str = "\
Examples:
  irstep review --old 'clang-19 -O2 -c x.c' --new 'clang-22 -O2 -c x.c'
  irstep review -f apart --against-function plain -- clang -O2 -c x.c
  irstep review old.log new.log
  irstep review --git main...HEAD --format markdown
  irstep review f.flambda -p lift-lets --against lift-lets:regions=off
  irstep review tests/ -p sese-loops --against sese-loops:undefs=keep";

/// For how many functions a review gets the compilers' own rewrites, unless it is asked for all.
const ZOOMED: usize = 3;

/// Compare two compilers, two functions, two pipelines or two logs, or review a patch's tests
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An IR file or a folder of them, a source file, or the old log [default: a pipe]. With --git, review
    /// only this path
    file: Option<PathBuf>,
    /// The new log [default: a pipe]
    #[arg(conflicts_with_all = ["against", "pipeline", "skip", "dialect", "git"])]
    new_log: Option<PathBuf>,
    /// The old compiler's command line, as one argument
    #[arg(long, value_name = "COMPILE", requires = "new", conflicts_with_all = ["file", "against", "pipeline", "skip", "dialect"])]
    old: Option<String>,
    /// The new compiler's command line
    #[arg(long, value_name = "COMPILE", conflicts_with_all = ["file", "against", "pipeline", "skip", "dialect"])]
    new: Option<String>,
    /// The old pipeline; -p and --skip give the new one
    #[arg(long, value_name = "PIPELINE")]
    against: Option<String>,
    /// The old function; -f gives the new one
    #[arg(long, value_name = "NAME", requires = "function")]
    against_function: Option<String>,
    /// Review the IR and test files that `git diff RANGE` changes
    #[arg(long, value_name = "RANGE", conflicts_with_all = [
        "old", "new", "against", "pipeline", "skip", "dialect", "function", "compile", "zoom", "script", "record",
    ])]
    git: Option<String>,
    /// Get the compilers' own rewrites for every function that differs, and not only the first three
    #[arg(long)]
    zoom: bool,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    rendering: Rendering,
    #[command(flatten)]
    driver: Driver,
    /// The one compile that has both functions of --against-function
    #[arg(last = true, value_name = "COMPILE", requires = "against_function", conflicts_with_all = [
        "file", "old", "new", "pipeline", "skip", "dialect",
    ])]
    compile: Vec<String>,
}

impl Args {
    pub fn run(mut self, context: &Context) -> Result<ExitCode> {
        if let Some(range) = &self.git {
            return self.review_patch(context, range);
        }
        self.take_pipe();
        let inputs = self.new_log.iter().chain(&self.file).map(PathBuf::as_path);
        let is_session = self.driver.is_wanted(context, inputs)?;
        if let (Some(folder), Some(_)) = (&self.file, &self.against)
            && folder.is_dir()
        {
            return self.review_folder(context, folder);
        }
        if self.driver.is_asked_for() || is_session && self.rendering.format.is_none() {
            return self.interact(context);
        }
        let (recipes, never) = (self.recipes(context)?, AtomicBool::new(false));
        let subject = recipes[1].title();
        let mut comparison = self.compare(context, recipes, &never)?;
        if self.rendering.format != Some(Format::Oneline) {
            comparison.measure(&never);
        }
        let sources = comparison.sources().clone();
        match &mut comparison.sides {
            Sides::Runs(runs) => self.write(
                context,
                &subject,
                &[review_runs(runs, &subject, self.depth(context))?],
            ),
            Sides::Logs(logs, notes) => {
                let [old, new] = &logs.names;
                let mut report = self
                    .rendering
                    .report(context, &format!("Review of {old} and {new}"))?;
                write_logs(&mut report, logs, notes, sources)?;
                report.finish()?;
                if self.is_bare() {
                    notes.warnings().for_each(|warning| context.warn(&warning));
                    notes.caveats.iter().for_each(|caveat| context.note(caveat));
                }
                Ok(ExitCode::from(u8::from(
                    logs.differs() || notes.is_incomplete,
                )))
            }
        }
    }

    /// Lets a pipe stand for the last file that the review needs.
    fn take_pipe(&mut self) {
        if !is_piped() || self.new.is_some() || !self.compile.is_empty() {
            return;
        }
        if self.against.is_some() || self.against_function.is_some() {
            self.file.get_or_insert("-".into());
        } else if self.file.is_some() {
            self.new_log.get_or_insert("-".into());
        }
    }

    fn interact(&self, context: &Context) -> Result<ExitCode> {
        let differs = AtomicBool::new(false);
        let code = self.driver.run(context, "Comparing", |look, cancelled| {
            let opened = self
                .compare(context, self.recipes(context)?, &cancelled)?
                .open(&cancelled)?;
            differs.store(
                opened.alignment.as_ref().is_some_and(|it| it.differs),
                Ordering::Relaxed,
            );
            Ok(Debugger::on(opened, look))
        })?;
        Ok(if code == ExitCode::SUCCESS {
            ExitCode::from(u8::from(differs.into_inner()))
        } else {
            code
        })
    }

    fn compare(
        &self,
        context: &Context,
        recipes: [Recipe; 2],
        cancelled: &AtomicBool,
    ) -> Result<Comparison> {
        let mut comparison =
            Comparison::of(recipes, self.functions(), context.registry, cancelled)?;
        if self.rendering.format != Some(Format::Oneline) {
            comparison.zoom(if self.zoom { usize::MAX } else { ZOOMED }, cancelled)?;
        }
        Ok(comparison)
    }

    /// The old function and the new one, if the review is narrowed.
    fn functions(&self) -> Option<[&str; 2]> {
        let new = self.passes.function.as_deref()?;
        Some([self.against_function.as_deref().unwrap_or(new), new])
    }

    /// The old recipe and the new one.
    fn recipes(&self, context: &Context) -> Result<[Recipe; 2]> {
        if let Some(commands) = self.commands(context)? {
            return self.compiles(commands);
        }
        match (&self.file, &self.new_log, &self.against) {
            (Some(old), Some(new), _) => Ok([old, new].map(|path| Recipe::of_log(path))),
            (Some(file), None, Some(_)) => {
                let dialect = context.dialect(self.passes.dialect.as_deref())?;
                self.passes_on(context, context.open_program(file, dialect)?)
            }
            (Some(file), None, None) if self.against_function.is_some() => {
                let mut log = match context.open(file)? {
                    Input::Ir(source) => return self.passes_on(context, source),
                    Input::Log(log) => log,
                    _ => bail!(
                        "--against-function needs a program, a compile or a log, and {} is none of these",
                        file.display()
                    ),
                };
                // A pipe can be read only once.
                log.finish()?;
                let dumps = Dumps::Packed(log.pack(&|text| text.into())?.into());
                Ok([(); 2].map(|()| Recipe::Log {
                    name: log.name().to_owned(),
                    dumps: dumps.clone(),
                }))
            }
            _ => bail!(
                "say what to compare: --old and --new, two logs, a file with --against, \
                 -f with --against-function, or --git"
            ),
        }
    }

    fn compiles(&self, commands: [CompileCommand; 2]) -> Result<[Recipe; 2]> {
        ensure!(
            self.passes.skip.is_empty(),
            "--skip applies only to a review of irstep's own passes"
        );
        let compile = |side: usize| {
            let scope = self
                .functions()
                .map_or(Scope::All, |names| Scope::One(names[side].to_owned()));
            Recipe::Compile(Compile::new(commands[side].clone(), scope))
        };
        Ok([0, 1].map(compile))
    }

    fn passes_on(&self, context: &Context, source: Source) -> Result<[Recipe; 2]> {
        let pipeline = self.passes.pipeline.as_deref();
        let command = |pipeline| context.command_for_text(&source.text, pipeline, None);
        let old = command(self.against.as_deref().or(pipeline))?;
        if let Some(commands) = old.zip(command(pipeline)?) {
            return self.compiles(commands.into());
        }
        let source = Arc::new(source);
        let recipe = |request| Recipe::Passes {
            source: source.clone(),
            path: None,
            request,
        };
        Ok(self.requests(context)?.map(recipe))
    }

    /// The old compiler's command and the new one's, if compilers are to be run.
    fn commands(&self, context: &Context) -> Result<Option<[CompileCommand; 2]>> {
        if let Some(new) = &self.new {
            ensure!(
                self.old.is_some() || self.against_function.is_some(),
                "--new needs --old, or --against-function"
            );
            let old = self.old.as_ref().unwrap_or(new);
            return Ok(Some([
                CompileCommand::parse(old)?,
                CompileCommand::parse(new)?,
            ]));
        }
        if !self.compile.is_empty() {
            return Ok(Some([(); 2].map(|()| CompileCommand::new(&self.compile))));
        }
        let has_two_sides = self.against.is_some() || self.against_function.is_some();
        let (Some(file), None, None, true) = (
            &self.file,
            &self.new_log,
            &self.passes.dialect,
            has_two_sides,
        ) else {
            return Ok(None);
        };
        let new = self.passes.pipeline.as_deref();
        let [old, new] = [self.against.as_deref().or(new), new]
            .map(|pipeline| context.command_for_file(file, pipeline, None));
        Ok(old.zip(new).map(Into::into))
    }

    fn review_patch(&self, context: &Context, range: &str) -> Result<ExitCode> {
        let Patch {
            mut files,
            failures,
        } = Patch::of(range, self.file.as_deref(), context.registry)?;
        for (file, error) in &failures {
            context.tell(&format!("error: cannot compare {file}: {error:#}"));
        }
        let failures = Vec::from_iter(failures.into_iter().map(|(file, _)| file));
        let mut report = self
            .rendering
            .report(context, &format!("Review of {range}"))?;
        write_patch(
            &mut report,
            range,
            &Patch::sides(range),
            &mut files,
            &failures,
        )?;
        report.finish()?;
        let differs = files
            .iter()
            .flat_map(|file| &file.diff)
            .any(|diff| diff.differs());
        Ok(ExitCode::from(if failures.is_empty() {
            u8::from(differs)
        } else {
            2
        }))
    }

    fn review_folder(&self, context: &Context, path: &Path) -> Result<ExitCode> {
        ensure!(
            !self.driver.is_asked_for(),
            "--script and --record need one file, not a folder"
        );
        ensure!(
            self.passes.function.is_none(),
            "-f needs one file, not a folder"
        );
        let name = path.display().to_string();
        let folder = Folder::review(path, &self.requests(context)?, self.depth(context))?;
        for error in &folder.failures {
            context.tell(&format!("error: {error:#}"));
        }
        if folder.reviews.is_empty() {
            return Err(folder.why_empty(&name));
        }
        for (names, noun, why) in [
            (
                &folder.other_files,
                "file",
                "that these pipelines cannot run on",
            ),
            (
                &folder.subfolders,
                "subfolder",
                "that a review does not enter",
            ),
        ] {
            if !names.is_empty() {
                context.note(&format!(
                    "passed over {} {why}: {}",
                    count(names.len(), noun),
                    some_of(names)
                ));
            }
        }
        let mut subject = format!("{} in {name}", count(folder.reviews.len(), "file"));
        if !folder.failures.is_empty() {
            subject += &format!(", without {} that could not be read", folder.failures.len());
        }
        let code = self.write(context, &subject, &folder.reviews)?;
        Ok(if folder.failures.is_empty() {
            code
        } else {
            ExitCode::from(2)
        })
    }

    /// The old request and the new one.
    fn requests(&self, context: &Context) -> Result<[Request; 2]> {
        let new = self.passes.request(context)?;
        Ok([
            Request {
                pipeline: self.against.clone().or(new.pipeline.clone()),
                skips: Vec::new(),
                ..new.clone()
            },
            new,
        ])
    }

    fn depth(&self, context: &Context) -> Depth {
        Depth::of(
            self.rendering.format.unwrap_or_default(),
            self.rendering.wants(context),
        )
    }

    /// Whether the format has no summary, so that warnings must go to standard error.
    fn is_bare(&self) -> bool {
        matches!(self.rendering.format, Some(Format::Json | Format::Oneline))
    }

    fn write(&self, context: &Context, subject: &str, reviews: &[Review]) -> Result<ExitCode> {
        let mut report = self
            .rendering
            .report(context, &format!("Review of {subject}"))?;
        write_review(&mut report, subject, reviews)?;
        report.finish()?;
        let warnings = Vec::from_iter(reviews.iter().flat_map(Review::warnings));
        if self.is_bare() {
            warnings.iter().for_each(|warning| context.warn(warning));
        }
        Ok(ExitCode::from(u8::from(
            reviews.iter().any(Review::differs) || !warnings.is_empty(),
        )))
    }
}
