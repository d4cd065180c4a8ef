//! Bytes to text, errors that point into it, shared wording, and limits.

pub mod limits;
mod names;
pub(crate) mod paste;
pub(crate) mod paths;
mod source;
pub mod words;

pub(crate) use names::demangle;
pub use source::Source;
pub(crate) use source::visible_line;
