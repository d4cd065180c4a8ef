//! Simplifying a set of closures, and dropping the free variables and parameters that it no longer needs.

use super::Simplifier;
use super::rules::DROP_UNUSED;
use crate::args;
use crate::dialects::flambda::passes::projection::Projection;
use crate::dialects::flambda::term::{Capture, Function, Kind, Set, Term, parent};
use crate::ir::{NodeId, Stop, Store};

/// The `Recorded` node in which a label stands, if it does.
fn recording(ir: &Store, label: NodeId) -> Option<NodeId> {
    ir.ancestors(label)
        .nth(2)
        .filter(|&node| Kind::of(ir, node) == Kind::Recorded)
}

/// Whether any code reads the variable. The tables of a set only describe it.
fn is_read(ir: &Store, binder: NodeId) -> bool {
    let describes = |user| {
        Kind::of(ir, parent(ir, user)) == Kind::SpecialisedArg || recording(ir, user).is_some()
    };
    ir.uses(binder)
        .any(|user| Kind::of(ir, user) == Kind::Var || !describes(user))
}

/// The arguments of each call of a function, if its name is used for nothing but calls with all its arguments.
fn all_calls(ir: &Store, name: NodeId, arity: usize) -> Option<Vec<Vec<NodeId>>> {
    let mut calls = Vec::new();
    for user in ir.uses(name) {
        let call = Some(parent(ir, user)).filter(|&call| Kind::of(ir, call) == Kind::Apply)?;
        let Term::Apply {
            direct,
            callee,
            args,
        } = Term::of(ir, call)
        else {
            return None;
        };
        if user == callee {
            calls.push(Some(args.to_vec(ir)).filter(|args| args.len() == arity)?);
        } else if direct != Some(user) || ir.target(callee) != Some(name) {
            return None;
        }
    }
    Some(calls).filter(|calls| !calls.is_empty())
}

impl Simplifier<'_, '_> {
    pub(super) fn set(&mut self, set: Set) -> Result<(), Stop> {
        let entries: Vec<Capture> = set.entries(self.rw).collect();
        for &Capture {
            node,
            inner,
            recorded,
            ..
        } in &entries
        {
            let projection = recorded.and_then(|recorded| Projection::of(self.rw, recorded));
            let is_visible = |projection: &Projection| {
                Kind::of(self.rw, node) == Kind::FreeVar
                    || self.rw.parent(inner) == self.rw.parent(projection.source)
            };
            self.hoisted.extend(
                projection
                    .filter(is_visible)
                    .map(|projection| (projection, inner)),
            );
        }
        let functions = set.functions.to_vec(self.rw);
        for &function in &functions {
            let maker = self.rw.enter(function);
            self.simplify(Function::of(self.rw, function).body)?;
            self.rw.enter(maker);
        }
        functions
            .into_iter()
            .try_for_each(|function| self.drop_parameters(function))?;

        for Capture {
            node, inner, outer, ..
        } in entries
        {
            if Kind::of(self.rw, node) == Kind::FreeVar
                && !is_read(self.rw, inner)
                && self.rw.allows(&DROP_UNUSED, inner)
            {
                self.forget(inner);
                self.remove(node);
                let why = "Nothing reads the free variable {0} any more, so the closure no longer captures {1}.";
                self.rw
                    .step(&DROP_UNUSED, inner, why, args![inner, outer])?;
            }
        }
        Ok(())
    }

    fn drop_parameters(&mut self, function: NodeId) -> Result<(), Stop> {
        let Function { name, params, .. } = Function::of(self.rw, function);
        let params = params.to_vec(self.rw);
        let Some(calls) = all_calls(self.rw, name, params.len()) else {
            return Ok(());
        };
        let mut arity = params.len();
        for (index, &param) in params.iter().enumerate() {
            if arity > 1 && !is_read(self.rw, param) && self.rw.allows(&DROP_UNUSED, param) {
                self.forget(param);
                self.remove(param);
                calls.iter().for_each(|args| self.remove(args[index]));
                (arity, self.needs_another_round) = (arity - 1, true);
                let why = "{1} never reads its parameter {0}, and all its calls are known, so they no longer pass it.";
                self.rw.step(&DROP_UNUSED, param, why, args![param, name])?;
            }
        }
        Ok(())
    }

    /// Removes what its own set's tables say about an inner variable.
    fn forget(&mut self, inner: NodeId) {
        for label in self.rw.uses(inner).collect::<Vec<_>>() {
            match recording(self.rw, label) {
                _ if !self.rw.is_live(label) => {}
                Some(recorded) if self.rw.next(label).is_none() => _ = self.rw.remove(recorded),
                Some(_) => {}
                None => _ = self.rw.remove(parent(self.rw, label)),
            }
        }
    }
}
