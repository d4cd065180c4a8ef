//! LLVM's machine IR, as its passes dump it and as `llc -stop-after` writes it in YAML.

mod instruction;
mod semantics;
mod yaml;

use super::lines::cut::{digits_end, line_end};
use super::lines::read::{Reader, error, stray, unended};
use super::lines::references::Undefined;
use super::lines::template::{Spacing, Span};
use super::lines::{Indents, Lines, branch_targets, first_line, opcode};
use super::llvm;
use crate::ir::{NodeId, ParseError, Store};
use instruction::Context;

const OPENING: &str = "# Machine code for function ";
pub(crate) const CLOSING: &str = "# End machine code for function ";

pub(crate) static MACHINE: Lines = Lines {
    name: "llvm-machine",
    starts: |text| text.starts_with(OPENING),
    read,
    undefined,
    locate: llvm::locations::locate,
    successors: |ir, block| listed_successors(ir, block).unwrap_or_default(),
    path: |_, _| None,
    is_type: |_| false,
    comment: ";",
    sigils: ("", "%"),
    reference,
    indents: Indents::USUAL,
    braced_blocks: false,
    scoped: false,
    spacing: Spacing::AsWritten,
    semantics: Some(&semantics::Machine),
};

pub(crate) static YAML: Lines = Lines {
    name: "llvm-machine-yaml",
    starts: yaml::starts,
    read: yaml::read,
    successors: yaml::successors,
    indents: Indents {
        label: 2,
        ..Indents::USUAL
    },
    ..MACHINE
};

/// The name of the function that a line opens.
pub(crate) fn opened_name(line: &str) -> Option<&str> {
    let rest = line.strip_prefix(OPENING)?;
    Some(
        rest.rsplit_once(':')
            .map_or(rest, |(name, _properties)| name),
    )
}

/// `bb.3.for.body` is used as `bb.3`.
fn reference(name: &str) -> &str {
    name.strip_prefix("bb.")
        .map_or(name, |rest| &name[.."bb.".len() + digits_end(rest, 0)])
}

fn undefined(key: &str) -> Undefined {
    if key.starts_with("%ir") {
        Undefined {
            kind: "the IR values that memory operands name",
            placeholder: Some("%ir._"),
        }
    } else {
        llvm::undefined(key)
    }
}

/// The blocks on a block's `successors:` lines, if it has any.
fn listed_successors(ir: &Store, block: NodeId) -> Option<Vec<NodeId>> {
    let lists = ir
        .children(block)
        .take_while(|&line| matches!(opcode(ir, line), "successors" | "liveins"));
    let mut lists = lists
        .filter(|&line| opcode(ir, line) == "successors")
        .peekable();
    lists.peek()?;
    Some(lists.flat_map(|line| branch_targets(ir, line)).collect())
}

fn read(reader: &mut Reader) -> Result<(), ParseError> {
    reader.refuse_ellipsis()?;
    let (text, mut end) = (reader.cut.text, 0);
    loop {
        let at = reader.skip_comments(end);
        // A slot index, as in `16B`, may stand in the margin.
        let digits = digits_end(text, at);
        if digits > at && text[digits..].starts_with('B') {
            end = digits + 1;
            continue;
        }
        let line = first_line(&text[at..]);
        end = at + line.len();
        reader.cut.start(at);
        match (line.as_bytes().first(), reader.is_in_function()) {
            (None, _) => return Ok(()),
            (Some(b'#'), is_inside) => match opened_name(line) {
                Some(_) if is_inside => return Err(unended(at)),
                Some(name) => _ = reader.open_function(name, "", end),
                None if !line.starts_with(CLOSING) => reader.aside(at..end),
                None if !is_inside => return Err(stray(at)),
                None => {
                    reader.close_body(true);
                    reader.cut.mark(at..end, Span::Name);
                    reader.close_function(end);
                }
            },
            (_, true) => instruction::line(reader, at..end, &Context::default()),
            (_, false) => {
                return Err(error(
                    at,
                    "this is not machine IR; remove it, or make it a comment with `;`",
                ));
            }
        }
        end = line_end(text, end);
    }
}
