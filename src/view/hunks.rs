//! A step as a report shows it: only the rows near its changes.

use super::reader::Head;
use super::{Code, Line, Marks, Row, Side, StepView, ViewOptions, precedes};
use crate::ir::{Change, ChangeKind, NodeId, Shape, summary};
use crate::timeline::Span;
use rustc_hash::FxHashSet;
use std::iter::from_fn;

/// The bytes of code that stand for a change.
const CHANGE_WIDTH: usize = 200;

/// The rows that most steps stay within.
const USUAL_ROWS: usize = 12;

/// A run of marked rows, with some context.
pub struct Hunk {
    /// The rows.
    pub rows: Vec<Row>,
}

impl Hunk {
    /// The least indentation of its lines.
    pub fn left(&self) -> i32 {
        let lines = self
            .rows
            .iter()
            .flat_map(Row::inline)
            .filter(|code| !code.line.pieces.is_empty());
        lines.map(|code| code.indent).min().unwrap_or(0)
    }

    /// The name of the block that its first change is in, or nothing.
    pub fn block(&self, span: &Span) -> String {
        let marked = self
            .rows
            .iter()
            .flat_map(Row::inline)
            .find(|code| code.gutter.is_some());
        let node = marked.map(|code| code.head.event.node());
        let block = node.and_then(|node| {
            let ir = span.holding(node);
            let block = ir
                .ancestors(node)
                .take(8)
                .find(|&above| span.dialect.shape(ir, above) == Shape::Block)?;
            Some(ir.str(ir.text(block)).to_owned())
        });
        block.unwrap_or_default()
    }

    /// The hunk as an inline diff.
    pub fn into_lines(self, ascii: bool) -> impl Iterator<Item = Line> {
        let left = self.left();
        let codes = self.rows.into_iter().flat_map(|row| {
            row.before
                .filter(Code::is_changed)
                .into_iter()
                .chain(row.after)
        });
        codes.map(move |code| code.flatten(left, ascii))
    }
}

/// The hunks of a span, in text order.
pub struct Hunks {
    /// The hunks.
    pub hunks: Vec<Hunk>,
    /// Whether there was more than the rows allowed.
    pub is_cut: bool,
}

/// The rows around a span's changes, at most about `budget` of them. Where nothing is marked, `subject` is shown.
pub fn hunks(
    span: Span,
    subject: Option<NodeId>,
    options: ViewOptions,
    context: usize,
    mut budget: usize,
) -> Hunks {
    let marks = Marks::new(&span);
    let mut view = StepView::new(span, &marks, options);
    let fallback = subject.filter(|&node| marks.sites().is_empty() && span.after.is_live(node));
    // Nearby marks join a hunk, so it looks further than it shows, unless all marks stand together.
    let reach = if stand_together(&span, &marks) {
        context
    } else {
        2 * context + 1
    };
    let mut shown = FxHashSet::with_capacity_and_hasher(2 * USUAL_ROWS, Default::default());
    let mut found: Vec<(Option<NodeId>, Hunk)> = Vec::new();
    let mut is_cut = false;
    for (side, node) in marks
        .sites()
        .iter()
        .copied()
        .chain(fallback.map(|node| (Side::After, node)))
    {
        if shown.contains(&(side, view.head_of(side, node))) {
            continue;
        }
        if budget == 0 {
            is_cut = true;
            break;
        }
        let place = view.place_of(side, node);
        let (mut up, mut down) = (place, place);
        let reading = Reading {
            shown: &shown,
            context,
            reach,
        };
        let (mut rows, top) = reading.gather(from_fn(|| view.prev(&mut up)), budget / 2);
        rows.reverse();
        rows.extend(view.next(&mut down));
        let (below, bottom) = reading.gather(
            from_fn(|| view.next(&mut down)),
            budget.saturating_sub(rows.len()),
        );
        rows.extend(below);
        is_cut |= bottom == Edge::Cut || top == Edge::Cut;
        budget = budget.saturating_sub(rows.len());
        shown.extend(rows.iter().flat_map(heads));
        let node = place.node();
        let is_earlier = |other: &Option<NodeId>| {
            other
                .zip(node)
                .is_none_or(|(other, node)| precedes(span.after, other, node))
        };
        let index = found.partition_point(|(other, _)| is_earlier(other));
        found.insert(index, (node, Hunk { rows }));
        for (edge, later) in [(bottom, index + 1), (top, index)] {
            if let Edge::Meets(head) = edge
                && (1..found.len()).contains(&later)
                && found[later - 1..=later]
                    .iter()
                    .any(|(_, hunk)| hunk.rows.iter().flat_map(heads).any(|own| own == head))
            {
                let (_, hunk) = found.remove(later);
                found[later - 1].1.rows.extend(hunk.rows);
            }
        }
    }
    Hunks {
        hunks: found.into_iter().map(|(_, hunk)| hunk).collect(),
        is_cut,
    }
}

