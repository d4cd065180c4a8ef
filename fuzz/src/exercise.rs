//! What each fuzz target does with its text. Any panic is a finding. `tests/input` runs past findings through this too.

use irstep::ir::{Stage, VerifierError, print};
use irstep::session::{Input, Recipe, Registry, Request, Session};
use irstep::text::Source;
use irstep::timeline::Trace;
use irstep::tui::{Debugger, Look};
use irstep::{dialects, diff};
use std::sync::atomic::AtomicBool;

/// How many steps of a timeline are drawn.
const DRAWN: usize = 40;

const FUEL: u64 = 2000;

/// Reads a program in any of these dialects, and takes it as far as a user could.
pub fn program(names: &[&str], text: &str) {
    let source = Source::new("input", text);
    let recognised = dialects::recognise(&source.text).map(|(dialect, _)| dialect.name());
    let name = recognised
        .filter(|name| names.contains(name))
        .unwrap_or(names[0]);
    let request = Request {
        dialect: dialects::named(name).ok(),
        ..Request::default()
    };
    let Ok(trace) = request.read(&source) else {
        return;
    };
    walk(Input::Ir(source.clone()), request.clone());
    look_at(&trace);
    if !faults(&trace).is_empty() {
        return;
    }
    read_back(&trace, &request);
    let trace = request
        .run(trace, &AtomicBool::new(false))
        .expect("the default pipeline exists");
    assert_eq!(trace.stopped(), None);
    if !trace.is_empty() {
        // SIL's verifier checks neither types nor ownership, so an input that passes it may still be nonsense.
        if name != "sil" {
            assert_eq!(faults(&trace), [], "the passes broke a valid program");
        }
        look_at(&trace);
        read_back(&trace, &request);
    }
}

/// Reads a log or a recorded session, and shows its steps.
pub fn timeline(text: &str) {
    if let Ok(input @ (Input::Log(_) | Input::Transcript(_))) =
        irstep::session::Registry::built_in().open_text("input", text)
    {
        walk(input, Request::default());
    }
}

/// Compares what a FileCheck test expects with what its first half does, and with itself.
pub fn test(text: &str) {
    let half = &text[..text.floor_char_boundary(text.len() / 2)];
    for old in [half, text] {
        let recipe = Recipe::Diff {
            sources: [old, text].map(|text| Source::new("input", text).into()),
            dialect: dialects::named("filecheck").ok(),
            function: None,
        };
        if let Ok(mut session) = Session::open(recipe, Registry::built_in(), Default::default()) {
            let is_same = session.timeline().last().step == 0;
            assert!(is_same || old != text, "a test differs from itself");
        }
    }
}

fn faults(trace: &Trace) -> Vec<VerifierError> {
    trace
        .dialect()
        .verifier_errors(trace.ir(), trace.ir().root(), Stage::Input)
        .unwrap_or_default()
}

/// Prints a program, and runs it if it is valid.
fn look_at(trace: &Trace) {
    let (dialect, ir) = (trace.dialect(), trace.ir());
    print(dialect, ir, ir.root());
    if let Some(interpreter) = dialect.interpreter()
        && faults(trace).is_empty()
    {
        for call in interpreter.test_inputs(ir).iter().take(3) {
            interpreter.eval(ir, call, FUEL).ok();
        }
    }
}

/// What is printed must parse, if the IR has a grammar that kept nonsense out. The matcher must cope with the pair.
fn read_back(trace: &Trace, request: &Request) {
    let (dialect, ir) = (trace.dialect(), trace.ir());
    let text = print(dialect, ir, ir.root());
    let is_doubtful = dialect.grammar().is_none()
        || text.trim().is_empty()
        || text.contains(char::REPLACEMENT_CHARACTER);
    match request.read(&Source::new("printed", &text)) {
        Ok(again) => drop(
            diff::diff(dialect, again.ir().clone(), trace.restart().ir())
                .expect("any pair compares"),
        ),
        Err(error) => assert!(is_doubtful, "{error:#}"),
    }
}

/// Draws the first steps, the last one and the dominance views, as the debugger does.
fn walk(input: Input, request: Request) {
    let look = Look::sized(120, 20);
    let Ok(mut debugger) = Debugger::open_input(input, None, request, look, Default::default())
    else {
        return;
    };
    // Going to a numbered step waits for a log, but not for the check.
    for step in 1..=DRAWN {
        let screen = debugger
            .command(&format!("goto {step}"))
            .map(|()| debugger.screen());
        if screen.is_err() {
            break;
        }
    }
    let views = [
        "dominance",
        "next-pane",
        "next-pane",
        "next-pane",
        "next-pane",
        "dominance",
    ];
    for command in ["first"]
        .into_iter()
        .chain(views)
        .chain(["last", "copy", "declined", "notes"])
    {
        debugger.command(command).ok();
        debugger.frame();
    }
}
