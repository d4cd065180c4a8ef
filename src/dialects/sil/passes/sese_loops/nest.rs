//! A function's loops as they were analysed, and the order in which to take them.

use super::body::{Body, target};
use super::folds::Folds;
use crate::dialects::sil::{can_return, cfg, lex, node::View};
use crate::graph::{Cfg, Dominators, Loops, Vertex, VertexMap};
use crate::ir::{NodeId, NodeMap, NodeSet, Store};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BinaryHeap;

/// How many loops may be waited for in program order.
const WAITED_IN_ORDER: usize = 16;

pub(super) struct Nest {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    pub folds: Folds,
    post_dominators: OnceCell<Dominators>,
    /// By block, whether the function could still return from there.
    returns: VertexMap<bool>,
    /// By opened archetype, the instructions that name it.
    mentions: OnceCell<FxHashMap<String, Vec<NodeId>>>,
    /// The headers, in the order in which to take them.
    schedule: Vec<NodeId>,
    /// The place of each unfinished loop in the schedule, and in the one that takes the last loop first.
    unfinished: NodeMap<[usize; 2]>,
    /// The edges that enter a loop. Splitting an edge keeps its node on the half that arrives.
    entering: NodeSet,
}

impl Nest {
    pub fn new(ir: &Store, function: NodeId) -> Nest {
        let cfg = cfg(ir, function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let [schedule, backward] = schedules(&cfg, &loops);
        let mut entering = NodeSet::default();
        for &header in loops.headers() {
            let is_inside = |edge| {
                cfg.holding(ir, edge)
                    .is_some_and(|source| loops.contains(header, source))
            };
            entering.extend(ir.uses(cfg.block(header)).filter(|&edge| !is_inside(edge)));
        }
        let backward: NodeMap<usize> = backward.into_iter().zip(0..).collect();
        let unfinished = schedule
            .iter()
            .zip(0..)
            .map(|(header, place)| (*header, [place, backward[header]]))
            .collect();
        let returns = if schedule.is_empty() {
            VertexMap::new()
        } else {
            can_return(ir, &cfg)
        };
        let (folds, post_dominators, mentions) = Default::default();
        Nest {
            cfg,
            dominators,
            loops,
            folds,
            post_dominators,
            returns,
            mentions,
            schedule,
            unfinished,
            entering,
        }
    }

    pub fn post_dominators(&self) -> &Dominators {
        self.post_dominators
            .get_or_init(|| Dominators::post(&self.cfg))
    }

    /// Whether no path from a block returns, throws or unwinds.
    pub fn is_dead_end(&self, ir: &Store, block: NodeId) -> bool {
        let (mut waiting, mut seen) = (vec![block], NodeSet::default());
        while let Some(block) = waiting.pop() {
            let leaves = || {
                ir.terminator(block)
                    .is_some_and(|last| ir.op(last).leaves_function())
            };
            match self.cfg.vertex(block) {
                Some(vertex) if self.returns[vertex] => return false,
                None if leaves() => return false,
                None if seen.insert(block) => waiting.extend(self.folds.successors(ir, block)),
                _ => {}
            }
        }
        true
    }

    /// The instructions that name an opened archetype. They depend on its opening, though it is not their operand.
    pub fn mentions(&self, ir: &Store, archetype: &str) -> &[NodeId] {
        let mentions = self.mentions.get_or_init(|| {
            let (mut mentions, function) = (
                FxHashMap::default(),
                ir.parent(self.cfg.block(Vertex::ENTRY)),
            );
            add_mentions(
                ir,
                &mut mentions,
                function.into_iter().flat_map(|it| ir.children(it)),
            );
            mentions
        });
        mentions.get(archetype).map_or(&[], Vec::as_slice)
    }

    /// Takes note of blocks that have been copied.
    pub fn add_copies(&mut self, ir: &Store, originals: &[NodeId], copies: &NodeMap<NodeId>) {
        self.folds.fold_copies(originals, copies);
        if let Some(mentions) = self.mentions.get_mut() {
            add_mentions(ir, mentions, originals.iter().map(|block| copies[block]));
        }
    }

    /// The reachable blocks without successors.
    pub fn ends(&self) -> Vec<NodeId> {
        let is_end = |&block: &Vertex| {
            self.dominators.contains(block) && self.cfg.successors(block).is_empty()
        };
        self.cfg
            .vertices()
            .filter(is_end)
            .map(|block| self.cfg.block(block))
            .collect()
    }

    /// Every header: always the first, in program order, whose inner loops have had their turn.
    pub fn schedule(&self) -> &[NodeId] {
        &self.schedule
    }

    pub fn is_unfinished(&self, header: NodeId) -> bool {
        self.unfinished.contains_key(&header)
    }

    /// The headers of unfinished loops among some blocks, in the order in which to take them. Of very many, the
    /// last goes first, or else each might search all the rest, only to wait for them in turn.
    pub fn unfinished_among(&self, blocks: &[NodeId]) -> Vec<NodeId> {
        let mut headers: Vec<NodeId> = blocks
            .iter()
            .copied()
            .filter(|&block| self.is_unfinished(block))
            .collect();
        let schedule = usize::from(headers.len() > WAITED_IN_ORDER);
        headers.sort_by_key(|header| self.unfinished[header][schedule]);
        headers
    }

    pub fn finish(&mut self, header: NodeId) {
        self.unfinished.remove(&header);
    }

    /// The edges into a header from outside its loop.
    pub fn entering(&self, ir: &Store, header: NodeId) -> Vec<NodeId> {
        ir.uses(header)
            .filter(|edge| self.entering.contains(edge))
            .collect()
    }

    pub fn add_entering(&mut self, edge: NodeId) {
        self.entering.insert(edge);
    }

    pub fn back_edges(&self, ir: &Store, header: NodeId) -> Vec<NodeId> {
        ir.uses(header)
            .filter(|edge| !self.entering.contains(edge))
            .collect()
    }

    /// The edges that leave a loop, without those from inside an inner one. The graph must be as it was analysed.
    pub fn outer_exit_edges(&self, ir: &Store, header: NodeId) -> Vec<NodeId> {
        let Some(header) = self.cfg.vertex(header) else {
            return Vec::new();
        };
        let edges = self
            .loops
            .outer_blocks(header)
            .flat_map(|block| ir.edges(self.cfg.block(block)));
        edges
            .filter(|&edge| {
                self.cfg
                    .vertex(target(ir, edge))
                    .is_some_and(|to| !self.loops.contains(header, to))
            })
            .collect()
    }

    /// A loop as it stands now.
    pub fn body(&self, ir: &Store, header: NodeId) -> Body {
        let mut stack: Vec<NodeId> = self
            .back_edges(ir, header)
            .into_iter()
            .map(|edge| ir.block_of(edge))
            .collect();
        let (mut blocks, mut seen) = (vec![header], NodeSet::from_iter([header]));
        while let Some(block) = stack.pop() {
            if seen.insert(block) {
                blocks.push(block);
                stack.extend(self.folds.predecessors(ir, block));
            }
        }
        Body::new(ir, &self.folds, blocks)
    }

    /// Whether a block is the header of a loop around an unfinished one.
    pub fn encloses(&self, block: NodeId, header: NodeId) -> bool {
        let vertices = self.cfg.vertex(block).zip(self.cfg.vertex(header));
        vertices.is_some_and(|(outer, inner)| self.loops.contains(outer, inner))
    }

    /// Whether, before any loop was rewritten, every path from an unfinished header met in a block after its loop.
    pub fn had_join(&self, header: NodeId) -> bool {
        let leaves = |header| {
            self.post_dominators()
                .ancestors(header)
                .any(|block| !self.loops.contains(header, block))
        };
        self.cfg.vertex(header).is_some_and(leaves)
    }

    /// Whether there are other loops inside an unfinished one.
    pub fn has_inner_loops(&self, header: NodeId) -> bool {
        let has_them = |header| {
            self.loops
                .outer_blocks(header)
                .skip(1)
                .any(|block| self.loops.is_header(block))
        };
        self.cfg.vertex(header).is_some_and(has_them)
    }
}

fn add_mentions(
    ir: &Store,
    mentions: &mut FxHashMap<String, Vec<NodeId>>,
    blocks: impl Iterator<Item = NodeId>,
) {
    for instruction in blocks.flat_map(|block| ir.instructions(block)) {
        for archetype in lex::archetypes(ir.template(instruction)) {
            mentions
                .entry(archetype.to_owned())
                .or_default()
                .push(instruction);
        }
    }
}

/// The headers from the inside out: once with the first in program order first, and once with the last.
fn schedules(cfg: &Cfg, loops: &Loops) -> [Vec<NodeId>; 2] {
    if loops.headers().is_empty() {
        return Default::default();
    }
    let (mut ranks, mut inner) = (cfg.table(0), cfg.table(0));
    cfg.program_order()
        .into_iter()
        .zip(0_isize..)
        .for_each(|(block, rank)| ranks[block] = rank);
    loops
        .headers()
        .iter()
        .filter_map(|&header| loops.parent(header))
        .for_each(|outer| inner[outer] += 1);
    [-1, 1].map(|direction| {
        let (mut inner, mut order) = (inner.clone(), Vec::new());
        let entry = |header: Vertex| (direction * ranks[header], header);
        let mut ready: BinaryHeap<_> = loops
            .headers()
            .iter()
            .copied()
            .filter(|&at| inner[at] == 0)
            .map(entry)
            .collect();
        while let Some((_, header)) = ready.pop() {
            order.push(cfg.block(header));
            if let Some(outer) = loops.parent(header) {
                inner[outer] -= 1;
                ready.extend((inner[outer] == 0).then(|| entry(outer)));
            }
        }
        order
    })
}
