//! Two programs.

use super::{Files, objects, run};
use crate::common::irstep;

const PROGRAM: &str = "\
(def f Float ((x : Float)) (let (a (add x 1.0)) (let (b (mul x 3.0)) (sub a b))))
(def g Float ((x : Float)) (mul x x))
";

fn diff(after: &str, options: &[&str]) -> (i32, String) {
    let files = Files::new();
    run(
        &[&["diff", &files.add("a.ks", PROGRAM), "-"], options].concat(),
        after,
    )
}

#[test]
fn names_and_layout_are_no_difference() {
    let after = PROGRAM
        .replace("(a ", "(first\n")
        .replace(" a ", " first ")
        .replace("x ", "y ")
        .replace(" x)", " y)");
    assert_eq!(
        diff(&after, &[]),
        (0, "No difference, up to naming.\n".into())
    );
    assert_eq!(diff(&after, &["--format", "json"]), (0, String::new()));
    let (code, text) = diff(&after, &["--check"]);
    assert!(
        code == 0 && text.contains("Both are well-formed. They behave alike in"),
        "{text}"
    );
}

#[test]
fn a_move_is_a_difference_that_passes_the_check() {
    let after = PROGRAM.replace(
        "(a (add x 1.0)) (let (b (mul x 3.0))",
        "(b (mul x 3.0)) (let (a (add x 1.0))",
    );
    let (code, text) = diff(&after, &["--format", "oneline", "--check"]);
    assert!(
        code == 1 && text.starts_with("1 diff f moved ") && text.contains("They behave alike"),
        "{text}"
    );
    assert_eq!(diff(&after, &["-f", "g"]).0, 0);
}

#[test]
fn the_check_shows_the_arguments_on_which_two_programs_disagree() {
    let files = Files::new();
    let (before, after) = (
        files.add("a.ks", PROGRAM),
        files.add("b.ks", &PROGRAM.replace("sub a b", "sub b a")),
    );
    let found = objects(&["diff", "--check", &before, &after]);
    let check = found.last().unwrap();
    assert_eq!([&check["check"], &check["function"]], ["differs", "f"]);
    let x: f64 = check["arguments"][0].as_str().unwrap().parse().unwrap();
    let result = |side: &str| {
        check[side]["end"]
            .as_str()
            .unwrap()
            .trim_start_matches("returns ")
            .parse::<f64>()
            .unwrap()
    };
    assert_eq!(
        [result("before"), result("after")],
        [x + 1.0 - x * 3.0, x * 3.0 - (x + 1.0)]
    );
}

#[test]
fn an_ill_formed_side_is_compared_and_fails_the_check() {
    let (code, text) = diff(&PROGRAM.replace("(mul x x)", "(mul x z)"), &["--check"]);
    assert!(
        code == 1 && text.contains("<stdin> is ill-formed") && text.contains("<stdin>:2:35: "),
        "{text}"
    );
}

#[test]
fn a_file_that_git_adds_or_deletes_has_an_empty_side() {
    for file in [
        "examples/classic.flambda",
        "examples/capture.ks",
        "examples/while-break.sil",
    ] {
        for (sides, rule) in [
            (["/dev/null", file], "inserted"),
            ([file, "/dev/null"], "removed"),
        ] {
            let steps = objects(&["diff", sides[0], sides[1]]);
            assert!(steps.iter().any(|step| step["rule"] == rule), "{sides:?}");
            assert_eq!(run(&["diff", "--check", sides[0], sides[1]], "").0, 1);
        }
    }
}

#[test]
fn what_cannot_be_compared_is_refused() {
    for (other, cause) in [
        ("examples/capture.ks", "so they cannot be compared"),
        ("examples/llvm-licm.log", "is a compiler's log"),
        ("missing.ks", "cannot read missing.ks"),
    ] {
        let output = irstep(&["diff", "examples/classic.flambda", other], "");
        assert!(
            output.code == 2 && output.err.contains(cause),
            "{}",
            output.err
        );
    }
}

#[test]
fn a_function_is_compared_even_if_it_moves_as_a_part_of_another() {
    let files = Files::new();
    let [before, after] = ["lift-lets:closures=constant", "lift-lets"].map(|pipeline| {
        files.add(
            pipeline,
            &run(
                &[
                    "run",
                    "tests/review/nested-closures.flambda",
                    "-p",
                    pipeline,
                ],
                "",
            )
            .1,
        )
    });
    let (code, text) = run(&["diff", &before, &after, "-f", "straight/73"], "");
    assert!(code == 1 && text.contains("apply_arg/82"), "{text}");
}

#[test]
fn renaming_what_a_function_captures_is_no_difference_in_it() {
    let (files, before) = (Files::new(), "tests/review/nested-closures.flambda");
    let renamed = crate::common::read(before)
        .replace("k/77", "k/7700")
        .replace("cell/75", "cell/7500");
    let edited = renamed.replacen("Const(1)", "Const(11)", 1);
    assert_ne!(renamed, edited);
    for after in [renamed, edited] {
        let (code, text) = run(
            &[
                "diff",
                before,
                &files.add("after", &after),
                "-f",
                "straight/73",
            ],
            "",
        );
        assert_eq!((code, &*text), (0, "No difference, up to naming.\n"));
    }
}
