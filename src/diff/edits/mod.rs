//! Turning the old tree into the new one, an edit at a time.
//!
//! The new tree is walked in text order, so a node's ancestors are in their final places before it is put under them.
//! What is dead goes when the walk leaves its function. Items come and go one run at a time. Parts cannot: a step stays
//! open while a node lacks a part, or while code that survives is out of the tree.

mod moving;
mod spelling;

use super::align;
use super::matching::Matching;
use super::story::{Functions, Story};
use super::tree::{Class, Ix, NONE, Tree, same_label};
use crate::ir::{ChangeKind, Dialect, InsertPoint, NodeId, Rewriter, Stop, Store, Sym};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// What has become of an old node so far.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// It has been put in its new place, or evicted.
    has_left: bool,
    /// It survives, but is out of the tree.
    is_stranded: bool,
    /// It has lost a part.
    has_hole: bool,
    /// It was edited as soon as it lost one, before the walk came to it.
    is_mended: bool,
    /// It is dead, and used by dead code elsewhere.
    is_needed: bool,
}

pub(super) struct Editor<'a, 'r> {
    rw: &'a mut Rewriter<'r>,
    dialect: &'a dyn Dialect,
    new_ir: &'a Store,
    old: &'a Tree,
    new: &'a Tree,
    /// Whether steps are filed under their functions.
    functions: Option<Functions>,
    /// For each new node that is in its place, its id in the rewriter's store.
    placed: Vec<Option<NodeId>>,
    /// For each new node, the one that stands for its line: edits within a line are one step.
    lines: Vec<Ix>,
    fates: Vec<Fate>,
    /// For each dead node, the nearest item or else the topmost part that dies with it.
    graves: FxHashMap<Ix, Ix>,
    /// The number of stranded nodes and holes.
    debts: usize,
    holes: Vec<Ix>,
    evicted: Vec<NodeId>,
    /// Uses of new definitions that are not made yet.
    forward: FxHashMap<Ix, Vec<NodeId>>,
    /// The uses, as new nodes, that go over to another definition in the step that removes theirs.
    orphans: FxHashMap<Ix, Vec<Ix>>,
    /// The names of old definitions, by scope.
    taken: Option<FxHashSet<(Ix, Sym)>>,
    story: Option<Story>,
    pub is_one_step: bool,
    pub rule: Option<&'a str>,
}

impl<'a, 'r> Editor<'a, 'r> {
    pub fn new(
        rw: &'a mut Rewriter<'r>,
        dialect: &'a dyn Dialect,
        new_ir: &'a Store,
        Matching { old, new, .. }: &'a Matching,
        by_function: bool,
    ) -> Self {
        let mut lines = vec![0; new.len() as usize];
        for at in 1..new.len() {
            let starts_line = new[at].is_item || new[new[at].parent].class == Class::Sequence;
            lines[at as usize] = if starts_line {
                at
            } else {
                lines[new[at].parent as usize]
            };
        }
        let mut editor = Editor {
            rw,
            dialect,
            new_ir,
            old,
            new,
            functions: by_function.then(Functions::default),
            placed: vec![None; new.len() as usize],
            lines,
            fates: vec![Fate::default(); old.len() as usize],
            graves: FxHashMap::default(),
            debts: 0,
            holes: Vec::new(),
            evicted: Vec::new(),
            forward: FxHashMap::default(),
            orphans: FxHashMap::default(),
            taken: None,
            story: None,
            is_one_step: false,
            rule: None,
        };
        editor.survey_the_dead();
        editor
    }

    fn survey_the_dead(&mut self) {
        let (old, new) = (self.old, self.new);
        for at in old.all() {
            let entry = &old[at];
            if entry.is_free() {
                let above = self.graves.get(&entry.parent).filter(|_| !entry.is_item);
                self.graves.insert(at, above.copied().unwrap_or(at));
            }
            if entry.target == NONE || !old[entry.target].is_free() {
                continue;
            }
            if entry.is_free() {
                self.fates[entry.target as usize].is_needed = true;
            } else if self.is_orphan(entry.partner) {
                self.orphans
                    .entry(entry.target)
                    .or_default()
                    .push(entry.partner);
            }
        }
        self.placed[0] = Some(old[new[0].partner].id);
    }

