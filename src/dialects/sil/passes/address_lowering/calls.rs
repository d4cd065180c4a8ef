//! Calls, yields and returns, whose indirect parameters and results become addresses.

use super::emit::Transfer;
use super::{Done, Lowering, refuse, rules};
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, Convention, Signature, Slot, tuple_type};
use crate::ir::{Arg, Build, NodeId, Spot, Sym};
use smallvec::SmallVec;

/// One result of a call: the old value for it, if there is one, and its type.
type Outcome = (Option<NodeId>, Sym);

impl Lowering<'_, '_> {
    /// Whether a call or a `yield` has an operand or a result that must become an address.
    pub(super) fn passes_in_memory(&mut self, instruction: NodeId) -> Done<bool> {
        let passed = self.passed(instruction)?;
        let mut indirect = passed.iter().filter(|(_, slot)| slot.convention.is_indirect());
        Ok(indirect.any(|&(operand, _)| !self.rw.is_address(operand)) | self.returns_in_memory(instruction)?)
    }

    fn returns_in_memory(&mut self, call: NodeId) -> Done<bool> {
        match self.rw.op(call) {
            Op::Apply | Op::TryApply => {
                let callee = self.callee(call)?;
                let leading = self.rw.arguments(call).count().saturating_sub(callee.parameters.len());
                self.lacks_result_addresses(&callee, leading, call)
            }
            Op::BeginApply => {
                let callee = self.callee(call)?;
                let mut yields = self.rw.results(call).zip(&callee.yields);
                Ok(yields.any(|(result, slot)| slot.convention.is_indirect() && !self.rw.is_address(result)))
            }
            _ => Ok(false),
        }
    }

    pub(super) fn rewrite_call(&mut self, call: NodeId) -> Done {
        self.made.settled.insert(call);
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
        let users = self.rw.results(call).flat_map(|result| self.rw.uses(result)).map(|operand| self.holder(operand));
        users.filter(|&user| matches!(self.rw.op(user), Op::EndApply | Op::AbortApply)).collect()
    }

    /// The places at which an instruction has just finished. For a terminator they are in the order of its edges.
    pub(super) fn sequels(&self, instruction: NodeId) -> SmallVec<[Spot; 2]> {
        let after = |instruction| self.rw.next(instruction).map(Spot::Before);
        match self.rw.op(instruction) {
            Op::BeginApply => self.coroutine_ends(instruction).into_iter().filter_map(after).collect(),
            op if op.is_terminator() => {
                let blocks = self.rw.edges(self.rw.block_of(instruction)).filter_map(|edge| self.rw.target(edge));
                blocks.map(|block| self.top(block)).collect()
            }
            _ => after(instruction).into_iter().collect(),
        }
    }

    /// Puts each loadable operand that is passed in memory into a slot, for as long as the instruction runs.
    pub(super) fn pass_loadables(&mut self, instruction: NodeId) -> Done {
        self.locate(instruction);
        for (operand, slot) in self.passed(instruction)? {
            if !slot.convention.is_indirect() || self.rw.is_address(operand) {
                continue;
            }
            let ty = self.rw.type_of(operand).unwrap_or(slot.ty);
            let class = self.class(ty, operand)?;
            if class == Class::AddressOnly {
                continue;
            }
            let (value, word, before) = (self.rw.value(operand), self.word_for(operand), Spot::Before(instruction));
            let (subject, sequels) = (self.rw.target(operand).unwrap_or(instruction), self.sequels(instruction));
            let temporary = self.emit_slot(before, operand, "_slot", ty);
            let mut borrows: SmallVec<[NodeId; 2]> = SmallVec::new();
            if slot.convention == Convention::In || class == Class::Trivial {
                self.emit_fill(before, operand, temporary)?;
            } else {
                if !self.is_guaranteed(value) {
                    let name = self.name_after(operand, "_borrow");
                    borrows.push(self.rw.new_result(name, ty));
                    self.emit_on(before, Op::BeginBorrow, "%", Some(borrows[0]), value);
                }
                let stored = self.new_address(operand, "_addr", ty);
                let children =
                    [stored, self.rw.bare(borrows.first().map_or(value, |&b| b.into())), self.rw.typed(temporary)];
                self.emit(before, Op::StoreBorrow, "% to %", children);
                borrows.insert(0, stored);
            }
            for spot in sequels {
                borrows.iter().for_each(|&borrow| _ = self.emit_on(spot, Op::EndBorrow, "%", None, borrow));
                self.emit_free(spot, temporary);
            }
            self.redirect(operand, borrows.first().copied().unwrap_or(temporary));
            let template =
                "{0} can be loaded, but the {1} passes it in memory, so it is put in the slot {2} meanwhile.";
            self.rw.step(
                &rules::LOADABLE_ARGUMENT,
                subject,
                template,
                &[word, self.rw.text(instruction).into(), temporary.into()],
            )?;
        }
        Ok(())
    }

