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

const LONGER: &str = "%a = mul i32 %x, %x\n  %b = mul i32 %a, %x\n  %r = shl nsw i32 %b, 1";
const LONGEST: &str =
    "%a = mul i32 %x, %x\n  %b = mul i32 %a, %x\n  %c = xor i32 %b, 5\n  %r = shl nsw i32 %c, 1";

/// Two logs that differ from the start, for a while at `Undone`, and for good at `Grow` and `More`.
fn drifting(files: &Files) -> [String; 2] {
    let passes = ["Start", "Undone", "Undo", "Grow", "More"];
    let sides = [
        ("old.log", [WRAPPING; 5]),
        ("new.log", [SHIFT, LONGEST, SHIFT, LONGER, LONGEST]),
    ];
    sides.map(|(name, bodies)| {
        files.add(name, &log(&Vec::from_iter(passes.into_iter().zip(bodies))))
    })
}

#[test]
fn only_the_passes_at_which_the_difference_grows_and_lasts_are_explained() {
    let files = Files::new();
    let [old, new] = drifting(&files);
    let (code, text) = run(&["review", &old, &new], "");
    let expected = [
        "- old: ",
        "- new: ",
        "The final code differs in 1 of 1 function.",
        "2 -> 5 (+3)",
        "The final code (llvm), from old to new",
        "Grow: the lasting difference grows by 2 statements",
        "More: the lasting difference grows by 1 statement",
        "Not shown: the two already differ in their first dumps; differences that later passes remove arise at Undone.",
    ];
    let places = expected.map(|it| text.find(it).unwrap_or_else(|| panic!("no {it} in {text}")));
    assert!(code == 1 && places.is_sorted(), "{text}");
}

#[test]
fn keys_go_from_one_divergence_to_the_next() {
    let files = Files::new();
    let [old, new] = drifting(&files);
    let screen = |script| run(&["review", &old, &new, "--script", "-"], script).1;
    for (script, expected) in [
        ("", "Divergence 1 of 2"),
        ("next-divergence", "Divergence 2 of 2"),
        (
            "next-divergence\nnext-divergence",
            "There is no later divergence",
        ),
        ("last\nprevious-divergence 5", "Divergence 1 of 2"),
    ] {
        assert!(screen(script).contains(expected), "{}", screen(script));
    }
}

/// A log of `f` and then of `g`.
fn twins(f: &[(&str, &str)], g: &[(&str, &str)]) -> String {
    log(f) + &log(g).replace("@f", "@g").replace("on f", "on g")
}

#[test]
fn the_largest_change_comes_first_and_both_sides_keep_to_one_function() {
    let files = Files::new();
    let unchanged = [("A", ADD), ("B", ADD)];
    let old = files.add("old.log", &twins(&unchanged, &unchanged));
    let new = files.add(
        "new.log",
        &twins(&[("A", ADD), ("B", SHIFT)], &[("A", ADD), ("B", LONGER)]),
    );
    let found = objects(&["review", &old, &new]);
    assert_eq!(
        json!([found[0]["function"], found[1]["function"]]),
        json!(["g", "f"])
    );
    for script in [
        "next-divergence",
        "function f",
        "next-pane\nfunction f",
        "last",
    ] {
        let screen = run(&["review", &old, &new, "--script", "-"], script).1;
        assert!(
            screen.matches("@f(").count() == 2 && !screen.contains("@g("),
            "{script}: {screen}"
        );
    }
}

#[test]
fn the_start_of_a_review_shows_one_function_too() {
    let files = Files::new();
    let unchanged = [("A", ADD), ("B", ADD)];
    let old = files.add("old.log", &twins(&unchanged, &unchanged));
    let new = files.add("new.log", &twins(&unchanged, &[("A", ADD), ("B", LONGER)]));
    let screen = run(&["review", &old, &new, "--script", "-"], "first").1;
    assert!(
        screen.matches("@g(").count() == 2 && !screen.contains("@f("),
        "{screen}"
    );
}

#[test]
fn two_functions_of_one_log_are_compared_without_their_names() {
    let passes = [("A", ADD), ("B", SHIFT)];
    let pair = ["review", "-", "-f", "g", "--against-function", "f"];
    assert_eq!(run(&pair, &twins(&passes, &passes)).0, 0);
    let text = twins(&passes, &[("A", ADD), ("B", LONGER)]);
    let (code, report) = run(&pair, &text);
    assert!(
        code == 1
            && report.contains("f (old) and g (new)")
            && report.contains("B: the two start to differ"),
        "{report}"
    );

    let files = Files::new();
    let recording = format!("{}/twins.irstep", files.folder());
    let log = files.add("both.log", &text);
    run(
        &[
            &["review", &log],
            &pair[2..],
            &["--script", "-", "--record", &recording],
        ]
        .concat(),
        "",
    );
    let screen = run(&[&recording, "--script", "-"], "").1;
    assert!(screen.contains("@f(") && screen.contains("@g("), "{screen}");
}

#[test]
fn a_log_that_is_cut_short_is_never_the_same() {
    let files = Files::new();
    let text = log(&[("A", ADD), ("B", SHIFT), ("C", SHIFT)]);
    let cut = files.add("cut.log", &text[..text.len() - 12]);
    let (code, report) = run(&["review", &cut, &cut], "");
    assert!(
        code == 1
            && report.contains("The input is incomplete")
            && !report.contains("No difference"),
        "{report}"
    );
}
