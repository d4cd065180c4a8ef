//! `lift-lets`.

use super::support::{
    DEFAULT, assert_behaviour_is_kept, body, declined, example, program, program_with, reason,
    run_at, set,
};
use crate::common::{result, steps, trace};
use irstep::ir::End;

#[track_caller]
fn assert_lifts(before: &str, rules: &[&str], after: &str) {
    let mut trace = trace(&program(before), "lift-lets");
    assert_eq!(
        (steps(&trace), body(&mut trace)),
        (
            rules.iter().map(|&rule| rule.into()).collect(),
            after.into()
        )
    );
}

#[test]
fn lets_are_lifted_outermost_first() {
    assert_lifts(
        "(let (x/5 *(let (y/6 *(let (z/7 *a/2) z/7)) y/6)) x/5)",
        &["let-of-let y/6", "let-of-let z/7"],
        "(let (z/7 *a/2 y/6 *z/7 x/5 *y/6) x/5)",
    );
    assert_lifts(
        "(let (b/8 *a/2 x/5 *(let_mutable m/6 a/2 (let (y/7 Read_mut(m/6)) y/7))) x/5)",
        &["let-of-mutable m/6", "let-of-let y/7"],
        "(let (b/8 *a/2) (let_mutable m/6 a/2 (let (y/7 Read_mut(m/6) x/5 *y/7) x/5)))",
    );
}

#[test]
fn a_letrec_is_split_into_its_cycles() {
    assert_lifts(
        "(letrec (x/5 *(let (t/8 (makeblock 0<> y/6)) t/8) y/6 (makeblock 0<> z/7) z/7 (makeblock 0<> y/6)) x/5)",
        &["split-letrec x/5"],
        "(letrec (z/7 (makeblock 0 y/6) y/6 (makeblock 0 z/7)) (let (x/5 (makeblock 0 y/6)) x/5))",
    );
}

#[test]
fn a_split_keeps_effects_in_order() {
    let print = |stamp: usize, byte: char| {
        format!(
            "x/{stamp} *(let (c/1{stamp} Const('{byte}') u/2{stamp} (caml_ml_output_char<> out/5 c/1{stamp}) \
             p/3{stamp} (makeblock 0<> USED)) p/3{stamp})"
        )
    };
    // Apart, the first on the second, the second on the first, and each on the other.
    for (first, second) in [
        ("a/2", "a/2"),
        ("x/7", "a/2"),
        ("a/2", "x/8"),
        ("x/7", "x/8"),
    ] {
        for [one, two] in [[8, 7], [7, 8]] {
            let bindings = [
                print(one, 'a').replace("USED", first),
                print(two, 'b').replace("USED", second),
            ]
            .join(" ");
            let text = program(&format!(
                "(let (out/5 (caml_ml_open_descriptor_out<> a/2)) (letrec ({bindings}) a/2))"
            ));
            let (mut ordered, mut free) =
                (trace(&text, DEFAULT), trace(&text, "lift-lets:letrec=free"));
            assert_eq!(assert_behaviour_is_kept(&mut ordered).output, "ab");
            let steps = free.len();
            let is_swapped = run_at(&mut free, steps).output == "ba";
            assert_eq!(
                declined(&trace(&text, "lift-lets")),
                Vec::from_iter(is_swapped.then(|| format!("effect-order x/{one}")))
            );
        }
    }
}

#[test]
fn a_split_moves_no_read_past_a_write() {
    let text = program(
        "(let (r/5 (makemutable 0<> a/2)) (letrec (x/8 (field 0<> r/5) y/7 (+:=1<> r/5) z/6 *a/2) x/8))",
    );
    let split = |pipeline| body(&mut trace(&text, pipeline));
    assert_eq!(
        split("lift-lets"),
        "(let (r/5 (makemutable 0 a/2) z/6 *a/2 x/8 (field 0 r/5) y/7 (+:=1 r/5)) x/8)"
    );
    let free = "(let (r/5 (makemutable 0 a/2) z/6 *a/2 y/7 (+:=1 r/5) x/8 (field 0 r/5)) x/8)";
    assert_eq!(split("lift-lets:letrec=free"), free);
}

#[test]
fn regions_are_lifted_around_the_code_after_them() {
    assert_lifts(
        "(let (b/7 *a/2 x/5 *(region a/2) c/8 *x/5) c/8)",
        &["lift-region x/5"],
        "(let (b/7 *a/2) (region (let (x/5 *a/2) (exclave (let (c/8 *x/5) c/8)))))",
    );
    assert_lifts(
        "(let (x/5 *(region (exclave (let (y/6 *a/2) y/6))) c/8 *x/5) c/8)",
        &["lift-region-reuse x/5"],
        "(region (exclave (let (y/6 *a/2 x/5 *y/6 c/8 *x/5) c/8)))",
    );
    assert_lifts(
        "(let (x/5 *(region (region a/2))) x/5)",
        &["close-tail-region lifted_let/6", "lift-region x/5"],
        "(region (region (let (lifted_let/6 *a/2) (exclave (let (x/5 *lifted_let/6) (exclave x/5))))))",
    );
}

