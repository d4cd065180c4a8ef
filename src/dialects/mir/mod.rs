//! rustc's MIR. Only rustc writes it, so its line breaks are part of its syntax.

mod read;
mod semantics;

use super::lines::locations::frame;
use super::lines::references::Undefined;
use super::lines::template::Spacing;
use super::lines::{Indents, Kind, Lines, first_line, is_sized, terminator_targets};
use crate::ir::{Frame, NodeId, Store, summary};
use memchr::memmem;

pub(crate) static MIR: Lines = Lines {
    name: "mir",
    starts,
    read: read::read,
    undefined,
    locate: |comment, _| Vec::from_iter(position(comment)),
    successors: terminator_targets,
    path,
    is_type: |word| {
        is_sized(word, &["i", "u", "f"])
            || matches!(word, "usize" | "isize" | "bool" | "char" | "str")
    },
    comment: "//",
    sigils: ("", ""),
    reference: |name| name,
    indents: Indents {
        declaration: 4,
        label: 4,
        statement: 4,
    },
    braced_blocks: true,
    scoped: false,
    spacing: Spacing::AsWritten,
    semantics: Some(&semantics::Mir),
};

fn starts(text: &str) -> bool {
    let line = first_line(text);
    line.starts_with("// MIR for `")
        || line.starts_with("// WARNING: This output format is intended for human consumers only")
        || item_name(line).is_some()
        || line.starts_with("const ") && line.ends_with(';') && line.contains(" = const ")
}

/// The path of the function, constant or static whose body a line opens.
pub(crate) fn item_name(line: &str) -> Option<&str> {
    if line.ends_with(';') {
        return None;
    }
    let keywords = ["fn ", "const ", "static mut ", "static "];
    // An anonymous constant has no keyword, and in older releases neither has a promoted one.
    let bare =
        || Some(line).filter(|line| line.contains("::{constant#") || line.starts_with("promoted["));
    let rest = keywords
        .iter()
        .find_map(|keyword| line.strip_prefix(keyword))
        .or_else(bare)?;
    let mut depth = 0;
    let end = rest.bytes().enumerate().position(|(at, byte)| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>' && !rest[..at].ends_with('-'));
        depth == 0 && (byte == b'(' || (byte == b':' && rest[at..].starts_with(": ")))
    })?;
    // Rust source has such lines too, but names its parameters. A coroutine's brace is two lines further down.
    let after = &rest[end..];
    let is_function =
        after.starts_with("(_1: ") || after.starts_with("() -> ") && after.ends_with('{');
    (is_function || after.ends_with("= {")).then(|| &rest[..end])
}

/// A function's text lacks the locations in its path, such as that of `<impl at x.rs:3:1: 3:7>::get`.
fn path(ir: &Store, function: NodeId) -> Option<String> {
    if !ir.str(ir.text(function)).contains("<impl>") {
        return None;
    }
    let header = ir
        .first(function)
        .filter(|&line| Kind::of(ir, line) == Kind::Header)?;
    item_name(&summary(&MIR, ir, header, usize::MAX)).map(str::to_owned)
}

fn undefined(key: &str) -> Undefined {
    let (kind, placeholder) = if key.starts_with("alloc") {
        ("allocations", "alloc_")
    } else {
        ("which closure a type is", "_")
    };
    Undefined {
        kind,
        placeholder: Some(placeholder),
    }
}

/// Where the span in a comment such as `// scope 1 at x.rs:3:58: 3:64` starts.
fn position(comment: &str) -> Option<Frame> {
    let span = &comment[memmem::find(comment.as_bytes(), b" at ")? + " at ".len()..];
    frame(&span[..memmem::find(span.as_bytes(), b": ")?])
}
