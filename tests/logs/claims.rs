//! A sentence claims only what the input shows.

use crate::common::{Output, irstep};

const FUNCTION: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";

fn after(pass: &str, unit: &str, code: &str) -> String {
    format!("; *** IR Dump After {pass} on {unit} ***\n{code}")
}

/// Runs a command on two texts.
fn compare(command: &str, old: &str, new: &str) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    irstep(&[command, file.path().to_str().unwrap(), "-"], new)
}

#[test]
fn a_pass_with_no_dump_before_it_is_not_said_to_change_nothing() {
    let log = after("A", "f", FUNCTION) + &after("B", "f", FUNCTION);
    assert_eq!(
        irstep(&["log", "-"], log).out,
        "No dump comes before A, so any change there is not shown.\n\nNo change by B.\n"
    );
}

#[test]
fn nor_is_one_whose_dump_is_cut_short() {
    let log = after("A", "f", FUNCTION) + &after("B", "f", "define i32 @f(i32 %x) {\n");
    let text = irstep(&["log", "-"], log).out;
    assert!(
        text.contains("Dump 2 is left out") && !text.contains("No change"),
        "{text}"
    );
}

#[test]
fn a_review_of_a_log_that_ends_in_a_crash_fails() {
    let log = after("A", "f", FUNCTION) + &after("B", "f", FUNCTION);
    assert_eq!(compare("review", &log, &log).code, 0);
    assert_eq!(
        compare("review", &log, &format!("{log}LLVM ERROR: boom\n")).code,
        1
    );
}

#[test]
fn module_flags_and_numbered_types_count() {
    let module = "; ModuleID = 'm'\n%0 = type { i32 }\n\ndefine ptr @f(ptr %p) {\n  \
                  %q = getelementptr %0, ptr %p, i64 1\n  ret ptr %q\n}\n\n\
                  !llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"wchar_size\", i32 4}\n";
    let log = |last: &str| after("A", "[module]", module) + &after("B", "[module]", last);
    for (old, new, steps) in [
        ("'m'", "'m'", 0),
        ("i32 4", "i32 2", 1),
        ("{ i32 }", "{ i64 }", 1),
    ] {
        let listed = irstep(
            &["log", "-", "--format", "json"],
            log(&module.replace(old, new)),
        );
        assert_eq!(listed.out.lines().count(), steps, "{new}: {}", listed.out);
    }
}

#[test]
fn diff_does_not_vouch_for_a_miscompile() {
    let callee =
        "define i32 @g(i32 %y) {\n  %s = shl i32 %y, 1\n  %t = or i32 %s, 1\n  ret i32 %t\n}\n";
    let says = |old: &str, new: &str| {
        let module =
            |body| format!("{callee}define i32 @f(ptr %p, i32 %x, i32 %z) {{\n{body}\n}}\n");
        compare("diff", &module(old), &module(new)).out
    };
    let slot = "%s = alloca i32\nstore i32 %x, ptr %s\n%v = load i32, ptr %s\nret i32 %v";
    let call = "%r = call i32 @g(i32 %x)\nret i32 %r";
    let twice = |code| {
        format!("%a = {code}\nstore i32 7, ptr %p\n%b = {code}\n%c = add i32 %a, %b\nret i32 %c")
    };
    let once = |code| format!("%a = {code}\nstore i32 7, ptr %p\n%c = add i32 %a, %a\nret i32 %c");
    let (load, product) = ("load i32, ptr %p", "mul i32 %x, %z");
    for (claim, [old, right], [other_old, wrong]) in [
        ("is promoted", [slot, "ret i32 %x"], [slot, "ret i32 42"]),
        ("is promoted", [slot, "ret i32 %x"], [slot, "ret i32 %z"]),
        (
            "is inlined",
            [call, "%a = shl i32 %x, 1\n%b = or i32 %a, 1\nret i32 %b"],
            [call, "%a = mul i32 %x, 9\n%b = xor i32 %a, 5\nret i32 %b"],
        ),
        (
            "is the same as",
            [&twice(product), &once(product)],
            [&twice(load), &once(load)],
        ),
    ] {
        let [right, wrong] = [says(old, right), says(other_old, wrong)];
        assert!(right.contains(claim), "{right}");
        assert!(!wrong.is_empty() && !wrong.contains(claim), "{wrong}");
    }
}

#[test]
fn a_review_says_which_functions_were_not_run() {
    let text = irstep(
        &[
            "review",
            "examples/sink-to-ancestor.sil",
            "--against",
            "none",
        ],
        "",
    )
    .out;
    assert!(
        text.contains("Not checked.") && !text.contains("both pass"),
        "{text}"
    );
}

#[test]
fn a_note_on_a_pass_without_steps_stays_there() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.log");
    let first = after("A", "f", &FUNCTION.replace("i32 %x\n", "i32 0\n"));
    let log = first + &after("B", "f", FUNCTION) + "warning: odd\n" + &after("C", "f", FUNCTION);
    std::fs::write(&path, log).unwrap();
    let screen = |script: &str| irstep(&[path.to_str().unwrap(), "--script", "-"], script).out;
    let noted = "break pass C\ncontinue\nnote mine\nreload\ngoto 0\ncontinue\n";
    let text = screen(noted);
    assert!(
        text.contains("note: mine") && text.contains("warning: odd"),
        "{text}"
    );
    assert!(!screen(&format!("{noted}goto 1\n")).contains("note: mine"));
}
