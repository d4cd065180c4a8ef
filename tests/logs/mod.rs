//! Compilers' logs, from their text to their steps.

mod changing;
mod claims;
mod compilations;
mod corpus;
mod damage;
mod definitions;
mod formats;
mod loops;
mod streams;

use irstep::ir::{ChangeKind, Shape, print};
use irstep::logs::Log;
use irstep::session::{Input, Registry};
use irstep::timeline::{At, Timeline};
use std::path::Path;

const EXAMPLE: &str = include_str!("../../examples/llvm-licm.log");

fn finished(input: anyhow::Result<Input>) -> Box<dyn Timeline> {
    let Input::Log(mut log) = input.unwrap() else {
        panic!("this was not taken for a log")
    };
    log.finish().unwrap();
    log
}

trait AsLog {
    fn as_log(&self) -> &Log;
}

impl AsLog for dyn Timeline {
    fn as_log(&self) -> &Log {
        (self as &dyn std::any::Any).downcast_ref().unwrap()
    }
}

fn log(text: &str) -> Box<dyn Timeline> {
    finished(Registry::built_in().open_text("test", text))
}

fn open(path: impl AsRef<Path>) -> Box<dyn Timeline> {
    finished(Input::open(path.as_ref()))
}

/// One change of one step.
#[derive(Debug, PartialEq, Eq)]
struct Edit {
    run: usize,
    pass: String,
    function: String,
    kind: ChangeKind,
    text: String,
}

fn edits(timeline: &mut dyn Timeline) -> Vec<Edit> {
    let (mut edits, mut at) = (Vec::new(), At::default());
    while let Some(next) = timeline.after(at) {
        at = next;
        let pass_run = timeline.pass_run(at.pass_run);
        let (run, pass, function) = (
            pass_run.run,
            pass_run.pass.to_owned(),
            pass_run.function.to_owned(),
        );
        let (trace, step) = timeline.locate(at);
        let span = trace.span(step - 1, step);
        for change in span
            .changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Noted)
        {
            let ir = span.holding(change.node);
            let mut lines = ir.ancestors(change.node).filter(|&node| {
                !matches!(
                    span.dialect.shape(ir, node),
                    Shape::Use | Shape::Binder | Shape::Other
                )
            });
            let text = print(span.dialect, ir, lines.next().unwrap_or(change.node));
            let text = text.trim().to_owned();
            edits.push(Edit {
                run,
                pass: pass.clone(),
                function: function.clone(),
                kind: change.kind,
                text,
            });
        }
    }
    edits
}

/// Each pass run that has steps, as `run pass function`.
fn changed(timeline: &mut dyn Timeline) -> Vec<String> {
    let mut pass_runs: Vec<String> = edits(timeline)
        .iter()
        .map(|edit| format!("{} {} {}", edit.run, edit.pass, edit.function))
        .collect();
    pass_runs.dedup();
    pass_runs
}

/// A pass run's function, once the pass run is over.
fn text_after(timeline: &mut dyn Timeline, pass_run: usize) -> String {
    let step = timeline.steps_in(pass_run);
    let (trace, step) = timeline.locate(At { pass_run, step });
    let dialect = trace.dialect();
    let ir = trace.seek(step);
    print(dialect, ir, ir.root())
}
