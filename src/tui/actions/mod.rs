//! What the commands of the table do, by topic.

pub mod breakpoints;
mod compiling;
pub mod finding;
mod history;
mod mouse;
mod moves;
mod opening;
mod questions;
pub mod recording;
pub mod replay;
pub mod review;
mod rewrites;
mod saving;
mod source;
mod toggles;
pub mod travel;
mod what_if;
