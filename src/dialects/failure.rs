//! What a compiler prints in place of its dumps when it refuses its input or its flags.

use crate::text::paste::first_lines;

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

/// The compiler's first error, unless the text has a program. The line that an error quotes, above a caret, is none.
pub(super) fn complaint(text: &str, program: Option<usize>) -> Option<impl Iterator<Item = &str>> {
    let is_caret =
        |line: &str| line.contains('^') && line.trim_matches([' ', '\t', '^', '~']).is_empty();
    if program.is_some_and(|start| !text[start..].lines().nth(1).is_some_and(is_caret)) {
        return None;
    }
    let (error, line) =
        first_lines(text).find(|(_, line)| SIGNS.iter().any(|sign| line.contains(sign)))?;
    // OCaml gives the place first.
    let place = text[..error]
        .rfind("File \"")
        .filter(|_| line.starts_with("Error: "));
    Some(text[place.unwrap_or(error)..].lines().take(LINES))
}
