//! Makes addresses, on demand and outermost first.

use super::strings::Derived;
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::ir::{InsertPoint, NodeId, Role, Sym};
use smallvec::SmallVec;

/// Where the next projections go.
#[derive(Clone, Copy)]
struct Site {
    /// The instruction that needs them.
    user: NodeId,
    /// The opening that holds the next one back, if the address that it is made from comes earlier.
    opening: Option<NodeId>,
}

impl Lowering<'_, '_> {
    /// The address of a value that has one.
    pub(super) fn address(&self, id: usize) -> NodeId {
        self.values[id]
            .address
            .expect("a definition is rewritten before its uses")
    }

    /// The address of a value, for the instruction `user`.
    pub(super) fn materialise(&mut self, id: usize, user: NodeId) -> Done<NodeId> {
        self.follow_chain(id, user, false, None)
    }

    /// The address of a phi, made anew for one move.
    pub(super) fn materialise_anew(&mut self, id: usize, user: NodeId) -> Done<NodeId> {
        self.follow_chain(id, user, true, None)
    }

    /// The address of the part of an aggregate that an operand must be put in.
    pub(super) fn materialise_part(&mut self, id: usize, operand: NodeId) -> Done<NodeId> {
        self.follow_chain(id, self.owner(operand), false, Some(operand))
    }

    fn follow_chain(
        &mut self,
        id: usize,
        user: NodeId,
        mut anew: bool,
        part: Option<NodeId>,
    ) -> Done<NodeId> {
        // Above a phi, each predecessor needs projections of its own, so none is remembered.
        let mut links: SmallVec<[(usize, bool); 8]> = SmallVec::new();
        let (mut member, mut opening) = (id, None);
        if let Some(operand) = part {
            opening = self.latest_opening(self.type_of(operand)?);
        }
        while let Some(host) = self.values[member].storage.host()
            && (anew || self.values[member].address.is_none())
        {
            links.push((member, anew));
            opening = self
                .flow
                .later(self.rw, opening, self.values[member].opening);
            anew |= matches!(self.values[member].storage, Storage::Phi(_));
            member = host;
        }
        let mut address = self.address(member);
        if !links.is_empty() && self.state.pinned_after.contains_key(&address) {
            self.hoist(address, self.values[id].value)?;
        }
        let pin = self.state.pinned_after.get(&address).copied();
        if self.flow.later(self.rw, pin, opening) == pin {
            opening = None;
        }
        let mut site = Site { user, opening };
        for (member, anew) in links.into_iter().rev() {
            if let Storage::Part(_, operand) = self.values[member].storage {
                address = self.project_part(address, operand, &mut site)?;
            }
            if !anew {
                self.values[member].address = Some(address);
            }
        }
        part.map_or(Ok(address), |operand| {
            self.project_part(address, operand, &mut site)
        })
    }

    fn project_part(&mut self, whole: NodeId, operand: NodeId, site: &mut Site) -> Done<NodeId> {
        let op = match self.rw.op(self.owner(operand)) {
            Op::Tuple => Op::TupleElementAddr,
            Op::Struct => Op::StructElementAddr,
            Op::Enum => Op::InitEnumDataAddr,
            _ => Op::InitExistentialAddr,
        };
        let selector = self.filled(operand)?;
        let address = self.project(
            op,
            whole,
            selector,
            self.rw.target(operand).unwrap_or(operand),
            *site,
        )?;
        site.opening = None;
        self.state.projections.push(address);
        Ok(address)
    }

    /// The address of the part that an extract or a destructure gives as an opaque result.
    pub(super) fn materialise_result(&mut self, whole: NodeId, result: NodeId) -> Done<NodeId> {
        let user = self.owner(result);
        let selector = self.selected(user, result)?;
        self.project(
            element_op(self.rw.op(user)),
            whole,
            selector,
            result,
            Site {
                user,
                opening: None,
            },
        )
    }

