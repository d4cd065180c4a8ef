//! An IR file's text, and errors that point into it.

use super::paste::clean;
use super::words::visible;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anyhow::{Error, anyhow};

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
        Source {
            name: name.to_owned(),
            text: clean(text.as_bytes()).into_owned(),
        }
    }

    /// The line and column of a byte, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let before = &self.text[..self.text.floor_char_boundary(offset)];
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        (
            line,
            before
                .rsplit('\n')
                .next()
                .unwrap_or_default()
                .chars()
                .count()
                + 1,
        )
    }

    /// An error with the file, line and column, above the line itself.
    pub fn error(&self, offset: usize, message: &str) -> Error {
        let offset = self.text.floor_char_boundary(offset);
        let (line, column) = self.position(offset);
        let before = visible_line(self.text[..offset].rsplit('\n').next());
        let after = visible_line(self.text[offset..].split('\n').next());
        let word = after
            .split_whitespace()
            .next()
            .filter(|word| after.starts_with(word))
            .map_or(0, str::len);
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + word);
        let snippet = Snippet::source(before + &after)
            .line_start(line)
            .fold(false)
            .annotation(mark);
        let excerpt = Renderer::plain()
            .term_width(100)
            .render(&[Level::ERROR.primary_title("").element(snippet)]);
        let excerpt = excerpt
            .split_once('\n')
            .map_or("", |(_title, excerpt)| excerpt);
        anyhow!("{}:{line}:{column}: {message}\n{excerpt}", self.name)
    }
}

pub(crate) fn visible_line(part: Option<&str>) -> String {
    visible(&part.unwrap_or_default().replace('\t', "    ")).into_owned()
}
