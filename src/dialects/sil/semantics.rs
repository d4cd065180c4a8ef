//! What SIL's instructions mean to the matcher.

use super::Sil;
use super::node::{Kind, TYPE_MARK, View, halves};
use super::op::{Op, Yields};
use crate::dialects::words::{group_end, is_among};
use crate::ir::{NodeId, Operation, Semantics, Store};
use std::ops::Range;

const OWNERSHIP: &str = "copy_value explicit_copy_value move_value destroy_value begin_borrow load_borrow end_borrow \
    end_lifetime extend_lifetime begin_access end_access retain_value release_value strong_retain strong_release \
    dealloc_stack dealloc_stack_ref destroy_addr";

/// The demangled name in the first comment above a function. Debug information may follow it.
pub(crate) fn title_in(comment: &str) -> Option<&str> {
    let text = comment.strip_prefix("// ")?;
    let ends = [", loc \"", ", loc * \"", ", scope "].map(|mark| text.find(mark));
    Some(&text[..ends.into_iter().flatten().min().unwrap_or(text.len())])
}

impl Semantics for Sil {
    /// A function's attributes and effects. `[ossa]` is none of those: it changes what the instructions mean.
    fn flags(&self, extra: &str) -> Vec<Range<usize>> {
        let (attributes, _) = extra.split_once(TYPE_MARK).unwrap_or_default();
        let groups = attributes
            .match_indices('[')
            .map(|(at, _)| at..group_end(attributes, at));
        groups
            .filter(|group| attributes[group.clone()] != *"[ossa]")
            .collect()
    }

    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        match ir.op(statement) {
            _ if ir.is(statement, Kind::Prototype) => Operation::Declaration,
            op if op.is_terminator() => Operation::Branch,
            Op::IntegerLiteral
            | Op::FloatLiteral
            | Op::StringLiteral
            | Op::FunctionRef
            | Op::GlobalAddr
            | Op::Metatype => Operation::Constant,
            Op::AllocStack => Operation::Slot,
            Op::Apply | Op::BeginApply => Operation::Call,
            Op::DebugValue => Operation::Debug,
            Op::Builtin if ir.is_pure_builtin(statement) => Operation::Pure,
            Op::Load if !ir.template(statement).contains("[take]") => Operation::Load,
            op if op.yields() == Yields::Pure => Operation::Pure,
            _ if is_among(ir.str(ir.text(statement)), OWNERSHIP) => Operation::Ownership,
            _ => Operation::Effect,
        }
    }

    fn callee(&self, ir: &Store, node: NodeId) -> Option<String> {
        if !matches!(ir.op(node), Op::Apply | Op::TryApply | Op::BeginApply) {
            return None;
        }
        let reference = ir.parent(ir.target(ir.operands(node).next()?)?)?;
        if ir.op(reference) != Op::FunctionRef {
            return None;
        }
        if let Some(name) = ir.callee_comment(reference) {
            // Without the argument labels of `Rect.init(w:h:)`.
            let labelled = name
                .rsplit_once('(')
                .filter(|(_, labels)| labels.ends_with(')'));
            return Some(labelled.map_or(name, |(name, _)| name).to_owned());
        }
        let symbol = ir.template(reference).split_whitespace().next()?;
        Some(symbol.trim_start_matches('@').to_owned())
    }

    fn title<'a>(&self, ir: &'a Store, function: NodeId) -> Option<&'a str> {
        let above = halves(ir, function).0.lines().rev();
        let comments = above.take_while(|line| line.starts_with("//"));
        title_in(comments.last()?)
    }

    fn adopt_names(&self, old: Store, new: &Store) -> Store {
        super::archetypes::adopt_identifiers(old, new)
    }

    fn adopt_types(
        &self,
        ir: &Store,
        function: NodeId,
        later: &Store,
    ) -> Option<(Store, Vec<String>)> {
        super::types::adopt_classes(ir, function, later)
    }

    fn result_type<'a>(&self, ir: &'a Store, statement: NodeId) -> Option<&'a str> {
        if !ir.is(statement, Kind::Instruction) {
            return None;
        }
        Some(ir.str(ir.type_of(ir.result(statement)?)?))
    }
}
