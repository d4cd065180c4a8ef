//! The equivalence classes that argument passing induces: a block's argument is one with all that is passed to it.

use super::Job;
use super::body::Body;
use super::rules::CLASSES;
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::ir::{NodeId, NodeMap, NodeSet, Role, Stop, Store, Topic};
use crate::words::count;
use std::iter::successors;

static MEMBERS: Topic = Topic { title: "Classes", inline: false };

/// How many links are followed to show a class.
const SHOWN: usize = 64;
/// After this many links, a search is content with the members that it has, if one of them will do. Otherwise one
/// counter that runs through a thousand loops would be followed to its end for each of them.
pub(super) const SEARCHED: usize = 512;

/// The members of one value's class, nearest first.
pub(super) struct Class {
    pub members: Vec<NodeId>,
    /// The member through which each other one was found.
    found_from: NodeMap<NodeId>,
}

impl Class {
    /// Follows at least `effort` links, and goes on until it has a wanted member. A node and its twin count as one,
    /// so the class is what it was before the loop's tail was cloned.
    pub fn of(
        ir: &Store,
        value: NodeId,
        twins: &NodeMap<NodeId>,
        effort: usize,
        is_wanted: impl Fn(NodeId) -> bool,
    ) -> Class {
        let mut class = Class { members: vec![value], found_from: NodeMap::default() };
        let (mut done, mut spent, mut has_wanted) = (0, 0, is_wanted(value));
        while let Some(&member) = class.members.get(done) {
            done += 1;
            for linked in links(ir, member).chain([twins.get(&member).copied()]) {
                spent += 1;
                if spent > effort && has_wanted {
                    return class;
                }
                if let Some(linked) = linked.filter(|linked| *linked != value && !class.found_from.contains_key(linked))
                {
                    has_wanted |= is_wanted(linked);
                    class.found_from.insert(linked, member);
                    class.members.push(linked);
                }
            }
        }
        class
    }

    pub fn contains(&self, value: NodeId) -> bool {
        value == self.members[0] || self.found_from.contains_key(&value)
    }

    /// The shortest chain from the class's own value to a member, with both ends.
    pub fn chain(&self, member: NodeId) -> Vec<NodeId> {
        let mut chain: Vec<_> = successors(Some(member), |member| self.found_from.get(member).copied()).collect();
        chain.reverse();
        chain
    }
}

/// What is passed to a value, and the arguments to which it is passed. An `undef` or another use gives none.
fn links(ir: &Store, value: NodeId) -> impl Iterator<Item = Option<NodeId>> + '_ {
    let position = |node| successors(ir.prev(node), |&node| ir.prev(node)).count();
    let block = ir.parent(value).filter(|_| ir.is(value, Kind::Parameter));
    let incoming = block.into_iter().flat_map(move |block| {
        let index = position(value);
        ir.uses(block).map(move |edge| ir.target(ir.children(edge).nth(index)?))
    });
    let outgoing = ir.uses(value).map(move |operand| {
        let edge = ir.parent(operand).filter(|&parent| ir.is(parent, Kind::Edge))?;
        ir.parameters(ir.target(edge)?).nth(position(operand))
    });
    incoming.chain(outgoing)
}

impl Job<'_, '_> {
    /// Puts on show the classes of what the loop and its exit blocks pass on.
    pub(super) fn show_classes(&mut self, body: &Body) -> Result<(), Stop> {
        self.retract_facts();
        let ir: &Store = self.rw;
        let exits = body.exit_blocks(ir);
        let edges = body.back_edges.iter().chain(&body.exit_edges).copied();
        let edges = edges.chain(exits.iter().flat_map(|&exit| ir.edges(exit)));
        let passed = edges.flat_map(|edge| ir.children(edge)).filter_map(|operand| ir.target(operand));
        let (mut classes, mut seen) = (Vec::new(), NodeSet::default());
        for value in ir.parameters(body.header).chain(passed) {
            if !seen.contains(&value) {
                let mut members = Class::of(ir, value, &NodeMap::default(), SHOWN, |_| true).members;
                members.retain(|&member| seen.insert(member));
                members.sort_unstable();
                classes.push(members);
            }
        }
        for members in &classes {
            for &member in members {
                let label = format!("in {}", self.name(self.rw.block_of(member)));
                self.file(&MEMBERS, member, Some(members[0]).filter(|&first| first != member), &label);
            }
        }

        self.rw.point(Role::Header, body.header);
        let template = if body.is_canonical(self.rw) {
            "What the loop at {0} passes on falls into {1}. It needs no new header, since {0} is its only way out and \
             has no effect."
        } else {
            "A block's argument is in one class with every value that is passed to it. What the loop at {0} passes on \
             falls into {1}."
        };
        self.rw.step(&CLASSES, body.header, template, args![body.header, &*count(classes.len(), "class")])
    }
}
