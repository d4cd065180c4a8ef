//! The panes: code, steps, the side pane and the dominance views.

use super::canvas::Canvas;
use super::debugger::{Debugger, Pane};
use super::draw::{columns, inside};
use super::stage::Shown;
use super::steps::Item;
use super::viewport::CodeLayout;
use crate::dominance::{Focus, View};
use crate::inquiry::Validity;
use crate::ir::{NodeId, Shape};
use crate::view::{Class, Line, Piece, Row, Side};
use crate::words::count;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Modifier;

fn title(text: &str, has_focus: bool) -> Line {
    Line::of(if has_focus { Class::Accent } else { Class::Faint }, text)
}

impl Debugger {
    pub(super) fn draw_code(&mut self, canvas: &mut Canvas, area: Rect, index: usize) {
        let (columns, style) = (self.code_columns(area), self.style);
        let has_focus = self.focus == Pane::Code && self.active == index;
        let is_review = self.stages.len() > 1;
        let stage = &mut self.stages[index];
        let (selected, function) = (stage.selected(), stage.scene().function);
        let faulty: Vec<NodeId> = match &stage.scene().validity {
            Validity::Faulty(faults) => faults.iter().map(|fault| fault.node).collect(),
            _ => Vec::new(),
        };
        let chapter = stage.scene().extent.chapter;
        let name = match stage.timeline.chapter(chapter).function {
            _ if is_review => {
                format!("{}: {}  {}", ["old", "new"][index], stage.title.clone(), super::status::position(stage))
            }
            name if stage.timeline.is_inferred() => name.to_owned(),
            _ => String::new(),
        };
        let failure = stage
            .findings()
            .and_then(|findings| findings.verdict.failures.first())
            .filter(|_| is_review)
            .map(|failure| failure.step);
        let mut window = stage.window(style, columns[0].as_size());
        let rows = window.rows();
        let (lines, span, cursor) = (window.lines(&rows), window.span, window.viewport.cursor);
        let visible = lines.get(usize::from(columns[0].height)).map_or(rows.len(), |line| line.row);
        let unseen = window.unseen(&rows[..visible]);

        let (dialect, ir) = (span.dialect, span.after);
        // The title follows the window once that has left the step behind.
        let is_at_step = rows.iter().any(Row::is_marked)
            || (ir.is_live(window.subject) && window.view.shows(&rows, Side::After, window.subject));
        let middle = rows.iter().skip(rows.len() / 3).find_map(|row| row.after.as_ref()?.line.pieces.first()?.node);
        let function =
            middle.filter(|_| !is_at_step).map_or(function, |node| dialect.function_of(ir, node).unwrap_or(node));
        let is_function = dialect.shape(ir, function) == Shape::Function;
        let name = if name.is_empty() && is_function { dialect.function_name(ir, function) } else { name };
        let mut heading = title(if name.is_empty() { "Code" } else { &name }, has_focus);
        if style.layout == CodeLayout::Split {
            heading.push(Class::Faint, "  before");
        }
        failure.inspect(|step| _ = heading.push(Class::Error, &format!("  fails the check at step {step}")));
        canvas.rule(area, &heading);
        if unseen > 0 && usize::from(area.width) > heading.width() + 30 {
            let hint = format!(" {} off screen: J K ", count(unseen, "mark"));
            canvas.line_right(area.inner(Margin::new(1, 0)), 0, &Line::of(Class::Fact, &hint));
        }
        let definition = |node: NodeId| ir.target(node).or(span.before.target(node)).unwrap_or(node);
        let emphasis = |piece: &Piece| match piece.node.filter(|_| !piece.text.trim().is_empty()) {
            Some(node) if Some(node) == selected && piece.text.contains(char::is_alphanumeric) => Modifier::REVERSED,
            Some(node)
                if Some(node) != selected
                    && selected.is_some_and(|selected| definition(selected) == definition(node)) =>
            {
                Modifier::BOLD | Modifier::UNDERLINED
            }
            _ => Modifier::empty(),
        };
        for (row, mut line) in lines.into_iter().enumerate() {
            for (&column, side) in columns.iter().rev().zip(line.sides.iter_mut().rev()) {
                let Some(side) = side else { continue };
                let is_faulty = |piece: &&mut Piece| piece.node.is_some_and(|node| faulty.contains(&node));
                side.pieces.iter_mut().filter(is_faulty).for_each(|piece| piece.class = Class::Error);
                if cursor == Some(line.row) && has_focus {
                    canvas.shade(Rect { width: column.width.min(2), ..column }, row);
                }
                canvas.styled_line(column, row, side, emphasis);
            }
        }
        if style.layout == CodeLayout::Split && columns[1].x > 0 && area.height > 0 {
            canvas.divider(columns[1].x - 1, area.y, area.bottom());
            let after = Rect { x: columns[1].x, width: columns[1].width.min(9), ..area };
            canvas.rule(after, &title("after", false));
        }
    }

