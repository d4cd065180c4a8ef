//! What someone looked at and wrote down, in a form that others can read or replay.
//!
//! A [`Recorder`] turns a session into events. The `.irstep` format is those events, a [`Transcript`] is their sum,
//! and pages are written from that. Casts and pictures are made from the screen's frames instead.

mod cast;
mod excerpt;
mod frame;
mod header;
mod output;
mod recorded;
mod recorder;
mod replay;
mod session;
mod svg;
mod wire;

pub(crate) use frame::EFFECTS;
pub use header::{Header, Origin, Screen};
pub use output::Kind;
pub use output::is_same_file;
pub use recorder::{Recorder, Target};
pub use replay::{Agreement, Replay};
pub use session::{Action, Transcript};
