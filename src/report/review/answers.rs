//! What one run has to say about a rewrite that only the other makes.

use super::course::Move;
use crate::ir::{Dialect, NodeId, NodeMap, Provenance, Shape, Store};
use crate::report::{Entry, Wants};
use crate::timeline::{At, Trace};

/// How far above a rewrite's subject a reason for declining is looked for.
const ANCESTORS: usize = 64;

/// What a run has to say about a piece of the input.
#[derive(Clone, Copy)]
enum Word {
    Declined { pass_run: usize, index: usize },
    Stepped(At),
}

/// For each piece of the input, a run's first reason for declining a rewrite of it, or else its first step there that
/// the other run does not take.
pub struct Answers<'a> {
    /// It stands at its input.
    trace: &'a mut Trace,
    words: NodeMap<Word>,
}

impl Answers<'_> {
    pub fn new(trace: &mut Trace, alone: impl Iterator<Item = Move>) -> Answers<'_> {
        trace.seek(0);
        let (dialect, input, journal) = (trace.dialect(), trace.ir(), trace.journal());
        let declined = journal
            .sections()
            .iter()
            .enumerate()
            .flat_map(|(pass_run, section)| {
                let subject = |index: usize| original(input, journal.declined()[index].subject);
                section
                    .declined
                    .clone()
                    .map(move |index| (subject(index), Word::Declined { pass_run, index }))
            });
        let mut words = NodeMap::default();
        for (subject, word) in
            declined.chain(alone.map(|step| (step.subject, Word::Stepped(step.at))))
        {
            if let Some(subject) = subject {
                words.entry(piece(dialect, input, subject)).or_insert(word);
            }
        }
        Answers { trace, words }
    }

    /// What the run says of a node of the input, or why it declined a rewrite of code around it in the same function.
    pub fn to(&mut self, subject: NodeId) -> Option<Entry> {
        let (dialect, input) = (self.trace.dialect(), self.trace.seek(0));
        let subject = piece(dialect, input, subject);
        let above = input
            .ancestors(subject)
            .take(ANCESTORS)
            .take_while(|&node| dialect.shape(input, node) != Shape::Function);
        let refusal = || {
            above
                .filter_map(|node| self.words.get(&node))
                .find(|word| matches!(word, Word::Declined { .. }))
        };
        Some(match *self.words.get(&subject).or_else(refusal)? {
            Word::Declined { pass_run, index } => {
                Entry::declined(self.trace, pass_run, index, Wants::default())
            }
            Word::Stepped(at) => Entry::step(self.trace, at, None, Wants::default()),
        })
    }
}

/// The node of the input that a node is, or is a copy of.
pub fn original(ir: &Store, mut node: NodeId) -> Option<NodeId> {
    loop {
        match ir.origin(node) {
            Provenance::Input(_) => return Some(node),
            Provenance::Cloned(original) => node = original,
            Provenance::Made => return None,
        }
    }
}

/// A name stands for the statement that defines it.
fn piece(dialect: &dyn Dialect, input: &Store, node: NodeId) -> NodeId {
    let is = |node, shape| dialect.shape(input, node) == shape;
    input
        .parent(node)
        .filter(|&parent| is(node, Shape::Binder) && is(parent, Shape::Statement))
        .unwrap_or(node)
}
