//! What must not be in a file that others get.

use super::commands::{path, succeed};
use crate::common::{self, irstep};
use std::process::Command;

const EXTENSIONS: [&str; 5] = ["irstep", "md", "html", "cast", "svg"];

#[test]
fn a_withdrawn_note_is_in_no_recording_and_no_export() {
    let folder = tempfile::tempdir().unwrap();
    // The veto starts another part, into which the note is carried.
    let script = "goto 5\nnote sesame\nnotes\ngoto 2\nnote stays\nskip 1\ngoto 4\nunnote\nnotes\n";
    for extension in EXTENSIONS {
        let file = path(&folder, &format!("s.{extension}"));
        succeed(
            &[
                "examples/inserted.flambda",
                "--script",
                "-",
                "--record",
                &file,
            ],
            script,
        );
        let text = common::read(&file);
        assert!(
            text.contains("stays") && !text.contains("sesame"),
            "{extension}"
        );
    }
    for extension in &EXTENSIONS[1..] {
        let file = path(&folder, &format!("export.{extension}"));
        succeed(&["export", &path(&folder, "s.irstep"), "-o", &file], "");
        let text = common::read(&file);
        assert!(
            text.contains("stays") && !text.contains("sesame"),
            "{extension}"
        );
    }
}

#[test]
fn a_like_note_on_another_step_stays() {
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.irstep");
    let script = "goto 5\nnote odd\ngoto 6\nnote odd\nunnote\n";
    succeed(
        &[
            "examples/inserted.flambda",
            "--script",
            "-",
            "--record",
            &file,
        ],
        script,
    );
    let screen = succeed(&[&file, "--script", "-"], "notes\n");
    assert!(
        screen.contains("step 5     odd") && !screen.contains("step 6     odd"),
        "{screen}"
    );
}

#[test]
fn no_folder_outside_the_current_one_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("ada")).unwrap();
    let [program, log] = ["classic.flambda", "llvm-licm.log"].map(|name| {
        let copy = path(&folder, &format!("ada/{name}"));
        std::fs::copy(format!("examples/{name}"), &copy).unwrap();
        copy
    });
    let is_private = |text: &str| text.contains("ada/");
    for input in [&program, &log] {
        for extension in EXTENSIONS {
            let file = path(&folder, &format!("ada/s.{extension}"));
            succeed(
                &[input, "--script", "-", "--force", "--record", &file],
                "step\n",
            );
            assert!(!is_private(&common::read(&file)), "{input} to {extension}");
        }
    }
    for format in ["text", "json", "markdown", "html"] {
        for command in [
            &["log", &log][..],
            &["review", &log, &log],
            &["review", &program, "--against", "none"],
        ] {
            let report = irstep(&[command, &["--format", format]].concat(), "").out;
            assert!(!is_private(&report), "{command:?} as {format}");
        }
    }
}

#[test]
fn a_limit_on_file_size_is_a_full_disk() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"ulimit -f 1; echo step | "$0" examples/inserted.flambda --script - --record "$1/s.irstep""#;
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", script, env!("CARGO_BIN_EXE_irstep")])
        .arg(folder.path())
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2) && said.contains("cannot write"),
        "{said}"
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
