//! Which values dominate the loops that are unfinished.
//!
//! The graph is analysed once, and not after each loop. Rewriting a loop changes no path outside it, so the only news
//! for a later loop is that the old body dominates it no longer, and that the new header does wherever the old one did.

use super::body::Body;
use crate::dialects::sil::node::View;
use crate::graph::{Cfg, Dominators, Vertex, VertexMap};
use crate::ir::{NodeId, NodeMap, Store};

/// Sorts the blocks that dominate a loop, from the entry down.
pub(super) type Rank = (usize, u32);

/// One table serves all functions, one after another.
#[derive(Default)]
pub(super) struct Ranks {
    /// By node, what a block stands for in the graph as it was analysed.
    blocks: Vec<Option<Position>>,
    /// The headers of the loops that have been rewritten, in order.
    enclosed: Vec<Vertex>,
    /// A negative cache: the large classes that have been searched in vain, and the index of each member's.
    unusable: Vec<UnusableClass>,
    unusable_members: NodeMap<usize>,
}

#[derive(Clone, Copy)]
struct Position {
    block: Vertex,
    /// Its place among those that stand for that block.
    place: u32,
}

/// Where a class may have a dominating member. Rewrites never join two classes, and put the new members that dominate
/// anything in the place of a loop's header, so this holds without another search.
#[derive(Default)]
struct UnusableClass {
    /// By block of the graph. It is empty once a later search has replaced it.
    may_serve: VertexMap<bool>,
    /// How many of the enclosed loops that takes into account.
    enclosed: usize,
}

impl UnusableClass {
    fn add_home(&mut self, dominators: &Dominators, home: Vertex) {
        let mut waiting = dominators.children(home).to_vec();
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut self.may_serve[block], true) {
                waiting.extend(dominators.children(block));
            }
        }
    }
}

impl Ranks {
    pub fn enter(&mut self, cfg: &Cfg) {
        *self = Ranks {
            blocks: std::mem::take(&mut self.blocks),
            ..Ranks::default()
        };
        cfg.iter()
            .for_each(|(block, node)| self.set(node, Some(Position { block, place: 0 })));
    }

    /// Notes that a loop has been rewritten, and that every path now runs through these new blocks before its body.
    pub fn enclose(
        &mut self,
        header: Vertex,
        body: &Body,
        dominating: impl Iterator<Item = NodeId>,
    ) {
        body.blocks.iter().for_each(|&block| self.set(block, None));
        dominating.zip(0..).for_each(|(node, place)| {
            self.set(
                node,
                Some(Position {
                    block: header,
                    place,
                }),
            )
        });
        self.enclosed.push(header);
    }

    /// A value's rank, if it strictly dominates an unfinished header.
    pub fn rank(
        &self,
        ir: &Store,
        dominators: &Dominators,
        value: NodeId,
        header: Vertex,
    ) -> Option<Rank> {
        let (block, place) = self.home(ir, value)?;
        (block != header && dominators.dominates(block, header))
            .then(|| (dominators.depth(block), place))
    }

    /// Whether a value is known to be in a class of which no member dominates a header.
    pub fn is_known_unusable(
        &mut self,
        dominators: &Dominators,
        value: NodeId,
        header: Vertex,
    ) -> bool {
        let Some(&index) = self.unusable_members.get(&value) else {
            return false;
        };
        let class = &mut self.unusable[index];
        if class.may_serve.is_empty() {
            return false;
        }
        let known = std::mem::replace(&mut class.enclosed, self.enclosed.len());
        self.enclosed[known..]
            .iter()
            .for_each(|&home| class.add_home(dominators, home));
        !class.may_serve[header]
    }

    /// Remembers a whole class, so that each of a thousand loops that feed it need not search it again.
    pub fn remember_unusable(
        &mut self,
        ir: &Store,
        cfg: &Cfg,
        dominators: &Dominators,
        members: &[NodeId],
    ) {
        let mut class = UnusableClass {
            may_serve: cfg.table(false),
            enclosed: self.enclosed.len(),
        };
        let mut homes: Vec<Vertex> = members
            .iter()
            .filter_map(|&member| Some(self.home(ir, member)?.0))
            .collect();
        homes.sort_unstable();
        homes.dedup();
        homes
            .into_iter()
            .for_each(|home| class.add_home(dominators, home));
        let index = self.unusable.len();
        self.unusable.push(class);
        for &member in members {
            if let Some(old) = self.unusable_members.insert(member, index) {
                self.unusable[old] = UnusableClass::default();
            }
        }
    }

    fn home(&self, ir: &Store, value: NodeId) -> Option<(Vertex, u32)> {
        let Position { block, place } = (*self.blocks.get(ir.block_of(value).index())?)?;
        Some((block, place))
    }

    fn set(&mut self, block: NodeId, position: Option<Position>) {
        self.blocks
            .resize(self.blocks.len().max(block.index() + 1), None);
        self.blocks[block.index()] = position;
    }
}
