//! A program is well formed if:
//!
//! - no two defs have the same name and parameter types;
//! - every variable of a def's body or of a rule is bound, or in 2019 names a function;
//! - every variable, when printed, still means its own binder: it is in that binder's scope, and nothing captures it;
//! - a tuple pattern that meets a literal tuple has as many names as that has fields.
//!
//! Types are not checked, since most files call a prelude that they do not declare.

use super::era::Era;
use super::scopes::resolve;
use super::term::{Binding, Kind};
use crate::ir::{NodeId, Store, Sym, VerifierError};
use crate::text::words::count;

pub(super) fn verify(ir: &Store, scope: NodeId) -> Vec<VerifierError> {
    let declarations = if scope == ir.root() {
        ir.children(scope).collect()
    } else {
        vec![scope]
    };
    let mut errors = Vec::new();
    for declaration in declarations {
        resolve(ir, declaration, |node, visible| {
            let (target, name) = (ir.target(node), ir.str(ir.name(node)));
            let message = match (target, visible) {
                (None, None) if is_function(ir, node) || is_in_type(ir, node) => return,
                (None, None) => format!("`{name}` is not bound"),
                _ if target == visible => return,
                (Some(_), None) => format!("`{name}` is used outside the scope of its binding"),
                (_, Some(_)) => format!("`{name}` is captured by another binding of that name"),
            };
            errors.push(VerifierError {
                node,
                related: visible.or(target),
                message,
            });
        });
        errors.extend(
            ir.subtree(declaration)
                .filter_map(|node| arity_error(ir, Binding::of(ir, node)?)),
        );
    }
    errors
}

/// `rev$f` and its like exist without being declared.
fn is_function(ir: &Store, var: NodeId) -> bool {
    Era::of(ir) == Era::Ks2019 && (ir.note(var) != Sym::EMPTY || ir.str(ir.text(var)).contains('$'))
}

/// A size that nothing binds is never evaluated, and ksc lets it pass.
fn is_in_type(ir: &Store, node: NodeId) -> bool {
    let mut around = ir
        .ancestors(node)
        .skip(1)
        .take(8)
        .map(|outer| Kind::of(ir, outer));
    around.find(|&kind| kind != Kind::Call) == Some(Kind::Type)
}

fn arity_error(ir: &Store, binding: Binding) -> Option<VerifierError> {
    let value = binding.value(ir);
    if binding.variable(ir).is_some() || Kind::of(ir, value) != Kind::Tuple {
        return None;
    }
    let (names, fields) = (binding.binders(ir).count(), ir.children(value).count());
    (names != fields).then(|| VerifierError {
        node: binding.0,
        related: Some(value),
        message: format!(
            "a pattern of {} is bound to a tuple of {}",
            count(names, "name"),
            count(fields, "field")
        ),
    })
}
