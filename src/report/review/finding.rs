//! What a review of two runs found.

use crate::analysis::Size;
use crate::ir::ChangeKind;
use crate::report::{Diff, Format, RenderedStep, Wants};
use crate::timeline::Trace;
use crate::view::Line;
use std::ops::Range;

/// The rows of the diff of one function's results.
const RESULT_ROWS: usize = 120;
/// How many functions have the views beside their steps, each of which costs the function's size.
const PANED_FUNCTIONS: usize = 200;
/// More functions than a comment has room for, even if each takes only its heading and one line of code.
const COMMENT_FUNCTIONS: usize = 400;

/// How much of its findings a review will show, so that no more is worked out.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    wants: Wants,
    is_comment: bool,
}

impl Depth {
    /// What a report of this format shows.
    pub fn of(format: Format, wants: Wants) -> Depth {
        Depth {
            wants,
            is_comment: format == Format::Markdown,
        }
    }

    /// What to show of the function at this position among the findings.
    pub(super) fn at(self, position: usize) -> Wants {
        let Depth { wants, is_comment } = self;
        let diff = wants.diff && !(is_comment && position >= COMMENT_FUNCTIONS);
        Wants {
            diff,
            panes: wants.panes && position < PANED_FUNCTIONS,
            ..wants
        }
    }
}

/// The review of one input.
pub struct Review {
    /// What to call the input.
    pub(super) name: String,
    /// What to call its two sides.
    pub(super) sides: [String; 2],
    /// How many functions were compared.
    pub(super) functions: usize,
    /// Whether one function is compared with another.
    pub(super) has_two_functions: bool,
    /// Those that differ.
    pub(super) findings: Vec<Finding>,
    /// How many more come to the same result by other steps.
    pub(super) same_by_other_steps: usize,
    /// The size of each side's whole result.
    pub(super) sizes: [Size; 2],
    /// What `check` says of each side as a whole.
    pub(super) checks: [Option<Check>; 2],
    /// Why a side ends early.
    pub(super) warnings: [Option<String>; 2],
}

impl Review {
    /// Whether the two sides differ.
    pub fn differs(&self) -> bool {
        !self.findings.is_empty()
    }

    /// Why a side ends early.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().flatten().map(String::as_str)
    }
}

/// A function on which the two sides differ.
#[derive(Default)]
pub(super) struct Finding {
    pub sides: [Side; 2],
    pub edits: Edits,
}

impl Finding {
    /// The function's name on the new side.
    pub fn function(&self) -> &str {
        &self.sides[1].function
    }
}

/// What one side did to a function.
#[derive(Default)]
pub(super) struct Side {
    pub function: String,
    pub steps: usize,
    /// Its first step that the other side does not take.
    pub first: Option<RenderedStep>,
    /// In a log, the pass after which the sides differ, and the position of its dump.
    pub pass: Option<(String, usize)>,
    /// The rewrites that only it made, each with what the other side did about that code.
    pub only: Vec<(RenderedStep, Option<RenderedStep>)>,
    /// If the sides are two functions: the rewrites that it declined for reasons that the other never gives.
    pub declined: Vec<RenderedStep>,
    pub size: Size,
    pub check: Option<Check>,
}

/// The outcome of `check`.
pub(super) enum Check {
    /// It passed. The sentences say what was not looked at.
    Passed(Vec<String>),
    /// It failed.
    Failed {
        cause: String,
        evidence: Vec<Line>,
        /// The step that fails it, unless that is the input.
        step: Option<Box<RenderedStep>>,
    },
}

/// The way from the old result to the new one.
#[derive(Default)]
pub(super) struct Edits {
    pub changes: Vec<(ChangeKind, String)>,
    pub diff: Diff,
}

impl Edits {
    /// Adds the steps of a trace after `from`, up to and including `to`.
    pub fn add(
        &mut self,
        trace: &mut Trace,
        Range {
            start: from,
            end: to,
        }: Range<usize>,
        wants: Wants,
    ) {
        if wants.changes {
            (from..to).for_each(|step| {
                self.changes
                    .extend(RenderedStep::changes_of(&trace.span(step, step + 1)))
            });
        }
        if wants.diff {
            let rows = RESULT_ROWS.saturating_sub(self.diff.hunks.iter().map(Vec::len).sum());
            let more = Diff::of(trace.span(from, to), None, wants, rows);
            self.diff.hunks.extend(more.hunks);
            self.diff.is_cut |= more.is_cut;
        }
    }
}
