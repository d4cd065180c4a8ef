//! The top line: where we are, and whether this step is sound.

use super::Painter;
use super::canvas::Canvas;
use crate::analysis::Validity;
use crate::ir::{ChangeKind, Origin, Role};
use crate::text::words::count;
use crate::timeline::{At, Progress};
use crate::tui::cursor::{Cursor, Shown};
use crate::view::{Class, Line, Mark};
use ratatui::layout::Rect;

/// `step N/M`. In a log whose steps are not all counted, the count is within the dump.
pub fn position(cursor: &mut Cursor) -> String {
    let (shown, extent) = (cursor.shown(), cursor.view().extent);
    let timeline = &mut cursor.session.timeline;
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
            let run = timeline.pass_run(at.pass_run).run;
            let runs = timeline.pass_run(last).run;
            format!(
                "dump {run}/{runs}  step {}/{}",
                at.step,
                timeline.steps_in(at.pass_run)
            )
        }
    }
}

impl Painter<'_> {
    pub(crate) fn draw_status(&mut self, canvas: &mut Canvas, area: Rect) {
        let mut right = Line::default();
        for flag in &self.modes {
            right = right.and(Class::Fact, flag).and(Class::Plain, "  ");
        }
        if let Some(Progress { done, total }) = self.cursor().session.progress() {
            let extent = total.map_or(format!("{} MB", done >> 20), |total| {
                format!("{}%", done * 100 / total.max(1))
            });
            right.push(Class::Fact, &format!("reading {extent}  "));
        }
        let here = self.cursor().shown().at().pass_run;
        if let Some(search) = self
            .cursor()
            .session
            .search()
            .filter(|search| search.pass_run == here && search.total > 0)
        {
            right.push(
                Class::Fact,
                &format!("finding rewrites {}%  ", search.done * 100 / search.total),
            );
        }
        right = right
            .and(Class::Strong, &position(self.cursor()))
            .and(Class::Plain, "  ");
        let (class, status) = self.status();
        right.push(class, &format!("{status} ")).mark = (class == Class::Accent).then_some(Mark {
            kind: ChangeKind::Inserted,
            role: Role::Plain,
        });

        let cursor = self.cursor();
        let dialect = cursor.span().dialect.name();
        let shown = cursor.shown();
        let pass_run = cursor
            .session
            .timeline
            .pass_run(cursor.shown().at().pass_run);
        let mut place = Line::of(Class::Strong, pass_run.pass);
        if !pass_run.function.is_empty() && !matches!(shown, Shown::Pass(_)) {
            place = place
                .and(Class::Faint, " > ")
                .and(Class::Plain, pass_run.function);
        }
        // What is least needed gives way first: the product's name, the folder, and then the file.
        let file = cursor.short_title();
        let room = usize::from(area.width).saturating_sub(right.width() + 1);
        let lead = |name: &str, title: &str| {
            Line::of(Class::Accent, name)
                .and(Class::Plain, title)
                .and(Class::Faint, &format!(" {dialect}  "))
        };
        let leads = [
            lead(" irstep  ", &format!("{} ", cursor.title)),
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
        if !self.cursor().session.is_undecided() {
            canvas.line_right(area, 0, &right);
        }
    }

    /// Whether this step is sound, in a word or two.
    fn status(&mut self) -> (Class, String) {
        let step = self.cursor().view().extent.to;
        let verdict = self.cursors[self.active]
            .session
            .findings()
            .map(|findings| &findings.verdict);
        let failure = verdict
            .and_then(|verdict| verdict.failures.first())
            .filter(|failure| failure.step <= step);
        let (is_checked, broken) = (verdict.is_some(), failure.map(|failure| failure.step));
        let is_checking = self.cursor().session.is_checked();
        let origin = self.cursor().origin();
        let cursor = self.cursor();
        // The steps ahead of it may yet be the compiler's own.
        let is_compilers_input =
            cursor.session.compiled().is_some() && cursor.shown() == Shown::Step(At::default());
        match (&cursor.view().validity, broken) {
            _ if is_compilers_input => (Class::Faint, String::new()),
            _ if origin == Origin::Inferred => (Class::Faint, origin.name().into()),
            _ if origin == Origin::Compiler => (Class::Accent, origin.name().into()),
            (Validity::Faulty(faults), _) => (Class::Error, count(faults.len(), "fault")),
            (_, Some(broken)) => (Class::Error, format!("broken at {broken}")),
            (Validity::MidRewrite, _) => (Class::Fact, "mid-rewrite".into()),
            (Validity::Valid, _) => (Class::Accent, "verified".into()),
            (Validity::TooLarge, _) if is_checked => (Class::Accent, "check passed".into()),
            (Validity::TooLarge, _) if is_checking => (Class::Faint, "checking".into()),
            (Validity::TooLarge | Validity::Unverified, _) => (Class::Faint, "unverified".into()),
        }
    }
}
