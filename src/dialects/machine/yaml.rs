//! The files that `llc -stop-after` writes and `llc -run-pass` reads: LLVM IR, then a YAML document for each function.
//!
//! A function's properties are compared line by line, as text.

use super::instruction::{self, Context};
use super::listed_successors;
use crate::dialects::lines::cut::{indentation, is_blank, run_end};
use crate::dialects::lines::definitions::Class;
use crate::dialects::lines::read::{Reader, error};
use crate::dialects::lines::template::Span;
use crate::dialects::lines::{Kind, branch_targets, first_line, first_word, offset_in, opcode};
use crate::dialects::llvm::read::{self as llvm, Source};
use crate::ir::{NodeId, ParseError, Store};
use std::ops::Range;

/// Whether a line starts or ends a document.
fn is_marker(line: &str) -> bool {
    matches!(line.split_ascii_whitespace().next(), Some("---" | "...")) && !line.starts_with(' ')
}

/// The lines of a text without its margin, which a pasted file may have.
fn lines(text: &str, margin: usize) -> impl Iterator<Item = &str> {
    text.lines()
        .map(move |line| &line[run_end(line, 0, is_blank).min(margin)..])
}

/// The lines of the document that starts here, without its `---`, which may be left out.
fn document(text: &str, margin: usize) -> impl Iterator<Item = &str> {
    let lines = lines(text, margin).skip(usize::from(text.starts_with("---")));
    lines.take_while(|line| !is_marker(line))
}

fn function_name(text: &str, margin: usize) -> Option<&str> {
    let name = document(text, margin).find_map(|line| line.strip_prefix("name:"))?;
    Some(without_comment(name).trim_ascii().trim_matches(['\'', '"']))
}

/// A property without the comment that ends it.
fn without_comment(text: &str) -> &str {
    let mut quote = None;
    for (at, byte) in text.bytes().enumerate() {
        match (quote, byte) {
            (None, b'\'' | b'"') => quote = Some(byte),
            (Some(open), _) if byte == open => quote = None,
            (None, b'#') if text[..at].ends_with([' ', '\t']) && !text[at..].contains('\n') => {
                return text[..at].trim_ascii_end();
            }
            _ => {}
        }
    }
    text
}

fn is_llvm_ir(line: &str) -> bool {
    line.split_ascii_whitespace().take(2).eq(["---", "|"])
}

pub(super) fn starts(text: &str) -> bool {
    let is_function = || {
        // The first line has lost its margin, and the second is a key.
        let margin = text
            .lines()
            .nth(1)
            .map_or(0, |line| run_end(line, 0, is_blank));
        function_name(text, margin).is_some() && {
            let keys = document(text, margin)
                .map(first_word)
                .filter(|&key| key == "name" || key == "body");
            keys.take(2).any(|key| key == "body")
        }
    };
    (text.starts_with("---") || text.starts_with("name:"))
        && (is_llvm_ir(first_line(text)) || is_function())
}

pub(super) fn read(reader: &mut Reader) -> Result<(), ParseError> {
    let (text, mut end) = (reader.cut.text, 0);
    loop {
        let at = reader.skip_comments(end);
        let line = first_line(&text[at..]);
        end = at + line.len();
        if line.is_empty() {
            return Ok(());
        }
        if line.starts_with('#') || line.starts_with("...") {
            reader.aside(at..end);
            continue;
        }
        if !line.starts_with("---") {
            end = at;
        }
        let margin = indentation(text, at).unwrap_or(0);
        let last = document(&text[at..], margin).last();
        let body = end..last.map_or(end, |line| offset_in(text, line) + line.len());
        reader.cut.start(at);
        if is_llvm_ir(line) {
            reader.statement("", end);
            reader.open_region()?;
            reader.cut.text = &text[..body.end];
            llvm::module(reader, body.start, Source::Embedded)?;
            reader.cut.text = text;
            reader.close_body(false);
            end = cut_end_marker(reader, body.end);
            reader.continuation(end);
        } else if let Some(name) = function_name(&text[at..], margin) {
            reader.cut.start(end);
            reader.cut.insert(end, Span::Name, "---");
            reader.open_function(name, "", end);
            function(reader, name, body.clone(), margin)?;
            reader.close_body(true);
            end = cut_end_marker(reader, body.end);
            reader.close_function(end);
        } else if document(&text[at..], margin)
            .any(|line| !matches!(line.trim_ascii().bytes().next(), None | Some(b'#')))
        {
            return Err(error(at, "this function has no `name:`"));
        } else {
            end = body.end.max(at + line.len());
        }
    }
}

/// Cuts the `...` that ends a document, which may be left out.
fn cut_end_marker(reader: &mut Reader, from: usize) -> usize {
    let text = reader.cut.text;
    let at = text.len() - text[from..].trim_ascii_start().len();
    let end = if text[at..].starts_with("...") {
        at + "...".len()
    } else {
        at
    };
    reader.cut.start(end);
    reader.cut.insert(end, Span::Name, "...");
    end
}

