//! A folder with a file for each dump, read as one log.

use super::formats::{ITEM_MARK, LLVM, MLIR, RUSTC};
use super::{Log, Window};
use anyhow::{Result, bail, ensure};
use std::fs::{self, File};
use std::io::{self, Chain, Cursor, Read};
use std::path::{Path, PathBuf};

/// A file's place among the dumps, as a list of names that each have a number. None if it is no dump.
type Order = Option<Vec<(String, u64)>>;

impl Log {
    /// Opens a folder of `-Zdump-mir`, `-ir-dump-directory` or `-mlir-print-ir-tree-dir`.
    pub(crate) fn of_folder(name: &str, path: &Path) -> Result<Log> {
        let paths = files_below(path)?;
        for (format, order) in [
            (&RUSTC, mir_order as fn(&Path) -> Order),
            (&LLVM, llvm_order),
            (&MLIR, mlir_order),
        ] {
            let mut dumps: Vec<_> = paths
                .iter()
                .filter_map(|path| Some((order(path)?, path)))
                .collect();
            dumps.sort_unstable();
            if !dumps.is_empty() {
                let files: Vec<PathBuf> = dumps.into_iter().map(|(_, path)| path.clone()).collect();
                let reader = Joined {
                    files: files.into_iter(),
                    current: None,
                };
                return Log::start(name, format, Window::new(Box::new(reader)), None);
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

/// The files of a folder, and those of MLIR's inner folders, which are called `DIALECT_OPERATION_SYMBOL`.
fn files_below(top: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(&folder)? {
            let (entry, is_inner) = (entry?, folder != top);
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.extend(
                    file_name(&path)
                        .is_some_and(|name| name.matches('_').count() > 1)
                        .then_some(path),
                );
            } else if !is_inner || mlir_order(&path).is_some() {
                files.push(path);
            }
        }
    }
    Ok(files)
}

fn file_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

/// Splits `CRATE.ITEM.D-P-NNN.PASS.before.mir` at its number. Older releases write `PPP-NNN`.
fn mir_order(path: &Path) -> Order {
    let name = file_name(path)?;
    let (rest, moment) = name
        .strip_suffix(".before.mir")
        .zip(Some(0))
        .or(name.strip_suffix(".after.mir").zip(Some(1)))?;
    let (item, number) = rest.rsplit_once('.')?.0.rsplit_once('.')?;
    let numbers = number
        .split('-')
        .map(|part| part.parse().ok())
        .chain([Some(moment)]);
    numbers
        .map(|number| Some((item.to_owned(), number?)))
        .collect()
}

/// `N-HASH-KIND-PASS-before.ll`
fn llvm_order(path: &Path) -> Order {
    let name = file_name(path)?;
    let moment = ["-before.ll", "-after.ll", "-invalidated.ll"]
        .iter()
        .position(|ending| name.ends_with(ending))?;
    Some(
        [name.split('-').next()?.parse().ok()?, moment as u64]
            .map(|number| (String::new(), number))
            .into(),
    )
}

/// `MODULE/FUNCTION/M_N_PASS.mlir` is the function's dump N, made after the module's dump M.
fn mlir_order(path: &Path) -> Order {
    let (counters, _pass) = file_name(path)?.strip_suffix(".mlir")?.rsplit_once('_')?;
    let folders = path
        .ancestors()
        .skip(1)
        .map(file_name)
        .chain(std::iter::repeat(None));
    let levels = counters.rsplit('_').zip(folders);
    let levels = levels.map(|(counter, folder)| {
        Some((folder.unwrap_or_default().to_owned(), counter.parse().ok()?))
    });
    let mut order: Vec<_> = levels.collect::<Option<_>>()?;
    order.reverse();
    Some(order)
}

/// Files, one after the other.
struct Joined {
    files: std::vec::IntoIter<PathBuf>,
    current: Option<Chain<File, Cursor<String>>>,
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self
                .current
                .as_mut()
                .map_or(Ok(0), |file| file.read(buffer))?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            let Some(path) = self.files.next() else {
                return Ok(0);
            };
            let file = File::open(&path)
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
            // The next banner must start a line, even after a file whose last line has no end.
            let trailer = mir_order(&path).map_or("\n".to_owned(), |order| {
                format!("{ITEM_MARK}{}\n", order[0].0)
            });
            self.current = Some(file.chain(Cursor::new(trailer)));
        }
    }
}
