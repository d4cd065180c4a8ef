//! What each fuzz target does with its text. Any panic is a finding. `tests/input` runs past findings through this too.

use irstep::compilers::rewrites::{mlir_actions, mlir_operations};
use irstep::ir::{Stage, VerifierError, print};
use irstep::logs::{self, Log, Stream, formats};
use irstep::session::{Input, Recipe, Registry, Request, Session};
use irstep::text::Source;
use irstep::timeline::{Timeline, Trace};
use irstep::tui::{Debugger, Look};
use irstep::{dialects, diff};
use std::io::Cursor;
use std::sync::atomic::AtomicBool;

/// How many steps of a timeline are drawn.
const DRAWN: usize = 40;

const FUEL: u64 = 2000;

/// The line between the two texts of one input.
const DIVIDER: &str = "\n=====\n";

/// Reads a program in any of these dialects, and takes it through the passes.
pub fn program(names: &[&str], text: &str) {
    let (source, request) = (Source::new("input", text), request(names, text));
    let Ok(trace) = request.read(&source) else {
        return;
    };
    look_at(&trace);
    if !verifier_errors(&trace).is_empty() {
        return;
    }
    read_back(&trace);
    let trace = request
        .run(trace, &AtomicBool::new(false))
        .expect("the default pipeline exists");
    assert_eq!(trace.stopped(), None);
    if !trace.is_empty() {
        if let Some(error) = verifier_errors(&trace).first() {
            panic!("the passes broke a valid program: {}", error.message);
        }
        look_at(&trace);
        read_back(&trace);
    }
}

/// Opens a program in any of these dialects in the debugger.
pub fn debug(names: &[&str], text: &str) {
    walk(Input::Ir(Source::new("input", text)), request(names, text));
}

/// Asks for the dialect that a text is in, if that is one of these, and else for the first.
fn request(names: &[&str], text: &str) -> Request {
    let recognised = dialects::recognise(text).map(|(dialect, _)| dialect.name());
    let name = recognised.filter(|name| names.contains(name));
    Request {
        dialect: dialects::named(name.unwrap_or(names[0])).ok(),
        ..Request::default()
    }
}

/// Reads a log or a recorded session, and shows its steps.
pub fn timeline(text: &str, is_drawn: bool) {
    let input = Registry::built_in().open_text("input", text);
    if let Ok(input @ (Input::Log(_) | Input::Transcript(_))) = input {
        show(input, is_drawn);
    }
}

/// Reads LLVM's optimisation records or OCaml's inlining report, and shows them in the log below the divider.
pub fn remarks(text: &str, is_drawn: bool) {
    let (remarks, dumps) = text.split_once(DIVIDER).unwrap_or((text, ""));
    let readings = [
        (
            &formats::LLVM,
            logs::read_optimisation_records(remarks, |_| true),
        ),
        (&formats::OCAML, logs::read_inlining_report(remarks, 0)),
    ];
    for (format, remarks) in readings.into_iter().filter(|it| !it.1.is_empty()) {
        let streams = [
            Stream::text(format, Cursor::new(dumps.to_owned())),
            Stream::remarks(remarks),
        ];
        let log = Log::new("input", streams.map(Ok), Default::default());
        show(Input::Log(Box::new(log)), is_drawn);
    }
}

/// Reads an MLIR action log, and looks for each attempt's operation in the function below the divider.
pub fn actions(text: &str) {
    let (log, function) = text.split_once(DIVIDER).unwrap_or((text, ""));
    let actions = mlir_actions::Actions::read(log);
    let operations = mlir_operations::Operations::of(function);
    for execution in &actions.executions {
        let attempts = &actions.attempts[execution.attempts.clone()];
        for index in mlir_actions::may_have_applied(attempts) {
            mlir_actions::short_name(&attempts[index].pattern);
            mlir_operations::positions(&attempts[index].operation);
            operations.find(&attempts[index].operation);
        }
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

fn verifier_errors(trace: &Trace) -> Vec<VerifierError> {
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
        && verifier_errors(trace).is_empty()
    {
        for call in interpreter.test_inputs(ir).iter().take(3) {
            interpreter.eval(ir, call, FUEL).ok();
        }
    }
}

/// What is printed must read back as the same program. The matcher must cope with that and the input.
fn read_back(trace: &Trace) {
    let (dialect, ir) = (trace.dialect(), trace.ir());
    let text = print(dialect, ir, ir.root());
    if text.trim().is_empty() {
        return;
    }
    let name = dialect.name();
    let again = match dialect.parse(&text) {
        Ok(again) => again,
        Err(error) => panic!("printed {name} does not parse: {}", error.message),
    };
    if trace.is_empty() {
        let is_same = diff::same(dialect, (ir, ir.root()), (&again, again.root()));
        assert!(is_same, "printed {name} reads back as another program");
    } else {
        diff::diff(dialect, again, trace.restart().ir()).expect("any pair compares");
    }
}

/// Infers all of a log's steps, or draws some. Only the debugger replays a recording.
fn show(input: Input, is_drawn: bool) {
    match input {
        Input::Log(mut log) if !is_drawn => {
            if log.finish().is_ok() {
                (0..log.pass_run_count()).for_each(|pass_run| _ = log.open(pass_run));
            }
        }
        input => walk(input, Request::default()),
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
