//! What well-formed SIL is.

mod structure;

use super::node::{Kind, View};
use super::passes::sese_loops;
use crate::ir::{Fault, NodeId, Stage, Store};

pub(super) fn verify(ir: &Store, scope: NodeId, stage: Stage) -> Vec<Fault> {
    let items: Vec<NodeId> = if scope == ir.root() { ir.children(scope).collect() } else { vec![scope] };
    let mut faults = Vec::new();
    for function in items.into_iter().filter(|&item| ir.is(item, Kind::Function)) {
        let found = structure::faults(ir, function);
        if let (true, Stage::After(pass, options)) = (found.is_empty(), stage)
            && pass == sese_loops::PASS.name
        {
            faults.extend(sese_loops::postconditions(ir, function, options));
        }
        faults.extend(found);
    }
    faults
}
