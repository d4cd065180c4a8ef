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
    format!("#{:06x}", rgb(colour, dark))
}

/// An ink as `#rrggbb`, made lighter or darker until it has a contrast of 4.5 to 1 on its tint, or
/// on any plain background of the page.
pub(super) fn legible(ink: Color, tint: Option<Color>, dark: bool) -> String {
    let plain = if dark { 0x161a21 } else { 0xf6f7f9 };
    let ground = luminance(tint.map_or(plain, |tint| rgb(tint, dark)));
    let nudge = |&ink: &u32| {
        let [_, red, green, blue] = ink.to_be_bytes().map(|it| {
            if dark {
                it.saturating_add(4)
            } else {
                it.saturating_sub(4)
            }
        });
        Some(u32::from_be_bytes([0, red, green, blue]))
    };
    let contrast = |ink: f64| (ink.max(ground) + 0.05) / (ink.min(ground) + 0.05);
    let mut inks = std::iter::successors(Some(rgb(ink, dark)), nudge).take(64);
    let ink = inks
        .find(|&ink| contrast(luminance(ink)) >= 4.5)
        .unwrap_or(if dark { 0xffffff } else { 0 });
    format!("#{ink:06x}")
}

/// Relative luminance, as WCAG defines it.
fn luminance(colour: u32) -> f64 {
    let [_, red, green, blue] = colour.to_be_bytes().map(|channel| {
        let level = f64::from(channel) / 255.0;
        if level <= 0.04045 {
            level / 12.92
        } else {
            ((level + 0.055) / 1.055).powf(2.4)
        }
    });
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

fn rgb(colour: Color, dark: bool) -> u32 {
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
    match colour {
        Color::Ansi(named) => indexed(named as u8),
        Color::Ansi256(index) => indexed(index.0),
        Color::Rgb(RgbColor(red, green, blue)) => rgb(red, green, blue),
    }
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
