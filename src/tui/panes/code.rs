//! The pane of the code.

use super::Painter;
use super::canvas::Canvas;
use super::status::position;
use super::title;
use super::viewport::{CodeLayout, Window};
use crate::analysis::alignment::SIDES;
use crate::analysis::{SourceLine, Validity, stack_of};
use crate::ir::{NodeId, Shape};
use crate::text::words::count;
use crate::timeline::Span;
use crate::tui::state::Pane;
use crate::view::{Class, Line, Piece, Row, Side};
use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;

impl Painter<'_> {
    pub(crate) fn draw_code(&mut self, canvas: &mut Canvas, area: Rect, index: usize) {
        if self.lacking == Some(index) {
            let heading = format!("{}: has no such function", SIDES[index]);
            return canvas.rule(area, &title(&heading, false));
        }
        let (columns, style) = (self.code_columns(area), self.panes.style);
        let has_focus = self.panes.focus == Pane::Code && self.active == index;
        let has_source = self.has_source();
        let (name, failure) = self.side_heading(index);
        let cursor = &mut self.cursors[index];
        let (selected, function) = (cursor.selected(), cursor.view().function);
        let faulty: Vec<NodeId> = match &cursor.view().validity {
            Validity::Faulty(faults) => faults
                .iter()
                .flat_map(|fault| [Some(fault.node), fault.related])
                .flatten()
                .collect(),
            _ => Vec::new(),
        };
        // The code from the same source line lights up with it.
        let is_asked = has_source && (selected.is_some() || cursor.line.is_some());
        let lit = if is_asked { cursor.source_line() } else { None };
        let mut window = cursor.window(style, columns[0].as_size());
        let rows = window.rows();
        let (lines, span, current) = (window.lines(&rows), window.span, window.viewport.row);

        let name = name.or_else(|| function_in_sight(&mut window, &rows, function));
        let mut heading = title(
            name.as_deref()
                .filter(|name| !name.is_empty())
                .unwrap_or("Code"),
            has_focus,
        );
        if style.layout == CodeLayout::Split {
            heading.push(Class::Faint, "  before");
        }
        let heading = heading.then(failure);
        canvas.rule(area, &heading);
        let visible = lines
            .get(usize::from(columns[0].height))
            .map_or(rows.len(), |line| line.row);
        let unseen = window.unseen(&rows[..visible]);
        if unseen > 0 && usize::from(area.width) > heading.width() + 30 {
            let hint = format!(" {} off screen: J K ", count(unseen, "mark"));
            canvas.line_right(
                area.inner(Margin::new(1, 0)),
                0,
                &Line::of(Class::Fact, &hint),
            );
        }

        for (row, mut line) in lines.into_iter().enumerate() {
            for (&column, side) in columns.iter().rev().zip(line.sides.iter_mut().rev()) {
                let Some(side) = side else { continue };
                let is_faulty =
                    |piece: &&mut Piece| piece.node.is_some_and(|node| faulty.contains(&node));
                side.pieces
                    .iter_mut()
                    .filter(is_faulty)
                    .for_each(|piece| piece.class = Class::Error);
                if current == Some(line.row) && has_focus {
                    canvas.shade(
                        Rect {
                            width: column.width.min(2),
                            ..column
                        },
                        row,
                    );
                }
                if lit.as_ref().is_some_and(|lit| comes_from(&span, side, lit)) {
                    canvas.shade(column, row);
                }
                canvas.styled_line(column, row, side, |piece| emphasis(&span, selected, piece));
            }
        }
        if style.layout == CodeLayout::Split && columns[1].x > 0 && area.height > 0 {
            canvas.divider(columns[1].x - 1, area.y, area.bottom());
            let after = Rect {
                x: columns[1].x,
                width: columns[1].width.min(9),
                ..area
            };
            canvas.rule(after, &title("after", false));
        }
    }

    /// What a review or a log calls a cursor's code, and the words on a failed check that a review adds.
    fn side_heading(&mut self, index: usize) -> (Option<String>, Line) {
        let is_review = self.cursors.len() > 1;
        let cursor = &mut self.cursors[index];
        if !is_review {
            let pass_run = cursor.view().extent.pass_run;
            let function = cursor.session.timeline.pass_run(pass_run).function;
            return (
                (!cursor.session.timeline.is_one_trace() && !function.is_empty())
                    .then(|| function.into()),
                Line::default(),
            );
        }
        let position = position(cursor);
        let failure = cursor
            .session
            .findings()
            .and_then(|findings| findings.verdict.failures.first());
        let failure = failure.map(|failure| {
            Line::of(
                Class::Error,
                &format!("  fails the check at step {}", failure.step),
            )
        });
        (
            Some(format!(
                "{}: {}  {position}",
                SIDES[index],
                cursor.short_title()
            )),
            failure.unwrap_or_default(),
        )
    }
}

/// The name of the step's function or, once the window has left the step behind, of the one that it shows.
fn function_in_sight(window: &mut Window, rows: &[Row], of_step: NodeId) -> Option<String> {
    let Span {
        dialect, after: ir, ..
    } = window.span;
    let is_at_step = rows.iter().any(Row::is_marked)
        || (ir.is_live(window.subject) && window.view.shows(rows, Side::After, window.subject));
    let middle = rows
        .iter()
        .skip(rows.len() / 3)
        .find_map(|row| row.after.as_ref()?.line.pieces.first()?.node);
    let function = match middle {
        Some(node) if !is_at_step => dialect.function_of(ir, node)?,
        _ => of_step,
    };
    (dialect.shape(ir, function) == Shape::Function).then(|| dialect.function_name(ir, function))
}

fn comes_from(span: &Span, code: &Line, source: &SourceLine) -> bool {
    code.pieces
        .iter()
        .find_map(|piece| piece.node)
        .is_some_and(|node| {
            let ir = span.holding(node);
            let is_code = !matches!(span.dialect.shape(ir, node), Shape::Block | Shape::Function);
            is_code && source.is_in(&stack_of(span.dialect, ir, node))
        })
}

/// The selected name stands out, and its definition and other uses are underlined.
fn emphasis(span: &Span, selected: Option<NodeId>, piece: &Piece) -> Modifier {
    let definition = |node: NodeId| {
        span.after
            .target(node)
            .or(span.before.target(node))
            .unwrap_or(node)
    };
    match selected.zip(piece.node) {
        Some((selected, node)) if selected == node => {
            if piece.text.contains(char::is_alphanumeric) {
                Modifier::REVERSED
            } else {
                Modifier::empty()
            }
        }
        Some((selected, node))
            if definition(selected) == definition(node) && !piece.text.trim().is_empty() =>
        {
            Modifier::BOLD | Modifier::UNDERLINED
        }
        _ => Modifier::empty(),
    }
}
