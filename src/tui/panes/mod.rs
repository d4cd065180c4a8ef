//! How the screen is divided, and one frame of it.

pub mod canvas;
mod code;
mod footer;
mod list;
pub mod menu;
mod side;
mod status;
pub mod steps;
pub mod viewport;
pub mod why;

use crate::analysis::Validity;
use crate::tui::debugger::{Debugger, Hits, Pane};
use crate::view::{Class, Line};
use canvas::Canvas;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Margin, Rect, Size};
use unicode_width::UnicodeWidthStr;
use viewport::CodeLayout;

/// The columns that one side of the code needs before the side panes get any.
const CODE_WIDTH: u16 = 62;

/// The panes' areas. Each starts with its title row.
pub(crate) struct Areas {
    pub steps: Option<Rect>,
    /// One for each stage.
    pub code: Vec<Rect>,
    pub side: Option<Rect>,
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

impl Debugger {
    /// Draws the screen.
    pub fn frame(&mut self) -> Buffer {
        let screen = Rect::from(self.look.size);
        let mut buffer = Buffer::empty(screen);
        let mut canvas = Canvas {
            buffer: &mut buffer,
            palette: self.look.palette,
            ascii: self.look.ascii,
            targets: Vec::new(),
        };
        let mut hits = Hits::default();
        let areas = self.areas();
        self.draw_status(&mut canvas, screen);
        self.draw_why(&mut canvas, areas.why);
        if let Some(index) = self.dominance {
            self.draw_dominance(&mut canvas, areas.body, index);
        } else {
            for (index, &area) in areas.code.iter().enumerate() {
                self.draw_code(&mut canvas, area, index);
            }
            if let Some(area) = areas.steps {
                hits.items = self.draw_steps(&mut canvas, area);
            }
            areas
                .side
                .inspect(|&area| self.draw_side(&mut canvas, area));
            for area in areas
                .code
                .iter()
                .chain(&areas.side)
                .filter(|area| area.x > 0 && area.height > 0)
            {
                canvas.divider(area.x - 1, area.y, area.bottom());
            }
        }
        hits.nodes = std::mem::take(&mut canvas.targets);
        self.hits = Some(hits);
        if let Some(menu) = &mut self.menu {
            menu.draw(&mut canvas, screen.inner(Margin::new(0, 1)));
        }
        self.draw_footer(&mut canvas, screen, areas.why);
        buffer
    }

    /// The text of the screen.
    pub fn screen(&mut self) -> String {
        let line = |cells: &[Cell]| {
            let (mut line, mut column) = (String::new(), 0);
            while let Some(cell) = cells.get(column) {
                line.push_str(cell.symbol());
                column += cell.symbol().width().max(1);
            }
            format!("{}\n", line.trim_end())
        };
        self.frame()
            .content
            .chunks(usize::from(self.look.size.width).max(1))
            .map(line)
            .collect()
    }

    pub(crate) fn areas(&mut self) -> Areas {
        let Size { width, height } = self.look.size;
        // The reason pane keeps one height for most steps, so that the code does not jump.
        let needed = (0..self.stages.len())
            .map(|index| self.why_lines(index).len())
            .max()
            .unwrap_or(0) as u16;
        let usual = if height < 16 {
            1
        } else if width >= 140 && self.stages.len() == 1 {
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

        let sides = if self.style.layout == CodeLayout::Split {
            2
        } else {
            1
        };
        let spare = if self.with_panes && self.stages.len() == 1 {
            width.saturating_sub(CODE_WIDTH * sides)
        } else {
            0
        };
        let (steps_width, side_width) = (
            (width / 5 + 4).clamp(28, 44),
            (width / 4).saturating_sub(2).clamp(26, 48),
        );
        let has_both = spare >= steps_width + side_width + 2;
        // A pane that has given way comes back while it has the focus.
        let has_side = has_both || self.focus == Pane::Side;
        let has_steps = has_both || self.focus == Pane::Steps || (spare > steps_width && !has_side);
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
        let code = columns(
            Rect {
                x: left,
                width: right - left,
                ..body
            },
            self.stages.len() as u16,
        );
        Areas {
            steps,
            code,
            side,
            body,
            why,
        }
    }

    /// The size of one side of the active stage's code.
    pub(crate) fn code_size(&mut self) -> Size {
        let area = self.areas().code[self.active];
        self.code_columns(area)[0].as_size()
    }

    pub(crate) fn code_columns(&self, area: Rect) -> Vec<Rect> {
        columns(
            inside(area),
            if self.style.layout == CodeLayout::Split {
                2
            } else {
                1
            },
        )
    }

    /// The reason and the notes, wrapped to their pane.
    fn why_lines(&mut self, index: usize) -> Vec<Line> {
        let width = (usize::from(self.look.size.width) / self.stages.len())
            .saturating_sub(2)
            .max(8);
        let mut paragraphs = self.stages[index].why();
        if let Some(error) = self
            .program
            .as_ref()
            .and_then(|program| program.error.as_ref())
        {
            paragraphs.insert(
                0,
                Line::of(
                    Class::Error,
                    &format!("The last good version is shown. {error}"),
                ),
            );
        }
        let shown = self.stages[index].scene().extent.to;
        let failures = self.stages[index]
            .findings()
            .map(|findings| findings.verdict.failures.clone());
        // The verifier's own faults are in the reason already, unless the function is too large to verify each step.
        let is_told = matches!(self.stages[index].scene().validity, Validity::Faulty(_));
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
        let notes = self.stages[index]
            .notes
            .on(self.stages[index].shown().at())
            .iter();
        paragraphs.extend(
            notes.map(|note| Line::of(Class::Fact, "note: ").and(Class::Plain, &note.to_string())),
        );
        paragraphs
            .iter()
            .flat_map(|paragraph| paragraph.wrap(width))
            .collect()
    }

    fn draw_why(&mut self, canvas: &mut Canvas, area: Rect) {
        canvas.rule(area, &Line::of(Class::Faint, "Why"));
        for (index, area) in columns(inside(area), self.stages.len() as u16)
            .into_iter()
            .enumerate()
        {
            let area = Rect {
                x: area.x + 1,
                width: area.width.saturating_sub(1),
                ..area
            };
            self.why_lines(index)
                .iter()
                .enumerate()
                .for_each(|(row, line)| canvas.line(area, row, line));
        }
    }
}
