//! Recovery: pairing the free children of two partners, in order.

use super::{Matcher, SMALL, hash, stem};
use crate::diff::align;
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE, Node, mix};
use smallvec::SmallVec;

/// What makes two siblings a pair when they stand between the same paired neighbours, from sure to doubtful.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MatchKey {
    /// They are partners already.
    Paired,
    /// The same address in the compiler, and the same opcode.
    Address,
    /// The same code, with operands that are defined alike and users that look alike.
    Users,
    /// The same code, with operands that are defined alike.
    Flow,
    /// The same code, whatever its operands are.
    Form,
    /// Parts of a statement that say the same, whatever is below them.
    PartLabel,
    /// The same name, and the same opcode.
    Name,
    /// The users of the one have gone over to the other.
    Replacement,
    /// The same down to their children; for blocks, the same opcodes.
    Head,
    /// The same operands.
    Operands,
    /// The same opcode, or no more than the same shape.
    Outline,
    /// Both are large parts of an instruction. Such a part is edited where it stands, so what is in it can stay.
    Bulk,
}

pub(super) const ALL_KEYS: &[MatchKey] = {
    use MatchKey::*;
    &[
        Paired,
        Address,
        Users,
        Flow,
        Form,
        PartLabel,
        Name,
        Replacement,
        Head,
        Operands,
        Outline,
        Bulk,
    ]
};
/// Those before [`MatchKey::Name`].
pub(super) const SURE_KEYS: &[MatchKey] = ALL_KEYS.split_at(MatchKey::Name as usize).0;

