//! The control-flow graph of a function of any dialect.

use super::{Graph, Vertex};
use crate::ir::{Dialect, NodeId, NodeMap, NodeSet, Shape, Store};
use itertools::Either;
use std::{iter::successors, ops::Deref};

/// A [`Graph`] whose blocks are nodes.
#[derive(Clone, Debug)]
pub struct Cfg {
    graph: Graph,
    blocks: Vec<NodeId>,
    vertices: NodeMap<Vertex>,
}

impl Cfg {
    /// The graph of a function, with its blocks numbered in text order. It is empty if the function has no blocks.
    pub fn of(dialect: &dyn Dialect, ir: &Store, function: NodeId) -> Cfg {
        let next = |&block: &NodeId| next_block(dialect, ir, block);
        let blocks = successors(Cfg::entry_of(dialect, ir, function), next).collect();
        Cfg::new(blocks, |block| dialect.successors(ir, block))
    }

    /// As [`Cfg::of`], given the graph of another state of the function. Only the `stale` blocks may have other
    /// successors now, or another block below them in the text. Reading the rest again would miss the cache at each.
    pub(crate) fn updated(
        &self,
        dialect: &dyn Dialect,
        ir: &Store,
        function: NodeId,
        stale: &NodeSet,
    ) -> Cfg {
        let kept = |block: NodeId| match stale.contains(&block) {
            true => None,
            false => self.vertex(block),
        };
        let next = |&block: &NodeId| match kept(block) {
            Some(vertex) => self.blocks.get(vertex.index() + 1).copied(),
            None => next_block(dialect, ir, block),
        };
        let blocks = successors(Cfg::entry_of(dialect, ir, function), next).collect();
        Cfg::new(blocks, |block| match kept(block) {
            Some(vertex) => Either::Left(self.successors(vertex).iter().map(|&to| self.block(to))),
            None => Either::Right(dialect.successors(ir, block).into_iter()),
        })
    }

    /// The first block of a function. There is none if its code is not in blocks.
    pub fn entry_of(dialect: &dyn Dialect, ir: &Store, function: NodeId) -> Option<NodeId> {
        // Parameters and declarations may stand before it.
        ir.children(function)
            .find(|&node| dialect.shape(ir, node) == Shape::Block)
    }

    /// The graph of these blocks, of which the first is the entry. Edges to other blocks are left out.
    pub fn new<I: IntoIterator<Item = NodeId>>(
        blocks: Vec<NodeId>,
        mut targets: impl FnMut(NodeId) -> I,
    ) -> Cfg {
        let vertices: NodeMap<Vertex> = blocks
            .iter()
            .copied()
            .zip((0..).map(Vertex::from))
            .collect();
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (source, &block) in blocks.iter().enumerate() {
            edges.extend(
                targets(block)
                    .into_iter()
                    .filter_map(|target| Some((source, vertices.get(&target)?.index()))),
            );
        }
        Cfg {
            graph: Graph::new(blocks.len(), &edges),
            blocks,
            vertices,
        }
    }

    /// The node of each block, by number.
    #[inline]
    pub fn blocks(&self) -> &[NodeId] {
        &self.blocks
    }

    /// Each block with its node, by number.
    pub fn iter(&self) -> impl Iterator<Item = (Vertex, NodeId)> + '_ {
        self.vertices().zip(self.blocks.iter().copied())
    }

    /// The node of one block.
    #[inline]
    pub fn block(&self, vertex: Vertex) -> NodeId {
        self.blocks[vertex.index()]
    }

    /// The vertex of a block.
    #[inline]
    pub fn vertex(&self, block: NodeId) -> Option<Vertex> {
        self.vertices.get(&block).copied()
    }

    /// The block that is or holds a node.
    pub fn holding(&self, ir: &Store, node: NodeId) -> Option<Vertex> {
        ir.ancestors(node).find_map(|node| self.vertex(node))
    }
}

fn next_block(dialect: &dyn Dialect, ir: &Store, block: NodeId) -> Option<NodeId> {
    successors(ir.next(block), |&node| ir.next(node))
        .find(|&node| dialect.shape(ir, node) == Shape::Block)
}

impl Deref for Cfg {
    type Target = Graph;

    #[inline]
    fn deref(&self) -> &Graph {
        &self.graph
    }
}
