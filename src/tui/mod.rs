//! The debugger. Keys, the `:` prompt, scripts and replays all run the commands of one table.
//!
//! A [`Debugger`] knows no terminal: it takes commands or events, and gives frames. [`interact`] puts it on one.

mod audit;
mod breakpoints;
mod canvas;
mod commands;
mod debugger;
mod draw;
mod finding;
mod help;
mod keys;
mod menu;
mod moves;
mod panes;
mod program;
mod prompt;
mod questions;
mod recording;
mod replay;
mod session;
mod stage;
mod status;
mod steps;
mod terminal;
mod toggles;
mod travel;
mod viewport;
mod why;

pub use debugger::{Debugger, Look};
pub use help::reference;
pub use session::interact;
