//! Def-use edges as evidence for and against a pair of definitions.

use super::{Matcher, Names, SMALL};
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE, Tree};
use crate::ir::{Naming, Operation};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

impl Matcher<'_> {
    /// Where paired uses refer to definitions that are no pair, pairs those if that fits better. Says whether it did.
    pub(super) fn follow_uses(&mut self) -> bool {
        let (ballots, mut loyal) = self.count_votes();
        self.replacements.clear();
        let mut has_paired = false;
        // For a new definition, the votes of a like one that has no partner. They speak against its present partner.
        let mut claims = FxHashMap::default();
        for &(votes, old, new) in &ballots {
            let [olds, news] = &self.trees;
            if olds[old].is_unmatched() && !news[new].is_unmatched() && self.are_alike(old, new) {
                claims.entry(new).or_insert(votes);
            }
        }
        for (votes, old, new) in ballots {
            let [olds, news] = &self.trees;
            let (was, rival) = (olds[old].partner, news[new].partner);
            if olds[old].class != news[new].class || was == new {
                continue;
            }
            if self.is_first_half(old, new, &loyal) {
                self.relink(old, new);
                has_paired = true;
                continue;
            }
            let fit = |old: Ix, new: Ix| match old.max(new) {
                NONE => 0,
                _ => loyal[old as usize] + self.shared_operands(old, new).0,
            };
            let (shared, all_shared) = self.shared_operands(old, new);
            let claim = match rival {
                NONE => claims.get(&was).copied().unwrap_or(0),
                _ => 0,
            };
            if was == NONE && rival == NONE {
                let is_edited = olds[old].label != news[new].label
                    || !olds[old].in_block && !self.are_alike(old, new);
                if is_edited && self.signature(OLD, old) != self.signature(NEW, new) {
                    continue;
                }
                // Another instruction only stands in for this one.
                if !olds[old].in_block || olds[old].opcode == news[new].opcode {
                    self.replacements.entry(old).or_insert(new);
                }
                if olds[old].label != news[new].label && !all_shared {
                    continue;
                }
            } else if self.are_alike(old, new)
                && !(was != NONE && rival != NONE && self.is_declaration(old))
                && [old, rival]
                    .iter()
                    .all(|&at| at == NONE || self.may_unpair(at))
                && votes + claim + shared > fit(old, was).max(fit(rival, new))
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

    /// How many uses have gone from one definition to another that is not its partner, the most first. And for each
    /// old definition, how many have stayed with it.
    fn count_votes(&self) -> (Vec<(usize, Ix, Ix)>, Vec<usize>) {
        let [olds, news] = &self.trees;
        let mut votes = Vec::new();
        let mut loyal = vec![0; olds.len() as usize];
        for at in olds
            .all()
            .filter(|&at| olds[at].target != NONE && !olds[at].is_unmatched())
        {
            let (old, new) = (olds[at].target, news[olds[at].partner].target);
            let Some(source) = definition(olds, old) else {
                continue;
            };
            if new == olds[old].partner {
                loyal[source as usize] += 1;
            } else if let Some(other) = definition(news, new) {
                votes.push((source, other));
            }
        }
        votes.sort_unstable();
        let mut ballots: Vec<_> = votes
            .chunk_by(|a, b| a == b)
            .map(|votes| (votes.len(), votes[0].0, votes[0].1))
            .collect();
        ballots.sort_unstable_by_key(|&(votes, old, new)| {
            (
                Reverse(votes),
                olds.size(old).abs_diff(news.size(new)),
                old,
                new,
            )
        });
        (ballots, loyal)
    }

    /// When blocks merge or split, either half may have been paired with the whole. The half that the edges lead to
    /// is the better choice, since then neither they nor the block change places.
    fn is_first_half(&self, old: Ix, new: Ix, loyal: &[usize]) -> bool {
        let [olds, news] = &self.trees;
        let holder = match (olds[old].partner, news[new].partner) {
            (NONE, NONE) => return false,
            (NONE, rival) => rival,
            (_, NONE) => old,
            _ => return false,
        };
        let is_in_new = |child: Ix| {
            olds[child].is_item
                && !olds[child].is_unmatched()
                && news[olds[child].partner].parent == new
        };
        let is_code = |&child: &Ix| olds.labels(child).next().is_none();
        olds[old].class == Class::Block
            && loyal[holder as usize] == 0
            && !self.known.contains(&holder)
            && !self.are_other_blocks(old, new)
            && olds
                .children(old)
                .filter(is_code)
                .take(SMALL as usize)
                .any(is_in_new)
    }

    /// Pairs two blocks in place of their partners. What is in them keeps its own.
    fn relink(&mut self, old: Ix, new: Ix) {
        self.unlink(OLD, old);
        self.unlink(NEW, new);
        self.pair(old, new);
        self.known.insert(old);
    }

    /// Frees one node and its partner, if it has one.
    fn unlink(&mut self, side: Side, at: Ix) {
        let partner = std::mem::replace(&mut self.trees[side][at].partner, NONE);
        if partner != NONE {
            self.trees[1 - side][partner].partner = NONE;
            self.pairs -= 1;
        }
    }

    fn may_unpair(&self, old: Ix) -> bool {
        let tree = &self.trees[OLD];
        tree.size(old) <= SMALL && !(old..tree[old].end).any(|at| self.known.contains(&at))
    }

    /// Whether an old statement only declares a name. Passes drop and add those, but do not swap them.
    fn is_declaration(&self, old: Ix) -> bool {
        let tree = &self.trees[OLD];
        tree[old].class == Class::Statement && !tree[old].in_block && tree.size(old) == 2
    }

    /// How many of the first operands of two definitions are partners, and whether there are some and no others.
    fn shared_operands(&self, old: Ix, new: Ix) -> (usize, bool) {
        let [olds, news] = [(OLD, old), (NEW, new)].map(|(side, top)| {
            let tree = &self.trees[side];
            (top..tree[top].end.min(top + SMALL))
                .filter(|&at| tree[at].target != NONE)
                .map(move |at| self.pair_number(side, tree[at].target))
        });
        let pairs = olds.clone().zip(news.clone());
        let shared = pairs.filter(|&(old, new)| old == new && old != 0).count();
        (shared, shared > 0 && olds.eq(news))
    }

    /// Parts instructions that only look alike. One that goes and one that comes is then the true account.
    pub(super) fn drop_unsupported_pairs(&mut self) {
        if self.sides().semantics.naming() == Naming::Variables {
            self.drop_unsupported_blocks();
        }
        // Users go first, since a definition may have no other support.
        for old in self.trees[OLD].all().rev() {
            let node = &self.trees[OLD][old];
            if node.class == Class::Statement
                && node.in_block
                && !node.is_unmatched()
                && !self.is_supported(old, node.partner)
                && self.may_unpair(old)
            {
                self.unpair(old);
            }
        }
    }

    /// Parts blocks that share no more than a number or a place: no edge leads to both, and the code has gone elsewhere.
    /// Or else a block that is merged into another would read as code that is hoisted out of it.
    fn drop_unsupported_blocks(&mut self) {
        let (sides, olds) = (self.sides(), &self.trees[OLD]);
        let is_unsupported = |&block: &Ix| {
            if olds[block].class != Class::Block || olds[block].is_unmatched() {
                return false;
            }
            let mut code = olds.children(block).filter(|&at| {
                !olds[at].is_unmatched()
                    && !sides.is_bookkeeping(OLD, at)
                    && sides.operation(OLD, at) != Operation::Branch
            });
            let has_left = |at: Ix| sides.changes_parent(OLD, at);
            olds.uses(block).next().is_some()
                && olds.uses(block).all(|at| sides.is_retargeted(OLD, at))
                && code.next().is_some_and(has_left)
                && code.all(has_left)
        };
        let blocks: Vec<Ix> = olds.all().filter(is_unsupported).collect();
        for block in blocks {
            let olds = &self.trees[OLD];
            let stays =
                |&at: &Ix| !olds[at].is_unmatched() && !self.sides().changes_parent(OLD, at);
            let rest: Vec<Ix> = olds.children(block).filter(stays).collect();
            rest.into_iter().for_each(|at| self.unpair(at));
            self.unlink(OLD, block);
        }
    }

    fn is_supported(&self, old: Ix, new: Ix) -> bool {
        let (sides, olds) = (self.sides(), &self.trees[OLD]);
        let stays = !sides.changes_parent(OLD, old);
        let is_alike = self.are_alike(old, new);
        let is_loyal = |at: &Ix| !sides.is_retargeted(OLD, *at);
        let mut uses = olds.parts(old).filter(|&at| olds[at].target != NONE);
        if stays && is_alike && uses.clone().all(|at| is_loyal(&at)) {
            return true;
        }
        if sides.callee(OLD, old) != sides.callee(NEW, new) {
            return false;
        }
        if !stays
            && self.names == Names::Believed
            && sides.stable_name(OLD, old) != sides.stable_name(NEW, new)
        {
            return false;
        }
        let users = || {
            olds.binder(old)
                .into_iter()
                .flat_map(|binder| olds.uses(binder))
        };
        if !is_alike && sides.operation(OLD, old) == Operation::Constant {
            return stays && users().all(|at| is_loyal(&at));
        }
        let has_same_operands = uses.all(|at| is_loyal(&at));
        let goes_with_block = sides.follows_parent(OLD, old);
        let is_dead_slot =
            |at: Ix| olds[at].is_unmatched() && sides.operation(OLD, at) == Operation::Slot;
        let is_stranded = match sides.operation(OLD, old) {
            Operation::Phi => !stays && !goes_with_block,
            // What reads or writes a slot goes with it.
            Operation::Load => olds.operands(old).any(is_dead_slot),
            Operation::Effect => olds.binder(old).is_none() && olds.operands(old).any(is_dead_slot),
            _ => false,
        };
        if is_stranded {
            false
        } else if users().any(|at| is_loyal(&at)) {
            stays || is_alike || has_same_operands || goes_with_block
        } else if users().next().is_some() {
            // A side effect in the same place speaks for itself.
            has_same_operands && (is_alike || !sides.is_ssa())
                || stays && sides.operation(OLD, old) == Operation::Call
        } else {
            let is_branch = sides.operation(OLD, old) == Operation::Branch;
            stays || has_same_operands || goes_with_block && (is_alike || is_branch)
        }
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
