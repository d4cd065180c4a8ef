//! What is left of a recording, and of an older file, when things go wrong.

use super::commands::{VERSION_1, path, succeed};
use crate::common::{self, irstep};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

/// Records a note on a terminal, and then sends a signal.
fn record_until(signal: &str, file: &str) {
    let pty = portable_pty::native_pty_system()
        .openpty(Default::default())
        .unwrap();
    let mut command = portable_pty::CommandBuilder::new(env!("CARGO_BIN_EXE_irstep"));
    command.args([
        "examples/inserted.flambda",
        "--theme",
        "dark",
        "--record",
        file,
    ]);
    command.cwd(env!("CARGO_MANIFEST_DIR"));
    command.env("TERM", "xterm");
    let mut child = pty.slave.spawn_command(command).unwrap();
    let (mut screen, mut keys) = (
        pty.master.try_clone_reader().unwrap(),
        pty.master.take_writer().unwrap(),
    );
    drop(pty.slave);
    // The first byte shows that the terminal has been taken over.
    screen.read_exact(&mut [0]).unwrap();
    std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
    keys.write_all(b":goto 5\rabefore the end\r").unwrap();
    let has_note = |_: &usize| {
        std::thread::sleep(Duration::from_millis(20));
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.contains(r#"{"type":"note""#) || text.contains("**Note:**")
    };
    let waited = (0..3000).find(has_note);
    Command::new("sh")
        .args([
            "-c",
            &format!("kill -{signal} {}", child.process_id().unwrap()),
        ])
        .status()
        .unwrap();
    assert!(waited.is_some() && !child.wait().unwrap().success());
}

#[test]
fn a_recording_that_a_signal_ends_has_its_notes() {
    for signal in ["KILL", "TERM", "HUP"] {
        let folder = tempfile::tempdir().unwrap();
        let [session, page] = ["s.irstep", "s.md"].map(|name| path(&folder, name));
        record_until(signal, &session);
        let screen = succeed(&[&session, "--script", "-"], "goto 5\n");
        assert!(
            screen.contains("note: before the end"),
            "{signal}: {screen}"
        );
        record_until(signal, &page);
        assert!(common::read(&page).contains("before the end"), "{signal}");
    }
}

#[test]
fn a_script_that_fails_spares_an_older_file_and_otherwise_leaves_what_it_did() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["s.irstep", "s.md", "s.html", "s.cast", "s.svg"].map(|name| path(&folder, name)) {
        let record = |script| {
            irstep(
                &[
                    "examples/classic.flambda",
                    "--script",
                    "-",
                    "--record",
                    &file,
                    "--force",
                ],
                script,
            )
        };
        assert_eq!(record("step\nmistake\n").code, 2);
        assert!(common::read(&file).contains("lift-region"), "{file}");
        std::fs::write(&file, "precious").unwrap();
        assert_eq!(
            (record("step\nnote n\nmistake\n").code, common::read(&file)),
            (2, "precious".into())
        );
        assert!(
            record("step\n").code == 0 && common::read(&file).contains("lift-region"),
            "{file}"
        );
    }
}

#[test]
fn an_export_that_runs_out_of_room_spares_an_older_file() {
    for name in ["s.html", "s.cast", "s.svg"] {
        let folder = tempfile::tempdir().unwrap();
        let file = path(&folder, name);
        std::fs::write(&file, "precious").unwrap();
        let limited = [
            "-c",
            r#"trap '' XFSZ; ulimit -f 1; exec "$@""#,
            "sh",
            env!("CARGO_BIN_EXE_irstep"),
        ];
        let output = Command::new("sh")
            .args(limited)
            .args(["export", VERSION_1, "--force", "-o", &file])
            .output()
            .unwrap();
        assert!(
            output.status.code() == Some(2)
                && String::from_utf8_lossy(&output.stderr).contains("cannot write")
        );
        assert_eq!(
            (
                common::read(&file),
                folder.path().read_dir().unwrap().count()
            ),
            ("precious".into(), 1)
        );
    }
}

#[test]
fn a_file_that_is_replaced_keeps_its_links_and_permissions() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link] = ["private.md", "link.md"].map(|name| path(&folder, name));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    succeed(&["export", VERSION_1, "--force", "-o", &link], "");
    assert!(common::read(&file).contains("lift-region"));
    assert_eq!(
        std::fs::metadata(&file).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_recording_into_a_pipe_that_closes_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let pipe = path(&folder, "s.cast");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    let reader = std::thread::spawn({
        let pipe = pipe.clone();
        move || {
            std::fs::File::open(pipe)
                .unwrap()
                .read_exact(&mut [0])
                .unwrap()
        }
    });
    // More than a pipe holds, so that some of it comes after the reader has gone.
    let script = "step\n".repeat(30);
    let output = irstep(
        &[
            "examples/inserted.flambda",
            "--script",
            "-",
            "--record",
            &pipe,
            "--force",
        ],
        script,
    );
    reader.join().unwrap();
    assert!(
        output.code == 2 && output.err.contains("cannot write"),
        "{}",
        output.err
    );
}
