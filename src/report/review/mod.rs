//! What a change to a pass does: two programs, two runs on one program, or two compilers' logs, side by side.
//!
//! Both kinds of review (`runs`, `logs`) line their steps up (`course`) and give a [`Review`], which no longer needs
//! its timelines and is then written as a report (`write`, `json`). Of two things, the old one always comes first.

mod answers;
mod course;
mod finding;

mod json;
mod logs;
mod programs;
mod runs;
mod write;

pub use course::Alignment;
pub use finding::{Depth, Review};

pub use logs::Logs;
pub use programs::Programs;
pub use runs::Runs;
pub use write::write_review;
