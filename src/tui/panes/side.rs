//! The dominance views, beside the code with the pass's facts, or at full size.

use super::Painter;
use super::canvas::Canvas;
use super::{columns, inside, padded, title};
use crate::ir::{NodeId, Shape};
use crate::tui::state::Pane;
use crate::view::dominance::{Focus, View};
use crate::view::{Class, Line};
use ratatui::layout::Rect;

impl Painter<'_> {
    fn dominance_focus(&mut self) -> Focus {
        Focus {
            selected: self.cursor().selected(),
            ascii: self.look.ascii,
        }
    }

    pub(crate) fn draw_side(&mut self, canvas: &mut Canvas, area: Rect) {
        let (focus, has_focus) = (self.dominance_focus(), self.panes.focus == Pane::Side);
        let cursor = &mut self.cursors[self.active];
        let mut nodes: Vec<NodeId> = focus
            .selected
            .into_iter()
            .chain([cursor.view().subject])
            .collect();
        nodes.extend(cursor.sites().iter().take(8).map(|&(_, node)| node));
        let (span, dominance, facts) = cursor.analyses();
        let (dialect, ir) = (span.dialect, span.after);
        let binder = |node| {
            ir.children(node)
                .take(4)
                .find(|&child| dialect.shape(ir, child) == Shape::Binder)
        };
        let nodes: Vec<NodeId> = nodes
            .into_iter()
            .flat_map(|node| [Some(node), ir.target(node), binder(node)])
            .flatten()
            .collect();

        let (height, width) = (usize::from(area.height), usize::from(padded(area).width));
        let mut topics = facts.panes(dialect, ir, &nodes, height, focus.ascii);
        topics.iter_mut().for_each(|(_, lines)| {
            *lines = lines
                .iter()
                .flat_map(|line| wrap_branch(line, width))
                .collect()
        });
        let wanted: usize = topics.iter().map(|(_, lines)| lines.len() + 1).sum();
        let whole = dominance.side(span, focus, height.saturating_sub(1));
        let own = whole
            .lines(0..height)
            .map(|line| wrap_branch(&line, width).len())
            .sum::<usize>()
            + 2;
        let mut room = wanted.min((height / 2).max(height.saturating_sub(own)));
        let upper = Rect {
            height: (height - room).min(own) as u16,
            ..area
        };
        let view = dominance.side(span, focus, usize::from(inside(upper).height));
        canvas.rule(upper, &title(view.title, has_focus));
        draw_view(canvas, inside(upper), &view, self.side_scroll);

        // The shortest topics are served first, so that what they leave goes to the others.
        let mut shares: Vec<usize> = (0..topics.len()).collect();
        shares.sort_by_key(|&index| topics[index].1.len());
        for (served, &index) in shares.iter().enumerate() {
            let share = (room / (shares.len() - served)).min(topics[index].1.len() + 1);
            topics[index].1.truncate(share.saturating_sub(1));
            room -= share;
        }
        let mut y = upper.bottom();
        for (heading, lines) in topics.iter().filter(|(_, lines)| !lines.is_empty()) {
            let area = Rect {
                y,
                height: lines.len() as u16 + 1,
                ..area
            };
            canvas.rule(area, &title(heading, false));
            canvas.lines(padded(inside(area)), lines);
            y = area.bottom();
        }
    }

    pub(crate) fn draw_dominance(&mut self, canvas: &mut Canvas, area: Rect, index: usize) {
        let focus = self.dominance_focus();
        let selected = focus
            .selected
            .map(|node| format!(" {} is selected ", self.cursor().name_of(node)));
        let (span, dominance, _) = self.cursors[self.active].analyses();
        let titles = dominance.titles(span);
        let index = if index < titles.len() { index } else { 0 };
        let mut tabs = Line::default();
        let fits =
            titles.iter().map(|title| title.len() + 3).sum::<usize>() < usize::from(area.width);
        for (tab, title) in titles.iter().enumerate().skip(if fits { 0 } else { index }) {
            if !tabs.pieces.is_empty() {
                tabs.push(Class::Faint, canvas.glyph(" · ", " | "));
            }
            tabs.push(
                if tab == index {
                    Class::Accent
                } else {
                    Class::Faint
                },
                title,
            );
        }
        canvas.rule(area, &tabs);
        let view = dominance.view(span, focus, index);
        let (halves, height) = (columns(inside(area), 2), usize::from(inside(area).height));
        // A short, narrow view leaves room for the graph that it is a view of.
        let is_small = view.len() <= height
            && view
                .lines(0..height)
                .all(|line| line.width() < usize::from(halves[0].width));
        match dominance
            .graph()
            .filter(|&graph| graph != index && is_small && area.width >= 110)
        {
            Some(graph) => {
                draw_view(canvas, halves[0], &view, &mut 0);
                draw_view(
                    canvas,
                    halves[1],
                    &dominance.view(span, focus, graph),
                    self.side_scroll,
                );
            }
            None => draw_view(canvas, inside(area), &view, self.side_scroll),
        }
        if let Some(selected) = selected {
            canvas.line_right(inside(area), 0, &Line::of(Class::Fact, &selected));
        }
    }
}

/// Draws the lines around a view's focus, `scroll` lines further on, and takes back what scrolls past an end.
fn draw_view(canvas: &mut Canvas, area: Rect, view: &View, scroll: &mut isize) {
    let height = usize::from(area.height);
    let lowest = view.len().saturating_sub(height);
    let home = view.focus.saturating_sub(height / 2).min(lowest);
    let top = home.saturating_add_signed(*scroll).min(lowest);
    *scroll = top as isize - home as isize;
    let area = padded(area);
    let lines: Vec<Line> = view.lines(top..top + height).collect();
    let wrapped: Vec<Line> = lines
        .iter()
        .flat_map(|line| wrap_branch(line, area.width.into()))
        .collect();
    let shown = if wrapped.len() <= height {
        wrapped
    } else {
        lines
    };
    canvas.lines(area, &shown);
}

/// Wraps a line of a tree. The lines after the first carry its stems on.
fn wrap_branch(line: &Line, width: usize) -> Vec<Line> {
    let stem = |c| match c {
        '├' | '│' => Some('│'),
        '|' => Some('|'),
        '└' | '─' | '`' | '-' | ' ' => Some(' '),
        _ => None,
    };
    let stems: String = line
        .to_string()
        .chars()
        .map_while(stem)
        .chain([' '; 2])
        .collect();
    let indent = stems.chars().count();
    if line.width() <= width || indent > width / 2 {
        return vec![line.clone()];
    }
    let mut lines = line.hang(width, indent);
    lines
        .iter_mut()
        .skip(1)
        .for_each(|line| line.pieces[0] = Line::of(Class::Faint, &stems).pieces.remove(0));
    lines
}
