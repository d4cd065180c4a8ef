//! What a compiler must say about each thing that it compiles.

use super::{Invocation, Run, Scratch};
use crate::logs::Stream;
use anyhow::Result;
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

/// What one process of a compiler optimises: a file, a crate or a module.
pub trait Unit: Send + Sync {
    /// What its [`Flags::passes`] go to.
    fn framework(&self) -> Framework;

    /// The compiler with the user's arguments, less those that say what to write and where.
    fn command(&self) -> &Invocation;

    /// Whether the dumps of one function cost less than those of all.
    fn can_dump_one_function(&self) -> bool {
        true
    }

    /// Whether its dumps can be asked for by [`Stage`]. They must then be LLVM's.
    fn has_stages(&self) -> bool {
        false
    }

    /// Finds its functions, at no more than the cost of a plain compile.
    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing>;

    /// A command that prints the options of its framework, one a line.
    fn help(&self) -> Option<Invocation> {
        None
    }

    /// How to do a job, writing only into `scratch`.
    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan;

    /// The dumps of a run, in order. `functions` are those that the job asked for.
    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>>;
}

/// The pass infrastructure that a compiler is built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framework {
    /// LLVM's pass managers.
    Llvm,
    /// rustc's passes on MIR, and then LLVM, which gets the options.
    Rustc,
    /// MLIR's pass manager.
    Mlir,
    /// Swift's SIL optimiser and then LLVM, which share their options.
    Swift,
    /// OCaml's Flambda.
    Flambda,
}

/// What a unit holds.
#[derive(Default)]
pub struct Listing {
    /// The user's own functions.
    pub functions: Vec<Function>,
    /// The files that it is compiled from, as the compiler spells them.
    pub sources: Vec<String>,
    /// A sentence for each way in which irstep's compile can give other code than the user's.
    pub caveats: Vec<String>,
    /// The size of its LLVM IR as text, if an old LLVM would have to dump all of that to give source lines.
    pub llvm_bytes: Option<u64>,
}

/// One of the user's own functions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// The name that users read, which no other function of the compilation has. A log calls it this too.
    pub name: String,
    /// The name in the object file. It is empty if no code is generated for the function itself.
    pub symbol: String,
    /// Its name in the front end's dumps, where that is not the symbol.
    pub front_end_name: Option<String>,
    /// The file that defines it, as the compiler spells it, or nothing.
    pub file: String,
    /// Its line in that file, or 0.
    pub line: u32,
    /// The position of its unit in [`Compilation::units`](super::Compilation::units).
    pub unit: usize,
    /// What a compile needs in order to generate code for it. Most functions need nothing.
    pub flags: Flags,
    /// A sentence on why its dumps are not the whole story, or not quite that of the user's compile.
    pub caveat: Option<String>,
}

/// What one run of a compiler is for.
#[derive(Clone, Default)]
pub struct Job<'a> {
    /// What to dump after each pass.
    pub dumps: Dumps<'a>,
    /// The one stage to dump, if not both.
    pub stage: Option<Stage>,
    /// Flags to add.
    pub flags: Flags,
    /// What to make.
    pub product: Product,
}

/// A half of a compile. Two processes can each dump one, at the same time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The front end and LLVM's optimiser, after which the compile stops.
    Optimiser,
    /// LLVM's code generator.
    CodeGenerator,
}

/// The functions to dump.
#[derive(Clone, Copy, Default)]
pub enum Dumps<'a> {
    /// None. The optimiser is still given the same code as when it dumps, with value names and line tables.
    #[default]
    None,
    /// This one, if the compiler can leave out the others.
    Of(&'a Function),
    /// All, those of libraries included.
    All,
}

impl Dumps<'_> {
    /// Whether anything is dumped.
    pub fn is_any(self) -> bool {
        !matches!(self, Dumps::None)
    }
}

/// Flags to add to a compile. They come last, so they win.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// Options of the [`Framework`], such as `-opt-bisect-limit=7`. Each gets the `-mllvm` or the like that it needs.
    pub passes: Vec<String>,
    /// Arguments of the compiler itself, such as `-Zmir-opt-level=0`.
    pub driver: Vec<String>,
}

/// What a run makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Product {
    /// The final code as text: assembly, or IR from a tool that stops there.
    #[default]
    Text,
    /// What the user's command makes, such as an executable or an object file.
    Requested,
}

/// How to do a job.
pub struct Plan {
    /// The command that optimises the unit.
    pub compile: Invocation,
    /// The commands that make the product from that, such as a link.
    pub after: Vec<Invocation>,
    /// Where the product will be.
    pub product: PathBuf,
}

impl Plan {
    /// The plan of a single command.
    pub fn new(compile: Invocation, product: impl Into<PathBuf>) -> Plan {
        Plan {
            compile,
            after: Vec::new(),
            product: product.into(),
        }
    }
}

/// The options that a binary lists when it is asked.
#[derive(Default)]
pub struct Options(FxHashSet<String>);

impl Options {
    pub(super) fn of_help(help: &str) -> Options {
        let names = help.lines().filter_map(|line| {
            let option = line.trim_start().strip_prefix('-')?.trim_start_matches('-');
            Some(option.split([' ', '=', '[']).next()?.to_owned())
        });
        Options(names.collect())
    }

    /// Whether it takes an option, which may have its dashes and a value.
    pub fn has(&self, option: &str) -> bool {
        let name = option.trim_start_matches('-').split('=').next();
        self.0.contains(name.unwrap_or_default())
    }
}
