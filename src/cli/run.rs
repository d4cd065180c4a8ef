//! `irstep run`

use super::shared::{Context, Subject};
use crate::input::Input;
use crate::ir::print;
use crate::timeline::require_valid;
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
    at: Option<usize>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut timeline = match self.subject.input()? {
            Input::Ir(source) if self.subject.passes.pipeline.as_deref() == Some("none") => {
                let trace = self.subject.passes.request(context).read(&source)?;
                match require_valid(&source, &trace) {
                    Err(fault) if trace.dialect().reads_ill_formed() => context.warn(&fault.to_string())?,
                    verdict => verdict?,
                }
                Box::new(trace)
            }
            input => self.subject.timeline_of(input, context)?,
        };
        let at = match self.at {
            Some(number) => timeline.nth(number)?,
            None => timeline.last(),
        };
        let (trace, step) = timeline.locate(at);
        let dialect = trace.dialect();
        let ir = trace.seek(step);
        let text = print(dialect, ir, self.subject.passes.function_in(dialect, ir)?.unwrap_or(ir.root()));
        let mut out = context.out();
        out.write_all(context.console.safe(&text).as_bytes())?;
        out.flush()?;
        context.verdict(&*timeline)
    }
}
