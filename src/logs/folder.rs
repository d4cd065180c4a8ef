//! A folder with a file for each dump, read as one log.

use super::stream::Content;
use super::{Format, Log, Options, Stream};
use anyhow::{Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::{fs, io};

impl Stream {
    /// The dumps that a compiler has written to a folder, which may be none.
    pub fn folder(format: &'static Format, path: &Path) -> io::Result<Stream> {
        Ok(Stream(Content::Files(
            format,
            dumps(format, &files_below(path)?),
        )))
    }
}

impl Log {
    /// Opens a folder of dumps in any of these formats.
    pub(crate) fn of_folder(name: &str, path: &Path, formats: &[&'static Format]) -> Result<Log> {
        let paths = files_below(path)?;
        for &format in formats {
            let dumps = dumps(format, &paths);
            if !dumps.is_empty() {
                let stream = Stream(Content::Files(format, dumps));
                return Ok(Log::new(name, [Ok(stream)], Options::default()));
            }
        }
        ensure!(
            !paths
                .iter()
                .any(|path| path.extension().is_some_and(|extension| extension == "mir")),
            "its files do not say in which order the passes ran; leave out -Zdump-mir-exclude-pass-number"
        );
        bail!(
            "it is a folder, but not one of -Zdump-mir, -ir-dump-directory or -mlir-print-ir-tree-dir"
        )
    }
}

/// Those of the files that are dumps in a format, in the order in which they were written.
fn dumps(format: &Format, paths: &[PathBuf]) -> Vec<PathBuf> {
    let ordered = paths
        .iter()
        .filter_map(|path| Some(((format.file_order)(path)?, path)));
    let mut dumps: Vec<_> = ordered.collect();
    dumps.sort_unstable();
    dumps.into_iter().map(|(_, path)| path.clone()).collect()
}

/// The files of a folder, and those of MLIR's inner folders, which are called
/// `DIALECT_OPERATION_SYMBOL`.
fn files_below(top: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                if entry.file_name().to_string_lossy().matches('_').count() > 1 {
                    folders.push(path);
                }
            } else if folder == top
                || path
                    .extension()
                    .is_some_and(|extension| extension == "mlir")
            {
                files.push(path);
            }
        }
    }
    Ok(files)
}
