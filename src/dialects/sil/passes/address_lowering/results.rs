//! The `@out` results of `apply` and `try_apply`, whose addresses become leading arguments.

use super::{Done, Lowering, decline, rules};
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::rows::Rows;
use crate::dialects::sil::types::{Class, Convention, Signature, Slot, tuple_type};
use crate::ir::{Arg, Build, InsertPoint, NodeId, Sym};
use smallvec::{SmallVec, smallvec};

/// What a call gives before it is lowered.
struct Results {
    /// The value that stands for all results, and the instruction that takes it apart.
    whole: NodeId,
    destructure: Option<NodeId>,
    each: SmallVec<[CallResult; 2]>,
    /// Whether one is opaque, so that its old definition must stay until its uses are rewritten.
    stays: bool,
}

/// One result of a call.
struct CallResult {
    /// The old value for it, if there is one, and its id if that is opaque.
    value: Option<NodeId>,
    id: Option<usize>,
    ty: Sym,
    is_indirect: bool,
}

impl Lowering<'_, '_> {
    fn results_of(&mut self, call: NodeId, callee: &Signature) -> Done<Results> {
        let normal = || self.rw.successors(self.rw.block_of(call)).next();
        let Some(whole) = self
            .rw
            .result(call)
            .or_else(|| self.rw.parameters(normal()?).next())
        else {
            return self.unsupported(call, call);
        };
        let destructure = self
            .only_user(whole)
            .filter(|&user| callee.results.len() > 1 && self.rw.op(user) == Op::DestructureTuple);
        let values: SmallVec<[NodeId; 2]> = match destructure {
            Some(destructure) => self.rw.results(destructure).collect(),
            None if callee.results.len() == 1 => smallvec![whole],
            None => SmallVec::new(),
        };
        if values.len() != callee.results.len() && self.rw.uses(whole).next().is_some() {
            let template = "{0} stands for several results of a call, but is not just taken apart by a destructure_tuple.";
            return decline(&rules::UNSUPPORTED, call, template, &[self.rw.text(whole)]);
        }
        let outcome = |(index, slot): (usize, &Slot)| {
            let value = values.get(index).copied();
            CallResult {
                value,
                id: value.and_then(|value| self.values.find(value)),
                ty: value
                    .and_then(|value| self.rw.type_of(value))
                    .unwrap_or(slot.ty),
                is_indirect: slot.convention == Convention::Out,
            }
        };
        let each: SmallVec<[CallResult; 2]> =
            callee.results.iter().enumerate().map(outcome).collect();
        if let Some(value) = each
            .iter()
            .filter(|it| it.id.is_some() && !it.is_indirect)
            .find_map(|it| it.value)
        {
            return self.passed_directly(value);
        }
        Ok(Results {
            whole,
            destructure,
            stays: each.iter().any(|outcome| outcome.id.is_some()),
            each,
        })
    }

    pub(super) fn receive_results(&mut self, old: NodeId, callee: &Signature) -> Done {
        let results = self.results_of(old, callee)?;
        for id in results.each.iter().filter_map(|outcome| outcome.id) {
            let address = self.materialise(id, old)?;
            self.mark_rewritten(id, address);
        }
        let normal = self.rw.block_of(results.whole);
        let rest = self.rw.next(old).map_or_else(
            || self.start_of_successor(old, normal),
            |next| Ok(InsertPoint::Before(next)),
        )?;
        let addresses = self.result_addresses(old, &results)?;
        let returned = self.direct_results(old, &results, rest);
        if self.rw.op(old) == Op::TryApply {
            self.amend_try_apply(old, &addresses);
            self.make_parameter(returned, normal)?;
            self.retire_parameter(&results, normal, rest, addresses[0])?;
        } else {
            self.repeat_apply(old, &results, &addresses, returned);
        }
        let template = match addresses.len() {
            1 if results.stays && results.destructure.is_none() => {
                "The call now leaves {0} in memory, at {1}."
            }
            1 => "The call now leaves a result in memory, at {1}.",
            _ => "The call now leaves its results in memory, at {1..}.",
        };
        let words: SmallVec<[Arg; 3]> = [results.whole]
            .into_iter()
            .chain(addresses)
            .map(Arg::Name)
            .collect();
        Ok(self
            .rw
            .step(&rules::DEF_CALL, results.whole, template, &words)?)
    }

