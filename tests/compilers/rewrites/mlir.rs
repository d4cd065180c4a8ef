//! MLIR's patterns.

use super::*;

const CANONICALIZE: &str = include_str!("../samples/canonicalize.mlir");

#[test]
#[ignore = "needs MLIR 22"]
fn canonicalize_has_the_steps_of_trying_every_count_for_half_the_runs() {
    // The second function has the same lines, and other patterns apply to them.
    let source = format!(
        "{CANONICALIZE}{}",
        CANONICALIZE
            .replace("@f", "@g")
            .replace("%x, %c3", "%x, %b")
    );
    let project = Project::new(&[("x.mlir", &source)]);
    let mut zoomed = Zoomed::new(
        project.compile("mlir-opt-22 --canonicalize --cse x.mlir"),
        "f",
    );
    let pass_run = zoomed.search("Canonicalizer");
    let steps = zoomed.steps(pass_run);
    let rules: Vec<&str> = steps.iter().map(|(rule, _)| &**rule).collect();
    assert_eq!(
        rules,
        ["fold", "AddIAddConstant", "ConvertTrivialIfToSelect"]
    );

    let tool = "mlir-opt-22 --mlir-disable-threading --canonicalize x.mlir";
    let attempts = run(&project, &format!("{tool} --log-actions-to=-"))
        .matches("pattern: ")
        .count();
    let stopped = |count| {
        format!("{tool} -mlir-debug-counter=apply-pattern-skip=0,apply-pattern-count={count}")
    };
    let states = (0..=attempts).map(|count| run(&project, &stopped(count)));
    let input = run(&project, "mlir-opt-22 x.mlir");
    let expected = changes("mlir", "@f", std::iter::once(input).chain(states));
    assert_eq!(meanings("mlir", "@f", &steps), expected);
    assert!(zoomed.rewrites.compiler_runs() * 2 <= attempts);

    let (trace, section) = zoomed.log.open(pass_run);
    let declined = trace.journal().sections()[section].declined.clone();
    let refusals: Vec<String> = (trace.journal().declined()[declined].iter())
        .map(|declined| trace.journal().refusal(trace.ir(), declined).to_string())
        .collect();
    assert!(
        refusals.iter().any(|it| it.contains("CombineIfs")),
        "{refusals:?}"
    );
    assert!(
        !refusals
            .iter()
            .any(|it| it.contains("ConvertTrivialIfToSelect")),
        "{refusals:?}"
    );
}

