//! An interpreter for SIL's integer, aggregate, stack and direct-call instructions.
//!
//! `undef` is poison: it may be passed, stored and packed, but a run that computes with it or returns it goes wrong.

mod builtins;
mod data;
mod instructions;
mod machine;

use super::node::View;
use crate::ir::{Call, End, NodeId, Outcome, Store};
use crate::text::words::count;
use data::{Datum, Scalar};
use machine::Machine;

/// The arguments of test inputs: around the bounds at which loops end and signs change, and small enough to end soon.
const SAMPLES: [i128; 12] = [0, 1, 2, 3, 4, 5, 7, 10, 13, 20, -1, -3];
/// How many runs are tried on a function with parameters.
const RUNS: usize = 16;

pub(super) fn eval(ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
    let function = match &call.function {
        Some(name) => {
            defined(ir, name).ok_or_else(|| format!("there is no function `{name}` with a body"))?
        }
        None => only_entry(ir)?,
    };
    let name = ir.str(ir.text(function));
    let mut machine = Machine::new(ir, fuel);
    let end = match parameters(ir, function) {
        None => End::Unsupported(format!(
            "{name} takes or gives more than integers and Bools"
        )),
        Some(wanted) if wanted.len() != call.args.len() => {
            return Err(format!(
                "{name} takes {}, and not {}",
                count(wanted.len(), "argument"),
                call.args.len()
            ));
        }
        Some(wanted) => {
            let arguments = wanted
                .iter()
                .zip(&call.args)
                .map(|(scalar, text)| scalar.parse(text));
            let result = machine.run(function, arguments.collect::<Result<Vec<Datum>, _>>()?);
            result
                .and_then(|result| result.show())
                .map_or_else(|end| end, End::Value)
        }
    };
    Ok(Outcome {
        entered: machine.entered.into_iter().collect(),
        ..Outcome::new(end)
    })
}

pub(super) fn test_inputs(ir: &Store) -> Vec<Call> {
    let mut calls = Vec::new();
    for function in ir.functions() {
        let Some(wanted) = parameters(ir, function) else {
            continue;
        };
        let (mut random, first) = (fastrand::Rng::with_seed(0), calls.len());
        for run in 0..RUNS {
            // The first argument takes each sample in turn.
            let mut samples = SAMPLES.get(run).copied().into_iter();
            let mut sample = || {
                samples
                    .next()
                    .unwrap_or_else(|| SAMPLES[random.usize(..SAMPLES.len())])
            };
            let args = wanted
                .iter()
                .map(|scalar| scalar.nearest(sample()).to_string())
                .collect();
            let call = Call {
                function: Some(ir.str(ir.text(function)).to_owned()),
                args,
            };
            if !calls[first..].contains(&call) {
                calls.push(call);
            }
        }
    }
    calls
}

fn defined(ir: &Store, name: &str) -> Option<NodeId> {
    let name = ir.find(name)?;
    ir.functions().find(|&function| ir.text(function) == name)
}

/// The function to run if none is named. The compiler prints some of the standard library's beside the user's.
fn only_entry(ir: &Store) -> Result<NodeId, String> {
    let is_borrowed = |function| {
        ir.str(ir.extra(function))
            .split(' ')
            .any(|word| matches!(word, "shared" | "public_external"))
    };
    let all: Vec<NodeId> = ir.functions().collect();
    let own: Vec<NodeId> = all
        .iter()
        .copied()
        .filter(|&it| !is_borrowed(it) && parameters(ir, it).is_some())
        .collect();
    match (&all[..], &own[..]) {
        ([], _) => Err("the module has no function with a body".into()),
        ([only], _) | (_, [only]) => Ok(*only),
        _ => Err(format!(
            "the module has {}; name one with -f",
            count(all.len(), "function")
        )),
    }
}

/// What a function takes, if that can be written on a command line.
fn parameters(ir: &Store, function: NodeId) -> Option<Vec<Scalar<'_>>> {
    if !is_direct(ir.function_type(function)) {
        return None;
    }
    let entry = ir.first(function)?;
    ir.parameters(entry)
        .map(|parameter| Scalar::of(ir.str(ir.type_of(parameter)?)))
        .collect()
}

/// Whether a function type passes nothing in a way that address lowering changes.
fn is_direct(ty: &str) -> bool {
    !["@in ", "@in_", "@out ", "@pack", "@error_indirect"]
        .iter()
        .any(|convention| ty.contains(convention))
}
