//! `sese-loops` and the SIL interpreter.

mod compiled;
mod corpus;
mod everyday;
mod generated;
mod interpreter;
mod rules;

use crate::common;
use irstep::ir::{Call, End, Stage};
use irstep::timeline::Trace;

const MODES: [&str; 3] = ["peel", "classes", "keep"];

fn rewrite(text: &str, mode: &str) -> Trace {
    common::trace(text, &format!("sese-loops:undefs={mode}"))
}

/// Runs the program as the trace has it now.
fn run(trace: &Trace, args: &[&str]) -> End {
    let call = Call {
        function: None,
        args: args.iter().map(|&arg| arg.into()).collect(),
    };
    trace
        .dialect()
        .interpreter()
        .unwrap()
        .eval(trace.ir(), &call, 1_000_000)
        .unwrap()
        .end
}

fn declined(trace: &Trace) -> Vec<&'static str> {
    trace
        .journal()
        .declined()
        .iter()
        .map(|declined| declined.rule.name)
        .collect()
}

/// The numbers of the steps that apply a rule.
fn steps_of(trace: &Trace, rule: &str) -> Vec<usize> {
    (1..=trace.len())
        .filter(|&step| trace.rule_name(step) == rule)
        .collect()
}

/// What the verifier says of the current program, taken as the end of the pass.
fn faults_at_end(trace: &Trace) -> Vec<String> {
    let stage = Stage::After("sese-loops", &Default::default());
    let faults = trace
        .dialect()
        .verifier_errors(trace.ir(), trace.ir().root(), stage)
        .unwrap();
    faults.into_iter().map(|fault| fault.message).collect()
}

fn region_tree(trace: &Trace) -> Vec<String> {
    let function = trace.dialect().functions(trace.ir())[0];
    (trace.dialect().outlines()[0].lines)(trace.ir(), function)
        .into_iter()
        .map(|line| line.0)
        .collect()
}

/// The number of `undef`s that branches pass.
fn undefs_passed(text: &str) -> usize {
    let branches = text
        .lines()
        .filter(|line| line.starts_with("  br ") || line.starts_with("  cond_br "));
    branches.map(|line| line.matches("undef").count()).sum()
}
