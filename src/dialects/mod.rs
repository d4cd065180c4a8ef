//! The IRs that irstep reads, one folder each. Nothing outside this module, `logs` and `compilers` names one.
//!
//! Flambda, `.ks` and SIL have a grammar, a verifier, an interpreter and passes. The others are read line by line, with
//! the shared code in `lines`.

pub(crate) mod asm;
mod failure;
mod filecheck;
pub mod flambda;
pub mod ks;
pub(crate) mod lines;
pub(crate) mod llvm;
pub(crate) mod machine;
pub(crate) mod mir;
pub(crate) mod mlir;
pub mod parsing;
mod reading;
pub mod sil;
mod words;

pub(crate) use filecheck::{is_for_tests, read_tests, test_dialects, tested_function};

use crate::ir::{Dialect, NodeId, Store, VerifierError};
use crate::text::words::unknown;
use anyhow::{Result, anyhow};
use rustc_hash::FxHashMap;

/// A short program that is built into the binary.
pub struct Example {
    /// Its file name in `examples/`.
    pub name: &'static str,
    /// The one idea that it shows.
    pub about: &'static str,
    /// The pipeline that shows it.
    pub pipeline: &'static str,
    /// The program.
    pub text: &'static str,
}

/// Describes a file of `examples/`.
#[macro_export]
macro_rules! example {
    ($name:literal, $pipeline:literal, $about:literal) => {
        $crate::dialects::Example {
            name: $name,
            about: $about,
            pipeline: $pipeline,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/", $name)),
        }
    };
}

/// What each dialect's folder offers.
pub struct Family {
    /// Its dialects. Where two recognise the same text, the first wins.
    pub dialects: &'static [&'static dyn Dialect],
    /// Its examples.
    pub examples: &'static [Example],
}

static FAMILIES: [&Family; 4] = [&flambda::FAMILY, &ks::FAMILY, &sil::FAMILY, &lines::FAMILY];

/// Every dialect.
pub fn all() -> impl Iterator<Item = &'static dyn Dialect> {
    FAMILIES.iter().flat_map(|family| family.dialects).copied()
}

/// Every built-in example.
pub fn examples() -> impl Iterator<Item = &'static Example> {
    FAMILIES.iter().flat_map(|family| family.examples)
}

/// Whether a file's name says that it holds IR.
pub(crate) fn is_ir_file(name: &str) -> bool {
    [".ll", ".mlir", ".mir", ".sil", ".flambda", ".ks"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

/// The ending by which compilers know a file of the IR that a text is in.
pub(crate) fn extension_for(text: &str) -> Option<&'static str> {
    let (dialect, _) = recognise(text)?;
    match dialect.name() {
        "llvm" => Some("ll"),
        "llvm-machine-yaml" => Some("mir"),
        // No compiler reads rustc's MIR, and llc would take it for its own.
        "mir" => None,
        name => Some(name),
    }
}

/// The dialect of this name.
pub fn named(name: &str) -> Result<&'static dyn Dialect> {
    all()
        .find(|dialect| dialect.name() == name)
        .ok_or_else(|| anyhow!(unknown("dialect", name, all().map(Dialect::name))))
}

/// The built-in dialect whose text starts first, and where it starts.
pub fn recognise(text: &str) -> Option<(&'static dyn Dialect, usize)> {
    recognise_among(&Vec::from_iter(all()), text)
}

/// The one of some dialects whose text starts first, and where it starts.
pub fn recognise_among(
    dialects: &[&'static dyn Dialect],
    text: &str,
) -> Option<(&'static dyn Dialect, usize)> {
    // Each dialect need only look above the best start so far.
    dialects.iter().fold(None, |best, &dialect| {
        let text = best.map_or(text, |(_, start)| &text[..start]);
        let start = dialect
            .recognise(text)
            .filter(|&start| best.is_none() || start < text.len());
        start.map(|start| (dialect, start)).or(best)
    })
}

/// As [`recognise_among`], but it stops at the top of a long text if that shows where the code
/// starts. So it may give another version of the right IR.
pub(crate) fn recognise_top(
    dialects: &[&'static dyn Dialect],
    text: &str,
) -> Option<(&'static dyn Dialect, usize)> {
    let top = &text[..text.floor_char_boundary(16 << 10)];
    recognise_among(dialects, top).or_else(|| recognise_among(dialects, text))
}

/// An error for each function that has the name of an earlier one, if `scope` is the whole program.
fn redefinitions(dialect: &dyn Dialect, ir: &Store, scope: NodeId) -> Vec<VerifierError> {
    let functions = if scope == ir.root() {
        dialect.named_functions(ir)
    } else {
        Vec::new()
    };
    let mut firsts = FxHashMap::default();
    let error = |(node, name): (NodeId, String)| {
        let first = *firsts.entry(name.clone()).or_insert(node);
        (first != node).then(|| VerifierError {
            node,
            related: Some(first),
            message: format!("`{name}` is defined twice"),
        })
    };
    functions.into_iter().filter_map(error).collect()
}
