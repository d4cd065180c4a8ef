//! The debugger, through its commands, its keys and a real terminal.

mod questions;
mod random;
mod screen;
mod terminal;
mod what_if;

use crate::common;
use irstep::session::Input;
use irstep::session::Request;
use irstep::tui::{Debugger, Look};
use std::path::Path;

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