    /// The value that stands for all results of a call, the instruction that takes it apart, and each result.
    fn outcomes(&mut self, call: NodeId, callee: &Signature) -> Done<(NodeId, Option<NodeId>, SmallVec<[Outcome; 2]>)> {
        let normal = || self.rw.target(self.rw.edges(self.rw.block_of(call)).next()?);
        let Some(whole) = self.rw.result(call).or_else(|| self.rw.parameters(normal()?).next()) else {
            return self.unsupported(call, call);
        };
        let destructure =
            self.only_user(whole).filter(|&user| callee.results.len() > 1 && self.rw.op(user) == Op::DestructureTuple);
        let values: SmallVec<[NodeId; 2]> = match destructure {
            Some(destructure) => self.rw.results(destructure).collect(),
            None if callee.results.len() == 1 => [whole].into_iter().collect(),
            None => SmallVec::new(),
        };
        if values.len() != callee.results.len() && self.rw.uses(whole).next().is_some() {
            let template =
                "{0} stands for several results of a call, but is not just taken apart by a destructure_tuple.";
            return refuse(&rules::UNSUPPORTED, call, template, &[self.rw.text(whole)]);
        }
        let outcome = |(index, slot): (usize, &Slot)| {
            let value = values.get(index).copied();
            (value, value.and_then(|value| self.rw.type_of(value)).unwrap_or(slot.ty))
        };
        Ok((whole, destructure, callee.results.iter().enumerate().map(outcome).collect()))
    }

    fn receive_results(&mut self, old: NodeId, callee: &Signature) -> Done {
        let (whole, destructure, outcomes) = self.outcomes(old, callee)?;
        let opaque: SmallVec<[Option<usize>; 2]> =
            outcomes.iter().map(|(value, _)| self.values.find((*value)?)).collect();
        let stays = opaque.iter().any(Option::is_some);
        for &place in opaque.iter().flatten() {
            let address = self.materialise(place, old)?;
            self.settle(place, address);
        }

        // A terminator is changed where it stands, since a block has only one.
        let is_terminator = self.rw.op(old) == Op::TryApply;
        let (rest, normal) = (self.sequels(old)[0], self.rw.block_of(whole));
        let (mut addresses, mut direct): (SmallVec<[NodeId; 2]>, SmallVec<[Outcome; 2]>) = Default::default();
        for ((&(value, ty), slot), &place) in outcomes.iter().zip(&callee.results).zip(&opaque) {
            let used = value.filter(|&value| self.rw.uses(value).next().is_some());
            if let Some(value) =
                value.filter(|_| place.is_none() && stays && (used.is_some() || slot.convention != Convention::Out))
            {
                self.leave_placeholder(value);
            }
            match place {
                _ if slot.convention != Convention::Out => direct.push((value, ty)),
                Some(place) => addresses.push(self.address(place)),
                None => {
                    let sequels = self.sequels(old);
                    let temporary = self.emit_slot(Spot::Before(old), value.unwrap_or(whole), "_slot", ty);
                    used.map(|value| self.emit_load(sequels[0], value, temporary, false)).transpose()?;
                    sequels.into_iter().for_each(|spot| _ = self.emit_free(spot, temporary));
                    addresses.push(temporary);
                }
            }
        }

        let returned = self.direct_results(whole, &direct, rest, is_terminator)?;
        let operands: SmallVec<[NodeId; 2]> = addresses.iter().map(|&address| self.rw.bare(address)).collect();
        let is_left = |this: &Self| this.rw.parent(whole) == Some(if is_terminator { normal } else { old });
        if is_terminator {
            let list = self.rw.list(old).expect("a call has arguments");
            operands.into_iter().rev().for_each(|operand| _ = self.rw.insert(operand, Spot::First(list)));
            self.make_parameter(returned, normal)?;
            match destructure {
                None if stays => _ = self.emit_load(rest, whole, addresses[0], false)?,
                Some(destructure) if stays => {
                    self.redirect(self.operand(destructure), Value::Undef(self.rw.note(whole)))
                }
                Some(destructure) => _ = self.rw.remove(destructure),
                None => {}
            }
            if is_left(self) {
                self.rw.remove(whole);
            }
        } else {
            let values: SmallVec<[Value; 4]> = self.rw.operands(old).map(|operand| self.rw.value(operand)).collect();
            let passed: SmallVec<[NodeId; 4]> = values.into_iter().map(|value| self.rw.bare(value)).collect();
            let list = self.rw.new_list(operands.into_iter().chain(passed[1..].iter().copied()));
            let new = self.rw.make_with(Op::Apply, self.rw.text(old), [returned, passed[0], list]);
            self.rw.set_extra(new, self.rw.extra(old));
            self.rw.set_note(new, self.rw.note(old));
            self.rw.insert(new, Spot::Before(old));
            if !stays {
                destructure.inspect(|&destructure| _ = self.rw.remove(destructure));
                self.supersede(old, new);
            }
        }
        let template = match (stays, addresses.len()) {
            (true, 1) if destructure.is_none() => "The call now leaves {0} in memory, at {1}.",
            (_, 1) => "The call now leaves a result in memory, at {1}.",
            _ => "The call now leaves its results in memory, at {1..}.",
        };
        let words: SmallVec<[Arg; 3]> = [whole].into_iter().chain(addresses).map(Arg::Name).collect();
        Ok(self.rw.step(&rules::DEF_CALL, whole, template, &words)?)
    }

