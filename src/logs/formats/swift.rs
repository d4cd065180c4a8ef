//! swiftc's `-Xllvm -sil-print-all`, `-sil-print-function`, `-sil-print-around` and their like.

use super::{emit_remark, has_line, line_end};
use crate::dialects::lines::offset_in;
use crate::dialects::sil;
use crate::logs::format::trimmed_hash;
use crate::logs::{Dump, Emit, Event, Format, FunctionDump, Moment, Parser, Pass, Section};
use anyhow::Result;

/// The dumps of Swift's SIL passes.
pub static SWIFT: Format = Format {
    openers: &["*** "],
    least_banners: 2,
    // Scopes are only locations.
    fingerprint: |text| trimmed_hash(&text[text.find("\nsil ").unwrap_or(0)..]),
    unmixed: "compile one file at a time, or add -wmo",
    refusal: |text| {
        has_line(text, &["Run #"])
            .then_some("this log lists passes but holds no dumps; add -Xllvm -sil-print-all")
    },
    ..Format::new(
        "*** ",
        |line| banner(line).is_some(),
        || Box::new(SwiftParser::default()),
    )
};

/// A banner's pass, and whether that has made the function below it.
fn banner(line: &str) -> Option<(Pass<'_>, bool)> {
    let words = line.trim_ascii_start().strip_prefix("*** ")?;
    let after_number = words
        .rsplit_once(", pass")
        .and_then(|(_, rest)| rest.split_once(": "));
    let name = after_number.and_then(|(_, rest)| rest.split(" (").next());
    let (moment, is_new) = match words.split_ascii_whitespace().take(3).collect::<Vec<_>>()[..] {
        ["SIL", "module", "before"] if name.is_none() => (Moment::State, false),
        ["SIL", "module" | "function", "before"] => (Moment::Before, false),
        ["SIL", "module" | "function", "after"] => (Moment::After, false),
        ["New", "SIL", "function"] => (Moment::After, true),
        _ => return None,
    };
    Some((Pass::new(name.unwrap_or_default(), moment), is_new))
}

#[derive(Default)]
struct SwiftParser {
    /// Whether the last module was past the mandatory passes, which only a new compilation undoes.
    is_canonical: Option<bool>,
    /// How many functions the last module had.
    module_size: usize,
    /// Whether a pass has dumped functions alone since then.
    has_partial_dumps: bool,
}

impl Parser for SwiftParser {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let (line, text) = section.split();
        let Some((pass, is_new)) = banner(line) else {
            return emit_remark(section.text.lines().filter(|line| !is_trace(line)), emit);
        };
        let Body {
            mut functions,
            outside,
            mut cut,
            rest,
        } = Body::read(text);
        functions
            .iter_mut()
            .for_each(|function| function.is_new = is_new);
        let mut dump = Dump::default();
        if let Some(stage) = outside.trim_start().strip_prefix("sil_stage ") {
            let is_raw = stage.starts_with("raw");
            if self
                .is_canonical
                .replace(!is_raw)
                .is_none_or(|was_canonical| was_canonical && is_raw)
            {
                emit(Event::Compilation(""))?;
            }
            // A module has no closing line but blank ones.
            let has_end = !section.is_last
                || !rest.is_empty()
                || text.trim_end_matches(' ').ends_with("\n\n\n");
            if !has_end && functions.len() < self.module_size {
                cut.get_or_insert_default();
            }
            self.module_size = functions.len();
            if cut.is_none() {
                dump.module = Some("");
                // A function pass may add a declaration, which its own dump does not show.
                let has_unknown_author = std::mem::take(&mut self.has_partial_dumps);
                functions.insert(
                    0,
                    FunctionDump {
                        has_unknown_author,
                        ..FunctionDump::new("", &sil::Sil, outside)
                    },
                );
            }
        } else {
            self.has_partial_dumps = true;
        }
        emit(Event::Pass(pass))?;
        emit(Event::Dump(Dump { functions, ..dump }))?;
        if let Some(function) = cut {
            emit(Event::Cut(function))?;
        }
        emit_remark(rest.lines().filter(|line| !is_trace(line)), emit)
    }
}

#[derive(Default)]
struct Body<'t> {
    functions: Vec<FunctionDump<'t>>,
    /// The code that is in no function.
    outside: String,
    /// The function that it stops in the middle of.
    cut: Option<&'t str>,
    /// The text after the code.
    rest: &'t str,
}

impl<'t> Body<'t> {
    fn read(text: &'t str) -> Body<'t> {
        let (mut body, mut title) = (Body::default(), None);
        // Where the next function's text starts: at the debug scopes above it, if it has any.
        let mut start = None;
        for line in text.lines().map(str::trim_ascii_end) {
            let (at, code) = (offset_in(text, line), line.trim_ascii_start());
            match body.cut {
                Some(name) if code.starts_with('}') => {
                    let code = &text[start.take().unwrap_or(at)..line_end(text, at)];
                    body.functions.push(FunctionDump {
                        title: title.take(),
                        ..FunctionDump::new(name, &sil::Sil, code)
                    });
                    body.cut = None;
                }
                Some(_) => {}
                None if is_trace(line) || is_diagnostic(line) => {
                    body.rest = &text[at..];
                    break;
                }
                None if code.starts_with("sil_scope ") => _ = start.get_or_insert(at),
                None if code.starts_with("sil ") && line.ends_with('{') => {
                    start.get_or_insert(at);
                    body.cut = Some(function_name(code));
                }
                None if code.starts_with("//") => title = title.or(sil::title_in(code)),
                None if code.is_empty() => title = None,
                None => {
                    (title, start) = (None, None);
                    body.outside.extend([line, "\n"]);
                }
            }
        }
        body
    }
}

/// The name after the attributes of a `sil` line. Those in brackets may hold an `@` too.
fn function_name(header: &str) -> &str {
    let (mut depth, mut is_quoted) = (0, false);
    let sigil = header.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        if !is_quoted {
            depth += i32::from(byte == b'[') - i32::from(byte == b']');
        }
        byte == b'@' && depth == 0 && !is_quoted
    });
    let name = sigil.map_or(header, |at| &header[at + 1..]);
    name.split_once(" : ").map_or(name, |(name, _)| name)
}

fn is_trace(line: &str) -> bool {
    const STARTS: [&str; 5] = [
        "Start function passes",
        "  Run #",
        "  Run module pass",
        "  (Skip) ",
        "  (Disabled) ",
    ];
    STARTS.iter().any(|start| line.starts_with(start))
}

fn is_diagnostic(line: &str) -> bool {
    const STARTS: [&str; 4] = [
        "Stack dump:",
        "Please submit a bug report",
        "SIL verification failed",
        "Assertion failed",
    ];
    const KINDS: [&str; 3] = [": error: ", ": warning: ", ": remark: "];
    STARTS.iter().any(|start| line.starts_with(start))
        || (!line.starts_with(' ') && KINDS.iter().any(|kind| line.contains(kind)))
}
