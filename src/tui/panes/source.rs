//! The pane of the source: the line that the step or the selected code comes from.

use super::canvas::Canvas;
use super::{Painter, inside, title};
use crate::analysis::SourceLine;
use crate::ir::{ChangeKind, Frame, Role};
use crate::tui::cursor::Cursor;
use crate::tui::state::Pane;
use crate::view::{Class, Line, Mark};
use ratatui::layout::Rect;

impl Cursor {
    /// The source line in focus: the one that the user went to, or that of the code.
    pub fn source_line(&mut self) -> Option<SourceLine> {
        let stack = self.stack();
        let frame = stack.get(self.session.sources().own_frame(&stack).unwrap_or(0));
        self.line.clone().or(frame.map(SourceLine::from))
    }
}

impl Painter<'_> {
    pub(crate) fn has_source(&mut self) -> bool {
        let (wish, is_alone) = (self.panes.with_source, self.cursors.len() == 1);
        let cursor = self.cursor();
        is_alone
            && cursor.first_frame().is_some_and(|frame| {
                wish.unwrap_or_else(|| cursor.session.sources().last_line(&frame.file) > 0)
            })
    }

    /// Draws the pane, and says where each line is.
    pub(crate) fn draw_source(
        &mut self,
        canvas: &mut Canvas,
        area: Rect,
    ) -> Vec<(Rect, SourceLine)> {
        let has_focus = self.panes.focus == Pane::Source;
        let cursor = self.cursor();
        let (current, stack) = (cursor.source_line(), cursor.stack());
        let Some(centre) = current
            .clone()
            .or(cursor.first_frame().as_ref().map(SourceLine::from))
        else {
            return Vec::new();
        };
        let position = stack
            .iter()
            .position(|frame| current.as_ref() == Some(&frame.into()));
        let (file, sources) = (&*centre.file, cursor.session.sources());
        let name = file.rsplit('/').next().unwrap_or(file);
        let mut heading = match (&current, position) {
            (_, Some(position)) => {
                title(&short(&stack[position]), has_focus).then(inlining(&stack, position))
            }
            (Some(line), None) => title(&format!("{name}:{}", line.line), has_focus),
            (None, None) => title(name, has_focus),
        };
        if current.is_none() && cursor.shown().at().step > 0 {
            heading.push(Class::Faint, "  the compiler gave this code no location");
        }
        if sources.is_newer(file) {
            heading.push(Class::Error, "  saved after it was compiled");
        }
        canvas.rule(area, &heading);
        let (area, last) = (inside(area), sources.last_line(file));
        if last == 0 {
            canvas.line(
                area,
                0,
                &Line::of(Class::Faint, &format!(" The text of {file} is missing.")),
            );
        }
        let height = u32::from(area.height);
        let lowest = (last + 1).saturating_sub(height).max(1);
        let top = centre
            .line
            .saturating_sub(height.saturating_sub(1) / 2)
            .clamp(1, lowest);
        let digits = (top + height).to_string().len();
        let mut hits = Vec::new();
        for (row, number) in (top..top + height).enumerate() {
            let Some(text) = sources.line(file, number) else {
                continue;
            };
            let is_current = current.is_some() && number == centre.line;
            let column = match position {
                Some(position) if is_current => stack[position].column,
                _ => 0,
            };
            let flag = if is_current {
                canvas.glyph("●", ">")
            } else {
                " "
            };
            let margin =
                Line::of(Class::Accent, flag).and(Class::Faint, &format!(" {number:digits$}  "));
            if is_current {
                canvas.shade(area, row);
            }
            canvas.line(area, row, &margin.then(quoted(&text, column as usize)));
            let row = Rect {
                y: area.y + row as u16,
                height: 1,
                ..area
            };
            hits.push((
                row,
                SourceLine {
                    file: file.to_owned(),
                    line: number,
                },
            ));
        }
        hits
    }
}

/// A frame without the folders of its file.
fn short(frame: &Frame) -> String {
    frame
        .to_string()
        .rsplit('/')
        .next()
        .unwrap_or_default()
        .to_owned()
}

/// The other frames of a stack: what was inlined at the one that is shown, and where that was inlined.
fn inlining(stack: &[Frame], shown: usize) -> Line {
    let place = |frame: &Frame| {
        short(&Frame {
            column: 0,
            ..frame.clone()
        })
    };
    let inner: Vec<String> = stack[..shown].iter().rev().map(place).collect();
    let outer: Vec<String> = stack[shown + 1..].iter().map(place).collect();
    let parts = [("inlined from", inner), ("inlined into", outer)].into_iter();
    parts
        .filter(|(_, frames)| !frames.is_empty())
        .fold(Line::default(), |line, (words, frames)| {
            line.and(Class::Faint, &format!("  {words} "))
                .and(Class::Plain, &frames.join(", "))
        })
}

/// A line of source, with the word or sign at a column marked. Columns count bytes from 1.
fn quoted(text: &str, column: usize) -> Line {
    let blanks = |text: &str| text.replace('\t', "    ");
    let Some((before, rest)) = column
        .checked_sub(1)
        .and_then(|at| text.split_at_checked(at))
    else {
        return Line::of(Class::Plain, &blanks(text));
    };
    let is_sign = |c: char| "+-*/%<>=!&|^".contains(c);
    let goes_on = |c: char| {
        if rest.starts_with(is_sign) {
            is_sign(c)
        } else {
            c.is_alphanumeric() || c == '_'
        }
    };
    let word = rest.find(|c| !goes_on(c)).unwrap_or(rest.len());
    let (word, after) = rest.split_at(word.max(rest.ceil_char_boundary(1)));
    let mut line = Line::of(Class::Plain, &blanks(before));
    line.push(Class::Strong, &blanks(word)).mark = Some(Mark {
        kind: ChangeKind::Noted,
        role: Role::Use,
    });
    line.and(Class::Plain, &blanks(after))
}
