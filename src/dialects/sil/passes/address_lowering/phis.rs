//! Chooses storage for the phis, and lets their operands be built in it.

use super::flow::{Live, Point, is_phi, terminator_before};
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::ir::{NodeId, Role};
use rustc_hash::FxHashSet;

/// Some values that share storage: where any of them is live, and where each is written.
#[derive(Default)]
struct Occupancy {
    live: Live,
    writes: Vec<(Point, NodeId)>,
}

impl Occupancy {
    /// A value of either that is written while one of the other is live.
    fn clash(&self, other: &Occupancy) -> Option<NodeId> {
        let overwrites =
            |a: &Occupancy, b: &Occupancy| a.writes.iter().find(|write| b.live.covers(write.0)).map(|w| w.1);
        overwrites(self, other).or_else(|| overwrites(other, self))
    }
}

impl Lowering<'_, '_> {
    pub(super) fn coalesce_phis(&mut self) -> Done {
        for place in (0..self.values.len()).rev() {
            if self.values[place].storage == Storage::Unchosen && is_phi(self.rw, self.values[place].value) {
                self.coalesce(place)?;
            }
        }
        Ok(())
    }

    /// The operands that branches pass to a phi, in the order of its block's predecessors.
    pub(super) fn incoming(&self, phi: NodeId) -> Vec<NodeId> {
        let block = self.rw.block_of(phi);
        let index = self.rw.parameters(block).take_while(|&parameter| parameter != phi).count();
        self.rw.uses(block).filter_map(|edge| self.rw.children(edge).nth(index)).collect()
    }

    fn coalesce(&mut self, place: usize) -> Done {
        let phi = self.values[place].value;
        self.require_owned(phi)?;
        let mut shared = Occupancy::default();
        self.occupy(&mut shared, place, false);
        let (mut occupied, mut coalesced) = (FxHashSet::default(), Vec::new());
        for operand in self.incoming(phi) {
            let Some(source) = self.used(operand).filter(|source| !coalesced.contains(source)) else { continue };
            if let Some(blocks) = self.admits(phi, source, &occupied, &shared) {
                occupied.extend(blocks);
                self.occupy(&mut shared, source, true);
                coalesced.push(source);
            }
        }

        let mut writers: Vec<NodeId> = coalesced.iter().map(|&source| self.values[source].value).collect();
        writers.push(phi);
        if !self.project_into_use(place, &writers, |this, host, operand| this.objects(phi, host, operand, &shared))? {
            self.allocate_slot(place)?;
        }

        for source in coalesced {
            let (value, slot) = (self.values[source].value, self.values[source].address.take().expect("it has a slot"));
            self.rw.remove(self.holder(slot));
            self.assign(source, Storage::Phi(place), None, "passed to the phi");
            self.rw.point(Role::Definition, value);
            self.rw.point(Role::Use, phi);
            let template = "{0} is passed to the phi {1}, and nothing else needs that storage while {0} lives. It is \
                            built there, and its own slot goes.";
            self.rw.step(&rules::COALESCE_OPERAND, value, template, args![value, phi])?;
        }
        Ok(())
    }

