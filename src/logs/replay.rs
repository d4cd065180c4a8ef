//! Turning a unit's dumps into steps.

use super::archive::Archive;
use super::fragment;
use super::index::{Effect, UNATTRIBUTED};
use crate::diff;
use crate::ir::{Builder, Dialect, Origin, Rule, RuleKind, Store};
use crate::timeline::Trace;
use anyhow::{Error, Result, anyhow};

static LOST: Rule = Rule {
    name: "lost",
    kind: RuleKind::Analysis,
    summary: "It stands for a step whose dump the log's file no longer holds.",
    before: "",
    after: "",
};

/// How the recording of a pass run went.
pub(super) enum Outcome {
    Read,
    LeftOut(Error),
    /// It starts from a text that is out of date, since an earlier dump is left out.
    AfterGap,
}

/// A unit's trace, with a section for each of its pass runs so far.
pub(super) struct Replay {
    pub trace: Trace,
    /// The unit's text after those pass runs, or the last that could be read.
    text: String,
    has_gap: bool,
}

impl Replay {
    /// Starts from a text. One that cannot be read leaves the unit empty, and gives the reason.
    pub fn new(dialect: &'static dyn Dialect, text: Result<String>) -> (Replay, Option<Error>) {
        let (input, text, error) = match text.and_then(|text| Ok((parse(dialect, &text)?, text))) {
            Ok((input, text)) => (input, text, None),
            Err(error) => (empty(dialect), String::new(), Some(error)),
        };
        (
            Replay {
                trace: Trace::new(dialect, input),
                text,
                has_gap: error.is_some(),
            },
            error,
        )
    }

    /// How many pass runs have been recorded.
    pub fn len(&self) -> usize {
        self.trace.journal().sections().len() - 1
    }

    /// Roughly the memory that it holds, with the trace's second cursor.
    pub fn bytes(&self) -> usize {
        self.trace.journal().bytes() + self.trace.ir().id_bound() * 160 + self.text.len()
    }

    /// Records one more pass run, which has its section even if it is left out.
    ///
    /// Others may hold places in a pass run that has been `counted` before, so it never gets fewer steps than it had.
    pub fn extend(
        &mut self,
        pass: &str,
        effect: Effect,
        archive: &Archive,
        counted: usize,
    ) -> Outcome {
        let dialect = self.trace.dialect();
        let new = next_text(&self.text, pass, effect, archive).and_then(|text| {
            let text = text.filter(|text| *text != self.text);
            text.map(|text| Ok((parse(dialect, &text)?, text)))
                .transpose()
        });
        let end = self.trace.len() + counted;
        let recorded = self.trace.record(pass, |rewriter| {
            let root = rewriter.root();
            rewriter.set_origin(Origin::Inferred);
            if let Ok(Some((new, _))) = &new {
                diff::infer(rewriter, dialect, root, new, new.root())?;
            }
            let why = "The file has changed, so this step can no longer be shown.";
            (rewriter.step_count()..end).try_for_each(|_| rewriter.step(&LOST, root, why, &[]))
        });
        let had_gap = self.has_gap;
        match recorded.map_err(Error::from).and(new) {
            Ok(new) => {
                self.has_gap &= !matches!(effect, Effect::Becomes(_) | Effect::Vanishes);
                if let Some((_, text)) = new {
                    self.text = text;
                }
                if had_gap {
                    Outcome::AfterGap
                } else {
                    Outcome::Read
                }
            }
            Err(error) => {
                self.has_gap = true;
                Outcome::LeftOut(error)
            }
        }
    }
}

/// A unit's text after a pass run, if the pass run touches it.
pub(super) fn next_text(
    text: &str,
    pass: &str,
    effect: Effect,
    archive: &Archive,
) -> Result<Option<String>> {
    Ok(match effect {
        Effect::Nothing | Effect::First(_) => None,
        Effect::Becomes(new) => Some(archive.read(new)?),
        Effect::Loop(new) => Some(fragment::place(
            text,
            &archive.read(new)?,
            pass == UNATTRIBUTED,
        )),
        Effect::Vanishes => Some(String::new()),
    })
}

pub(super) fn parse(dialect: &dyn Dialect, text: &str) -> Result<Store> {
    if text.is_empty() {
        return Ok(empty(dialect));
    }
    dialect.parse(text).map_err(|error| {
        let line = text[..text.floor_char_boundary(error.offset)]
            .matches('\n')
            .count()
            + 1;
        anyhow!("{}, on line {line} of the function", error.message)
    })
}

/// A program with nothing in it. Not every dialect has a text for that.
fn empty(dialect: &dyn Dialect) -> Store {
    dialect
        .parse("")
        .unwrap_or_else(|_| Builder::new(0u16).finish())
}
