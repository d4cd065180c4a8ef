//! Changed tests, alone and in a range of commits.

use super::{Files, objects, run};
use serde_json::{Value, json};
use std::process::Command;

const OLD: &str = include_str!("samples/check-old.ll");
const NEW: &str = include_str!("samples/check-new.ll");
const MIR_TEST: &str = include_str!("../logs/samples/mir-opt.diff");

fn diff(name: &str, [old, new]: [&str; 2], options: &[&str]) -> (i32, String) {
    let files = Files::new();
    let [old, new] =
        [("old", old), ("new", new)].map(|(side, text)| files.add(&format!("{side}.{name}"), text));
    run(&[&["diff", &old, &new], options].concat(), "")
}

#[test]
fn two_tests_differ_in_what_they_expect() {
    let (code, text) = diff("ll", [OLD, NEW], &[]);
    assert!(
        code == 1 && text.contains("[[R]] = call i32 @llvm.scmp.i32.i32(i32 [[A]], i32 [[B]])"),
        "{text}"
    );
    assert!(!text.contains("Input"), "{text}");
    assert_eq!(diff("ll", [OLD, NEW], &["--dialect", "llvm"]).0, 0);
    assert_eq!(diff("ll", [OLD, &OLD.replace("[[GT", "[[TMP7")], &[]).0, 0);
    let (code, screen) = diff("ll", [OLD, NEW], &["--script", "-"]);
    assert!(code == 1 && screen.contains("[[NEG]]"), "{screen}");
}

#[test]
fn the_input_of_a_test_counts_too_whatever_its_language() {
    let (code, text) = diff(
        "ll",
        [OLD, &OLD.replace("sub i32 %z", "sub nsw i32 %z")],
        &[],
    );
    assert!(
        code == 1 && text.contains("Input") && !text.contains("Expected"),
        "{text}"
    );
    let c = "// RUN: %clang -S %s | FileCheck %s\n// CHECK: ret i32 1\nint f() { return 1; }\n";
    assert_eq!(
        diff("c", [c, &c.replace("return 1", "return 2 - 1")], &[]).0,
        1
    );
    assert_eq!(diff("c", [c, &c.replace("\nint", "\n\n  int")], &[]).0, 0);
}

#[test]
fn a_function_is_compared_under_each_of_its_prefixes() {
    let old = "// RUN: mlir-opt %s | FileCheck %s --check-prefixes=CHECK,WIDE\n\
        // CHECK-LABEL: func @f\n// CHECK: %[[A:.*]] = arith.addi\n// WIDE: %[[B:.*]] = arith.muli\n\
        func.func @f() { return }\n\
        // CHECK-LABEL: func @g\n// CHECK: return\nfunc.func @g() { return }\n";
    let new = old.replace("muli", "shli");
    let (code, text) = diff("mlir", [old, &new], &["-f", "f"]);
    assert!(code == 1 && text.contains("f (WIDE)"), "{text}");
    assert_eq!(diff("mlir", [old, &new], &["-f", "g"]).0, 0);
}

#[test]
fn a_mir_test_is_the_step_that_it_shows() {
    let (code, text) = diff("diff", ["", MIR_TEST], &[]);
    assert!(code == 1 && text.contains("_5 = copy _3"), "{text}");
    assert_eq!(
        diff("diff", [MIR_TEST, &MIR_TEST.replace("_13", "_14")], &[]).0,
        0
    );
    let (code, text) = diff(
        "diff",
        [
            MIR_TEST,
            &MIR_TEST.replace("+         _5 = copy _3", "+         _5 = copy _1"),
        ],
        &[],
    );
    assert!(
        code == 1 && text.contains("After GVN") && !text.contains("Before GVN"),
        "{text}"
    );
}

#[test]
fn a_verdict_names_what_the_input_does_not_define() {
    let text = "define i32 @f(ptr %p) {\n  %v = load i32, ptr %p, !range !3\n  ret i32 %v\n}\n";
    let (code, verdict) = diff("ll", [text, text], &[]);
    assert!(
        code == 0 && verdict.contains("Not compared") && verdict.contains("metadata"),
        "{verdict}"
    );
}

#[test]
fn the_check_gives_the_calls_to_outside_code() {
    let files = Files::new();
    let old = include_str!("samples/callback.flambda");
    let new = old.replace("Const(1)", "Const(2)");
    let found = objects(&[
        "diff",
        "--check",
        &files.add("a.flambda", old),
        &files.add("b.flambda", &new),
    ]);
    let mismatch = found
        .iter()
        .find(|it| it["check"] == "differs")
        .expect("the behaviour differs");
    let [before, after] = ["before", "after"].map(|side| mismatch[side]["events"].to_string());
    assert!(before.contains("calls") && before != after, "{mismatch}");
}

#[test]
#[ignore = "needs git"]
fn a_range_sets_apart_the_files_that_only_renumber() {
    let files = Files::new();
    let in_folder = |program: &str, words: &[&str]| {
        let mut command = Command::new(program);
        let output = command
            .args(words)
            .current_dir(files.folder())
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (
            output.status.code().unwrap(),
            text(output.stdout),
            text(output.stderr),
        )
    };
    let git = |words: &[&str]| assert_eq!(in_folder("git", words).0, 0, "{words:?}");
    let commit = || {
        git(&["add", "."]);
        git(&[
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.org",
            "commit",
            "-qm",
            "change",
        ]);
    };
    let review = |words: &[&str]| {
        in_folder(
            env!("CARGO_BIN_EXE_irstep"),
            &[&["review", "--git"], words].concat(),
        )
    };
    git(&["init", "-q"]);
    for name in ["a fold.ll", "numbers.ll", "Pass.cpp"] {
        files.add(name, if name == "Pass.cpp" { "int a;\n" } else { OLD });
    }
    commit();
    files.add("a fold.ll", NEW);
    files.add("numbers.ll", &OLD.replace("[[Z", "[[TMP1"));
    files.add("Pass.cpp", "int b;\n");
    files.add("gvn.diff", MIR_TEST);
    commit();

    let (code, lines, _) = review(&["HEAD~1..HEAD", "--format", "json"]);
    let objects = lines
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let statuses = Vec::from_iter(objects.map(|it| json!([it["file"], it["status"]])));
    let expected = [
        ["a fold.ll", "changed"],
        ["gvn.diff", "changed"],
        ["numbers.ll", "renumbered"],
        ["Pass.cpp", "other"],
    ];
    assert_eq!((code, json!(statuses)), (1, json!(expected)));
    let (_, page, _) = review(&["HEAD^!", "--format", "markdown"]);
    assert!(
        page.contains("The code changes in 2 of 3 IR or test files") && page.contains("llvm.scmp"),
        "{page}"
    );
    assert_eq!(review(&["HEAD^!", "numbers.ll"]).0, 0);

    files.add("numbers.ll", NEW);
    assert_eq!(review(&["HEAD"]).0, 1);
    let (code, _, error) = review(&["no-such-branch"]);
    assert!(code == 2 && error.contains("no-such-branch"), "{error}");
}
