//! Opened archetypes. Each is known by a UUID, which the compiler makes anew on every run.

use super::lex::{self, Lexeme};
use super::node::View;
use super::op::Op;
use crate::ir::{Build, Builder, NodeId, Store, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

/// The identifier of the archetype that an instruction opens.
pub(super) fn opened_by(ir: &Store, instruction: NodeId) -> Option<&str> {
    match ir.op(instruction) {
        Op::OpenPackElement => ir.template(instruction).rsplit('"').nth(1),
        Op::OpenExistentialAddr
        | Op::OpenExistentialBox
        | Op::OpenExistentialBoxValue
        | Op::OpenExistentialMetatype
        | Op::OpenExistentialRef
        | Op::OpenExistentialValue => lex::archetypes(ir.template(instruction)).next(),
        _ => None,
    }
}

/// Gives the archetypes in each function of `old` the identifiers that they have in `new`, in the order of their
/// openings. Each renaming is one to one, so it cannot make different programs the same.
pub(super) fn adopt_identifiers(old: Store, new: &Store) -> Store {
    let by_name = |function| (new.str(new.text(function)), function);
    let twins: FxHashMap<&str, NodeId> = new.functions().map(by_name).collect();
    let mut out = Builder::from(old);
    for function in out.functions().collect::<Vec<_>>() {
        let Some(&twin) = twins.get(out.str(out.text(function))) else {
            continue;
        };
        let (ours, theirs) = (identifiers(&out, function), identifiers(new, twin));
        let renaming: FxHashMap<String, String> = only_in(&ours, &theirs)
            .zip(only_in(&theirs, &ours))
            .collect();
        if !renaming.is_empty() {
            rename(&mut out, function, &renaming);
        }
    }
    out.finish()
}

/// The archetypes that a function opens, each in its quotes.
fn identifiers(ir: &Store, function: NodeId) -> Vec<String> {
    let instructions = ir.blocks(function).flat_map(|block| ir.instructions(block));
    let opened = instructions.filter_map(|instruction| opened_by(ir, instruction));
    opened
        .map(|identifier| format!("\"{identifier}\""))
        .collect()
}

fn only_in<'a>(these: &'a [String], those: &'a [String]) -> impl Iterator<Item = String> + 'a {
    let mut taken: FxHashSet<&String> = those.iter().collect();
    these.iter().filter(move |&it| taken.insert(it)).cloned()
}

fn rename(out: &mut Builder, function: NodeId, renaming: &FxHashMap<String, String>) {
    let renamed = |out: &mut Builder, text: Sym| {
        let old = out.str(text);
        if !old.contains("@opened") && !old.contains("@pack_element") && !old.contains("uuid") {
            return text;
        }
        let token = |(lexeme, token)| match renaming.get(token) {
            Some(new) if lexeme == Lexeme::String => new.as_str(),
            _ => token,
        };
        let new: String = lex::tokens(old).map(token).collect();
        out.intern(&new)
    };
    for node in out.subtree(function).skip(1).collect::<Vec<_>>() {
        let [text, extra, note] =
            [out.text(node), out.extra(node), out.note(node)].map(|it| renamed(out, it));
        out.set_text(node, text);
        out.set_extra(node, extra);
        out.set_note(node, note);
    }
}
