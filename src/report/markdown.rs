//! GitHub's Markdown, for a pull request or an issue.

use super::document::{Block, Writer};
use super::entry::place;
use super::{Diff, RenderedStep, StepKind};
use crate::ir::ChangeKind;
use crate::view::{Class, Line};
use html_escape::encode_text;
use std::io::{self, Write};

pub(super) struct Markdown {
    pub ascii: bool,
}

impl Writer for Markdown {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        match block {
            Block::Heading(level, text) => heading(out, level + 1, text),
            Block::Part(text) => heading(out, 3, text),
            Block::Paragraph(text) => writeln!(out, "{}\n", prose(text, true)),
            Block::Aside(text) => writeln!(out, "*{}*\n", prose(text, false)),
            Block::Link(text, anchor) => writeln!(out, "[{}](#{anchor})\n", prose(text, true)),
            Block::Anchor(name) => writeln!(out, "<a name=\"{name}\"></a>\n"),
            Block::List(items) => {
                items
                    .iter()
                    .try_for_each(|item| writeln!(out, "- {}", prose(item, true)))?;
                writeln!(out)
            }
            Block::Code(lines) => fence(out, "text", lines.iter().map(Line::to_string).collect()),
            Block::Table(header, rows) => table(out, header, rows),
            Block::Diff(shown) => diff(out, shown),
            Block::Step(entry, is_placed) => self.entry(out, entry, is_placed),
            Block::Fold(summary) => {
                writeln!(out, "<details><summary>{}</summary>\n", tagged(summary))
            }
            Block::Unfold => writeln!(out, "</details>\n"),
            Block::Start(_) | Block::End => Ok(()),
        }
    }
}

impl Markdown {
    fn entry(&self, out: &mut Vec<u8>, entry: &RenderedStep, is_placed: bool) -> io::Result<()> {
        let mut title = Line::of(Class::Strong, &format!("{}: {}", entry.label(), entry.rule));
        if !entry.subject.is_empty() {
            title = title
                .and(Class::Plain, " ")
                .and(Class::Function, &entry.subject);
        }
        write!(out, "{}", prose(&title, true))?;
        if !is_placed && entry.kind != StepKind::Start {
            write!(
                out,
                " in {}",
                prose(&place(&entry.pass, &entry.function, self.ascii), false)
            )?;
        }
        entry
            .badges()
            .try_for_each(|badge| write!(out, " ({})", plain(badge)))?;
        writeln!(out, "\n\n{}\n", prose(&entry.reason, true))?;
        if let Some(source) = entry.source_line() {
            writeln!(out, "{}\n", prose(&source, false))?;
        }
        diff(out, &entry.diff)?;
        for note in &entry.notes {
            writeln!(
                out,
                "> **Note:** {}\n",
                note.lines().map(plain).collect::<Vec<_>>().join("\\\n> ")
            )?;
        }
        Ok(())
    }
}

fn heading(out: &mut Vec<u8>, level: usize, text: &Line) -> io::Result<()> {
    writeln!(out, "{} {}\n", "#".repeat(level.min(6)), prose(text, false))
}

fn table(out: &mut Vec<u8>, header: &[&str], rows: &[Vec<Line>]) -> io::Result<()> {
    let mut write = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
    write(header.iter().map(|title| plain(title)).collect())?;
    write(vec!["---".to_owned(); header.len()])?;
    // A bar ends a cell even inside a code span.
    rows.iter().try_for_each(|row| {
        write(
            row.iter()
                .map(|cell| prose(cell, true).replace('|', "\\|"))
                .collect(),
        )
    })?;
    writeln!(out)
}

fn diff(out: &mut Vec<u8>, diff: &Diff) -> io::Result<()> {
    if diff.hunks.is_empty() {
        return Ok(());
    }
    let hunks: Vec<Vec<String>> = diff
        .hunks
        .iter()
        .map(|hunk| hunk.iter().map(diff_line).collect())
        .collect();
    let mut lines = hunks.join(&"@@".to_owned());
    lines.extend(diff.is_cut.then(|| format!("@@ {} @@", Diff::CUT)));
    fence(out, "diff", lines)
}

/// Puts before the gutter the sign by which a line is coloured: `+`, `-`, or `!` for code that has moved.
fn diff_line(line: &Line) -> String {
    let text = line.to_string();
    if let Some(rest) = text.strip_prefix(['+', '-']) {
        return format!("{} {rest}", &text[..1]);
    }
    let sign = match line
        .pieces
        .first()
        .and_then(|gutter| gutter.mark)
        .map(|mark| mark.kind)
    {
        Some(ChangeKind::Moved) if text.starts_with(['○', 'o']) => '-',
        Some(ChangeKind::Moved) => '!',
        Some(ChangeKind::Replaced) => '+',
        _ => ' ',
    };
    format!("{sign}{text}")
}

fn fence(out: &mut Vec<u8>, language: &str, lines: Vec<String>) -> io::Result<()> {
    let fence = "`".repeat(
        lines
            .iter()
            .map(|line| longest_ticks(line) + 1)
            .fold(3, usize::max),
    );
    writeln!(out, "{fence}{language}")?;
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "{}", line.trim_end()))?;
    writeln!(out, "{fence}\n")
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Face {
    Plain,
    Bold,
    Code,
}

/// A line as runs of one face.
fn runs(line: &Line) -> impl Iterator<Item = (Face, String)> {
    let face = |class| match class {
        Class::Strong | Class::Error | Class::Accent => Face::Bold,
        class if super::colour::is_code(class) => Face::Code,
        _ => Face::Plain,
    };
    let runs = line
        .pieces
        .chunk_by(move |a, b| face(a.class) == face(b.class));
    runs.map(move |run| {
        (
            face(run[0].class),
            run.iter().map(|piece| &*piece.text).collect(),
        )
    })
}

fn prose(line: &Line, has_bold: bool) -> String {
    let mut text = String::new();
    for (face, run) in runs(line) {
        let core = run.trim();
        let (before, after) = run.split_once(core).unwrap_or_default();
        text += &match face {
            _ if core.is_empty() => run.clone(),
            Face::Code => {
                let ticks = "`".repeat(longest_ticks(core) + 1);
                let pad = if core.contains('`') { " " } else { "" };
                format!("{before}{ticks}{pad}{core}{pad}{ticks}{after}")
            }
            Face::Bold if has_bold => format!("{before}**{}**{after}", escape(core)),
            _ => escape(&run),
        };
    }
    // What would start a list or underline a heading is escaped only where it could.
    let text = text.trim();
    let (digits, rest) =
        text.split_at(text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len());
    let is_item = rest.starts_with(['.', ')']) && rest[1..].chars().next().is_none_or(|c| c == ' ');
    let is_markup = if digits.is_empty() {
        rest.starts_with(['-', '+', '='])
    } else {
        is_item
    };
    if is_markup {
        format!("{digits}\\{rest}")
    } else {
        text.to_owned()
    }
}

fn plain(text: &str) -> String {
    prose(&Line::of(Class::Plain, text), false)
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            '|' => escaped.push_str("&#124;"),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A line as HTML, for where Markdown is not read.
fn tagged(line: &Line) -> String {
    let tag = |(face, run): (Face, String)| match face {
        Face::Plain => encode_text(&run).into_owned(),
        Face::Bold => format!("<b>{}</b>", encode_text(&run)),
        Face::Code => format!("<code>{}</code>", encode_text(&run)),
    };
    runs(line).map(tag).collect()
}
