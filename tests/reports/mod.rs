//! Reports and transcripts.

mod commands;
mod documents;
mod interruptions;
mod later_releases;
mod log;
mod recording;
mod replay;
mod session;
mod viewers;
