//! Borrows that travel as block arguments. A new header could not keep one together with the value that it borrows, so
//! each becomes an owned copy. That value outlives the borrow, so destroying the copy never runs a deinitialiser.

use super::Job;
use super::owned::OWNED;
use super::rules::COPY_REBORROW;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::opcode;
use crate::dialects::sil::ownership::{Ownership, Scope, lender};
use crate::dialects::sil::rows::Rows;
use crate::ir::{Arg, InsertPoint, NodeId, NodeSet, Stop, Store};

/// A reborrow and those to which it is passed on, if they can all become copies.
pub(super) fn reborrows_from(ir: &Store, first: NodeId) -> Option<Vec<NodeId>> {
    let (mut all, mut seen, rows) = (vec![first], NodeSet::from_iter([first]), Rows::default());
    let mut done = 0;
    while let Some(&parameter) = all.get(done) {
        done += 1;
        // A borrow of a borrow would have to end first.
        let is_nested = |operand| {
            let others = ir
                .parent(operand)
                .into_iter()
                .flat_map(|edge| ir.children(edge));
            let mut lenders = others.filter_map(|other| lender(ir, ir.target(other)?));
            lenders.any(|it| Some(it) == ir.target(operand))
        };
        if Scope::of(ir, parameter) != Some(Scope::Borrow)
            || ir
                .users(parameter)
                .any(|user| opcode(ir, user) == "borrowed")
            || rows.incoming(ir, parameter).any(is_nested)
        {
            return None;
        }
        let receivers = ir.uses(parameter).filter_map(|it| rows.receiver(ir, it));
        all.extend(receivers.filter(|&it| seen.insert(it)));
    }
    Some(all)
}

impl Job<'_, '_> {
    pub(super) fn copy_reborrows(&mut self, reborrows: &[NodeId]) -> Result<(), Stop> {
        let rows = Rows::default();
        let incoming = reborrows.iter().flat_map(|&it| rows.incoming(self.rw, it));
        for operand in incoming.collect::<Vec<_>>() {
            self.pass_copy(operand);
        }
        let mut owners = Vec::new();
        for &parameter in reborrows {
            let (name, ty) = (
                self.name_after(parameter, "_owned"),
                self.rw.note(parameter),
            );
            let owner = self.rw.parameter(name, OWNED, ty);
            let is_end = |&user: &NodeId| self.rw.op(user) == Op::EndBorrow;
            let (ends, readers): (Vec<_>, Vec<_>) = self.rw.users(parameter).partition(is_end);
            for &end in &ends {
                self.emit(Op::DestroyValue, "%", &[owner], InsertPoint::After(end));
            }
            // A borrow that nothing reads would only tie the code up to its end to the loop.
            if readers.is_empty() {
                ends.into_iter().for_each(|end| _ = self.rw.remove(end));
            } else {
                let start = self.start_of(self.rw.block_of(parameter));
                let borrow = self.emit_value(Op::BeginBorrow, "%", &[owner], ("borrow", ty), start);
                self.rw.replace_uses(parameter, borrow);
            }
            self.rw.replace(parameter, owner);
            owners.push(owner);
        }
        let names: Vec<Arg> = [&reborrows[0]]
            .into_iter()
            .chain(&owners)
            .map(|&it| it.into())
            .collect();
        let template = "The argument {0} is a borrow, which no new header can carry. An owned copy now travels in its \
                        place, as {1..}.";
        self.rw.step(&COPY_REBORROW, owners[0], template, &names)
    }

    /// Lets a `br` pass a copy in place of a borrow, which then ends before it.
    fn pass_copy(&mut self, operand: NodeId) {
        let (Some(value), Some(branch)) =
            (self.rw.target(operand), self.rw.instruction_of(operand))
        else {
            return;
        };
        if self.values.ownership(self.rw, value) == Ownership::None {
            return;
        }
        let (ty, before) = (self.rw.note(value), InsertPoint::Before(branch));
        let copy = self.emit_value(Op::CopyValue, "%", &[value], ("copy", ty), before);
        self.pass(operand, copy);
        if Scope::of(self.rw, value).is_some() {
            self.emit(Op::EndBorrow, "%", &[value], before);
        }
    }
}
