//! How the screen is divided, and one frame of it.

pub mod canvas;
mod code;
pub mod footer;
mod list;
pub mod menu;
mod side;
mod source;
mod status;
pub mod steps;
pub mod viewport;
pub mod why;

use crate::analysis::Validity;
use crate::tui::cursor::Cursor;
use crate::tui::debugger::Debugger;
use menu::Menu;

use crate::report::film::{Glyph, rows};
use crate::tui::state::{Hits, Look, Pane, Panes, Typing};
use crate::view::{Class, Line};
use canvas::Canvas;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect, Size};

/// The columns that one side of the code needs before the side panes get any.
const CODE_WIDTH: u16 = 62;

/// The panes' areas. Each starts with its title row.
pub(crate) struct Areas {
    pub steps: Option<Rect>,
    /// One for each cursor.
    pub code: Vec<Rect>,
    pub side: Option<Rect>,
    pub source: Option<Rect>,
    body: Rect,
    why: Rect,
}

/// A pane's title.
pub(crate) fn title(text: &str, has_focus: bool) -> Line {
    Line::of(
        if has_focus {
            Class::Accent
        } else {
            Class::Faint
        },
        text,
    )
}

/// An area without its title row.
pub(crate) fn inside(area: Rect) -> Rect {
    Rect {
        y: area.y + area.height.min(1),
        height: area.height.saturating_sub(1),
        ..area
    }
}

/// An area without its first column.
pub(crate) fn padded(area: Rect) -> Rect {
    Rect {
        x: area.x + area.width.min(1),
        width: area.width.saturating_sub(1),
        ..area
    }
}

/// One row of an area.
pub(crate) fn row_of(area: Rect, row: usize) -> Rect {
    Rect::new(area.x, area.y + row as u16, area.width, 1)
}

/// Equal columns with a divider between them.
pub(crate) fn columns(area: Rect, number: u16) -> Vec<Rect> {
    let width = (area.width + 1) / number;
    let column = |index: u16| {
        let x = area.x + index * width;
        Rect {
            x,
            width: if index + 1 == number {
                area.right() - x
            } else {
                width.saturating_sub(1)
            },
            ..area
        }
    };
    (0..number).map(column).collect()
}

/// What a frame is drawn from. Drawing scrolls and fills caches, and changes nothing else.
pub(crate) struct Painter<'a> {
    cursors: &'a mut [Cursor],
    active: usize,
    /// The side of a review that never has the function on the screen.
    lacking: Option<usize>,
    look: Look,
    panes: Panes,
    side_scroll: &'a mut isize,
    menu: &'a mut Option<Menu>,
    typing: &'a Typing,
    completions: Vec<String>,
    message: &'a Option<Line>,
    /// The words for the modes that are on.
    modes: Vec<&'static str>,
    with_notes: bool,
    /// Whether others will see the frame.
    is_shared: bool,
}

impl Debugger {
    pub(crate) fn painter(&mut self) -> Painter<'_> {
        let is_live = self.playback.is_none() && !self.clock.is_scripted;
        let modes = [
            (self.recording.is_some() && is_live, "recording"),
            (self.clock.playing.is_some(), "playing"),
            (self.cursor().mark().is_some(), "marked"),
            (self.outer.is_some(), "zoomed"),
            (!self.cursor().session.vetoes().is_empty(), "vetoed"),
        ];
        Painter {
            completions: self.completions(),
            with_notes: true,
            is_shared: self.recording.is_some(),
            cursors: &mut self.cursors,
            active: self.active,
            lacking: self.review.as_ref().and_then(|review| review.lacking),
            look: self.look,
            panes: self.panes,
            side_scroll: &mut self.side_scroll,
            menu: &mut self.menu,
            typing: &self.typing,
            message: &self.message,
            modes: modes
                .into_iter()
                .filter_map(|(is_on, mode)| is_on.then_some(mode))
                .collect(),
        }
    }

    /// Draws the screen.
    pub fn frame(&mut self) -> Buffer {
        let (buffer, hits) = self.painter().paint();
        self.hits = Some(hits);
        buffer
    }

    /// The text of the screen.
    pub fn screen(&mut self) -> String {
        let line = |glyphs: Vec<Glyph>| {
            let text = String::from_iter(glyphs.iter().map(|glyph| glyph.text));
            format!("{}\n", text.trim_end())
        };
        rows(&self.frame()).map(line).collect()
    }
}

