//! The runs by which two versions of a program are compared.
//!
//! Only top-level functions are called directly. Passes change what an inner function captures, so it runs when its
//! maker calls it or lets it escape.

use super::{imports, top_level};
use crate::dialects::flambda::term::{Function, Kind, Set, parent};
use crate::ir::{Call, NodeId, Store};

/// The most runs of one function.
const SEEDS: usize = 8;
/// A run starts by looking through the top level for its function, so the runs of a large program share this many looks at a node.
const LOOKS: usize = 20_000_000;

pub(in super::super) fn test_inputs(ir: &Store) -> Vec<Call> {
    let is_called =
        |&node: &NodeId| Kind::of(ir, node) == Kind::Function && is_entry_point(ir, node);
    let functions: Vec<Function> = top_level(ir)
        .filter(is_called)
        .map(|node| Function::of(ir, node))
        .collect();
    let runs = (LOOKS / top_level(ir).count()).max(SEEDS);
    let seeds = (runs / functions.len().max(1)).clamp(1, SEEDS);
    let seeded = |function: Option<&str>, arity: usize, round: usize| Call {
        function: function.map(str::to_owned),
        args: (1..=arity)
            .map(|index| format!("@{}", round * arity + index))
            .collect(),
    };
    let mut calls = match imports(ir).next() {
        None => vec![Call::default(), seeded(None, 1, 0)],
        Some(_) => (0..seeds).map(|round| seeded(None, 1, round)).collect(),
    };
    for function in functions
        .iter()
        .step_by(functions.len().div_ceil(runs).max(1))
    {
        let (name, arity) = (
            ir.str(ir.text(function.name)),
            function.params.iter(ir).count(),
        );
        calls.extend((0..seeds).map(|round| seeded(Some(name), arity, round)));
    }
    calls
}

/// A function that only its own set calls may lose parameters, and a specialised argument is not free to vary.
fn is_entry_point(ir: &Store, function: NodeId) -> bool {
    let Function { name, params, .. } = Function::of(ir, function);
    let projects = |user| {
        matches!(
            Kind::of(ir, parent(ir, user)),
            Kind::ProjectClosure | Kind::ConstantClosure
        )
    };
    let specialised = Set::of(ir, parent(ir, function)).specialised_args;
    ir.uses(name).any(projects)
        && params.iter(ir).next().is_some()
        && ir.first(specialised).is_none()
}
