//! A real compiler's own rewrites. The judge is the slow way: stopping the compiler at every count in turn.

use super::{NEVER, Project};
use irstep::compilers::rewrites::{Rewrites, Veto, Vetoes};
use irstep::compilers::{Compilation, Job};
use irstep::dialects;
use irstep::diff::fingerprint;
use irstep::ir::{Origin, print};
use irstep::logs::Log;
use irstep::timeline::{At, Timeline};
use std::process::Command;

const SCORE: &str = include_str!("samples/score.c");
const CANONICALIZE: &str = include_str!("samples/canonicalize.mlir");

/// One function's log, and the way to its rewrites.
struct Zoomed {
    compilation: Compilation,
    function: String,
    log: Log,
    rewrites: Rewrites,
}

impl Zoomed {
    fn new(compilation: Compilation, function: &str) -> Zoomed {
        let picked = compilation.pick_function(function).unwrap();
        Zoomed {
            log: compilation.dump(Some(picked), &NEVER).unwrap().log,
            rewrites: Rewrites::new(&compilation, Some(picked)),
            function: picked.name.clone(),
            compilation,
        }
    }

    fn timeline(&mut self) -> &mut dyn Timeline {
        &mut self.log
    }

    /// Searches the first run of a pass that changes the function.
    fn search(&mut self, pass: &str) -> usize {
        let found = (1..self.log.pass_run_count()).find(|&index| {
            let heading = self.log.pass_run(index);
            heading.pass.contains(pass)
                && heading.function == self.function
                && self.timeline().steps_in(index) > 0
        });
        let pass_run = found.unwrap_or_else(|| panic!("{pass} changes nothing"));
        self.rewrites
            .finish(&mut self.log, pass_run, &NEVER)
            .unwrap();
        pass_run
    }

    /// The rule of each step of a pass run, and the code after it. All must be the compiler's own.
    fn steps(&mut self, pass_run: usize) -> Vec<(String, String)> {
        assert_eq!(self.rewrites.why_inferred(pass_run), None);
        let count = self.timeline().steps_in(pass_run);
        let step = |step| {
            let (trace, number) = self.timeline().locate(At { pass_run, step });
            assert_eq!(trace.journal().steps()[number - 1].origin, Origin::Compiler);
            let (rule, dialect) = (trace.rule_name(number).to_owned(), trace.dialect());
            let ir = trace.seek(number);
            (rule, print(dialect, ir, ir.root()))
        };
        (1..=count).map(step).collect()
    }

    fn vetoed(&self, veto: Veto) -> Zoomed {
        let mut vetoes: Vetoes = self.compilation.vetoes().clone();
        assert_eq!(vetoes.add(veto), []);
        let vetoes = serde_json::from_str(&serde_json::to_string(&vetoes).unwrap()).unwrap();
        Zoomed::new(self.compilation.with_vetoes(vetoes), &self.function)
    }

    fn final_code(&self) -> String {
        let run = self.compilation.run(0, &Job::default(), &NEVER).unwrap();
        std::fs::read_to_string(&run.product).unwrap()
    }
}

