//! Chooses storage for the phis, and lets their operands be built in it.

use super::flow::{Live, Point, definition, is_phi};
use super::values::{OpaqueValue, Storage};
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::graph::Vertex;
use crate::ir::{NodeId, Role, Rule};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// Some values that share storage: where any of them is live, and where each is written.
#[derive(Default)]
struct Occupancy {
    live: Live,
    writes: Vec<(Point, NodeId)>,
    written_blocks: FxHashSet<Vertex>,
}

impl Occupancy {
    /// A value of either that is written while one of the other is live. The other may be much the larger.
    fn overlap(&self, other: &Occupancy) -> Option<NodeId> {
        let is_near = || {
            self.live
                .ends()
                .any(|(block, _)| other.written_blocks.contains(&block))
        };
        self.overwriter(other)
            .or_else(|| is_near().then(|| other.overwriter(self))?)
    }

    fn overwriter(&self, other: &Occupancy) -> Option<NodeId> {
        self.writes
            .iter()
            .find(|write| other.live.covers(write.0))
            .map(|write| write.1)
    }

    fn merge(&mut self, other: Occupancy) {
        self.live.merge(other.live);
        self.writes.extend(other.writes);
        self.written_blocks.extend(other.written_blocks);
    }
}

impl Lowering<'_, '_> {
    pub(super) fn coalesce_phis(&mut self) -> Done {
        for id in (0..self.values.len()).rev() {
            if self.values[id].storage == Storage::Unchosen
                && is_phi(self.rw, self.values[id].value)
            {
                self.coalesce(id)?;
            }
        }
        Ok(())
    }

