//! Commands that switch something on the screen on and off.

use crate::text::words::count;
use crate::tui::debugger::{Debugger, Effect, Pane};
use crate::tui::panes::viewport::{Aim, CodeLayout};
use crate::tui::stage::Shown;
use anyhow::{Context, Result};

impl Debugger {
    /// Goes to the layout of this name, or to the next.
    pub(crate) fn set_layout(&mut self, name: &str) -> Result<()> {
        let next = CodeLayout::ALL[(self.style.layout as usize + 1) % CodeLayout::ALL.len()];
        let named = CodeLayout::ALL
            .into_iter()
            .find(|&(_, known, _)| known == name);
        let (layout, _, words) = if name.is_empty() {
            next
        } else {
            named.context("the layouts are inline, split and plain")?
        };
        self.style.layout = layout;
        self.refit();
        self.say(&format!("Layout: {words}."));
        Ok(())
    }

    /// Finds the window's place anew after the lines have changed, and keeps the selection in view if it was.
    pub(crate) fn refit(&mut self) {
        for stage in &mut self.stages {
            match stage.selected().filter(|_| stage.viewport.cursor.is_some()) {
                Some(node) => stage.go_to(node),
                None if stage.viewport.aim == Aim::Stay => stage.viewport.aim = Aim::Change,
                None => {}
            }
        }
    }

    pub(crate) fn toggle_dominance(&mut self) {
        (self.dominance, self.side_scroll) = (self.dominance.xor(Some(0)), 0);
    }

    pub(crate) fn toggle_details(&mut self) {
        self.style.details ^= true;
        self.refit();
        self.say(if self.style.details {
            "Types, layouts and locations are shown."
        } else {
            "Types, layouts and locations are folded."
        });
    }

    pub(crate) fn toggle_declined(&mut self) {
        let stage = self.stage();
        let declined = stage.span().journal.declined().len();
        if let Shown::Declined(at, _) = stage.shown() {
            let at = if at.step > 0 {
                Some(at)
            } else {
                stage.timeline.before(at)
            };
            stage.show(Shown::Step(at.unwrap_or_default()));
        }
        stage.list.with_declined ^= true;
        if stage.list.with_declined {
            let (pass_run, timeline) = (stage.shown().at().pass_run, &mut *stage.timeline);
            // The nearest function that has any is unfolded, so that there is something to see.
            let sections = timeline.open(pass_run).0.journal().sections();
            let nearest = (0..sections.len())
                .filter(|&index| !sections[index].declined.is_empty())
                .min_by_key(|index| index.abs_diff(pass_run));
            if let Some(nearest) = nearest {
                let first = sections[nearest].declined.start;
                stage.show_declined(first);
                self.focus = Pane::Steps;
            }
            self.say(&format!(
                "{} among the steps, each under its function.",
                count(declined, "declined rewrite")
            ));
        }
    }

    pub(crate) fn toggle_panes(&mut self) {
        (self.with_panes, self.focus) = (!self.with_panes, Pane::Code);
    }

    pub(crate) fn toggle_mouse(&mut self) {
        self.with_mouse ^= true;
        self.effect = Some(Effect::Mouse(self.with_mouse));
        self.say(if self.with_mouse {
            "The mouse scrolls and selects in irstep."
        } else {
            "The mouse selects text, as in a shell. M takes it back."
        });
    }

    pub(crate) fn toggle_mark(&mut self) {
        let stage = self.stage();
        let extent = stage.scene().extent;
        let here = stage.timeline.place(extent.pass_run, extent.to);
        let mark = stage.mark().is_none().then_some(here);
        stage.set_mark(mark);
        self.say(if mark.is_some() {
            "Marked. Other steps now show their combined diff from here; m unmarks."
        } else {
            "Unmarked."
        });
    }
}
