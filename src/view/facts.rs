//! What a pass knows at a step, as trees under headings.

use super::{Class, Line};
use crate::ir::{Dialect, Fact, Journal, NodeId, NodeMap, Shape, Store, Sym, Topic, summary};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// How far up a tree of facts is followed.
const DEPTH: usize = 32;
/// How far back a function's first section in a pass is looked for.
const SECTIONS: usize = 4096;
/// How many nodes under one are looked at for facts that still hold.
const SIBLINGS: usize = 5000;

/// The facts of one topic.
struct Table {
    topic: &'static Topic,
    /// Each node's latest fact.
    facts: NodeMap<Fact>,
    /// The nodes that have hung under each node, or under none, oldest first.
    below: FxHashMap<Option<NodeId>, Vec<NodeId>>,
    /// The same pairs, to be looked up.
    listed: FxHashSet<(Option<NodeId>, NodeId)>,
}

impl Table {
    fn children(&self, node: Option<NodeId>) -> impl Iterator<Item = NodeId> {
        let holds = move |child: &NodeId| self.fact(*child).is_some_and(|fact| fact.under == node);
        self.below
            .get(&node)
            .into_iter()
            .flatten()
            .take(SIBLINGS)
            .copied()
            .filter(holds)
    }

    fn fact(&self, node: NodeId) -> Option<&Fact> {
        self.facts
            .get(&node)
            .filter(|fact| fact.label != Sym::EMPTY)
    }

    fn root(&self, node: NodeId) -> Option<NodeId> {
        let known = self.fact(node).is_some()
            || self
                .below
                .get(&Some(node))
                .is_some_and(|below| !below.is_empty());
        let up = std::iter::successors(Some(node), |&node| self.fact(node)?.under);
        if known { up.take(DEPTH).last() } else { None }
    }
}

/// What it takes to forget a fact again.
struct Undo {
    table: usize,
    node: NodeId,
    /// The fact that it replaced.
    earlier: Option<Fact>,
    /// Whether it added the node to a list in [`Table::below`].
    has_listed: bool,
}

/// The facts that hold at one step. Keep it from step to step: it costs only the facts on the way.
#[derive(Default)]
pub struct Facts {
    tables: Vec<Table>,
    /// The steps whose facts it holds, counted from 0.
    covered: Range<usize>,
    undo: Vec<Undo>,
}

impl Facts {
    /// Brings the facts to a step: those since its pass came to its function.
    pub fn seek(&mut self, journal: &Journal, step: usize) {
        let so_far = &journal.sections()[..=journal.section_of(step)];
        let section = &so_far[so_far.len() - 1];
        // A pass over nested functions leaves a function and comes back to it.
        let near = so_far
            .iter()
            .rev()
            .take(SECTIONS)
            .take_while(|other| other.run == section.run);
        let start = near
            .filter(|other| other.function == section.function)
            .last()
            .unwrap_or(section)
            .steps
            .start;
        if self.covered.start != start {
            *self = Facts {
                covered: start..start,
                ..Facts::default()
            };
        }
        let shared = self.covered.end.min(step);
        journal
            .facts(shared, self.covered.end)
            .for_each(|_| self.forget_latest());
        journal.facts(shared, step).for_each(|fact| self.add(fact));
        self.covered.end = step;
    }

    fn add(&mut self, fact: Fact) {
        let index = self
            .tables
            .iter()
            .position(|table| std::ptr::eq(table.topic, fact.topic))
            .unwrap_or_else(|| {
                self.tables.push(Table {
                    topic: fact.topic,
                    facts: NodeMap::default(),
                    below: FxHashMap::default(),
                    listed: FxHashSet::default(),
                });
                self.tables.len() - 1
            });
        let table = &mut self.tables[index];
        let earlier = table.facts.insert(fact.node, fact);
        let has_listed = table.listed.insert((fact.under, fact.node));
        if has_listed {
            table.below.entry(fact.under).or_default().push(fact.node);
        }
        self.undo.push(Undo {
            table: index,
            node: fact.node,
            earlier,
            has_listed,
        });
    }

