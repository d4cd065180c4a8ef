//! LLVM IR.

pub(super) mod semantics;

pub(crate) use super::lines::cut::name_end;
use super::lines::cut::{Cut, digits_end};
use super::lines::{Line, Lines, assigned, first_word, is_sized, offset_in};
use crate::dialects::parsing::resembles;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub(crate) const ATTRIBUTES: &str = "; Function Attrs:";

pub(crate) static LLVM: Lines = Lines {
    name: "llvm",
    starts,
    trim: str::trim_ascii_start,
    classify,
    cut,
    opcode,
    is_type: |word| {
        is_sized(word, &["i"])
            || matches!(word, "ptr" | "void" | "float" | "double" | "half" | "label")
    },
    comment: ";",
    sigils: ("", "%"),
    reference: |name| name,
    successors: None,
    indents: (0, 2),
    braced_blocks: false,
    scoped: false,
    reassigns: false,
    semantics: Some(&semantics::Llvm),
};

/// A dump defines no attribute groups, so the comment above a function is all that shows a change to its attributes.
pub(crate) static DUMPED: Lines = Lines {
    classify: |line, inside| {
        if line.starts_with(ATTRIBUTES) {
            Line::Lead
        } else {
            classify(line, inside)
        }
    },
    ..LLVM
};

fn starts(line: &str) -> bool {
    let opens = ["; ModuleID", "source_filename = "];
    opens.iter().any(|start| line.starts_with(start))
        || [" datalayout = \"", " triple = \""]
            .iter()
            .any(|rest| line[first_word(line).len()..].starts_with(rest))
        || (line.contains('@')
            && ["define", "declare"]
                .iter()
                .any(|known| resembles(first_word(line), known)))
        || (line.starts_with('@') && (line.contains(" global ") || line.contains(" constant ")))
        || (line.starts_with('%') && line.contains(" = type "))
}

/// The name that a `define` line defines, without its sigil and quotes.
pub(crate) fn defined_name(line: &str) -> Option<&str> {
    let mut cut = Cut::default();
    cut.start(line.strip_prefix("define ")?);
    let (at, _) = cut.find(0, |byte| byte == b'@')?;
    Some(cut.line[at + 1..name_end(cut.line, at + 1)].trim_matches('"'))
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

fn classify(line: &str, inside: bool) -> Line<'_> {
    match line.as_bytes()[0] {
        b'%' if inside => return Line::Statement,
        b';' => return Line::Aside,
        _ => {}
    }
    if let Some(name) = defined_name(line) {
        return Line::Function(name);
    }
    let word = first_word(line);
    if !inside {
        return match word {
            _ if ["declare", "target", "module", "attributes"]
                .iter()
                .any(|known| resembles(word, known)) =>
            {
                Line::Statement
            }
            "" if line == "}" => Line::Close { reopens: false },
            "source_filename" => Line::Aside,
            _ if line.starts_with('!') && line.contains("!DI") => Line::Aside,
            _ if line.starts_with(['@', '%', '$', '!']) && line.contains(" = ") => Line::Statement,
            _ => Line::Skip,
        };
    }
    if let Some(name) = label(line) {
        return Line::Label {
            key: name,
            name,
            rest: &line[name.len()..],
        };
    }
    match word {
        "" if line.starts_with('}') => Line::Close { reopens: false },
        "" if line == "{" => Line::Skip,
        "to" | "cleanup" | "catch" | "filter" => Line::Continuation,
        _ if line.starts_with(']') || is_sized(word, &["i"]) => Line::Continuation,
        _ if is_debug_record(line) => Line::Aside,
        _ => Line::Statement,
    }
}

fn opcode(line: &str) -> &str {
    match first_word(assigned(line, '%')) {
        "tail" | "musttail" | "notail" => "call",
        word => word,
    }
}

fn cut(cut: &mut Cut, is_header: bool) {
    let line = cut.line;
    let mut from = 0;
    while let Some((at, byte)) = cut.find(from, |byte| matches!(byte, b'%' | b'!' | b'#' | b';')) {
        let (before, after) = (&line[..at], &line[at + 1..]);
        let number_end = digits_end(line, at + 1);
        from = match byte {
            b'%' => {
                let end = name_end(line, at + 1);
                let rest = &line[end..];
                let defines = if is_header {
                    rest.starts_with([',', ')']) && before.ends_with(' ') && !before.ends_with(", ")
                } else {
                    at == 0 && !rest.starts_with(" = type ")
                };
                let is_record = ["struct.", "class.", "union."]
                    .iter()
                    .any(|start| after.starts_with(start));
                if !defines && (is_header || at == 0 || is_record && !is_operand(before, rest)) {
                    end
                } else {
                    cut.name(at..end, defines)
                }
            }
            b';' => cut.comment(at),
            b'!' if let Some(number) = ["dbg !", "DIAssignID !"]
                .iter()
                .find_map(|kind| after.strip_prefix(kind)) =>
            {
                cut.aside(
                    before.trim_end_matches([' ', ',']).len()
                        ..digits_end(line, offset_in(line, number)),
                )
            }
            _ if line.starts_with('!') => cut.aside(at + 1..number_end),
            _ if number_end > at + 1 => cut.aside(before.trim_ascii_end().len()..number_end),
            _ => at + 1,
        };
    }
}

/// Clang names records `%struct.S`, but a value may be called so too. A value follows its type, and ends an operand.
fn is_operand(before: &str, rest: &str) -> bool {
    let word = before
        .trim_ascii_end()
        .rsplit([' ', '('])
        .next()
        .unwrap_or_default();
    (LLVM.is_type)(word) && (rest.is_empty() || rest.starts_with([',', ')']))
}
