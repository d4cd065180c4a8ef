//! The debugger's frames as files: all of them as an asciicast, or the last as a picture.

mod cast;
mod frame;
mod svg;

pub use cast::{Cast, Notes};
pub use frame::{EFFECTS, Glyph, rows};
pub use svg::picture;

use serde::{Deserialize, Serialize};

/// The screen on which a session ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Screen {
    pub columns: u16,
    pub rows: u16,
    /// Whether its background was dark.
    pub dark: bool,
    /// Whether it was drawn with ASCII characters only.
    pub ascii: bool,
}
