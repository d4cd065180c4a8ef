//! The pane of the step list.

use super::Painter;
use super::canvas::Canvas;
use super::steps::ListRow;
use super::{inside, title};
use crate::analysis::Counts;
use crate::session::Findings;
use crate::text::words::count;
use crate::tui::cursor::Shown;
use crate::tui::state::Pane;
use crate::view::{Class, Line};
use ratatui::layout::Rect;

impl Painter<'_> {
    /// Draws the step list, and says where each row is.
    pub(crate) fn draw_steps(&mut self, canvas: &mut Canvas, area: Rect) -> Vec<(Rect, ListRow)> {
        let cursor = &mut self.cursors[self.active];
        let heading = cursor
            .list
            .filter
            .as_ref()
            .map_or("Steps".to_owned(), |(text, matches)| {
                format!("{}: {text}", matches.len())
            });
        canvas.rule(area, &title(&heading, self.panes.focus == Pane::Steps));
        let area = inside(area);
        let (shown, mark) = (cursor.shown(), cursor.mark());
        let (items, here) = cursor.list.items(&mut cursor.session, shown);
        // Each row is a line, and what the run costs after a pass takes lines of its own.
        let mut rows: Vec<(ListRow, Option<Line>)> = Vec::new();
        let findings = match cursor.list.filter {
            None => cursor.session.findings(),
            Some(_) => None,
        };
        for &item in &items {
            rows.push((item, None));
            let run = match item {
                ListRow::Shown(Shown::Pass(pass_run)) => {
                    cursor.session.timeline.pass_run(pass_run).run
                }
                ListRow::Shown(Shown::Step(at)) if at.pass_run == 0 => 0,
                _ => continue,
            };
            rows.extend(
                findings
                    .into_iter()
                    .flat_map(|findings| costs(findings, run))
                    .map(|line| (item, Some(line))),
            );
        }
        let height = usize::from(area.height);
        let index_of =
            |wanted: Option<&ListRow>| rows.iter().position(|(item, _)| Some(item) == wanted);
        let current = index_of(items.get(here)).unwrap_or(0);
        let margin = 3.min(height.saturating_sub(1) / 2);
        let top = index_of(cursor.list.top.as_ref())
            .filter(|&top| (top..top + height + 2).contains(&(current + 1)))
            .unwrap_or(current.saturating_sub(height / 2));
        let top = top
            .min(current.saturating_sub(margin))
            .max((current + margin + 1).saturating_sub(height));
        let top = top.min(rows.len().saturating_sub(height));
        cursor.list.top = rows.get(top).map(|&(item, _)| item);

        let mut hits = Vec::new();
        for (row, (item, cost)) in rows.into_iter().skip(top).take(height).enumerate() {
            hits.push((super::row_of(area, row), item));
            if let Some(costs) = cost {
                canvas.line(area, row, &costs);
                continue;
            }
            let (line, tail) = cursor.list.label(&mut cursor.session, item, canvas.ascii);
            let is_current = item == ListRow::Shown(shown);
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
                ListRow::Shown(Shown::Step(at)) if Some(at) == mark => Line::of(Class::Fact, "m"),
                ListRow::Shown(row @ (Shown::Step(_) | Shown::Declined(..)))
                    if !cursor.notes_on(row).is_empty() =>
                {
                    Line::of(Class::Fact, "a")
                }
                _ => continue,
            };
            canvas.line(area, row, &flag);
        }
        hits
    }
}

/// What the program holds and what running it costs after a pass, or as input, with the pass's effect on each.
fn costs(findings: &Findings, run: usize) -> Vec<Line> {
    let of_text = findings
        .profiles
        .iter()
        .map(|profile| &profile.size.measures)
        .collect();
    let of_runs: Vec<&Counts> = findings.verdict.counts.iter().collect();
    let is_run = of_runs.first().is_some_and(|counts| !counts.is_empty());
    let tables: Vec<&Counts> = if is_run { of_runs } else { of_text };
    let Some(counts) = tables.get(run) else {
        return Vec::new();
    };
    let number = |counts: &Counts, name| {
        counts
            .iter()
            .find(|&&(other, _)| other == name)
            .map_or(0, |&(_, number)| number)
    };
    let line = |&(name, now): &(&'static str, u64)| {
        let earlier = number(tables[run.saturating_sub(1)], name);
        let line = Line::of(
            Class::Faint,
            &format!("     {}", count(now as usize, name.trim_end_matches('s'))),
        );
        match tables.iter().any(|counts| number(counts, name) > 0) {
            true if now != earlier => {
                Some(line.and(Class::Fact, &format!(" {:+}", now as i64 - earlier as i64)))
            }
            is_ever_met => is_ever_met.then_some(line),
        }
    };
    counts.iter().filter_map(line).collect()
}
