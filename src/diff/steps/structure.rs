//! The constraints that keep every state a tree that prints.

use super::{Constraints, Topic};
use crate::diff::script::Action;
use crate::diff::sides::{NEW, OLD};
use crate::diff::tree::{Class, Ix};
use crate::ir::{Naming, Operation};

impl Constraints<'_> {
    pub(super) fn follow_structure(&mut self) {
        self.unite_with_parents();
        self.unite_lines();
        self.keep_containers_filled();
        self.unite_layouts();
    }

    /// What is in fresh code comes with it, what is in dead code goes with it, and no node ever lacks a part.
    fn unite_with_parents(&mut self) {
        let (script, trees) = (self.script, self.sides.trees);
        for (id, edit) in script.iter() {
            for (side, at) in edit.nodes().filter(|&(_, at)| at != 0) {
                let parent = trees[side][at].parent;
                let is_placed =
                    matches!(edit.action, Action::Insert | Action::Delete | Action::Move);
                if is_placed && trees[side][parent].is_unmatched() {
                    self.unite(id, script.owner(side, parent).unwrap_or(id));
                }
                // Code is edited where it ends up. This also keeps a node from being put below itself.
                if side == NEW
                    && let Some((_, mover)) = self.carrier(NEW, if is_placed { parent } else { at })
                {
                    self.order.push((mover, id));
                }
            }
        }
        let [olds, news] = trees;
        for at in news
            .all()
            .filter(|&at| !news[at].is_item && !news[at].is_unmatched())
        {
            if let Some(placer) = script.placer(at) {
                let source = olds[news[at].partner].parent;
                self.unite(placer, script.owner(OLD, source).unwrap_or(placer));
            }
        }
    }

    /// A line changes once. An instruction that moves makes all its changes as it does.
    fn unite_lines(&mut self) {
        let (script, news) = (self.script, &self.sides.trees[NEW]);
        for (id, edit) in script.iter() {
            if matches!(
                edit.action,
                Action::Update | Action::Redirect | Action::Annotate
            ) {
                let line = news[edit.at[NEW]].line;
                self.unite(id, script.line_update(line).unwrap_or(id));
                if news[line].in_block && news[line].class == Class::Statement {
                    self.unite(id, script.placer(line).unwrap_or(id));
                }
            }
        }
    }

    /// A sequence or a region that keeps none of its items must not be empty in between.
    fn keep_containers_filled(&mut self) {
        let (script, sides) = (self.script, self.sides);
        let [olds, news] = sides.trees;
        let is_container =
            |at: Ix| at != 0 && matches!(news[at].class, Class::Sequence | Class::Scope);
        for at in news
            .all()
            .filter(|&at| is_container(at) && !news[at].is_unmatched())
        {
            let mut items = news.children(at).filter(|&child| news[child].is_item);
            if items.clone().any(|item| script.placer(item).is_none()) {
                continue;
            }
            let last = olds
                .children(news[at].partner)
                .filter(|&child| olds[child].is_item)
                .last();
            let leaves = last.and_then(|last| match sides.in_new(OLD, last) {
                Some(new) => script.placer(new),
                None => script.owner(OLD, last),
            });
            self.order.extend(
                items
                    .next()
                    .and_then(|first| script.placer(first))
                    .zip(leaves),
            );
        }
    }

    /// The order of a function's blocks is one decision, as is that of constants.
    fn unite_layouts(&mut self) {
        let (script, sides, news) = (self.script, self.sides, &self.sides.trees[NEW]);
        let falls_through = sides.semantics.naming() == Naming::Registers;
        for (id, edit) in script
            .iter()
            .filter(|(_, edit)| edit.action == Action::Move)
        {
            let block = edit.at[NEW];
            let is_pooled = news[block].parent == 0
                || news[block].in_block && !sides.changes_parent(NEW, block);
            if is_pooled && sides.operation(NEW, block) == Operation::Constant {
                self.file(id, Topic::Order, (NEW, news[block].parent));
            } else if news[block].class == Class::Block {
                self.file(id, Topic::Exit, (NEW, block));
                if falls_through || !self.has_new_exit(block) {
                    self.file(id, Topic::Order, (NEW, news[block].parent));
                }
            }
        }
    }

    fn has_new_exit(&self, block: Ix) -> bool {
        let last = self.sides.trees[NEW].children(block).last();
        last.is_some_and(|last| {
            self.script
                .placer(last)
                .or(self.script.line_update(last))
                .is_some()
        })
    }
}
