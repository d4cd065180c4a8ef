//! The instructions that the pass makes.

use super::strings::{Derived, Text};
use super::{Done, Lowering};
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, Value, View, halves};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, tuple_type};
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, Sym};
use compact_str::CompactString;
use smallvec::SmallVec;

/// What `copy_addr` does to its source and its destination.
#[derive(Clone, Copy)]
pub(super) enum Transfer {
    Move,
    Copy,
    MoveOver,
    CopyOver,
}

impl Lowering<'_, '_> {
    /// Gives the next new instructions the source location of a value's definition or of an instruction.
    pub(super) fn use_location_of(&mut self, node: NodeId) {
        let Some(instruction) = self.rw.instruction_of(node) else {
            return;
        };
        self.state.location = self.rw.note(instruction);
        if self.state.location != Sym::EMPTY
            && let (spelling, location) = halves(self.rw, instruction)
            && !spelling.is_empty()
        {
            self.state.location = self.rw.intern(&CompactString::from(location));
        }
    }

    /// Before a block's first instruction.
    pub(super) fn top(&self, block: NodeId) -> InsertPoint {
        InsertPoint::Before(self.flow.first_instruction(self.rw, block))
    }

    /// Right after a value's definition.
    pub(super) fn after(&self, value: NodeId) -> InsertPoint {
        self.rw
            .instruction_of(value)
            .map_or_else(|| self.top(self.rw.block_of(value)), InsertPoint::After)
    }

    /// A name that tells what a value is to another.
    pub(super) fn name_after(&mut self, value: NodeId, suffix: &str) -> Sym {
        let model = if self.rw.is(value, Kind::Undef) {
            self.rw.intern("%undef")
        } else {
            self.rw.name(value)
        };
        self.names.value_after(self.rw, model, suffix)
    }

    /// A result that is the address of a value of this type, named after a value.
    pub(super) fn new_address(&mut self, value: NodeId, suffix: &str, ty: Sym) -> NodeId {
        let (name, ty) = (self.name_after(value, suffix), self.types.flip(self.rw, ty));
        self.rw.new_result(name, ty)
    }

