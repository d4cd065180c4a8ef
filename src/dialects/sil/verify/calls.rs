//! Calls, entry blocks, returns, throws and yields agree with their function types.
//!
//! Before address lowering, an `@out` result is returned like any other. After it, it is an address that comes before
//! the parameters. A module may hold functions of both forms.

use super::super::lex::{self, Lexeme};
use super::super::node::View;
use super::super::op::Op;
use super::super::types::{Convention, FunctionType, Signature, Slot, signature_with};
use super::super::typing::{Typing, certain_type};
use super::operands::{mistyped, unfit};
use super::{Callees, Function, describe, error as error_at, name};
use crate::graph::Vertex;
use crate::ir::{NodeId, Store, VerifierError};
use crate::text::words::count;

type Slots<'a> = Vec<&'a Slot<String>>;

/// The arguments that a function takes, and the results that it returns as values.
fn lay_out(signature: &Signature<String>, is_lowered: bool) -> (Slots<'_>, Slots<'_>) {
    // The convention of a pack is `Inout`, and it is an address in both forms.
    let is_address = |slot: &&Slot<String>| {
        slot.convention == Convention::Inout || slot.convention == Convention::Out && is_lowered
    };
    let (mut arguments, results): (Slots, Slots) = signature.results.iter().partition(is_address);
    arguments.extend(
        signature
            .error
            .iter()
            .filter(is_address)
            .chain(&signature.parameters),
    );
    (arguments, results)
}

/// Whether the arguments of a call or an entry block are in lowered form. It is none if they do not show it.
fn form(ir: &Store, signature: &Signature<String>, arguments: &[NodeId]) -> Option<bool> {
    let [opaque, lowered] = [false, true].map(|is_lowered| lay_out(signature, is_lowered).0.len());
    if opaque != lowered && arguments.len() == lowered {
        return Some(true);
    }
    let pairs = arguments
        .iter()
        .rev()
        .zip(signature.parameters.iter().rev());
    let mut indirect = pairs.filter(|(_, slot)| slot.convention.is_indirect());
    let shown = indirect.find_map(|(&argument, _)| certain_type(ir, argument));
    shown
        .map(|ty| ty.starts_with('*'))
        .or((opaque != lowered && arguments.len() == opaque).then_some(false))
}

/// The type that a value must have for a slot, if it is sure not to have it.
fn mismatch(
    ir: &Store,
    typing: &Typing,
    node: NodeId,
    slot: &Slot<String>,
    is_lowered: Option<bool>,
) -> Option<String> {
    let ty = certain_type(ir, node)?;
    let is_address = match slot.convention {
        Convention::Inout => true,
        convention if convention.is_indirect() => is_lowered.unwrap_or(ty.starts_with('*')),
        _ => false,
    };
    // An attribute that is not known may be a convention.
    let differs = is_address != ty.starts_with('*') && (is_address || !slot.ty.starts_with('@'))
        || typing.objects_differ(ty, &slot.ty);
    differs.then(|| format!("{}{}", if is_address { "*" } else { "" }, slot.ty))
}

/// The type of the one value in which several results travel.
fn result_type(results: &[&Slot<String>]) -> Option<String> {
    let types: Vec<&str> = results.iter().map(|slot| slot.ty.as_str()).collect();
    match types[..] {
        [only] if only.starts_with("@guaranteed_") => None,
        [only] => Some(only.to_owned()),
        _ => Some(format!("({})", types.join(", "))),
    }
}

fn entry_arguments(function: &Function) -> Vec<NodeId> {
    function
        .ir
        .parameters(function.cfg.block(Vertex::ENTRY))
        .collect()
}

