//! LLVM IR.

mod checks;
mod lex;
pub(super) mod locations;
pub(super) mod read;
mod scan;
pub(super) mod semantics;

use super::lines::cut::{digits_end, find};
pub(crate) use super::lines::cut::{name_end, unescape};
use super::lines::references::Undefined;
use super::lines::template::Spacing;
use super::lines::{
    Indents, Lines, branch_targets, first_line, first_word, is_sized, offset_in, opcode,
};
use crate::dialects::parsing::resembles;
use crate::ir::{NodeId, Store};
use lex::Opcode;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) const ATTRIBUTES: &str = "; Function Attrs:";

pub(crate) static LLVM: Lines = Lines {
    name: "llvm",
    starts,
    read: |reader| read::module(reader, 0, read::Source::File),
    undefined,
    locate: locations::locate,
    successors,
    path: |_, _| None,
    is_type: lex::is_type,
    comment: ";",
    sigils: ("", "%"),
    reference: |name| name,
    indents: Indents::USUAL,
    braced_blocks: false,
    scoped: false,
    spacing: Spacing::Llvm,
    semantics: Some(&semantics::Llvm),
};

/// A dump may define no attribute groups, and then the comment above a function is all that shows its attributes.
pub(crate) static DUMPED: Lines = Lines {
    read: |reader| {
        reader.meaningful_comment = Some(ATTRIBUTES);
        read::module(reader, 0, read::Source::Dump)
    },
    ..LLVM
};

fn starts(text: &str) -> bool {
    let (line, word) = (first_line(text), first_word(text));
    let rest = &line[word.len()..];
    match (line.as_bytes()[0], word) {
        (b';', _) => line.starts_with("; ModuleID"),
        (b'@' | b'%' | b'$' | b'!' | b'^', _) => starts_definition(line),
        (_, "module") => rest.starts_with(" asm \""),
        (_, "attributes") => rest.starts_with(" #"),
        (_, "source_filename") => rest.trim_ascii_start().starts_with('='),
        // The name may be on a later line.
        (_, "define" | "declare") => text.lines().take(4).any(|line| line.contains('@')),
        _ if rest.starts_with(" datalayout") || rest.starts_with(" triple") => {
            rest.contains('=') && rest.contains('"')
        }
        _ => {
            rest.as_bytes().contains(&b'@')
                && ["define", "declare"]
                    .iter()
                    .any(|known| resembles(word, known))
        }
    }
}

/// Whether a line that starts with a sigil defines something of a module's.
fn starts_definition(line: &str) -> bool {
    let Some(value) = line[name_end(line, 1)..]
        .trim_ascii_start()
        .strip_prefix('=')
    else {
        return false;
    };
    let value = value.trim_ascii_start();
    match line.as_bytes()[0] {
        b'@' => value
            .split(' ')
            .any(|word| matches!(word, "global" | "constant" | "alias" | "ifunc")),
        b'%' => first_word(value) == "type",
        b'$' => first_word(value) == "comdat",
        b'^' => value.starts_with("module:"),
        _ => ["!{", "!DI", "distinct !"]
            .iter()
            .any(|start| value.starts_with(start)),
    }
}

pub(super) fn undefined(key: &str) -> Undefined {
    let (kind, placeholder) = match key.as_bytes()[0] {
        b'#' => ("attribute groups", Some("#_")),
        b'%' => ("named types", None),
        _ => ("metadata", Some("!_")),
    };
    Undefined { kind, placeholder }
}

fn successors(ir: &Store, block: NodeId) -> Vec<NodeId> {
    // Directives on the order of uses follow a function's last terminator.
    let mut backwards = std::iter::successors(ir.last(block), |&line| ir.prev(line));
    let terminator = backwards.find(|&line| !opcode(ir, line).starts_with("uselistorder"));
    terminator
        .into_iter()
        .flat_map(|line| branch_targets(ir, line))
        .collect()
}

/// The name that a `define` line defines, without its sigil and quotes.
pub(crate) fn defined_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("define ")?;
    let (at, _) = find(rest, 0, |byte| byte == b'@')?;
    Some(rest[at + 1..name_end(rest, at + 1)].trim_matches('"'))
}

/// Where the line after a function's `define` line starts, or 0.
pub(crate) fn header_end(function: &str) -> usize {
    let header = function
        .split_inclusive('\n')
        .take(2)
        .find(|line| line.starts_with("define "));
    header.map_or(0, |line| offset_in(function, line) + line.len())
}

/// The first line for a function of which only blocks are known.
pub(crate) fn bare_header(name: &str) -> String {
    let quote = if name_end(name, 0) == name.len() {
        ""
    } else {
        "\""
    };
    format!("define @{quote}{name}{quote}(...) {{\n")
}

/// A hash without the numbers of metadata and attribute groups, which shift when other functions change.
pub(crate) fn fingerprint(text: &str) -> u64 {
    let (bytes, mut hash, mut done) = (text.as_bytes(), 0, 0);
    for at in memchr::memchr2_iter(b'!', b'#', bytes) {
        let end = digits_end(text, at + 1);
        if end > at + 1 && text[..at].ends_with([' ', '(']) {
            (hash, done) = (xxh3_64_with_seed(&bytes[done..at], hash), end);
        }
    }
    xxh3_64_with_seed(&bytes[done..], hash)
}

/// The label with which a line starts a block.
pub(crate) fn label(line: &str) -> Option<&str> {
    let (name, rest) = line.split_at(name_end(line, 0));
    let rest = rest.strip_prefix(':')?.trim_ascii_start();
    (!name.is_empty() && (rest.is_empty() || rest.starts_with(';'))).then_some(name)
}

/// Whether a line that has lost its indentation is code, and not something that the compiler says.
pub(crate) fn is_instruction(line: &str) -> bool {
    let word = line.split([' ', ',', '(']).next().unwrap_or_default();
    line.starts_with(['%', ']'])
        || is_sized(word, &["i"])
        || Opcode::of(word).is_some()
        || [Opcode::Invoke, Opcode::LandingPad]
            .iter()
            .any(|opcode| opcode.continues_with(word))
}
