//! Finding SIL in a text that may have a prompt, a banner or warnings above it.

use super::super::lex;
use crate::dialects::parsing::resembles;

/// Where the SIL in a text starts: at its first comment or item, below any diagnostics and banners. All that follows
/// goes to the parser.
pub(in super::super) fn start(text: &str) -> Option<usize> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    });
    let sure = first_sure_line(text)?;
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let (mut start, mut is_below_foreign) = (None, false);
    while let Some((offset, line)) = lines.next().filter(|&(offset, _)| offset < sure) {
        // What is indented under a foreign line belongs to it.
        let is_quoted = is_below_foreign && indent(line) > indent(&text[sure..]);
        if is_foreign(line.trim()) {
            (start, is_below_foreign) = (None, true);
        } else if !is_quoted && opens_item(line.trim_start()) {
            start.get_or_insert(offset);
        }
    }
    Some(start.unwrap_or(sure))
}

/// The offset of the first line that only SIL has.
fn first_sure_line(text: &str) -> Option<usize> {
    let is_sil = |line: &str| match lex::word(line) {
        ("sil_stage", _) => true,
        ("import", module) => module.trim() == "Builtin",
        ("sil" | "sil_global" | "sil_vtable" | "sil_witness_table", rest) => {
            rest.contains(['@', '{'])
        }
        _ => false,
    };
    let first = |word: &str| {
        memchr::memmem::find_iter(text.as_bytes(), word).find_map(|at| {
            let before = text[..at].trim_end_matches([' ', '\t']);
            let starts_line = before.is_empty() || before.ends_with('\n');
            (starts_line && is_sil(text[at..].lines().next()?)).then_some(before.len())
        })
    };
    first("sil").or_else(|| first("import Builtin"))
}

/// Whether a line is a diagnostic, the mark under one, or a banner.
fn is_foreign(line: &str) -> bool {
    let is_diagnostic = [": warning: ", ": error: ", ": note: "]
        .iter()
        .any(|mark| line.find(mark).is_some_and(|at| !line[..at].contains("//")));
    let is_underline = line.contains('^') && line.chars().all(|c| "^~ ".contains(c));
    is_diagnostic || is_underline || line.starts_with("*** ") || line.starts_with("Run #")
}

fn opens_item(line: &str) -> bool {
    let word = lex::word(line).0;
    ["//", "/*", "@", "#if"]
        .iter()
        .any(|mark| line.starts_with(mark))
        || line.contains(" : $")
        || word.starts_with("sil_")
        || swift_words().any(|known| resembles(word, known))
}

pub(super) fn opens_declaration(word: &str) -> bool {
    swift_words().any(|known| known == word) || word.starts_with("sil_")
}

/// The words with which a line above the first function may start.
fn swift_words() -> impl Iterator<Item = &'static str> {
    "import typealias struct enum class actor protocol extension func var let case public package open internal \
     fileprivate private final indirect init deinit associatedtype operator precedencegroup prefix infix postfix \
     nonisolated distributed dynamic weak unowned macro sil_stage"
        .split(' ')
}
