//! Two logs.

use super::{Files, objects, run};
use serde_json::json;

/// A log of one function, which has this body after each pass.
fn log(dumps: &[(&str, &str)]) -> String {
    let dump = |&(pass, body): &(&str, &str)| {
        format!(
            "; *** IR Dump After {pass} on f ***\ndefine i32 @f(i32 %x) {{\nentry:\n  {body}\n  ret i32 %r\n}}\n"
        )
    };
    dumps.iter().map(dump).collect()
}

const ADD: &str = "%r = add nsw i32 %x, %x";
const SHIFT: &str = "%r = shl nsw i32 %x, 1";
const WRAPPING: &str = "%r = shl i32 %x, 1";

#[test]
fn other_names_and_idle_passes_are_no_divergence() {
    let files = Files::new();
    let old = files.add("old.log", &log(&[("A", ADD), ("B", SHIFT)]));
    let new = files.add(
        "new.log",
        &log(&[("A", ADD), ("Idle", ADD), ("B", SHIFT)]).replace("%r", "%sum"),
    );
    assert_eq!(run(&["review", &old, &new], "").0, 0);
}

#[test]
fn the_first_divergence_is_found_past_a_pass_that_one_side_lacks() {
    let files = Files::new();
    let old = files.add(
        "old.log",
        &log(&[("A", ADD), ("B", SHIFT), ("C", WRAPPING)]),
    );
    let new = files.add(
        "new.log",
        &log(&[("A", ADD), ("Idle", ADD), ("B", WRAPPING), ("C", WRAPPING)]),
    );
    let [found] = &objects(&["review", &old, &new])[..] else {
        panic!("one function differs")
    };
    let place = |side: &str| json!([found[side]["pass"], found[side]["dump"]]);
    assert_eq!(
        [place("old"), place("new")],
        [json!(["B", 2]), json!(["B", 3])]
    );
    assert_eq!(found["converges"], true);
    let (code, screen) = run(
        &["review", &old, &new, "--script", "-", "--size", "160x30"],
        "",
    );
    assert!(
        code == 1 && screen.contains(SHIFT) && screen.contains(WRAPPING),
        "{screen}"
    );
}

#[test]
fn a_function_that_one_log_lacks_differs() {
    let files = Files::new();
    let text = log(&[("A", ADD), ("B", SHIFT)]);
    let (old, new) = (
        files.add("old.log", &text),
        files.add(
            "new.log",
            &(text.clone() + &text.replace("@f", "@g").replace("on f", "on g")),
        ),
    );
    let found = objects(&["review", &old, &new]);
    assert_eq!(
        json!([found.len(), found[0]["function"], found[0]["converges"]]),
        json!([1, "g", false])
    );
    assert_eq!(run(&["review", &old, &new, "--script", "-"], "").0, 1);
}

#[test]
fn edits_that_differ_only_in_a_constant_are_one_sided() {
    let files = Files::new();
    let old = files.add("old.log", &log(&[("A", ADD), ("B", SHIFT)]));
    let new = files.add(
        "new.log",
        &log(&[("A", ADD), ("B", &SHIFT.replace(", 1", ", 2"))]),
    );
    let found = objects(&["review", &old, &new]);
    for side in ["old", "new"] {
        assert!(
            found[0][side]["only"].as_array().unwrap().len() == 1
                && found[0][side]["first"].is_object(),
            "{side}"
        );
    }
}
