//! A step or a declined rewrite, put into words and lines. It no longer needs its timeline.

use super::Narrator;
use super::delta::Lines;
use crate::ir::{ChangeKind, Frame, NodeId, Origin};
use crate::timeline::{At, Span, Timeline};
use crate::view::{self, Class, Hunk, Line, Listing, ViewOptions, change_text};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// The unmarked rows above and below a change.
pub(super) const CONTEXT: usize = 2;

/// The largest function that a reader can unfold.
const LISTED_NODES: usize = 100_000;

/// The parts of a step to work out, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    /// The lines around its changes.
    pub diff: bool,
    /// The list of its changes.
    pub changes: bool,
    /// The views beside the code.
    pub panes: bool,
    /// The whole function, so that a reader can unfold it.
    pub function: bool,
    /// Whether code shows its locations, layouts and types.
    pub details: bool,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
    /// Whether code gets no colours.
    pub is_plain: bool,
}

/// The lines around some changes, each with its gutter as its first piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// Runs of lines, in text order.
    pub hunks: Vec<Vec<Line>>,
    /// Whether more changed than is shown.
    pub is_cut: bool,
    /// Where each hunk is. Only a page wants that, and old recordings do not say.
    pub places: Vec<HunkLocation>,
    /// All lines of the function after the step, if the hunks lie in one.
    pub function: Option<Lines>,
}

/// Where a hunk is in its function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct HunkLocation {
    /// The name of its block, or nothing.
    pub block: String,
    /// The function's lines that it stands for.
    pub lines: Range<usize>,
    /// How much further in its lines stand among those.
    pub indent: usize,
}

impl Diff {
    /// What stands below a diff that is cut.
    pub(super) const CUT: &str =
        "more lines changed than are shown here; the debugger has them all";

    pub(crate) fn of(span: Span, subject: Option<NodeId>, wants: Wants, rows: usize) -> Diff {
        Diff::with_context(span, subject, ViewOptions::default(), wants, CONTEXT, rows)
    }

    /// The rows around the changes: so many unmarked ones beside each, and so many in all.
    pub(super) fn with_context(
        span: Span,
        subject: Option<NodeId>,
        options: ViewOptions,
        wants: Wants,
        context: usize,
        rows: usize,
    ) -> Diff {
        if !wants.diff {
            return Diff::default();
        }
        let options = ViewOptions {
            details: wants.details,
            is_plain: wants.is_plain,
            ..options
        };
        let found = view::hunks(span, subject, options, context, rows);
        let mut diff = Diff {
            is_cut: found.is_cut,
            ..Diff::default()
        };
        if wants.panes || wants.function {
            diff.places = Vec::from_iter(found.hunks.iter().map(|hunk| HunkLocation {
                block: hunk.block(&span),
                ..HunkLocation::default()
            }));
        }
        // Unfolded, the changes that are cut would look like code that stayed.
        if wants.function
            && !diff.is_cut
            && let Some(subject) = subject
        {
            diff.add_function(span, subject, &found.hunks, wants.details);
        }
        let lines = |hunk: Hunk| {
            let is_blank = |line: &Line| {
                line.pieces
                    .iter()
                    .all(|piece| piece.text.trim_start().is_empty())
            };
            let mut lines: Vec<Line> = hunk.into_lines(wants.ascii).skip_while(is_blank).collect();
            while lines.pop_if(|line| is_blank(line)).is_some() {}
            lines
        };
        diff.hunks = found.hunks.into_iter().map(lines).collect();
        diff
    }

    fn add_function(
        &mut self,
        span: Span,
        subject: NodeId,
        hunks: &[Hunk],
        details: bool,
    ) -> Option<()> {
        let function = function_about(&span, subject).unwrap_or(span.after.root());
        let listing = Listing::of(span, function, details, LISTED_NODES)?;
        let ranges: Vec<_> = hunks
            .iter()
            .map(|hunk| listing.range_of(hunk))
            .collect::<Option<_>>()?;
        if !ranges.is_sorted_by(|above, below| above.end <= below.start) {
            return None;
        }
        for ((place, hunk), lines) in self.places.iter_mut().zip(hunks).zip(ranges) {
            (place.lines, place.indent) =
                (lines, (hunk.left() - listing.left).clamp(0, 120) as usize);
        }
        self.function = Some(listing.lines.into_iter().map(Arc::new).collect());
        Some(())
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

/// What a [`RenderedStep`] tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StepKind {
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
pub struct RenderedStep {
    /// What it tells of.
    pub kind: StepKind,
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
    /// Whether it changes only flags, attributes, debug values or declarations.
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

impl RenderedStep {
    /// As [`Narrator::step`], for a step on its own.
    pub fn step(
        timeline: &mut dyn Timeline,
        at: At,
        number: Option<usize>,
        wants: Wants,
    ) -> RenderedStep {
        Narrator::default().step(timeline, at, number, wants)
    }

    /// As [`Narrator::declined`], for a rewrite on its own.
    pub fn declined(
        timeline: &mut dyn Timeline,
        pass_run: usize,
        index: usize,
        wants: Wants,
    ) -> RenderedStep {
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
            (StepKind::Declined, _) => "declined".to_owned(),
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
        let is_told = self.kind == StepKind::Step && self.origin != Origin::Pass;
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

/// The function in which a step happens, if it is still there afterwards.
pub(super) fn function_about(span: &Span, subject: NodeId) -> Option<NodeId> {
    let Span {
        dialect,
        before,
        after,
        ..
    } = *span;
    let nodes = std::iter::once(subject).chain(span.changes.first().map(|change| change.node));
    let mut live = nodes.filter_map(|node| {
        Some((
            node,
            [after, before].into_iter().find(|ir| ir.is_live(node))?,
        ))
    });
    live.find_map(|(node, ir)| dialect.function_of(ir, node))
        .filter(|&function| after.is_live(function))
}
