//! Against the output of the real ksc.

use super::{NEW, OLD, call, request, run, trace};
use crate::common::{self, assert_same_ir, assert_sound, corpus, corpus_files, read};
use irstep::dialects;
use irstep::ir::End;
use irstep::text::Source;
use std::path::Path;

const ERAS: [(&str, &str); 2] = [("seed", OLD), ("head", NEW)];

fn sibling(input: &Path, ending: &str) -> String {
    read(input.to_str().unwrap().replace(".in.ks", ending))
}

/// Compares the result for each input whose name starts so with its sibling, and says how many there were.
fn compare(folder: &str, start: &str, pipeline: &str, ending: &str) -> usize {
    let mut compared = 0;
    for (era_folder, era) in ERAS {
        let inputs = corpus_files(&format!("ksc/{folder}/{era_folder}"), ".in.ks");
        let inputs = inputs.iter().filter(|path| {
            path.file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .starts_with(start)
        });
        let case = |path: &Path| {
            let mut trace = trace(era, &read(path), pipeline);
            if trace.len() < 200 {
                assert_sound(&mut trace);
            }
            (
                path.display().to_string(),
                [
                    String::new(),
                    common::result(&mut trace),
                    sibling(path, ending),
                ],
            )
        };
        let cases: Vec<_> = inputs.map(|path| case(path)).collect();
        assert_same_ir(era, &cases);
        compared += cases.len();
    }
    compared
}

#[test]
#[ignore = "needs the corpus"]
fn every_pair_gives_the_output_of_ksc() {
    assert_eq!(compare("opt-lets", "", "opt-lets", ".out.ks"), 193);
}

#[test]
#[ignore = "needs the corpus"]
fn every_upstream_bug_gives_the_right_result() {
    assert_eq!(compare("upstream-bugs", "", "opt-lets", ".right.ks"), 25);
}

#[test]
#[ignore = "needs the corpus"]
fn counting_first_gives_the_real_undercounts() {
    assert_eq!(
        compare(
            "upstream-bugs",
            "undercount",
            "opt-lets:counting=first",
            ".real.ks"
        ),
        5
    );
}

#[test]
#[ignore = "needs the corpus"]
fn every_file_round_trips() {
    for (folder, era) in ERAS {
        for path in ["parse", "opt-lets"]
            .iter()
            .flat_map(|part| corpus_files(&format!("ksc/{part}/{folder}"), ".ks"))
        {
            // Some are ill-formed, which reading allows.
            let reprint = |text: &str| {
                common::result(
                    &mut request(era, "none")
                        .read(&Source::new("test", text))
                        .unwrap(),
                )
            };
            let printed = reprint(&read(&path));
            Source::new(path.to_str().unwrap(), &read(&path))
                .parse(None)
                .unwrap();
            assert_eq!(reprint(&printed), printed, "{}", path.display());
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_era_that_is_told_from_the_content_gives_the_same_result() {
    for (folder, era) in ERAS {
        for path in corpus_files(&format!("ksc/opt-lets/{folder}"), ".in.ks") {
            let text = read(&path);
            let told = dialects::recognise(&text).unwrap().0.name();
            assert_eq!(
                run(told, &text, "opt-lets"),
                run(era, &text, "opt-lets"),
                "{}",
                path.display()
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_pair_keeps_its_values() {
    let mut returned = 0;
    for (folder, era) in ERAS {
        for path in corpus_files(&format!("ksc/opt-lets/{folder}"), ".in.ks") {
            let mut trace = trace(era, &read(&path), "opt-lets");
            let (dialect, span) = (trace.dialect(), trace.span(0, trace.len()));
            for trial in dialect.interpreter().unwrap().test_inputs(span.before) {
                let [before, after] = [span.before, span.after].map(|ir| {
                    dialect
                        .interpreter()
                        .unwrap()
                        .eval(ir, &trial, 200_000)
                        .unwrap()
                });
                assert!(
                    !matches!(before.end, End::Fault(_)),
                    "{} {trial:?} {}",
                    path.display(),
                    before.end
                );
                if after.end.is_conclusive() {
                    assert_eq!(
                        dialect.interpreter().unwrap().mismatch(&before, &after),
                        None,
                        "{} {trial:?}",
                        path.display()
                    );
                    returned += usize::from(matches!(before.end, End::Value(_)));
                }
            }
        }
    }
    assert!(returned > 2000, "only {returned} runs returned");
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_capture_changes_the_value() {
    for (folder, era) in ERAS {
        let value = |ending| {
            let text = read(corpus(&format!(
                "ksc/upstream-bugs/{folder}/float-capture.{ending}.ks"
            )));
            call(&trace(era, &text, "none"), "f", &["2.0"])
                .unwrap()
                .end
                .to_string()
        };
        assert_eq!(
            [value("in"), value("real")],
            ["returns 45.0", "returns 72.0"]
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn two_hundred_thousand_lets_give_the_output_of_ksc() {
    let [input, expected] =
        ["in", "out"].map(|side| read(corpus(&format!("large/own-200k-lets.{side}.ks.zst"))));
    let mut trace = trace(NEW, &input, "opt-lets");
    let bytes = trace.journal().bytes() / trace.len();
    assert!(bytes <= 300, "the journal takes {bytes} bytes a step");
    assert_same_ir(
        NEW,
        &[(
            "own-200k-lets".into(),
            [String::new(), common::result(&mut trace), expected],
        )],
    );
}
