//! Deciding which old node is which new node.
//!
//! The strongest evidence goes first: a function's name, code that occurs once on each side, a place between nodes
//! that are paired already, and being used by the same code. No name of a value or a block is read, since those may
//! be mere numbers; the name of a let binding is the last resort. The pairs only decide how well the edits read: any
//! pairing gives edits that lead to the new program.

use super::align;
use super::tree::{Class, Entry, Ix, NONE, Tree, mix};
use crate::ir::{Dialect, Store};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use xxhash_rust::xxh3::xxh3_64;

/// A definition with more nodes than this keeps the partner that it has.
const SMALL: Ix = 64;

/// What makes two siblings a pair when they stand between the same paired neighbours, from sure to doubtful.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Clue {
    Paired,
    Users,
    Flow,
    Form,
    PartLabel,
    Heir,
    Head,
    Operands,
    Outline,
    Bulk,
}

const SURE: &[Clue] = &[
    Clue::Paired,
    Clue::Users,
    Clue::Flow,
    Clue::Form,
    Clue::PartLabel,
];
const ALL: &[Clue] = {
    use Clue::*;
    &[
        Paired, Users, Flow, Form, PartLabel, Heir, Head, Operands, Outline, Bulk,
    ]
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Old,
    New,
}

/// Two trees, whose entries know their partners.
pub(super) struct Matching {
    pub old: Tree,
    pub new: Tree,
    /// Old nodes that are paired, but whose children may not be.
    open: Vec<Ix>,
    /// For an old definition, the new one that its users have gone over to.
    heirs: FxHashMap<Ix, Ix>,
    pairs: Ix,
}

impl Matching {
    pub fn new(
        dialect: &dyn Dialect,
        [old_ir, new_ir]: [&Store; 2],
        old: Tree,
        new: Tree,
    ) -> Matching {
        let mut this = Matching {
            old,
            new,
            open: Vec::new(),
            heirs: FxHashMap::default(),
            pairs: 0,
        };
        this.pair(0, 0);
        this.old.hash_flows();
        this.new.hash_flows();
        this.pair_functions(dialect, [old_ir, new_ir]);
        this.pair_entries();
        this.pair_unique(|entry| entry.class == Class::Block);
        this.pair_unique(|entry| entry.class != Class::Block);
        this.pair_containers(|entry| entry.class == Class::Block);
        for (round, clues) in [SURE, SURE, ALL, ALL].into_iter().enumerate() {
            this.pair_children(clues);
            if !this.follow_uses() && this.is_complete() {
                return this;
            }
            this.pair_moved(round > 1);
            this.pair_containers(|entry| round > 0 || entry.class == Class::Block);
        }
        this.pair_children(ALL);
        this
    }

    fn is_complete(&self) -> bool {
        self.pairs == self.old.len().min(self.new.len())
    }

    fn tree(&self, side: Side) -> &Tree {
        if side == Side::Old {
            &self.old
        } else {
            &self.new
        }
    }

    /// A number that partners share, and 0 for a node that has none.
    fn identity(&self, side: Side, at: Ix) -> u64 {
        match self.tree(side)[at].partner {
            NONE => 0,
            partner => 1 + u64::from(if side == Side::Old { at } else { partner }),
        }
    }

    /// Pairs two free nodes, and all below them if they have the same form.
    fn pair(&mut self, old: Ix, new: Ix) {
        if !self.old[old].is_free() || !self.new[new].is_free() {
            return;
        }
        let size = if self.are_alike(old, new) {
            self.old.size(old)
        } else {
            1
        };
        let mut offset = 0;
        while offset < size {
            let (old, new) = (old + offset, new + offset);
            if self.old[old].is_free() && self.new[new].is_free() {
                (self.old[old].partner, self.new[new].partner) = (new, old);
                self.pairs += 1;
                offset += 1;
            } else {
                offset += self.old.size(old);
            }
        }
        if size == 1 && self.old.size(old) > 1 {
            self.open.push(old);
        }
    }

