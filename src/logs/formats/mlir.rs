//! MLIR's `-mlir-print-ir-before-all` and `-mlir-print-ir-after-all`.

use super::{Banner, Dump, Format, Moment, Scope, line_end, trimmed_hash};
use crate::logs::lines::{mlir, offset_in};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

pub(super) static MLIR: Format = Format {
    marker: " IR Dump ",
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
    let words = ["// -----// IR Dump ", "// *** IR Dump "].iter().find_map(|start| line.strip_prefix(start))?;
    let words = [" //----- //", " ***"].iter().find_map(|end| words.strip_suffix(end))?;
    let (moment, words) = match words.split_once(' ')? {
        ("Before", words) => (Moment::Before, words),
        ("After", words) => (Moment::After, words),
        _ => return None,
    };
    let function = words.split_once("func' operation: @").map(|(_, name)| name.trim_matches([')', '"']));
    let pass = [" (", ": "].iter().fold(words, |words, end| words.split(end).next().unwrap_or(words));
    let (pass, scope) = (pass.trim_end_matches(" Failed"), function.map_or(Scope::Dump, Scope::Function));
    Some(Banner { moment, pass, scope, length: line.len() })
}

fn split<'t>(_: &Banner<'t>, body: &'t str) -> Dump<'t> {
    let mut dump = Dump::default();
    let mut lines = body.lines().map(str::trim_ascii_end).filter(|line| !line.is_empty()).peekable();
    let mut aliases = FxHashMap::default();
    while let Some((name, value)) = lines.peek().copied().and_then(mlir::alias) {
        if !value.starts_with("loc(") {
            aliases.insert(name, expand(value, &aliases).into_owned());
        }
        lines.next();
    }

    // The dump is one operation, which ends where its lines come back to the margin.
    let is_top = lines.peek().is_some_and(|line| mlir::is_top_module(line));
    let mut function = None;
    dump.is_cut = true;
    for line in lines.by_ref() {
        let code = line.trim_ascii_start();
        let (start, depth) = (offset_in(body, line), offset_in(line, code));
        match function {
            None => function = mlir::function_name(code).map(|name| (name, start, depth)),
            Some((name, from, margin)) if depth == margin && code.starts_with('}') => {
                dump.add(name, expand(&body[from..line_end(body, start)], &aliases));
                function = None;
            }
            Some(_) => {}
        }
        if depth == 0 && !code.starts_with('^') && !code.ends_with('{') {
            dump.is_cut = function.is_some();
            break;
        }
    }
    dump.module = (is_top && !dump.is_cut).then_some("");
    // A diagnostic may go on to print a whole operation.
    for line in lines.filter(|line| mlir::alias(line).is_none()) {
        if line.contains("note: see current operation:") {
            break;
        }
        dump.hear(line);
    }
    dump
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
    if done == 0 { Cow::Borrowed(text) } else { Cow::Owned(expanded + &text[done..]) }
}
