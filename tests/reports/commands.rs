//! Recording, opening and exporting, through the real binary.

use crate::common::{self, irstep};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

const SCRIPT: &str = "step 2\nnote look here\nlayout split\nstep\nback\nlayout inline\nstep 0\n";
const VERSION_1: &str = "tests/reports/version-1.irstep";

fn path(folder: &tempfile::TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

fn succeed(args: &[&str], stdin: &str) -> String {
    let output = irstep(args, stdin);
    assert_eq!((output.code, &*output.err), (i32::from(args[0] == "diff"), ""), "{args:?}");
    output.out
}

/// Records the script in each format, and finds that exporting its session gives the same files.
fn assert_exports(command: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let record =
        |name: &str| succeed(&[command, &["--script", "-", "--record", &path(&folder, name)]].concat(), SCRIPT);
    record("s.irstep");
    for extension in ["md", "html", "cast", "svg"] {
        let [direct, exported] = ["direct", "exported"].map(|name| format!("{name}.{extension}"));
        record(&direct);
        succeed(&["export", &path(&folder, "s.irstep"), "-o", &path(&folder, &exported)], "");
        let [direct, exported] = [direct, exported].map(|name| common::read(path(&folder, &name)));
        // A replay has already counted a log's steps, so its list of steps may start out more open.
        let is_exact = extension != "cast" || !command[0].ends_with(".log");
        let kept = |text: &str| text.lines().filter(|line| is_exact || !line.contains(r#","o","#)).collect::<String>();
        assert!(direct.contains("look here") && kept(&direct) == kept(&exported), "{extension}");
    }
    succeed(&["check", &path(&folder, "s.irstep")], "");
}

#[test]
fn a_run_exports_as_it_records() {
    assert_exports(&["examples/inserted.flambda", "-p", "lift-lets"]);
}

#[test]
fn a_log_exports_as_it_records() {
    assert_exports(&["examples/llvm-licm.log"]);
}

#[test]
fn a_comparison_exports_as_it_records() {
    let folder = tempfile::tempdir().unwrap();
    let after = path(&folder, "after.flambda");
    std::fs::write(&after, succeed(&["run", "examples/inserted.flambda", "-p", "lift-lets"], "")).unwrap();
    assert_exports(&["diff", "examples/inserted.flambda", &after]);
}

#[test]
fn export_refuses_what_it_cannot_do() {
    let folder = tempfile::tempdir().unwrap();
    let (page, other) = (path(&folder, "s.md"), path(&folder, "other.md"));
    std::fs::write(&page, "precious").unwrap();
    for (args, cause) in [
        ([VERSION_1, "-o", &page], "exists already"),
        ([VERSION_1, "-o", &path(&folder, "s.irstep")], "must end in .md"),
        ([VERSION_1, "-o", &path(&folder, "no/s.svg")], "cannot write"),
        (["examples/classic.flambda", "-o", &other], "is no recorded session"),
    ] {
        let output = irstep(&[&["export"], &args[..]].concat(), "");
        assert!(output.code == 2 && output.err.contains(cause), "{}", output.err);
    }
    assert!(common::read(&page) == "precious" && !Path::new(&other).exists());
    succeed(&["export", VERSION_1, "-o", &page, "--force"], "");
    assert!(common::read(&page).contains("lift-region"));
}

/// The file stays as it is, whatever the passes come to do.
#[test]
fn version_1_still_opens() {
    let screen = irstep(&[VERSION_1, "--script", "-"], "replay\n");
    assert_eq!(screen.code, 0, "{}", screen.err);
    assert!(
        ["lift-region", "(exclave", "note: The region now encloses"].iter().all(|text| screen.out.contains(text)),
        "{}",
        screen.out
    );
}

#[test]
fn a_transcript_whose_steps_have_changed_fails_its_check_and_still_shows_them() {
    let stale = common::read(VERSION_1).replace(r#""pipeline":"lift-lets""#, r#""pipeline":"none""#);
    let check = irstep(&["check", "-"], &stale);
    assert!(check.code == 1 && check.out.contains("no longer happens"), "{}{}", check.out, check.err);
    let log = irstep(&["log", "-"], &stale);
    assert!(log.out.contains("lift-region") && log.out.contains("(exclave"), "{}", log.out);
    assert!(log.err.starts_with("warning: only the recorded steps are shown"), "{}", log.err);
}

#[test]
fn a_recording_that_is_killed_opens_with_its_notes() {
    let folder = tempfile::tempdir().unwrap();
    let file = path(&folder, "s.irstep");
    let pty = portable_pty::native_pty_system().openpty(Default::default()).unwrap();
    let mut command = portable_pty::CommandBuilder::new(env!("CARGO_BIN_EXE_irstep"));
    command.args(["examples/inserted.flambda", "--theme", "dark", "--record", &file]);
    command.cwd(env!("CARGO_MANIFEST_DIR"));
    command.env("TERM", "xterm");
    let mut child = pty.slave.spawn_command(command).unwrap();
    let (mut screen, mut keys) = (pty.master.try_clone_reader().unwrap(), pty.master.take_writer().unwrap());
    drop(pty.slave);
    // The first byte shows that the terminal has been taken over.
    screen.read_exact(&mut [0]).unwrap();
    std::thread::spawn(move || std::io::copy(&mut screen, &mut std::io::sink()));
    keys.write_all(b":goto 5\rabefore the kill\r").unwrap();
    let has_note = |_: &usize| {
        std::thread::sleep(Duration::from_millis(20));
        common::read(&file).contains(r#"{"type":"note""#)
    };
    let waited = (0..3000).find(has_note);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -KILL {}", child.process_id().unwrap())])
        .status()
        .unwrap();
    assert!(waited.is_some() && !child.wait().unwrap().success());
    let screen = succeed(&[&file, "--script", "-"], "goto 5\n");
    assert!(screen.contains("note: before the kill"), "{screen}");
}