    /// Draws the step list, and says where each row is.
    pub(super) fn draw_steps(&mut self, canvas: &mut Canvas, area: Rect) -> Vec<(Rect, Item)> {
        let stage = &mut self.stages[self.active];
        let heading = stage
            .list
            .filter
            .as_ref()
            .map_or("Steps".to_owned(), |(text, matches)| format!("{}: {text}", matches.len()));
        canvas.rule(area, &title(&heading, self.focus == Pane::Steps));
        let area = inside(area);
        let (shown, mark) = (stage.shown(), stage.mark());
        let (items, here) = stage.list.items(&mut *stage.timeline, shown);
        // Each row is a line, and what the run costs after a pass takes lines of its own.
        let mut rows: Vec<(Item, Option<Line>)> = Vec::new();
        let findings = stage.findings().filter(|_| stage.list.filter.is_none());
        for &item in &items {
            rows.push((item, None));
            let run = match item {
                Item::Entry(Shown::Pass(chapter)) => stage.timeline.chapter(chapter).run,
                Item::Entry(Shown::Step(at)) if at.chapter == 0 => 0,
                _ => continue,
            };
            rows.extend(findings.into_iter().flat_map(|findings| findings.costs(run)).map(|line| (item, Some(line))));
        }
        let height = usize::from(area.height);
        let row_of = |wanted: Option<&Item>| rows.iter().position(|(item, _)| Some(item) == wanted);
        let current = row_of(items.get(here)).unwrap_or(0);
        let margin = 3.min(height.saturating_sub(1) / 2);
        let top = row_of(stage.list.top.as_ref())
            .filter(|&top| (top..top + height + 2).contains(&(current + 1)))
            .unwrap_or(current.saturating_sub(height / 2));
        let top = top.min(current.saturating_sub(margin)).max((current + margin + 1).saturating_sub(height));
        let top = top.min(rows.len().saturating_sub(height));
        stage.list.top = rows.get(top).map(|&(item, _)| item);

        let mut hits = Vec::new();
        for (row, (item, costs)) in rows.into_iter().skip(top).take(height).enumerate() {
            hits.push((Rect { y: area.y + row as u16, height: 1, ..area }, item));
            if let Some(costs) = costs {
                canvas.line(area, row, &costs);
                continue;
            }
            let (line, tail) = stage.list.label(&mut *stage.timeline, item, canvas.ascii);
            let is_current = item == Item::Entry(shown);
            if is_current {
                canvas.shade(area, row);
            }
            let tail = Line::of(Class::Faint, &if tail.is_empty() { tail } else { format!(" {tail} ") });
            let text = Rect { x: area.x + 1, width: area.width.saturating_sub(1 + tail.width() as u16), ..area };
            canvas.line(text, row, &line);
            canvas.line_right(area, row, &tail);
            let flag = match item {
                _ if is_current => Line::of(Class::Accent, canvas.glyph("●", ">")),
                Item::Entry(Shown::Step(at)) if Some(at) == mark => Line::of(Class::Fact, "m"),
                Item::Entry(Shown::Step(at)) if self.notes.contains_key(&at) => Line::of(Class::Fact, "a"),
                _ => continue,
            };
            canvas.line(area, row, &flag);
        }
        hits
    }

    fn dominance_focus(&mut self) -> Focus {
        Focus { selected: self.stage().selected(), ascii: self.look.ascii }
    }

