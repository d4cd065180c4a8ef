//! The printer that all line-based IRs share.

use super::cut::{is_word_byte, line_end, name_end, run_end, string_end, word_end};
use super::template::{HOLE, spans};
use super::{Kind, Lines};
use crate::ir::{Layout, NodeId, Printer, Store, Sym, Syntax};
use compact_str::CompactString;
use std::ops::Range;

/// Whether a node fills a hole of its parent's template.
fn fills_hole(ir: &Store, node: NodeId) -> bool {
    matches!(
        Kind::of(ir, node),
        Kind::Binder | Kind::Use | Kind::BlockAddress
    )
}

/// Where the texts between a template's holes stand.
fn parts(template: &str) -> impl Iterator<Item = Range<usize>> {
    let ends = memchr::memchr_iter(HOLE as u8, template.as_bytes()).chain([template.len()]);
    ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end))
}

fn is_first_block(ir: &Store, block: NodeId) -> bool {
    ir.prev(block)
        .is_none_or(|prev| Kind::of(ir, prev) != Kind::Block)
}

impl Lines {
    /// A label is left out where the compiler left it out.
    fn has_label(&self, ir: &Store, block: NodeId) -> bool {
        ir.note(block) != Sym::EMPTY || !is_first_block(ir, block)
    }

    /// In the middle of a pass, a use may hold the bare name of a block that is not there.
    fn names_block(&self, ir: &Store, user: NodeId) -> bool {
        let is_bare =
            || !self.sigils.1.is_empty() && !ir.str(ir.name(user)).starts_with(['%', '^']);
        ir.target(user)
            .map_or_else(is_bare, |target| Kind::of(ir, target) == Kind::Block)
    }

    /// Prints the text of a node's line that stands between two of its children, or at either end of them.
    fn text_between(
        &self,
        ir: &Store,
        node: NodeId,
        [prev, next]: [Option<NodeId>; 2],
        out: &mut Printer,
    ) {
        let kind = Kind::of(ir, node);
        if matches!(kind, Kind::Module | Kind::Function | Kind::Region) {
            return;
        }
        let shown = Some(ir.note(node)).filter(|&note| note != Sym::EMPTY);
        let template = ir.str(shown.unwrap_or(ir.extra(node)));
        if out.only_breaks() && memchr::memchr(b'\n', template.as_bytes()).is_none() {
            return;
        }
        if prev.is_none_or(|prev| fills_hole(ir, prev)) {
            let holes_before = std::iter::successors(prev, |&child| ir.prev(child)).count();
            let opcode = if kind == Kind::Block {
                ""
            } else {
                ir.str(ir.text(node))
            };
            // In the middle of a rewrite, there may be more holes than children.
            let count = if next.is_some_and(|next| fills_hole(ir, next)) {
                1
            } else {
                usize::MAX
            };
            for part in parts(template).skip(holes_before).take(count) {
                self.spans(&template[part], opcode, out);
            }
        }
        if kind == Kind::Block && shown.is_none() {
            let is_in_label =
                |child| fills_hole(ir, child) || Kind::of(ir, child) == Kind::Overflow;
            if prev.is_none_or(is_in_label)
                && !next.is_some_and(is_in_label)
                && self.has_label(ir, node)
            {
                out.token("punctuation", if self.braced_blocks { ": {" } else { ":" });
            }
        }
    }

    fn spans(&self, template: &str, opcode: &str, out: &mut Printer) {
        for (span, text) in spans(template) {
            if span.is_shown(out.details()) {
                self.tokens(text, opcode, out);
            }
        }
    }

