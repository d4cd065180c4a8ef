//! Typed constructors, and the surgery that keeps let chains flat.

use super::term::{Binding, Kind, first, last, next, parent};
use crate::ir::{Build, InsertPoint, NodeId, Rewriter, Store, Sym};
use std::iter::successors;

/// Builds Flambda. Nothing here is marked as a change.
pub trait Construct: Build {
    /// A variable's name with a new stamp. `model` may have a stamp of its own.
    fn fresh_name(&mut self, model: &str) -> Sym {
        let root = self.root();
        let stamp = (self.str(self.note(root)).parse::<u128>().unwrap_or(0) + 1).to_string();
        let highest = self.intern(&stamp);
        self.set_note(root, highest);
        self.intern(&format!(
            "{}/{stamp}",
            model.rsplit_once('/').map_or(model, |(stem, _)| stem)
        ))
    }

    /// The name of a binder, with a new stamp.
    fn name_like(&mut self, binder: NodeId) -> Sym {
        let model = self.str(self.name(binder)).to_owned();
        self.fresh_name(&model)
    }

    /// A new binder.
    fn fresh(&mut self, name: &str) -> NodeId {
        let name = self.fresh_name(name);
        self.make(Kind::Binder, name)
    }

    /// A new binder that is named after another one.
    fn fresh_like(&mut self, binder: NodeId) -> NodeId {
        let name = self.name_like(binder);
        self.make(Kind::Binder, name)
    }

    /// A use of a variable.
    fn var(&mut self, binder: NodeId) -> NodeId {
        self.make_use(Kind::Var, binder)
    }

    /// A mention of a function, a slot or a parameter.
    fn label(&mut self, binder: NodeId) -> NodeId {
        self.make_use(Kind::Label, binder)
    }

    /// `binder value`, for a `let`.
    fn binding(&mut self, binder: NodeId, value: NodeId) -> NodeId {
        self.make_with(Kind::Binding, Sym::EMPTY, [binder, value])
    }

    /// `(let (bindings) body)`.
    fn let_in(&mut self, bindings: impl IntoIterator<Item = NodeId>, body: NodeId) -> NodeId {
        self.make_with(Kind::Let, Sym::EMPTY, bindings.into_iter().chain([body]))
    }

    /// `(exclave body)`.
    fn exclave(&mut self, body: NodeId) -> NodeId {
        self.make_with(Kind::Exclave, Sym::EMPTY, [body])
    }

    /// Puts a new node of one child in the place of `node`, and `node` in it.
    fn wrap(&mut self, kind: Kind, node: NodeId) -> NodeId {
        let wrapper = self.make(kind, Sym::EMPTY);
        self.put(wrapper, InsertPoint::Before(node));
        self.put(node, InsertPoint::Last(wrapper));
        wrapper
    }

    /// The `let` of which an expression is the body. A new one must get a binding before the step closes.
    fn let_around(&mut self, body: NodeId) -> NodeId {
        let holder = parent(self, body);
        if Kind::of(self, holder) == Kind::Let {
            holder
        } else {
            self.wrap(Kind::Let, body)
        }
    }
}

impl<T: Build> Construct for T {}

/// Puts the last child of a node in its place, and discards the rest.
pub(super) fn unwrap(rw: &mut Rewriter, node: NodeId) -> NodeId {
    let body = last(rw, node);
    rw.put(body, InsertPoint::Before(node));
    rw.discard(node);
    body
}

/// Replaces a `let` that has no binding left by its body. Returns whichever remains.
pub(super) fn prune(rw: &mut Rewriter, chain: NodeId) -> NodeId {
    if rw.first(chain) == rw.last(chain) {
        unwrap(rw, chain)
    } else {
        chain
    }
}

/// The binding of `(let (y N) y)`.
pub(super) fn sole_definition(ir: &Store, term: NodeId) -> Option<Binding> {
    let body = ir
        .last(term)
        .filter(|&body| Kind::of(ir, term) == Kind::Let && Kind::of(ir, body) == Kind::Var)?;
    let only = Binding::of(ir, first(ir, term));
    (ir.prev(body) == ir.first(term) && ir.target(body) == Some(only.binder)).then_some(only)
}

/// Whether to move the siblings from `upper` back rather than those from `lower` on, in the time of the shorter run.
/// A few upper ones always go, so that the code below keeps its `let`.
fn upper_is_short(ir: &Store, upper: NodeId, lower: NodeId) -> bool {
    let mut upper = successors(Some(upper), |&node| ir.prev(node)).skip(32);
    successors(Some(lower), |&node| ir.next(node)).any(|_| upper.next().is_none())
}

/// Splits a chain so that `binding` starts a `let`, which is returned. The caller puts something between the two.
pub(super) fn cut(rw: &mut Rewriter, binding: NodeId) -> NodeId {
    let chain = parent(rw, binding);
    let Some(before) = rw.prev(binding) else {
        return chain;
    };
    if upper_is_short(rw, before, binding) {
        let upper = rw.wrap(Kind::Let, chain);
        while let Some(before) = rw.prev(binding) {
            rw.put(before, InsertPoint::First(upper));
        }
        chain
    } else {
        let lower = rw.make(Kind::Let, Sym::EMPTY);
        while let Some(after) = rw.next(before) {
            rw.put(after, InsertPoint::Last(lower));
        }
        rw.put(lower, InsertPoint::Last(chain));
        lower
    }
}

/// Makes one chain of a `let` and the `let` that holds it, if both are one. Returns the bindings that went down.
pub(super) fn join(rw: &mut Rewriter, lower: NodeId) -> Vec<NodeId> {
    let (upper, mut lowered) = (parent(rw, lower), Vec::new());
    if Kind::of(rw, lower) != Kind::Let || Kind::of(rw, upper) != Kind::Let {
        return lowered;
    }
    if upper_is_short(rw, lower, first(rw, lower)) {
        while let Some(before) = rw.prev(lower) {
            rw.put(before, InsertPoint::First(lower));
            lowered.push(before);
        }
        unwrap(rw, upper);
    } else {
        while rw.first(lower) != rw.last(lower) {
            rw.put(first(rw, lower), InsertPoint::Before(lower));
        }
        unwrap(rw, lower);
    }
    lowered
}

/// A position in the tree that outlasts the node that stands there.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    holder: NodeId,
    before: Option<NodeId>,
}

impl Slot {
    pub fn of(ir: &Store, node: NodeId) -> Slot {
        Slot {
            holder: parent(ir, node),
            before: ir.prev(node),
        }
    }

    pub fn node(self, ir: &Store) -> NodeId {
        self.before
            .map_or_else(|| first(ir, self.holder), |before| next(ir, before))
    }
}
