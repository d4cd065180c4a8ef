//! Putting nodes into the tree and taking them out, with account kept of the gaps that this leaves.

use super::Editor;
use crate::diff::tree::{Class, Ix, NONE};
use crate::ir::{Build, ChangeKind, InsertPoint, NodeId, Stop, Sym};

impl Editor<'_, '_> {
    /// Whether an old node is still in the tree, and holds nothing that survives.
    pub(super) fn is_dead(&self, top: Ix) -> bool {
        let is_empty = || self.remains(top).iter().all(|&at| self.old[at].is_free());
        self.old[top].is_free() && !self.fates[top as usize].has_left && is_empty()
    }

    /// What is still under an old node, without what is under the survivors.
    fn remains(&self, top: Ix) -> Vec<Ix> {
        let (mut found, mut at) = (Vec::new(), top);
        while at < self.old[top].end {
            let has_left = self.fates[at as usize].has_left;
            found.extend((!has_left).then_some(at));
            at = if has_left || !self.old[at].is_free() {
                self.old[at].end
            } else {
                at + 1
            };
        }
        found
    }

    /// Puts a new node at a spot: its partner if it has one, else a copy, into which the partners below it move.
    pub(super) fn place(&mut self, top: Ix, spot: InsertPoint) -> NodeId {
        let (new, mut at) = (self.new, top);
        while at < new[top].end {
            let spot = if at == top {
                spot
            } else {
                InsertPoint::Last(self.made(new[at].parent))
            };
            let node = self
                .id(at)
                .unwrap_or_else(|| self.rw.make(self.new_ir.kind(new[at].id), Sym::EMPTY));
            self.placed[at as usize] = Some(node);
            if new[at].is_free() {
                self.rw.put(node, spot);
                self.fill(at, node);
                for user in self.forward.remove(&at).unwrap_or_default() {
                    self.rw.link(user, node);
                }
                at += 1;
            } else {
                self.fetch(at, top, spot);
                at = new[at].end;
            }
        }
        self.made(top)
    }

    /// Moves the partner of `at`, which is `top` or is wrapped in it.
    fn fetch(&mut self, at: Ix, top: Ix, spot: InsertPoint) {
        let (old, new, was) = (self.old, self.new, self.new[at].partner);
        let (node, source) = (old[was].id, old[was].parent);
        let home = new[new[top].parent].partner;
        let is_wrapped = at != top && new[top].class != Class::Block && source == home;
        let is_unwrapped = !old[was].is_item
            && self
                .graves
                .get(&source)
                .is_some_and(|&grave| old[grave].parent == home);
        if !is_wrapped && !is_unwrapped {
            self.rw.state(ChangeKind::Moved, node);
        }
        self.rw.put(node, spot);
        self.fates[was as usize].has_left = true;
        if std::mem::take(&mut self.fates[was as usize].is_stranded) {
            self.debts -= 1;
            return;
        }
        // A dead sequence goes with its last item.
        let is_emptied = || {
            old[source].class == Class::Sequence
                && self.rw.first(old[source].id) == self.rw.last(old[source].id)
        };
        match self.graves.get(&source).copied() {
            Some(_) if old[was].is_item && !is_emptied() => {}
            Some(grave) if old[grave].is_item => {
                self.evict(grave);
                self.rw.state(ChangeKind::Removed, old[grave].id);
            }
            Some(grave) => self.leave_hole(old[grave].parent),
            None if old[was].is_item => {}
            None => self.leave_hole(source),
        }
    }

    fn leave_hole(&mut self, at: Ix) {
        if !std::mem::replace(&mut self.fates[at as usize].has_hole, true) {
            self.debts += 1;
            self.holes.push(at);
        }
    }

    /// Edits the nodes that have lost a part at once, so that the step can close before the walk enters what moved.
    pub(super) fn mend_holes(&mut self, walked: Ix) -> Result<(), Stop> {
        while let Some(was) = self.holes.pop() {
            let at = self.old[was].partner;
            if self.fates[was as usize].has_hole
                && at != NONE
                && at > walked
                && self.is_self_contained(at)
            {
                self.keep_children(at);
                self.edit(at)?;
                self.fates[was as usize].is_mended = true;
            }
        }
        Ok(())
    }

    /// Whether a paired node's new parts need nothing from outside it, which could still be above it.
    fn is_self_contained(&self, top: Ix) -> bool {
        let (new, was) = (self.new, self.new[top].partner);
        let within = was..self.old[was].end;
        let is_below = |&at: &Ix| at < new[top].end;
        let next = |&at: &Ix| {
            Some(if new[at].is_free() {
                at + 1
            } else {
                new[at].end
            })
            .filter(is_below)
        };
        let mut touched = std::iter::successors(Some(top + 1).filter(is_below), next);
        self.id(self.lines[top as usize]).is_some()
            && touched.all(|at| {
                !new[at].is_item && (new[at].is_free() || within.contains(&new[at].partner))
            })
    }

    /// Takes an old node out of the tree. What is dead in it is discarded when the step closes.
    pub(super) fn evict(&mut self, top: Ix) {
        for at in self.remains(top) {
            if !self.old[at].is_free() {
                self.fates[at as usize].is_stranded = true;
                self.debts += 1;
                continue;
            }
            self.fates[at as usize].has_left = true;
            for user in self.orphans.remove(&at).unwrap_or_default() {
                let node = self.made(user);
                self.refer(user, node);
                self.rw.state(ChangeKind::Replaced, node);
                self.story().redirected(node);
            }
        }
        self.rw.detach(self.old[top].id);
        self.evicted
            .extend(self.old[top].is_free().then_some(self.old[top].id));
    }
}
