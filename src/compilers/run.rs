//! A compiler that has ended, and how it failed.

use super::{Invocation, Output, Scratch};
use crate::logs;
use anyhow::{Result, bail};
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

/// A compiler that has ended. Its files go when this is dropped.
pub struct Run {
    /// The command that optimised the unit.
    pub invocation: Invocation,
    /// How that command ended, and what it printed.
    pub output: Output,
    /// What was made, if it succeeded.
    pub product: PathBuf,
    /// The folder with all that it wrote.
    pub scratch: Scratch,
}

impl Run {
    /// Whether the compiler died, as opposed to succeeding or refusing its input.
    pub fn has_crashed(&self) -> Result<bool> {
        Ok(match self.output.status.code() {
            Some(0) => false,
            Some(1 | 2) => self.crash_report()?.is_some(),
            _ => true,
        })
    }

    /// What the compiler said as it died, if that can be told from the rest.
    pub fn crash_report(&self) -> Result<Option<String>> {
        Ok(logs::crash::report(&self.output.message()?).map(str::to_owned))
    }
}

/// A compiler's refusal of its input or its flags. It displays as the compiler gave it.
#[derive(Debug)]
pub struct CompileError(pub String);

impl CompileError {
    /// What a compiler said as it failed.
    pub fn of(invocation: &Invocation, output: &Output) -> Result<CompileError> {
        let (program, status) = (&invocation.program, output.status);
        Ok(CompileError(match output.message()?.trim_end() {
            "" => format!("{program} failed without a message ({status})"),
            said => format!("{program} failed:\n{said}"),
        }))
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}

impl Invocation {
    /// Runs a compiler, whose failure is a [`CompileError`].
    pub fn succeed(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Output> {
        let output = self.run(scratch, cancel)?;
        if !output.status.success() {
            bail!(CompileError::of(self, &output)?);
        }
        Ok(output)
    }
}
