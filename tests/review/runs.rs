//! Two pipelines.

use super::{Files, objects, run};
use crate::common::{self, irstep};
use serde_json::{Value, json};

const REGIONS: [&str; 6] = [
    "review",
    "examples/inserted.flambda",
    "-p",
    "lift-lets",
    "--against",
    "lift-lets:regions=off",
];

fn review(file: &str, pass: &str, option: &str) -> Vec<Value> {
    objects(&[
        "review",
        file,
        "-p",
        pass,
        "--against",
        &format!("{pass}:{option}"),
    ])
}

#[test]
fn a_rewrite_of_one_side_comes_with_the_others_reason_for_declining() {
    let [found] = &objects(&REGIONS)[..] else {
        panic!("one function differs")
    };
    let (old, new) = (&found["old"], &found["new"]);
    assert_eq!(
        json!([found["function"], old["first"], old["only"]]),
        json!(["f/86", null, []])
    );
    assert_eq!(
        json!([new["first"]["step"], new["first"]["rule"]]),
        json!([5, "lift-region"])
    );
    let [only] = &new["only"].as_array().unwrap()[..] else {
        panic!("one rewrite is one-sided")
    };
    assert_eq!(
        json!([only["other"]["rule"], only["other"]["declined"]]),
        json!(["regions-off", true])
    );
    assert_eq!(
        [&old["check"]["passed"], &new["check"]["passed"]],
        [true, true]
    );
    assert!(
        found["changes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|change| change["text"].as_str().unwrap().contains("exclave"))
    );
}

#[test]
fn the_exit_code_says_whether_the_results_differ() {
    for format in ["text", "oneline", "json", "markdown", "html"] {
        let (code, text) = run(&[&REGIONS[..], &["--format", format]].concat(), "");
        assert!(code == 1 && text.contains("f/86"), "{format}");
    }
    assert_eq!(run(&[&REGIONS[..], &["-f", "split/56"]].concat(), "").0, 0);
    let (code, text) = run(&[&REGIONS[..5], &["lift-lets,lift-lets"]].concat(), "");
    assert!(
        code == 0 && text.contains("No difference in 11 functions"),
        "{text}"
    );
}

#[test]
fn a_veto_can_be_reviewed() {
    let found = objects(&[&REGIONS[..5], &["lift-lets", "--skip", "5"]].concat());
    assert_eq!(found[0]["old"]["only"][0]["other"]["rule"], "vetoed");
}

#[test]
fn skipped_closures_are_listed_even_inside_code_that_moves() {
    let found = review(
        "tests/review/nested-closures.flambda",
        "lift-lets",
        "closures=constant",
    );
    let mut functions: Vec<&str> = found
        .iter()
        .map(|found| found["function"].as_str().unwrap())
        .collect();
    functions.sort_unstable();
    assert_eq!(functions, ["f/65", "forked/89", "show/21", "straight/73"]);
    assert!(
        found
            .iter()
            .all(|found| found["new"]["only"][0]["other"]["rule"] == "inside-closure")
    );
}

#[test]
fn undefs_are_counted() {
    let found = review("examples/while-break.sil", "sese-loops", "undefs=keep");
    assert_eq!(
        [
            &found[0]["old"]["size"]["undefs"],
            &found[0]["new"]["size"]["undefs"]
        ],
        [1, 0]
    );
}

#[test]
fn a_side_that_miscompiles_is_named() {
    let found = review(
        "examples/shared-projection.sil",
        "address-lowering",
        "project=at-use",
    );
    assert_eq!(
        [
            &found[0]["old"]["check"]["passed"],
            &found[0]["new"]["check"]["passed"]
        ],
        [false, true]
    );
    let first = &found[0]["new"]["only"][0];
    assert_eq!(
        [&first["rule"], &first["other"]["rule"]],
        ["project-early", "project-at-use"]
    );
}

#[test]
fn a_failed_check_comes_first_and_links_to_its_step() {
    let pipelines = [
        "-p",
        "address-lowering",
        "--against",
        "address-lowering:project=at-use",
    ];
    let args = [
        &[
            "review",
            "examples/shared-projection.sil",
            "--format",
            "markdown",
        ],
        &pipelines[..],
    ];
    let page = run(&args.concat(), "").1;
    let expected = [
        "- old: `address-lowering:project=at-use`",
        "- new: ",
        "(#failure-0)",
        "does not dominate",
        "The two differ",
        "name=\"failure-0\"",
        "step 13",
    ];
    let rest = expected
        .iter()
        .try_fold(&*page, |rest, it| Some(rest.split_once(it)?.1));
    assert!(rest.is_some(), "{page}");
}

#[test]
fn a_folder_is_reviewed_file_by_file_within_the_size_of_a_comment() {
    let files = Files::new();
    let program = common::read("examples/inserted.flambda");
    (0..30).for_each(|index| drop(files.add(&format!("{index:02}.flambda"), &program)));
    files.add("notes.txt", "no program");
    files.add("other.ks", &common::read("examples/capture.ks"));
    let args = [
        "review",
        files.folder(),
        "-p",
        "lift-lets",
        "--against",
        "none",
        "--format",
        "markdown",
    ];
    let (code, page) = run(&args, "");
    assert!(
        code == 1 && page.len() <= 65_536 && page.len() > 55_000,
        "{}",
        page.len()
    );
    assert!(
        page.contains("of `30 files in")
            && page.contains("**The two differ in 90 of 330 functions."),
        "{}",
        &page[..400]
    );
    assert!(page.contains("The table leaves out") && page.contains("Left out for length: "));
    assert!(page.find("| Function |") < page.find("<details>"));
    assert_eq!(
        page.matches("<details>").count(),
        page.matches("</details>").count()
    );
}

#[test]
fn a_broken_file_in_a_folder_is_an_error_and_the_rest_is_reviewed() {
    let files = Files::new();
    let program = common::read("examples/classic.flambda");
    files.add("good.flambda", &program);
    files.add("bad.flambda", &program[..program.len() / 2]);
    let output = irstep(
        &[
            "review",
            files.folder(),
            "-p",
            "lift-lets",
            "--against",
            "none",
        ],
        "",
    );
    assert!(
        output.code == 2
            && output.err.contains("bad.flambda")
            && output.out.contains("lift-region")
    );
    let output = irstep(
        &[
            "review",
            files.folder(),
            "-p",
            "lift-let",
            "--against",
            "none",
        ],
        "",
    );
    assert!(
        output.code == 2 && output.err.contains("did you mean `lift-lets`"),
        "{}",
        output.err
    );
}

#[test]
fn the_debugger_opens_where_the_runs_diverge_and_keeps_them_in_step() {
    let screen = |script| {
        run(
            &[&REGIONS[..], &["--script", "-", "--size", "160x40"]].concat(),
            script,
        )
    };
    let (code, first) = screen("");
    assert!(
        code == 1 && first.contains("(exclave") && first.contains("lift-region"),
        "{first}"
    );
    let (_, next) = screen("step\n");
    assert!(
        next.contains("step 5") && next.contains("step 6") && !next.contains("(exclave"),
        "{next}"
    );
}

#[test]
fn two_functions_of_one_program_are_compared_without_their_names() {
    let text = "(def f Float (x : Float) (let (a (exp x)) (add a 1.0)))\n\
            (def g Float (y : Float) (let (b (exp y)) (add b 1.0)))\n\
            (def h Float (y : Float) (let (b (exp y)) (add b b)))\n";
    let file = Files::new();
    let file = &file.add("three.ks", text);
    let against_f = |name| ["review", file, "-f", name, "--against-function", "f"];
    let (code, report) = run(&against_f("g"), "");
    assert!(code == 0 && report.contains("end the same"), "{report}");

    let [found] = &objects(&against_f("h"))[..] else {
        panic!("the two differ")
    };
    let (old, new) = (&found["old"], &found["new"]);
    assert_eq!(
        json!([
            old["function"],
            old["only"][0]["rule"],
            new["function"],
            new["declined"][0]["rule"]
        ]),
        json!(["f", "inline-once", "h", "used-many"])
    );

    let (code, screen) = run(&[&against_f("h")[..], &["--script", "-"]].concat(), "");
    assert!(
        code == 1 && screen.contains("old: f under opt-lets") && screen.contains("inline-once"),
        "{screen}"
    );
}

#[test]
fn two_functions_are_not_said_to_pass_a_check_that_cannot_run() {
    let text =
        "define i32 @f(i32 %x) {\n  ret i32 %x\n}\ndefine i32 @g(i32 %x) {\n  ret i32 1\n}\n";
    let (code, report) = run(&["review", "-", "-f", "g", "--against-function", "f"], text);
    assert!(
        code == 1 && report.contains("ret i32 1") && !report.contains("both pass"),
        "{report}"
    );
}

#[test]
fn a_folder_names_what_it_passes_over_and_what_it_cannot_read() {
    let files = Files::new();
    files.add("a.flambda", &common::read("examples/inserted.flambda"));
    files.add("notes.txt", "some words");
    std::fs::create_dir(files.0.path().join("more")).unwrap();
    let args = ["review", files.folder(), "--against", "none"];
    let output = irstep(&args, "");
    assert!(
        output.code == 1 && output.err.contains(": notes.txt") && output.err.contains(": more"),
        "{}",
        output.err
    );

    std::fs::write(files.0.path().join("b.flambda"), b"\xff\xfe(\0").unwrap();
    let output = irstep(&args, "");
    assert!(
        output.code == 2 && output.err.contains("UTF-16"),
        "{}",
        output.err
    );
}
