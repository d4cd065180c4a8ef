//! What a log format is: a way to find banners, and a parser that turns sections into events.

use super::Rewrite;
use crate::ir::Dialect;
use anyhow::Result;
use std::borrow::Cow;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How one compiler writes its log. Fill in what differs from [`Format::new`].
pub struct Format {
    /// Text that every banner holds, and few other lines do. Only those lines are looked at.
    pub marker: &'static str,
    /// Whether a line, without its line break, is a banner.
    pub is_banner: fn(&str) -> bool,
    /// Makes the parser for one log.
    pub parser: fn() -> Box<dyn Parser>,
    /// How banners start, up to the end of the marker. This finds those that follow other output,
    /// such as a progress message, on the same line.
    pub openers: &'static [&'static str],
    /// How many different banners make a log. Fewer are only the headings of programs.
    pub least_banners: usize,
    /// Whether its dumps are also looked for in the logs of other formats.
    pub mixes: bool,
    /// A hash of a function's text without what is known to mean nothing. Two dumps with the same
    /// one are not compared.
    pub fingerprint: fn(&str) -> u64,
    /// For a compiler that can write a file for each dump, where a file belongs among them.
    pub file_order: fn(&Path) -> Option<FileOrder>,
    /// What to do so that dumps do not run into each other.
    pub unmixed: &'static str,
    /// For a text that is this compiler's output but no log of dumps, what it is and what to do.
    pub refusal: fn(&str) -> Option<&'static str>,
}

/// A key that sorts the files of a folder in the order in which they were written.
pub type FileOrder = Vec<(String, u64)>;

impl Format {
    /// A format whose logs are one text, in which layout means nothing.
    pub const fn new(
        marker: &'static str,
        is_banner: fn(&str) -> bool,
        parser: fn() -> Box<dyn Parser>,
    ) -> Format {
        Format {
            marker,
            is_banner,
            parser,
            openers: &[],
            least_banners: 1,
            mixes: false,
            fingerprint: trimmed_hash,
            file_order: |_| None,
            unmixed: "compile one file at a time",
            refusal: |_| None,
        }
    }
}

/// A hash of the lines that are not blank, without the blanks around them.
pub(super) fn trimmed_hash(text: &str) -> u64 {
    let lines = text.lines().map(str::trim_ascii);
    lines
        .filter(|line| !line.is_empty())
        .fold(0, |hash, line| xxh3_64_with_seed(line.as_bytes(), hash))
}

/// Reads the sections of one log, in order.
pub trait Parser: Send {
    /// Emits what a section says. An error ends the log there.
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()>;
}

/// Takes an event.
pub type Emit<'e> = &'e mut dyn FnMut(Event) -> Result<()>;

/// A banner and what follows it up to the next one, or the text above the first banner.
#[derive(Clone, Copy)]
pub struct Section<'t> {
    /// The text, without carriage returns and colour escapes.
    pub text: &'t str,
    /// Whether the input ends with it, perhaps in the middle of a dump.
    pub is_last: bool,
    /// The file that it is in, if the log is a folder.
    pub file: Option<&'t Path>,
}

impl<'t> Section<'t> {
    /// The first line without its line break, and the text below it.
    pub fn split(&self) -> (&'t str, &'t str) {
        let (line, body) = self.text.split_once('\n').unwrap_or((self.text, ""));
        (line.trim_ascii_end(), body)
    }
}

