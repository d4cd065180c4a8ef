//! Sharing the edits out among steps, so that each step is a whole rewrite and leaves a well-formed program.
//!
//! Two kinds of constraint do it. Edits that make no sense apart are *united*, and an edit that needs another is
//! *ordered* after it. They come from nesting (`structure`), def-use edges (`values`), the control-flow graph
//! (`control`) and side effects (`effects`). `schedule` then turns them into a sequence.

mod control;
mod effects;
mod schedule;
mod structure;
mod values;

use super::script::{EditId, Script};
use super::sides::{NEW, OLD, Side, Sides};
use super::tree::{Class, Ix, NONE, some};
use rustc_hash::FxHashMap;

/// The edits of one step, and the nodes that they touch, in text order.
#[derive(Default)]
pub(super) struct Batch {
    pub edits: Vec<EditId>,
    /// The nodes of each side that go, come or change.
    pub changed: [Vec<Ix>; 2],
    /// The new nodes that are put in their places.
    pub placed: Vec<Ix>,
}

/// One step for each rewrite.
pub(super) fn split(sides: Sides, script: &Script) -> Vec<Batch> {
    if script.edits.len() == 1 {
        return whole(sides, script);
    }
    let mut constraints = Constraints::new(sides, script);
    constraints.follow_structure();
    constraints.follow_values();
    constraints.follow_control_flow();
    constraints.follow_effects();
    batches(sides, script, &schedule::number_steps(constraints))
}

/// One step for all edits.
pub(super) fn whole(sides: Sides, script: &Script) -> Vec<Batch> {
    batches(sides, script, &vec![0; script.edits.len()])
}

fn batches(sides: Sides, script: &Script, step_of: &[usize]) -> Vec<Batch> {
    let mut batches = Vec::new();
    batches.resize_with(
        step_of.iter().max().map_or(0, |last| last + 1),
        Batch::default,
    );
    for (edit, &step) in (0..).zip(step_of) {
        batches[step].edits.push(edit);
    }
    for side in [OLD, NEW] {
        for at in sides.trees[side].all() {
            if let Some(edit) = script.owner(side, at) {
                batches[step_of[edit as usize]].changed[side].push(at);
            }
            if side == NEW
                && let Some(edit) = script.placer(at)
            {
                batches[step_of[edit as usize]].placed.push(at);
            }
        }
    }
    batches.retain(|batch| !batch.edits.is_empty());
    batches
}

/// What the edits that are filed under one node have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Topic {
    /// They change how a block is entered.
    EntryBlock,
    /// They change how a block ends.
    Exit,
    /// They reorder the children of a node.
    Order,
    /// They concern the lifetime of a value or the assignments to a variable.
    Lifetime,
    /// They remove a side effect in one place of a function, and add one of its kind in another.
    Effect(u32),
}

struct Constraints<'a> {
    sides: Sides<'a>,
    script: &'a Script,
    /// A union-find forest over the edits.
    parents: Vec<EditId>,
    /// Pairs of edits of which the first must not come later than the second.
    order: Vec<(EditId, EditId)>,
    topics: FxHashMap<(Topic, Ix), EditId>,
    /// For each node, the nearest one that it is or is in and that moves to another scope.
    carriers: [Vec<Ix>; 2],
}

impl<'a> Constraints<'a> {
    fn new(sides: Sides<'a>, script: &'a Script) -> Self {
        let carriers = [OLD, NEW].map(|side| {
            let tree = &sides.trees[side];
            let mut carriers = vec![NONE; tree.len() as usize];
            for at in 1..tree.len() {
                let moves = !tree[at].is_unmatched()
                    && script
                        .placer(if side == NEW { at } else { tree[at].partner })
                        .is_some()
                    && (tree[at].class != Class::Block || sides.changes_parent(side, at));
                carriers[at as usize] = if moves {
                    at
                } else {
                    carriers[tree[at].parent as usize]
                };
            }
            carriers
        });
        Constraints {
            sides,
            script,
            parents: (0..script.edits.len() as EditId).collect(),
            order: Vec::new(),
            topics: FxHashMap::default(),
            carriers,
        }
    }

    fn find(&mut self, mut edit: EditId) -> EditId {
        while self.parents[edit as usize] != edit {
            let grandparent = self.parents[self.parents[edit as usize] as usize];
            self.parents[edit as usize] = grandparent;
            edit = grandparent;
        }
        edit
    }

    fn unite(&mut self, a: EditId, b: EditId) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    fn unite_all(&mut self, edits: &[EditId]) {
        edits
            .windows(2)
            .for_each(|pair| self.unite(pair[0], pair[1]));
    }

    /// Unites an edit with all others that are filed under this topic and node.
    fn file(&mut self, edit: EditId, topic: Topic, (side, at): (Side, Ix)) {
        let first = *self
            .topics
            .entry((topic, self.sides.identity(side, at)))
            .or_insert(edit);
        self.unite(first, edit);
    }

    /// Unites an edit with those that are filed under this topic and node, if there are any.
    fn join(&mut self, edit: EditId, topic: Topic, (side, at): (Side, Ix)) {
        if let Some(&first) = self.topics.get(&(topic, self.sides.identity(side, at))) {
            self.unite(first, edit);
        }
    }

    /// The node that moves with this one in it, and the edit that moves it.
    fn carrier(&self, side: Side, at: Ix) -> Option<(Ix, EditId)> {
        let carrier = some(self.carriers[side][at as usize])?;
        Some((
            carrier,
            self.script.placer(self.sides.in_new(side, carrier)?)?,
        ))
    }
}
