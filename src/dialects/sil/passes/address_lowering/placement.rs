//! Places and frees the slots, and then sinks the projections to their users.

use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::{lex, opened_by};
use crate::graph::{Vertex, VertexMap};
use crate::ir::{Arg, InsertPoint, NodeId, Role};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A step points at no more users than this, so that its record stays small.
const SHOWN_USERS: usize = 16;

impl Lowering<'_, '_> {
    pub(super) fn place_slots(&mut self) -> Done {
        let mut homes = Vec::new();
        for slot in std::mem::take(&mut self.state.slots) {
            if !self.rw.is_live(slot) {
                continue;
            }
            let here = self.flow.block(self.rw, slot);
            // A slot of an opened type stays right after its opening.
            let there = if self.state.pinned_after.contains_key(&slot) {
                None
            } else {
                self.flow.ancestor(self.rw, self.rw.uses(slot))
            };
            homes.push((
                slot,
                there.filter(|&there| there == here || self.rw.allows(&rules::PLACE_SLOT, slot)),
                here,
            ));
        }
        let boundaries =
            self.boundaries(homes.iter().map(|&(_, there, here)| there.unwrap_or(here)));
        for (slot, there, here) in homes {
            let (allocation, block) =
                (self.owner(slot), self.flow.cfg.block(there.unwrap_or(here)));
            self.use_location_of(allocation);
            let would_move =
                there.is_some() && self.flow.first_instruction(self.rw, block) != allocation;
            // A move to another block was allowed above, since the frees depend on it.
            if would_move && (there != Some(here) || self.rw.allows(&rules::PLACE_SLOT, slot)) {
                self.rw.move_to(allocation, self.top(block));
                self.point_at_users(&self.users(slot), block);
                let template = "The slot {0} goes to the top of {1}, the least common ancestor of the blocks that use it.";
                self.rw
                    .step(&rules::PLACE_SLOT, slot, template, args![slot, block])?;
            }
            let mut words = SmallVec::<[_; 8]>::from_slice(args![slot, block]);
            for &last in &boundaries[there.unwrap_or(here)] {
                let last = self.flow.cfg.block(last);
                self.emit_free(
                    InsertPoint::Before(
                        self.rw.terminator(last).expect("a block has a terminator"),
                    ),
                    slot,
                );
                words.push(Arg::Name(last));
            }
            if words.len() > 2 {
                self.rw.point(Role::Definition, allocation);
                let template = "The slot {0} is freed wherever control leaves the code that {1} dominates: in {2..}.";
                self.rw.step(&rules::FREE_SLOT, slot, template, &words)?;
            }
        }
        Ok(())
    }

    /// For each of these blocks, the leaves below it from which control leaves the code that it dominates.
    fn boundaries(&self, homes: impl Iterator<Item = Vertex>) -> VertexMap<SmallVec<[Vertex; 2]>> {
        let (cfg, tree) = (&self.flow.cfg, &self.flow.dominators);
        // By block, the nearest home at or above it.
        let mut nearest = cfg.table(None);
        homes.for_each(|home| nearest[home] = Some(home));
        for &block in tree.preorder() {
            nearest[block] = nearest[block].or_else(|| nearest[tree.parent(block)?]);
        }
        let (mut boundaries, returns) = (cfg.table(SmallVec::new()), &self.flow.returns);
        for leaf in cfg
            .vertices()
            .filter(|&block| returns[block] && tree.children(block).is_empty())
        {
            let stays_in = |home, &next: &Vertex| home != next && tree.dominates(home, next);
            let leaves = |&home: &Vertex| {
                cfg.successors(leaf).is_empty()
                    || !cfg.successors(leaf).iter().all(|next| stays_in(home, next))
            };
            let homes = std::iter::successors(nearest[leaf], |&home| nearest[tree.parent(home)?]);
            homes
                .take_while(leaves)
                .for_each(|home| boundaries[home].push(leaf));
        }
        boundaries
    }

