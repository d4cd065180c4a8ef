//! Long chains, deep nesting and the growth limit. Quadratic work at these sizes would not finish.

use super::{NEW, OLD, call, one_line, trace};
use crate::common::{result, steps, text_at};
use irstep::timeline::Trace;

const LONG: usize = 100_000;

/// `x` and then `count` lets, each made from its number.
fn chain(count: usize, binding: impl Fn(usize) -> String, body: &str) -> String {
    let lets: String = (1..=count)
        .map(|at| format!("(let ({})\n", binding(at)))
        .collect();
    format!(
        "(def f Integer ((a0 : Integer))\n{lets}{body}{})",
        ")".repeat(count)
    )
}

fn value(trace: &Trace) -> String {
    call(trace, "f", &["0"]).unwrap().end.to_string()
}

#[test]
fn a_chain_of_100_000_lets_loads_runs_and_steps() {
    let input = chain(LONG, |at| format!("a{at} (add a{} 1)", at - 1), "a100000");
    let mut steps = trace(NEW, &input, "opt-lets");
    assert_eq!(steps.len(), 1 + LONG);
    assert_eq!(value(&steps), "returns 100000");
    let deep = result(&mut steps);
    assert_eq!(
        (deep.matches("(let").count(), deep.matches("(add").count()),
        (0, LONG)
    );
    assert_eq!(value(&trace(NEW, &deep, "opt-lets")), "returns 100000");
    assert_eq!(
        text_at(&mut steps, 1 + LONG / 2).matches("(let").count(),
        LONG / 2
    );
    steps.seek(0);
    assert_eq!(value(&steps), "returns 100000");
}

#[test]
fn a_step_with_its_facts_and_a_declined_binding_stays_small() {
    let binding = |at: usize| {
        format!(
            "a{at} (mul a{} a{})",
            at - 1,
            if at % 2 == 1 { at - 1 } else { 0 }
        )
    };
    let steps = trace(NEW, &chain(2000, binding, "a2000"), "opt-lets");
    assert_eq!((steps.len(), steps.journal().declined().len()), (1002, 999));
    let bytes = steps.journal().bytes() / steps.len();
    assert!(bytes <= 300, "the journal takes {bytes} bytes a step");
}

#[test]
fn one_name_that_is_bound_again_and_again() {
    let inlined = trace(
        OLD,
        &chain(20_000, |_| "a0 (+ a0 1)".into(), "a0"),
        "opt-lets",
    );
    assert_eq!(value(&inlined), "returns 20000");
    let kept = trace(
        OLD,
        &chain(20_000, |_| "a0 (- (+ a0 a0) (- a0 1))".into(), "a0"),
        "opt-lets",
    );
    assert_eq!(value(&kept), "returns 20000");
}

#[test]
fn lets_nested_in_values_float_in_linear_steps() {
    let depth = 10_000;
    let input = format!(
        "(def f Integer ((x : Integer)) {}x{})",
        "(let (a ".repeat(depth),
        ") (sub (add a a) (sub a 1)))".repeat(depth)
    );
    let mut steps = trace(NEW, &input, "opt-lets");
    assert!(steps.len() < 3 * depth, "{} steps", steps.len());
    assert_eq!(
        value(&trace(NEW, &result(&mut steps), "none")),
        "returns 10000"
    );
}

#[test]
fn a_wide_pattern_is_called_by_its_first_names() {
    let names: String = (0..5000).map(|at| format!("a{at} ")).collect();
    let fields = "(let (k (neg x)) (add k k))".repeat(5000);
    let input = format!(
        "(def f Integer ((x : Integer)) (let (({names}) (tuple {fields})) (tuple {names})))"
    );
    let trace = trace(NEW, &input, "opt-lets");
    let split = steps(&trace)
        .into_iter()
        .find(|step| step.starts_with("split-tuple"))
        .unwrap();
    assert!(
        split.starts_with("split-tuple (a0 a1 ") && split.ends_with(" a23 ...)"),
        "{split}"
    );
}

#[test]
fn a_large_value_is_not_captured_on_a_later_move() {
    let large = format!("{}a0{}", "(add 1 ".repeat(40), ")".repeat(40));
    let input = format!(
        "(def f Integer ((a0 : Integer)) (let (b {large}) (let (c (neg b)) (let (a0 (add 2 3)) (add c (mul a0 a0))))))"
    );
    let mut steps = trace(NEW, &input, "opt-lets");
    crate::common::assert_sound(&mut steps);
    assert_eq!(
        value(&trace(NEW, &result(&mut steps), "none")),
        "returns -15"
    );
}

#[test]
fn doubling_stops_at_the_growth_limit() {
    let input = chain(
        40,
        |at| format!("a{at} (if (gt a0 0) a{0} (neg a{0}))", at - 1),
        "a40",
    );
    let mut steps = trace(NEW, &input, "opt-lets");
    assert!(
        steps.stopped().unwrap().contains("growth limit"),
        "{:?}",
        steps.stopped()
    );
    assert!((10..40).contains(&steps.len()));
    assert_eq!(value(&steps), "returns 0");
    assert!(
        one_line(&text_at(&mut steps, 2))
            .contains("(let (a2 (if (gt a0 0) (if (gt a0 0) a0 (neg a0))")
    );
}
