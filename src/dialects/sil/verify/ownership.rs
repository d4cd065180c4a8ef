//! Each parameter, operand and flag of an `[ossa]` function has an ownership that suits its place.

use super::super::lex::{self, Lexeme};
use super::super::node::View;
use super::super::op::Op;
use super::super::ownership::{Ownership, Ownerships, Scope, Use, defining_instruction};
use super::super::types::{Convention, member_name};
use super::super::typing::certain_type;
use super::{describe, error, name, user};
use crate::ir::{NodeId, Store, VerifierError};
use rustc_hash::FxHashSet;

fn adjective(ownership: Ownership) -> &'static str {
    match ownership {
        Ownership::Owned => "owned",
        Ownership::Guaranteed => "borrowed",
        Ownership::None | Ownership::Unknown => "without ownership",
    }
}

pub(super) fn operand_error(
    ir: &Store,
    operand: NodeId,
    ownership: Ownership,
    usage: Use,
) -> Option<VerifierError> {
    let value = ir.target(operand)?;
    let complaint = match (ownership, usage) {
        (Ownership::Guaranteed, Use::Consume) => "consumes it",
        (Ownership::Owned, Use::ReadBorrowed) => "needs a borrowed value",
        (Ownership::Owned | Ownership::Guaranteed, Use::Trivial) => {
            "needs a value without ownership"
        }
        (_, Use::EndScope)
            if matches!(
                ir.op(ir.instruction_of(operand)?),
                Op::EndApply | Op::AbortApply
            ) && Scope::of(ir, value) != Some(Scope::Coroutine) =>
        {
            let (name, user) = (name(ir, value), user(ir, operand));
            let message = format!("{name} is not the token of a begin_apply, which {user} needs");
            return Some(error(operand, value, message));
        }
        (Ownership::Owned | Ownership::Guaranteed, Use::EndScope)
            if Scope::of(ir, value).is_none() =>
        {
            "needs the value that began a borrow"
        }
        _ => return None,
    };
    let message = format!(
        "{} is {}, but {} {complaint}",
        name(ir, value),
        adjective(ownership),
        user(ir, operand)
    );
    Some(error(operand, value, message))
}

/// The parameters of a block are marked with the ownership that the caller or a terminator gives them.
pub(super) fn parameters_error(
    ir: &Store,
    ownerships: &mut Ownerships,
    block: NodeId,
) -> Option<VerifierError> {
    let parameters: Vec<NodeId> = ir.parameters(block).collect();
    let own = ownerships.typing.own.clone()?;
    parameters
        .into_iter()
        .rev()
        .enumerate()
        .find_map(|(from_end, parameter)| {
            if ir.is_address(parameter) {
                return None;
            }
            let terminator = defining_instruction(ir, parameter);
            let given = match terminator {
                None if ir.prev(block).is_none() => {
                    match own.parameters.iter().nth_back(from_end)?.convention {
                        Convention::Owned | Convention::In => Ownership::Owned,
                        Convention::Guaranteed | Convention::InGuaranteed => Ownership::Guaranteed,
                        _ => return None,
                    }
                }
                Some(switch) if matches!(ir.op(switch), Op::SwitchEnum | Op::CheckedCastBr) => {
                    ownerships.forwarded(ir, switch)
                }
                Some(call)
                    if ir.op(call) == Op::TryApply
                        && ir.successors(ir.block_of(call)).next() == Some(block) =>
                {
                    let callee = ownerships.typing.callee(ir, call)?;
                    callee
                        .results
                        .iter()
                        .find(|slot| slot.convention == Convention::Owned)
                        .map(|_| Ownership::Owned)?
                }
                Some(call) if ir.op(call) == Op::TryApply => Ownership::Owned,
                _ => return None,
            };
            let marked = ownerships.value(ir, parameter);
            let is_wrong = match (given, marked) {
                (Ownership::None | Ownership::Unknown, _) | (_, Ownership::Unknown) => false,
                // The compiler lets the result of a `try_apply` go unmarked.
                (_, Ownership::None) => {
                    terminator.is_none_or(|it| ir.op(it) != Op::TryApply)
                        && ownerships.typing.is_trivial(ir, parameter) == Some(false)
                }
                _ => given != marked,
            };
            is_wrong.then(|| {
                let giver = terminator.map_or("the caller".to_owned(), |it| describe(ir, it));
                let (name, marked, given) =
                    (name(ir, parameter), adjective(marked), adjective(given));
                error(
                    parameter,
                    terminator,
                    format!("{name} is declared {marked}, but {giver} passes it {given}"),
                )
            })
        })
}