    /// Where a call is to leave each indirect result. A loadable one is loaded from a temporary slot.
    fn result_addresses(&mut self, call: NodeId, results: &Results) -> Done<SmallVec<[NodeId; 2]>> {
        let mut addresses = SmallVec::new();
        for &CallResult {
            value,
            id,
            ty,
            is_indirect,
        } in &results.each
        {
            let used = value.filter(|&value| self.rw.uses(value).next().is_some());
            if let Some(value) = if is_indirect { used } else { value }
                && id.is_none()
                && results.stays
            {
                self.leave_placeholder(value);
            }
            match id {
                _ if !is_indirect => {}
                Some(id) => addresses.push(self.address(id)),
                None => {
                    let points_after = self.points_after(call)?;
                    let temporary = self.emit_slot(
                        InsertPoint::Before(call),
                        value.unwrap_or(results.whole),
                        "_slot",
                        ty,
                    );
                    if let Some(value) = used {
                        self.emit_load(points_after[0], value, temporary, false)?;
                    }
                    points_after
                        .into_iter()
                        .for_each(|insert_at| _ = self.emit_free(insert_at, temporary));
                    addresses.push(temporary);
                }
            }
        }
        Ok(addresses)
    }

    /// Makes a new call that takes the addresses. The old one stays for as long as it defines opaque values.
    fn repeat_apply(
        &mut self,
        old: NodeId,
        results: &Results,
        addresses: &[NodeId],
        returned: NodeId,
    ) {
        let callee = self.rw.value(self.operand(old));
        let arguments = self.rw.arguments(old).map(|operand| self.rw.value(operand));
        let values: SmallVec<[Value; 4]> = addresses
            .iter()
            .map(|&address| address.into())
            .chain(arguments)
            .collect();
        let (leading, rest) = values.split_at(addresses.len());
        let mut operands: SmallVec<[NodeId; 4]> = leading
            .iter()
            .map(|&address| self.rw.bare(address))
            .collect();
        let callee = self.rw.bare(callee);
        operands.extend(rest.iter().map(|&value| self.rw.bare(value)));
        let list = self.rw.new_list(operands);
        let new = self
            .rw
            .make_with(Op::Apply, self.rw.text(old), [returned, callee, list]);
        self.rw.set_extra(new, self.rw.extra(old));
        self.rw.set_note(new, self.rw.note(old));
        self.rw.insert(new, InsertPoint::Before(old));
        if !results.stays {
            results
                .destructure
                .inspect(|&destructure| _ = self.rw.remove(destructure));
            self.replace_instruction(old, new);
        }
    }

    /// A terminator is changed where it stands, since a block has only one.
    fn amend_try_apply(&mut self, call: NodeId, addresses: &[NodeId]) {
        let list = self.rw.list(call).expect("a call has arguments");
        let operands: Vec<NodeId> = addresses
            .iter()
            .map(|&address| self.rw.bare(address))
            .collect();
        for operand in operands.into_iter().rev() {
            self.rw.insert(operand, InsertPoint::First(list));
        }
        self.rows = Rows::default();
    }

    /// Does away with the argument in which a `try_apply` used to give all its results to its normal block.
    fn retire_parameter(
        &mut self,
        results: &Results,
        normal: NodeId,
        top: InsertPoint,
        address: NodeId,
    ) -> Done {
        let Results {
            whole,
            destructure,
            stays,
            ..
        } = *results;
        match destructure {
            None if stays => _ = self.emit_load(top, whole, address, false)?,
            None => {}
            Some(destructure) if stays => {
                self.set_operand(self.operand(destructure), Value::Undef(self.rw.note(whole)))
            }
            Some(destructure) => _ = self.rw.remove(destructure),
        }
        if self.rw.parent(whole) == Some(normal) {
            self.rw.remove(whole);
        }
        Ok(())
    }

    /// The value for what a call still returns in registers. Several results are taken apart at `spot`.
    fn direct_results(
        &mut self,
        call: NodeId,
        results: &Results,
        insert_at: InsertPoint,
    ) -> NodeId {
        let direct = || results.each.iter().filter(|outcome| !outcome.is_indirect);
        let types: Vec<Sym> = direct().map(|outcome| outcome.ty).collect();
        let parts: Vec<NodeId> = direct().filter_map(|outcome| outcome.value).collect();
        if let ([_], &[only]) = (&types[..], &parts[..]) {
            self.detach_value(only);
            return only;
        }
        let needs_name = self.rw.op(call) == Op::TryApply || !parts.is_empty();
        let name = if needs_name {
            self.name_after(results.whole, "_direct")
        } else {
            Sym::EMPTY
        };
        let ty = tuple_type(self.rw, &types);
        let returned = self.rw.new_result(name, ty);
        if !parts.is_empty() {
            parts.iter().for_each(|&part| self.detach_value(part));
            let operand = self.rw.typed(returned);
            self.emit(
                insert_at,
                Op::DestructureTuple,
                "%",
                parts.into_iter().chain([operand]),
            );
        }
        returned
    }

    /// Makes a result the argument of a block.
    fn make_parameter(&mut self, value: NodeId, block: NodeId) -> Done {
        let ty = self.type_of(value)?;
        let ownership = if self.class(ty, value)? == Class::Trivial {
            ""
        } else {
            "@owned "
        };
        self.rw.set_kind(value, Kind::Parameter);
        self.rw.set_parameter_type(value, ownership, ty);
        self.rw.insert(value, InsertPoint::First(block));
        Ok(())
    }
}
