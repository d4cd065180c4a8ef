//! The commands that have a user's script judge a compiler's work: `bisect` and `check --with`.

use super::Project;
use crate::common::{Output, irstep};
use serde_json::Value;

const UNDEFINED: &str = include_str!("samples/undefined.c");

/// Runs irstep on words in which `DIR` stands for a project's folder.
fn run(project: &Project, words: &[&str], compile: &str) -> Output {
    let folder = project.path().to_str().unwrap();
    let words = words.iter().copied().chain(compile.split_whitespace());
    let words: Vec<String> = words.map(|word| word.replace("DIR", folder)).collect();
    irstep(&words.iter().map(String::as_str).collect::<Vec<_>>(), "")
}

#[track_caller]
fn json(output: Output, code: i32) -> Value {
    assert_eq!(output.code, code, "{}{}", output.out, output.err);
    serde_json::from_str(&output.out).unwrap()
}

fn bisect(project: &Project, test: &str, compile: &str) -> Output {
    run(
        project,
        &["bisect", "--format=json", "--test", test],
        compile,
    )
}

#[track_caller]
fn assert_refused(output: Output, message: &str) {
    assert_eq!(output.code, 2, "{}{}", output.out, output.err);
    assert!(output.err.contains(message), "{}", output.err);
}

#[test]
#[ignore = "needs LLVM 22"]
fn bisect_finds_the_fold_that_relies_on_no_overflow() {
    let project = Project::new(&[("x.c", UNDEFINED)]);
    let before = project.snapshot();
    let found = json(
        bisect(
            &project,
            "{} | grep -q '^-1 '",
            "-- clang-22 -O2 DIR/x.c -o DIR/x",
        ),
        0,
    );
    assert_eq!(project.snapshot(), before);
    assert_eq!(found["pass"], "InstCombinePass");
    assert_eq!(found["origin"], "compiler");
    assert_eq!(found["source"]["line"], 3);
    assert_eq!(
        (&found["confirmed"], &found["steps"]),
        (&true.into(), &1.into())
    );
    // By hand: two to check the test, nine for 400 pass runs, one to count, three for the candidates, two to confirm.
    assert!(found["builds"].as_u64().unwrap() <= 17, "{found}");
    assert!(
        found["tests"].as_u64() < found["builds"].as_u64(),
        "{found}"
    );

    let function = found["function"].as_str().unwrap();
    let log = run(
        &project,
        &["log", "--zoom", "--format=json", "-f", function],
        "-- clang-22 -O2 DIR/x.c",
    );
    let step = log
        .out
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let step = step
        .into_iter()
        .find(|step| step["step"] == found["step"])
        .unwrap();
    assert_eq!(
        (&step["reason"], &step["changes"]),
        (&found["reason"], &found["changes"])
    );
}

