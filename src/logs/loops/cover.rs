//! Which blocks of the function, as it was last seen, a loop's dump stands for.
//!
//! Named blocks say so themselves. Numbered ones are renumbered by every change, so there the old
//! loop is the one with the most similar instructions and the nearest numbers.

use super::dump::{LoopDump, Part};
use super::names::{blocks_of, definitions, number};
use crate::graph::{Dominators, Graph, Loops, Vertex};
use crate::ir::{Dialect, NodeId, NodeMap, Shape, Store};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

/// How much a loop with quite other numbers must resemble a dump to be its old self.
const LEAST_RESEMBLANCE: f64 = 0.5;

/// How many exits are candidates for a numbered one. Both lists are in the function's order.
const NEAREST_EXITS: usize = 8;

pub(super) struct Cover {
    /// The old loop's header.
    pub header: NodeId,
    /// The old blocks that the dump stands for, in the function's order.
    pub blocks: Vec<NodeId>,
    /// The old preheader, if the pass has put a new one behind it, as rotation does.
    pub guard: Option<NodeId>,
    /// The old exits that are not in the dump.
    pub other_exits: Vec<NodeId>,
}

/// What an instruction is, but for the names in it.
fn key(ir: &Store, statement: NodeId) -> u64 {
    xxh3_64(ir.str(ir.extra(statement)).as_bytes())
}

fn statements<'i>(ir: &'i Store, blocks: &'i [NodeId]) -> impl Iterator<Item = NodeId> + 'i {
    blocks.iter().flat_map(|&block| ir.children(block))
}

/// How much the instructions of two lists of blocks have in common, from 0 to 1.
fn resemblance((old_ir, old): (&Store, &[NodeId]), (new_ir, new): (&Store, &[NodeId])) -> f64 {
    let (mut balance, mut total) = (FxHashMap::<u64, i64>::default(), 0);
    for (ir, blocks, sign) in [(old_ir, old, 1), (new_ir, new, -1)] {
        for statement in statements(ir, blocks) {
            *balance.entry(key(ir, statement)).or_default() += sign;
            total += 1;
        }
    }
    1.0 - balance.values().map(|count| count.abs()).sum::<i64>() as f64 / f64::from(total.max(1))
}

/// How much two ranges of numbers overlap, from 0 to 1.
fn overlap(old: impl Iterator<Item = usize>, new: impl Iterator<Item = usize>) -> f64 {
    let widen =
        |(low, high): (usize, usize), number: usize| (low.min(number), high.max(number + 1));
    let (old, new) = (
        old.fold((usize::MAX, 0), widen),
        new.fold((usize::MAX, 0), widen),
    );
    let shared = old.1.min(new.1).saturating_sub(old.0.max(new.0));
    shared as f64 / old.1.max(new.1).saturating_sub(old.0.min(new.0)).max(1) as f64
}

/// Whether a numbered block around the loop can be an old one, and is no new block on its edge.
fn is_same_block(ir: &Store, old: NodeId, dump: &LoopDump, new: NodeId) -> bool {
    let opcode = |ir: &Store, block| ir.last(block).map(|last| ir.str(ir.text(last)).to_owned());
    let is_work =
        |&statement: &NodeId| ir.next(statement).is_some() && ir.str(ir.text(statement)) != "phi";
    let work: Vec<u64> = ir
        .children(old)
        .filter(is_work)
        .map(|statement| key(ir, statement))
        .collect();
    // A pass may sink the preheader's work into an exit.
    let around = [dump.part(Part::Preheader), dump.part(Part::Exit)].concat();
    opcode(ir, old) == opcode(&dump.ir, new)
        && (work.is_empty()
            || statements(&dump.ir, &around).any(|other| work.contains(&key(&dump.ir, other))))
}

