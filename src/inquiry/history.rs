//! Where a node came from, and where it went.

use super::statement_of;
use crate::ir::{Change, ChangeKind, NodeId, NodeSet, Origin, Shape};
use crate::timeline::Trace;
use std::ops::RangeInclusive;

/// How many of a node's parts are watched for changes.
const PARTS: usize = 200;
/// How many ancestors are watched in all, before only the nearest are. It keeps a deep node's history quick.
const ANCESTOR_BUDGET: usize = 500_000;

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
}

/// The history of a node that is live at `step`. That of a name's definition is that of its binding. It moves the trace.
pub fn history(trace: &mut Trace, step: usize, node: NodeId) -> History {
    let dialect = trace.dialect();
    let ir = trace.seek(step);
    let node = if dialect.shape(ir, node) == Shape::Binder { statement_of(dialect, ir, node) } else { node };
    let mut moments = Vec::new();

    // Backwards, each node is followed until the step at which the next one took over.
    let mut lives = vec![(node, trace.len())];
    let source = loop {
        let (node, _) = lives[lives.len() - 1];
        let birth = trace.journal().birth(node);
        if birth == 0 {
            break Some(node);
        }
        let replaced =
            trace.journal().changes(birth - 1, birth).iter().find(|change| change.node == node && change.old.is_some());
        let (fate, forerunner) = match (trace.ir().origin(node), replaced) {
            (Origin::Cloned(original), _) => (Fate::Cloned, Some(original)),
            (_, Some(change)) => (Fate::Replaced, change.old.filter(|&old| old < node)),
            _ => (Fate::Made, None),
        };
        moments.push(Moment { step: birth, fate, node });
        let Some(forerunner) = forerunner else { break None };
        lives.push((forerunner, birth - 1));
    };
    let copies =
        trace.ir().copies_of(node).map(|copy| Moment { step: trace.journal().birth(copy), fate: Fate::Cloned, node });
    moments.extend(copies);
    let mut budget = ANCESTOR_BUDGET;
    while let Some((node, until)) = lives.pop() {
        let mut life = Some((node, trace.journal().birth(node)));
        while let Some((node, since)) = life {
            life = follow(trace, node, since..=until, &mut budget, &mut moments);
        }
    }
    moments.sort_unstable();
    moments.dedup_by_key(|moment| moment.step);
    History { source, moments }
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
        let ancestors: Vec<NodeId> = ir.ancestors(node).take((*budget).max(8)).collect();
        *budget = budget.saturating_sub(ancestors.len() + PARTS / 4);
        let parts = ir.subtree(node).take(if *budget > 0 { PARTS } else { 8 });
        Surroundings { all: ancestors.iter().copied().chain(parts).collect(), ancestors }
    }

    fn is_touched_by(&self, change: &Change) -> bool {
        change.kind != ChangeKind::Noted
            && (self.all.contains(&change.node) || change.old.is_some_and(|old| self.all.contains(&old)))
    }
}

/// Adds what the steps after the first of a range do to a node, and gives the node that replaces it, and when.
fn follow(
    trace: &mut Trace,
    node: NodeId,
    steps: RangeInclusive<usize>,
    budget: &mut usize,
    moments: &mut Vec<Moment>,
) -> Option<(NodeId, usize)> {
    let (mut step, last) = steps.into_inner();
    if step >= last || !trace.seek(step).is_live(node) {
        return None;
    }
    let mut before = Surroundings::of(trace, node, budget);
    loop {
        let journal = trace.journal();
        let matters = |&step: &usize| {
            journal.changes(step - 1, step).iter().any(|change| before.is_touched_by(change))
                || journal.placed(step).any(|placed| before.all.contains(&placed))
        };
        step = (step + 1..=last).find(matters)?;
        let is_live = trace.seek(step).is_live(node);
        let after = Surroundings::of(trace, node, budget);
        let changes = trace.journal().changes(step - 1, step);
        if !is_live {
            let successor = changes.iter().find(|change| change.old == Some(node)).map(|change| (change.node, step));
            moments.push(Moment { step, fate: if successor.is_some() { Fate::Replaced } else { Fate::Removed }, node });
            return successor;
        }
        // The ancestors that it has not left are those that can have carried it.
        let kept = before.ancestors.iter().zip(&after.ancestors).take_while(|(old, new)| old == new).count();
        let fate = |change: &Change| match change.kind {
            ChangeKind::Noted => None,
            ChangeKind::Moved if change.node == node => Some(Fate::Moved),
            _ if change.node == node => Some(Fate::Changed),
            ChangeKind::Moved if after.ancestors[..kept].contains(&change.node) => Some(Fate::Carried),
            _ if [&before, &after].iter().any(|around| around.ancestors.contains(&change.node)) => None,
            _ if change.old.is_some_and(|old| before.ancestors.contains(&old)) => None,
            _ => (before.is_touched_by(change) || after.is_touched_by(change)).then_some(Fate::Changed),
        };
        let relevant = changes.iter().filter(|change| before.is_touched_by(change) || after.is_touched_by(change));
        moments.extend(relevant.filter_map(fate).min().map(|fate| Moment { step, fate, node }));
        before = after;
    }
}
