//! The bodies of `-print-changed=diff`. They hold every line of a function but its first and last.

use super::body::{Body, function};
use crate::dialects::lines::offset_in;
use crate::dialects::{llvm, machine};
use crate::logs::FunctionDump;
use rustc_hash::FxHashMap;

const HEADING: &str = "*** IR for function ";
const NAMELESS: &str =
    "its diff does not say which function it shows; use -print-changed without =diff";
const OLD_HEADER: &str =
    "; A diff does not show the `define` line. This one is from the start of the log.\n";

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
    let instructions = body.lines().filter(|line| line.starts_with("  "));
    instructions
        .map(llvm::fingerprint)
        .fold(0, u64::wrapping_add)
}

/// The text on one side of a diff.
fn side(lines: &[&str], mark: char) -> String {
    let kept = lines
        .iter()
        .filter_map(|line| line.strip_prefix([' ', '\t', mark]));
    kept.flat_map(|line| [line, "\n"]).collect()
}

impl Diffs {
    pub fn learn(&mut self, name: &str, function: &str) {
        if let end @ 1.. = llvm::header_end(function) {
            self.headers
                .insert(name.to_owned(), [OLD_HEADER, &function[..end]].concat());
            self.bodies
                .entry(body_hash(function))
                .or_default()
                .push(name.to_owned());
        }
    }

    /// Each function that the diffs change. `name` is the one that the banner names.
    pub fn read<'t>(&mut self, mut name: Option<&'t str>, text: &'t str) -> Body<'t> {
        let (mut body, mut lines) = (Body::default(), text.lines().peekable());
        loop {
            let diff: Vec<&str> =
                std::iter::from_fn(|| lines.next_if(|line| is_in_diff(line))).collect();
            if diff.iter().any(|line| line.starts_with(['+', '-'])) {
                match self.function(name, side(&diff, '-'), side(&diff, '+')) {
                    Some(function) => body.functions.push(function),
                    None => body.doubt = Some(NAMELESS),
                }
            }
            let Some(line) = lines.next() else {
                return body;
            };
            let Some(heading) = line.strip_prefix(HEADING) else {
                body.rest = &text[offset_in(text, line)..];
                return body;
            };
            // LLVM 19 repeats the name of the module or the call graph's component here.
            name = heading
                .split(" ***")
                .next()
                .filter(|name| !name.starts_with(['(', '[']));
        }
    }

    fn function(
        &mut self,
        name: Option<&str>,
        before: String,
        after: String,
    ) -> Option<FunctionDump<'static>> {
        if let Some(name) = after
            .lines()
            .find_map(machine::opened_name)
            .map(str::to_owned)
        {
            return Some(FunctionDump {
                earlier: Some(before),
                ..FunctionDump::new(name, &machine::MACHINE, after)
            });
        }
        let alike = self.bodies.entry(body_hash(&before)).or_default();
        let found = alike
            .iter()
            .position(|known| name.is_none_or(|name| name == known));
        let name = found
            .map(|at| alike.remove(at))
            .or(name.map(str::to_owned))?;
        self.bodies
            .entry(body_hash(&after))
            .or_default()
            .push(name.clone());
        let header = self
            .headers
            .get(&name)
            .cloned()
            .unwrap_or_else(|| llvm::bare_header(&name));
        let whole = |body: &str| match body.trim() {
            "" => String::new(),
            _ => format!("{header}{body}}}\n"),
        };
        Some(FunctionDump {
            earlier: Some(whole(&before)),
            ..function(name, whole(&after))
        })
    }
}
