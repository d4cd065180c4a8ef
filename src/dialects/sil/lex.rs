//! Tokens and brackets in the text that nodes keep: templates, types and declarations.

use std::iter::from_fn;

/// The sort of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    /// White space.
    Blank,
    /// `// ..` or `/* .. */`
    Comment,
    /// A keyword or a name.
    Word,
    /// An integer or the bits of a float.
    Number,
    /// Text in quotes, with them.
    String,
    /// `@name`
    Symbol,
    /// `#Type.name!kind`
    Member,
    /// `[word]`
    Attribute,
    /// `->`, or any other single character.
    Mark,
}

#[inline]
pub(super) fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'`' || !byte.is_ascii()
}

/// Where the string that opens at `start` ends.
fn string_end(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while at < bytes.len() && !matches!(bytes[at], b'"' | b'\n') {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

/// The tokens of a text, which together are all of it.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = (Lexeme, &str)> + Clone {
    from_fn(move || {
        let bytes = text.as_bytes();
        let run = |from: usize, within: fn(u8) -> bool| {
            from + bytes[from..].iter().take_while(|&&b| within(b)).count()
        };
        let (lexeme, end) = match (*bytes.first()?, bytes.get(1)) {
            (b'"', _) => (Lexeme::String, string_end(bytes, 0)),
            (b'/', Some(b'/')) => (Lexeme::Comment, run(2, |b| b != b'\n')),
            (b'/', Some(b'*')) => (
                Lexeme::Comment,
                text[2..].find("*/").map_or(text.len(), |at| at + 4),
            ),
            (b'-', Some(b'>')) => (Lexeme::Mark, 2),
            (b'0'..=b'9', _) | (b'-', Some(b'0'..=b'9')) => (Lexeme::Number, run(1, is_letter)),
            (b'@', _) => (
                Lexeme::Symbol,
                run(1, |b| is_letter(b) || b == b'$' || b == b'.'),
            ),
            (b'#', _) => (
                Lexeme::Member,
                run(1, |b| is_letter(b) || b"$.!".contains(&b)),
            ),
            (b'[', _) => match run(1, |b| b.is_ascii_lowercase() || b == b'_') {
                end if bytes.get(end) == Some(&b']') => (Lexeme::Attribute, end + 1),
                _ => (Lexeme::Mark, 1),
            },
            (byte, _) if byte.is_ascii_whitespace() => {
                (Lexeme::Blank, run(1, |b| b.is_ascii_whitespace()))
            }
            (byte, _) if is_letter(byte) => (Lexeme::Word, run(1, is_letter)),
            _ => (Lexeme::Mark, 1),
        };
        let token;
        (token, text) = text.split_at(end);
        Some((lexeme, token))
    })
}

/// The text on one line: each run of blanks and comments becomes one blank.
pub(super) fn squeeze(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for (lexeme, token) in tokens(text) {
        match lexeme {
            Lexeme::Blank | Lexeme::Comment if line.is_empty() || line.ends_with(' ') => {}
            Lexeme::Blank | Lexeme::Comment => line.push(' '),
            _ => line.push_str(token),
        }
    }
    line.truncate(line.trim_end().len());
    line
}

/// The offset and the depth in brackets of each wanted byte outside strings. A bracket has the depth of what is around
/// it.
pub(super) fn depths(
    text: &str,
    is_wanted: impl Fn(u8) -> bool + Clone,
) -> impl Iterator<Item = (usize, u8, isize)> + Clone {
    let (bytes, mut next, mut depth) = (text.as_bytes(), 0, 0);
    from_fn(move || {
        loop {
            let at = next
                + bytes[next..]
                    .iter()
                    .position(|&byte| NESTS[usize::from(byte)] || is_wanted(byte))?;
            let (byte, mut around) = (bytes[at], depth);
            next = at + 1;
            match byte {
                b'"' => next = string_end(bytes, at),
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b'>' if bytes[..at].ends_with(b"-") => {}
                b')' | b']' | b'}' | b'>' => (depth, around) = (depth - 1, depth - 1),
                _ => {}
            }
            if is_wanted(byte) {
                return Some((at, byte, around));
            }
        }
    })
}

/// By byte, whether it is a bracket or a quote. Most bytes of a type are skipped after one look at this.
static NESTS: [bool; 256] = {
    let (mut nests, mut marks) = ([false; 256], b"()[]{}<>\"".as_slice());
    while let [mark, rest @ ..] = marks {
        (nests[*mark as usize], marks) = (true, rest);
    }
    nests
};

/// The offsets of a byte outside brackets and strings.
pub(super) fn outermost(text: &str, wanted: u8) -> impl Iterator<Item = usize> + Clone {
    depths(text, move |byte| byte == wanted)
        .filter(|&(.., depth)| depth <= 0)
        .map(|(at, ..)| at)
}

/// Where a pattern first occurs outside brackets and strings.
pub(super) fn find(text: &str, pattern: &str) -> Option<usize> {
    outermost(text, pattern.as_bytes()[0]).find(|&at| text[at..].starts_with(pattern))
}

/// The text before and after that place, trimmed.
pub(super) fn split_once<'a>(text: &'a str, pattern: &str) -> Option<(&'a str, &'a str)> {
    find(text, pattern).map(|at| (text[..at].trim(), text[at + pattern.len()..].trim()))
}

