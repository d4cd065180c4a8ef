//! What the mouse does, going by the last frame.

use crate::tui::debugger::Debugger;
use crate::tui::panes::steps::ListRow;
use crate::tui::state::Pane;
use anyhow::Result;
use ratatui::layout::{Position, Rect};

impl Debugger {
    pub(crate) fn click(&mut self, at: Position) -> Result<()> {
        if self.hits.is_none() {
            self.frame();
        }
        if let Some(menu) = &mut self.menu {
            if menu.point(at) {
                return self.open();
            }
            self.close();
            return Ok(());
        }
        let hits = self.hits.take().unwrap_or_default();
        let areas = self.painter().areas();
        if let Some(&(_, ListRow::Shown(listed))) =
            hits.items.iter().find(|(area, _)| area.contains(at))
        {
            let is_again = self.cursor().shown() == listed;
            self.panes.focus = Pane::Steps;
            if is_again {
                return self.open();
            }
            self.show_chosen(listed);
            return Ok(());
        }
        if let Some((_, line)) = hits.lines.iter().find(|(area, _)| area.contains(at)) {
            self.select_line(line.clone());
            return Ok(());
        }
        if hits
            .items
            .iter()
            .any(|(area, item)| area.contains(at) && item.is_fold())
        {
            self.toggle_bookkeeping();
            return Ok(());
        }
        let node = hits
            .nodes
            .iter()
            .find(|(area, _)| area.contains(at))
            .map(|&(_, node)| node);
        match areas.code.iter().position(|area| area.contains(at)) {
            Some(index) if self.panes.dominance.is_none() => {
                (self.active, self.panes.focus) = (index, Pane::Code);
                let mut window = self.window();
                let rows = window.rows();
                let line = usize::from(at.y - areas.code[index].y).checked_sub(1);
                window.viewport.row =
                    line.and_then(|line| Some(window.lines(&rows).get(line)?.row));
                self.cursor().select(node);
            }
            _ => {
                if let Some(node) = node {
                    self.cursor().go_to(node);
                }
            }
        }
        Ok(())
    }

    /// Scrolls the pane under the mouse.
    pub(crate) fn wheel(&mut self, at: Position, by: isize) {
        let areas = self.painter().areas();
        let is_in = |area: Option<Rect>| area.is_some_and(|area| area.contains(at));
        if self.menu.is_some() || self.panes.dominance.is_some() {
            self.go_down(by);
        } else if is_in(areas.steps) {
            self.walk_list(by.signum());
        } else if is_in(areas.source) {
            self.walk_source(by.signum());
        } else if is_in(areas.side) {
            self.side_scroll = self.side_scroll.saturating_add(by);
        } else {
            self.active = areas
                .code
                .iter()
                .position(|area| area.contains(at))
                .unwrap_or(self.active);
            self.window().scroll(by);
            self.cursor().viewport.row = None;
        }
    }
}
