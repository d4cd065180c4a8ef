//! The pane of the step list.

use super::canvas::Canvas;
use super::steps::Item;
use super::{inside, title};
use crate::tui::debugger::{Debugger, Pane};
use crate::tui::stage::Shown;
use crate::view::{Class, Line};
use ratatui::layout::Rect;

impl Debugger {
    /// Draws the step list, and says where each row is.
    pub(crate) fn draw_steps(&mut self, canvas: &mut Canvas, area: Rect) -> Vec<(Rect, Item)> {
        let stage = &mut self.stages[self.active];
        let heading = stage
            .list
            .filter
            .as_ref()
            .map_or("Steps".to_owned(), |(text, matches)| {
                format!("{}: {text}", matches.len())
            });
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
                Item::Entry(Shown::Pass(pass_run)) => stage.timeline.pass_run(pass_run).run,
                Item::Entry(Shown::Step(at)) if at.pass_run == 0 => 0,
                _ => continue,
            };
            rows.extend(
                findings
                    .into_iter()
                    .flat_map(|findings| findings.costs(run))
                    .map(|line| (item, Some(line))),
            );
        }
        let height = usize::from(area.height);
        let row_of = |wanted: Option<&Item>| rows.iter().position(|(item, _)| Some(item) == wanted);
        let current = row_of(items.get(here)).unwrap_or(0);
        let margin = 3.min(height.saturating_sub(1) / 2);
        let top = row_of(stage.list.top.as_ref())
            .filter(|&top| (top..top + height + 2).contains(&(current + 1)))
            .unwrap_or(current.saturating_sub(height / 2));
        let top = top
            .min(current.saturating_sub(margin))
            .max((current + margin + 1).saturating_sub(height));
        let top = top.min(rows.len().saturating_sub(height));
        stage.list.top = rows.get(top).map(|&(item, _)| item);

        let mut hits = Vec::new();
        for (row, (item, costs)) in rows.into_iter().skip(top).take(height).enumerate() {
            hits.push((
                Rect {
                    y: area.y + row as u16,
                    height: 1,
                    ..area
                },
                item,
            ));
            if let Some(costs) = costs {
                canvas.line(area, row, &costs);
                continue;
            }
            let (line, tail) = stage.list.label(&mut *stage.timeline, item, canvas.ascii);
            let is_current = item == Item::Entry(shown);
            if is_current {
                canvas.shade(area, row);
            }
            let tail = Line::of(
                Class::Faint,
                &if tail.is_empty() {
                    tail
                } else {
                    format!(" {tail} ")
                },
            );
            let text = Rect {
                x: area.x + 1,
                width: area.width.saturating_sub(1 + tail.width() as u16),
                ..area
            };
            canvas.line(text, row, &line);
            canvas.line_right(area, row, &tail);
            let flag = match item {
                _ if is_current => Line::of(Class::Accent, canvas.glyph("●", ">")),
                Item::Entry(Shown::Step(at)) if Some(at) == mark => Line::of(Class::Fact, "m"),
                Item::Entry(Shown::Step(at)) if !stage.notes.on(at).is_empty() => {
                    Line::of(Class::Fact, "a")
                }
                _ => continue,
            };
            canvas.line(area, row, &flag);
        }
        hits
    }
}