    fn project(
        &mut self,
        op: Op,
        whole: NodeId,
        selector: Sym,
        value: NodeId,
        site: Site,
    ) -> Done<NodeId> {
        let insert_at = match site.opening {
            _ if self.at_use => InsertPoint::Before(site.user),
            Some(opening) => InsertPoint::After(opening),
            None => self.after(whole),
        };
        let address = self.emit_projection(insert_at, op, whole, selector, value)?;
        if self.at_use {
            self.rw.point(Role::Use, site.user);
            let template = "{1}, the address of {0} inside {2}, is made right before the {3} that first needs it.";
            let opcode = self.rw.text(site.user);
            self.rw.step(
                &rules::PROJECT_AT_USE,
                value,
                template,
                args![value, address, whole, opcode],
            )?;
            return Ok(address);
        }
        if let Some(pin) = site
            .opening
            .or_else(|| self.state.pinned_after.get(&whole).copied())
        {
            self.state.pinned_after.insert(address, pin);
        }
        self.rw.point(Role::Definition, whole);
        self.rw.point(Role::Use, site.user);
        match site.opening {
            Some(opening) => {
                self.rw.point(Role::Obstruction, opening);
                let template = "{1}, the address of {0} inside {2}, leads to a type that {3} opens. It is made right \
                                after that opening, which is as early as it can be.";
                let opened = self.rw.result(opening).unwrap_or(opening);
                self.rw.step(
                    &rules::PROJECT_AFTER_OPENING,
                    value,
                    template,
                    args![value, address, whole, opened],
                )?;
            }
            None => {
                let template = "{1}, the address of {0} inside {2}, is made right after {2}, where it dominates every \
                                use that it may get.";
                self.rw.step(
                    &rules::PROJECT_EARLY,
                    value,
                    template,
                    args![value, address, whole],
                )?;
            }
        }
        Ok(address)
    }

    /// The address of a part, named after the value that lives there.
    pub(super) fn emit_projection(
        &mut self,
        insert_at: InsertPoint,
        op: Op,
        whole: NodeId,
        selector: Sym,
        value: NodeId,
    ) -> Done<NodeId> {
        let address = self.new_address(value, "_addr", self.type_of(value)?);
        self.emit_on(
            insert_at,
            op,
            Derived::Selection(selector),
            Some(address),
            whole,
        );
        self.rw.role(Role::Projection);
        Ok(address)
    }

    /// A shared address may have been held back by an opening that only an inner part needed. If `value` is defined
    /// before that opening, the address rises to the earliest place that its own type allows.
    fn hoist(&mut self, address: NodeId, value: NodeId) -> Done {
        let base = |address: &NodeId| {
            self.rw
                .operands(self.rw.instruction_of(*address)?)
                .next()
                .and_then(|o| self.rw.target(o))
        };
        let is_late = |address: &NodeId| {
            base(address).is_some()
                && self
                    .state
                    .pinned_after
                    .get(address)
                    .is_some_and(|&pin| !self.flow.precedes(self.rw, pin, value))
        };
        let late: Vec<(NodeId, NodeId)> = std::iter::successors(Some(address), base)
            .take_while(is_late)
            .filter_map(|a| Some((a, base(&a)?)))
            .collect();
        for (address, whole) in late.into_iter().rev() {
            let above = self.state.pinned_after.get(&whole).copied();
            let pin = self
                .flow
                .later(self.rw, above, self.latest_opening(self.rw.note(address)));
            let insert_at = match pin {
                Some(opening) if pin != above => InsertPoint::After(opening),
                _ => self.after(whole),
            };
            let projection = self.owner(address);
            self.rw
                .move_to(projection, insert_at)
                .role(Role::Projection);
            self.flow.renumber(self.rw, projection);
            self.state.pinned_after.remove(&address);
            self.state
                .pinned_after
                .extend(pin.map(|pin| (address, pin)));
            self.rw.point(Role::Use, value);
            let template = "{0} is also needed for {1}, which is defined before the opening that held it back. It \
                            rises as far as it can.";
            self.rw.step(
                &rules::PROJECT_EARLY,
                address,
                template,
                args![address, value],
            )?;
        }
        Ok(())
    }

    /// The slot or argument that an address points into.
    pub(super) fn root_of(&self, address: NodeId) -> NodeId {
        std::iter::successors(Some(address), |&address| self.rw.base_address(address))
            .last()
            .unwrap_or(address)
    }
}

/// The opcode that gives the address of what this one extracts.
pub(super) fn element_op(op: Op) -> Op {
    if matches!(op, Op::StructExtract | Op::DestructureStruct) {
        Op::StructElementAddr
    } else {
        Op::TupleElementAddr
    }
}
