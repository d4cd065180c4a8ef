//! Operands are addresses, objects and conditions where their instructions need those, and have the types written.
//!
//! Only what the text states counts. A type that was worked out from a call or an unknown instruction may be wrong.

use super::super::lex;
use super::super::node::{Kind, View};
use super::super::op::Op;
use super::describe;
use crate::ir::{NodeId, Store, Sym, VerifierError};

const FLAG: &str = "Builtin.Int1";

#[derive(Clone, Copy)]
enum Need {
    Address,
    Object,
    Condition,
}

pub(super) fn faults(ir: &Store, function: NodeId) -> Vec<VerifierError> {
    let mut faults = Vec::new();
    for instruction in ir
        .children(function)
        .flat_map(|block| ir.instructions(block))
    {
        for (index, operand) in ir.operands(instruction).enumerate() {
            if let Some(message) = fault(ir, instruction, operand, need(ir.op(instruction), index))
            {
                faults.push(VerifierError {
                    node: operand,
                    related: ir.target(operand),
                    message,
                });
            }
        }
    }
    faults
}

fn fault(ir: &Store, instruction: NodeId, operand: NodeId, need: Option<Need>) -> Option<String> {
    let value = ir.target(operand)?;
    let (name, user) = (ir.str(ir.text(value)), || describe(ir, instruction));
    let written = Some(ir.note(operand))
        .filter(|&ty| ty != Sym::EMPTY)
        .map(|ty| ir.str(ty));
    let stated = stated_type(ir, value);
    if let Some((written, stated)) = written
        .zip(stated)
        .filter(|&(written, stated)| surely_differ(written, stated))
    {
        return Some(format!(
            "{name} is a ${stated}, but {} uses it as a ${written}",
            user()
        ));
    }
    let ty = written.or(stated)?;
    let needed = match need? {
        Need::Address if !ty.starts_with('*') => "an address",
        Need::Object if ty.starts_with('*') => "an object",
        Need::Condition if surely_differ(ty, FLAG) => "a $Builtin.Int1",
        _ => return None,
    };
    Some(format!("{name} is a ${ty}, but {} needs {needed}", user()))
}

/// Two types may be spelt differently and be equal all the same. Only plain builtin types have one spelling.
pub(super) fn surely_differ(a: &str, b: &str) -> bool {
    let is_plain = |ty: &str| ty.starts_with("Builtin.") && !ty.contains('<');
    a != b && (a.starts_with('*') != b.starts_with('*') || is_plain(a) && is_plain(b))
}

/// The type that a value's own definition spells.
fn stated_type(ir: &Store, value: NodeId) -> Option<&str> {
    let definition = ir.parent(value)?;
    match ir.op(definition) {
        _ if ir.is(value, Kind::Parameter) => Some(ir.str(ir.note(value))),
        Op::IntegerLiteral | Op::FloatLiteral => lex::types(ir.template(definition)).next(),
        Op::AllocStack | Op::Builtin | Op::Enum | Op::Struct => {
            ir.type_of(value).map(|ty| ir.str(ty))
        }
        _ => None,
    }
}

/// What an opcode needs of the operand at some index.
fn need(op: Op, index: usize) -> Option<Need> {
    use Op::*;
    Some(match (op, index) {
        (CondBr | CondFail, 0) => Need::Condition,
        (Store | StoreBorrow | CopyAddr, 1) | (CopyAddr | DestroyAddr | Load | LoadBorrow, 0) => {
            Need::Address
        }
        (InitEnumDataAddr | InjectEnumAddr | SwitchEnumAddr | UncheckedTakeEnumDataAddr, 0) => {
            Need::Address
        }
        (InitExistentialAddr | OpenExistentialAddr | StructElementAddr | TupleElementAddr, 0) => {
            Need::Address
        }
        (
            CopyValue | DestroyValue | MoveValue | Store | StoreBorrow | SwitchEnum
            | UncheckedEnumData,
            0,
        ) => Need::Object,
        (DestructureStruct | DestructureTuple | StructExtract | TupleExtract, 0) => Need::Object,
        (Enum | Struct | Tuple, _) => Need::Object,
        _ => return None,
    })
}
