//! The parts of the debugger's state that are about the screen and the keyboard.

use super::cursor::CodeStyle;
use super::panes::steps::ListRow;
use super::prompt::Prompt;
use crate::analysis::SourceLine;
use crate::ir::NodeId;
use crate::view::{Colours, Palette};
use ratatui::layout::{Rect, Size};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How frames look.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// The colours.
    pub(crate) palette: Palette,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
    /// The screen's size in cells.
    pub size: Size,
}

impl Default for Look {
    fn default() -> Look {
        Look {
            palette: Palette {
                dark: true,
                colours: Colours::True,
            },
            ascii: false,
            size: Size::new(120, 32),
        }
    }
}

/// A screen's size, or as much of it as is drawn.
pub fn drawable(columns: u16, rows: u16) -> Size {
    Size::new(columns.min(1000), rows.min(500))
}

/// The pane that the vertical keys act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Steps,
    Code,
    Source,
    Side,
}

/// Work that needs the terminal.
pub enum Effect {
    Quit,
    /// Quits with an error.
    Fail(anyhow::Error),
    Suspend,
    Redraw,
    Mouse(bool),
    Copy(String),
    /// A file and a line in it.
    Edit(PathBuf, usize),
}

impl Look {
    /// The default look on a screen of this size.
    pub fn sized(columns: u16, rows: u16) -> Look {
        Look {
            size: drawable(columns, rows),
            ..Look::default()
        }
    }
}

/// What the last frame drew where, for the mouse.
#[derive(Default)]
pub struct Hits {
    pub nodes: Vec<(Rect, NodeId)>,
    pub items: Vec<(Rect, ListRow)>,
    pub lines: Vec<(Rect, SourceLine)>,
}

/// Which panes are shown, and how.
#[derive(Clone, Copy)]
pub struct Panes {
    pub style: CodeStyle,
    pub focus: Pane,
    pub with_panes: bool,
    /// Until the user says, the source is shown if its text is at hand.
    pub with_source: Option<bool>,
    pub with_mouse: bool,
    /// The dominance view that fills the screen.
    pub dominance: Option<usize>,
}

impl Panes {
    pub fn new(ascii: bool) -> Panes {
        Panes {
            style: CodeStyle {
                ascii,
                ..CodeStyle::default()
            },
            focus: Pane::Code,
            with_panes: true,
            with_source: None,
            with_mouse: true,
            dominance: None,
        }
    }
}

/// What has been typed that is no command yet.
#[derive(Default)]
pub struct Typing {
    pub prompt: Option<Prompt>,
    /// The earlier commands at the prompt.
    pub history: Vec<String>,
    /// The number before a key.
    pub count: Option<usize>,
}

/// The time since the start, and what happens by it.
#[derive(Default)]
pub struct Clock {
    pub now: Duration,
    /// The command that a play repeats, and when it is next due.
    pub playing: Option<(&'static str, Duration)>,
    /// Whether each command waits for the work in the background, so that frames do not depend on time.
    pub is_scripted: bool,
}

/// What the debugger is busy with, for the thread that draws while it works.
#[derive(Clone, Default)]
pub struct Activity(Arc<Mutex<String>>);

impl Activity {
    pub fn set(&self, words: &str) {
        words.clone_into(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner));
    }

    pub fn get(&self) -> String {
        let words = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if words.is_empty() {
            "Working".to_owned()
        } else {
            words.clone()
        }
    }
}
