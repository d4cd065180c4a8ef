//! A statement that fits on a line is read as a whole, from its kept tokens, and walks do not enter it.

use super::{Reader, USUAL_PIECES};
use crate::ir::{Event, NodeId, Shape, Token};
use crate::view::statements::{Statement, Tokens};
use crate::view::{Code, Line, Piece};
use std::sync::Arc;

impl Reader<'_> {
    #[inline]
    pub(super) fn is_whole(&mut self, node: NodeId) -> bool {
        let Some(statements) = self.statements else {
            return false;
        };
        if self
            .latest
            .as_ref()
            .is_none_or(|(latest, _)| *latest != node)
        {
            if self.dialect.shape(self.ir, node) != Shape::Statement {
                return false;
            }
            let statement = statements.get(self.ir, node, || self.print_statement(node));
            let is_readable = |statement: &Arc<Statement>| {
                statement.tokens.is_some()
                    && !statement.nodes().any(|node| self.marker.is_folded(node))
            };
            self.latest = Some((node, statement.filter(is_readable)));
        }
        matches!(self.latest, Some((_, Some(_))))
    }

    /// The statement that an event opens, if it is read as a whole.
    pub(super) fn whole(&mut self, event: Event) -> Option<Arc<Statement>> {
        match event {
            Event::Open(node) if self.is_whole(node) => self.latest.as_ref()?.1.clone(),
            _ => None,
        }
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
