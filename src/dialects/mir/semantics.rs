//! What MIR's statements mean to the matcher.

use crate::dialects::words::find_flags;
use crate::ir::{Dialect, Naming, NodeId, Operation, Semantics, Shape, Store};
use std::ops::Range;

pub(super) struct Mir;

impl Semantics for Mir {
    fn naming(&self) -> Naming {
        Naming::Variables
    }

    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        let holder = ir.parent(statement).map(|node| super::MIR.shape(ir, node));
        match ir.str(ir.text(statement)) {
            "debug" => Operation::Debug,
            "let" | "scope" => Operation::Declaration,
            // The annotations of types that the user wrote.
            _ if ir.str(ir.extra(statement)).starts_with('|') => Operation::Declaration,
            "StorageLive" | "StorageDead" | "FakeRead" | "PlaceMention" | "AscribeUserType"
            | "ConstEvalCounter" | "nop" => Operation::Liveness,
            _ if holder == Some(Shape::Block) && ir.next(statement).is_none() => Operation::Branch,
            _ => Operation::Effect,
        }
    }

    /// A call reads `_2 = path::<T>(move _3) -> [return: bb1, unwind continue];`.
    fn callee(&self, ir: &Store, node: NodeId) -> Option<String> {
        let (_, call) = ir.str(ir.extra(node)).split_once(" = ")?;
        let (call, _) = call.rsplit_once(") -> ")?;
        let mut depth = 0;
        let arguments = call.bytes().rposition(|byte| {
            depth += i32::from(byte == b')') - i32::from(byte == b'(');
            depth < 0
        })?;
        let is_pointer = call.starts_with("move ") || call.starts_with("copy ");
        (!is_pointer && ir.next(node).is_none()).then(|| call[..arguments].to_owned())
    }

    fn flags(&self, extra: &str) -> Vec<Range<usize>> {
        find_flags(extra, |word| {
            (extra[..word.end] == *"let mut").then_some(word.end)
        })
    }
}
