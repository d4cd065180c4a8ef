//! Noticing that an input has been saved.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A file's size and time.
type Stamp = (u64, SystemTime);

/// Files, each as it was when it was last read.
pub(super) struct Watch {
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// Why what is on disk now cannot be shown.
    pub error: Option<String>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Watch {
    pub fn new(paths: Vec<PathBuf>) -> Watch {
        let files = paths
            .iter()
            .map(|path| (path.clone(), stamp(path)))
            .collect();
        Watch { files, error: None }
    }

    /// Watches these files from now on.
    pub fn follow(&mut self, paths: Vec<PathBuf>) {
        let known = std::mem::replace(self, Watch::new(paths)).files;
        for (path, stamp) in &mut self.files {
            *stamp = known
                .iter()
                .find(|(other, _)| other == path)
                .map_or(*stamp, |&(_, then)| then);
        }
    }

    /// Whether a file was saved since this was last asked. One that is missing is still being saved.
    pub fn has_changed(&mut self) -> bool {
        let mut has_changed = false;
        for (path, known) in &mut self.files {
            has_changed |= stamp(path).is_some_and(|now| known.replace(now) != Some(now));
        }
        has_changed
    }
}
