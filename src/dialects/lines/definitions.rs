//! What references such as `!7`, `#map1` and `alloc5` stand for, in a form that is blind to their names.

use super::template::{Meaning, Span, spans};
use super::{Lines, references};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// A longer meaning gives way to its hash. Definitions that each use the last one twice would otherwise double it.
const LONGEST: usize = 400;

/// How a definition counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// Its text could stand in the place of a reference to it, and is shown there if it is short.
    Inline,
    /// It is known by its name.
    Named,
    /// As `Named`, but it is part of the program even if nothing refers to it.
    Standalone,
    /// It is not the same object as another that has the same text.
    Distinct,
    /// It only says where code came from.
    Location,
}

pub(super) struct Definition<'t> {
    pub key: &'t str,
    pub class: Class,
    pub text: &'t str,
    template: String,
}

/// The definitions of one module.
#[derive(Default)]
pub(crate) struct Definitions<'t> {
    pub(super) all: Vec<Definition<'t>>,
    positions: FxHashMap<&'t str, usize>,
}

/// A definition, with those that it refers to put in.
#[derive(Clone, Default)]
pub(super) struct Expansion<'d> {
    pub meaning: String,
    /// The other definitions that it refers to, in order, but for locations.
    pub parts: Vec<usize>,
    pub is_part: bool,
    /// Whether it is, or leads to, one of [`Class::Distinct`].
    pub has_identity: bool,
    /// A reference that it leads to, and that has no definition.
    pub undefined: Option<&'d str>,
}

impl<'t> Definitions<'t> {
    pub(super) fn add(&mut self, key: &'t str, class: Class, text: &'t str, template: String) {
        let repeats = |known: &str| known.split_whitespace().eq(text.split_whitespace());
        match self.positions.get(key) {
            // rustc repeats a definition after each function that uses it, and LLVM merges attribute groups.
            Some(&known) if !repeats(self.all[known].text) => self.all[known].template += &template,
            Some(_) => {}
            None => {
                self.positions.insert(key, self.all.len());
                self.all.push(Definition {
                    key,
                    class,
                    text,
                    template,
                });
            }
        }
    }

    /// A definition as it was written.
    pub fn text(&self, key: &str) -> Option<&'t str> {
        self.position(key).map(|position| self.all[position].text)
    }

    pub(super) fn position(&self, reference: &str) -> Option<usize> {
        self.positions.get(reference.trim_ascii_start()).copied()
    }

    /// Expands each definition after those that it refers to.
    pub(super) fn expand(&self, lines: &Lines) -> Vec<Expansion<'_>> {
        let mut expansions = vec![Expansion::default(); self.all.len()];
        let mut graph = DiGraph::<(), ()>::new();
        self.all.iter().for_each(|_| _ = graph.add_node(()));
        for (at, definition) in self.all.iter().enumerate() {
            if definition.class == Class::Location {
                continue;
            }
            let references =
                spans(&definition.template).filter(|(span, _)| *span == Span::Reference);
            for (_, key) in references {
                match self.position(key) {
                    None => expansions[at].undefined = Some(key),
                    Some(part) if part == at || self.all[part].class == Class::Location => {}
                    Some(part) => {
                        expansions[at].parts.push(part);
                        expansions[part].is_part = true;
                        graph.add_edge(NodeIndex::new(at), NodeIndex::new(part), ());
                    }
                }
            }
        }
        for component in kosaraju_scc(&graph) {
            let mut members: Vec<usize> = component.iter().map(|node| node.index()).collect();
            members.sort_unstable();
            self.expand_component(lines, &members, &mut expansions);
        }
        expansions
    }

    fn expand_component(&self, lines: &Lines, members: &[usize], expansions: &mut [Expansion]) {
        let reached = || {
            let parts = members.iter().flat_map(|&member| &expansions[member].parts);
            members.iter().chain(parts).copied()
        };
        let has_identity = reached()
            .any(|at| self.all[at].class == Class::Distinct || expansions[at].has_identity);
        let undefined = reached().find_map(|at| expansions[at].undefined);
        let mut meanings: Vec<String> = members
            .iter()
            .map(|&member| self.own_meaning(lines, member, members, expansions))
            .collect();
        if members.len() > 1 {
            meanings = cycle_meanings(members, &meanings, expansions);
        }
        for (&member, meaning) in members.iter().zip(meanings) {
            let expansion = &mut expansions[member];
            (expansion.has_identity, expansion.undefined) = (has_identity, undefined);
            expansion.meaning = if meaning.len() > LONGEST {
                format!("{{{:x}}}", xxh3_128(meaning.as_bytes()))
            } else {
                meaning
            };
        }
    }

    /// A definition's meaning, with `self` for each reference into its own cycle.
    fn own_meaning(
        &self,
        lines: &Lines,
        at: usize,
        cycle: &[usize],
        expansions: &[Expansion],
    ) -> String {
        let mut meaning = Meaning::new(lines.spacing);
        if self.all[at].class == Class::Location {
            return meaning.text;
        }
        for (span, text) in spans(&self.all[at].template) {
            let part = (span == Span::Reference)
                .then(|| self.position(text))
                .flatten();
            match part {
                None => references::mean_span(lines, span, text, &mut meaning),
                // A loop's metadata lists its locations, if it has any.
                Some(part) if self.all[part].class == Class::Location => {
                    meaning
                        .text
                        .truncate(meaning.text.trim_end_matches(',').len());
                }
                Some(part) if cycle.binary_search(&part).is_ok() => {
                    meaning.push(if part == at { " self" } else { " cycle" });
                }
                Some(part) => [" ", &expansions[part].meaning]
                    .iter()
                    .for_each(|text| meaning.push(text)),
            }
        }
        meaning.text
    }
}

/// Means each definition of a cycle by a hash of the whole cycle, and its place in a walk over it.
///
/// References are ordered, so the walk depends only on where it starts: at the least of the meanings that occur
/// least often. If several definitions have that one, the start depends on the order of the file. Equal cycles may then
/// look different, but different ones never look equal.
fn cycle_meanings(members: &[usize], own: &[String], expansions: &[Expansion]) -> Vec<String> {
    let mut counts = FxHashMap::<&str, usize>::default();
    own.iter()
        .for_each(|meaning| *counts.entry(meaning).or_default() += 1);
    let start = (0..own.len()).min_by_key(|&at| (counts[&*own[at]], &own[at]));
    let mut order = Vec::from_iter(start);
    let mut places = vec![None; members.len()];
    places[order[0]] = Some(0);
    let (mut hash, mut done) = (Xxh3::new(), 0);
    while let Some(&at) = order.get(done) {
        hash.update(own[at].as_bytes());
        let parts = expansions[members[at]].parts.iter();
        for part in parts.filter_map(|part| members.binary_search(part).ok()) {
            let place = *places[part].get_or_insert_with(|| {
                order.push(part);
                order.len() - 1
            });
            hash.update(&place.to_le_bytes());
        }
        done += 1;
    }
    let hash = hash.digest128();
    let meaning = |place: Option<usize>| format!("{{{hash:x}.{}}}", place.unwrap_or(0));
    places.into_iter().map(meaning).collect()
}
