//! What values and blocks are called between the two programs.
//!
//! Old code keeps its old name until the last step, and new code has its new name. Where that would clash, the new code
//! gets a plain number, as a compiler gives one to a value that has no name.

use super::apply::Editor;
use super::matching::stem;
use super::sides::{NEW, OLD};
use super::steps::Batch;
use super::tree::{Class, Ix};
use crate::ir::{Build, Naming, NodeId, NodeMap, Shape, Store, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many numbers may be shifted before some are spread out, so that later insertions find room. Without that, many
/// insertions into a huge function would take quadratic time.
const SHIFTS: usize = 1 << 19;
const SPREAD: u64 = 16;

/// The names that are in use, each with its function's position in the new tree.
#[derive(Default)]
pub(super) struct InterimNames {
    is_filled: bool,
    /// Names that their holders have in the new program too.
    lasting: FxHashSet<(Ix, Sym)>,
    /// Other names, with those of their holders that may still be there.
    passing: FxHashMap<(Ix, Sym), Vec<NodeId>>,
    /// For each stem, the number from which to look for one that is free.
    counters: FxHashMap<(Ix, Sym), u64>,
    /// Where numbers must ascend, the holder of each.
    numbers: FxHashMap<(Ix, u64), NodeId>,
    shifts: usize,
}

fn is_definition(class: Class) -> bool {
    matches!(class, Class::Binder | Class::Block)
}

/// The number that is all of a name, but for its sigil.
fn number(name: &str) -> Option<u64> {
    name.strip_prefix('%').unwrap_or(name).parse().ok()
}

/// What stands before the number in a name that is made for this one.
fn prefix(name: &str) -> &str {
    if name.starts_with('%') {
        "%"
    } else {
        stem(name)
    }
}

impl Editor<'_, '_> {
    pub(super) fn give_interim_names(&mut self, batch: &Batch) {
        let news = &self.trees[NEW];
        let must_ascend = self.sides().semantics.naming() == Naming::AscendingSsa;
        let mut unnumbered = Vec::new();
        for &at in &batch.placed {
            if !news[at].is_unmatched() {
                let moved = (at..news[at].end)
                    .filter(|&at| is_definition(news[at].class) && !news[at].is_unmatched());
                if must_ascend {
                    unnumbered.extend(moved.filter(|&at| self.number_of(self.id(at)).is_some()));
                } else if self.changes_region(at) {
                    moved.for_each(|at| self.avoid_namesakes(at));
                }
            } else if is_definition(news[at].class) {
                self.fill_names();
                let name = self.new_ir.str(self.new_ir.text(news[at].id));
                let key = self.key(news[at].scope, name);
                if must_ascend && (number(name).is_some() || self.is_passing(key)) {
                    // Its sigil is all that counts of this.
                    self.rw.set_text(self.id(at), key.1);
                    unnumbered.push(at);
                } else {
                    self.give_new_name(at);
                }
            }
        }
        if !unnumbered.is_empty() {
            self.fill_names();
            unnumbered.sort_unstable();
            unnumbered.dedup();
            for function in unnumbered.chunk_by(|&a, &b| news[a].scope == news[b].scope) {
                self.number_in_order(news[function[0]].scope, function);
            }
        }
    }

    /// Whether a statement moves to another region. Sibling regions may use the same names.
    fn changes_region(&self, at: Ix) -> bool {
        let [olds, news] = self.trees;
        let (source, target) = (olds[news[at].partner].parent, news[at].parent);
        news[at].in_block
            && news[target].class == Class::Block
            && olds[olds[source].parent].partner != news[target].parent
    }

    fn avoid_namesakes(&mut self, at: Ix) {
        self.fill_names();
        let (node, scope) = (self.id(at), self.trees[NEW][at].scope);
        let name = self.rw.str(self.rw.text(node)).to_owned();
        let (key, new_name) = (
            self.key(scope, &name),
            self.new_ir.str(self.new_ir.text(self.trees[NEW][at].id)),
        );
        if let Some(holders) = self.names.passing.get_mut(&key) {
            holders.retain(|&holder| holder != node);
        }
        if self.is_passing(key) || name != new_name {
            self.give_new_name(at);
        }
    }

    /// Gives a node its name in the new program or, if that is in use, a number.
    fn give_new_name(&mut self, at: Ix) {
        let (node, model) = (self.id(at), &self.trees[NEW][at]);
        let name = self.new_ir.str(self.new_ir.text(model.id));
        let (text, key) = (self.rw.intern(name), self.key(model.scope, name));
        if !name.is_empty() && self.is_passing(key) {
            self.give_free_number(node, model.scope, name);
        } else {
            self.rw.set_text(node, text);
            self.names.lasting.insert(key);
        }
    }

    fn key(&mut self, scope: Ix, name: &str) -> (Ix, Sym) {
        let reference = self.sides().semantics.reference(name);
        // A let binding can move to another function, so its name must be free in all.
        let is_local = self.trees[NEW][self.trees[NEW][scope].end - 1].in_block;
        (if is_local { scope } else { 0 }, self.rw.intern(reference))
    }

    fn number_of(&self, node: NodeId) -> Option<u64> {
        number(self.rw.str(self.rw.text(node)))
    }

    /// Reads the old names, the first time that a step needs a name. Most never do.
    fn fill_names(&mut self) {
        if std::mem::replace(&mut self.names.is_filled, true) {
            return;
        }
        let [olds, news] = self.trees;
        let must_ascend = self.sides().semantics.naming() == Naming::AscendingSsa;
        for at in olds.all().filter(|&at| is_definition(olds[at].class)) {
            let (node, scope) = (
                olds[at].id,
                self.sides().in_new(OLD, olds[at].scope).unwrap_or(0),
            );
            if must_ascend && let Some(number) = self.number_of(node) {
                self.names.numbers.insert((scope, number), node);
                continue;
            }
            let name = self.sides().text(OLD, at).to_owned();
            let key = self.key(scope, &name);
            if !olds[at].is_unmatched()
                && self.new_ir.str(self.new_ir.text(news[olds[at].partner].id)) == name
            {
                self.names.lasting.insert(key);
            } else {
                self.names.passing.entry(key).or_default().push(node);
            }
        }
    }

    fn is_passing(&mut self, key: (Ix, Sym)) -> bool {
        self.names.passing.get_mut(&key).is_some_and(|holders| {
            while holders.pop_if(|holder| !self.rw.is_live(*holder)).is_some() {}
            !holders.is_empty()
        })
    }

    fn give_free_number(&mut self, node: NodeId, scope: Ix, name: &str) {
        let prefix = prefix(self.sides().semantics.reference(name));
        let counter = self.key(scope, prefix);
        loop {
            let number = self.names.counters.entry(counter).or_default();
            let name = format!("{prefix}{number}");
            *number += 1;
            let key = self.key(scope, &name);
            if !self.names.lasting.contains(&key) && !self.is_passing(key) {
                self.names.passing.entry(key).or_default().push(node);
                return self.rw.set_text(node, key.1);
            }
        }
    }

    /// Gives each of these the number after the one above it, and shifts those below it as far as needed.
    fn number_in_order(&mut self, scope: Ix, definitions: &[Ix]) {
        let mut waiting: NodeMap<Option<u64>> =
            definitions.iter().map(|&at| (self.id(at), None)).collect();
        let mut queue = Vec::new();
        for node in definitions.iter().map(|&at| self.id(at)) {
            let above = std::iter::successors(Some(node), |&node| preceding(self.rw, node)).skip(1);
            let lowest = above
                .map(|other| (other, self.dialect.shape(self.rw, other)))
                .take_while(|&(_, shape)| shape != Shape::Function)
                .filter(|&(_, shape)| matches!(shape, Shape::Binder | Shape::Block))
                .find_map(|(other, _)| match waiting.get(&other) {
                    Some(&lowest) => lowest,
                    None => Some(self.number_of(other)? + 1),
                });
            waiting.insert(node, Some(lowest.unwrap_or(0)));
            queue.push((lowest.unwrap_or(0), Some(node)));
        }
        queue.sort_by_key(|&(lowest, _)| lowest);
        let is_spread = self.names.shifts > SHIFTS;
        if is_spread {
            self.names.shifts = 0;
        }
        // Old numbers below `next_old` are dealt with, and new ones below `free` are given out.
        let (mut next_old, mut free, mut given) = (0, 0, Vec::new());
        for (lowest, node) in queue.into_iter().chain([(u64::MAX, None)]) {
            while next_old < lowest.min(free) {
                if let Some(holder) = self.names.numbers.remove(&(scope, next_old))
                    && self.rw.is_live(holder)
                    && !waiting.contains_key(&holder)
                    && self.number_of(holder) == Some(next_old)
                {
                    given.push((holder, free));
                    free += if is_spread { SPREAD } else { 1 };
                }
                next_old += 1;
            }
            if let Some(node) = node {
                (next_old, free) = (next_old.max(lowest), free.max(lowest));
                given.push((node, free));
                free += 1;
            }
        }
        self.names.shifts += if is_spread { 0 } else { given.len() };
        for (node, number) in given {
            let sigil = if self.rw.str(self.rw.text(node)).starts_with('%') {
                "%"
            } else {
                ""
            };
            let name = self
                .rw
                .intern(&compact_str::format_compact!("{sigil}{number}"));
            self.rw.set_text(node, name);
            self.names.numbers.insert((scope, number), node);
        }
    }
}

/// The node before this one in text order.
fn preceding(ir: &Store, node: NodeId) -> Option<NodeId> {
    match ir.prev(node) {
        Some(sibling) => std::iter::successors(Some(sibling), |&node| ir.last(node)).last(),
        None => ir.parent(node),
    }
}
