//! `irstep diff`

use super::debug::Driver;
use super::log::Rendering;
use super::shared::Context;
use super::subject::file_or_pipe;
use crate::analysis::{FileDiff, Part};
use crate::report::Format;
use crate::report::review::{write_check, write_file_diff};
use crate::session::{Recipe, Session};
use crate::tui::Debugger;
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

/// Compare two IR files, or what two tests expect, ignoring the names of values
#[derive(clap::Args)]
#[command(after_help = "As git's diff tool: git difftool -y -x 'irstep diff'")]
pub struct Args {
    /// The old file, or `-` for standard input
    #[arg(value_name = "A")]
    old: PathBuf,
    /// The new one [default: a pipe]
    #[arg(value_name = "B")]
    new: Option<PathBuf>,
    /// Also verify both, and run them on the same arguments
    #[arg(long, conflicts_with_all = ["script", "record"])]
    check: bool,
    /// The IR, if irstep cannot tell it from the content. For two tests, this picks what to compare: their
    /// input, or with `filecheck` their CHECK lines
    #[arg(long, value_name = "DIALECT")]
    dialect: Option<String>,
    /// Narrow to a function, by any unambiguous part of its name
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    rendering: Rendering,
    #[command(flatten)]
    driver: Driver,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let new = file_or_pipe(self.new.as_deref())?;
        ensure!(
            self.old.as_os_str() != "-" || new.as_os_str() != "-",
            "only one file can be standard input"
        );
        let is_session = self.driver.is_wanted(context, [&*self.old, new])?;
        let registry = context.registry;
        let sources = [
            registry.open_program(&self.old)?,
            registry.open_program(new)?,
        ];
        let title = format!("{} and {}", sources[0].name, sources[1].name);
        let dialect = context.dialect(self.dialect.as_deref())?;
        let mut diff = FileDiff::of(
            sources.map(|source| registry.version(source)),
            &registry.dialects,
            dialect,
        )?;
        diff.skipped_lines()
            .for_each(|warning| context.warn(&warning));
        let function = self
            .function
            .as_deref()
            .map(|part| diff.narrow(part))
            .transpose()?;
        let differs = diff.differs();
        // The debugger shows one part, so a report is the only way to see several.
        let is_one_part = diff.parts.iter().filter(|part| part.differs()).count() == 1;
        if self.driver.is_asked_for()
            || is_session && is_one_part && !self.check && self.rendering.format.is_none()
        {
            let part = diff.parts.iter().position(Part::differs).unwrap_or(0);
            let code = self.interact(context, diff.parts.swap_remove(part))?;
            return Ok(if code == ExitCode::SUCCESS {
                ExitCode::from(u8::from(differs))
            } else {
                code
            });
        }
        let mut report = self.rendering.report(context, &title)?;
        write_file_diff(&mut report, &mut diff)?;
        let programs = &diff.parts[diff.parts.len() - 1].programs;
        let passes = !self.check || write_check(&mut report, programs, function.as_deref())?;
        // The other formats say this themselves.
        if matches!(report.format(), Format::Json | Format::Oneline)
            && let Some(caveat) = diff.caveat()
        {
            context.note(&caveat);
        }
        report.finish()?;
        Ok(ExitCode::from(u8::from(differs || !passes)))
    }

    fn interact(&self, context: &Context, part: Part) -> Result<ExitCode> {
        let function = match part.functions.as_deref() {
            Some([only]) => Some(only.clone()),
            _ => None,
        };
        let recipe = Recipe::Diff {
            sources: part.programs.sources,
            dialect: Some(part.programs.dialect),
            function: function.clone(),
        };
        self.driver.run(context, "Comparing", |look, cancelled| {
            let session = Session::of_trace(recipe, part.edits, context.registry, cancelled);
            let mut debugger = Debugger::new(session, look);
            if let Some(function) = &function {
                debugger.only(function)?;
            }
            Ok(debugger)
        })
    }
}
