//! The bottom line: the main keys, a message, or what is being typed.

use super::Painter;
use super::canvas::Canvas;
use crate::text::words::visible;
use crate::tui::commands;
use crate::tui::state::Pane;
use crate::view::{Class, Line};
use ratatui::layout::{Margin, Position, Rect};
use std::time::Duration;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The names of commands whose keys are shown together, and what they do. The more useful ones come first.
type Hints = &'static [(&'static str, &'static str)];

/// How much of a function's name is shown while it is compiled.
const NAME_BYTES: usize = 32;

const COMPILING: Hints = &[("close", "stop"), ("function", "function")];
/// These end the hints of every pane.
const ALWAYS: Hints = &[("help", "help"), ("quit", "quit")];

const IN_CHOICES: Hints = &[("up down", "choose"), ("open", "go"), ("close", "close")];
const IN_TEXT: Hints = &[("up down", "scroll"), ("close", "close")];
const IN_DOMINANCE: Hints = &[
    ("back step", "step"),
    ("next-pane", "next view"),
    ("up down", "scroll"),
    ("search", "select a name"),
    ("close", "close"),
];
const IN_STEPS: Hints = &[
    ("up down", "choose"),
    ("open", "fold"),
    ("declined", "declined"),
    ("next-pane", "pane"),
];
const IN_SOURCE: Hints = &[
    ("up down", "line"),
    ("open", "to its code"),
    ("why", "why not"),
    ("history", "history"),
    ("edit", "edit"),
    ("next-pane", "pane"),
];
const IN_REVIEW: Hints = &[
    ("back step", "step both"),
    ("previous-divergence next-divergence", "divergence"),
    ("previous-function next-function", "function"),
    ("next-pane", "side"),
    ("check", "check"),
    ("layout", "layout"),
    ("dominance", "dominance"),
];
const WITH_SELECTION: Hints = &[
    ("back step", "step"),
    ("history", "history"),
    ("why", "why not"),
    ("previous-name next-name", "name"),
    ("next-use", "uses"),
    ("break", "break"),
    ("close", "deselect"),
];
const IN_LOG: Hints = &[
    ("back step", "step"),
    ("previous-pass next-pass", "pass"),
    ("function", "function"),
    ("up down", "select"),
    ("why", "why not"),
    ("history", "history"),
    ("break", "break"),
    ("next-pane", "pane"),
    ("bookkeeping", "show all"),
    ("dominance", "dominance"),
    ("layout", "layout"),
    ("search", "search"),
    ("zoom", "zoom"),
    ("note", "note"),
];
const IN_COMPILE: Hints = &[
    ("back step", "step"),
    ("previous-pass next-pass", "pass"),
    ("function", "function"),
    ("up down", "select"),
    ("why", "why not"),
    ("history", "history"),
    ("skip", "veto"),
    ("next-pane", "pane"),
    ("break", "break"),
    ("bookkeeping", "show all"),
    ("reload", "compile again"),
    ("command", "command"),
    ("search", "search"),
];
const UNDECIDED: Hints = &[("function", "function"), ("reload", "compile again")];
const IN_RUN: Hints = &[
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
];

/// A spinner, what irstep is busy with, and for how long.
pub fn progress(canvas: &Canvas, activity: &str, elapsed: Duration) -> Line {
    let spinner: Vec<char> = canvas.glyph("◐◓◑◒", "|/-\\").chars().collect();
    let spoke = spinner[elapsed.as_millis() as usize / 120 % spinner.len()];
    Line::of(Class::Accent, &format!(" {spoke} "))
        .and(Class::Plain, activity)
        .and(Class::Faint, &format!("  {:.1} s", elapsed.as_secs_f32()))
}

