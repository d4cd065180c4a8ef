//! The blocks of a document, and the stream that they are written to.

use super::{Diff, RenderedStep, Wants, html, json, markdown, text};
use crate::text::paths;
use crate::text::words::{count, write_json};
use crate::timeline::{At, Span, Timeline};
use crate::view::{Class, Colours, Line, Palette};
use serde::Serialize;
use std::io::{self, Write};

/// The rows of a diff that stands alone, and is not one step's.
const DIFF_ROWS: usize = 400;
/// How many steps of a page have the dominance view, each of which may cost its function's size.
const PANED_STEPS: usize = 1000;
/// How many lines are read in all so that the steps of a page can be unfolded. Each step costs its
/// function's size in time, though not in the page.
const LISTED_LINES: usize = 1_000_000;
/// The bytes that a limited report keeps for closing its folds and saying what it left out.
const RESERVE: usize = 400;

/// The form of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each step with its reason and its diff
    #[default]
    Text,
    /// One line a step
    Oneline,
    /// One object a line
    Json,
    /// For a pull request or an issue
    Markdown,
    /// One self-contained page that steps with the arrow keys
    Html,
}

impl Format {
    fn writer(self, look: Look) -> Box<dyn Writer> {
        match self {
            Format::Text => Box::new(text::Text::new(look)),
            Format::Oneline => Box::new(text::Oneline(text::Text::new(look))),
            Format::Json => Box::new(json::Json),
            Format::Markdown => Box::new(markdown::Markdown { ascii: look.ascii }),
            Format::Html => Box::new(html::Html::default()),
        }
    }

    /// The parts of a step that it shows.
    pub fn wants(self, look: Look) -> Wants {
        Wants {
            diff: matches!(self, Format::Text | Format::Markdown | Format::Html),
            changes: self == Format::Json,
            panes: self == Format::Html,
            function: self == Format::Html,
            details: look.details,
            ascii: look.ascii,
            is_plain: self == Format::Text && look.palette.colours == Colours::None,
        }
    }
}

/// How a report looks.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// The colours of the text formats.
    pub palette: Palette,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
    /// Whether code shows its locations, layouts and types.
    pub details: bool,
    /// The width at which the text format wraps prose.
    pub width: Option<usize>,
}

impl Default for Look {
    fn default() -> Look {
        Look {
            palette: Palette::PLAIN,
            ascii: false,
            details: false,
            width: None,
        }
    }
}