impl Matcher<'_> {
    /// From the top down, aligns the children of each pair.
    pub(super) fn pair_children(&mut self, keys: &[MatchKey]) {
        self.open.retain(|&at| at != NONE);
        self.open.sort_unstable();
        self.open.dedup();
        let (mut olds, mut news) = (Vec::new(), Vec::new());
        let mut done = 0;
        while let Some(&old) = self.open.get(done) {
            done += 1;
            let new = self.trees[OLD][old].partner;
            let has_free_child = |side: Side, at| {
                let tree = &self.trees[side];
                tree.children(at).any(|child| tree[child].is_unmatched())
            };
            if new != NONE && has_free_child(OLD, old) && has_free_child(NEW, new) {
                olds.splice(.., self.trees[OLD].children(old));
                news.splice(.., self.trees[NEW].children(new));
                self.pair_siblings(&olds, &news, keys);
                self.pair_results([olds[olds.len() - 1], news[news.len() - 1]]);
            }
        }
    }

    /// Where a sequence stands on one side only, pairs its result with what stands for it on the other.
    fn pair_results(&mut self, parts: [Ix; 2]) {
        let [old, new] = [OLD, NEW].map(|side| {
            let (tree, part) = (&self.trees[side], parts[side]);
            match tree[part].class {
                Class::Sequence if tree[part].is_unmatched() => {
                    tree.children(part).last().unwrap_or(part)
                }
                _ => part,
            }
        });
        let [olds, news] = &self.trees;
        if (old == parts[OLD]) != (new == parts[NEW])
            && !olds[old].is_item
            && olds[old].label == news[new].label
        {
            self.pair(old, new);
        }
    }

    /// Aligns by the first key, and the gaps that this leaves by the others.
    fn pair_siblings(&mut self, olds: &[Ix], news: &[Ix], keys: &[MatchKey]) {
        if let (&[old], &[new]) = (olds, news) {
            let agrees = |&key: &MatchKey| {
                self.key(key, OLD, old)
                    .is_some_and(|own| self.key(key, NEW, new) == Some(own))
            };
            if keys.iter().any(agrees) {
                self.pair(old, new);
            }
            return;
        }
        let Some((&key, weaker)) = keys.split_first() else {
            return;
        };
        if key == MatchKey::Address && !self.has_addresses {
            return self.pair_siblings(olds, news, weaker);
        }
        let in_step = |(&old, &new): (&Ix, &Ix)| match self.trees[OLD][old].partner {
            NONE => self.trees[NEW][new].is_unmatched() && self.are_alike(old, new),
            partner => partner == new,
        };
        if olds.len() == news.len() && olds.iter().zip(news).all(in_step) {
            return olds
                .iter()
                .zip(news)
                .for_each(|(&old, &new)| self.pair(old, new));
        }
        let [(old_keys, old_indexes), (new_keys, new_indexes)] =
            [(OLD, olds), (NEW, news)].map(|(side, list)| {
                let keyed = |(index, &at)| Some((self.key(key, side, at)?, index));
                list.iter()
                    .enumerate()
                    .filter_map(keyed)
                    .collect::<(SmallVec<[u64; 16]>, SmallVec<[usize; 16]>)>()
            });
        let pairs = align::in_order(&old_keys, &new_keys).into_iter();
        let pairs = pairs.map(|(old, new)| (old_indexes[old], new_indexes[new]));
        let (mut old_start, mut new_start) = (0, 0);
        for (old, new) in pairs.chain([(olds.len(), news.len())]) {
            if old > old_start && new > new_start {
                let gaps = [(OLD, &olds[old_start..old]), (NEW, &news[new_start..new])].map(
                    |(side, gap)| {
                        let free = gap
                            .iter()
                            .copied()
                            .filter(|&at| self.trees[side][at].is_unmatched());
                        free.collect::<SmallVec<[Ix; 16]>>()
                    },
                );
                if gaps.iter().all(|gap| !gap.is_empty()) {
                    self.pair_siblings(&gaps[OLD], &gaps[NEW], weaker);
                }
            }
            if old < olds.len() {
                self.pair(olds[old], news[new]);
            }
            (old_start, new_start) = (old + 1, new + 1);
        }
    }

    fn key(&self, key: MatchKey, side: Side, at: Ix) -> Option<u64> {
        let (tree, node) = (&self.trees[side], &self.trees[side][at]);
        let parts = tree
            .children(at)
            .map(|child| &tree[child])
            .filter(|child| !child.is_item);
        let is_statement = node.class == Class::Statement;
        // Position and a weak key alone never pair values of different types, or calls of different functions.
        let signed = |key: u64| Some(mix(key, self.signature(side, at)));
        match key {
            MatchKey::Paired => (!node.is_unmatched()).then(|| self.pair_number(side, at)),
            MatchKey::Address if self.has_addresses => {
                Some(mix(self.address(side, at)?, node.opcode.into()))
            }
            MatchKey::Users => {
                let users = |node: &Node| match node.target {
                    NONE => node.users,
                    target => tree[target].users,
                };
                Some(
                    parts
                        .chain([node])
                        .map(|part| users(part).into())
                        .fold(node.flow, mix),
                )
            }
            MatchKey::Flow => Some(node.flow),
            MatchKey::Form => Some(node.form),
            MatchKey::PartLabel => (!node.is_item).then_some(node.label),
            MatchKey::Name if is_statement => Some(mix(
                hash(Some(self.sides().stable_name(side, at)?)),
                node.opcode.into(),
            )),
            MatchKey::Replacement if side == OLD => {
                self.replacements.get(&at).map(|&new| new.into())
            }
            MatchKey::Replacement => Some(at.into()),
            MatchKey::Head if node.class == Class::Block => Some(
                tree.children(at)
                    .map(|child| tree[child].opcode.into())
                    .fold(node.label, mix),
            ),
            MatchKey::Head => signed(parts.map(|part| part.label).fold(node.label, mix)),
            MatchKey::Operands if is_statement => {
                let operands = parts.filter(|part| part.target != NONE);
                let paired = operands.map(|part| self.pair_number(side, part.target));
                signed(paired.filter(|&number| number != 0).reduce(mix)?)
            }
            MatchKey::Outline => match node.class {
                Class::Block | Class::Binder | Class::Use => Some(node.class as u64),
                Class::Statement if node.in_block => signed(node.opcode.into()),
                Class::Statement => match tree.binder(at) {
                    Some(binder) if node.opcode == 0 => {
                        Some(hash(Some(stem(self.sides().text(side, binder)))))
                    }
                    _ => Some(node.opcode.into()),
                },
                Class::Function => None,
                Class::Other if node.is_item => Some(node.opcode.into()),
                Class::Sequence | Class::Scope | Class::Other => Some(node.label),
            },
            MatchKey::Bulk => {
                (node.class == Class::Other && node.in_block && tree.size(at) > SMALL).then_some(0)
            }
            MatchKey::Address | MatchKey::Name | MatchKey::Operands => None,
        }
    }
}
