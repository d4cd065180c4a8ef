//! Finished loops, each folded into its header.
//!
//! Only its header leaves a finished loop, and only the header's values are used after it. So the loops around it can
//! treat it as one block, and a deep nest costs no more than its size.

use crate::dialects::sil::node::View;
use crate::ir::{NodeId, NodeMap, Store};
use std::cell::Cell;
use std::iter::successors;

#[derive(Default)]
pub(super) struct Folds {
    /// By header, the other blocks of its loop, without those that inner loops hide.
    insides: NodeMap<Vec<NodeId>>,
    /// A header that hides each of those: at first the nearest, and later the outermost that a search has reached.
    headers: NodeMap<Cell<NodeId>>,
}

impl Folds {
    pub fn fold(&mut self, header: NodeId, inside: Vec<NodeId>) {
        self.headers
            .extend(inside.iter().map(|&block| (block, Cell::new(header))));
        self.insides.insert(header, inside);
    }

    /// Folds the copy of each folded loop among some blocks.
    pub fn fold_copies(&mut self, originals: &[NodeId], copies: &NodeMap<NodeId>) {
        for header in originals {
            if let Some(inside) = self.insides.get(header) {
                self.fold(
                    copies[header],
                    inside.iter().map(|block| copies[block]).collect(),
                );
            }
        }
    }

    pub fn is_folded(&self, header: NodeId) -> bool {
        self.insides.contains_key(&header)
    }

    pub fn hides(&self, block: NodeId) -> bool {
        self.headers.contains_key(&block)
    }

    /// The block itself, or the header into which it has been folded.
    pub fn visible(&self, block: NodeId) -> NodeId {
        let top = successors(Some(block), |block| self.headers.get(block).map(Cell::get))
            .last()
            .unwrap_or(block);
        let mut at = block;
        while let Some(header) = self.headers.get(&at) {
            at = header.replace(top);
        }
        top
    }

    /// Some blocks, each followed by all that it hides.
    pub fn unfolded(&self, blocks: &[NodeId]) -> Vec<NodeId> {
        let (mut all, mut stack) = (Vec::new(), Vec::from_iter(blocks.iter().rev()));
        while let Some(block) = stack.pop() {
            all.push(*block);
            stack.extend(self.insides.get(block).into_iter().flatten().rev());
        }
        all
    }

    pub fn successors<'a>(
        &'a self,
        ir: &'a Store,
        block: NodeId,
    ) -> impl Iterator<Item = NodeId> + 'a {
        ir.successors(block).filter(|&next| !self.hides(next))
    }

    pub fn predecessors<'a>(
        &'a self,
        ir: &'a Store,
        block: NodeId,
    ) -> impl Iterator<Item = NodeId> + 'a {
        ir.uses(block)
            .map(|edge| ir.block_of(edge))
            .filter(|&source| !self.hides(source))
    }
}
