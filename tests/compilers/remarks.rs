use super::*;

/// A line for each declined rewrite, and for each step whose reason has a remark.
fn remarks(compilation: &Compilation, function: &str) -> Vec<String> {
    let (mut log, mut lines) = (dump(compilation, function).log, Vec::new());
    for index in 1..log.pass_run_count() {
        let (trace, section) = log.open(index);
        let (journal, ir) = (trace.journal(), trace.ir());
        let section = &journal.sections()[section];
        for declined in &journal.declined()[section.declined.clone()] {
            let (rule, label) = (declined.rule.name, ir.str(declined.label));
            lines.push(format!("{rule} {label}: {}", journal.refusal(ir, declined)));
        }
        for step in &journal.steps()[section.steps.clone()] {
            if let Some((_, remark)) = journal
                .reason(ir, step)
                .to_string()
                .split_once("The compiler says: ")
            {
                lines.push(format!("{}: {remark}", ir.str(step.rule)));
            }
        }
    }
    lines
}

#[test]
#[ignore = "needs clang 19 and 22"]
fn clang_says_why_not() {
    let source = SCORE.replace(
        "__attribute__((noinline)) int weight(int v) { return v * v; }",
        "int weight(int);",
    );
    let project = Project::new(&[("score.c", &source)]);
    for version in [19, 22] {
        let expected = [
            "not-inlined weight: score.c:7:16: weight will not be inlined into score because its definition is unavailable",
            "'clamp' inlined into 'score' with (cost=",
            "Loop deleted because it is invariant",
            "not-vectorized for.cond1.preheader: score.c:7:16: loop not vectorized: call instruction cannot be vectorized",
            "not-vectorized for.cond1.preheader: score.c:5:3: loop not vectorized",
        ];
        assert_in_order(
            &remarks(
                &project.compile(&format!("clang-{version} -O2 -c score.c")),
                "score",
            ),
            &expected,
        );
    }
}

#[test]
fn rustc_says_why_not() {
    let source = "pub fn total(a: &[f32]) -> f32 {\n    let mut s = 0.0;\n    for x in a { s += x }\n    s\n}\n";
    let project = Project::new(&[("total.rs", source)]);
    let remarks = remarks(
        &project.compile("rustc -O --crate-type=lib total.rs"),
        "total",
    );
    assert_in_order(
        &remarks,
        &["cannot prove it is safe to reorder floating-point operations"],
    );
    assert!(
        remarks.iter().any(|it| it.starts_with("not-vectorized bb")),
        "{remarks:?}"
    );
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn ocamlopt_says_why_not() {
    let source =
        "let[@inline never] pair a = (a, a)\nlet next x = x + 1\nlet f a = next (fst (pair a))\n";
    let remarks = remarks(
        &Project::new(&[("pair.ml", source)]).compile("ocamlopt -O3 -c pair.ml"),
        "f",
    );
    let expected = [
        "not-inlined pair: pair.ml:3:21: pair was not inlined because of an annotation.",
        "next was inlined because the expected benefit outweighed the change in code size.",
    ];
    assert_in_order(&remarks, &expected);
}

#[test]
#[ignore = "needs swiftc"]
fn swiftc_says_what_it_inlines() {
    let source = "func next(_ x: Int) -> Int { x &+ 1 }\npublic func top(_ x: Int) -> Int { next(x) &* x }\n";
    let project = Project::new(&[("top.swift", source)]);
    let remarks = remarks(&project.compile("swiftc -O top.swift"), "top");
    assert_in_order(&remarks, &["inlined into"]);
}
