//! `irstep review`

use super::debug::Driver;
use super::log::Rendering;
use super::shared::{Context, Passes};
use crate::report::Format;
use crate::report::review::{Depth, Review, write_review};
use crate::session::{Comparison, Folder, Recipe, Request};
use crate::text::words::count;
use crate::tui::Debugger;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const EXAMPLES: &str = "\
Examples:
  irstep review f.flambda -p lift-lets --against lift-lets:regions=off
  irstep review tests/ -p sese-loops --against sese-loops:undefs=keep --format markdown
  irstep review old.log new.log";

/// Compare two pipelines on one input, or two compilers' logs
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// An IR file, a folder of them, or the old log
    file: PathBuf,
    /// The new log
    #[arg(conflicts_with_all = ["against", "pipeline", "skip", "dialect"])]
    new_log: Option<PathBuf>,
    /// The old pipeline; -p and --skip give the new one
    #[arg(long, value_name = "PIPELINE", required_unless_present = "new_log")]
    against: Option<String>,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    rendering: Rendering,
    #[command(flatten)]
    driver: Driver,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let is_session = self.driver.is_wanted(
            context,
            self.new_log
                .iter()
                .chain([&self.file])
                .map(PathBuf::as_path),
        )?;
        if self.new_log.is_none() && self.file.is_dir() {
            ensure!(
                !self.driver.is_asked_for(),
                "--script and --record need one file, not a folder"
            );
            return self.review_folder(context);
        }
        if self.driver.is_asked_for() || is_session && self.rendering.format.is_none() {
            return self.interact(context);
        }
        let recipes = self.recipes(context)?;
        let subject = if self.new_log.is_some() {
            String::new()
        } else {
            recipes[1].title()
        };
        let function = self.passes.function.as_deref();
        let mut comparison =
            Comparison::of(recipes, function, context.registry, &AtomicBool::new(false))?;
        self.write(
            context,
            &subject,
            &[comparison.review(&subject, self.depth(context))?],
        )
    }

    fn interact(&self, context: &Context) -> Result<ExitCode> {
        let (differs, function) = (AtomicBool::new(false), self.passes.function.as_deref());
        let code = self.driver.run(context, "Comparing", |look, cancelled| {
            let comparison = Comparison::of(
                self.recipes(context)?,
                function,
                context.registry,
                &cancelled,
            )?;
            let opened = comparison.open(&cancelled)?;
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

    /// The old recipe and the new one.
    fn recipes(&self, context: &Context) -> Result<[Recipe; 2]> {
        if let Some(new_log) = &self.new_log {
            return Ok([&self.file, new_log].map(|path| Recipe::of_log(path)));
        }
        let source = Arc::new(context.open_program(&self.file, None)?);
        let recipe = |request| Recipe::Passes {
            source: source.clone(),
            path: None,
            request,
        };
        Ok(self.requests(context)?.map(recipe))
    }

    fn review_folder(&self, context: &Context) -> Result<ExitCode> {
        ensure!(
            self.passes.function.is_none(),
            "-f needs one file, not a folder"
        );
        let name = self.file.display().to_string();
        let folder = Folder::review(&self.file, &self.requests(context)?, self.depth(context))?;
        for error in &folder.failures {
            context.tell(&format!("error: {error:#}"));
        }
        if folder.reviews.is_empty() {
            return Err(folder.why_empty(&name));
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
                pipeline: self.against.clone(),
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

    fn write(&self, context: &Context, subject: &str, reviews: &[Review]) -> Result<ExitCode> {
        let mut report = self.rendering.report(context, &reviews[0].title())?;
        write_review(&mut report, subject, reviews)?;
        // The other formats say this in their summary.
        let is_bare = matches!(report.format(), Format::Json | Format::Oneline);
        report.finish()?;
        reviews
            .iter()
            .filter(|_| is_bare)
            .flat_map(Review::warnings)
            .for_each(|warning| context.warn(warning));
        Ok(ExitCode::from(u8::from(
            reviews.iter().any(Review::differs),
        )))
    }
}