pub(super) fn entry_error(function: &Function, typing: &Typing) -> Option<VerifierError> {
    let (ir, signature, arguments) = (function.ir, typing.own.as_ref()?, entry_arguments(function));
    let mut all = signature.parameters.iter().chain(&signature.results);
    if let Some(slot) = all.find(|slot| lacks_a_comma(&slot.ty)) {
        let message = format!(
            "the function's type has `{}`, which is not one type",
            slot.ty
        );
        return Some(error_at(function.node, None, message));
    }
    let is_lowered = form(ir, signature, &arguments);
    let (slots, _) = lay_out(signature, is_lowered == Some(true));
    if slots.len() != arguments.len() {
        let (entry, taken) = (
            function.cfg.block(Vertex::ENTRY),
            count(arguments.len(), "argument"),
        );
        let message = format!(
            "{} takes {taken}, but the function's type has {}",
            name(ir, entry),
            slots.len()
        );
        return Some(error_at(entry, None, message));
    }
    arguments
        .into_iter()
        .zip(slots)
        .find_map(|(argument, slot)| {
            Some(mistyped(
                ir,
                argument,
                &mismatch(ir, typing, argument, slot, None)?,
            ))
        })
}

/// Whether the name of one type follows that of another.
fn lacks_a_comma(ty: &str) -> bool {
    let is_name = |(lexeme, token): (Lexeme, &str)| {
        lexeme == Lexeme::Word && !token.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
    };
    let names = lex::tokens(ty)
        .filter(|token| token.0 != Lexeme::Blank)
        .map(is_name);
    names.clone().zip(names.skip(1)).any(|(a, b)| a && b)
}

pub(super) fn error(
    function: &Function,
    typing: &mut Typing,
    callees: &mut Callees,
    instruction: NodeId,
) -> Option<VerifierError> {
    let ir = function.ir;
    match ir.op(instruction) {
        Op::FunctionRef => {
            let declared = callees.referenced(ir, instruction)?;
            let (ty, written) = (
                ir.function_type(declared),
                lex::callee_type(ir.template(instruction))?,
            );
            typing.differ(ty, written).then(|| {
                let message = format!(
                    "@{} is a ${ty}, but {} takes it for a ${written}",
                    name(ir, declared),
                    describe(ir, instruction)
                );
                error_at(instruction, declared, message)
            })
        }
        Op::Return | Op::Throw | Op::Yield => exit_error(function, typing, instruction),
        op if op.is_call() => {
            let signature = typing.callee(ir, instruction)?;
            let call = Call {
                ir,
                typing,
                instruction,
                signature: &signature,
            };
            call.callee_error().or_else(|| call.arguments_error())
        }
        _ => None,
    }
}

fn exit_error(function: &Function, typing: &Typing, instruction: NodeId) -> Option<VerifierError> {
    let (ir, signature) = (function.ir, typing.own.as_ref()?);
    let require = |operand, wanted: &str| {
        let ty = certain_type(ir, operand)?;
        typing
            .objects_differ(ty, wanted)
            .then(|| unfit(ir, operand, ty, &format!("a ${wanted}")))
    };
    let operands: Vec<NodeId> = ir.operands(instruction).collect();
    let complaint = match (ir.op(instruction), &signature.error) {
        (Op::Return, _) => {
            let is_lowered = form(ir, signature, &entry_arguments(function)) == Some(true);
            return require(
                operands[0],
                &result_type(&lay_out(signature, is_lowered).1)?,
            );
        }
        (Op::Throw, Some(thrown)) => return require(operands[0], &thrown.ty),
        (Op::Throw, None) => "throws, but the function's type has no error".to_owned(),
        _ if operands.len() == signature.yields.len() => {
            return operands
                .into_iter()
                .zip(&signature.yields)
                .find_map(|(operand, slot)| require(operand, &slot.ty));
        }
        _ => format!(
            "yields {}, but the function's type has {}",
            count(operands.len(), "value"),
            signature.yields.len()
        ),
    };
    Some(error_at(
        instruction,
        None,
        format!("{} {complaint}", describe(ir, instruction)),
    ))
}

struct Call<'a> {
    ir: &'a Store,
    typing: &'a Typing,
    instruction: NodeId,
    signature: &'a Signature<String>,
}

