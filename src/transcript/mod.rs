//! What someone looked at and wrote down, in a form that others can read or replay.
//!
//! A [`Recorder`] turns a session into events. The `.irstep` format is those events, a [`Transcript`] is their sum,
//! and pages are written from that. Casts and pictures are made from the screen's frames instead.

mod cast;
mod frame;
mod output;
mod recorded;
mod recorder;
mod replay;
mod session;
mod svg;
mod wire;

pub use output::Kind;
pub use recorder::Recorder;
pub use replay::{Agreement, Replay};
pub use session::{Action, Header, Origin, Screen, Transcript};
