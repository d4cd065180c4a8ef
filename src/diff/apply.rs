//! Making a step's edits in the rewriter's store, and stating them as changes.

use super::names::InterimNames;
use super::script::{Action, Script};
use super::sides::{NEW, OLD, Side, Sides};
use super::steps::Batch;
use super::tree::{Class, Ix, NONE, Tree, same_label};
use crate::ir::{
    Build, ChangeKind, Dialect, InsertPoint, NodeId, NodeMap, NodeSet, Operation, Rewriter, Store,
    Sym,
};
use std::collections::BTreeSet;

/// How many fresh or dead nodes may stand around code that is only wrapped or unwrapped.
const WRAPPERS: usize = 16;

pub(super) struct Editor<'a, 'r> {
    pub rw: &'a mut Rewriter<'r>,
    pub dialect: &'a dyn Dialect,
    pub new_ir: &'a Store,
    pub trees: &'a [Tree; 2],
    script: &'a Script,
    /// For each new node that exists yet, its id in the rewriter's store.
    ids: Vec<Option<NodeId>>,
    /// The new nodes that have been put under a paired parent, after that parent.
    arrived: BTreeSet<(Ix, Ix)>,
    /// The phis and block arguments that have yet to leave. Other code goes behind them.
    leaving: NodeSet,
    pub names: InterimNames,
}

impl<'a, 'r> Editor<'a, 'r> {
    pub fn new(
        rw: &'a mut Rewriter<'r>,
        dialect: &'a dyn Dialect,
        new_ir: &'a Store,
        trees: &'a [Tree; 2],
        script: &'a Script,
    ) -> Self {
        let [olds, news] = trees;
        let partner = |at: Ix| (!news[at].is_unmatched()).then(|| olds[news[at].partner].id);
        let mut leaving = NodeSet::default();
        for edit in script.edits.iter().filter(|edit| edit.at[OLD] != NONE) {
            let node = &olds[edit.at[OLD]];
            match edit.action {
                Action::Delete | Action::Move if node.operation.get() == Some(Operation::Phi) => {
                    leaving.insert(node.id);
                }
                Action::Update if node.class == Class::Block => {
                    let dead = olds
                        .parts(edit.at[OLD])
                        .filter(|&at| olds[at].is_unmatched());
                    leaving.extend(dead.map(|at| olds[at].id));
                }
                _ => {}
            }
        }
        Editor {
            rw,
            dialect,
            new_ir,
            trees,
            script,
            ids: news.all().map(partner).collect(),
            arrived: BTreeSet::new(),
            leaving,
            names: InterimNames::default(),
        }
    }

