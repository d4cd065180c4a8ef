//! Where a node came from, and where it went.

use super::{holds_many, statement_of};
use crate::ir::{Change, ChangeKind, NodeId, NodeMap, NodeSet, Provenance, Shape};
use crate::text::limits;
use crate::timeline::Trace;

/// How many of a node's parts are watched for changes.
const PARTS: usize = 200;

/// What a step did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It was made from nothing.
    Made,
    /// It is a copy that the step made, or the step made a copy of it.
    Cloned,
    /// Other code took its place.
    Replaced,
    /// It was deleted.
    Removed,
    /// It was moved.
    Moved,
    /// It, or a part of it, was edited.
    Changed,
    /// Code around it was moved.
    Carried,
}

impl Fate {
    /// The words for it.
    pub fn name(self) -> &'static str {
        match self {
            Fate::Made => "made",
            Fate::Cloned => "cloned",
            Fate::Replaced => "replaced",
            Fate::Removed => "removed",
            Fate::Moved => "moved",
            Fate::Changed => "changed",
            Fate::Carried => "moved along",
        }
    }
}

/// One step of a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The step, in the node's trace.
    pub step: usize,
    /// What it did.
    pub fate: Fate,
    /// The node, or the forerunner or successor that stood for it then.
    pub node: NodeId,
}

/// The life of a node, through the nodes that it was copied from, replaced, or was replaced by.
pub struct History {
    /// Its first forerunner, if that is in the input.
    pub source: Option<NodeId>,
    /// One moment for each step that touched it, in order.
    pub moments: Vec<Moment>,
    /// Whether it may lack steps that moved the code around the node.
    pub is_abridged: bool,
}

/// The history of each node, which is live at the step given with it. That of a name's definition is that of its
/// binding. It moves the trace, which it passes through once for all of them.
pub fn histories(trace: &mut Trace, nodes: &[(usize, NodeId)]) -> Vec<History> {
    let (mut histories, mut lives) = (Vec::new(), Vec::new());
    let mut asked: NodeMap<Vec<usize>> = NodeMap::default();
    for (index, &(step, node)) in nodes.iter().enumerate() {
        let (dialect, ir) = (trace.dialect(), trace.seek(step));
        let node = if dialect.shape(ir, node) == Shape::Binder {
            statement_of(dialect, ir, node)
        } else {
            node
        };
        asked.entry(node).or_default().push(index);
        histories.push(trace_back(trace, node, index, &mut lives));
    }
    for (node, copy) in trace.ir().copies() {
        for &index in asked.get(&node).into_iter().flatten() {
            histories[index].moments.push(Moment {
                step: trace.journal().birth(copy),
                fate: Fate::Cloned,
                node,
            });
        }
    }
    let budget = limits::watched_ancestors(nodes.len());
    let mut sweep = Sweep {
        lives,
        watchers: NodeMap::default(),
        budget,
    };
    sweep.run(trace, &mut histories);
    for history in &mut histories {
        history.is_abridged = sweep.budget == 0;
        history.moments.sort_unstable();
        history.moments.dedup_by_key(|moment| moment.step);
    }
    histories
}

/// Goes from a node to its forerunners. Each is to be followed until the step at which the next one took over.
fn trace_back(trace: &Trace, mut node: NodeId, history: usize, lives: &mut Vec<Life>) -> History {
    let (journal, mut until, mut moments) = (trace.journal(), trace.len(), Vec::new());
    loop {
        let birth = journal.birth(node);
        lives.push(Life {
            node,
            since: birth,
            until,
            history,
            around: Surroundings::default(),
        });
        if birth == 0 {
            return History {
                source: Some(node),
                moments,
                is_abridged: false,
            };
        }
        let replaced = || {
            journal
                .changes(birth - 1, birth)
                .iter()
                .filter(|change| change.node == node)
                .find_map(|change| change.old)
        };
        let (fate, forerunner) = match trace.ir().origin(node) {
            Provenance::Cloned(original) => (Fate::Cloned, Some(original)),
            _ => replaced().map_or((Fate::Made, None), |old| {
                (Fate::Replaced, (old < node).then_some(old))
            }),
        };
        moments.push(Moment {
            step: birth,
            fate,
            node,
        });
        let Some(forerunner) = forerunner else {
            return History {
                source: None,
                moments,
                is_abridged: false,
            };
        };
        (node, until) = (forerunner, birth - 1);
    }
}

/// A node that is followed from one step up to another, and then its successors.
struct Life {
    node: NodeId,
    since: usize,
    until: usize,
    /// The index of the history that it is part of.
    history: usize,
    /// It is empty while the node is not being followed.
    around: Surroundings,
}

/// A node's ancestors and parts at one step. Only a step that touches one of them can matter to it.
#[derive(Default)]
struct Surroundings {
    ancestors: Vec<NodeId>,
    all: NodeSet,
}

impl Surroundings {
    fn of(trace: &Trace, node: NodeId, budget: &mut usize) -> Surroundings {
        let ir = trace.ir();
        let has_budget = *budget > 0;
        let is_near = |&above: &NodeId| {
            has_budget || above == node || !holds_many(trace.dialect(), ir, above)
        };
        let ancestors: Vec<NodeId> = ir
            .ancestors(node)
            .take((*budget).max(8))
            .take_while(is_near)
            .collect();
        *budget = budget.saturating_sub(ancestors.len() + PARTS / 4);
        let parts = ir.subtree(node).take(if *budget > 0 { PARTS } else { 8 });
        Surroundings {
            all: ancestors.iter().copied().chain(parts).collect(),
            ancestors,
        }
    }