impl Painter<'_> {
    fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursors[self.active]
    }

    pub(crate) fn without_notes(mut self) -> Buffer {
        self.with_notes = false;
        self.paint().0
    }

    fn paint(&mut self) -> (Buffer, Hits) {
        let screen = Rect::from(self.look.size);
        let mut buffer = Buffer::empty(screen);
        let mut canvas = Canvas {
            buffer: &mut buffer,
            palette: self.look.palette,
            ascii: self.look.ascii,
            hides_folders: self.is_shared,
            targets: Vec::new(),
        };
        let mut hits = Hits::default();
        let areas = self.areas();
        self.draw_status(&mut canvas, screen);
        self.draw_why(&mut canvas, areas.why);
        if let Some(index) = self.panes.dominance {
            self.draw_dominance(&mut canvas, areas.body, index);
        } else {
            for (index, &area) in areas.code.iter().enumerate() {
                self.draw_code(&mut canvas, area, index);
            }
            if let Some(area) = areas.source {
                hits.lines = self.draw_source(&mut canvas, area);
            }
            if let Some(area) = areas.steps {
                hits.items = self.draw_steps(&mut canvas, area);
            }
            if let Some(area) = areas.side {
                self.draw_side(&mut canvas, area);
            }
            for area in areas
                .code
                .iter()
                .chain(&areas.side)
                .filter(|area| area.x > 0 && area.height > 0)
            {
                canvas.divider(area.x - 1, area.y, areas.body.bottom());
            }
        }
        if let (Some(source), None) = (areas.source, self.panes.dominance) {
            canvas.join(source);
        }
        hits.nodes = std::mem::take(&mut canvas.targets);
        if let Some(menu) = self.menu.as_mut() {
            menu.draw(&mut canvas, screen.inner(Margin::new(0, 1)));
        }
        self.draw_footer(&mut canvas, screen, areas.why);
        (buffer, hits)
    }

    pub(crate) fn areas(&mut self) -> Areas {
        let Size { width, height } = self.look.size;
        // The reason pane keeps one height for most steps, so that the code does not jump.
        let needed = (0..self.cursors.len())
            .map(|index| self.why_lines(index).len())
            .max()
            .unwrap_or(0) as u16;
        let usual = if height < 16 {
            1
        } else if width >= 140 && self.cursors.len() == 1 {
            2
        } else {
            3
        };
        let why_height =
            (needed.clamp(usual, usual.max(height / 3)) + 1).min(height.saturating_sub(4));
        let body = Rect::new(
            0,
            height.min(1),
            width,
            height.saturating_sub(2 + why_height),
        );
        let why = Rect::new(0, body.bottom(), width, why_height);

        let sides = self.panes.style.layout.columns();
        let spare = if self.panes.with_panes && self.cursors.len() == 1 {
            width.saturating_sub(CODE_WIDTH * sides)
        } else {
            0
        };
        let steps_width = (width / 5 + 4).clamp(28, 44);
        let side_width = (width / 4).saturating_sub(2).clamp(26, 48);
        let has_both = spare >= steps_width + side_width + 2;
        // A pane that has given way comes back while it has the focus.
        let has_side = has_both || self.panes.focus == Pane::Side;
        let has_steps =
            has_both || self.panes.focus == Pane::Steps || (spare > steps_width && !has_side);
        let steps = has_steps.then(|| Rect {
            width: steps_width.min(width / 2),
            ..body
        });
        let side = has_side.then(|| side_width.min(width / 2)).map(|own| Rect {
            x: width - own,
            width: own,
            ..body
        });
        let left = steps.map_or(0, |area| area.right() + 1).min(width);
        let right = side
            .map_or(width, |area| area.x.saturating_sub(1))
            .max(left);
        let mut middle = Rect {
            x: left,
            width: right - left,
            ..body
        };
        let has_source = self.has_source() && body.height >= 8;
        let source = has_source.then(|| {
            // It grows while it has the focus.
            let share = if self.panes.focus == Pane::Source {
                body.height / 2
            } else {
                (body.height / 4).min(8)
            };
            middle.height -= share;
            Rect {
                y: middle.bottom(),
                height: share,
                ..middle
            }
        });
        let code = columns(middle, self.cursors.len() as u16);
        Areas {
            steps,
            code,
            side,
            source,
            body,
            why,
        }
    }

    /// The size of one side of the active cursor's code.
    pub(crate) fn code_size(&mut self) -> Size {
        let area = self.areas().code[self.active];
        self.code_columns(area)[0].as_size()
    }

    pub(crate) fn code_columns(&self, area: Rect) -> Vec<Rect> {
        columns(inside(area), self.panes.style.layout.columns())
    }

    /// The reason and the notes, wrapped to their pane.
    fn why_lines(&mut self, index: usize) -> Vec<Line> {
        let width = (usize::from(self.look.size.width) / self.cursors.len())
            .saturating_sub(2)
            .max(8);
        let mut paragraphs = self.cursors[index].why();
        let session = &self.cursors[index].session;
        if let Some(error) = session.reload_error() {
            // A compiler's first line only says that it failed.
            let (lines, more) = if session.compiled().is_some() {
                (2, " (p shows all of it)")
            } else {
                (1, "")
            };
            let cause = error.lines().take(lines).collect::<Vec<_>>().join(" ");
            paragraphs.insert(
                0,
                Line::of(
                    Class::Error,
                    &format!("The last good version is shown. {cause}{more}"),
                ),
            );
        }
        let shown = self.cursors[index].view().extent.to;
        let failures = self.cursors[index]
            .session
            .findings()
            .map(|findings| findings.verdict.failures.clone());
        // The verifier's own faults are in the reason already, unless the function is too large to verify each step.
        let is_told = matches!(self.cursors[index].view().validity, Validity::Faulty(_));
        for failure in failures
            .into_iter()
            .flatten()
            .filter(|failure| failure.step == shown && !is_told)
        {
            paragraphs.push(Line::of(
                Class::Error,
                &format!("fault: {}", failure.headline()),
            ));
            paragraphs.extend(failure.details());
        }
        let cursor = &mut self.cursors[index];
        let notes = if self.with_notes {
            cursor.notes_on(cursor.shown())
        } else {
            Vec::new()
        };
        for note in notes {
            paragraphs.push(Line::of(Class::Fact, "note: ").and(Class::Plain, &note.beside()));
            paragraphs.extend(note.recorded.iter().map(|step| {
                let lead = Line::of(Class::Faint, "As recorded (A shows its code): ");
                lead.then(step.reason.clone())
            }));
        }
        // A long path may be wrapped, and its pieces would no longer be known for one.
        if self.is_shared {
            paragraphs = paragraphs.iter().map(Line::without_folders).collect();
        }
        let mut lines: Vec<Line> = paragraphs.iter().flat_map(|it| it.wrap(width)).collect();
        let rows = usize::from(self.look.size.height / 3).saturating_sub(lines.len());
        lines.extend(cursor.command_lines(width, rows, self.is_shared));
        lines
    }

    fn draw_why(&mut self, canvas: &mut Canvas, area: Rect) {
        canvas.rule(area, &Line::of(Class::Faint, "Why"));
        for (index, area) in columns(inside(area), self.cursors.len() as u16)
            .into_iter()
            .enumerate()
        {
            canvas.lines(padded(area), &self.why_lines(index));
        }
    }
}
