//! The top and bottom lines: where we are, and what can be done or is being typed.

use super::canvas::Canvas;
use super::commands;
use super::debugger::{Debugger, Pane};
use super::stage::{Shown, Stage};
use crate::inquiry::Validity;
use crate::ir::{ChangeKind, Role};
use crate::timeline::{At, Progress};
use crate::view::{Class, Line, Mark, Piece};
use crate::words::{count, visible};
use ratatui::layout::{Margin, Position, Rect};
use unicode_width::UnicodeWidthStr;

/// `step N/M`. In a log whose steps are not all counted, the count is within the dump.
pub fn position(stage: &mut Stage) -> String {
    let (shown, extent) = (stage.shown(), stage.scene().extent);
    let timeline = &mut stage.timeline;
    let at = match shown {
        Shown::Step(at) | Shown::Declined(at, _) => at,
        Shown::Function(_) | Shown::Pass(_) => timeline.place(extent.chapter, extent.to),
    };
    let last = timeline.chapter_count() - 1;
    let total = timeline.chapter(last).steps.and_then(|step| timeline.number(At { chapter: last, step }));
    match timeline.number(at).zip(total) {
        Some((number, total)) => format!("step {number}/{total}"),
        None => {
            let (run, runs) = (timeline.chapter(at.chapter).run, timeline.chapter(last).run);
            format!("dump {run}/{runs}  step {}/{}", at.step, timeline.steps_in(at.chapter))
        }
    }
}

impl Debugger {
    pub(super) fn draw_status(&mut self, canvas: &mut Canvas, area: Rect) {
        let mut right = Line::default();
        let flags = [
            (self.recording.is_some() && self.playback.is_none() && !self.is_scripted, "recording"),
            (self.playing.is_some(), "playing"),
            (self.stage().mark().is_some(), "marked"),
            (self.outer.is_some(), "zoomed"),
        ];
        for (_, flag) in flags.into_iter().filter(|&(is_on, _)| is_on) {
            right = right.and(Class::Fact, flag).and(Class::Plain, "  ");
        }
        if let Some(Progress { done, total }) = self.progress {
            let extent = total.map_or(format!("{} MB", done >> 20), |total| format!("{}%", done * 100 / total.max(1)));
            right.push(Class::Fact, &format!("reading {extent}  "));
        }
        right = right.and(Class::Strong, &position(self.stage())).and(Class::Plain, "  ");
        let (class, soundness) = self.soundness();
        right.push(class, &format!("{soundness} ")).mark =
            (class == Class::Accent).then_some(Mark { kind: ChangeKind::Inserted, role: Role::Plain });

        let stage = self.stage();
        let dialect = stage.span().dialect.name();
        let (shown, chapter) = (stage.shown(), stage.timeline.chapter(stage.shown().at().chapter));
        let mut place = Line::of(Class::Strong, chapter.pass);
        if !chapter.function.is_empty() && !matches!(shown, Shown::Pass(_)) {
            place = place.and(Class::Faint, " > ").and(Class::Plain, chapter.function);
        }
        // What is least needed gives way first: the product's name, the folder, and then the file.
        let file = stage.title.rsplit('/').next().unwrap_or_default();
        let room = usize::from(area.width).saturating_sub(right.width() + 1);
        let lead = |name: &str, title: &str| {
            Line::of(Class::Accent, name).and(Class::Plain, title).and(Class::Faint, &format!(" {dialect}  "))
        };
        let leads = [
            lead(" irstep  ", &format!("{} ", stage.title)),
            lead(" irstep  ", &format!("{file} ")),
            lead(" ", &format!("{file} ")),
        ];
        let mut left =
            leads.into_iter().find(|lead| lead.width() + place.width() <= room).unwrap_or_else(|| lead("", ""));
        left.pieces.extend(place.pieces);
        canvas.line(Rect { width: room as u16, ..area }, 0, &left);
        canvas.line_right(area, 0, &right);
    }

