//! `extract-projections` and `simplify`.

use super::support::{DEFAULT, body, declined, example, program, run_at, set};
use crate::common::{result, steps, trace};
use irstep::ir::{ChangeKind, Role, summary};

/// `before` binds `p/5`, which `g/7` captures as `p/9` beside an integer.
fn capturing(before: &str, code: &str) -> String {
    let set = set(
        &format!("(g/7 = fun x/8 -> {code})"),
        "p/9 -rename-> p/5 n/10 -rename-> a/2",
        "",
    );
    program(&format!(
        "(let ({before} s/6 {set} g/11 (project_closure g/7 from s/6)) (apply<> g/11 a/2))"
    ))
}

const PAIR: &str = "p/5 (makeblock 0<> a/2 a/2)";
const READ: &str = "(let (y/12 (field 1<> p/9)) y/12)";

#[test]
fn a_hoisted_field_lets_the_block_go() {
    let mut trace = trace(&capturing(PAIR, READ), DEFAULT);
    assert_eq!(
        steps(&trace)[..3],
        [
            "collect g/7",
            "extract Field 1 of p/9",
            "hoist-free-var s/6"
        ]
    );
    assert_eq!(
        body(&mut trace),
        "(let (s/6 (set_of_closures (g/7 = fun x/8 -> p/14) free_vars={ p/14 -rename-> a/2 }) \
         g/11 (project_closure g/7 from s/6)) (apply g/11 a/2))"
    );
}

#[test]
fn a_hoist_shows_the_read_and_its_new_binding_together() {
    let mut trace = trace(&capturing(PAIR, READ), "extract-projections");
    let span = trace.span(2, 3);
    let projections = span
        .changes
        .iter()
        .filter(|change| change.role == Role::Projection);
    let shown: Vec<_> = projections
        .map(|it| (it.kind, summary(span.dialect, span.after, it.node, 80)))
        .collect();
    assert_eq!(
        shown[..2],
        [
            (ChangeKind::Moved, "p/15 (field 1 p/5)".into()),
            (ChangeKind::Noted, "(field 1 p/9)".into())
        ]
    );
    let facts: Vec<_> = span
        .journal
        .facts(0, 1)
        .map(|fact| span.after.str(fact.label))
        .collect();
    assert_eq!(facts, ["block tag 0 size 2"]);
}

#[test]
fn a_dropped_projection_points_at_its_cause() {
    let refusal = |before, code| {
        let mut trace = trace(&capturing(before, code), "extract-projections");
        let (refusals, blocker, dialect) = (
            declined(&trace),
            trace.journal().declined()[0].blocker,
            trace.dialect(),
        );
        let ir = trace.seek(0);
        (
            refusals.join(", "),
            summary(dialect, ir, ir.parent(blocker.unwrap()).unwrap(), 24),
        )
    };
    let invalid = |before| assert_eq!(refusal(before, READ).0, "drop-invalid Field 1 of p/9");
    assert_eq!(
        refusal("p/5 *a/2", READ),
        ("drop-invalid Field 1 of p/9".into(), "p/5 *a/2".into())
    );
    invalid("p/5 (makeblock 0<> a/2)");
    invalid("p/5 (makemutable 0<> a/2 a/2)");
    invalid(
        "p/5 *(if a/2 then begin (let (q/13 (makeblock 0<> a/2 a/2)) q/13) end else begin a/2 end)",
    );
    invalid("p/5 *(region (let (q/13 (makelocalblock 0<> a/2 a/2)) q/13))");
    let boxing = "(let (y/12 (field 1<> p/9) z/13 (isint<> p/9)) y/12)";
    assert_eq!(
        refusal(PAIR, boxing),
        ("drop-boxed Field 1 of p/9".into(), "(isint p/9)".into())
    );
}

#[test]
fn a_branch_that_raises_does_not_spoil_an_approximation() {
    let before = "p/5 *(if a/2 then begin (let (q/13 (makeblock 0<> a/2 a/2)) q/13) end \
                  else begin (let (r/14 (raise<> a/2)) r/14) end)";
    assert!(
        steps(&trace(&capturing(before, READ), "extract-projections"))
            .contains(&"hoist-free-var s/6".into())
    );
}

#[test]
fn a_field_of_a_field_takes_two_turns() {
    let text = capturing(
        "q/13 (makeblock 0<> a/2) p/5 (makeblock 0<> q/13)",
        "(let (y/12 (field 0<> p/9) z/14 (field 0<> y/12)) z/14)",
    );
    let blocks = |pipeline| {
        body(&mut trace(&text, pipeline))
            .matches("makeblock")
            .count()
    };
    assert_eq!(blocks("extract-projections,simplify"), 1);
    assert_eq!(
        blocks("extract-projections,simplify,extract-projections,simplify"),
        0
    );
    assert_eq!(
        declined(&trace(&text, "extract-projections,extract-projections")),
        ["already-hoisted Field 0 of p/9"]
    );
}

