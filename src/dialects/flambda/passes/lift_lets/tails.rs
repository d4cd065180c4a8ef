//! What stands in the tail positions of an expression, as far as the region around it is concerned.

use crate::dialects::flambda::term::{Term, is_closing_call};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, Store};

/// A depth counts the regions opened on the way to a node, less those closed.
#[derive(Clone, Copy, Default)]
pub(super) struct Tails {
    closing_call: Option<NodeId>,
    /// The exclave at the least depth.
    exclave: Option<(isize, NodeId)>,
    /// The unmarked call at the greatest depth.
    plain_call: Option<(isize, NodeId)>,
}

impl Tails {
    /// `known` holds the answers for branching code. They stay true while regions around that code ask, because the
    /// pass rewrites nothing in the branches before then.
    pub fn of(ir: &Store, node: NodeId, known: &mut NodeMap<Tails>) -> Tails {
        if let Some(&tails) = known.get(&node) {
            return tails;
        }
        let (term, mut tails) = (Term::of(ir, node), Tails::default());
        term.tails(ir, |tail| {
            let mut inner = recurse(|| Tails::of(ir, tail, known));
            if matches!(term, Term::Try { body, .. } if body == tail) {
                // Only a region inside the body can be closed there, however many are closed around it.
                inner.plain_call = inner
                    .plain_call
                    .filter(|call| call.0 > 0)
                    .map(|call| (isize::MAX / 2, call.1));
            }
            tails = tails.or(inner);
        });
        match term {
            Term::Apply { .. } | Term::Send { .. } if is_closing_call(ir, node) => {
                tails.closing_call = Some(node)
            }
            Term::Apply { .. } | Term::Send { .. } => tails.plain_call = Some((0, node)),
            Term::Region { .. } => tails = tails.deeper(1),
            Term::Exclave { .. } => {
                tails = Tails {
                    exclave: Some((0, node)),
                    ..Tails::default()
                }
                .or(tails.deeper(-1))
            }
            Term::Var | Term::Let { .. } | Term::LetMutable { .. } => {}
            _ => _ = known.insert(node, tails),
        }
        tails
    }

    fn or(self, other: Tails) -> Tails {
        Tails {
            closing_call: self.closing_call.or(other.closing_call),
            exclave: self.exclave.into_iter().chain(other.exclave).min(),
            plain_call: self.plain_call.max(other.plain_call),
        }
    }

    /// The same, seen from outside so many more open regions.
    pub fn deeper(self, regions: isize) -> Tails {
        let shifted =
            |found: Option<(isize, NodeId)>| found.map(|(depth, node)| (depth + regions, node));
        Tails {
            exclave: shifted(self.exclave),
            plain_call: shifted(self.plain_call),
            ..self
        }
    }

    /// An exclave of the region around the expression, or any closing call.
    pub fn blocker(self) -> Option<NodeId> {
        self.exclave
            .filter(|exclave| exclave.0 <= 0)
            .map(|exclave| exclave.1)
            .or(self.closing_call)
    }

    /// A call that could be a closing one although it is not marked so, if so many regions are open.
    pub fn assumed_plain(self, open: isize) -> Option<NodeId> {
        self.plain_call
            .filter(|call| call.0 + open > 0)
            .map(|call| call.1)
    }
}
