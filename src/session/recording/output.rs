//! The file that a recording goes to.

use crate::report::Format;
use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// What a recording is written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileFormat {
    /// `.irstep`: all that happened, to replay or to convert.
    Session,
    /// `.md` and `.html`: the steps that were visited.
    Page(Format),
    /// `.cast`: every frame.
    Cast,
    /// `.svg`: the last frame.
    Picture,
}

impl FileFormat {
    /// The kind that a file's extension picks.
    pub fn of(path: &Path) -> Result<FileFormat> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str() {
            Some("irstep") => FileFormat::Session,
            Some("md") => FileFormat::Page(Format::Markdown),
            Some("html") => FileFormat::Page(Format::Html),
            Some("cast") => FileFormat::Cast,
            Some("svg") => FileFormat::Picture,
            _ => bail!(
                "cannot record to {}: the name must end in .irstep, .md, .html, .cast or .svg",
                path.display()
            ),
        })
    }
}

/// A file that outlasts a full disk: what it could not take is kept, and written when there is room again.
///
/// New content is written beside the path and then takes its name, so a failure never costs what was there before.
pub(super) struct Output {
    path: PathBuf,
    may_replace: bool,
    /// The file to add to, once it has the name.
    file: Option<File>,
    /// Whether that is a device or a pipe, which is written as it is.
    is_stream: bool,
    pending: Vec<u8>,
    is_failing: bool,
}

impl Output {
    /// Nothing is at the path until the first write.
    pub fn create(path: &Path, overwrite: bool) -> Result<Output> {
        Output::check(path, overwrite)?;
        let file = is_stream(path)
            .then(|| File::create(path))
            .transpose()
            .with_context(|| failure(path))?;
        let (path, is_stream) = (path.to_owned(), file.is_some());
        Ok(Output {
            path,
            may_replace: overwrite,
            file,
            is_stream,
            pending: Vec::new(),
            is_failing: false,
        })
    }

    /// Fails where writing would, and leaves the path as it is.
    pub fn check(path: &Path, overwrite: bool) -> Result<()> {
        let exists = match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            found => found.map(|_| true).with_context(|| failure(path))?,
        };
        ensure!(
            overwrite || !exists,
            "{} exists already; choose another name, or overwrite it with --force",
            path.display()
        );
        // Whoever reads a pipe would take a trial for the whole recording.
        if is_stream(path) {
            return Ok(());
        }
        let old = path
            .exists()
            .then(|| File::options().write(true).open(path));
        old.transpose()
            .and_then(|_| draft(&resolved(path)))
            .map(drop)
            .with_context(|| failure(path))
    }

    /// Adds to the file. Of a run of failures, only the first is an error.
    pub fn append(&mut self, bytes: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        let result = match &mut self.file {
            Some(file) => drain(&mut self.pending, file),
            None => self.publish(),
        };
        let was_failing = std::mem::replace(&mut self.is_failing, result.is_err());
        // Only in words, since a closed pipe here is not the quiet end that one on standard output is.
        result.or_else(|error| {
            if was_failing {
                Ok(())
            } else {
                bail!("{}: {error}", failure(&self.path))
            }
        })
    }

    /// Puts other content in the place of all that was written.
    pub fn replace(&mut self, bytes: Vec<u8>) -> Result<()> {
        self.pending = bytes;
        if !self.is_stream {
            self.file = None;
        }
        self.append(&[])
    }

    pub fn is_stream(&self) -> bool {
        self.is_stream
    }

    /// Makes the next failure an error, even if it is not the first.
    pub fn report_next_failure(&mut self) {
        self.is_failing = false;
    }

    fn publish(&mut self) -> io::Result<()> {
        let path = resolved(&self.path);
        let mut draft = draft(&path)?;
        draft.as_file_mut().write_all(&self.pending)?;
        self.file = Some(if self.may_replace {
            draft.persist(path)?
        } else {
            draft.persist_noclobber(path)?
        });
        (self.may_replace, self.pending) = (true, Vec::new());
        Ok(())
    }
}

fn is_stream(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// A link stays a link, and what it points at is replaced.
fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// An empty file beside a path, with the permissions of what is there.
fn draft(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let file = tempfile::Builder::new()
        .prefix(".irstep")
        .make_in(folder, |path| File::create_new(path))?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    Ok(file)
}

/// Writes as much as the file takes, and keeps the rest.
fn drain(pending: &mut Vec<u8>, file: &mut File) -> io::Result<()> {
    while !pending.is_empty() {
        match file.write(pending) {
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => drop(pending.drain(..written)),
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// Whether writing to one path would replace the file at the other.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize()
        .is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}
