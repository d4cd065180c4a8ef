//! The two formats for a terminal or a pipe.

use super::document::{Block, Writer};
use super::entry::place;
use super::{Diff, Look, RenderedStep, StepKind};
use crate::view::{Class, Line};
use std::io;

/// How far a step's reason and code stand in from its title.
const INDENT: usize = 2;

/// Blocks with blank lines between them.
pub(super) struct Text {
    look: Look,
    has_begun: bool,
}

impl Writer for Text {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        let is_silent = matches!(
            block,
            Block::Start(_) | Block::Anchor(_) | Block::Unfold | Block::End
        );
        if !is_silent && std::mem::replace(&mut self.has_begun, true) {
            out.push(b'\n');
        }
        self.block(out, block)
    }
}

impl Text {
    pub fn new(look: Look) -> Text {
        Text {
            look,
            has_begun: false,
        }
    }

    fn block(&self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        match block {
            Block::Heading(..=1, text) => self.heading(out, text, self.pick("══", "==")),
            Block::Heading(2, text) | Block::Part(text) | Block::Fold(text) => {
                self.heading(out, text, self.pick("──", "--"))
            }
            Block::Heading(_, text) => self.line(out, 0, &strong(text)),
            Block::Paragraph(text) | Block::Aside(text) | Block::Link(text, _) => {
                self.prose(out, 0, text)
            }
            Block::List(items) => items.iter().try_for_each(|item| {
                let line = Line::of(Class::Faint, "- ").then(item.clone());
                line.hang(self.look.width.unwrap_or(usize::MAX), 2)
                    .iter()
                    .try_for_each(|line| self.line(out, 0, line))
            }),
            Block::Code(lines) => lines
                .iter()
                .try_for_each(|line| self.line(out, INDENT, line)),
            Block::Table(header, rows) => self.table(out, header, rows),
            Block::Diff(diff) => self.diff(out, diff),
            Block::Step(entry, is_placed) => self.entry(out, entry, is_placed),
            Block::Start(_) | Block::Anchor(_) | Block::Unfold | Block::End => Ok(()),
        }
    }

    fn pick(&self, fancy: &'static str, plain: &'static str) -> &'static str {
        if self.look.ascii { plain } else { fancy }
    }

    fn line(&self, out: &mut Vec<u8>, indent: usize, line: &Line) -> io::Result<()> {
        if line
            .pieces
            .iter()
            .any(|piece| !piece.text.trim_start().is_empty())
        {
            out.resize(out.len() + indent, b' ');
        }
        self.look.palette.write(out, line)
    }

    fn prose(&self, out: &mut Vec<u8>, indent: usize, text: &Line) -> io::Result<()> {
        match self.look.width {
            Some(width) => text
                .wrap(width - indent)
                .iter()
                .try_for_each(|line| self.line(out, indent, line)),
            None => self.line(out, indent, text),
        }
    }

    fn heading(&self, out: &mut Vec<u8>, text: &Line, rule: &str) -> io::Result<()> {
        let line = Line::of(Class::Faint, rule)
            .and(Class::Plain, " ")
            .then(strong(text));
        self.line(out, 0, &line.and(Class::Plain, " ").and(Class::Faint, rule))
    }

    fn table(&self, out: &mut Vec<u8>, header: &[&str], rows: &[Vec<Line>]) -> io::Result<()> {
        let header: Vec<Line> = header
            .iter()
            .map(|title| Line::of(Class::Strong, title))
            .collect();
        let rows = std::iter::once(&header).chain(rows);
        let widest = |column| {
            rows.clone()
                .filter_map(|row| row.get(column))
                .map(Line::width)
                .max()
                .unwrap_or(0)
        };
        let widths: Vec<usize> = (0..header.len()).map(widest).collect();
        for row in rows {
            let mut line = Line::default();
            for (cell, width) in row.iter().zip(&widths) {
                line.pieces.extend_from_slice(&cell.pieces);
                line.push(Class::Plain, &" ".repeat(width + 2 - cell.width()));
            }
            self.line(out, 0, &line)?;
        }
        Ok(())
    }

    fn diff(&self, out: &mut Vec<u8>, diff: &Diff) -> io::Result<()> {
        let gap = || Line::of(Class::Faint, self.pick("⋮", ":"));
        for (index, hunk) in diff.hunks.iter().enumerate() {
            if index > 0 {
                self.line(out, INDENT, &gap())?;
            }
            hunk.iter()
                .try_for_each(|line| self.line(out, INDENT, line))?;
        }
        if diff.is_cut {
            self.line(
                out,
                INDENT,
                &gap().and(Class::Plain, "  ").and(Class::Faint, Diff::CUT),
            )?;
        }
        Ok(())
    }

    fn entry(&self, out: &mut Vec<u8>, entry: &RenderedStep, is_placed: bool) -> io::Result<()> {
        let mut title = Line::of(label_class(entry), &entry.label()).and(Class::Plain, "  ");
        if !is_placed && entry.kind != StepKind::Start {
            title = title
                .then(place(&entry.pass, &entry.function, self.look.ascii))
                .and(Class::Plain, "  ");
        }
        self.line(out, 0, &headline(title, entry))?;
        self.prose(out, INDENT, &entry.reason)?;
        entry
            .source_line()
            .iter()
            .try_for_each(|line| self.line(out, INDENT, line))?;
        if !entry.diff.hunks.is_empty() {
            out.push(b'\n');
        }
        self.diff(out, &entry.diff)?;
        let mut notes = entry.notes.iter().flat_map(|note| note.lines());
        notes.try_for_each(|note| {
            self.prose(
                out,
                INDENT,
                &Line::of(Class::Fact, "note: ").and(Class::Plain, note),
            )
        })
    }
}

/// The same blocks without code, and each step on one line.
pub(super) struct Oneline(pub Text);

impl Writer for Oneline {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        match block {
            Block::Step(entry, _) => {
                let number = entry
                    .number
                    .map_or("-".to_owned(), |number| number.to_string());
                let mut line = Line::of(label_class(entry), &number).and(Class::Plain, " ");
                for word in [&entry.pass, &entry.function]
                    .into_iter()
                    .filter(|word| !word.is_empty())
                {
                    line = line.and(Class::Faint, word).and(Class::Plain, " ");
                }
                if entry.kind == StepKind::Declined {
                    line.push(Class::Fact, "declined ");
                }
                self.0.line(
                    out,
                    0,
                    &headline(line, entry)
                        .and(Class::Faint, ": ")
                        .then(entry.reason.clone()),
                )
            }
            Block::Part(_) | Block::Aside(_) | Block::Code(_) | Block::Diff(_) => Ok(()),
            block => self.0.block(out, block),
        }
    }
}

fn label_class(entry: &RenderedStep) -> Class {
    if entry.kind == StepKind::Declined {
        Class::Fact
    } else {
        Class::Accent
    }
}

/// Adds the rule, the subject and the badges to a line.
fn headline(mut line: Line, entry: &RenderedStep) -> Line {
    line.push(Class::Strong, &entry.rule);
    if !entry.subject.is_empty() {
        line = line
            .and(Class::Plain, " ")
            .and(Class::Function, &entry.subject);
    }
    entry.badges().fold(line, |line, badge| {
        line.and(Class::Faint, " (")
            .and(Class::Faint, badge)
            .and(Class::Faint, ")")
    })
}

fn strong(text: &Line) -> Line {
    let mut line = text.clone();
    line.pieces
        .iter_mut()
        .filter(|piece| piece.class == Class::Plain)
        .for_each(|piece| piece.class = Class::Strong);
    line
}
