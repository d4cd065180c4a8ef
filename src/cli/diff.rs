//! `irstep diff`

use super::debug::Session;
use super::log::Rendering;
use super::shared::{Context, dialect_parser};
use crate::ir::Dialect;
use crate::report::review::Programs;
use crate::report::transcript::Origin;
use crate::report::{Selection, write_log};
use crate::text::Source;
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
    #[arg(long, value_parser = dialect_parser())]
    dialect: Option<&'static dyn Dialect>,
    /// Narrow to a function, by any unambiguous part of its name
    #[arg(short, long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    rendering: Rendering,
    #[command(flatten)]
    session: Session,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        ensure!(
            self.before.as_os_str() != "-" || self.after.as_os_str() != "-",
            "only one file can be standard input"
        );
        let is_session = self
            .session
            .is_wanted(context, [&*self.before, &*self.after])?;
        let (before, after) = (Source::open(&self.before)?, Source::open(&self.after)?);
        let title = format!("{} and {}", before.name, after.name);
        let programs = Programs::read([&before, &after], self.dialect)?;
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

        if self.session.is_asked_for()
            || is_session && differs && !self.check && self.rendering.format.is_none()
        {
            let dialect = trace.dialect().name().to_owned();
            let origin = Origin::Diff {
                before: before.into(),
                after: after.into(),
                dialect,
                function: function.clone(),
            };
            let code = self.session.run(context, &title, |look, cancelled| {
                let mut debugger =
                    Debugger::new(&title, Box::new(trace), look, cancelled).with_origin(origin);
                function
                    .iter()
                    .try_for_each(|function| debugger.start_in(function))?;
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
