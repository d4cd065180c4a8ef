//! A frame of the screen, as rows of text in runs of one style.

use crate::text::words::visible;
use anstyle::{Ansi256Color, Effects, RgbColor, Style};
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

/// Each effect of the palette, and what it is in a frame's cell.
pub const EFFECTS: [(Effects, Modifier); 6] = [
    (Effects::BOLD, Modifier::BOLD),
    (Effects::DIMMED, Modifier::DIM),
    (Effects::ITALIC, Modifier::ITALIC),
    (Effects::UNDERLINE, Modifier::UNDERLINED),
    (Effects::STRIKETHROUGH, Modifier::CROSSED_OUT),
    (Effects::INVERT, Modifier::REVERSED),
];

/// One character, which may be wide, at its column.
#[derive(Clone, Copy, PartialEq)]
pub struct Glyph<'a> {
    pub column: usize,
    pub width: usize,
    pub text: &'a str,
    pub style: Style,
}

/// The glyphs of each row. The cell behind a wide one is not among them.
pub fn rows(frame: &Buffer) -> impl Iterator<Item = Vec<Glyph<'_>>> {
    frame
        .content
        .chunks(usize::from(frame.area.width).max(1))
        .map(|cells| {
            let (mut glyphs, mut column) = (Vec::new(), 0);
            while let Some(cell) = cells.get(column) {
                let symbol = cell.symbol();
                let is_text =
                    visible(symbol) == symbol && !symbol.contains(['\n', '\u{fffe}', '\u{ffff}']);
                let text = if is_text && symbol.width() > 0 {
                    symbol
                } else {
                    "?"
                };
                glyphs.push(Glyph {
                    column,
                    width: text.width(),
                    text,
                    style: style(cell),
                });
                column += text.width();
            }
            glyphs
        })
}

fn style(cell: &Cell) -> Style {
    let effects = EFFECTS
        .iter()
        .fold(Effects::new(), |all, &(effect, modifier)| {
            all.set(effect, cell.modifier.contains(modifier))
        });
    Style::new()
        .fg_color(colour(cell.fg))
        .bg_color(colour(cell.bg))
        .effects(effects)
}

/// The canvas draws with no named colours, so the rest is the terminal's own.
fn colour(colour: Color) -> Option<anstyle::Color> {
    match colour {
        Color::Rgb(red, green, blue) => Some(RgbColor(red, green, blue).into()),
        Color::Indexed(index) => Some(Ansi256Color(index).into()),
        _ => None,
    }
}
