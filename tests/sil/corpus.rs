//! The real compiler's input and output.

use super::{AT_USE, LOWER, assert_same_meaning, faults, first_broken_step, parse, reprint};
use crate::common::{self, assert_same_ir, corpus_files, irstep, read};
use irstep::ir::Stage;
use std::path::Path;

fn name(path: &Path) -> &str {
    path.file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .split('.')
        .next()
        .unwrap()
}

fn expected(name: &str) -> String {
    read(common::corpus(&format!(
        "sil/address-lowering/{name}.out.sil"
    )))
}

fn case(name: &str, actual: String, expected: String) -> (String, [String; 3]) {
    (name.to_owned(), [String::new(), actual, expected])
}

#[test]
#[ignore = "needs the corpus"]
fn lowering_gives_the_compilers_output_and_every_step_verifies() {
    let mut cases = Vec::new();
    for path in corpus_files("sil/address-lowering", ".in.sil") {
        let mut trace = common::trace(&read(&path), LOWER);
        assert_eq!(first_broken_step(&mut trace), None, "{path:?}");
        let (actual, expected) = (common::result(&mut trace), expected(name(&path)));
        assert_same_meaning(name(&path), &actual, &expected);
        cases.push(case(name(&path), actual, expected));
    }
    assert_eq!(cases.len(), 257);
    assert_same_ir("sil", &cases);
}

#[test]
#[ignore = "needs the corpus"]
fn input_without_operand_types_gives_the_same_output_without_them() {
    let files = corpus_files("sil/untyped", ".in.sil");
    assert_eq!(files.len(), 9);
    for path in files {
        let actual = common::result(&mut common::trace(&read(&path), LOWER));
        assert_same_meaning(name(&path), &actual, &expected(name(&path)));
        let mut returns = actual
            .lines()
            .filter(|line| line.contains("copy_addr") || line.contains("return "));
        assert!(returns.all(|line| !line.contains(" : $")), "{actual}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_large_file_gives_the_compilers_output() {
    let large = |side| {
        read(common::corpus(&format!(
            "large/own-50k-instructions.{side}.sil.zst"
        )))
    };
    let mut trace = common::trace(&large("in"), LOWER);
    assert_eq!(faults(trace.ir(), Stage::Input), [""; 0]);
    assert_same_ir(
        "sil",
        &[case("large", common::result(&mut trace), large("out"))],
    );
}

#[test]
#[ignore = "needs the corpus"]
fn projecting_at_the_use_breaks_exactly_the_marked_cases() {
    let index = read(common::corpus("sil/address-lowering/index.tsv"));
    let rows = index
        .lines()
        .skip(1)
        .map(|row| row.split('\t').collect::<Vec<_>>())
        .filter(|row| row[1] == "1");
    for row in rows {
        let path = common::corpus(&format!("sil/address-lowering/{}.in.sil", row[0]));
        let check = irstep(&["check", path.to_str().unwrap(), "-p", AT_USE], "");
        assert_eq!(
            check.code,
            i32::from(row[3] == "breaks"),
            "{}: {}{}",
            row[0],
            check.out,
            check.err
        );
        if let Some((_, faults)) = first_broken_step(&mut common::trace(&read(&path), AT_USE)) {
            assert!(
                faults[0].contains("_addr in")
                    && faults[0].contains("does not dominate its use by"),
                "{faults:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_compilers_wrong_outputs_are_rejected_and_ours_are_valid() {
    for path in corpus_files("sil/known-bad", ".in.sil") {
        let path = path.to_str().unwrap();
        assert_eq!(
            irstep(&["check", &path.replace(".in.", ".out."), "-p", "none"], "").code,
            1,
            "{path}"
        );
        assert_eq!(
            first_broken_step(&mut common::trace(&read(path), LOWER)),
            None,
            "{path}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_module_verifies_and_round_trips() {
    let mut cases = Vec::new();
    for path in [
        corpus_files("sil/parse", ".sil"),
        corpus_files("sil/sese", ".sil"),
        corpus_files("sil/address-lowering", ".sil"),
    ]
    .concat()
    {
        let (text, label) = (read(&path), path.to_str().unwrap());
        assert_eq!(faults(&parse(&text), Stage::Input), [""; 0], "{label}");
        let printed = reprint(&text);
        assert_eq!(reprint(&printed), printed, "{label}");
        assert_same_meaning(label, &printed, &text);
        // The judge knows neither block comments nor instructions over several lines.
        if !label.ends_with("loose.sil") {
            cases.push(case(label, printed, text));
        }
    }
    assert_same_ir("sil", &cases);
    let loose = |name| read(common::corpus(&format!("sil/parse/{name}.sil")));
    assert_same_meaning("loose", &loose("loose"), &loose("loose.printed"));
}

#[test]
#[ignore = "needs the corpus"]
fn code_that_is_lowered_already_is_left_alone() {
    for path in [
        corpus_files("sil/parse", ".sil"),
        corpus_files("sil/address-lowering", ".out.sil"),
    ]
    .concat()
    {
        // An unused yield has the same text before and after.
        if !["loose", "public-testBeginApply1DeadYield"].contains(&name(&path)) {
            let trace = common::trace(&read(&path), LOWER);
            assert_eq!(
                (common::steps(&trace), super::declined(&trace)),
                (vec![], vec![]),
                "{path:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_dump_without_declarations_gives_the_compilers_next_dump() {
    let log = read(common::corpus("sil/dumps/wrap.print-around.log"));
    let dump = |text: &str| {
        text.lines()
            .skip(1)
            .take_while(|line| !line.starts_with("  Run ") && !line.starts_with("Start "))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let dumps: Vec<String> = log.split("*** SIL module").skip(1).map(dump).collect();
    assert_same_ir(
        "sil",
        &[case(
            "wrap",
            common::result(&mut common::trace(&dumps[0], LOWER)),
            dumps[1].clone(),
        )],
    );
}
