//! `irstep explain`

use super::shared::Context;
use anyhow::{Result, bail};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self, _context: &Context) -> Result<ExitCode> {
        bail!("this command is not built yet")
    }
}
