//! The debugger. Keys, the `:` prompt, scripts and replays all run the commands of one table.
//!
//! A [`Debugger`] knows no terminal: it takes commands or events, and gives frames. So code can
//! drive one, for example to test what a pass of its own looks like on the screen.

mod actions;
mod commands;
mod cursor;
mod debugger;
mod help;
mod keys;
mod panes;
mod prompt;
mod state;
mod terminal;

pub use debugger::Debugger;
pub use state::Look;
pub(crate) use state::drawable;
pub(crate) use terminal::interact;
