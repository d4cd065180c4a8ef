//! What saving and pasting put in and around a compiler's text.

use std::borrow::Cow;
use std::ops::Range;

/// How far from either end of a text its wrapping is looked for.
const REACH: usize = 32 << 10;
const FENCE: &str = "```";
const NO_BREAK_SPACE: char = '\u{a0}';

/// Bytes as text, without a byte order mark, carriage returns, colour escapes and the no-break spaces of web pages. It
/// is borrowed if nothing had to go.
pub(crate) fn clean(bytes: &[u8]) -> Cow<'_, str> {
    let mut text =
        str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if text.starts_with('\u{feff}')
        || memchr::memchr3(b'\r', 0x1b, NO_BREAK_SPACE as u8, bytes).is_some()
    {
        text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .into();
        if text.contains('\x1b') {
            text = anstream::adapter::strip_str(&text).to_string().into();
        }
        if text.contains(NO_BREAK_SPACE) {
            text = with_plain_spaces(&text).into();
        }
    }
    text
}

/// A no-break space in a string is meant.
fn with_plain_spaces(text: &str) -> String {
    let (mut is_quoted, mut is_escaped) = (false, false);
    let plain = |c| {
        is_quoted = c != '\n' && is_quoted != (c == '"' && !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        if c == NO_BREAK_SPACE && !is_quoted {
            ' '
        } else {
            c
        }
    };
    text.chars().map(plain).collect()
}

/// The lines near the top of a text, each with its offset.
pub(crate) fn first_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    lines_from(text, 0).take_while(|&(offset, _)| offset < REACH)
}

fn lines_from(text: &str, start: usize) -> impl Iterator<Item = (usize, &str)> {
    text[start..]
        .split_inclusive('\n')
        .scan(start, |end, line| {
            *end += line.len();
            Some((*end - line.len(), line))
        })
}

