//! LLVM's machine IR, as its passes dump it.

mod semantics;

use super::lines::cut::{Cut, digits_end, name_end};
use super::lines::{Line, Lines, first_word};

const OPENING: &str = "# Machine code for function ";
pub(crate) const CLOSING: &str = "# End machine code for function ";

pub(crate) static MACHINE: Lines = Lines {
    name: "llvm-machine",
    starts: |line| line.starts_with(OPENING),
    trim,
    classify,
    cut,
    opcode,
    is_type: |_| false,
    comment: ";",
    sigils: ("", "%"),
    reference,
    successors: Some("successors"),
    indents: (0, 2),
    braced_blocks: false,
    scoped: false,
    reassigns: true,
    semantics: Some(&semantics::Machine),
};

/// The name of the function that a line opens.
pub(crate) fn opened_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(OPENING)?;
    Some(
        rest.rsplit_once(':')
            .map_or(rest, |(name, _properties)| name),
    )
}

/// A slot index, as in `16B`, may stand in the margin.
fn trim(line: &str) -> &str {
    let digits = digits_end(line, 0);
    line[digits..]
        .strip_prefix('B')
        .filter(|_| digits > 0)
        .unwrap_or(line)
        .trim_ascii_start()
}

/// `bb.3.for.body` is used as `bb.3`.
fn reference(name: &str) -> &str {
    name.strip_prefix("bb.")
        .map_or(name, |rest| &name[.."bb.".len() + digits_end(rest, 0)])
}

fn classify(line: &str, inside: bool) -> Line<'_> {
    match line.as_bytes()[0] {
        b'#' if line.starts_with(CLOSING) => Line::Close { reopens: false },
        b'#' => opened_name(line).map_or(Line::Skip, Line::Function),
        _ if !inside => Line::Skip,
        b';' => Line::Aside,
        b'D' if line.starts_with("DBG_") => Line::Aside,
        b'b' if line.starts_with("bb.") => {
            let (name, rest) = line.split_at(name_end(line, 0));
            Line::Label {
                key: reference(name),
                name,
                rest,
            }
        }
        _ => Line::Statement,
    }
}

/// Where the registers that a line assigns end.
fn assignment_end(line: &str) -> usize {
    let may_assign = !line.starts_with(|c: char| c.is_ascii_uppercase());
    may_assign
        .then(|| memchr::memchr(b'=', line.as_bytes()))
        .flatten()
        .unwrap_or(0)
}

/// Flags such as `nsw` and `frame-setup` come first, in lower case.
fn opcode(line: &str) -> &str {
    let mut words = line[assignment_end(line)..].split(' ');
    first_word(
        words
            .find(|word| word.starts_with(|c: char| c.is_ascii_uppercase()))
            .unwrap_or(line),
    )
}

fn cut(cut: &mut Cut, is_header: bool) {
    let line = cut.line;
    if is_header {
        // A label's attributes name the IR block that it came from, by position.
        if let Some(at) = line.find("%ir-block.") {
            let end = name_end(line, at + 1);
            let is_alone = line[..at].ends_with(" (") && line[end..].starts_with(')');
            cut.aside(if is_alone {
                at - 2..end + 1
            } else {
                at..end + 2 * usize::from(line[end..].starts_with(", "))
            });
        }
        return;
    }
    let (assigned, mut from) = (assignment_end(line), 0);
    while let Some((at, byte)) = cut.find(from, |byte| {
        matches!(byte, b'%' | b';' | b':' | b'!' | b'(')
    }) {
        let (before, after) = (&line[..at], &line[at + 1..]);
        from = match byte {
            b'%' if after.starts_with("bb.") => {
                cut.name(at..digits_end(line, at + "%bb.".len()), false)
            }
            b'%' if digits_end(after, 0) > 0 => cut.name(
                at..digits_end(line, at + 1),
                at < assigned || before.ends_with("implicit-def "),
            ),
            b';' => cut.comment(at),
            b':' if after.starts_with(": (") => cut.comment(at),
            b'!' => {
                let location = before
                    .strip_suffix("debug-location ")
                    .map(|code| code.trim_end_matches([' ', ',']));
                cut.aside(location.map_or(at + 1, str::len)..digits_end(line, at + 1))
            }
            b'(' if after.starts_with("0x") && line.starts_with("successors") => {
                cut.aside(at..after.find(')').map_or(line.len(), |length| at + length + 2))
            }
            _ => at + 1,
        };
    }
}
