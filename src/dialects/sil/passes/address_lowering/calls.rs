//! Calls, yields and returns, whose indirect parameters and results become addresses.

use super::emit::Transfer;
use super::{Done, Lowering, decline, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, Convention, Signature, Slot};
use crate::ir::{Arg, InsertPoint, NodeId, Sym};
use smallvec::SmallVec;

impl Lowering<'_, '_> {
    /// Whether a call or a `yield` has an operand or a result that must become an address.
    pub(super) fn passes_in_memory(&mut self, instruction: NodeId) -> Done<bool> {
        Ok(!self.objects_in_memory(instruction)?.is_empty()
            | self.returns_in_memory(instruction)?)
    }

    /// The operands of a call or a `yield` that are passed in memory, and are not yet addresses.
    fn objects_in_memory(&mut self, instruction: NodeId) -> Done<SmallVec<[(NodeId, Slot); 4]>> {
        let mut found = SmallVec::new();
        for operand in self.rw.operands(instruction).collect::<SmallVec<[_; 4]>>() {
            let slot = self
                .slot_for(operand)?
                .filter(|it| it.convention.is_indirect() && !self.rw.is_address(operand));
            found.extend(slot.map(|slot| (operand, slot)));
        }
        Ok(found)
    }

    fn returns_in_memory(&mut self, call: NodeId) -> Done<bool> {
        match self.rw.op(call) {
            Op::Apply | Op::TryApply => {
                let callee = self.callee(call)?;
                let leading = self
                    .rw
                    .arguments(call)
                    .count()
                    .saturating_sub(callee.parameters.len());
                self.lacks_result_addresses(&callee, leading, call)
            }
            Op::BeginApply => {
                let callee = self.callee(call)?;
                let mut yields = self.rw.results(call).zip(&callee.yields);
                Ok(yields.any(|(result, slot)| {
                    slot.convention.is_indirect() && !self.rw.is_address(result)
                }))
            }
            _ => Ok(false),
        }
    }

    pub(super) fn rewrite_call(&mut self, call: NodeId) -> Done {
        self.state.rewritten.insert(call);
        self.pass_loadables(call)?;
        if !self.returns_in_memory(call)? {
            return Ok(());
        }
        let callee = self.callee(call)?;
        if self.rw.op(call) == Op::BeginApply {
            self.receive_yields(call, &callee)
        } else {
            self.receive_results(call, &callee)
        }
    }

    /// The `end_apply`s and `abort_apply`s of a coroutine.
    pub(super) fn coroutine_ends(&self, call: NodeId) -> Vec<NodeId> {
        let users = self
            .rw
            .results(call)
            .flat_map(|result| self.rw.uses(result))
            .map(|operand| self.owner(operand));
        users
            .filter(|&user| matches!(self.rw.op(user), Op::EndApply | Op::AbortApply))
            .collect()
    }

    /// The places at which an instruction has just finished. For a terminator they are in the order of its edges.
    pub(super) fn points_after(&self, instruction: NodeId) -> Done<SmallVec<[InsertPoint; 2]>> {
        let after = |instruction| self.rw.next(instruction).map(InsertPoint::Before);
        match self.rw.op(instruction) {
            Op::BeginApply => Ok(self
                .coroutine_ends(instruction)
                .into_iter()
                .filter_map(after)
                .collect()),
            op if op.is_terminator() => self
                .rw
                .successors(self.rw.block_of(instruction))
                .map(|block| self.start_of_successor(instruction, block))
                .collect(),
            _ => Ok(after(instruction).into_iter().collect()),
        }
    }

    /// The top of a terminator's successor, for code that must run only on the way from there.
    pub(super) fn start_of_successor(
        &self,
        terminator: NodeId,
        block: NodeId,
    ) -> Done<InsertPoint> {
        if self.rw.uses(block).nth(1).is_some() {
            let template =
                "The {0} needs code at the start of {1}, but other edges lead there too.";
            return decline(
                &rules::UNSUPPORTED,
                terminator,
                template,
                &[self.rw.text(terminator), self.rw.text(block)],
            );
        }
        Ok(self.top(block))
    }

    /// Puts each loadable operand that is passed in memory into a slot, for as long as the instruction runs.
    pub(super) fn pass_loadables(&mut self, instruction: NodeId) -> Done {
        self.use_location_of(instruction);
        for (operand, slot) in self.objects_in_memory(instruction)? {
            let ty = self.rw.type_of(operand).unwrap_or(slot.ty);
            let class = self.class(ty, operand)?;
            match class {
                Class::AddressOnly
                    if self
                        .rw
                        .target(operand)
                        .and_then(|value| self.rw.type_of(value))
                        .is_none()
                        || self.used(operand).is_some() =>
                {
                    continue;
                }
                Class::AddressOnly => return self.passed_directly(operand),
                Class::Loadable | Class::Trivial => {}
            }
            let (word, before) = (self.argument_for(operand), InsertPoint::Before(instruction));
            let (subject, points_after) = (
                self.rw.target(operand).unwrap_or(instruction),
                self.points_after(instruction)?,
            );
            let temporary = self.emit_slot(before, operand, "_slot", ty);
            let borrows = if slot.convention == Convention::In || class == Class::Trivial {
                self.emit_fill(before, operand, temporary)?;
                Vec::new()
            } else {
                self.lend(before, operand, ty, temporary)
            };
            for insert_at in points_after {
                borrows.iter().for_each(|&borrow| {
                    _ = self.emit_on(insert_at, Op::EndBorrow, "%", None, borrow)
                });
                self.emit_free(insert_at, temporary);
            }
            self.set_operand(operand, borrows.first().copied().unwrap_or(temporary));
            let template = "{0} can be loaded, but the {1} passes it in memory, so it is put in the slot {2} meanwhile.";
            let words = args![word, self.rw.text(instruction), temporary];
            self.rw
                .step(&rules::LOADABLE_ARGUMENT, subject, template, words)?;
        }
        Ok(())
    }

