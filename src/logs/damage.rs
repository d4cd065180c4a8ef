//! Signs that a log was copied from a terminal, and lost something on the way.

/// Whether the text above the first banner is the rest of a dump: it closes or fills something that it has not opened.
pub(super) fn is_rest_of_dump(above: &str) -> bool {
    // Diagnostics quote the source after a bar, or above a caret.
    let below = above.lines().skip(1).chain([""]);
    let is_quoted = |line: &str, below: &str| {
        line.contains(" | ") || below.trim_start().starts_with(['^', '~']) && !below.contains(':')
    };
    let mut depth = 0;
    above
        .lines()
        .zip(below)
        .filter(|(line, below)| !is_quoted(line, below))
        .any(|(line, _)| {
            depth += line.matches(['(', '{']).count() as isize
                - line.matches([')', '}']).count() as isize;
            let is_statement = line.starts_with("  ")
                && line.trim_start().starts_with('%')
                && line.contains(" = ");
            let closes = line.trim_start().starts_with('}') || line.trim_end().ends_with("))");
            (closes && depth < 0) || (is_statement && depth <= 0)
        })
}

/// The width at which a function's lines were wrapped or cut, if one of the widest breaks off. It is for IRs with one
/// statement a line.
pub(super) fn broken_width(function: &str) -> Option<usize> {
    let lines = || function.lines().map(str::trim_ascii_end);
    let width = function.lines().map(str::len).max()?;
    // The break may have come after a blank.
    lines()
        .any(|line| line.len() + 1 >= width && breaks_off(line))
        .then_some(width)
}

fn breaks_off(line: &str) -> bool {
    let code: String = line.split('"').step_by(2).collect();
    let code = [";", "//"]
        .iter()
        .fold(&*code, |code, comment| {
            code.split(comment).next().unwrap_or(code)
        })
        .trim_end();
    let is_open = code.matches(['(', '[']).count() > code.matches([')', ']']).count();
    (is_open || code.starts_with("define ")) && !code.ends_with(['{', '[', '('])
}
