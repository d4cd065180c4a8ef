//! An IR file's text, and errors that point into it.

use super::failure;
use super::paste::{self, clean};
use crate::dialects;
use crate::ir::{Dialect, NodeId, Origin, ParseError, Store};
use crate::words::visible;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, Result, anyhow, bail, ensure};

/// The text of an IR file, without the marks that saving or pasting leave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// What to call it in messages.
    pub name: String,
    /// Its lines, numbered as in the file.
    pub text: String,
}

impl Source {
    /// Drops a byte order mark, carriage returns and colour escapes.
    pub fn new(name: &str, text: &str) -> Source {
        Source { name: name.to_owned(), text: clean(text.as_bytes()).into_owned() }
    }

    /// Reads the program, in the given dialect or the one that the text is in.
    pub fn parse(&self, dialect: Option<&'static dyn Dialect>) -> Result<(&'static dyn Dialect, Store)> {
        ensure!(!self.text.trim().is_empty(), "{} is empty", self.name);
        let found = match dialect {
            Some(dialect) => dialect.recognise(&self.text).map(|start| (dialect, start)),
            None => dialects::recognise(&self.text),
        };
        if let Some(lines) = failure::complaint(&self.text, found.map(|(_, start)| start)) {
            let quote: String = lines.map(|line| format!("\n  {}", visible_line(Some(line)))).collect();
            bail!("{} holds no dumps, only the compiler's error:{quote}", self.name);
        }
        let is_named = dialect.is_some();
        let (dialect, start) = found.or(dialect.map(|dialect| (dialect, 0))).ok_or_else(|| self.unknown())?;
        let ir = read(dialect, &self.text, start);
        if is_named && crate::logs::is_line_based(dialect) {
            self.ensure_holds(dialect, ir.as_ref().ok())?;
        }
        if let Some(line) = paste::end_of_code(&self.text[..start]) {
            return Err(self.error(line, "this ends code whose first line is missing or mistyped"));
        }
        let ir = ir.map_err(|error| self.error(error.offset, &error.message))?;
        match lost_character(dialect, &self.text, start, &ir) {
            Some(offset) => Err(self.error(offset, "this is not UTF-8; convert the file")),
            None => Ok((dialect, ir)),
        }
    }

    /// A line-based IR skips the lines that it does not know, and so reads almost any text.
    fn ensure_holds(&self, dialect: &dyn Dialect, ir: Option<&Store>) -> Result<()> {
        if ir.is_some_and(|ir| !dialect.functions(ir).is_empty()) {
            return Ok(());
        }
        let (file, name) = (&self.name, dialect.name());
        match dialects::recognise(&self.text).map(|(other, _)| other.name()) {
            Some(other) if other != name => bail!("{file} holds no {name}; it looks like {other}"),
            None if ir.is_some_and(|ir| ir.first(ir.root()).is_none()) => bail!("{file} holds no {name}"),
            _ => Ok(()),
        }
    }

    fn unknown(&self) -> Error {
        if self.text.contains('\0') {
            return anyhow!("{} is a binary file, and irstep reads text", self.name);
        }
        let unknown = "this is neither an IR nor a compiler log that irstep knows; --dialect names the IR";
        self.error(self.text.len() - self.text.trim_start().len(), crate::logs::advice(&self.text).unwrap_or(unknown))
    }

    /// The line and column of a byte, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        (line, before.rsplit('\n').next().unwrap_or_default().chars().count() + 1)
    }

    /// The byte at which a node, or the node that it was cloned from, was read.
    pub fn offset(ir: &Store, mut node: NodeId) -> Option<usize> {
        loop {
            match ir.origin(node) {
                Origin::Input(offset) => return Some(offset as usize),
                Origin::Cloned(original) => node = original,
                Origin::Made => return None,
            }
        }
    }

    /// An error with the file, line and column, above the line itself.
    pub fn error(&self, offset: usize, message: &str) -> Error {
        let offset = self.text.floor_char_boundary(offset);
        let (line, column) = self.position(offset);
        let before = visible_line(self.text[..offset].rsplit('\n').next());
        let after = visible_line(self.text[offset..].split('\n').next());
        let word = after.split_whitespace().next().filter(|word| after.starts_with(word)).map_or(0, str::len);
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + word);
        let snippet = Snippet::source(before + &after).line_start(line).fold(false).annotation(mark);
        let excerpt = Renderer::plain().term_width(100).render(&[Level::ERROR.primary_title("").element(snippet)]);
        let excerpt = excerpt.split_once('\n').map_or("", |(_title, excerpt)| excerpt);
        anyhow!("{}:{line}:{column}: {message}\n{excerpt}", self.name)
    }
}

/// Parses the program that starts at `start`, without what was pasted below it.
fn read(dialect: &dyn Dialect, text: &str, start: usize) -> Result<Store, ParseError> {
    let parse_exactly = |end| dialect.parse(&paste::blanked(text, start..end));
    let parse = |end| {
        parse_exactly(end).or_else(|error| {
            let prose = paste::prose_from(&text[..end], error.offset).filter(|&prose| prose > start);
            prose.and_then(|prose| parse_exactly(prose).ok()).ok_or(error)
        })
    };
    let Some(end) = paste::trailer(text, start) else { return parse(text.len()) };
    match (parse(end), dialect.recognise(&text[end..])) {
        (Ok(_), Some(second)) => Err(ParseError::second_program(end + second)),
        // What looks like a trailer may stand in a comment.
        (first, _) => first.or_else(|error| parse(text.len()).or(Err(error))),
    }
}

/// A place where bytes that were not UTF-8 matter: another character in their stead gives another program.
fn lost_character(dialect: &dyn Dialect, text: &str, start: usize, ir: &Store) -> Option<usize> {
    const LOST: &str = "\u{fffd}";
    memchr::memmem::find(text.as_bytes(), LOST.as_bytes())?;
    let other = read(dialect, &text.replace(LOST, "\u{fffc}"), start).ok()?;
    let meaning = |ir: &Store, node| [ir.text(node), ir.extra(node)].map(|text| ir.str(text).to_owned());
    let mut pairs = ir.subtree(ir.root()).zip(other.subtree(other.root()));
    let (node, _) = pairs.find(|&(node, twin)| meaning(ir, node) != meaning(&other, twin))?;
    let from = text.floor_char_boundary(Source::offset(ir, node).unwrap_or(start));
    Some(from + text[from..].find(LOST).unwrap_or(0))
}

fn visible_line(part: Option<&str>) -> String {
    visible(&part.unwrap_or_default().replace('\t', "    ")).into_owned()
}
