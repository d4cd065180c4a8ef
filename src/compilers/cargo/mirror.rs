//! A scratch copy of cargo's build folder, in which what the user has built is still fresh.

use crate::compilers::Cancelled;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// Copies one profile's part of `source`, for the host and each target. The `stale` packages will be compiled again.
pub(super) fn mirror(
    source: &Path,
    target: &Path,
    profile: &str,
    stale: &[&str],
    cancel: &AtomicBool,
) -> Result<()> {
    let platforms = source.read_dir().into_iter().flatten().flatten();
    let platforms = platforms
        .map(|platform| platform.file_name())
        .chain(["".into()]);
    let mut pending = Vec::new();
    for platform in platforms {
        let profile = Path::new(&platform).join(profile);
        pending.extend([".fingerprint", "deps", "build"].map(|folder| profile.join(folder)));
    }
    pending.retain(|folder| source.join(folder).is_dir());
    while let Some(folder) = pending.pop() {
        create_folder(&target.join(&folder))?;
        for entry in source
            .join(&folder)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
        {
            Cancelled::check(cancel)?;
            let path = folder.join(entry.file_name());
            let (from, to) = (entry.path(), target.join(&path));
            let copied = match treatment(&path, stale) {
                Treatment::Skip => Ok(()),
                _ if entry.file_type()?.is_dir() => {
                    pending.push(path);
                    continue;
                }
                Treatment::Link => symlink(std::path::absolute(&from)?, to),
                // A build script would write through a link, so even a link's file is copied.
                Treatment::Copy if from.is_file() => copy_with_time(&from, &to),
                Treatment::Copy => Ok(()),
            };
            // The user's own build may be running, and cargo makes again what it misses.
            if let Err(error) = copied
                && error.kind() != ErrorKind::NotFound
            {
                return Err(error).with_context(|| format!("cannot copy {}", from.display()));
            }
        }
    }
    Ok(())
}

/// Once irstep has removed its scratch folders, this must not make one again.
fn create_folder(folder: &Path) -> Result<()> {
    let live = crate::compilers::process::live();
    ensure!(!live.is_closed, Cancelled);
    Ok(fs::create_dir_all(folder)?)
}

enum Treatment {
    Skip,
    /// For the large files. rustc replaces those by renaming, so it never writes through the link.
    Link,
    Copy,
}

fn treatment(path: &Path, stale: &[&str]) -> Treatment {
    let names: Vec<&str> = path.iter().filter_map(|name| name.to_str()).collect();
    match names[..] {
        [_, "deps", file] | [_, _, "deps", file] => match file.rsplit('.').next() {
            Some("rlib" | "rmeta") => Treatment::Link,
            Some("so" | "dylib") => Treatment::Copy,
            _ => Treatment::Skip,
        },
        [.., ".fingerprint", unit, file] => {
            let package = unit.rsplit_once('-').unwrap_or_default().0;
            match stale.contains(&package) && !file.contains("build-script") {
                true => Treatment::Skip,
                false => Treatment::Copy,
            }
        }
        _ => Treatment::Copy,
    }
}

/// cargo judges freshness by modification times.
fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    // As for the wrapper, no child may inherit an executable that is open for writing.
    let _no_child_starts = crate::compilers::process::live();
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}
