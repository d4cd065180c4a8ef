//! LLVM's `-print-before-all`, `-print-after-all` and `-print-changed`, from either pass manager.

use super::llvm_diff::{self, Diffs};
use super::{Banner, Dump, Format, Moment, Scope, Splitter, line_end};
use crate::dialects::lines::{is_number, offset_in};
use crate::dialects::{llvm, machine};
use crate::logs::suspects::is_loop_pass;
use memchr::memmem::{self, Finder};

pub(in crate::logs) static LLVM: Format = Format {
    marker: "*** ",
    openers: &["; *** ", "# *** ", "*** "],
    banner,
    least_banners: 1,
    dialect: "llvm",
    splitter: || Box::new(Bodies::new()),
    fingerprint: llvm::fingerprint,
    is_routine,
    nests: false,
    unmixed: "compile one file at a time on one thread; for rustc, add -Ccodegen-units=1",
    counterpart: |_| None,
};

fn banner(line: &str) -> Option<Banner<'_>> {
    let text = ["; *** ", "*** ", "# *** "]
        .iter()
        .find_map(|start| line.strip_prefix(start))?;
    let (words, rest) = text.split_once(" ***")?;
    let (moment, words) = if words == "IR Dump At Start" {
        (Moment::State, "")
    } else if let Some(words) = words.strip_prefix("IR Dump Before ") {
        (Moment::Before, words)
    } else if let Some(words) = words.strip_prefix("IR Dump After ") {
        let endings = [
            (" omitted because no change", Moment::Unchanged),
            (" filtered out", Moment::Hidden),
            (" (invalidated)", Moment::After),
            ("", Moment::After),
        ];
        endings
            .iter()
            .find_map(|&(ending, moment)| Some((moment, words.strip_suffix(ending)?)))?
    } else if let Some(words) = words.strip_prefix("IR Deleted After ") {
        (Moment::Deleted, words)
    } else if let Some(words) = words.strip_prefix("IR Pass ") {
        let destroyer = words
            .strip_suffix(" invalidated")
            .filter(|pass| destroys_loops(pass));
        destroyer.map_or((Moment::Ignored, ""), |pass| (Moment::Hidden, pass))
    } else {
        let words = words
            .strip_prefix("Dump of ")?
            .split_once("IR Before Last Pass ")?
            .1;
        (
            Moment::Before,
            words
                .trim_end_matches(" Started")
                .trim_end_matches(" Filtered Out"),
        )
    };
    let (pass, mut scope) = pass_and_scope(words);
    let mut length = line.len();
    if let Some(function) = rest.strip_prefix(" (function: ") {
        scope = Scope::Function(function.trim_end_matches(')'));
    } else if rest.starts_with("; ") || rest.starts_with("define ") {
        // The legacy manager ends no line after the banner of a call graph pass.
        (scope, length) = (Scope::Group, offset_in(line, rest));
    }
    Some(Banner {
        moment,
        pass,
        scope,
        length,
    })
}

fn destroys_loops(pass: &str) -> bool {
    is_loop_pass(pass) && !pass.contains("PassManager") && !pass.contains("Adaptor")
}

fn pass_and_scope(words: &str) -> (&str, Scope<'_>) {
    let words = words
        .split_once('-')
        .filter(|(ordinal, _)| is_number(ordinal))
        .map_or(words, |(_, words)| words);
    let Some((pass, unit)) = words.split_once(" on ") else {
        return (words, Scope::Dump);
    };
    let scope = match unit.split_once(" in function ") {
        Some((_, function)) => Scope::Loop(function),
        None if unit == "[module]" || unit.contains("Loop at depth") => Scope::Dump,
        None if unit.starts_with('(') => Scope::Group,
        // The prose name of a legacy pass.
        None if unit.contains(" (") => return (words, Scope::Dump),
        None => Scope::Function(unit),
    };
    (pass, scope)
}

struct Bodies {
    /// Where a banner names no function, a loop belongs to the one that was dumped last.
    last_function: String,
    diffs: Diffs,
    define: Finder<'static>,
    end: Finder<'static>,
    machine_end: Finder<'static>,
}

