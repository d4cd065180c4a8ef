//! Lowers the function's own arguments, and lists what there is to do.

use super::flow::definition;
use super::values::Storage;
use super::{Done, Lowering, decline, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::passes::remove_unreachable;
use crate::dialects::sil::types::{Class, Convention, Signature, Slot};
use crate::dialects::sil::{self, opened_by};
use crate::graph::{Cfg, Dominators};
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, Rewriter};
use smallvec::SmallVec;

/// Returns the graph of what is left, and its dominators.
pub(super) fn drop_unreachable(rw: &mut Rewriter, function: NodeId) -> Done<(Cfg, Dominators)> {
    let cfg = sil::cfg(rw, function);
    let dominators = Dominators::new(&cfg);
    let dead = remove_unreachable(rw, &cfg, &dominators);
    let Some(&first) = dead.first() else {
        return Ok((cfg, dominators));
    };
    let labels: Vec<Arg> = dead.into_iter().map(Arg::Name).collect();
    rw.step(
        &rules::DROP_UNREACHABLE,
        first,
        "No path from the entry reaches {0..}.",
        &labels,
    )?;
    drop_unreachable(rw, function)
}

impl Lowering<'_, '_> {
    pub(super) fn prepare(&mut self) -> Done {
        let blocks: Vec<NodeId> = self
            .flow
            .reverse_post_order
            .iter()
            .map(|&block| self.flow.cfg.block(block))
            .collect();
        let ends = blocks.iter().filter_map(|&block| self.rw.terminator(block));
        self.state.exits = ends
            .filter(|&last| self.rw.op(last).leaves_function())
            .collect();
        self.lower_arguments(blocks[0])?;
        self.list_values(&blocks)?;
        self.state
            .exits
            .clone()
            .into_iter()
            .try_for_each(|exit| self.split_return(exit))?;

        self.flow.number(self.rw);
        for id in 0..self.values.len() {
            self.values[id].opening = self.latest_opening(self.rw.note(self.values[id].value));
        }
        Ok(())
    }

    fn lower_arguments(&mut self, entry: NodeId) -> Done {
        // A function that has been lowered has more arguments than its type has parameters.
        let (signature, first) = (self.signature.clone(), self.top(entry));
        let parameters: Vec<NodeId> = self.rw.parameters(entry).collect();
        let leading = parameters.len().saturating_sub(signature.parameters.len());
        for (&parameter, slot) in parameters[leading..].iter().zip(&signature.parameters) {
            if slot.convention.is_indirect() && !self.rw.is_address(parameter) {
                self.lower_argument(parameter, slot.convention, first)?;
            }
        }
        if self.lacks_result_addresses(&signature, leading, self.function)? {
            self.add_result_arguments(entry)?;
        }
        Ok(())
    }

    fn list_values(&mut self, blocks: &[NodeId]) -> Done {
        let listed = self.values.len();
        for &block in blocks {
            // The entry block's arguments have been lowered.
            if block != blocks[0] {
                for parameter in self.rw.parameters(block).collect::<SmallVec<[_; 4]>>() {
                    self.visit_value(parameter)?;
                }
            }
            for instruction in self.rw.instructions(block).collect::<SmallVec<[_; 32]>>() {
                self.visit(instruction)?;
            }
        }
        let names: Vec<Arg> = (listed..self.values.len())
            .map(|id| self.values[id].value.into())
            .collect();
        let template = match names.len() {
            0 => return Ok(()),
            1 => "{0} has an address-only type, so it needs storage.",
            _ => "{0..} have address-only types, so each needs storage.",
        };
        Ok(self.rw.step(
            &rules::LIST_VALUES,
            self.values[listed].value,
            template,
            &names,
        )?)
    }

