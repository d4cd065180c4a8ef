//! The edit script: the smallest edits that lead from the old tree to the new one, in no order yet.

use super::align;
use super::sides::{NEW, OLD, Side, Sides};
use super::tree::{Class, Ix, NONE, same_label, some};
use crate::ir::Operation;
use rustc_hash::FxHashMap;

/// An index in [`Script::edits`], or [`NONE`].
pub(super) type EditId = u32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    /// A fresh item comes, with its parts.
    Insert,
    /// A dead item goes, with its parts.
    Delete,
    /// An item goes elsewhere, with what is below it.
    Move,
    /// A node gets another label, target or parts.
    Update,
    /// A use goes over to what replaces its definition everywhere. Its line means the same as before.
    Redirect,
    /// Only a node's flags change.
    Annotate,
}

#[derive(Clone, Copy)]
pub(super) struct Edit {
    pub action: Action,
    /// Its node on each side, or [`NONE`].
    pub at: [Ix; 2],
    /// About where it is in the new text.
    pub position: Ix,
}

impl Edit {
    /// Its node in the new tree or, for a deletion, in the old one.
    pub fn node(&self) -> (Side, Ix) {
        some(self.at[NEW]).map_or((OLD, self.at[OLD]), |at| (NEW, at))
    }

    /// Its node on each side that has one.
    pub fn nodes(&self) -> impl Iterator<Item = (Side, Ix)> + use<> {
        self.at
            .into_iter()
            .enumerate()
            .filter(|&(_, at)| at != NONE)
    }
}

pub(super) struct Script {
    pub edits: Vec<Edit>,
    /// For each node, the edit that removes, makes or changes it.
    owners: [Vec<EditId>; 2],
    /// For each new node, the edit that puts it in its place, unless it stays where it is.
    placers: Vec<EditId>,
    /// For each new node that does not stay, the nearest sibling before it that does.
    anchors: FxHashMap<Ix, Ix>,
    /// For each new line that means something else than its partner, one of the updates in it.
    updated_lines: FxHashMap<Ix, EditId>,
}

impl Script {
    pub fn new(sides: Sides) -> Script {
        let mut script = Script {
            edits: Vec::new(),
            owners: [OLD, NEW].map(|side| vec![NONE; sides.trees[side].len() as usize]),
            placers: vec![NONE; sides.trees[NEW].len() as usize],
            anchors: FxHashMap::default(),
            updated_lines: FxHashMap::default(),
        };
        script.walk_new(sides);
        script.walk_old(sides);
        script.find_redirects(sides);
        // The old store is about to change, so it is asked now.
        for (side, at) in script.edits.iter().flat_map(Edit::nodes) {
            sides.operation(side, at);
        }
        script
    }

    #[inline]
    pub fn owner(&self, side: Side, at: Ix) -> Option<EditId> {
        some(self.owners[side][at as usize])
    }

    #[inline]
    pub fn placer(&self, new: Ix) -> Option<EditId> {
        some(self.placers[new as usize])
    }

    pub fn anchor(&self, new: Ix) -> Option<Ix> {
        self.anchors.get(&new).copied()
    }

    /// An update that changes what a line means.
    pub fn line_update(&self, new_line: Ix) -> Option<EditId> {
        self.updated_lines.get(&new_line).copied()
    }

    pub fn action(&self, edit: EditId) -> Action {
        self.edits[edit as usize].action
    }

