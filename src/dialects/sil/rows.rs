//! Positions in a row of parameters, results or operands, at a cost that does not grow with the row's width.

use super::node::{Kind, View};
use crate::ir::{NodeId, NodeMap, Store};
use std::cell::RefCell;
use std::iter::successors;

/// Up to here, walking along a row is cheaper than remembering it.
const NEAR: usize = 16;

/// Remembers the wide rows. Start a new one when a row has gained or lost a member.
#[derive(Default)]
pub(super) struct Rows {
    positions: RefCell<NodeMap<usize>>,
    members: RefCell<NodeMap<Vec<NodeId>>>,
}

impl Rows {
    /// How many siblings stand before a node.
    pub fn position(&self, ir: &Store, node: NodeId) -> usize {
        let walked = successors(ir.prev(node), |&before| ir.prev(before))
            .take(NEAR)
            .count();
        let (Some(parent), NEAR) = (ir.parent(node), walked) else {
            return walked;
        };
        let mut positions = self.positions.borrow_mut();
        if !positions.contains_key(&node) {
            positions.extend(row(ir, parent).zip(0..));
        }
        positions[&node]
    }

    /// How many arguments of a call follow this one. The callee is none of them.
    pub fn arguments_after(&self, ir: &Store, operand: NodeId) -> Option<usize> {
        let list = ir
            .parent(operand)
            .filter(|&parent| ir.is(parent, Kind::List))?;
        Some(self.position(ir, ir.last(list)?) - self.position(ir, operand))
    }

    /// The operands that branches pass to a block's parameter, in the order of the block's predecessors.
    pub fn incoming<'a>(
        &'a self,
        ir: &'a Store,
        parameter: NodeId,
    ) -> impl Iterator<Item = NodeId> + 'a {
        let index = self.position(ir, parameter);
        ir.uses(ir.block_of(parameter))
            .filter_map(move |edge| self.nth(ir, edge, index))
    }

    /// The parameter to which an operand is passed, if it is on an edge.
    pub fn receiver(&self, ir: &Store, operand: NodeId) -> Option<NodeId> {
        let edge = ir
            .parent(operand)
            .filter(|&parent| ir.is(parent, Kind::Edge))?;
        self.nth(ir, ir.target(edge)?, self.position(ir, operand))
    }

    /// The member of a row that has some position.
    pub fn nth(&self, ir: &Store, parent: NodeId, index: usize) -> Option<NodeId> {
        if index < NEAR {
            return row(ir, parent).nth(index);
        }
        self.members
            .borrow_mut()
            .entry(parent)
            .or_insert_with(|| row(ir, parent).collect())
            .get(index)
            .copied()
    }
}

fn row(ir: &Store, parent: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    ir.children(parent)
        .take_while(|&child| !ir.is(child, Kind::Instruction))
}
