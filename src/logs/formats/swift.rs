//! swiftc's `-Xllvm -sil-print-all`, `-sil-print-function`, `-sil-print-around` and their like.

use super::{Banner, Dump, Format, Moment, Scope, line_end, trimmed_hash};
use crate::dialects::lines::offset_in;

pub(super) static SWIFT: Format = Format {
    marker: "*** ",
    openers: &["*** "],
    banner,
    least_banners: 2,
    dialect: "sil",
    splitter: || Box::new(split),
    fingerprint: trimmed_hash,
    is_routine: is_trace,
    nests: false,
    unmixed: "compile one file at a time, or add -wmo",
    counterpart: |pass| (pass == "AddressLowering").then_some("address-lowering"),
};

fn banner(line: &str) -> Option<Banner<'_>> {
    let words = line.trim_ascii_start().strip_prefix("*** ")?;
    let name = words
        .rsplit_once(", pass")
        .and_then(|(_, rest)| rest.split_once(": ")?.1.split(" (").next());
    let (moment, scope) = match words.split_ascii_whitespace().take(3).collect::<Vec<_>>()[..] {
        ["SIL", "module", "before"] if name.is_none() => (Moment::State, Scope::Dump),
        ["SIL", "module", "before"] => (Moment::Before, Scope::Dump),
        ["SIL", "module", "after"] => (Moment::After, Scope::Dump),
        ["SIL", "function", "before"] => (Moment::Before, Scope::Group),
        ["SIL", "function", "after"] => (Moment::After, Scope::Group),
        ["New", "SIL", "function"] => (Moment::After, Scope::Function("")),
        _ => return None,
    };
    Some(Banner {
        moment,
        pass: name.unwrap_or_default(),
        scope,
        length: line.len(),
    })
}

fn split<'t>(banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
    let mut dump = Dump {
        is_new: banner.scope == Scope::Function(""),
        ..Dump::default()
    };
    let (mut outside, mut function, mut title) = (String::new(), None, None);
    let mut is_over = false;
    for line in body.lines().map(str::trim_ascii_end) {
        let (at, code) = (offset_in(body, line), line.trim_ascii_start());
        match function {
            Some((name, start)) if code.starts_with('}') => {
                dump.add(name, &body[start..line_end(body, at)]).title = title.take();
                function = None;
            }
            Some(_) => {}
            None if is_trace(line) => is_over = true,
            None if is_over || is_diagnostic(line) => {
                is_over = true;
                dump.hear(line);
            }
            None if code.starts_with("sil ") && line.ends_with('{') => {
                function = function_name(line).map(|name| (name, at))
            }
            None if code.starts_with("//") => title = title.or(code.strip_prefix("// ")),
            None => {
                title = None;
                outside.extend([line, "\n"]);
            }
        }
    }
    dump.is_cut = function.is_some();
    if outside.trim_start().starts_with("sil_stage") && !dump.is_cut {
        dump.module = Some("");
        dump.has_trailer = is_over || body.trim_end_matches(' ').ends_with("\n\n\n");
        dump.add("", outside);
        dump.pieces.rotate_right(1);
    }
    dump
}

fn function_name(line: &str) -> Option<&str> {
    line.split_once(" : ")?
        .0
        .rsplit_once(" @")
        .map(|(_, name)| name)
}

fn is_trace(line: &str) -> bool {
    [
        "Start function passes",
        "  Run #",
        "  Run module pass",
        "  (Skip) ",
        "  (Disabled) ",
    ]
    .iter()
    .any(|start| line.starts_with(start))
}

fn is_diagnostic(line: &str) -> bool {
    let starts = [
        "Stack dump:",
        "Please submit a bug report",
        "SIL verification failed",
        "Assertion failed",
    ];
    starts.iter().any(|start| line.starts_with(start))
        || (!line.starts_with(' ')
            && [": error: ", ": warning: ", ": remark: "]
                .iter()
                .any(|kind| line.contains(kind)))
}
