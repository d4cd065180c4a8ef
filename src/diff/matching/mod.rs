//! Deciding which old node is which new node.
//!
//! This follows GumTree (Falleri and others, 2014): pair identical subtrees, then the containers that hold them, then
//! recover what is left among the children of each pair. Two things are added for compiler IR. Pairs that the compiler
//! vouches for come before any likeness, and def-use edges count as evidence beside the tree.
//!
//! | Round | File | What it is for |
//! | --- | --- | --- |
//! | Known pairs | `known` | Functions by name, and code whose name or address the compiler kept |
//! | Top-down | `subtrees` | Code that occurs once on each side, wherever it stands |
//! | Bottom-up | `subtrees` | Blocks and other containers, by where their children went |
//! | Recovery | `siblings` | Edited code, by a longest common subsequence between paired neighbours |
//! | Def-use | `uses` | Definitions, by where their users point; and dropping pairs that no use supports |
//!
//! The pairs only decide how well the steps read: any pairing gives steps that lead to the new program.

mod known;
mod siblings;
mod subtrees;
mod uses;

use super::sides::{NEW, OLD, Side, Sides};
use super::tree::{Class, Ix, NONE, Tree, mix};
use crate::ir::{Dialect, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use siblings::{ALL_KEYS, MatchKey, SURE_KEYS};
use xxhash_rust::xxh3::xxh3_64;

/// A definition with more nodes than this keeps the partner that it has.
const SMALL: Ix = 64;

/// What equal names on both sides prove.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Names {
    /// One run of a compiler printed both programs, so a name that it keeps is the same value.
    Believed,
    /// The programs may have nothing to do with each other.
    Hints,
}

struct Matcher<'a> {
    dialect: &'a dyn Dialect,
    stores: [&'a Store; 2],
    trees: [Tree; 2],
    names: Names,
    /// Old nodes that are paired, but whose children may not be.
    open: Vec<Ix>,
    /// The old statements and blocks whose partners are settled, mostly because the compiler vouches for them.
    known: FxHashSet<Ix>,
    /// For an old definition, the new one that its users have gone over to.
    replacements: FxHashMap<Ix, Ix>,
    pairs: Ix,
    /// How many pairs have ever been made. While it stays the same, a round would only find what it found before.
    links: usize,
    has_addresses: bool,
}

/// Gives the nodes of two trees their partners. The tops are a pair.
pub(super) fn pair(
    dialect: &dyn Dialect,
    stores: [&Store; 2],
    mut trees: [Tree; 2],
    names: Names,
) -> [Tree; 2] {
    trees.iter_mut().for_each(Tree::hash_flows);
    let mut matcher = Matcher {
        dialect,
        stores,
        trees,
        names,
        open: Vec::new(),
        known: FxHashSet::default(),
        replacements: FxHashMap::default(),
        pairs: 0,
        links: 0,
        has_addresses: false,
    };
    matcher.pair_known();
    matcher.pair_by_likeness();
    matcher.drop_unsupported_pairs();
    matcher.trees
}

