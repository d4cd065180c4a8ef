//! `irstep blame`

use super::log::Rendering;
use super::shared::Context;
use super::subject::Subject;
use crate::analysis::{Blame, Pattern, Wanted, blame as blame_of};
use crate::ir::{NodeId, summary};
use crate::report::{Narrator, Report};
use crate::session::Input;
use crate::text::Source;
use crate::text::words::{count, some_of};
use crate::timeline::{At, Timeline};
use crate::view::{Class, Line};
use anyhow::{Context as _, Result};
use memchr::memchr_iter;
use std::io;
use std::process::ExitCode;

/// List the steps that made, moved, changed and removed the code that contains TEXT, or comes from that source line
#[derive(clap::Args)]
#[command(mut_arg("file", |it| it.index(1)), mut_arg("text", |it| it.index(2)), mut_arg("compile", |it| it.index(3)))]
#[command(override_usage = "irstep blame [OPTIONS] [FILE] <TEXT> [-- <COMPILE>...]")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// A source line such as `x.c:12`, or any part of a binding or an instruction as it reads at some step
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,
    #[command(flatten)]
    rendering: Rendering,
}

impl Args {
    /// TEXT stands where FILE would, if the input is a pipe or a compile.
    fn take_text(&mut self) -> Result<String> {
        let Subject { file, compile, .. } = &mut self.subject;
        let text = match self.text.take() {
            // One word after `--` is text that looks like an option, and no compiler's command line.
            None if compile.len() == 1 => compile.pop(),
            None => file.take().map(|text| text.display().to_string()),
            text => text,
        };
        text.context("say which code: some of its text, or a source line such as x.c:12")
    }

    pub fn run(mut self, context: &Context) -> Result<ExitCode> {
        let text = self.take_text()?;
        let wanted = match text.parse() {
            Ok(line) => Wanted::Line(line),
            Err(()) => Wanted::Text(Pattern::text(&text)?),
        };
        let input = self.subject.input(context)?;
        let source = if let Input::Ir(source) = &input {
            Some(source.clone())
        } else {
            None
        };
        let mut session = self.subject.session_of(input, context)?;
        let sources = session.sources().clone();
        let timeline = session.timeline();
        let function = self.subject.passes.function_of(&mut *timeline)?;
        let mut blame = blame_of(timeline, &wanted, function.as_deref());
        if blame.found == 0 && matches!(wanted, Wanted::Line(_)) {
            // It may be text after all, such as a location that the IR prints and irstep cannot follow.
            blame = blame_of(
                timeline,
                &Wanted::Text(Pattern::text(&text)?),
                function.as_deref(),
            );
        }
        if blame.found == 0 {
            context.tell(&match wanted {
                Wanted::Text(_) => format!("no code contains {text:?} at any step"),
                Wanted::Line(_) => format!("no code has the location {text} at any step"),
            });
            return Ok(ExitCode::FAILURE);
        }

        let mut report = self.rendering.report(context, &format!("blame {text}"))?;
        let from = source
            .map(|source| from_lines(&blame, &source))
            .unwrap_or_default();
        let pieces = count(blame.found, "piece");
        let steps = count(blame.steps.len(), "step");
        report.aside(&format!(
            "Following {pieces} of code{from}, through {steps}."
        ))?;
        let mut narrator = Narrator::new(sources);
        for (&at, fates) in &blame.steps {
            let number = timeline.count_to(at);
            let mut entry = narrator.step(timeline, at, Some(number), report.wants());
            entry.tag = fates
                .iter()
                .map(|fate| fate.name())
                .collect::<Vec<_>>()
                .join(", ");
            report.pass_run(&entry.pass, &entry.function)?;
            report.entry(&entry)?;
        }
        for (at, nodes) in &blame.remains {
            write_remains(&mut report, timeline, *at, nodes)?;
        }
        report.finish()?;
        if blame.left_out > 0 {
            let pieces = count(blame.left_out, "more piece");
            context.warn(&format!(
                "{pieces} that contain the text were not followed; narrow it, or use -f"
            ));
        }
        if blame.is_abridged {
            context.warn("some steps that only moved the code around it may be missing; narrow the text, or use -f");
        }
        Ok(context.verdict(&*timeline))
    }
}

/// The words that say from which lines of the input the code comes.
fn from_lines(blame: &Blame, source: &Source) -> String {
    let (mut lines, mut line, mut counted) = (Vec::new(), 1, 0);
    for &offset in &blame.sources {
        line += memchr_iter(b'\n', &source.text.as_bytes()[counted..offset]).count();
        counted = offset;
        lines.push(line.to_string());
    }
    lines.dedup();
    match lines.as_slice() {
        [] => String::new(),
        [line] => format!(", from line {line} of the input"),
        _ => format!(", from lines {} of the input", some_of(&lines)),
    }
}

/// Lists the code from a source line that is left in a function in the end.
fn write_remains(
    report: &mut Report,
    timeline: &mut dyn Timeline,
    at: At,
    nodes: &[NodeId],
) -> io::Result<()> {
    let function = timeline.pass_run(at.pass_run).function.to_owned();
    let (dialect, ir) = timeline.program_at(at);
    report.pass_run("in the end", &function)?;
    if nodes.is_empty() {
        return report.aside("No code has this line's location any more.");
    }
    let line = |&node: &NodeId| Line::of(Class::Plain, &summary(dialect, ir, node, 200));
    report.code(&nodes.iter().map(line).collect::<Vec<_>>())
}
