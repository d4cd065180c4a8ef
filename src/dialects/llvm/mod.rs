//! LLVM IR.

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
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) const ATTRIBUTES: &str = "; Function Attrs:";

pub(crate) static LLVM: Lines = Lines {
    name: "llvm",
    starts,
    may_start: |line| line.starts_with(['@', '!', '^']) || first_word(line) == "target",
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
    let rest = line.get(word.len()..).unwrap_or_default();
    let defined = line
        .split_once('=')
        .map(|(name, value)| (name.trim_ascii_end(), value.trim_ascii_start()));
    match defined {
        _ if ["; ModuleID", "module asm \"", "attributes #"]
            .iter()
            .any(|start| line.starts_with(start)) =>
        {
            true
        }
        _ if ["define", "declare"]
            .iter()
            .any(|known| resembles(word, known)) =>
        {
            line.contains('@')
                || text[line.len()..]
                    .lines()
                    .take(3)
                    .any(|line| line.contains('@') && line.contains('('))
        }
        Some(("source_filename", _)) => true,
        Some((_, value))
            if [" datalayout", " triple"]
                .iter()
                .any(|key| rest.starts_with(key)) =>
        {
            value.starts_with('"')
        }
        Some((name, value))
            if name.starts_with(['@', '%', '$', '!']) && name_end(name, 1) == name.len() =>
        {
            match name.as_bytes()[0] {
                b'@' => value
                    .split(' ')
                    .any(|word| matches!(word, "global" | "constant" | "alias" | "ifunc")),
                b'%' => first_word(value) == "type",
                b'$' => first_word(value) == "comdat",
                _ => ["!{", "!DI", "distinct !"]
                    .iter()
                    .any(|start| value.starts_with(start)),
            }
        }
        _ => false,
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

/// Whether a trimmed line only tracks a source variable.
pub(crate) fn is_debug_record(line: &str) -> bool {
    line.starts_with("#dbg_")
        || line
            .trim_start_matches("tail ")
            .starts_with("call void @llvm.dbg.")
}

/// Whether a line that has lost its indentation is code, and not something that the compiler says.
pub(crate) fn is_instruction(line: &str) -> bool {
    const WITHOUT_RESULT: &str = "br call callbr catch catchret cleanup cleanupret fence filter indirectbr invoke \
                                  musttail notail resume ret store switch tail to unreachable";
    let word = line.split([' ', ',']).next().unwrap_or_default();
    line.starts_with(['%', ']'])
        || is_debug_record(line)
        || is_sized(word, &["i"])
        || WITHOUT_RESULT.split(' ').any(|opcode| opcode == word)
}
