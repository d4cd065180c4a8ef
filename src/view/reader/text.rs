//! Filling a line with its tokens, their marks and its margin.

use super::{Cursor, Head, Reader, USUAL_PIECES};
use crate::ir::{ChangeKind, Event, Role, Token};
use crate::view::{Class, Code, Gutter, Line, Mark};

impl Reader<'_> {
    /// The line at a cursor, which moves on to the next.
    pub fn read(&mut self, at: &mut Cursor) -> Option<Code> {
        let head = at.head;
        if head == self.end().head {
            return None;
        }
        let line = Line {
            pieces: Vec::with_capacity(USUAL_PIECES),
        };
        let (mut code, mut length) = (
            Code {
                gutter: None,
                indent: at.level,
                line,
                head,
            },
            0,
        );
        loop {
            if self.read_event(at.head, &mut code, &mut length) {
                at.head.nth += 1;
                break;
            }
            self.annotate(&mut code, at.head.event);
            at.head.nth = 0;
            if !self.forward(at) {
                *at = self.end();
                break;
            }
        }
        if length > self.widest {
            code.line.push(Class::Faint, " ...");
        }
        Some(code)
    }

    /// Adds an event's tokens from one of its line breaks on, and says whether the line ends among them.
    fn read_event(&mut self, from: Head, code: &mut Code, length: &mut usize) -> bool {
        self.print(from.event);
        let out = std::mem::take(&mut self.out);
        let mut nth = 0;
        for token in out.tokens() {
            match token {
                Token::Break(deeper) => {
                    nth += 1;
                    if nth > from.nth {
                        break;
                    }
                    code.indent += if nth == from.nth { *deeper } else { 0 };
                }
                Token::Text(kind, range) if nth == from.nth && *length <= self.widest => {
                    let text = &out.text()[range.clone()];
                    let text = &text[..text.ceil_char_boundary(self.widest + 1 - *length)];
                    self.add(code, from.event, self.class(kind), text);
                    *length += text.len();
                }
                Token::Text(..) => {}
            }
        }
        self.out = out;
        if let Some(statement) = self.whole(from.event)
            && nth == from.nth
            && *length <= self.widest
        {
            *length += self.add_statement(code, &statement);
        }
        nth > from.nth
    }

    pub(super) fn class(&self, kind: &'static str) -> Class {
        if kind.is_empty() {
            Class::Ghost
        } else {
            self.highlights.class(kind)
        }
    }

    pub(super) fn add(&mut self, code: &mut Code, event: Event, class: Class, text: &str) {
        let node = event.owner(self.ir);
        let marked = self.marker.mark(node);
        // A bracket that closes marked code does not make its line a changed one, nor does what parts two children.
        let is_blank = || text.trim_start().is_empty();
        let counts = || {
            !is_blank()
                && (matches!(event, Event::Open(_)) || code.head.event == event || has_word(text))
        };
        if let Some((mark, top)) = marked
            && counts()
            && code
                .gutter
                .is_none_or(|gutter| weight(mark) > weight(gutter.mark))
        {
            code.gutter = Some(Gutter {
                mark,
                side: self.side,
                rose: mark.kind == ChangeKind::Moved && self.marker.rose(top),
            });
        }
        let piece = code.line.push(class, text);
        // Pointing at a construct tints its name, and leaves its brackets and types alone.
        let is_tinted = |mark: &Mark| {
            mark.kind != ChangeKind::Noted
                || !(is_blank() || matches!(class, Class::Faint | Class::Type))
        };
        (piece.mark, piece.node) = (marked.map(|(mark, _)| mark).filter(is_tinted), Some(node));
    }

    fn annotate(&self, code: &mut Code, event: Event) {
        if let (Event::Close(node), Some(facts)) = (event, self.facts)
            && let Some(label) = facts.badge(node)
        {
            code.line
                .push(Class::Fact, &format!("[{}]", self.ir.str(label)))
                .node = Some(node);
        }
    }
}

fn has_word(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// Which mark the margin shows when a line has several.
fn weight(mark: Mark) -> u8 {
    match (mark.kind, mark.role) {
        (ChangeKind::Noted, Role::Obstruction) => 1,
        (ChangeKind::Noted, _) => 0,
        (_, Role::Boundary | Role::Projection) => 5,
        (ChangeKind::Replaced, _) => 2,
        (ChangeKind::Moved, _) => 4,
        _ => 3,
    }
}
