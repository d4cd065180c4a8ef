//! The parts that all kinds of review have.

use crate::analysis::alignment::SIDES;
use crate::report::{Format, Report};
use crate::text::words::count;
use crate::view::{Class, Line};
use std::io;

/// The most that a comment on a pull request may hold.
const COMMENT_BYTES: usize = 65_536;
/// The rows of the summary in a comment, so that some details fit too.
const COMMENT_ROWS: usize = 60;

/// Starts a review of `subject`, which may be nothing, and says what each side is.
pub fn introduce(report: &mut Report, subject: &str, names: &[String; 2]) -> io::Result<()> {
    if report.format() == Format::Markdown {
        report.limit(COMMENT_BYTES);
    }
    let heading = match subject {
        "" => say("Review"),
        subject => say("Review of ").then(code(subject)),
    };
    report.heading(1, &heading)?;
    report.list(&[0, 1].map(|side| say(&format!("{}: ", SIDES[side])).then(code(&names[side]))))
}

/// How many rows a summary's table may have.
pub fn table_rows(report: &Report) -> usize {
    match report.format() {
        Format::Markdown => COMMENT_ROWS,
        _ => usize::MAX,
    }
}

/// Says how many of so many things the table above leaves out, if any.
pub fn table_end(report: &mut Report, all: usize, noun: &str) -> io::Result<()> {
    match all.saturating_sub(table_rows(report)) {
        0 => Ok(()),
        more => report.aside(&format!(
            "The table leaves out {}.",
            count(more, &format!("more {noun}"))
        )),
    }
}

/// A list of at most `most` of `all` items, with a count of the others.
pub fn short_list(
    report: &mut Report,
    items: impl Iterator<Item = Line>,
    all: usize,
    most: usize,
) -> io::Result<()> {
    let mut items: Vec<Line> = items.take(most).collect();
    if all > most {
        items.push(Line::of(Class::Faint, &format!("and {} more", all - most)));
    }
    report.list(&items)
}

/// "14", or "41 -> 35".
pub fn change([old, new]: [impl ToString + PartialEq; 2]) -> String {
    match old == new {
        true => old.to_string(),
        false => format!("{} -> {}", old.to_string(), new.to_string()),
    }
}

/// A function's name, or what stands for the code outside functions.
pub fn function_title(name: &str) -> Line {
    match name {
        "" => say("top level"),
        name => code(name),
    }
}

/// The name of a function on both sides, or the names of two that are compared.
pub fn pair_title(old: &str, new: &str) -> Line {
    if old == new {
        function_title(new)
    } else {
        join(code(old), " (old) and ", code(new)).then(say(" (new)"))
    }
}

pub fn say(text: &str) -> Line {
    Line::of(Class::Plain, text)
}

pub fn code(text: &str) -> Line {
    Line::of(Class::Function, text)
}

pub fn join(first: Line, between: &str, second: Line) -> Line {
    first.and(Class::Plain, between).then(second)
}