    fn lower_argument(
        &mut self,
        parameter: NodeId,
        convention: Convention,
        first: InsertPoint,
    ) -> Done {
        let ty = self.rw.note(parameter);
        let is_opaque = self.class(ty, parameter)? == Class::AddressOnly;
        let name = self.name_after(parameter, "_value");
        let value = self.rw.new_result(name, ty);
        self.rw.replace_uses(parameter, value);
        let address_type = self.types.flip(self.rw, ty);
        self.rw.set_parameter_type(parameter, "", address_type);
        self.rw.state(ChangeKind::Replaced, parameter);
        if self.emit_load(
            first,
            value,
            parameter,
            convention == Convention::InGuaranteed,
        )? {
            for exit in self.state.exits.clone() {
                self.emit_on(InsertPoint::Before(exit), Op::EndBorrow, "%", None, value);
            }
        }
        let template = if is_opaque {
            let id = self.list(value);
            let label = ["the argument ", self.rw.str(self.rw.text(parameter))].concat();
            self.assign(id, Storage::Argument, None, label);
            self.mark_rewritten(id, parameter);
            "{0} is passed in memory, so it becomes an address. {1} stands in for its value until the uses are \
             rewritten."
        } else {
            "{0} is passed in memory, so it becomes an address, and its value {1} is loaded."
        };
        Ok(self.rw.step(
            &rules::LOWER_ARGUMENT,
            parameter,
            template,
            args![parameter, value],
        )?)
    }

    /// Whether a function or a call with this many arguments before its parameters needs those for `@out` results.
    pub(super) fn lacks_result_addresses(
        &mut self,
        signature: &Signature,
        leading: usize,
        node: NodeId,
    ) -> Done<bool> {
        let is = |slot: &Slot, convention| slot.convention == convention;
        let packs = signature
            .results
            .iter()
            .filter(|slot| is(slot, Convention::Inout))
            .count();
        let throws_indirectly = signature
            .error
            .is_some_and(|error| is(&error, Convention::Out));
        let lacks = leading <= packs && (signature.indirect_results() > 0 || throws_indirectly);
        if lacks && (throws_indirectly || packs > 0) {
            let template = "{0} has an indirect error or a pack among its results, which the pass does not lower.";
            return decline(&rules::UNSUPPORTED, node, template, &[self.rw.text(node)]);
        }
        Ok(lacks)
    }

    fn add_result_arguments(&mut self, entry: NodeId) -> Done {
        let signature = self.signature.clone();
        let returned = self
            .state
            .exits
            .iter()
            .find(|&&exit| self.rw.op(exit) == Op::Return);
        let returned = returned.and_then(|&exit| self.rw.type_of(self.operand(exit)));
        let mut insert_at = InsertPoint::First(entry);
        for (index, slot) in signature
            .results
            .iter()
            .enumerate()
            .filter(|(_, slot)| slot.convention == Convention::Out)
        {
            // Only the body tells what an opaque result type stands for.
            let is_hidden = signature.results.len() == 1
                && self.rw.str(slot.ty).contains("@_opaqueReturnTypeOf");
            let ty = match returned {
                Some(ty) if is_hidden => ty,
                _ => slot.ty,
            };
            let (name, address_type) = (
                self.names.value(self.rw, "result"),
                self.types.flip(self.rw, ty),
            );
            let argument = self.rw.parameter(name, "", address_type);
            self.rw.insert(argument, insert_at);
            insert_at = InsertPoint::After(argument);
            self.state.results.push((index, argument));
            if self.class(ty, self.function)? == Class::AddressOnly {
                let id = self.list(argument);
                self.assign(
                    id,
                    Storage::Argument,
                    None,
                    "the caller's memory for a result",
                );
                self.mark_rewritten(id, argument);
            }
            let template = "A result of type {1} is returned in memory, whose address the caller passes as {0}.";
            self.rw.step(
                &rules::ADD_RESULT_ARGUMENT,
                argument,
                template,
                args![argument, ty],
            )?;
        }
        Ok(())
    }

    fn visit(&mut self, instruction: NodeId) -> Done {
        let op = self.rw.op(instruction);
        if let Some(archetype) = opened_by(self.rw, instruction) {
            self.state
                .openings
                .insert(archetype.to_owned(), instruction);
        }
        let is_pending = match op {
            Op::CheckedCastBr | Op::UnconditionalCheckedCast => self.needs_memory(instruction)?,
            _ if op.is_call() || op == Op::Yield => self.passes_in_memory(instruction)?,
            _ => false,
        };
        if is_pending {
            self.state.pending.push(instruction);
        }
        for result in self.rw.results(instruction).collect::<SmallVec<[_; 2]>>() {
            if matches!(op, Op::StructExtract | Op::DestructureStruct)
                && self.rw.type_of(result).is_none()
            {
                self.type_field(instruction, result);
            }
            self.visit_value(result)?;
        }
        Ok(())
    }

