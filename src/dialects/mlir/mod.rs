//! MLIR, in custom or generic form.

mod locations;
mod read;
mod semantics;
mod syntax;

use super::lines::cut::{find, name_end, unescape, word_end};
use super::lines::references::Undefined;
use super::lines::template::Spacing;
use super::lines::{
    self, Indents, Kind, Lines, first_line, first_word, is_sized, terminator_targets,
};
use crate::ir::{NodeId, Store};

pub(crate) static MLIR: Lines = Lines {
    name: "mlir",
    starts,
    read: read::read,
    undefined,
    locate: locations::locate,
    successors: terminator_targets,
    path,
    is_type: |word| {
        is_sized(word, &["i", "si", "ui", "f", "bf"])
            || matches!(word, "index" | "memref" | "tensor" | "vector")
    },
    comment: "//",
    sigils: ("^", "^"),
    reference: |name| name,
    indents: Indents::USUAL,
    braced_blocks: false,
    scoped: true,
    spacing: Spacing::Mlir,
    semantics: Some(&semantics::Mlir),
};

/// Prose has dotted words too, such as the names of files, so an operation must go on as only code does.
fn starts(text: &str) -> bool {
    let word = first_word(text);
    if !(text.starts_with(['%', '"', '#', '!', '{'])
        || matches!(word, "module" | "func")
        || syntax::is_dotted(word))
    {
        return false;
    }
    let line = code(first_line(text));
    let (operation, name) = (after_results(line), opcode(line));
    let rest = operation
        .trim_start_matches('"')
        .get(name.len()..)
        .unwrap_or_default();
    match operation.bytes().next() {
        _ if alias(line).is_some() || line.starts_with("{-#") => true,
        _ if name == "module" => {
            rest.is_empty()
                || rest.trim_ascii_start().starts_with(['{', '@'])
                || rest.starts_with(" attributes")
        }
        _ if name == "func" => rest.contains('@'),
        _ if !syntax::is_dotted(name) => false,
        Some(b'"') => rest.starts_with("\"("),
        _ => {
            line.starts_with('%')
                || rest.starts_with([' ', '(']) && (rest.contains(" @") || rest.ends_with('{'))
                || name.ends_with(".func")
        }
    }
}

fn undefined(key: &str) -> Undefined {
    Undefined {
        kind: if key.starts_with(['#', '!']) {
            "aliases"
        } else {
            "resources"
        },
        placeholder: None,
    }
}

/// The name of a function within the named operations around it, as in `kernels::scale`. A file's own module is left out.
fn path(ir: &Store, function: NodeId) -> Option<String> {
    let is_whole_file = |node| {
        ir.parent(node) == Some(ir.root())
            && ir.prev(node).or(ir.next(node)).is_none()
            && matches!(lines::opcode(ir, node), "module" | "builtin.module")
    };
    let around = ir
        .ancestors(function)
        .filter(|&node| Kind::of(ir, node) == Kind::Statement && !is_whole_file(node));
    let mut names: Vec<_> = around
        .filter_map(|node| symbol_name(ir.str(ir.extra(node))))
        .map(unescape)
        .collect();
    names.reverse();
    names.push(ir.str(ir.text(function)).into());
    Some(names.join("::"))
}

pub(crate) fn is_module(line: &str) -> bool {
    matches!(opcode(line), "module" | "builtin.module") && line.ends_with('{')
}

/// The name with its sigil at the start of the text.
pub(crate) fn alias_name(text: &str) -> &str {
    &text[..word_end(text, 1)]
}

/// The name and the value of the alias that a line defines, as in `#map = affine_map<...>`.
pub(crate) fn alias(line: &str) -> Option<(&str, &str)> {
    let is_named = line
        .strip_prefix(['#', '!'])?
        .starts_with(|c: char| c.is_ascii_alphabetic());
    if !is_named {
        return None;
    }
    let (name, rest) = line.split_at(alias_name(line).len());
    Some((
        name,
        rest.trim_ascii_start()
            .strip_prefix('=')?
            .trim_ascii_start(),
    ))
}

/// A line without its comment.
fn code(line: &str) -> &str {
    if !line.contains('/') {
        return line;
    }
    let mut from = 0;
    while let Some((at, _)) = find(line, from, |byte| byte == b'/') {
        if line[at..].starts_with("//") {
            return line[..at].trim_ascii_end();
        }
        from = at + 1;
    }
    line
}

/// Whether a trimmed line opens a region.
pub(crate) fn opens(line: &str) -> bool {
    code(line).ends_with('{')
}

/// The name of the function whose body a trimmed line opens.
pub(crate) fn function_name(line: &str) -> Option<&str> {
    let operation = opcode(line);
    (operation == "func" || operation.ends_with(".func"))
        .then(|| symbol_name(line))
        .flatten()
}

/// The name of the operation whose region a trimmed line opens.
pub(crate) fn symbol_name(line: &str) -> Option<&str> {
    let line = Some(line).filter(|line| opens(line))?;
    let start = line
        .find("sym_name = ")
        .map(|at| at + "sym_name = ".len())
        .or_else(|| {
            let (at, byte) = find(line, 0, |byte| matches!(byte, b'@' | b'{'))?;
            (byte == b'@').then_some(at + 1)
        })?;
    Some(line[start..name_end(line, start)].trim_matches('"'))
}

pub(crate) fn opcode(line: &str) -> &str {
    first_word(after_results(line).trim_start_matches('"'))
}

/// What follows a line's results, if it starts with one.
fn after_results(line: &str) -> &str {
    let assignment = line
        .starts_with('%')
        .then(|| line.split_once('='))
        .flatten();
    assignment.map_or(line, |(_, operation)| operation.trim_ascii_start())
}
