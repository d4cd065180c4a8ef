//! The record of a run: steps, their edits, and the facts and refusals that explain them.

use super::reason::{Reason, Word};
use super::rewriter::VETOED;
use super::store::Edit;
use super::{NodeId, Rule, RuleKind, Store, Sym};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What stands for a pass in a section that only shows code as it was before any.
pub(crate) const INPUT: &str = "input";

/// What happened to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// It went elsewhere with all below it, except for children that were put elsewhere in turn.
    Moved,
    /// It is new, as is all below it that did not exist before.
    Inserted,
    /// It is gone, as is all below it that was not taken out first.
    Removed,
    /// It took the place of [`Change::old`], or was edited where it stands.
    Replaced,
    /// Nothing: the step only points at it.
    Noted,
}

impl ChangeKind {
    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Moved => "moved",
            ChangeKind::Inserted => "inserted",
            ChangeKind::Removed => "removed",
            ChangeKind::Replaced => "replaced",
            ChangeKind::Noted => "noted",
        }
    }
}

/// The part that a node plays in a step. It picks colours, gutter marks and labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// No special part.
    Plain,
    /// The edge of a lifetime, such as an exclave.
    Boundary,
    /// A projection that is hoisted or sunk.
    Projection,
    /// Where a value is defined.
    Definition,
    /// Where it is used.
    Use,
    /// The least common ancestor of its uses.
    Ancestor,
    /// What stands in the way.
    Obstruction,
    /// A loop's header.
    Header,
    /// A link in a chain of values.
    Link,
    /// A binding that the step makes visible to more code.
    Visible,
}

/// One node that a step changed or points at.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// The node.
    pub node: NodeId,
    /// The node that it replaced, if that was another one.
    pub old: Option<NodeId>,
    /// What happened to it.
    pub kind: ChangeKind,
    /// The part that it plays.
    pub role: Role,
}

impl Change {
    /// A pointer at a node, for a view of something that is no step, such as a refusal or a fault.
    pub fn noted(node: NodeId, role: Role) -> Change {
        Change {
            node,
            old: None,
            kind: ChangeKind::Noted,
            role,
        }
    }
}

/// A heading under which a pass files facts.
#[derive(Debug)]
pub struct Topic {
    /// The heading in the side pane.
    pub title: &'static str,
    /// Whether facts that hang under no other node also show in the code, beside their node.
    pub inline: bool,
}

/// Something that a pass knows about a node. A later fact of the same topic about the same node replaces it.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    /// The heading.
    pub topic: &'static Topic,
    /// The node that it is about.
    pub node: NodeId,
    /// The node under which it hangs, if the topic's facts form a tree.
    pub under: Option<NodeId>,
    /// The fact in a few words. An empty one retracts the earlier fact.
    pub label: Sym,
}

/// A fact as the journal keeps it: in two words, since a pass may know several things about every node.
#[derive(Clone, Copy)]
pub(super) struct Known {
    /// An index in the journal's topics.
    pub topic: u32,
    pub node: NodeId,
    pub under: Option<NodeId>,
    pub label: Sym,
}

/// How long each of the journal's lists was at some moment.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    pub edits: u32,
    pub changes: u32,
    pub facts: u32,
    pub nodes: u32,
}

/// How a step is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// One of irstep's passes stated it.
    #[default]
    Pass,
    /// The real compiler, stopped before and after this one rewrite, printed both states.
    Compiler,
    /// It is irstep's share of the difference between two states.
    Inferred,
}

impl Origin {
    /// The word for it.
    pub fn name(self) -> &'static str {
        match self {
            Origin::Pass => "pass",
            Origin::Compiler => "compiler",
            Origin::Inferred => "inferred",
        }
    }
}

/// One rule applied once, or one fact established.
#[derive(Clone)]
pub struct Step {
    /// The rule's name. [`Journal::rule`] has its description.
    pub rule: Sym,
    /// How it is known.
    pub origin: Origin,
    /// The node that it is about.
    pub subject: NodeId,
    /// What to call that node.
    pub label: Sym,
    /// Whether the program is inside a transaction afterwards, and so need not be valid.
    pub mid_rewrite: bool,
    pub(super) why: Why,
    pub(super) ends: Ends,
}

