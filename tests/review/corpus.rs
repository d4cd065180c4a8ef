//! Real compilers' output.

use super::{objects, run};
use crate::common::corpus;
use serde_json::json;

fn path(name: &str) -> String {
    corpus(name).to_str().unwrap().to_owned()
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
