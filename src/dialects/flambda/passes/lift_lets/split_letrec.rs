//! The first part of `lift-lets`: one `letrec` for each cycle, and a `let` for every other binding.

use super::cycles::{Group, Letrec, letrecs};
use super::rules::{EFFECT_ORDER, SPLIT_LETREC};
use crate::args;
use crate::dialects::flambda::build::{Construct, join, sole_definition, unwrap};
use crate::dialects::flambda::term::{Binding, Kind, Term};
use crate::ir::{Arg, Build, InsertPoint, NodeId, Options, Rewriter, Stop};

pub(super) fn run(rw: &mut Rewriter, options: &Options) -> Result<(), Stop> {
    letrecs(rw).into_iter().try_for_each(|letrec| {
        rw.enter(letrec.function);
        let groups = if options.is("letrec", "ordered") {
            safe_groups(rw, &letrec)
        } else {
            letrec.groups()
        };
        split(rw, letrec.node, &groups)
    })
}

/// The compiler's groups, unless a program could tell that they run in another order.
fn safe_groups(rw: &mut Rewriter, letrec: &Letrec) -> Vec<Group> {
    let groups = letrec.groups();
    let Some(swapped) = letrec.swapped_by(&groups) else {
        return groups;
    };
    let [earlier, later] = swapped.map(|binding| Binding::of(rw, binding).binder);
    let why = "{0} stays before {1}, although the compiler swaps them: one may have an effect that the other can see.";
    rw.decline(
        &EFFECT_ORDER,
        earlier,
        Some(later),
        why,
        args![earlier, later],
    );
    letrec.ordered_groups()
}

fn split(rw: &mut Rewriter, letrec: NodeId, groups: &[Group]) -> Result<(), Stop> {
    let Term::LetRec { bindings, body } = Term::of(rw, letrec) else {
        return Ok(());
    };
    let bindings = bindings.to_vec(rw);
    if matches!(groups, [only] if only.is_cycle && only.bindings == bindings) {
        return Ok(());
    }
    let subject = Binding::of(rw, bindings[0]).binder;
    if !rw.allows(&SPLIT_LETREC, subject) {
        return Ok(());
    }
    let mut rest = body;
    for Group { bindings, is_cycle } in groups {
        let continues = !is_cycle && Kind::of(rw, rest) == Kind::Let;
        if !continues {
            rest = rw.wrap(if *is_cycle { Kind::LetRec } else { Kind::Let }, rest);
        }
        bindings
            .iter()
            .rev()
            .for_each(|&binding| _ = rw.move_to(binding, InsertPoint::First(rest)));
        if !is_cycle {
            collapse(rw, bindings[0]);
        }
    }
    let rest = unwrap(rw, letrec);
    join(rw, rest);

    let plain = groups.iter().rev().filter(|group| !group.is_cycle);
    let plain: Vec<Arg> = plain
        .map(|group| Binding::of(rw, group.bindings[0]).binder.into())
        .collect();
    let template = match plain.len() {
        0 if groups.len() == 1 => {
            "All the bindings of this letrec form one cycle, so they are only put in order."
        }
        0 => "The bindings of this letrec form separate cycles, so each cycle gets its own letrec.",
        1 => {
            "{0} is on no cycle, so it leaves the letrec and becomes a plain let, after what it depends on."
        }
        _ => {
            "{0..} are on no cycle, so they leave the letrec and become plain lets, after what they depend on."
        }
    };
    rw.step(&SPLIT_LETREC, subject, template, &plain)
}

/// `x *(let (y N) y)` becomes `x N`.
fn collapse(rw: &mut Rewriter, binding: NodeId) {
    let chain = Binding::of(rw, binding).value;
    if let Some(only) = sole_definition(rw, chain) {
        rw.put(only.value, InsertPoint::Before(chain));
        rw.remove(chain);
    }
}
