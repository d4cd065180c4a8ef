//! The file that a recording goes to.

use crate::report::Format;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

/// What a recording is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `.irstep`: all that happened, to replay or to convert.
    Session,
    /// `.md` and `.html`: the steps that were visited.
    Page(Format),
    /// `.cast`: every frame.
    Cast,
    /// `.svg`: the last frame.
    Picture,
}

impl Kind {
    /// The kind that a file's extension picks.
    pub fn of(path: &Path) -> Result<Kind> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str() {
            Some("irstep") => Kind::Session,
            Some("md") => Kind::Page(Format::Markdown),
            Some("html") => Kind::Page(Format::Html),
            Some("cast") => Kind::Cast,
            Some("svg") => Kind::Picture,
            _ => bail!("cannot record to {}: the name must end in .irstep, .md, .html, .cast or .svg", path.display()),
        })
    }
}

/// A file that outlasts a full disk: what it could not take is kept, and written when there is room again.
pub(super) struct Output {
    path: PathBuf,
    file: File,
    pending: Vec<u8>,
    is_failing: bool,
}

impl Output {
    pub fn create(path: &Path, overwrite: bool) -> Result<Output> {
        let file = if overwrite { File::create(path) } else { File::create_new(path) };
        Ok(Output { path: path.to_owned(), file: opened(path, file)?, pending: Vec::new(), is_failing: false })
    }

    /// Fails where [`Output::create`] would, and leaves the path as it is.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        if overwrite && path.exists() {
            return opened(path, File::options().write(true).open(path)).map(drop);
        }
        opened(path, File::create_new(path))?;
        std::fs::remove_file(path).with_context(|| failure(path))
    }

    /// Adds to the file. Of a run of failures, only the first is an error.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        let result = self.drain();
        self.report(result)
    }

    /// Puts other content in the place of all that was written.
    pub fn replace(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.pending = bytes;
        let result = self.truncate().and_then(|()| self.drain());
        self.report(result)
    }

    /// Makes the next failure an error, even if it is not the first.
    pub fn insist(&mut self) {
        self.is_failing = false;
    }

    fn truncate(&mut self) -> io::Result<()> {
        if self.file.metadata()?.len() == 0 { Ok(()) } else { self.file.set_len(0).and_then(|()| self.file.rewind()) }
    }

    fn drain(&mut self) -> io::Result<()> {
        while !self.pending.is_empty() {
            match self.file.write(&self.pending) {
                Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
                Ok(written) => drop(self.pending.drain(..written)),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn report(&mut self, result: io::Result<()>) -> Result<()> {
        let was_failing = std::mem::replace(&mut self.is_failing, result.is_err());
        if was_failing { Ok(()) } else { result.with_context(|| failure(&self.path)) }
    }
}

fn opened(path: &Path, file: io::Result<File>) -> Result<File> {
    let exists = file.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::AlreadyExists);
    ensure!(!exists, "{} exists already; choose another name, or overwrite it with --force", path.display());
    file.with_context(|| failure(path))
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