    /// An operand as a word of a reason.
    pub(super) fn argument_for(&self, operand: NodeId) -> Arg<'static> {
        if self.rw.is(operand, Kind::Undef) {
            Arg::Text("undef")
        } else {
            Arg::Code(self.rw.name(operand))
        }
    }

    pub(super) fn emit(
        &mut self,
        insert_at: InsertPoint,
        op: Op,
        template: impl Text,
        children: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let (opcode, template) = (
            self.strings.opcode(self.rw, op),
            template.sym(self.rw, self.strings),
        );
        let instruction = self.rw.make_with(op, opcode, children);
        self.rw.set_extra(instruction, template);
        if self.state.location != Sym::EMPTY {
            self.rw.set_note(instruction, self.state.location);
        }
        self.rw.insert(instruction, insert_at);
        instruction
    }

    /// An instruction of one operand.
    pub(super) fn emit_on(
        &mut self,
        insert_at: InsertPoint,
        op: Op,
        template: impl Text,
        result: Option<NodeId>,
        value: impl Into<Value>,
    ) -> NodeId {
        let operand = self.rw.typed(value);
        self.emit(insert_at, op, template, result.into_iter().chain([operand]))
    }

    /// An `alloc_stack` for a value of this type, and its address.
    pub(super) fn emit_slot(
        &mut self,
        insert_at: InsertPoint,
        value: NodeId,
        suffix: &str,
        ty: Sym,
    ) -> NodeId {
        let address = self.new_address(value, suffix, ty);
        self.emit(
            insert_at,
            Op::AllocStack,
            Derived::Allocation(ty),
            [address],
        );
        address
    }

    pub(super) fn emit_free(&mut self, insert_at: InsertPoint, slot: NodeId) -> NodeId {
        self.emit_on(insert_at, Op::DeallocStack, "%", None, slot)
    }

    pub(super) fn emit_transfer(
        &mut self,
        insert_at: InsertPoint,
        transfer: Transfer,
        from: impl Into<Value>,
        to: impl Into<Value>,
    ) -> NodeId {
        let template = match transfer {
            Transfer::Move => "[take] % to [init] %",
            Transfer::Copy => "% to [init] %",
            Transfer::MoveOver => "[take] % to %",
            Transfer::CopyOver => "% to %",
        };
        let operands = [self.rw.bare(from), self.rw.typed(to)];
        self.emit(insert_at, Op::CopyAddr, template, operands)
    }

    /// Puts what an operand stands for into empty memory: by a move if it is opaque, else by a `store`.
    pub(super) fn emit_fill(
        &mut self,
        insert_at: InsertPoint,
        operand: NodeId,
        address: NodeId,
    ) -> Done {
        if let Some(id) = self.used(operand) {
            let source = self.address(id);
            self.emit_transfer(insert_at, Transfer::Move, source, address);
            return Ok(());
        }
        let template = match self.class(self.rw.note(address), operand)? {
            Class::Trivial => "% to [trivial] %",
            Class::Loadable => "% to [init] %",
            Class::AddressOnly => {
                self.emit_transfer(insert_at, Transfer::Move, Value::Undef(Sym::EMPTY), address);
                return Ok(());
            }
        };
        let operands = [self.rw.bare(self.rw.value(operand)), self.rw.typed(address)];
        self.emit(insert_at, Op::Store, template, operands);
        Ok(())
    }

    /// Makes an old value the result of a load, so that it keeps its name and its uses. A borrowed one that is not
    /// trivial still needs its `end_borrow`s, and this returns whether it does.
    pub(super) fn emit_load(
        &mut self,
        insert_at: InsertPoint,
        value: NodeId,
        address: NodeId,
        is_borrowed: bool,
    ) -> Done<bool> {
        let (op, template) = match self.class(self.rw.note(address), value)? {
            Class::Trivial => (Op::Load, "[trivial] %"),
            _ if is_borrowed => (Op::LoadBorrow, "%"),
            _ => (Op::Load, "[take] %"),
        };
        self.detach_value(value);
        self.emit_on(insert_at, op, template, Some(value), address);
        Ok(op == Op::LoadBorrow)
    }

    /// A `tuple` of these values, and its result.
    pub(super) fn emit_tuple(&mut self, insert_at: InsertPoint, values: &[Value]) -> NodeId {
        let type_of = |value: &Value| match *value {
            Value::Defined(value) => self.rw.note(value),
            Value::Undef(ty) => ty,
        };
        let types: Vec<Sym> = values.iter().map(type_of).collect();
        let name = self
            .names
            .value(self.rw, if values.is_empty() { "void" } else { "results" });
        let ty = tuple_type(self.rw, &types);
        let operands: Vec<NodeId> = values.iter().map(|&value| self.rw.typed(value)).collect();
        let (result, list) = (self.rw.new_result(name, ty), self.rw.new_list(operands));
        self.emit(insert_at, Op::Tuple, "%", [result, list]);
        result
    }

    /// The field, element, case or concrete type that an instruction names.
    pub(super) fn selector(&mut self, instruction: NodeId) -> Sym {
        let template = self.rw.extra(instruction);
        self.strings.get(self.rw, Derived::Selector(template))
    }

    /// Takes a value from its definition, to be the result of a new one.
    pub(super) fn detach_value(&mut self, value: NodeId) {
        if self.rw.is(value, Kind::Parameter) {
            self.rw.set_kind(value, Kind::Result);
            self.rw.set_extra(value, Sym::EMPTY);
        }
        self.rw.detach(value);
        // The compiler makes a new value and moves the uses to it, which reverses the order that later choices follow.
        if self.values.find(value).is_some() {
            let uses: SmallVec<[NodeId; 8]> = self.rw.uses(value).collect();
            uses.iter()
                .for_each(|&operand| self.rw.link(operand, value));
        }
    }

    /// Lets an old instruction that is to stay give up a result: a new name takes that one's place.
    pub(super) fn leave_placeholder(&mut self, result: NodeId) {
        let name = self.name_after(result, "_old");
        let placeholder = self.rw.new_result(name, self.rw.note(result));
        self.rw.insert(placeholder, InsertPoint::Before(result));
    }

    /// Points an operand at another value, whose type it then shows.
    pub(super) fn set_operand(&mut self, operand: NodeId, value: impl Into<Value>) {
        let is_typed = self.rw.is(operand, Kind::Undef) && self.rw.text(operand) != Sym::EMPTY;
        match value.into() {
            Value::Defined(value) if self.rw.is(operand, Kind::Operand) => {
                if self.rw.note(operand) != Sym::EMPTY {
                    self.rw.set_note(operand, self.rw.note(value));
                }
                self.rw.retarget(operand, value);
            }
            value @ Value::Defined(_) if !is_typed => {
                let new = self.rw.bare(value);
                self.rw.replace(operand, new);
            }
            value => {
                let new = self.rw.typed(value);
                self.rw.replace(operand, new);
            }
        }
    }

    /// Changes an instruction's opcode and template where it stands.
    pub(super) fn change_opcode(&mut self, instruction: NodeId, op: Op, template: impl Text) {
        self.use_location_of(instruction);
        let (opcode, template) = (
            self.strings.opcode(self.rw, op),
            template.sym(self.rw, self.strings),
        );
        self.rw.set_kind(instruction, op);
        self.rw.set_text(instruction, opcode);
        self.rw.set_extra(instruction, template);
        self.rw.set_note(instruction, self.state.location);
        self.rw.state(ChangeKind::Replaced, instruction);
    }

    /// Deletes an instruction, and notes that what it used may now be dead.
    pub(super) fn delete(&mut self, instruction: NodeId) {
        self.note_maybe_dead(instruction);
        self.rw.remove(instruction);
    }

    /// Deletes an instruction for which another now stands.
    pub(super) fn replace_instruction(&mut self, old: NodeId, new: NodeId) {
        self.note_maybe_dead(old);
        self.rw.discard(old);
        self.rw.state_replaced(old, new);
    }

    fn note_maybe_dead(&mut self, instruction: NodeId) {
        let ir = &**self.rw;
        let used = ir
            .operands(instruction)
            .filter_map(|operand| ir.parent(ir.target(operand)?));
        self.state
            .maybe_dead
            .extend(used.filter(|&definition| ir.is(definition, Kind::Instruction)));
    }
}
