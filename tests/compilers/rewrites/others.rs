//! rustc and swiftc.

use super::*;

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

    let veto = zoomed.veto(pass_run, 1);
    let mut without = zoomed.vetoed(veto);
    let pass_run = without.search("InstCombine");
    let steps = without.steps(pass_run);
    assert!(
        steps.iter().all(|(_, text)| text.contains("mul ")),
        "{steps:?}"
    );
}

#[test]
#[ignore = "needs Swift"]
fn sub_passes_of_swift_are_steps_with_modules_and_vetoes() {
    let source = "public func NAME(_ a: Int, _ b: Bool) -> Int { let t = (a, !(!b)); return t.1 ? t.0 &+ 0 : a &* 1 }\n";
    let project = Project::new(&[(
        "f.swift",
        &(source.replace("NAME", "f") + &source.replace("NAME", "other")),
    )]);
    let mut zoomed = Zoomed::new(
        project.compile("swiftc -O -parse-as-library -c f.swift"),
        "f(",
    );
    let pass_run = zoomed.search("SILCombine");
    assert!(!zoomed.steps(pass_run).is_empty());

    std::fs::write(project.path().join("step.sil"), zoomed.module(pass_run, 1)).unwrap();
    assert!(run(&project, "sil-opt -module-name f step.sil").contains("5other"));

    let veto = zoomed.veto(pass_run, 1);
    assert_eq!(veto.to_string(), "every run of SILCombine on f(_:_:)");
    let without = zoomed.vetoed(veto).compilation;
    let has_combined = |function| {
        let log = Zoomed::new(without.clone(), function).log;
        (0..log.pass_run_count()).any(|it| log.pass_run(it).pass == "SILCombine")
    };
    assert_eq!(["f(", "other"].map(has_combined), [false, true]);

    let wider = zoomed
        .rewrites
        .veto_named(&mut zoomed.log, "SimplifyCFG", &NEVER)
        .unwrap();
    assert!(
        wider.to_string().contains(" and JumpThreadSimplifyCFG"),
        "{wider}"
    );
}