    pub(super) fn sink_projections(&mut self) -> Done {
        if self.at_use {
            return Ok(());
        }
        self.flow.number(self.rw);
        let opaque = (0..self.values.len()).map(|id| &self.values[id]);
        let mut addresses: Vec<NodeId> = opaque
            .filter(|entry| entry.storage.is_projection())
            .filter_map(|entry| entry.address)
            .collect();
        addresses.append(&mut self.state.projections);
        addresses.dedup();
        // From the back: the projections into users, and then the list. Both put the leaves first.
        addresses
            .into_iter()
            .rev()
            .try_for_each(|address| self.sink(address))
    }

    fn sink(&mut self, address: NodeId) -> Done {
        let is_movable = |&instruction: &NodeId| {
            self.rw.is_live(address) && self.rw.op(instruction) != Op::BeginApply
        };
        let Some(instruction) = self.rw.instruction_of(address).filter(is_movable) else {
            return Ok(());
        };
        let mut users = self.users(address);
        users.extend(self.dependents(instruction));
        let Some(ancestor) = self.flow.ancestor(self.rw, users.iter().copied()) else {
            self.delete(instruction);
            self.rw.role(Role::Projection);
            let template = "Nothing uses the address {0}.";
            return Ok(self
                .rw
                .step(&rules::DROP_PROJECTION, address, template, args![address])?);
        };
        let block = self.flow.cfg.block(ancestor);
        let inside = users
            .iter()
            .copied()
            .filter(|&user| self.rw.parent(user) == Some(block));
        let first = inside.min_by_key(|&user| self.flow.point(self.rw, user));
        let next = first
            .or(self.rw.terminator(block))
            .expect("a block has a terminator");
        if self.rw.next(instruction) == Some(next) {
            return Ok(());
        }
        self.rw
            .move_to(instruction, InsertPoint::Before(next))
            .role(Role::Projection);
        self.flow.renumber(self.rw, instruction);
        self.point_at_users(&users, block);
        let template = match (first, users.len()) {
            (Some(_), 1) => "{0} sinks to just before its only user, the {2} in {1}.",
            (Some(_), _) => {
                "{0} sinks to {1}, the least common ancestor of its {3} users, just before the first of them there."
            }
            (None, _) => "{0} sinks to the end of {1}, the least common ancestor of its {3} users.",
        };
        let words = args![address, block, self.rw.text(next), users.len()];
        Ok(self
            .rw
            .step(&rules::SINK_PROJECTION, address, template, words)?)
    }

    pub(super) fn users(&self, value: NodeId) -> SmallVec<[NodeId; 8]> {
        self.rw
            .uses(value)
            .map(|operand| self.owner(operand))
            .collect()
    }

    fn point_at_users(&mut self, users: &[NodeId], ancestor: NodeId) {
        users
            .iter()
            .take(SHOWN_USERS)
            .for_each(|&user| self.rw.point(Role::Use, user));
        self.rw.point(Role::Ancestor, ancestor);
    }

    /// The instructions whose types name the archetype that this one opens.
    pub(super) fn dependents(&mut self, opening: NodeId) -> Vec<NodeId> {
        let ir = &**self.rw;
        let Some(archetype) = opened_by(ir, opening) else {
            return Vec::new();
        };
        let dependents = self.state.dependents.get_or_insert_with(|| {
            let mut all = FxHashMap::<String, Vec<NodeId>>::default();
            for instruction in ir
                .blocks(self.function)
                .flat_map(|block| ir.instructions(block))
            {
                for named in lex::archetypes(ir.template(instruction))
                    .filter(|&named| Some(named) != opened_by(ir, instruction))
                {
                    all.entry(named.to_owned()).or_default().push(instruction);
                }
            }
            all
        });
        dependents
            .get(archetype)
            .into_iter()
            .flatten()
            .copied()
            .filter(|&dependent| ir.is_live(dependent))
            .collect()
    }
}