    fn coalesce(&mut self, id: usize) -> Done {
        let phi = self.values[id].value;
        self.require_owned(phi)?;
        let mut shared = Occupancy::default();
        self.occupy(&mut shared, id);
        let (mut occupied, mut admitted, mut coalesced) =
            (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for source in self
            .rows
            .incoming(self.rw, phi)
            .filter_map(|operand| self.used(operand))
            .collect::<Vec<_>>()
        {
            if !admitted.contains(&source)
                && self.try_to_coalesce(phi, source, &mut occupied, &mut shared)
            {
                admitted.insert(source);
                coalesced.push(source);
            }
        }

        let mut writers: Vec<NodeId> = coalesced
            .iter()
            .map(|&source| self.values[source].value)
            .collect();
        writers.push(phi);
        if !self.project_into_use(id, &writers, |this, host, operand| {
            this.has_objection(phi, host, operand, &shared)
        })? {
            self.allocate_slot(id)?;
        }

        for source in coalesced {
            let (value, slot) = (
                self.values[source].value,
                self.values[source].address.take().expect("it has a slot"),
            );
            self.rw.remove(self.owner(slot));
            self.assign(source, Storage::Phi(id), None, "passed to the phi");
            self.rw.point(Role::Definition, value);
            self.rw.point(Role::Use, phi);
            let template = "{0} is passed to the phi {1}, and nothing else needs that storage while {0} lives. It is \
                            built there, and its own slot goes.";
            self.rw
                .step(&rules::COALESCE_OPERAND, value, template, args![value, phi])?;
        }
        Ok(())
    }

    /// Lets an incoming value occupy the phi's storage, and the blocks in which it is live, unless there is a reason
    /// not to. That reason is recorded.
    fn try_to_coalesce(
        &mut self,
        phi: NodeId,
        source: usize,
        occupied: &mut FxHashSet<Vertex>,
        shared: &mut Occupancy,
    ) -> bool {
        let value = self.values[source].value;
        if let Some((rule, template)) = self.why_it_must_move(source) {
            self.rw
                .decline(rule, value, Some(phi), template, args![value, phi]);
            return false;
        }
        let blocks = self.live_blocks(source);
        if let Some(&block) = blocks.iter().find(|block| occupied.contains(block)) {
            let block = self.flow.cfg.block(block);
            let template = "{0} and another operand of the phi {1} are both live in {2}, so they cannot share its storage.";
            self.rw.decline(
                &rules::INTERFERES,
                value,
                Some(block),
                template,
                args![value, phi, block],
            );
            return false;
        }
        let mut own = Occupancy::default();
        self.occupy_whole(&mut own, source);
        if let Some(writer) = own.overlap(shared) {
            let template = "{0} cannot be built in the storage of the phi {1}: {2} would overwrite a value that \
                            is still live there.";
            self.rw.decline(
                &rules::OVERWRITES,
                value,
                Some(writer),
                template,
                args![value, phi, writer],
            );
            return false;
        }
        let is_allowed = self.rw.allows(&rules::COALESCE_OPERAND, value);
        if is_allowed {
            occupied.extend(blocks);
            shared.merge(own);
        }
        is_allowed
    }

    /// Only a value that is no phi, and has a slot of its own, can give that up.
    fn why_it_must_move(&self, source: usize) -> Option<(&'static Rule, &'static str)> {
        let OpaqueValue { value, storage, .. } = self.values[source];
        Some(match storage {
            _ if is_phi(self.rw, value) => (
                &rules::IS_PHI,
                "{0} is itself a phi, so it is moved into the phi {1}.",
            ),
            Storage::Slot => return None,
            Storage::Argument => (
                &rules::IS_ARGUMENT,
                "{0} lives in the caller's memory, so it is moved into the phi {1}.",
            ),
            Storage::Reused | Storage::Unchosen => (
                &rules::REUSES_STORAGE,
                "{0} stays in the memory that it was found in, so it is moved into the phi {1}.",
            ),
            _ => (
                &rules::IS_PROJECTION,
                "{0} already shares another value's storage, so it is moved into the phi {1}.",
            ),
        })
    }

    /// The blocks in which a value or a member of its group is live.
    fn live_blocks(&self, source: usize) -> Vec<Vertex> {
        let (mut group, mut next) = (vec![source], 0);
        while let Some(&member) = group.get(next) {
            let member = &self.values[member];
            let projections = member
                .def_projections
                .iter()
                .filter(|&&projection| self.values[projection].storage.is_projection());
            if member.use_projections.is_empty() {
                group.extend(projections);
            } else {
                group.extend(&member.use_projections);
            }
            next += 1;
        }
        let members = group.iter().map(|&member| self.values[member].value);
        let top = self.flow.ancestor(self.rw, members.clone());
        let mut seen = FxHashSet::default();
        let used = members
            .flat_map(|value| self.rw.uses(value))
            .map(|operand| self.flow.block(self.rw, operand));
        let (mut blocks, mut next): (Vec<Vertex>, _) =
            (used.filter(|&block| seen.insert(block)).collect(), 0);
        while let Some(&block) = blocks.get(next) {
            if Some(block) != top {
                blocks.extend(
                    self.flow
                        .cfg
                        .predecessors(block)
                        .iter()
                        .filter(|&&before| seen.insert(before)),
                );
            }
            next += 1;
        }
        blocks
    }

    /// Adds a value and all that go on using its storage.
    fn occupy(&self, occupancy: &mut Occupancy, id: usize) {
        self.occupy_with(occupancy, id, |_| &[]);
    }

    /// Adds all that are built in its storage as well.
    fn occupy_whole(&self, occupancy: &mut Occupancy, id: usize) {
        self.occupy_with(occupancy, id, |entry| &entry.use_projections);
    }

    fn occupy_with(
        &self,
        occupancy: &mut Occupancy,
        top: usize,
        use_projections: fn(&OpaqueValue) -> &[usize],
    ) {
        let mut waiting: SmallVec<[usize; 8]> = smallvec![top];
        while let Some(id) = waiting.pop() {
            let entry @ &OpaqueValue { value, storage, .. } = &self.values[id];
            occupancy
                .live
                .add(self.rw, &self.flow, value, self.rw.uses(value));
            if !matches!(storage, Storage::Def(_) | Storage::Reused) {
                // A terminator writes its result before it leaves its own block.
                let writer = match definition(self.rw, value) {
                    Some(definition) if !is_phi(self.rw, value) => definition,
                    _ => value,
                };
                // A phi is written while the other arguments of its block are already live.
                let (block, position) = self.flow.point(self.rw, writer);
                occupancy.writes.push(((block, position.max(2)), value));
                occupancy.written_blocks.insert(block);
            }
            waiting.extend_from_slice(&entry.def_projections);
            waiting.extend_from_slice(use_projections(entry));
        }
    }

    /// Whether a phi must not be built inside a user. If so, the reason is recorded.
    fn has_objection(
        &mut self,
        phi: NodeId,
        host: usize,
        operand: NodeId,
        shared: &Occupancy,
    ) -> bool {
        let user = self.values[host].value;
        let chain: Vec<usize> = self.values.chain(host).collect();
        let (rule, blocker, template) = if let Some(outer) = self.prepared_on(&chain) {
            let template =
                "The phi {0} cannot be built inside {1}: each predecessor would prepare {2} anew.";
            (&rules::INITIALIZING_CHAIN, outer, template)
        } else if let Some(other) = self.preparing_use(phi, operand, shared) {
            let template = "The phi {0} cannot be built inside {1}: its other use would prepare {1} again while it holds {0}.";
            (&rules::INITIALIZING_CHAIN, other, template)
        } else if let Some(writer) = self.overwriting_value(phi, operand, &chain, shared) {
            let template = "The phi {0} cannot be built inside {1}: {2} would overwrite a value that is still live there.";
            (&rules::OVERWRITES, writer, template)
        } else {
            // The chain may have grown by a phi since its openings were noted.
            let openings = chain.iter().map(|&member| self.values[member].opening);
            self.values[host].chain_opening = openings.fold(None, |latest, opening| {
                self.flow.later(self.rw, latest, opening)
            });
            return false;
        };
        self.rw.decline(
            rule,
            phi,
            Some(blocker),
            template,
            args![phi, user, blocker],
        );
        true
    }

    /// An enum or an existential in which the first member of a chain lies.
    fn prepared_on(&self, chain: &[usize]) -> Option<NodeId> {
        let links = chain
            .windows(2)
            .filter(|link| !matches!(self.values[link[0]].storage, Storage::Phi(_)));
        let mut outer = links.map(|link| self.values[link[1]].value);
        outer.find(|&value| {
            self.types
                .is_enum_or_existential(self.rw.str(self.rw.note(value)))
        })
    }

    /// The phi's other uses need its address, which prepares the user again. Outside loops an enum bears that.
    fn preparing_use(&self, phi: NodeId, operand: NodeId, shared: &Occupancy) -> Option<NodeId> {
        let other = self.rw.uses(phi).find(|&other| other != operand)?;
        let is_harmful = match self.rw.op(self.owner(operand)) {
            Op::Enum => shared
                .live
                .ends()
                .any(|(block, _)| self.flow.is_in_loop(block)),
            op => op == Op::InitExistentialValue,
        };
        is_harmful.then_some(other)
    }

    /// A value that would be written over a live one, if the phi were built where this operand wants it.
    fn overwriting_value(
        &self,
        phi: NodeId,
        operand: NodeId,
        chain: &[usize],
        shared: &Occupancy,
    ) -> Option<NodeId> {
        let around = self.around(operand, chain);
        // A move into the phi prepares an enum or an existential as well, which would spoil a source inside it.
        let is_prepared = matches!(
            self.rw.op(self.owner(operand)),
            Op::Enum | Op::InitExistentialValue
        );
        let is_spoilt = |incoming| around.live.covers(self.flow.point(self.rw, incoming));
        shared.overlap(&around).or_else(|| {
            (is_prepared && self.rows.incoming(self.rw, phi).any(is_spoilt)).then_some(phi)
        })
    }

    /// All else that uses the memory which an operand fills in the first member of a chain.
    fn around(&self, operand: NodeId, chain: &[usize]) -> Occupancy {
        let (mut around, mut path) = (Occupancy::default(), vec![operand]);
        for (index, &member) in chain.iter().enumerate() {
            let entry = &self.values[member];
            if is_phi(self.rw, entry.value) {
                self.occupy(&mut around, member);
                let others = entry
                    .use_projections
                    .iter()
                    .filter(|&tenant| !chain[..index].ends_with(&[*tenant]));
                others.for_each(|&other| self.occupy_along(&mut around, other, &path));
            } else if entry.storage != Storage::Argument {
                self.occupy_unwritten(&mut around, member);
            }
            if let Storage::Part(_, operand) = entry.storage {
                path.push(operand);
            }
        }
        around
    }

    /// Adds an aggregate whose definition writes nothing to the part in question.
    fn occupy_unwritten(&self, occupancy: &mut Occupancy, id: usize) {
        let written = occupancy.writes.len();
        self.occupy(occupancy, id);
        occupancy.writes.truncate(written);
    }

    /// Adds as much of a value as overlaps the part that a path of operands leads to, the innermost first.
    fn occupy_along(&self, occupancy: &mut Occupancy, mut id: usize, path: &[NodeId]) {
        for &wanted in path.iter().rev() {
            let (like, own) = (
                self.owner(wanted),
                self.rw.instruction_of(self.values[id].value),
            );
            let own = own.filter(|&own| {
                self.rw.op(own) == self.rw.op(like) && self.rw.extra(own) == self.rw.extra(like)
            });
            let position = self.rows.position(self.rw, wanted);
            let twin = own.and_then(|own| {
                self.rows
                    .nth(self.rw, self.rw.list(own).unwrap_or(own), position)
            });
            let Some((twin, part)) = twin.and_then(|twin| Some((twin, self.used(twin)?))) else {
                break;
            };
            if self.rw.target(twin) == self.rw.target(wanted) {
                return self.occupy_unwritten(occupancy, id);
            }
            if self.values[part].storage != Storage::Part(id, twin) {
                break;
            }
            self.occupy_unwritten(occupancy, id);
            id = part;
        }
        self.occupy_whole(occupancy, id);
    }
}
