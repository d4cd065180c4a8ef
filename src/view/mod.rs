//! A step as lines with marks. It knows no terminal and no dialect.

mod code;
pub mod dominance;
mod facts;
mod highlight;
mod hunks;
mod listing;
mod marker;
mod marks;
mod order;
mod palette;
mod reader;
mod rows;
mod sources;
mod statements;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use code::{Code, Gutter, legend};
pub use facts::Facts;
pub use hunks::{Hunk, change_text, hunks};
pub use listing::Listing;
pub use marks::{Marks, Side};
pub use order::precedes;
pub use palette::{Colours, Palette};
pub use rows::{Row, RowPosition, StepView, ViewOptions};
pub use sources::{Lines as SourceLines, Sources};
pub use statements::Statements;
pub use text::{Class, Line, Mark, Piece};
