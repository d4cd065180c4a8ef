//! `irstep export`

use super::shared::Context;
use super::subject::file_or_pipe;
use crate::session::Input;
use crate::session::recording::{FileFormat, Recorder, is_same_file};
use crate::tui::Debugger;
use anyhow::{Result, bail, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

/// Turn a recorded .irstep file into .md, .html, .cast or .svg
#[derive(clap::Args)]
pub struct Args {
    /// A file that --record wrote, or `-` for standard input [default: a pipe]
    session: Option<PathBuf>,
    /// The file to write; its extension picks the format
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Replace OUT if it exists
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let session = file_or_pipe(self.session.as_deref())?;
        let (path, name) = (&self.output, self.output.display());
        let kind = FileFormat::of(path)
            .ok()
            .filter(|&kind| kind != FileFormat::Session);
        let Some(kind) = kind else {
            bail!("cannot export to {name}: the name must end in .md, .html, .cast or .svg")
        };
        ensure!(!is_same_file(path, session), "{name} is the session itself");
        Recorder::check(path, self.force)?;
        let Input::Transcript(transcript) = context.registry.open(session)? else {
            bail!(
                "{} is not a recorded session; `irstep FILE --record NAME.irstep` makes one",
                session.display()
            )
        };
        if let FileFormat::Page(format) = kind {
            return transcript
                .export(format, path, self.force)
                .map(|()| ExitCode::SUCCESS);
        }
        for warning in Debugger::rerecord(*transcript, context.registry, path, self.force)? {
            context.warn(&warning);
        }
        Ok(ExitCode::SUCCESS)
    }
}