/// A rule that was considered and did not apply.
#[derive(Clone)]
pub struct Declined {
    /// The reason, as a rule of kind [`Decline`](super::RuleKind::Decline).
    pub rule: &'static Rule,
    /// The node that stayed as it was.
    pub subject: NodeId,
    /// What to call that node.
    pub label: Sym,
    /// The node that stood in the way.
    pub blocker: Option<NodeId>,
    /// How many steps came before it.
    pub after: u32,
    pub(super) why: Why,
}

impl Declined {
    /// Whether only the user's veto stood in the way.
    pub fn is_veto(&self) -> bool {
        std::ptr::eq(self.rule, &VETOED)
    }

    /// What a view of it points at: the code that stayed, and what stood in the way.
    pub fn pointers(&self) -> Vec<Change> {
        let blocker = self
            .blocker
            .map(|blocker| Change::noted(blocker, Role::Obstruction));
        std::iter::once(Change::noted(self.subject, Role::Plain))
            .chain(blocker)
            .collect()
    }
}

#[derive(Clone)]
pub(super) struct Why {
    pub template: Sym,
    pub words: Range<u32>,
}

/// An unbroken stretch of one pass's work on one function.
#[derive(Clone, Debug)]
pub struct Section {
    /// The pass's position in the pipeline, from 1. The input is run 0.
    pub run: usize,
    /// The pass's name.
    pub pass: Sym,
    /// The function, or the root for work on none.
    pub function: NodeId,
    /// The function's name.
    pub name: Sym,
    /// The steps, counted from 0: these are steps `start + 1` to `end`.
    pub steps: Range<usize>,
    /// Its part of [`Journal::declined`].
    pub declined: Range<usize>,
}

/// All that the passes did to one store. Steps count from 1, and step 0 is the input.
#[derive(Clone)]
pub struct Journal {
    pub(super) edits: Vec<Edit>,
    pub(super) changes: Vec<Change>,
    pub(super) facts: Vec<Known>,
    pub(super) topics: Vec<&'static Topic>,
    pub(super) rules: Vec<(Sym, &'static Rule)>,
    pub(super) words: Vec<Word>,
    pub(super) steps: Vec<Step>,
    pub(super) declined: Vec<Declined>,
    pub(super) sections: Vec<Section>,
    pub(super) input_nodes: usize,
}

impl Journal {
    /// A journal with no steps, whose one section stands for the input.
    pub(crate) fn new(input: &mut Store) -> Journal {
        input.truncate();
        let (pass, function) = (input.intern(INPUT), input.root());
        // Reserved memory costs nothing until it is written, and a list that grows from small is copied many times.
        let size = input.id_bound();
        Journal {
            edits: Vec::with_capacity(2 * size),
            changes: Vec::with_capacity(2 * size),
            facts: Vec::new(),
            topics: Vec::new(),
            rules: Vec::new(),
            words: Vec::with_capacity(2 * size),
            steps: Vec::with_capacity(size / 2),
            declined: Vec::new(),
            sections: vec![Section {
                run: 0,
                pass,
                function,
                name: Sym::EMPTY,
                steps: 0..0,
                declined: 0..0,
            }],
            input_nodes: size,
        }
    }

    /// Every step. Step `n` is at index `n - 1`.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The description of a step's rule. One that a compiler or a recording names has none.
    pub fn rule(&self, step: &Step) -> Option<&'static Rule> {
        self.rules
            .iter()
            .find(|(name, _)| *name == step.rule)
            .map(|&(_, rule)| rule)
    }

    /// Whether a step only establishes facts.
    pub fn is_analysis(&self, step: &Step) -> bool {
        self.rule(step)
            .is_some_and(|rule| rule.kind == RuleKind::Analysis)
    }

    /// Whether a step is of the kind that an engineer skips, such as a change of flags alone. If the compiler made
    /// that change as a rewrite of its own, it counts: a wrong `nsw` is a miscompile.
    pub fn is_bookkeeping(&self, step: &Step) -> bool {
        step.origin != Origin::Compiler
            && (self.rule(step)).is_some_and(|rule| rule.kind == RuleKind::Bookkeeping)
    }

    /// Every declined rewrite, in order.
    pub fn declined(&self) -> &[Declined] {
        &self.declined
    }

    /// Every section, in order. A pass that did nothing has one empty section.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The index of the section that holds a step.
    pub fn section_of(&self, step: usize) -> usize {
        self.sections
            .partition_point(|section| section.steps.end < step)
    }

