//! `irstep explain`

use super::shared::Context;
use crate::analysis::explain;
use anyhow::Result;
use std::io::Write;
use std::process::ExitCode;

/// Describe the passes, their options and their rules, each with a tiny example
#[derive(clap::Args)]
pub struct Args {
    /// A pass, an option, a rule or a reason for declining [default: list the passes]
    #[arg(value_name = "PASS|RULE")]
    name: Option<String>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let paragraphs = explain(
            self.name.as_deref().unwrap_or_default(),
            &context.registry.catalogue(),
        )?;
        let (palette, mut out) = (context.console.palette(), context.out());
        let width = context.console.width().unwrap_or(100);
        for line in paragraphs
            .iter()
            .flat_map(|paragraph| paragraph.hang(width, paragraph.indent()))
        {
            palette.write(&mut out, &line)?;
        }
        out.flush()?;
        Ok(ExitCode::SUCCESS)
    }
}
