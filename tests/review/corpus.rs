//! Real compilers' output.

use super::{objects, run};
use crate::common::{self, corpus, corpus_files, read};
use irstep::analysis::Programs;
use irstep::session::Request;
use irstep::text::Source;
use serde_json::json;
use std::path::Path;

fn path(name: &str) -> String {
    corpus(name).to_str().unwrap().to_owned()
}

/// A file, with its closing calls marked if it has any.
fn source(path: &str) -> Source {
    let marked = path.replace(".flambda", ".marked.flambda");
    Source::new(
        path,
        &read(if Path::new(&marked).exists() {
            &marked
        } else {
            path
        }),
    )
}

#[test]
#[ignore = "needs the corpus"]
fn no_output_differs_from_the_real_compilers() {
    for (folder, dialect, pipeline, pairs) in [
        (
            "flambda/lift-lets",
            "flambda",
            "lift-lets:closures=constant",
            45,
        ),
        ("flambda/lift-lets-all-closures", "flambda", "lift-lets", 6),
        ("ksc/opt-lets/head", "ks-2021", "opt-lets", 123),
        ("ksc/opt-lets/seed", "ks-2019", "opt-lets", 70),
        ("sil/address-lowering", "sil", "address-lowering", 257),
    ] {
        let inputs = corpus_files(
            folder,
            &format!(".in.{}", dialect.split('-').next().unwrap()),
        );
        assert_eq!(inputs.len(), pairs);
        let dialect = irstep::dialects::named(dialect).ok();
        let request = Request {
            dialect,
            pipeline: Some(pipeline.into()),
            ..Request::default()
        };
        for input in inputs.iter().map(|input| input.to_str().unwrap()) {
            let ours = Source::new(
                "ours",
                &common::result(&mut request.load(&source(input)).unwrap()),
            );
            let real = source(&input.replace(".in.", ".out."));
            assert_eq!(
                Programs::read([ours.into(), real.into()], dialect)
                    .unwrap()
                    .edits()
                    .unwrap()
                    .len(),
                0,
                "{input}"
            );
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_real_compiler_changed_the_result_of_float_capture() {
    for era in ["head", "seed"] {
        let [before, after] = ["in", "real"]
            .map(|side| path(&format!("ksc/upstream-bugs/{era}/float-capture.{side}.ks")));
        let (code, text) = run(&["diff", "--check", &before, &after], "");
        assert!(
            code == 1 && text.contains("the result differs") && text.contains("arguments"),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs the corpus"]
fn pairs_of_logs_diverge_where_they_are_known_to() {
    let first = |old: &str, new: &str| {
        let found = objects(&[
            "review",
            &path(&format!("logs/{old}.log")),
            &path(&format!("logs/{new}.log")),
        ]);
        found.first().map(|found| {
            json!([
                found["function"],
                found["new"]["pass"],
                found["new"]["dump"]
            ])
        })
    };
    assert_eq!(
        first("pair/base", "pair/variant"),
        Some(json!(["dot", "LICMPass", 14]))
    );
    assert_eq!(
        first("pair/o2-base", "pair/o2-variant"),
        Some(json!(["scale", "LoopUnrollPass", 269]))
    );
    assert_eq!(
        first("llvm/after-all-named", "llvm/after-all-numbered"),
        None
    );
}
