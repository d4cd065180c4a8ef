//! What the Flambda tests share.

use crate::common::text_at;
use irstep::ir::{Call, Outcome};
use irstep::timeline::Trace;

pub const DEFAULT: &str = "lift-lets,extract-projections,simplify";

pub fn run_at(trace: &mut Trace, step: usize) -> Outcome {
    let dialect = trace.dialect();
    dialect.eval(trace.seek(step), &Call::default(), 5_000_000).unwrap()
}

/// Runs the program after every step, and returns the run of the input.
pub fn assert_behaviour_is_kept(trace: &mut Trace) -> Outcome {
    assert_eq!(trace.stopped(), None);
    let before = run_at(trace, 0);
    for step in 1..=trace.len() {
        let after = run_at(trace, step);
        if let Some(departure) = trace.dialect().departure(&before, &after) {
            let (old, new) = (text_at(trace, step - 1), text_at(trace, step));
            panic!("step {step}: {departure}; it {}\n{old}\n{new}", after.end);
        }
    }
    before
}