impl Call<'_> {
    fn callee(&self) -> Option<NodeId> {
        self.ir.operands(self.instruction).next()
    }

    fn complain(&self, complaint: &str) -> Option<VerifierError> {
        let message = format!("{} {complaint}", describe(self.ir, self.instruction));
        Some(error_at(
            self.instruction,
            self.ir.target(self.callee()?),
            message,
        ))
    }

    /// The callee has the type that the call writes, and the opcode suits that type.
    fn callee_error(&self) -> Option<VerifierError> {
        let (ir, template, callee) = (self.ir, self.ir.template(self.instruction), self.callee()?);
        let written = lex::callee_type(template)?;
        if let Some(ty) = certain_type(ir, callee)
            && self.typing.differ(ty, written)
        {
            return Some(unfit(ir, callee, ty, &format!("a ${written}")));
        }
        let given = lex::split(lex::generic_arguments(template), b',').count();
        let wanted = FunctionType::parse(written)?.generics().count();
        let throws = self.signature.error.is_some();
        match ir.op(self.instruction) {
            _ if given != wanted => self.complain(&format!(
                "has {}, but its callee takes {wanted}",
                count(given, "generic argument")
            )),
            Op::Apply if throws && !template.contains("[nothrow]") => {
                self.complain("calls a function that may throw")
            }
            _ => None,
        }
    }

    fn arguments_error(&self) -> Option<VerifierError> {
        let (ir, op) = (self.ir, self.ir.op(self.instruction));
        let arguments: Vec<NodeId> = ir.arguments(self.instruction).collect();
        let (is_lowered, slots, results) = if op == Op::PartialApply {
            let parameters = &self.signature.parameters;
            let captured = &parameters[parameters.len().saturating_sub(arguments.len())..];
            (None, captured.iter().collect(), Vec::new())
        } else {
            let is_lowered = form(ir, self.signature, &arguments);
            let (slots, results) = lay_out(self.signature, is_lowered == Some(true));
            (is_lowered, slots, results)
        };
        if slots.len() != arguments.len() {
            let passed = count(arguments.len(), "argument");
            return self.complain(&format!(
                "passes {passed}, but its callee takes {}",
                slots.len()
            ));
        }
        let unfit = arguments
            .into_iter()
            .zip(slots)
            .find_map(|(argument, slot)| {
                let wanted = mismatch(ir, self.typing, argument, slot, is_lowered)?;
                Some(unfit(
                    ir,
                    argument,
                    certain_type(ir, argument)?,
                    &format!("a ${wanted}"),
                ))
            });
        unfit.or_else(|| self.results_error(&results))
    }

    fn results_error(&self, results: &[&Slot<String>]) -> Option<VerifierError> {
        let ir = self.ir;
        let require = |value: Option<NodeId>, given: &str| {
            let differs = self.typing.differ(certain_type(ir, value?)?, given);
            differs
                .then_some(value?)
                .map(|value| mistyped(ir, value, given))
        };
        match ir.op(self.instruction) {
            // The type that the reader has worked out for an unused result is no evidence.
            Op::Apply => {
                let result = ir.result(self.instruction)?;
                ir.uses(result).next()?;
                require(Some(result), &result_type(results)?)
            }
            Op::PartialApply => {
                let closure = ir.result(self.instruction)?;
                let taken = signature_with(certain_type(ir, closure)?, "", |_| ())?
                    .parameters
                    .len();
                let left = self.signature.parameters.len() - ir.arguments(self.instruction).count();
                if taken == left {
                    return None;
                }
                self.complain(&format!(
                    "leaves {}, but is used as a function of {taken}",
                    count(left, "parameter")
                ))
            }
            Op::TryApply => {
                let mut taken = ir
                    .successors(ir.block_of(self.instruction))
                    .map(|block| ir.parameters(block).next());
                let (normal, error) = (taken.next()?, taken.next()?);
                require(normal, &result_type(results)?)
                    .or_else(|| require(error, &self.signature.error.as_ref()?.ty))
            }
            _ => None,
        }
    }
}
