//! The files of rustc's `-Zdump-mir`, one after the other.

use super::{Banner, Dump, Format, Moment, Scope, Splitter, trimmed_hash};
use crate::dialects::lines::offset_in;
use crate::dialects::mir;
use rustc_hash::FxHashMap;

/// What the reader of a folder writes after each file, before the part of its name that stands for the item.
pub(in crate::logs) const ITEM_MARK: &str = "\n// From the files of ";

pub(in crate::logs) static RUSTC: Format = Format {
    marker: "// MIR for `",
    openers: &[],
    banner,
    least_banners: 1,
    dialect: "mir",
    splitter: || Box::new(Items::default()),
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
    Some(Banner {
        moment,
        pass,
        scope: Scope::Function(item),
        length: line.len(),
    })
}

/// Only their files' names tell apart the shims of different types, or the impls that one macro makes.
#[derive(Default)]
struct Items {
    /// How many items have had each path. An item's files come together, so only the last one can recur.
    namesakes: FxHashMap<String, usize>,
    last: String,
}

impl Splitter for Items {
    fn split<'t>(&mut self, banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
        let mut dump = Dump::default();
        let (body, item) = body.rsplit_once(ITEM_MARK).unwrap_or((body, ""));
        let mut lines = body
            .lines()
            .map(str::trim_ascii_end)
            .skip_while(|line| mir::item_name(line).is_none());
        match (lines.next(), lines.find(|&line| line == "}"), banner.scope) {
            (Some(first), Some(last), Scope::Function(path)) => {
                let name = self.name(path, item.lines().next().unwrap_or_default());
                dump.add(name, &body[offset_in(body, first)..=offset_in(body, last)]);
            }
            (first, ..) => dump.is_cut = first.is_some(),
        }
        dump
    }
}

impl Items {
    fn name(&mut self, path: &str, item: &str) -> String {
        let count = self.namesakes.entry(path.to_owned()).or_default();
        *count += usize::from(self.last != item);
        item.clone_into(&mut self.last);
        if *count > 1 {
            format!("{path} #{count}")
        } else {
            path.to_owned()
        }
    }
}
