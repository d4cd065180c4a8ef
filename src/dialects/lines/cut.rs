//! Cutting source text into a template and the names in it, and the pieces of lexing that the readers share.

use super::template::{HOLE, Span};
use std::borrow::Cow;
use std::ops::Range;

/// What a line does with a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role<'t> {
    Use,
    Definition,
    /// It may be assigned again. Its first assignment stands for its definition.
    Assignment,
    /// An operation's result, which that operation's own regions do not see.
    Result,
    /// An argument of the region that the line opens.
    Argument,
    /// An argument of the region that the line opens, unless it names a value that is in scope.
    ArgumentOrUse,
    /// A block of the function of this name, taken as a value.
    BlockAddress(&'t str),
}

/// A name in a line.
pub(crate) struct Name<'t> {
    pub spelling: Cow<'t, str>,
    pub offset: usize,
    pub role: Role<'t>,
}

/// A line that is being cut, from left to right. What lies between the cuts is code.
#[derive(Default)]
pub(crate) struct Cut<'t> {
    pub text: &'t str,
    /// What starts a comment that runs to the end of its line.
    comment: &'static str,
    pub(super) start: usize,
    done: usize,
    pub(super) template: String,
    pub names: Vec<Name<'t>>,
    /// Whether it has a reference or a location, which a definition further down may explain.
    pub(super) refers: bool,
    /// Where its strings have line breaks, and the escape for each.
    pub(super) escapes: Vec<(usize, &'static str)>,
}

impl<'t> Cut<'t> {
    pub fn new(text: &'t str, comment: &'static str) -> Self {
        Cut {
            text,
            comment,
            ..Cut::default()
        }
    }

    /// Starts a line at this offset.
    #[inline]
    pub fn start(&mut self, at: usize) {
        self.template.clear();
        self.names.clear();
        self.escapes.clear();
        (self.start, self.done, self.refers) = (at, at, false);
    }

    /// How far the line is indented, unless it follows other code.
    pub fn indentation(&self) -> Option<usize> {
        indentation(self.text, self.start)
    }

    /// Cuts out a name, and returns its end.
    #[inline]
    pub fn name(&mut self, range: Range<usize>, role: Role<'t>) -> usize {
        self.hole(range.start, self.text[range.clone()].into(), role);
        self.done = range.end;
        range.end
    }

    /// Adds a name that the text only implies.
    #[inline]
    pub fn hole(&mut self, offset: usize, spelling: Cow<'t, str>, role: Role<'t>) {
        self.keep(offset);
        self.template.push(HOLE);
        self.names.push(Name {
            spelling,
            offset,
            role,
        });
    }

    /// Cuts out text that is not plain code, and returns its end.
    #[inline]
    pub fn mark(&mut self, range: Range<usize>, span: Span) -> usize {
        self.keep(range.start);
        self.refers |= matches!(span, Span::Reference | Span::Location);
        span.push(&mut self.template, &self.text[self.done..range.end]);
        self.done = range.end;
        range.end
    }

    /// Cuts out the comment beside a line, and returns its end. It may hold a location, which needs no definitions.
    #[inline]
    pub fn trailing_comment(&mut self, range: Range<usize>) -> usize {
        let refers = self.refers;
        let end = self.mark(range, Span::Location);
        self.refers = refers;
        end
    }

    /// Cuts out a reference whose spelling is worth showing even without details, and returns its end.
    pub fn named_reference(&mut self, range: Range<usize>) -> usize {
        self.mark(range.clone(), Span::Reference);
        self.insert(range.end, Span::Folded, &self.text[range.clone()]);
        range.end
    }

    /// Adds text that the source does not have at this offset.
    pub fn insert(&mut self, at: usize, span: Span, text: &str) {
        self.keep(at);
        span.push(&mut self.template, text);
    }

