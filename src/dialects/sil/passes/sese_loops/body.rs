//! One loop's blocks and edges. After it has absorbed its tail, it is no natural loop any more.

use super::folds::Folds;
use super::obstacles::effect_in;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::graph::{Cfg, Dominators};
use crate::ir::{NodeId, NodeSet, Store};

pub(super) struct Body {
    pub header: NodeId,
    /// The blocks that no finished inner loop hides, in program order.
    pub blocks: Vec<NodeId>,
    /// The edges that leave the loop, in program order.
    pub exit_edges: Vec<NodeId>,
    pub back_edges: Vec<NodeId>,
    cfg: Cfg,
    dominators: Dominators,
}

/// A block at which the loop is left.
#[derive(Clone, Copy)]
pub(super) struct Exit {
    pub block: NodeId,
    /// What `exitIndex` is on the way to it.
    pub index: usize,
}

impl Body {
    /// The first block is the header, and the only way in.
    pub fn new(ir: &Store, folds: &Folds, blocks: Vec<NodeId>) -> Body {
        let header = blocks[0];
        let cfg = Cfg::new(blocks, |block| folds.successors(ir, block));
        let blocks: Vec<NodeId> = cfg
            .program_order()
            .into_iter()
            .map(|block| cfg.block(block))
            .collect();
        let edges = blocks.iter().flat_map(|&block| ir.edges(block));
        let is_outside = |block| cfg.vertex(block).is_none() && !folds.hides(block);
        let exit_edges = edges
            .clone()
            .filter(|&edge| is_outside(target(ir, edge)))
            .collect();
        let back_edges = edges.filter(|&edge| target(ir, edge) == header).collect();
        Body {
            header,
            exit_edges,
            back_edges,
            dominators: Dominators::new(&cfg),
            cfg,
            blocks,
        }
    }

    /// The same loop with more blocks.
    pub fn with(mut self, ir: &Store, folds: &Folds, more: Vec<NodeId>) -> Body {
        if more.is_empty() {
            return self;
        }
        self.blocks.extend(more);
        Body::new(ir, folds, self.blocks)
    }

    pub fn contains(&self, block: NodeId) -> bool {
        self.cfg.vertex(block).is_some()
    }

    /// The block after which new blocks of the loop are written.
    pub fn last(&self, ir: &Store, folds: &Folds) -> NodeId {
        let ends_a_stretch = |&block: &NodeId| {
            ir.next(block)
                .is_none_or(|next| !self.contains(folds.visible(next)))
        };
        self.blocks
            .iter()
            .copied()
            .rfind(ends_a_stretch)
            .unwrap_or(self.blocks[self.blocks.len() - 1])
    }

    /// Whether a value that the loop can see is there at the end of one of its blocks.
    pub fn is_available(&self, ir: &Store, value: NodeId, block: NodeId) -> bool {
        let vertices = self
            .cfg
            .vertex(ir.block_of(value))
            .zip(self.cfg.vertex(block));
        vertices.is_none_or(|(home, block)| self.dominators.dominates(home, block))
    }

    /// The blocks that dominate all of these, from the header down.
    pub fn dominating(&self, blocks: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let lowest = self
            .dominators
            .common_ancestor_of(blocks.filter_map(|block| self.cfg.vertex(block)));
        let chain = lowest
            .into_iter()
            .flat_map(|lowest| self.dominators.ancestors(lowest));
        let mut chain: Vec<NodeId> = chain.map(|block| self.cfg.block(block)).collect();
        chain.reverse();
        chain
    }

    /// The blocks outside that the loop branches to, each once.
    pub fn exit_blocks(&self, ir: &Store) -> Vec<NodeId> {
        let mut seen = NodeSet::default();
        self.exit_edges
            .iter()
            .map(|&edge| target(ir, edge))
            .filter(|&block| seen.insert(block))
            .collect()
    }

    pub fn exit_from_header(&self, ir: &Store) -> Option<NodeId> {
        let first = self
            .exit_edges
            .first()
            .filter(|&&edge| ir.block_of(edge) == self.header);
        first.map(|&edge| target(ir, edge))
    }

    /// The exits by index. Only the header's own is 0.
    pub fn numbered_exits(&self, ir: &Store, from_header: Option<NodeId>) -> Vec<Exit> {
        let others = self
            .exit_blocks(ir)
            .into_iter()
            .filter(|&block| Some(block) != from_header)
            .zip(1..);
        from_header
            .map(|block| (block, 0))
            .into_iter()
            .chain(others)
            .map(|(block, index)| Exit { block, index })
            .collect()
    }

    /// Whether only the header leaves the loop, and does no more than compute.
    pub fn is_canonical(&self, ir: &Store) -> bool {
        self.exit_edges.len() == 1
            && self.exit_from_header(ir).is_some()
            && effect_in(ir, self.header).is_none()
    }

    /// Each value that the loop defines and code outside it uses, with one such use. The header's arguments do not
    /// count, since the new header takes them over.
    pub fn escaping(&self, ir: &Store, folds: &Folds) -> Vec<(NodeId, NodeId)> {
        let values = self.blocks.iter().flat_map(|&block| ir.values(block));
        let inner = values.filter(|&value| ir.parent(value) != Some(self.header));
        inner
            .filter_map(|value| Some((value, self.uses_outside(ir, folds, value).next()?)))
            .collect()
    }

    pub fn uses_outside<'a>(
        &'a self,
        ir: &'a Store,
        folds: &'a Folds,
        value: NodeId,
    ) -> impl Iterator<Item = NodeId> + 'a {
        ir.uses(value)
            .filter(|&operand| !self.contains(folds.visible(ir.block_of(operand))))
    }
}

/// The block to which an edge goes.
pub(super) fn target(ir: &Store, edge: NodeId) -> NodeId {
    ir.target(edge)
        .expect("an edge of a valid function has a block")
}

/// Whether an edge belongs to any other terminator than `br`, so that no code can run on it alone.
pub(super) fn is_conditional(ir: &Store, edge: NodeId) -> bool {
    ir.parent(edge)
        .is_some_and(|terminator| ir.op(terminator) != Op::Br)
}

/// Whether an edge is neither the only way out of its source nor the only way into its target.
pub(super) fn is_critical(ir: &Store, edge: NodeId) -> bool {
    is_conditional(ir, edge) && ir.uses(target(ir, edge)).nth(1).is_some()
}
