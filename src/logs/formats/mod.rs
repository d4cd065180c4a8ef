//! How each compiler writes its log: the banners, and where the functions are in a dump.

mod llvm;
mod llvm_diff;
mod mlir;
mod ocaml;
mod rustc;
mod swift;

pub(super) use ocaml::closure_stem;
pub(super) use rustc::{ITEM_MARK, RUSTC};
pub(super) use {llvm::LLVM, mlir::MLIR};

use crate::ir::Dialect;
use std::borrow::Cow;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The formats that are told from a file's content.
pub(super) static FORMATS: [&Format; 4] = [&LLVM, &MLIR, &swift::SWIFT, &ocaml::OCAML];

/// What to do instead, if the text is a compiler's account of its passes that holds no dumps.
pub(crate) fn advice(text: &str) -> Option<&'static str> {
    let llvm = "this log lists passes but holds no dumps; add -print-after-all or -print-changed (for clang, after -mllvm)";
    let swift = "this log lists passes but holds no dumps; add -Xllvm -sil-print-all";
    let signs = [
        ("Running pass", llvm),
        ("BISECT: ", llvm),
        ("Pass Arguments: ", llvm),
        ("Run #", swift),
    ];
    text.lines().find_map(|line| {
        Some(
            signs
                .iter()
                .find(|(start, _)| line.trim_start().starts_with(start))?
                .1,
        )
    })
}

/// Whether a line is a banner of any format that is told from its content.
pub(crate) fn is_banner(line: &str) -> bool {
    FORMATS.iter().any(|format| (format.banner)(line).is_some())
}

/// The description of a log format.
pub(crate) struct Format {
    /// Text that every banner holds, and that few other lines do.
    pub marker: &'static str,
    /// How banners start, up to the end of the marker. It finds those that have stray text before them.
    pub openers: &'static [&'static str],
    /// Reads a line as a banner, if it is one.
    pub banner: fn(&str) -> Option<Banner<'_>>,
    /// How many banners make a log. Fewer are only the header of a program.
    pub least_banners: usize,
    /// The name of the dialect that the dumps are in, unless a piece says otherwise.
    pub dialect: &'static str,
    pub splitter: fn() -> Box<dyn Splitter>,
    /// A hash that leaves out the cheaply recognised parts of a piece that mean nothing.
    pub fingerprint: fn(&str) -> u64,
    /// Whether a line between the pieces is IR or a pass manager's trace, and so no remark.
    pub is_routine: fn(&str) -> bool,
    /// Whether a pass can run other passes, whose dumps then come between its own two.
    pub nests: bool,
    /// How to keep dumps from running into each other.
    pub unmixed: &'static str,
    /// The pipeline of irstep's that does what the compiler's pass of this name does.
    pub counterpart: fn(&str) -> Option<&'static str>,
}

impl Format {
    pub fn is_told_from_content(&self) -> bool {
        FORMATS.iter().any(|&format| std::ptr::eq(format, self))
    }
}

/// Finds the pieces of each dump. It sees all dumps, in order.
pub(crate) trait Splitter: Send {
    fn split<'t>(&mut self, banner: &Banner<'t>, body: &'t str) -> Dump<'t>;
}

impl<F: for<'t> Fn(&Banner<'t>, &'t str) -> Dump<'t> + Send> Splitter for F {
    fn split<'t>(&mut self, banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
        self(banner, body)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Banner<'t> {
    pub moment: Moment,
    pub pass: &'t str,
    pub scope: Scope<'t>,
    /// How much of its line it takes. The body may start on the same line.
    pub length: usize,
}

/// What a banner announces.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// A dump that belongs to no pass.
    State,
    Before,
    After,
    /// No dump, since the pass changed nothing.
    Unchanged,
    /// No dump, though the pass may have changed something.
    Hidden,
    /// No dump, since nothing is left.
    Deleted,
    /// No dump and no news.
    Ignored,
}

impl Moment {
    pub fn has_dump(self) -> bool {
        matches!(self, Moment::State | Moment::Before | Moment::After)
    }
}

/// What a pass ran on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope<'t> {
    /// All that the dump holds.
    Dump,
    Function(&'t str),
    /// A loop of this function.
    Loop(&'t str),
    /// Some functions, under a pass manager that erases dead functions without a word.
    Group,
}

impl<'t> Scope<'t> {
    /// The one function that it names.
    pub fn function(self) -> Option<&'t str> {
        match self {
            Scope::Function(name) | Scope::Loop(name) => Some(name),
            Scope::Dump | Scope::Group => None,
        }
    }
}

/// What stands between one banner and the next.
#[derive(Default)]
pub(crate) struct Dump<'t> {
    pub pieces: Vec<Piece<'t>>,
    /// The module's name, if the dump holds all of it. What it lacks is then gone.
    pub module: Option<&'t str>,
    /// Whether it holds what a compiler prints last of a module that has no closing line.
    pub has_trailer: bool,
    /// The names of functions that nest in the pieces, and are no pieces of their own.
    pub nested: Vec<&'t str>,
    /// Whether the pass made the functions in it.
    pub is_new: bool,
    /// Whether it stops in the middle of a function, which is then not among the pieces.
    pub is_cut: bool,
    /// What the compiler said after the dump.
    pub said: String,
    /// Why some of it cannot be read.
    pub doubt: Option<&'static str>,
}

/// The text of one function, or of what a module has outside its functions.
#[derive(Default)]
pub(crate) struct Piece<'t> {
    /// The function's name, or nothing.
    pub name: Cow<'t, str>,
    /// The name as the compiler demangled it.
    pub title: Option<&'t str>,
    pub text: Cow<'t, str>,
    pub dialect: Option<&'static dyn Dialect>,
    /// Whether it is only a loop of the function.
    pub is_loop: bool,
    /// The text before the pass, if the dump holds that too.
    pub earlier: Option<String>,
}

impl<'t> Dump<'t> {
    fn add(
        &mut self,
        name: impl Into<Cow<'t, str>>,
        text: impl Into<Cow<'t, str>>,
    ) -> &mut Piece<'t> {
        self.pieces.push_mut(Piece {
            name: name.into(),
            text: text.into(),
            ..Piece::default()
        })
    }

    fn hear(&mut self, line: &str) {
        if !line.trim_ascii().is_empty() {
            self.said.extend([line.trim_ascii_end(), "\n"]);
        }
    }
}

/// The offset just past the line break that follows `at`, or the end of the text.
fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length + 1)
}

/// A hash of the lines that are not blank, without the blanks around them.
fn trimmed_hash(text: &str) -> u64 {
    let lines = text
        .lines()
        .map(str::trim_ascii)
        .filter(|line| !line.is_empty());
    lines.fold(0, |hash, line| xxh3_64_with_seed(line.as_bytes(), hash))
}
