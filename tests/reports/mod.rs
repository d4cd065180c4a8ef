//! Reports and transcripts.

mod commands;
mod interruptions;
mod later_releases;
mod log;
mod page;
mod sharing;

const PROGRAM: &str = include_str!("../../examples/inserted.flambda");
