//! What someone looked at and wrote down, in a form that others can read or replay.
//!
//! A [`Recorder`] turns a session into events. The `.irstep` format is those events, a
//! [`Transcript`] is their sum, and pages are written from that. Casts and pictures are made from
//! the screen's frames instead.

mod excerpt;
mod inputs;
mod output;
mod page;
mod recorded;
mod recorder;
mod replay;
mod transcript;
mod wire;
mod withdrawals;

pub use output::{FileFormat, is_same_file};
pub use recorder::{Header, Recorder, Target};
pub use replay::Replay;
pub use transcript::{Action, Transcript};

use crate::timeline::At;

/// A place on one side of a review, where 0 is the old side. Anything else has only side 0.
type Sided = (usize, At);

#[cfg(test)]
mod tests;
