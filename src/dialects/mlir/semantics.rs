//! What the operations of MLIR's upstream dialects mean to the matcher. Any other operation may do anything.

use crate::dialects::llvm::semantics::operation_of;
use crate::dialects::words::{find_flags, group_end, is_among};
use crate::ir::{NodeId, Operation, Semantics, Store};
use crate::text::demangle;
use std::ops::Range;

const TERMINATORS: &str = "br cond_br switch return yield condition terminator unreachable";
const VIEWS: &str =
    "cast dim subview reinterpret_cast expand_shape collapse_shape extract_strided_metadata";
const VECTOR_EFFECTS: &str =
    "load store transfer_read transfer_write maskedload maskedstore gather scatter print mask";

pub(super) struct Mlir;

impl Semantics for Mlir {
    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        let name = ir.str(ir.text(statement));
        match name.split_once('.').unwrap_or(("func", name)) {
            (_, name) if is_among(name, TERMINATORS) => Operation::Branch,
            (_, "constant") | ("llvm", "mlir.constant" | "mlir.undef" | "mlir.poison") => {
                Operation::Constant
            }
            (_, "select") => Operation::Select,
            (_, "call" | "call_indirect") => Operation::Call,
            ("scf" | "affine", "for" | "while" | "parallel" | "forall") => Operation::Loop,
            ("memref", "alloca") => Operation::Slot,
            ("memref" | "affine", "load") => Operation::Load,
            ("memref", name) if is_among(name, VIEWS) => Operation::Pure,
            ("vector", name) if !is_among(name, VECTOR_EFFECTS) => Operation::Pure,
            ("arith" | "math" | "index" | "complex" | "tensor", _)
            | ("affine", "apply" | "min" | "max")
            | ("builtin", "unrealized_conversion_cast") => Operation::Pure,
            ("llvm", opcode) => operation_of(opcode),
            _ => Operation::Effect,
        }
    }

    fn callee(&self, ir: &Store, node: NodeId) -> Option<String> {
        if ir.str(ir.text(node)).rsplit('.').next() != Some("call") {
            return None;
        }
        let (_, symbol) = ir.str(ir.extra(node)).split_once('@')?;
        let name = symbol.split(['(', ' ', '}', ',']).next()?;
        Some(demangle(name.trim_matches('"')))
    }

    /// Custom syntax mostly ends in the type of the result.
    fn result_type<'a>(&self, ir: &'a Store, statement: NodeId) -> Option<&'a str> {
        let (name, code) = (ir.str(ir.text(statement)), ir.str(ir.extra(statement)));
        let (_, types) = code.rsplit_once(" : ")?;
        if name.contains("cmp") || !code.contains(" = ") {
            return None;
        }
        let converted = types.rsplit_once(" -> ").or(types.rsplit_once(" to "));
        match converted {
            Some((_, result)) => Some(result),
            None if self.operation(ir, statement) == Operation::Load => None,
            None => Some(types),
        }
    }

    fn is_vector(&self, ty: &str) -> bool {
        ty.starts_with("vector<")
    }

    fn flags(&self, extra: &str) -> Vec<Range<usize>> {
        find_flags(extra, |word| {
            is_among(&extra[word.clone()], "overflow fastmath").then(|| group_end(extra, word.end))
        })
    }
}
