//! The values that are worth copying to any number of uses. These tests see a value after it has been rewritten.

use super::rules::{INLINE_CHEAP_TUPLE, INLINE_LINEAR_MAP, INLINE_TRIVIAL, INLINE_ZERO};
use crate::dialects::ks::term::{Expr, Kind, operands};
use crate::dialects::ks::types::{Type, Types};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, Rule, Store};

/// The rule by which a value is cheap, with its reason for the variable `{0}`.
pub(super) fn rule(
    ir: &Store,
    types: &Types,
    value: NodeId,
    ty: Type,
) -> Option<(&'static Rule, &'static str)> {
    Some(if is_trivial(ir, value) {
        (
            &INLINE_TRIVIAL,
            "The value of {0} is trivial, so it is copied to every use.",
        )
    } else if is_zero(ir, value) {
        (
            &INLINE_ZERO,
            "{0} is a zero, so it is copied to every use, where it may simplify.",
        )
    } else if types.is_linear_map(ty) {
        (
            &INLINE_LINEAR_MAP,
            "{0} is a linear map, so it is copied to every use, where it can be taken apart.",
        )
    } else if Kind::of(ir, value) == Kind::Tuple && is_cheap(ir, types, value, ty) {
        (
            &INLINE_CHEAP_TUPLE,
            "Every field of the tuple {0} is cheap, so it is copied to every use.",
        )
    } else {
        return None;
    })
}

fn is_trivial(ir: &Store, mut value: NodeId) -> bool {
    loop {
        match Expr::of(ir, value) {
            Expr::Var(_) | Expr::Integer(_) | Expr::Float(_) | Expr::String(_) | Expr::Bool(_) => {
                return true;
            }
            Expr::Assert { body, .. } => value = body,
            Expr::Tuple => return ir.first(value).is_none(),
            Expr::Call { .. } => {
                return ir
                    .first(value)
                    .is_some_and(|only| Kind::of(ir, only) == Kind::Dummy);
            }
            Expr::Dummy { .. } | Expr::Chain { .. } | Expr::If { .. } | Expr::Lam { .. } => {
                return false;
            }
        }
    }
}

fn is_zero(ir: &Store, value: NodeId) -> bool {
    match Expr::of(ir, value) {
        Expr::Integer(text) | Expr::Float(text) => matches!(ir.str(text), "0" | "0.0" | "-0.0"),
        Expr::Tuple => recurse(|| ir.children(value).all(|field| is_zero(ir, field))),
        Expr::Call { function } if ir.str(function) == "constVec" => operands(ir, value)
            .nth(1)
            .is_some_and(|element| recurse(|| is_zero(ir, element))),
        _ => false,
    }
}

fn is_cheap(ir: &Store, types: &Types, value: NodeId, ty: Type) -> bool {
    if Kind::of(ir, value) != Kind::Tuple {
        return is_trivial(ir, value) || is_zero(ir, value) || types.is_linear_map(ty);
    }
    recurse(|| {
        ir.children(value)
            .enumerate()
            .all(|(index, field)| is_cheap(ir, types, field, types.field(ty, index)))
    })
}
