//! Running real compilers.
//!
//! A [`CompileCommand`] is what the user typed. Its [`Compiler`] splits it into [`Unit`]s, such as the files of a
//! clang command or the crates of a cargo build. A unit says how to compile itself again into a scratch folder, with
//! whatever flags a [`Job`] adds. A [`Compilation`] runs those jobs, and makes logs of what they print.

mod arguments;
mod assembly;
mod cargo;
mod clang;
mod command;
mod compilation;
mod dumping;
mod llc;
mod llvm;
mod mlir;
mod ocaml;
mod opt;
mod process;
pub mod rewrites;
mod run;
mod rustc;
mod scratch;
mod sizes;
mod sources;
mod swift;
mod unit;

pub use command::CompileCommand;
pub use compilation::Compilation;
pub use dumping::Dumped;
pub use process::{Cancelled, Invocation, Output, clean_up};
pub use run::{CompileError, Run};
pub use scratch::Scratch;
pub(crate) use sources::is_standard_name;
pub use sources::is_users_file;
pub use unit::{
    Dumps, Flags, Framework, Function, Job, Listing, Options, Plan, Product, Stage, Unit,
};

use crate::dialects::Example;
use anyhow::Result;
use std::sync::atomic::AtomicBool;

/// The compilers that irstep comes with.
pub static COMPILERS: [&dyn Compiler; 8] = [
    &clang::Clang,
    &opt::Opt,
    &llc::Llc,
    &rustc::Rustc,
    &cargo::Cargo,
    &mlir::MlirOpt,
    &swift::Swiftc,
    &ocaml::Ocamlopt,
];

/// An example that runs a real compiler: the one that everyone who has built irstep has.
pub(crate) static EXAMPLE: Example = Example {
    name: "bounds.rs",
    about: "Your rustc, from MIR to assembly; w says why a loop is not vectorised",
    pipeline: "",
    text: include_str!("../../examples/rust/bounds.rs"),
};

/// A compiler whose command lines irstep understands.
pub trait Compiler: Sync {
    /// The usual name of its program, without a version.
    fn name(&self) -> &'static str;

    /// Whether a command is one of its own. `program` has neither folder nor version, as `clang` for
    /// `/usr/bin/clang-22`.
    fn recognises(&self, program: &str, _arguments: &[String]) -> bool {
        program == self.name()
    }

    /// The usual command for a file alone, if this is a compiler for such files. `passes` is a pipeline that the user
    /// asked for.
    fn usual_command(&self, _file: &str, _passes: Option<&str>) -> Option<Vec<String>> {
        None
    }

    /// The parts of a command that are compiled separately. Whatever they share goes in `scratch`, which lasts as long
    /// as they do.
    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>>;
}
