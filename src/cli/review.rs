//! `irstep review`

use super::debug::Session;
use super::log::Rendering;
use super::shared::{Context, Passes};
use crate::report::Format;
use crate::report::review::{Depth, Folder, Logs, Review, Runs, write_review};
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::Request;
use crate::tui::Debugger;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;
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
    session: Session,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let is_session = self.session.is_wanted(
            context,
            self.new_log
                .iter()
                .chain([&self.file])
                .map(PathBuf::as_path),
        )?;
        if self.new_log.is_none() && self.file.is_dir() {
            ensure!(
                !self.session.is_asked_for(),
                "--script and --record need one file, not a folder"
            );
            return self.review_folder(context);
        }
        if self.session.is_asked_for() || is_session && self.rendering.format.is_none() {
            return self.interact(context);
        }
        let (depth, function) = (self.depth(context), self.passes.function.as_deref());
        let Some(new_log) = &self.new_log else {
            let source = Source::open(&self.file)?;
            let mut runs = Runs::new(
                &source,
                &self.requests(context),
                function,
                &AtomicBool::new(false),
            )?;
            return self.write(context, &source.name, &[runs.review(&source.name, depth)?]);
        };
        self.write(
            context,
            "",
            &[Logs::open([&self.file, new_log], function)?.review(depth)?],
        )
    }

    fn interact(&self, context: &Context) -> Result<ExitCode> {
        let (differs, function) = (AtomicBool::new(false), self.passes.function.as_deref());
        let code = self.session.run(
            context,
            &self.file.display().to_string(),
            |look, cancelled| {
                let ([old, new], alignment) = match &self.new_log {
                    Some(new_log) => Logs::open([&self.file, new_log], function)?.side_by_side(),
                    None => Runs::new(
                        &Source::open(&self.file)?,
                        &self.requests(context),
                        function,
                        &cancelled,
                    )?
                    .side_by_side()?,
                };
                differs.store(alignment.differs, Ordering::Relaxed);
                let [old_name, new_name] = &alignment.names;
                Ok(Debugger::new(old_name, old, look, cancelled).beside(
                    new_name,
                    new,
                    alignment.pairs,
                    alignment.start,
                ))
            },
        )?;
        Ok(if code == ExitCode::SUCCESS {
            ExitCode::from(u8::from(differs.into_inner()))
        } else {
            code
        })
    }

    fn review_folder(&self, context: &Context) -> Result<ExitCode> {
        ensure!(
            self.passes.function.is_none(),
            "-f needs one file, not a folder"
        );
        let name = self.file.display().to_string();
        let folder = Folder::review(&self.file, &self.requests(context), self.depth(context))?;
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
    fn requests(&self, context: &Context) -> [Request; 2] {
        let new = self.passes.request(context);
        [
            Request {
                pipeline: self.against.clone(),
                skips: Vec::new(),
                ..new.clone()
            },
            new,
        ]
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
