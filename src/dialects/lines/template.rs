//! A line as it is stored: its text, with a hole for each name, in spans that say how each part counts.

use super::cut::{is_word_byte, line_end, string_end, word_end};

/// Stands for a child: a name that the line defines or uses. Holes are only ever in [`Span::Code`].
pub(crate) const HOLE: char = '\u{f}';

/// How a part of a line counts. In a template, each span starts with this byte, and the first is code without it.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Span {
    /// It is shown, and is part of the meaning.
    Code = 0x10,
    /// It is shown, and means nothing.
    Name,
    /// It is shown with the details, and means nothing.
    Detail,
    /// A detail that may say where the code came from.
    Location,
    /// It is shown in place of the details.
    Folded,
    /// It is part of the meaning, and never shown.
    Meant,
    /// A detail such as `!7`, whose definition the text does not hold, or not yet.
    Reference,
    /// A reference without a definition that a definition of this line's holds. It is never shown.
    Undefined,
    /// The inlining stack that a location stands for. It is never shown.
    Stack,
}

impl Span {
    const ALL: [Span; 9] = [
        Span::Code,
        Span::Name,
        Span::Detail,
        Span::Location,
        Span::Folded,
        Span::Meant,
        Span::Reference,
        Span::Undefined,
        Span::Stack,
    ];

    #[inline]
    fn started_by(byte: u8) -> Option<Span> {
        let index = byte.wrapping_sub(Span::Code as u8);
        Span::ALL.get(usize::from(index)).copied()
    }

    #[inline]
    pub(super) fn is_shown(self, details: bool) -> bool {
        match self {
            Span::Code | Span::Name => true,
            Span::Detail | Span::Location | Span::Reference => details,
            Span::Folded => !details,
            Span::Meant | Span::Undefined | Span::Stack => false,
        }
    }

    /// Adds text of this kind to a template. What follows it is code.
    #[inline]
    pub(super) fn push(self, template: &mut String, text: &str) {
        if self == Span::Code {
            return template.push_str(text);
        }
        template.push(self as u8 as char);
        template.push_str(text);
        template.push(Span::Code as u8 as char);
    }
}

/// The first byte of an input that a template would take for its own markup.
pub(super) fn first_reserved(text: &str) -> Option<usize> {
    let is_reserved = |byte: u8| (HOLE as u8..=Span::Stack as u8).contains(&byte);
    // A search that cannot stop early is vectorised, and nearly every text has none.
    text.bytes()
        .fold(false, |found, byte| found | is_reserved(byte))
        .then(|| text.bytes().position(is_reserved))?
}

/// The spans of a template, or of a part of one that starts at a hole.
#[inline]
pub(super) fn spans(mut template: &str) -> impl Iterator<Item = (Span, &str)> {
    std::iter::from_fn(move || {
        let (span, start) = Span::started_by(*template.as_bytes().first()?)
            .map_or((Span::Code, 0), |span| (span, 1));
        let length = template.as_bytes()[start..]
            .iter()
            .position(|&byte| Span::started_by(byte).is_some());
        let (text, rest) = template.split_at(length.map_or(template.len(), |at| start + at));
        template = rest;
        Some((span, &text[start..]))
    })
}

/// What a template means, built a span at a time.
pub(super) struct Meaning {
    spacing: Spacing,
    pub text: String,
    after_blank: bool,
}

impl Meaning {
    pub fn new(spacing: Spacing) -> Meaning {
        Meaning {
            spacing,
            text: String::new(),
            after_blank: false,
        }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.after_blank = false;
    }

    pub fn push(&mut self, code: &str) {
        let (bytes, mut at, mut copied) = (code.as_bytes(), 0, 0);
        let mut last = self.text.as_bytes().last().copied();
        // Text is copied in runs, since most of a compiler's blanks are just those that are wanted.
        let mut blanks_start = 0;
        while let Some(&byte) = bytes.get(at) {
            if byte.is_ascii_whitespace() {
                (self.after_blank, at) = (true, at + 1);
                continue;
            }
            let wanted = match last {
                Some(last)
                    if last != b'\n' && self.spacing.separates(last, byte, self.after_blank) =>
                {
                    " "
                }
                _ => "",
            };
            // Comparing the slices would call memcmp, which is slow on an empty literal.
            if !bytes[blanks_start..at].iter().eq(wanted.as_bytes()) {
                self.text.push_str(&code[copied..blanks_start]);
                self.text.push_str(wanted);
                copied = at;
            }
            at = match byte {
                b'"' => string_end(code, at),
                // A comment that counts, on the line above.
                b';' if last.is_none() => code.len().min(line_end(code, at) + 1),
                _ if is_word_byte(byte) => word_end(code, at),
                _ => at + 1,
            };
            (last, blanks_start, self.after_blank) = (Some(bytes[at - 1]), at, false);
        }
        self.text.push_str(&code[copied..blanks_start]);
    }
}

/// Where a meaning has blanks. For IRs that people write, that depends on the tokens alone, so that layout does not
/// count. It is near to how the compiler prints them, so that a meaning reads as code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spacing {
    /// One for each run of blanks.
    AsWritten,
    Llvm,
    Mlir,
}

impl Spacing {
    /// Whether there is a blank between two tokens, given their facing bytes.
    #[inline]
    fn separates(self, left: u8, right: u8, were_apart: bool) -> bool {
        let is_wordy = |byte| is_word_byte(byte) || byte == HOLE as u8 || byte == b'"';
        match (self, left, right) {
            (Spacing::AsWritten, ..) => were_apart,
            (_, b'(' | b'[' | b'{' | b'<' | b'!' | b'#' | b'%' | b'@' | b'-', _) => false,
            (_, _, b')' | b']' | b'}' | b'>' | b',' | b'*') => false,
            (_, b',' | b'=' | b':', _) | (_, _, b'=' | b'@') => true,
            (Spacing::Llvm, _, b'(' | b':') | (Spacing::Mlir, _, b'[' | b'<') => false,
            (Spacing::Mlir, _, b'(') => left == b'>',
            (Spacing::Mlir, b'?', _) | (Spacing::Mlir, _, b'?') => false,
            _ => were_apart || !is_wordy(left) || !(is_word_byte(right) || right == b'"'),
        }
    }
}