    fn are_alike(&self, old: Ix, new: Ix) -> bool {
        self.old[old].form == self.new[new].form && self.old.size(old) == self.new.size(new)
    }

    /// Frees a small subtree and the partners of its nodes.
    fn unpair(&mut self, top: Ix) {
        for at in top..self.old[top].end {
            let partner = std::mem::replace(&mut self.old[at].partner, NONE);
            if partner != NONE {
                self.new[partner].partner = NONE;
                self.pairs -= 1;
                self.open.push(self.new[self.new[partner].parent].partner);
            }
        }
        self.open.push(self.old[top].parent);
    }

    /// The free nodes of each side that have a key.
    fn keyed(&self, key: impl Fn(Side, Ix) -> Option<u64>) -> [Vec<(u64, Ix)>; 2] {
        [Side::Old, Side::New].map(|side| {
            self.tree(side)
                .free()
                .filter_map(|at| Some((key(side, at)?, at)))
                .collect()
        })
    }

    fn pair_all(&mut self, pairs: Vec<(Ix, Ix)>) {
        pairs.into_iter().for_each(|(old, new)| self.pair(old, new));
    }

    /// By name, then by the name without its number, and last by body, which finds a function that was renamed.
    fn pair_functions(&mut self, dialect: &dyn Dialect, stores: [&Store; 2]) {
        for attempt in 0..4 {
            let [old, new] = self.keyed(|side, at| {
                let tree = self.tree(side);
                (tree[at].class == Class::Function).then(|| {
                    let name = dialect.function_name(stores[side as usize], tree[at].id);
                    let stem = xxh3_64(
                        name.trim_end_matches(|c: char| c.is_ascii_digit())
                            .as_bytes(),
                    );
                    match attempt {
                        0 => mix(stem, tree[at].form),
                        1 => xxh3_64(name.as_bytes()),
                        2 => tree
                            .children(at)
                            .fold(0, |hash, child| mix(hash, tree[child].form)),
                        _ => stem,
                    }
                })
            });
            if old.is_empty() || new.is_empty() {
                return;
            }
            self.pair_all(align::unique(&old, &new));
        }
    }

    /// A function's entry stays its entry.
    fn pair_entries(&mut self) {
        let entry = |tree: &Tree, at: Ix| {
            tree.children(at)
                .find(|&child| tree[child].class == Class::Block)
        };
        for old in self.open.clone() {
            if let Some((old, new)) =
                entry(&self.old, old).zip(entry(&self.new, self.old[old].partner))
            {
                self.pair(old, new);
            }
        }
    }

    /// The function within which a node may be found to have moved, unless it says too little to be told from others.
    fn range(&self, side: Side, at: Ix) -> Option<u64> {
        let (tree, entry) = (self.tree(side), &self.tree(side)[at]);
        let is_jump = |at: Ix| {
            tree.size(at) == 2 && tree[at + 1].target != NONE && tree[tree[at + 1].target].is_item
        };
        // Phis look much alike, and belong to their blocks.
        let is_phi = |at: Ix| {
            let names_block = |part: Ix| {
                tree[part].target != NONE && tree[tree[part].target].class == Class::Block
            };
            entry.in_block
                && tree.size(at) > 2
                && tree[at + 1].class == Class::Binder
                && tree.children(at).any(names_block)
        };
        let stands_out = match entry.class {
            Class::Block => tree.size(at) > 3,
            _ if entry.is_item => !is_jump(at) && !is_phi(at),
            _ => !entry.in_block && tree.size(at) > 2,
        };
        stands_out
            .then(|| self.identity(side, entry.scope))
            .filter(|&scope| scope != 0)
    }