impl Painter<'_> {
    /// What stands before the keys while a compiler runs.
    fn compile_progress(&mut self, canvas: &Canvas) -> Line {
        let Some(compiling) = self.cursor().session.compiling() else {
            return Line::default();
        };
        let name = compiling.function.as_deref().unwrap_or_default();
        let name = &name[..name.floor_char_boundary(NAME_BYTES)];
        let line = match (compiling.has_ended(), compiling.is_reload) {
            (true, _) => Line::of(Class::Fact, " The compile has ended."),
            (_, true) => progress(canvas, "Compiling again", compiling.elapsed()),
            (_, false) => progress(canvas, &format!("Compiling {name}"), compiling.elapsed()),
        };
        line.and(Class::Plain, "  ")
    }

    /// Draws the bottom line. A message that fits on the rule above the reason goes there, and leaves the keys in sight.
    pub(crate) fn draw_footer(&mut self, canvas: &mut Canvas, screen: Rect, why: Rect) {
        let fits = |message: &&Line| {
            self.menu.is_none() && why.height > 0 && message.width() + 12 <= usize::from(why.width)
        };
        let on_rule = self.message.as_ref().filter(fits);
        if let Some(message) = on_rule {
            let mut line = Line::of(Class::Plain, " ")
                .then(message.clone())
                .and(Class::Plain, " ");
            for piece in line.pieces.iter_mut().filter(|it| it.class == Class::Plain) {
                piece.class = Class::Fact;
            }
            canvas.line_right(why.inner(Margin::new(1, 0)), 0, &line);
        }
        let footer = Rect {
            y: screen.height.saturating_sub(1),
            height: screen.height.min(1),
            ..screen
        };
        let width = usize::from(screen.width);
        let lines = if self.typing.prompt.is_some() {
            self.prompt_lines(width)
        } else if let Some(count) = self.typing.count {
            vec![Line::of(Class::Strong, &format!(" {count}")).and(
                Class::Faint,
                "  Enter goes to that step; another key is repeated",
            )]
        } else if on_rule.is_none()
            && let Some(message) = &self.message
        {
            Line::of(Class::Plain, " ")
                .then(message.clone())
                .hang(width, 1)
                .into_iter()
                .take(4)
                .collect()
        } else {
            let progress = self.compile_progress(canvas);
            let room = width.saturating_sub(progress.width());
            vec![progress.then(self.hints(room))]
        };
        for (above, line) in lines.iter().rev().enumerate() {
            let area = Rect {
                y: footer.y.saturating_sub(above as u16),
                ..footer
            };
            canvas.clear(area);
            canvas.line(area, 0, line);
        }
    }

    /// The prompt, under its completions.
    fn prompt_lines(&mut self, width: usize) -> Vec<Line> {
        let completions = &self.completions;
        let Some(prompt) = &self.typing.prompt else {
            return Vec::new();
        };
        let (choices, chosen) = prompt.choices(completions);
        let mut offered = Line::of(Class::Faint, " Tab: ");
        let first = chosen.map_or(0, |chosen| chosen.saturating_sub(2));
        for (index, choice) in choices.iter().enumerate().skip(first).take(width / 3) {
            let last_word = choice
                .trim_end()
                .split_once(' ')
                .map_or(choice.trim_end(), |(_, argument)| argument);
            offered.push(
                if Some(index) == chosen {
                    Class::Accent
                } else {
                    Class::Faint
                },
                &format!("{last_word}  "),
            );
        }
        let room = width.saturating_sub(prompt.label.width() + 1);
        // The scroll is in columns, of which a character may take two.
        let mut hidden = prompt.input.visual_scroll(room);
        let typed = prompt.input.value().trim_start_matches(|c: char| {
            let is_hidden = hidden > 0;
            hidden = hidden.saturating_sub(c.width().unwrap_or(0));
            is_hidden
        });
        let line = Line::of(Class::Accent, prompt.label).and(Class::Plain, &visible(typed));
        (!choices.is_empty())
            .then_some(offered)
            .into_iter()
            .chain([line])
            .collect()
    }

    /// Where the terminal's cursor is, while something is being typed.
    pub(crate) fn caret(&self) -> Option<Position> {
        let (prompt, size) = (self.typing.prompt.as_ref()?, self.look.size);
        let room = usize::from(size.width).saturating_sub(prompt.label.width() + 1);
        let column = prompt.label.width()
            + prompt
                .input
                .visual_cursor()
                .saturating_sub(prompt.input.visual_scroll(room));
        Some(Position::new(column as u16, size.height.saturating_sub(1)))
    }

    /// The main keys that work here. The last ones stay when there is no room for all.
    fn hints(&mut self, width: usize) -> Line {
        let has_selection = self.cursor().selected().is_some();
        let can_zoom = !self.cursor().span().dialect.passes().is_empty();
        let session = &self.cursors[self.active].session;
        let hints = match &*self.menu {
            Some(menu) if menu.has_choices() => IN_CHOICES,
            Some(_) => IN_TEXT,
            None if session.compiling().is_some() => COMPILING,
            None if session.is_undecided() => UNDECIDED,
            None if self.panes.dominance.is_some() => IN_DOMINANCE,
            None if self.panes.focus == Pane::Steps => IN_STEPS,
            None if self.panes.focus == Pane::Source => IN_SOURCE,
            None if self.cursors.len() > 1 => IN_REVIEW,
            None if has_selection => WITH_SELECTION,
            None if session.compiled().is_some() => IN_COMPILE,
            None if session.program().is_none() => IN_LOG,
            None => IN_RUN,
        };
        let hint = |&(names, label): &(&str, &str)| {
            let label = match names {
                "bookkeeping" if !session.is_folding() => "fold",
                _ => label,
            };
            let keys: String = names
                .split(' ')
                .map(|name| commands::main_key(name, self.look.ascii))
                .collect();
            Line::of(Class::Accent, &format!(" {keys}")).and(Class::Faint, &format!(" {label} "))
        };
        let last = if self.menu.is_some() { &[] } else { ALWAYS };
        let offered = hints
            .iter()
            .filter(|&&(name, _)| name != "zoom" || can_zoom);
        let mut hints: Vec<Line> = offered.chain(last).map(hint).collect();
        while hints.len() > 2 && hints.iter().map(Line::width).sum::<usize>() > width {
            hints.remove(hints.len() - 3);
        }
        hints.into_iter().fold(Line::default(), Line::then)
    }
}
