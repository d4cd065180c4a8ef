//! What each name means where it is written. The parser links by this, and the verifier checks the links against it.

use super::term::{Binding, Kind, signature_binders};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;

/// Tells `found` of each variable in a declaration, with the innermost binder of its name.
pub(super) fn resolve(ir: &Store, declaration: NodeId, found: impl FnMut(NodeId, Option<NodeId>)) {
    let mut scopes = Scopes {
        ir,
        visible: FxHashMap::default(),
        hidden: Vec::new(),
        found,
    };
    signature_binders(ir, declaration).for_each(|binder| scopes.bind(binder));
    scopes.walk(declaration);
}

struct Scopes<'a, F> {
    ir: &'a Store,
    visible: FxHashMap<Sym, Option<NodeId>>,
    /// What each binder that is in scope hides.
    hidden: Vec<(Sym, Option<NodeId>)>,
    found: F,
}

impl<F: FnMut(NodeId, Option<NodeId>)> Scopes<'_, F> {
    fn bind(&mut self, binder: NodeId) {
        let name = self.ir.text(binder);
        self.hidden
            .push((name, self.visible.insert(name, Some(binder)).flatten()));
    }

    fn walk(&mut self, node: NodeId) {
        let (ir, outer) = (self.ir, self.hidden.len());
        for child in ir.children(node) {
            if Kind::of(ir, child) == Kind::Var {
                (self.found)(child, self.visible.get(&ir.name(child)).copied().flatten());
            } else if ir.first(child).is_some() {
                recurse(|| self.walk(child));
            }
            match Binding::of(ir, child) {
                Some(binding) => binding.binders(ir).for_each(|binder| self.bind(binder)),
                None if Kind::of(ir, node) == Kind::Lam && Kind::of(ir, child) == Kind::Param => {
                    self.bind(child)
                }
                None => {}
            }
        }
        self.visible.extend(self.hidden.drain(outer..).rev());
    }
}
