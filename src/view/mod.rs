//! A step as lines with marks. It knows no terminal and no dialect.

mod text;

pub use text::{Class, Line, Mark, Piece};