    pub fn sides(&self) -> Sides<'_> {
        Sides::new(self.dialect, [self.rw, self.new_ir], self.trees)
    }

    /// A new node's id in the rewriter's store, unless a later step makes it.
    pub fn try_id(&self, at: Ix) -> Option<NodeId> {
        self.ids[at as usize]
    }

    pub fn id(&self, at: Ix) -> NodeId {
        self.try_id(at)
            .expect("a step comes after those that make what it needs")
    }

    /// A node of either tree in the rewriter's store.
    pub fn node(&self, side: Side, at: Ix) -> NodeId {
        if side == OLD {
            self.trees[OLD][at].id
        } else {
            self.id(at)
        }
    }

    /// The last step also brings the new program's names and notes.
    pub fn apply(&mut self, batch: &Batch, is_last: bool) {
        let [olds, news] = self.trees;
        batch.placed.iter().for_each(|&at| self.place(at));
        self.state_changes(batch);
        for &at in &batch.changed[OLD] {
            if olds[at].is_unmatched() && !olds[olds[at].parent].is_unmatched() {
                self.rw.discard(olds[at].id);
            }
        }
        batch.changed[NEW].iter().for_each(|&at| self.relabel(at));
        if is_last {
            self.take_new_names();
        } else {
            self.give_interim_names(batch);
        }
        for &at in batch.changed[NEW]
            .iter()
            .filter(|&&at| news[at].target != NONE)
        {
            let (node, target) = (self.id(at), self.id(news[at].target));
            if self.rw.target(node) != Some(target) {
                self.rw.link(node, target);
                self.rw.set_text(node, self.rw.text(target));
            }
        }
    }

    fn place(&mut self, at: Ix) {
        let news = &self.trees[NEW];
        let node = self
            .try_id(at)
            .unwrap_or_else(|| self.rw.make(self.new_ir.kind(news[at].id), Sym::EMPTY));
        self.ids[at as usize] = Some(node);
        self.leaving.remove(&node);
        let parent = news[at].parent;
        // Old code that has yet to leave must not end up behind a terminator or a sequence's result.
        if news[parent].is_unmatched() {
            return self.rw.put(node, InsertPoint::Last(self.id(parent)));
        }
        let arrived = self.arrived.range((parent, 0)..(parent, at)).next_back();
        let previous = self
            .script
            .anchor(at)
            .max(arrived.map(|&(_, sibling)| sibling));
        self.arrived.insert((parent, at));
        if news.is_last(at) {
            return self.rw.put(node, InsertPoint::Last(self.id(parent)));
        }
        let mut previous = previous.map(|previous| self.id(previous));
        if news[at].is_item && news[at].operation.get() != Some(Operation::Phi) {
            let next = |previous: Option<NodeId>| {
                previous.map_or(self.rw.first(self.id(parent)), |node| self.rw.next(node))
            };
            while let Some(phi) = next(previous).filter(|next| self.leaving.contains(next)) {
                previous = Some(phi);
            }
        }
        self.rw.put(
            node,
            previous.map_or(InsertPoint::First(self.id(parent)), InsertPoint::After),
        );
    }

    /// Gives a node the kind and the strings of the new one, but for its name.
    fn relabel(&mut self, at: Ix) {
        let (model, node, ir) = (&self.trees[NEW][at], self.id(at), self.new_ir);
        if self.rw.kind(node) != ir.kind(model.id) {
            self.rw.set_kind(node, ir.kind(model.id));
        }
        if let Some(extra) = self.import(self.rw.extra(node), ir.extra(model.id)) {
            self.rw.set_extra(node, extra);
        }
        self.take_note(at);
        // A note may spell the type of a value, where it is defined and where it is used.
        let news = &self.trees[NEW];
        for binder in news
            .children(at)
            .take_while(|&part| news[part].class == Class::Binder)
            .chain([at])
        {
            if news[binder].class == Class::Binder && !news[binder].is_unmatched() {
                let uses = news
                    .uses(binder)
                    .filter(|&user| self.script.owner(NEW, user).is_none());
                uses.chain([binder]).for_each(|at| self.take_note(at));
            }
        }
        if !model.is_named() {
            self.rw.unlink(node);
            if let Some(text) = self.import(self.rw.text(node), ir.name(model.id)) {
                self.rw.set_text(node, text);
            }
        }
    }

    fn take_note(&mut self, at: Ix) {
        let (node, model) = (self.id(at), self.trees[NEW][at].id);
        if let Some(note) = self.import(self.rw.note(node), self.new_ir.note(model)) {
            self.rw.set_note(node, note);
        }
    }

    /// A string of the new store in the rewriter's, unless it is the same as `own`.
    pub fn import(&mut self, own: Sym, new: Sym) -> Option<Sym> {
        let is_same =
            own == Sym::EMPTY && new == Sym::EMPTY || self.rw.str(own) == self.new_ir.str(new);
        (!is_same).then(|| self.rw.intern(self.new_ir.str(new)))
    }

    fn take_new_names(&mut self) {
        let (news, ir) = (&self.trees[NEW], self.new_ir);
        for at in news.all() {
            let (node, model) = (self.id(at), news[at].id);
            self.take_note(at);
            if matches!(news[at].class, Class::Binder | Class::Block)
                && let Some(name) = self.import(self.rw.text(node), ir.text(model))
            {
                self.rw.set_text(node, name);
            }
        }
    }

    /// Runs when the step's nodes are in their places, and those that go are still there.
    fn state_changes(&mut self, batch: &Batch) {
        let [olds, news] = self.trees;
        let tops = |side: Side| {
            let tree = &self.trees[side];
            let is_top =
                |&at: &Ix| tree[at].is_unmatched() && !tree[tree[at].parent].is_unmatched();
            let tops = batch.changed[side].iter().copied().filter(is_top);
            tops.filter(|&at| !self.is_first_assignment_elsewhere(side, at))
                .collect::<Vec<Ix>>()
        };
        let (dead, fresh) = (tops(OLD), tops(NEW));
        let mut gone: NodeMap<Ix> = dead.iter().map(|&at| (olds[at].id, at)).collect();
        for &at in &fresh {
            let node = self.id(at);
            let stands_for = |other: &NodeId| {
                gone.get(other).is_some_and(|&old| {
                    olds[old].is_item == news[at].is_item
                        && (dead.len() + fresh.len() == 2
                            || !news[at].is_item
                            || self.takes_uses(old, at))
                })
            };
            match [self.rw.next(node), self.rw.prev(node)]
                .into_iter()
                .flatten()
                .find(stands_for)
            {
                Some(old) => {
                    gone.remove(&old);
                    self.rw.state_replaced(old, node)
                }
                None => self.rw.state(ChangeKind::Inserted, node),
            };
        }
        for &at in batch.placed.iter().filter(|&&at| !news[at].is_unmatched()) {
            if !self.is_only_rewrapped(at) && news[at].class != Class::Binder {
                self.rw.state(ChangeKind::Moved, self.id(at));
            }
        }
        for node in dead
            .iter()
            .map(|&at| olds[at].id)
            .filter(|node| gone.contains_key(node))
        {
            self.rw.state(ChangeKind::Removed, node);
        }
        for &at in batch.changed[NEW]
            .iter()
            .filter(|&&at| !news[at].is_unmatched())
        {
            let is_relabelled =
                !same_label(self.rw, &olds[news[at].partner], self.new_ir, &news[at]);
            let has_other_binder = || {
                news.children(at).any(|part| {
                    news[part].class == Class::Binder
                        && self.script.placer(part).is_some()
                        && !news[part].is_unmatched()
                })
            };
            if is_relabelled
                || self.sides().is_retargeted(NEW, at)
                || self.sides().is_ssa() && has_other_binder()
            {
                self.rw.state(ChangeKind::Replaced, self.id(at));
            }
        }
    }

    /// Whether a fresh statement has the first use that a dead one had.
    fn takes_uses(&self, old: Ix, new: Ix) -> bool {
        let [olds, news] = self.trees;
        let user = olds
            .binder(old)
            .and_then(|binder| olds.uses(binder).find(|&at| !olds[at].is_unmatched()));
        user.is_some_and(|at| Some(news[olds[at].partner].target) == news.binder(new))
    }

    /// A register's first assignment stands for its definition. When that changes lines, no text does.
    fn is_first_assignment_elsewhere(&self, side: Side, at: Ix) -> bool {
        let (tree, other) = (&self.trees[side], &self.trees[1 - side]);
        let target = tree[at].target;
        !self.sides().is_ssa()
            && target != NONE
            && !tree[target].is_unmatched()
            && other[tree[target].partner].parent == tree[tree[at].parent].partner
    }

    /// Whether a node stays where it is, and only the code around it comes or goes.
    fn is_only_rewrapped(&self, new: Ix) -> bool {
        let [olds, news] = self.trees;
        let old = news[new].partner;
        let home = |tree: &Tree, at: Ix| {
            let wrappers = tree.ancestors(tree[at].parent).take(WRAPPERS);
            wrappers
                .take_while(|&at| !tree[at].is_unmatched() || tree[at].class != Class::Block)
                .find(|&at| !tree[at].is_unmatched())
        };
        let is_wrapped =
            news[news[new].parent].is_unmatched() && !olds[olds[old].parent].is_unmatched();
        (is_wrapped || !news[new].is_item && olds[olds[old].parent].is_unmatched())
            && home(olds, old).is_some_and(|at| Some(olds[at].partner) == home(news, new))
    }
}
