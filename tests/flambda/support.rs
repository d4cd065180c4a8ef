//! What the Flambda tests share.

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
        if let Some(departure) = trace
            .dialect()
            .interpreter()
            .unwrap()
            .mismatch(&before, &after)
        {
            let (old, new) = (text_at(trace, step - 1), text_at(trace, step));
            panic!("step {step}: {departure}; it {}\n{old}\n{new}", after.end);
        }
    }
    before
}

/// A set of closures in the stock compiler's syntax.
pub fn set(functions: &str, free_vars: &str, specialised_args: &str) -> String {
    format!(
        "(set_of_closures id=T.1 {functions} free_vars={{ {free_vars} }} specialised_args={{ {specialised_args} }}) \
         direct_call_surrogates={{ }} set_of_closures_origin=T.1]"
    )
}

/// A program that defines `f/1`, of one parameter `a/2`, and then runs some items.
pub fn program_with(body: &str, items: &str) -> String {
    let set = set(&format!("(f/1 = fun a/2 -> {body})"), "", "");
    format!(
        "let_symbol (camlT__s (Set_of_closures ({set}))) (camlT__f (Project_closure (camlT__s, f/1)))\n{items}\nEnd camlT\n"
    )
}

/// A program that calls such a function on 3.
pub fn program(body: &str) -> String {
    program_with(
        body,
        "effect (let (g/3 camlT__f three/4 Const(3)) (apply<> g/3 three/4))",
    )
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

pub fn example(name: &str) -> &'static str {
    irstep::dialects::examples()
        .find(|example| example.name == name)
        .unwrap()
        .text
}