impl Cover {
    /// `numbers` has what each unnamed value and block of the function would be called now.
    pub fn find(
        dialect: &dyn Dialect,
        ir: &Store,
        function: NodeId,
        numbers: &NodeMap<usize>,
        dump: &LoopDump,
    ) -> Option<Cover> {
        let old = blocks_of(dialect, ir, function);
        let graph = flow_graph(dialect, ir, &old);
        let loops = Loops::new(&graph, &Dominators::new(&graph));
        let node = |vertex: Vertex| old[vertex.index() - 1];
        let nodes = |vertices: &[Vertex]| Vec::from_iter(vertices.iter().copied().map(node));

        let is_named = |&(_, &block): &(Vertex, &NodeId)| !numbers.contains_key(&block);
        let named = graph.vertices().skip(1).zip(&old).filter(is_named);
        let labels: FxHashMap<&str, Vertex> = named
            .map(|(vertex, &block)| (ir.str(ir.text(block)), vertex))
            .collect();
        let twin = |&block: &NodeId| labels.get(dump.ir.str(dump.ir.text(block))).copied();
        let is_numbered = |&block: &NodeId| number(&dump.ir, block).is_some();

        let new_loop = dump.part(Part::Loop);
        let score = |header: Vertex| {
            let blocks = nodes(loops.blocks(header));
            if !new_loop.iter().all(is_numbered) {
                let twins = new_loop.iter().filter_map(twin);
                let shared = twins.filter(|&twin| loops.contains(header, twin)).count();
                return shared as f64 / (blocks.len() + new_loop.len()) as f64;
            }
            let old_numbers =
                definitions(dialect, ir, &blocks).filter_map(|node| numbers.get(&node).copied());
            let new_numbers =
                definitions(dialect, &dump.ir, &new_loop).filter_map(|node| number(&dump.ir, node));
            let likeness = resemblance((ir, &blocks), (&dump.ir, &new_loop));
            match overlap(old_numbers, new_numbers) {
                0.0 => likeness - LEAST_RESEMBLANCE,
                overlap => likeness + overlap,
            }
        };
        let scores = loops
            .headers()
            .iter()
            .map(|&header| (header, score(header)));
        let (header, _) = scores
            .filter(|&(_, score)| score > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))?;

        let mut covered = loops.blocks(header).to_vec();
        let is_outside = |&block: &Vertex| block != Vertex::ENTRY && !loops.contains(header, block);
        let preheader = graph.predecessors(header).iter().copied().find(is_outside);
        let successors = covered.iter().flat_map(|&block| graph.successors(block));
        let mut exits: Vec<Vertex> = successors.copied().filter(is_outside).collect();
        exits.sort_unstable();
        exits.dedup();

        covered.extend(dump.blocks.iter().filter_map(|(block, _)| twin(block)));
        for (part, candidates) in [
            (Part::Preheader, preheader.as_slice()),
            (Part::Exit, &exits),
        ] {
            let mut candidates = candidates.to_vec();
            candidates.retain(|&vertex| numbers.contains_key(&node(vertex)));
            for new in dump.part(part).into_iter().filter(is_numbered) {
                let mut nearest = candidates.iter().take(NEAREST_EXITS);
                let found = nearest.position(|&vertex| is_same_block(ir, node(vertex), dump, new));
                covered.extend(found.map(|at| candidates.remove(at)));
            }
        }
        covered.sort_unstable();
        covered.dedup();
        let is_left = |block: &Vertex| covered.binary_search(block).is_err();
        exits.retain(is_left);
        let has_preheader = !dump.part(Part::Preheader).is_empty();
        Some(Cover {
            header: node(header),
            blocks: nodes(&covered),
            guard: preheader
                .filter(|block| has_preheader && is_left(block))
                .map(node),
            other_exits: nodes(&exits),
        })
    }

    /// Pairs of uses, old and new, that stand at the same place of instructions that look alike.
    pub fn paired_uses(
        &self,
        dialect: &dyn Dialect,
        ir: &Store,
        dump: &LoopDump,
    ) -> Vec<(NodeId, NodeId)> {
        let new_blocks = blocks_of(dialect, &dump.ir, dump.function);
        let [(old, old_keys), (new, new_keys)]: [(Vec<_>, Vec<_>); 2] =
            [(ir, &self.blocks), (&dump.ir, &new_blocks)].map(|(ir, blocks)| {
                statements(ir, blocks)
                    .map(|statement| (statement, key(ir, statement)))
                    .unzip()
            });
        let pairs = crate::diff::in_order(&old_keys, &new_keys).into_iter();
        pairs
            .flat_map(|(was, is)| ir.subtree(old[was]).zip(dump.ir.subtree(new[is])))
            .filter(|&(part, _)| dialect.shape(ir, part) == Shape::Use)
            .collect()
    }
}

/// The graph of some blocks, counted from 1. Node 0 leads to each that nothing else leads to,
/// since edges are lost where only a part of the function is known.
fn flow_graph(dialect: &dyn Dialect, ir: &Store, blocks: &[NodeId]) -> Graph {
    let indices: NodeMap<usize> = blocks.iter().copied().zip(1..).collect();
    let (mut edges, mut is_reached) = (Vec::new(), vec![false; blocks.len() + 1]);
    for (from, &block) in (1..).zip(blocks) {
        for &to in dialect
            .successors(ir, block)
            .iter()
            .filter_map(|to| indices.get(to))
        {
            edges.push((from, to));
            is_reached[to] = true;
        }
    }
    edges.extend(
        (1..=blocks.len())
            .filter(|&to| to == 1 || !is_reached[to])
            .map(|to| (0, to)),
    );
    Graph::new(blocks.len() + 1, &edges)
}
