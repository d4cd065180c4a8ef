//! The real `ocamlopt` as the judge, on the programs in `programs/`.

use super::support::tokens;
use crate::common::irstep;
use std::path::Path;
use std::process::Command;

const FLAGS: [&str; 5] = [
    "-drawflambda",
    "-g -drawflambda",
    "-Oclassic -dflambda",
    "-g -O3 -dflambda",
    "-dflambda -no-unbox-free-vars-of-closures -no-unbox-specialised-args",
];

/// Builds a program in a folder, as `program`, and returns its dump.
fn dump(folder: &Path, name: &str, flags: &str) -> String {
    let file = format!("{name}.ml");
    std::fs::copy(
        Path::new("tests/flambda/programs").join(&file),
        folder.join(&file),
    )
    .unwrap();
    let mut command = Command::new("ocamlopt");
    command
        .current_dir(folder)
        .args(flags.split(' '))
        .args(["-w", "-a", &file]);
    let output = command.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    text
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn every_dump_prints_back_and_most_changed_functions_run() {
    let folder = tempfile::tempdir().unwrap();
    let (mut changed, mut run) = (0, 0);
    for name in ["shapes", "words", "machine", "printing"] {
        for flags in FLAGS {
            let text = dump(folder.path(), name, &format!("-c {flags}"));
            let (_header, program) = text.split_once(":\n").unwrap();
            let printed = irstep(&["run", "-", "-p", "none"], &text);
            assert!(
                tokens(&printed.out) == tokens(program),
                "{name} {flags}: {}",
                printed.err
            );
            let checked = irstep(&["check", "-", "--format", "json"], &text);
            let verdict: serde_json::Value = serde_json::from_str(&checked.out).unwrap();
            assert_eq!(verdict["passed"], true, "{name} {flags}: {verdict}");
            changed += verdict["functions_changed"].as_u64().unwrap();
            run += verdict["functions_run"].as_u64().unwrap();
        }
    }
    assert!(changed > 50 && run * 5 >= changed * 4, "{run} of {changed}");
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn eval_prints_what_the_compiled_program_prints() {
    let folder = tempfile::tempdir().unwrap();
    for flags in FLAGS {
        let text = dump(folder.path(), "printing", &format!("-o program {flags}"));
        let real = Command::new(folder.path().join("program"))
            .output()
            .unwrap();
        let ours = irstep(&["eval", "-"], text);
        assert_eq!(
            ours.out.as_bytes(),
            [real.stdout, real.stderr].concat(),
            "{flags}: {}",
            ours.err
        );
    }
}
