//! Real compilers.

use crate::common::irstep;
use serde_json::{Value, json};

fn clang(version: u32, flags: &str, file: &str) -> String {
    format!("clang-{version} -O2 {flags} -c tests/review/samples/{file}")
}

fn objects(args: &[&str]) -> Vec<Value> {
    let output = irstep(&[&["review", "--format", "json"], args].concat(), "");
    assert_eq!(output.code, 1, "{}", output.err);
    output
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// The new side's passes at a function's divergences.
fn passes(found: &Value) -> Vec<&str> {
    let divergences = found["divergences"].as_array().unwrap().iter();
    divergences
        .filter_map(|it| it["new"]["pass"].as_str())
        .collect()
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn two_compilers_diverge_at_the_pass_that_changed_and_stay_on_its_function() {
    let (old, new) = (clang(19, "", "d.c"), clang(22, "", "d.c"));
    let found = objects(&["--old", &old, "--new", &new]);
    assert_eq!(
        json!([found[0]["function"], passes(&found[0])]),
        json!(["cmp3", ["InstCombinePass"]])
    );
    let screen = irstep(
        &[
            "review", "--old", &old, "--new", &new, "-f", "cmp3", "--script", "-",
        ],
        "next-pass\n",
    )
    .out;
    assert!(
        screen.matches("@cmp3(").count() >= 2 && !screen.contains("gety"),
        "{screen}"
    );
}

#[test]
#[ignore = "needs clang-22"]
fn a_compile_does_not_differ_from_itself() {
    let command = clang(22, "", "twin.c");
    let output = irstep(&["review", "--old", &command, "--new", &command], "");
    assert!(
        output.code == 0 && output.out.contains("No difference in 2 functions"),
        "{}",
        output.out
    );
}

#[test]
#[ignore = "needs clang-22"]
fn the_first_rewrite_of_one_side_is_the_compilers_own_and_a_deleted_function_is_called_so() {
    let (old, new) = (clang(22, "", "same.c"), clang(22, "-fwrapv", "same.c"));
    let found = objects(&["--old", &old, "--new", &new]);
    let ends = Vec::from_iter(found.iter().map(|it| json!([it["function"], it["ending"]])));
    assert_eq!(json!(ends), json!([["f", "different"], ["ovf", "deleted"]]));
    let found = objects(&["--old", &old, "--new", &new, "-f", "ovf"]);
    let old_side = &found[0]["divergences"][0]["old"];
    assert_eq!(
        json!([old_side["pass"], old_side["first"]["origin"]]),
        json!(["EarlyCSEPass", "compiler"])
    );
}

#[test]
#[ignore = "needs clang-22"]
fn twins_diverge_at_the_hoist_and_the_vectoriser_says_why_not() {
    let command = clang(22, "", "twin.c");
    let words = Vec::from_iter(command.split_whitespace());
    let found = objects(
        &[
            &["-f", "apart", "--against-function", "plain", "--"],
            &words[..],
        ]
        .concat(),
    );
    let passes = passes(&found[0]);
    let vectoriser = passes
        .iter()
        .position(|&pass| pass == "LoopVectorizePass")
        .expect("it diverges there");
    assert_eq!(passes[0], "LICMPass");
    assert!(
        found[0]["divergences"][vectoriser]["old"]["remarks"]
            .to_string()
            .contains("not vectorized")
    );
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn a_function_that_ends_differently_has_its_size_in_bytes() {
    let [old, new] = [19, 22].map(|version| clang(version, "", "d.c"));
    let found = objects(&["--old", &old, "--new", &new, "-f", "cmp3"]);
    let [old, new] = ["old", "new"].map(|side| found[0][side]["size"]["bytes"].as_u64().unwrap());
    assert!(new > 0 && new < old, "{old} -> {new}");
}
