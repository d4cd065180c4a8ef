//! Styled text that says what it is, and leaves colours to each renderer.

use crate::ir::{ChangeKind, NodeId, Role};
use crate::words::visible;
use std::fmt;
use unicode_width::UnicodeWidthStr;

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
        Mark { kind: ChangeKind::Noted, role }
    }
}

/// A run of text in one style. It holds no control character.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The text.
    pub text: String,
    /// What it is.
    pub class: Class,
    /// What the step did to it.
    pub mark: Option<Mark>,
    /// The node that selecting it selects.
    pub node: Option<NodeId>,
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
    pub fn push(&mut self, class: Class, text: &str) -> &mut Piece {
        let text = visible(text).replace('\n', "\\n");
        self.pieces.push_mut(Piece { text, class, mark: None, node: None })
    }

    /// Its width in columns.
    pub fn width(&self) -> usize {
        self.pieces.iter().map(|piece| piece.text.width()).sum()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| f.write_str(&piece.text))
    }
}
