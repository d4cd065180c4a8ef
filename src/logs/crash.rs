//! What compilers print as they die.

use crate::dialects::lines::offset_in;

/// Words of a report, those that say most first.
const SIGNS: [&str; 10] = [
    "Assertion `",
    "Assertion failed",
    "LLVM ERROR: ",
    "SIL verification failed",
    "UNREACHABLE executed",
    "Fatal error: ",
    "internal compiler error",
    "' panicked at ",
    "PLEASE submit a bug report",
    "Stack dump:",
];

/// The text from the line that starts a crash report on. A string constant may hold the same words.
pub(super) fn report(text: &str) -> Option<&str> {
    let mut lines = text
        .lines()
        .filter(|line| !line.starts_with('@') && !line.contains(" | "));
    let first = lines.find(|line| SIGNS.iter().any(|sign| line.contains(sign)))?;
    Some(&text[offset_in(text, first)..])
}

/// The line of a report that says most: its cause, or else the innermost pass of its stack dump.
pub(super) fn headline(report: &str) -> String {
    let cause = SIGNS[..SIGNS.len() - 2]
        .iter()
        .find_map(|sign| report.lines().find(|line| line.contains(sign)));
    let pass = || {
        report
            .lines()
            .rev()
            .find_map(|line| Some(&line[line.find("unning pass")?..]))
    };
    cause
        .map(str::to_owned)
        .or_else(|| pass().map(|rest| format!("it crashed while r{rest}")))
        .unwrap_or_else(|| "it crashed".into())
}