#[test]
fn a_step_says_when_it_reads_a_call_as_plain() {
    let lifted = |call| {
        trace(
            &program_with(&format!("(let (x/5 *(region ({call}<> a/2 a/2))) x/5)"), ""),
            "lift-lets",
        )
    };
    let (plain, closing) = (lifted("apply"), lifted("applytail"));
    assert!(reason(&plain, 1).contains("rests on reading the call of a/2 as plain"));
    assert_eq!(
        steps(&closing),
        ["open-tail-call a/2", "lift-region-reuse x/5"]
    );
    assert!(!reason(&closing, 2).contains("rests on"));
    let guarded = program_with(
        "(let (x/5 *(region (try (apply<> a/2 a/2) with e/6 e/6))) x/5)",
        "",
    );
    assert!(
        !reason(&trace(&guarded, "lift-lets"), 1).contains("rests on"),
        "no call closes a region across a try"
    );
}

#[test]
fn each_refusal_names_its_reason() {
    let refusals = |text: &str, pipeline| {
        let trace = trace(text, pipeline);
        assert!(
            trace.is_empty()
                && trace
                    .journal()
                    .declined()
                    .iter()
                    .all(|it| it.blocker.is_some())
        );
        declined(&trace)
    };
    let bound =
        |arm| format!("(let (x/5 *(region (if a/2 then begin {arm} end else begin a/2 end))) x/5)");
    assert_eq!(
        refusals(&program(&bound("(exclave a/2)")), "lift-lets"),
        ["buried-exclave x/5"]
    );
    assert_eq!(
        refusals(
            &program(&bound("(region (applytail<> f/1 a/2))")),
            "lift-lets"
        ),
        ["buried-tail-call x/5"]
    );
    assert_eq!(
        refusals(&program(&bound("a/2")), "lift-lets:regions=off"),
        ["regions-off x/5"]
    );
    let top_level = program_with("a/2", "effect (let (y/6 Const(1) x/5 *(region y/6)) x/5)");
    assert_eq!(refusals(&top_level, "lift-lets"), ["not-in-function x/5"]);
    let closure = set("(g/7 = fun y/8 -> (let (x/5 *(region y/8)) x/5))", "", "");
    let closure = program(&format!("(let (s/6 {closure}) s/6)"));
    assert_eq!(
        refusals(&closure, "lift-lets:closures=constant"),
        ["inside-closure x/5"]
    );
    assert_eq!(steps(&trace(&closure, "lift-lets")), ["lift-region x/5"]);
}

#[test]
fn the_classic_pair_goes_only_if_its_region_is_lifted() {
    let heap_allocations = |pipeline| {
        let mut trace = trace(example("classic.flambda"), pipeline);
        let has_pair = result(&mut trace).contains("makeblock");
        let steps = trace.len();
        let outcome = run_at(&mut trace, steps);
        assert_eq!(outcome.output, "49\n");
        (has_pair, outcome.counts[0].1, declined(&trace))
    };
    // The other allocation is the printed string.
    assert_eq!(
        heap_allocations("lift-lets,simplify"),
        (false, 1, vec!["still-used cell/4".to_owned()])
    );
    let refusals = vec![
        "regions-off x/3".to_owned(),
        "hidden-block fst/8".to_owned(),
        "still-used cell/4".to_owned(),
        "still-used pair/7".to_owned(),
    ];
    assert_eq!(
        heap_allocations("lift-lets:regions=off,simplify"),
        (true, 2, refusals)
    );
}

/// A program of `depth` levels, each with `@` for its own stamp.
fn nested(depth: usize, open: &str, middle: &str, close: &str) -> String {
    let piece = |text: &str, level: usize| text.replace('@', &(level + 10).to_string());
    let mut body: String = (0..depth).map(|level| piece(open, level)).collect();
    body += &piece(middle, depth);
    body.extend((0..depth).rev().map(|level| piece(close, level)));
    program(&body)
}

#[test]
fn deep_programs_load_and_run_in_linear_space() {
    let depth = if cfg!(debug_assertions) {
        5_000
    } else {
        100_000
    };
    for (open, close) in [
        ("(let (x/@ (1+<> a/2)) ", ")"),
        ("(let (x/@ *", ") x/@)"),
        ("(let (x/@ *(region a/2)) ", ")"),
        ("(let (x/@ *(region (exclave ", "))) x/@)"),
        (
            "(let (x/@ *a/2) (region (if a/2 then begin ",
            " end else begin a/2 end)))",
        ),
        ("(letrec (x/@ (makeblock 0<> a/2)) ", ")"),
        ("(letrec (x/@ *", ") x/@)"),
        (
            "(if a/2 then begin (letrec (x/@ (makeblock 0<> a/2)) x/@) end else begin ",
            " end)",
        ),
        ("(let (x/@ *(let_mutable m/@ a/2 a/2)) ", ")"),
        (
            "(let (x/@ *(if a/2 then begin ",
            " end else begin a/2 end)) x/@)",
        ),
    ] {
        let mut trace = trace(&nested(depth, open, "a/2", close), DEFAULT);
        assert!(result(&mut trace).len() < 1000 * depth, "{open}");
        assert!(trace.journal().bytes() < 10_000 * depth, "{open}");
        for step in [0, trace.len()] {
            assert_eq!(
                run_at(&mut trace, step).end,
                End::Value(String::new()),
                "{open}"
            );
        }
    }
}
