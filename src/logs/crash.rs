//! What compilers print between their dumps, and as they die.

use crate::dialects::lines::offset_in;

/// The most that is kept of what the compiler says about one pass.
const OUTPUT_BYTES: usize = 16 << 10;

/// What the compiler has printed since the last pass run.
#[derive(Default)]
pub(super) struct Output {
    text: String,
    /// The cause of the first crash that it has reported.
    pub crash: Option<String>,
}

impl Output {
    pub fn add(&mut self, text: &str) {
        if text.trim_ascii().is_empty() {
            return;
        }
        if let Some(report) = report(text) {
            self.crash.get_or_insert_with(|| headline(report));
        }
        let room = OUTPUT_BYTES.saturating_sub(self.text.len());
        self.text.push_str(&text[..text.floor_char_boundary(room)]);
        if text.len() > room && room > 0 {
            self.text.push_str("…\n");
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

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
pub(crate) fn report(text: &str) -> Option<&str> {
    let mut lines = text
        .lines()
        .filter(|line| !line.starts_with('@') && !line.contains(" | "));
    let first = lines.find(|line| SIGNS.iter().any(|sign| line.contains(sign)))?;
    Some(&text[offset_in(text, first)..])
}

/// The line of a report that says most: its cause, or else the innermost pass of its stack dump.
fn headline(report: &str) -> String {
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
