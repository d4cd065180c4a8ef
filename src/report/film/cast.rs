//! asciicast, version 2: the frames as a terminal would receive them.

use super::{Screen, frame};
use crate::report::colour;
use crate::text::words::{add_line, visible};
use anstyle::Ansi256Color;
use ratatui::buffer::Buffer;
use serde_json::json;
use std::sync::Arc;
use std::time::Duration;

/// How long the last frame stays.
const LAST_FRAME: Duration = Duration::from_secs(2);
const CLEAR: &str = "\x1b[?25l\x1b[2J";

/// What draws each row of a frame. Frames share the rows that they have in common.
type Rows = Vec<Arc<str>>;

/// The notes that a frame shows.
pub struct Notes {
    /// Their texts. One that is still being typed has none yet.
    pub texts: Vec<Option<String>>,
    /// The frame without any of them.
    pub hidden: Buffer,
}

#[derive(Clone)]
enum Event {
    Mark(String),
    Note(String),
    Frame {
        size: (u16, u16),
        rows: Rows,
        notes: Vec<Option<String>>,
        hidden: Rows,
    },
    End,
}

pub struct Cast {
    header: Vec<u8>,
    time: Duration,
    /// All so far, so that the cast can be written again without some notes.
    events: Vec<(Duration, Event)>,
    first_size: (u16, u16),
    player: Player,
}

/// What is on the screen of whoever plays the cast.
struct Player {
    size: (u16, u16),
    rows: Rows,
}

impl Cast {
    pub fn new(out: &mut Vec<u8>, screen: Screen, title: &str) -> Cast {
        let (ink, paper) = colour::plain(screen.dark);
        let palette: Vec<String> = (0..16)
            .map(|index| colour::hex(Ansi256Color(index).into(), screen.dark))
            .collect();
        let mut header = Vec::new();
        add_line(
            &mut header,
            &json!({
                "version": 2,
                "width": screen.columns,
                "height": screen.rows,
                "title": label(&format!("irstep {title}")),
                "env": { "TERM": "xterm-256color" },
                "theme": { "fg": ink, "bg": paper, "palette": palette.join(":") },
            }),
        );
        out.extend(&header);
        let size = (screen.columns, screen.rows);
        Cast {
            header,
            time: Duration::ZERO,
            events: Vec::new(),
            first_size: size,
            player: Player {
                size,
                rows: Vec::new(),
            },
        }
    }

    /// Sets the time of the next events. Players need it never to run backwards.
    pub fn advance(&mut self, time: Duration) {
        self.time = self.time.max(time);
    }

    pub fn mark(&mut self, out: &mut Vec<u8>, text: &str) {
        self.add(out, Event::Mark(text.to_owned()));
    }

    pub fn mark_note(&mut self, out: &mut Vec<u8>, text: &str) {
        self.add(out, Event::Note(text.to_owned()));
    }

    pub fn draw(&mut self, out: &mut Vec<u8>, frame: &Buffer, notes: Option<Notes>) {
        let rows = rows_of(frame, &self.player.rows);
        let (notes, hidden) = notes
            .map(|notes| (notes.texts, rows_of(&notes.hidden, &rows)))
            .unwrap_or_default();
        self.add(
            out,
            Event::Frame {
                size: (frame.area.width, frame.area.height),
                rows,
                notes,
                hidden,
            },
        );
    }

    /// Leaves the player's terminal with its cursor, below the last frame.
    pub fn end(&mut self, out: &mut Vec<u8>) {
        self.time = self.time.saturating_add(LAST_FRAME);
        self.add(out, Event::End);
    }

    /// The whole cast again, without some notes, and without the typing of any.
    pub fn without(&self, is_withdrawn: impl Fn(&str) -> bool) -> Vec<u8> {
        let mut out = self.header.clone();
        let mut player = Player {
            size: self.first_size,
            rows: Vec::new(),
        };
        for (time, mut recorded) in self.events.iter().cloned() {
            match &mut recorded {
                Event::Note(text) if is_withdrawn(text) => continue,
                Event::Frame {
                    rows,
                    notes,
                    hidden,
                    ..
                } if notes
                    .iter()
                    .any(|note| note.as_deref().is_none_or(&is_withdrawn)) =>
                {
                    std::mem::swap(rows, hidden);
                }
                _ => {}
            }
            player.play(&mut out, time, &recorded);
        }
        out
    }

    fn add(&mut self, out: &mut Vec<u8>, recorded: Event) {
        self.player.play(out, self.time, &recorded);
        self.events.push((self.time, recorded));
    }
}

impl Player {
    fn play(&mut self, out: &mut Vec<u8>, time: Duration, recorded: &Event) {
        let mut event =
            |code: &str, data: &str| add_line(out, &(time.as_millis() as f64 / 1000.0, code, data));
        match recorded {
            Event::Mark(text) => event("m", &label(text)),
            Event::Note(text) => event("m", &label(&format!("note: {text}"))),
            Event::End => event("o", &format!("\x1b[{};1H\x1b[?25h", self.size.1)),
            Event::Frame { size, rows, .. } => {
                if std::mem::replace(&mut self.size, *size) != *size {
                    event("r", &format!("{}x{}", size.0, size.1));
                    self.rows.clear();
                }
                let mut output = if self.rows.is_empty() {
                    CLEAR.to_owned()
                } else {
                    String::new()
                };
                let changed = rows
                    .iter()
                    .enumerate()
                    .filter(|&(y, row)| self.rows.get(y) != Some(row));
                output.extend(changed.map(|(_, row)| &**row));
                if !output.is_empty() {
                    event("o", &output);
                }
                self.rows.clone_from(rows);
            }
        }
    }
}

fn rows_of(frame: &Buffer, like: &Rows) -> Rows {
    let row = |(y, glyphs): (usize, Vec<frame::Glyph>)| {
        let text = escapes(y + 1, &glyphs);
        like.get(y)
            .filter(|known| ***known == text)
            .cloned()
            .unwrap_or_else(|| text.into())
    };
    frame::rows(frame).enumerate().map(row).collect()
}

fn escapes(number: usize, row: &[frame::Glyph]) -> String {
    let mut text = format!("\x1b[{number};1H");
    for run in row.chunk_by(|a, b| a.style == b.style) {
        let style = run[0].style;
        let glyphs = run.iter().map(|glyph| glyph.text).collect::<String>();
        text += &format!("{style}{glyphs}{style:#}");
    }
    text
}

fn label(text: &str) -> String {
    visible(text).replace('\n', " ")
}
