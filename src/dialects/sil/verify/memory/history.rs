//! What last happened to one part of some memory, on each path to an access.

use super::accesses::{Access, Effect, Location};
use crate::dialects::sil::node::View;
use crate::graph::{Cfg, Dominators, Loops, Vertex, VertexMap};
use crate::ir::{NodeMap, Store};
use rustc_hash::FxHashSet;
use std::ops::Range;

/// Where the instructions of a function are. Blocks are ranked in preorder of the dominator tree.
pub(super) struct Positions<'a> {
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    pub loops: Loops,
    ranks: VertexMap<usize>,
    positions: NodeMap<usize>,
}

/// An access as one part of the memory sees it.
#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub block: Vertex,
    pub access: Access<'a>,
    /// For an access that names a case or a concrete type, whether the part lies in that one.
    pub is_chosen: bool,
    rank: usize,
    position: usize,
}

impl<'a> Positions<'a> {
    pub fn of(ir: &Store, cfg: &'a Cfg, dominators: &'a Dominators) -> Positions<'a> {
        let mut ranks = cfg.table(0);
        dominators
            .preorder()
            .iter()
            .zip(0..)
            .for_each(|(&block, rank)| ranks[block] = rank);
        let positions = cfg
            .blocks()
            .iter()
            .flat_map(|&block| ir.instructions(block))
            .zip(1..)
            .collect();
        Positions {
            cfg,
            dominators,
            loops: Loops::new(cfg, dominators),
            ranks,
            positions,
        }
    }

    /// The accesses to a part and to all that holds it that can run, by rank and position.
    pub fn events<'e>(&self, ir: &Store, parts: &[Location<'e>], leaf: usize) -> Vec<Event<'e>> {
        let (mut events, mut inner, mut next) = (Vec::new(), "", Some(leaf));
        while let Some(part) = next.map(|part| &parts[part]) {
            for &access in &part.accesses {
                let block = self.cfg.holding(ir, access.later.unwrap_or(access.by));
                let Some(block) = block.filter(|&block| self.dominators.contains(block)) else {
                    continue;
                };
                let position = match access.later {
                    None => self.positions.get(&access.by).map_or(0, |&at| at),
                    Some(_) => 0,
                };
                let is_chosen = matches!(access.effect, Effect::Prepare(case) | Effect::Select(case) if case == inner);
                events.push(Event {
                    block,
                    access,
                    is_chosen,
                    rank: self.ranks[block],
                    position,
                });
            }
            (inner, next) = (part.selector, part.parent);
        }
        events.sort_by_key(|event| (event.rank, event.position, event.access.effect));
        events
    }

    /// The indices of the events in the blocks of some ranks.
    fn within(events: &[Event], ranks: Range<usize>) -> Range<usize> {
        let index = |rank| events.partition_point(|event| event.rank < rank);
        index(ranks.start)..index(ranks.end)
    }

    /// The highest dominator of a block from which all paths to it are free of events. Without this shortcut, each of a
    /// thousand slots that live at once would be followed through the same thousand blocks.
    fn quiet_since(&self, events: &[Event], block: Vertex) -> Vertex {
        let (tree, rank) = (self.dominators, self.ranks[block]);
        if !self.loops.irreducible().is_empty() {
            return block;
        }
        // What the block dominates can come before it only by way of its loop's header.
        let header = self.loops.innermost(block).unwrap_or(Vertex::ENTRY);
        let below = Positions::within(events, rank..rank + tree.subtree(block).len());
        let neighbours = events[..below.start]
            .last()
            .into_iter()
            .chain(events.get(below.end));
        let forks = neighbours.filter_map(|event| tree.common_ancestor(event.block, block));
        let Some(fork) = forks
            .max_by_key(|&fork| tree.depth(fork))
            .filter(|&fork| tree.dominates(header, fork))
        else {
            return header;
        };
        let arms = tree.children(fork);
        arms[arms.partition_point(|&arm| self.ranks[arm] <= rank) - 1]
    }
}

/// Looks back from some events for the same sort of cause.
pub(super) struct Search<'s, 'e, J> {
    positions: &'s Positions<'s>,
    events: &'s [Event<'e>],
    /// Whether an event is such a cause, unless it decides nothing.
    judge: J,
    /// The blocks whose predecessors have been searched. They hold nothing new for a later search.
    entered: FxHashSet<Vertex>,
    /// The index from which the last search started.
    last: Option<usize>,
}

impl<'s, 'e, J: Fn(&Event) -> Option<bool>> Search<'s, 'e, J> {
    pub fn new(positions: &'s Positions, events: &'s [Event<'e>], judge: J) -> Self {
        Search {
            positions,
            events,
            judge,
            entered: FxHashSet::default(),
            last: None,
        }
    }

    /// A cause that is the last event to decide anything, on some path to the event of this index.
    pub fn cause(&mut self, index: usize) -> Option<Access<'e>> {
        let (positions, events) = (self.positions, self.events);
        let own = |block: Vertex| {
            Positions::within(events, positions.ranks[block]..positions.ranks[block] + 1)
        };
        let start = own(events[index].block).start;
        let is_same_search = |last| {
            last >= start
                && events[last..index]
                    .iter()
                    .all(|it| (self.judge)(it).is_none())
        };
        if self.last.replace(index).is_some_and(is_same_search) {
            return None;
        }
        let mut waiting = vec![(events[index].block, start..index)];
        while let Some((block, span)) = waiting.pop() {
            match events[span]
                .iter()
                .rev()
                .find_map(|event| Some((event.access, (self.judge)(event)?)))
            {
                Some((cause, true)) => return Some(cause),
                Some((_, false)) => continue,
                None => {}
            }
            let top = positions.quiet_since(events, block);
            if self.entered.insert(top) {
                let before = positions.cfg.predecessors(top).iter().copied();
                let before = before.filter(|&it| positions.dominators.contains(it));
                waiting.extend(before.map(|before| (before, own(before))));
            }
        }
        None
    }
}
