//! What a compiler prints in place of its dumps when it refuses its input or its flags.

use crate::text::paste::lines_at;

const SIGNS: [&str; 6] = [
    "error: ",
    "error[E",
    "Error: ",
    "ERROR: ",
    "Unknown command line argument",
    ": unknown ",
];

/// How many lines of a complaint are quoted.
const LINES: usize = 8;

/// How far down a complaint is looked for.
const SEARCHED_LINES: usize = 500;

/// The compiler's first error, unless the text has a program. The line that an error quotes, above a caret, is none.
pub(super) fn complaint(text: &str, program: Option<usize>) -> Option<impl Iterator<Item = &str>> {
    let is_caret =
        |line: &str| line.contains('^') && line.trim_matches([' ', '\t', '^', '~']).is_empty();
    if program.is_some_and(|start| !text[start..].lines().nth(1).is_some_and(is_caret)) {
        return None;
    }
    let (error, line) = lines_at(text)
        .take(SEARCHED_LINES)
        .find(|(_, line)| SIGNS.iter().any(|sign| line.contains(sign)))?;
    // OCaml gives the place first.
    let start = match text[..error].rfind("File \"") {
        Some(place) if line.starts_with("Error: ") => place,
        _ => error,
    };
    Some(text[start..].lines().take(LINES))
}

/// Whether a text has a line such as `x.c:3:7: warning: ...`, which MLIR would take for an operation.
pub(super) fn has_warning(text: &str) -> bool {
    let mut places = text
        .lines()
        .filter_map(|line| line.split_once(": warning: "));
    places.any(|(place, _)| !place.contains(' '))
}
