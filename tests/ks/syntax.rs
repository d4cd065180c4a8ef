//! Reading, printing and verifying.

use super::{NEW, OLD, one_line, request, run};
use crate::common::irstep;
use irstep::dialects;
use irstep::ir::{Build, Stage};
use irstep::text::Source;

fn reads_as(era: &str, body: &str, expected: &str) {
    let def = |body| format!("(def f Float ((x : Float) (y : Float)) {body})");
    assert_eq!(one_line(&run(era, &def(body), "none")), def(expected));
}

fn error(era: &str, text: &str) -> String {
    let error = request(era, "opt-lets")
        .load(&Source::new("in", text))
        .err()
        .expect("it is refused");
    error.to_string().lines().next().unwrap().to_owned()
}

#[test]
fn respellings_get_one_form() {
    reads_as(
        NEW,
        "(tuple 1e3 0.010 - 2.5 +1.50 0x1F 0o17 - 3 -0 007)",
        "(tuple 1000.0 0.01 -2.5 1.5 31 15 -3 0 7)",
    );
    reads_as(
        NEW,
        "0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFF",
        "87112285931760246646623899502532662132735",
    );
    reads_as(
        NEW,
        r#""\65\x41\o101\&\SOH\SO\&H\^A\   \λ1\n\"""#,
        r#""AAA\SOH\SO\&H\SOH\955\&1\n\"""#,
    );
    reads_as(NEW, "(g (tuple x y))", "(g x y)");
    reads_as(NEW, "(g (tuple))", "(g)");
    reads_as(NEW, "(g (tuple x))", "(g (tuple x))");
    reads_as(
        NEW,
        "([rev [g ((Tensor 1 (Float)))]] x)",
        "([rev [g (Vec Float)]] x)",
    );
    reads_as(NEW, "(let () #| a #| b ; |# c ||# x) ; d\n", "x");
    reads_as(OLD, "(g (tuple (x) (1.0)))", "(g (tuple x 1.0))");
    reads_as(OLD, "($trace g x y)", "($trace (g x y))");
}

#[test]
fn the_two_let_forms_collide_in_2021() {
    reads_as(NEW, "(let ((a x) (b y)) a)", "(let ((a x) (b y)) a)");
    reads_as(OLD, "(let ((a x) (b y)) a)", "(let (a x) (let (b y) a))");
    reads_as(
        NEW,
        "(let ((a 1.0) (b y)) a)",
        "(let (a 1.0) (let (b y) a))",
    );
    reads_as(NEW, "(let ((a x)) a)", "(let (a x) a)");
    reads_as(
        NEW,
        "(let (((a b) x) ((c) y) (() x)) a)",
        "(let ((a b) x) (let ((c) y) (let (() x) a)))",
    );
}

#[test]
fn declarations_print_as_they_read() {
    let old = "(edef g Float ())\n(edef h (Vec n Float) ((Vec n Float) Integer))\n\n(rule \"r\" ((v : Float)) v v)";
    let new =
        "(edef g Float (Tuple))\n\n(gdef fwd [g (Tensor 2 Float)])\n\n(def main Integer ()\n  0)\n";
    assert_eq!(one_line(&run(OLD, old, "none")), one_line(old));
    assert_eq!(run(NEW, new, "none"), new);
    assert_eq!(
        irstep(&["run", "-"], "; nothing\n").out,
        "; no declarations\n"
    );
}

#[test]
fn the_content_tells_the_era() {
    let era = |text: &str| dialects::recognise(text).map(|(dialect, _)| dialect.name());
    assert_eq!(era("(def f Float (x : Float) x)"), Some(NEW));
    assert_eq!(era("(def f Float (x : Float) (+ x x))"), Some(OLD));
    assert_eq!(era("(def f Float (v : Vec (* 2 n) Float) 1.0)"), Some(OLD));
    assert_eq!(era("(edef f Float ((Tuple) Float))"), Some(OLD));
    assert_eq!(era("(edef f Float ())"), Some(OLD));
    assert_eq!(
        era("(edef + Float (Tuple Float Float)) (def f Float () (+ 1.0 2.0))"),
        Some(NEW)
    );
    assert_eq!(era("; a comment\n(def f Float () (0.0))"), Some(OLD));
    assert_eq!(
        era("(def f Float (x : Float) (+ x x)) (edef g Float (Vec (Tuple)))"),
        Some(NEW)
    );
    assert_eq!(
        era("; [Vec n Float]\n(def f String () \"(+ Vec n\")"),
        Some(NEW)
    );
    assert_eq!(
        era("(venv) $ cat f.ks\n#|\n(def [g\n|#\n(def f Float () (* 1.0 2.0))"),
        Some(OLD)
    );
}

