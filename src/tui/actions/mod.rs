//! What the commands of the table do, by topic.

pub mod breakpoints;
pub mod finding;
mod mouse;
mod moves;
mod opening;
mod questions;
pub mod recording;
pub mod replay;
mod toggles;
pub mod travel;
mod what_if;
