//! Taking a loop's tail into it: the blocks between its exits and the point where they meet.

use super::Job;
use super::body::{Body, target};
use super::obstacles::uncopyable_in;
use super::raw::first_assignment;
use super::rules::{ABSORB, CLONE_SHARED, NO_JOIN, PINNED};
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::opened_by;
use crate::graph::{Cfg, Dominators};
use crate::ir::{Arg, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop};

/// How many blocks are searched for a join that the function did not have at first.
const HOPELESS: usize = 256;

pub(super) struct Tail {
    /// The nearest common post-dominator of the exit blocks.
    join: NodeId,
    pub blocks: Vec<NodeId>,
}

impl Job<'_, '_> {
    /// There is none if the exits never meet.
    pub(super) fn tail(&self, body: &Body) -> Option<Tail> {
        let exits = body.exit_blocks(self.rw);
        let join = self.join(body, &exits)?;
        let blocks = self.spread(&exits, usize::MAX, |block| {
            block != join && !self.nest.encloses(block, body.header)
        });
        Some(Tail { join, blocks })
    }

    /// Looks at ever more of the code after the exits. Where all paths meet in a part of the graph, they meet in the
    /// whole, so a loop pays for its own surroundings and not for the rest of the function.
    fn join(&self, body: &Body, exits: &[NodeId]) -> Option<NodeId> {
        // Only the tests that an inner loop leaves behind can bring together paths that did not meet before.
        if exits.len() > 1
            && !self.nest.has_inner_loops(body.header)
            && !self.nest.had_join(body.header)
        {
            return None;
        }
        let mut size = 4 * exits.len();
        loop {
            let blocks = self.spread(exits, size, |_| true);
            let is_all = blocks.len() < size;
            let inside: NodeSet = blocks.iter().copied().collect();
            // A block with a way out of this part counts as an end.
            let is_closed = |block| {
                self.nest
                    .folds
                    .successors(self.rw, block)
                    .all(|next| inside.contains(&next))
            };
            let cfg = Cfg::new(blocks, |block| {
                let successors = || self.nest.folds.successors(self.rw, block);
                is_closed(block).then(successors).into_iter().flatten()
            });
            let join = Dominators::post(&cfg).common_ancestor_of(cfg.vertices().take(exits.len()));
            if join.is_some() || is_all || size > HOPELESS && !self.nest.had_join(body.header) {
                return join.map(|join| cfg.block(join));
            }
            size *= 4;
        }
    }

    pub(super) fn decline_join(&mut self, body: &Body) {
        let exits = body.exit_blocks(self.rw);
        let names: Vec<Arg> = [body.header]
            .iter()
            .chain(&exits)
            .map(|&block| block.into())
            .collect();
        let template = "The loop at {0} exits to {1..}, whose paths do not all meet again, so the exits stay apart.";
        self.rw.decline(
            &NO_JOIN,
            body.header,
            exits.last().copied(),
            template,
            &names,
        );
    }

    /// Adds the tail to the loop. `twins` gets the original of each cloned node, and the clone of each original.
    pub(super) fn absorb(
        &mut self,
        body: Body,
        tail: Tail,
        twins: &mut NodeMap<NodeId>,
    ) -> Result<Body, Stop> {
        let (header, Tail { join, mut blocks }) = (body.header, tail);
        let in_tail: NodeSet = blocks.iter().copied().collect();
        let is_inside = |block| body.contains(block) || in_tail.contains(&block);
        let is_entered =
            |&block: &NodeId| !self.nest.folds.predecessors(self.rw, block).all(is_inside);
        let entered: Vec<NodeId> = blocks.iter().copied().filter(is_entered).collect();
        let shared = self.spread(&entered, usize::MAX, |block| in_tail.contains(&block));
        let obstacle = self
            .pinned_in(header, &blocks, is_inside)
            .or_else(|| uncopyable_in(self.rw, &self.nest.folds.unfolded(&shared)));
        if let Some((node, does)) = obstacle {
            let template = "The blocks after the exits stay outside the loop at {0}, since the {1} in {2} {3}.";
            let names = args![header, node, self.rw.block_of(node), does];
            self.rw
                .decline(&PINNED, header, Some(node), template, names);
            return Ok(body);
        }
        if !self.rw.allows(&ABSORB, header)
            || !shared.is_empty() && !self.rw.allows(&CLONE_SHARED, header)
        {
            return Ok(body);
        }
        if !shared.is_empty() {
            self.clone_shared(&body, &mut blocks, &shared, twins)?;
        }

        self.rw.point(Role::Header, header);
        self.rw.point(Role::Ancestor, join);
        blocks
            .iter()
            .for_each(|&block| self.rw.point(Role::Plain, block));
        let names: Vec<Arg> = [header, join]
            .iter()
            .chain(&blocks)
            .map(|&block| block.into())
            .collect();
        let template = "All ways out of the loop at {0} meet in {1}. The loop takes in {2..} on the way there, which \
                        leaves it fewer exits and fewer values to pass out.";
        self.rw.step(&ABSORB, header, template, &names)?;
        Ok(body.with(self.rw, &self.nest.folds, blocks))
    }