#[test]
#[ignore = "needs LLVM 19"]
fn bisect_finds_the_file_and_the_pass_run_without_counters() {
    let (library, main) = UNDEFINED.split_once("int main").unwrap();
    let main =
        format!("#include <stdio.h>\nint grow(int); int pun(int *, float *);\nint main{main}");
    let project = Project::new(&[("main.c", &main), ("library.c", library)]);
    let found = json(
        bisect(
            &project,
            "{} | grep -q ' 0$'",
            "-- clang-19 -O2 DIR/main.c DIR/library.c",
        ),
        0,
    );
    assert_eq!(
        (&found["function"], &found["origin"]),
        (&"pun".into(), &"inferred".into())
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn without_a_test_a_crash_is_the_failure() {
    let project = Project::new(&[(
        "f.ll",
        "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n",
    )]);
    let compile = "-- opt-22 -passes=instcombine,trigger-crash-function,gvn DIR/f.ll";
    let found = json(run(&project, &["bisect", "--format=json"], compile), 0);
    assert_eq!(
        (&found["pass"], &found["function"]),
        (&"TriggerCrashFunctionPass".into(), &"f".into())
    );
    assert_refused(
        run(&project, &["bisect"], "-- opt-22 -passes=gvn DIR/f.ll"),
        "does not crash",
    );
}

#[test]
#[ignore = "needs MLIR 22"]
fn bisect_finds_a_pattern() {
    let project = Project::new(&[("x.mlir", include_str!("samples/canonicalize.mlir"))]);
    let found = json(
        bisect(
            &project,
            "grep -q scf.if {}",
            "-- mlir-opt-22 -cse -canonicalize -cse DIR/x.mlir",
        ),
        0,
    );
    assert_eq!(found["rule"], "ConvertTrivialIfToSelect");
}

#[test]
fn bisect_finds_where_rust_relies_on_a_shared_reference() {
    let project = Project::new(&[("x.rs", include_str!("samples/undefined.rs"))]);
    let found = json(
        bisect(&project, "{}", "-- rustc -O --edition=2024 DIR/x.rs"),
        0,
    );
    assert!(
        found["function"].as_str().unwrap().ends_with("change"),
        "{found}"
    );
    assert_eq!(found["confirmed"], true);
}

#[test]
fn bisect_on_own_passes_and_on_tests_that_cannot_be_believed() {
    let (project, file) = (Project::new(&[]), "examples/inserted.flambda -p lift-lets");
    let found = json(bisect(&project, "! grep -q exclave {}", file), 0);
    assert_eq!(
        (&found["rule"], &found["origin"]),
        (&"lift-region".into(), &"pass".into())
    );
    let has_exclave = |step: u64| {
        run(&project, &["run", &format!("--at={step}")], file)
            .out
            .contains("exclave")
    };
    let step = found["step"].as_u64().unwrap();
    assert!(has_exclave(step) && !has_exclave(step - 1));

    assert_refused(
        bisect(&project, "true {}", file),
        "passes with all optimisation",
    );
    assert_refused(
        bisect(&project, "echo why; false {}", file),
        "no optimisation: it exits with 1\nwhy",
    );
    assert_refused(bisect(&project, "true", file), "has no {}");
    let hanging = ["bisect", "--timeout=0.05", "--test", "sleep 600; : {}"];
    assert_refused(run(&project, &hanging, file), "takes longer than 50ms");

    // It fails only the first time.
    let flaky = bisect(
        &project,
        "test -e DIR/seen || { touch DIR/seen; false {}; }",
        file,
    );
    assert!(flaky.err.contains("flaky"), "{}", flaky.err);
    assert_eq!(json(flaky, 1)["confirmed"], false);
}

fn check(project: &Project, script: &str, subject: &str) -> Output {
    run(
        project,
        &["check", "--format=json", "--with", script],
        subject,
    )
}

#[test]
fn a_script_judges_each_step_of_own_passes() {
    let (project, file) = (Project::new(&[]), "examples/inserted.flambda -p lift-lets");
    let steps = run(&project, &["log", "--format=json"], file)
        .out
        .lines()
        .count();
    assert_eq!(
        json(check(&project, "! cmp {before} {after}", file), 0)["steps_checked"],
        steps
    );
    let failed = json(check(&project, "! grep exclave {after}", file), 1);
    assert_eq!(
        failed["failure"]["step"],
        json(bisect(&project, "! grep exclave {}", file), 0)["step"]
    );
    assert_refused(
        check(&project, "DIR/missing {after}", file),
        "cannot run the command",
    );
}

#[test]
#[ignore = "needs LLVM 22 and MLIR 22"]
fn the_compilers_own_tools_accept_each_step() {
    let project = Project::new(&[
        ("x.c", UNDEFINED),
        ("x.mlir", include_str!("samples/canonicalize.mlir")),
    ]);
    let (verify, clang) = (
        "opt-22 -disable-output {before} && opt-22 -disable-output {after}",
        "-f grow -- clang-22 -O2 -c DIR/x.c",
    );
    let verdict = json(check(&project, verify, clang), 0);
    assert!(verdict["steps_checked"].as_u64() > Some(5), "{verdict}");
    assert!(
        verdict["not_checked"][0]
            .as_str()
            .unwrap()
            .contains("`--dialect llvm-machine`"),
        "{verdict}"
    );

    let machine = "llc-22 -run-pass=none {before} -o - && llc-22 -run-pass=none {after} -o -";
    let subject = format!("--dialect llvm-machine {clang}");
    let verdict = json(check(&project, machine, &subject), 0);
    assert!(verdict["steps_checked"].as_u64() > Some(2), "{verdict}");

    let mlir = "DIR/x.mlir -p canonicalize --compiler mlir-opt-22";
    let failed = json(
        check(
            &project,
            "mlir-opt-22 {before} && mlir-opt-22 {after} | grep -q scf.if",
            mlir,
        ),
        1,
    );
    assert_eq!(failed["failure"]["step"], 3);
    let module = run(&project, &["run", "--zoom", "--at=2"], mlir).out;
    assert!(
        module.starts_with("module {")
            && module.contains("constant 5")
            && module.contains("scf.if"),
        "{module}"
    );
}

#[test]
#[ignore = "needs LLVM 22"]
fn bisect_finds_the_dag_combiners_candidate_within_its_function() {
    let divide = "define i32 @d(i32 %x) {\n  %r = udiv i32 %x, 7\n  ret i32 %r\n}\n";
    let both = divide.replace("@d", "@earlier").replace("udiv", "add") + divide;
    let project = Project::new(&[("alone.ll", divide), ("both.ll", &both)]);
    let llc = |file| format!("-- llc-22 -mtriple=x86_64 -O2 DIR/{file}");
    let [alone, both] = ["alone.ll", "both.ll"].map(|file| {
        let found = json(bisect(&project, "grep -q divl {}", &llc(file)), 0);
        ["pass", "function", "origin", "reason"].map(|field| found[field].to_string())
    });
    assert!(
        alone[0].contains("(x86-isel)") && alone[3].contains("MOV32r0"),
        "{alone:?}"
    );
    assert_eq!(alone[1..3], ["\"d\"", "\"compiler\""]);
    assert_eq!(alone, both);

    let log = run(&project, &["log"], &llc("alone.ll")).out;
    assert!(log.contains("(x86-isel) › d ──\n"), "{log}");
}

#[test]
#[ignore = "needs LLVM 22"]
fn bisect_keeps_vetoes_and_says_if_the_suspect_is_innocent() {
    let project = Project::new(&[("x.c", UNDEFINED)]);
    let found = |options: &[&str]| {
        let words = [&["bisect", "--test", "{} | grep -q '^-1 '"], options].concat();
        let output = run(&project, &words, "-- clang-22 -O2 DIR/x.c");
        output.out.lines().next().unwrap_or(&output.err).to_owned()
    };
    assert_eq!(
        found(&["--skip=instcombine", "-f=pun"]),
        "After this rewrite by EarlyCSEPass on will_overflow, the test exits with 1. So the failure does not start in pun."
    );
}

#[test]
#[ignore = "needs Swift"]
fn bisect_finds_a_sub_pass_of_swift() {
    let project = Project::new(&[("f.swift", "public func f(_ b: Bool) -> Bool { !(!b) }\n")]);
    let compile = "-- swiftc -O -parse-as-library -emit-sil DIR/f.swift";
    let found = json(bisect(&project, "grep -q xor_Int1 {}", compile), 0);
    assert_eq!(
        (&found["origin"], &found["steps"]),
        (&"compiler".into(), &1.into())
    );
    assert!(
        found["reason"].as_str().unwrap().contains("xor_Int1"),
        "{found}"
    );
}

#[test]
#[ignore = "needs Swift and LLVM 22"]
fn each_of_swifts_irs_can_be_checked() {
    let project = Project::new(&[("f.swift", "public func f(_ b: Bool) -> Bool { !(!b) }\n")]);
    let compile = "-- swiftc -O -parse-as-library -c DIR/f.swift";
    let sil = "sil-opt -module-name f {after} | grep -q xor_Int1";
    let failed = json(check(&project, sil, compile), 1);
    assert!(failed["steps_checked"].as_u64() > Some(0), "{failed}");
    assert!(
        failed["not_checked"]
            .to_string()
            .contains("optional passes"),
        "{failed}"
    );
    let llvm = "opt-22 -disable-output {before} && opt-22 -disable-output {after}";
    let verdict = json(
        check(&project, llvm, &format!("--dialect llvm {compile}")),
        0,
    );
    assert!(verdict["steps_checked"].as_u64() > Some(0), "{verdict}");
}
