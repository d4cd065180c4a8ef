//! Finding words in the text of a statement, for the dialects' [`Semantics`](crate::ir::Semantics).

use std::ops::Range;

/// Whether a word is in a list of words with blanks between them.
pub(super) fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|known| known == word)
}

/// The words of a text. A string is one word, and `!` and `#` may start one.
pub(super) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let belongs = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-$@".contains(byte);
    let (bytes, mut done) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let starts = |byte: &u8| belongs(byte) || b"\"!#".contains(byte);
        let start = done + bytes[done..].iter().position(starts)?;
        let rest = &bytes[start + 1..];
        let length = if bytes[start] == b'"' {
            memchr::memchr(b'"', rest).map_or(rest.len(), |quote| quote + 1)
        } else {
            rest.iter().take_while(|byte| belongs(byte)).count()
        };
        done = start + 1 + length;
        Some(start..done)
    })
}

/// Just past the bracket that closes the one at `start`, or `start` if no bracket opens there.
pub(super) fn group_end(text: &str, start: usize) -> usize {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate().skip(start) {
        match byte {
            b'(' | b'[' | b'{' | b'<' => depth += 1,
            _ if depth == 0 => return start,
            b')' | b']' | b'}' | b'>' if depth == 1 => return at + 1,
            b')' | b']' | b'}' | b'>' => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

/// The flags of a text. `end` says where the flag ends that starts with a word, if one does.
pub(super) fn find_flags(
    text: &str,
    end: impl Fn(Range<usize>) -> Option<usize>,
) -> Vec<Range<usize>> {
    let mut flags: Vec<Range<usize>> = Vec::new();
    for word in words(text) {
        if flags.last().is_none_or(|last| last.end <= word.start) {
            flags.extend(end(word.clone()).map(|end| word.start..end));
        }
    }
    flags
}
