//! A step or a declined rewrite, put into words and lines. It no longer needs its timeline.

use super::Narrator;
use crate::ir::{ChangeKind, Frame, NodeId, Origin};
use crate::timeline::{At, Span, Timeline};
use crate::view::{self, Class, Facts, Hunk, Line, ViewOptions, change_text};

/// The unmarked rows above and below a change.
const CONTEXT: usize = 2;

/// The parts of a step to work out, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    /// The lines around its changes.
    pub diff: bool,
    /// The list of its changes.
    pub changes: bool,
    /// The views beside the code.
    pub panes: bool,
    /// Whether code shows its locations, layouts and types.
    pub details: bool,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
}

/// The lines around some changes, each with its gutter as its first piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// Runs of lines, in text order.
    pub hunks: Vec<Vec<Line>>,
    /// Whether more changed than is shown.
    pub is_cut: bool,
}

impl Diff {
    /// What stands below a diff that is cut.
    pub(super) const CUT: &str =
        "more lines changed than are shown here; the debugger has them all";

    pub(crate) fn of(span: Span, subject: Option<NodeId>, wants: Wants, rows: usize) -> Diff {
        Diff::with_context(span, subject, None, wants, CONTEXT, rows)
    }

    pub(super) fn with_context(
        span: Span,
        subject: Option<NodeId>,
        facts: Option<&Facts>,
        wants: Wants,
        context: usize,
        rows: usize,
    ) -> Diff {
        if !wants.diff {
            return Diff::default();
        }
        let options = ViewOptions {
            details: wants.details,
            facts,
            ..ViewOptions::default()
        };
        let found = view::hunks(span, subject, options, context, rows);
        let lines = |hunk: &Hunk| {
            let is_blank = |line: &Line| {
                line.pieces
                    .iter()
                    .all(|piece| piece.text.trim_start().is_empty())
            };
            let mut lines: Vec<Line> = hunk.lines(wants.ascii).skip_while(is_blank).collect();
            while lines.pop_if(|line| is_blank(line)).is_some() {}
            lines
        };
        Diff {
            hunks: found.hunks.iter().map(lines).collect(),
            is_cut: found.is_cut,
        }
    }
}

/// A view beside the code, such as the dominator tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pane {
    /// Its heading.
    pub title: String,
    /// Its lines.
    pub lines: Vec<Line>,
}

/// What an [`Entry`] tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntryKind {
    /// A step.
    #[default]
    Step,
    /// A rewrite that was considered and did not apply.
    Declined,
    /// The program before any step, or before a pass run's first.
    Start,
}

/// A step or a declined rewrite, as every format shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// What it tells of.
    pub kind: EntryKind,
    /// How it is known.
    pub origin: Origin,
    /// The step's number, if it has one and that is known.
    pub number: Option<usize>,
    /// The pass.
    pub pass: String,
    /// The function, or nothing.
    pub function: String,
    /// The rule, or the reason for declining.
    pub rule: String,
    /// What it is about.
    pub subject: String,
    /// Why it happened, or did not.
    pub reason: Line,
    /// Whether it leaves what the code computes as it was.
    pub is_bookkeeping: bool,
    /// Where in the user's own code it happens.
    pub source: Option<Frame>,
    /// The text of that line, or nothing.
    pub source_text: String,
    /// A few words from the report on why it lists this step, or nothing.
    pub tag: String,
    /// The code that stood in the way of a declined rewrite.
    pub blocker: Option<String>,
    /// Each change, with its code on one line.
    pub changes: Vec<(ChangeKind, String)>,
    /// The lines around the changes.
    pub diff: Diff,
    /// The views beside the code.
    pub panes: Vec<Pane>,
    /// What a reader wrote about it.
    pub notes: Vec<String>,
}

impl Entry {
    /// As [`Narrator::step`], for a step on its own.
    pub fn step(timeline: &mut dyn Timeline, at: At, number: Option<usize>, wants: Wants) -> Entry {
        Narrator::default().step(timeline, at, number, wants)
    }

    /// As [`Narrator::declined`], for a rewrite on its own.
    pub fn declined(
        timeline: &mut dyn Timeline,
        pass_run: usize,
        index: usize,
        wants: Wants,
    ) -> Entry {
        Narrator::default().declined(timeline, pass_run, index, wants)
    }

    pub(crate) fn changes_of(span: &Span) -> Vec<(ChangeKind, String)> {
        let changes = span
            .changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Noted);
        changes
            .map(|change| (change.kind, change_text(span, change)))
            .collect()
    }

    /// "step 7", or what stands for a number where there is none.
    pub(crate) fn label(&self) -> String {
        match (self.kind, self.number) {
            (EntryKind::Declined, _) => "declined".to_owned(),
            (_, Some(number)) => format!("step {number}"),
            (_, None) => "step".to_owned(),
        }
    }

    /// Its place in the source, with that line.
    pub(super) fn source_line(&self) -> Option<Line> {
        let place = Line::of(Class::Faint, &self.source.as_ref()?.to_string());
        Some(
            place
                .and(Class::Plain, "  ")
                .and(Class::Function, &self.source_text),
        )
    }

    /// The words that qualify the step: that no pass of irstep's stated it, and the report's tag.
    pub(super) fn badges(&self) -> impl Iterator<Item = &str> {
        let is_told = self.kind == EntryKind::Step && self.origin != Origin::Pass;
        let origin = if is_told { self.origin.name() } else { "" };
        [
            origin,
            if self.is_bookkeeping {
                "bookkeeping"
            } else {
                ""
            },
            &self.tag,
        ]
        .into_iter()
        .filter(|badge| !badge.is_empty())
    }
}

/// A pass and the function that it works on.
pub(super) fn place(pass: &str, function: &str, ascii: bool) -> Line {
    let line = Line::of(Class::Strong, pass);
    let arrow = if ascii { " > " } else { " › " };
    if function.is_empty() {
        line
    } else {
        line.and(Class::Faint, arrow).and(Class::Function, function)
    }
}