    fn pair_unique(&mut self, wanted: impl Fn(&Entry) -> bool) {
        let [old, new] = self.keyed(|side, at| {
            let entry = Some(&self.tree(side)[at]).filter(|entry| wanted(entry))?;
            Some(mix(self.range(side, at)?, entry.flow))
        });
        self.pair_all(align::unique(&old, &new));
    }

    /// Pairs what is left over, wherever it is, if it has the same form and the same operands.
    fn pair_moved(&mut self, even_if_ambiguous: bool) {
        let [old, new] = [Side::Old, Side::New].map(|side| {
            let tree = self.tree(side);
            let mut below: FxHashMap<Ix, u64> = FxHashMap::default();
            let mut keys = Vec::new();
            for at in tree.free().rev() {
                let Entry {
                    parent,
                    target,
                    form,
                    ..
                } = tree[at];
                let operands = if target == NONE {
                    below.remove(&at).unwrap_or(0)
                } else {
                    self.identity(side, target)
                };
                below
                    .entry(parent)
                    .and_modify(|hash| *hash = mix(*hash, operands))
                    .or_insert(operands);
                keys.extend(
                    self.range(side, at)
                        .map(|range| (mix(mix(range, form), operands), at)),
                );
            }
            keys.reverse();
            keys
        });
        self.pair_all(if even_if_ambiguous {
            align::in_turn(&old, &new)
        } else {
            align::unique(&old, &new)
        });
    }

    /// The free node of the other side that holds most of this node's children.
    fn favourite(&self, side: Side, at: Ix) -> Option<Ix> {
        let (tree, other) = if side == Side::Old {
            (&self.old, &self.new)
        } else {
            (&self.new, &self.old)
        };
        let paired = tree.children(at).filter(|&child| !tree[child].is_free());
        let mut votes: Vec<(Ix, Ix)> = paired
            .map(|child| (other[tree[child].partner].parent, child))
            .collect();
        votes.retain(|&(holder, _)| {
            other[holder].is_free() && other[holder].class == tree[at].class
        });
        votes.sort_unstable();
        let weight =
            |votes: &[(Ix, Ix)]| votes.iter().map(|&(_, child)| tree.size(child)).sum::<Ix>();
        votes
            .chunk_by(|a, b| a.0 == b.0)
            .min_by_key(|votes| Reverse(weight(votes)))
            .map(|votes| votes[0].0)
    }

    /// From the leaves up, pairs nodes that are each other's favourite.
    fn pair_containers(&mut self, wanted: impl Fn(&Entry) -> bool) {
        let mut favourites = FxHashMap::default();
        for old in self.old.all().rev() {
            if self.old[old].is_free()
                && wanted(&self.old[old])
                && let Some(new) = self.favourite(Side::Old, old)
                && (self.old[old].class == Class::Block
                    || self.old[old].label == self.new[new].label)
                && *favourites
                    .entry(new)
                    .or_insert_with(|| self.favourite(Side::New, new))
                    == Some(old)
            {
                self.pair(old, new);
            }
        }
    }

    /// From the top down, aligns the children of each pair.
    fn pair_children(&mut self, clues: &[Clue]) {
        self.open.retain(|&at| at != NONE);
        self.open.sort_unstable();
        self.open.dedup();
        let (mut olds, mut news) = (Vec::new(), Vec::new());
        let mut done = 0;
        while let Some(&old) = self.open.get(done) {
            done += 1;
            let new = self.old[old].partner;
            if new != NONE
                && self
                    .old
                    .children(old)
                    .any(|child| self.old[child].is_free())
                && self
                    .new
                    .children(new)
                    .any(|child| self.new[child].is_free())
            {
                olds.splice(.., self.old.children(old));
                news.splice(.., self.new.children(new));
                self.pair_siblings(&olds, &news, clues);
            }
        }
    }

