//! What well-formed SIL is. Only `structure` holds in the middle of a pass.

mod accesses;
mod history;
mod memory;
mod operands;
mod stack;
mod structure;

use super::cfg;
use super::node::{Kind, View};
use super::passes::sese_loops;
use crate::graph::Dominators;
use crate::ir::{NodeId, Stage, Store, Sym, VerifierError};

pub(super) fn verify(ir: &Store, scope: NodeId, stage: Stage) -> Vec<VerifierError> {
    let items: Vec<NodeId> = if scope == ir.root() {
        ir.children(scope).collect()
    } else {
        vec![scope]
    };
    let (mut faults, mut memory) = (Vec::new(), memory::Checker::new(ir));
    for function in items
        .into_iter()
        .filter(|&item| ir.is(item, Kind::Function) && ir.first(item).is_some())
    {
        let cfg = cfg(ir, function);
        let dominators = Dominators::new(&cfg);
        let found = structure::faults(ir, &cfg, &dominators);
        if !found.is_empty() || matches!(stage, Stage::During(_)) {
            faults.extend(found);
            continue;
        }
        faults.extend(operands::faults(ir, function));
        faults.extend(stack::fault(ir, &cfg));
        if ir.is_ossa(function) {
            faults.extend(memory.faults(function, &cfg, &dominators));
        }
        if let Stage::After(pass, _) = stage
            && pass == sese_loops::PASS.name
        {
            faults.extend(sese_loops::postconditions(ir, function));
        }
    }
    faults
}

/// An instruction in a message: `%x = load in bb1`, or `the store in bb1`.
fn describe(ir: &Store, instruction: NodeId) -> String {
    let [opcode, block] = [instruction, ir.block_of(instruction)].map(|node| ir.str(ir.text(node)));
    match ir
        .result(instruction)
        .filter(|&result| ir.text(result) != Sym::EMPTY)
    {
        Some(result) => format!("{} = {opcode} in {block}", ir.str(ir.text(result))),
        None => format!("the {opcode} in {block}"),
    }
}