    pub(super) fn draw_side(&mut self, canvas: &mut Canvas, area: Rect) {
        let (focus, has_focus) = (self.dominance_focus(), self.focus == Pane::Side);
        let stage = &mut self.stages[self.active];
        let mut nodes: Vec<NodeId> = focus.selected.into_iter().chain([stage.scene().subject]).collect();
        nodes.extend(stage.sites().iter().take(8).map(|&(_, node)| node));
        let (span, dominance, facts) = stage.analyses();
        let (dialect, ir) = (span.dialect, span.after);
        let binder = |node| ir.children(node).take(4).find(|&child| dialect.shape(ir, child) == Shape::Binder);
        let nodes: Vec<NodeId> =
            nodes.into_iter().flat_map(|node| [Some(node), ir.target(node), binder(node)]).flatten().collect();

        let (height, width) = (usize::from(area.height), usize::from(padded(area).width));
        let mut topics = facts.panes(dialect, ir, &nodes, height, focus.ascii);
        topics
            .iter_mut()
            .for_each(|(_, lines)| *lines = lines.iter().flat_map(|line| wrap_branch(line, width)).collect());
        let wanted: usize = topics.iter().map(|(_, lines)| lines.len() + 1).sum();
        let whole = dominance.side(span, focus, height.saturating_sub(1));
        let own = whole.lines(0..height).map(|line| wrap_branch(&line, width).len()).sum::<usize>() + 2;
        let mut room = wanted.min((height / 2).max(height.saturating_sub(own)));
        let upper = Rect { height: (height - room).min(own) as u16, ..area };
        let view = dominance.side(span, focus, usize::from(inside(upper).height));
        canvas.rule(upper, &title(view.title, has_focus));
        draw_view(canvas, inside(upper), &view, &mut self.side_scroll);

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
            let area = Rect { y, height: lines.len() as u16 + 1, ..area };
            canvas.rule(area, &title(heading, false));
            lines.iter().enumerate().for_each(|(row, line)| canvas.line(padded(inside(area)), row, line));
            y = area.bottom();
        }
    }

    pub(super) fn draw_dominance(&mut self, canvas: &mut Canvas, area: Rect, index: usize) {
        let focus = self.dominance_focus();
        let selected = focus.selected.map(|node| format!(" {} is selected ", self.stage().name_of(node)));
        let (span, dominance, _) = self.stages[self.active].analyses();
        let titles = dominance.titles(span);
        let index = if index < titles.len() { index } else { 0 };
        let mut tabs = Line::default();
        let fits = titles.iter().map(|title| title.len() + 3).sum::<usize>() < usize::from(area.width);
        for (tab, title) in titles.iter().enumerate().skip(if fits { 0 } else { index }) {
            if !tabs.pieces.is_empty() {
                tabs.push(Class::Faint, canvas.glyph(" · ", " | "));
            }
            tabs.push(if tab == index { Class::Accent } else { Class::Faint }, title);
        }
        canvas.rule(area, &tabs);
        let view = dominance.view(span, focus, index);
        let (halves, height) = (columns(inside(area), 2), usize::from(inside(area).height));
        // A short, narrow view leaves room for the graph that it is a view of.
        let is_small =
            view.len() <= height && view.lines(0..height).all(|line| line.width() < usize::from(halves[0].width));
        match dominance.graph().filter(|&graph| graph != index && is_small && area.width >= 110) {
            Some(graph) => {
                draw_view(canvas, halves[0], &view, &mut 0);
                draw_view(canvas, halves[1], &dominance.view(span, focus, graph), &mut self.side_scroll);
            }
            None => draw_view(canvas, inside(area), &view, &mut self.side_scroll),
        }
        selected.inspect(|selected| canvas.line_right(inside(area), 0, &Line::of(Class::Fact, selected)));
    }
}

fn padded(area: Rect) -> Rect {
    Rect { x: area.x + area.width.min(1), width: area.width.saturating_sub(1), ..area }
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
    let wrapped: Vec<Line> = lines.iter().flat_map(|line| wrap_branch(line, area.width.into())).collect();
    let shown = if wrapped.len() <= height { wrapped } else { lines };
    shown.iter().enumerate().for_each(|(row, line)| canvas.line(area, row, line));
}

/// Wraps a line of a tree. The lines after the first carry its stems on.
fn wrap_branch(line: &Line, width: usize) -> Vec<Line> {
    let stem = |c| match c {
        '├' | '│' => Some('│'),
        '|' => Some('|'),
        '└' | '─' | '`' | '-' | ' ' => Some(' '),
        _ => None,
    };
    let stems: String = line.to_string().chars().map_while(stem).chain([' '; 2]).collect();
    let indent = stems.chars().count();
    if line.width() <= width || indent > width / 2 {
        return vec![line.clone()];
    }
    let mut lines = line.hang(width, indent);
    lines.iter_mut().skip(1).for_each(|line| line.pieces[0] = Line::of(Class::Faint, &stems).pieces.remove(0));
    lines
}
