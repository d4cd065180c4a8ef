//! `irstep run`

use super::shared::{Context, Step};
use super::subject::Subject;
use crate::ir::print;
use crate::session::{Input, require_valid};
use crate::timeline::At;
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
        let mut timeline = match self.subject.input(context)? {
            Input::Ir(source) if self.subject.passes.pipeline.as_deref() == Some("none") => {
                let trace = self.subject.passes.request(context)?.read(&source)?;
                match require_valid(&source, &trace) {
                    Err(fault)
                        if trace
                            .dialect()
                            .verifier()
                            .is_some_and(|verifier| verifier.reads_ill_formed()) =>
                    {
                        context.warn(&fault.to_string())
                    }
                    verdict => verdict?,
                }
                Box::new(trace)
            }
            input => self.subject.session_of(input, context)?.timeline,
        };
        let mut at = self.at.unwrap_or(Step::Last).find(&mut *timeline)?;
        let is_log = !timeline.is_one_trace();
        // A log keeps each function apart, so the wanted one stands as its latest dump left it.
        if is_log && let Some(function) = self.subject.passes.function_of(&mut *timeline)? {
            let end = if self.at.is_some() {
                at.pass_run + 1
            } else {
                timeline.pass_run_count()
            };
            let mut nearest = (0..end).rev().chain(end..timeline.pass_run_count());
            if let Some(pass_run) =
                nearest.find(|&pass_run| timeline.is_about(At { pass_run, step: 0 }, &function))
                && pass_run != at.pass_run
            {
                at = At {
                    pass_run,
                    step: if pass_run < end {
                        timeline.steps_in(pass_run)
                    } else {
                        0
                    },
                };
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
