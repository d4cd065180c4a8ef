//! `irstep blame`

use super::log::Rendering;
use super::shared::{Context, Subject};
use crate::input::Input;
use crate::inquiry::{Pattern, blame};
use crate::report::Entry;
use crate::words::{count, some_of};
use anyhow::Result;
use std::io::{self, Write};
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
        let source = if let Input::Ir(source) = &input { Some(source.clone()) } else { None };
        let mut timeline = self.subject.timeline_of(input, context)?;
        let function = self
            .subject
            .passes
            .function
            .as_ref()
            .map(|part| super::log::whole_name(&mut *timeline, part))
            .transpose()?;
        let blame = blame(&mut *timeline, &pattern, function.as_deref());
        if blame.found == 0 {
            writeln!(io::stderr(), "no code contains {:?} at any step", self.text)?;
            return Ok(ExitCode::FAILURE);
        }

        let mut report = self.rendering.report(context, &format!("blame {}", self.text))?;
        let mut lines: Vec<String> = source
            .iter()
            .flat_map(|source| blame.sources.iter().take(20).map(|&offset| source.position(offset).0.to_string()))
            .collect();
        lines.dedup();
        let from = match lines.len() {
            0 => String::new(),
            many => format!(
                ", from line{} {} of the input",
                if many > 1 { "s" } else { "" },
                some_of(&lines.iter().map(String::as_str).collect::<Vec<_>>())
            ),
        };
        report.aside(&format!(
            "{} of code{from}; touched by {}.",
            count(blame.found, "piece"),
            count(blame.steps.len(), "step")
        ))?;
        let (mut counted, mut earlier) = (0, 0);
        for (&at, fates) in &blame.steps {
            // A log knows a step's number only once the steps before it are counted.
            earlier += (counted..at.chapter).map(|chapter| timeline.steps_in(chapter)).sum::<usize>();
            counted = at.chapter;
            let number = timeline.number(at).unwrap_or(earlier + at.step);
            let mut entry = Entry::step(&mut *timeline, at, Some(number), report.wants());
            entry.tag = fates.iter().map(|fate| fate.name()).collect::<Vec<_>>().join(", ");
            report.chapter(&entry.pass, &entry.function)?;
            report.entry(&entry)?;
        }
        report.finish()?;
        if blame.left_out > 0 {
            writeln!(
                io::stderr(),
                "warning: {} that contain the text were not followed; narrow it, or use -f",
                count(blame.left_out, "more piece")
            )?;
        }
        context.verdict(&*timeline)
    }
}
