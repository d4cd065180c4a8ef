//! The tokens of one-line statements, kept from one step of a report to the next.
//!
//! The next steps mostly show the same lines again, and each is read on both sides of a step. Checking that a statement
//! is as it was costs a twentieth of printing it.

use super::{Class, Line, Piece};
use crate::ir::{Event, NodeId, NodeMap, Store, Sym};
use std::cell::RefCell;
use std::sync::Arc;

/// How many statements are kept at most.
const MOST_STATEMENTS: usize = 4000;

/// A statement with more nodes than this seldom fits on a line.
const MOST_NODES: usize = 48;

/// The printed statements of one trace.
#[derive(Default)]
pub struct Statements(RefCell<NodeMap<Arc<Statement>>>);

/// A statement as it was last printed.
pub(super) struct Statement {
    /// Its nodes in text order.
    spellings: Vec<Spelling>,
    /// Its tokens, or none if it takes several lines.
    pub tokens: Option<Tokens>,
}

/// Printed text without marks.
pub(super) struct Tokens {
    pub line: Line,
    /// The event that printed each piece.
    pub events: Vec<Event>,
    /// All of the text as one piece.
    pub plain: Piece,
}

/// All that a printer may read of one node.
#[derive(Clone, Copy, PartialEq)]
struct Spelling {
    node: NodeId,
    kind: u16,
    texts: [Sym; 4],
    links: [Option<NodeId>; 3],
}

impl Spelling {
    /// What stands around the statement `top` does not count.
    #[inline]
    fn of(ir: &Store, node: NodeId, top: NodeId) -> Spelling {
        let next = if node == top { None } else { ir.next(node) };
        Spelling {
            node,
            kind: ir.kind(node),
            texts: [ir.text(node), ir.extra(node), ir.note(node), ir.name(node)],
            links: [ir.first(node), next, ir.target(node)],
        }
    }
}

impl Statements {
    /// A statement as it is in `ir`, unless it is large. `print` is asked for its tokens if those are not kept.
    pub(super) fn get(
        &self,
        ir: &Store,
        top: NodeId,
        print: impl FnOnce() -> Option<Tokens>,
    ) -> Option<Arc<Statement>> {
        let mut kept = self.0.borrow_mut();
        let is_current = |spelling: &Spelling| *spelling == Spelling::of(ir, spelling.node, top);
        if let Some(statement) = kept.get(&top)
            && statement.spellings.iter().all(is_current)
        {
            return Some(statement.clone());
        }
        let mut spellings = Vec::with_capacity(MOST_NODES / 4);
        let nodes = ir.subtree(top).take(MOST_NODES + 1);
        spellings.extend(nodes.map(|node| Spelling::of(ir, node, top)));
        if spellings.len() > MOST_NODES {
            return None;
        }
        if kept.len() == MOST_STATEMENTS {
            kept.clear();
        }
        let statement = Arc::new(Statement {
            spellings,
            tokens: print(),
        });
        kept.insert(top, statement.clone());
        Some(statement)
    }
}

impl Statement {
    /// The statement's own node, and then those in it.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.spellings.iter().map(|spelling| spelling.node)
    }
}

impl Tokens {
    pub fn new(line: Line, events: Vec<Event>, text: &str) -> Tokens {
        let plain = Piece::new(Class::Plain, text);
        Tokens {
            line,
            events,
            plain,
        }
    }
}