    /// Takes a string, with an escape for each line break in it, since printing would indent what follows one.
    pub fn string(&mut self, range: Range<usize>, escape: &'static str) -> usize {
        for at in memchr::memchr_iter(b'\n', &self.text.as_bytes()[range.clone()]) {
            self.insert(range.start + at, Span::Code, escape);
            self.escapes.push((range.start + at, escape));
            self.done += 1;
        }
        range.end
    }

    /// Where the first token from `at` on starts, past blanks and comments.
    #[inline(always)]
    pub fn next_token(&self, at: usize) -> usize {
        let starts_token = |byte: u8| byte > b' ' && byte != b';' && byte != b'/';
        match self.text.as_bytes()[at..] {
            [byte, ..] if starts_token(byte) => at,
            [b' ', byte, ..] if starts_token(byte) => at + 1,
            _ => self.distant_token(at),
        }
    }

    fn distant_token(&self, mut at: usize) -> usize {
        loop {
            at = run_end(self.text, at, |byte| byte.is_ascii_whitespace());
            match self.comment_end(at) {
                Some(end) => at = end,
                None => return at,
            }
        }
    }

    /// The end of the comment that starts here, if one does.
    #[inline(always)]
    pub(super) fn comment_end(&self, at: usize) -> Option<usize> {
        if !matches!(self.text.as_bytes().get(at), Some(b';' | b'/')) {
            return None;
        }
        self.any_comment_end(at)
    }

    fn any_comment_end(&self, at: usize) -> Option<usize> {
        let rest = &self.text[at..];
        if rest.starts_with(self.comment) {
            Some(line_end(self.text, at))
        } else {
            let length = rest.strip_prefix("/*")?.find("*/");
            Some(length.map_or(self.text.len(), |length| at + length + "/**/".len()))
        }
    }

    /// Takes the blanks and comments between two tokens of the line. Its own line breaks stay, less its indentation.
    #[inline(always)]
    pub fn gap(&mut self, range: Range<usize>) {
        if !matches!(&self.text.as_bytes()[range.clone()], b"" | b" ") {
            self.wide_gap(range);
        }
    }

    fn wide_gap(&mut self, Range { start: mut at, end }: Range<usize>) {
        while at < end {
            at = match (self.comment_end(at), self.text.as_bytes()[at]) {
                (Some(end), _) => self.mark(at..end, Span::Detail),
                (_, b'\r') if self.text[at..].starts_with("\r\n") => {
                    self.keep(at);
                    self.done += 1;
                    at + 1
                }
                (_, b'\n') => {
                    self.keep(at + 1);
                    let blanks = run_end(self.text, at + 1, is_blank) - (at + 1);
                    self.done += blanks.min(self.indentation().unwrap_or(0));
                    self.done
                }
                _ => at + 1,
            };
        }
    }

    /// Ends the line after the token that ends here, and takes the comment beside that. Returns where it stops.
    #[inline]
    pub(super) fn finish(&mut self, end: usize) -> usize {
        self.keep(end);
        match self.comment_end(run_end(self.text, end, is_blank)) {
            Some(stop) => self.trailing_comment(end..self.text[..stop].trim_ascii_end().len()),
            None => end,
        }
    }

    #[inline(always)]
    fn keep(&mut self, end: usize) {
        if end > self.done {
            self.template.push_str(&self.text[self.done..end]);
            self.done = end;
        }
    }
}

/// The next byte from `from` on that `wanted` accepts, outside strings.
#[inline]
pub(crate) fn find(
    text: &str,
    mut from: usize,
    wanted: impl Fn(u8) -> bool,
) -> Option<(usize, u8)> {
    let bytes = text.as_bytes();
    loop {
        from += bytes
            .get(from..)?
            .iter()
            .position(|&byte| byte == b'"' || wanted(byte))?;
        if bytes[from] != b'"' {
            return Some((from, bytes[from]));
        }
        from = string_end(text, from);
    }
}

/// Just past the quote that closes the string that opens at `start`, or the end of the text.
pub(crate) fn string_end(text: &str, start: usize) -> usize {
    let (bytes, mut at) = (text.as_bytes(), start + 1);
    while let Some(length) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        if bytes[at + length] == b'"' {
            return at + length + 1;
        }
        at += length + 2;
    }
    text.len()
}

