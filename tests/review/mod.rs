//! `irstep diff` and `irstep review`.

mod compilers;
mod corpus;
mod diff;
mod logs;
mod patch;
mod runs;

use crate::common;
use serde_json::Value;

/// The exit code and the output of a command that has nothing to complain of.
fn run(args: &[&str], stdin: &str) -> (i32, String) {
    let output = common::irstep(args, stdin);
    assert!(
        output.err.lines().all(|line| line.starts_with("note: ")),
        "{args:?}: {}",
        output.err
    );
    (output.code, output.out)
}

fn objects(args: &[&str]) -> Vec<Value> {
    let (_, text) = run(&[args, &["--format", "json"]].concat(), "");
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Files in a folder of their own.
struct Files(tempfile::TempDir);

impl Files {
    fn new() -> Files {
        Files(tempfile::tempdir().unwrap())
    }

    fn add(&self, name: &str, text: &str) -> String {
        let path = self.0.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }

    fn folder(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}