    /// An instruction of a tail that should not become part of the loop, and what it does.
    fn pinned_in(
        &mut self,
        header: NodeId,
        tail: &[NodeId],
        is_inside: impl Fn(NodeId) -> bool,
    ) -> Option<(NodeId, &'static str)> {
        if let Some(changed) = self.changed_memory(tail, &is_inside).first() {
            return Some((changed.by, "may fill or empty memory from before the loop"));
        }
        let (ir, nest, values) = (&**self.rw, &self.nest, &mut *self.values);
        let holds = |node| is_inside(nest.folds.visible(ir.block_of(node)));
        tail.iter()
            .flat_map(|&block| ir.instructions(block))
            .find_map(|instruction| {
                let parameters = ir
                    .children(instruction)
                    .filter(|&it| ir.is(it, Kind::Edge))
                    .flat_map(|edge| ir.parameters(target(ir, edge)));
                let mut leaving = ir
                    .results(instruction)
                    .chain(parameters)
                    .filter(|&value| !holds(value) || !ir.uses(value).all(holds));
                let does = if opened_by(ir, instruction).is_some() {
                    "opens an archetype"
                } else if first_assignment(ir, nest, header, instruction).is_some() {
                    "gives a variable its first value"
                } else if leaving.any(|value| values.pin(ir, value).is_some()) {
                    "gives a value that no slot can carry"
                } else {
                    values.disturbance(ir, instruction, holds)?
                };
                Some((instruction, does))
            })
    }

    fn clone_shared(
        &mut self,
        body: &Body,
        tail: &mut [NodeId],
        shared: &[NodeId],
        twins: &mut NodeMap<NodeId>,
    ) -> Result<(), Stop> {
        let mut copies = NodeMap::default();
        self.clone_blocks(
            shared,
            InsertPoint::After(body.last(self.rw, &self.nest.folds)),
            &mut copies,
        )?;
        let own = body
            .blocks
            .iter()
            .chain(tail.iter())
            .filter(|block| !copies.contains_key(block));
        for edge in own
            .flat_map(|&block| self.rw.edges(block))
            .collect::<Vec<_>>()
        {
            if let Some(&copy) = copies.get(&target(self.rw, edge)) {
                self.rw.retarget(edge, copy);
            }
        }
        tail.iter_mut()
            .for_each(|block| *block = copies.get(block).copied().unwrap_or(*block));
        twins.extend(
            copies
                .into_iter()
                .flat_map(|(original, copy)| [(original, copy), (copy, original)]),
        );

        self.rw.point(Role::Header, body.header);
        let names: Vec<Arg> = [body.header]
            .iter()
            .chain(shared)
            .map(|&block| block.into())
            .collect();
        let template = "The way out of the loop at {0} runs through {1..}, which other code reaches too. The loop gets \
                        a copy of its own.";
        self.rw.step(&CLONE_SHARED, body.header, template, &names)
    }

    /// At most `limit` blocks that are reached from some first ones, nearest first, through admitted blocks only.
    fn spread(
        &self,
        first: &[NodeId],
        limit: usize,
        admits: impl Fn(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut seen = NodeSet::default();
        let mut is_new = |&block: &NodeId| admits(block) && seen.insert(block);
        let mut blocks: Vec<NodeId> = first.iter().copied().filter(&mut is_new).collect();
        let mut done = 0;
        while done < blocks.len() && blocks.len() < limit {
            blocks.extend(
                self.nest
                    .folds
                    .successors(self.rw, blocks[done])
                    .filter(&mut is_new),
            );
            done += 1;
        }
        blocks
    }
}
