//! The interpreter.

use super::{NEW, OLD, call, trace};
use crate::common::irstep;

fn assert_ends(era: &str, cases: &[(&str, &str)]) {
    for (body, expected) in cases {
        let program = trace(era, &format!("(def f Float () {body})"), "none");
        assert_eq!(
            call(&program, "f", &[]).unwrap().end.to_string(),
            *expected,
            "{body}"
        );
    }
}

#[test]
fn primitives_of_2019() {
    assert_ends(
        OLD,
        &[
            ("(+ 0.1 0.2)", "returns 0.30000000000000004"),
            (
                "(tuple (/ -7 2) (+ 2147483647 1))",
                "returns (tuple -3 -2147483648)",
            ),
            (
                "(* 2.0 (+ (tuple 1.0 (constVec 2 1.0)) (tuple 2.0 (deltaVec 2 1 3.0))))",
                "returns (tuple 6.0 (Vec_init 2.0 8.0))",
            ),
            (
                "(diag 2 2 (lam (i : Integer) (+ i 1)))",
                "returns (Vec_init (Vec_init 1 0) (Vec_init 0 2))",
            ),
            (
                "(unzip (build 2 (lam (i : Integer) (tuple i true))))",
                "returns (tuple (Vec_init 0 1) (Vec_init true true))",
            ),
            ("(+ 3 (sumbuild 0 (lam (i : Integer) i)))", "returns 3"),
            (
                "(lmApply (lmCompose (lmScale 0.0 2.0) (lmAdd (lmScale 0.0 1.0) (lmScale 0.0 3.0))) 1.5)",
                "returns 12.0",
            ),
            (
                "(< (abs (+ (digamma 1.0) 0.5772156649015329)) 1e-13)",
                "returns true",
            ),
            ("(lgamma 2.0)", "returns 0.0"),
            ("(/ 1 0)", "traps: division by zero"),
            (
                "(+ 1.0 true)",
                "goes wrong: an operand of `+` has the wrong type",
            ),
            ("(rev$f 1.0)", "cannot be run: `rev$f` has no body to run"),
        ],
    );
}

#[test]
fn primitives_of_2021() {
    assert_ends(
        NEW,
        &[
            ("(add 16777216.0 1.0)", "returns 16777216.0"),
            (
                "(let (t (tuple 5.0 2.0)) (tuple (sub t) (get$2$2 t) (get$1$1 (tuple t))))",
                "returns (tuple 3.0 2.0 (tuple 5.0 2.0))",
            ),
            (
                "(build (tuple 2 3) (lam (ij : Tuple Integer Integer) (sub ij)))",
                "returns ($tensor (tuple 2 3) 0 -1 -2 1 0 -1)",
            ),
            (
                "(fold (lam (p : Tuple Float Float) (sub p)) 10.0 (Vec_init 1.0 2.0))",
                "returns 7.0",
            ),
            (
                "(ts_dot (map2 (lam (p : Tuple Float Float) (mul p)) (Vec_init 2.0) (Vec_init 3.0)) (Vec_init 4.0))",
                "returns 24.0",
            ),
            (
                "(buildFromSparse (constVec 2 (tuple)) 3 (lam (i : Integer) (tuple 1 2.0)))",
                "returns (Vec_init 0.0 6.0)",
            ),
            (
                "(let (gs (build 2 (lam (i : Integer) (lam (j : Integer) (add i j))))) (build 2 (index 0 gs)))",
                "returns (Vec_init 0 1)",
            ),
            (
                "(ts_dot (Vec_init 1.0 2.0) (Vec_init 3.0))",
                "traps: the sizes of two operands differ",
            ),
            ("(sum (constVec 0 1.0))", "traps: a sum has no elements"),
            (
                "(index 2 (Vec_init 1 2))",
                "traps: the index 2 is outside a vector of size 2",
            ),
            ("(assert (gt 1 2) 0.0)", "traps: the assert (gt 1 2) fails"),
        ],
    );
}

#[test]
fn fuel_bounds_time_memory_and_stack() {
    let doubled = format!("{}t{}", "(let (t (tuple t t)) ".repeat(80), ")".repeat(80));
    let deep = "(get$2$2 (fold (lam (p : Tuple Float Float) p) 0.0 (constVec 50000 1.0)))";
    assert_ends(
        NEW,
        &[
            (
                "(f)",
                "cannot be run: it nests deeper than the interpreter's limit of 300000",
            ),
            (
                "(constVec (tuple 2000000000 2000000000) 0.0)",
                "runs out of fuel",
            ),
            (&format!("(let (t 0) {doubled})"), "runs out of fuel"),
            (deep, "returns 1.0"),
        ],
    );
}

#[test]
fn calls_bind_sizes_and_pick_overloads() {
    let sized = trace(
        OLD,
        "(def f Integer ((v : Vec n (Vec m Float))) (- (* 10 n) m))",
        "none",
    );
    assert_eq!(
        call(&sized, "f", &["(constVec 3 (Vec_init 1.0 2.0))"])
            .unwrap()
            .end
            .to_string(),
        "returns 28"
    );
    let text = "(def add Float ((v : Vec Float) (k : Float)) (add (sum v) k))
                (def add Bool ((p : Tuple Bool Bool)) (or p))
                (def f Float () (print (add (Vec_init 1.0 2.0) 4.0) \" \" (add true false)))";
    let overloaded = trace(NEW, text, "none");
    let outcome = call(&overloaded, "f", &[]).unwrap();
    assert_eq!(
        (outcome.output.as_str(), outcome.end.to_string().as_str()),
        ("7.0 true", "returns 2")
    );
    assert!(
        call(
            &overloaded,
            "add((Tuple Bool Bool))",
            &["(tuple true true)"]
        )
        .is_ok()
    );
}

#[test]
fn wrong_arguments_are_named() {
    let program = trace(NEW, "(def f Float ((x : Float)) x)", "none");
    assert_eq!(
        call(&program, "f", &[]).unwrap_err(),
        "f takes 1 argument, not 0"
    );
    assert_eq!(
        call(&program, "f", &["2"]).unwrap_err(),
        "the argument `2` for x is not of type Float"
    );
    assert_eq!(
        call(&program, "f", &["y"]).unwrap_err(),
        "the argument `y` for x uses a name that it does not bind"
    );
}

#[test]
fn the_commands_run_and_check() {
    let ran = irstep(
        &["eval", "examples/capture.ks", "-f", "squares", "--", "2.0"],
        "",
    );
    assert_eq!((ran.code, ran.out.trim()), (0, "45.0"));
    let draw = "(def f Float ((x : Float)) (let (r ($rand x)) (if (> r 0.0) r 1.0)))";
    assert_eq!(irstep(&["check", "-"], draw).code, 0);
    assert_eq!(
        irstep(&["check", "-", "-p", "opt-lets:counting=first"], draw).code,
        1
    );
}

#[test]
fn ranhashdoub_hashes_its_operand() {
    let trace = super::trace(
        "ks-2019",
        "(def f Float ((n : Integer)) ($ranhashdoub n))",
        "none",
    );
    for (seed, expected) in [("3", "0.45437576679874053"), ("-1", "0.5430592882791253")] {
        let end = super::call(&trace, "f", &[seed]).unwrap().end;
        assert_eq!(end.to_string(), format!("returns {expected}"));
    }
}
