//! `irstep review`

use super::debug::Session;
use super::log::Rendering;
use super::shared::{Context, Passes};
use crate::dialects;
use crate::input::{Input, Source};
use crate::report::{Format, Report, Wants};
use crate::review::{Alignment, COMMENT_BYTES, Logs, Review, Runs, write_review};
use crate::timeline::{Request, Timeline, require_valid};
use crate::tui::Debugger;
use crate::words::{count, visible};
use anyhow::{Context as _, Result, bail, ensure};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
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

/// The names of the two sides, and their timelines in step.
type Sides = ([String; 2], ([Box<dyn Timeline>; 2], Alignment));

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let is_session =
            self.session.is_wanted(context, self.new_log.iter().chain([&self.file]).map(PathBuf::as_path))?;
        if self.new_log.is_none() && self.file.is_dir() {
            ensure!(!self.session.is_asked_for(), "--script and --record need one file, not a folder");
            return self.review_folder(context);
        }
        if self.session.is_asked_for() || is_session && self.rendering.format.is_none() {
            return self.interact(context);
        }
        let wants = self.rendering.wants(context);
        let (names, subject, review) = match self.logs()? {
            Some((names, mut logs)) => (names.clone(), String::new(), logs.review(&names[1], wants)?),
            None => {
                let source = Source::open(&self.file)?;
                let (names, mut runs) = self.runs(context, &source, &AtomicBool::new(false))?;
                (names, source.name.clone(), runs.review(&source.name, wants)?)
            }
        };
        let reviews = [review];
        self.write(context, &names, &subject, &reviews)?.finish()?;
        Ok(ExitCode::from(u8::from(reviews[0].differs())))
    }

    fn interact(&self, context: &Context) -> Result<ExitCode> {
        let differs = AtomicBool::new(false);
        let code = self.session.run(context, &self.file.display().to_string(), |look, cancelled| {
            let ([old_name, new_name], ([old, new], alignment)) = self.sides(context, &cancelled)?;
            differs.store(alignment.differs, Ordering::Relaxed);
            Ok(Debugger::new(&old_name, old, look, cancelled).beside(&new_name, new, alignment.pairs, alignment.start))
        })?;
        Ok(if code == ExitCode::SUCCESS { ExitCode::from(u8::from(differs.into_inner())) } else { code })
    }

    fn sides(&self, context: &Context, cancelled: &AtomicBool) -> Result<Sides> {
        if let Some((names, logs)) = self.logs()? {
            return Ok((names, logs.side_by_side()));
        }
        let (names, runs) = self.runs(context, &Source::open(&self.file)?, cancelled)?;
        Ok((names, runs.side_by_side()?))
    }

    fn logs(&self) -> Result<Option<([String; 2], Logs)>> {
        let Some(new) = &self.new_log else { return Ok(None) };
        let open = |path: &Path| match Input::open(path)? {
            Input::Log(log) => Ok(log),
            _ => bail!("{} is no compiler's log; `irstep diff` compares two programs", path.display()),
        };
        // Both are opened before either is waited for, so they are indexed at the same time.
        let mut logs = [open(&self.file)?, open(new)?];
        logs.iter_mut().try_for_each(|log| log.finish())?;
        let names = logs.each_ref().map(|log| log.name().to_owned());
        Ok(Some((names, Logs::new(logs.map(|log| log as _), self.passes.function.as_deref())?)))
    }

    /// The old request and the new one.
    fn requests(&self, context: &Context) -> [Request; 2] {
        let new = self.passes.request(context);
        [Request { pipeline: self.against.clone(), skips: Vec::new(), ..new.clone() }, new]
    }

    fn runs(&self, context: &Context, source: &Source, cancelled: &AtomicBool) -> Result<([String; 2], Runs)> {
        let [old, new] = self.requests(context);
        let input = new.read(source)?;
        let mut names = [old.plan(input.dialect())?.to_string(), new.plan(input.dialect())?.to_string()];
        if !new.skips.is_empty() {
            names[1] += &format!(" --skip {}", new.skips.join(","));
        }
        require_valid(source, &input)?;
        let traces = [old.run(input.restart(), cancelled)?, new.run(input, cancelled)?];
        Ok((names, Runs::new(traces, self.passes.function.as_deref())?))
    }

    fn review_folder(&self, context: &Context) -> Result<ExitCode> {
        ensure!(self.passes.function.is_none(), "-f needs one file, not a folder");
        let (folder, wants) = (self.file.display().to_string(), self.rendering.wants(context));
        let entries = self.file.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = entries.with_context(|| format!("cannot read {folder}"))?;
        paths.retain(|path| path.is_file());
        paths.sort();
        let (mut names, mut reviews, mut failures) = (None, Vec::new(), 0);
        let mut misfit = None;
        for path in &paths {
            match self.review_member(context, path, wants, &mut misfit) {
                Ok(None) => {}
                Ok(Some((pipelines, review))) => {
                    names.get_or_insert(pipelines);
                    reviews.push(review);
                }
                Err(error) => {
                    failures += 1;
                    writeln!(io::stderr(), "error: {}", visible(&format!("{error:#}")))?;
                }
            }
        }
        let Some(names) = names else {
            let none = format!("{folder} has no file that both pipelines can run on");
            return Err(misfit.map_or_else(|| anyhow::anyhow!(none.clone()), |why| why.context(none.clone())));
        };
        let mut subject = format!("{} in {folder}", count(reviews.len(), "file"));
        if failures > 0 {
            subject += &format!(", without {failures} that could not be read");
        }
        self.write(context, &names, &subject, &reviews)?.finish()?;
        Ok(ExitCode::from(if failures > 0 { 2 } else { u8::from(reviews.iter().any(Review::differs)) }))
    }

    /// Reviews a file of a folder, unless it is no program for these pipelines. `misfit` then keeps the reason.
    fn review_member(
        &self,
        context: &Context,
        path: &Path,
        wants: Wants,
        misfit: &mut Option<anyhow::Error>,
    ) -> Result<Option<([String; 2], Review)>> {
        std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
        let Ok(source) = Source::open(path) else { return Ok(None) };
        let Some((found, _)) = dialects::recognise(&source.text) else { return Ok(None) };
        let dialect = self.passes.dialect.unwrap_or(found);
        if let Some(why) = self.requests(context).iter().find_map(|request| request.plan(dialect).err()) {
            misfit.get_or_insert(why);
            return Ok(None);
        }
        if dialect.passes().is_empty() || dialect.recognise(&source.text).is_none() {
            return Ok(None);
        }
        let (names, mut runs) = self.runs(context, &source, &AtomicBool::new(false))?;
        Ok(Some((names, runs.review(&path.file_name().unwrap_or_default().to_string_lossy(), wants)?)))
    }

    fn write(
        &self,
        context: &Context,
        [old, new]: &[String; 2],
        subject: &str,
        reviews: &[Review],
    ) -> Result<Report<'static>> {
        let mut report = self.rendering.report(context, &format!("{new} against {old}"))?;
        if report.format() == Format::Markdown {
            report.limit(COMMENT_BYTES);
        }
        write_review(&mut report, [old, new], subject, reviews)?;
        Ok(report)
    }
}