impl Splitter for Bodies {
    fn split<'t>(&mut self, banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
        let mut dump = Dump::default();
        let first = body
            .lines()
            .map(str::trim_ascii_end)
            .find(|line| !line.is_empty())
            .unwrap_or(body);
        let text = &body[offset_in(body, first)..];
        let rest = if !banner.moment.has_dump() {
            text
        } else if llvm_diff::is_diff(text) {
            self.diffs.read(banner, text, &mut dump)
        } else if let Some(name) = machine::opened_name(first) {
            self.machine_function(name, text, &mut dump)
        } else if llvm::label(first).is_some() && text.lines().any(llvm_diff::is_edit) {
            dump.doubt =
                Some("some diffs have lost the blanks that start their lines, and are left out");
            ""
        } else if first == "; Preheader:" || llvm::label(first).is_some() {
            self.fragment(banner, text, &mut dump)
        } else {
            self.functions(text, &mut dump)
        };
        if banner.moment == Moment::State {
            dump.pieces
                .iter()
                .for_each(|piece| self.diffs.learn(&piece.name, &piece.text));
        }
        match (dump.pieces.as_slice(), banner.scope.function()) {
            (_, Some(name)) => name.clone_into(&mut self.last_function),
            ([only], _) => only.name.as_ref().clone_into(&mut self.last_function),
            _ => {}
        }
        rest.lines()
            .filter(|line| !is_routine(line))
            .for_each(|line| dump.hear(line));
        dump
    }
}

/// Each of these adds what it finds to the dump, and returns the text after that.
impl Bodies {
    fn new() -> Bodies {
        Bodies {
            last_function: String::new(),
            diffs: Diffs::default(),
            define: Finder::new("define "),
            end: Finder::new("\n}"),
            machine_end: Finder::new(machine::CLOSING),
        }
    }

    fn machine_function<'t>(&self, name: &'t str, text: &'t str, dump: &mut Dump<'t>) -> &'t str {
        let Some(end) = self
            .machine_end
            .find(text.as_bytes())
            .map(|at| line_end(text, at))
        else {
            dump.is_cut = true;
            return "";
        };
        dump.add(name, &text[..end]).dialect = Some(&machine::MACHINE);
        &text[end..]
    }

    fn fragment<'t>(&self, banner: &Banner<'t>, text: &'t str, dump: &mut Dump<'t>) -> &'t str {
        let end = text
            .lines()
            .find(|line| !is_in_loop(line))
            .map_or(text.len(), |line| offset_in(text, line));
        let piece = match banner.scope.function() {
            Some(name) => dump.add(name, &text[..end]),
            None => dump.add(self.last_function.clone(), &text[..end]),
        };
        piece.is_loop = true;
        &text[end..]
    }

    fn functions<'t>(&self, text: &'t str, dump: &mut Dump<'t>) -> &'t str {
        dump.module = text
            .strip_prefix("; ModuleID = ")
            .and_then(|rest| rest.lines().next());
        if dump.module.is_some() {
            dump.add("", globals(text));
        }
        let starts_line = |&at: &usize| at == 0 || text.as_bytes()[at - 1] == b'\n';
        let mut starts = self
            .define
            .find_iter(text.as_bytes())
            .filter(starts_line)
            .peekable();
        let mut done = 0;
        while let Some(start) = starts.next() {
            let body = &text[start..starts.peek().copied().unwrap_or(text.len())];
            let Some((name, end)) =
                llvm::defined_name(&body[..line_end(body, 0)]).zip(self.end.find(body.as_bytes()))
            else {
                dump.is_cut = true;
                return "";
            };
            let above = text[done..start]
                .strip_suffix('\n')
                .and_then(|above| above.rsplit('\n').next());
            let attributes = above.filter(|line| line.starts_with(llvm::ATTRIBUTES));
            done = line_end(text, start + end + 1);
            dump.add(
                name,
                &text[attributes.map_or(start, |line| offset_in(text, line))..done],
            );
        }
        let rest = &text[done..];
        dump.has_trailer =
            dump.module.is_some() && (rest.contains("\nattributes #") || rest.contains("\n!"));
        rest
    }
}

/// A loop has no closing line, and what the compiler says next follows at once.
fn is_in_loop(line: &str) -> bool {
    ["  ", "\t", "; "]
        .iter()
        .any(|start| line.starts_with(start))
        || line.trim_ascii().is_empty()
        || llvm::label(line).is_some()
        || llvm::is_instruction(line)
}

/// A module's global variables, which stand together above its functions.
fn globals(module: &str) -> &str {
    let start = memmem::find(module.as_bytes(), b"\n@").map_or(module.len(), |at| at + 1);
    let after = module[start..]
        .lines()
        .find(|line| !line.trim_ascii().is_empty() && !line.starts_with('@'));
    &module[start..after.map_or(module.len(), |line| offset_in(module, line))]
}

fn is_routine(line: &str) -> bool {
    const STARTS: [&str; 13] = [
        "declare ",
        "attributes #",
        "source_filename",
        "target ",
        "module asm",
        "Printing <null>",
        "BISECT: running",
        "Running pass",
        " Running pass",
        "Skipping pass",
        "Running analysis",
        "Invalidating analysis",
        "Clearing all analysis",
    ];
    line.starts_with(['!', ';', '@', '%', '$'])
        || STARTS.iter().any(|start| line.starts_with(start))
}
