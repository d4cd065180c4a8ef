//! Commands that move within the screen, and change what it shows.

use crate::ir::{NodeId, Shape};
use crate::tui::commands;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::Choice;
use crate::tui::panes::steps::ListRow;
use crate::tui::panes::viewport::{Aim, CodeLayout, Window};
use crate::tui::state::Pane;
use crate::view::Side;
use anyhow::{Context, Result, bail};

/// The columns that one sideways scroll moves.
const STRIDE: isize = 12;

impl Debugger {
    pub(crate) fn window(&mut self) -> Window<'_> {
        let (style, size) = (self.panes.style, self.painter().code_size());
        self.cursor().window(style, size)
    }

    /// Moves down, or up, in the top layer or the pane that has the focus.
    pub(crate) fn go_down(&mut self, by: isize) {
        match (&mut self.menu, self.panes.focus) {
            (Some(menu), _) => menu.go(by),
            _ if self.panes.dominance.is_some() => {
                self.side_scroll = self.side_scroll.saturating_add(by)
            }
            (_, Pane::Side) => self.side_scroll = self.side_scroll.saturating_add(by),
            (_, Pane::Steps) => self.walk_list(by),
            (_, Pane::Source) => self.walk_source(by),
            (_, Pane::Code) => {
                let names = self.window().move_cursor(by);
                let span = self.cursor().span();
                let binder = names
                    .iter()
                    .find(|&&node| span.dialect.shape(span.after, node) == Shape::Binder);
                let node = binder.or(names.first()).copied();
                self.cursor().select(node);
            }
        }
    }

    /// Moves by half pages. Code scrolls at once, and the cursor keeps its place on the screen.
    pub(crate) fn page(&mut self, halves: isize) {
        let by = halves * (self.painter().code_size().height as isize / 2).max(1);
        let is_code =
            self.menu.is_none() && self.panes.dominance.is_none() && self.panes.focus == Pane::Code;
        if !is_code || self.window().scroll(by) == 0 {
            self.go_down(by);
        } else if self.cursor().viewport.row.is_some() {
            self.go_down(0);
        }
    }

    pub(crate) fn walk_list(&mut self, by: isize) {
        let cursor = self.cursor();
        let shown = cursor.shown();
        let (items, here) = cursor.list.items(&mut cursor.session, shown);

        let above = items
            .iter()
            .take(here)
            .rev()
            .filter_map(ListRow::shown)
            .take(by.min(0).unsigned_abs());
        let below = items
            .iter()
            .skip(here + 1)
            .filter_map(ListRow::shown)
            .take(by.max(0).unsigned_abs());
        match above.chain(below).last() {
            Some(Shown::Step(at)) => {
                let at = self.real(at, false);
                self.show_step(at);
            }
            Some(shown) => self.show(shown),
            None => {}
        }
    }

    pub(crate) fn show_chosen(&mut self, shown: Shown) {
        match shown {
            Shown::Step(at) => self.show_step(at),
            _ => self.show(shown),
        }
    }

    /// Selects a later or earlier name on the cursor's line, and then on the next lines.
    pub(crate) fn move_along(&mut self, by: isize) {
        self.panes.focus = Pane::Code;
        for _ in 0..by.unsigned_abs().min(1000) {
            let selected = self.cursor().selected();
            let mut window = self.window();
            let names = window.move_cursor(0);
            let next = match names.iter().position(|&name| Some(name) == selected) {
                Some(index) => index
                    .checked_add_signed(by.signum())
                    .and_then(|index| names.get(index)),
                None => names.first(),
            };
            let next = next.copied().or_else(|| {
                let names = window.move_cursor(by.signum());
                if by > 0 {
                    names.first().copied()
                } else {
                    names.last().copied()
                }
            });
            self.cursor().select(next.or(selected));
        }
    }

    pub(crate) fn scroll_sideways(&mut self, by: isize) {
        let viewport = &mut self.cursor().viewport;
        viewport.shift = viewport
            .shift
            .saturating_add_signed(by.saturating_mul(STRIDE))
            .min(4000);
    }

    /// Goes round the places that the step changed.
    pub(crate) fn next_change(&mut self, by: isize) -> Result<()> {
        let is_plain = self.panes.style.layout == CodeLayout::Plain;
        let cursor = self.cursor();
        let sites: Vec<(Side, NodeId)> = cursor
            .sites()
            .iter()
            .copied()
            .filter(|site| !is_plain || site.0 == Side::After)
            .collect();
        let main = cursor.main_site();
        let here = cursor
            .viewport
            .site
            .or_else(|| sites.iter().position(|&site| Some(site) == main))
            .unwrap_or(0) as isize;
        let index = (here + by)
            .checked_rem_euclid(sites.len() as isize)
            .context("this step changes no code")? as usize;
        let (side, node) = sites[index];
        cursor.select(Some(node));
        (cursor.viewport.aim, cursor.viewport.site) = (Aim::Node(side, node), Some(index));
        let when = if side == Side::Before {
            "before"
        } else {
            "after"
        };
        self.say(&format!(
            "Place {} of {}, as it is {when} the step.",
            index + 1,
            sites.len()
        ));
        Ok(())
    }

    /// Goes round the definition and the uses of the selected name.
    pub(crate) fn next_use(&mut self, by: isize) -> Result<()> {
        let node = self.cursor().topic();
        let ir = self.cursor().span().after;
        let definition = ir.target(node).unwrap_or(node);
        let in_text_order = ir
            .subtree(ir.root())
            .filter(|&user| ir.target(user) == Some(definition));
        let mut places: Vec<NodeId> = in_text_order.take(ir.uses(definition).count()).collect();
        let name = ir.str(ir.name(definition)).to_owned();
        if places.is_empty() {
            bail!(
                "nothing here uses {}",
                if name.is_empty() { "this" } else { &name }
            );
        }
        places.insert(0, definition);
        let here = places.iter().position(|&place| place == node).unwrap_or(0);
        let index = (here as isize + by).rem_euclid(places.len() as isize) as usize;
        self.cursor().go_to(places[index]);
        let uses = places.len() - 1;
        self.say(&if index == 0 {
            format!("The definition of {name}.")
        } else {
            format!("Use {index} of {uses} of {name}.")
        });
        Ok(())
    }

    /// Enter: takes a menu's choice, folds or unfolds a row of the list, or goes to a definition.
    pub(crate) fn open(&mut self) -> Result<()> {
        if let Some(menu) = self.menu.take() {
            return menu.choice().map_or(Ok(()), |choice| self.choose(choice));
        }
        let is_list = self.panes.focus == Pane::Steps;
        let is_source = self.panes.focus == Pane::Source;
        let cursor = self.cursor();
        match cursor.shown() {
            Shown::Pass(pass_run) if is_list => {
                let run = cursor.session.timeline.pass_run(pass_run).run;
                cursor.list.open_run = (cursor.list.open_run != Some(run)).then_some(run);
                cursor.list.open_pass_run = Some(pass_run);
            }
            Shown::Function(pass_run) if is_list => {
                cursor.list.open_pass_run =
                    (cursor.list.open_pass_run != Some(pass_run)).then_some(pass_run);
            }
            _ if is_list || is_source => self.panes.focus = Pane::Code,
            _ => {
                let node = cursor.topic();
                let definition = cursor.span().after.target(node).unwrap_or(node);
                cursor.go_to(definition);
            }
        }
        Ok(())
    }

    fn choose(&mut self, choice: Choice) -> Result<()> {
        match choice {
            Choice::Command(line) => {
                let (command, argument) = commands::parse(&line)?;
                self.perform(command, argument)?;
            }
            Choice::Show(shown, node) => {
                self.show_chosen(shown);
                if let Some(node) = node {
                    self.cursor().go_to(node);
                }
            }
        }
        Ok(())
    }

    /// Esc: closes the top layer.
    pub(crate) fn close(&mut self) {
        if self.menu.take().is_some() || self.panes.dominance.take().is_some() {
            return;
        }
        if self.stop_compiling() {
            return;
        }
        if self.panes.focus != Pane::Code {
            self.panes.focus = Pane::Code;
        } else if self.cursor().selected().is_some() {
            self.cursor().select(None);
            self.cursor().viewport.row = None;
        } else if self.cursor().mark().is_some() {
            self.cursor().set_mark(None);
        } else if self.cursor().list.filter.take().is_none() && !self.zoom_out() {
            self.widen();
        }
    }

    /// Tab: the next dominance view, the other side of a review, or the next pane.
    pub(crate) fn next_pane(&mut self, by: isize) {
        let turn = |index: usize, length: usize| {
            (index as isize + by).rem_euclid(length as isize) as usize
        };
        self.side_scroll = 0;
        if let Some(index) = self.panes.dominance {
            let (span, dominance, _) = self.cursor().analyses();
            self.panes.dominance = Some(turn(index, dominance.titles(span).len()));
        } else if self.cursors.len() > 1 {
            self.active = turn(self.active, self.cursors.len());
        } else {
            let mut panes = vec![Pane::Code, Pane::Steps, Pane::Side];
            if self.painter().areas().source.is_some() {
                panes.insert(1, Pane::Source);
            }
            self.panes.focus = panes[turn(
                panes
                    .iter()
                    .position(|&pane| pane == self.panes.focus)
                    .unwrap_or(0),
                panes.len(),
            )];
        }
    }
}