#[test]
#[ignore = "needs MLIR 19 and 22"]
fn vetoes_of_a_pattern_and_of_one_mention_of_a_pass() {
    let project = Project::new(&[("x.mlir", CANONICALIZE)]);
    for line in [
        "mlir-opt-19 -canonicalize x.mlir",
        "mlir-opt-22 -pass-pipeline=builtin.module(func.func(canonicalize)) x.mlir",
    ] {
        let mut zoomed = Zoomed::new(project.compile(line), "f");
        let pass_run = zoomed.search("Canonicalizer");
        let pattern = zoomed
            .rewrites
            .veto_rule(&zoomed.log, At { pass_run, step: 2 }, &NEVER)
            .unwrap();
        let mut without = zoomed.vetoed(pattern);
        let other = without
            .rewrites
            .veto_named(&mut without.log, "ConvertTrivialIfToSelect", &NEVER)
            .unwrap();
        let code = without.vetoed(other).final_code();
        assert!(
            code.matches("arith.addi").count() == 2
                && code.contains("scf.if")
                && !code.contains("subi"),
            "{code}"
        );
        let mention = zoomed.veto(pass_run, 0);
        let mut vetoes = Vetoes::default();
        vetoes.add(mention);
        zoomed.compilation = zoomed.compilation.with_vetoes(vetoes);
        assert!(zoomed.final_code().contains("subi"));
    }
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_conversions_inferred_steps_have_their_patterns_names() {
    let project = Project::new(&[("x.mlir", include_str!("../samples/lowering.mlir"))]);
    let mut zoomed = Zoomed::new(
        project.compile("mlir-opt-22 -convert-scf-to-cf x.mlir"),
        "f",
    );
    let pass_run = zoomed.search("SCFToControlFlow");
    assert!(
        zoomed
            .rewrites
            .why_inferred(pass_run)
            .unwrap()
            .contains("rolls a conversion back")
    );
    let (trace, _) = zoomed.log.open(pass_run);
    let rules: Vec<&str> = (1..=trace.len())
        .map(|step| trace.rule_name(step))
        .collect();
    assert!(rules.contains(&"ForLowering"), "{rules:?}");
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_step_of_a_conversion_has_the_pattern_of_its_subject_and_names_the_others() {
    let project = Project::new(&[("x.mlir", include_str!("../samples/lowering.mlir"))]);
    let file = project.path().join("x.mlir");
    let passes = "-p=convert-scf-to-cf,convert-arith-to-llvm,convert-cf-to-llvm";
    let words = ["log", "--format=oneline", "--compiler=mlir-opt-22", passes];
    let log = crate::common::irstep(&[&words[..], &[file.to_str().unwrap()]].concat(), "").out;
    assert!(log.contains("includes the work of"), "{log}");
    for line in log.lines() {
        let (head, reason) = line.split_once("(inferred): ").unwrap();
        assert!(!head.contains(" replaced "), "{line}");
        if reason.starts_with("arith.") {
            let is_constant = reason.starts_with("arith.constant");
            assert_eq!(head.contains("ConstantOpLowering"), is_constant, "{line}");
        }
    }
}

#[test]
#[ignore = "needs MLIR 22"]
fn the_veto_of_a_rewrite_keeps_the_earlier_uses_of_its_pattern() {
    let source = "func.func @f(%a: i32, %b: i32, %c: i1) -> (i32, i32) {
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %x = arith.addi %a, %c2 : i32
  %y = arith.addi %x, %c3 : i32
  %u = arith.addi %b, %c3 : i32
  %v = arith.addi %u, %c3 : i32
  %r = scf.if %c -> i32 { scf.yield %y : i32 } else { scf.yield %b : i32 }
  return %r, %v : i32, i32
}
";
    let project = Project::new(&[
        ("x.mlir", source),
        (
            "two.mlir",
            &(source.to_owned() + &source.replace("@f", "@g")),
        ),
    ]);
    let (flag, nested) = (
        "-canonicalize",
        "-pass-pipeline=builtin.module(func.func(canonicalize))",
    );
    for (passes, file, step, label, folded) in [
        (
            flag,
            "x",
            1,
            "rewrite 1 on f, and any later use",
            [false, false],
        ),
        (
            flag,
            "two",
            2,
            "rewrite 2 on f, and any later use",
            [true, false],
        ),
        (
            nested,
            "x",
            2,
            "rewrite 2 on f, and any later use",
            [true, false],
        ),
        (nested, "two", 2, "every use", [false, false]),
    ] {
        let line = format!("mlir-opt-22 {passes} {file}.mlir");
        let mut zoomed = Zoomed::new(project.compile(&line), "f");
        let pass_run = zoomed.search("Canonicalizer");
        let veto = zoomed.veto(pass_run, step);
        assert_eq!(
            veto.to_string(),
            format!("{label} of AddIAddConstant in run 1 of Canonicalizer")
        );
        let code = zoomed.vetoed(veto).final_code();
        assert_eq!(
            ["constant 5", "constant 6"].map(|it| code.contains(it)),
            folded,
            "{line}: {code}"
        );
        assert!(code.contains("arith.select"), "{line}: {code}");
    }
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_function_that_a_pass_leaves_alone_has_the_patterns_that_were_tried() {
    let idle =
        "func.func @idle(%a: i32) -> i32 {\n  %y = arith.muli %a, %a : i32\n  return %y : i32\n}\n";
    let project = Project::new(&[
        ("x.mlir", idle),
        ("two.mlir", &format!("{CANONICALIZE}{idle}")),
    ]);
    for file in ["x.mlir", "two.mlir"] {
        let file = project.path().join(file);
        let words = [
            "log",
            "--declined",
            "--format=oneline",
            "-p=canonicalize",
            "--compiler=mlir-opt-22",
        ];
        let log = crate::common::irstep(&[&words[..], &[file.to_str().unwrap()]].concat(), "").out;
        assert!(
            log.contains("idle declined no-match arith.muli: MulIMulIConstant was tried, and did not match arith.muli."),
            "{log}"
        );
    }
}
