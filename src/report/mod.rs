//! Documents about steps, written as they are made: text, JSON, Markdown and HTML.
//!
//! A command describes its document to a [`Report`], block by block, and never knows the format.

mod ahead;
pub(crate) mod colour;
pub mod delta;
mod document;
mod entry;
pub mod film;
mod html;
mod json;
mod log;
mod markdown;
mod narrator;
pub mod review;
mod text;

pub use document::{Format, Look, Report};
pub use entry::{Diff, HunkLocation, Pane, RenderedStep, StepKind, Wants};
pub use log::{Selection, write_log};
pub use narrator::Narrator;

#[cfg(test)]
mod tests;