    /// Whether a use loses its definition, on a line where nothing but uses change.
    fn is_orphan(&self, at: Ix) -> bool {
        let (entry, line) = (&self.new[at], &self.new[self.lines[at as usize]]);
        let target = self.old[entry.partner].target;
        let is_plain = !line.is_free() && self.old[line.partner].form == line.form;
        is_plain && entry.target != NONE && target != NONE && self.old[target].is_free()
    }

    pub fn run(mut self) -> Result<(), Stop> {
        let (old, new) = (self.old, self.new);
        let mut postponed = Vec::new();
        let mut function = None;
        for at in new.all() {
            if let Some(ended) = function.take_if(|function: &mut Ix| new[*function].end == at) {
                self.finish(
                    &mut postponed,
                    new[ended].partner..old[new[ended].partner].end,
                )?;
            }
            if self.placed[at as usize].is_none() {
                if new[at].is_item {
                    self.place_items(at)?
                } else {
                    self.edit(new[at].parent)?
                }
            }
            self.mend_holes(at)?;
            if new[at].is_free() || self.fates[new[at].partner as usize].is_mended {
                continue;
            }
            if new[at].class == Class::Function && new[at].scope == 0 {
                function = function.or(Some(at));
            }
            let parts_differ = self.keep_children(at);
            // A sequence's result is edited when the walk gets there, after the bindings that it may use.
            let missing_part =
                |child: Ix| !new[child].is_item && self.placed[child as usize].is_none();
            if parts_differ
                && new.size(at) > 1
                && new[at + 1].is_item
                && new.children(at).any(missing_part)
            {
                continue;
            }
            if parts_differ || !same_label(self.rw, &old[new[at].partner], self.new_ir, &new[at]) {
                self.edit(at)?;
            } else if self.is_redirected(at) {
                if self.id(new[at].target).is_some() {
                    self.edit(at)?
                } else {
                    postponed.push(at)
                }
            }
        }
        self.finish(&mut postponed, old.all())?;
        self.close(true)
    }

    fn is_redirected(&self, at: Ix) -> bool {
        let (target, was) = (self.new[at].target, self.old[self.new[at].partner].target);
        target != NONE && (was == NONE || (self.new[target].partner != was && !self.is_orphan(at)))
    }

    /// A new node's id in the rewriter's store, if it exists yet.
    fn id(&self, at: Ix) -> Option<NodeId> {
        if self.new[at].is_free() {
            self.placed[at as usize]
        } else {
            Some(self.old[self.new[at].partner].id)
        }
    }

    fn made(&self, at: Ix) -> NodeId {
        self.id(at).expect("nodes are made from the top down")
    }

    /// Marks the children that need not move as placed, and says whether any part comes or goes.
    fn keep_children(&mut self, at: Ix) -> bool {
        let (old, new, was) = (self.old, self.new, self.new[at].partner);
        if old
            .children(was)
            .map(|child| old[child].partner)
            .eq(new.children(at))
        {
            new.children(at)
                .for_each(|child| self.placed[child as usize] = Some(old[new[child].partner].id));
            return false;
        }
        let stays = |&child: &Ix| !old[child].is_free() && new[old[child].partner].parent == at;
        let olds: Vec<u64> = old
            .children(was)
            .filter(stays)
            .map(|child| old[child].partner.into())
            .collect();
        let mut news = olds.clone();
        news.sort_unstable();
        for (_, index) in align::in_order(&olds, &news) {
            self.placed[news[index] as usize] = self.id(news[index] as Ix);
        }
        let is_kept = |child: Ix| self.placed[child as usize].is_some();
        new.children(at)
            .any(|child| !new[child].is_item && !is_kept(child))
            || old
                .children(was)
                .any(|child| !(old[child].is_item || stays(&child) && is_kept(old[child].partner)))
    }