/// A cast and a switch hand their operand on, so each block after them takes its share of it.
pub(super) fn successors_error(
    ir: &Store,
    ownerships: &Ownerships,
    block: NodeId,
) -> Option<VerifierError> {
    let terminator = ir.terminator(block)?;
    let is_bare = |&block: &NodeId| ir.parameters(block).next().is_none();
    let bare = match ir.op(terminator) {
        Op::CheckedCastBr => ir.successors(block).find(is_bare)?,
        Op::SwitchEnum => {
            let ty = certain_type(ir, ir.operands(terminator).next()?)?;
            let cases = ownerships.typing.types.members(ty)?;
            let with_payload: FxHashSet<&str> = (cases.iter())
                .filter(|(_, payload)| !payload.is_empty())
                .map(|(case, _)| member_name(case))
                .collect();
            let mut arms = lex::members(ir.template(terminator)).zip(ir.successors(block));
            arms.find(|(case, arm)| is_bare(arm) && with_payload.contains(member_name(case)))?
                .1
        }
        _ => return None,
    };
    let (label, giver) = (name(ir, bare), describe(ir, terminator));
    let message = format!("{label} has no argument for the value that {giver} passes");
    Some(error(bare, terminator, message))
}

/// Loads, stores, copies and destroys treat a value as trivial exactly if it is.
pub(super) fn qualifier_error(
    ir: &Store,
    ownerships: &mut Ownerships,
    instruction: NodeId,
) -> Option<VerifierError> {
    let (op, template) = (ir.op(instruction), ir.template(instruction));
    let treats_as_trivial = match op {
        Op::Load | Op::Store if !template.contains('[') => {
            let message = format!(
                "{} does not say what it does with ownership",
                describe(ir, instruction)
            );
            return Some(error(instruction, None, message));
        }
        Op::Load | Op::Store => template.contains("[trivial]"),
        Op::CopyValue | Op::DestroyValue => false,
        Op::CopyAddr => {
            let flag = ["[copy]", "[assign]", "[trivial]"]
                .into_iter()
                .find(|flag| template.contains(flag))?;
            return Some(error(
                instruction,
                None,
                format!("{} cannot be marked {flag}", describe(ir, instruction)),
            ));
        }
        _ => return None,
    };
    let operand = ir.operands(instruction).next()?;
    let is_trivial = match ir.target(operand) {
        // `Optional.none` may be stored as trivial, whatever the other case holds.
        Some(value) if op == Op::Store && treats_as_trivial => !matches!(
            ownerships.value(ir, value),
            Ownership::Owned | Ownership::Guaranteed
        ),
        _ => match ownerships.typing.is_trivial(ir, operand)? {
            true if !is_made_of_numbers(ir.str(ir.type_of(operand)?)) => return None,
            is_trivial => is_trivial,
        },
    };
    (is_trivial != treats_as_trivial).then(|| {
        let ty = ir
            .str(ir.type_of(operand).unwrap_or_default())
            .trim_start_matches('*');
        let (is, treated) = if is_trivial {
            ("trivial", "non-trivial")
        } else {
            ("not trivial", "trivial")
        };
        error(
            operand,
            ir.target(operand),
            format!(
                "a ${ty} is {is}, but {} treats it as {treated}",
                describe(ir, instruction)
            ),
        )
    })
}

/// Whether a trivial type is sure to be so. A declaration may hide a field or an attribute that makes its type otherwise.
fn is_made_of_numbers(ty: &str) -> bool {
    let mut words = lex::tokens(ty).filter(|token| token.0 == Lexeme::Word);
    words.all(|(_, word)| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        matches!(
            stem,
            "Builtin"
                | "Bool"
                | "Double"
                | "Float"
                | "Int"
                | "UInt"
                | "Word"
                | "Optional"
                | "Range"
        )
    }) && !ty.contains("->")
}
