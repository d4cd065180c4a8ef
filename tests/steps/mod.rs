//! The steps that are inferred from real compilers' logs.

mod validity;

use irstep::session::{Input, Registry};
use irstep::timeline::{At, Timeline, Trace};
use std::io::Write;
use std::process::{Command, Output, Stdio};

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/steps/programs");

/// Runs a command line in the folder of the programs.
fn run(line: &str, input: &str) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    std::io::Seek::rewind(&mut file).unwrap();
    let mut words = line.split_whitespace();
    Command::new(words.next().unwrap())
        .args(words)
        .current_dir(PROGRAMS)
        .stdin(Stdio::from(file))
        .output()
        .unwrap_or_else(|error| panic!("{line}: {error}"))
}

/// The standard output and the standard error of a command that must succeed.
fn output(line: &str, input: &str) -> [String; 2] {
    let Output {
        status,
        stdout,
        stderr,
    } = run(line, input);
    let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(
        status.success(),
        "{line}: {}",
        &texts[1][texts[1].len().saturating_sub(2000)..]
    );
    texts
}

/// Calls `visit` with the name of each step's pass, its trace and its number in that.
fn each_step(log: &str, mut visit: impl FnMut(&str, &mut Trace, usize)) {
    let Input::Log(mut log) = Registry::built_in().open_text("test", log).unwrap() else {
        panic!("this was not taken for a log")
    };
    log.finish().unwrap();
    let (timeline, mut at): (&mut dyn Timeline, _) = (&mut *log, At::default());
    while let Some(next) = timeline.after(at) {
        at = next;
        let pass = timeline.pass_run(at.pass_run).pass.to_owned();
        let (trace, step) = timeline.locate(at);
        visit(&pass, trace, step);
    }
}

/// A step as `rule: reason`.
fn told(trace: &Trace, step: usize) -> String {
    let reason = trace
        .journal()
        .reason(trace.ir(), &trace.journal().steps()[step - 1]);
    format!("{}: {reason}", trace.rule_name(step))
}
