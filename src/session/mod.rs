//! What is open, and what the user has done with it.

mod input;

pub use input::Input;
