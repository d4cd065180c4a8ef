//! The files of rustc's `-Zdump-mir`, one after the other.

use super::{Banner, Dump, Format, Moment, Scope, trimmed_hash};
use crate::logs::lines::{mir, offset_in};

pub(in crate::logs) static RUSTC: Format = Format {
    marker: "// MIR for `",
    banner,
    least_banners: 1,
    dialect: "mir",
    splitter: || Box::new(split),
    fingerprint: trimmed_hash,
    is_routine: |_| false,
    nests: false,
    unmixed: "remove the folder and compile again",
    counterpart: |_| None,
};

fn banner(line: &str) -> Option<Banner<'_>> {
    let (item, words) = line.strip_prefix(RUSTC.marker)?.rsplit_once("` ")?;
    let (moment, pass) = match words.split_once(' ')? {
        ("before", pass) => (Moment::Before, pass),
        // Phases, such as `built`, are in lower case.
        ("after", phase) if phase.starts_with(char::is_lowercase) => (Moment::State, phase),
        ("after", pass) => (Moment::After, pass),
        _ => return None,
    };
    Some(Banner { moment, pass, scope: Scope::Function(item), length: line.len() })
}

fn split<'t>(banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
    let mut dump = Dump::default();
    let mut lines = body.lines().map(str::trim_ascii_end).skip_while(|line| mir::item_name(line).is_none());
    match (lines.next(), lines.find(|&line| line == "}"), banner.scope) {
        (Some(first), Some(last), Scope::Function(item)) => {
            dump.add(item, &body[offset_in(body, first)..=offset_in(body, last)]);
        }
        (first, ..) => dump.is_cut = first.is_some(),
    }
    dump
}
