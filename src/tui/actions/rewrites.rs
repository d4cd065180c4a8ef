//! Stepping into a compiler's own rewrites, and vetoing them.

use crate::ir::Origin;
use crate::report::{Diff, Wants};
use crate::session::Unwanted;
use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::view::{Class, Line};
use anyhow::Result;

/// The rows of one function's diff, in the answer to a veto.
const EFFECT_ROWS: usize = 400;

impl Debugger {
    /// Asks the compiler for the first so many rewrites of a pass run, and says whether the steps
    /// have changed. If the user will not wait, they stay inferred.
    pub(crate) fn zoom_into(&mut self, pass_run: usize, steps: usize) -> bool {
        let cursor = &mut self.cursors[self.active];
        // A filter and a review hold lists of places, which other steps would outdate.
        if cursor.session.compiled().is_none()
            || self.review.is_some()
            || cursor.list.filter.is_some()
        {
            return false;
        }
        let heading = cursor.session.timeline.pass_run(pass_run);
        let was_inferred = heading.origin == Origin::Inferred;
        self.activity
            .set(&format!("Stopping {} after each rewrite", heading.pass));
        let steps = if self.clock.is_scripted {
            usize::MAX
        } else {
            steps
        };
        let has_changed =
            cursor.follow(|session| session.zoom_into(pass_run, steps).unwrap_or(true));
        if has_changed {
            self.steps_changed(was_inferred.then_some(pass_run));
        }
        has_changed
    }

    /// Takes in the rewrites that have been found since the last frame, and looks ahead.
    pub(crate) fn poll_rewrites(&mut self) -> bool {
        let cursor = &mut self.cursors[self.active];
        let here = cursor.shown().at().pass_run;
        if self.review.is_some() || cursor.list.filter.is_some() {
            return false;
        }
        let Some(searched) = cursor.session.search().map(|search| search.pass_run) else {
            cursor.session.search_ahead(here);
            return false;
        };
        let was_inferred = cursor.session.timeline.pass_run(searched).origin == Origin::Inferred;
        // Steps that are on the screen do not change without a key.
        let is_due = if searched == here {
            !was_inferred && cursor.session.has_many_new_rewrites()
        } else {
            cursor.session.is_search_over()
        };
        if is_due && cursor.follow(|session| session.take_rewrites(searched)) {
            self.steps_changed(was_inferred.then_some(searched));
        }
        self.cursor().session.search_ahead(here);
        is_due
    }

    /// `replaced` is a pass run whose inferred steps have all given way.
    fn steps_changed(&mut self, replaced: Option<usize>) {
        if replaced.is_some_and(|pass_run| {
            self.recording
                .as_ref()
                .is_some_and(|it| it.has_seen(pass_run))
        }) {
            self.timeline_changed();
        }
        self.search.iter_mut().for_each(|search| search.forget());
    }

    /// The place to show for one that the user is about to go to, once its steps are the compiler's own.
    pub(crate) fn real(&mut self, at: At, is_from_behind: bool) -> At {
        let steps = if is_from_behind { usize::MAX } else { at.step };
        if at.pass_run == 0 || !self.zoom_into(at.pass_run, steps) {
            return at;
        }
        let last = self.cursor().session.timeline.steps_in(at.pass_run);
        At {
            step: if is_from_behind {
                last
            } else {
                at.step.min(last)
            },
            ..at
        }
    }

    /// Compiles again with a veto, and shows what that changes in the end.
    pub(crate) fn veto_compiler(&mut self, unwanted: Unwanted) -> Result<()> {
        self.activity.set("Compiling again with the veto");
        let mut vetoed = String::new();
        self.rerun(|session, mut at| {
            (at, vetoed) = session.veto_compiler(unwanted, at)?;
            Ok(at)
        })?;
        let wants = Wants {
            diff: true,
            ascii: self.look.ascii,
            ..Wants::default()
        };
        let Some(effects) = self.cursor().session.effect_of_vetoes()? else {
            self.say(&format!(
                "This is the compile without {vetoed}. :unskip lifts all vetoes."
            ));
            return Ok(());
        };
        if effects.is_empty() {
            self.say(&format!(
                "Without {vetoed}, the final code is the same. :unskip lifts all vetoes."
            ));
            return Ok(());
        }
        let mut lines = vec![Line::of(
            Class::Plain,
            &format!("Without {vetoed}. :unskip lifts all vetoes."),
        )];
        for (function, mut edits) in effects {
            lines.extend([Line::default(), Line::of(Class::Strong, &function)]);
            let diff = Diff::of(edits.span(0, edits.len()), None, wants, EFFECT_ROWS);
            lines.extend(diff.hunks.join(&Line::of(Class::Faint, "   ...")));
            lines.extend(
                diff.is_cut
                    .then(|| Line::of(Class::Faint, "Only a part of the change is shown.")),
            );
        }
        let items = lines.into_iter().map(|line| MenuItem {
            hang: 6,
            ..MenuItem::text(line)
        });
        self.menu = Some(Menu::new("The final code changes", items.collect()));
        Ok(())
    }

    /// After the compiler has run again, goes on in its own rewrites if the user was in them.
    pub(crate) fn resume_rewrites(&mut self, was_at: At) {
        let pass_run = self.cursor().shown().at().pass_run;
        let at = self.real(At { pass_run, ..was_at }, false);
        if at.step <= self.cursor().session.timeline.steps_in(pass_run) {
            self.show(Shown::of(at));
        }
    }
}
