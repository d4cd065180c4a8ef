//! The names of blocks and values. An unnamed one has a number, which every change above it shifts.

use super::cover::Cover;
use super::dump::LoopDump;
use crate::ir::{Dialect, NodeId, NodeMap, NodeSet, Shape, Store};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) fn blocks_of(dialect: &dyn Dialect, ir: &Store, function: NodeId) -> Vec<NodeId> {
    ir.children(function)
        .filter(|&node| dialect.shape(ir, node) == Shape::Block)
        .collect()
}

/// The blocks and values that some subtrees define, in order.
pub(super) fn definitions<'i>(
    dialect: &'i dyn Dialect,
    ir: &'i Store,
    tops: &'i [NodeId],
) -> impl Iterator<Item = NodeId> + 'i {
    let nodes = tops.iter().flat_map(|&top| ir.subtree(top));
    nodes.filter(move |&node| matches!(dialect.shape(ir, node), Shape::Block | Shape::Binder))
}

/// The number that stands for a node's name, if it has none of its own.
pub(super) fn number(ir: &Store, node: NodeId) -> Option<usize> {
    ir.str(ir.text(node)).trim_start_matches('%').parse().ok()
}

/// What LLVM would call each unnamed value and block now: it counts them from the top.
pub(super) fn numbers(dialect: &dyn Dialect, ir: &Store, function: NodeId) -> NodeMap<usize> {
    let tops = [function];
    let unnamed = definitions(dialect, ir, &tops).filter(|&node| number(ir, node).is_some());
    unnamed.zip(0..).collect()
}

/// How a use spells a block or a value that its own text does not define.
pub(super) fn spelling(ir: &Store, definition: NodeId) -> String {
    format!("%{}", ir.str(ir.text(definition)).trim_start_matches('%'))
}

/// What a dump calls the unnamed values and blocks that the loop uses and does not define.
pub(super) fn outer_numbers(
    dialect: &dyn Dialect,
    ir: &Store,
    cover: &Cover,
    numbers: &NodeMap<usize>,
    dump: &LoopDump,
) -> NodeMap<String> {
    let covered: NodeSet = definitions(dialect, ir, &cover.blocks).collect();
    let is_outer = |node: &NodeId| numbers.contains_key(node) && !covered.contains(node);
    // Instructions that have stayed use the same values. The most frequent reading wins.
    let mut votes = FxHashMap::<(NodeId, usize), usize>::default();
    for (was, is) in cover.paired_uses(dialect, ir, dump) {
        let claim = ir.target(was).filter(is_outer).zip(number(&dump.ir, is));
        if let (Some(claim), None) = (claim, dump.ir.target(is)) {
            *votes.entry(claim).or_default() += 1;
        }
    }
    let mut votes = Vec::from_iter(votes);
    votes.sort_unstable_by_key(|&(claim, count)| (std::cmp::Reverse(count), claim));

    // If the loop starts at the number that it had, nothing above it has shifted, and a change of
    // number there is a change of operand.
    let old_start = covered
        .iter()
        .filter_map(|node| numbers.get(node).copied())
        .min();
    let new_start = definitions(dialect, &dump.ir, &[dump.function])
        .filter_map(|node| number(&dump.ir, node))
        .min();
    let unshifted = if old_start == new_start {
        old_start.unwrap_or(0)
    } else {
        0
    };
    let above = numbers.iter().map(|(&node, &number)| (node, number));
    let claims = above.filter(|&(_, number)| number < unshifted);

    let (mut names, mut taken) = (NodeMap::default(), FxHashSet::default());
    for (node, number) in claims.chain(votes.into_iter().map(|(claim, _)| claim)) {
        if !names.contains_key(&node) && taken.insert(number) {
            names.insert(node, format!("%{number}"));
        }
    }
    names
}
