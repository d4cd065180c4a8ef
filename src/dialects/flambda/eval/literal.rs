//! The values of constants, and of arguments on the command line.

use super::heap::{Heap, Run, Value, fault};
use super::opaque::Opaque;
use crate::dialects::parsing::recurse;

const FLOAT_ARRAY_TAG: u8 = 254;

/// The bytes of a quoted string or character, with OCaml's escapes.
fn unquote(quoted: &str) -> Option<Vec<u8>> {
    let [b'"' | b'\'', inner @ .., b'"' | b'\''] = quoted.as_bytes() else {
        return None;
    };
    let (mut rest, mut bytes) = (inner, Vec::new());
    loop {
        let (byte, length) = match rest {
            [] => return Some(bytes),
            [b'\\', b'0'..=b'9', _, _, ..] => (str::from_utf8(&rest[1..4]).ok()?.parse().ok()?, 4),
            [b'\\', b'n', ..] => (b'\n', 2),
            [b'\\', b't', ..] => (b'\t', 2),
            [b'\\', b'r', ..] => (b'\r', 2),
            [b'\\', b'b', ..] => (8, 2),
            [b'\\', byte, ..] => (*byte, 2),
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// What an arm of a switch matches.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Pattern {
    Int(i64),
    Tag(u8),
    String(Vec<u8>),
    Default,
}

impl Pattern {
    /// Reads an arm's text. One that is out of range matches nothing.
    pub fn read(text: &str) -> Option<Pattern> {
        match text.split_once(' ') {
            Some(("int", number)) => number.parse().ok().map(Pattern::Int),
            Some(("tag", tag)) => tag.parse().ok().map(Pattern::Tag),
            _ if text.is_empty() => Some(Pattern::Default),
            _ => unquote(text).map(Pattern::String),
        }
    }
}

fn scalar(text: &str) -> Option<Value> {
    let boxed = |suffix, width| {
        Some(Value::Boxed(
            text.strip_suffix(suffix)?.parse().ok()?,
            width,
            0,
        ))
    };
    if text.starts_with('\'') {
        return Some(Value::Int(i64::from(*unquote(text)?.first()?)));
    }
    let integer = text.parse().ok().map(Value::int).or_else(|| boxed('l', 32));
    integer
        .or_else(|| boxed('L', 64))
        .or_else(|| boxed('n', 64))
        .or_else(|| Some(Value::Float(text.parse().ok()?, 0)))
}

pub(super) fn constant(heap: &mut Heap, text: &str) -> Run {
    let body = text.trim_start_matches('#');
    let value = if let Some(floats) = body.strip_prefix("[|") {
        let floats = floats
            .trim_matches(['#', '|', ']'])
            .split_whitespace()
            .map(scalar)
            .collect::<Option<Vec<_>>>();
        floats.map(|floats| heap.object(FLOAT_ARRAY_TAG, &floats, 0).map(Value::Object))
    } else if body.starts_with('"') {
        unquote(body).map(|bytes| heap.constant_string(&bytes))
    } else {
        scalar(text).map(Ok)
    };
    value.unwrap_or_else(|| fault(format!("{text} is not a constant")))
}

/// The floats in a constant that may have lost digits, since the compiler prints six decimals.
pub(super) fn rounded_floats(text: &str) -> impl Iterator<Item = &str> {
    // A double has at most 17 significant digits, and eleven before the point leave none to lose.
    let is_rounded = |word: &&str| {
        word.split_once('.').is_some_and(|(whole, decimals)| {
            whole.trim_start_matches('-').len() < 11 && decimals.len() == 6
        })
    };
    let numbers = if text.ends_with(['"', '\'']) {
        ""
    } else {
        text
    };
    numbers.split([' ', '[', '|', '#']).filter(is_rounded)
}

/// The seed in an argument such as `@3`.
pub(super) fn seed(argument: &str) -> Option<u64> {
    argument.strip_prefix('@')?.parse().ok()
}

/// A constant, a seeded value, or a tuple of arguments such as `(1, (2, 3))`.
pub(super) fn argument(heap: &mut Heap, text: &str) -> Option<Value> {
    let text = text.trim();
    if let Some(seed) = seed(text)
        && heap.world.is_seeded()
    {
        return Some(heap.world.named(Opaque::new(seed), text.to_owned()));
    }
    let Some(inner) = text
        .strip_prefix('(')
        .and_then(|text| text.strip_suffix(')'))
    else {
        return constant(heap, text).ok();
    };
    let (mut depth, mut quoted, mut escaped) = (0, false, false);
    let parts = inner.split(|c| {
        match c {
            '"' if !escaped => quoted = !quoted,
            '(' if !quoted => depth += 1,
            ')' if !quoted => depth -= 1,
            _ => {}
        }
        escaped = c == '\\' && !escaped;
        c == ',' && depth == 0 && !quoted
    });
    if inner.is_empty() {
        return Some(Value::Int(0));
    }
    match parts
        .map(|part| recurse(|| argument(heap, part)))
        .collect::<Option<Vec<_>>>()?
        .as_slice()
    {
        &[only] => Some(only),
        fields => heap.object(0, fields, 0).ok().map(Value::Object),
    }
}
