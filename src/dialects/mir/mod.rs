//! rustc's MIR.

mod semantics;

use super::lines::cut::{Cut, digits_end, word_end};
use super::lines::{Line, Lines, first_word, is_sized};

pub(crate) static MIR: Lines = Lines {
    name: "mir",
    starts: |line| line.starts_with("// MIR for `") || item_name(line.trim_end()).is_some(),
    trim: str::trim_ascii_start,
    classify,
    cut,
    opcode,
    is_type: |word| {
        is_sized(word, &["i", "u", "f"])
            || matches!(word, "usize" | "isize" | "bool" | "char" | "str")
    },
    comment: "//",
    sigils: ("", ""),
    reference: |name| name,
    successors: None,
    indents: (4, 4),
    braced_blocks: true,
    scoped: false,
    reassigns: false,
    semantics: Some(&semantics::Mir),
};

/// The path of the function, constant or static whose body a line opens.
pub(crate) fn item_name(line: &str) -> Option<&str> {
    let keywords = ["fn ", "const ", "static mut ", "static "];
    // An anonymous constant has no keyword, and in older releases neither has a promoted one.
    let bare =
        || Some(line).filter(|line| line.contains("::{constant#") || line.starts_with("promoted["));
    let line = Some(line).filter(|line| line.ends_with('{'))?;
    let rest = keywords
        .iter()
        .find_map(|keyword| line.strip_prefix(keyword))
        .or_else(bare)?;
    let mut depth = 0;
    let end = rest.bytes().enumerate().position(|(at, byte)| {
        depth += i32::from(byte == b'<') - i32::from(byte == b'>' && !rest[..at].ends_with('-'));
        depth == 0 && (byte == b'(' || (byte == b':' && rest[at..].starts_with(": ")))
    })?;
    // Rust source has such lines too, but names its parameters.
    let after = &rest[end..];
    (after.starts_with("(_1: ") || after.starts_with("() -> ") || after.ends_with("= {"))
        .then(|| &rest[..end])
}

fn classify(line: &str, inside: bool) -> Line<'_> {
    let word = first_word(line);
    match word {
        "" if line.starts_with("//") => Line::Aside,
        // A block belongs in a function, whose first line must be damaged.
        "bb0" if !inside => Line::Close { reopens: false },
        _ if !inside => item_name(line).map_or(Line::Skip, Line::Function),
        "" if line.starts_with('}') => Line::Close { reopens: false },
        "scope" => Line::Open,
        _ if is_sized(word, &["bb"]) => Line::Label {
            key: word,
            name: word,
            rest: &line[word.len()..],
        },
        _ => Line::Statement,
    }
}

fn opcode(line: &str) -> &str {
    let assignment = line
        .starts_with(['_', '('])
        .then(|| line.split_once(" = "))
        .flatten();
    let word = first_word(assignment.map_or(line, |(_, value)| value));
    if is_sized(word, &["_"]) { "" } else { word }
}

fn cut(cut: &mut Cut, is_header: bool) {
    let line = cut.line;
    let mut from = 0;
    while let Some((at, byte)) = cut.find(from, |byte| {
        byte.is_ascii_alphanumeric() || b"_/'".contains(&byte)
    }) {
        let end = word_end(line, at).max(at + 1);
        let word = line[at..end].split('.').next().unwrap_or_default();
        let word_end = at + word.len();
        from = match byte {
            b'/' if line[at..].starts_with("//") => cut.comment(at),
            b'\'' if line[at..].starts_with("'\"'") => at + 3,
            _ if is_sized(word, &["_"]) => {
                cut.name(at..word_end, is_header || line.starts_with("let "))
            }
            _ if is_sized(word, &["bb"]) => cut.name(at..word_end, false),
            _ if is_sized(word, &["alloc"]) => cut.aside(at + "alloc".len()..word_end),
            _ if at == 0 && line.starts_with("scope ") => cut.aside(end..digits_end(line, end + 1)),
            _ => end,
        };
    }
}
