//! MLIR's `-mlir-print-ir-before-all` and `-mlir-print-ir-after-all`.

use super::{Banner, Dump, Format, Moment, Scope, line_end, trimmed_hash};
use crate::dialects::lines::offset_in;
use crate::dialects::mlir;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub(in crate::logs) static MLIR: Format = Format {
    marker: " IR Dump ",
    openers: &["// -----// IR Dump ", "// *** IR Dump "],
    banner,
    least_banners: 1,
    dialect: "mlir",
    splitter: || Box::new(split),
    fingerprint: trimmed_hash,
    is_routine: |_| false,
    nests: true,
    unmixed: "add -mlir-disable-threading",
    counterpart: |_| None,
};

fn banner(line: &str) -> Option<Banner<'_>> {
    let words = ["// -----// IR Dump ", "// *** IR Dump "]
        .iter()
        .find_map(|start| line.strip_prefix(start))?;
    let words = [" //----- //", " ***"]
        .iter()
        .find_map(|end| words.strip_suffix(end))?;
    let (moment, words) = match words.split_once(' ')? {
        ("Before", words) => (Moment::Before, words),
        ("After", words) => (Moment::After, words),
        _ => return None,
    };
    let function = words
        .split_once("func' operation: @")
        .map(|(_, name)| name.trim_matches([')', '"']));
    let pass = [" (", ": "]
        .iter()
        .fold(words, |words, end| words.split(end).next().unwrap_or(words));
    let (pass, scope) = (
        pass.trim_end_matches(" Failed"),
        function.map_or(Scope::Dump, Scope::Function),
    );
    Some(Banner {
        moment,
        pass,
        scope,
        length: line.len(),
    })
}

fn split<'t>(_: &Banner<'t>, body: &'t str) -> Dump<'t> {
    let mut dump = Dump::default();
    let mut lines = body
        .lines()
        .map(str::trim_ascii_end)
        .filter(|line| !line.is_empty())
        .peekable();
    let mut aliases = FxHashMap::default();
    while let Some((name, value)) = lines.peek().copied().and_then(mlir::alias) {
        if !value.starts_with("loc(") {
            aliases.insert(name, expand(value, &aliases).into_owned());
        }
        lines.next();
    }

    let is_top = lines.peek().is_some_and(|line| mlir::is_top_module(line));
    let Some(outside) = operation(body, &mut lines, |name, text| {
        _ = dump.add(name, expand(text, &aliases))
    }) else {
        dump.is_cut = true;
        return dump;
    };
    dump.module = is_top.then_some("");
    if is_top && !outside.is_empty() {
        dump.add("", expand(&outside, &aliases).into_owned());
        dump.pieces.rotate_right(1);
    }
    // A diagnostic may go on to print a whole operation.
    for line in lines.filter(|line| mlir::alias(line).is_none()) {
        if line.contains("note: see current operation:") {
            break;
        }
        dump.hear(line);
    }
    dump
}

/// An operation whose region is open.
struct Opened<'t> {
    name: &'t str,
    start: usize,
    depth: usize,
    is_function: bool,
}

/// Reads one operation by its braces, since pasting may lose the indentation. It hands over each function, and each
/// other named operation that holds none. It gives the globals and declarations, or none if the operation has no end.
fn operation<'t>(
    body: &'t str,
    lines: impl Iterator<Item = &'t str>,
    mut take: impl FnMut(&'t str, &'t str),
) -> Option<String> {
    let (mut outside, mut depth, mut open) = (String::new(), 0_usize, None::<Opened>);
    for line in lines {
        let (code, start) = (line.trim_ascii_start(), offset_in(body, line));
        let (closes, opens) = (code.starts_with('}'), mlir::opens(code));
        if opens
            && !closes
            && !mlir::is_module(code)
            && open.as_ref().is_none_or(|open| !open.is_function)
        {
            let is_function = mlir::function_name(code).is_some();
            let name = mlir::symbol_name(code)
                .filter(|_| is_function || (open.is_none() && !code.starts_with('%')));
            open = name
                .map(|name| Opened {
                    name,
                    start,
                    depth,
                    is_function,
                })
                .or(open);
        } else if depth == 1 && open.is_none() && !opens && !closes && !code.starts_with('^') {
            outside.extend([code, "\n"]);
        }
        depth = (depth + usize::from(opens)).saturating_sub(usize::from(closes));
        if let Some(done) = open.take_if(|open| open.depth == depth) {
            take(done.name, &body[done.start..line_end(body, start)]);
        }
        if depth == 0 {
            return Some(outside);
        }
    }
    None
}

/// A function that is dumped alone has its aliases expanded, so it must look the same within a module.
fn expand<'t>(text: &'t str, aliases: &FxHashMap<&str, String>) -> Cow<'t, str> {
    /// Aliases of aliases could otherwise double the text with each line.
    const LONGEST: usize = 4096;
    let (mut expanded, mut done) = (String::new(), 0);
    for at in memchr::memchr2_iter(b'#', b'!', text.as_bytes()) {
        let name = mlir::alias_name(&text[at..]);
        if let Some(value) = aliases.get(name).filter(|value| value.len() <= LONGEST) {
            expanded.extend([&text[done..at], value]);
            done = at + name.len();
        }
    }
    if done == 0 {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(expanded + &text[done..])
    }
}