    fn tokens(&self, mut text: &str, opcode: &str, out: &mut Printer) {
        while let Some(&first) = text.as_bytes().first() {
            let (kind, end) = match first {
                b'\n' => {
                    out.line(0);
                    text = &text[1..];
                    continue;
                }
                _ if out.only_breaks() || (out.is_plain() && first.is_ascii_alphabetic()) => {
                    ("word", line_end(text, 0))
                }
                b' ' | b'\t' => (" ", run_end(text, 0, |byte| byte == b' ' || byte == b'\t')),
                b';' | b'/' if text.starts_with(self.comment) => ("comment", line_end(text, 0)),
                b'"' => {
                    let end = string_end(text, 0).min(line_end(text, 0));
                    (
                        if text[..end].trim_matches('"') == opcode {
                            "opcode"
                        } else {
                            "string"
                        },
                        end,
                    )
                }
                b'@' => ("global", name_end(text, 1)),
                b'!' | b'#' => ("metadata", word_end(text, 1)),
                b'%' => ("type", name_end(text, 1)),
                b'0'..=b'9' => ("number", word_end(text, 0)),
                b'-' if text.as_bytes().get(1).is_some_and(u8::is_ascii_digit) => {
                    ("number", word_end(text, 1))
                }
                _ if is_word_byte(first) => match &text[..word_end(text, 0)] {
                    word if word == opcode => ("opcode", word.len()),
                    word if (self.is_type)(word) => ("type", word.len()),
                    word => ("word", word.len()),
                },
                _ => ("punctuation", 1),
            };
            // Blanks go with the token before them, which halves the number of tokens.
            let end = run_end(text, end, |byte| byte == b' ');
            out.token(kind, &text[..end]);
            text = &text[end..];
        }
    }
}

impl Syntax for Lines {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        let indents = self.indents;
        match Kind::of(ir, node) {
            Kind::Block => Layout {
                own_line: self.has_label(ir, node),
                indent: indents.label,
            },
            Kind::Function | Kind::Statement => {
                Layout::line(match ir.parent(node).map(|parent| Kind::of(ir, parent)) {
                    None | Some(Kind::Module) => 0,
                    Some(Kind::Function) => indents.declaration,
                    Some(_) => indents.statement,
                })
            }
            Kind::Continuation => Layout::line(0),
            Kind::Module
            | Kind::Header
            | Kind::Overflow
            | Kind::Region
            | Kind::Binder
            | Kind::Use
            | Kind::BlockAddress
            | Kind::Definition => Layout::INLINE,
        }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        if out.only_breaks() {
            return;
        }
        let name = || ir.str(ir.name(node));
        let mut label = |sigil: &str, name: &str| {
            out.token("label", &CompactString::from_iter([sigil, name]));
        };
        match Kind::of(ir, node) {
            Kind::Block if self.has_label(ir, node) => label(self.sigils.0, name()),
            Kind::Use | Kind::BlockAddress if self.names_block(ir, node) => {
                label(self.sigils.1, (self.reference)(name()));
            }
            Kind::Binder | Kind::Use | Kind::BlockAddress => drop(out.token("value", name())),
            _ => {}
        }
    }

    fn gap(&self, ir: &Store, parent: NodeId, child: NodeId, out: &mut Printer) {
        self.text_between(ir, parent, [ir.prev(child), Some(child)], out);
        let stands_apart = match Kind::of(ir, child) {
            Kind::Block => !self.scoped && (self.braced_blocks || !is_first_block(ir, child)),
            Kind::Function => Kind::of(ir, parent) == Kind::Module && ir.prev(child).is_some(),
            _ => false,
        };
        if stands_apart && out.details() {
            out.line(0);
        }
    }

    fn close(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        let note = || ir.str(ir.note(node));
        match Kind::of(ir, node) {
            Kind::Binder | Kind::Use | Kind::BlockAddress => {}
            Kind::Module if out.details() && !note().is_empty() => {
                self.spans(note(), "", out.line(0).line(0))
            }
            Kind::Function if !note().is_empty() => self.spans(note(), "", out.line(0)),
            kind => {
                self.text_between(ir, node, [ir.last(node), None], out);
                if kind == Kind::Block && self.braced_blocks {
                    out.line(0).token("punctuation", "}");
                }
            }
        }
    }

    fn highlights(&self) -> &'static str {
        include_str!("../../../queries/lines/highlights.scm")
    }
}
