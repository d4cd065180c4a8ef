//! The .ks dialect and `opt-lets`.

mod corpus;
mod eval;
mod generated;
mod mutants;
mod opt_lets;
mod scale;
mod syntax;

use crate::common;
use irstep::dialects;
use irstep::ir::{Call, Outcome};
use irstep::session::Request;
use irstep::text::Source;
use irstep::text::limits;
use irstep::timeline::Trace;

const OLD: &str = "ks-2019";
const NEW: &str = "ks-2021";

fn request(era: &str, pipeline: &str) -> Request {
    Request {
        dialect: Some(dialects::named(era).unwrap()),
        pipeline: Some(pipeline.into()),
        ..Request::default()
    }
}

fn trace(era: &str, text: &str, pipeline: &str) -> Trace {
    request(era, pipeline)
        .load(&Source::new("test", text))
        .unwrap_or_else(|error| panic!("{error:#}"))
}

/// A program as it prints after a pipeline.
fn run(era: &str, text: &str, pipeline: &str) -> String {
    common::result(&mut trace(era, text, pipeline))
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn call(trace: &Trace, function: &str, args: &[&str]) -> Result<Outcome, String> {
    let call = Call {
        function: Some(function.into()),
        args: args.iter().map(|&arg| arg.into()).collect(),
    };
    trace
        .dialect()
        .interpreter()
        .unwrap()
        .eval(trace.ir(), &call, limits::FUEL / 10)
}