    /// Makes a paired node say what its partner says, with the same parts.
    fn edit(&mut self, at: Ix) -> Result<(), Stop> {
        let (old, new, node, was) = (self.old, self.new, self.made(at), self.new[at].partner);
        let line = self.made(self.lines[at as usize]);
        if !self.story.as_ref().is_some_and(|story| story.edits(line)) {
            self.begin(|ir, dialect| Story::edit(ir, dialect, line, node))?;
        }
        let is_relabelled =
            !same_label(self.rw, &old[was], self.new_ir, &new[at]) || self.is_redirected(at);
        self.exchange_parts(at);
        if is_relabelled {
            self.rw.set_kind(node, self.new_ir.kind(new[at].id));
            self.rw.unlink(node);
            self.fill(at, node);
            self.rw.state(ChangeKind::Replaced, node);
        }
        Ok(())
    }

    fn exchange_parts(&mut self, at: Ix) {
        let (old, new, was) = (self.old, self.new, self.new[at].partner);
        let is_stale = |&child: &Ix| {
            let partner = old[child].partner;
            !old[child].is_item
                && !self.fates[child as usize].has_left
                && (partner == NONE || self.placed[partner as usize].is_none())
        };
        let stale: Vec<Ix> = old.children(was).filter(is_stale).collect();
        let dead: Vec<NodeId> = stale
            .iter()
            .filter(|&&part| old[part].is_free())
            .map(|&part| old[part].id)
            .collect();
        stale.iter().for_each(|&part| self.evict(part));
        let mut spot = InsertPoint::First(self.made(at));
        let mut made = Vec::new();
        for child in new.children(at) {
            if !new[child].is_item && self.placed[child as usize].is_none() {
                // Items that are yet to leave must not end up behind a sequence's result.
                let spot = if new.next(child).is_none() {
                    InsertPoint::Last(self.made(at))
                } else {
                    spot
                };
                let node = self.place(child, spot);
                made.extend(new[child].is_free().then_some(node));
            }
            spot = self.placed[child as usize].map_or(spot, InsertPoint::After);
        }
        self.state_exchange(&dead, &made);
        self.debts -= usize::from(std::mem::take(&mut self.fates[was as usize].has_hole));
    }

    fn state_exchange(&mut self, dead: &[NodeId], made: &[NodeId]) {
        if let (&[old], &[new]) = (dead, made) {
            self.rw.state_replaced(old, new);
            return;
        }
        for (kind, nodes) in [(ChangeKind::Removed, dead), (ChangeKind::Inserted, made)] {
            for &node in nodes {
                self.rw.state(kind, node);
            }
        }
    }

    /// Inserts or moves the run of items that starts here.
    fn place_items(&mut self, first: Ix) -> Result<(), Stop> {
        let (old, new) = (self.old, self.new);
        let follows = |&at: &Ix| {
            let next = new.next(at).filter(|&next| {
                is_one_run(new, at, next) && self.placed[next as usize].is_none()
            })?;
            let is_neighbour =
                new[at].is_free() || old.next(new[at].partner) == Some(new[next].partner);
            (is_neighbour && new[at].is_free() == new[next].is_free()).then_some(next)
        };
        let run: Vec<Ix> = std::iter::successors(Some(first), follows).collect();
        let parent = new[first].parent;
        let previous = self.new_ir.prev(new[first].id).map(|_| {
            let mut up = std::iter::successors(Some(first - 1), |&at| Some(new[at].parent));
            up.find(|&at| new[at].parent == parent)
                .expect("it has a sibling before it")
        });
        let dead = if new[first].is_free() {
            self.displaced(first, previous)
        } else {
            Vec::new()
        };
        let dead_ids: Vec<NodeId> = dead.iter().map(|&at| old[at].id).collect();
        match self.id(first) {
            Some(node) => self.begin(|ir, dialect| Story::movement(ir, dialect, node))?,
            None => self.begin(|ir, dialect| Story::exchange(ir, dialect, &dead_ids))?,
        }
        let mut spot = previous.map_or(InsertPoint::First(self.made(parent)), |previous| {
            InsertPoint::After(self.made(previous))
        });
        let mut nodes = Vec::new();
        for &at in &run {
            nodes.push(self.place(at, spot));
            spot = InsertPoint::After(self.made(at));
        }
        dead.iter().for_each(|&at| self.evict(at));
        if new[first].is_free() {
            self.state_exchange(&dead_ids, &nodes);
        }
        self.story().arrived(nodes);
        Ok(())
    }

