//! The constraints that side effects give, which no def-use edge shows: none may be missing or doubled in between.

use super::{Constraints, Topic};
use crate::diff::script::{Action, EditId};
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE};
use crate::ir::{Naming, Operation};
use rustc_hash::FxHashSet;

/// A line that changes, among the neighbouring ones that make a hunk.
#[derive(Clone, Copy)]
struct HunkLine {
    edit: EditId,
    side: Side,
    at: Ix,
}

impl Constraints<'_> {
    pub(super) fn follow_effects(&mut self) {
        let (sides, script) = (self.sides, self.script);
        let parent = |(side, at): (Side, Ix)| {
            let tree = &sides.trees[side];
            let parent = tree[tree[at].line].parent;
            if parent == NONE || tree[parent].is_unmatched() {
                None
            } else {
                sides.in_new(side, parent)
            }
        };
        let mut parents: Vec<Ix> = script
            .edits
            .iter()
            .flat_map(|edit| edit.nodes())
            .filter_map(parent)
            .collect();
        parents.sort_unstable();
        parents.dedup();
        let mut unmatched = Vec::new();
        for parent in parents {
            self.walk_hunks(parent, &mut unmatched);
        }
        self.unite_displaced(&unmatched);
        self.unite_reorderings();
        self.unite_lifetimes();
    }

    /// Goes through the runs of changed children of a paired node, as a line diff would show them.
    fn walk_hunks(&mut self, parent: Ix, unmatched: &mut Vec<HunkLine>) {
        let (script, [olds, news]) = (self.script, self.sides.trees);
        let mut old_children = olds.children(news[parent].partner);
        let mut hunk = Vec::new();
        for child in news.children(parent).map(Some).chain([None]) {
            if let Some(at) = child
                && let Some(edit) = script.placer(at)
            {
                hunk.push(HunkLine {
                    edit,
                    side: NEW,
                    at,
                });
                continue;
            }
            let partner = child.map(|child| news[child].partner);
            for at in old_children.by_ref().take_while(|&at| Some(at) != partner) {
                let edit = if olds[at].is_unmatched() {
                    script.owner(OLD, at)
                } else {
                    script.placer(olds[at].partner)
                };
                hunk.extend(edit.map(|edit| HunkLine {
                    edit,
                    side: OLD,
                    at,
                }));
            }
            match child.and_then(|at| Some((script.line_update(at)?, at))) {
                Some((edit, at)) => hunk.push(HunkLine {
                    edit,
                    side: OLD,
                    at: news[at].partner,
                }),
                None if hunk.is_empty() => {}
                None => self.unite_hunk(&std::mem::take(&mut hunk), unmatched),
            }
        }
    }

    /// New side effects stand for the old ones that were in their place, as a callee's do for the call.
    fn unite_hunk(&mut self, hunk: &[HunkLine], unmatched: &mut Vec<HunkLine>) {
        let sides = self.sides;
        let is_code = |line: &&HunkLine| {
            let node = &sides.trees[line.side][line.at];
            node.line == line.at
                && !matches!(node.class, Class::Function | Class::Block)
                && node.parent != 0
        };
        let (notes, code): (Vec<HunkLine>, Vec<HunkLine>) = hunk
            .iter()
            .filter(is_code)
            .partition(|line| sides.is_bookkeeping(line.side, line.at));
        // Declarations and markers with a variable go with that variable. The rest are one step for each run.
        let is_loose = |line: &&HunkLine| {
            let tree = &sides.trees[line.side];
            tree.operands(line.at).all(|at| {
                !tree[at].is_unmatched() && sides.operation(line.side, line.at) == Operation::Debug
            }) && tree
                .binder(line.at)
                .is_none_or(|binder| tree.uses(binder).next().is_none())
        };
        self.unite_all(
            &notes
                .iter()
                .filter(is_loose)
                .map(|line| line.edit)
                .collect::<Vec<_>>(),
        );
        // Registers tie neighbours together in ways that the tree does not show.
        if sides.semantics.naming() == Naming::Registers {
            self.unite_all(&code.iter().map(|line| line.edit).collect::<Vec<_>>());
            let is_last = |line: &&HunkLine| sides.trees[line.side].is_last(line.at);
            return unmatched.extend(code.iter().filter(is_last));
        }
        let effects: Vec<HunkLine> = code
            .into_iter()
            .filter(|line| self.has_effect(line))
            .collect();
        let is_exchange = |side| effects.iter().any(|line| line.side == side);
        if is_exchange(NEW) {
            self.unite_all(&effects.iter().map(|line| line.edit).collect::<Vec<_>>());
        }
        if !(is_exchange(OLD) && is_exchange(NEW)) {
            unmatched.extend(effects);
        }
    }

    fn has_effect(&self, &HunkLine { edit, side, at }: &HunkLine) -> bool {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let is_used = || {
            tree.binder(at)
                .is_some_and(|binder| tree.uses(binder).next().is_some())
        };
        match sides.operation(side, at) {
            // The rest of a block moves to make room for new blocks, which may hold the effects.
            _ if self.script.action(edit) == Action::Move => {
                side == NEW && sides.operation(side, at) == Operation::Branch
            }
            Operation::Slot | Operation::Ownership => false,
            // Nothing else would bring a value that nobody uses.
            operation if operation.is_removable() => side == NEW && !is_used(),
            _ => true,
        }
    }

    /// A store that goes in one place and one that comes in another are likely to be one store that was sunk.
    fn unite_displaced(&mut self, unmatched: &[HunkLine]) {
        let sides = self.sides;
        let key = |line: &HunkLine| {
            let node = &sides.trees[line.side][line.at];
            (node.in_block
                && node.is_unmatched()
                && sides.operation(line.side, line.at) != Operation::Branch)
                .then(|| (node.opcode, sides.identity(line.side, node.scope)))
        };
        let keys = |side| -> FxHashSet<_> {
            unmatched
                .iter()
                .filter(|line| line.side == side)
                .filter_map(key)
                .collect()
        };
        let shared = &keys(OLD) & &keys(NEW);
        for line in unmatched {
            // Where a block now ends otherwise, code is likely to be copied along the changed edge.
            self.join(
                line.edit,
                Topic::Exit,
                (line.side, sides.trees[line.side][line.at].parent),
            );
            if let Some((opcode, _)) = key(line).filter(|key| shared.contains(key)) {
                let scope = sides.trees[line.side][line.at].scope;
                self.file(line.edit, Topic::Effect(opcode), (line.side, scope));
            }
        }
    }

    /// Half of a new schedule need not be a valid one.
    fn unite_reorderings(&mut self) {
        let (sides, news) = (self.sides, &self.sides.trees[NEW]);
        for (id, edit) in self
            .script
            .iter()
            .filter(|(_, edit)| edit.action == Action::Move)
        {
            let at = edit.at[NEW];
            let operation = sides.operation(NEW, at);
            if news[at].in_block
                && !sides.changes_parent(NEW, at)
                && !sides.is_bookkeeping(NEW, at)
                && (operation == Operation::Load || !operation.is_removable())
            {
                self.file(id, Topic::Order, (NEW, news[at].parent));
            }
        }
    }

    /// A value's retains and releases change together, and a variable's assignments change with its reads.
    fn unite_lifetimes(&mut self) {
        let (sides, script) = (self.sides, self.script);
        let has_variables = sides.semantics.naming() == Naming::Variables;
        let mut subjects = FxHashSet::default();
        let mut uses = Vec::new();
        for side in [OLD, NEW] {
            let tree = &sides.trees[side];
            for at in tree.all().filter(|&at| tree[at].target != NONE) {
                let target = tree[at].target;
                let edit = match script.owner(side, at) {
                    Some(edit) if sides.is_retargeted(side, at) => edit,
                    _ => continue,
                };
                if tree[target].class != Class::Binder || tree[target].is_unmatched() {
                    continue;
                }
                let line = tree[at].line;
                let operation = sides.operation(side, line);
                let is_assignment = has_variables && at == line + 1 && tree[line].is_unmatched();
                let is_marker = matches!(operation, Operation::Ownership | Operation::Liveness);
                if operation == Operation::Ownership
                    || is_assignment && !is_marker && operation != Operation::Debug
                {
                    subjects.insert(sides.identity(side, target));
                }
                uses.push((edit, side, target, is_marker));
            }
        }
        for (edit, side, target, is_marker) in uses {
            if is_marker || subjects.contains(&sides.identity(side, target)) {
                self.file(edit, Topic::Lifetime, (side, target));
            }
        }
    }
}
