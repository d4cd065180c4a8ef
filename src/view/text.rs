//! Styled text that says what it is, and leaves colours to each renderer.

use crate::ir::{ChangeKind, NodeId, Reason, Role};
use crate::text::paths;
use crate::text::words::visible;
use compact_str::CompactString;
use std::fmt;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What a piece of text is. The first ones are the captures of `highlights.scm`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Class {
    /// Variables, and anything without a class.
    #[default]
    Plain,
    /// `@keyword`
    Keyword,
    /// `@function` and `@operator`
    Function,
    /// `@constant`, `@number` and `@boolean`
    Constant,
    /// `@string` and `@character`
    String,
    /// `@type`
    Type,
    /// `@label`
    Label,
    /// `@comment`, `@attribute` and `@punctuation`; also tree lines and asides.
    Faint,
    /// A heading, or the one thing that a line is about.
    Strong,
    /// A pass's fact, beside the code.
    Fact,
    /// A gutter mark or a label, which takes the colour of its mark and no tint.
    Accent,
    /// Moved code, at the place that it left.
    Ghost,
    /// A fault.
    Error,
}

/// What a step did to a piece of text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// What happened. [`ChangeKind::Noted`] only points.
    pub kind: ChangeKind,
    /// The part that it plays.
    pub role: Role,
}

impl Mark {
    /// A mark that only points at something.
    pub fn noted(role: Role) -> Mark {
        Mark {
            kind: ChangeKind::Noted,
            role,
        }
    }
}

/// A run of text in one style. It holds no control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The text.
    pub text: CompactString,
    /// What it is.
    pub class: Class,
    /// What the step did to it.
    pub mark: Option<Mark>,
    /// The node that selecting it selects.
    pub node: Option<NodeId>,
}

impl Piece {
    /// A piece without a mark or a node. Control characters are spelled out.
    #[inline]
    pub fn new(class: Class, text: &str) -> Piece {
        let is_plain = text
            .bytes()
            .fold(true, |all, byte| all & matches!(byte, b' '..=b'~'));
        Piece {
            text: if is_plain { text.into() } else { escaped(text) },
            class,
            mark: None,
            node: None,
        }
    }
}

/// A line of any pane or report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Its pieces, from the left.
    pub pieces: Vec<Piece>,
}

impl Line {
    /// A line of one piece.
    pub fn of(class: Class, text: &str) -> Line {
        let mut line = Line::default();
        line.push(class, text);
        line
    }

    /// Adds a piece, and returns it so that it can get a mark or a node.
    #[inline]
    pub fn push(&mut self, class: Class, text: &str) -> &mut Piece {
        self.pieces.push_mut(Piece::new(class, text))
    }

    /// Adds a piece, for building a line in one expression.
    pub fn and(mut self, class: Class, text: &str) -> Line {
        self.push(class, text);
        self
    }

    /// Adds all the pieces of another line.
    pub fn then(mut self, rest: Line) -> Line {
        self.pieces.extend(rest.pieces);
        self
    }

    /// Breaks the line at blanks, or anywhere in a word that is too long, into lines of at most `width` columns.
    pub fn wrap(&self, width: usize) -> Vec<Line> {
        self.hang(width, 0)
    }

    /// As [`Line::wrap`], with all lines but the first indented.
    pub fn hang(&self, width: usize, indent: usize) -> Vec<Line> {
        let indent = indent.min(width / 2);
        let fresh = || {
            if indent == 0 {
                Line::default()
            } else {
                Line::of(Class::Plain, &" ".repeat(indent))
            }
        };
        let (mut lines, mut line, mut used) = (Vec::new(), Line::default(), 0);
        // Punctuation stays with the name before it, though the two are different pieces.
        let mut word: Vec<Piece> = Vec::new();
        // A label of several words stays whole.
        let words = |piece: &Piece| {
            let is_label = piece.class == Class::Accent;
            move |c: char| c == ' ' && !is_label
        };
        let parts = self.pieces.iter().flat_map(|piece| {
            piece
                .text
                .split_inclusive(words(piece))
                .map(move |part| (piece, part))
        });
        let mut parts = parts.peekable();
        while let Some((piece, part)) = parts.next() {
            word.push(Piece {
                text: part.into(),
                ..*piece
            });
            if !part.ends_with(' ') && parts.peek().is_some() {
                continue;
            }
            let needed: usize = word.iter().map(|piece| piece.text.trim_end().width()).sum();
            if used > indent && used + needed > width {
                lines.push(std::mem::replace(&mut line, fresh()));
                used = indent;
            }
            for piece in word.drain(..) {
                let mut text = CompactString::default();
                for c in piece.text.chars() {
                    let columns = c.width().unwrap_or(0);
                    if used > indent && used + columns > width && c != ' ' {
                        line.pieces.push(Piece {
                            text: std::mem::take(&mut text),
                            ..piece
                        });
                        lines.push(std::mem::replace(&mut line, fresh()));
                        used = indent;
                    }
                    text.push(c);
                    used += columns;
                }
                line.pieces.push(Piece { text, ..piece });
            }
        }
        lines.push(line);
        lines
    }

    /// The line with its paths [shortened](paths::shorten), but for those in code.
    pub fn without_folders(&self) -> Line {
        let shorten = |piece: &Piece| match piece.node {
            None => Piece {
                text: paths::shorten_all(&piece.text).into(),
                ..*piece
            },
            Some(_) => piece.clone(),
        };
        Line {
            pieces: self.pieces.iter().map(shorten).collect(),
        }
    }

    /// The blanks with which it starts.
    pub fn indent(&self) -> usize {
        self.pieces
            .iter()
            .flat_map(|piece| piece.text.bytes())
            .take_while(|&byte| byte == b' ')
            .count()
    }

    /// Its width in columns.
    pub fn width(&self) -> usize {
        self.pieces.iter().map(|piece| piece.text.width()).sum()
    }
}

#[cold]
fn escaped(text: &str) -> CompactString {
    visible(text).replace('\n', "\\n").into()
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces
            .iter()
            .try_for_each(|piece| f.write_str(&piece.text))
    }
}

impl From<&Reason> for Line {
    fn from(reason: &Reason) -> Line {
        let class = |is_code| {
            if is_code {
                Class::Function
            } else {
                Class::Plain
            }
        };
        reason.0.iter().fold(Line::default(), |line, phrase| {
            line.and(class(phrase.is_code), &phrase.text)
        })
    }
}
