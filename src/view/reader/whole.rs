//! A statement that fits on a line is read as a whole, from its kept tokens, and walks do not enter it.

use super::{Reader, USUAL_PIECES};
use crate::ir::{Event, NodeId, Shape, Token};
use crate::view::statements::{Statement, Tokens};
use crate::view::{Code, Line, Piece};
use std::sync::Arc;

/// A walk over the rows of a hunk comes back to about so many statements.
const REVISITED: usize = 6;

impl Reader<'_> {
    #[inline]
    pub(super) fn is_whole(&mut self, node: NodeId) -> bool {
        self.statement(node).is_some()
    }

    /// The statement that an event opens, if it is read as a whole.
    pub(super) fn whole(&mut self, event: Event) -> Option<Arc<Statement>> {
        match event {
            Event::Open(node) => self.statement(node).cloned(),
            _ => None,
        }
    }

    #[inline]
    fn statement(&mut self, node: NodeId) -> Option<&Arc<Statement>> {
        let statements = self.statements?;
        let mut latest = self.asked.iter().rev().take(REVISITED);
        if let Some(age) = latest.position(|&(asked, _)| asked == node) {
            return self.asked[self.asked.len() - 1 - age].1.as_ref();
        }
        if self.dialect.shape(self.ir, node) != Shape::Statement {
            return None;
        }
        let statement = statements.get(self.ir, node, || self.print_statement(node));
        let is_readable = |statement: &Arc<Statement>| {
            statement.tokens.is_some() && !statement.nodes().any(|node| self.marker.is_folded(node))
        };
        let statement = statement.filter(is_readable);
        self.asked.push_mut((node, statement)).1.as_ref()
    }

    fn print_statement(&mut self, top: NodeId) -> Option<Tokens> {
        let only_breaks = self.out.only_breaks();
        self.out.set_only_breaks(false);
        let (mut pieces, mut events, mut text) = (
            Vec::with_capacity(USUAL_PIECES),
            Vec::with_capacity(USUAL_PIECES),
            String::with_capacity(128),
        );
        let is_one_line = Event::all(self.ir, top).all(|event| {
            self.print_own(event);
            let own_break = usize::from(event == Event::Open(top) && self.layout(top).own_line);
            text.push_str(self.out.text());
            self.out.tokens()[own_break..].iter().all(|token| {
                let Token::Text(kind, range) = token else {
                    return false;
                };
                pieces.push(Piece {
                    node: Some(event.owner(self.ir)),
                    ..Piece::new(self.class(kind), &self.out.text()[range.clone()])
                });
                events.push(event);
                true
            })
        });
        self.out.set_only_breaks(only_breaks);
        (is_one_line && text.len() <= self.widest / 2)
            .then(|| Tokens::new(Line { pieces }, events, &text))
    }

    /// Adds a statement's tokens, and gives their length.
    pub(super) fn add_statement(&mut self, code: &mut Code, statement: &Statement) -> usize {
        let Some(Tokens {
            line,
            events,
            plain,
        }) = &statement.tokens
        else {
            return 0;
        };
        if !self.marker.is_untouched(statement.nodes()) {
            for (piece, &event) in line.pieces.iter().zip(events) {
                self.add(code, event, piece.class, &piece.text);
            }
        } else if self.out.is_plain() {
            code.line.pieces.push(plain.clone());
        } else {
            code.line.pieces.extend_from_slice(&line.pieces);
        }
        plain.text.len()
    }
}
