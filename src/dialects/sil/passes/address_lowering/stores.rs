//! Stores of opaque values, and what the debugger is told about them.

use super::emit::Transfer;
use super::uses::Use;
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::dialects::sil::lex;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::ir::{InsertPoint, NodeId};

impl Lowering<'_, '_> {
    pub(super) fn use_debug(&mut self, it: Use) -> Done {
        let template = self.debug_template(self.rw.template(it.user), it.address);
        self.change_opcode(it.user, Op::DebugValue, template);
        self.set_operand(it.operand, it.address);
        self.state.debug_values.remove(&it.address);
        self.close(
            &rules::USE_DEBUG,
            it,
            "The debugger is told that {0} is found at {1}.",
        )
    }

    /// A `debug_value`'s template, for a variable that is now at this address.
    fn debug_template(&self, template: &str, address: NodeId) -> String {
        match lex::split_once(template, ", expr ") {
            _ if self.defining_op(address) == Op::AllocStack => template.to_owned(),
            Some((variable, expression)) => format!("{variable}, expr op_deref:{expression}"),
            None => format!("{template}, expr op_deref"),
        }
    }

    /// When the compiler deletes a store to a slot, it tells the debugger that the slot's variables have the stored value.
    fn describe_variables(&mut self, it: Use, slot: NodeId) {
        if !self.state.debug_values.contains_key(&slot) {
            let mut users = self.users(slot).to_vec();
            users.retain(|&user| self.rw.op(user) == Op::DebugValue);
            self.state.debug_values.insert(slot, users);
        }
        let debug_values = self.state.debug_values[&slot].iter().copied();
        let variable = |instruction| {
            let variable = lex::split_once(self.rw.template(instruction), ",")?.1;
            // The slot's `op_deref` leads from its address to the value, which is what is at hand now.
            let variable = match lex::split_once(variable, ", expr op_deref") {
                Some((variable, "")) => format!("%, {variable}"),
                Some((variable, rest)) => {
                    format!("%, {variable}, expr {}", rest.trim_start_matches(':'))
                }
                None => format!("%, {variable}"),
            };
            Some(self.debug_template(&variable, it.address))
        };
        let sources = [self.owner(slot)].into_iter().chain(debug_values);
        for template in sources.filter_map(variable).collect::<Vec<_>>() {
            self.state.debug_values.remove(&it.address);
            self.emit_on(
                InsertPoint::Before(it.user),
                Op::DebugValue,
                template,
                None,
                it.address,
            );
        }
    }

    pub(super) fn use_store(&mut self, it: Use, id: usize) -> Done {
        let destination = self
            .rw
            .operands(it.user)
            .last()
            .expect("a store has operands");
        if let Some(slot) = self.rw.target(destination)
            && self.defining_op(slot) == Op::AllocStack
        {
            self.describe_variables(it, slot);
        }
        let is_folded = matches!(self.values[id].storage, Storage::Def(_))
            && self.defining_op(it.value) == Op::CopyValue;
        // SILGen's `assign` leaves it to a later pass whether the memory is empty, and so does its plain `copy_addr`.
        let overwrites = match self.rw.op(it.user) {
            Op::Assign => !self.rw.has_flag(it.user, "[init]"),
            _ => self.rw.has_flag(it.user, "[assign]"),
        };
        let transfer = match (is_folded, overwrites) {
            (false, false) => Transfer::Move,
            (false, true) => Transfer::MoveOver,
            (true, false) => Transfer::Copy,
            (true, true) => Transfer::CopyOver,
        };
        let new = self.emit_transfer(
            InsertPoint::Before(it.user),
            transfer,
            it.address,
            self.rw.value(destination),
        );
        self.replace_instruction(it.user, new);
        let template = if is_folded {
            "The store makes the copy {0} itself, from {1}."
        } else {
            "{0} is stored by moving it out of {1}."
        };
        self.close(&rules::USE_STORE, it, template)
    }
}