    /// The dead statements that stand just where a new one goes.
    fn displaced(&self, first: Ix, previous: Option<Ix>) -> Vec<Ix> {
        let (old, parent) = (self.old, self.new[self.new[first].parent].partner);
        let start = match previous.map(|previous| self.new[previous].partner) {
            None => old.children(parent).next(),
            Some(NONE) => None,
            Some(previous) => old
                .next(previous)
                .filter(|_| !self.fates[previous as usize].has_left),
        };
        let class = self.new[first].class;
        let fits =
            |&at: &Ix| old[at].class == class && class == Class::Statement && self.is_dead(at);
        std::iter::successors(start, |&at| old.next(at))
            .take_while(fits)
            .collect()
    }

    /// Redirects the uses that waited for their definitions, and removes what is dead in a stretch of the old tree.
    fn finish(&mut self, postponed: &mut Vec<Ix>, stretch: Range<Ix>) -> Result<(), Stop> {
        postponed.drain(..).try_for_each(|at| self.edit(at))?;
        let old = self.old;
        let mut runs: Vec<Vec<Ix>> = Vec::new();
        for at in stretch
            .filter(|&at| old[at].is_free() && old[at].is_item && !old[old[at].parent].is_free())
        {
            if self.is_dead(at) {
                let continues =
                    |run: &&mut Vec<Ix>| run.last().is_some_and(|&last| is_one_run(old, last, at));
                match runs.last_mut().filter(continues) {
                    Some(run) => run.push(at),
                    None => runs.push(vec![at]),
                }
            }
        }
        // Users go before what they use.
        let is_needed = |run: &Vec<Ix>| {
            let (start, end) = (run[0], old[run[run.len() - 1]].end);
            (start..end).any(|at| self.fates[at as usize].is_needed)
        };
        let (late, early): (Vec<_>, Vec<_>) = runs.into_iter().partition(is_needed);
        for run in early.into_iter().chain(late.into_iter().rev()) {
            let nodes: Vec<NodeId> = run.iter().map(|&at| old[at].id).collect();
            self.begin(|ir, dialect| Story::exchange(ir, dialect, &nodes))?;
            run.iter().for_each(|&at| self.evict(at));
            self.state_exchange(&nodes, &[]);
        }
        Ok(())
    }

    /// Starts a step, unless the last one cannot close yet.
    fn begin(&mut self, story: impl FnOnce(&Store, &dyn Dialect) -> Story) -> Result<(), Stop> {
        if self.debts > 0 || self.is_one_step && self.story.is_some() {
            self.story().go_on();
            return Ok(());
        }
        self.close(false)?;
        self.story = Some(story(self.rw, self.dialect));
        Ok(())
    }

    fn story(&mut self) -> &mut Story {
        self.story.as_mut().expect("edits are made within a step")
    }

    fn close(&mut self, is_last: bool) -> Result<(), Stop> {
        let Some(mut story) = self.story.take() else {
            return Ok(());
        };
        for top in std::mem::take(&mut self.evicted) {
            self.rw.discard(top);
            let users: Vec<NodeId> = self
                .rw
                .subtree(top)
                .flat_map(|node| self.rw.uses(node))
                .collect();
            users.into_iter().for_each(|user| self.rw.unlink(user));
        }
        story.conclude(self.rw, self.dialect);
        if is_last {
            self.take_new_names();
            story.take_new_names(self.rw, self.dialect);
        }
        self.rw.set_mid_rewrite(!is_last);
        story.record(self.rw, self.dialect, self.functions.as_mut(), self.rule)
    }
}

/// Whether two items are neighbours that one edit may cover. Each function is an edit of its own.
fn is_one_run(tree: &Tree, first: Ix, second: Ix) -> bool {
    let class = tree[first].class;
    tree.next(first) == Some(second)
        && tree[second].is_item
        && tree[second].class == class
        && class != Class::Function
}
