//! From a path to what is in it.

mod source;

pub use source::Source;

use crate::limits;
use anyhow::{Context, Result, ensure};
use std::{fs::File, io, io::Read, path::Path};

/// What a file holds, going by its content.
pub enum Input {
    /// One program.
    Ir(Source),
}

impl Input {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Input> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
        let failed = || format!("cannot read {name}");
        let reader: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path).with_context(failed)?) };
        let mut bytes = Vec::new();
        reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes).with_context(failed)?;
        ensure!(
            bytes.len() as u64 <= limits::FILE_BYTES,
            "{name} is over the size limit of {} MiB",
            limits::FILE_BYTES >> 20
        );
        Ok(Input::Ir(Source::new(&name, &String::from_utf8_lossy(&bytes))))
    }
}