    /// What the steps after `from`, up to and including `to`, changed or pointed at.
    pub fn changes(&self, from: usize, to: usize) -> &[Change] {
        &self.changes[self.ends(from).changes as usize..self.ends(to).changes as usize]
    }

    /// The facts that the steps after `from`, up to and including `to`, established.
    pub fn facts(&self, from: usize, to: usize) -> impl ExactSizeIterator<Item = Fact> + '_ {
        let fact = |&Known {
                        topic,
                        node,
                        under,
                        label,
                    }: &Known| Fact {
            topic: self.topics[topic as usize],
            node,
            under,
            label,
        };
        self.facts[self.ends(from).facts as usize..self.ends(to).facts as usize]
            .iter()
            .map(fact)
    }

    /// The nodes that a step put elsewhere or took out, whether or not it said so.
    pub fn placed(&self, step: usize) -> impl Iterator<Item = NodeId> + '_ {
        self.edits(step - 1, step)
            .iter()
            .filter_map(|edit| match *edit {
                Edit::Place { node, .. } | Edit::Erase { node, .. } => Some(node),
                _ => None,
            })
    }

    /// Adds the nodes that a step edited and their neighbours, as `ir` has them before the step or after it. No node
    /// that is added for neither side can print or count differently afterwards.
    pub(crate) fn add_disturbed(&self, step: usize, ir: &Store, nodes: &mut Vec<NodeId>) {
        for &edit in self.edits(step - 1, step) {
            let node = edit.node();
            if !ir.is_live(node) {
                continue;
            }
            nodes.push(node);
            for neighbour in [ir.parent(node), ir.prev(node), ir.next(node)] {
                nodes.extend(neighbour);
            }
            match edit {
                Edit::Erase { .. } => nodes.extend(ir.subtree(node)),
                Edit::Write { .. } | Edit::Kind { .. } => {
                    nodes.extend(ir.uses(node).chain(ir.children(node)))
                }
                Edit::Place { .. } | Edit::Link { .. } => {}
            }
        }
    }

    /// The nodes that the steps after `from`, up to and including `to`, did anything to, whether or not they said so.
    pub fn edited(&self, from: usize, to: usize) -> impl Iterator<Item = NodeId> + '_ {
        self.edits(from, to).iter().map(|edit| edit.node())
    }

    /// The step that made a node: 0 for a node of the input.
    pub fn birth(&self, node: NodeId) -> usize {
        let earlier = self
            .steps
            .partition_point(|step| step.ends.nodes as usize <= node.index());
        if node.index() < self.input_nodes {
            0
        } else {
            earlier + 1
        }
    }

    /// Why a step happened.
    pub fn reason(&self, ir: &Store, step: &Step) -> Reason {
        self.explain(ir, &step.why)
    }

    /// Why a rewrite was declined.
    pub fn refusal(&self, ir: &Store, declined: &Declined) -> Reason {
        self.explain(ir, &declined.why)
    }

    /// The bytes that the journal's entries take.
    pub fn bytes(&self) -> usize {
        size_of_val(&*self.edits)
            + size_of_val(&*self.changes)
            + size_of_val(&*self.facts)
            + size_of_val(&*self.words)
            + size_of_val(&*self.steps)
            + size_of_val(&*self.declined)
            + size_of_val(&*self.sections)
    }

    /// Takes a store that stands at step `from` to step `to`.
    pub(crate) fn replay(&self, store: &mut Store, from: usize, to: usize) {
        if from <= to {
            self.edits(from, to)
                .iter()
                .for_each(|&edit| store.apply(edit));
        } else {
            self.edits(to, from)
                .iter()
                .rev()
                .for_each(|&edit| store.apply(edit));
        }
        store.set_born(self.ends(to).nodes as usize);
    }

    pub(super) fn ends(&self, step: usize) -> Ends {
        let input = Ends {
            nodes: self.input_nodes as u32,
            ..Ends::default()
        };
        step.checked_sub(1)
            .map_or(input, |index| self.steps[index].ends)
    }

    fn edits(&self, from: usize, to: usize) -> &[Edit] {
        &self.edits[self.ends(from).edits as usize..self.ends(to).edits as usize]
    }

    fn explain(&self, ir: &Store, why: &Why) -> Reason {
        Reason::fill(
            ir,
            ir.str(why.template),
            &self.words[why.words.start as usize..why.words.end as usize],
        )
    }
}
