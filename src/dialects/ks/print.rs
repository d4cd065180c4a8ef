//! Printing: one binding a line, and a form on one line if it is short.

use super::era::Era;
use super::term::{Kind, bindings, is_spread};
use super::{KS_2021, Ks};
use crate::ir::{Layout, NodeId, Printer, Store, Syntax, summary};

/// A form that is wider than this puts its parts on lines of their own.
const WIDTH: usize = 52;

/// Without details, the end of a chain shows no more parentheses than this.
const FOLDED_CLOSERS: usize = 24;

/// A 2021 type on one line.
pub(super) fn type_text(ir: &Store, ty: NodeId) -> String {
    summary(&KS_2021, ir, ty, usize::MAX)
}

impl Syntax for Ks {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        let Some(parent) = ir.parent(node) else {
            return Layout::INLINE;
        };
        match (Kind::of(ir, parent), Kind::of(ir, node)) {
            (Kind::File2019 | Kind::File2021, _) => Layout::line(0),
            // The chain has started the line of its first binding.
            (Kind::Chain, Kind::Let | Kind::Unpack) => Layout {
                own_line: ir.prev(node).is_some(),
                indent: 0,
            },
            (Kind::Chain, _) => Layout::line(2),
            (Kind::Def | Kind::Rule, Kind::Param) if has_long_signature(ir, parent) => {
                Layout::line(4)
            }
            (_, Kind::Param | Kind::Type | Kind::Binder) | (Kind::Then | Kind::Else, _) => {
                Layout::INLINE
            }
            (Kind::Let | Kind::Unpack, Kind::Chain) => Layout::line(4),
            (Kind::Let | Kind::Unpack, _) => Layout {
                own_line: false,
                indent: 4,
            },
            (Kind::Def | Kind::Rule, _) | (_, Kind::Chain) => Layout::line(2),
            (Kind::Type, _) => Layout::INLINE,
            _ if is_spread(ir, node) || hangs(ir, parent, node) || fits(ir, parent) => {
                Layout::INLINE
            }
            _ => Layout::line(2),
        }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        let text = ir.str(ir.name(node));
        match Kind::of(ir, node) {
            Kind::File2019 | Kind::File2021 if ir.first(node).is_none() => {
                out.token("comment", "; no declarations")
            }
            Kind::File2019 | Kind::File2021 | Kind::Chain | Kind::Then | Kind::Else => out,
            Kind::Def => out.word("(").word("def").word(" ").token("call", text),
            Kind::Edef => out.word("(").word("edef").word(" ").token("call", text),
            Kind::Gdef => {
                out.word("(")
                    .word("gdef")
                    .word(" ")
                    .token("identifier", ir.str(ir.extra(node)));
                out.word(" ").token("call", text)
            }
            Kind::Rule => out.word("(").word("rule").word(" ").token("string", text),
            Kind::Type if is_scalar(ir, node) => out.token("scalar_type", text),
            Kind::Type if text == "Tensor" => out
                .word("(")
                .word("Tensor")
                .word(" ")
                .token("integer", ir.str(ir.extra(node))),
            Kind::Type => out.word("(").token("scalar_type", text),
            Kind::Param => out.word("(").token("identifier", text).word(" ").word(":"),
            Kind::Binder | Kind::Var => out.token("identifier", text),
            Kind::Let => out.word("(").word("let").word(" ").word("("),
            Kind::Unpack => out.word("(").word("let").word(" ").word("(").word("("),
            Kind::Integer => out.token("integer", text),
            Kind::Float => out.token("float", text),
            Kind::String => out.token("string", text),
            Kind::Bool => out.token("boolean", text),
            Kind::Dummy => out.word("(").word("$dummy"),
            Kind::If => out.word("(").word("if"),
            Kind::Assert => out.word("(").word("assert"),
            Kind::Lam => out.word("(").word("lam"),
            Kind::Tuple if is_spread(ir, node) => out,
            Kind::Tuple => out.word("(").word("tuple"),
            Kind::Call | Kind::Apply => out.word("(").token("call", text),
        };
    }

    fn gap(&self, ir: &Store, parent: NodeId, child: NodeId, out: &mut Printer) {
        let (kind, before) = (
            Kind::of(ir, child),
            ir.prev(child).map(|prev| Kind::of(ir, prev)),
        );
        match Kind::of(ir, parent) {
            Kind::File2019 | Kind::File2021 => match before {
                Some(before) if before != kind || kind == Kind::Def => out.line(0),
                _ => out,
            },
            Kind::Chain | Kind::Then | Kind::Else => out,
            Kind::Def | Kind::Rule => match (before, kind) {
                (Some(Kind::Param), Kind::Param) | (_, Kind::Type) => out.word(" "),
                (_, Kind::Param) => out.word(" ").word("("),
                (Some(Kind::Param), _) => out.word(")"),
                (None | Some(Kind::Type), _) => out.word(" ").word("(").word(")"),
                _ => out,
            },
            Kind::Edef if self.0 == Era::Ks2019 && ir.prev(child) == ir.first(parent) => {
                out.word(" ").word("(")
            }
            Kind::Unpack if kind != Kind::Binder => out.word(")").word(" "),
            Kind::Let | Kind::Unpack if before.is_none() => out,
            _ if is_spread(ir, child) => out,
            _ => out.word(" "),
        };
    }

    fn close(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        match Kind::of(ir, node) {
            Kind::File2019 | Kind::File2021 | Kind::Then | Kind::Else => out,
            Kind::Binder | Kind::Var | Kind::Integer | Kind::Float | Kind::String | Kind::Bool => {
                out
            }
            Kind::Type if is_scalar(ir, node) => out,
            Kind::Tuple if is_spread(ir, node) => out,
            Kind::Chain => {
                let limit = if out.details() {
                    usize::MAX
                } else {
                    FOLDED_CLOSERS + 1
                };
                match bindings(ir, node).take(limit).count() {
                    open if open == limit => out.token(")", ")))…)))"),
                    open => out.token(")", &")".repeat(open)),
                }
            }
            Kind::Edef if self.0 == Era::Ks2019 && ir.first(node) == ir.last(node) => {
                out.word(" ").word("(").word(")").word(")")
            }
            Kind::Edef if self.0 == Era::Ks2019 => out.word(")").word(")"),
            _ => out.word(")"),
        };
    }

    fn own_words(&self) -> Option<&'static str> {
        Some("no declarations")
    }

    fn highlights(&self) -> &'static str {
        include_str!("../../../queries/ks/highlights.scm")
    }
}

