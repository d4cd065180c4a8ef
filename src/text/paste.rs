//! The marks that saving and pasting leave on a compiler's text. Only those that can mean nothing
//! else are taken off.

use anyhow::{Result, ensure};
use std::borrow::Cow;

const FENCE: &str = "```";

/// Bytes as text, without a byte order mark, carriage returns and colour escapes. It is borrowed if
/// nothing had to go.
pub(crate) fn clean(bytes: &[u8]) -> Cow<'_, str> {
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    if !text.starts_with('\u{feff}') && memchr::memchr2(b'\r', 0x1b, bytes).is_none() {
        return text;
    }
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.contains('\x1b') {
        anstream::adapter::strip_str(&text).to_string().into()
    } else {
        text.into()
    }
}

/// Refuses a text that would read as one long line.
pub(crate) fn refuse_carriage_returns(text: &str) -> Result<()> {
    ensure!(
        text.contains('\n') || !text.trim().contains('\r'),
        "its lines end in carriage returns alone"
    );
    Ok(())
}

/// Each line, with its break and its offset.
pub(crate) fn lines_at(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        Some((std::mem::replace(end, *end + line.len()), line))
    })
}

/// How much of a line is a build server's time stamp, or the number that `cat -n` gives it.
fn stamp(line: &str) -> usize {
    let word = line.split([' ', '\n']).next().unwrap_or_default();
    match word.trim_matches(['[', ']']).as_bytes() {
        [b'2', _, _, _, b'-', _, _, b'-', _, _, b'T', .., b'Z']
        | [b'0'..=b'2', _, b':', _, _, b':', _, b'0'..=b'9'] => word.len(),
        _ => match line.split_once('\t') {
            Some((number, _)) if number.trim_start().parse::<u32>().is_ok() => number.len() + 1,
            _ => 0,
        },
    }
}

/// The text without the margin that every line has, if there is one: a stamp, and then the same
/// blanks and quote marks. Each byte of it gives way to `filler`.
pub(crate) fn without_margin(text: &str, filler: &str) -> Option<String> {
    const MARKS: [char; 3] = [' ', '\t', '>'];
    let mut lines = text.lines().filter(|line| !line.trim_ascii().is_empty());
    let is_stamped = lines.all(|line| stamp(line) > 0);
    let unstamped = |line| if is_stamped { stamp(line) } else { 0 };
    let mut margin = None::<&str>;
    for line in text.lines().map(|line| &line[unstamped(line)..]) {
        let code = line.trim_start_matches(MARKS);
        if !code.is_empty() {
            let own = &line[..line.len() - code.len()];
            let shared = margin
                .unwrap_or(own)
                .bytes()
                .zip(own.bytes())
                .take_while(|(a, b)| a == b);
            margin = Some(&own[..shared.count()]);
        }
        if margin == Some("") && !is_stamped {
            return None;
        }
    }
    let width = margin?.len();
    let replaced = |line| {
        let width = unstamped(line) + width;
        filler.repeat(width) + line.get(width..).unwrap_or_default() + "\n"
    };
    Some(text.lines().map(replaced).collect())
}

/// Where the code that starts at `start` ends: at the close of a Markdown fence that opens above
/// it, or else with the text. The error is the offset of a second fence.
pub(crate) fn code_end(text: &str, start: usize) -> Result<usize, usize> {
    let is_fence = |&(_, line): &(usize, &str)| line.trim_start().starts_with(FENCE);
    if lines_at(&text[..start]).filter(is_fence).count() % 2 == 0 {
        return Ok(text.len());
    }
    let mut fences = lines_at(&text[start..])
        .filter(is_fence)
        .map(|(at, _)| start + at);
    let end = fences.next().unwrap_or(text.len());
    fences.next().map_or(Ok(end), Err)
}

/// The text from `start` on, below blanks that keep every offset true.
pub(crate) fn blank_above(text: &str, start: usize) -> Cow<'_, str> {
    if start == 0 {
        return text.into();
    }
    let blanks = text[..start]
        .bytes()
        .map(|byte| if byte == b'\n' { '\n' } else { ' ' });
    (blanks.collect::<String>() + &text[start..]).into()
}

/// The numbers of the first and the last line of a text that are neither blank nor a fence.
pub(crate) fn filled_lines(text: &str, first_number: usize) -> Option<(usize, usize)> {
    let lines = text.lines().map(str::trim).zip(first_number..);
    let mut filled = lines.filter(|(line, _)| !line.is_empty() && !line.starts_with(FENCE));
    let (_, first) = filled.next()?;
    Some((first, filled.last().map_or(first, |(_, last)| last)))
}

/// Where the first line starts with `...`, `[...]` or the like. After a comma or a parenthesis, that is a parameter.
pub(crate) fn first_ellipsis(text: &str) -> Option<usize> {
    let line_start = |at: usize| {
        let before = text[..at].strip_suffix(['[', '<']).unwrap_or(&text[..at]);
        let above = before.trim_end_matches([' ', '\t']).strip_suffix('\n')?;
        (!above.trim_end().ends_with([',', '('])).then_some(before.len())
    };
    let first = |mark| memchr::memmem::find_iter(text.as_bytes(), mark).find_map(line_start);
    ["...", "…"].into_iter().filter_map(first).min()
}
