//! The dominators and loops of the functions in which something moves.

use crate::diff::sides::{Side, Sides};
use crate::diff::tree::{Class, Ix};
use crate::graph::{Dominators, Graph, Loops, Vertex};
use crate::ir::Operation;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// The control flow of one function or region, on one side.
pub(super) struct Flow {
    blocks: Vec<Ix>,
    dominators: Dominators,
    loops: Loops,
}

/// The flows that have been asked for. Most steps need none.
#[derive(Default)]
pub(super) struct Flows(RefCell<FxHashMap<(Side, Ix), Rc<Flow>>>);

impl Flows {
    /// The flow that a block is part of.
    pub fn around(&self, sides: Sides, side: Side, block: Ix) -> Rc<Flow> {
        let holder = sides.trees[side][block].parent;
        let mut flows = self.0.borrow_mut();
        Rc::clone(
            flows
                .entry((side, holder))
                .or_insert_with(|| Rc::new(Flow::new(sides, side, holder))),
        )
    }
}

/// The blocks that a block may branch to, each once, in printed order.
pub(super) fn successors(sides: Sides, side: Side, block: Ix) -> Vec<Ix> {
    let tree = &sides.trees[side];
    let mut seen = rustc_hash::FxHashSet::default();
    tree.children(block)
        .filter(|&line| tree[line].is_item && tree.labels(line).next().is_some())
        .filter(|&line| sides.operation(side, line) != Operation::Phi)
        .flat_map(|line| tree.labels(line))
        .filter(|&target| seen.insert(target))
        .collect()
}

impl Flow {
    fn new(sides: Sides, side: Side, holder: Ix) -> Flow {
        let tree = &sides.trees[side];
        let blocks: Vec<Ix> = tree
            .children(holder)
            .filter(|&child| tree[child].class == Class::Block)
            .collect();
        let mut edges = Vec::new();
        for (source, &block) in blocks.iter().enumerate() {
            let targets = successors(sides, side, block).into_iter();
            edges.extend(
                targets.filter_map(|target| Some((source, blocks.binary_search(&target).ok()?))),
            );
        }
        let graph = Graph::new(blocks.len(), &edges);
        let dominators = Dominators::new(&graph);
        let loops = Loops::new(&graph, &dominators);
        Flow {
            blocks,
            dominators,
            loops,
        }
    }

    fn vertex(&self, block: Ix) -> Option<Vertex> {
        self.blocks.binary_search(&block).ok().map(Vertex::from)
    }

    pub fn dominates(&self, above: Ix, below: Ix) -> bool {
        let blocks = self.vertex(above).zip(self.vertex(below));
        blocks.is_some_and(|(above, below)| self.dominators.dominates(above, below))
    }

    pub fn is_reachable(&self, block: Ix) -> bool {
        self.vertex(block)
            .is_some_and(|block| self.dominators.contains(block))
    }

    /// The headers of the loops that a block is in, from the innermost.
    pub fn loops(&self, block: Ix) -> impl Iterator<Item = Ix> + '_ {
        let headers = self
            .vertex(block)
            .into_iter()
            .flat_map(|block| self.loops.enclosing(block));
        headers.map(|header| self.blocks[header.index()])
    }

    /// The blocks of the loop that has this header.
    pub fn body(&self, header: Ix) -> impl Iterator<Item = Ix> + '_ {
        let blocks = self
            .vertex(header)
            .into_iter()
            .flat_map(|header| self.loops.blocks(header));
        blocks.map(|block| self.blocks[block.index()])
    }

    pub fn is_header(&self, block: Ix) -> bool {
        self.loops(block).next() == Some(block)
    }
}
