//! The typed view of a spine: the chain of constructs that each lead on to one body, down to the tip.

use crate::dialects::flambda::term::{Binding, Kind, first, last};
use crate::ir::{NodeId, Store};

/// A node of a spine, with the node that follows it.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Let { first_binding: NodeId },
    Binding { binder: NodeId, value: NodeId },
    LetMutable { binder: NodeId, body: NodeId },
    Region { body: NodeId },
    Exclave { body: NodeId },
    Tip,
}

impl Link {
    // Each caller wants only a few of the fields, and the pass does little else than ask.
    #[inline(always)]
    pub fn of(ir: &Store, node: NodeId) -> Link {
        match Kind::of(ir, node) {
            Kind::Let => Link::Let {
                first_binding: first(ir, node),
            },
            Kind::Binding => {
                let Binding { binder, value } = Binding::of(ir, node);
                Link::Binding { binder, value }
            }
            Kind::LetMutable => Link::LetMutable {
                binder: first(ir, node),
                body: last(ir, node),
            },
            Kind::Region => Link::Region {
                body: last(ir, node),
            },
            Kind::Exclave => Link::Exclave {
                body: last(ir, node),
            },
            _ => Link::Tip,
        }
    }
}

/// The node after this one on its spine. A tip has none.
#[inline]
pub(super) fn successor(ir: &Store, node: NodeId) -> Option<NodeId> {
    match Link::of(ir, node) {
        Link::Let { first_binding } => Some(first_binding),
        Link::Binding { .. } => Some(Binding::rest(ir, node)),
        Link::LetMutable { body, .. } | Link::Region { body } | Link::Exclave { body } => {
            Some(body)
        }
        Link::Tip => None,
    }
}
