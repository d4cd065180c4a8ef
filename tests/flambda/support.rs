//! What the Flambda tests share.

pub use crate::common::flambda::{example, program, program_with, set};

use crate::common::{assert_sound, text_at};
use irstep::ir::{Call, Outcome, summary};
use irstep::timeline::Trace;

pub const DEFAULT: &str = "lift-lets,extract-projections,simplify";

pub fn run_at(trace: &mut Trace, step: usize) -> Outcome {
    let dialect = trace.dialect();
    dialect
        .interpreter()
        .unwrap()
        .eval(trace.seek(step), &Call::default(), 5_000_000)
        .unwrap()
}

/// Runs the program after every step, and returns the run of the input.
pub fn assert_behaviour_is_kept(trace: &mut Trace) -> Outcome {
    assert_eq!(trace.stopped(), None);
    let before = run_at(trace, 0);
    for step in 1..=trace.len() {
        let after = run_at(trace, step);
        if let Some(mismatch) = trace
            .dialect()
            .interpreter()
            .unwrap()
            .mismatch(&before, &after)
        {
            let (old, new) = (text_at(trace, step - 1), text_at(trace, step));
            panic!("step {step}: {mismatch}; it {}\n{old}\n{new}", after.end);
        }
    }
    before
}

/// The body of `f/1` after the last step, on one line and without details.
pub fn body(trace: &mut Trace) -> String {
    assert_sound(trace);
    assert_behaviour_is_kept(trace);
    let (dialect, steps) = (trace.dialect(), trace.len());
    let ir = trace.seek(steps);
    summary(
        dialect,
        ir,
        ir.last(dialect.functions(ir)[0]).unwrap(),
        10_000,
    )
}

/// Each declined rewrite as `reason subject`.
pub fn declined(trace: &Trace) -> Vec<String> {
    trace
        .journal()
        .declined()
        .iter()
        .map(|it| format!("{} {}", it.rule.name, trace.ir().str(it.label)))
        .collect()
}

pub fn reason(trace: &Trace, step: usize) -> String {
    trace
        .journal()
        .reason(trace.ir(), &trace.journal().steps()[step - 1])
        .to_string()
}

/// A text without its layout.
pub fn tokens(text: &str) -> String {
    text.split_whitespace().collect()
}
