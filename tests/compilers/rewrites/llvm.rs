//! LLVM's debug counters.

use super::*;

/// The meanings of a function's states as InstCombine is stopped at each count in turn, and how many counts there are.
fn instcombine_the_slow_way(project: &Project, file: &str, start: &str) -> (Vec<u64>, usize) {
    let opt = format!("opt-22 -S -passes='instcombine<no-verify-fixpoint>' {file}");
    let queries =
        format!("{opt} -debug-counter=instcombine-visit=0-999 -print-debug-counter-queries 2>&1");
    let visits = run(project, &queries).matches("DebugCounter ").count();
    let ranges = ["9999".to_owned(), "0".to_owned()]
        .into_iter()
        .chain((1..visits).map(|it| format!("0-{it}")));
    let states = ranges.map(|range| {
        run(
            project,
            &format!("{opt} -debug-counter=instcombine-visit={range}"),
        )
    });
    let input = run(project, &format!("opt-22 -S {file}"));
    (
        changes("llvm", start, std::iter::once(input).chain(states)),
        visits + 1,
    )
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

    let (expected, counts) = instcombine_the_slow_way(&project, "score.ll", "define ");
    assert_eq!(meanings("llvm", "define ", &steps), expected);
    assert!(steps.len() >= 4 && steps.len() * 5 <= counts);
    let runs = zoomed.rewrites.compiler_runs();
    assert!(runs * 4 <= counts, "{runs} runs for {counts} counts");

    // Each step is a whole module for LLVM's own tools.
    for (step, (_, text)) in (1..).zip(&steps) {
        let module = zoomed.module(pass_run, step);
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
            let module = zoomed.module(pass_run, step);
            let [real, shown] =
                [&module, text].map(|text| meaning("llvm", &function(text, " @score(")));
            assert_eq!(real, shown, "step {step} of {pass}");
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn a_flag_that_the_compiler_infers_is_not_folded_away() {
    let source =
        "define i32 @f(i8 %a) {\n  %x = zext i8 %a to i32\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n";
    let words = ["log", "-p=instcombine", "--compiler=opt-22"];
    let project = Project::new(&[("x.ll", source)]);
    let file = project.path().join("x.ll");
    let log = crate::common::irstep(&[&words[..], &[file.to_str().unwrap()]].concat(), "").out;
    assert!(log.contains("%y gains nuw nsw."), "{log}");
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
fn the_counters_of_rarer_passes_part_their_rewrites() {
    let project = Project::new(&[("x.ll", include_str!("../samples/counters.ll"))]);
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
    let steps = zoomed.steps(pass_run);
    let step = steps.len();
    for (step, (_, text)) in (1..).zip(&steps) {
        std::fs::write(
            project.path().join("step.mir"),
            zoomed.module(pass_run, step),
        )
        .unwrap();
        let module = run(&project, "llc-22 -run-pass=none step.mir -o -");
        let own = module.rsplit("\nbody:").next().unwrap();
        assert!(module.contains("earlier"));
        assert_eq!(
            own.matches("COPY").count(),
            text.matches("COPY").count(),
            "{own}{text}"
        );
    }
    let veto = zoomed.veto(pass_run, step);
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
    let veto = zoomed.veto(pass_run, step);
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
    let run = without.veto(second, 0);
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
fn copies_of_a_function_in_one_run_have_the_states_of_the_function() {
    let project = Project::new(&[("x.ll", include_str!("../samples/copies.ll"))]);
    // The last adds a string to the module, so its copies would differ and each count takes a run.
    for (function, most_runs) in [("a b", 8), ("shrinks", 8), ("prints", usize::MAX)] {
        let mut zoomed = Zoomed::new(project.compile("opt-22 -passes=instcombine x.ll"), function);
        let pass_run = zoomed.search("InstCombine");
        let start = format!(" @{}(", function.replace("a b", "\"a b\""));
        let (expected, _) = instcombine_the_slow_way(&project, "x.ll", &start);
        assert!(expected.len() > 1, "{function}");
        assert_eq!(
            meanings("llvm", &start, &zoomed.steps(pass_run)),
            expected,
            "{function}"
        );
        assert!(zoomed.rewrites.compiler_runs() <= most_runs, "{function}");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_dag_combiners_steps_lead_from_plain_selection_to_the_dump() {
    let divide = "define i32 @d(i32 %x) {\n  %r = udiv i32 %x, 7\n  ret i32 %r\n}\n";
    let project = Project::new(&[("x.ll", divide)]);
    let mut zoomed = Zoomed::new(project.compile("llc-22 -mtriple=x86_64 -O2 x.ll"), "d");
    let mut all = 0..zoomed.log.pass_run_count();
    let pass_run = all
        .find(|&it| zoomed.log.pass_run(it).is_translation)
        .unwrap();
    zoomed
        .rewrites
        .finish(&mut zoomed.log, pass_run, &NEVER)
        .unwrap();
    let steps = zoomed.steps(pass_run);
    assert!(steps.last().unwrap().1.contains("IMUL"), "{steps:?}");
    assert!(zoomed.module(pass_run, 0).contains("DIV32r"));
    assert!(zoomed.module(pass_run, 1).contains("613566757"));
}
