//! From a file's text to its dialect and its program.

use super::{failure, lines};
use crate::ir::{Dialect, NodeId, ParseError, Provenance, Store};
use crate::text::{Source, paste, visible_line};
use anyhow::{Error, Result, anyhow, bail, ensure};
use std::ops::Range;

type Dialects<'d> = &'d [&'static dyn Dialect];

/// Finds which dialect a text is in, and where that starts.
type Recogniser = fn(Dialects, &str) -> Option<(&'static dyn Dialect, usize)>;

impl Source {
    /// Reads the program, in the given dialect or the built-in one that the text is in.
    pub fn parse(
        &self,
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<(&'static dyn Dialect, Store)> {
        self.parse_among(&Vec::from_iter(super::all()), dialect)
    }

    /// Reads the program, in the `named` dialect or the one of these that the text is in.
    pub fn parse_among(
        &self,
        dialects: Dialects,
        named: Option<&'static dyn Dialect>,
    ) -> Result<(&'static dyn Dialect, Store)> {
        let (dialect, code) = self.find_code(dialects, named, super::recognise_among)?;
        let read = |text: &str| dialect.parse(&paste::blank_above(&text[..code.end], code.start));
        let ir = read(&self.text);
        if named.is_some() && lines::is_line_based(dialect) {
            self.ensure_holds(dialects, dialect, ir.as_ref().ok())?;
        }
        let ir = ir.map_err(|error| self.syntax_error(dialect, code.start, &error))?;
        match lost_character(&self.text, &ir, read) {
            Some(offset) => Err(self.error(offset, "this is not UTF-8; convert the file")),
            None => Ok((dialect, ir)),
        }
    }

    /// A sentence on the lines that are not read as a part of the program, if there are any.
    pub fn skipped_lines(
        &self,
        dialects: Dialects,
        named: Option<&'static dyn Dialect>,
    ) -> Option<String> {
        let (_, code) = self.find_code(dialects, named, super::recognise_top).ok()?;
        let above = self.text[..code.start].trim_end();
        // A compiler prints a heading, such as `End of middle end:`, just above its dump.
        let heading = above.ends_with(':').then(|| above.rfind('\n').unwrap_or(0));
        let above = paste::filled_lines(&above[..heading.unwrap_or(above.len())], 1);
        let below = &self.text[code.end..];
        let below =
            (!below.is_empty()).then(|| paste::filled_lines(below, self.position(code.end).0));
        let describe = |(first, last)| {
            if first == last {
                format!("line {first}")
            } else {
                format!("lines {first} to {last}")
            }
        };
        let parts: Vec<String> = above
            .into_iter()
            .chain(below.flatten())
            .map(describe)
            .collect();
        let lines = parts.join(" and ");
        (!parts.is_empty()).then(|| format!("{}: skipped {lines}, outside the program", self.name))
    }

    /// The program's dialect, and where it stands in the text.
    fn find_code(
        &self,
        dialects: Dialects,
        named: Option<&'static dyn Dialect>,
        recognise: Recogniser,
    ) -> Result<(&'static dyn Dialect, Range<usize>)> {
        ensure!(!self.text.trim().is_empty(), "{} is empty", self.name);
        let candidates = if named.is_some() {
            named.as_slice()
        } else {
            dialects
        };
        let found = recognise(candidates, &self.text);
        if let Some(lines) = failure::complaint(&self.text, found.map(|(_, start)| start)) {
            let quote: String = lines
                .map(|line| format!("\n  {}", visible_line(Some(line))))
                .collect();
            bail!(
                "{} holds no dumps, only the compiler's error:{quote}",
                self.name
            );
        }
        // A file of declarations alone may have no line that shows its dialect. A grammar can tell
        // whether it is what its name says.
        let by_extension = || {
            let extension = self.name.rsplit_once('.')?.1;
            let is_it = |it: &&dyn Dialect| {
                it.name() == extension && it.grammar().is_some() && it.parse(&self.text).is_ok()
            };
            dialects.iter().copied().find(is_it)
        };
        let (dialect, start) = found
            .or_else(|| named.or_else(by_extension).zip(Some(0)))
            .ok_or_else(|| self.unknown())?;
        let end = paste::code_end(&self.text, start).map_err(|fence| {
            self.error(
                fence,
                "a second program starts here; put each in a file of its own",
            )
        })?;
        // What stands above the first line that shows the dialect may still be comments, or code.
        let above = &self.text[..start];
        let is_code_above =
            end == self.text.len() && !failure::has_warning(above) && dialect.parse(above).is_ok();
        Ok((dialect, if is_code_above { 0 } else { start }..end))
    }

    /// An error with its line, and with the cure if pasting may be the cause.
    fn syntax_error(&self, dialect: &dyn Dialect, start: usize, error: &ParseError) -> Error {
        let offset = self.text.floor_char_boundary(error.offset);
        let line = self.text[..offset].rfind('\n').map_or(0, |at| at + 1);
        let may_end = line > start && dialect.parse(&self.text[start..line]).is_ok();
        let cure = if may_end {
            "\nThe program could end above this line. If the rest is not a part of it, delete the rest."
        } else {
            ""
        };
        anyhow!("{}{cure}", self.error(offset, &error.message))
    }

    /// A line-based IR takes a line that it does not know as text, and so reads many other files.
    fn ensure_holds(
        &self,
        dialects: Dialects,
        dialect: &dyn Dialect,
        ir: Option<&Store>,
    ) -> Result<()> {
        if ir.is_some_and(|ir| !dialect.functions(ir).is_empty()) {
            return Ok(());
        }
        let (file, name) = (&self.name, dialect.name());
        match super::recognise_among(dialects, &self.text).map(|(other, _)| other.name()) {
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
        self.error(
            self.text.len() - self.text.trim_start().len(),
            "this is neither an IR nor a compiler log that irstep knows; --dialect names the IR",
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

/// A place where bytes that were not UTF-8 matter: another character in their stead gives another
/// program.
fn lost_character(
    text: &str,
    ir: &Store,
    read: impl Fn(&str) -> Result<Store, ParseError>,
) -> Option<usize> {
    const LOST: &str = "\u{fffd}";
    memchr::memmem::find(text.as_bytes(), LOST.as_bytes())?;
    let other = read(&text.replace(LOST, "\u{fffc}")).ok()?;
    let meaning =
        |ir: &Store, node| [ir.text(node), ir.extra(node)].map(|text| ir.str(text).to_owned());
    let mut pairs = ir.subtree(ir.root()).zip(other.subtree(other.root()));
    let (node, _) = pairs.find(|&(node, twin)| meaning(ir, node) != meaning(&other, twin))?;
    let from = text.floor_char_boundary(Source::offset(ir, node).unwrap_or(0));
    Some(from + text[from..].find(LOST).unwrap_or(0))
}
