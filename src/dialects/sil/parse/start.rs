//! Finding SIL in a text that may have a prompt, a banner or warnings above it.

use super::super::lex;
use crate::dialects::parsing::resembles;

/// Where the SIL in a text starts: at the first line that only SIL has, or at the comments and Swift declarations
/// right above it.
pub(in super::super) fn start(text: &str) -> Option<usize> {
    let is_sil = |line: &str| match lex::word(line.trim_start()) {
        ("sil_stage", _) => true,
        ("sil" | "sil_global" | "sil_vtable" | "sil_witness_table", rest) => {
            rest.contains(['@', '{'])
        }
        _ => false,
    };
    let mut candidates = memchr::memmem::find_iter(text.as_bytes(), "sil").filter_map(|at| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then_some(before.len())
    });
    let first = candidates.find(|&at| text[at..].lines().next().is_some_and(is_sil))?;
    // A prompt, a banner or a diagnostic ends the search upwards.
    let is_foreign = |line: &str| {
        let is_diagnostic = [": warning: ", ": error: ", ": note: "]
            .iter()
            .any(|mark| line.contains(mark));
        let is_swift = line.starts_with([' ', '\t', '/', '*', '{', '}', '@'])
            || line.contains(" : $")
            || swift_words().any(|known| resembles(lex::word(line).0, known));
        let is_banner = ["***", "Run ", "|", "^"]
            .iter()
            .any(|start| line.trim_start().starts_with(start));
        !line.starts_with("//")
            && (is_diagnostic || is_banner || !is_swift && !line.trim().is_empty())
    };
    let mut above = text[..first]
        .split_inclusive('\n')
        .rev()
        .take_while(|line| !is_foreign(line))
        .collect::<Vec<_>>();
    // What is indented under a foreign line belongs to it.
    let has_foreign = above.iter().map(|line| line.len()).sum::<usize>() < first;
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    while has_foreign
        && above
            .pop_if(|line| indent(line) > indent(&text[first..]))
            .is_some()
    {}
    Some(first - above.iter().map(|line| line.len()).sum::<usize>())
}

pub(super) fn opens_declaration(word: &str) -> bool {
    swift_words().any(|known| known == word) || word.starts_with("sil_")
}

/// The words with which a line above the first function may start.
fn swift_words() -> impl Iterator<Item = &'static str> {
    "import typealias struct enum class actor protocol extension func var let case public package open internal \
     fileprivate private final indirect init deinit associatedtype precedencegroup prefix infix postfix nonisolated \
     distributed macro sil_stage sil_scope sil_property"
        .split(' ')
}
