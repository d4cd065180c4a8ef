//! An IR file's text, and errors that point into it.

use crate::dialects;
use crate::ir::{Dialect, NodeId, Origin, Store};
use crate::words::visible;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, Result, anyhow, ensure};
use std::borrow::Cow;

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
        let (dialect, start) = match dialect {
            Some(dialect) => (dialect, dialect.recognise(&self.text).unwrap_or(0)),
            None => dialects::recognise(&self.text).ok_or_else(|| {
                let unknown = "this is neither an IR nor a compiler log that irstep knows; --dialect names the IR";
                let message = crate::logs::advice(&self.text).unwrap_or(unknown);
                self.error(self.text.len() - self.text.trim_start().len(), message)
            })?,
        };
        // Blanking what stands above the program keeps every offset true.
        let blanks = self.text[..start].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        let text = blanks.collect::<String>() + &self.text[start..];
        let ir = dialect.parse(&text).map_err(|error| self.error(error.offset, &error.message))?;
        Ok((dialect, ir))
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

/// Bytes as text, without a byte order mark, carriage returns and colour escapes. It is borrowed if nothing had to go.
pub(crate) fn clean(bytes: &[u8]) -> Cow<'_, str> {
    let mut text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.starts_with('\u{feff}') || memchr::memchr2(b'\r', 0x1b, bytes).is_some() {
        text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into();
        if text.contains('\x1b') {
            text = anstream::adapter::strip_str(&text).to_string().into();
        }
    }
    text
}

fn visible_line(part: Option<&str>) -> String {
    visible(&part.unwrap_or_default().replace('\t', "    ")).into_owned()
}
