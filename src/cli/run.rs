//! `irstep run`

use super::shared::{Context, Subject};
use crate::ir::print;
use crate::words::visible;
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
        let mut timeline = self.subject.timeline(context)?;
        let at = match self.at {
            Some(number) => timeline.nth(number)?,
            None => timeline.last(),
        };
        let (trace, step) = timeline.locate(at);
        let dialect = trace.dialect();
        let ir = trace.seek(step);
        let text = print(dialect, ir, self.subject.passes.function_in(dialect, ir)?.unwrap_or(ir.root()));
        let mut out = context.out();
        out.write_all(if context.is_interactive() { visible(&text) } else { text.as_str().into() }.as_bytes())?;
        out.flush()?;
        context.verdict(&*timeline)
    }
}
