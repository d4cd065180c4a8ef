//! The interpreter, with a real stack of regions.

mod environment;
mod heap;
mod lifetimes;
mod literal;
mod machine;
mod numbers;
mod primitives;
mod runtime;

use super::term::{Function, Kind, PREDEFINED, Set, parent};
use crate::ir::{Call, End, NodeId, Outcome, Store};
use crate::text::words::count;
use heap::{Abort, Heap, Value};
use machine::Machine;

/// How many functions of a program that imports others are also tried on their own.
const TRIED_FUNCTIONS: usize = 16;

/// Runs the items in order. Given a function, it then calls it, and reports only on that call.
pub(super) fn eval(ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
    let mut machine = Machine::new(ir, fuel);
    let result = match &call.function {
        None if !call.args.is_empty() => {
            return Err("a Flambda program takes no arguments; -f names a function".into());
        }
        None => machine.run_items().map(|()| String::new()),
        Some(name) => {
            let function = callable(ir, name, call.args.len())?;
            let args = call
                .args
                .iter()
                .map(|text| argument(&mut machine.heap, text))
                .collect::<Result<_, _>>()?;
            // The function may not need what top-level code failed to compute.
            _ = machine.run_items();
            machine
                .call_alone(function, args)
                .and_then(|value| machine.heap.show(value))
        }
    };
    let end = match result {
        Ok(value) => End::Value(value),
        Err(Abort::Raise(exception)) => End::Trap(format!(
            "uncaught exception {}",
            machine.heap.show_exception(exception)
        )),
        Err(Abort::End(end)) => *end,
    };
    let Heap {
        output,
        heap_allocations,
        local_allocations,
        regions_opened,
        ..
    } = &machine.heap;
    Ok(Outcome {
        output: String::from_utf8_lossy(output).into_owned(),
        end,
        counts: vec![
            ("heap allocations", *heap_allocations),
            ("local allocations", *local_allocations),
        ],
        witness: lifetimes::encode(ir, *regions_opened, machine.env.sightings()),
    })
}

fn functions(ir: &Store) -> impl Iterator<Item = (NodeId, Function)> + '_ {
    let nodes = ir
        .subtree(ir.root())
        .filter(|&node| Kind::of(ir, node) == Kind::Function);
    nodes.map(|node| (node, Function::of(ir, node)))
}

fn is_closed(ir: &Store, function: NodeId) -> bool {
    Set::of(ir, parent(ir, function))
        .entries(ir)
        .next()
        .is_none()
}

fn callable(ir: &Store, name: &str, given: usize) -> Result<NodeId, String> {
    let found = functions(ir).find(|(_, function)| ir.str(ir.text(function.name)) == name);
    let (node, function) =
        found.ok_or_else(|| format!("{name} is top-level code; run the program without -f"))?;
    let arity = function.params.iter(ir).count();
    if !is_closed(ir, node) {
        return Err(format!(
            "{name} needs variables from the code around it, so it cannot be called on its own"
        ));
    }
    if arity != given {
        return Err(format!(
            "{name} takes {}, not {given}",
            count(arity, "argument")
        ));
    }
    Ok(node)
}

fn argument(heap: &mut Heap, text: &str) -> Result<Value, String> {
    literal::argument(heap, text)
        .ok_or_else(|| format!("`{text}` is no number, character, string or tuple of them"))
}

/// The whole program. One that imports symbols may not get far, so its closed functions of integers are called too.
pub(super) fn trials(ir: &Store) -> Vec<Call> {
    let mut trials = vec![Call::default()];
    let is_foreign =
        |item| Kind::of(ir, item) == Kind::Import && !ir.str(ir.text(item)).starts_with(PREDEFINED);
    if ir.children(ir.root()).any(is_foreign) {
        let calls = functions(ir).filter_map(|(node, Function { name, params, .. })| {
            let is_constant = Kind::of(ir, parent(ir, parent(ir, node))) == Kind::Definition;
            let one = |param| (ir.str(ir.extra(param)) == "[[int]]").then(|| "1".to_owned());
            let args = params
                .iter(ir)
                .map(one)
                .collect::<Option<_>>()
                .filter(|_| is_constant)?;
            Some(Call {
                function: Some(ir.str(ir.text(name)).to_owned()),
                args,
            })
        });
        trials.extend(calls.take(TRIED_FUNCTIONS));
    }
    trials
}

pub(super) fn departure(before: &Outcome, after: &Outcome) -> Option<String> {
    match (&before.end, &after.end) {
        // A program that goes wrong has no behaviour to keep.
        (End::Fault(_), _) => None,
        (End::Trap(old), End::Trap(new)) if old != new => Some("the exception differs".into()),
        _ => before
            .difference(after)
            .or_else(|| lifetimes::difference(&before.witness, &after.witness)),
    }
}
