//! LLVM IR, machine IR, MLIR, MIR and assembly.

mod locations;
mod meaning;
mod mutants;
mod reading;
mod references;
mod tools;

use crate::common::irstep;

/// A text with some words replaced, each of which must be in it.
fn replaced(text: &str, replacements: &[(&str, &str)]) -> String {
    replacements
        .iter()
        .fold(text.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        })
}

/// Whether `irstep diff`, with these options, finds that two texts differ.
fn differ_with(options: &[&str], old: &str, new: &str) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, old).unwrap();
    let output = irstep(
        &[&["diff", file.path().to_str().unwrap(), "-"], options].concat(),
        new,
    );
    assert!(output.code < 2, "{}\n{new}", output.err);
    output.code == 1
}

fn differ(old: &str, new: &str) -> bool {
    differ_with(&[], old, new)
}

/// Whether these replacements make another program of a text.
fn changes(text: &str, replacements: &[(&str, &str)]) -> bool {
    differ(text, &replaced(text, replacements))
}

/// What `irstep run` prints for a text.
fn printed(text: &str) -> String {
    let output = irstep(&["run", "-"], text);
    assert_eq!(output.code, 0, "{}", output.err);
    output.out
}

/// A field of what `irstep dom` says of each function.
fn graphs(text: &str, field: &str) -> Vec<serde_json::Value> {
    let output = irstep(&["dom", "-", "--format", "json"], text);
    assert_eq!(output.code, 0, "{}", output.err);
    let record = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()[field].take();
    output.out.lines().map(record).collect()
}
