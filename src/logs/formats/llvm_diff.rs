//! The bodies of `-print-changed=diff`. They hold every line of a function but its first and last.

use super::{Banner, Dump};
use crate::dialects::lines::offset_in;
use crate::dialects::{llvm, machine};
use rustc_hash::FxHashMap;

const HEADING: &str = "*** IR for function ";
const NAMELESS: &str = "some diffs do not say which function they show, and are left out; use -print-changed without =diff";

pub(super) fn is_diff(body: &str) -> bool {
    let mut lines = body.lines().take_while(|line| is_in_diff(line));
    body.starts_with(HEADING) || lines.any(|line| line.starts_with(['+', '-']))
}

/// Whether a line adds or removes an instruction.
pub(super) fn is_edit(line: &str) -> bool {
    line.starts_with("+  ") || line.starts_with("-  ")
}

/// An editor may have trimmed a line's mark, or made it part of a tab.
fn is_in_diff(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t', '+', '-'])
}

/// What the diffs leave out, from earlier dumps.
#[derive(Default)]
pub(super) struct Diffs {
    headers: FxHashMap<String, String>,
    /// The functions by the hash of their lines.
    bodies: FxHashMap<u64, Vec<String>>,
}

/// A diff need not keep the order of the blocks, so this hash ignores order.
fn body_hash(body: &str) -> u64 {
    body.lines()
        .filter(|line| line.starts_with("  "))
        .map(llvm::fingerprint)
        .fold(0, u64::wrapping_add)
}

/// The text on one side of a diff.
fn side(lines: &[&str], mark: char) -> String {
    lines
        .iter()
        .filter_map(|line| line.strip_prefix([' ', '\t', mark]))
        .flat_map(|line| [line, "\n"])
        .collect()
}

impl Diffs {
    pub fn learn(&mut self, name: &str, function: &str) {
        if let end @ 1.. = llvm::header_end(function) {
            self.headers
                .insert(name.to_owned(), function[..end].to_owned());
            self.bodies
                .entry(body_hash(function))
                .or_default()
                .push(name.to_owned());
        }
    }

    /// Adds each function that the diffs change to the dump, and returns the text after them.
    pub fn read<'t>(&mut self, banner: &Banner<'t>, body: &'t str, dump: &mut Dump<'t>) -> &'t str {
        let mut lines = body.lines().peekable();
        let mut name = banner.scope.function();
        loop {
            let diff: Vec<&str> =
                std::iter::from_fn(|| lines.next_if(|line| is_in_diff(line))).collect();
            if diff.iter().any(|line| line.starts_with(['+', '-'])) {
                self.function(name, side(&diff, '-'), side(&diff, '+'), dump);
            }
            let Some(line) = lines.next() else { return "" };
            let Some(heading) = line.strip_prefix(HEADING) else {
                return &body[offset_in(body, line)..];
            };
            // LLVM 19 repeats the name of the module or the call graph's component here.
            name = heading
                .split(" ***")
                .next()
                .filter(|name| !name.starts_with(['(', '[']));
        }
    }

    fn function<'t>(
        &mut self,
        name: Option<&str>,
        before: String,
        after: String,
        dump: &mut Dump<'t>,
    ) {
        if let Some(name) = after
            .lines()
            .find_map(machine::opened_name)
            .map(str::to_owned)
        {
            let piece = dump.add(name, after);
            piece.dialect = Some(&machine::MACHINE);
            piece.earlier = Some(before);
            return;
        }
        let alike = self.bodies.entry(body_hash(&before)).or_default();
        let found = alike
            .iter()
            .position(|known| name.is_none_or(|name| name == known))
            .map(|at| alike.remove(at));
        let Some(name) = found.or(name.map(str::to_owned)) else {
            dump.doubt = Some(NAMELESS);
            return;
        };
        self.bodies
            .entry(body_hash(&after))
            .or_default()
            .push(name.clone());
        let header = self
            .headers
            .get(&name)
            .cloned()
            .unwrap_or_else(|| llvm::bare_header(&name));
        let whole = |body: &str| {
            if body.trim().is_empty() {
                String::new()
            } else {
                format!("{header}{body}}}\n")
            }
        };
        dump.add(name, whole(&after)).earlier = Some(whole(&before));
    }
}
