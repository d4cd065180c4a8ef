//! Commands that switch something on the screen on and off.

use super::debugger::{Debugger, Effect, Pane};
use super::stage::Shown;
use crate::words::count;

impl Debugger {
    pub(super) fn toggle_dominance(&mut self) {
        (self.dominance, self.side_scroll) = (self.dominance.xor(Some(0)), 0);
    }

    pub(super) fn toggle_details(&mut self) {
        self.style.details ^= true;
        self.refit();
        self.say(if self.style.details {
            "Types, layouts and locations are shown."
        } else {
            "Types, layouts and locations are folded."
        });
    }

    pub(super) fn toggle_declined(&mut self) {
        let stage = self.stage();
        let declined = stage.span().journal.declined().len();
        if let Shown::Declined(at, _) = stage.shown() {
            let at = if at.step > 0 { Some(at) } else { stage.timeline.before(at) };
            stage.show(Shown::Step(at.unwrap_or_default()));
        }
        stage.list.with_declined ^= true;
        if stage.list.with_declined {
            let (chapter, timeline) = (stage.shown().at().chapter, &mut *stage.timeline);
            // The nearest function that has any is unfolded, so that there is something to see.
            let sections = timeline.open(chapter).0.journal().sections();
            let nearest = (0..sections.len())
                .filter(|&index| !sections[index].declined.is_empty())
                .min_by_key(|index| index.abs_diff(chapter));
            if let Some(nearest) = nearest {
                let first = sections[nearest].declined.start;
                stage.show_declined(first);
                self.focus = Pane::Steps;
            }
            self.say(&format!("{} among the steps, each under its function.", count(declined, "declined rewrite")));
        }
    }

    pub(super) fn toggle_panes(&mut self) {
        (self.with_panes, self.focus) = (!self.with_panes, Pane::Code);
    }

    pub(super) fn toggle_mouse(&mut self) {
        self.with_mouse ^= true;
        self.effect = Some(Effect::Mouse(self.with_mouse));
        self.say(if self.with_mouse {
            "The mouse scrolls and selects in irstep."
        } else {
            "The mouse selects text, as in a shell. M takes it back."
        });
    }

    pub(super) fn toggle_mark(&mut self) {
        let stage = self.stage();
        let extent = stage.scene().extent;
        let here = stage.timeline.place(extent.chapter, extent.to);
        let mark = stage.mark().is_none().then_some(here);
        stage.set_mark(mark);
        self.say(if mark.is_some() {
            "Marked. Other steps now show their combined diff from here; m unmarks."
        } else {
            "Unmarked."
        });
    }
}
