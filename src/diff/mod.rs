//! Inferring the steps between two programs of any dialect.
//!
//! | Phase | Module | Gives |
//! | --- | --- | --- |
//! | Lay out | `tree` | Each program in text order, with hashes that are blind to names |
//! | Match | `matching` | Which old node is which new node |
//! | List | `script` | The smallest edits that follow from those pairs |
//! | Group | `steps` | Whole rewrites, in an order that keeps the program well-formed |
//! | Name | `describe`, `rules` | Each step's rule and reason |
//! | Record | `apply`, `names` | The steps, made through the rewriter |

mod align;
mod apply;
mod describe;
mod matching;
mod names;
mod rules;
mod script;
mod sides;
mod steps;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use align::in_order;
pub(crate) use rules::RULES;

use crate::ir::{Build, Builder, Dialect, NodeId, NodeSet, Origin, Rewriter, Stop, Store};
use crate::timeline::Trace;
use apply::Editor;
use describe::Describer;
use matching::Names;
use script::Script;
use sides::{OLD, Sides};
use tree::{Class, Tree};

/// Gives the compiler's own name for the rewrite of an old statement, if it has one.
pub(crate) type RuleNames<'a> = &'a mut dyn FnMut(&Store, NodeId) -> Option<String>;

/// What a caller knows about two programs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Relation {
    /// They are the states before and after one rewrite.
    OneRewrite,
    /// They are the states before and after a pass.
    OnePass,
    /// They are any two functions.
    AnyFunctions,
    /// They are any two programs, and steps are to be filed under their functions.
    AnyPrograms,
}

/// Rewrites the subtree `old` into another store's `new`, as steps. There are none just if the two mean the same.
///
/// One run of a compiler must have printed both, since a name that it keeps is believed to be the same value. Nodes
/// that survive keep their ids, and take their new names and notes with the last step.
pub fn infer(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
) -> Result<(), Stop> {
    infer_named(rw, dialect, old, new_ir, new, &mut |_, _| None)
}

/// As [`infer`], where the compiler has said which of its rules it applied to which statement. A step takes the name
/// that `names` gives for its subject, or else for another statement that it removes or edits. Its reason has the rest.
pub(crate) fn infer_named(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
    names: RuleNames,
) -> Result<(), Stop> {
    rewrite(rw, dialect, old, (new_ir, new), Relation::OnePass, names)
}

/// As [`infer`], for two states between which the compiler made one rewrite: all of the difference is one step, of
/// the origin that the caller has set. `rule` is the compiler's own name for that rewrite, if it has one.
pub(crate) fn infer_one(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
    rule: Option<&str>,
) -> Result<(), Stop> {
    let names = &mut |_: &Store, _| rule.map(str::to_owned);
    rewrite(rw, dialect, old, (new_ir, new), Relation::OneRewrite, names)
}

/// The steps from one whole program to another, filed under their functions. Names are only hints.
pub fn diff(dialect: &'static dyn Dialect, old: Store, new: &Store) -> Result<Trace, Stop> {
    let old = match dialect.semantics() {
        Some(semantics) => semantics.adopt_names(old, new),
        None => old,
    };
    let mut trace = Trace::new(dialect, old);
    trace.record("diff", |rw| {
        rewrite(
            rw,
            dialect,
            rw.root(),
            (new, new.root()),
            Relation::AnyPrograms,
            &mut |_, _| None,
        )
    })?;
    Ok(trace)
}

/// The steps within some pairs of functions, old and new, each filed under its pair. [`diff`] files those of a function
/// that moves as a part of other code under that code. `whole` is the last step of that diff, which must have one.
pub(crate) fn diff_within(
    dialect: &'static dyn Dialect,
    [old, new]: [&Store; 2],
    whole: &Store,
    functions: &[[NodeId; 2]],
) -> Result<Trace, Stop> {
    // Seen from inside, what a function captures is known by name alone, so it gets the name that it has in `new`.
    let mut input = Builder::from(old.clone());
    for &[function, _] in functions {
        let inside: NodeSet = old.subtree(function).collect();
        let captured = old
            .subtree(function)
            .filter_map(|node| old.target(node))
            .filter(|node| !inside.contains(node));
        for definition in captured.filter(|&definition| whole.is_live(definition)) {
            let name = input.intern(whole.str(whole.text(definition)));
            input.set_text(definition, name);
        }
    }
    let mut trace = Trace::new(dialect, input.finish());
    trace.record("diff", |rw| {
        functions.iter().try_for_each(|&[before, after]| {
            rw.enter(before);
            rewrite(
                rw,
                dialect,
                before,
                (new, after),
                Relation::AnyFunctions,
                &mut |_, _| None,
            )
        })
    })?;
    Ok(trace)
}

/// Whether two subtrees mean the same, up to naming.
pub fn same(
    dialect: &dyn Dialect,
    (old_ir, old): (&Store, NodeId),
    (new_ir, new): (&Store, NodeId),
) -> bool {
    Tree::new(dialect, old_ir, old).equals(old_ir, &Tree::new(dialect, new_ir, new), new_ir)
}

/// A hash of what a subtree means. Subtrees that are the [`same`] have the same one, in any store.
pub fn fingerprint(dialect: &dyn Dialect, ir: &Store, top: NodeId) -> u64 {
    Tree::new(dialect, ir, top).fingerprint()
}

fn rewrite(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    (new_ir, new): (&Store, NodeId),
    relation: Relation,
    rule_names: RuleNames,
) -> Result<(), Stop> {
    let trees = [Tree::new(dialect, rw, old), Tree::new(dialect, new_ir, new)];
    if trees[0].equals(rw, &trees[1], new_ir) {
        return Ok(());
    }
    let names = match relation {
        Relation::OneRewrite | Relation::OnePass => Names::Believed,
        Relation::AnyFunctions | Relation::AnyPrograms => Names::Hints,
    };
    let trees = matching::pair(dialect, [rw, new_ir], trees, names);
    let sides = Sides::new(dialect, [rw, new_ir], &trees);
    let script = Script::new(sides);
    let batches = match relation {
        Relation::OneRewrite => steps::whole(sides, &script),
        _ => steps::split(sides, &script),
    };
    if relation != Relation::OneRewrite {
        rw.set_origin(Origin::Inferred);
    }
    let describer = Describer::new(&script, (names == Names::Believed).then(|| rw.pass_name()));
    let mut editor = Editor::new(rw, dialect, new_ir, &trees, &script);
    for (index, batch) in batches.iter().enumerate() {
        let description = describer.describe(editor.sides(), batch);
        let olds = &trees[OLD];
        let subject = (description.subject.0 == OLD).then_some(description.subject.1);
        let changed = subject.iter().chain(&batch.changed[OLD]);
        let lines = changed.map(|&at| &olds[olds[at].line]);
        let statements = lines
            .filter(|line| line.class == Class::Statement)
            .map(|line| line.id);
        // A rewrite that only inserts code has no old statement, and its name is that for the whole.
        let whole = (relation == Relation::OneRewrite).then_some(old);
        let mut rules = Vec::new();
        for node in whole.into_iter().chain(statements) {
            rules.extend(rule_names(editor.rw, node).filter(|rule| !rules.contains(rule)));
        }
        editor.apply(batch, index + 1 == batches.len());
        if relation == Relation::AnyPrograms {
            let (side, subject) = description.subject;
            let function = editor.node(side, trees[side][subject].function);
            editor.rw.enter(function);
        }
        description.record(&mut editor, &rules)?;
    }
    Ok(())
}
