//! Inferring the edits between two programs of any dialect, by structure and up to naming.
//!
//! Each side is laid out with hashes (`tree`), their nodes are paired (`matching`), and the old program is rewritten
//! into the new one (`edits`) in steps that say what they did (`story`).

mod align;
mod edits;
mod matching;
mod story;
mod tree;

pub(crate) use align::in_order;
pub use story::RULES;

use crate::ir::{Build, Builder, Dialect, NodeId, NodeSet, Origin, Rewriter, Stop, Store};
use crate::timeline::Trace;
use edits::Editor;
use matching::Matching;
use tree::Tree;

/// Rewrites the subtree `old` into another store's `new`, as steps. There are none just if the two mean the same.
///
/// Nodes that survive keep their ids, and take their new names and notes with the last step.
pub fn infer(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
) -> Result<(), Stop> {
    rewrite(rw, dialect, old, (new_ir, new), false)
}

/// As [`infer`], for two states between which the compiler made one rewrite: all of the difference is one step, of
/// the origin that the caller has set. `rule` is the compiler's own name for that rewrite, if it has one.
pub fn infer_one(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
    rule: Option<&str>,
) -> Result<(), Stop> {
    let (old, new) = (Tree::new(dialect, rw, old), Tree::new(dialect, new_ir, new));
    if old.equals(rw, &new, new_ir) {
        return Ok(());
    }
    let matching = Matching::new(dialect, [rw, new_ir], old, new);
    let mut editor = Editor::new(rw, dialect, new_ir, &matching, false);
    (editor.is_one_step, editor.rule) = (true, rule);
    editor.run()
}

/// The steps from one whole program to another, filed under their functions.
pub fn diff(dialect: &'static dyn Dialect, old: Store, new: &Store) -> Result<Trace, Stop> {
    let mut trace = Trace::new(dialect, old);
    trace.record("diff", |rw| {
        rewrite(rw, dialect, rw.root(), (new, new.root()), true)
    })?;
    Ok(trace)
}

/// The steps within some pairs of functions, old and new, each filed under its pair. [`diff`] files those of a function
/// that moves as a part of other code under that code. `whole` is the last step of that diff, which must have one.
pub fn diff_within(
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
            infer(rw, dialect, before, new, after)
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
    by_function: bool,
) -> Result<(), Stop> {
    let (old, new) = (Tree::new(dialect, rw, old), Tree::new(dialect, new_ir, new));
    if old.equals(rw, &new, new_ir) {
        return Ok(());
    }
    rw.set_origin(Origin::Inferred);
    let matching = Matching::new(dialect, [rw, new_ir], old, new);
    Editor::new(rw, dialect, new_ir, &matching, by_function).run()
}
