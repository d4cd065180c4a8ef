//! The constraints of the control-flow graph: a block has one terminator, and its phis agree with its edges.

use super::{Constraints, Topic};
use crate::diff::script::{Action, EditId};
use crate::diff::sides::Side;
use crate::diff::tree::{Class, Ix};
use crate::ir::{Naming, Operation};
use rustc_hash::FxHashSet;

impl Constraints<'_> {
    pub(super) fn follow_control_flow(&mut self) {
        let (sides, script) = (self.sides, self.script);
        // Each is an edit with the block that it concerns.
        let (mut edges, mut phis) = (Vec::new(), Vec::new());
        for (id, edit) in script.iter() {
            edit.nodes()
                .for_each(|(side, at)| self.unite_with_entry(id, side, at));
            if matches!(edit.action, Action::Redirect | Action::Annotate) {
                continue;
            }
            for (side, at) in edit.nodes() {
                let tree = &sides.trees[side];
                let line = tree[at].line;
                if tree[line].class == Class::Block && edit.action == Action::Update {
                    self.unite_with_branches(id, side, line);
                    phis.push((id, (side, line)));
                }
                if tree[line].class != Class::Statement || !tree[line].in_block {
                    continue;
                }
                let block = (side, tree[line].parent);
                if sides.operation(side, line) == Operation::Phi {
                    phis.push((id, block));
                    continue;
                }
                // A switch may have thousands of edited cases, and one of its edits speaks for all.
                let first = sides
                    .in_new(side, line)
                    .and_then(|line| script.line_update(line));
                if edit.action == Action::Update && first.is_some_and(|first| first != id) {
                    continue;
                }
                let is_edited =
                    |&at: &Ix| edit.action == Action::Move || sides.is_retargeted(side, at);
                let labels = tree
                    .parts(line)
                    .filter(|&at| tree[at].is_named() && tree[at].class == Class::Use);
                let targets = labels.filter(is_edited).map(|at| tree[at].target);
                edges.extend(
                    targets
                        .filter(|&to| tree[to].class == Class::Block)
                        .map(|to| (id, (side, to))),
                );
                if sides.operation(side, line) == Operation::Branch
                    || tree.labels(line).next().is_some()
                {
                    self.file(id, Topic::Exit, block);
                    if sides.semantics.naming() == Naming::Registers {
                        // Blocks fall through, so their order decides their branches.
                        self.join(id, Topic::Order, (side, tree[block.1].parent));
                    }
                    self.unite_with_receiver(id, side, line);
                }
            }
        }
        let blocks = |list: &[(EditId, (Side, Ix))]| -> FxHashSet<Ix> {
            list.iter()
                .map(|&(_, (side, block))| sides.identity(side, block))
                .collect()
        };
        let shared = &blocks(&edges) & &blocks(&phis);
        for (id, (side, block)) in edges.into_iter().chain(phis) {
            if shared.contains(&sides.identity(side, block)) {
                self.file(id, Topic::EntryBlock, (side, block));
            }
        }
    }

    /// A block's arguments change with the branches that pass them.
    fn unite_with_branches(&mut self, edit: EditId, side: Side, block: Ix) {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        if sides.is_ssa() {
            let lines = tree
                .uses(block)
                .filter_map(|at| sides.in_new(side, tree[at].line));
            for other in lines.filter_map(|line| self.script.line_update(line)) {
                self.unite(edit, other);
            }
        }
        self.unite_with_holder(edit, side, block);
    }

    /// What a function returns or a region yields changes with the types that the line above them states.
    fn unite_with_receiver(&mut self, edit: EditId, side: Side, terminator: Ix) {
        let tree = &self.sides.trees[side];
        if tree.labels(terminator).next().is_none() {
            self.unite_with_holder(edit, side, tree[terminator].parent);
        }
    }

    /// What a function returns changes with its entry block's arguments, one of which may now take the result.
    fn unite_with_entry(&mut self, edit: EditId, side: Side, at: Ix) {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let (line, is_block) = (tree[at].line, |&at: &Ix| tree[at].class == Class::Block);
        let block = tree[line].parent;
        if sides.is_ssa()
            && tree[line].in_block
            && tree[line].end == tree[block].end
            && tree.labels(line).next().is_none()
        {
            let entry = tree.children(tree[block].parent).find(is_block);
            let entry = entry.and_then(|entry| sides.in_new(side, entry));
            let update = entry.and_then(|entry| self.script.line_update(entry));
            self.unite(edit, update.unwrap_or(edit));
        }
    }

    fn unite_with_holder(&mut self, edit: EditId, side: Side, block: Ix) {
        let (sides, [_, news]) = (self.sides, self.sides.trees);
        let Some(holder) = sides.in_new(side, sides.trees[side][block].parent) else {
            return;
        };
        let header = (news[holder].class == Class::Function).then_some(holder + 1);
        for line in [Some(news[holder].line), header].into_iter().flatten() {
            self.unite(edit, self.script.line_update(line).unwrap_or(edit));
        }
    }
}
