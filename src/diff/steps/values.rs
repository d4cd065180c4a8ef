//! The constraints that def-use edges give: no use without its definition, and no value with the wrong meaning.

use super::Constraints;
use crate::diff::script::{Action, Edit, EditId};
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE, some};
use crate::ir::Operation;
use rustc_hash::{FxHashMap, FxHashSet};

/// How far a chain of address computations, or of one associative operation, is followed.
const CHAIN: usize = 16;

/// What an update may have done to the value of its line.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Revaluation {
    /// Another opcode takes the same operands, as in a lowering.
    Translated,
    /// It may be another value, for which a user makes up: an inverted predicate, a negated divisor.
    Edited,
    /// It has another type, so no user can wait.
    Retyped,
}

impl Constraints<'_> {
    pub(super) fn follow_values(&mut self) {
        let revalued = self.revalued_lines();
        let sides = self.sides;
        for side in [OLD, NEW] {
            let tree = &sides.trees[side];
            for at in tree.all().filter(|&at| tree[at].target != NONE) {
                let edit = self.script.owner(side, at);
                match edit {
                    Some(edit) if sides.is_retargeted(side, at) => self.changed_use(side, at, edit),
                    _ if side == NEW => self.kept_use(at),
                    _ => {}
                }
            }
        }
        self.unite_indirect_accesses();
        for (&line, &(edit, revaluation)) in &revalued {
            self.unite_with_users(line, edit, revaluation, &revalued);
        }
    }

    /// A use that `edit` makes on the new side, or drops on the old one.
    fn changed_use(&mut self, side: Side, at: Ix, edit: EditId) {
        let tree = &self.sides.trees[side];
        let target = tree[at].target;
        let in_order = |other| {
            if side == NEW {
                (other, edit)
            } else {
                (edit, other)
            }
        };
        if tree[target].is_unmatched()
            && let Some(owner) = self.script.owner(side, target)
        {
            self.order.push(in_order(owner));
            if self.belongs_to_definition(side, at, edit) {
                self.unite(owner, edit);
            }
        } else if let Some((carrier, mover)) = self.carrier(side, target)
            && !tree.contains(carrier, at)
            && (side == NEW || !self.keeps_scope(OLD, carrier))
        {
            self.order.push(in_order(mover));
        }
        // A sequence ends in a variable from the moment that its binding arrives there.
        if side == NEW
            && tree[tree[at].parent].class == Class::Sequence
            && tree[tree[target].line].parent == tree[at].parent
        {
            self.unite(edit, self.script.placer(tree[target].line).unwrap_or(edit));
        }
        // Code that moves may leave the scope of what it used.
        if side == OLD
            && let Some((carrier, mover)) = self.carrier(OLD, at)
            && !tree.contains(carrier, target)
        {
            self.unite(mover, edit);
        }
    }

    /// A use that refers to the same definition on both sides. It matters if both of them move.
    fn kept_use(&mut self, at: Ix) {
        let news = &self.sides.trees[NEW];
        if let Some((_, user)) = self.carrier(NEW, at)
            && let Some((carrier, definition)) = self.carrier(NEW, news[at].target)
            && !news.contains(carrier, at)
        {
            if self.keeps_scope(NEW, carrier) {
                self.order.push((definition, user));
            } else {
                self.unite(definition, user);
            }
        }
    }

    /// Whether a definition that moves is sure to be in scope, from its new place, wherever it was before.
    fn keeps_scope(&self, side: Side, at: Ix) -> bool {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let new = sides.in_new(side, at).unwrap_or(at);
        if news[new].in_block {
            return sides.follows_parent(NEW, new);
        }
        let home = news
            .ancestors(news[new].parent)
            .take(CHAIN)
            .find(|&at| !news[at].is_unmatched());
        sides.changes_parent(NEW, new)
            && home.is_some_and(|home| olds.contains(news[home].partner, news[new].partner))
    }

    /// Whether a use comes or goes in the very step in which its fresh or dead definition does. If not, a shared
    /// constant or address would make one step of all the rewrites that use it.
    fn belongs_to_definition(&self, side: Side, at: Ix, edit: EditId) -> bool {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let (user, definition) = (tree[at].line, tree[tree[at].target].line);
        let operation = sides.operation(side, definition);
        let is_in_free_block =
            tree[definition].in_block && tree[tree[definition].parent].is_unmatched();
        if !operation.is_removable()
            || is_in_free_block
            || sides.operation(side, user) == Operation::Debug
        {
            return true;
        }
        let is_redirect = self.script.action(edit) == Action::Redirect;
        match (side, operation) {
            // One variable's loads may come to use the phi of another.
            (NEW, Operation::Phi) => {
                let olds = &sides.trees[OLD];
                let source = || olds[tree[at].partner].target;
                !(is_redirect
                    && olds[source()].is_unmatched()
                    && sides.operation(OLD, source()) == Operation::Load)
            }
            (NEW, _) => false,
            (_, Operation::Constant) => is_redirect,
            // A user that stays what it is has had the value folded into it.
            _ if !tree[user].is_unmatched() => {
                tree[user].opcode == sides.trees[NEW][tree[user].partner].opcode
            }
            _ => self.dead_slot(definition, &[Operation::Pure]).is_some(),
        }
    }

    /// The stack slot that goes, and from which an old statement's value is derived by these operations.
    fn dead_slot(&self, line: Ix, through: &[Operation]) -> Option<Ix> {
        let (sides, olds) = (self.sides, &self.sides.trees[OLD]);
        let base = |&line: &Ix| {
            let operand = olds.operands(line).next()?;
            (through.contains(&sides.operation(OLD, line)) && olds[operand].is_unmatched())
                .then_some(olds[operand].line)
        };
        std::iter::successors(Some(line), base)
            .take(CHAIN)
            .find(|&line| sides.operation(OLD, line) == Operation::Slot)
    }

    /// A slot's address may be kept in another slot. A load or a store through it then goes with those slots, since on
    /// its own it would pass for a dead one. So does a store that copies the address from slot to slot.
    fn unite_indirect_accesses(&mut self) {
        let (sides, script, olds) = (self.sides, self.script, &self.sides.trees[OLD]);
        let mut pointer_slots = FxHashSet::default();
        let accesses = script.iter().filter(|(_, edit)| {
            edit.action == Action::Delete
                && olds[edit.at[OLD]].in_block
                && matches!(
                    sides.operation(OLD, edit.at[OLD]),
                    Operation::Load | Operation::Effect
                )
        });
        // From the last to the first, so that a pointer's use is met before its copies.
        for (
            edit,
            Edit {
                at: [access, _], ..
            },
        ) in Vec::from_iter(accesses).into_iter().rev()
        {
            let slots = |through: &[Operation]| -> Vec<Ix> {
                let dead = olds.operands(access).filter(|&at| olds[at].is_unmatched());
                dead.filter_map(|at| self.dead_slot(olds[at].line, through))
                    .collect()
            };
            let direct = slots(&[Operation::Pure]);
            if direct.is_empty() || direct.iter().any(|slot| pointer_slots.contains(slot)) {
                for slot in slots(&[Operation::Pure, Operation::Load]) {
                    if !direct.contains(&slot) {
                        pointer_slots.insert(slot);
                        self.unite(edit, script.owner(OLD, slot).unwrap_or(edit));
                    }
                }
            }
        }
    }

    /// The updated instructions and block arguments whose values may not be what they were.
    fn revalued_lines(&self) -> FxHashMap<Ix, (EditId, Revaluation)> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let mut lines = FxHashMap::default();
        for (id, edit) in self.script.iter() {
            if edit.action != Action::Update || !sides.is_ssa() {
                continue;
            }
            let new = news[edit.at[NEW]].line;
            let old = news[new].partner;
            let is_header = news[new].class == Class::Statement
                && news[news[new].parent].class == Class::Function;
            if self.script.line_update(new) != Some(id) || old == NONE {
                continue;
            }
            let has_same_operands = || {
                olds.targets(old)
                    .map(|at| olds[at].partner)
                    .eq(news.targets(new))
            };
            let revaluation = if is_header || news[new].class == Class::Block {
                Revaluation::Retyped
            } else if !news[new].in_block {
                continue;
            } else if sides.result_type(OLD, old) != sides.result_type(NEW, new) {
                Revaluation::Retyped
            } else if olds[old].opcode == news[new].opcode {
                Revaluation::Edited
            } else if has_same_operands() {
                Revaluation::Translated
            } else {
                Revaluation::Edited
            };
            lines.insert(new, (id, revaluation));
        }
        lines
    }

    /// Unites the update of a line with the edits of its users, which may make up for it.
    fn unite_with_users(
        &mut self,
        line: Ix,
        edit: EditId,
        revaluation: Revaluation,
        revalued: &FxHashMap<Ix, (EditId, Revaluation)>,
    ) {
        let (sides, script) = (self.sides, self.script);
        let [olds, news] = sides.trees;
        let is_relabelled = olds[news[line].partner].label != news[line].label;
        let mut others = Vec::new();
        for (side, line) in [(OLD, news[line].partner), (NEW, line)] {
            let tree = &sides.trees[side];
            let is_changed = |at: Ix| {
                tree[line].class != Class::Block
                    || is_relabelled
                    || script.owner(side, at).is_some()
            };
            let binders = tree.parts(line).filter(|&at| {
                tree[at].class == Class::Binder && !tree[at].is_unmatched() && is_changed(at)
            });
            for at in binders.flat_map(|binder| tree.uses(binder)) {
                let user = self.last_of_chain(side, line, tree[at].line);
                if tree[user].is_unmatched() {
                    others.extend(script.owner(side, user));
                    continue;
                }
                let new = sides.in_new(side, user).unwrap_or(user);
                let is_translated =
                    matches!(revalued.get(&new), Some((_, Revaluation::Translated)));
                let feeds_back = || {
                    tree.operands(line)
                        .take(CHAIN)
                        .any(|operand| tree[operand].line == user)
                };
                match (revaluation, script.line_update(new)) {
                    (Revaluation::Retyped, update) => {
                        others.extend(update.or(script.owner(side, at)));
                        // A branch passes the new type on to the arguments of a block.
                        let receiver = some(tree[tree[at].parent].target);
                        others.extend(
                            receiver
                                .and_then(|block| script.line_update(sides.in_new(side, block)?)),
                        );
                    }
                    (Revaluation::Translated, _) if is_translated => {}
                    (_, Some(update)) => others.push(update),
                    // A user that notices nothing shows that the value is the same.
                    _ if script.owner(side, at).is_none()
                        && !sides.is_bookkeeping(side, user)
                        && !feeds_back() =>
                    {
                        return;
                    }
                    _ => {}
                }
            }
        }
        others.into_iter().for_each(|other| self.unite(edit, other));
    }

    /// Reassociation trades operands between two links of a chain, and the links between them look untouched.
    fn last_of_chain(&self, side: Side, start: Ix, user: Ix) -> Ix {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let next = |&link: &Ix| {
            let new = sides.in_new(side, link)?;
            if tree[link].is_unmatched()
                || tree[link].opcode != tree[start].opcode
                || self.script.line_update(new).is_some()
            {
                return None;
            }
            let mut uses = tree.uses(tree.binder(link)?);
            let next = tree[uses.next()?].line;
            (uses.next().is_none() && tree[next].opcode == tree[start].opcode).then_some(next)
        };
        std::iter::successors(Some(user), next)
            .take(CHAIN)
            .last()
            .unwrap_or(user)
    }
}