/// A function that reads every field of a specialised block of this size.
fn specialised(size: usize) -> String {
    let reads: String = (0..size)
        .map(|index| format!("y/{} (field {index}<> p/9) ", 100 + index))
        .collect();
    let set = set(
        &format!("(g/7 = fun p/9 -> (let ({reads}) y/100))"),
        "",
        "p/9 := p/5",
    );
    let block = format!("p/5 (makeblock 0<> {})", "a/2 ".repeat(size));
    program(&format!(
        "(let ({block} s/6 {set} g/11 (project_closure g/7 from s/6)) (apply<> g/11 p/5))"
    ))
}

#[test]
fn a_specialised_block_is_no_longer_passed_on_by_its_stub() {
    let mut trace = trace(&specialised(1), DEFAULT);
    let body = body(&mut trace);
    assert!(
        body.contains(
            "(g/7 *stub* = fun p/105 -> (let (p/106 (field 0 p/105)) (apply*[g/104] g/104 p/106)))"
        ),
        "{body}"
    );
    assert!(body.contains("(g/104 = fun p/102 -> p/102)"), "{body}");
}

#[test]
fn a_closure_stays_known_after_a_stub_has_taken_its_name() {
    let first = set(
        "(g/7 = fun p/9 -> (let (y/12 (field 0<> p/9)) y/12)) (h/13 = fun x/14 -> x/14)",
        "",
        "p/9 := p/5",
    );
    let sibling = "(let (h/17 (move_within_set_of_closures h/13 <-- g/7 (closure = c/18))) h/17)";
    let second = set(
        &format!("(k/15 = fun x/16 -> {sibling})"),
        "c/18 -rename-> g/11",
        "",
    );
    let text = program(&format!(
        "(let ({PAIR} s/6 {first} g/11 (project_closure g/7 from s/6) t/19 {second}) t/19)"
    ));
    let mut trace = trace(&text, "extract-projections");
    assert!(
        body(&mut trace).contains("(g/7 *stub*")
            && steps(&trace).contains(&"hoist-free-var t/19".into())
    );
}

#[test]
fn limits_stop_a_hoist() {
    assert_eq!(
        declined(&trace(&specialised(71), "extract-projections")),
        [""; 0]
    );
    assert_eq!(
        declined(&trace(&specialised(72), "extract-projections")),
        ["too-many-args p/9"]
    );
    let surrogate = specialised(1).replacen(
        "direct_call_surrogates={",
        "direct_call_surrogates={ (g/7 g/7)",
        1,
    );
    assert_eq!(
        declined(&trace(&surrogate, "extract-projections")),
        ["has-surrogate p/9"]
    );
    let reads = "(let (x/12 (field 0<> p/9) y/13 (field 1<> p/9) z/14 (field 2<> p/9)) z/14)";
    let triple = capturing("p/5 (makeblock 0<> a/2 a/2 a/2)", reads);
    assert_eq!(
        declined(&trace(&triple, "extract-projections")),
        ["too-many-vars s/6"]
    );
}

#[test]
fn simplify_keeps_effects_and_mutable_reads() {
    let kept =
        "(let (r/5 (makemutable 0 a/2) w/6 (+:=1 r/5) d/7 (/ a/2 a/2) x/8 (field 0 r/5)) x/8)";
    let text = "(let (r/5 (makemutable 0<> a/2) w/6 (+:=1<> r/5) d/7 (/<> a/2 a/2) \
                u/9 *(region (let (v/10 (makelocalblock 0<> a/2)) a/2)) x/8 (field 0<> r/5)) x/8)";
    assert_eq!(body(&mut trace(&program(text), "simplify")), kept);
}

#[test]
fn simplify_keeps_a_slot_that_other_code_projects() {
    let set = set("(g/7 = fun x/8 -> x/8)", "n/9 -rename-> a/2", "");
    let text = format!(
        "(let (s/5 {set} g/6 (project_closure g/7 from s/5) h/10 (opaque<> g/6) n/11 (project_var n/9 from g/7=h/10)) n/11)"
    );
    assert!(body(&mut trace(&program(&text), "simplify")).contains("n/9 -rename-> a/2"));
    let known = text.replace("(opaque<> g/6)", "*g/6");
    assert_eq!(body(&mut trace(&program(&known), "simplify")), "a/2");
}

#[test]
fn the_example_allocates_less() {
    let mut trace = trace(example("hoisted-field.flambda"), DEFAULT);
    assert!(!result(&mut trace).contains("p/48"));
    let steps = trace.len();
    assert!(run_at(&mut trace, steps).counts[0].1 < run_at(&mut trace, 0).counts[0].1);
}