    /// Lends an operand's value to a slot. Gives the borrows that this begins, the innermost first.
    fn lend(
        &mut self,
        insert_at: InsertPoint,
        operand: NodeId,
        ty: Sym,
        slot: NodeId,
    ) -> Vec<NodeId> {
        let value = self.rw.value(operand);
        let borrow = (!self.is_guaranteed(value)).then(|| {
            let name = self.name_after(operand, "_borrow");
            let borrow = self.rw.new_result(name, ty);
            self.emit_on(insert_at, Op::BeginBorrow, "%", Some(borrow), value);
            borrow
        });
        let stored = self.new_address(operand, "_addr", ty);
        let children = [
            stored,
            self.rw.bare(borrow.map_or(value, Value::from)),
            self.rw.typed(slot),
        ];
        self.emit(insert_at, Op::StoreBorrow, "% to %", children);
        [stored].into_iter().chain(borrow).collect()
    }

    fn receive_yields(&mut self, call: NodeId, callee: &Signature) -> Done {
        let results = self
            .rw
            .results(call)
            .zip(&callee.yields)
            .filter(|(_, slot)| slot.convention.is_indirect());
        let yields: Vec<(NodeId, bool)> = results
            .map(|(value, slot)| (value, slot.convention == Convention::InGuaranteed))
            .collect();
        let mut homes = Vec::new();
        for &(value, is_borrowed) in &yields {
            let owned = if is_borrowed {
                None
            } else {
                self.values.find(value)
            };
            homes.push(owned.map(|id| self.materialise(id, call)).transpose()?);
        }
        let rest = InsertPoint::Before(self.rw.next(call).expect("a terminator follows"));
        let mut words = vec![];
        for (&(value, is_borrowed), home) in yields.iter().zip(homes) {
            let yielded = self.new_address(value, "_addr", self.type_of(value)?);
            self.rw.insert(yielded, InsertPoint::Before(value));
            home.inspect(|&home| _ = self.emit_transfer(rest, Transfer::Move, yielded, home));
            let address = home.unwrap_or(yielded);
            if self.emit_load(rest, value, address, is_borrowed)? {
                self.end_borrow_with(value, yielded);
            }
            self.values
                .find(value)
                .inspect(|&id| self.mark_rewritten(id, address));
            words.push(Arg::Name(value));
        }
        Ok(self.rw.step(
            &rules::DEF_CALL,
            yields[0].0,
            "The coroutine now yields the address of {0..}.",
            &words,
        )?)
    }

    pub(super) fn rewrite_return(&mut self, exit: NodeId) -> Done {
        if self.rw.op(exit) != Op::Return || self.state.results.is_empty() {
            return Ok(());
        }
        self.use_location_of(exit);
        let frees = std::iter::successors(self.rw.prev(exit), |&before| self.rw.prev(before));
        let insert_at = InsertPoint::Before(
            frees
                .take_while(|&before| self.rw.op(before) == Op::DeallocStack)
                .last()
                .unwrap_or(exit),
        );
        let operand = self.operand(exit);
        let tuple = self
            .rw
            .target(operand)
            .filter(|&value| self.is_returned_tuple(value))
            .map(|value| self.owner(value));
        let operands: Vec<NodeId> =
            tuple.map_or(vec![operand], |tuple| self.rw.arguments(tuple).collect());
        if operands.len() != self.signature.results.len() {
            return self.unsupported(exit, operand);
        }
        let mut direct = Vec::new();
        for (index, operand) in operands.into_iter().enumerate() {
            match self.state.result_argument(index) {
                Some(argument)
                    if self
                        .used(operand)
                        .is_some_and(|id| self.address(id) == argument) => {}
                Some(argument) => self.emit_fill(insert_at, operand, argument)?,
                None if self.used(operand).is_some() => return self.passed_directly(operand),
                None => direct.push(self.rw.value(operand)),
            }
        }
        let returned = if let [only] = direct[..] {
            only
        } else {
            self.emit_tuple(insert_at, &direct).into()
        };
        self.set_operand(operand, returned);
        tuple.inspect(|&tuple| self.delete(tuple));
        let words: Vec<Arg> = self
            .state
            .results
            .iter()
            .map(|&(_, argument)| argument.into())
            .collect();
        let template =
            "What is returned in memory is stored at {0..}, and the return gives only the rest.";
        Ok(self.rw.step(
            &rules::REWRITE_RETURN,
            self.state.results[0].1,
            template,
            &words,
        )?)
    }
}
