//! What each fuzz target does with its text. Any panic is a finding. `tests/input` runs past findings through this too.

use irstep::ir::{Stage, VerifierError, print};
use irstep::report::{Format, Look, Report, Selection, write_log};
use irstep::session::Input;
use irstep::text::Source;
use irstep::timeline::{Request, Timeline, Trace};
use irstep::view::dominance::{Dominance, Focus};
use irstep::{dialects, diff};
use std::io;
use std::sync::atomic::AtomicBool;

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
    let Ok(mut trace) = request.read(&source) else {
        return;
    };
    look_at(&mut trace);
    if !faults(&trace).is_empty() {
        return;
    }
    read_back(&trace, &request);
    let mut trace = request
        .run(trace, &AtomicBool::new(false))
        .expect("the default pipeline exists");
    assert_eq!(trace.stopped(), None);
    if !trace.is_empty() {
        // SIL's verifier checks neither types nor ownership, so an input that passes it may still be nonsense.
        if name != "sil" {
            assert_eq!(faults(&trace), [], "the passes broke a valid program");
        }
        look_at(&mut trace);
        read_back(&trace, &request);
        list_steps(&mut trace);
    }
}

/// Reads a log or a recorded session, and shows all its steps.
pub fn timeline(text: &str) {
    match Input::of_text("input", text) {
        Ok(Input::Log(mut log)) => {
            if log.finish().is_ok() {
                log.summary();
                list_steps(&mut *log);
            }
        }
        Ok(Input::Transcript(transcript)) => {
            transcript
                .page(Format::Markdown)
                .expect("memory takes any page");
            (0..transcript.parts())
                .for_each(|part| list_steps(&mut *transcript.replay(part, &[]).timeline));
        }
        Ok(Input::Ir(_)) | Err(_) => {}
    }
}

fn faults(trace: &Trace) -> Vec<VerifierError> {
    trace
        .dialect()
        .faults(trace.ir(), trace.ir().root(), Stage::Input)
        .unwrap_or_default()
}

/// What works on an ill-formed program too: printing and the dominance views. A valid one is run as well.
fn look_at(trace: &mut Trace) {
    let (is_valid, step) = (faults(trace).is_empty(), trace.step());
    let span = trace.span(step, step);
    let (dialect, ir) = (span.dialect, span.after);
    print(dialect, ir, ir.root());
    for function in dialect.functions(ir) {
        let dominance = Dominance::whole(span, function);
        for index in 0..dominance.titles(span).len() {
            dominance
                .view(span, Focus::default(), index)
                .window(20)
                .for_each(drop);
        }
    }
    if is_valid {
        if let Some(interpreter) = dialect.interpreter() {
            interpreter
                .test_inputs(ir)
                .iter()
                .take(3)
                .for_each(|call| drop(interpreter.eval(ir, call, FUEL)));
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

fn list_steps(timeline: &mut dyn Timeline) {
    let mut report = Report::new(io::sink(), Format::Text, Look::default(), "input")
        .expect("a sink takes anything");
    write_log(
        &mut report,
        timeline,
        Selection {
            declined: true,
            ..Selection::default()
        },
    )
    .expect("a sink takes anything");
}
