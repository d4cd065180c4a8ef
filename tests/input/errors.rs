//! Every command names the place and the cause of what it cannot read, and treats its output with care.

use super::assert_none;
use crate::common::irstep;
use std::process::{Command, Stdio};

const GOOD: &str = "examples/capture.ks";

/// Each command that reads a program, with `FILE` for it.
const COMMANDS: &[&[&str]] = &[
    &["FILE"],
    &["FILE", "--script", "/dev/null"],
    &["run", "FILE"],
    &["log", "FILE"],
    &["stats", "FILE"],
    &["check", "FILE"],
    &["eval", "FILE"],
    &["dom", "FILE"],
    &["blame", "FILE", "x"],
    &["diff", "FILE", "FILE"],
    &["review", "FILE", "-p", "none", "--against", "none"],
];

fn with_file<'a>(command: &[&'a str], path: &'a str) -> Vec<&'a str> {
    command
        .iter()
        .map(|&arg| if arg == "FILE" { path } else { arg })
        .collect()
}

/// Those of the commands that do not refuse the file with this message.
fn lenient(commands: &[&[&str]], path: &str, message: &str) -> Vec<String> {
    let outputs = commands
        .iter()
        .map(|command| (command, irstep(&with_file(command, path), "")));
    let wrong = outputs.filter(|(_, output)| {
        output.code != 2
            || !output.out.is_empty()
            || !output.err.contains(path)
            || !output.err.contains(message)
    });
    wrong
        .map(|(command, output)| {
            format!("{command:?} on {message:?}: {} {}", output.code, output.err)
        })
        .collect()
}

fn lenient_on(commands: &[&[&str]], cases: &[(&[u8], &str)]) -> Vec<String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let failures = cases.iter().flat_map(|(bytes, message)| {
        std::fs::write(file.path(), bytes).unwrap();
        lenient(commands, file.path().to_str().unwrap(), message)
    });
    failures.collect()
}

#[test]
fn unreadable_text_is_refused_with_its_place_and_cause() {
    let cases: &[(&[u8], &str)] = &[
        (b"effect (let (x/1 Const(1)) x/1))\nEnd camlA\n", ":1:32: "),
        (
            b"(def f Float ((x : Float))\n  (add x x)\n",
            ":2:12: the input ends too early",
        ),
        (
            b"> (def f Float ()\r\n> \t1.0))\r\n",
            ":2:8: expected `(`, found `)`",
        ),
        (
            b"sil @f : $() -> () {\nbb0:\n  %0 = = tuple ()\n}\n",
            ":3:6: expected opcode",
        ),
        (
            b"define void @f() {\n  ret void\n",
            ":2:11: the input ends inside a function",
        ),
        (b"(def f String () \"caf\xe9\")", ":1:22: this is not UTF-8"),
        (
            "(def f String () \u{201c}a\u{201d})".as_bytes(),
            ":1:18: the character U+201C",
        ),
        (
            "#\u{a0}Machine code for function f: IsSSA\n".as_bytes(),
            "no-break spaces",
        ),
        (
            b"Dear diary\n",
            ":1:1: this is neither an IR nor a compiler log",
        ),
        (b" \r\n\n", "is empty"),
        (b"\x7fELF\x02\x01\x01\0\0\0\0\xff", "is a binary file"),
        (b"\xff\xfe(\0d\0e\0f\0", "UTF-16"),
        (b"; old\r(def f Float () 1.0)\r", "carriage returns"),
        (
            b"*** IR Dump At Start ***\rdefine void @f() {\r  ret void\r}\r",
            "carriage returns",
        ),
        (b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x07", "cannot read"),
    ];
    assert_none(lenient_on(COMMANDS, cases));
}

/// The debugger, `dom` and `diff` show an ill-formed program instead.
#[test]
fn an_unbound_variable_is_refused_where_passes_run() {
    let cases: &[(&[u8], &str)] = &[
        (
            b"effect (let (x/1 Const(1))\n  y/2)\nEnd camlA\n",
            ":2:3: unbound variable y/2",
        ),
        (b"(def f Float ((x : Float))\n  (add x y))\n", ":2:10: "),
        (
            b"sil @f : $() -> () {\nbb0:\n  return %7 : $()\n}\n",
            ":3:10: ",
        ),
    ];
    let commands = COMMANDS
        .iter()
        .filter(|command| ["run", "log", "stats", "eval", "blame"].contains(&command[0]));
    assert_none(lenient_on(&commands.copied().collect::<Vec<_>>(), cases));
}

#[test]
fn missing_files_and_folders_are_named() {
    let commands = [COMMANDS, &[&["export", "FILE", "-o", "never.md"]]].concat();
    assert_none(lenient(&commands, "no/such.ks", "No such file"));
    assert_none(lenient(&commands, "queries/lines", ""));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let others: &[&[&str]] = &[
        &["eval", "FILE", "-f", "squares", "2.0"],
        &["explain"],
        &["man"],
        &["completions", "bash"],
    ];
    for command in COMMANDS
        .iter()
        .filter(|command| command[0] != "eval")
        .chain(others)
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut irstep = Command::new(env!("CARGO_BIN_EXE_irstep"));
        let output = irstep
            .args(with_file(command, GOOD))
            .stdin(Stdio::null())
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (
                output.status.code(),
                &*String::from_utf8_lossy(&output.stderr)
            ),
            (Some(0), ""),
            "{command:?}"
        );
    }
}