    /// Gives an unused field of an undeclared struct its type, which only other functions show.
    fn type_field(&mut self, instruction: NodeId, field: NodeId) -> Option<()> {
        let whole = self.rw.type_of(self.operand(instruction))?;
        // The fields of a loadable struct are no business of the pass.
        self.used(self.operand(instruction))?;
        let ty = match self.rw.op(instruction) {
            Op::StructExtract => self.types.part(self.rw, whole, instruction)?,
            _ => {
                self.types
                    .parts(self.rw, whole)?
                    .get(self.rows.position(self.rw, field))?
                    .ty
            }
        };
        self.rw.set_note(field, ty);
        Some(())
    }

    fn visit_value(&mut self, value: NodeId) -> Done {
        use Op::*;
        let (Some(ty), false) = (self.rw.type_of(value), self.rw.is_address(value)) else {
            return Ok(());
        };
        // Any other value of an unknown type comes from one of these, or was passed in registers.
        let op = self.defining_op(value);
        let class = match op {
            Load if self.rw.has_flag(self.owner(value), "[trivial]") => return Ok(()),
            Enum | Load | LoadBorrow | Struct | UnconditionalCheckedCast => {
                self.class(ty, value)?
            }
            _ => self.types.class(self.rw, ty).unwrap_or(Class::Loadable),
        };
        let is_new = self.values.find(value).is_none();
        if class == Class::AddressOnly
            && is_new
            && !self.is_several_results(value)?
            && !self.is_returned_tuple(value)
        {
            self.list(value);
        }
        Ok(())
    }

    /// Whether a value is only the bundle of a call's results.
    pub(super) fn is_several_results(&mut self, value: NodeId) -> Done<bool> {
        let call = definition(self.rw, value).filter(|&call| match self.rw.op(call) {
            Op::TryApply => {
                self.rw.successors(self.rw.block_of(call)).next() == self.rw.parent(value)
            }
            op => op == Op::Apply,
        });
        call.map_or(Ok(false), |call| Ok(self.callee(call)?.results.len() > 1))
    }

    /// Whether a value is only the bundle of this function's results.
    pub(super) fn is_returned_tuple(&self, value: NodeId) -> bool {
        self.signature.results.len() > 1
            && !self.state.results.is_empty()
            && self.defining_op(value) == Op::Tuple
            && self
                .only_user(value)
                .is_some_and(|user| self.rw.op(user) == Op::Return)
    }

    fn split_return(&mut self, exit: NodeId) -> Done {
        if self.rw.op(exit) != Op::Return {
            return Ok(());
        }
        let Value::Defined(tuple) = self.rw.value(self.operand(exit)) else {
            return Ok(());
        };
        if self.state.results.is_empty()
            || self.signature.results.len() < 2
            || self.is_returned_tuple(tuple)
        {
            return Ok(());
        }
        let ty = self.type_of(tuple)?;
        let (Some(parts), None) = (self.types.parts(self.rw, ty), self.only_user(tuple)) else {
            let template = "{0} is returned as several results, but no tuple instruction makes it.";
            return decline(&rules::UNSUPPORTED, exit, template, &[self.rw.text(tuple)]);
        };
        self.use_location_of(exit);
        let mut elements = Vec::new();
        for part in parts.iter() {
            let name = self.name_after(tuple, &format!("_{}", self.rw.str(part.selector)));
            elements.push(self.rw.new_result(name, part.ty));
        }
        let whole = self.rw.typed(tuple);
        self.emit(
            InsertPoint::Before(exit),
            Op::DestructureTuple,
            "%",
            elements.iter().copied().chain([whole]),
        );
        let values: Vec<Value> = elements.iter().map(|&element| element.into()).collect();
        let rebuilt = self.emit_tuple(InsertPoint::Before(exit), &values);
        self.set_operand(self.operand(exit), rebuilt);
        elements
            .into_iter()
            .try_for_each(|element| self.visit_value(element))?;
        let template = "{0} has other uses, so it is taken apart and each of its elements is returned by itself.";
        Ok(self
            .rw
            .step(&rules::SPLIT_RETURN, tuple, template, args![tuple])?)
    }
}
