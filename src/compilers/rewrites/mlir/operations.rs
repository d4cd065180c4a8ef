//! Telling which line of a function an attempt in the action log is about.
//!
//! The log's text of an operation is not enough: its values may be numbered differently in any dump, and another
//! function may have the same line. Its name and its location are.

use rustc_hash::{FxHashMap, FxHashSet};

/// The operations of a function, each as its first line.
pub struct Operations<'a>(FxHashMap<(&'a str, &'a str), Vec<&'a str>>);

impl<'a> Operations<'a> {
    pub fn of(function: &'a str) -> Operations<'a> {
        let mut operations = FxHashMap::<_, Vec<_>>::default();
        // An operation with regions has its location on its last line.
        let mut open = Vec::new();
        for line in function.lines().map(str::trim) {
            let first = match line.starts_with('}') {
                true => open.pop().unwrap_or(line),
                false => line,
            };
            if line.ends_with('{') {
                open.push(first);
            } else {
                operations
                    .entry((name(first), location(line)))
                    .or_default()
                    .push(first);
            }
        }
        Operations(operations)
    }

    /// The lines that a logged operation may be.
    pub fn like(&self, operation: &'a str) -> &[&'a str] {
        self.0.get(&key(operation)).map_or(&[], Vec::as_slice)
    }

    /// The one line that it is.
    pub fn find(&self, operation: &'a str) -> Option<&'a str> {
        match self.like(operation) {
            [only] => Some(only),
            lines => lines.iter().copied().find(|&line| line == operation),
        }
    }
}

/// What an operation on one line is known by.
pub fn key(operation: &str) -> (&str, &str) {
    (name(operation), location(operation))
}

/// An operation's name without its dialect, which is left out where it is the default.
fn name(line: &str) -> &str {
    let rest = match line.split_once(" = ") {
        Some((_, rest)) if line.starts_with('%') => rest,
        _ => line,
    };
    let name = rest
        .trim_start_matches('"')
        .split([' ', '"', '('])
        .next()
        .unwrap_or(rest);
    name.rsplit('.').next().unwrap_or(name)
}

fn location(line: &str) -> &str {
    line.rsplit_once(" loc(").map_or("", |it| it.1)
}

/// Each `:line:column` of a source file that a text names.
pub fn positions(text: &str) -> FxHashSet<&str> {
    let rests = text.split("\":").skip(1);
    let positions =
        rests.filter_map(|rest| rest.split(|c: char| !c.is_ascii_digit() && c != ':').next());
    positions.filter(|position| !position.is_empty()).collect()
}