    /// The value for what a call still returns in registers. Several results are taken apart at `spot`.
    fn direct_results(&mut self, whole: NodeId, direct: &[Outcome], spot: Spot, needs_name: bool) -> Done<NodeId> {
        if let [(Some(only), _)] = *direct {
            self.release(only);
            return Ok(only);
        }
        let ty = tuple_type(self.rw, &direct.iter().map(|&(_, ty)| ty).collect::<SmallVec<[Sym; 2]>>());
        let parts: SmallVec<[NodeId; 2]> = direct.iter().filter_map(|&(value, _)| value).collect();
        let name = if needs_name || !parts.is_empty() { self.name_after(whole, "_direct") } else { Sym::EMPTY };
        let returned = self.rw.new_result(name, ty);
        if !parts.is_empty() {
            parts.iter().for_each(|&part| self.release(part));
            let operand = self.rw.typed(returned);
            self.emit(spot, Op::DestructureTuple, "%", parts.into_iter().chain([operand]));
        }
        Ok(returned)
    }

    /// Makes a result the argument of a block.
    fn make_parameter(&mut self, value: NodeId, block: NodeId) -> Done {
        let ty = self.type_of(value)?;
        let ownership = if self.class(ty, value)? == Class::Trivial { "" } else { "@owned " };
        self.rw.set_kind(value, Kind::Parameter);
        self.rw.set_parameter_type(value, ownership, ty);
        self.rw.insert(value, Spot::First(block));
        Ok(())
    }

    fn receive_yields(&mut self, call: NodeId, callee: &Signature) -> Done {
        let results = self.rw.results(call).zip(&callee.yields).filter(|(_, slot)| slot.convention.is_indirect());
        let yields: Vec<(NodeId, bool)> =
            results.map(|(value, slot)| (value, slot.convention == Convention::InGuaranteed)).collect();
        let mut homes = Vec::new();
        for &(value, is_borrowed) in &yields {
            homes.push(
                self.values
                    .find(value)
                    .filter(|_| !is_borrowed)
                    .map(|place| self.materialise(place, call))
                    .transpose()?,
            );
        }
        let rest = Spot::Before(self.rw.next(call).expect("a terminator follows"));
        let mut words = vec![];
        for (&(value, is_borrowed), home) in yields.iter().zip(homes) {
            let yielded = self.new_address(value, "_addr", self.type_of(value)?);
            self.rw.insert(yielded, Spot::Before(value));
            home.inspect(|&home| _ = self.emit_transfer(rest, Transfer::Move, yielded, home));
            let address = home.unwrap_or(yielded);
            if self.emit_load(rest, value, address, is_borrowed)? {
                self.end_borrow_with(value, yielded);
            }
            self.values.find(value).inspect(|&place| self.settle(place, address));
            words.push(Arg::Name(value));
        }
        Ok(self.rw.step(&rules::DEF_CALL, yields[0].0, "The coroutine now yields the address of {0..}.", &words)?)
    }

    pub(super) fn rewrite_return(&mut self, exit: NodeId) -> Done {
        if self.rw.op(exit) != Op::Return || self.made.results.is_empty() {
            return Ok(());
        }
        self.locate(exit);
        let frees = std::iter::successors(self.rw.prev(exit), |&before| self.rw.prev(before));
        let spot =
            Spot::Before(frees.take_while(|&before| self.rw.op(before) == Op::DeallocStack).last().unwrap_or(exit));
        let operand = self.operand(exit);
        let tuple =
            self.rw.target(operand).filter(|&value| self.is_returned_tuple(value)).map(|value| self.holder(value));
        let operands: Vec<NodeId> = tuple.map_or(vec![operand], |tuple| self.rw.arguments(tuple).collect());
        let signature = self.signature.clone();
        if operands.len() != signature.results.len() {
            return self.unsupported(exit, operand);
        }
        let (mut arguments, mut direct) = (self.made.results.clone().into_iter(), Vec::new());
        for (operand, slot) in operands.into_iter().zip(&signature.results) {
            match (slot.convention == Convention::Out).then(|| arguments.next()).flatten() {
                Some(argument) if self.used(operand).is_some_and(|place| self.address(place) == argument) => {}
                Some(argument) => self.emit_fill(spot, operand, argument)?,
                None => direct.push(self.rw.value(operand)),
            }
        }
        let returned = if let [only] = direct[..] { only } else { self.emit_tuple(spot, &direct).into() };
        self.redirect(operand, returned);
        tuple.inspect(|&tuple| self.delete(tuple));
        let words: Vec<Arg> = self.made.results.iter().map(|&argument| argument.into()).collect();
        let template = "What is returned in memory is left at {0..}, and the return gives only the rest.";
        Ok(self.rw.step(&rules::REWRITE_RETURN, self.made.results[0], template, &words)?)
    }
}
