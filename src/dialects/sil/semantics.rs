//! What SIL's instructions mean to the matcher.

use super::Sil;
use super::node::{Kind, View};
use super::op::{Op, Yields};
use crate::dialects::words::is_among;
use crate::ir::{NodeId, Operation, Semantics, Store};

const OWNERSHIP: &str = "copy_value explicit_copy_value move_value destroy_value begin_borrow load_borrow end_borrow \
    end_lifetime extend_lifetime begin_access end_access retain_value release_value strong_retain strong_release \
    dealloc_stack dealloc_stack_ref destroy_addr";

impl Semantics for Sil {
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

    fn adopt_names(&self, old: Store, new: &Store) -> Store {
        super::archetypes::adopt_identifiers(old, new)
    }

    fn result_type<'a>(&self, ir: &'a Store, statement: NodeId) -> Option<&'a str> {
        if !ir.is(statement, Kind::Instruction) {
            return None;
        }
        Some(ir.str(ir.type_of(ir.result(statement)?)?))
    }
}
