//! The moves that pass opaque operands to phis. Those on one edge must act as if all at once.

use super::emit::Transfer;
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::Value;
use crate::dialects::sil::op::Op;
use crate::ir::{InsertPoint, NodeId, NodeSet, Role, Rule};

/// A move before a branch, with the roots of the addresses that it reads and writes.
#[derive(Clone, Copy)]
struct Move {
    /// Its first instruction.
    start: NodeId,
    reads: NodeId,
    writes: NodeId,
}

/// The moves before one branch.
#[derive(Default)]
pub(super) struct Moves {
    in_order: Vec<Move>,
    written: NodeSet,
}

impl Lowering<'_, '_> {
    pub(super) fn use_branch(&mut self, id: usize, operand: NodeId) -> Done {
        let (value, branch) = (self.values[id].value, self.owner(operand));
        let phi = self.rows.receiver(self.rw, operand);
        let Some((phi, target)) = phi.and_then(|phi| Some((phi, self.values.find(phi)?))) else {
            return self.unsupported(branch, value);
        };
        let (rule, template) = if self.is_stored_as(id, target) {
            (
                &rules::USE_BRANCH,
                "{0} is already in the storage of the phi {1}, so the branch passes nothing.",
            )
        } else {
            let destination = self.materialise_anew(target, branch)?;
            let mut moves = self.state.moves.remove(&branch).unwrap_or_default();
            let reason = self.add_move(&mut moves, branch, id, destination);
            self.state.moves.insert(branch, moves);
            reason
        };
        self.set_operand(operand, Value::Undef(self.rw.note(value)));
        Ok(self.rw.step(rule, value, template, args![value, phi])?)
    }

    /// Moves a value before any other move overwrites it. Gives the rule that this took, and its reason.
    fn add_move(
        &mut self,
        Moves {
            in_order: moves,
            written,
        }: &mut Moves,
        branch: NodeId,
        id: usize,
        destination: NodeId,
    ) -> (&'static Rule, &'static str) {
        let (value, source, end) = (
            self.values[id].value,
            self.address(id),
            InsertPoint::Before(branch),
        );
        let (reads, writes) = (self.root_of(source), self.root_of(destination));
        let clobber = written
            .contains(&reads)
            .then(|| moves.iter().position(|other| other.writes == reads))
            .flatten();
        written.insert(writes);
        let Some(at) = clobber else {
            moves.push(Move {
                start: self.emit_transfer(end, Transfer::Move, source, destination),
                reads,
                writes,
            });
            return (
                &rules::USE_BRANCH,
                "{0} is moved into the storage of the phi {1}, so the branch passes nothing.",
            );
        };
        let early = InsertPoint::Before(moves[at].start);
        if !moves[at..].iter().any(|later| later.reads == writes) {
            let start = self.emit_transfer(early, Transfer::Move, source, destination);
            self.rw.point(Role::Obstruction, moves[at].start);
            moves.insert(
                at,
                Move {
                    start,
                    reads,
                    writes,
                },
            );
            let template = "{0} is moved into the phi {1} first, since another move on this edge overwrites it.";
            return (&rules::ORDER_PHI_MOVE, template);
        }
        let spare = self.emit_slot(early, value, "_spare", self.rw.note(value));
        self.emit_transfer(early, Transfer::Move, source, spare);
        moves.insert(
            at,
            Move {
                start: self.owner(spare),
                reads,
                writes: spare,
            },
        );
        moves.push(Move {
            start: self.emit_transfer(end, Transfer::Move, spare, destination),
            reads: spare,
            writes,
        });
        self.emit_free(end, spare);
        let template = "The moves on this edge form a cycle, so {0} reaches the phi {1} by way of a spare slot.";
        (&rules::BREAK_PHI_CYCLE, template)
    }

    /// Whether a value is in all of a phi's storage: it was coalesced with the phi, or it is the phi itself, moved.
    fn is_stored_as(&self, mut id: usize, phi: usize) -> bool {
        while let Storage::Def(source) = self.values[id].storage
            && self.defining_op(self.values[id].value) == Op::MoveValue
        {
            id = source;
        }
        id == phi || self.values[id].storage == Storage::Phi(phi)
    }
}
