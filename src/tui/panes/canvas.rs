//! Draws the view's lines into a grid of cells.

use crate::ir::NodeId;
use crate::report::film::EFFECTS;
use crate::view::{Class, Line, Palette, Piece};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier, Style};
use unicode_width::UnicodeWidthStr;

/// A frame being drawn. It remembers which node stands where, for the mouse.
pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub palette: Palette,
    pub ascii: bool,
    /// Whether paths are shortened, for a frame that others will see.
    pub hides_folders: bool,
    pub targets: Vec<(Rect, NodeId)>,
}

impl Canvas<'_> {
    /// One of two spellings, by whether only ASCII may be used.
    pub fn glyph(&self, fancy: &'static str, plain: &'static str) -> &'static str {
        if self.ascii { plain } else { fancy }
    }

    /// Draws a line on a row of an area, and shows if it is cut off.
    pub fn line(&mut self, area: Rect, row: usize, line: &Line) {
        self.styled_line(area, row, line, |_| Modifier::empty());
    }

    /// Draws lines from the top of an area.
    pub fn lines(&mut self, area: Rect, lines: &[Line]) {
        for (row, line) in lines.iter().enumerate() {
            self.line(area, row, line);
        }
    }

    /// As [`Canvas::line`], with further emphasis on some pieces.
    pub fn styled_line(
        &mut self,
        area: Rect,
        row: usize,
        line: &Line,
        emphasis: impl Fn(&Piece) -> Modifier,
    ) {
        let Some(area) = self.row(area, row) else {
            return;
        };
        let shortened = self.hides_folders.then(|| line.without_folders());
        let line = shortened.as_ref().unwrap_or(line);
        let mut x = area.x;
        for piece in &line.pieces {
            let style =
                convert(self.palette.style(piece.class, piece.mark)).add_modifier(emphasis(piece));
            let room = usize::from(area.right() - x);
            let (end, _) = self.buffer.set_stringn(x, area.y, &piece.text, room, style);
            self.targets.extend(
                piece
                    .node
                    .map(|node| (Rect::new(x, area.y, end - x, 1), node)),
            );
            if piece.text.len() > room && piece.text.trim_end().width() > room {
                return self.put(
                    Position::new(area.right() - 1, area.y),
                    self.glyph("…", ">"),
                );
            }
            x = end;
        }
    }

    /// Draws a line against the right edge.
    pub fn line_right(&mut self, area: Rect, row: usize, line: &Line) {
        let width = line.width().min(area.width.into()) as u16;
        self.line(
            Rect {
                x: area.right() - width,
                width,
                ..area
            },
            row,
            line,
        );
    }

    /// Sets off a row. Draw its text afterwards.
    pub fn shade(&mut self, area: Rect, row: usize) {
        if let Some(area) = self.row(area, row) {
            self.buffer.set_style(area, convert(self.palette.shade()));
        }
    }

    /// Blanks an area.
    pub fn clear(&mut self, area: Rect) {
        area.intersection(self.buffer.area)
            .positions()
            .for_each(|position| self.buffer[position].reset());
    }

    /// A horizontal rule across the top row of an area, with a title.
    pub fn rule(&mut self, area: Rect, title: &Line) {
        let stroke = self.glyph("─", "-");
        Rect {
            height: area.height.min(1),
            ..area
        }
        .positions()
        .for_each(|position| self.put(position, stroke));
        if !title.pieces.is_empty() {
            let spaced = Line::of(Class::Plain, " ").then(title.clone());
            let area = super::padded(area);
            self.clear(Rect {
                width: area.width.min(spaced.width() as u16 + 1),
                height: area.height.min(1),
                ..area
            });
            self.line(area, 0, &spaced);
        }
    }

    /// A vertical rule from one horizontal rule down to another.
    pub fn divider(&mut self, x: u16, top: u16, bottom: u16) {
        (top..bottom).for_each(|y| self.put(Position::new(x, y), self.glyph("│", "|")));
        self.put(Position::new(x, top), self.glyph("┬", "+"));
        self.put(Position::new(x, bottom), self.glyph("┴", "+"));
    }

    /// Joins the rule at the top of an area to the dividers beside it.
    pub fn join(&mut self, area: Rect) {
        if area.x > 0 {
            self.put(Position::new(area.x - 1, area.y), self.glyph("├", "+"));
        }
        self.put(Position::new(area.right(), area.y), self.glyph("┤", "+"));
    }

    /// A box with a title, blank inside.
    pub fn frame(&mut self, area: Rect, title: &Line) {
        if area.width < 2 || area.height < 2 {
            return;
        }
        self.clear(area);
        let (left, right, top, bottom) = (area.x, area.right() - 1, area.y, area.bottom() - 1);
        self.rule(
            Rect {
                x: left + 1,
                width: area.width - 2,
                ..area
            },
            title,
        );
        self.rule(Rect { y: bottom, ..area }, &Line::default());
        for y in top..bottom {
            [left, right]
                .into_iter()
                .for_each(|x| self.put(Position::new(x, y), self.glyph("│", "|")));
        }
        for (x, y, corner) in [
            (left, top, "╭"),
            (right, top, "╮"),
            (left, bottom, "╰"),
            (right, bottom, "╯"),
        ] {
            self.put(Position::new(x, y), self.glyph(corner, "+"));
        }
    }

    fn put(&mut self, position: Position, symbol: &str) {
        let style = convert(self.palette.style(Class::Faint, None));
        if let Some(cell) = self.buffer.cell_mut(position) {
            cell.modifier = Modifier::empty();
            cell.set_symbol(symbol).set_style(style);
        }
    }

    fn row(&self, area: Rect, row: usize) -> Option<Rect> {
        if row >= usize::from(area.height) {
            return None;
        }
        let visible = super::row_of(area, row).intersection(self.buffer.area);
        (!visible.is_empty()).then_some(visible)
    }
}

fn convert(style: anstyle::Style) -> Style {
    let colour = |colour| match colour {
        anstyle::Color::Ansi(ansi) => Color::Indexed(ansi as u8),
        anstyle::Color::Ansi256(indexed) => Color::Indexed(indexed.0),
        anstyle::Color::Rgb(anstyle::RgbColor(red, green, blue)) => Color::Rgb(red, green, blue),
    };
    let modifiers = EFFECTS
        .into_iter()
        .filter(|&(effect, _)| style.get_effects().contains(effect));
    let plain = Style {
        fg: style.get_fg_color().map(colour),
        bg: style.get_bg_color().map(colour),
        ..Style::new()
    };
    plain.add_modifier(modifiers.map(|(_, modifier)| modifier).collect())
}
