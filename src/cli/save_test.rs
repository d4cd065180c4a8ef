//! `irstep save-test`

use super::scripts::ProgressLine;
use super::shared::{Context, Step};
use super::subject::Subject;
use anyhow::Result;
use std::process::ExitCode;

/// Print a step of a compile as a small test: its input, a RUN line, and CHECK lines for the result
///
/// LLVM IR is cut down with llvm-reduce, where that is installed.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The step, by the number that `irstep log` gives it with the same options
    #[arg(long, value_name = "STEP")]
    at: Step,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut session = self.subject.session(context)?;
        let (at, line) = (self.at.find(session.timeline())?, ProgressLine::new());
        line.show("making the test");
        let test = session.test_of(at)?;
        line.clear();
        test.caveat.inspect(|caveat| context.warn(caveat));
        context.print_code(&test.text)?;
        Ok(ExitCode::SUCCESS)
    }
}
