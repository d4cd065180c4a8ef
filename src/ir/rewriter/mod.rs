//! The only way to change a program. Its verbs state intent, and it records them.

mod steps;

pub(super) use steps::VETOED;
pub use steps::{Checkpoint, Veto};

use super::journal::Known;
use super::store::{Cell, Edit};
use super::{
    Build, Change, ChangeKind, Dialect, InsertPoint, Journal, NodeId, NodeMap, Origin, Provenance,
    Role, Stop, Store, Sym, Topic,
};
use crate::text::limits;
use rustc_hash::FxHashMap;
use std::ops::Deref;
use std::sync::atomic::AtomicBool;

/// Changes a store and records each change. Read the program through it, as a [`Store`].
///
/// A step is everything done since the last one, closed by [`Rewriter::step`]. The methods of [`Build`] change the
/// program without marking anything; the verbs here also state a [`Change`].
pub struct Rewriter<'a> {
    store: &'a mut Store,
    journal: &'a mut Journal,
    dialect: &'static dyn Dialect,
    vetoes: &'a [Veto],
    cancelled: &'a AtomicBool,
    node_limit: usize,
    run: usize,
    pass: Sym,
    function: NodeId,
    origin: Origin,
    mid_rewrite: bool,
    /// The templates by their address, so that a step need not hash a whole sentence.
    templates: FxHashMap<*const str, Sym>,
}

impl Deref for Rewriter<'_> {
    type Target = Store;

    #[inline]
    fn deref(&self) -> &Store {
        self.store
    }
}

impl Build for Rewriter<'_> {
    fn intern(&mut self, text: &str) -> Sym {
        self.store.intern(text)
    }

    fn make(&mut self, kind: impl Into<u16>, text: Sym) -> NodeId {
        self.store.push(kind.into(), text, Provenance::Made)
    }

    fn put(&mut self, node: NodeId, insert_at: InsertPoint) {
        self.edit(self.placing(node, Some(insert_at)));
    }

    fn link(&mut self, node: NodeId, target: NodeId) {
        self.edit(self.linking(node, Some(target)));
    }

    fn set_text(&mut self, node: NodeId, text: Sym) {
        self.write(node, Cell::Text, text);
    }

    fn set_extra(&mut self, node: NodeId, extra: Sym) {
        self.write(node, Cell::Extra, extra);
    }

    fn set_note(&mut self, node: NodeId, note: Sym) {
        self.write(node, Cell::Note, note);
    }
}

/// Changes that are stated.
impl Rewriter<'_> {
    /// Adds new code.
    pub fn insert(&mut self, node: NodeId, insert_at: InsertPoint) -> &mut Self {
        self.put(node, insert_at);
        self.state(ChangeKind::Inserted, node)
    }

    /// Moves code.
    pub fn move_to(&mut self, node: NodeId, insert_at: InsertPoint) -> &mut Self {
        self.put(node, insert_at);
        self.state(ChangeKind::Moved, node)
    }

    /// Deletes code for good.
    pub fn remove(&mut self, node: NodeId) -> &mut Self {
        self.discard(node);
        self.state(ChangeKind::Removed, node)
    }

    /// Puts new code in the place of old code, and deletes that.
    pub fn replace(&mut self, old: NodeId, new: NodeId) -> &mut Self {
        self.put(new, InsertPoint::Before(old));
        self.discard(old);
        self.state_replaced(old, new)
    }

    /// Points one use at another definition.
    pub fn retarget(&mut self, node: NodeId, target: NodeId) -> &mut Self {
        self.link(node, target);
        self.state(ChangeKind::Replaced, node)
    }

    /// Points every use of `old` at `new`, newest first, which reverses their order.
    pub fn replace_uses(&mut self, old: NodeId, new: NodeId) {
        while old != new
            && let Some(node) = { self.uses(old).next() }
        {
            self.retarget(node, new);
        }
    }

    /// Gives a binder or a block another name, which its uses follow.
    pub fn rename(&mut self, node: NodeId, name: Sym) -> &mut Self {
        self.set_text(node, name);
        self.state(ChangeKind::Replaced, node)
    }

    /// States a change that was made by quiet means. `Replaced` here means edited in place.
    #[inline]
    pub fn state(&mut self, kind: ChangeKind, node: NodeId) -> &mut Self {
        self.journal.changes.push(Change {
            node,
            old: None,
            kind,
            role: Role::Plain,
        });
        self
    }

    /// States that `new` stands for `old`, where both were handled by quiet means. If `new` also has moved, the two
    /// show as one movement: state [`ChangeKind::Moved`] for it next.
    pub fn state_replaced(&mut self, old: NodeId, new: NodeId) -> &mut Self {
        self.journal.changes.push(Change {
            node: new,
            old: Some(old),
            kind: ChangeKind::Replaced,
            role: Role::Plain,
        });
        self
    }

    /// Gives the change that was stated last a role.
    #[inline]
    pub fn role(&mut self, role: Role) {
        if let Some(change) = self.journal.changes.last_mut() {
            change.role = role;
        }
    }

    /// Points at a node or a block that explains the step.
    pub fn point(&mut self, role: Role, node: NodeId) {
        self.state(ChangeKind::Noted, node).role(role);
    }

    /// Records what the pass knows about a node, from this step until the pass leaves the function.
    #[inline]
    pub fn fact(&mut self, topic: &'static Topic, node: NodeId, under: Option<NodeId>, label: Sym) {
        let topics = &mut self.journal.topics;
        let topic = topics
            .iter()
            .position(|&known| std::ptr::eq(known, topic))
            .unwrap_or_else(|| {
                topics.push(topic);
                topics.len() - 1
            });
        self.journal.facts.push(Known {
            topic: topic as u32,
            node,
            under,
            label,
        });
    }
}