/// How much of a line is a build server's time stamp, Docker's step and time, or the number that `cat -n` gives it.
fn stamp(line: &str) -> usize {
    let is_number = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    let mut words = line.split([' ', '\n']);
    let (first, second) = (
        words.next().unwrap_or_default(),
        words.next().unwrap_or_default(),
    );
    let length = match first.trim_matches(['[', ']']).as_bytes() {
        [b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', .., b'Z'] => first.len(),
        [b'0'..=b'2', _, b':', _, _, b':', _, b'0'..=b'9'] => first.len(),
        [b'#', ..] if first.strip_prefix('#').is_some_and(is_number) && is_number(second) => {
            first.len() + 1 + second.len()
        }
        _ => {
            return line
                .split_once('\t')
                .filter(|(number, _)| is_number(number.trim_start()))
                .map_or(0, |(number, _)| number.len() + 1);
        }
    };
    length + usize::from(line[length..].starts_with(' '))
}

/// How much of a line is a stamp, quote marks and indentation.
fn margin(line: &str) -> usize {
    line.len()
        - line[stamp(line)..]
            .trim_start_matches([' ', '\t', '>'])
            .len()
}

/// What stands before the first banner of a log.
pub(crate) fn banner_margin(text: &str, is_banner: impl Fn(&str) -> bool) -> Option<&str> {
    let mut lines = first_lines(text).map(|(_, line)| line.split_at(margin(line)));
    lines
        .find(|(_, rest)| is_banner(rest.trim_end()))
        .map(|(margin, _)| margin)
}

/// The text without margins like this one. Stamps differ in length.
pub(crate) fn without_margin(text: &str, model: &str) -> String {
    let width = model.len() - stamp(model);
    text.split_inclusive('\n')
        .map(|line| &line[margin(line).min(stamp(line) + width)..])
        .collect()
}

/// The text with blanks for stamps and quote marks, if it starts with one or most lines have one. Columns stay as they are.
pub(crate) fn unquoted(text: String) -> String {
    let stamped = first_lines(&text)
        .filter(|(_, line)| stamp(line) > 0)
        .count();
    if margin(text.trim_start()) == 0 && 2 * stamped <= first_lines(&text).count() {
        return text;
    }
    text.split_inclusive('\n')
        .map(|line| blanked(line, margin(line)..line.len()))
        .collect()
}

/// A part of a text, below blanks that keep every offset true.
pub(crate) fn blanked(text: &str, part: Range<usize>) -> String {
    let blanks = text[..part.start]
        .bytes()
        .map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    blanks.collect::<String>() + &text[part]
}

/// Where something else seems to follow what starts at `start`: a closing fence, a prompt, a status or a diagnostic.
pub(crate) fn trailer(text: &str, start: usize) -> Option<usize> {
    let is_fenced = text[..start]
        .lines()
        .any(|line| line.trim_start().starts_with(FENCE));
    let far = if is_fenced {
        start
    } else {
        text.ceil_char_boundary(text.len().saturating_sub(REACH))
            .max(start)
    };
    let is_docker = |line: &str| {
        line.starts_with('#') && matches!(line.split(' ').nth(1), Some("DONE" | "ERROR:"))
    };
    let is_foreign = |line: &str| {
        line.starts_with(FENCE) || is_docker(line) || is_prompt(line) || is_diagnostic(line)
    };
    lines_from(text, far)
        .skip(1)
        .find(|(_, line)| is_foreign(line.trim()))
        .map(|(offset, _)| offset)
}

/// The start of the line that holds `offset`, if nothing from there on looks like code.
pub(crate) fn prose_from(text: &str, offset: usize) -> Option<usize> {
    let start = text[..text.floor_char_boundary(offset)].rfind('\n')? + 1;
    let is_code = |line: &str| {
        line.starts_with(['(', '%'])
            || line.ends_with([')', '}'])
            || line.matches(['(', '{', '[']).count() != line.matches([')', '}', ']']).count()
            || [" @", " : ", " = "].iter().any(|sign| line.contains(sign))
    };
    // An item that is cut short may have only its keyword left.
    let keyword = text[start..].split_whitespace().next();
    let is_item = text[..start]
        .lines()
        .any(|line| line.split_whitespace().next() == keyword);
    (!is_item && !text[start..].lines().any(|line| is_code(line.trim()))).then_some(start)
}

/// The end of the last line that holds JSON, or a part of it.
pub(crate) fn events_end(text: &str) -> usize {
    let is_json = |line: &str| {
        line.trim_start().starts_with(['{', '[', '"']) || line.trim_end().ends_with('}')
    };
    lines_from(text, 0)
        .filter(|(_, line)| is_json(line))
        .last()
        .map_or(text.len(), |(start, line)| start + line.len())
}

/// `$`, `me@host:~$`, `[me@host src]#` and `(venv) me@host src %`, with or without a command.
fn is_prompt(line: &str) -> bool {
    let environment = line
        .strip_prefix('(')
        .and_then(|rest| rest.split_once(") "));
    let line = environment
        .filter(|(name, _)| !name.contains(' '))
        .map_or(line, |(_, rest)| rest);
    let word = line.split(' ').next().unwrap_or_default();
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    let has_user = word
        .trim_start_matches('[')
        .split_once('@')
        .is_some_and(|(user, _)| is_name(user));
    matches!(word, "$" | "%" | "❯" | "➜") || (has_user && line.contains(['$', '%', '#', '>']))
}

/// `x.c:3:7: warning: ...`
fn is_diagnostic(line: &str) -> bool {
    let mut words = line.split(' ');
    words.next().is_some_and(|place| place.ends_with(':'))
        && matches!(
            words.next(),
            Some("warning:" | "error:" | "note:" | "remark:")
        )
}

/// The last line of the text above a program, if it closes brackets, and so ends code that was not recognised.
pub(crate) fn end_of_code(above: &str) -> Option<usize> {
    let above = above.trim_end();
    let line = above.rsplit('\n').next()?.trim_start();
    let closes = line.ends_with([')', '}'])
        && line.matches([')', '}']).count() > line.matches(['(', '{']).count();
    // Diagnostics quote the source after a bar.
    (closes && !line.contains(" | ") && !line.ends_with(":)")).then(|| above.len() - line.len())
}