    /// Aligns by the first clue, and the gaps that this leaves by the others.
    fn pair_siblings(&mut self, olds: &[Ix], news: &[Ix], clues: &[Clue]) {
        let Some((&clue, weaker)) = clues.split_first() else {
            return;
        };
        let in_step = |(&old, &new): (&Ix, &Ix)| match self.old[old].partner {
            NONE => self.new[new].is_free() && self.are_alike(old, new),
            partner => partner == new,
        };
        if olds.len() == news.len() && olds.iter().zip(news).all(in_step) {
            return olds
                .iter()
                .zip(news)
                .for_each(|(&old, &new)| self.pair(old, new));
        }
        let keys = |side, list: &[Ix]| -> Vec<u64> {
            let unlike = |at: Ix| mix(side as u64, at.into());
            list.iter()
                .map(|&at| self.key(clue, side, at).unwrap_or_else(|| unlike(at)))
                .collect()
        };
        let pairs = align::in_order(&keys(Side::Old, olds), &keys(Side::New, news));
        let (mut old_start, mut new_start) = (0, 0);
        for (old, new) in pairs.into_iter().chain([(olds.len(), news.len())]) {
            if old > old_start && new > new_start {
                let free = |tree: &Tree, gap: &[Ix]| {
                    gap.iter()
                        .copied()
                        .filter(|&at| tree[at].is_free())
                        .collect()
                };
                let gaps: [Vec<Ix>; 2] = [
                    free(&self.old, &olds[old_start..old]),
                    free(&self.new, &news[new_start..new]),
                ];
                if gaps.iter().all(|gap| !gap.is_empty()) {
                    self.pair_siblings(&gaps[0], &gaps[1], weaker);
                }
            }
            if old < olds.len() {
                self.pair(olds[old], news[new]);
            }
            (old_start, new_start) = (old + 1, new + 1);
        }
    }

    fn key(&self, clue: Clue, side: Side, at: Ix) -> Option<u64> {
        let (tree, entry) = (self.tree(side), &self.tree(side)[at]);
        let parts = tree
            .children(at)
            .map(|child| &tree[child])
            .filter(|child| !child.is_item);
        match clue {
            Clue::Paired => (!entry.is_free()).then(|| self.identity(side, at)),
            Clue::Users => {
                let users = |entry: &Entry| {
                    if entry.target == NONE {
                        entry.users
                    } else {
                        tree[entry.target].users
                    }
                };
                Some(
                    parts
                        .chain([entry])
                        .fold(entry.flow, |hash, part| mix(hash, users(part).into())),
                )
            }
            Clue::Flow => Some(entry.flow),
            Clue::Form => Some(entry.form),
            Clue::PartLabel => (!entry.is_item).then_some(entry.label),
            Clue::Heir if side == Side::Old => self.heirs.get(&at).map(|&heir| heir.into()),
            Clue::Heir => Some(at.into()),
            Clue::Head if entry.class == Class::Block => {
                Some(tree.children(at).fold(entry.label, |hash, child| {
                    mix(hash, tree[child].opcode.into())
                }))
            }
            Clue::Head => Some(parts.fold(entry.label, |hash, part| mix(hash, part.label))),
            Clue::Operands => {
                let targets = parts
                    .filter(|part| part.target != NONE)
                    .map(|part| self.identity(side, part.target));
                targets
                    .filter(|&target| target != 0)
                    .reduce(mix)
                    .filter(|_| entry.class == Class::Statement)
            }
            Clue::Outline => match entry.class {
                Class::Block | Class::Binder | Class::Use => Some(entry.class as u64),
                Class::Statement if entry.in_block => Some(entry.opcode.into()),
                Class::Statement => parts
                    .take(1)
                    .find(|part| part.class == Class::Binder)
                    .map(|binder| binder.opcode.into()),
                Class::Function => None,
                Class::Other if entry.is_item => Some(entry.opcode.into()),
                Class::Sequence | Class::Other => Some(entry.label),
            },
            // A large part of an instruction is edited where it stands, so that what is in it need not go with it.
            Clue::Bulk => (entry.class == Class::Other && entry.in_block && tree.size(at) > SMALL)
                .then_some(0),
        }
    }

