//! The two programs of a comparison, and the questions that every phase asks of them.

use super::tree::{Class, Ix, NONE, Tree, some};
use crate::ir::{Dialect, Naming, Operation, Semantics, Store};

/// An index in a pair of things, one for each program.
pub(super) type Side = usize;
pub(super) const OLD: Side = 0;
pub(super) const NEW: Side = 1;

/// Stands in for the semantics of a dialect that has none.
struct Unknown;

impl Semantics for Unknown {}

/// Both trees with their stores. A node without a partner is *dead* in the old tree and *fresh* in the new one.
#[derive(Clone, Copy)]
pub(super) struct Sides<'a> {
    pub dialect: &'a dyn Dialect,
    pub semantics: &'a dyn Semantics,
    pub stores: [&'a Store; 2],
    pub trees: &'a [Tree; 2],
}

impl<'a> Sides<'a> {
    pub fn new(dialect: &'a dyn Dialect, stores: [&'a Store; 2], trees: &'a [Tree; 2]) -> Self {
        Sides {
            dialect,
            semantics: dialect.semantics().unwrap_or(&Unknown),
            stores,
            trees,
        }
    }

    pub fn is_ssa(&self) -> bool {
        matches!(self.semantics.naming(), Naming::Ssa | Naming::AscendingSsa)
    }

    /// A node's own text: its name if it is a binder or a block.
    pub fn text(&self, side: Side, at: Ix) -> &'a str {
        let ir = self.stores[side];
        ir.str(ir.text(self.trees[side][at].id))
    }

    pub fn extra(&self, side: Side, at: Ix) -> &'a str {
        let ir = self.stores[side];
        ir.str(ir.extra(self.trees[side][at].id))
    }

    /// A node's `extra` without its flags, blanks and punctuation.
    pub fn without_flags(&self, side: Side, at: Ix) -> Vec<u8> {
        self.semantics.without_flags(self.extra(side, at))
    }

    /// What the line of a node does.
    pub fn operation(&self, side: Side, at: Ix) -> Operation {
        let line = &self.trees[side][self.trees[side][at].line];
        if line.class != Class::Statement
            && !(line.is_item && matches!(line.class, Class::Other | Class::Sequence))
        {
            return Operation::Effect;
        }
        let ask = || self.semantics.operation(self.stores[side], line.id);
        let operation = line.operation.get().unwrap_or_else(ask);
        line.operation.set(Some(operation));
        operation
    }

    pub fn callee(&self, side: Side, at: Ix) -> Option<String> {
        self.semantics
            .callee(self.stores[side], self.trees[side][at].id)
    }

    pub fn result_type(&self, side: Side, statement: Ix) -> Option<&'a str> {
        self.semantics
            .result_type(self.stores[side], self.trees[side][statement].id)
    }

    /// The name of a statement's value, if the compiler keeps that name with the value.
    pub fn stable_name(&self, side: Side, statement: Ix) -> Option<&'a str> {
        let name = self.text(side, self.trees[side].binder(statement)?);
        self.semantics.is_stable(name).then_some(name)
    }

    /// A node's position in the new tree, if it has one.
    pub fn in_new(&self, side: Side, at: Ix) -> Option<Ix> {
        if side == NEW {
            Some(at)
        } else {
            some(self.trees[OLD][at].partner)
        }
    }

    /// A number that only partners share.
    pub fn identity(&self, side: Side, at: Ix) -> Ix {
        self.in_new(side, at).unwrap_or(self.trees[NEW].len() + at)
    }

    /// Whether a node refers to something that its partner, if it has one, does not.
    pub fn is_retargeted(&self, side: Side, at: Ix) -> bool {
        let (node, tree) = (&self.trees[side][at], &self.trees[side]);
        node.target != NONE
            && (node.is_unmatched()
                || tree[node.target].is_unmatched()
                || tree[node.target].partner != self.trees[1 - side][node.partner].target)
    }

    /// Whether a paired node hangs under something other than its old parent.
    pub fn changes_parent(&self, side: Side, at: Ix) -> bool {
        let (tree, other) = (&self.trees[side], &self.trees[1 - side]);
        tree[tree[at].parent].partner != other[tree[at].partner].parent
    }

    /// Whether a paired node leaves a dead parent or enters a fresh one, as when blocks merge or split.
    pub fn follows_parent(&self, side: Side, at: Ix) -> bool {
        let (tree, other) = (&self.trees[side], &self.trees[1 - side]);
        tree[tree[at].parent].is_unmatched() || other[other[tree[at].partner].parent].is_unmatched()
    }

    /// The one value that a phi has on every edge, if need be through other phis that come or go with it.
    pub fn forwarded(&self, side: Side, line: Ix) -> Option<Ix> {
        self.forwarded_within(side, line, 3)
    }

    fn forwarded_within(&self, side: Side, line: Ix, depth: usize) -> Option<Ix> {
        const WIDEST: usize = 16;
        let tree = &self.trees[side];
        if depth == 0
            || self.operation(side, line) != Operation::Phi
            || tree.size(line) > 2 * WIDEST as Ix
        {
            return None;
        }
        let source = |value: Ix| match tree[value].is_unmatched() {
            true => self
                .forwarded_within(side, tree[value].line, depth - 1)
                .unwrap_or(value),
            false => value,
        };
        let value = source(tree.operands(line).next()?);
        // A constant is no operand, so there must be as many operands as edges.
        let values = tree.operands(line).filter(|&other| source(other) == value);
        (values.count() == tree.labels(line).count()).then_some(value)
    }

    /// Whether a line is one that an engineer skips when reading a diff.
    pub fn is_bookkeeping(&self, side: Side, line: Ix) -> bool {
        self.operation(side, line).is_bookkeeping()
    }
}