    /// The blocks that an incoming value would occupy, if it may be built in the phi's storage.
    fn admits(
        &mut self,
        phi: NodeId,
        source: usize,
        occupied: &FxHashSet<usize>,
        shared: &Occupancy,
    ) -> Option<Vec<usize>> {
        let value = self.values[source].value;
        let refusal = match self.values[source].storage {
            _ if is_phi(self.rw, value) => {
                Some((&rules::IS_PHI, "{0} is itself a phi, so it is moved into the phi {1}."))
            }
            Storage::Slot => None,
            Storage::Argument => {
                Some((&rules::IS_ARGUMENT, "{0} lives in the caller's memory, so it is moved into the phi {1}."))
            }
            Storage::Reused | Storage::Unchosen => Some((
                &rules::REUSES_STORAGE,
                "{0} stays in the memory that it was found in, so it is moved into the phi {1}.",
            )),
            _ => Some((
                &rules::IS_PROJECTION,
                "{0} already shares another value's storage, so it is moved into the phi {1}.",
            )),
        };
        if let Some((rule, template)) = refusal {
            self.rw.decline(rule, value, Some(phi), template, args![value, phi]);
            return None;
        }
        let blocks = self.live_blocks(source);
        if let Some(&block) = blocks.iter().find(|block| occupied.contains(block)) {
            let (block, template) = (
                self.flow.cfg.block(block),
                "{0} and another operand of the phi {1} are both live in {2}, so they cannot share its storage.",
            );
            self.rw.decline(&rules::INTERFERES, value, Some(block), template, args![value, phi, block]);
            return None;
        }
        let mut own = Occupancy::default();
        self.occupy(&mut own, source, true);
        if let Some(writer) = own.clash(shared) {
            let template = "{0} cannot be built in the storage of the phi {1}: {2} would overwrite a value that is still live there.";
            self.rw.decline(&rules::OVERWRITES, value, Some(writer), template, args![value, phi, writer]);
            return None;
        }
        self.rw.allows(&rules::COALESCE_OPERAND, value).then_some(blocks)
    }

    /// The blocks in which a value or a member of its group is live.
    fn live_blocks(&self, source: usize) -> Vec<usize> {
        let (mut group, mut next) = (vec![source], 0);
        while let Some(&member) = group.get(next) {
            let member = &self.values[member];
            let projections = member.heirs.iter().filter(|&&heir| self.values[heir].storage.is_projection());
            group.extend(member.tenants.iter().chain(projections.filter(|_| member.tenants.is_empty())));
            next += 1;
        }
        let members = group.iter().map(|&member| self.values[member].value);
        let top = self.flow.ancestor(self.rw, members.clone());
        let mut seen = FxHashSet::default();
        let used = members.flat_map(|value| self.rw.uses(value)).map(|operand| self.flow.block(self.rw, operand));
        let (mut blocks, mut next): (Vec<usize>, _) = (used.filter(|&block| seen.insert(block)).collect(), 0);
        while let Some(&block) = blocks.get(next) {
            if Some(block) != top {
                blocks.extend(self.flow.cfg.predecessors(block).iter().filter(|&&before| seen.insert(before)));
            }
            next += 1;
        }
        blocks
    }

    /// Adds a value and all that go on using its storage, and also all that are built in it if `with_tenants`.
    fn occupy(&self, occupancy: &mut Occupancy, top: usize, with_tenants: bool) {
        let mut waiting = vec![top];
        while let Some(place) = waiting.pop() {
            let entry = &self.values[place];
            occupancy.live.add(self.rw, &self.flow, entry.value, self.rw.uses(entry.value));
            if !matches!(entry.storage, Storage::Def(_) | Storage::Reused) {
                // A terminator writes its result before it leaves its own block.
                let is_result = self.rw.instruction_of(entry.value).is_none() && !is_phi(self.rw, entry.value);
                let writer = terminator_before(self.rw, entry.value).filter(|_| is_result).unwrap_or(entry.value);
                // A phi is written while the other arguments of its block are already live.
                let (block, position) = self.flow.point(self.rw, writer);
                occupancy.writes.push(((block, position.max(2)), entry.value));
            }
            waiting.extend(entry.heirs.iter().chain(entry.tenants.iter().filter(|_| with_tenants)));
        }
    }

