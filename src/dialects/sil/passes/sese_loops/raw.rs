//! Raw SIL, in which the compiler has yet to prove that each variable is assigned before it is read.
//!
//! That proof follows the control-flow graph and no flags. It fails if the rewritten graph has a path around a
//! variable's first assignment.

use super::Job;
use super::nest::Nest;
use super::rules::FOLD_LITERAL;
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::opcode;
use crate::dialects::sil::ownership::lender;
use crate::ir::{NodeId, Stop, Store};
use std::iter::successors;

/// `Bool.init(_builtinBooleanLiteral:)`
const BOOL_LITERAL: &str = "@$sSb22_builtinBooleanLiteralSbBi1__tcfC";

impl Job<'_, '_> {
    /// Removes the exit of each `while true`, as the compiler does before that proof. Says whether there was one.
    pub(super) fn fold_literals(&mut self) -> Result<bool, Stop> {
        let mut has_folded = false;
        for header in self.nest.schedule().to_vec() {
            let Some(test) = self
                .rw
                .terminator(header)
                .filter(|&test| tests_true(self.rw, test) == Some(true))
            else {
                continue;
            };
            let targets: Vec<NodeId> = self.rw.successors(header).collect();
            let edge = self.rw.edge(targets[0], []);
            let br = self.rw.br(edge);
            self.rw.replace(test, br);
            let template =
                "{0} tests the literal true, so it always goes on to {1}, and never to {2}.";
            self.rw.step(
                &FOLD_LITERAL,
                header,
                template,
                args![header, targets[0], targets[1]],
            )?;
            has_folded = true;
        }
        Ok(has_folded)
    }
}

/// Whether a `cond_br` without arguments tests the literal `true`, as SILGen spells that.
fn tests_true(ir: &Store, test: NodeId) -> Option<bool> {
    let operand = |instruction, index| ir.parent(ir.target(ir.operands(instruction).nth(index)?)?);
    let call = operand(operand(test, 0)?, 0)?;
    let (callee, literal) = (operand(call, 0)?, operand(call, 1)?);
    let is_plain = ir.op(test) == Op::CondBr && ir.operands(test).count() == 1;
    Some(
        is_plain
            && ir.template(callee).starts_with(BOOL_LITERAL)
            && ir.template(literal) == "$Builtin.Int1, -1",
    )
}

/// The variable that an instruction assigns, if it was declared before a loop, and has no value when that starts.
pub(super) fn first_assignment(
    ir: &Store,
    nest: &Nest,
    header: NodeId,
    instruction: NodeId,
) -> Option<NodeId> {
    let variable = assigned(ir, instruction)?;
    let mut earlier = Vec::new();
    for block in nest
        .dominators
        .ancestors(nest.cfg.vertex(header)?)
        .skip(1)
        .map(|it| nest.cfg.block(it))
    {
        earlier.extend(ir.instructions(block).filter_map(|it| assigned(ir, it)));
        if block == ir.block_of(variable) {
            return (!earlier.contains(&variable)).then_some(variable);
        }
    }
    None
}

/// The variable, declared without a value, to which an instruction writes.
fn assigned(ir: &Store, instruction: NodeId) -> Option<NodeId> {
    if !matches!(opcode(ir, instruction), "assign" | "copy_addr" | "store") {
        return None;
    }
    let base = |&value: &NodeId| match ir.instruction_of(value) {
        Some(projection) if ir.op(projection) == Op::ProjectBox => {
            ir.target(ir.operands(projection).next()?)
        }
        Some(_) => lender(ir, value),
        None => None,
    };
    let mut bases = successors(ir.target(ir.last(instruction)?), base);
    bases.find(|&value| {
        ir.parent(value)
            .is_some_and(|it| ir.op(it) == Op::MarkUninitialized)
    })
}
