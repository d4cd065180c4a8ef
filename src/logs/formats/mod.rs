//! The formats that irstep reads, one for each compiler.

mod llvm;
mod mlir;
mod ocaml;
mod rustc;
mod swift;

pub use llvm::LLVM;
pub use mlir::MLIR;
pub use ocaml::OCAML;
pub use rustc::{RUSTC, RUSTC_TEST};
pub use swift::SWIFT;

use super::{Emit, Event, Format};
use anyhow::Result;
use std::path::Path;

/// Every built-in format.
pub static ALL: &[&Format] = &[&LLVM, &MLIR, &SWIFT, &OCAML, &RUSTC, &RUSTC_TEST];

/// For a compiler's output that irstep cannot read, what it is and what to do.
pub(crate) fn refusal(formats: &[&Format], text: &str) -> Option<&'static str> {
    const GCC: &str = "this is a dump of GCC's, which irstep does not read; for C and C++, use clang -mllvm -print-after-all";
    let known = formats.iter().find_map(|format| (format.refusal)(text));
    known.or(has_line(text, &[";; Function "]).then_some(GCC))
}

/// The same for a binary form of an IR, going by its first four bytes.
pub(crate) fn binary_refusal(magic: &[u8]) -> Option<&'static str> {
    match magic {
        b"BC\xc0\xde" => Some("it is LLVM bitcode; llvm-dis turns that into text"),
        b"ML\xefR" => Some("it is MLIR bytecode; mlir-opt turns that into text"),
        _ => None,
    }
}

/// Emits those of the lines that are not blank as one remark.
fn emit_remark<'t>(lines: impl Iterator<Item = &'t str>, emit: Emit) -> Result<()> {
    let lines = lines
        .map(str::trim_ascii_end)
        .filter(|line| !line.is_empty());
    let text: String = lines.flat_map(|line| [line, "\n"]).collect();
    if text.is_empty() {
        Ok(())
    } else {
        emit(Event::Remark(&text))
    }
}

/// The offset just past the line break that follows `at`, or the end of the text.
fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length + 1)
}

fn file_name(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}

/// Whether some line of a text starts in one of these ways.
fn has_line(text: &str, starts: &[&str]) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    lines.any(|line| starts.iter().any(|start| line.starts_with(start)))
}
