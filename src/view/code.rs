//! A line of a program, with its margin.

use super::reader::Head;
use super::{Class, Line, Mark, Piece, Side};
use crate::ir::{ChangeKind, Role};
use compact_str::CompactString;

/// The deepest indentation.
const BLANKS: &str = match str::from_utf8(&[b' '; 120]) {
    Ok(blanks) => blanks,
    Err(_) => unreachable!(),
};

/// The margin of a line: what happened on it, in a form that needs no colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gutter {
    /// The line's weightiest mark.
    pub mark: Mark,
    /// Whether the line is of the earlier program.
    pub side: Side,
    /// Whether moved code went up.
    pub rose: bool,
}

impl Gutter {
    /// Two characters: what happened, and to what.
    pub fn glyphs(self, ascii: bool) -> [char; 2] {
        let pick = |fancy, plain| if ascii { plain } else { fancy };
        let what = match (self.mark.kind, self.side) {
            (ChangeKind::Noted, _) => ' ',
            (ChangeKind::Moved, Side::Before) => pick('○', 'o'),
            (_, Side::Before) => '-',
            (ChangeKind::Moved, _) if self.rose => pick('↑', '^'),
            (ChangeKind::Moved, _) => pick('↓', 'v'),
            (ChangeKind::Replaced, _) => '~',
            (ChangeKind::Inserted | ChangeKind::Removed, _) => '+',
        };
        let to_what = match (self.mark.role, self.mark.kind) {
            (Role::Boundary, _) => pick('◇', '#'),
            (Role::Projection, _) => pick('π', 'p'),
            (Role::Obstruction, _) => pick('✗', '!'),
            (_, ChangeKind::Noted) => pick('•', '*'),
            _ => ' ',
        };
        [what, to_what]
    }
}

/// A line of a program.
#[derive(Clone, Debug)]
pub struct Code {
    /// Its margin, if anything happened on it.
    pub gutter: Option<Gutter>,
    /// Its indentation. Only differences between lines count.
    pub indent: i32,
    /// Its text.
    pub line: Line,
    pub(super) head: Head,
}

impl Code {
    /// Whether code changed on this line, and is not only pointed at.
    pub fn is_changed(&self) -> bool {
        self.gutter
            .is_some_and(|gutter| gutter.mark.kind != ChangeKind::Noted)
    }

    /// The margin, as the first three columns of a line.
    pub fn margin(&self, ascii: bool) -> Piece {
        Piece {
            text: match self.gutter {
                Some(gutter) => gutter.glyphs(ascii).into_iter().chain([' ']).collect(),
                None => CompactString::const_new("   "),
            },
            class: Class::Accent,
            mark: self.gutter.map(|gutter| gutter.mark),
            node: None,
        }
    }

    /// The line with its margin, indented as if `left` were column 0.
    pub fn flatten(mut self, left: i32, ascii: bool) -> Line {
        let indent = (self.indent - left).clamp(0, BLANKS.len() as i32) as usize;
        let start = [
            self.margin(ascii),
            Piece::new(Class::Plain, &BLANKS[..indent]),
        ];
        self.line.pieces.splice(..0, start);
        self.line
    }
}

/// The marks in the margin, and what each means.
const LEGEND: [(ChangeKind, Role, Side, &str); 9] = [
    (
        ChangeKind::Moved,
        Role::Plain,
        Side::After,
        "moved here, up or down",
    ),
    (
        ChangeKind::Moved,
        Role::Plain,
        Side::Before,
        "where it came from",
    ),
    (ChangeKind::Inserted, Role::Plain, Side::After, "inserted"),
    (
        ChangeKind::Removed,
        Role::Plain,
        Side::Before,
        "removed, or as it was before",
    ),
    (ChangeKind::Replaced, Role::Plain, Side::After, "replaced"),
    (
        ChangeKind::Inserted,
        Role::Boundary,
        Side::After,
        "an exclave, inserted",
    ),
    (
        ChangeKind::Moved,
        Role::Projection,
        Side::After,
        "a projection, hoisted or sunk",
    ),
    (
        ChangeKind::Noted,
        Role::Plain,
        Side::After,
        "unchanged, but the reason is about it",
    ),
    (
        ChangeKind::Noted,
        Role::Obstruction,
        Side::After,
        "what stands in the way, or a fault",
    ),
];

/// Each mark in the margin, and what it means.
pub fn legend() -> [(Gutter, &'static str); 9] {
    LEGEND.map(|(kind, role, side, meaning)| {
        (
            Gutter {
                mark: Mark { kind, role },
                side,
                rose: true,
            },
            meaning,
        )
    })
}
