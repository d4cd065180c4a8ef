//! What well-formed SIL is. Only `structure` holds in the middle of a pass.

mod accesses;
mod memory;
mod stack;
mod structure;

use super::cfg;
use super::node::{Kind, View};
use super::passes::sese_loops;
use crate::ir::{Fault, NodeId, Stage, Store};

pub(super) fn verify(ir: &Store, scope: NodeId, stage: Stage) -> Vec<Fault> {
    let items: Vec<NodeId> = if scope == ir.root() { ir.children(scope).collect() } else { vec![scope] };
    let (mut faults, mut memory) = (Vec::new(), memory::Checker::new(ir));
    for function in items.into_iter().filter(|&item| ir.is(item, Kind::Function) && ir.first(item).is_some()) {
        let cfg = cfg(ir, function);
        let found = structure::faults(ir, &cfg);
        if !found.is_empty() || matches!(stage, Stage::During(_)) {
            faults.extend(found);
            continue;
        }
        faults.extend(stack::fault(ir, &cfg));
        if ir.is_ossa(function) {
            faults.extend(memory.faults(function, &cfg));
        }
        if let Stage::After(pass, options) = stage
            && pass == sese_loops::PASS.name
        {
            faults.extend(sese_loops::postconditions(ir, function, options));
        }
    }
    faults
}
