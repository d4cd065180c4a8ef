//! The .ks dialect and `opt-lets`.

#[path = "../common/mod.rs"]
mod common;
mod corpus;

use irstep::dialects;
use irstep::input::Source;
use irstep::timeline::{Request, Trace};

const OLD: &str = "ks-2019";
const NEW: &str = "ks-2021";

fn request(era: &str, pipeline: &str) -> Request {
    Request { dialect: Some(dialects::named(era).unwrap()), pipeline: Some(pipeline.into()), ..Request::default() }
}

fn trace(era: &str, text: &str, pipeline: &str) -> Trace {
    request(era, pipeline).load(&Source::new("test", text)).unwrap_or_else(|error| panic!("{error:#}"))
}

/// A program as it prints after a pipeline.
fn run(era: &str, text: &str, pipeline: &str) -> String {
    common::result(&mut trace(era, text, pipeline))
}