/// A part of a document.
#[derive(Clone, Copy)]
pub(super) enum Block<'a> {
    Start(&'a str),
    Heading(usize, &'a Line),
    /// The heading over one pass's steps in one function.
    Part(&'a Line),
    Paragraph(&'a Line),
    /// A remark by irstep on the report itself, which a list of steps does without.
    Aside(&'a Line),
    /// A paragraph that leads to the anchor of this name.
    Link(&'a Line, &'a str),
    Anchor(&'a str),
    List(&'a [Line]),
    Code(&'a [Line]),
    Table(&'a [&'a str], &'a [Vec<Line>]),
    Diff(&'a Diff),
    /// A step, and whether the heading above it names its pass and function.
    Step(&'a RenderedStep, bool),
    Fold(&'a Line),
    Unfold,
    End,
}

/// One format.
pub(super) trait Writer: Send {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()>;
}

/// What a report with a size limit has room for, and what it had to drop.
#[derive(Default)]
struct Room {
    bytes: usize,
    is_full: bool,
    lost_steps: usize,
    lost_sections: usize,
    /// How many of the open folds were dropped.
    lost_folds: usize,
}

/// A document that is written as it is described. Call [`Report::finish`] at its end.
pub struct Report<'a> {
    out: Box<dyn Write + 'a>,
    format: Format,
    look: Look,
    writer: Box<dyn Writer>,
    buffer: Vec<u8>,
    written: usize,
    entries: usize,
    listed_lines: usize,
    room: Option<Room>,
    pass_run: Option<(String, String)>,
}

impl<'a> Report<'a> {
    /// Starts a document. Only a page shows the title.
    pub fn new(
        out: impl Write + 'a,
        format: Format,
        look: Look,
        title: &str,
    ) -> io::Result<Report<'a>> {
        let writer = format.writer(look);
        let out = Box::new(out);
        let mut report = Report {
            out,
            format,
            look,
            writer,
            buffer: Vec::new(),
            written: 0,
            entries: 0,
            listed_lines: 0,
            room: None,
            pass_run: None,
        };
        report.put(Block::Start(&paths::shorten_all(title)))?;
        Ok(report)
    }

    /// Keeps the document within so many bytes. From the first block that does not fit, all are dropped and counted.
    pub fn limit(&mut self, bytes: usize) {
        self.room = Some(Room {
            bytes: bytes.saturating_sub(RESERVE),
            ..Room::default()
        });
    }

    /// The format.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The parts of a step that this format shows.
    pub fn wants(&self) -> Wants {
        let wants = self.format.wants(self.look);
        Wants {
            function: wants.function && self.listed_lines < LISTED_LINES,
            panes: wants.panes && self.entries < PANED_STEPS,
            ..wants
        }
    }

    /// A heading. Level 1 is the document's own.
    pub fn heading(&mut self, level: usize, text: &Line) -> io::Result<()> {
        self.pass_run = None;
        self.put(Block::Heading(level, &text.without_folders()))
    }

    /// The heading over one pass's steps in one function, unless it is the last heading already.
    pub fn pass_run(&mut self, pass: &str, function: &str) -> io::Result<()> {
        if self.is_under(pass, function) {
            return Ok(());
        }
        self.pass_run = Some((pass.to_owned(), function.to_owned()));
        self.put(Block::Part(&super::entry::place(
            pass,
            function,
            self.look.ascii,
        )))
    }

    /// Prose. Pieces with a class of code are set as code.
    pub fn paragraph(&mut self, text: &Line) -> io::Result<()> {
        self.put(Block::Paragraph(&text.without_folders()))
    }

    /// A quiet remark on the report itself. The formats with one line a step leave it out.
    pub fn aside(&mut self, text: &str) -> io::Result<()> {
        self.put(Block::Aside(
            &Line::of(Class::Faint, text).without_folders(),
        ))
    }

    /// A paragraph that leads to an anchor, in the formats that have links.
    pub fn link(&mut self, text: &Line, anchor: &str) -> io::Result<()> {
        self.put(Block::Link(text, anchor))
    }

    /// A place that links lead to. Its name has only letters, digits and dashes.
    pub fn anchor(&mut self, name: &str) -> io::Result<()> {
        self.put(Block::Anchor(name))
    }

    /// A list of sentences.
    pub fn list(&mut self, items: &[Line]) -> io::Result<()> {
        self.put(Block::List(&Vec::from_iter(
            items.iter().map(Line::without_folders),
        )))
    }

    /// Lines that keep their layout.
    pub fn code(&mut self, lines: &[Line]) -> io::Result<()> {
        if lines.is_empty() {
            Ok(())
        } else {
            self.put(Block::Code(lines))
        }
    }

    /// What a compiler or a program printed.
    pub fn remarks(&mut self, text: &str) -> io::Result<()> {
        let lines: Vec<Line> = text
            .lines()
            .map(|line| Line::of(Class::Fact, &line.replace('\t', "    ")).without_folders())
            .collect();
        self.code(&lines)
    }

    /// A table.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<Line>]) -> io::Result<()> {
        let row = |row: &Vec<Line>| row.iter().map(Line::without_folders).collect();
        self.put(Block::Table(header, &Vec::from_iter(rows.iter().map(row))))
    }

    /// Starts a section that readers open if they want to.
    pub fn fold(&mut self, summary: &Line) -> io::Result<()> {
        self.pass_run = None;
        self.put(Block::Fold(&summary.without_folders()))
    }

    /// Ends the innermost such section.
    pub fn unfold(&mut self) -> io::Result<()> {
        self.pass_run = None;
        self.put(Block::Unfold)
    }

    /// The net changes of a span.
    pub fn diff(&mut self, span: Span) -> io::Result<()> {
        self.hunks(&Diff::of(span, None, self.wants(), DIFF_ROWS))
    }

    /// Changes that are already in lines.
    pub fn hunks(&mut self, diff: &Diff) -> io::Result<()> {
        self.put(Block::Diff(diff))
    }

    /// A step of a timeline, under this number.
    pub fn step(
        &mut self,
        timeline: &mut dyn Timeline,
        at: At,
        number: Option<usize>,
    ) -> io::Result<()> {
        self.entry(&RenderedStep::step(timeline, at, number, self.wants()))
    }

    /// A declined rewrite, by its index in the journal that holds the pass run.
    pub fn declined(
        &mut self,
        timeline: &mut dyn Timeline,
        pass_run: usize,
        index: usize,
    ) -> io::Result<()> {
        self.entry(&RenderedStep::declined(
            timeline,
            pass_run,
            index,
            self.wants(),
        ))
    }

    /// A step or a declined rewrite that is already in words.
    pub fn entry(&mut self, entry: &RenderedStep) -> io::Result<()> {
        if self.format == Format::Html && self.entries == PANED_STEPS {
            self.aside("From here on, steps are shown without the dominance view.")?;
        }
        self.entries += 1;
        self.put(Block::Step(
            entry,
            self.is_under(&entry.pass, &entry.function),
        ))?;
        let could_unfold = self.wants().function;
        self.listed_lines += entry.diff.function.as_ref().map_or(0, Vec::len);
        if could_unfold && !self.wants().function {
            self.aside("From here on, steps cannot be unfolded to their whole function. A page of one function (-f) goes further.")?;
        }
        Ok(())
    }

    /// A writer for steps that stand under their headings, for use on another thread. A page and a report with a size
    /// limit have none, since there one step's text depends on those before it.
    pub(super) fn step_writer(&self) -> Option<Box<dyn Writer>> {
        if self.format == Format::Html || self.room.is_some() {
            return None;
        }
        let mut writer = self.format.writer(self.look);
        writer
            .write(&mut Vec::new(), Block::Part(&Line::default()))
            .ok()?;
        Some(writer)
    }

    /// A step as a [`Report::step_writer`] wrote it.
    pub(super) fn written_step(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.out.write_all(bytes)
    }

    /// An object of the JSON format, which shows only these and steps. The other formats leave it out.
    pub fn json(&mut self, value: &impl Serialize) -> io::Result<()> {
        if self.format == Format::Json {
            write_json(&mut self.out, value)
        } else {
            Ok(())
        }
    }

    /// As [`Report::json`], for a step's object with more fields.
    pub fn json_of(&mut self, entry: &RenderedStep, more: &impl Serialize) -> io::Result<()> {
        self.json(&super::json::extended(entry, more))
    }

    /// Ends the document, and flushes it.
    pub fn finish(mut self) -> io::Result<()> {
        if let Some(room) = self.room.take().filter(|room| room.is_full) {
            let lost = [(room.lost_sections, "section"), (room.lost_steps, "step")];
            let lost: Vec<String> = lost
                .iter()
                .filter(|lost| lost.0 > 0)
                .map(|lost| count(lost.0, lost.1))
                .collect();
            let lost = if lost.is_empty() {
                "the rest of this section".into()
            } else {
                lost.join(" and ")
            };
            self.aside(&format!(
                "Left out for length: {lost}. The text and html formats have no limit."
            ))?;
        }
        self.put(Block::End)?;
        self.out.flush()
    }

    fn is_under(&self, pass: &str, function: &str) -> bool {
        self.pass_run
            .as_ref()
            .is_some_and(|pass_run| pass_run.0 == pass && pass_run.1 == function)
    }

    fn put(&mut self, block: Block) -> io::Result<()> {
        self.buffer.clear();
        self.writer.write(&mut self.buffer, block)?;
        if self
            .room
            .as_mut()
            .is_some_and(|room| !room.admits(block, self.written + self.buffer.len()))
        {
            return Ok(());
        }
        self.written += self.buffer.len();
        self.out.write_all(&self.buffer)
    }
}

impl Room {
    fn admits(&mut self, block: Block, size: usize) -> bool {
        if matches!(block, Block::Unfold) && self.lost_folds == 0 {
            return true;
        }
        self.is_full |= size > self.bytes;
        match block {
            _ if !self.is_full => return true,
            Block::Step(..) => self.lost_steps += 1,
            Block::Heading(..) | Block::Fold(_) if self.lost_folds == 0 => self.lost_sections += 1,
            _ => {}
        }
        match block {
            Block::Fold(_) => self.lost_folds += 1,
            Block::Unfold => self.lost_folds -= 1,
            _ => {}
        }
        false
    }
}
