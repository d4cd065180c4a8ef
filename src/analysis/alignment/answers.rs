//! What one run has to say about a rewrite that only the other makes.

use super::Signature;
use crate::ir::{Dialect, NodeId, NodeMap, Provenance, Shape, Store};
use crate::timeline::{At, Trace};

/// How far above a rewrite's subject a reason for declining is looked for.
const ANCESTORS: usize = 64;

/// What a run has to say about a piece of the input.
#[derive(Clone, Copy)]
pub enum Answer {
    /// It declined a rewrite.
    Declined {
        /// The pass run that did.
        pass_run: usize,
        /// The rewrite's index in the journal.
        index: usize,
    },
    /// It took this step.
    Stepped(At),
}

/// For each piece of the input, a run's first reason for declining a rewrite of it, or else its first step there that
/// the other run does not take.
pub struct Answers {
    by_node: NodeMap<Answer>,
}

impl Answers {
    /// The answers of a run, given the steps that only it takes.
    pub fn new(trace: &mut Trace, alone: impl Iterator<Item = Signature>) -> Answers {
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
                    .map(move |index| (subject(index), Answer::Declined { pass_run, index }))
            });
        let mut by_node = NodeMap::default();
        for (subject, answer) in
            declined.chain(alone.map(|step| (step.subject, Answer::Stepped(step.at))))
        {
            if let Some(subject) = subject {
                by_node
                    .entry(piece(dialect, input, subject))
                    .or_insert(answer);
            }
        }
        Answers { by_node }
    }

    /// What the run says of a node of the input, or why it declined a rewrite of code around it in the same function.
    pub fn to(&self, trace: &mut Trace, subject: NodeId) -> Option<Answer> {
        let (dialect, input) = (trace.dialect(), trace.seek(0));
        let subject = piece(dialect, input, subject);
        let above = input
            .ancestors(subject)
            .take(ANCESTORS)
            .take_while(|&node| dialect.shape(input, node) != Shape::Function);
        let refusal = || {
            above
                .filter_map(|node| self.by_node.get(&node))
                .find(|answer| matches!(answer, Answer::Declined { .. }))
        };
        self.by_node.get(&subject).or_else(refusal).copied()
    }
}

/// The node of the input that a node is, or is a copy of.
pub(super) fn original(ir: &Store, mut node: NodeId) -> Option<NodeId> {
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