/// Something that a log says.
pub enum Event<'t> {
    /// Another compilation starts, with this name or none. Its functions are never compared with
    /// those so far.
    Compilation(&'t str),
    /// A banner. The events up to the next one are about its pass.
    Pass(Pass<'t>),
    /// The code at that moment.
    Dump(Dump<'t>),
    /// The pass has deleted the function that its banner names.
    Deleted,
    /// One rewrite by the pass whose result comes under the next banner.
    Rewrite(Rewrite),
    /// What the compiler said between dumps. It is shown with the next banner's pass run.
    Remark(&'t str),
    /// Something that users must know about the whole log.
    Warning(&'t str),
    /// The dump stops in the middle of this function, or of one whose name is not known.
    Cut(&'t str),
    /// A dump cannot be read.
    LeftOut {
        /// The function that it shows, if that is known.
        function: &'t str,
        /// The cause and the cure, without a full stop.
        why: &'t str,
    },
}

/// What a banner announces.
#[derive(Clone, Copy)]
pub struct Pass<'t> {
    /// The compiler's name for the pass.
    pub name: &'t str,
    /// When, in the pass's run, the banner is printed.
    pub moment: Moment,
    /// The function that the pass runs on. Without one, it runs on all that is dumped.
    pub function: Option<&'t str>,
    /// The pass that runs this one as a part of its own work.
    pub within: Option<&'t str>,
}

impl<'t> Pass<'t> {
    /// A pass that runs on all that is dumped.
    pub fn new(name: &'t str, moment: Moment) -> Pass<'t> {
        Pass {
            name,
            moment,
            function: None,
            within: None,
        }
    }
}

/// When a banner is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Moment {
    /// Above a dump that belongs to no pass.
    #[default]
    State,
    /// Above the dump before the pass.
    Before,
    /// Above the dump after the pass.
    After,
    /// After the pass, in place of a dump.
    Undumped,
    /// With no dump, for something that is not worth a pass run, such as a pass manager.
    Ignored,
}

/// The code under one banner.
#[derive(Default)]
pub struct Dump<'t> {
    /// Its functions, in order.
    pub functions: Vec<FunctionDump<'t>>,
    /// Set if the dump is a whole module, to how the names in that module start. Such a function
    /// that the dump lacks is gone.
    pub module: Option<&'t str>,
    /// Whether a pass manager may have erased functions, without a banner, since the last module.
    pub may_lack_erased: bool,
}

impl<'t> From<FunctionDump<'t>> for Dump<'t> {
    fn from(function: FunctionDump<'t>) -> Dump<'t> {
        Dump {
            functions: vec![function],
            ..Dump::default()
        }
    }
}

/// The text of one function, or of what a module has outside its functions.
pub struct FunctionDump<'t> {
    /// The function's whole path in its compilation, unescaped. The outermost module has none.
    pub name: Cow<'t, str>,
    /// The name as the compiler demangled it.
    pub title: Option<&'t str>,
    /// The IR that it is in.
    pub dialect: &'static dyn Dialect,
    /// The code.
    pub text: Cow<'t, str>,
    /// What its references stand for, in an IR where only some dumps say so.
    pub definitions: Option<Definitions>,
    /// The code before the pass, if the dump holds that too.
    pub earlier: Option<String>,
    /// The names of the functions that nest in it.
    pub nested: Vec<&'t str>,
    /// Whether the pass made it.
    pub is_new: bool,
    /// Whether passes that do not dump it may have changed it, so that none can be named.
    pub has_unknown_author: bool,
    /// Earlier passes whose changes may show here first.
    pub suspects: Vec<String>,
    /// Sentences to show with its changes.
    pub note: String,
    /// Whether it is only a loop, as LLVM prints one.
    pub is_loop: bool,
}

impl<'t> FunctionDump<'t> {
    /// A whole function, of which no more is known.
    pub fn new(
        name: impl Into<Cow<'t, str>>,
        dialect: &'static dyn Dialect,
        text: impl Into<Cow<'t, str>>,
    ) -> FunctionDump<'t> {
        FunctionDump {
            name: name.into(),
            title: None,
            dialect,
            text: text.into(),
            definitions: None,
            earlier: None,
            nested: Vec::new(),
            is_new: false,
            has_unknown_author: false,
            suspects: Vec::new(),
            note: String::new(),
            is_loop: false,
        }
    }
}

/// The definitions that a function refers to. Two dumps are compared by them if both have them.
#[derive(Clone)]
pub struct Definitions {
    /// The lines that the dialect reads below the function.
    pub text: String,
    /// A hash of what each reference stands for, whatever its number.
    pub hash: u64,
}
