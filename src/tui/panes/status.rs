//! The top line: where we are, and whether this step is sound.

use super::canvas::Canvas;
use crate::analysis::Validity;
use crate::ir::{ChangeKind, Role};
use crate::text::words::count;
use crate::timeline::{At, Progress};
use crate::tui::debugger::Debugger;
use crate::tui::stage::{Shown, Stage};
use crate::view::{Class, Line, Mark};
use ratatui::layout::Rect;

/// `step N/M`. In a log whose steps are not all counted, the count is within the dump.
pub fn position(stage: &mut Stage) -> String {
    let (shown, extent) = (stage.shown(), stage.scene().extent);
    let timeline = &mut stage.timeline;
    let at = match shown {
        Shown::Step(at) | Shown::Declined(at, _) => at,
        Shown::Function(_) | Shown::Pass(_) => timeline.place(extent.pass_run, extent.to),
    };
    let last = timeline.pass_run_count() - 1;
    let total = timeline.pass_run(last).steps.and_then(|step| {
        timeline.number(At {
            pass_run: last,
            step,
        })
    });
    match timeline.number(at).zip(total) {
        Some((number, total)) => format!("step {number}/{total}"),
        None => {
            let (run, runs) = (
                timeline.pass_run(at.pass_run).run,
                timeline.pass_run(last).run,
            );
            format!(
                "dump {run}/{runs}  step {}/{}",
                at.step,
                timeline.steps_in(at.pass_run)
            )
        }
    }
}

impl Debugger {
    pub(crate) fn draw_status(&mut self, canvas: &mut Canvas, area: Rect) {
        let mut right = Line::default();
        let flags = [
            (
                self.recording.is_some() && self.playback.is_none() && !self.is_scripted,
                "recording",
            ),
            (self.playing.is_some(), "playing"),
            (self.stage().mark().is_some(), "marked"),
            (self.outer.is_some(), "zoomed"),
        ];
        for (_, flag) in flags.into_iter().filter(|&(is_on, _)| is_on) {
            right = right.and(Class::Fact, flag).and(Class::Plain, "  ");
        }
        if let Some(Progress { done, total }) = self.progress {
            let extent = total.map_or(format!("{} MB", done >> 20), |total| {
                format!("{}%", done * 100 / total.max(1))
            });
            right.push(Class::Fact, &format!("reading {extent}  "));
        }
        right = right
            .and(Class::Strong, &position(self.stage()))
            .and(Class::Plain, "  ");
        let (class, soundness) = self.soundness();
        right.push(class, &format!("{soundness} ")).mark =
            (class == Class::Accent).then_some(Mark {
                kind: ChangeKind::Inserted,
                role: Role::Plain,
            });

        let stage = self.stage();
        let dialect = stage.span().dialect.name();
        let (shown, pass_run) = (
            stage.shown(),
            stage.timeline.pass_run(stage.shown().at().pass_run),
        );
        let mut place = Line::of(Class::Strong, pass_run.pass);
        if !pass_run.function.is_empty() && !matches!(shown, Shown::Pass(_)) {
            place = place
                .and(Class::Faint, " > ")
                .and(Class::Plain, pass_run.function);
        }
        // What is least needed gives way first: the product's name, the folder, and then the file.
        let file = stage.short_title();
        let room = usize::from(area.width).saturating_sub(right.width() + 1);
        let lead = |name: &str, title: &str| {
            Line::of(Class::Accent, name)
                .and(Class::Plain, title)
                .and(Class::Faint, &format!(" {dialect}  "))
        };
        let leads = [
            lead(" irstep  ", &format!("{} ", stage.title)),
            lead(" irstep  ", &format!("{file} ")),
            lead(" ", &format!("{file} ")),
        ];
        let lead = leads
            .into_iter()
            .find(|lead| lead.width() + place.width() <= room)
            .unwrap_or_else(|| lead("", ""));
        canvas.line(
            Rect {
                width: room as u16,
                ..area
            },
            0,
            &lead.then(place),
        );
        canvas.line_right(area, 0, &right);
    }

    /// Whether this step is sound, in a word or two.
    fn soundness(&mut self) -> (Class, String) {
        let step = self.stage().scene().extent.to;
        let verdict = self.stages[self.active]
            .findings()
            .map(|findings| &findings.verdict);
        let failure = verdict
            .and_then(|verdict| verdict.failures.first())
            .filter(|failure| failure.step <= step);
        let (is_checked, broken) = (verdict.is_some(), failure.map(|failure| failure.step));
        let is_inferred = self.stage().timeline.is_inferred();
        match (&self.stage().scene().validity, broken) {
            _ if is_inferred => (Class::Faint, "inferred".into()),
            (Validity::Faulty(faults), _) => (Class::Error, count(faults.len(), "fault")),
            (_, Some(broken)) => (Class::Error, format!("broken at {broken}")),
            (Validity::MidRewrite, _) => (Class::Fact, "mid-rewrite".into()),
            (Validity::Valid, _) => (Class::Accent, "verified".into()),
            (Validity::TooLarge, _) if is_checked => (Class::Accent, "check passed".into()),
            (Validity::TooLarge, _) => (Class::Faint, "checking".into()),
            (Validity::Unverified, _) => (Class::Faint, "unverified".into()),
        }
    }
}
