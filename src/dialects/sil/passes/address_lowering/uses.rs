//! Rewrites one use of an opaque value.

use super::emit::Transfer;
use super::flow::is_phi;
use super::projections::element_op;
use super::strings::{Derived, Text};
use super::values::Storage;
use super::{Done, Lowering, decline, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::lex;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, member_name};
use crate::ir::{ChangeKind, InsertPoint, NodeId, Role, Rule};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// A use that is being rewritten.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub value: NodeId,
    pub address: NodeId,
    pub operand: NodeId,
    pub user: NodeId,
    /// The id of the user's result, if that is opaque.
    result: Option<usize>,
}

impl Lowering<'_, '_> {
    pub(super) fn rewrite_use(&mut self, id: usize, operand: NodeId) -> Done {
        use Op::*;
        let (value, user) = (self.values[id].value, self.owner(operand));
        let result = self
            .rw
            .result(user)
            .and_then(|result| self.values.find(result));
        let it = Use {
            value,
            address: self.address(id),
            operand,
            user,
            result,
        };
        self.use_location_of(user);
        match (self.rw.op(user), result) {
            (Tuple | Struct | Enum | InitExistentialValue, Some(_)) => Ok(()),
            (EndBorrow, _) if !is_phi(self.rw, value) => Ok(()),
            (Tuple, None)
                if self
                    .rw
                    .result(user)
                    .is_some_and(|tuple| self.is_returned_tuple(tuple)) =>
            {
                Ok(())
            }
            (Return, _) if !self.state.results.is_empty() => Ok(()),
            (Apply | TryApply | BeginApply | PartialApply | Yield, _) => {
                if !self
                    .slot_for(operand)?
                    .is_some_and(|slot| slot.convention.is_indirect())
                {
                    return self.passed_directly(value);
                }
                self.set_operand(operand, it.address);
                self.close(
                    &rules::USE_CALL_ARGUMENT,
                    it,
                    "The {2} passes {0} by its address {1}.",
                )
            }
            (DestroyValue, _) => {
                self.change_opcode(user, DestroyAddr, "%");
                self.set_operand(operand, it.address);
                self.close(
                    &rules::USE_DESTROY,
                    it,
                    "{0} is destroyed where it lives, at {1}.",
                )
            }
            (CopyValue, Some(copy)) => self.use_copy(it, copy),
            (Assign | Store, _) => self.use_store(it, id),
            (DebugValue, _) => self.use_debug(it),
            (BeginBorrow | MoveValue, Some(result)) => self.use_borrow(it, result),
            (StructExtract | TupleExtract | DestructureStruct | DestructureTuple, _) => {
                self.use_parts(it)
            }
            (UncheckedEnumData, Some(payload)) => {
                let case = self.selector(user);
                self.derive(
                    it,
                    payload,
                    UncheckedTakeEnumDataAddr,
                    Derived::Selection(case),
                );
                self.close(
                    &rules::USE_ENUM_DATA,
                    it,
                    "The payload is taken out of {0} where it lies, inside {1}.",
                )
            }
            (SwitchEnum, _) if !self.is_guaranteed(value) => self.use_switch(it),
            (OpenExistentialValue, Some(opened)) => {
                self.open(opened, user, OpenExistentialAddr, it.address.into())
            }
            (Br, _) => self.use_branch(id, operand),
            (CheckedCastBr | UnconditionalCheckedCast, _) => self.rewrite_cast(user),
            (StrongCopyUnownedValue | StrongCopyWeakValue, _) => self.load_reference(id, user),
            (StoreBorrow, _) => self.use_store_borrow(it),
            _ => self.use_address(it),
        }
    }

    /// Closes a step whose reason may name the value, its address and the user's opcode.
    pub(super) fn close(&mut self, rule: &'static Rule, it: Use, template: &'static str) -> Done {
        Ok(self.rw.step(
            rule,
            it.value,
            template,
            args![it.value, it.address, self.rw.text(it.user)],
        )?)
    }

    /// Gives the user's result its address, by one instruction on the operand's address.
    fn derive(&mut self, it: Use, result: usize, op: Op, template: impl Text) {
        let value = self.values[result].value;
        let address = self.new_address(value, "_addr", self.rw.note(value));
        let index = self
            .rw
            .operands(it.user)
            .next()
            .filter(|&first| first != it.operand);
        let operands = [
            index.map(|index| self.rw.bare(self.rw.value(index))),
            Some(self.rw.typed(it.address)),
        ];
        self.emit(
            InsertPoint::Before(it.user),
            op,
            template,
            [address].into_iter().chain(operands.into_iter().flatten()),
        );
        self.mark_rewritten(result, address);
    }

