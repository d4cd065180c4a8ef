//! From the changes that a pass stated to the mark on each node.

use super::Mark;
use super::table::Table;
use crate::ir::{ChangeKind, NodeId, Provenance, Role, Store};
use crate::timeline::Span;

/// One of the two programs of a [`Span`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The earlier one.
    Before,
    /// The later one.
    After,
}

impl Side {
    /// This side's program.
    pub fn of<'a>(self, span: &Span<'a>) -> &'a Store {
        match self {
            Side::Before => span.before,
            Side::After => span.after,
        }
    }

    pub(super) fn other(self) -> Side {
        match self {
            Side::Before => Side::After,
            Side::After => Side::Before,
        }
    }
}

/// The net effect of one step or of many, by node.
pub struct Marks {
    stated: Table<Mark>,
    noted: Table<Role>,
    /// A replaced node and its replacement, both ways round.
    twins: Table<NodeId>,
    sites: Vec<(Side, NodeId)>,
}

impl Marks {
    /// Folds the span's changes. What came and went within it leaves no mark.
    pub fn new(span: &Span) -> Marks {
        let (entries, bound) = (span.changes.len(), span.after.id_bound());
        let (stated, noted, twins) = (
            Table::new(entries, bound),
            Table::new(entries, bound),
            Table::new(entries, bound),
        );
        let mut marks = Marks {
            stated,
            noted,
            twins,
            sites: Vec::new(),
        };
        let (was, is) = (
            |node| span.before.is_live(node),
            |node| span.after.is_live(node),
        );
        for change in span.changes {
            let (node, mark) = (
                change.node,
                Mark {
                    kind: change.kind,
                    role: change.role,
                },
            );
            if let Some(old) = change.old {
                let old = if was(old) {
                    old
                } else {
                    marks.twin(old).unwrap_or(old)
                };
                if !was(node) {
                    marks.twins.set(node, old);
                    marks.twins.set(old, node);
                }
                marks.state(span, old, mark);
            }
            if !was(node) && !is(node) {
                continue;
            }
            if change.kind == ChangeKind::Noted {
                marks.noted.set(node, change.role);
                continue;
            }
            marks.state(span, node, mark);
            // A rewritten copy that lands elsewhere is one movement with the code that it replaces.
            let is_fresh = || !was(node) && span.after.origin(node) == Provenance::Made;
            if let Some(old) = marks.twin(node)
                && change.kind == ChangeKind::Moved
                && is_fresh()
            {
                marks.state(span, old, mark);
            }
        }
        if marks.sites.is_empty() {
            let noted = span
                .changes
                .iter()
                .map(|change| change.node)
                .filter(|&node| is(node));
            marks.sites.extend(noted.map(|node| (Side::After, node)));
        }
        marks
    }

    fn state(&mut self, span: &Span, node: NodeId, mark: Mark) {
        if !span.holding(node).is_live(node) {
            return;
        }
        let mut known = self.stated.get(node).unwrap_or_else(|| {
            let sides = [Side::After, Side::Before]
                .into_iter()
                .filter(|side| side.of(span).is_live(node));
            self.sites.extend(sides.map(|side| (side, node)));
            mark
        });
        // An edit in place says less than a move or an insertion does.
        if mark.kind != ChangeKind::Replaced {
            known.kind = mark.kind;
        }
        if mark.role != Role::Plain {
            known.role = mark.role;
        }
        self.stated.set(node, known);
    }

    /// Where to look: the changed nodes in the order of their changes or, if there are none, those pointed at.
    pub fn sites(&self) -> &[(Side, NodeId)] {
        &self.sites
    }

    /// Where the eye should land: on a node with a role rather than a plain one, and on what arrived rather than on
    /// what left.
    pub fn main_site(&self) -> Option<(Side, NodeId)> {
        let is_plain = |node| {
            self.stated
                .get(node)
                .is_none_or(|mark| mark.role == Role::Plain)
        };
        self.sites
            .iter()
            .take(256)
            .min_by_key(|(side, node)| (*side == Side::Before, is_plain(*node)))
            .copied()
    }

    /// The mark that was stated for this very node.
    #[inline]
    pub(super) fn stated(&self, span: &Span, side: Side, node: NodeId) -> Option<Mark> {
        let mark = self.stated.get(node)?;
        Some(self.seen_from(span, side, node, mark))
    }

    /// Whether anything was stated about this very node, on either side.
    #[inline]
    pub(super) fn mentions(&self, node: NodeId) -> bool {
        self.stated.get(node).is_some() || self.noted.get(node).is_some()
    }

    fn seen_from(&self, span: &Span, side: Side, node: NodeId, mark: Mark) -> Mark {
        let other = side.other().of(span);
        let is_copy = mark.kind == ChangeKind::Moved
            && matches!(span.after.origin(node), Provenance::Cloned(_));
        let lives_on =
            other.is_live(node) || self.twin(node).is_some_and(|twin| other.is_live(twin));
        let kind = match side {
            _ if lives_on => mark.kind,
            Side::After if is_copy => mark.kind,
            Side::After => ChangeKind::Inserted,
            Side::Before => ChangeKind::Removed,
        };
        Mark { kind, ..mark }
    }

    #[inline]
    pub(super) fn noted(&self, node: NodeId) -> Option<Role> {
        self.noted.get(node)
    }

    pub(super) fn twin(&self, node: NodeId) -> Option<NodeId> {
        self.twins.get(node)
    }
}
