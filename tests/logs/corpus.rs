//! The logs of real compilers.

use super::AsLog;
use super::{Edit, changed, edits, log, open};
use crate::common::{corpus, corpus_files, irstep, read};
use irstep::ir::ChangeKind::{self, Moved, Removed, Replaced};

fn edits_of(log: &str) -> Vec<Edit> {
    edits(&mut *open(corpus("logs").join(log)))
}

#[test]
#[ignore = "needs the corpus"]
fn every_log_gives_its_counts_and_is_read_whole() {
    for row in read(corpus("logs/expected.tsv")).lines().skip(1) {
        let path = row.split('\t').next().unwrap();
        let mut log = open(corpus("logs").join(path));
        let summary = log.as_log().summary();
        let (count, names) = (summary.functions.len(), summary.functions.join(","));
        assert_eq!(
            format!(
                "{path}\t{}\t{count}\t{}\t{names}",
                summary.dumps, summary.notices
            ),
            row
        );
        edits(&mut *log);
        let expected = match path {
            "llvm/truncated.log" => {
                Some("1 dump of scale is left out (dump 26: the log is cut short there)".to_owned())
            }
            _ => None,
        };
        assert_eq!(log.warning(), expected, "{path}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_log_that_ends_at_any_line_gives_the_steps_before_that() {
    let logs = [
        "logs/llvm/after-all-named.log",
        "logs/llvm/changed.log",
        "logs/mlir/after-all.log",
        "sil/dumps/wrap.print-around.log",
    ];
    let mut random = fastrand::Rng::with_seed(11);
    for path in logs {
        let text = read(corpus(path));
        let expected = edits(&mut *log(&text));
        for _ in 0..40 {
            let length = text[..text.floor_char_boundary(random.usize(text.len() / 2..text.len()))]
                .rfind('\n')
                .unwrap()
                + 1;
            let found = edits(&mut *log(&text[..length]));
            assert!(
                expected.starts_with(&found),
                "{path} cut at {length}: {:?}",
                found.last()
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn named_and_numbered_values_are_changed_by_the_same_passes() {
    let [mut named, mut numbered] =
        ["named", "numbered"].map(|form| open(corpus(&format!("logs/llvm/after-all-{form}.log"))));
    assert_eq!(changed(&mut *named), changed(&mut *numbered));
}

#[test]
#[ignore = "needs the corpus"]
fn the_known_edits_are_found() {
    let has = |edits: &[Edit], run: usize, pass: &str, kind: ChangeKind, text: &str| {
        edits.iter().any(|edit| {
            (edit.run, &*edit.pass, edit.kind) == (run, pass, kind) && edit.text.contains(text)
        })
    };
    for log in ["llvm/after-all-named.log", "llvm/after-all-numbered.log"] {
        let edits = edits_of(log);
        assert!(has(&edits, 67, "InlinerPass", Replaced, "mul nsw"), "{log}");
        assert!(has(&edits, 70, "EarlyCSEPass", Removed, "mul nsw"), "{log}");
        assert!(has(&edits, 82, "LICMPass", Moved, "mul nsw"), "{log}");
        assert!(
            has(&edits, 127, "LoopDeletionPass", Removed, "br i1 false"),
            "{log}"
        );
        assert!(
            has(&edits, 142, "(unattributed)", Removed, "@square"),
            "{log}"
        );
        assert!(
            edits
                .iter()
                .all(|edit| edit.pass != "DeadArgumentEliminationPass"),
            "{log}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn blame_gives_the_known_answers() {
    let questions = [
        (
            "llvm/after-all-named.log",
            "scale",
            "mul nsw i32 %a, %a",
            "InlinerPass",
            "",
        ),
        (
            "llvm/after-all-named.log",
            "scale",
            "mul nsw i32 %a, %a",
            "EarlyCSEPass",
            "removed",
        ),
        (
            "llvm/after-all-named.log",
            "scale",
            "mul nsw i32 %a, %a",
            "LICMPass",
            "moved",
        ),
        (
            "llvm/after-all-numbered.log",
            "scale",
            "mul nsw i32 %3, %3",
            "LICMPass",
            "moved",
        ),
        (
            "llvm/after-all-named.log",
            "spin",
            "br i1 false",
            "LoopDeletionPass",
            "removed",
        ),
        (
            "llvm/changed.log",
            "scale",
            "store i32 0, ptr %arrayidx",
            "DSEPass",
            "removed",
        ),
        (
            "mlir/after-all.log",
            "scale",
            "arith.muli %arg1, %arg2",
            "LoopInvariantCodeMotion",
            "moved",
        ),
        ("mir/total", "total", "weight(", "Inline", ""),
        ("mir/total", "total", "PtrMetadata", "GVN", ""),
    ];
    for (log, function, text, pass, kind) in questions {
        let path = corpus("logs").join(log);
        let output = irstep(
            &[
                "blame",
                path.to_str().unwrap(),
                text,
                "-f",
                function,
                "--format",
                "json",
            ],
            "",
        );
        let answers = |line: &str| {
            line.contains(&format!("\"pass\":\"{pass}\""))
                && line.contains(&format!("\"kind\":\"{kind}"))
        };
        assert!(
            output.out.lines().any(answers),
            "{log}: {text}\n{}{}",
            output.out,
            output.err
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn swift_and_ocaml_logs_are_read_whole_and_zoom_agrees() {
    let mut zoomed = 0;
    for path in [
        corpus_files("sil/dumps", ".log"),
        corpus_files("flambda/dumps", ".log"),
    ]
    .concat()
    {
        let mut log = open(&path);
        assert!(!edits(&mut *log).is_empty(), "{}", path.display());
        assert_eq!(log.warning(), None, "{}", path.display());
        for pass_run in 0..log.pass_run_count() {
            let pass = log.pass_run(pass_run).pass.to_owned();
            if pass == "AddressLowering" || pass.starts_with("lift_lets") {
                let (_, verdict) = log.as_log().zoom(pass_run).unwrap();
                assert!(
                    verdict.contains("agrees"),
                    "{} at {pass}: {verdict}",
                    path.display()
                );
                zoomed += 1;
            } else {
                assert!(log.as_log().zoom(pass_run).is_err());
            }
        }
    }
    assert!(zoomed > 12, "{zoomed}");
}

#[test]
#[ignore = "needs swiftc"]
fn zoom_agrees_where_only_the_next_dump_shows_a_type() {
    let around = "-enable-sil-opaque-values -emit-sil -o /dev/null -Xllvm -sil-print-around=address-lowering";
    let mut borrowed = 0;
    for module in ["bounds", "shop"] {
        let log = log(&crate::sil::swiftc::compile(module, around)[1]);
        for pass_run in 0..log.pass_run_count() {
            if log.pass_run(pass_run).pass == "AddressLowering" {
                let (_, verdict) = log.as_log().zoom(pass_run).unwrap();
                assert!(verdict.contains("agrees"), "{module}: {verdict}");
                borrowed += usize::from(verdict.contains("comes from that dump"));
            }
        }
    }
    assert!((1..20).contains(&borrowed), "{borrowed}");
}