/// The trimmed parts between separators that are outside brackets and strings. An empty text has none.
pub(super) fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> + Clone {
    let ends = outermost(text, separator).chain([text.len()]);
    let parts = ends.scan(0, |start, end| {
        Some(text[std::mem::replace(start, end + 1)..end].trim())
    });
    parts.filter(|part| !part.is_empty())
}

/// What is inside the brackets with which a text starts, and the trimmed text after them.
pub(super) fn group(text: &str, opener: char) -> Option<(&str, &str)> {
    let mut closers = depths(text.starts_with(opener).then_some(text)?, |byte| {
        matches!(byte, b')' | b']' | b'}' | b'>')
    });
    let (end, ..) = closers.find(|&(.., depth)| depth == 0)?;
    Some((&text[1..end], text[end + 1..].trim_start()))
}

/// The word with which a text starts, and the rest.
pub(super) fn word(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(|&byte| is_letter(byte)).count())
}

/// The stretches of a template between its holes.
pub(super) fn segments(template: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(template);
    from_fn(move || {
        let (text, mut at) = (rest.take()?, 0);
        while let Some(found) =
            memchr::memchr2(b'%', b'"', &text.as_bytes()[at..]).map(|offset| at + offset)
        {
            at = match text.as_bytes()[found..] {
                [b'"', ..] => string_end(text.as_bytes(), found),
                // A key path numbers its operands as `%$0`.
                [b'%', b'$', b'0'..=b'9', ..] => found + 1,
                _ => {
                    rest = Some(&text[found + 1..]);
                    return Some(&text[..found]);
                }
            };
        }
        Some(text)
    })
}

/// The types that a template spells with a `$`, outside brackets.
pub(super) fn types(template: &str) -> impl Iterator<Item = &str> {
    let is_sigil = |at: usize| at == 0 || matches!(template.as_bytes()[at - 1], b' ' | b':' | b',');
    outermost(template, b'$')
        .filter(move |&at| is_sigil(at))
        .map(|at| {
            let rest = &template[at + 1..];
            let ends = |&(at, byte, depth): &(usize, u8, isize)| {
                depth <= 0
                    && (byte != b' '
                        || [" in ", " to "]
                            .iter()
                            .any(|word| rest[at..].starts_with(word)))
            };
            let end = depths(rest, |byte| matches!(byte, b',' | b'%' | b':' | b' ')).find(ends);
            rest[..end.map_or(rest.len(), |(at, ..)| at)].trim()
        })
}

/// The type that a call or a `function_ref` gives its callee.
pub(super) fn callee_type(template: &str) -> Option<&str> {
    // Long generic arguments may come before it.
    let start = memchr::memchr_iter(b'$', template.as_bytes())
        .rev()
        .find(|&at| template[..at].ends_with(": "));
    types(&template[start.unwrap_or(0)..]).last()
}

/// What a call has between `<` and `>` after its callee.
pub(super) fn generic_arguments(template: &str) -> &str {
    let after_callee = segments(template).nth(1).unwrap_or_default();
    group(after_callee.trim_start(), '<').map_or("", |(inside, _)| inside)
}

/// The fields and cases that a template names, such as `#E.c!enumelt`.
pub(super) fn members(template: &str) -> impl Iterator<Item = &str> + Clone {
    tokens(template)
        .filter(|token| token.0 == Lexeme::Member)
        .map(|token| token.1)
}

/// The identifiers of the opened archetypes that a text names.
pub(super) fn archetypes(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'@', text.as_bytes()).filter_map(|at| {
        let rest = text[at..]
            .strip_prefix("@opened(\"")
            .or_else(|| text[at..].strip_prefix("@pack_element(\""))?;
        rest.split_once('"').map(|(identifier, _)| identifier)
    })
}
