//! What follows from a function's blocks and edges alone. It lasts for as long as no step touches those, and what only
//! some views need is worked out on first use.

use super::gutter::Gutter;
use super::tree::BlockTree;
use crate::graph::{Cfg, Dominators, Lists, Loops, Vertex, VertexMap};
use crate::ir::{NodeId, NodeSet, Shape, Store};
use crate::timeline::Span;
use rustc_hash::FxHashMap;
use std::iter::successors;
use std::sync::OnceLock;
use unicode_width::UnicodeWidthStr;

/// The most blocks that a line lists.
pub const LISTED: usize = 12;
/// The largest loop whose exits are listed, since finding them takes a walk over it.
const LOOP_BLOCKS: usize = 1000;
/// After more edits than this, a graph is read anew.
const FOLLOWED_EDITS: usize = 10_000;

pub struct Structure {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub unreachable: Vec<Vertex>,
    /// By block, whether a back edge leads to it.
    pub is_header: VertexMap<bool>,
    pub layouts: Layouts,
    /// Whether a function that is too large to walk is in SSA form, going by its start.
    pub is_large_ssa: OnceLock<bool>,
    post_dominators: OnceLock<Dominators>,
    frontiers: OnceLock<Frontiers>,
    loops: OnceLock<Loops>,
    /// By header.
    loop_edges: OnceLock<FxHashMap<Vertex, OnceLock<LoopEdges>>>,
}

#[derive(Default)]
pub struct Layouts {
    pub side: OnceLock<BlockTree>,
    pub dominators: OnceLock<BlockTree>,
    pub post_dominators: OnceLock<BlockTree>,
    pub loops: OnceLock<BlockTree>,
    pub gutter: OnceLock<Gutter>,
}

/// As much of the frontiers as a view shows.
pub struct Frontiers {
    /// The reachable blocks, by number.
    pub blocks: Vec<Vertex>,
    /// The width of their longest name.
    pub width: usize,
    pub starts: Lists,
    pub sizes: VertexMap<usize>,
}

/// Where a loop is closed, and where it is left.
pub struct LoopEdges {
    pub latches: Vec<Vertex>,
    /// None for a very large loop.
    pub exits: Option<Vec<Vertex>>,
}

impl Structure {
    pub fn new(cfg: Cfg) -> Structure {
        let (dominators, all) = (Dominators::new(&cfg), cfg.vertices());
        let unreachable = all
            .clone()
            .filter(|&block| !dominators.contains(block))
            .collect();
        let is_header = |block| {
            cfg.predecessors(block)
                .iter()
                .any(|&source| dominators.dominates(block, source))
        };
        let is_header = all.map(is_header).collect();
        let (layouts, is_large_ssa, post_dominators, frontiers, loops, loop_edges) =
            Default::default();
        Structure {
            cfg,
            dominators,
            unreachable,
            is_header,
            layouts,
            is_large_ssa,
            post_dominators,
            frontiers,
            loops,
            loop_edges,
        }
    }

    pub fn post_dominators(&self) -> &Dominators {
        self.post_dominators
            .get_or_init(|| Dominators::post(&self.cfg))
    }

    pub fn frontiers(&self, ir: &Store) -> &Frontiers {
        self.frontiers.get_or_init(|| {
            let Structure {
                cfg, dominators, ..
            } = self;
            let blocks: Vec<Vertex> = cfg
                .vertices()
                .filter(|&block| dominators.contains(block))
                .collect();
            let width = blocks
                .iter()
                .map(|&block| self.name(ir, block).width())
                .max()
                .unwrap_or(0);
            Frontiers {
                blocks,
                width,
                starts: dominators.frontiers_up_to(cfg, LISTED),
                sizes: dominators.frontier_sizes(cfg),
            }
        })
    }

    pub fn loops(&self) -> &Loops {
        self.loops
            .get_or_init(|| Loops::new(&self.cfg, &self.dominators))
    }

    pub fn loop_edges(&self, header: Vertex) -> &LoopEdges {
        let (cfg, loops) = (&self.cfg, self.loops());
        let loop_edges = self.loop_edges.get_or_init(|| {
            loops
                .headers()
                .iter()
                .map(|&header| (header, OnceLock::new()))
                .collect()
        });
        loop_edges[&header].get_or_init(|| {
            let mut latches = cfg.predecessors(header).to_vec();
            latches.retain(|&latch| loops.contains(header, latch));
            latches.dedup();
            let exits = Some(loops.blocks(header))
                .filter(|blocks| blocks.len() <= LOOP_BLOCKS)
                .map(|blocks| {
                    let targets = blocks
                        .iter()
                        .flat_map(|&block| cfg.successors(block))
                        .copied();
                    let mut exits: Vec<Vertex> = targets
                        .filter(|&target| !loops.contains(header, target))
                        .collect();
                    exits.sort_unstable();
                    exits.dedup();
                    exits
                });
            LoopEdges { latches, exits }
        })
    }

    pub fn is_back_edge(&self, source: Vertex, target: Vertex) -> bool {
        self.dominators.dominates(target, source)
    }

    pub fn name<'a>(&self, ir: &'a Store, block: Vertex) -> &'a str {
        name(ir, self.cfg.block(block))
    }
}

/// The name of a block or a value.
pub fn name(ir: &Store, node: NodeId) -> &str {
    ir.str(ir.name(node))
}

/// Whether a span may have changed a block or an edge. Most do not, and then one graph serves for both of its ends.
pub fn touches_an_edge(span: Span) -> bool {
    let touches = |ir: &Store, node: NodeId| {
        let is_block = |node| span.dialect.shape(ir, node) == Shape::Block;
        let ends_block = ir.next(node).is_none() && ir.parent(node).is_some_and(is_block);
        ends_block
            || ir
                .subtree(node)
                .any(|below| is_block(ir.target(below).unwrap_or(below)))
    };
    let mut edited = span.journal.edited(span.steps[0], span.steps[1]);
    edited.any(|node| {
        [span.before, span.after]
            .into_iter()
            .any(|ir| ir.is_live(node) && touches(ir, node))
    })
}

/// The blocks that may have other successors, or another block below them, at the two ends of a short span.
pub fn stale_blocks(span: Span, function: NodeId) -> Option<NodeSet> {
    let (mut stale, [from, to]) = (NodeSet::default(), span.steps);
    if span.journal.edited(from, to).nth(FOLLOWED_EDITS).is_some() {
        return None;
    }
    let edited = NodeSet::from_iter(span.journal.edited(from, to));
    for ir in [span.before, span.after] {
        let is_top = |&node: &NodeId| ir.parent(node) == Some(function);
        let holder = |node: NodeId| ir.ancestors(node).find(is_top);
        for &node in edited.iter().filter(|&&node| ir.is_live(node)) {
            stale.extend(holder(node));
            if is_top(&node) {
                let is_block = |&node: &NodeId| span.dialect.shape(ir, node) == Shape::Block;
                stale.extend(successors(ir.prev(node), |&node| ir.prev(node)).find(is_block));
                stale.extend(ir.uses(node).filter_map(holder));
            }
        }
    }
    Some(stale)
}
