//! Deletes the old instructions, the opaque phis, and what only they needed.

use super::flow::is_phi;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::{Op, Yields};
use crate::dialects::sil::rows::Rows;
use crate::ir::NodeId;
use smallvec::{SmallVec, smallvec};

impl Lowering<'_, '_> {
    pub(super) fn clean_up(&mut self) -> Done {
        (0..self.values.len())
            .rev()
            .try_for_each(|id| self.delete_old(id))?;
        self.remove_phis()?;
        while let Some(instruction) = self.state.maybe_dead.pop() {
            if let Some(result) = self.delete_if_dead(instruction) {
                let template = "{0} has lost its last user, and has no effect.";
                self.rw
                    .step(&rules::DELETE_DEAD, result, template, args![result])?;
            }
        }
        Ok(())
    }

    fn remove_phis(&mut self) -> Done {
        // All operands are found first, since each removal shifts the others.
        let (ir, rows) = (&**self.rw, Rows::default());
        let phis = (0..self.values.len()).map(|id| self.values[id].value);
        let phis = phis.filter(|&value| ir.is_live(value) && is_phi(ir, value));
        for (phi, operands) in phis
            .map(|phi| (phi, Vec::from_iter(rows.incoming(ir, phi))))
            .collect::<Vec<_>>()
        {
            operands
                .into_iter()
                .chain([phi])
                .for_each(|node| _ = self.rw.remove(node));
            let template =
                "The value of the phi {0} now travels in memory, so the phi and its operands go.";
            self.rw
                .step(&rules::REMOVE_PHI, phi, template, args![phi])?;
        }
        Ok(())
    }

    fn delete_old(&mut self, id: usize) -> Done {
        let value = self.values[id].value;
        let maker = self.values[id]
            .address
            .and_then(|address| self.rw.instruction_of(address));
        if let Some(address) = maker.and_then(|maker| self.delete_if_dead(maker)) {
            self.rw.step(
                &rules::DELETE_OLD,
                value,
                "Nothing uses {1}, the address of {0}.",
                args![value, address],
            )?;
        }
        let (Some(mut old), true) = (self.rw.instruction_of(value), self.rw.is_live(value)) else {
            return Ok(());
        };
        if self.rw.op(old) == Op::DestructureTuple
            && let Some(results) = self.rw.target(self.operand(old))
            && self.is_several_results(results)?
        {
            old = self.owner(results);
        }
        let (opcode, mut waiting): (_, SmallVec<[NodeId; 8]>) = (self.rw.text(old), smallvec![old]);
        while let Some(instruction) = waiting.pop() {
            if self.rw.is_live(instruction) {
                let uses = self
                    .rw
                    .results(instruction)
                    .flat_map(|result| self.rw.uses(result));
                uses.for_each(|operand| waiting.push(self.owner(operand)));
                self.delete(instruction);
            }
        }
        let template = "All uses of {0} now go through its address, so the old {1} goes.";
        Ok(self
            .rw
            .step(&rules::DELETE_OLD, value, template, args![value, opcode])?)
    }

    /// Deletes an instruction that has no effect and no user, and returns its result. Freeing a slot is no use of it.
    fn delete_if_dead(&mut self, instruction: NodeId) -> Option<NodeId> {
        if !self.rw.is_live(instruction) {
            return None;
        }
        let result = self.rw.result(instruction)?;
        let is_harmless = match self.rw.op(instruction) {
            Op::AllocStack | Op::InitExistentialAddr | Op::UncheckedTakeEnumDataAddr => true,
            Op::Load => self.rw.has_flag(instruction, "[trivial]"),
            op => op.yields() == Yields::Pure,
        };
        let is_unused = || {
            self.rw
                .uses(result)
                .all(|operand| self.rw.op(self.owner(operand)) == Op::DeallocStack)
        };
        if !is_harmless || !is_unused() || !self.dependents(instruction).is_empty() {
            return None;
        }
        self.users(result)
            .into_iter()
            .for_each(|free| _ = self.rw.remove(free));
        self.delete(instruction);
        Some(result)
    }
}