/// What a command prints, which must succeed.
fn run(project: &Project, line: &str) -> String {
    let output = Command::new("sh")
        .args(["-c", line])
        .current_dir(project.path())
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{line}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn meaning(dialect: &str, text: &str) -> u64 {
    let dialect = dialects::all().find(|it| it.name() == dialect).unwrap();
    let ir = dialect.parse(text).unwrap();
    fingerprint(dialect, &ir, ir.root())
}

/// The lines from the first that holds `start` to the closing brace below it.
fn function(text: &str, start: &str) -> String {
    let lines: Vec<&str> = text
        .lines()
        .skip_while(|line| !line.contains(start))
        .collect();
    let closing = format!(
        "{}}}",
        &lines[0][..lines[0].len() - lines[0].trim_start().len()]
    );
    let end = lines
        .iter()
        .position(|line| line.starts_with(&closing))
        .unwrap();
    lines[..=end].join("\n") + "\n"
}

/// The meanings of the states that differ from the one before.
fn changes(dialect: &str, start: &str, states: impl Iterator<Item = String>) -> Vec<u64> {
    let mut meanings: Vec<u64> = states
        .map(|text| meaning(dialect, &function(&text, start)))
        .collect();
    meanings.dedup();
    meanings.split_off(1)
}

fn meanings(dialect: &str, start: &str, steps: &[(String, String)]) -> Vec<u64> {
    steps
        .iter()
        .map(|(_, text)| meaning(dialect, &function(text, start)))
        .collect()
}

fn score_before_instcombine() -> Project {
    let project = Project::new(&[("score.c", SCORE)]);
    run(
        &project,
        "clang-22 -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm score.c -o - \
         | opt-22 -passes=sroa,simplifycfg | llvm-extract-22 -S -func=score -o score.ll",
    );
    project
}

#[test]
#[ignore = "needs LLVM 22"]
fn instcombine_has_the_steps_of_trying_every_count_for_half_the_runs() {
    let project = score_before_instcombine();
    let mut zoomed = Zoomed::new(
        project.compile("opt-22 -passes=instcombine score.ll"),
        "score",
    );
    let pass_run = zoomed.search("InstCombine");
    let steps = zoomed.steps(pass_run);

    let opt = "opt-22 -S -passes='instcombine<no-verify-fixpoint>' score.ll";
    let queries =
        format!("{opt} -debug-counter=instcombine-visit=0-999 -print-debug-counter-queries 2>&1");
    let visits = run(&project, &queries).matches("DebugCounter ").count();
    let ranges = ["9999".to_owned(), "0".to_owned()]
        .into_iter()
        .chain((1..visits).map(|it| format!("0-{it}")));
    let states = ranges.map(|range| {
        run(
            &project,
            &format!("{opt} -debug-counter=instcombine-visit={range}"),
        )
    });
    let input = run(&project, "cat score.ll");
    let expected = changes("llvm", "define ", std::iter::once(input).chain(states));
    assert_eq!(meanings("llvm", "define ", &steps), expected);
    assert!(steps.len() >= 4 && steps.len() * 5 <= visits);
    let runs = zoomed.rewrites.compiler_runs();
    assert!(runs * 2 <= visits + 1, "{runs} runs for {visits} visits");

    // Each step is a whole module for LLVM's own tools.
    for (step, (_, text)) in (1..).zip(&steps) {
        let module = zoomed
            .rewrites
            .module(&mut zoomed.log, At { pass_run, step }, &NEVER)
            .unwrap();
        std::fs::write(project.path().join("step.ll"), module).unwrap();
        let verified = run(&project, "opt-22 -S -passes=verify step.ll");
        assert_eq!(
            meaning("llvm", &function(&verified, "define ")),
            meaning("llvm", &function(text, "define "))
        );
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_pass_that_runs_alone_has_the_states_of_the_whole_compile() {
    let stores = "int s = 0; out[0] = 1; out[1] = 2; out[2] = *a; out[0] = k; out[1] = k;";
    let source = SCORE
        .replace("int k)", "int k, int *restrict out)")
        .replace("int s = 0;", stores);
    let project = Project::new(&[("score.c", &source)]);
    let mut zoomed = Zoomed::new(project.compile("clang-22 -O2 -c score.c"), "score");
    for pass in ["InstCombine", "DSE"] {
        let pass_run = zoomed.search(pass);
        let steps = zoomed.steps(pass_run);
        assert!(steps.len() > 1, "{pass}");
        for (step, (_, text)) in (1..).zip(&steps) {
            let module = zoomed
                .rewrites
                .module(&mut zoomed.log, At { pass_run, step }, &NEVER)
                .unwrap();
            let [real, shown] =
                [&module, text].map(|text| meaning("llvm", &function(text, " @score(")));
            assert_eq!(real, shown, "step {step} of {pass}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 19"]
fn a_compiler_that_ignores_counters_keeps_its_inferred_steps() {
    let project = Project::new(&[("score.c", SCORE)]);
    let mut zoomed = Zoomed::new(project.compile("clang-19 -O2 -c score.c"), "score");
    let pass_run = zoomed.search("InstCombine");
    assert!(
        zoomed
            .rewrites
            .why_inferred(pass_run)
            .unwrap()
            .contains("LLVM 22")
    );
    assert_eq!(zoomed.log.pass_run(pass_run).origin, Origin::Inferred);
    assert_eq!(zoomed.rewrites.compiler_runs(), 0);
}

#[test]
#[ignore = "needs LLVM 22"]
fn vetoes_of_a_rewrite_a_pass_run_and_a_pass() {
    let project = score_before_instcombine();
    let mut zoomed = Zoomed::new(
        project.compile("opt-22 -passes=instcombine,invalidate<all>,instcombine score.ll"),
        "score",
    );
    let pass_run = zoomed.search("InstCombine");
    let steps = zoomed.steps(pass_run);
    let step = 1 + steps
        .iter()
        .position(|(_, text)| text.contains("shl "))
        .unwrap();
    let veto = zoomed
        .rewrites
        .veto_step(&zoomed.log, At { pass_run, step }, &NEVER)
        .unwrap();
    let mut without = zoomed.vetoed(veto.clone());
    let fewer = without.search("InstCombine");
    assert!(
        without
            .steps(fewer)
            .iter()
            .all(|(_, text)| !text.contains("shl "))
    );
    assert!(
        without.final_code().contains("shl "),
        "the second run still makes it"
    );

    let mut all = 0..without.log.pass_run_count();
    let second = all
        .rfind(|&it| without.log.pass_run(it).pass == "InstCombinePass")
        .unwrap();
    let run = without
        .rewrites
        .veto_step(
            &without.log,
            At {
                pass_run: second,
                step: 0,
            },
            &NEVER,
        )
        .unwrap();
    assert_eq!(run.to_string(), "run 2 of InstCombinePass on score");
    let code = without.vetoed(run).final_code();
    assert!(!code.contains("shl ") && code.contains(", -4"), "{code}");

    let pass = zoomed
        .rewrites
        .veto_named(&mut zoomed.log, "instcombine", &NEVER)
        .unwrap();
    assert!(!zoomed.vetoed(pass.clone()).final_code().contains(", -4"));
    assert_eq!(without.compilation.vetoes().clone().add(pass), [veto]);
}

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
#[ignore = "needs LLVM 22"]
fn the_counters_of_rarer_passes_part_their_rewrites() {
    let project = Project::new(&[("x.ll", include_str!("samples/counters.ll"))]);
    for (line, pass, function, sign) in [
        (
            "opt-22 -passes=slp-vectorizer",
            "SLP",
            "pairs",
            "store <2 x",
        ),
        (
            "opt-22 -passes=slsr",
            "StraightLine",
            "multiples",
            "= add i32 %m",
        ),
        (
            "opt-22 -passes=partially-inline-libcalls",
            "Partially",
            "roots",
            "fcmp",
        ),
        ("llc-22 -O2", "partially-inline-libcalls", "roots", "fcmp"),
    ] {
        let mut zoomed = Zoomed::new(project.compile(&format!("{line} x.ll")), function);
        let pass_run = zoomed.search(pass);
        let steps = zoomed.steps(pass_run);
        let made = steps.iter().map(|(_, text)| text.matches(sign).count());
        assert_eq!(Vec::from_iter(made), [1, 2], "{line}: {steps:?}");
    }
}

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
        let mention = zoomed
            .rewrites
            .veto_step(&zoomed.log, At { pass_run, step: 0 }, &NEVER)
            .unwrap();
        let mut vetoes = Vetoes::default();
        vetoes.add(mention);
        zoomed.compilation = zoomed.compilation.with_vetoes(vetoes);
        assert!(zoomed.final_code().contains("subi"));
    }
}

#[test]
#[ignore = "needs MLIR 22"]
fn a_conversions_inferred_steps_have_their_patterns_names() {
    let project = Project::new(&[("x.mlir", include_str!("samples/lowering.mlir"))]);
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
#[ignore = "needs LLVM 22"]
fn a_machine_pass_is_stopped_by_compiling_again() {
    let divide = "unsigned NAME(unsigned long a, unsigned long b) { return a / b + a % b; }\n";
    let source = divide.replace("NAME", "earlier") + &divide.replace("NAME", "f");
    let project = Project::new(&[("f.c", &source)]);
    let mut zoomed = Zoomed::new(
        project.compile("clang-22 --target=x86_64-linux-gnu -O2 -c f.c"),
        "f",
    );
    let pass_run = zoomed.search("machine-cp");
    let step = zoomed.steps(pass_run).len();
    let veto = zoomed
        .rewrites
        .veto_step(&zoomed.log, At { pass_run, step }, &NEVER)
        .unwrap();
    let without = zoomed.vetoed(veto);
    assert_ne!(
        without.log.texts(pass_run).unwrap()[1]
            .matches("$rax")
            .count(),
        zoomed.log.texts(pass_run).unwrap()[1]
            .matches("$rax")
            .count()
    );
}

#[test]
#[ignore = "needs Swift"]
fn sub_passes_of_swift_are_steps() {
    let source = "public func f(_ a: Int, _ b: Bool) -> Int { let t = (a, !(!b)); return t.1 ? t.0 &+ 0 : a &* 1 }\n";
    let project = Project::new(&[("f.swift", source)]);
    let mut zoomed = Zoomed::new(
        project.compile("swiftc -O -parse-as-library -c f.swift"),
        "f(",
    );
    let pass_run = zoomed.search("SILCombine");
    assert!(!zoomed.steps(pass_run).is_empty());
}

#[test]
fn rustc_shows_and_skips_single_rewrites() {
    let source =
        "#[no_mangle] pub fn f(a: u32, b: u32) -> u32 { a.wrapping_mul(8) ^ (b / 4) ^ (b % 16) }\n";
    let project = Project::new(&[("f.rs", source)]);
    let mut zoomed = Zoomed::new(project.compile("rustc -O --crate-type=lib f.rs"), "f");
    let pass_run = zoomed.search("InstCombine");
    let steps = zoomed.steps(pass_run);
    let cheap = |text: &str| {
        ["shl ", "lshr ", "and "]
            .iter()
            .filter(|it| text.contains(*it))
            .count()
    };
    let mut progress: Vec<usize> = steps.iter().map(|(_, text)| cheap(text)).collect();
    progress.dedup();
    assert_eq!(progress, [1, 2, 3], "{steps:?}");

    let veto = zoomed
        .rewrites
        .veto_step(&zoomed.log, At { pass_run, step: 1 }, &NEVER)
        .unwrap();
    let mut without = zoomed.vetoed(veto);
    let pass_run = without.search("InstCombine");
    let steps = without.steps(pass_run);
    assert!(
        steps.iter().all(|(_, text)| text.contains("mul ")),
        "{steps:?}"
    );
}