#[test]
fn mistakes_have_a_place_and_a_cause() {
    let cases = [
        (NEW, "(def f Float () (if true 1.0))", "in:1:29: "),
        (
            NEW,
            "(deff f Float () 1.0)\n(def g Float () 1.0)",
            "in:1:2: ",
        ),
        (NEW, "(def f Float (x : Float) -x)", "in:1:26: "),
        (
            NEW,
            "(def f Float () \"\\q\")",
            "in:1:17: `\\q` is not an escape",
        ),
        (
            NEW,
            "(def f Float () (let ((a 1 2)) a))",
            "in:1:23: expected a binding",
        ),
        (
            NEW,
            "(def f Float (v : Vec n Float) 1.0)",
            "in:1:19: a `Vec` with a size belongs to ks-2019",
        ),
        (
            OLD,
            "(def f Float (p : Tuple) (let ((a b) p) a))",
            "in:1:32: a tuple pattern belongs to ks-2021",
        ),
        (
            NEW,
            "(def f Float ()\n  (let (a a) a))",
            "in:2:11: `a` is not bound",
        ),
        (
            NEW,
            "(def f Float () (let ((a b) (tuple 1)) a))",
            "in:1:23: a pattern of 2 names is bound to a tuple of 1 field",
        ),
    ];
    for (era, text, expected) in cases {
        assert!(
            error(era, text).starts_with(expected),
            "{text}: {}",
            error(era, text)
        );
    }
}

#[test]
fn a_long_file_reads_the_same_in_pieces() {
    let defs: String = (0..4000)
        .map(|at| format!("(def f{at} Float ()\n  {at}.0)\n\n"))
        .collect();
    assert_eq!(run(NEW, &defs, "none").trim_end(), defs.trim_end());
    assert_eq!(
        run(NEW, &format!("{defs}#|\n{defs}|#"), "none").trim_end(),
        defs.trim_end()
    );
    assert!(error(NEW, &format!("{defs}(def g Float () ])\n{defs}")).starts_with("in:12001:17: "));
}

#[test]
fn an_ill_formed_file_prints_with_a_warning() {
    let printed = irstep(&["run", "-", "-p", "none"], "(def f Float () y)");
    assert_eq!(
        (printed.code, printed.out.as_str()),
        (0, "(def f Float ()\n  y)\n")
    );
    assert!(printed.err.contains("`y` is not bound"), "{}", printed.err);
}

#[test]
fn only_in_2019_a_function_is_a_value() {
    let text = "(def f Float () (let (h g) (tuple h h rev$g))) (def g Float (i : Integer) 1.0)";
    crate::common::assert_sound(&mut super::trace(OLD, text, "opt-lets"));
    assert!(error(NEW, text).starts_with("in:1:25: `g` is not bound"));
    assert!(error(OLD, &text.replace("def g", "def k")).starts_with("in:1:25: `g` is not bound"));
}

#[test]
fn the_verifier_sees_a_capture() {
    let mut trace = super::trace(
        NEW,
        "(def f Float (x : Float) (let (y 1.0) (add x y)))",
        "none",
    );
    let rule = trace.dialect().passes()[0].rules[0];
    let careless_rename = trace.record("careless", |rw| {
        let (y, x) = (rw.intern("y"), rw.intern("x"));
        let binder = rw
            .subtree(rw.root())
            .find(|&node| rw.text(node) == y)
            .unwrap();
        rw.rename(binder, x).step(rule, binder, "", &[])
    });
    careless_rename.unwrap();
    let faults = trace
        .dialect()
        .verifier_errors(trace.ir(), trace.ir().root(), Stage::During("careless"))
        .unwrap();
    let messages: Vec<&str> = faults.iter().map(|fault| fault.message.as_str()).collect();
    assert_eq!(
        messages,
        ["`x` is captured by another binding of that name"]
    );
}

#[test]
fn each_search_finds_its_construct() {
    let body =
        "(let (t (tuple x x)) (let ((a b) t) (build 2 (lam (i : Integer) (add a (get$1$2 t))))))";
    let trace = super::trace(NEW, &format!("(def f Float (x : Float) {body})"), "none");
    assert_eq!(
        crate::common::search_hits(trace.dialect(), trace.ir()),
        "lets 2, lambdas 1, tuples 1, projections 1, allocations 1, asserts 0, effects 0"
    );
}

#[test]
fn older_forms_are_read_as_their_usual_spelling() {
    for (written, usual) in [
        (
            "(def f Float ((x : Float)) (let y (mul x x) y))",
            "(def f Float ((x : Float)) (let (y (mul x x)) y))",
        ),
        (
            "(def f Integer () ((let (a 1) (add a ((if true a 2))))))",
            "(def f Integer () (let (a 1) (add a (if true a 2))))",
        ),
        (
            "(def f Integer () ((add 1 2)))",
            "(def f Integer () (add 1 2))",
        ),
        (
            "(edef d Float ((Vec Float) Float))",
            "(edef d Float (Tuple (Vec Float) Float))",
        ),
    ] {
        let run = crate::common::irstep(&["run", "-", "-p", "none"], written);
        assert_eq!(super::one_line(&run.out), usual, "{}", run.err);
    }
}

#[test]
fn a_type_that_ks_lacks_is_refused_with_the_cause() {
    for (text, cause) in [
        (
            "(edef f (Tensor -1 Float) Float)",
            "1:17: a tensor's rank cannot be negative",
        ),
        (
            "(def f T ((x : T)) x)",
            "1:8: `T` is not a type, and .ks has no type variables",
        ),
        ("(edef f Float (Tuple Float T))", "1:28: `T` is not a type"),
    ] {
        let run = crate::common::irstep(&["run", "-"], text);
        assert!(run.code == 2 && run.err.contains(cause), "{}", run.err);
    }
}
