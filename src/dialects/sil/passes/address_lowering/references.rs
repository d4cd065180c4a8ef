//! Weak and unowned references. The runtime tracks the address of one, so it is only ever made and read in memory.

use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::ir::{InsertPoint, NodeId};

impl Lowering<'_, '_> {
    /// `weak_copy_value` and `unowned_copy_value`.
    pub(super) fn store_reference(&mut self, id: usize, copy: NodeId) -> Done {
        let (value, strong) = (self.values[id].value, self.operand(copy));
        let op = match self.rw.op(copy) {
            Op::WeakCopyValue => Op::StoreWeak,
            _ => Op::StoreUnowned,
        };
        let address = self.materialise(id, copy)?;
        let operands = [self.rw.bare(self.rw.value(strong)), self.rw.typed(address)];
        self.emit(InsertPoint::Before(copy), op, "% to [init] %", operands);
        self.mark_rewritten(id, address);
        let template =
            "The reference {0} can only live in memory, so {2} makes it at {1}, from {3}.";
        let words = args![value, address, op.name(), self.argument_for(strong)];
        Ok(self
            .rw
            .step(&rules::DEF_REFERENCE, value, template, words)?)
    }

    /// `strong_copy_weak_value` and `strong_copy_unowned_value`.
    pub(super) fn load_reference(&mut self, id: usize, copy: NodeId) -> Done {
        let (value, address) = (self.values[id].value, self.address(id));
        let op = match self.rw.op(copy) {
            Op::StrongCopyWeakValue => Op::LoadWeak,
            _ => Op::LoadUnowned,
        };
        self.change_opcode(copy, op, "%");
        self.set_operand(self.operand(copy), address);
        let template =
            "The reference {0} can only live in memory, so {2} gets the object from {1}.";
        let words = args![value, address, op.name()];
        Ok(self
            .rw
            .step(&rules::USE_REFERENCE, value, template, words)?)
    }
}
