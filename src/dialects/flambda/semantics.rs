//! What Flambda's bindings mean to the matcher.

use super::Flambda;
use super::passes::effects::Effects;
use super::passes::simplify::escapes;
use super::term::{Binding, Kind, Term};
use crate::ir::{FindLeftovers, NodeId, Operation, Semantics, Store};

/// How many aliases are followed to find what a call calls.
const ALIASES: usize = 8;

impl Semantics for Flambda {
    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        match Kind::of(ir, statement) {
            Kind::Binding => {}
            Kind::Definition | Kind::LetSymbol => return Operation::Constant,
            Kind::Import => return Operation::Declaration,
            Kind::FreeVar => return Operation::Pure,
            _ => return Operation::Effect,
        }
        let value = Binding::of(ir, statement).value;
        match Kind::of(ir, value) {
            Kind::Immediate | Kind::Allocated | Kind::Symbol => Operation::Constant,
            Kind::Var => Operation::Copy,
            Kind::Apply | Kind::Send => Operation::Call,
            kind if kind.is_expression() => Operation::Effect,
            _ => match Effects::of(ir, value) {
                Effects::None => Operation::Pure,
                Effects::Reads => Operation::Load,
                Effects::Any => Operation::Effect,
            },
        }
    }

    fn callee(&self, ir: &Store, node: NodeId) -> Option<String> {
        if Kind::of(ir, node) != Kind::Apply {
            return None;
        }
        let Term::Apply { direct, callee, .. } = Term::of(ir, node) else {
            return None;
        };
        let aliased = |&variable: &NodeId| {
            let binding = ir.parent(ir.target(variable)?)?;
            if Kind::of(ir, binding) != Kind::Binding {
                return None;
            }
            let value = Binding::of(ir, binding).value;
            matches!(Kind::of(ir, value), Kind::Var | Kind::Symbol).then_some(value)
        };
        let aliases = std::iter::successors(Some(callee), aliased).take(ALIASES);
        let name = ir.str(ir.name(direct.or(aliases.last())?));
        // A stamp changes from pass to pass, and the function stays the same.
        Some(
            name.rsplit_once('/')
                .map_or(name, |(stem, _)| stem)
                .to_owned(),
        )
    }

    fn leftovers(&self) -> Option<FindLeftovers> {
        Some(escapes::leftovers)
    }

    fn is_stable(&self, name: &str) -> bool {
        // A handler's number has no stamp.
        !name.starts_with(|c: char| c.is_ascii_digit())
    }
}
