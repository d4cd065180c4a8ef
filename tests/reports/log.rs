//! `irstep log`

use super::PROGRAM;
use crate::common::{self, irstep};
use serde_json::{Value, json};

fn log(args: &[&str], program: &str) -> String {
    let output = irstep(&[&["log", "-", "-p", "lift-lets"], args].concat(), program);
    assert_eq!((output.code, &*output.err), (0, ""));
    output.out
}

fn objects(text: &str) -> Vec<Value> {
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_format_lists_every_step() {
    let steps = common::trace(PROGRAM, "lift-lets").len();
    for (format, start) in [
        ("text", "step "),
        ("markdown", "**step "),
        ("json", "{\"step\":"),
        ("oneline", ""),
    ] {
        let text = log(&["--format", format], PROGRAM);
        let starts = text.lines().filter_map(|line| line.strip_prefix(start));
        let numbers = starts.map(|rest| {
            rest.split([' ', ':', ','])
                .next()
                .unwrap()
                .parse::<usize>()
                .unwrap()
        });
        assert!(numbers.eq(1..=steps), "{format}");
    }
    assert_eq!(
        log(&["--format", "html"], PROGRAM)
            .matches("<article class=\"step\" ")
            .count(),
        steps
    );
}

#[test]
fn json_has_the_fixed_fields() {
    let step = &objects(&log(&["--format", "json"], PROGRAM))[4];
    let fields = ["step", "pass", "function", "rule", "subject"].map(|field| &step[field]);
    assert_eq!(
        json!(fields),
        json!([5, "lift-lets", "f/86", "lift-region", "*match*/91"])
    );
    assert!(step["reason"].as_str().unwrap().contains("exclave"));
    let changes = step["changes"].as_array().unwrap();
    let inserted: Vec<&Value> = changes
        .iter()
        .filter(|change| change["kind"] == "inserted")
        .collect();
    assert!(
        inserted.len() == 1
            && inserted[0]["text"]
                .as_str()
                .unwrap()
                .starts_with("(exclave")
    );
    assert!(
        changes
            .iter()
            .all(|change| change["kind"] == "inserted" || change["kind"] == "moved")
    );
}

#[test]
fn declined_rewrites_stand_where_they_were_considered() {
    let program = include_str!("../../examples/buried-exclave.flambda");
    let trace = common::trace(program, "lift-lets");
    let expected: Vec<(usize, &str)> = trace
        .journal()
        .declined()
        .iter()
        .map(|declined| (declined.after as usize, declined.rule.name))
        .collect();
    let listed = objects(&log(&["--format", "json", "--declined"], program));
    let declined = listed
        .iter()
        .enumerate()
        .filter(|(_, object)| object["step"].is_null());
    let found = declined
        .enumerate()
        .map(|(earlier, (index, object))| (index - earlier, object["rule"].as_str().unwrap()));
    assert!(!expected.is_empty());
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(
        objects(&log(&["--format", "json"], program)).len(),
        trace.len()
    );
}

#[test]
fn one_function_keeps_its_step_numbers() {
    let text = log(&["--format", "oneline", "-f", "f/86"], PROGRAM);
    let starts: Vec<&str> = text
        .lines()
        .map(|line| line.split(": ").next().unwrap())
        .collect();
    let expected = [
        "3 lift-lets f/86 let-of-let result/158",
        "4 lift-lets f/86 let-of-let result/161",
    ];
    assert_eq!(
        starts,
        [
            expected[0],
            expected[1],
            "5 lift-lets f/86 lift-region *match*/91"
        ]
    );
    assert_eq!(log(&["-f", "cell"], PROGRAM), "No steps.\n");
    let output = irstep(&["log", "-", "-f", "nowhere"], PROGRAM);
    assert!(output.code == 2 && output.err.contains("`nowhere` is no function"));
}

#[test]
fn passes_that_change_nothing_share_a_line() {
    let pipeline = ["lift-lets"; 7].join(",");
    let text = irstep(&["log", "examples/classic.flambda", "-p", &pipeline], "").out;
    assert!(
        text.ends_with(
            "\nNo change by lift-lets, lift-lets, lift-lets, lift-lets and 2 more passes.\n"
        ),
        "{text}"
    );
}

#[test]
fn colour_and_characters_follow_the_options() {
    assert!(log(&["--ascii"], PROGRAM).is_ascii());
    let (plain, coloured) = (log(&[], PROGRAM), log(&["--color", "always"], PROGRAM));
    assert!(!plain.contains('\x1b') && coloured.contains('\x1b'));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
}
