//! A whole function after a step, for a reader who wants more than the hunks.

use super::reader::{Head, Reader};
use super::{Hunk, Line, Marks, Side, ViewOptions};
use crate::ir::{NodeId, NodeSet};
use crate::timeline::Span;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub struct Listing {
    /// Its lines, without marks.
    pub lines: Vec<Line>,
    /// The indentation that stands at their left edge.
    pub left: i32,
    positions: FxHashMap<Head, usize>,
}

impl Listing {
    /// The lines of a function, unless it has more than `most_nodes`.
    pub fn of(span: Span, function: NodeId, details: bool, most_nodes: usize) -> Option<Listing> {
        let own: NodeSet = span.after.subtree(function).take(most_nodes + 1).collect();
        if own.len() > most_nodes {
            return None;
        }
        let span = Span {
            changes: &[],
            ..span
        };
        let (marks, options) = (
            Marks::new(&span),
            ViewOptions {
                details,
                ..ViewOptions::default()
            },
        );
        let mut reader = Reader::new(span, Side::After, &marks, options);
        let (mut at, mut codes) = (reader.line_of(function), Vec::new());
        // Its first line may start with the end of what holds it.
        while (codes.is_empty() || own.contains(&at.head.event.owner(span.after)))
            && let Some(code) = reader.read(&mut at)
        {
            codes.push(code);
        }
        let left = codes
            .iter()
            .filter(|code| !code.line.pieces.is_empty())
            .map(|code| code.indent)
            .min()?;
        Some(Listing {
            positions: codes.iter().map(|code| code.head).zip(0..).collect(),
            lines: codes
                .into_iter()
                .map(|code| code.flatten(left, true))
                .collect(),
            left,
        })
    }

    /// The lines that a hunk shows of it, if there are any.
    pub fn range_of(&self, hunk: &Hunk) -> Option<Range<usize>> {
        let afters = hunk.rows.iter().filter_map(|row| row.after.as_ref());
        let mut shown = afters.filter_map(|code| self.positions.get(&code.head).copied());
        let first = shown.next()?;
        Some(first..shown.next_back().unwrap_or(first) + 1)
    }
}
