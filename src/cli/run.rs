//! `irstep run`

use super::shared::{Context, Step, Subject};
use crate::input::Input;
use crate::ir::print;
use crate::timeline::{At, require_valid};
use anyhow::Result;
use std::io::Write;
use std::process::ExitCode;

/// Print the IR after the last step, in the compiler's own syntax
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Print it after this step instead
    #[arg(long, value_name = "STEP")]
    at: Option<Step>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut timeline = match self.subject.input()? {
            Input::Ir(source) if self.subject.passes.pipeline.as_deref() == Some("none") => {
                let trace = self.subject.passes.request(context).read(&source)?;
                match require_valid(&source, &trace) {
                    Err(fault) if trace.dialect().reads_ill_formed() => context.warn(&fault.to_string()),
                    verdict => verdict?,
                }
                Box::new(trace)
            }
            input => self.subject.timeline_of(input, context)?,
        };
        let mut at = self.at.unwrap_or(Step::Last).find(&mut *timeline)?;
        let is_log = !timeline.is_one_trace();
        // A log keeps each function apart, so the wanted one stands as its latest dump left it.
        if is_log && let Some(function) = self.subject.passes.function_of(&mut *timeline)? {
            let end = if self.at.is_some() { at.chapter + 1 } else { timeline.chapter_count() };
            let mut nearest = (0..end).rev().chain(end..timeline.chapter_count());
            if let Some(chapter) = nearest.find(|&chapter| timeline.is_about(At { chapter, step: 0 }, &function))
                && chapter != at.chapter
            {
                at = At { chapter, step: if chapter < end { timeline.steps_in(chapter) } else { 0 } };
            }
        }
        let (trace, step) = timeline.locate(at);
        let dialect = trace.dialect();
        let ir = trace.seek(step);
        let function = match self.subject.passes.function_in(dialect, ir) {
            // The log knew it by its demangled name, and it is all that this dump holds.
            Err(_) if is_log => None,
            function => function?,
        };
        let text = print(dialect, ir, function.unwrap_or(ir.root()));
        let mut out = context.out();
        out.write_all(context.console.safe(&text).as_bytes())?;
        out.flush()?;
        Ok(context.verdict(&*timeline))
    }
}
