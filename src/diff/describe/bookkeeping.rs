//! Steps that an engineer skips.

use super::Step;
use super::sentence::{Code, Description, agree};
use crate::diff::rules::{DEBUG_INFO, DECLARATIONS, FLAGS, LCSSA, LIVENESS};
use crate::diff::script::Action;
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::Ix;
use crate::ir::Operation;
use crate::text::words::count;
use rustc_hash::{FxHashMap, FxHashSet};

/// How many bytes of one flag are shown. Metadata can be long.
const FLAG: usize = 60;

/// The words that lead a function's attributes, and come and go with the first of them.
const HEADING: [&str; 2] = ["Function", "Attrs"];

impl Step<'_> {
    pub(super) fn bookkeeping(&self) -> Option<Description> {
        if !self.moved.is_empty()
            || !self.edited[NEW].is_empty()
            || self.blocks.iter().any(|blocks| !blocks.is_empty())
        {
            return None;
        }
        match (&self.free[OLD][..], &self.free[NEW][..]) {
            ([], []) => self.markers().or_else(|| self.flags()),
            (_, []) => self.forwarding_phis(OLD),
            ([], _) => self.forwarding_phis(NEW),
            _ => None,
        }
    }

    fn forwarding_phis(&self, side: Side) -> Option<Description> {
        let (sides, phis) = (self.sides, &self.free[side]);
        let value = sides.forwarded(side, phis[0])?;
        if !phis.iter().all(|&phi| sides.forwarded(side, phi).is_some()) {
            return None;
        }
        let words = match (side, phis.len()) {
            (OLD, 1) => ", a phi that only passes {} on, is removed.",
            (_, 1) => " is a new phi that only passes {} on.",
            (OLD, _) => ", phis that only pass a value on, are removed.",
            _ => " are new phis that only pass a value on.",
        };
        let names = phis.iter().map(|&phi| self.label(side, phi));
        Some(
            self.about(&LCSSA, side, phis[0])
                .list(names)
                .say(words, [self.name(side, value)]),
        )
    }

    /// Debug values, liveness marks and declarations.
    fn markers(&self) -> Option<Description> {
        let sides = self.sides;
        let edits = self
            .batch
            .edits
            .iter()
            .map(|&edit| self.script.edits[edit as usize]);
        let mut lines: Vec<(Side, Ix, Action)> = edits
            .map(|edit| {
                (
                    edit.node().0,
                    sides.trees[edit.node().0][edit.node().1].line,
                    edit.action,
                )
            })
            .filter(|&(side, line, action)| {
                sides.is_bookkeeping(side, line) && action != Action::Annotate
            })
            .collect();
        lines.dedup_by_key(|&mut (side, line, _)| (side, line));
        let &(side, first, action) = lines.first()?;
        let rule = match sides.operation(side, first) {
            Operation::Debug => &DEBUG_INFO,
            Operation::Liveness => &LIVENESS,
            _ => &DECLARATIONS,
        };
        let is = agree(lines.len(), "is", "are");
        let verb = match action {
            _ if lines.iter().any(|&(_, _, other)| other != action) => "changed",
            Action::Insert => "inserted",
            Action::Delete => "removed",
            Action::Move => "moved",
            _ if lines.len() == 1 => {
                let code = [
                    self.quote(OLD, sides.trees[NEW][first].partner),
                    self.quote(NEW, first),
                ];
                return Some(
                    self.about(rule, side, first)
                        .say("{}", [super::arrow(code)]),
                );
            }
            _ => "changed",
        };
        let code = lines.iter().map(|&(side, line, _)| self.quote(side, line));
        Some(
            self.about(rule, side, first)
                .list(code)
                .say(&format!(" {is} {verb}."), []),
        )
    }

    fn flags(&self) -> Option<Description> {
        let (sides, news) = (self.sides, &self.sides.trees[NEW]);
        let is_annotated = |&at: &Ix| {
            !news[at].is_unmatched() && sides.extra(OLD, news[at].partner) != sides.extra(NEW, at)
        };
        let mut annotations = self.batch.changed[NEW].iter().copied().filter(is_annotated);
        let at = annotations.next()?;
        let flags = [(OLD, news[at].partner), (NEW, at)].map(|(side, at)| {
            let extra = sides.extra(side, at);
            let flags = sides.semantics.flags(extra).into_iter();
            flags
                .flat_map(|flag| attributes(&extra[flag]))
                .collect::<Vec<_>>()
        });
        let [lost, gained] = [OLD, NEW].map(|side| {
            let mut counts: FxHashMap<&str, usize> = FxHashMap::default();
            flags[1 - side]
                .iter()
                .for_each(|flag| *counts.entry(flag).or_default() += 1);
            let mut seen = FxHashSet::default();
            let mut extra = Vec::new();
            for &flag in &flags[side] {
                match counts.get_mut(flag) {
                    Some(count @ 1..) => *count -= 1,
                    _ => extra.extend(seen.insert(flag).then_some(flag)),
                }
            }
            extra
        });
        let code = |flags: &[&str]| -> Code {
            let cut = |flag: &&str| match flag.floor_char_boundary(FLAG) {
                end if end < flag.len() => format!("{}...", &flag[..end]),
                _ => flag.to_string(),
            };
            flags.iter().map(cut).collect::<Vec<_>>().join(" ").into()
        };
        let (words, flags) = match (lost.is_empty(), gained.is_empty()) {
            (true, true) => ("The flags or attributes of {} change.", vec![]),
            (true, false) => ("{} gains {}.", vec![code(&gained)]),
            (false, true) => ("{} loses {}.", vec![code(&lost)]),
            (false, false) => (
                "{} loses {} and gains {}.",
                vec![code(&lost), code(&gained)],
            ),
        };
        let line = news[at].line;
        let name = match self.own_name(NEW, line) {
            Some(name) if sides.is_ssa() || !news[line].in_block => name,
            _ => self.quote(OLD, news[line].partner),
        };
        let others = match annotations.count() {
            0 => String::new(),
            others => format!(" Flags change on {} too.", count(others, "more line")),
        };
        Some(
            self.about(&FLAGS, NEW, line)
                .say(words, [name].into_iter().chain(flags))
                .say(&others, []),
        )
    }
}

/// A flag or, if it is a list of attributes, each of those. References that the dump does not define say nothing, and
/// are left out.
fn attributes(flag: &str) -> impl Iterator<Item = &str> {
    let flag = flag.trim_end_matches(" !_");
    let is_list = flag.starts_with(|c: char| c.is_alphabetic() || c == '"')
        && !flag.ends_with(char::is_numeric);
    let (mut depth, mut is_quoted, mut end) = (0, false, 0);
    let parts = flag.split(move |c: char| {
        let before = &flag[..end];
        end += c.len_utf8();
        depth += i32::from(c == '(') - i32::from(c == ')');
        is_quoted ^= c == '"';
        let is_in_pair = before.ends_with('=') || flag[end..].starts_with('=');
        is_list && c == ' ' && depth == 0 && !is_quoted && !is_in_pair
    });
    parts.filter(|part| !part.is_empty() && !part.starts_with('#') && !HEADING.contains(part))
}
