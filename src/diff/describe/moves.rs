//! Steps that move code.

use super::Step;
use super::sentence::{Code, Description, agree};
use crate::diff::rules::{HOIST, LIFT, MOVED, SINK};
use crate::diff::sides::{NEW, OLD};
use crate::diff::tree::{Class, Ix};
use crate::ir::{Operation, Rule};

/// How far up a move looks for the construct that it leaves or enters.
const NEAR: usize = 64;

/// A move's rule, its verb if that is not "moves", and where it goes.
type Destination = (&'static Rule, &'static str, Vec<Code>);

impl Step<'_> {
    pub(super) fn movement(&self) -> Option<Description> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let Some(&first) = self.moved.first() else {
            return self.reordered_arms();
        };
        let source = |at: Ix| olds[news[at].partner].parent;
        if let Some(description) = self.lifting() {
            return Some(description);
        }
        let is_own_edit = |line: &Ix| self.moved.binary_search(line).is_ok();
        if self.free.iter().any(|lines| !lines.is_empty())
            || !self.edited[NEW].iter().all(is_own_edit)
        {
            return None;
        }
        let has_one_way = self
            .moved
            .iter()
            .all(|&at| (source(at), news[at].parent) == (source(first), news[first].parent));
        let (rule, words, places): Destination = if !has_one_way {
            let (rule, words, places) = self.destination(first);
            let agrees = |&at: &Ix| matches!(self.destination(at), (_, other, others) if other == words && others == places);
            if self.moved.iter().all(agrees) {
                (rule, words, places)
            } else if self
                .moved
                .iter()
                .all(|&at| news[at].parent == news[first].parent)
            {
                (&MOVED, "moved to {}", vec![self.place(NEW, first)])
            } else {
                (&MOVED, "moved", Vec::new())
            }
        } else if sides.changes_parent(NEW, first) {
            self.destination(first)
        } else if self.moved.len() > 1 {
            (&MOVED, "reordered within {}", vec![self.place(NEW, first)])
        } else {
            self.new_neighbour(first)
        };
        let is_quoted =
            self.moved.len() == 1 && news[first].in_block && news[first].class == Class::Statement;
        let code = |&at: &Ix| {
            if is_quoted {
                self.quote(OLD, news[at].partner)
            } else {
                self.label(NEW, at)
            }
        };
        let description = self
            .about(rule, NEW, first)
            .list(self.moved.iter().map(code))
            .say(
                &format!(" {} {words}.", agree(self.moved.len(), "is", "are")),
                places,
            );
        Some(match self.edited[NEW][..] {
            [line] if is_quoted => description.say(" It becomes {}.", [self.quote(NEW, line)]),
            ref lines => self.also(description, lines, "edited"),
        })
    }

    /// The arms of a choice change places, and nothing in them changes.
    fn reordered_arms(&self) -> Option<Description> {
        let (sides, news) = (self.sides, &self.sides.trees[NEW]);
        let (&[choice], [_]) = (&self.batch.changed[NEW][..], &self.batch.changed[OLD][..]) else {
            return None;
        };
        let is_arm = |&at: &Ix| news[at].class == Class::Scope && !sides.changes_parent(NEW, at);
        let is_same = !news[choice].is_unmatched()
            && sides.trees[OLD][news[choice].partner].label == news[choice].label;
        (is_same && !self.batch.placed.is_empty() && self.batch.placed.iter().all(is_arm)).then(
            || {
                let place = self.place(NEW, choice);
                Description::new(&MOVED, (NEW, choice), place.clone())
                    .say("The cases of a switch in {} are reordered.", [place])
            },
        )
    }

    /// Where code goes that keeps its parent.
    fn new_neighbour(&self, new: Ix) -> Destination {
        let news = &self.sides.trees[NEW];
        let previous = news
            .ancestors(new - 1)
            .find(|&at| news[at].parent == news[new].parent);
        let is_code = |&at: &Ix| {
            news[at].class == news[new].class && self.sides.operation(NEW, at) != Operation::Branch
        };
        match previous.filter(is_code) {
            // Any other neighbour may come only with a later step.
            Some(at) if self.script.anchor(new) == Some(at) => {
                (&MOVED, "moved to just after {}", vec![self.label(NEW, at)])
            }
            Some(_) => (&MOVED, "moved within {}", vec![self.place(NEW, new)]),
            None => (
                &MOVED,
                "moved to the start of {}",
                vec![self.place(NEW, new)],
            ),
        }
    }

    /// Bindings that leave the value of another binding, which keeps only their result.
    fn lifting(&self) -> Option<Description> {
        let [olds, news] = self.sides.trees;
        let holder = |new: Ix| {
            let above = olds.ancestors(news[new].partner).skip(1).take(NEAR);
            let holder = above
                .take_while(|&at| olds[at].class != Class::Function)
                .find(|&at| olds[at].class == Class::Statement)?;
            let is_outside =
                !olds[holder].is_unmatched() && !news.contains(olds[holder].partner, new);
            (is_outside && !news[new].in_block).then_some(holder)
        };
        let first = holder(*self.moved.iter().find(|&&at| holder(at).is_some())?)?;
        if self.free.iter().any(|lines| !lines.is_empty()) || !self.edited[NEW].is_empty() {
            return None;
        }
        let is_lifted =
            |&&at: &&Ix| olds.contains(first, news[at].partner) && news[at].partner != first;
        let (lifted, others): (Vec<Ix>, Vec<Ix>) = self.moved.iter().partition(is_lifted);
        let words = format!(
            " {} lifted out of the definition of {{}}.",
            agree(lifted.len(), "is", "are")
        );
        let names = lifted.iter().map(|&at| self.label(NEW, at));
        let description = self
            .about(&LIFT, NEW, lifted[0])
            .list(names)
            .say(&words, [self.label(OLD, first)]);
        Some(self.also(description, &others, "moved"))
    }

    /// Where code goes that leaves its parent.
    fn destination(&self, new: Ix) -> Destination {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let old = news[new].partner;
        let (source, target) = (olds[old].parent, news[new].parent);
        let (from, to) = (self.place(OLD, old), self.place(NEW, new));
        if olds[source].class != Class::Block
            || news[target].class != Class::Block
            || sides.follows_parent(NEW, new)
        {
            return if from == to {
                (&MOVED, "moved within {}", vec![to])
            } else {
                (&MOVED, "moved from {} to {}", vec![from, to])
            };
        }
        let old_target = news[target].partner;
        if olds[source].parent != olds[old_target].parent {
            // The outermost operation that holds the one block, and stands in the other.
            let crossed = |inner: Ix, outer: Ix| {
                olds.ancestors(inner)
                    .take(NEAR)
                    .find(|&at| olds[at].parent == outer)
            };
            let name = |at: Ix| vec![Code::from(sides.text(OLD, at))];
            let is_loop = |at: Ix| sides.operation(OLD, at) == Operation::Loop;
            return match (crossed(source, old_target), crossed(old_target, source)) {
                (Some(at), _) if is_loop(at) => (&HOIST, "hoisted out of the {} loop", name(at)),
                (Some(at), _) => (&HOIST, "hoisted out of {}", name(at)),
                (_, Some(at)) if is_loop(at) => (&SINK, "sunk into the {} loop", name(at)),
                (_, Some(at)) => (&SINK, "sunk into {}", name(at)),
                _ => (&MOVED, "moved from {} to {}", vec![from, to]),
            };
        }
        let flow = self.flows.around(sides, OLD, source);
        let only_around = |inner: Ix, outer: Ix| {
            let shared: Vec<Ix> = flow.loops(outer).collect();
            let header = flow
                .loops(inner)
                .take_while(|header| !shared.contains(header))
                .last()?;
            Some(self.block(OLD, header))
        };
        let rises = flow.dominates(old_target, source);
        match (
            only_around(source, old_target),
            only_around(old_target, source),
        ) {
            (Some(header), None) if rises => (
                &HOIST,
                "hoisted out of the loop at {}, to {}",
                vec![header, to],
            ),
            (Some(header), None) if flow.dominates(source, old_target) => {
                (&SINK, "sunk out of the loop at {}, to {}", vec![header, to])
            }
            _ if rises => (&HOIST, "hoisted from {} to {}", vec![from, to]),
            (None, Some(header)) => (
                &SINK,
                "sunk from {} into the loop at {}",
                vec![from, header],
            ),
            _ if flow.dominates(source, old_target) => {
                (&SINK, "sunk from {} to {}", vec![from, to])
            }
            _ => (&MOVED, "moved from {} to {}", vec![from, to]),
        }
    }
}
