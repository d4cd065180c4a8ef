//! A terminal's colours, for pages and pictures, which have no terminal to ask.

use crate::view::Class;
use anstyle::{Color, RgbColor};

/// The eight named colours, for dark and for light. The bright ones are the same.
const NAMED: [[u32; 2]; 8] = [
    [0x484f58, 0x24292f],
    [0xff7b72, 0xcf222e],
    [0x57d364, 0x116329],
    [0xd8cc72, 0x756300],
    [0x79b8ff, 0x0550ae],
    [0xe29bf0, 0x9a2fae],
    [0x76d6ee, 0x1b7c83],
    [0xe6edf3, 0x6e7781],
];

/// The colours of plain text and of the background, as `#rrggbb`.
pub(crate) fn plain(dark: bool) -> (&'static str, &'static str) {
    if dark {
        ("#dde3ea", "#12151b")
    } else {
        ("#1f2328", "#fafbfc")
    }
}

/// A colour as `#rrggbb`.
pub(crate) fn hex(colour: Color, dark: bool) -> String {
    let rgb = |red, green, blue| u32::from_be_bytes([0, red, green, blue]);
    let indexed = |index: u8| match index {
        ..16 => NAMED[usize::from(index % 8)][usize::from(!dark)],
        16..232 => {
            let level =
                |place: u8| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / place % 6)];
            rgb(level(36), level(6), level(1))
        }
        232.. => 0x010101 * (8 + 10 * u32::from(index - 232)),
    };
    let value = match colour {
        Color::Ansi(named) => indexed(named as u8),
        Color::Ansi256(index) => indexed(index.0),
        Color::Rgb(RgbColor(red, green, blue)) => rgb(red, green, blue),
    };
    format!("#{value:06x}")
}

/// Whether text of this class, in prose, comes from a program.
pub(super) fn is_code(class: Class) -> bool {
    matches!(
        class,
        Class::Keyword
            | Class::Function
            | Class::Constant
            | Class::String
            | Class::Type
            | Class::Label
    )
}