    fn use_copy(&mut self, it: Use, id: usize) -> Done {
        let copy = self.values[id].value;
        let (address, template) = if matches!(self.values[id].storage, Storage::Def(_)) {
            self.rw.point(Role::Use, it.user);
            (
                it.address,
                "The copy {0} of {1} is left to its store, which reads {2}.",
            )
        } else {
            let address = self.materialise(id, it.user)?;
            self.emit_transfer(
                InsertPoint::Before(it.user),
                Transfer::Copy,
                it.address,
                address,
            );
            (
                address,
                "{1} is copied in memory to {2}, the address of {0}.",
            )
        };
        self.mark_rewritten(id, address);
        Ok(self.rw.step(
            &rules::USE_COPY,
            copy,
            template,
            args![copy, it.value, address],
        )?)
    }

    fn use_borrow(&mut self, it: Use, result: usize) -> Done {
        self.mark_rewritten(result, it.address);
        self.rw.point(Role::Use, it.user);
        let slot = self
            .rw
            .instruction_of(self.root_of(it.address))
            .filter(|&slot| self.rw.op(slot) == Op::AllocStack);
        let is_lexical = |instruction| self.rw.has_flag(instruction, "[lexical]");
        let Some(slot) = slot.filter(|&slot| is_lexical(it.user) && !is_lexical(slot)) else {
            return self.close(
                &rules::USE_BORROW,
                it,
                "The {2} of {0} needs no code: its result is at {1} too.",
            );
        };
        let old = self.rw.template(slot);
        let rest = old.trim_start_matches("[dynamic_lifetime] ");
        self.change_opcode(
            slot,
            Op::AllocStack,
            format!("{}[lexical] {rest}", &old[..old.len() - rest.len()]),
        );
        let template = "The {2} of {0} needs no code: its result is at {1} too. It is lexical, so the slot becomes lexical.";
        self.close(&rules::USE_BORROW, it, template)
    }

    /// An extract or a destructure.
    fn use_parts(&mut self, it: Use) -> Done {
        let op = self.rw.op(it.user);
        let is_extract = matches!(op, Op::StructExtract | Op::TupleExtract);
        let mut loadable: SmallVec<[_; 4]> = SmallVec::new();
        let mut stays = false;
        for result in self.rw.results(it.user).collect::<SmallVec<[_; 4]>>() {
            match self.values.find(result) {
                Some(id) => {
                    let address = self.materialise_result(it.address, result)?;
                    self.mark_rewritten(id, address);
                    stays = true;
                }
                None => loadable.push((result, self.selected(it.user, result)?)),
            }
        }
        for &(result, selector) in &loadable {
            let address = self.emit_projection(
                InsertPoint::Before(it.user),
                element_op(op),
                it.address,
                selector,
                result,
            )?;
            if stays {
                self.leave_placeholder(result);
            }
            self.load_part(it, result, address)?;
        }
        if !stays {
            self.delete(it.user);
        } else if loadable.is_empty() {
            self.rw.point(Role::Use, it.user);
        }
        let (rule, template) = match (is_extract, loadable.is_empty()) {
            (true, true) => (
                &rules::USE_EXTRACT,
                "The part of {0} stays where it is, inside {1}.",
            ),
            (true, false) => (
                &rules::USE_EXTRACT,
                "The part of {0} can be loaded, so it is read from inside {1}.",
            ),
            (false, true) => (
                &rules::USE_DESTRUCTURE,
                "The parts of {0} stay where they are, inside {1}.",
            ),
            (false, false) => (
                &rules::USE_DESTRUCTURE,
                "The parts of {0} that can be loaded are read from inside {1}, and the rest stay there.",
            ),
        };
        self.close(rule, it, template)
    }

    /// Loads what used to be a result of the user. Only a destructure takes its operand apart. Any other user just
    /// reads it, and a copy that is the only use of its result becomes the load.
    fn load_part(&mut self, it: Use, result: NodeId, address: NodeId) -> Done {
        let only_reads = !matches!(
            self.rw.op(it.user),
            Op::DestructureStruct | Op::DestructureTuple
        );
        let (insert_at, is_borrowed) = (
            InsertPoint::Before(it.user),
            only_reads || self.is_guaranteed(it.value),
        );
        let copy = self
            .only_user(result)
            .filter(|&user| only_reads && self.rw.op(user) == Op::CopyValue);
        let is_trivial = self.class(self.rw.note(address), result)? == Class::Trivial;
        if !is_trivial
            && let Some(copy) = copy
            && let Some(copied) = self.rw.result(copy)
        {
            self.detach_value(copied);
            self.emit_on(insert_at, Op::Load, "[copy] %", Some(copied), address);
            self.rw.remove(copy);
        } else if self.emit_load(insert_at, result, address, is_borrowed)? {
            let scope = self.scope_of(it.value);
            self.end_borrow_with(result, scope);
        }
        Ok(())
    }