/// Whether a span only changes one line, or only adds or removes neighbouring lines.
fn stand_together(span: &Span, marks: &Marks) -> bool {
    let is_plain = |change: &Change| !matches!(change.kind, ChangeKind::Moved | ChangeKind::Noted);
    let line = |&(side, node): &(Side, NodeId)| {
        let ir = side.of(span);
        ir.ancestors(node)
            .take(4)
            .find(|&node| span.dialect.layout(ir, node).own_line)
    };
    let follows = |pair: &[(Side, NodeId)]| {
        let ((side, first), (other_side, second)) = (pair[0], pair[1]);
        (side == other_side && side.of(span).next(first) == Some(second))
            || (line(&pair[0]).is_some() && line(&pair[0]) == line(&pair[1]))
    };
    let is_flat = |&(side, node): &(Side, NodeId)| {
        let ir = side.of(span);
        ir.ancestors(node)
            .take(4)
            .any(|node| span.dialect.shape(ir, node) == Shape::Block)
    };
    span.changes.iter().all(is_plain)
        && marks.sites().windows(2).all(follows)
        && marks.sites().first().is_some_and(is_flat)
}

fn heads(row: &Row) -> impl Iterator<Item = (Side, Head)> {
    [Side::Before, Side::After]
        .into_iter()
        .filter_map(|side| Some((side, row.side(side)?.head)))
}

/// Why a hunk ends at its top or its bottom.
#[derive(Clone, Copy, PartialEq)]
enum Edge {
    /// No more is marked there.
    Quiet,
    /// The budget is spent.
    Cut,
    /// It has come to this line of another hunk.
    Meets((Side, Head)),
}

/// How far to read from a change.
struct Reading<'a> {
    shown: &'a FxHashSet<(Side, Head)>,
    context: usize,
    reach: usize,
}

impl Reading<'_> {
    /// Takes rows until the marked ones end.
    fn gather(&self, source: impl Iterator<Item = Row>, budget: usize) -> (Vec<Row>, Edge) {
        let (mut rows, mut quiet, mut edge) = (Vec::with_capacity(USUAL_ROWS), 0, Edge::Quiet);
        for row in source {
            if let Some(head) = heads(&row).find(|head| self.shown.contains(head)) {
                return (rows, Edge::Meets(head));
            }
            if row.is_marked() && rows.len() >= budget {
                edge = Edge::Cut;
                break;
            }
            quiet = if row.is_marked() { 0 } else { quiet + 1 };
            rows.push(row);
            if quiet >= self.reach.max(1) {
                break;
            }
        }
        rows.truncate(rows.len() - quiet.saturating_sub(self.context));
        (rows, edge)
    }
}

/// The code that a change is about, on one line. A replacement gives both the old and the new.
pub fn change_text(span: &Span, change: &Change) -> String {
    let text = |side: Side, node| summary(span.dialect, side.of(span), node, CHANGE_WIDTH);
    match change.kind {
        ChangeKind::Replaced => {
            let old = change.old.unwrap_or(change.node);
            let side = if span.before.is_live(old) {
                Side::Before
            } else {
                Side::After
            };
            format!("{} => {}", text(side, old), text(Side::After, change.node))
        }
        ChangeKind::Removed if span.before.is_live(change.node) => text(Side::Before, change.node),
        _ => text(Side::After, change.node),
    }
}
