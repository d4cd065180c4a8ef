//! From a file's text to its dialect and its program.

use super::failure;
use crate::dialects;
use crate::ir::{Dialect, NodeId, ParseError, Provenance, Store};
use crate::text::{Source, paste, visible_line};
use anyhow::{Error, Result, anyhow, bail, ensure};

impl Source {
    /// Reads the program, in the given dialect or the one that the text is in.
    pub fn parse(
        &self,
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<(&'static dyn Dialect, Store)> {
        ensure!(!self.text.trim().is_empty(), "{} is empty", self.name);
        let found = match dialect {
            Some(dialect) => dialect.recognise(&self.text).map(|start| (dialect, start)),
            None => dialects::recognise(&self.text),
        };
        if let Some(lines) = failure::complaint(&self.text, found.map(|(_, start)| start)) {
            let quote: String = lines
                .map(|line| format!("\n  {}", visible_line(Some(line))))
                .collect();
            bail!(
                "{} holds no dumps, only the compiler's error:{quote}",
                self.name
            );
        }
        let is_named = dialect.is_some();
        let (dialect, start) = found
            .or(dialect.map(|dialect| (dialect, 0)))
            .ok_or_else(|| self.unknown())?;
        let ir = read(dialect, &self.text, start);
        if is_named && crate::dialects::lines::is_line_based(dialect) {
            self.ensure_holds(dialect, ir.as_ref().ok())?;
        }
        if let Some(line) = paste::end_of_code(&self.text[..start]) {
            return Err(self.error(
                line,
                "this ends code whose first line is missing or mistyped",
            ));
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
            None if ir.is_none_or(|ir| ir.first(ir.root()).is_none()) => {
                bail!("{file} holds no {name}")
            }
            _ => Ok(()),
        }
    }

    fn unknown(&self) -> Error {
        if self.text.contains('\0') {
            return anyhow!("{} is a binary file, and irstep reads text", self.name);
        }
        let unknown =
            "this is neither an IR nor a compiler log that irstep knows; --dialect names the IR";
        self.error(
            self.text.len() - self.text.trim_start().len(),
            crate::logs::formats::refusal(crate::logs::formats::ALL, &self.text).unwrap_or(unknown),
        )
    }

    /// The byte at which a node, or the node that it was cloned from, was read.
    pub fn offset(ir: &Store, mut node: NodeId) -> Option<usize> {
        loop {
            match ir.origin(node) {
                Provenance::Input(offset) => return Some(offset as usize),
                Provenance::Cloned(original) => node = original,
                Provenance::Made => return None,
            }
        }
    }
}

/// Parses the program that starts at `start`, without what was pasted below it.
fn read(dialect: &dyn Dialect, text: &str, start: usize) -> Result<Store, ParseError> {
    let parse_exactly = |end| dialect.parse(&paste::blanked(text, start..end));
    let parse = |end| {
        parse_exactly(end).or_else(|error| {
            let prose =
                paste::prose_from(&text[..end], error.offset).filter(|&prose| prose > start);
            prose
                .and_then(|prose| parse_exactly(prose).ok())
                .ok_or(error)
        })
    };
    let Some(end) = paste::trailer(text, start) else {
        return parse(text.len());
    };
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
    let meaning =
        |ir: &Store, node| [ir.text(node), ir.extra(node)].map(|text| ir.str(text).to_owned());
    let mut pairs = ir.subtree(ir.root()).zip(other.subtree(other.root()));
    let (node, _) = pairs.find(|&(node, twin)| meaning(ir, node) != meaning(&other, twin))?;
    let from = text.floor_char_boundary(Source::offset(ir, node).unwrap_or(start));
    Some(from + text[from..].find(LOST).unwrap_or(0))
}