    fn use_switch(&mut self, it: Use) -> Done {
        let template = self.rw.template(it.user).to_owned();
        let cases: Vec<Option<&str>> = lex::segments(&template)
            .skip(1)
            .map(|text| lex::members(text).next())
            .collect();
        let blocks: Vec<NodeId> = self.rw.successors(self.rw.block_of(it.user)).collect();
        for (block, &case) in blocks.into_iter().zip(&cases) {
            let Some(argument) = self.rw.parameters(block).next() else {
                continue;
            };
            let (insert_at, mut address) = (self.start_of_successor(it.user, block)?, it.address);
            if case.is_some() || self.rw.note(argument) != self.rw.note(it.value) {
                let case = case.map_or_else(
                    || self.remaining_case(it, &cases),
                    |case| Ok(case.to_owned()),
                )?;
                address = self.new_address(argument, "_addr", self.rw.note(argument));
                self.emit_on(
                    insert_at,
                    Op::UncheckedTakeEnumDataAddr,
                    format!("%, {case}"),
                    Some(address),
                    it.address,
                );
            }
            self.emit_load(insert_at, argument, address, false)?;
            self.rw.state(ChangeKind::Moved, argument);
            self.values
                .find(argument)
                .inspect(|&id| self.mark_rewritten(id, address));
        }
        self.change_opcode(it.user, Op::SwitchEnumAddr, &*template);
        self.set_operand(it.operand, it.address);
        let template =
            "The switch looks at {0} in memory, and each case takes its payload out of {1}.";
        self.close(&rules::USE_SWITCH, it, template)
    }

    /// The one case that a switch leaves to its default.
    fn remaining_case(&mut self, it: Use, named: &[Option<&str>]) -> Done<String> {
        let ty = self.rw.note(it.value);
        let parts = self.types.parts(self.rw, ty).unwrap_or_default();
        let named: FxHashSet<&str> = named
            .iter()
            .flatten()
            .map(|case| member_name(case))
            .collect();
        let is_left = |case: &&str| !named.contains(member_name(case));
        let unknown = "The text does not tell which case of {0} the default takes.";
        match parts
            .iter()
            .map(|part| self.rw.str(part.selector))
            .filter(is_left)
            .collect::<Vec<_>>()[..]
        {
            [only] => Ok(only.to_owned()),
            _ => decline(&rules::UNKNOWN_TYPE, it.user, unknown, &[ty]),
        }
    }

    fn use_store_borrow(&mut self, it: Use) -> Done {
        let stored = self.rw.result(it.user).expect("it has a result");
        while let Some(operand) = { self.rw.uses(stored).next() } {
            match self.owner(operand) {
                end if self.rw.op(end) == Op::EndBorrow => _ = self.rw.remove(end),
                _ => self.set_operand(operand, it.address),
            }
        }
        self.delete(it.user);
        self.close(
            &rules::USE_ADDRESS,
            it,
            "{0} is already in memory, so those who read the {2} read {1} instead.",
        )
    }

    /// The instructions that work on an address as they do on a value, or have a twin that does.
    fn use_address(&mut self, it: Use) -> Done {
        use Op::*;
        let (op, template) = (self.rw.op(it.user), self.rw.template(it.user).to_owned());
        match (op, it.result) {
            (ExistentialMetatype | FixLifetime | ValueMetatype | WitnessMethod, None) => {
                self.set_operand(it.operand, it.address)
            }
            (SelectEnum, None) if self.operand(it.user) == it.operand => {
                self.change_opcode(it.user, SelectEnumAddr, template);
                self.set_operand(it.operand, it.address);
            }
            (MarkUnresolvedNonCopyableValue, Some(result)) => self.derive(it, result, op, template),
            (CopyableToMoveOnlyWrapper, Some(result)) => {
                self.derive(it, result, CopyableToMoveOnlyWrapperAddr, "%")
            }
            (MoveOnlyWrapperToCopyable, Some(result)) => {
                self.derive(it, result, MoveOnlyWrapperToCopyableAddr, "%")
            }
            (TuplePackExtract, Some(result)) => self.derive(
                it,
                result,
                TuplePackElementAddr,
                template.replacen("as $", "as $*", 1),
            ),
            (UncheckedBitwiseCast, Some(result)) => self.derive(
                it,
                result,
                UncheckedAddrCast,
                template.replacen("to $", "to $*", 1),
            ),
            (UncheckedBitwiseCast, None) => {
                let result = self.rw.result(it.user).expect("it has a result");
                let address = self.new_address(result, "_addr", self.type_of(result)?);
                let template = template.replacen("to $", "to $*", 1);
                self.emit_on(
                    InsertPoint::Before(it.user),
                    UncheckedAddrCast,
                    template,
                    Some(address),
                    it.address,
                );
                self.load_part(it, result, address)?;
                self.delete(it.user);
            }
            _ => return self.unsupported(it.user, it.value),
        }
        let words = args![it.value, it.address, op.name()];
        Ok(self.rw.step(
            &rules::USE_ADDRESS,
            it.value,
            "The {2} now works on {1}, the address of {0}.",
            words,
        )?)
    }
}
