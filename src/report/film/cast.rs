//! asciicast, version 2: the frames as a terminal would receive them.

use super::{Screen, frame};
use crate::report::colour;
use crate::text::words::{add_line, visible};
use anstyle::Ansi256Color;
use ratatui::buffer::Buffer;
use serde_json::json;
use std::time::Duration;

/// How long the last frame stays.
const LAST_FRAME: Duration = Duration::from_secs(2);
const CLEAR: &str = "\x1b[?25l\x1b[2J";

pub struct Cast {
    time: Duration,
    size: (u16, u16),
    /// What draws each row that is on the player's screen.
    rows: Vec<String>,
}

impl Cast {
    pub fn new(out: &mut Vec<u8>, screen: Screen, title: &str) -> Cast {
        let (ink, paper) = colour::plain(screen.dark);
        let palette: Vec<String> = (0..16)
            .map(|index| colour::hex(Ansi256Color(index).into(), screen.dark))
            .collect();
        let header = json!({
            "version": 2,
            "width": screen.columns,
            "height": screen.rows,
            "title": label(&format!("irstep {title}")),
            "env": { "TERM": "xterm-256color" },
            "theme": { "fg": ink, "bg": paper, "palette": palette.join(":") },
        });
        add_line(out, &header);
        Cast {
            time: Duration::ZERO,
            size: (screen.columns, screen.rows),
            rows: Vec::new(),
        }
    }

    /// Sets the time of the next events. Players need it never to run backwards.
    pub fn advance(&mut self, time: Duration) {
        self.time = self.time.max(time);
    }

    pub fn mark(&self, out: &mut Vec<u8>, text: &str) {
        self.event(out, "m", &label(text));
    }

    /// Draws the rows that differ from the last frame's.
    pub fn draw(&mut self, out: &mut Vec<u8>, frame: &Buffer) {
        let size = (frame.area.width, frame.area.height);
        if std::mem::replace(&mut self.size, size) != size {
            self.event(out, "r", &format!("{}x{}", size.0, size.1));
            self.rows.clear();
        }
        let rows: Vec<String> = (1..)
            .zip(frame::rows(frame))
            .map(|(number, row)| escapes(number, &row))
            .collect();
        let mut output = if self.rows.is_empty() {
            CLEAR.to_owned()
        } else {
            String::new()
        };
        output.extend(
            rows.iter()
                .enumerate()
                .filter(|&(y, row)| self.rows.get(y) != Some(row))
                .map(|(_, row)| &**row),
        );
        if !output.is_empty() {
            self.event(out, "o", &output);
        }
        self.rows = rows;
    }

    /// Leaves the player's terminal with its cursor, below the last frame.
    pub fn end(&mut self, out: &mut Vec<u8>) {
        self.time = self.time.saturating_add(LAST_FRAME);
        self.event(out, "o", &format!("\x1b[{};1H\x1b[?25h", self.size.1));
    }

    fn event(&self, out: &mut Vec<u8>, code: &str, data: &str) {
        add_line(out, &(self.time.as_millis() as f64 / 1000.0, code, data));
    }
}

fn escapes(number: usize, row: &[frame::Glyph]) -> String {
    let mut text = format!("\x1b[{number};1H");
    for run in row.chunk_by(|a, b| a.style == b.style) {
        let (style, glyphs) = (
            run[0].style,
            run.iter().map(|glyph| glyph.text).collect::<String>(),
        );
        text += &format!("{style}{glyphs}{style:#}");
    }
    text
}

fn label(text: &str) -> String {
    visible(text).replace('\n', " ")
}