    /// Whether this step is sound, in a word or two.
    fn soundness(&mut self) -> (Class, String) {
        let step = self.stage().scene().extent.to;
        let verdict = self.stages[self.active].findings().map(|findings| &findings.verdict);
        let failure = verdict.and_then(|verdict| verdict.failures.first()).filter(|failure| failure.step <= step);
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

    /// Draws the bottom line. A message that fits on the rule above the reason goes there, and leaves the keys in sight.
    pub(super) fn draw_footer(&mut self, canvas: &mut Canvas, screen: Rect, why: Rect) {
        let fits =
            |message: &&Line| self.menu.is_none() && why.height > 0 && message.width() + 12 <= usize::from(why.width);
        let on_rule =
            self.message.as_ref().filter(fits).map(|message| {
                let mut line = Line::of(Class::Plain, " ");
                line.pieces.extend(message.pieces.iter().cloned().map(|piece| {
                    if piece.class == Class::Plain { Piece { class: Class::Fact, ..piece } } else { piece }
                }));
                canvas.line_right(why.inner(Margin::new(1, 0)), 0, &line.and(Class::Plain, " "));
            });
        let footer = Rect { y: screen.height.saturating_sub(1), height: screen.height.min(1), ..screen };
        let width = usize::from(screen.width);
        let lines = if self.prompt.is_some() {
            self.prompt_lines(width)
        } else if let Some(count) = self.count {
            vec![
                Line::of(Class::Strong, &format!(" {count}"))
                    .and(Class::Faint, "  Enter goes to that step; another key is repeated"),
            ]
        } else if let Some(message) = self.message.as_ref().filter(|_| on_rule.is_none()) {
            let mut line = Line::of(Class::Plain, " ");
            line.pieces.extend_from_slice(&message.pieces);
            line.hang(width, 1).into_iter().take(4).collect()
        } else {
            vec![self.hints(width)]
        };
        for (above, line) in lines.iter().rev().enumerate() {
            let area = Rect { y: footer.y.saturating_sub(above as u16), ..footer };
            canvas.clear(area);
            canvas.line(area, 0, line);
        }
    }

    /// The prompt, under its completions.
    fn prompt_lines(&mut self, width: usize) -> Vec<Line> {
        let completions = self.completions();
        let Some(prompt) = &self.prompt else { return Vec::new() };
        let (choices, chosen) = prompt.choices(&completions);
        let mut offered = Line::of(Class::Faint, " Tab: ");
        let first = chosen.map_or(0, |chosen| chosen.saturating_sub(2));
        for (index, choice) in choices.iter().enumerate().skip(first).take(width / 3) {
            let last_word = choice.trim_end().split_once(' ').map_or(choice.trim_end(), |(_, argument)| argument);
            offered.push(if Some(index) == chosen { Class::Accent } else { Class::Faint }, &format!("{last_word}  "));
        }
        let room = width.saturating_sub(prompt.label.width() + 1);
        let typed: String = prompt.input.value().chars().skip(prompt.input.visual_scroll(room)).collect();
        let line = Line::of(Class::Accent, prompt.label).and(Class::Plain, &visible(&typed));
        (!choices.is_empty()).then_some(offered).into_iter().chain([line]).collect()
    }

    /// Where the terminal's cursor is, while something is being typed.
    pub(super) fn caret(&self) -> Option<Position> {
        let (prompt, size) = (self.prompt.as_ref()?, self.look.size);
        let room = usize::from(size.width).saturating_sub(prompt.label.width() + 1);
        let column =
            prompt.label.width() + prompt.input.visual_cursor().saturating_sub(prompt.input.visual_scroll(room));
        Some(Position::new(column as u16, size.height.saturating_sub(1)))
    }

    /// The main keys that work here. The last ones stay when there is no room for all.
    fn hints(&mut self, width: usize) -> Line {
        let is_log = self.stage().timeline.is_inferred();
        let has_selection = self.stage().selected().is_some();
        let hints: &[(&str, &str)] = match &self.menu {
            Some(menu) if menu.has_choices() => &[("up down", "choose"), ("open", "go"), ("close", "close")],
            Some(_) => &[("up down", "scroll"), ("close", "close")],
            None if self.dominance.is_some() => &[
                ("back step", "step"),
                ("next-pane", "next view"),
                ("up down", "scroll"),
                ("search", "select a name"),
                ("close", "close"),
                ("help", "help"),
                ("quit", "quit"),
            ],
            None if self.focus == Pane::Steps => &[
                ("up down", "choose"),
                ("open", "fold"),
                ("declined", "declined"),
                ("next-pane", "pane"),
                ("help", "help"),
                ("quit", "quit"),
            ],
            None if self.stages.len() > 1 => &[
                ("back step", "step both"),
                ("previous-function next-function", "function"),
                ("next-pane", "side"),
                ("check", "check"),
                ("layout", "layout"),
                ("dominance", "dominance"),
                ("help", "help"),
                ("quit", "quit"),
            ],
            None if has_selection => &[
                ("back step", "step"),
                ("history", "history"),
                ("why", "why not"),
                ("previous-name next-name", "name"),
                ("next-use", "uses"),
                ("break", "break"),
                ("close", "deselect"),
                ("help", "help"),
                ("quit", "quit"),
            ],
            None if is_log => &[
                ("back step", "step"),
                ("previous-pass next-pass", "pass"),
                ("function", "function"),
                ("up down", "select"),
                ("history", "history"),
                ("break", "break"),
                ("next-pane", "pane"),
                ("dominance", "dominance"),
                ("layout", "layout"),
                ("search", "search"),
                ("zoom", "zoom"),
                ("note", "note"),
                ("help", "help"),
                ("quit", "quit"),
            ],
            None => &[
                ("back step", "step"),
                ("previous-pass next-pass", "pass"),
                ("up down", "select"),
                ("next-pane", "pane"),
                ("why", "why not"),
                ("break", "break"),
                ("history", "history"),
                ("dominance", "dominance"),
                ("layout", "layout"),
                ("search", "search"),
                ("find", "find"),
                ("mark", "mark"),
                ("skip", "veto"),
                ("explain", "explain"),
                ("check", "check"),
                ("edit", "edit"),
                ("note", "note"),
                ("help", "help"),
                ("quit", "quit"),
            ],
        };
        let hint = |&(names, label): &(&str, &str)| {
            let keys: String = names.split(' ').map(|name| commands::main_key(name, self.look.ascii)).collect();
            Line::of(Class::Accent, &format!(" {keys}")).and(Class::Faint, &format!(" {label} "))
        };
        let mut hints: Vec<Line> = hints.iter().map(hint).collect();
        while hints.len() > 2 && hints.iter().map(Line::width).sum::<usize>() > width {
            hints.remove(hints.len() - 3);
        }
        Line { pieces: hints.into_iter().flat_map(|hint| hint.pieces).collect() }
    }
}
