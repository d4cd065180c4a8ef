//! The pairs that need no guess.

use super::{Matcher, Names, hash, stem};
use crate::diff::align;
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE, mix};
use crate::ir::{Naming, Operation};

impl Matcher<'_> {
    pub(super) fn pair_known(&mut self) {
        self.link(0, 0);
        // What is in these is paired last, or its likeness would overrule its names.
        let mut containers = vec![(0, 0)];
        self.link_functions(&mut containers);
        self.link_entry_blocks(&mut containers);
        if self.sides().semantics.naming() == Naming::Variables {
            self.pair_declarations();
        }
        if self.names == Names::Believed {
            self.pair_names();
            if !self.sides().is_ssa() {
                self.link_numbered_blocks(&mut containers);
            }
            self.pair_addresses();
        }
        for (old, new) in containers.into_iter().rev() {
            self.pair_below(old, new);
        }
    }

    /// By name and body, then by name, then by body, which finds one that was renamed, and last by the name's stem.
    fn link_functions(&mut self, linked: &mut Vec<(Ix, Ix)>) {
        let functions = [OLD, NEW].map(|side| {
            let tree = &self.trees[side];
            let name = |at: Ix| self.dialect.function_name(self.stores[side], tree[at].id);
            let functions = tree.free().filter(|&at| tree[at].class == Class::Function);
            let keys = |at: Ix| {
                let name = name(at);
                let stem = hash(Some(stem(&name)));
                let body = tree.children(at).map(|child| tree[child].form).fold(0, mix);
                (
                    [mix(stem, tree[at].form), hash(Some(&name)), body, stem],
                    at,
                )
            };
            functions.map(keys).collect::<Vec<_>>()
        });
        let attempts = match self.names {
            Names::Believed => [1, 0, 2, 3],
            Names::Hints => [0, 1, 2, 3],
        };
        for attempt in attempts {
            let [olds, news] = [OLD, NEW].map(|side| {
                let free = functions[side]
                    .iter()
                    .filter(|&&(_, at)| self.trees[side][at].is_unmatched());
                free.map(|&(keys, at)| (keys[attempt], at))
                    .collect::<Vec<_>>()
            });
            let pairs = align::unique(&olds, &news).into_iter();
            linked.extend(pairs.filter(|&(old, new)| self.link(old, new)));
        }
    }

    /// A function's entry stays its entry.
    fn link_entry_blocks(&mut self, linked: &mut Vec<(Ix, Ix)>) {
        for (old, new) in linked.clone() {
            let entry = |side: Side, function| {
                let tree = &self.trees[side];
                tree.children(function)
                    .find(|&child| tree[child].class == Class::Block)
            };
            let entries = entry(OLD, old).zip(entry(NEW, new));
            if let Some((old, new)) = entries.filter(|&(entry, new)| {
                // Code without a header line is an excerpt, which may start anywhere.
                !(entry == old + 1 && self.are_other_blocks(entry, new)) && self.link(entry, new)
            }) {
                self.known.insert(old);
                linked.push((old, new));
            }
        }
    }

    /// Variables keep their numbers as long as none is removed, which shows in that every one is still declared.
    fn pair_declarations(&mut self) {
        let sides = self.sides();
        let [olds, news] = self.keyed(|side, at| {
            let tree = &self.trees[side];
            let binder = tree.binder(at)?;
            if tree[at].in_block
                || tree[at].line != at
                || sides.operation(side, at) != Operation::Declaration
            {
                return None;
            }
            let name = mix(hash(Some(sides.text(side, binder))), tree[at].form);
            Some(mix(name, self.pair_number(side, tree[at].scope)))
        });
        let pairs = align::unique(&olds, &news);
        if pairs.len() == olds.len() {
            self.known.extend(pairs.iter().map(|&(old, _)| old));
            self.pair_all(pairs);
        }
    }

    /// Where code is not in SSA form, blocks keep their numbers until a pass counts them off anew. That shows in that
    /// the last number is gone, or in that most blocks with one number differ.
    fn link_numbered_blocks(&mut self, linked: &mut Vec<(Ix, Ix)>) {
        let sides = self.sides();
        let [olds, news] = self.keyed(|side, at| {
            let node = &self.trees[side][at];
            let key = || {
                mix(
                    hash(Some(sides.text(side, at))),
                    self.pair_number(side, node.scope),
                )
            };
            (node.class == Class::Block).then(key)
        });
        let pairs = align::unique(&olds, &news);
        let alike = pairs
            .iter()
            .filter(|&&(old, new)| self.are_alike(old, new))
            .count();
        if pairs.len() == olds.len() && 2 * alike > pairs.len() {
            self.known.extend(pairs.iter().map(|&(old, _)| old));
            linked.extend(pairs.into_iter().filter(|&(old, new)| self.link(old, new)));
        }
    }

    /// Values and blocks that have the same name, if it is one that the compiler keeps.
    fn pair_names(&mut self) {
        let sides = self.sides();
        let [olds, news] = self.keyed(|side, at| {
            let node = &self.trees[side][at];
            if !matches!(node.class, Class::Binder | Class::Block) {
                return None;
            }
            let name = sides.text(side, at);
            // A let binding can leave its function, and its name is unique in the program.
            let is_local = node.in_block || node.class == Class::Block;
            let scope = if is_local {
                self.pair_number(side, node.scope)
            } else {
                0
            };
            let key = || mix(mix(hash(Some(name)), scope), node.class as u64);
            sides.semantics.is_stable(name).then(key)
        });
        // Inner code goes first, before what holds it can pair it by position.
        for (old, new) in align::unique(&olds, &news).into_iter().rev() {
            let [olds, news] = &self.trees;
            let owners = (olds[old].parent, news[new].parent);
            let is_statement = olds[old].class == Class::Binder
                && olds[owners.0].class == Class::Statement
                && news[owners.1].class == Class::Statement;
            let in_block = olds[old].in_block;
            if is_statement && self.may_share_name(owners.0, owners.1) {
                self.link(old, new);
                self.pair_for_good(owners.0, owners.1);
            } else if !(is_statement && in_block && self.sides().is_ssa()) {
                self.pair_for_good(old, new);
            }
        }
    }

    /// A compiler hands a value's name on to what replaces it. It also reuses the name of a deleted value anywhere.
    fn may_share_name(&self, old: Ix, new: Ix) -> bool {
        let (sides, [olds, news]) = (self.sides(), &self.trees);
        if !olds[old].in_block || olds[old].opcode == news[new].opcode {
            return true;
        }
        let has_fixed_place = |side, at| {
            matches!(
                sides.operation(side, at),
                Operation::Phi | Operation::Branch
            )
        };
        sides.is_ssa()
            && sides.text(OLD, olds[old].parent) == sides.text(NEW, news[new].parent)
            && !has_fixed_place(OLD, old)
            && !has_fixed_place(NEW, new)
    }

    /// A freed address is soon used again, so here the code must be the same too. An edited statement is found by its
    /// address later, among its siblings.
    fn pair_addresses(&mut self) {
        let [olds, news] =
            self.keyed(|side, at| Some(mix(self.address(side, at)?, self.trees[side][at].flow)));
        self.has_addresses = !olds.is_empty() && !news.is_empty();
        for (old, new) in align::unique(&olds, &news) {
            self.pair_for_good(old, new);
        }
    }

    pub(super) fn address(&self, side: Side, at: Ix) -> Option<u64> {
        let node = &self.trees[side][at];
        if node.class != Class::Statement || self.names != Names::Believed {
            return None;
        }
        self.sides().semantics.address(self.stores[side], node.id)
    }

    fn pair_for_good(&mut self, old: Ix, new: Ix) {
        self.pair(old, new);
        if self.trees[OLD][old].partner != NONE {
            self.known.insert(old);
        }
    }
}
