//! Wording that many messages share.

use anyhow::{Result, bail};
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::borrow::{Borrow, Cow};
use std::io::{self, Write};

/// "1 step", "2 steps".
pub fn count(number: usize, noun: &str) -> String {
    let ending = if noun.ends_with('s') { "es" } else { "s" };
    format!("{number} {noun}{}", if number == 1 { "" } else { ending })
}

/// The message for a name that is not among the known ones, with a suggestion or the whole list.
pub fn unknown<'a>(what: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let mut seen = FxHashSet::default();
    let known: Vec<&str> = known
        .into_iter()
        .filter(|&known| seen.insert(known))
        .collect();
    match nearest(name, known.iter().copied()) {
        Some(meant) => format!("`{name}` is no {what}; did you mean `{meant}`?"),
        None if known.is_empty() => format!("`{name}` is no {what}; there are none"),
        None => format!("`{name}` is no {what}; there are {}", some_of(&known)),
    }
}

/// The known name that a name is most likely a slip for.
pub fn nearest<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = known.map(|candidate| (strsim::jaro_winkler(name, candidate), candidate));
    likeness
        .filter(|&(score, _)| score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, best)| best)
}

/// A list of names, cut short if it is long.
pub fn some_of(names: &[impl Borrow<str>]) -> String {
    const SHOWN: usize = 8;
    let list = names[..names.len().min(SHOWN)].join(", ");
    if names.len() > SHOWN {
        format!("{list} and {} more", names.len() - SHOWN)
    } else {
        list
    }
}

/// The function that a user means by any unambiguous part of its name. A whole name wins, then a whole first word,
/// then the end of a path.
pub fn pick_function<'a>(part: &str, names: impl IntoIterator<Item = &'a str>) -> Result<&'a str> {
    let part = part.trim_start_matches('@');
    let mut names: Vec<&str> = names.into_iter().filter(|name| !name.is_empty()).collect();
    names.sort_unstable();
    names.dedup();
    // Rust's `<grid::Grid>::scroll` is `Grid::scroll` to its author.
    let bare = |name: &str| name.replace(">::", "::");
    let ending = format!("::{part}");
    let tests: [&dyn Fn(&str) -> bool; 4] = [
        &|name| name == part,
        &|name| name.split(['/', '(', ' ']).next() == Some(part),
        &|name| bare(name).ends_with(&ending),
        &|name| name.contains(part) || bare(name).contains(part),
    ];
    for test in tests {
        match names
            .iter()
            .copied()
            .filter(|name| test(name))
            .collect::<Vec<_>>()
            .as_slice()
        {
            [] => {}
            [only] => return Ok(only),
            several => bail!("`{part}` could mean {}", some_of(several)),
        }
    }
    bail!(unknown("function here", part, names))
}

/// Users' text with its control characters, other than line breaks, written as escapes, so that it stays text.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::new();
    text.chars().for_each(|c| {
        if is_hidden(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    });
    Cow::Owned(shown)
}

/// Writes a value as a line of JSON. It also escapes the control characters that JSON would allow.
pub(crate) fn write_json(
    out: &mut (impl Write + ?Sized),
    value: &impl Serialize,
) -> io::Result<()> {
    let json = serde_json::to_string(value)?;
    let mut done = 0;
    for (at, hidden) in json.char_indices().filter(|&(_, c)| is_hidden(c)) {
        write!(out, "{}\\u{:04x}", &json[done..at], u32::from(hidden))?;
        done = at + hidden.len_utf8();
    }
    writeln!(out, "{}", &json[done..])
}

/// Whether a terminal would act on a character, or reorder the text around it.
fn is_hidden(c: char) -> bool {
    (c.is_control() && c != '\n') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Adds a value to lines of JSON in memory.
pub(crate) fn add_line(lines: &mut Vec<u8>, value: &impl Serialize) {
    write_json(lines, value).expect("plain data can be written to memory");
}

/// A name without its stamp, such as the `/86` of `f/86`, which changes from pass to pass.
pub(crate) fn without_stamp(name: &str) -> &str {
    match name.rsplit_once('/') {
        Some((stem, stamp)) if stamp.parse::<u64>().is_ok() => stem,
        _ => name,
    }
}
