//! The interpreter, with a real stack of regions.

mod environment;
mod heap;
mod lifetimes;
mod literal;
mod machine;
mod numbers;
mod opaque;
mod primitives;
mod printf;
mod runtime;
mod stdlib;
mod structural;
mod test_inputs;

pub(super) use test_inputs::test_inputs;

use super::term::{Function, Kind, PREDEFINED, Set, parent};
use crate::ir::{Call, End, NodeId, Outcome, Store};
use crate::text::words::{count, some_of};
use heap::{Abort, Heap, Value};
use machine::Machine;
use xxhash_rust::xxh3::xxh3_64;

/// Runs the items in order. Given a function, it calls it, and reports only on that call.
///
/// An argument such as `@3` makes the run a seeded one, in which all outside code is opaque.
pub(super) fn eval(ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
    let mut machine = Machine::new(ir, fuel);
    let seed = call.args.iter().find_map(|text| literal::seed(text));
    if seed.is_some_and(|seed| machine.heap.seed(seed).is_err()) {
        return Ok(Outcome::new(End::OutOfFuel));
    }
    let result = match &call.function {
        None if call.args.len() > usize::from(seed.is_some()) => {
            return Err(
                "a Flambda program takes no arguments but a seed such as @1; -f names a function"
                    .into(),
            );
        }
        None => machine.run_items().map(|()| String::new()),
        Some(name) => {
            let function = callable(ir, name, call.args.len())?;
            let args = call
                .args
                .iter()
                .map(|text| argument(&mut machine.heap, text));
            let args = args.collect::<Result<_, _>>()?;
            machine
                .call(function, args)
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
    let (entered, heap) = (machine.entered(), machine.heap);
    let imports_hash = || imports(ir).fold(0, |hash, name| hash ^ xxh3_64(name.as_bytes()));
    Ok(Outcome {
        output: String::from_utf8_lossy(&heap.output).into_owned(),
        end,
        counts: vec![
            ("heap allocations", heap.heap_allocations),
            ("local allocations", heap.local_allocations),
        ],
        witness: lifetimes::encode(ir, heap.regions_opened, machine.env.visits()),
        events: heap.world.events,
        environment: if seed.is_some() { imports_hash() } else { 0 },
        entered,
        caveats: rounding_caveat(heap.rounded).into_iter().collect(),
    })
}

fn rounding_caveat(mut floats: Vec<String>) -> Option<String> {
    floats.sort();
    floats.dedup();
    (!floats.is_empty()).then(|| {
        format!(
            "the compiler prints floats with six decimals, so {} may have lost digits in the dump",
            some_of(&floats)
        )
    })
}

/// The symbols of other units.
fn imports(ir: &Store) -> impl Iterator<Item = &str> {
    let items = ir
        .children(ir.root())
        .filter(|&item| Kind::of(ir, item) == Kind::Import);
    items
        .map(|item| ir.str(ir.text(item)))
        .filter(|name| !name.starts_with(PREDEFINED))
}

/// The nodes outside the bodies of all functions, in text order.
fn top_level(ir: &Store) -> impl Iterator<Item = NodeId> + '_ {
    std::iter::successors(Some(ir.root()), |&node| match Kind::of(ir, node) {
        Kind::Function => ir.skipping(node, ir.root()),
        _ => ir.following(node, ir.root()),
    })
}

fn callable(ir: &Store, name: &str, given: usize) -> Result<NodeId, String> {
    let symbol = ir.find(name);
    let is_named = |&node: &NodeId| {
        Kind::of(ir, node) == Kind::Function && Some(ir.text(Function::of(ir, node).name)) == symbol
    };
    // A check calls only top-level functions, and most of a program is inside those.
    let found = top_level(ir).chain(ir.subtree(ir.root())).find(is_named);
    let node = found
        .ok_or_else(|| format!("{name} is not a function here; top-level code runs without -f"))?;
    let function = Function::of(ir, node);
    let arity = function.params.iter(ir).count();
    let set = Set::of(ir, parent(ir, node));
    let is_nested = || {
        ir.ancestors(set.node)
            .any(|outer| Kind::of(ir, outer) == Kind::Function)
    };
    if !set.is_closed(ir) && is_nested() {
        return Err(format!(
            "{name} needs variables from the function around it, so it cannot be called on its own"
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
    literal::argument(heap, text).ok_or_else(|| {
        format!("`{text}` is not a number, character, string, seed or tuple of them")
    })
}

pub(super) fn mismatch(before: &Outcome, after: &Outcome) -> Option<String> {
    match (&before.end, &after.end) {
        // A program that goes wrong has no behaviour to keep.
        (End::Fault(_), _) => None,
        (End::Trap(old), End::Trap(new)) if old != new => Some("the exception differs".into()),
        _ => before
            .difference(after)
            .or_else(|| lifetimes::difference(&before.witness, &after.witness)),
    }
}
