//! Cutting a line into what it means, what it only shows, and the names in it.

use std::ops::Range;

/// Stands in a template for a child.
pub(crate) const HOLE: char = '\u{1}';

/// A name in a line.
#[derive(Clone, Copy)]
pub(crate) struct Name<'t> {
    pub spelling: &'t str,
    pub defines: bool,
}

/// A line under the knife. Cuts go from left to right, and what lies between them is plain text.
#[derive(Default)]
pub(crate) struct Cut<'t> {
    pub line: &'t str,
    done: usize,
    pub meant: String,
    pub shown: String,
    pub names: Vec<Name<'t>>,
}

impl<'t> Cut<'t> {
    pub fn start(&mut self, line: &'t str) {
        (self.line, self.done) = (line, 0);
    }

    /// The next byte from `from` on that `wanted` accepts, outside strings.
    #[inline]
    pub fn find(&self, mut from: usize, wanted: impl Fn(u8) -> bool) -> Option<(usize, u8)> {
        let bytes = self.line.as_bytes();
        loop {
            from += bytes
                .get(from..)?
                .iter()
                .position(|&byte| byte == b'"' || wanted(byte))?;
            if bytes[from] != b'"' {
                return Some((from, bytes[from]));
            }
            from = string_end(self.line, from);
        }
    }

    /// Cuts out a name, and returns its end.
    #[inline]
    pub fn name(&mut self, range: Range<usize>, defines: bool) -> usize {
        self.keep(range.start);
        self.meant.push(HOLE);
        self.shown.push(HOLE);
        self.names.push(Name {
            spelling: &self.line[range.clone()],
            defines,
        });
        self.done = range.end;
        range.end
    }

    /// Cuts out text that means nothing, and returns its end.
    #[inline]
    pub fn aside(&mut self, range: Range<usize>) -> usize {
        self.keep(range.start);
        self.shown.push_str(&self.line[self.done..range.end]);
        self.done = range.end;
        range.end
    }

    /// Cuts out the rest of the line, with the blanks before it.
    pub fn comment(&mut self, start: usize) -> usize {
        self.aside(self.line[..start].trim_ascii_end().len()..self.line.len())
    }

    pub fn finish(&mut self) {
        self.keep(self.line.len());
    }

    pub fn clear(&mut self) {
        self.meant.clear();
        self.shown.clear();
        self.names.clear();
    }

    #[inline]
    fn keep(&mut self, end: usize) {
        if let Some(text) = self.line.get(self.done..end) {
            self.meant.push_str(text);
            self.shown.push_str(text);
            self.done = end;
        }
    }
}

/// Just past the quote that closes the string that opens at `start`, or the end of the text.
pub(crate) fn string_end(text: &str, start: usize) -> usize {
    let mut escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes()
        .skip(start + 1)
        .position(closes)
        .map_or(text.len(), |length| start + length + 2)
}

/// The end of the run of bytes from `start` that `belongs` accepts.
#[inline]
pub(crate) fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start
        + text.as_bytes()[start..]
            .iter()
            .take_while(|&&byte| belongs(byte))
            .count()
}

#[inline]
pub(crate) fn digits_end(text: &str, start: usize) -> usize {
    run_end(text, start, |byte| byte.is_ascii_digit())
}

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

#[inline]
pub(crate) fn word_end(text: &str, start: usize) -> usize {
    run_end(text, start, is_word_byte)
}

/// The end of the name after a sigil, which may be quoted. A prime marks a name that irstep had to make up.
#[inline]
pub(crate) fn name_end(text: &str, start: usize) -> usize {
    match text.as_bytes().get(start) {
        Some(b'"') => string_end(text, start),
        _ => run_end(text, start, |byte| {
            is_word_byte(byte) || byte == b'-' || byte == b'\''
        }),
    }
}
