//! `irstep diff`

use super::debug::Driver;
use super::log::Rendering;
use super::shared::Context;

use crate::report::review::Programs;
use crate::report::{Selection, write_log};
use crate::session::{Recipe, Session};
use crate::timeline::Timeline;
use crate::tui::Debugger;
use crate::view::{Class, Line};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use std::process::ExitCode;

/// Compare two IR files by structure, with moves, up to naming
#[derive(clap::Args)]
#[command(after_help = "As git's diff tool: git difftool -y -x 'irstep diff'")]
pub struct Args {
    /// The first file, or `-` for standard input
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The second
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Also verify both, and run them on the same arguments
    #[arg(long, conflicts_with_all = ["script", "record"])]
    check: bool,
    /// The IR, if it is not to be told from the content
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
        ensure!(
            self.before.as_os_str() != "-" || self.after.as_os_str() != "-",
            "only one file can be standard input"
        );
        let is_session = self
            .driver
            .is_wanted(context, [&*self.before, &*self.after])?;
        let (before, after) = (
            context.open_program(&self.before, None)?,
            context.open_program(&self.after, None)?,
        );
        let title = format!("{} and {}", before.name, after.name);
        let dialect = context.dialect(self.dialect.as_deref())?;
        let programs = Programs::read([&before, &after], dialect)?;
        let mut trace = programs.edits()?;
        let function = self
            .function
            .as_deref()
            .map(|part| trace.pick_function(part))
            .transpose()?;
        if let Some(name) = &function {
            trace = programs.narrow(trace, name)?;
        }
        let differs = !trace.is_empty();

        if self.driver.is_asked_for()
            || is_session && differs && !self.check && self.rendering.format.is_none()
        {
            let sources = [before.into(), after.into()];
            let recipe = Recipe::Diff {
                sources,
                dialect,
                function: function.clone(),
            };
            let code = self.driver.run(context, "Comparing", |look, cancelled| {
                let session = Session::of_trace(recipe, trace, context.registry, cancelled);
                let mut debugger = Debugger::new(session, look);
                function
                    .iter()
                    .try_for_each(|function| debugger.only(function))?;
                Ok(debugger)
            })?;
            return Ok(if code == ExitCode::SUCCESS {
                ExitCode::from(u8::from(differs))
            } else {
                code
            });
        }
        let mut report = self.rendering.report(context, &title)?;
        if differs {
            write_log(
                &mut report,
                &mut trace,
                Selection {
                    function: function.as_deref(),
                    ..Selection::default()
                },
            )?;
        } else {
            report.paragraph(&Line::of(Class::Plain, "No difference, up to naming."))?;
        }
        let passes = !self.check || programs.check(&mut report, function.as_deref())?;
        report.finish()?;
        Ok(ExitCode::from(u8::from(differs || !passes)))
    }
}
