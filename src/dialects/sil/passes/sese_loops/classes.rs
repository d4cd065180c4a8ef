//! The equivalence classes that argument passing induces: a block's argument is one with all that is passed to it.

use super::Job;
use super::body::Body;
use super::rules::CLASSES;
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::rows::Rows;
use crate::ir::{NodeId, NodeMap, NodeSet, Role, Stop, Store, Topic};
use crate::text::words::count;
use std::iter::successors;
use std::mem::replace;

static MEMBERS: Topic = Topic {
    title: "Classes",
    inline: false,
};

/// How many links are followed to tell classes apart, and how many members of each are shown.
const FOLLOWED: usize = 64;
const SHOWN: usize = 16;
/// After this many links, a search is content with the members that it has, if one of them will do. Otherwise one
/// counter that runs through a thousand loops would be followed to its end for each of them.
pub(super) const SEARCHED: usize = 512;

/// The members of one value's class, nearest first.
pub(super) struct Class {
    pub members: Vec<NodeId>,
    /// By member, the index of the one through which it was found.
    sources: Vec<usize>,
    /// Whether the search went to the end.
    pub is_whole: bool,
}

#[derive(Default)]
pub(super) struct Search {
    /// By node, the number of the last search that found it.
    found_in: Vec<u32>,
    number: u32,
}

impl Search {
    /// Follows at least `effort` links, and goes on until a member settles the matter. It asks each in turn.
    /// A node and its twin count as one, so the class is what it was before the loop's tail was cloned.
    pub fn class(
        &mut self,
        ir: &Store,
        rows: &Rows,
        value: NodeId,
        twins: &NodeMap<NodeId>,
        effort: usize,
        mut settles: impl FnMut(NodeId) -> bool,
    ) -> Class {
        self.number += 1;
        self.found_in.resize(ir.id_bound(), 0);
        let mut is_new =
            |node: &NodeId| replace(&mut self.found_in[node.index()], self.number) != self.number;
        is_new(&value);
        let mut class = Class {
            members: vec![value],
            sources: vec![0],
            is_whole: false,
        };
        let (mut source, mut spent, mut is_settled) = (0, 0, settles(value));
        while let Some(&member) = class.members.get(source) {
            for linked in links(ir, rows, member).chain([twins.get(&member).copied()]) {
                spent += 1;
                if spent > effort && is_settled {
                    return class;
                }
                if let Some(linked) = linked.filter(&mut is_new) {
                    is_settled |= settles(linked);
                    class.members.push(linked);
                    class.sources.push(source);
                }
            }
            source += 1;
        }
        Class {
            is_whole: true,
            ..class
        }
    }
}

impl Class {
    /// The shortest chain from the class's own value to the member of some index, with both ends.
    pub fn chain(&self, index: usize) -> Vec<NodeId> {
        let indices = successors(Some(index), |&index| {
            (index > 0).then(|| self.sources[index])
        });
        let mut chain: Vec<NodeId> = indices.map(|index| self.members[index]).collect();
        chain.reverse();
        chain
    }
}

/// What is passed to a value, and the arguments to which it is passed. An `undef` or another use gives none.
fn links<'a>(
    ir: &'a Store,
    rows: &'a Rows,
    value: NodeId,
) -> impl Iterator<Item = Option<NodeId>> + 'a {
    let incoming = ir
        .is(value, Kind::Parameter)
        .then(|| rows.incoming(ir, value))
        .into_iter()
        .flatten();
    incoming
        .map(|operand| ir.target(operand))
        .chain(ir.uses(value).map(|operand| rows.receiver(ir, operand)))
}

impl Job<'_, '_> {
    /// Puts on show the classes of what the loop and its exit blocks pass on.
    pub(super) fn show_classes(&mut self, body: &Body) -> Result<(), Stop> {
        self.retract_facts();
        let classes = self.classes_passed_on(body);
        for members in &classes {
            for &member in members {
                let label = format!("in {}", self.name(self.rw.block_of(member)));
                self.show_fact(
                    &MEMBERS,
                    member,
                    Some(members[0]).filter(|&first| first != member),
                    &label,
                );
            }
        }

        self.rw.point(Role::Header, body.header);
        let template = if body.is_canonical(self.rw) {
            "The values that the loop at {0} passes form {1}. It needs no new header, since {0} is its only way out and \
             has no effect."
        } else {
            "A block's argument is in one class with every value that is passed to it. The values that the loop \
             at {0} passes form {1}."
        };
        self.rw.step(
            &CLASSES,
            body.header,
            template,
            args![body.header, &*count(classes.len(), "class")],
        )
    }

    /// The nearest members of each, in the order in which they were made.
    fn classes_passed_on(&mut self, body: &Body) -> Vec<Vec<NodeId>> {
        let ir: &Store = self.rw;
        let exits = body.exit_blocks(ir);
        let edges = body.back_edges.iter().chain(&body.exit_edges).copied();
        let edges = edges.chain(exits.iter().flat_map(|&exit| ir.edges(exit)));
        let passed = edges
            .flat_map(|edge| ir.children(edge))
            .filter_map(|operand| ir.target(operand));
        let (mut classes, mut seen, rows) = (Vec::new(), NodeSet::default(), Rows::default());
        for value in ir.parameters(body.header).chain(passed) {
            if !seen.contains(&value) {
                let mut members = self
                    .search
                    .class(ir, &rows, value, &NodeMap::default(), FOLLOWED, |_| true)
                    .members;
                // A search that stopped short of this value may have met the same class.
                let is_new = !members.iter().any(|member| seen.contains(member));
                seen.extend(&members);
                members.truncate(SHOWN);
                members.sort_unstable();
                classes.extend(is_new.then_some(members));
            }
        }
        classes
    }
}
