//! From a line back to its source, and to its address in the compiler.

use super::definitions::Definitions;
use super::template::{Span, spans};
use super::{Kind, Lines};
use crate::ir::{Frame, Locations, NodeId, Store};

impl Locations for Lines {
    fn stack(&self, ir: &Store, node: NodeId) -> Vec<Frame> {
        // An operation's own location comes last, after those of its regions' arguments.
        let frames = |(span, text): &(Span, &str)| match span {
            Span::Stack => text.split('\t').filter_map(frame).collect(),
            Span::Location => (self.locate)(text, &Definitions::default()),
            _ => Vec::new(),
        };
        let spans = own_spans(ir, node);
        let mut stacks = spans.iter().rev().map(frames);
        stacks.find(|stack| !stack.is_empty()).unwrap_or_default()
    }
}

/// The spans of all the lines of a statement, or of a function's first and last.
fn own_spans(ir: &Store, node: NodeId) -> Vec<(Span, &str)> {
    let parts = ir.children(node).filter(|&child| {
        matches!(
            Kind::of(ir, child),
            Kind::Header | Kind::Continuation | Kind::Overflow
        )
    });
    let mut lines: Vec<NodeId> = parts.collect();
    match Kind::of(ir, node) {
        Kind::Function => lines.push(node),
        Kind::Statement | Kind::Header => lines.insert(0, node),
        _ => return Vec::new(),
    }
    lines
        .iter()
        .flat_map(|&line| spans(ir.str(ir.note(line))))
        .collect()
}

/// The address that LLVM's `-print-inst-addrs` gave an instruction.
pub(crate) fn address(ir: &Store, statement: NodeId) -> Option<u64> {
    let last = ir
        .last(statement)
        .filter(|&last| matches!(Kind::of(ir, last), Kind::Continuation | Kind::Overflow));
    let comments = spans(ir.str(ir.note(last.unwrap_or(statement))))
        .filter(|(span, _)| *span == Span::Location);
    comments
        .flat_map(|(_, comment)| comment.split(';'))
        .find_map(|part| u64::from_str_radix(part.trim().strip_prefix("0x")?, 16).ok())
}

/// The text of a [`Span::Stack`].
pub(crate) fn encode(stack: &[Frame]) -> String {
    let spell = |frame: &Frame| {
        let file = frame
            .file
            .replace(|c: char| c.is_ascii_control(), "\u{fffd}");
        format!("{file}:{}:{}", frame.line, frame.column)
    };
    Vec::from_iter(stack.iter().map(spell)).join("\t")
}

/// Reads `x.c:6:14` or `x.c:6`. Line 0 is how a compiler says that code has no line.
pub(crate) fn frame(text: &str) -> Option<Frame> {
    fn split(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (rest, last) = split(text)?;
    let (file, line, column) =
        split(rest).map_or((rest, last, 0), |(file, line)| (file, line, last));
    (line > 0).then(|| Frame {
        file: file.to_owned(),
        line,
        column,
    })
}

/// The stack in a comment of LLVM's, such as `; x.h:6:14 @[ x.c:20:3 ]`.
pub(crate) fn commented_stack(comment: &str) -> Vec<Frame> {
    let stack = |part: &str| -> Vec<Frame> {
        // A machine instruction that tracks a variable goes on with that variable's line.
        let part = part.split(" line no:").next().unwrap_or(part);
        let frames = part
            .split("@[")
            .filter_map(|text| frame(text.trim_matches([' ', ']'])));
        frames
            .filter(|frame| frame.file.contains(['.', '/', '<']))
            .collect()
    };
    let mut stacks = comment.split(';').skip(1).map(stack);
    stacks.find(|stack| !stack.is_empty()).unwrap_or_default()
}
