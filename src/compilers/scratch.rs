//! Temporary folders that go on every way out.

use super::process::{Cancelled, live};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

/// A private temporary folder. It is removed when dropped, or by [`clean_up`](super::clean_up).
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes an empty one.
    pub fn new() -> Result<Scratch> {
        let mut live = live();
        ensure!(!live.is_closed, Cancelled);
        let folder = tempfile::Builder::new()
            .prefix("irstep-")
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir()
            .context("cannot make a scratch folder")?
            .keep();
        live.folders.push(folder.clone());
        Ok(Scratch(folder))
    }

    /// The folder's absolute path.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The path of a file in it, as a word of a command.
    pub fn file(&self, name: &str) -> String {
        self.0.join(name).to_string_lossy().into_owned()
    }

    /// The size of the files in one of its folders.
    pub(super) fn bytes_in(&self, folder: &str) -> u64 {
        let files = self
            .0
            .join(folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        files
            .filter_map(|file| Some(file.metadata().ok()?.len()))
            .sum()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.0);
        live().folders.retain(|folder| *folder != self.0);
    }
}

/// A process that has just been killed may still add a file, so one attempt is not always enough.
pub(super) fn remove(folder: &Path) {
    for _ in 0..10 {
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
