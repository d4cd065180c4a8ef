//! Commands that switch something on the screen on and off.

use crate::text::words::count;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::viewport::{Aim, CodeLayout};
use crate::tui::state::{Effect, Pane};
use anyhow::{Context, Result};

impl Debugger {
    /// Goes to the layout of this name, or to the next.
    pub(crate) fn set_layout(&mut self, name: &str) -> Result<()> {
        let next = CodeLayout::ALL[(self.panes.style.layout as usize + 1) % CodeLayout::ALL.len()];
        let named = CodeLayout::ALL
            .into_iter()
            .find(|&(_, known, _)| known == name);
        let (layout, _, words) = if name.is_empty() {
            next
        } else {
            named.context("the layouts are inline, split and plain")?
        };
        self.panes.style.layout = layout;
        self.refit();
        self.say(&format!("Layout: {words}."));
        Ok(())
    }

    /// Finds the window's place anew after the lines have changed, and keeps the selection in view if it was.
    pub(crate) fn refit(&mut self) {
        for cursor in &mut self.cursors {
            match cursor.selected() {
                Some(node) if cursor.viewport.row.is_some() => cursor.go_to(node),
                _ if cursor.viewport.aim == Aim::Stay => cursor.viewport.aim = Aim::Change,
                _ => {}
            }
        }
    }

    pub(crate) fn toggle_dominance(&mut self) {
        (self.panes.dominance, self.side_scroll) = (self.panes.dominance.xor(Some(0)), 0);
    }

    pub(crate) fn toggle_details(&mut self) {
        self.panes.style.details ^= true;
        self.refit();
        self.say(if self.panes.style.details {
            "Types, layouts and locations are shown."
        } else {
            "Types, layouts and locations are hidden."
        });
    }

    pub(crate) fn toggle_declined(&mut self) {
        let cursor = self.cursor();
        let whole = cursor
            .session
            .timeline
            .last_of_trace(cursor.shown().at().pass_run);
        let declined = cursor
            .session
            .timeline
            .open(whole)
            .0
            .journal()
            .declined()
            .len();
        if let Shown::Declined(at, _) = cursor.shown() {
            let at = if at.step > 0 {
                Some(at)
            } else {
                cursor.session.timeline.before(at)
            };
            cursor.show(Shown::Step(at.unwrap_or_default()));
        }
        cursor.list.with_declined ^= true;
        if cursor.list.with_declined {
            // The nearest function that has any is unfolded, so that there is something to see.
            let (trace, here) = cursor.session.timeline.open(cursor.shown().at().pass_run);
            let sections = trace.journal().sections();
            let nearest = (0..sections.len())
                .filter(|&index| !sections[index].declined.is_empty())
                .min_by_key(|index| index.abs_diff(here));
            if let Some(nearest) = nearest {
                let first = sections[nearest].declined.start;
                cursor.show_declined(first);
                self.panes.focus = Pane::Steps;
            }
            self.say(&match declined {
                0 => "No rewrite was declined in this code.".to_owned(),
                _ => format!(
                    "The list now has {} among the steps.",
                    count(declined, "declined rewrite")
                ),
            });
        }
    }

    pub(crate) fn toggle_bookkeeping(&mut self) {
        let cursor = self.cursor();
        let is_folding = !cursor.session.is_folding();
        cursor.session.set_folding(is_folding);
        cursor.is_unfolded ^= true;
        self.say(if is_folding {
            "Bookkeeping steps and library functions are hidden."
        } else {
            "Bookkeeping steps and library functions are listed, and stepping stops at them."
        });
    }

    pub(crate) fn toggle_source(&mut self) -> Result<()> {
        let first = self.cursor().first_frame();
        let file = first.context("this code has no source locations")?.file;
        let is_shown = !self.painter().has_source();
        (self.panes.with_source, self.panes.focus) = (Some(is_shown), Pane::Code);
        self.refit();
        if is_shown && self.cursor().session.sources().last_line(&file) == 0 {
            self.say(&format!(
                "The source file {file} is missing, so only locations are shown."
            ));
        }
        Ok(())
    }

    pub(crate) fn toggle_panes(&mut self) {
        (self.panes.with_panes, self.panes.focus) = (!self.panes.with_panes, Pane::Code);
    }

    pub(crate) fn toggle_mouse(&mut self) {
        self.panes.with_mouse ^= true;
        self.effect = Some(Effect::Mouse(self.panes.with_mouse));
        self.say(if self.panes.with_mouse {
            "The mouse scrolls and selects in irstep."
        } else {
            "The mouse selects text, as in a shell. M takes it back."
        });
    }

    pub(crate) fn toggle_mark(&mut self) {
        let cursor = self.cursor();
        let extent = cursor.view().extent;
        let here = cursor.session.timeline.place(extent.pass_run, extent.to);
        let mark = cursor.mark().is_none().then_some(here);
        cursor.set_mark(mark);
        self.say(if mark.is_some() {
            "Marked. Other steps now show their combined diff from here; m unmarks."
        } else {
            "Unmarked."
        });
    }
}
