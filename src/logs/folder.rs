//! A folder with a file for each dump, read as one log.

use super::{Log, Window};
use anyhow::{Result, bail};
use std::fs::{self, File};
use std::io::{self, Chain, Read};
use std::path::{Path, PathBuf};

/// The dumps of a folder, in the order in which they were made.
pub(crate) struct Folder {
    /// Whether they are rustc's, and not those of LLVM's `-ir-dump-directory`.
    is_mir: bool,
    files: std::vec::IntoIter<PathBuf>,
    current: Option<Chain<File, &'static [u8]>>,
}

/// Splits `CRATE.ITEM.D-P-NNN.PASS.before.mir` at its number. Older releases write `PPP-NNN`.
fn mir_order(name: &str) -> Option<(String, Vec<u64>)> {
    let (rest, is_after) =
        name.strip_suffix(".after.mir").map(|rest| (rest, 1)).or(name.strip_suffix(".before.mir").zip(Some(0)))?;
    let (item, number) = rest.rsplit_once('.')?.0.rsplit_once('.')?;
    let numbers = number.split('-').map(|part| part.parse().ok()).chain([Some(is_after)]);
    Some((item.to_owned(), numbers.collect::<Option<_>>()?))
}

/// `N-HASH-KIND-PASS-before.ll`
fn llvm_order(name: &str) -> Option<(String, Vec<u64>)> {
    let moment = ["-before.ll", "-after.ll", "-invalidated.ll"].iter().position(|ending| name.ends_with(ending))?;
    Some((String::new(), vec![name.split('-').next()?.parse().ok()?, moment as u64]))
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder> {
        let paths: Vec<PathBuf> = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
        let is_mir = paths.iter().any(|path| path.extension().is_some_and(|extension| extension == "mir"));
        let order = if is_mir { mir_order } else { llvm_order };
        let mut files: Vec<_> =
            paths.into_iter().filter_map(|path| Some((order(path.file_name()?.to_str()?)?, path))).collect();
        match (files.is_empty(), is_mir) {
            (true, true) => {
                bail!("its files do not say in which order the passes ran; leave out -Zdump-mir-exclude-pass-number")
            }
            (true, false) => bail!("it is a folder, but not one of -Zdump-mir or -ir-dump-directory"),
            (false, _) => files.sort(),
        }
        let files: Vec<PathBuf> = files.into_iter().map(|(_, path)| path).collect();
        Ok(Folder { is_mir, files: files.into_iter(), current: None })
    }

    /// The log, if the files' names tell its format. Otherwise the folder itself, whose text must tell.
    pub fn into_log(self, name: &str) -> Result<Result<Log, Folder>> {
        if self.is_mir { Log::of_mir(name, Window::new(Box::new(self))).map(Ok) } else { Ok(Err(self)) }
    }
}

impl Read for Folder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
            match (count, buffer.is_empty()) {
                (0, false) => match self.files.next() {
                    // The next banner must start a line, even after a file whose last line has no end.
                    Some(path) => self.current = Some(File::open(path)?.chain(b"\n")),
                    None => return Ok(0),
                },
                _ => return Ok(count),
            }
        }
    }
}
