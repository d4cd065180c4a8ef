//! `irstep log`

use super::shared::Context;
use super::subject::Subject;
use crate::report::{Format, Look, Report, Selection, Wants, write_log};
use crate::session::Session;
use crate::view::{Class, Line};
use anyhow::Result;
use std::process::ExitCode;

/// How a command that prints a report prints it.
#[derive(clap::Args, Default)]
pub struct Rendering {
    /// The form of the output [default: text]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// Show the locations, layouts and types that are hidden by default
    #[arg(long)]
    pub details: bool,
}

impl Rendering {
    /// Starts a report on standard output.
    pub fn report(&self, context: &Context, title: &str) -> Result<Report<'static>> {
        let (format, console) = (self.format.unwrap_or_default(), &context.console);
        let mut look = self.look(context);
        if matches!(format, Format::Text | Format::Oneline) {
            look.palette = console.palette();
            look.width = console.width();
        }
        Ok(Report::new(context.out(), format, look, title)?)
    }

    /// The parts of a step that the report will show, for work that comes before its first byte.
    pub fn wants(&self, context: &Context) -> Wants {
        self.format.unwrap_or_default().wants(self.look(context))
    }

    fn look(&self, context: &Context) -> Look {
        Look {
            ascii: context.console.ascii,
            details: self.details,
            ..Look::default()
        }
    }
}

/// Print the steps with their reasons and diffs
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// List the rewrites that were considered and declined, too
    #[arg(long)]
    declined: bool,
    /// List only the rewrites that were declined, such as a compiler's missed optimisations
    #[arg(long)]
    only_declined: bool,
    /// Also list the steps that are hidden by default: flags, debug values and library functions
    #[arg(long)]
    bookkeeping: bool,
    #[command(flatten)]
    rendering: Rendering,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut session = self.subject.session(context)?;
        let selection = Selection {
            declined: self.declined || self.only_declined,
            omits_steps: self.only_declined,
            folds: !self.bookkeeping,
            ..Selection::default()
        };
        print(
            context,
            &mut session,
            selection,
            &self.rendering,
            &self.subject.title(),
        )
    }
}

/// Prints a timeline's steps.
pub fn print(
    context: &Context,
    session: &mut Session,
    selection: Selection,
    rendering: &Rendering,
    title: &str,
) -> Result<ExitCode> {
    let sources = session.sources().clone();
    let function = session.function().map(str::to_owned);
    let timeline = session.timeline();
    timeline.read_ahead();
    let mut report = rendering.report(context, title)?;
    write_log(
        &mut report,
        timeline,
        Selection {
            function: function.as_deref(),
            sources: Some(&sources),
            ..selection
        },
    )?;
    write_effect_of_vetoes(&mut report, session)?;
    report.finish()?;
    Ok(context.verdict(session.timeline()))
}

fn write_effect_of_vetoes(report: &mut Report, session: &mut Session) -> Result<()> {
    let Some(effects) = session.effect_of_vetoes()? else {
        return Ok(());
    };
    let verb = if effects.is_empty() {
        "is the same"
    } else {
        "changes"
    };
    let title = format!("Without {}, the final code {verb}", session.vetoed());
    report.heading(2, &Line::of(Class::Plain, &title))?;
    for (function, mut edits) in effects {
        report.paragraph(&Line::of(Class::Function, &function))?;
        report.diff(edits.span(0, edits.len()))?;
    }
    Ok(())
}