impl Matcher<'_> {
    fn pair_by_likeness(&mut self) {
        // Blocks go first, since one of them settles many statements.
        self.pair_unique(|class| class == Class::Block);
        self.pair_unique(|class| class != Class::Block);
        self.pair_containers(|class| class == Class::Block);
        // Each round's pairs are evidence for the next, so weak evidence waits until the strong is used up.
        let mut last = None;
        for (round, keys) in [SURE_KEYS, SURE_KEYS, ALL_KEYS, ALL_KEYS]
            .into_iter()
            .enumerate()
        {
            if !self.recover(keys, &mut last) && self.is_complete() {
                return;
            }
            self.pair_moved(round > 1);
            self.pair_containers(|class| round > 0 || class == Class::Block);
        }
        self.pair_moved_with_other_flags();
        self.recover(ALL_KEYS, &mut last);
    }

    /// Pairs siblings and then definitions, and says whether it paired a definition. `last` is how many keys the last
    /// call had, and how many pairs had been made before it.
    fn recover(&mut self, keys: &[MatchKey], last: &mut Option<(usize, usize)>) -> bool {
        let state = (keys.len(), self.links);
        if last.replace(state) == Some(state) {
            return false;
        }
        self.pair_children(keys);
        self.follow_uses()
    }

    fn sides(&self) -> Sides<'_> {
        Sides::new(self.dialect, self.stores, &self.trees)
    }

    fn is_complete(&self) -> bool {
        self.pairs == self.trees[OLD].len().min(self.trees[NEW].len())
    }

    /// A number that partners share, and 0 for a node that has none.
    fn pair_number(&self, side: Side, at: Ix) -> u64 {
        match self.trees[side][at].partner {
            NONE => 0,
            partner => 1 + u64::from(if side == OLD { at } else { partner }),
        }
    }

    /// Makes two nodes partners if both are free, and says whether they are partners now.
    #[inline]
    fn link(&mut self, old: Ix, new: Ix) -> bool {
        let [olds, news] = &mut self.trees;
        if olds[old].is_unmatched()
            && news[new].is_unmatched()
            && olds[old].is_item == news[new].is_item
        {
            (olds[old].partner, news[new].partner) = (new, old);
            self.pairs += 1;
            self.links += 1;
        }
        olds[old].partner == new
    }

    /// Pairs two free nodes, and all below them if they have the same form.
    fn pair(&mut self, old: Ix, new: Ix) {
        if self.trees[OLD][old].is_unmatched()
            && !self.are_other_blocks(old, new)
            && self.link(old, new)
        {
            self.pair_below(old, new);
        }
    }

    /// Whether the compiler says, by their names, that two blocks are not the same one.
    fn are_other_blocks(&self, old: Ix, new: Ix) -> bool {
        if self.trees[OLD][old].class != Class::Block || self.names == Names::Hints {
            return false;
        }
        let sides = self.sides();
        let names = [sides.text(OLD, old), sides.text(NEW, new)];
        names[OLD] != names[NEW] && names.iter().all(|name| sides.semantics.is_stable(name))
    }

    fn pair_below(&mut self, old: Ix, new: Ix) {
        if !self.are_alike(old, new) {
            return self.open.push(old);
        }
        let mut offset = 1;
        while offset < self.trees[OLD].size(old) {
            let at = old + offset;
            if !self.trees[OLD][at].is_unmatched() || !self.link(at, new + offset) {
                if self.trees[OLD][at].partner != new + offset {
                    self.open.push(self.trees[OLD][at].parent);
                }
                offset += self.trees[OLD].size(at);
            } else {
                offset += 1;
            }
        }
    }

    fn pair_all(&mut self, pairs: Vec<(Ix, Ix)>) {
        pairs.into_iter().for_each(|(old, new)| self.pair(old, new));
    }

    /// Frees a small subtree and the partners of its nodes.
    fn unpair(&mut self, top: Ix) {
        let [olds, news] = &mut self.trees;
        for at in top..olds[top].end {
            let partner = std::mem::replace(&mut olds[at].partner, NONE);
            if partner != NONE {
                news[partner].partner = NONE;
                self.pairs -= 1;
                self.open.push(news[news[partner].parent].partner);
            }
        }
        self.open.push(olds[top].parent);
    }

    fn are_alike(&self, old: Ix, new: Ix) -> bool {
        let [olds, news] = &self.trees;
        olds[old].form == news[new].form && olds.size(old) == news.size(new)
    }

    /// The free nodes of each side that have a key.
    fn keyed(&self, key: impl Fn(Side, Ix) -> Option<u64>) -> [Vec<(u64, Ix)>; 2] {
        [OLD, NEW].map(|side| {
            let free = self.trees[side].free();
            free.filter_map(|at| Some((key(side, at)?, at))).collect()
        })
    }

    /// What two statements that differ must share to be one statement that was edited.
    fn signature(&self, side: Side, at: Ix) -> u64 {
        let (sides, node) = (self.sides(), &self.trees[side][at]);
        if node.class != Class::Statement {
            return 0;
        }
        let name = match self.names {
            Names::Believed if sides.is_ssa() => sides.stable_name(side, at),
            _ => None,
        };
        if !node.in_block {
            return hash(name.map(stem));
        }
        let callee = sides.callee(side, at);
        [name, sides.result_type(side, at), callee.as_deref()]
            .into_iter()
            .map(hash)
            .fold(sides.operation(side, at) as u64, mix)
    }
}

fn hash(text: Option<&str>) -> u64 {
    text.map_or(0, |text| xxh3_64(text.as_bytes()))
}

/// A name without the number that makes it unique. A pass that copies code gives out new numbers.
pub(super) fn stem(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit())
}
