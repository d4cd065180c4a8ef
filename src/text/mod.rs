//! Bytes to text, errors that point into it, shared wording, and limits.

pub mod limits;
pub(crate) mod paste;
mod source;
pub mod words;

pub use source::Source;
pub(crate) use source::visible_line;