fn function(
    reader: &mut Reader,
    name: &str,
    range: Range<usize>,
    margin: usize,
) -> Result<(), ParseError> {
    let text = reader.cut.text;
    let mut context = Context::default();
    for (position, name) in reader.names_in(name).iter().enumerate() {
        let spelling = name.strip_prefix('%').map_or_else(
            || format!("%ir-block.{name}"),
            |value| format!("%ir.{value}"),
        );
        context.ir_names.insert(spelling, position);
    }
    // YAML takes keys in any order, but the tree has the blocks last.
    let (mut body, mut key, mut lines) = (
        Vec::new(),
        "",
        lines(&text[range], margin).map(str::trim_ascii_end),
    );
    while let Some(line) = lines.next() {
        let (code, mut range) = (line.trim_ascii_start(), span_of(text, line));
        if code.len() == line.len() && !first_word(line).is_empty() {
            key = first_word(line);
        }
        match code.bytes().next() {
            None => {}
            Some(b'#') if key != "body" || code.len() == line.len() => reader.aside(range),
            _ if key == "body" => body.push(span_of(text, code)),
            _ => {
                // An entry of a table may be wrapped.
                let mut last = code;
                while code.starts_with("- {") && !last.contains('}') {
                    let is_in_string = last.matches('"').count() % 2 == 1;
                    last = match lines.next() {
                        Some(next) if next.starts_with([' ', '\t']) && !is_in_string => next,
                        _ => return Err(error(range.start, "this entry has no end")),
                    };
                    range.end = span_of(text, last).end;
                }
                property(reader, key, range, &mut context);
            }
        }
    }
    for range in body {
        reader.cut.start(range.start);
        if text[range.clone()].starts_with(';') {
            // Outside a block, a comment would not be printed within the body.
            if reader.is_in_block() {
                reader.aside(range);
            }
        } else if indentation(text, range.start).is_some_and(|blanks| blanks <= margin) {
            if reader.is_in_block() {
                return Err(error(range.start, "a line of the body must be indented"));
            }
            reader.statement("body", range.end);
        } else if reader.is_in_block() || text[range.clone()].starts_with("bb.") {
            instruction::line(reader, range, &context);
        } else {
            return Err(error(range.start, "expected a label, as in `bb.0:`"));
        }
    }
    Ok(())
}

fn span_of(text: &str, part: &str) -> Range<usize> {
    offset_in(text, part)..offset_in(text, part) + part.len()
}

fn property<'t>(reader: &mut Reader<'t>, key: &str, range: Range<usize>, context: &mut Context) {
    let text = reader.cut.text;
    let line = without_comment(&text[range.clone()]);
    let code_end = range.start + line.len();
    let register = line
        .trim_ascii_start()
        .strip_prefix("- { id:")
        .and_then(|rest| rest.split_once(','));
    let node = line
        .trim_ascii_start()
        .strip_prefix("- '")
        .and_then(|rest| rest.strip_suffix('\'')?.split_once(" = "));
    match (key, register, node) {
        // A register's number is only a name, so its properties count where it is used.
        ("registers", Some((number, properties)), _) if !properties.contains('%') => {
            context
                .registers
                .insert(number.trim_ascii().to_owned(), format!("{{{properties}"));
            reader.aside(range);
        }
        ("machineMetadataNodes", _, Some((name, value))) => {
            let value = span_of(text, value);
            let class = if text[value.clone()].starts_with("distinct") {
                Class::Distinct
            } else {
                Class::Named
            };
            reader.cut.start(value.start);
            let end = instruction::operands(&mut reader.cut, value, 0, context);
            reader.define(name, class, end);
            reader.aside(range);
        }
        _ => {
            reader.cut.start(range.start);
            let mut from = range.start;
            if key == "stack"
                && let Some(at) = line.find(" name: ")
            {
                let end = line[at..]
                    .find([',', '}'])
                    .map_or(line.len(), |length| at + length);
                from = reader
                    .cut
                    .mark(range.start + at..range.start + end, Span::Name);
            }
            // A semicolon starts no comment here.
            instruction::operands(&mut reader.cut, from..code_end, 0, context);
            if code_end < range.end {
                reader.cut.mark(code_end..range.end, Span::Detail);
            }
            reader.statement(first_word(line), range.end);
        }
    }
}

/// A block's successors. Where they are not listed, LLVM takes them from its branches, and so does this.
pub(super) fn successors(ir: &Store, block: NodeId) -> Vec<NodeId> {
    listed_successors(ir, block).unwrap_or_else(|| {
        let branches = ir
            .children(block)
            .filter(|&line| !opcode(ir, line).ends_with("PHI"));
        let mut targets: Vec<NodeId> = branches.flat_map(|line| branch_targets(ir, line)).collect();
        let mut backwards = std::iter::successors(ir.last(block), |&line| ir.prev(line));
        let last = backwards.find(|&line| !opcode(ir, line).starts_with("DBG_"));
        if !last.is_some_and(|line| is_barrier(opcode(ir, line))) {
            targets.extend(
                ir.next(block)
                    .filter(|&next| Kind::of(ir, next) == Kind::Block),
            );
        }
        targets
    })
}

/// Whether control never goes on after an instruction. Only the target knows, so this goes by the usual names.
fn is_barrier(opcode: &str) -> bool {
    const PARTS: [&str; 8] = [
        "RET", "Ret", "JMP", "TAIL", "TRAP", "Return", "ENDPGM", "BRJT",
    ];
    const WHOLE: [&str; 20] = [
        "B",
        "BR",
        "BRK",
        "BLR",
        "BLR8",
        "BCTR",
        "BCTR8",
        "BX",
        "J",
        "JR",
        "G_BR",
        "G_BRINDIRECT",
        "PseudoBR",
        "PseudoBRIND",
        "S_BRANCH",
        "S_SETPC_B64_return",
        "tB",
        "t2B",
        "UNIMP",
        "UNREACHABLE",
    ];
    WHOLE.contains(&opcode) || PARTS.iter().any(|part| opcode.contains(part))
}
