//! MLIR, in custom or generic form.

mod semantics;

use super::lines::cut::{Cut, name_end, run_end, string_end, word_end};
use super::lines::{Line, Lines, assigned, first_word, is_sized};

pub(crate) static MLIR: Lines = Lines {
    name: "mlir",
    starts,
    trim: str::trim_ascii_start,
    classify,
    cut,
    opcode,
    is_type: |word| {
        is_sized(word, &["i", "si", "ui", "f", "bf"])
            || matches!(word, "index" | "memref" | "tensor" | "vector")
    },
    comment: "//",
    sigils: ("^", "^"),
    reference: |name| name,
    successors: None,
    indents: (0, 2),
    braced_blocks: false,
    scoped: true,
    reassigns: false,
    semantics: Some(&semantics::Mlir),
};

fn starts(line: &str) -> bool {
    let line = line.trim_ascii();
    function_name(line).is_some()
        || alias(line).is_some()
        || is_module(line)
        || (opcode(line).ends_with(".func") && line.contains('@'))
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
    let named = line
        .strip_prefix(['#', '!'])?
        .starts_with(|c: char| c.is_ascii_alphabetic());
    let (name, rest) = line.split_at(alias_name(line).len());
    Some((name, rest.strip_prefix(" = ").filter(|_| named)?))
}

/// A line without its comment.
fn code(line: &str) -> &str {
    if !line.contains('/') {
        return line;
    }
    let mut cut = Cut::default();
    cut.start(line);
    let mut from = 0;
    while let Some((at, _)) = cut.find(from, |byte| byte == b'/') {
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
        .or_else(|| Some(line.find('@')? + 1))?;
    Some(line[start..name_end(line, start)].trim_matches('"'))
}

fn classify(line: &str, inside: bool) -> Line<'_> {
    let opens = opens(line);
    match line.as_bytes()[0] {
        b'/' => Line::Aside,
        b'}' => Line::Close { reopens: opens },
        b'^' => {
            let (key, rest) = line.split_at(name_end(line, 1));
            Line::Label {
                key,
                name: &key[1..],
                rest,
            }
        }
        b'#' if alias(line).is_some_and(|(_, value)| value.starts_with("loc(")) => Line::Aside,
        _ if opens => function_name(line)
            .filter(|_| !inside)
            .map_or(Line::Open, Line::Function),
        _ if inside && !line.starts_with(['%', '"']) && !is_operation(line) => Line::Continuation,
        _ if inside || alias(line).is_some() || is_operation(line) || line.starts_with('%') => {
            Line::Statement
        }
        _ => Line::Skip,
    }
}

/// An operation's name has its dialect before it, except for a few of the enclosing function's dialect.
fn is_operation(line: &str) -> bool {
    let word = opcode(line);
    word.contains('.')
        || matches!(
            word,
            "return" | "call" | "call_indirect" | "br" | "cond_br" | "yield"
        )
}

pub(crate) fn opcode(line: &str) -> &str {
    first_word(assigned(line, '%').trim_start_matches('"'))
}

fn cut(cut: &mut Cut, is_header: bool) {
    let line = cut.line;
    let (results, opens, mut from) = (line.len() - assigned(line, '%').len(), opens(line), 0);
    while let Some((at, byte)) = cut.find(from, |byte| matches!(byte, b'%' | b'^' | b'/' | b'(')) {
        from = match byte {
            b'%' => {
                let end = name_end(line, at + 1);
                cut.name(
                    at..end,
                    is_header || at < results || (opens && binds(&line[end..])),
                )
            }
            b'^' => cut.name(at..name_end(line, at + 1), false),
            b'/' if line[at..].starts_with("//") => cut.comment(at),
            b'(' if line[..at].ends_with(" loc") => {
                cut.aside(at - " loc".len()..parenthesis_end(line, at))
            }
            _ => at + 1,
        };
    }
}

/// Whether custom syntax binds the name before this text: `%i = %lb`, `%a: i32`, `(%i, %j) = (` or `(%i) in (`.
fn binds(rest: &str) -> bool {
    let list_end = run_end(rest, 0, |byte| {
        byte.is_ascii_alphanumeric() || b"%_, ".contains(&byte)
    });
    [" = ", ": "].iter().any(|start| rest.starts_with(start))
        || [") = (", ") in ("]
            .iter()
            .any(|start| rest[list_end..].starts_with(start))
}

fn parenthesis_end(line: &str, start: usize) -> usize {
    let (mut depth, mut at) = (0, start);
    while let Some(&byte) = line.as_bytes().get(at) {
        at = if byte == b'"' {
            string_end(line, at)
        } else {
            at + 1
        };
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        if depth == 0 {
            break;
        }
    }
    at
}