/// Just past the parenthesis that closes the one at `start`.
pub(crate) fn parenthesis_end(text: &str, start: usize) -> Option<usize> {
    let (mut depth, mut from) = (0_usize, start);
    loop {
        let (at, byte) = find(text, from, |byte| matches!(byte, b'(' | b')'))?;
        depth = if byte == b'(' {
            depth + 1
        } else {
            depth.checked_sub(1)?
        };
        from = at + 1;
        if depth == 0 {
            return Some(from);
        }
    }
}

/// The end of the line that holds `at`, before its line break.
#[inline]
pub(crate) fn line_end(text: &str, at: usize) -> usize {
    memchr::memchr(b'\n', &text.as_bytes()[at..]).map_or(text.len(), |length| at + length)
}

/// How far the token at `at` is indented, if it is the first of its line.
pub(crate) fn indentation(text: &str, at: usize) -> Option<usize> {
    let before = &text.as_bytes()[..at];
    let blanks = before
        .iter()
        .rev()
        .take_while(|&&byte| is_blank(byte))
        .count();
    (blanks == at || before[at - blanks - 1] == b'\n').then_some(blanks)
}

/// The end of the run of bytes from `start` that `belongs` accepts.
#[inline(always)]
pub(crate) fn run_end(text: &str, start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let (bytes, mut at) = (text.as_bytes(), start);
    while at < bytes.len() && belongs(bytes[at]) {
        at += 1;
    }
    at
}

#[inline]
pub(crate) fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

#[inline]
pub(crate) fn digits_end(text: &str, start: usize) -> usize {
    run_end(text, start, |byte| byte.is_ascii_digit())
}

/// For each byte, whether it is a letter, a digit, not ASCII, or one of `others`.
const fn byte_set(others: &[u8]) -> [bool; 256] {
    let (mut set, mut at) = ([false; 256], 0);
    while at < 256 {
        set[at] = at >= 0x80 || (at as u8).is_ascii_alphanumeric();
        at += 1;
    }
    at = 0;
    while at < others.len() {
        set[others[at] as usize] = true;
        at += 1;
    }
    set
}

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    static WORD: [bool; 256] = byte_set(b"_.$");
    WORD[usize::from(byte)]
}

/// A prime marks a name that would clash with another in a state between two dumps.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    static NAME: [bool; 256] = byte_set(b"_.$-'");
    NAME[usize::from(byte)]
}

#[inline]
pub(crate) fn word_end(text: &str, start: usize) -> usize {
    run_end(text, start, is_word_byte)
}

/// The end of the name after a sigil, which may be quoted.
#[inline]
pub(crate) fn name_end(text: &str, start: usize) -> usize {
    match text.as_bytes().get(start) {
        Some(b'"') => string_end(text, start),
        _ => run_end(text, start, is_name_byte),
    }
}

/// A symbol's name as its source spells it, without quotes and escapes such as `\C3\B6`.
pub(crate) fn unescape(name: &str) -> Cow<'_, str> {
    let unquoted = name
        .strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'));
    let name = unquoted.unwrap_or(name);
    if !name.contains('\\') {
        return name.into();
    }
    let (mut bytes, mut rest) = (Vec::new(), name);
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let hex = escaped
            .get(..2)
            .and_then(|hex| u8::from_str_radix(hex, 16).ok());
        let (byte, length) = match (hex, escaped.as_bytes().first()) {
            (Some(byte), _) => (byte, 2),
            (None, Some(&byte @ (b'\\' | b'"'))) => (byte, 1),
            _ => (b'\\', 0),
        };
        bytes.extend(plain.bytes().chain([byte]));
        rest = &escaped[length..];
    }
    bytes.extend(rest.bytes());
    // Names that are not UTF-8 keep their escapes, and so stay distinct.
    String::from_utf8(bytes).map_or(name.into(), Cow::Owned)
}