    fn forget_latest(&mut self) {
        let Some(Undo {
            table,
            node,
            earlier,
            has_listed,
        }) = self.undo.pop()
        else {
            return;
        };
        let table = &mut self.tables[table];
        let fact = match earlier {
            Some(earlier) => table.facts.insert(node, earlier),
            None => table.facts.remove(&node),
        };
        if has_listed && let Some(Fact { under, .. }) = fact {
            table.listed.remove(&(under, node));
            table.below.get_mut(&under).and_then(Vec::pop);
        }
    }

    /// The label to show beside a node in the code.
    pub fn badge(&self, node: NodeId) -> Option<Sym> {
        let inline = self.tables.iter().filter(|table| table.topic.inline);
        inline
            .filter_map(|table| table.fact(node))
            .find(|fact| fact.under.is_none())
            .map(|fact| fact.label)
    }

    /// Each topic's heading and at most `height` of its lines. The trees that hold the `focus` nodes come first.
    pub fn panes(
        &self,
        dialect: &dyn Dialect,
        ir: &Store,
        focus: &[NodeId],
        height: usize,
        ascii: bool,
    ) -> Vec<(&'static str, Vec<Line>)> {
        let pane = |table: &Table| {
            let mut tree = Tree {
                table,
                dialect,
                ir,
                focus,
                height,
                ascii,
                lines: Vec::new(),
            };
            let mut roots: Vec<NodeId> = Vec::new();
            let focused = focus.iter().filter_map(|&node| table.root(node));
            let others = table
                .children(None)
                .take(height * 8)
                .filter(|&node| ir.is_live(node) || !table.topic.inline);
            for root in focused.chain(others) {
                if tree.lines.len() < height && !roots.contains(&root) {
                    roots.push(root);
                    tree.draw(root, "", None);
                }
            }
            (table.topic.title, tree.lines)
        };
        self.tables
            .iter()
            .map(pane)
            .filter(|(_, lines)| !lines.is_empty())
            .collect()
    }
}

struct Tree<'a> {
    table: &'a Table,
    dialect: &'a dyn Dialect,
    ir: &'a Store,
    focus: &'a [NodeId],
    height: usize,
    ascii: bool,
    lines: Vec<Line>,
}

impl Tree<'_> {
    fn draw(&mut self, node: NodeId, stem: &str, is_last: Option<bool>) {
        let (branch, below) = match (is_last, self.ascii) {
            (None, _) => ("", ""),
            (Some(false), false) => ("├ ", "│ "),
            (Some(true), false) => ("└ ", "  "),
            (Some(false), true) => ("|-", "| "),
            (Some(true), true) => ("`-", "  "),
        };
        let mut line = Line::of(Class::Faint, &format!("{stem}{branch}"));
        let class = if self.focus.contains(&node) {
            Class::Strong
        } else {
            Class::Plain
        };
        line.push(class, &self.name(node)).node = Some(node);
        if let Some(fact) = self.table.fact(node) {
            line.push(Class::Fact, &format!(" {}", self.ir.str(fact.label)));
        }
        self.lines.push(line);
        let table = self.table;
        let mut children = table.children(Some(node)).peekable();
        while self.lines.len() < self.height
            && let Some(child) = children.next()
        {
            self.draw(
                child,
                &format!("{stem}{below}"),
                Some(children.peek().is_none()),
            );
        }
    }

    fn name(&self, node: NodeId) -> String {
        let is_binder = |&child: &NodeId| self.dialect.shape(self.ir, child) == Shape::Binder;
        let named = match self.dialect.shape(self.ir, node) {
            Shape::Binder | Shape::Use | Shape::Block => Some(node),
            Shape::Statement => self.ir.children(node).find(is_binder),
            _ => None,
        };
        named.map_or_else(
            || summary(self.dialect, self.ir, node, 20),
            |node| self.ir.str(self.ir.name(node)).to_owned(),
        )
    }
}
