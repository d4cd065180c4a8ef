//! Programs that misbehave. Shell scripts stand in for them.

use super::*;
use irstep::compilers::{Cancelled, Invocation, Scratch};
use std::sync::atomic::Ordering;
use std::time::Duration;

fn wait_until(condition: impl Fn() -> bool) {
    for _ in 0..3000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("it did not happen");
}

fn is_running(process: &str) -> bool {
    let state = std::process::Command::new("ps")
        .args(["-o", "stat=", "-p", process.trim()])
        .output();
    !matches!(state.unwrap().stdout.trim_ascii(), [] | [b'Z', ..])
}

#[test]
fn cancelling_kills_all_that_a_program_started() {
    let (scratch, cancel) = (Scratch::new().unwrap(), AtomicBool::new(false));
    let child = || fs::read_to_string(scratch.file("stdout")).unwrap_or_default();
    let hang = Invocation::new("sh").and(["-c", "sleep 600 & echo $!; wait"]);
    std::thread::scope(|scope| {
        let running = scope.spawn(|| hang.run(&scratch, &cancel));
        wait_until(|| child().ends_with('\n'));
        assert!(is_running(&child()));
        cancel.store(true, Ordering::Relaxed);
        assert!(running.join().unwrap().unwrap_err().is::<Cancelled>());
    });
    wait_until(|| !is_running(&child()));
    let folder = scratch.path().to_owned();
    drop(scratch);
    assert!(!folder.exists());
}

#[test]
fn a_timeout_ends_a_program() {
    let mut hang = Invocation::new("sleep").and(["600"]);
    hang.timeout = Some(Duration::from_millis(1));
    assert!(
        hang.run(&Scratch::new().unwrap(), &NEVER)
            .unwrap()
            .has_timed_out
    );
}

#[test]
fn words_reach_the_program_as_they_are() {
    let scratch = Scratch::new().unwrap();
    let echo = Invocation::new("echo").and(["$HOME;", "*", "-a=b"]);
    assert_eq!(
        echo.run(&scratch, &NEVER).unwrap().stdout_text().unwrap(),
        "$HOME; * -a=b\n"
    );
    assert_eq!(echo.to_string(), "echo '$HOME;' '*' -a=b");
}

#[test]
fn a_compiler_that_cannot_be_used_gets_the_way_forward() {
    // `ocamlfind ocamlopt` is `sh ocamlopt` here, so the script need not be executable.
    let project = Project::new(&[("ocamlopt", "echo 'flambda: false'")]);
    let ocamlfind = project.path().join("ocamlfind");
    std::os::unix::fs::symlink("/bin/sh", &ocamlfind).unwrap();
    let without_flambda = project.refusal(&format!("{} ocamlopt x.ml", ocamlfind.display()));
    assert!(
        without_flambda.contains("ocaml-option-flambda"),
        "{without_flambda}"
    );
    assert!(
        project
            .refusal("gcc -O2 x.c")
            .contains("It runs clang, opt, llc, rustc, cargo")
    );
    assert!(
        project
            .refusal("ccache clang-999 x.c")
            .contains("cannot find `clang-999`; install it")
    );
}

#[test]
fn a_signal_takes_the_compiler_and_the_scratch_folders_along() {
    // `rustc x.rs` is `sh x.rs` here.
    let project = Project::new(&[
        ("x.rs", "sleep 600 & echo $! > child; wait"),
        ("tmp/.keep", ""),
    ]);
    std::os::unix::fs::symlink("/bin/sh", project.path().join("rustc")).unwrap();
    let mut irstep = std::process::Command::new(env!("CARGO_BIN_EXE_irstep"))
        .args(["log", "--", "./rustc", "x.rs"])
        .current_dir(project.path())
        .env("TMPDIR", project.path().join("tmp"))
        .spawn()
        .unwrap();
    let child = || fs::read_to_string(project.path().join("child")).unwrap_or_default();
    let scratch_folders = || project.path().join("tmp").read_dir().unwrap().count() - 1;
    wait_until(|| child().ends_with('\n'));
    assert!(scratch_folders() > 0);
    let kill = Invocation::new("sh").and(["-c", &format!("kill {}", irstep.id())]);
    kill.succeed(&Scratch::new().unwrap(), &NEVER).unwrap();
    assert!(!irstep.wait().unwrap().success());
    assert_eq!(scratch_folders(), 0);
    wait_until(|| !is_running(&child()));
}

#[test]
fn a_program_that_prints_past_the_limit_is_killed() {
    // The files are sparse, so they take no room.
    for script in [
        "echo | dd bs=1048576 seek=4096; sleep 600",
        "mkdir $TMPDIR/dumps; echo | dd bs=1048576 seek=4096 of=$TMPDIR/dumps/1.ll; sleep 600",
    ] {
        let flood = Invocation::new("sh").and(["-c", script]);
        let error = flood.run(&Scratch::new().unwrap(), &NEVER).unwrap_err();
        assert!(
            error.to_string().contains("more than the limit of 4 GiB"),
            "{error}"
        );
    }
}

#[test]
fn a_long_message_keeps_its_start_and_its_end() {
    let script = "{ echo first; yes | head -c 1000000; echo last; } >&2; exit 1";
    let fail = Invocation::new("sh").and(["-c", script]);
    let message = fail
        .succeed(&Scratch::new().unwrap(), &NEVER)
        .unwrap_err()
        .to_string();
    assert!(message.starts_with("sh failed:\nfirst") && message.ends_with("last"));
    assert!(message.contains("[irstep leaves out 737867 bytes here]"));
}
