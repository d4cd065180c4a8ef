//! Rewrites each opaque value in turn: its definition, and then its uses.

use super::emit::Transfer;
use super::flow::{definition, is_phi};
use super::strings::Derived;
use super::values::Storage;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::node::{Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::Convention;
use crate::ir::{InsertPoint, NodeId, Role, Sym};
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    pub(super) fn rewrite(&mut self) -> Done {
        for id in 0..self.values.len() {
            if !self.values[id].is_rewritten {
                self.rewrite_definition(id)?;
                self.values[id].is_rewritten = true;
            }
            if !self.rw.is_address(self.values[id].value) {
                self.rewrite_uses(id)?;
            }
        }
        self.rewrite_the_rest()
    }

    /// Those that end the value's life come last.
    fn rewrite_uses(&mut self, id: usize) -> Done {
        let value = self.values[id].value;
        let mut uses: SmallVec<[(bool, NodeId); 8]> = self
            .rw
            .uses(value)
            .map(|operand| (false, operand))
            .collect();
        if uses.len() > 1 {
            for (consumes, operand) in &mut uses {
                *consumes = self.consumes(*operand, value)?;
            }
            uses.sort_by_key(|&(consumes, _)| consumes);
        }
        for (_, operand) in uses {
            // Rewriting one use of an instruction may have dealt with another.
            if self.rw.is_live(operand) && self.rw.target(operand) == Some(value) {
                self.rewrite_use(id, operand)?;
            }
        }
        Ok(())
    }

    /// The calls and casts that no opaque value has led to, then the returns, and then the yields.
    fn rewrite_the_rest(&mut self) -> Done {
        let pending = std::mem::take(&mut self.state.pending);
        let (yields, others): (Vec<NodeId>, Vec<NodeId>) = pending
            .iter()
            .partition(|&&node| self.rw.op(node) == Op::Yield);
        for instruction in others {
            match self.rw.op(instruction) {
                _ if self.state.rewritten.contains(&instruction) => {}
                Op::CheckedCastBr | Op::UnconditionalCheckedCast => {
                    self.rewrite_cast(instruction)?
                }
                _ => self.rewrite_call(instruction)?,
            }
        }
        self.state
            .exits
            .clone()
            .into_iter()
            .try_for_each(|exit| self.rewrite_return(exit))?;
        yields
            .into_iter()
            .try_for_each(|instruction| self.pass_loadables(instruction))
    }

    /// Whether a use ends the life of its value.
    fn consumes(&mut self, operand: NodeId, value: NodeId) -> Done<bool> {
        use Op::*;
        let user = self.owner(operand);
        Ok(match self.rw.op(user) {
            EndBorrow => true,
            BeginBorrow
            | CopyValue
            | DebugValue
            | ExistentialMetatype
            | FixLifetime
            | SelectEnum
            | StoreBorrow
            | StrongCopyUnownedValue
            | StrongCopyWeakValue
            | UncheckedBitwiseCast
            | ValueMetatype
            | WitnessMethod => false,
            op if op.is_call() || op == Yield => self
                .slot_for(operand)?
                .is_some_and(|slot| slot.convention == Convention::In),
            _ => !self.is_guaranteed(value),
        })
    }

    fn rewrite_definition(&mut self, id: usize) -> Done {
        let value = self.values[id].value;
        if is_phi(self.rw, value) {
            let first = self
                .flow
                .first_instruction(self.rw, self.rw.block_of(value));
            self.use_location_of(first);
            let address = self.materialise(id, first)?;
            self.rw.point(Role::Definition, value);
            let template = "Each predecessor leaves the value of the phi {0} at {1}.";
            return Ok(self
                .rw
                .step(&rules::DEF_PHI, value, template, args![value, address])?);
        }
        let Some(definition) = definition(self.rw, value) else {
            return self.unsupported(self.function, value);
        };
        self.use_location_of(definition);
        match self.rw.op(definition) {
            Op::Apply | Op::TryApply | Op::BeginApply => self.rewrite_call(definition)?,
            Op::DestructureTuple if let Some(call) = self.call_behind(definition)? => {
                self.rewrite_call(call)?
            }
            Op::CheckedCastBr | Op::UnconditionalCheckedCast => self.rewrite_cast(definition)?,
            Op::Load | Op::LoadBorrow => self.rewrite_load(id, definition)?,
            Op::Tuple | Op::Struct | Op::Enum | Op::InitExistentialValue => {
                self.rewrite_aggregate(id, definition)?
            }
            Op::UnownedCopyValue | Op::WeakCopyValue => self.store_reference(id, definition)?,
            Op::OpenExistentialBoxValue => {
                let source = self.rw.value(self.operand(definition));
                self.open(id, definition, Op::OpenExistentialBox, source)?;
            }
            _ => {}
        }
        if self.values[id].is_rewritten {
            Ok(())
        } else {
            self.unsupported(definition, value)
        }
    }

    /// The call whose several results an instruction takes apart.
    fn call_behind(&mut self, destructure: NodeId) -> Done<Option<NodeId>> {
        let Some(results) = self.rw.target(self.operand(destructure)) else {
            return Ok(None);
        };
        Ok(if self.is_several_results(results)? {
            definition(self.rw, results)
        } else {
            None
        })
    }

    fn rewrite_load(&mut self, id: usize, load: NodeId) -> Done {
        let (value, source) = (self.values[id].value, self.rw.value(self.operand(load)));
        if self.rw.op(load) == Op::LoadBorrow {
            let Value::Defined(source) = source else {
                return self.unsupported(load, value);
            };
            self.mark_rewritten(id, source);
            self.rw.point(Role::Definition, load);
            let template = "{0} only borrows what is at {1}, so that is its address.";
            return Ok(self
                .rw
                .step(&rules::DEF_LOAD, value, template, args![value, source])?);
        }
        let address = self.materialise(id, load)?;
        let (transfer, template) = match self.rw.has_flag(load, "[take]") {
            true => (
                Transfer::Move,
                "{0} cannot be loaded, so it is moved from {2} to {1}.",
            ),
            false => (
                Transfer::Copy,
                "{0} cannot be loaded, so it is copied from {2} to {1}.",
            ),
        };
        self.emit_transfer(InsertPoint::Before(load), transfer, source, address);
        self.mark_rewritten(id, address);
        Ok(self.rw.step(
            &rules::DEF_LOAD,
            value,
            template,
            args![value, address, self.operand(load)],
        )?)
    }

    fn rewrite_aggregate(&mut self, id: usize, aggregate: NodeId) -> Done {
        let value = self.values[id].value;
        let mut missing: SmallVec<[(NodeId, NodeId); 4]> = SmallVec::new();
        for operand in self.rw.operands(aggregate).collect::<SmallVec<[_; 4]>>() {
            if self
                .used(operand)
                .is_none_or(|part| self.values[part].storage != Storage::Part(id, operand))
            {
                missing.push((operand, self.materialise_part(id, operand)?));
            }
        }
        let address = self.materialise(id, aggregate)?;
        for &(operand, part) in &missing {
            self.emit_fill(InsertPoint::Before(aggregate), operand, part)?;
        }
        let is_enum = self.rw.op(aggregate) == Op::Enum;
        let case = if is_enum {
            self.selector(aggregate)
        } else {
            Sym::EMPTY
        };
        if is_enum {
            self.emit_on(
                InsertPoint::Before(aggregate),
                Op::InjectEnumAddr,
                Derived::Selection(case),
                None,
                address,
            );
        } else if missing.is_empty() {
            self.rw.point(Role::Definition, aggregate);
        }
        self.mark_rewritten(id, address);
        let template = match (missing.is_empty(), is_enum) {
            (true, false) => {
                "All parts of {0} were built in place, so it is already complete at {1}."
            }
            (true, true) => "{0} is complete at {1} once that memory is marked as the case {2}.",
            (false, false) => "{0} is put together at {1}, which takes in {3..}.",
            (false, true) => {
                "{0} is put together at {1}, which takes in {3..} and is marked as the case {2}."
            }
        };
        let mut words = SmallVec::<[_; 8]>::from_slice(args![value, address, case]);
        words.extend(
            missing
                .iter()
                .map(|&(operand, _)| self.argument_for(operand)),
        );
        Ok(self
            .rw
            .step(&rules::DEF_AGGREGATE, value, template, &words)?)
    }

    /// Opens an existential in memory. The archetype keeps its identity.
    pub(super) fn open(&mut self, id: usize, old: NodeId, op: Op, source: Value) -> Done {
        let (value, ty) = (self.values[id].value, self.rw.note(self.values[id].value));
        let address = self.new_address(value, "_addr", ty);
        let access = if op == Op::OpenExistentialAddr {
            "immutable_access "
        } else {
            ""
        };
        self.emit_on(
            InsertPoint::Before(old),
            op,
            format!("{access}% to $*{}", self.rw.str(ty)),
            Some(address),
            source,
        );
        self.mark_rewritten(id, address);
        let template = "{2} is opened in memory, which gives {1} as the address of {0}.";
        Ok(self.rw.step(
            &rules::USE_OPEN,
            value,
            template,
            args![value, address, self.operand(old)],
        )?)
    }
}