    /// Where paired uses refer to definitions that are no pair, pairs those if that fits better. Says whether it did.
    fn follow_uses(&mut self) -> bool {
        let mut votes = Vec::new();
        let mut loyal = vec![0; self.old.len() as usize];
        for at in self
            .old
            .all()
            .filter(|&at| self.old[at].target != NONE && !self.old[at].is_free())
        {
            let (old, new) = (self.old[at].target, self.new[self.old[at].partner].target);
            let Some(definition) = definition(&self.old, old) else {
                continue;
            };
            if new == self.old[old].partner {
                loyal[definition as usize] += 1;
            } else if let Some(other) = self::definition(&self.new, new) {
                votes.push((definition, other));
            }
        }
        votes.sort_unstable();
        let mut ballots: Vec<_> = votes
            .chunk_by(|a, b| a == b)
            .map(|votes| (Reverse(votes.len()), votes[0]))
            .collect();
        ballots.sort_unstable_by_key(|&(votes, (old, new))| {
            (
                votes,
                self.old.size(old).abs_diff(self.new.size(new)),
                old,
                new,
            )
        });
        self.heirs.clear();
        let mut has_paired = false;
        for (Reverse(votes), (old, new)) in ballots {
            let (was, rival) = (self.old[old].partner, self.new[new].partner);
            if self.old[old].class != self.new[new].class || was == new {
                continue;
            }
            let fit = |old: Ix, new: Ix| match old.max(new) {
                NONE => 0,
                _ => loyal[old as usize] + self.shared_operands(old, new).0,
            };
            let (shared, all_shared) = self.shared_operands(old, new);
            if was == NONE && rival == NONE {
                // Another instruction only stands in for this one.
                if !self.old[old].in_block || self.old[old].opcode == self.new[new].opcode {
                    self.heirs.entry(old).or_insert(new);
                }
                if self.old[old].label != self.new[new].label && !all_shared {
                    continue;
                }
            } else if self.are_alike(old, new)
                && !(was != NONE && rival != NONE && self.is_declaration(old))
                && self.old.size(old) <= SMALL
                && (rival == NONE || self.old.size(rival) <= SMALL)
                && votes + shared > fit(old, was).max(fit(rival, new))
            {
                [old, rival]
                    .into_iter()
                    .filter(|&at| at != NONE)
                    .for_each(|at| self.unpair(at));
            } else {
                continue;
            }
            self.pair(old, new);
            loyal[old as usize] = votes;
            has_paired = true;
        }
        has_paired
    }

    /// Whether an old statement only declares a name. Passes drop and add those, but do not swap them.
    fn is_declaration(&self, old: Ix) -> bool {
        self.old[old].class == Class::Statement
            && !self.old[old].in_block
            && self.old.size(old) == 2
    }

    /// How many of the first operands of two definitions are partners, and whether there are some and no others.
    fn shared_operands(&self, old: Ix, new: Ix) -> (usize, bool) {
        let [olds, news] = [(Side::Old, old), (Side::New, new)].map(|(side, top)| {
            let tree = self.tree(side);
            let targets = (top..tree[top].end.min(top + SMALL)).map(|at| tree[at].target);
            targets
                .filter(|&target| target != NONE)
                .map(move |target| self.identity(side, target))
        });
        let shared = olds
            .clone()
            .zip(news.clone())
            .filter(|&(old, new)| old == new && old != 0)
            .count();
        (shared, shared > 0 && olds.eq(news))
    }
}

/// The block or the statement that a use refers to. A parameter has neither.
fn definition(tree: &Tree, target: Ix) -> Option<Ix> {
    match target {
        0 | NONE => None,
        _ if tree[target].class == Class::Block => Some(target),
        _ => Some(tree[target].parent)
            .filter(|&owner| owner != 0 && tree[owner].class == Class::Statement),
    }
}
