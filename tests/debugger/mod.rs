//! The debugger, through its commands, its keys and a real terminal.

mod compiles;
mod faulty_compilers;
mod folding;
mod questions;
mod random;
mod screen;
mod source;
mod terminal;
mod what_if;

use crate::common;
use irstep::session::Input;
use irstep::session::Request;
use irstep::tui::{Debugger, Look};
use std::path::{Path, PathBuf};
use std::process::Command;

fn open_path(path: &Path, pipeline: &str, size: (u16, u16)) -> Debugger {
    let request = Request {
        pipeline: Some(pipeline.into()).filter(|text: &String| !text.is_empty()),
        ..Request::default()
    };
    let look = Look::sized(size.0, size.1);
    let mut debugger = Debugger::open_input(
        Input::open(path).unwrap(),
        Some(path),
        request,
        look,
        Default::default(),
    )
    .unwrap();
    debugger.settle().unwrap();
    debugger
}

fn open(example: &str, pipeline: &str) -> Debugger {
    open_path(&Path::new("examples").join(example), pipeline, (160, 44))
}

/// A user's folder, in which the real binary runs.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    /// A debugger on one of its files.
    fn open(&self, name: &str) -> Debugger {
        open_path(&self.path(name), "", (160, 44))
    }

    /// What a shell command prints, in which `$IRSTEP` is the real binary. Errors come last.
    fn shell(&self, line: &str) -> String {
        let output = Command::new("sh")
            .args(["-c", line])
            .current_dir(self.0.path())
            .env("IRSTEP", env!("CARGO_BIN_EXE_irstep"))
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    /// The screen, or the error, after commands that are parted by `;`.
    fn debug(&self, arguments: &str, commands: &str) -> String {
        self.write("script", &commands.replace(';', "\n"));
        self.shell(&format!(
            "$IRSTEP --script script --size 160x44 {arguments}"
        ))
    }
}

/// The screen after commands that are parted by `;`.
fn after(debugger: &mut Debugger, commands: &str) -> String {
    for command in commands.split(';') {
        debugger
            .command(command.trim())
            .unwrap_or_else(|error| panic!("{command}: {error:#}"));
    }
    debugger.screen()
}

fn refusal(debugger: &mut Debugger, command: &str) -> String {
    format!("{:#}", debugger.command(command).unwrap_err())
}

#[track_caller]
fn assert_shows(screen: &str, text: &str) {
    assert!(screen.contains(text), "no `{text}` in\n{screen}");
}

#[track_caller]
fn assert_lacks(screen: &str, text: &str) {
    assert!(!screen.contains(text), "`{text}` is in\n{screen}");
}

/// The number of the step shown, and of the last.
fn position(screen: &str) -> (usize, usize) {
    let status = screen
        .lines()
        .next()
        .unwrap()
        .split("step ")
        .last()
        .unwrap();
    let (step, steps) = status
        .split_whitespace()
        .next()
        .unwrap()
        .split_once('/')
        .unwrap();
    (step.parse().unwrap(), steps.parse().unwrap())
}
