//! `irstep blame`

use super::log::Rendering;
use super::shared::{Context, Subject};
use crate::analysis::{Blame, Pattern, blame};
use crate::report::Entry;
use crate::session::Input;
use crate::text::Source;
use crate::text::words::{count, some_of};
use anyhow::Result;
use memchr::memchr_iter;
use std::process::ExitCode;

/// List the steps that made, moved, changed and removed the code that contains TEXT
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Any part of a binding or an instruction, as it reads at some step; blanks do not matter
    #[arg(allow_hyphen_values = true)]
    text: String,
    #[command(flatten)]
    rendering: Rendering,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let (pattern, input) = (Pattern::text(&self.text)?, self.subject.input()?);
        let source = if let Input::Ir(source) = &input {
            Some(source.clone())
        } else {
            None
        };
        let mut session = self.subject.session_of(input, context)?;
        let timeline = session.timeline();
        let function = self.subject.passes.function_of(&mut *timeline)?;
        let blame = blame(&mut *timeline, &pattern, function.as_deref());
        if blame.found == 0 {
            context.tell(&format!("no code contains {:?} at any step", self.text));
            return Ok(ExitCode::FAILURE);
        }

        let mut report = self
            .rendering
            .report(context, &format!("blame {}", self.text))?;
        let from = source
            .map(|source| from_lines(&blame, &source))
            .unwrap_or_default();
        let (pieces, steps) = (
            count(blame.found, "piece"),
            count(blame.steps.len(), "step"),
        );
        report.aside(&format!("{pieces} of code{from}; touched by {steps}."))?;
        for (&at, fates) in &blame.steps {
            let number = timeline.count_to(at);
            let mut entry = Entry::step(&mut *timeline, at, Some(number), report.wants());
            entry.tag = fates
                .iter()
                .map(|fate| fate.name())
                .collect::<Vec<_>>()
                .join(", ");
            report.pass_run(&entry.pass, &entry.function)?;
            report.entry(&entry)?;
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
