//! Turning a unit's dumps into steps.

use super::archive::Archive;
use super::fragment;
use super::index::{Effect, UNATTRIBUTED};
use crate::compare;
use crate::ir::{Builder, Dialect, Store};
use crate::timeline::Trace;
use anyhow::{Result, anyhow};

/// A unit's trace, with a section for each of its chapters so far.
pub(super) struct Replay {
    pub trace: Trace,
    /// The unit's text after those chapters.
    text: String,
}

impl Replay {
    /// Starts from a text. One that cannot be read leaves the unit empty, and gives the reason.
    pub fn new(dialect: &'static dyn Dialect, text: Result<String>) -> (Replay, Result<()>) {
        let read = text.and_then(|text| Ok((parse(dialect, &text)?, text)));
        let (input, text, result) = match read {
            Ok((input, text)) => (input, text, Ok(())),
            Err(error) => (empty(dialect), String::new(), Err(error)),
        };
        (Replay { trace: Trace::new(dialect, input), text }, result)
    }

    /// How many chapters have been recorded.
    pub fn len(&self) -> usize {
        self.trace.journal().sections().len() - 1
    }

    /// Roughly the memory that it holds, with the trace's second cursor.
    pub fn bytes(&self) -> usize {
        self.trace.journal().bytes() + self.trace.ir().id_bound() * 160 + self.text.len()
    }

    /// Records one more chapter. It has its section even if this fails.
    pub fn extend(&mut self, pass: &str, effect: Effect, archive: &Archive) -> Result<()> {
        let dialect = self.trace.dialect();
        let new = next_text(&self.text, pass, effect, archive).and_then(|text| {
            let text = text.filter(|text| *text != self.text);
            text.map(|text| Ok((parse(dialect, &text)?, text))).transpose()
        });
        self.trace.record(pass, |rewriter| match &new {
            Ok(Some((new, _))) => compare::infer(rewriter, dialect, rewriter.root(), new, new.root()),
            _ => Ok(()),
        })?;
        if let Some((_, text)) = new? {
            self.text = text;
        }
        Ok(())
    }
}

/// A unit's text after a chapter, if the chapter touches it.
pub(super) fn next_text(text: &str, pass: &str, effect: Effect, archive: &Archive) -> Result<Option<String>> {
    Ok(match effect {
        Effect::Nothing | Effect::First(_) => None,
        Effect::Becomes(new) => Some(archive.read(new)?),
        Effect::Loop(new) => Some(fragment::place(text, &archive.read(new)?, pass == UNATTRIBUTED)),
        Effect::Vanishes => Some(String::new()),
    })
}

pub(super) fn parse(dialect: &dyn Dialect, text: &str) -> Result<Store> {
    if text.is_empty() {
        return Ok(empty(dialect));
    }
    dialect.parse(text).map_err(|error| {
        let line = text[..text.floor_char_boundary(error.offset)].matches('\n').count() + 1;
        anyhow!("{}, on line {line} of the function", error.message)
    })
}

/// A program with nothing in it. Not every dialect has a text for that.
fn empty(dialect: &dyn Dialect) -> Store {
    dialect.parse("").unwrap_or_else(|_| Builder::new(0u16).finish())
}