    fn is_touched_by(&self, change: &Change) -> bool {
        change.kind != ChangeKind::Noted
            && (self.all.contains(&change.node)
                || change.old.is_some_and(|old| self.all.contains(&old)))
    }
}

/// What a step's changes did to a node that outlives it.
fn fate(
    changes: &[Change],
    node: NodeId,
    before: &Surroundings,
    after: &Surroundings,
) -> Option<Fate> {
    // The ancestors that it has not left are those that can have carried it.
    let kept = before
        .ancestors
        .iter()
        .zip(&after.ancestors)
        .take_while(|(old, new)| old == new)
        .count();
    let fate = |change: &Change| match change.kind {
        ChangeKind::Moved if change.node == node => Some(Fate::Moved),
        _ if change.node == node => Some(Fate::Changed),
        ChangeKind::Moved if after.ancestors[..kept].contains(&change.node) => Some(Fate::Carried),
        _ if [before, after]
            .iter()
            .any(|around| around.ancestors.contains(&change.node)) =>
        {
            None
        }
        _ if change
            .old
            .is_some_and(|old| before.ancestors.contains(&old)) =>
        {
            None
        }
        _ => Some(Fate::Changed),
    };
    changes
        .iter()
        .filter(|change| before.is_touched_by(change) || after.is_touched_by(change))
        .filter_map(fate)
        .min()
}

/// Follows many nodes through the steps at once.
struct Sweep {
    lives: Vec<Life>,
    /// For a node, the lives in whose surroundings it is, or once was.
    watchers: NodeMap<Vec<usize>>,
    /// How many more ancestors may be looked at, before only those within a node's own statement are.
    budget: usize,
}

impl Sweep {
    fn run(&mut self, trace: &mut Trace, histories: &mut [History]) {
        self.lives.sort_by_key(|life| life.since);
        let mut started = 0;
        for step in self.lives.first().map_or(usize::MAX, |life| life.since)..=trace.len() {
            let touched = if started > 0 {
                self.touched_by(trace, step)
            } else {
                Vec::new()
            };
            for index in touched {
                trace.seek(step);
                histories[self.lives[index].history]
                    .moments
                    .extend(self.update(trace, index));
            }
            while self
                .lives
                .get(started)
                .is_some_and(|life| life.since == step)
            {
                trace.seek(step);
                self.watch(trace, started);
                started += 1;
            }
        }
    }

    fn touched_by(&mut self, trace: &mut Trace, step: usize) -> Vec<usize> {
        let mut placed: Vec<NodeId> = trace.journal().placed(step).collect();
        if self.budget == 0 {
            // A node that goes with an ancestor that is no longer watched must still be seen to go.
            let ir = trace.seek(step);
            let gone = placed
                .iter()
                .filter(|&&top| !ir.is_live(top) && ir.parent(top).is_none());
            placed.extend(gone.flat_map(|&top| ir.subtree(top)).collect::<Vec<_>>());
        }
        let changes = trace
            .journal()
            .changes(step - 1, step)
            .iter()
            .filter(|change| change.kind != ChangeKind::Noted);
        let stated = changes.flat_map(|change| change.old.into_iter().chain([change.node]));
        let mut touched = Vec::new();
        for node in stated.chain(placed) {
            if let Some(watchers) = self.watchers.get_mut(&node) {
                watchers.retain(|&index| {
                    step <= self.lives[index].until && self.lives[index].around.all.contains(&node)
                });
                touched.extend_from_slice(watchers);
            }
        }
        touched.sort_unstable();
        touched.dedup();
        touched
    }

    /// Looks around a life's node at the current step, and gives the surroundings that it had.
    fn watch(&mut self, trace: &Trace, index: usize) -> Surroundings {
        let life = &mut self.lives[index];
        let is_live = trace.ir().is_live(life.node);
        let around = if is_live {
            Surroundings::of(trace, life.node, &mut self.budget)
        } else {
            Default::default()
        };
        for &node in around.all.difference(&life.around.all) {
            self.watchers.entry(node).or_default().push(index);
        }
        std::mem::replace(&mut life.around, around)
    }

    /// What the current step did to a life's node. If another took its place, the life goes on with that.
    fn update(&mut self, trace: &Trace, index: usize) -> Option<Moment> {
        let (step, node) = (trace.step(), self.lives[index].node);
        let changes = trace.journal().changes(step - 1, step);
        if trace.ir().is_hidden(node) {
            return None;
        }
        if trace.ir().is_live(node) {
            let before = self.watch(trace, index);
            return fate(changes, node, &before, &self.lives[index].around).map(|fate| Moment {
                step,
                fate,
                node,
            });
        }
        let successor = changes
            .iter()
            .find(|change| change.old == Some(node))
            .map(|change| change.node);
        self.lives[index].node = successor.unwrap_or(node);
        self.watch(trace, index);
        Some(Moment {
            step,
            fate: if successor.is_some() {
                Fate::Replaced
            } else {
                Fate::Removed
            },
            node,
        })
    }
}
