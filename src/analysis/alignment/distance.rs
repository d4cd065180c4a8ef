//! How far apart two versions of a function are: the number of statements that only one of them has.
//!
//! Two compilers spell the same code differently, with other flags, attributes and debug values, so
//! those do not count here. They do count for whether two versions are the same.

use super::steps::hash;
use crate::graph::{Cfg, Dominators, Loops};
use crate::ir::{Dialect, NodeId, NodeMap, Operation, Shape, Store};
use itertools::Itertools;
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};

/// How much of a statement tells it from others. Each level includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    /// Its opcode, the type of its value, and what it calls.
    Opcode,
    /// All of its text but the names and the flags.
    Operands,
    Flags,
}

/// The levels at which distances are measured.
pub(super) const LEVELS: [Detail; 2] = [Detail::Opcode, Detail::Operands];

/// A hash of a statement, without its names and the statements that nest in it.
pub(super) fn form(dialect: &dyn Dialect, ir: &Store, top: NodeId, detail: Detail) -> u64 {
    let (semantics, mut hasher) = (dialect.semantics(), FxHasher::default());
    let mut next = Some(top);
    while let Some(node) = next {
        let shape = dialect.shape(ir, node);
        if node != top && matches!(shape, Shape::Statement | Shape::Block | Shape::Function) {
            next = ir.skipping(node, top);
            continue;
        }
        next = ir.following(node, top);
        let is_name = matches!(shape, Shape::Binder | Shape::Use | Shape::Block);
        if is_name && detail == Detail::Opcode {
            continue;
        }
        ir.kind(node).hash(&mut hasher);
        if !is_name {
            ir.str(ir.text(node)).hash(&mut hasher);
        }
        let extra = ir.str(ir.extra(node));
        match (detail, semantics) {
            (Detail::Opcode, None) => {}
            (Detail::Opcode, Some(semantics)) => semantics.callee(ir, node).hash(&mut hasher),
            (Detail::Operands, Some(semantics)) => semantics.without_flags(extra).hash(&mut hasher),
            _ => extra.hash(&mut hasher),
        }
    }
    if let (Detail::Opcode, Shape::Statement, Some(semantics)) =
        (detail, dialect.shape(ir, top), semantics)
    {
        semantics.result_type(ir, top).hash(&mut hasher);
    }
    hasher.finish()
}

/// The statements of some code, as a sorted list of hashes for each of [`LEVELS`].
#[derive(Default)]
pub(super) struct StatementHashes([Vec<u64>; 2]);

impl StatementHashes {
    pub fn of(dialect: &dyn Dialect, ir: &Store) -> StatementHashes {
        let depths = loop_depths(dialect, ir);
        let mut inventory = StatementHashes::default();
        for node in ir
            .subtree(ir.root())
            .filter(|&node| counts(dialect, ir, node))
        {
            // Moving a statement out of a loop makes it another one.
            let depth = ir.parent(node).and_then(|block| depths.get(&block));
            for (hashes, detail) in inventory.0.iter_mut().zip(LEVELS) {
                hashes.push(hash((form(dialect, ir, node, detail), depth)));
            }
        }
        inventory
            .0
            .iter_mut()
            .for_each(|hashes| hashes.sort_unstable());
        inventory
    }

    /// How many statements there are, without bookkeeping.
    pub fn len(&self) -> usize {
        self.0[0].len()
    }

    /// At each level, how many statements only one of the two has.
    pub fn distance(&self, other: &StatementHashes) -> [usize; 2] {
        [0, 1].map(|level| {
            let merged = self.0[level]
                .iter()
                .merge_join_by(&other.0[level], Ord::cmp);
            merged.filter(|hashes| !hashes.is_both()).count()
        })
    }
}

/// Whether a node is a statement that does something.
pub(super) fn counts(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> bool {
    let is =
        |node: Option<NodeId>, shape| node.is_some_and(|node| dialect.shape(ir, node) == shape);
    // A function's own children are its header and its declarations.
    if !is(Some(node), Shape::Statement) || is(ir.parent(node), Shape::Function) {
        return false;
    }
    let operation = dialect.semantics().map(|it| it.operation(ir, node));
    !operation.is_some_and(Operation::is_bookkeeping)
}

/// How many loops each block is in, for those that are in any.
fn loop_depths(dialect: &dyn Dialect, ir: &Store) -> NodeMap<usize> {
    let mut depths = NodeMap::default();
    for function in dialect.functions(ir) {
        let cfg = Cfg::of(dialect, ir, function);
        if cfg.blocks().len() > 1 {
            let loops = Loops::new(&cfg, &Dominators::new(&cfg));
            let all = cfg
                .iter()
                .map(|(vertex, block)| (block, loops.depth(vertex)));
            depths.extend(all.filter(|&(_, depth)| depth > 0));
        }
    }
    depths
}
