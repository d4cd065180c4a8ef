//! Pairing whole subtrees wherever they stand, and containers by their children.

use super::Matcher;
use crate::diff::align;
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE, mix};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

impl Matcher<'_> {
    /// The function within which a node may be found to have moved, unless it says too little to be told from others.
    fn search_scope(&self, side: Side, at: Ix) -> Option<u64> {
        let (tree, node) = (&self.trees[side], &self.trees[side][at]);
        // Jumps and phis look much alike, and belong to their blocks.
        let is_jump_or_phi = || {
            node.in_block
                && (tree.size(at) == 2 || tree.binder(at).is_some())
                && tree.children(at).any(|part| {
                    tree[part].target != NONE && tree[tree[part].target].class == Class::Block
                })
        };
        let stands_out = match node.class {
            Class::Block => tree.size(at) > 3,
            _ if node.is_item => !is_jump_or_phi(),
            _ => !node.in_block && tree.size(at) > 2,
        };
        if !stands_out {
            return None;
        }
        Some(self.pair_number(side, node.scope)).filter(|&scope| scope != 0)
    }

    /// Pairs the subtrees that occur once on each side, with operands that are defined alike.
    pub(super) fn pair_unique(&mut self, wanted: impl Fn(Class) -> bool) {
        let [olds, news] = self.keyed(|side, at| {
            let node = &self.trees[side][at];
            if !wanted(node.class) {
                return None;
            }
            Some(mix(self.search_scope(side, at)?, node.flow))
        });
        self.pair_all(align::unique(&olds, &news));
    }

    /// Pairs what is left over, wherever it is, if it has the same form and the same operands.
    pub(super) fn pair_moved(&mut self, even_if_ambiguous: bool) {
        let [olds, news] = [OLD, NEW].map(|side| {
            let tree = &self.trees[side];
            let mut below: FxHashMap<Ix, u64> = FxHashMap::default();
            let mut keys = Vec::new();
            for at in tree.free().rev() {
                let operands = match tree[at].target {
                    NONE => below.remove(&at).unwrap_or(0),
                    target => self.pair_number(side, target),
                };
                below
                    .entry(tree[at].parent)
                    .and_modify(|hash| *hash = mix(*hash, operands))
                    .or_insert(operands);
                if let Some(scope) = self.search_scope(side, at) {
                    keys.push((mix(mix(scope, tree[at].form), operands), at));
                }
            }
            keys.reverse();
            keys
        });
        self.pair_all(if even_if_ambiguous {
            align::in_turn(&olds, &news)
        } else {
            align::unique(&olds, &news)
        });
    }

    /// Pairs the instructions that are left over and differ only in flags, which a move often costs them.
    pub(super) fn pair_moved_with_other_flags(&mut self) {
        let sides = self.sides();
        let keyed = self.keyed(|side, at| {
            let tree = &self.trees[side];
            if tree[at].class != Class::Statement || !tree[at].in_block {
                return None;
            }
            let mut operands = tree
                .targets(at)
                .map(|target| self.pair_number(side, target));
            let first = operands.next().filter(|&number| number != 0)?;
            let key =
                operands.try_fold(first, |key, number| (number != 0).then(|| mix(key, number)))?;
            Some(mix(
                mix(key, self.search_scope(side, at)?),
                tree[at].opcode.into(),
            ))
        });
        let mut pairs = align::unique(&keyed[OLD], &keyed[NEW]);
        pairs.retain(|&(old, new)| sides.without_flags(OLD, old) == sides.without_flags(NEW, new));
        self.pair_all(pairs);
    }

    /// The free node of the other side that holds most of this node's children.
    fn best_container(&self, side: Side, at: Ix) -> Option<Ix> {
        let (tree, other) = (&self.trees[side], &self.trees[1 - side]);
        let mut votes: Vec<(Ix, Ix)> = tree
            .children(at)
            .filter(|&child| !tree[child].is_unmatched())
            .map(|child| (other[tree[child].partner].parent, child))
            .filter(|&(holder, _)| {
                other[holder].is_unmatched() && other[holder].class == tree[at].class
            })
            .collect();
        votes.sort_unstable();
        // Bindings come and go, and a sequence is the one that has its result.
        let is_result = |child: Ix| tree[at].class == Class::Sequence && !tree[child].is_item;
        let size = |&(_, child): &(Ix, Ix)| tree.size(if is_result(child) { at } else { child });
        let weight = |votes: &[(Ix, Ix)]| votes.iter().map(size).sum::<Ix>();
        votes
            .chunk_by(|a, b| a.0 == b.0)
            .min_by_key(|votes| Reverse(weight(votes)))
            .map(|votes| votes[0].0)
    }

    /// From the leaves up, pairs nodes that are each other's best container.
    pub(super) fn pair_containers(&mut self, wanted: impl Fn(Class) -> bool) {
        let mut best = FxHashMap::default();
        for old in self.trees[OLD].all().rev() {
            let node = &self.trees[OLD][old];
            if node.is_unmatched()
                && wanted(node.class)
                && let Some(new) = self.best_container(OLD, old)
                && (node.class == Class::Block || node.label == self.trees[NEW][new].label)
                && *best
                    .entry(new)
                    .or_insert_with(|| self.best_container(NEW, new))
                    == Some(old)
            {
                self.pair(old, new);
            }
        }
    }
}
