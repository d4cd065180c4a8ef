//! The names in a FileCheck pattern: its variables, and the IR's own names where it spells them out.

use crate::dialects::lines::template::HOLE;
use std::ops::Range;

/// A variable, or a word that may be a name.
pub(super) struct Name<'t> {
    /// All of it in the pattern, with its brackets.
    pub range: Range<usize>,
    pub text: &'t str,
    /// Whether it is one of FileCheck's variables.
    pub is_variable: bool,
    /// What a variable matches, where it is defined.
    pub regex: Option<&'t str>,
    /// Whether it follows a `%` or a `^`.
    pub has_sigil: bool,
    /// Whether it stands where the IR defines a value or a block.
    pub is_result: bool,
}

pub(super) struct Pattern<'t> {
    pub names: Vec<Name<'t>>,
    /// Its first word, after any results.
    pub opcode: &'t str,
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$".contains(c)
}

impl<'t> Pattern<'t> {
    pub fn read(text: &'t str) -> Pattern<'t> {
        // The pattern with a hole for each name, and where those holes are.
        let (mut outline, mut holes) = (String::new(), Vec::new());
        let (mut names, mut words, mut at) = (Vec::new(), Vec::new(), 0);
        while let Some(first) = text[at..].chars().next() {
            let (rest, has_sigil) = (&text[at..], text[..at].ends_with(['%', '^']));
            let length = if let Some(length) = regex_length(rest) {
                outline.push('*');
                length
            } else if let Some((name, regex, length)) = variable(rest) {
                holes.push(outline.len());
                outline.push(HOLE);
                names.push(Name {
                    range: at..at + length,
                    text: name,
                    is_variable: true,
                    regex,
                    has_sigil,
                    is_result: false,
                });
                length
            } else if is_name_char(first) {
                let word = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
                let is_numbered = word.ends_with(|c: char| c.is_ascii_digit());
                // `bb1(%0 : $Int):` is a label, and `foo(%0)` is not.
                let after = &rest[word.len()..];
                let is_label = at == 0
                    && (after.starts_with(':')
                        || is_numbered && after.starts_with('(') && text.ends_with(':'));
                holes.push(if has_sigil || is_label {
                    outline.len()
                } else {
                    usize::MAX
                });
                if has_sigil || is_label {
                    outline.push(HOLE);
                } else {
                    words.push((outline.len(), word));
                    outline.push_str(word);
                }
                names.push(Name {
                    range: at..at + word.len(),
                    text: word,
                    is_variable: false,
                    regex: None,
                    has_sigil,
                    is_result: false,
                });
                word.len()
            } else {
                outline.push(first);
                first.len_utf8()
            };
            at += length;
        }
        let results = results_end(&outline);
        for (name, hole) in names.iter_mut().zip(holes) {
            name.is_result = hole < results;
        }
        let opcode = words.into_iter().find(|&(at, _)| at >= results);
        Pattern {
            names,
            opcode: opcode.map_or("", |(_, word)| word),
        }
    }
}

/// Where the results of a line end, or its label, given the line with a hole for each name.
pub(super) fn results_end(outline: &str) -> usize {
    let start = outline.trim_start_matches(['%', '^']);
    let has_code = |rest: &str| {
        rest.contains(|c: char| c.is_ascii_alphabetic()) && !rest.contains([';', '#', '/'])
    };
    let after_label = start.strip_prefix(HOLE).filter(|rest| {
        *rest == ":"
            || rest.starts_with(": ") && !has_code(rest)
            || rest.starts_with('(') && rest.ends_with(':')
    });
    let equals = outline
        .find('=')
        .filter(|&at| !outline[..at].contains(char::is_alphabetic));
    after_label
        .map(|rest| outline.len() - rest.len())
        .or(equals)
        .unwrap_or(0)
}

fn regex_length(text: &str) -> Option<usize> {
    Some(text.strip_prefix("{{")?.find("}}")? + "{{}}".len())
}

/// The name, the regex and the length of the `[[NAME]]` or `[[NAME:REGEX]]` that starts the text.
fn variable(text: &str) -> Option<(&str, Option<&str>, usize)> {
    let inside = text.strip_prefix("[[")?;
    let end = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '$')?;
    let (name, rest) = inside.split_at(end);
    if name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    } else if rest.starts_with("]]") {
        return Some((name, None, end + "[[]]".len()));
    }
    let (regex, mut depth, mut is_escaped) = (rest.strip_prefix(':')?, 0_usize, false);
    for (at, byte) in regex.bytes().enumerate() {
        match byte {
            _ if std::mem::take(&mut is_escaped) => {}
            b'\\' => is_escaped = true,
            b'[' => depth += 1,
            b']' if depth > 0 => depth -= 1,
            b']' if regex[at..].starts_with("]]") => {
                return Some((name, Some(&regex[..at]), end + at + "[[:]]".len()));
            }
            _ => {}
        }
    }
    None
}

/// Whether a regex only says "some name", as `%.*` and `[a-z0-9]+` do, and `i32|i64` does not.
pub(super) fn matches_any_name(regex: &str) -> bool {
    let mut outside_classes = regex
        .split('[')
        .enumerate()
        .map(|(index, part)| match index {
            0 => part,
            _ => part.split_once(']').map_or("", |(_, rest)| rest),
        });
    regex.contains(['*', '+']) && outside_classes.all(|part| !part.contains(char::is_alphanumeric))
}
