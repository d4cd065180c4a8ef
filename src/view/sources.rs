//! The text of the source files that locations name.

use crate::compilers::{is_standard_name, is_users_file};
use crate::ir::Frame;
use crate::text::{Source, limits};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// A log may come from anyone, and the lines that it names end up in pages and recordings. So only
/// files with these endings are read, and headers.
const EXTENSIONS: &str = "c h cc cpp cxx c++ hh hpp hxx inc inl ipp tcc def m mm cu cuh cl hip f f90 \
                          rs swift swiftinterface ml mli mll mly ll mlir sil py jl zig d";

/// Lines of files, by the name that locations give the file, and by number.
pub type Lines = BTreeMap<String, BTreeMap<u32, String>>;

/// Source files, each read once. Clones share what has been read.
#[derive(Clone, Default)]
pub struct Sources(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// Where a relative path may start. With none, no file is read.
    folders: Vec<PathBuf>,
    /// When the compiler ran, if that was before irstep did.
    compiled: Option<SystemTime>,
    files: FxHashMap<String, File>,
    /// The lines that have been given out since the last [`Sources::take_shown`].
    shown: Lines,
}

#[derive(Default)]
struct File {
    path: Option<PathBuf>,
    lines: BTreeMap<u32, String>,
    is_newer: bool,
}

impl Sources {
    /// The files on disk. One that was saved after `compiled` may no longer fit its locations.
    pub fn on_disk(folders: Vec<PathBuf>, compiled: Option<SystemTime>) -> Sources {
        Sources(Arc::new(Mutex::new(State {
            folders,
            compiled,
            ..State::default()
        })))
    }

    /// Only these lines, which a recording holds.
    pub fn recorded(lines: &Lines) -> Sources {
        let file = |lines: &BTreeMap<u32, String>| File {
            lines: lines.clone(),
            ..File::default()
        };
        let files = lines
            .iter()
            .map(|(name, lines)| (name.clone(), file(lines)))
            .collect();
        Sources(Arc::new(Mutex::new(State {
            files,
            ..State::default()
        })))
    }

    /// A line without its line break.
    pub fn line(&self, file: &str, number: u32) -> Option<String> {
        let mut state = self.state();
        let line = state.file(file).lines.get(&number)?.clone();
        state
            .shown
            .entry(file.to_owned())
            .or_default()
            .insert(number, line.clone());
        Some(line)
    }

    /// The number of the last line that is known.
    pub fn last_line(&self, file: &str) -> u32 {
        self.state()
            .file(file)
            .lines
            .last_key_value()
            .map_or(0, |(&number, _)| number)
    }

    /// The position in a stack of the innermost frame of the user's own code. A library's file may
    /// be spelled like one of theirs, so a file that is here comes before one that is not.
    pub fn own_frame(&self, stack: &[Frame]) -> Option<usize> {
        let is_here = |file: &str| is_users_file(file) && self.last_line(file) > 0;
        let is_elsewhere = |file: &str| is_users_file(file) && !is_standard_name(file);
        let files = || stack.iter().map(|frame| &*frame.file);
        files()
            .position(is_here)
            .or_else(|| files().position(is_elsewhere))
    }

    /// Where the file was found.
    pub fn path(&self, file: &str) -> Option<PathBuf> {
        self.state().file(file).path.clone()
    }

    /// Whether the file was saved after the compiler ran.
    pub fn is_newer(&self, file: &str) -> bool {
        self.state().file(file).is_newer
    }

    /// The lines that have been given out since this was last asked.
    pub fn take_shown(&self) -> Lines {
        std::mem::take(&mut self.state().shown)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn file(&mut self, name: &str) -> &File {
        if !self.files.contains_key(name) {
            let found = self
                .folders
                .iter()
                .find_map(|folder| read(&folder.join(name), self.compiled));
            self.files
                .insert(name.to_owned(), found.unwrap_or_default());
        }
        &self.files[name]
    }
}

fn read(path: &Path, compiled: Option<SystemTime>) -> Option<File> {
    let path = path.canonicalize().ok()?;
    let is_source = match path.extension() {
        Some(ending) => EXTENSIONS
            .split(' ')
            .any(|known| ending.eq_ignore_ascii_case(known)),
        None => path.iter().any(|folder| folder == "include"),
    };
    let metadata = path.metadata().ok()?;
    if !is_source || !metadata.is_file() || metadata.len() > limits::SOURCE_BYTES {
        return None;
    }
    let text = Source::new("", &String::from_utf8_lossy(&std::fs::read(&path).ok()?)).text;
    Some(File {
        lines: (1..).zip(text.lines().map(str::to_owned)).collect(),
        is_newer: compiled
            .zip(metadata.modified().ok())
            .is_some_and(|(then, saved)| saved > then),
        path: Some(path),
    })
}

#[test]
fn a_librarys_file_is_not_taken_for_the_users() {
    let own = |here: &str, stack: &[&str]| {
        let lines = Lines::from([(here.to_owned(), [(1, String::new())].into())]);
        let frame = |&file: &&str| Frame {
            file: file.to_owned(),
            line: 1,
            column: 0,
        };
        Sources::recorded(&lines).own_frame(&Vec::from_iter(stack.iter().map(frame)))
    };
    assert_eq!(own("x.ml", &["list.ml"]), None);
    assert_eq!(own("x.ml", &["list.ml", "src/base.ml", "x.ml"]), Some(2));
    assert_eq!(own("list.ml", &["stdlib.ml", "list.ml"]), Some(1));
    // A log from another machine.
    assert_eq!(own("", &["list.ml", "x.ml"]), Some(1));
    assert_eq!(own("", &["/usr/include/stdio.h", "x.c"]), Some(1));
}
