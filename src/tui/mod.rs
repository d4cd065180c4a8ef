//! The debugger. Keys, the `:` prompt, scripts and replays all run the commands of one table.
//!
//! A [`Debugger`] knows no terminal: it takes commands or events, and gives frames. [`interact`] puts it on one.

mod actions;
mod audit;
mod commands;
mod debugger;
mod help;
mod keys;
mod notes;
mod panes;
mod program;
mod prompt;
mod stage;
mod terminal;

pub use debugger::{Debugger, Look, drawable};
pub use help::reference;
pub use terminal::interact;
