//! Each command that reads a file takes a pipe in its place.

use crate::common::irstep;
use std::fs;

const PROGRAM: &str = "examples/classic.flambda";
const LOG: &str = "tests/input/samples/llvm.log";
const RECORDING: &str = "tests/reports/version-1/run.irstep";

/// Runs a command as it is, and then with the file at this position piped in.
fn assert_takes_pipe(command: &[&str], position: usize) {
    let named = irstep(command, "");
    let mut command = command.to_vec();
    let file = command.remove(position);
    let piped = irstep(&command, fs::read(file).unwrap());
    assert!(named.code < 2, "{command:?}: {}", named.err);
    assert_eq!(
        (piped.code, piped.out.lines().count()),
        (named.code, named.out.lines().count()),
        "{command:?}: {}",
        piped.err
    );
}

#[test]
fn a_pipe_needs_no_dash() {
    assert_takes_pipe(&[PROGRAM], 0);
    for command in ["run", "log", "stats", "check", "eval", "dom"] {
        assert_takes_pipe(&[command, PROGRAM], 1);
    }
    assert_takes_pipe(&["blame", PROGRAM, "field"], 1);
    assert_takes_pipe(&["bisect", PROGRAM, "--test", "! grep -q exclave {}"], 1);
    assert_takes_pipe(&["diff", "examples/inserted.flambda", PROGRAM], 2);
    assert_takes_pipe(&["review", PROGRAM, "--against", "none"], 1);
    assert_takes_pipe(&["review", LOG, LOG], 2);
    let folder = tempfile::tempdir().unwrap();
    let page = folder.path().join("page.md");
    assert_takes_pipe(
        &["export", RECORDING, "--force", "-o", page.to_str().unwrap()],
        1,
    );
}

#[test]
#[ignore = "needs LLVM 22 and MLIR 22"]
fn a_real_compiler_runs_its_passes_on_a_pipe() {
    let llvm = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n";
    let output = irstep(&["run", "-p", "instcombine"], llvm);
    assert!(output.out.contains("shl i32 %x, 1"), "{}", output.err);
    let output = irstep(&["review", "-p", "instcombine", "--against", "dce"], llvm);
    assert!(
        output.code == 1 && output.out.contains("shl"),
        "{}",
        output.err
    );
    for args in [&[][..], &["-"], &["--dialect", "llvm"]] {
        let run = ["run", "-p", "dce", "--compiler", "./missing/opt"];
        let output = irstep(&[&run, args].concat(), llvm);
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/missing/opt");
        assert!(output.err.contains(program), "{args:?}: {}", output.err);
    }
    let machine = include_str!("samples/twice.mir");
    let output = irstep(&["run", "-p", "dead-mi-elimination"], machine);
    assert!(output.out.contains("bb.0"), "{}", output.err);
    let mlir = "func.func @f(%x: i32) {\n  %y = arith.addi %x, %x : i32\n  return\n}\n";
    let output = irstep(&["run", "-p", "canonicalize"], mlir);
    assert!(
        output.out.contains("return") && !output.out.contains("addi"),
        "{}",
        output.err
    );
}