/// Quiet changes, beyond those of [`Build`].
impl Rewriter<'_> {
    /// Deletes a node and all below it. Their references leave the use lists, and keep the name that they had.
    pub fn discard(&mut self, top: NodeId) {
        assert!(self.is_live(top), "a node was removed twice");
        let mut at = Some(top);
        while let Some(node) = at {
            self.unlink(node);
            at = self.following(node, top);
        }
        self.edit(self.erasing(top, false));
    }

    /// Takes a subtree out of the program until [`Rewriter::unhide`]. No reference may lead into it
    /// or out of it meanwhile.
    pub(crate) fn hide(&mut self, top: NodeId) {
        self.edit(self.erasing(top, true));
    }

    /// Puts back what [`Rewriter::hide`] took out, with the ids that it had.
    pub(crate) fn unhide(&mut self, top: NodeId, at: InsertPoint) {
        self.edit(self.erasing(top, true));
        self.put(top, at);
    }

    /// Takes a node out of the tree, to be put back or discarded before the step closes.
    pub fn detach(&mut self, node: NodeId) {
        self.edit(self.placing(node, None));
    }

    /// Makes a node refer to nothing.
    #[inline]
    pub fn unlink(&mut self, node: NodeId) {
        if let Some(target) = self.target(node) {
            if self.text(node) != self.text(target) {
                self.set_text(node, self.text(target));
            }
            self.edit(self.linking(node, None));
        }
    }

    /// Changes a node's kind.
    pub fn set_kind(&mut self, node: NodeId, kind: impl Into<u16>) {
        self.edit(Edit::Kind {
            node,
            kind: self.kind(node) ^ kind.into(),
        });
    }

    /// Copies a subtree. References within it follow the copy, and each new node knows its original.
    pub fn copy(&mut self, top: NodeId) -> Result<NodeId, Stop> {
        if self.first(top).is_none() {
            let twin = self.store.push_twin(top);
            self.target(top).inspect(|&target| self.link(twin, target));
            return Ok(twin);
        }
        Ok(self.copy_all(&[top], &mut NodeMap::default())?[0])
    }

    /// Copies several subtrees that may refer to each other. A reference to a key of `copies` is pointed at its
    /// value, and every copied node is added to it.
    pub fn copy_all(
        &mut self,
        tops: &[NodeId],
        copies: &mut NodeMap<NodeId>,
    ) -> Result<Vec<NodeId>, Stop> {
        let mut references = Vec::new();
        for &top in tops {
            let mut at = Some(top);
            while let Some(node) = at {
                let twin = self.store.push_twin(node);
                copies.insert(node, twin);
                if node != top
                    && let Some(parent) = self.parent(node)
                {
                    self.put(twin, InsertPoint::Last(copies[&parent]));
                }
                references.extend(self.target(node).map(|target| (twin, target)));
                at = self.following(node, top);
            }
            self.may_go_on()?;
        }
        for (twin, target) in references {
            self.link(twin, copies.get(&target).copied().unwrap_or(target));
        }
        Ok(tops.iter().map(|top| copies[top]).collect())
    }

    /// A node that the open step has made does not exist before it, so what is written there needs no undoing.
    #[inline]
    fn write(&mut self, node: NodeId, cell: Cell, sym: Sym) {
        let edit = self.writing(node, cell, sym);
        let is_new = node.index() >= self.journal.ends(self.journal.steps.len()).nodes as usize;
        if is_new {
            self.store.apply(edit)
        } else {
            self.edit(edit)
        }
    }

    #[inline]
    fn edit(&mut self, edit: Edit) {
        self.store.apply(edit);
        self.journal.edits.push(edit);
    }
}

/// The start and end of one pass.
impl<'a> Rewriter<'a> {
    /// `store` must stand at the journal's last step.
    pub(crate) fn begin(
        store: &'a mut Store,
        journal: &'a mut Journal,
        dialect: &'static dyn Dialect,
        pass: &str,
        vetoes: &'a [Veto],
        cancelled: &'a AtomicBool,
    ) -> Rewriter<'a> {
        let run = journal.sections.last().map_or(0, |section| section.run) + 1;
        let node_limit = limits::grown_nodes(journal.input_nodes);
        let (pass, function) = (store.intern(pass), store.root());
        let (origin, mid_rewrite, templates) = Default::default();
        Rewriter {
            store,
            journal,
            dialect,
            vetoes,
            cancelled,
            node_limit,
            run,
            pass,
            function,
            origin,
            mid_rewrite,
            templates,
        }
    }

    /// Undoes a step that was left open, and gives a pass that did nothing its empty section.
    pub(crate) fn end(mut self) {
        self.rollback(self.checkpoint());
        if self
            .journal
            .sections
            .last()
            .is_none_or(|section| section.run != self.run)
        {
            self.function = self.root();
            self.section();
        }
    }
}