    /// Whether a phi must not be built inside a user. If so, the reason is recorded.
    fn objects(&mut self, phi: NodeId, host: usize, operand: NodeId, shared: &Occupancy) -> bool {
        let user = self.values[host].value;
        let chain: Vec<usize> = self.values.chain(host).collect();
        let is_prepared =
            |&member: &usize| self.types.is_enum_or_existential(self.rw.str(self.rw.note(self.values[member].value)));
        let links = chain.windows(2).filter(|link| !matches!(self.values[link[0]].storage, Storage::Phi(_)));
        if let Some(outer) = links.map(|link| link[1]).find(is_prepared) {
            let outer = self.values[outer].value;
            let template = "The phi {0} cannot be built inside {1}: each predecessor would prepare {2} anew.";
            self.rw.decline(&rules::INITIALIZING_CHAIN, phi, Some(outer), template, args![phi, user, outer]);
            return true;
        }
        // The phi's other uses need its address, which prepares the user again. Outside loops an enum bears that.
        let is_repeated = |this: &Self| match this.rw.op(this.holder(operand)) {
            Op::Enum => shared.live.ends().any(|(block, _)| this.flow.is_in_loop(block)),
            op => op == Op::InitExistentialValue,
        };
        let other = self.rw.uses(phi).find(|&other| other != operand);
        if let Some(other) = other.filter(|_| is_repeated(self)) {
            let template =
                "The phi {0} cannot be built inside {1}: its other use would prepare {1} again while it holds {0}.";
            self.rw.decline(&rules::INITIALIZING_CHAIN, phi, Some(other), template, args![phi, user]);
            return true;
        }
        // A move into the phi prepares such a user as well, which would spoil a source that lies inside it.
        let around = self.around(operand, &chain);
        let is_prepared = matches!(self.rw.op(self.holder(operand)), Op::Enum | Op::InitExistentialValue);
        let is_spoilt = |&incoming: &NodeId| is_prepared && around.live.covers(self.flow.point(self.rw, incoming));
        let Some(writer) = shared.clash(&around).or_else(|| self.incoming(phi).iter().any(is_spoilt).then_some(phi))
        else {
            // The chain may have grown by a phi since its openings were noted.
            let openings = chain.iter().map(|&member| self.values[member].opening);
            self.values[host].chain_opening =
                openings.fold(None, |latest, opening| self.flow.later(self.rw, latest, opening));
            return false;
        };
        let template = "The phi {0} cannot be built inside {1}: {2} would overwrite a value that is still live there.";
        self.rw.decline(&rules::OVERWRITES, phi, Some(writer), template, args![phi, user, writer]);
        true
    }

    /// All else that uses the memory which an operand fills in the first member of a chain.
    fn around(&self, operand: NodeId, chain: &[usize]) -> Occupancy {
        let (mut around, mut path) = (Occupancy::default(), vec![operand]);
        for (index, &member) in chain.iter().enumerate() {
            let entry = &self.values[member];
            if is_phi(self.rw, entry.value) {
                self.occupy(&mut around, member, false);
                let others = entry.tenants.iter().filter(|&tenant| !chain[..index].ends_with(&[*tenant]));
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
    fn occupy_unwritten(&self, occupancy: &mut Occupancy, place: usize) {
        let written = occupancy.writes.len();
        self.occupy(occupancy, place, false);
        occupancy.writes.truncate(written);
    }

    /// Adds as much of a value as overlaps the part that a path of operands leads to, the innermost first.
    fn occupy_along(&self, occupancy: &mut Occupancy, mut place: usize, path: &[NodeId]) {
        for &wanted in path.iter().rev() {
            let (like, own) = (self.holder(wanted), self.rw.instruction_of(self.values[place].value));
            let own =
                own.filter(|&own| self.rw.op(own) == self.rw.op(like) && self.rw.extra(own) == self.rw.extra(like));
            let twin =
                own.and_then(|own| self.rw.operands(own).zip(self.rw.operands(like)).find(|pair| pair.1 == wanted));
            let Some((twin, part)) = twin.and_then(|(twin, _)| Some((twin, self.used(twin)?))) else { break };
            if self.rw.target(twin) == self.rw.target(wanted) {
                return self.occupy_unwritten(occupancy, place);
            }
            if self.values[part].storage != Storage::Part(place, twin) {
                break;
            }
            self.occupy_unwritten(occupancy, place);
            place = part;
        }
        self.occupy(occupancy, place, true);
    }
}
