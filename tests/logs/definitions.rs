//! A reference counts by what it stands for, wherever a log says so.

use super::formats::dump;
use super::{changed, log};

fn function(number: u32) -> String {
    format!(
        "define i32 @f(ptr %p) {{\n  %v = load i32, ptr %p, !range !{number}\n  ret i32 %v\n}}\n"
    )
}

fn module(number: u32, limit: u32) -> String {
    format!(
        "; ModuleID = 'a'\n\n{}\n!{number} = !{{i32 0, i32 {limit}}}\n",
        function(number)
    )
}

fn changes(bodies: &[String]) -> Vec<String> {
    let dumps = bodies
        .iter()
        .zip(1..)
        .map(|(body, n)| dump(&format!("After P{n} on f"), body));
    let text: String = dumps.collect();
    let mut ahead = log(&text);
    ahead.read_ahead();
    let changes = changed(&mut *log(&text));
    assert_eq!(changed(&mut *ahead), changes);
    changes
}

#[test]
fn another_definition_is_a_change_and_another_number_is_none() {
    assert_eq!(
        changes(&[module(0, 10), module(4, 10), module(4, 5)]),
        ["3 P3 f"]
    );
}

#[test]
fn a_dump_without_definitions_is_no_change() {
    let edited = function(7).replace("ret i32 %v", "ret i32 0");
    let mut log = log(&(dump("After A on f", &module(0, 10)) + &dump("After B on f", &edited)));
    let edits = super::edits(&mut *log);
    assert!(
        !edits.is_empty() && edits.iter().all(|edit| edit.text.starts_with("ret")),
        "{edits:?}"
    );
}

#[test]
fn a_pass_is_not_blamed_for_a_definition_that_changed_unseen() {
    let dumps = [
        module(0, 10),
        function(7),
        module(0, 5),
        module(0, 5),
        module(0, 3),
    ];
    assert_eq!(changes(&dumps), ["5 P5 f"]);
}

#[test]
fn a_named_type_counts_by_its_fields() {
    let function =
        "define ptr @f(ptr %p) {\n  %q = getelementptr %S, ptr %p, i32 1\n  ret ptr %q\n}\n";
    let module = |name: &str, inner: &str| {
        format!(
            "; ModuleID = 'a'\n\n%S = type {{ %{name} }}\n%{name} = type {{ {inner} }}\n\n{function}"
        )
    };
    let dumps = [
        module("T", "i8"),
        module("U", "i8"),
        module("U", "i64"),
        function.to_owned(),
    ];
    assert_eq!(changes(&dumps), ["3 P3 f"]);
}

#[test]
fn a_module_that_is_cut_in_its_definitions_has_not_changed() {
    let [first, second] =
        ["A", "B"].map(|pass| dump(&format!("After {pass} on f"), &module(0, 10)));
    for length in second.find("ret").unwrap()..second.len() - 1 {
        let mut log = log(&(first.clone() + &second[..length]));
        assert!(
            changed(&mut *log).is_empty() && log.is_incomplete(),
            "{}",
            &second[..length]
        );
    }
}