/// All that a command writes to a terminal.
fn on_a_terminal(args: &[&str]) -> String {
    let pair = portable_pty::native_pty_system()
        .openpty(Default::default())
        .unwrap();
    let mut command = portable_pty::CommandBuilder::new(env!("CARGO_BIN_EXE_irstep"));
    command.args(args);
    // Without colours and the debugger, every control character in the output is the input's.
    command.env("TERM", "dumb");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);
    let text = std::io::read_to_string(pair.master.try_clone_reader().unwrap()).unwrap();
    child.wait().unwrap();
    text.replace("\r\n", "\n")
}

#[test]
fn control_characters_never_reach_a_terminal() {
    let llvm = include_str!("samples/llvm.log")
        .replace("@twice", "@\"t¤\"")
        .replace("on twice", "on t¤");
    let texts = [
        "(def main Integer () (let (x \"¤\") (print x)))\n".to_owned(),
        "(def f¤ Float () 1.0)\n".to_owned(),
        include_str!("../../examples/classic.flambda")
            .replace("%d", "¤%d")
            .replace("<>", "<¤.ml:1,1--2>"),
        include_str!("../../examples/sink-to-ancestor.sil").replace(
            "tuple ()",
            "tuple () // ¤\n  %s = string_literal utf8 \"¤\"",
        ),
        llvm.replace("InstCombine", "¤").replace("entry", "\"e¤\"") + "warning: ¤\n",
        include_str!("../reports/version-1/run.irstep").replace("lift-lets", "l\\u001b]0;x\\u0007"),
    ];
    let formats: &[&[&str]] = &[
        &["log", "FILE", "--format", "json"],
        &["log", "FILE", "--format", "markdown"],
        &["log", "FILE", "--format", "html"],
        &["log", "FILE", "--format", "oneline"],
        &["stats", "FILE", "--format", "json"],
        &["dom", "FILE", "--format", "dot"],
        &["dom", "FILE", "--format", "json"],
    ];
    let (file, mut failures) = (tempfile::NamedTempFile::new().unwrap(), Vec::new());
    for (index, text) in texts.iter().enumerate() {
        std::fs::write(file.path(), text.replace('¤', "\x07\x08\u{9b}2J\u{202e}")).unwrap();
        for command in COMMANDS.iter().chain(formats) {
            let shown = on_a_terminal(&with_file(command, file.path().to_str().unwrap()));
            let raw = shown.lines().find(|line| {
                line.contains(|c: char| (c.is_control() && c != '\t') || c == '\u{202e}')
            });
            failures.extend(raw.map(|line| format!("{command:?} on text {index}: {line:?}")));
        }
    }
    assert_none(failures);
}

#[test]
fn a_wrong_dialect_is_refused() {
    for dialect in ["llvm", "llvm-machine", "mlir", "mir"] {
        let others = super::PROGRAMS
            .iter()
            .filter(|(sample, _)| *sample != dialect);
        for (sample, text) in others.chain(&[("prose", "Dear diary\n")]) {
            let output = irstep(&["run", "-", "--dialect", dialect], text);
            assert!(
                output.code == 2 && output.err.contains(&format!("holds no {dialect}")),
                "{sample}: {}",
                output.err
            );
        }
    }
}

#[test]
fn the_error_of_a_compiler_that_made_no_dumps_is_quoted() {
    let complaints = [
        "opt: b.ll:1:15: error: expected type\ndefine i32 @f(foo) {\n              ^\n",
        "llc: error: llc: b.ll:1:16: error: expected type\ndeclare i32 @f(foo)\n               ^\n",
        "File \"a.ml\", line 1, characters 8-9:\n1 | let x = y\n            ^\nError: Unbound value y\n",
        "opt: unknown pass name 'foo'\n",
    ];
    for text in complaints {
        let output = irstep(&["log", "-"], text);
        assert!(
            output.code == 2 && output.err.contains("holds no dumps"),
            "{}",
            output.err
        );
        assert!(
            text.lines().all(|line| output.err.contains(line)),
            "{}",
            output.err
        );
    }
}

#[test]
fn a_script_with_carriage_returns_alone_is_not_taken_for_one_comment() {
    let output = irstep(
        &["examples/capture.ks", "--script", "-"],
        "# two steps\rstep\rstep\r",
    );
    assert_eq!(output.code, 2);
    assert!(output.err.contains("carriage returns"), "{}", output.err);
}
