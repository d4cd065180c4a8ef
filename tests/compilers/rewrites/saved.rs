//! Steps that are saved as tests.

use super::*;

#[test]
#[ignore = "needs LLVM 22"]
fn a_step_is_saved_as_a_small_test_that_passes() {
    let project = score_before_instcombine();
    let mut zoomed = Zoomed::new(
        project.compile("opt-22 -passes=instcombine score.ll"),
        "score",
    );
    let pass_run = zoomed.search("InstCombine");
    let step = 1 + zoomed
        .steps(pass_run)
        .iter()
        .position(|(_, text)| text.contains(", -4"))
        .unwrap();
    let test = zoomed
        .rewrites
        .test(&mut zoomed.log, At { pass_run, step }, &NEVER)
        .unwrap();
    assert_eq!(test.caveat, None);
    let is_instruction = |line: &&str| line.starts_with("  ");
    assert!(
        test.text.lines().filter(is_instruction).count() <= 10,
        "{}",
        test.text
    );
    assert!(
        test.text.contains(", 4\n") && test.text.contains(", -4\n"),
        "{}",
        test.text
    );
    std::fs::write(project.path().join("test.ll"), &test.text).unwrap();
    let line = test
        .text
        .lines()
        .next()
        .unwrap()
        .strip_prefix("; RUN: ")
        .unwrap();
    let line = line
        .replace("%s", "test.ll")
        .replace("opt ", "opt-22 ")
        .replace("FileCheck", "FileCheck-22");
    run(&project, &line);
    let without_the_pass = line.replace("instcombine<no-verify-fixpoint>", "verify");
    run(&project, &format!("! {without_the_pass}"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_test_is_saved_with_the_tools_of_the_compilers_version() {
    let project = Project::new(&[("score.c", SCORE)]);
    // Beside the link are tools of another version.
    run(
        &project,
        "ln -s \"$(command -v clang-22)\" clang && for tool in opt llvm-extract llvm-reduce; do \
         printf '#!/bin/sh\\necho LLVM version 14.0.6\\n' > $tool; chmod +x $tool; done",
    );
    let line = format!("{}/clang -O2 -c score.c", project.path().display());
    let mut zoomed = Zoomed::new(project.compile(&line), "score");
    let pass_run = zoomed.search("InstCombine");
    let at = At { pass_run, step: 1 };
    let test = zoomed.rewrites.test(&mut zoomed.log, at, &NEVER).unwrap();
    assert!(test.text.contains("; CHECK:      define "), "{}", test.text);
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_test_of_mlir_has_the_options_of_the_pass_and_only_what_the_function_needs() {
    let sample = include_str!("../samples/canonicalize.mlir");
    let source = sample.replace("@f", "@unrelated")
        + "func.func private @callee()\n"
        + &sample.replace("  return", "  func.call @callee() : () -> ()\n  return");
    let project = Project::new(&[("x.mlir", &source)]);
    let compile = project.compile("mlir-opt-22 --canonicalize=top-down=false x.mlir");
    let mut zoomed = Zoomed::new(compile, "f");
    let pass_run = zoomed.search("Canonicalizer");
    let at = At { pass_run, step: 1 };
    let test = zoomed.rewrites.test(&mut zoomed.log, at, &NEVER).unwrap();
    assert_eq!(test.caveat, None);
    assert!(!test.text.contains("unrelated"), "{}", test.text);
    std::fs::write(project.path().join("test.mlir"), &test.text).unwrap();
    let line = test.text.lines().next().unwrap().replace("// RUN: ", "");
    assert!(line.contains("top-down=false"), "{line}");
    let line = line
        .replace("%s", "test.mlir")
        .replace("mlir-opt ", "mlir-opt-22 ");
    run(&project, &line.replace("FileCheck", "FileCheck-22"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_cut_down_test_keeps_what_made_the_rewrite_possible() {
    let compile = "save-test -f grow --zoom --at 5 -- clang-22 -O2 examples/c/overflow.c";
    let test = crate::common::irstep(&Vec::from_iter(compile.split(' ')), "").out;
    let fold = "  %add = add nsw i32 %length, 100\n  %cmp = icmp slt i32 %add, %length\n";
    assert!(test.contains(fold), "{test}");
}
