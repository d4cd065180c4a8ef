//! A function's final assembly: its symbol as a label, then an instruction or a local label on each line.

use super::lines::cut::{Role, find, is_word_byte, word_end};
use super::lines::locations::commented_stack;
use super::lines::read::{Reader, error};
use super::lines::references::Undefined;
use super::lines::template::Span;
use super::lines::{Lines, branch_targets, first_line, first_word, opcode};
use super::machine::MACHINE;
use crate::ir::{NodeId, ParseError, Store};
use rustc_hash::FxHashSet;

pub(crate) static ASM: Lines = Lines {
    name: "asm",
    starts: |_| false,
    read,
    undefined: |_| Undefined {
        kind: "constants and jump tables",
        placeholder: None,
    },
    locate: |comment, _| commented_stack(comment),
    successors,
    sigils: ("", ""),
    reference: |name| name,
    semantics: None,
    ..MACHINE
};

fn code(line: &str) -> &str {
    find(line, 0, |byte| byte == b';')
        .map_or(line, |(at, _)| &line[..at])
        .trim_ascii()
}

fn read(reader: &mut Reader) -> Result<(), ParseError> {
    let (text, mut end) = (reader.cut.text, 0);
    let labels = text.lines().filter_map(|line| code(line).strip_suffix(':'));
    let local_labels: FxHashSet<&str> = labels.skip(1).collect();
    loop {
        let at = reader.skip_comments(end);
        let line = code(first_line(&text[at..]));
        if line.is_empty() {
            break;
        }
        end = at + line.len();
        reader.cut.start(at);
        end = match (line.strip_suffix(':'), reader.is_in_function()) {
            (Some(symbol), false) => reader.open_function(symbol.trim_matches('"'), "", end),
            (None, false) => return Err(error(at, "expected a function's symbol, as in `main:`")),
            (Some(label), true) => {
                reader.cut.start(end - 1);
                reader.cut.mark(end - 1..end, Span::Name);
                reader.label(label, end)
            }
            (None, true) => {
                if !reader.is_in_block() {
                    reader.block("entry");
                }
                let mut from = at;
                while let Some((start, _)) = find(&text[..end], from, is_word_byte) {
                    from = word_end(text, start);
                    if local_labels.contains(&text[start..from]) {
                        reader.cut.name(start..from, Role::Use);
                    } else if is_data_label(&text[start..from]) {
                        reader.cut.insert(from, Span::Undefined, &text[start..from]);
                    }
                }
                reader.statement(first_word(line), end)
            }
        };
    }
    if reader.is_in_function() {
        reader.close_body(true);
        reader.cut.start(text.len());
        reader.close_function(text.len());
    }
    Ok(())
}

/// Whether a word names data that the compiler made for the function, which stands outside its text.
fn is_data_label(word: &str) -> bool {
    let name = word.trim_start_matches(['.', '$']);
    [
        "LCPI",
        "LJTI",
        "L.str",
        "L__const",
        "Lswitch.table",
        "Lanon",
    ]
    .iter()
    .any(|start| name.starts_with(start))
}

/// A block runs from one label to the next, so it may have several branches.
fn successors(ir: &Store, block: NodeId) -> Vec<NodeId> {
    let is_barrier = |line| {
        let opcode = opcode(ir, line);
        opcode.starts_with("ret")
            || opcode.starts_with("jmp")
            || matches!(
                opcode,
                "b" | "br" | "bx" | "j" | "jr" | "tail" | "ud2" | "brk"
            )
    };
    let next = if ir.last(block).is_some_and(is_barrier) {
        None
    } else {
        ir.next(block)
    };
    ir.children(block)
        .flat_map(|line| branch_targets(ir, line))
        .chain(next)
        .collect()
}
