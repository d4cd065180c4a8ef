//! The moves that pass opaque operands to phis. Those on one edge must act as if all at once.

use super::emit::Transfer;
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::{Value, View};
use crate::dialects::sil::op::Op;
use crate::ir::{NodeId, Role, Spot};

/// A move before a branch, with the roots of the addresses that it reads and writes.
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// Its first instruction.
    start: NodeId,
    reads: Option<NodeId>,
    writes: Option<NodeId>,
}

impl Lowering<'_, '_> {
    pub(super) fn use_branch(&mut self, place: usize, operand: NodeId) -> Done {
        let (value, branch) = (self.values[place].value, self.holder(operand));
        let index = self.rw.operands(branch).take_while(|&other| other != operand).count();
        let block = self.rw.parent(operand).and_then(|edge| self.rw.target(edge));
        let phi = block.and_then(|block| self.rw.parameters(block).nth(index));
        let Some((phi, target)) = phi.and_then(|phi| Some((phi, self.values.find(phi)?))) else {
            return self.unsupported(branch, value);
        };
        let undef = Value::Undef(self.rw.note(value));
        if self.is_stored_as(place, target) {
            self.redirect(operand, undef);
            let template = "{0} is already in the storage of the phi {1}, so the branch passes nothing.";
            return Ok(self.rw.step(&rules::USE_BRANCH, value, template, args![value, phi])?);
        }

        let (source, destination) = (self.address(place), self.materialise_anew(target, branch)?);
        let (reads, writes) = (self.root_of(source), self.root_of(destination));
        let mut moves = self.made.moves.remove(&branch).unwrap_or_default();
        let clobber = moves.iter().position(|earlier| earlier.writes == reads);
        let (at, spot) = clobber.map_or((moves.len(), Spot::Before(branch)), |at| (at, Spot::Before(moves[at].start)));
        let (rule, template) = if moves[at..].iter().any(|later| later.reads == writes) {
            let spare = self.emit_slot(spot, value, "_spare", self.rw.note(value));
            self.emit_transfer(spot, Transfer::Move, source, spare);
            moves.insert(at, Move { start: self.holder(spare), reads, writes: Some(spare) });
            let start = self.emit_transfer(Spot::Before(branch), Transfer::Move, spare, destination);
            moves.push(Move { start, reads: Some(spare), writes });
            self.emit_free(Spot::Before(branch), spare);
            (
                &rules::BREAK_PHI_CYCLE,
                "The moves on this edge form a cycle, so {0} reaches the phi {1} by way of a spare slot.",
            )
        } else {
            let start = self.emit_transfer(spot, Transfer::Move, source, destination);
            moves.insert(at, Move { start, reads, writes });
            match clobber {
                Some(_) => {
                    self.rw.point(Role::Obstruction, moves[at + 1].start);
                    (
                        &rules::ORDER_PHI_MOVE,
                        "{0} is moved into the phi {1} first, since another move on this edge overwrites it.",
                    )
                }
                None => {
                    (&rules::USE_BRANCH, "{0} is moved into the storage of the phi {1}, so the branch passes nothing.")
                }
            }
        };
        self.made.moves.insert(branch, moves);
        self.redirect(operand, undef);
        Ok(self.rw.step(rule, value, template, args![value, phi])?)
    }

    /// Whether a value is in all of a phi's storage: it was coalesced with the phi, or it is the phi itself, moved.
    fn is_stored_as(&self, mut place: usize, phi: usize) -> bool {
        while let Storage::Def(source) = self.values[place].storage
            && self.defining_op(self.values[place].value) == Op::MoveValue
        {
            place = source;
        }
        place == phi || self.values[place].storage == Storage::Phi(phi)
    }
}
