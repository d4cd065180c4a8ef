//! The one table of colours, for the screen and for every report.

use super::{Class, Line, Mark, Piece};
use crate::ir::{ChangeKind, Role};
use anstyle::{Ansi256Color, AnsiColor, Color, Effects, RgbColor, Style};
use std::io;

/// How many colours there are to draw with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    /// None. On a screen, bold and underline stand in.
    None,
    /// The 256 of xterm.
    Indexed,
    /// Any.
    True,
}

/// Styles for text. Syntax takes the terminal's own palette; only the tints behind changes are irstep's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Palette {
    /// Whether the background is dark.
    pub dark: bool,
    /// The colours that there are.
    pub colours: Colours,
}

/// The ink and the tint of a kind of change, each for dark and for light, as RGB and as an xterm index.
struct Hue {
    ink: [(u32, u8); 2],
    tint: [(u32, u8); 2],
}

const MOVED: Hue = Hue {
    ink: [(0x6cb6ff, 75), (0x0757ba, 25)],
    tint: [(0x17324f, 17), (0xd3e8ff, 153)],
};
const INSERTED: Hue = Hue {
    ink: [(0x57d364, 77), (0x116329, 28)],
    tint: [(0x173f24, 22), (0xccf2d3, 194)],
};
const REMOVED: Hue = Hue {
    ink: [(0xff7b72, 210), (0xb4202a, 124)],
    tint: [(0x522125, 52), (0xffd9d7, 224)],
};
const REPLACED: Hue = Hue {
    ink: [(0x56d4c8, 80), (0x0b6b63, 30)],
    tint: [(0x134441, 23), (0xc5f0ea, 159)],
};
const BOUNDARY: Hue = Hue {
    ink: [(0xffb454, 215), (0x9a5200, 130)],
    tint: [(0x5a3a0c, 94), (0xffe2b0, 223)],
};
const PROJECTION: Hue = Hue {
    ink: [(0xd9a8ff, 183), (0x7b35c9, 91)],
    tint: [(0x3d2a5c, 54), (0xeadbff, 189)],
};
const NOTED: Hue = Hue {
    ink: [(0xd8cc72, 186), (0x756300, 100)],
    tint: [(0x3a3820, 237), (0xf6f1c2, 230)],
};
const TYPE: Hue = Hue {
    ink: [(0x9db8a0, 108), (0x3f6b4a, 65)],
    ..QUIET
};
const QUIET: Hue = Hue {
    ink: [(0x8b9199, 246), (0x6a717a, 243)],
    tint: [(0x33373d, 237), (0xe4e7eb, 254)],
};

fn hue(mark: Mark) -> &'static Hue {
    match (mark.kind, mark.role) {
        (ChangeKind::Removed, _) | (_, Role::Obstruction) => &REMOVED,
        (_, Role::Boundary) => &BOUNDARY,
        (_, Role::Projection) => &PROJECTION,
        (ChangeKind::Moved, _) | (ChangeKind::Noted, Role::Visible | Role::Use) => &MOVED,
        (ChangeKind::Inserted, _) | (ChangeKind::Noted, Role::Definition) => &INSERTED,
        (ChangeKind::Replaced, _) => &REPLACED,
        (ChangeKind::Noted, _) => &NOTED,
    }
}

impl Palette {
    /// No colour at all.
    pub const PLAIN: Palette = Palette {
        dark: true,
        colours: Colours::None,
    };

    /// The style of a piece of text.
    pub fn style(self, class: Class, mark: Option<Mark>) -> Style {
        if self.colours == Colours::None {
            return colourless(class, mark);
        }
        let ansi = |dark: AnsiColor, light: AnsiColor| {
            Style::new().fg_color(Some(if self.dark { dark } else { light }.into()))
        };
        let ink = |hue: &Hue| Style::new().fg_color(Some(self.pick(hue.ink)));
        let style = match class {
            Class::Plain => Style::new(),
            Class::Keyword | Class::Strong => Style::new().bold(),
            Class::Function => ansi(AnsiColor::Cyan, AnsiColor::Blue),
            Class::Constant => ink(&NOTED),
            Class::String => ink(&INSERTED),
            Class::Type => ink(&TYPE),
            Class::Label => ansi(AnsiColor::Cyan, AnsiColor::Blue).bold(),
            Class::Faint => ink(&QUIET),
            Class::Fact => ink(&BOUNDARY).italic(),
            Class::Error => ink(&REMOVED).bold(),
            Class::Ghost => return ink(&QUIET).strikethrough(),
            Class::Accent => return ink(mark.map_or(&MOVED, hue)).bold(),
        };
        style.bg_color(mark.map(|mark| self.pick(hue(mark).tint)))
    }

    /// The style that sets off a selected row or a bar.
    pub fn shade(self) -> Style {
        if self.colours == Colours::None {
            Style::new().invert()
        } else {
            Style::new().bg_color(Some(self.pick(QUIET.tint)))
        }
    }

    /// Writes a line and its line break, with escapes only if there are colours.
    pub fn write(self, out: &mut (impl io::Write + ?Sized), line: &Line) -> io::Result<()> {
        let is_seen = |piece: &Piece| !piece.text.trim_end().is_empty();
        let Some(last) = line.pieces.iter().rposition(is_seen) else {
            return out.write_all(b"\n");
        };
        let mut current = Style::new();
        for (index, piece) in line.pieces[..=last].iter().enumerate() {
            if self.colours != Colours::None {
                let style = self.style(piece.class, piece.mark);
                if style != current {
                    current.write_reset_to(&mut &mut *out)?;
                    style.write_to(&mut &mut *out)?;
                    current = style;
                }
            }
            let text = if index == last {
                piece.text.trim_end()
            } else {
                &piece.text
            };
            out.write_all(text.as_bytes())?;
        }
        current.write_reset_to(&mut &mut *out)?;
        out.write_all(b"\n")
    }

    fn pick(self, variants: [(u32, u8); 2]) -> Color {
        let (rgb, index) = variants[usize::from(!self.dark)];
        let [_, red, green, blue] = rgb.to_be_bytes();
        if self.colours == Colours::True {
            RgbColor(red, green, blue).into()
        } else {
            Ansi256Color(index).into()
        }
    }
}

fn colourless(class: Class, mark: Option<Mark>) -> Style {
    let effects = match class {
        Class::Strong | Class::Error | Class::Accent | Class::Label => Effects::BOLD,
        Class::Faint => Effects::DIMMED,
        Class::Ghost => Effects::DIMMED | Effects::STRIKETHROUGH,
        Class::Fact => Effects::ITALIC,
        _ => Effects::new(),
    };
    Style::new().effects(effects.set(
        Effects::UNDERLINE,
        mark.is_some() && !matches!(class, Class::Accent | Class::Ghost),
    ))
}