fn is_scalar(ir: &Store, ty: NodeId) -> bool {
    ir.first(ty).is_none() && ir.str(ir.text(ty)) != "Tuple"
}

/// Whether a part stays on the first line of a form that is broken: a condition, a leading name or constant, or the
/// lambda after one.
#[inline]
fn hangs(ir: &Store, form: NodeId, part: NodeId) -> bool {
    let is_leading_atom = |node| ir.prev(node).is_none() && ir.first(node).is_none();
    match (Kind::of(ir, form), ir.prev(part)) {
        (Kind::If | Kind::Assert, before) => before.is_none(),
        (_, None) => is_leading_atom(part),
        (Kind::Lam, _) => false,
        (_, Some(before)) => {
            Kind::of(ir, part) == Kind::Lam && ir.next(part).is_none() && is_leading_atom(before)
        }
    }
}

fn fits(ir: &Store, form: NodeId) -> bool {
    room_after(ir, form, WIDTH).is_some()
}

fn has_long_signature(ir: &Store, declaration: NodeId) -> bool {
    let mut signature = ir
        .children(declaration)
        .take_while(|&part| matches!(Kind::of(ir, part), Kind::Param | Kind::Type));
    signature
        .try_fold(WIDTH + 16, |room, part| room_after(ir, part, room))
        .is_none()
}

/// About how much of a line is left after a node, if it fits. It looks at no more nodes than could.
fn room_after(ir: &Store, node: NodeId, room: usize) -> Option<usize> {
    let mut child = ir.first(node);
    let punctuation = match Kind::of(ir, node) {
        Kind::Chain => return None,
        Kind::Tuple if is_spread(ir, node) => 0,
        Kind::Tuple | Kind::Assert | Kind::Dummy => 9,
        Kind::If | Kind::Lam | Kind::Param => 5,
        _ if child.is_some() => 3,
        _ => 1,
    };
    let mut room = room.checked_sub(punctuation + ir.str(ir.name(node)).len())?;
    // Each level takes room, which bounds the depth.
    while let Some(part) = child {
        (room, child) = (room_after(ir, part, room)?, ir.next(part));
    }
    Some(room)
}
