//! Ruling out, without printing any code, the steps that cannot add or remove a match of some text.
//!
//! Each match holds the text's rarest word, and only a node that has the word in one of its strings can print it. So a
//! step matters only if it disturbs such a node, or one near enough to be part of the same match.

use super::squeezed::is_in_word;
use crate::ir::{Dialect, Event, NodeId, Shape, Store};
use crate::timeline::Trace;
use memchr::memmem::Finder;
use std::iter::successors;

/// Where the word is common, the sieve costs more than it saves. It gives up after so many events a step, on average.
const EVENTS_A_STEP: usize = 100;

/// For each step from 1, whether it may change the matches. Nothing is known of the steps beyond the list's end.
pub(super) fn sieve(trace: &Trace, text: &str) -> Vec<bool> {
    let (dialect, ir) = (trace.dialect(), trace.ir());
    let words = text
        .split(|c| !is_in_word(c))
        .filter(|word| is_only_in_strings(dialect, word));
    let holders = words.map(|word| {
        let finder = Finder::new(word);
        let holds =
            |string: &str| string.len() >= word.len() && finder.find(string.as_bytes()).is_some();
        (word, Vec::from_iter(ir.strings().map(holds)))
    });
    let count = |holds: &[bool]| holds.iter().filter(|&&holds| holds).count();
    let Some((word, holds_word)) = holders.min_by_key(|(_, holds)| count(holds)) else {
        return Vec::new();
    };
    if count(&holds_word) == 0 {
        return vec![false; trace.len()];
    }
    let mut sieve = Sieve {
        dialect,
        holds_word,
        reach: text.len() - word.len(),
        is_near: Vec::new(),
        budget: EVENTS_A_STEP * trace.len(),
    };
    sieve.steps(trace.fork())
}

/// Whether a word is no part of one that the dialect's printer adds by itself.
fn is_only_in_strings(dialect: &dyn Dialect, word: &str) -> bool {
    let Some((grammar, own_words)) = dialect.grammar().zip(dialect.own_words()) else {
        return false;
    };
    let kinds = (0..grammar.node_kind_count()).filter_map(|id| grammar.node_kind_for_id(id as u16));
    !kinds.chain([own_words]).any(|words| words.contains(word))
}

struct Sieve {
    dialect: &'static dyn Dialect,
    /// By symbol.
    holds_word: Vec<bool>,
    /// How far a match may go on beyond the word, in bytes.
    reach: usize,
    /// By node, whether it has ever been within that reach of a node that holds the word.
    is_near: Vec<bool>,
    budget: usize,
}

impl Sieve {
    fn steps(&mut self, mut trace: Trace) -> Vec<bool> {
        let (mut verdicts, mut nodes) = (Vec::with_capacity(trace.len()), Vec::new());
        let ir = trace.seek(0);
        if self.reach > 0 {
            let holders = ir.subtree(ir.root()).filter(|&node| self.holds(ir, node));
            self.watch_around(ir, &Vec::from_iter(holders));
        }
        for step in 1..=trace.len() {
            if self.budget == 0 {
                break;
            }
            let mut matters = false;
            nodes.clear();
            for side in [step - 1, step] {
                trace.seek(side);
                let (ir, start) = (trace.ir(), nodes.len());
                trace.journal().add_disturbed(step, ir, &mut nodes);
                let is_near = |node: NodeId| self.is_near.get(node.index()) == Some(&true);
                matters = matters
                    || nodes[start..]
                        .iter()
                        .any(|&node| is_near(node) || self.holds(ir, node));
            }
            if matters && self.reach > 0 {
                nodes.sort_unstable();
                nodes.dedup();
                self.follow(trace.ir(), &nodes);
            }
            verdicts.push(matters);
        }
        verdicts
    }

    #[inline]
    fn holds(&self, ir: &Store, node: NodeId) -> bool {
        let strings = [ir.text(node), ir.extra(node), ir.note(node), ir.name(node)];
        strings.iter().any(|sym| self.holds_word[sym.index()])
    }

    /// The word has new surroundings wherever it now stands near a disturbed node.
    fn follow(&mut self, ir: &Store, disturbed: &[NodeId]) {
        let mut holders = Vec::new();
        for &node in disturbed.iter().filter(|&&node| ir.is_live(node)) {
            for event in [Event::Gap(node), Event::Open(node), Event::Close(node)] {
                let around = self.around(ir, event);
                holders.extend(
                    around
                        .iter()
                        .map(|event| event.owner(ir))
                        .filter(|&node| self.holds(ir, node)),
                );
            }
        }
        holders.sort_unstable();
        holders.dedup();
        self.watch_around(ir, &holders);
    }

    fn watch_around(&mut self, ir: &Store, holders: &[NodeId]) {
        self.is_near.resize(ir.id_bound(), false);
        for &node in holders {
            let gaps = ir.children(node).map(Event::Gap);
            for event in gaps.chain([Event::Open(node), Event::Close(node)]) {
                for near in self.around(ir, event) {
                    self.is_near[near.node().index()] = true;
                }
            }
        }
    }

    /// The events within reach of one, and a few more: each name on the way counts as one byte.
    fn around(&mut self, ir: &Store, event: Event) -> Vec<Event> {
        let mut events = Vec::new();
        for step in [Event::prev, Event::next] {
            let mut names = 0;
            let is_in_reach = |&event: &Event| {
                let is_name = |node| {
                    matches!(self.dialect.shape(ir, node), Shape::Use)
                        && !ir.str(ir.name(node)).is_empty()
                };
                names += usize::from(matches!(event, Event::Open(node) if is_name(node)));
                names <= self.reach + 1
            };
            events.extend(
                successors(Some(event), |&event| step(event, ir))
                    .take_while(is_in_reach)
                    .take(self.budget),
            );
        }
        self.budget = self.budget.saturating_sub(events.len());
        events
    }
}
