//! How many matches of a pattern a step adds. Only the code that the step disturbed is read, if the pattern allows.

use super::Pattern;
use super::search::item_of;
use super::squeezed::Squeezed;
use crate::ir::{Dialect, Event, NodeId, NodeSet, Printer, Store, Token};
use crate::timeline::{Span, Trace};
use anyhow::Result;
use rustc_hash::FxHashSet;
use std::iter::successors;
use std::sync::atomic::AtomicBool;

impl Pattern {
    /// The number of matches after a step, less the number before it. It moves the trace.
    pub fn gain(
        &self,
        trace: &mut Trace,
        step: usize,
        details: bool,
        cancelled: &AtomicBool,
    ) -> Result<isize> {
        let span = trace.span(step - 1, step);
        let mut nodes = Vec::new();
        for ir in [span.before, span.after] {
            span.journal.add_disturbed(step, ir, &mut nodes);
        }
        let nodes = NodeSet::from_iter(nodes);
        let [before, after] = match self {
            Pattern::Text(text) => {
                let mut reader = Reader {
                    dialect: span.dialect,
                    text,
                    out: Printer::new(details),
                };
                let events = reader.leading_to(&span, &nodes);
                [span.before, span.after].map(|ir| {
                    events
                        .iter()
                        .map(|&event| reader.matches_from(ir, event))
                        .sum()
                })
            }
            Pattern::Named(search) => [span.before, span.after].map(|ir| {
                live(ir, &nodes)
                    .filter(|&node| (search.is_hit)(ir, node))
                    .count()
            }),
            // A user's query may look anywhere in what the grammar reads at once.
            Pattern::Query(..) => {
                let items_in = |ir| {
                    live(ir, &nodes)
                        .map(|node| item_of(ir, node))
                        .collect::<Vec<_>>()
                };
                let mut items: NodeSet = [span.before, span.after]
                    .into_iter()
                    .flat_map(items_in)
                    .collect();
                items.remove(&span.after.root());
                let count = |ir| -> Result<usize> {
                    let own = live(ir, &items).filter(|&item| item_of(ir, item) == item);
                    own.map(|item| {
                        Ok(self
                            .find(span.dialect, ir, item, false, None, cancelled)?
                            .nodes
                            .len())
                    })
                    .sum()
                };
                [count(span.before)?, count(span.after)?]
            }
        };
        Ok(after as isize - before as isize)
    }
}

fn live<'a>(ir: &'a Store, nodes: &'a NodeSet) -> impl Iterator<Item = NodeId> + 'a {
    nodes.iter().copied().filter(|&node| ir.is_live(node))
}

/// Reads printed code around events.
struct Reader<'a> {
    dialect: &'a dyn Dialect,
    text: &'a str,
    out: Printer,
}

impl Reader<'_> {
    fn read(&mut self, ir: &Store, event: Event, code: &mut Squeezed) {
        event.print(self.dialect, ir, &mut self.out);
        for token in self.out.tokens() {
            match token {
                Token::Text(_, range) => code.push(&self.out.text()[range.clone()]),
                Token::Break(_) => code.push("\n"),
            }
        }
    }

    /// The events at which a match that reaches one of these nodes may start, on either side of a step.
    fn leading_to(&mut self, span: &Span, nodes: &NodeSet) -> FxHashSet<Event> {
        let mut events = FxHashSet::default();
        for ir in [span.before, span.after] {
            for node in live(ir, nodes) {
                let gap = ir.parent(node).map(|_| Event::Gap(node));
                for event in gap
                    .into_iter()
                    .chain([Event::Open(node), Event::Close(node)])
                {
                    events.insert(event);
                    let mut passed = 0;
                    // From another of the nodes, its own walk goes on.
                    let earlier = successors(event.prev(ir), |event| event.prev(ir));
                    for event in earlier.take_while(|event| !nodes.contains(&event.node())) {
                        events.insert(event);
                        event.print(self.dialect, ir, &mut self.out);
                        passed += self
                            .out
                            .text()
                            .split_whitespace()
                            .map(str::len)
                            .sum::<usize>();
                        if passed + 1 >= self.text.len() {
                            break;
                        }
                    }
                }
            }
        }
        events
    }

    /// How many matches start in an event's own text.
    fn matches_from(&mut self, ir: &Store, event: Event) -> usize {
        if !ir.is_live(event.node()) {
            return 0;
        }
        let wanted = self.text.as_bytes();
        let mut code = Squeezed::default();
        self.read(ir, event, &mut code);
        let starts: Vec<usize> = memchr::memchr_iter(wanted[0], code.text.as_bytes()).collect();
        let needed = starts.last().map_or(0, |last| last + wanted.len());
        let mut later = successors(event.next(ir), |event| event.next(ir));
        while code.text.len() < needed
            && let Some(event) = later.next()
        {
            self.read(ir, event, &mut code);
        }
        starts
            .into_iter()
            .filter(|&start| code.text.as_bytes()[start..].starts_with(wanted))
            .count()
    }
}
