//! What the name of a called function tells. `queries/ks` lists the same primitives.

use crate::ir::{Store, Sym};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// A function's name without the type that picks an overload: `[rev f]` for `[rev [f Float]]`.
pub(super) fn untyped(name: &str) -> Cow<'_, str> {
    let Some(innermost) = name.rfind('[') else {
        return name.into();
    };
    let (base, rest) = name[innermost + 1..].split_once(' ').unwrap_or_default();
    let is_type = rest.starts_with('(')
        || matches!(
            rest.trim_end_matches(']'),
            "Integer" | "Float" | "String" | "Bool"
        );
    let closers = name.len() - name.trim_end_matches(']').len();
    if is_type {
        [&name[..innermost], base, &"]".repeat(closers - 1)]
            .concat()
            .into()
    } else {
        name.into()
    }
}

/// Gives one symbol to all the spellings of an overloaded name.
#[derive(Default)]
pub(super) struct Families(FxHashMap<String, Sym>);

impl Families {
    pub fn of(&mut self, ir: &Store, name: Sym) -> Sym {
        let text = ir.str(name);
        if !text.starts_with('[') {
            return name;
        }
        let untyped = untyped(text).into_owned();
        ir.find(&untyped)
            .unwrap_or_else(|| *self.0.entry(untyped).or_insert(name))
    }
}

/// The field, from 0, and the number of fields that a `get$i$n` selects from.
pub(super) fn selector(name: &str) -> Option<(usize, usize)> {
    let (field, arity) = name.strip_prefix("get$")?.split_once('$')?;
    Some((
        field.parse::<usize>().ok()?.checked_sub(1)?,
        arity.parse().ok()?,
    ))
}

pub(super) fn has_effect(name: &str) -> bool {
    matches!(name, "print" | "pr" | "$trace" | "$rand")
}

/// Whether it makes a vector.
pub(super) fn allocates(name: &str) -> bool {
    (is_loop(name) && !matches!(name, "sumbuild" | "fold"))
        || matches!(name, "constVec" | "deltaVec" | "unzip" | "Vec_init")
}

/// Whether it runs the lambda that it is given.
pub(super) fn is_loop(name: &str) -> bool {
    matches!(
        name,
        "build"
            | "sumbuild"
            | "buildFromSparse"
            | "buildFromSparseTupled"
            | "diag"
            | "map"
            | "map2"
            | "fold"
    )
}

pub(super) fn makes_linear_map(name: &str) -> bool {
    let is_primitive = name
        .strip_prefix("lm")
        .is_some_and(|rest| rest.starts_with(char::is_uppercase));
    (is_primitive && !name.starts_with("lmApply"))
        || name.starts_with("[D ")
        || name.starts_with("D$")
}