    pub fn iter(&self) -> impl Iterator<Item = (EditId, Edit)> + '_ {
        (0..).zip(self.edits.iter().copied())
    }

    fn push(&mut self, action: Action, at: [Ix; 2], position: Ix) -> EditId {
        self.edits.push(Edit {
            action,
            at,
            position,
        });
        self.edits.len() as EditId - 1
    }

    fn walk_new(&mut self, sides: Sides) {
        let [olds, news] = sides.trees;
        let mut stays = vec![false; news.len() as usize];
        stays[0] = true;
        for at in news.all() {
            let (node, index) = (&news[at], at as usize);
            if !stays[index] {
                self.placers[index] = match (node.is_item, node.is_unmatched()) {
                    (true, true) => self.push(Action::Insert, [NONE, at], at),
                    (true, false) => self.push(Action::Move, [node.partner, at], at),
                    (false, _) => self.owners[NEW][node.parent as usize],
                };
            }
            if node.is_unmatched() {
                self.owners[NEW][index] = self.placers[index];
                continue;
            }
            let has_same_parts = self.keep_children(sides, at, &mut stays);
            let action = if !has_same_parts || sides.is_retargeted(NEW, at) {
                Action::Update
            } else if same_label(
                sides.stores[OLD],
                &olds[node.partner],
                sides.stores[NEW],
                node,
            ) {
                continue;
            } else if differs_in_flags(sides, at) {
                Action::Annotate
            } else {
                Action::Update
            };
            let edit = self.push(action, [node.partner, at], at);
            (
                self.owners[OLD][node.partner as usize],
                self.owners[NEW][index],
            ) = (edit, edit);
        }
    }

    fn walk_old(&mut self, sides: Sides) {
        let (olds, mut position) = (&sides.trees[OLD], 0);
        for at in olds.all() {
            let node = &olds[at];
            if !node.is_unmatched() {
                position = node.partner;
            } else if node.is_item {
                self.owners[OLD][at as usize] = self.push(Action::Delete, [at, NONE], position);
            } else {
                self.owners[OLD][at as usize] = self.owners[OLD][node.parent as usize];
            }
        }
    }

    /// Marks the children of a paired node that need not move, and says whether those include all parts of both.
    fn keep_children(&mut self, sides: Sides, at: Ix, stays: &mut [bool]) -> bool {
        let [olds, news] = sides.trees;
        let was = news[at].partner;
        let partners = olds.children(was).map(|child| olds[child].partner);
        if partners.clone().eq(news.children(at)) {
            news.children(at)
                .for_each(|child| stays[child as usize] = true);
            return true;
        }
        let is_here = |&child: &Ix| child != NONE && news[child].parent == at;
        let mut kept: Vec<Ix> = partners.filter(is_here).collect();
        if !kept.is_sorted() {
            let heaviest = align::heaviest_increasing(&kept, |index| move_cost(sides, kept[index]));
            kept = heaviest.into_iter().map(|index| kept[index]).collect();
        }
        kept.iter().for_each(|&child| stays[child as usize] = true);
        let (mut anchor, mut has_same_parts) = (None, true);
        for child in news.children(at) {
            if stays[child as usize] {
                anchor = Some(child);
            } else {
                self.anchors.extend(anchor.map(|anchor| (child, anchor)));
                has_same_parts &= news[child].is_item;
            }
        }
        let is_kept = |new: Ix| is_here(&new) && stays[new as usize];
        has_same_parts
            && olds
                .children(was)
                .all(|child| olds[child].is_item || is_kept(olds[child].partner))
    }

    /// Sets apart the updates that only follow a replaced definition, on lines where nothing else changes.
    fn find_redirects(&mut self, sides: Sides) {
        let news = &sides.trees[NEW];
        let mut replaced = FxHashMap::default();
        let mut redirects = Vec::new();
        for (id, edit) in (0..).zip(&self.edits) {
            if edit.action != Action::Update {
                continue;
            }
            if sides.is_ssa() && is_redirect(sides, edit.at, &mut replaced) {
                redirects.push(id);
            } else {
                self.updated_lines
                    .entry(news[edit.at[NEW]].line)
                    .or_insert(id);
            }
        }
        for id in redirects {
            let edit = &mut self.edits[id as usize];
            if !self.updated_lines.contains_key(&news[edit.at[NEW]].line) {
                edit.action = Action::Redirect;
            }
        }
    }
}

/// How unlikely a node is to be the one that moved. On a tie, a pure instruction is reported as moved, not the store
/// that it passes.
fn move_cost(sides: Sides, at: Ix) -> u64 {
    let node = &sides.trees[NEW][at];
    // A function's entry is its first block, and only a header may stand before that.
    let first = sides.trees[NEW]
        .children(node.parent)
        .take(2)
        .find(|&at| sides.trees[NEW][at].class == Class::Block);
    let is_entry = first == Some(at);
    match sides.operation(NEW, at) {
        _ if !node.is_item || is_entry => 1 << 32,
        Operation::Branch => 1 << 24,
        _ if sides.is_bookkeeping(NEW, at) => 1,
        operation if operation.is_removable() => 1000,
        _ => 1001,
    }
}

/// Whether a paired node says what it said, but for flags.
pub(super) fn differs_in_flags(sides: Sides, new: Ix) -> bool {
    let [olds, news] = sides.trees;
    let old = news[new].partner;
    sides.stores[OLD].kind(olds[old].id) == sides.stores[NEW].kind(news[new].id)
        && olds[old].is_named() == news[new].is_named()
        && (news[new].is_named() || sides.text(OLD, old) == sides.text(NEW, new))
        && sides.without_flags(OLD, old) == sides.without_flags(NEW, new)
}

fn is_redirect(sides: Sides, [old, new]: [Ix; 2], replaced: &mut FxHashMap<Ix, bool>) -> bool {
    let [olds, news] = sides.trees;
    let (from, to) = (olds[old].target, news[new].target);
    if from == NONE || to == NONE || olds[old].form != news[new].form || olds.size(old) > 1 {
        return false;
    }
    if news[to].class == Class::Block {
        // A phi follows a predecessor that is merged or split.
        return sides.operation(NEW, new) == Operation::Phi
            && (olds[from].is_unmatched() || news[to].is_unmatched());
    }
    let is_forwarded = || news[to].is_unmatched() && sides.forwarded(NEW, news[to].line).is_some();
    if olds[from].is_unmatched() {
        *replaced
            .entry(from)
            .or_insert_with(|| is_replaced_everywhere(sides, from, to))
    } else {
        is_forwarded()
    }
}

/// Whether the evidence says that the dead value `from` equals `to`.
fn is_replaced_everywhere(sides: Sides, from: Ix, to: Ix) -> bool {
    let [olds, news] = sides.trees;
    let survives = |&at: &Ix| !olds[olds[at].line].is_unmatched() && !sides.is_bookkeeping(OLD, at);
    let mut uses = olds.uses(from).filter(survives);
    if !uses
        .clone()
        .all(|at| !olds[at].is_unmatched() && news[olds[at].partner].target == to)
    {
        return false;
    }
    let is_alike = olds[olds[from].line].form == news[news[to].line].form;
    match sides.operation(OLD, from) {
        Operation::Constant => {
            is_alike
                || news[to].is_unmatched()
                    && olds[olds[from].line].opcode != news[news[to].line].opcode
        }
        // With one user, it may be the user that was rewritten: `(x + 1) + 2` does not say that `x + 1` is `x`.
        Operation::Pure | Operation::Select => {
            is_alike || news[to].is_unmatched() || uses.nth(1).is_some()
        }
        _ => true,
    }
}
