//! `irstep dom`

use super::shared::{Context, Step};
use super::subject::Subject;
use crate::ir::{NodeId, Shape};
use crate::session::Input;
use crate::timeline::{At, Span, Timeline};
use crate::view::Palette;
use crate::view::dominance::{Dominance, Focus};
use anyhow::{Result, bail};
use clap::ValueEnum;
use rustc_hash::FxHashSet;
use std::io::Write;
use std::process::ExitCode;

/// Print dominator trees, frontiers, loops and the control-flow graph, or the scope tree
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Show the IR after this step, or after the `last`, with the step's marks [default: the input]
    #[arg(long, value_name = "STEP")]
    at: Option<Step>,
    /// How to print
    #[arg(long, default_value = "text")]
    format: Format,
    /// In text, print only the views whose titles start so, such as `dom`, `post`, `loops` or `control`
    #[arg(long, value_name = "TITLE", value_delimiter = ',')]
    view: Vec<String>,
    /// In text, mark a value's definition, its uses and the blocks that it dominates
    #[arg(long, value_name = "NAME")]
    select: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Text,
    Json,
    Dot,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let request = self.subject.passes.request(context)?;
        let mut timeline: Box<dyn Timeline> = match self.subject.input(context)? {
            // The input is only read, so that an ill-formed one shows its faults.
            Input::Ir(source) if self.at.is_none() => {
                let trace = request.read(&source)?;
                request.plan(trace.dialect())?;
                Box::new(trace)
            }
            input => self.subject.session_of(input, context)?.timeline,
        };

        let at = self
            .at
            .map(|step| step.find(&mut *timeline))
            .transpose()?
            .unwrap_or_default();
        let palette = if self.format == Format::Text {
            context.console.palette()
        } else {
            Palette::PLAIN
        };
        let ascii = context.console.ascii;
        let mut printer = Printer {
            args: &self,
            out: &mut context.out(),
            palette,
            ascii,
            has_printed: false,
        };
        let is_one_trace = timeline.is_one_trace();
        let places = if is_one_trace {
            vec![at]
        } else {
            self.places_by_function(&mut *timeline, at)?
        };
        for place in places {
            let (trace, step) = timeline.locate(place);
            let span = trace.span(step - usize::from(place == at && at.step > 0), step);
            let only = if is_one_trace {
                self.subject.passes.function_in(span.dialect, span.after)?
            } else {
                None
            };
            let functions = only.map_or_else(
                || span.dialect.functions(span.after),
                |function| vec![function],
            );
            functions
                .into_iter()
                .try_for_each(|function| printer.function(span, function))?;
        }
        printer.out.flush()?;
        if let (Some(name), false, Format::Text) = (&self.select, printer.has_printed, self.format)
        {
            bail!("no function here defines `{name}`");
        }
        Ok(context.verdict(&*timeline))
    }

    /// For a timeline that keeps each function apart: the places at which the wanted ones stand as they do at `at`.
    fn places_by_function(&self, timeline: &mut dyn Timeline, at: At) -> Result<Vec<At>> {
        let wanted = self.subject.passes.function_of(timeline)?;
        let mut pass_runs: Vec<usize> = (1..timeline.pass_run_count()).collect();
        pass_runs.retain(|&pass_run| {
            wanted
                .as_ref()
                .is_none_or(|name| timeline.pass_run(pass_run).function == name)
        });
        if at.step > 0 {
            match pass_runs.iter().rfind(|&&pass_run| pass_run <= at.pass_run) {
                Some(&pass_run) if pass_run == at.pass_run => return Ok(vec![at]),
                Some(&pass_run) => {
                    return Ok(vec![timeline.end_of(pass_run)]);
                }
                None => {}
            }
        }
        let mut traces = FxHashSet::default();
        pass_runs.retain(|&pass_run| traces.insert(timeline.last_of_trace(pass_run)));
        let first_dump = |pass_run| {
            let (dialect, ir) = timeline.program_at(At::start(pass_run));
            if dialect.functions(ir).is_empty() {
                timeline.end_of(pass_run)
            } else {
                At::start(pass_run)
            }
        };
        Ok(pass_runs.into_iter().map(first_dump).collect())
    }
}

struct Printer<'a> {
    args: &'a Args,
    out: &'a mut dyn Write,
    palette: Palette,
    ascii: bool,
    /// Whether a function has been printed as text.
    has_printed: bool,
}

impl Printer<'_> {
    fn function(&mut self, span: Span, function: NodeId) -> Result<()> {
        let dominance = Dominance::whole(span, function);
        let name = span.dialect.function_name(span.after, function);
        match self.args.format {
            Format::Json => dominance.write_json(span, &name, self.out),
            Format::Dot => Ok(dominance.write_dot(span, &name, self.out)?),
            Format::Text => self.text(span, function, &dominance, &name),
        }
    }

    fn text(
        &mut self,
        span: Span,
        function: NodeId,
        dominance: &Dominance,
        name: &str,
    ) -> Result<()> {
        let selected = self
            .args
            .select
            .as_deref()
            .map(|name| definition(span, function, name));
        if selected == Some(None) {
            return Ok(());
        }
        let views = dominance.views_called(span, &self.args.view)?;
        if std::mem::replace(&mut self.has_printed, true) {
            writeln!(self.out)?;
        }
        let focus = Focus {
            selected: selected.flatten(),
            ascii: self.ascii,
        };
        Ok(dominance.write_text(span, name, (&views, focus), self.palette, self.out)?)
    }
}

/// The first value or block of a name, which may lack its sigil.
fn definition(span: Span, function: NodeId, name: &str) -> Option<NodeId> {
    let ir = span.after;
    let is_sigil = |c: char| c.is_ascii_punctuation() && !matches!(c, '_' | '.');
    let is_called = |node| {
        ir.str(ir.text(node)).trim_start_matches(is_sigil) == name.trim_start_matches(is_sigil)
    };
    ir.subtree(function).find(|&node| {
        matches!(span.dialect.shape(ir, node), Shape::Binder | Shape::Block) && is_called(node)
    })
}
