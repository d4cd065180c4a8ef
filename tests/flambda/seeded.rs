//! `check` and `eval` on programs that import others, and why allocations stay.

use super::support::{program_with, set};
use crate::common::{irstep, trace};
use serde_json::{Value, json};

const NESTED: &str = "(let (y/20 *(let (z/21 (1+<> x/7)) z/21)) y/20)";

fn check(text: &str) -> Value {
    serde_json::from_str(&irstep(&["check", "-", "--format", "json"], text).out).unwrap()
}

#[test]
fn a_changed_function_counts_only_if_a_run_reaches_it() {
    let closure = set(&format!("(g/6 = fun x/7 -> {NESTED})"), "", "");
    let with = |condition| {
        let body = format!(
            "(let (c/9 Const({condition}) s/11 {closure} g/12 (project_closure g/6 from s/11)) (if c/9 then begin g/12 end else begin a/2 end))"
        );
        check(&program_with(&body, ""))
    };
    let counts = |verdict: &Value| {
        json!([
            verdict["passed"],
            verdict["functions_changed"],
            verdict["functions_run"]
        ])
    };
    assert_eq!(counts(&with(1)), json!([true, 1, 1]));
    let missed = with(0);
    assert_eq!(counts(&missed), json!([true, 1, 0]));
    assert!(
        !missed["checked"].to_string().contains("Behaviour"),
        "{missed}"
    );
    assert_eq!(
        missed["not_checked"],
        json!(["Behaviour of 1 changed function that no run reaches: g/6."])
    );
}

#[test]
fn a_failed_check_is_one_object_too() {
    let verdict = check(&program_with("b/3", ""));
    assert_eq!(verdict["passed"], false);
    assert_eq!(
        verdict["failure"]["details"],
        json!(["unbound variable b/3"])
    );
}

#[test]
fn eval_repeats_a_seeded_run_and_one_question_has_one_answer() {
    let body = "(let (l/3 camlLib x/4 (field 1<> a/2) p/5 *(apply<> l/3 x/4) q/6 *(apply<> l/3 x/4) d/7 (-<> p/5 q/6)) d/7)";
    let text = format!("import_symbol camlLib\n{}", program_with(body, ""));
    let run = irstep(&["eval", "-", "-f", "f/1", "--", "@3"], text);
    assert_eq!(run.out, "calls camlLib(@3.(1))\ncalls camlLib(@3.(1))\n0\n");
}

#[test]
fn eval_says_which_floats_may_have_lost_digits() {
    let note = |float| {
        let text = program_with(&format!("(let (c/3 Aconst({float})) c/3)"), "");
        irstep(&["eval", "-", "-f", "f/1", "--", "1.000000"], text).err
    };
    assert!(note("0.000000").contains("0.000000 may have lost digits"));
    assert!(note("[|1.500000 inf|]").contains("1.500000 may have lost digits"));
    for exact in ["100000000000.000000", "inf", "\"0.000000\""] {
        assert_eq!(note(exact), "");
    }
}

#[test]
fn an_allocation_that_stays_says_where_it_escapes() {
    let reason = |bindings: &str, body: &str| {
        let text = program_with(
            &format!("(let (p/3 (makemutable 0<> a/2) {bindings}) {body})"),
            "",
        );
        let trace = trace(&text, "simplify");
        let (ir, journal) = (trace.ir(), trace.journal());
        let declined = journal
            .declined()
            .iter()
            .find(|it| ir.str(it.label) == "p/3");
        declined.map(|it| journal.refusal(ir, it).to_string())
    };
    let closure = format!(
        "s/4 {}",
        set("(g/6 = fun x/7 -> c/8)", "c/8 -rename-> p/3", "")
    );
    for (bindings, body, place) in [
        ("", "p/3", "f/1 returns it"),
        ("", "(apply<> a/2 p/3)", "it is passed to a/2"),
        (
            "q/4 *(if a/2 then begin p/3 end else begin a/2 end)",
            "(apply<> a/2 q/4)",
            "it is passed to a/2",
        ),
        ("q/4 (makeblock 0<> p/3)", "q/4", "it is stored in q/4"),
        (
            "u/4 (setfield_ptr 0<> a/2 p/3)",
            "u/4",
            "it is stored in a/2",
        ),
        ("u/4 (raise<> p/3)", "u/4", "it is raised"),
        (&closure, "s/4", "a closure captures it as c/8"),
        (
            "",
            "(catch (exit 1 p/3) with (1 h/5) h/5)",
            "it is passed to the handler 1",
        ),
    ] {
        assert_eq!(
            reason(bindings, body),
            Some(format!(
                "p/3 is still allocated, because it escapes: {place}."
            ))
        );
    }
    let read = reason("x/4 (field 0<> p/3)", "x/4").unwrap();
    assert!(read.ends_with("a use that has not been removed."), "{read}");
    assert_eq!(reason("", "a/2"), None);
}
