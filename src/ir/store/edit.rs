//! The edits of a store, each of which is its own inverse.

use super::{Cell, HIDDEN, InsertPoint, Link, Node, NodeId, REMOVED, Store};
use crate::ir::Sym;
use std::num::NonZeroU32;

/// The smallest change to a store. Each number is the old value xor the new one, so applying an edit a second time
/// undoes it, and any number of stores can follow one journal.
#[derive(Clone, Copy)]
pub(in crate::ir) enum Edit {
    Place {
        node: NodeId,
        parent: u32,
        prev: u32,
    },
    Link {
        node: NodeId,
        target: u32,
        prev_use: u32,
    },
    Write {
        node: NodeId,
        cell: Cell,
        sym: u32,
    },
    Kind {
        node: NodeId,
        kind: u16,
    },
    Erase {
        node: NodeId,
        hides: bool,
        parent: u32,
        prev: u32,
    },
}

impl Edit {
    pub(in crate::ir) fn node(self) -> NodeId {
        let (Edit::Place { node, .. }
        | Edit::Link { node, .. }
        | Edit::Write { node, .. }
        | Edit::Kind { node, .. }
        | Edit::Erase { node, .. }) = self;
        node
    }
}

#[inline]
fn bits(link: Link) -> u32 {
    link.map_or(0, |node| node.0.get())
}

#[inline]
fn flip(link: Link, delta: u32) -> Link {
    NonZeroU32::new(bits(link) ^ delta).map(NodeId)
}

impl Store {
    #[inline]
    pub(in crate::ir) fn placing(&self, node: NodeId, insert_at: Option<InsertPoint>) -> Edit {
        let (parent, prev) = match insert_at {
            Some(InsertPoint::Before(sibling)) => (self.parent(sibling), self.prev(sibling)),
            Some(InsertPoint::After(sibling)) => (self.parent(sibling), Some(sibling)),
            Some(InsertPoint::First(parent)) => (Some(parent), None),
            Some(InsertPoint::Last(parent)) => (Some(parent), self.last(parent)),
            None => (None, None),
        };
        assert!(
            insert_at.is_none() || parent.is_some(),
            "a node was placed beside one that has no parent"
        );
        let old = self.node(node);
        let prev = if prev == Some(node) { old.prev } else { prev };
        Edit::Place {
            node,
            parent: bits(old.parent) ^ bits(parent),
            prev: bits(old.prev) ^ bits(prev),
        }
    }

    /// Takes a node out of the tree, and marks all below it as removed.
    #[inline]
    pub(in crate::ir) fn erasing(&self, node: NodeId, hides: bool) -> Edit {
        Edit::Erase {
            node,
            hides,
            parent: bits(self.parent(node)),
            prev: bits(self.prev(node)),
        }
    }

    #[inline]
    pub(in crate::ir) fn linking(&self, node: NodeId, target: Option<NodeId>) -> Edit {
        let old = self.node(node);
        Edit::Link {
            node,
            target: bits(old.target) ^ bits(target),
            prev_use: bits(old.prev_use),
        }
    }

    #[inline]
    pub(in crate::ir) fn writing(&self, node: NodeId, cell: Cell, sym: Sym) -> Edit {
        Edit::Write {
            node,
            cell,
            sym: self.node(node).texts[cell as usize].0 ^ sym.0,
        }
    }

    #[inline]
    pub(in crate::ir) fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Place { node, parent, prev } => self.place(node, parent, prev),
            Edit::Link {
                node,
                target,
                prev_use,
            } => self.link(node, target, prev_use),
            Edit::Write { node, cell, sym } => self.node_mut(node).texts[cell as usize].0 ^= sym,
            Edit::Kind { node, kind } => self.node_mut(node).kind ^= kind,
            Edit::Erase {
                node: top,
                hides,
                parent,
                prev,
            } => {
                self.place(top, parent, prev);
                let mut at = Some(top);
                while let Some(node) = at {
                    self.node_mut(node).erased ^= if hides { HIDDEN } else { REMOVED };
                    at = self.following(node, top);
                }
            }
        }
    }

    #[inline]
    fn place(&mut self, node: NodeId, parent_delta: u32, prev_delta: u32) {
        let Node {
            parent, prev, next, ..
        } = *self.node(node);
        if let Some(parent) = parent {
            self.join_siblings(parent, prev, next);
        }
        let (parent, prev) = (flip(parent, parent_delta), flip(prev, prev_delta));
        let own = self.node_mut(node);
        (own.parent, own.prev, own.next) = (parent, None, None);
        if let Some(parent) = parent {
            let next = prev.map_or(self.first(parent), |prev| self.next(prev));
            self.join_siblings(parent, prev, Some(node));
            self.join_siblings(parent, Some(node), next);
        }
    }

    #[inline]
    fn join_siblings(&mut self, parent: NodeId, left: Link, right: Link) {
        match left {
            Some(left) => self.node_mut(left).next = right,
            None => self.node_mut(parent).first = right,
        }
        match right {
            Some(right) => self.node_mut(right).prev = left,
            None => self.node_mut(parent).last = left,
        }
    }

    #[inline]
    fn link(&mut self, node: NodeId, target_delta: u32, prev_delta: u32) {
        let Node {
            target,
            prev_use,
            next_use,
            ..
        } = *self.node(node);
        if let Some(target) = target {
            self.join_uses(target, prev_use, next_use);
        }
        let (target, prev_use) = (flip(target, target_delta), flip(prev_use, prev_delta));
        let own = self.node_mut(node);
        (own.target, own.prev_use, own.next_use) = (target, None, None);
        if let Some(target) = target {
            let next_use =
                prev_use.map_or(self.node(target).first_use, |prev| self.node(prev).next_use);
            self.join_uses(target, prev_use, Some(node));
            self.join_uses(target, Some(node), next_use);
        }
    }

    #[inline]
    fn join_uses(&mut self, target: NodeId, left: Link, right: Link) {
        match left {
            Some(left) => self.node_mut(left).next_use = right,
            None => self.node_mut(target).first_use = right,
        }
        if let Some(right) = right {
            self.node_mut(right).prev_use = left;
        }
    }
}
