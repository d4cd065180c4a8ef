//! What the compiler's own dump after address lowering shows of the types that the dump before it leaves open.
//!
//! Before the pass, code on a loadable type and on an address-only one can be the same to the letter. After it, only a
//! loadable type has values. What is learnt is kept in the module's note, as lines of a function, a class and a type.

use super::super::node::{SEPARATOR, View, halves};
use super::super::typing::certain_type;
use super::{Class, Types};
use crate::ir::{Build, Builder, NodeId, Store};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

const CLASSES: [Class; 3] = [Class::Trivial, Class::Loadable, Class::AddressOnly];

/// `ir` with the classes that `lowered` shows for the open types of one function, and those types.
pub(in super::super) fn adopt_classes(
    ir: &Store,
    function: NodeId,
    lowered: &Store,
) -> Option<(Store, Vec<String>)> {
    let name = ir.str(ir.text(function));
    let twin = (lowered.functions()).find(|&it| lowered.str(lowered.text(it)) == name)?;
    let [mut before, mut after] = [(ir, function), (lowered, twin)].map(|(ir, function)| {
        let mut types = Types::of(ir);
        types.learn(ir);
        types.enter(ir, function);
        types
    });
    let left: FxHashSet<&str> = value_types(lowered, twin).collect();
    let mut classes = BTreeMap::new();
    // A tuple may only bundle the results of a call. Its elements are values too.
    for ty in value_types(ir, function).filter(|ty| !ty.starts_with(['*', '('])) {
        if before.class(ir, ir.find(ty)?).is_ok() {
            continue;
        }
        if left.contains(ty) {
            let is_trivial = after.class(lowered, lowered.find(ty)?) == Ok(Class::Trivial);
            classes.insert(
                ty,
                if is_trivial {
                    Class::Trivial
                } else {
                    Class::Loadable
                },
            );
        } else if left.contains(&*format!("*{ty}")) {
            classes.insert(ty, Class::AddressOnly);
        }
    }
    if classes.is_empty() {
        return None;
    }
    let line = |(ty, &class): (&&str, &Class)| format!("{name}\t{}\t{ty}\n", class as u8);
    let lines: String = classes.iter().map(line).collect();
    let (end, style) = halves(ir, ir.root());
    let mut out = Builder::from(ir.clone());
    let note = out.intern(&format!("{end}{SEPARATOR}{lines}{style}"));
    out.set_note(ir.root(), note);
    Some((
        out.finish(),
        classes.into_keys().map(str::to_owned).collect(),
    ))
}

/// The classes that have been adopted for a function.
pub(super) fn adopted_classes(ir: &Store, function: NodeId) -> impl Iterator<Item = (Class, &str)> {
    halves(ir, ir.root()).1.lines().filter_map(move |line| {
        let fact = line.strip_prefix(ir.str(ir.text(function)))?;
        let (class, ty) = fact.strip_prefix('\t')?.split_once('\t')?;
        Some((*CLASSES.get(class.parse::<usize>().ok()?)?, ty))
    })
}

fn value_types(ir: &Store, function: NodeId) -> impl Iterator<Item = &str> {
    let values = ir.blocks(function).flat_map(|block| ir.values(block));
    values.filter_map(|value| certain_type(ir, value))
}
