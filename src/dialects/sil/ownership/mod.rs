//! The ownership of each value of an `[ossa]` function, and what each operand does with it.

mod opcodes;

use super::node::{Kind, View};
use super::op::Op;
use super::opcode;
use super::types::{Convention, Slot};
use super::typing::Typing;
use crate::ir::{NodeId, NodeMap, Store};
use opcodes::{Role, role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ownership {
    /// It is trivial, an address, or a constant such as `Optional.none`.
    None,
    /// It must be consumed once on every path.
    Owned,
    /// It is borrowed.
    Guaranteed,
    /// It is unowned, or comes from an instruction or has a type that is not known.
    Unknown,
}

/// What an operand does with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    /// It needs the value to be alive, and leaves it so.
    Read,
    /// The same, and the value must be borrowed.
    ReadBorrowed,
    /// The value must have no ownership.
    Trivial,
    Consume,
    /// It ends the borrow, the access or the coroutine that the value began.
    EndScope,
    /// It only names the value.
    Mention,
    Unknown,
}

/// A stretch of code that one instruction begins and another ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    Borrow,
    Access,
    Coroutine,
}

impl Scope {
    pub fn is_ended_by(op: Op) -> bool {
        matches!(
            op,
            Op::EndBorrow | Op::EndAccess | Op::EndApply | Op::AbortApply
        )
    }

    /// The scope for which a value stands. Accesses and coroutines are scopes outside `[ossa]` too.
    pub fn of(ir: &Store, value: NodeId) -> Option<Scope> {
        let parent = ir.parent(value)?;
        if ir.is(value, Kind::Parameter) {
            // Swift 6.0 does not always mark a reborrow.
            let is_ended = |operand| {
                ir.parent(operand)
                    .is_some_and(|user| ir.op(user) == Op::EndBorrow)
            };
            let is_reborrow = ir.ownership(value).contains("@reborrow")
                || ir.ownership(value).contains("@guaranteed")
                    && ir.prev(parent).is_some()
                    && ir.uses(value).any(is_ended);
            return is_reborrow.then_some(Scope::Borrow);
        }
        match ir.op(parent) {
            Op::BeginBorrow | Op::LoadBorrow => Some(Scope::Borrow),
            // Before Swift 5.8, nothing used its result.
            Op::StoreBorrow => ir.uses(value).next().map(|_| Scope::Borrow),
            Op::BeginAccess => Some(Scope::Access),
            Op::BeginApply => (token(ir, parent) == Some(value)).then_some(Scope::Coroutine),
            _ => None,
        }
    }
}

/// The result of a `begin_apply` that stands for the coroutine. That of `@yield_once_2` has an allocation after it.
fn token(ir: &Store, call: NodeId) -> Option<NodeId> {
    let last = ir.results(call).last()?;
    if ir.template(call).contains("@yield_once_2") {
        ir.prev(last)
    } else {
        Some(last)
    }
}

/// Works out ownership on demand, so a pass may add code between questions.
pub(super) struct Ownerships {
    pub typing: Typing,
    known: NodeMap<Ownership>,
    /// By instruction, the ownership that it passes from its operands to its results.
    forwarded: NodeMap<Ownership>,
}

impl Ownerships {
    pub fn of(ir: &Store) -> Ownerships {
        Ownerships {
            typing: Typing::of(ir),
            known: NodeMap::default(),
            forwarded: NodeMap::default(),
        }
    }

    /// Says which function the next questions are about.
    pub fn enter(&mut self, ir: &Store, function: NodeId) {
        self.typing.enter(ir, function);
        (self.known, self.forwarded) = Default::default();
    }

    pub fn value(&mut self, ir: &Store, value: NodeId) -> Ownership {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let is_trivial = if ir.is_address(value) {
            Some(true)
        } else {
            self.typing.is_trivial(ir, value)
        };
        let ownership = match ir.instruction_of(value) {
            _ if is_trivial == Some(true) => Ownership::None,
            None => annotated(ir.ownership(value)),
            Some(instruction) => self.result(ir, instruction, value, is_trivial.is_some()),
        };
        self.known.insert(value, ownership);
        ownership
    }

    /// The ownership of a result that is not known to be trivial.
    fn result(
        &mut self,
        ir: &Store,
        instruction: NodeId,
        result: NodeId,
        is_classed: bool,
    ) -> Ownership {
        let if_classed = |ownership| {
            if is_classed || ownership == Ownership::None {
                ownership
            } else {
                Ownership::Unknown
            }
        };
        match (role(opcode(ir, instruction)), ir.op(instruction)) {
            (_, Op::Load) if ir.has_flag(instruction, "[trivial]") => Ownership::None,
            (_, Op::PartialApply) => Ownership::Owned,
            (Role::Reads(ownership), _) => ownership,
            // Newer compilers also move trivial values.
            (Role::Consumes, Op::MoveValue) => match self.forwarded(ir, instruction) {
                Ownership::Owned => Ownership::Owned,
                _ => if_classed(Ownership::Owned),
            },
            // The first result of a `begin_cow_mutation` is a flag.
            (Role::Consumes, _)
                if ir
                    .next(result)
                    .is_some_and(|next| ir.is(next, Kind::Result)) =>
            {
                Ownership::None
            }
            (Role::Consumes, _) => Ownership::Owned,
            (Role::Forwards, _) => match self.forwarded(ir, instruction) {
                // With opaque values, the compiler may count even an empty case as owned.
                Ownership::None if self.typing.may_be_address_only(ir, result) => {
                    Ownership::Unknown
                }
                ownership => ownership,
            },
            (Role::Splits, _) => if_classed(self.forwarded(ir, instruction)),
            (Role::Projects, _) => match self.forwarded(ir, instruction) {
                Ownership::Owned => Ownership::Unknown,
                ownership => if_classed(ownership),
            },
            (Role::Calls, op) => {
                let Some(callee) = self.typing.callee(ir, instruction) else {
                    return Ownership::Unknown;
                };
                let is_lowered = ir.arguments(instruction).count() > callee.parameters.len();
                let slots = match op {
                    Op::BeginApply => {
                        let index = ir
                            .results(instruction)
                            .take_while(|&it| it != result)
                            .count();
                        callee.yields.get(index..=index).unwrap_or_default()
                    }
                    _ => &callee.results,
                };
                let conventions = slots.iter().map(|slot| slot.convention);
                let each = conventions.map(|convention| match convention {
                    Convention::Owned => Ownership::Owned,
                    Convention::Guaranteed => Ownership::Guaranteed,
                    Convention::Out if is_lowered => Ownership::None,
                    Convention::Out | Convention::In => if_classed(Ownership::Owned),
                    _ => Ownership::Unknown,
                });
                merge(each)
            }
            (Role::Unknown, _) => Ownership::Unknown,
        }
    }

    /// The ownership that an instruction passes from its operands to its results.
    pub fn forwarded(&mut self, ir: &Store, instruction: NodeId) -> Ownership {
        if let Some(&known) = self.forwarded.get(&instruction) {
            return known;
        }
        // In unreachable code, an instruction may be its own operand.
        self.forwarded.insert(instruction, Ownership::Unknown);
        let ownership = match ir.template(instruction).rsplit_once("forwarding: ") {
            Some((_, stated)) => annotated(stated),
            None => stacker::maybe_grow(64 << 10, 1 << 20, || {
                let values =
                    forwarded_operands(ir, instruction).filter_map(|operand| ir.target(operand));
                merge(values.map(|value| self.value(ir, value)))
            }),
        };
        self.forwarded.insert(instruction, ownership);
        ownership
    }

    /// What each operand of an instruction does, in printed order.
    pub fn uses(&mut self, ir: &Store, instruction: NodeId, mut each: impl FnMut(NodeId, Use)) {
        let (op, operands) = (ir.op(instruction), ir.operands(instruction));
        let (first, rest) = match (role(opcode(ir, instruction)), op) {
            _ if Scope::is_ended_by(op) => (Use::EndScope, Use::Mention),
            (_, Op::WitnessMethod | Op::DeallocStackRef) => (Use::Mention, Use::Mention),
            (_, Op::Builtin) if ir.template(instruction).starts_with("\"willThrow\"") => {
                (Use::Read, Use::Read)
            }
            (_, Op::Br) => {
                let parameters = ir
                    .successors(ir.block_of(instruction))
                    .flat_map(|block| ir.parameters(block));
                for (operand, parameter) in operands.zip(parameters) {
                    each(operand, self.passing(ir, operand, parameter));
                }
                return;
            }
            (Role::Calls, _) => return self.call_uses(ir, instruction, each),
            (Role::Reads(_), _) => (Use::Read, Use::Read),
            (Role::Consumes, _) => (Use::Consume, Use::Read),
            (Role::Projects, _) => (Use::ReadBorrowed, Use::Read),
            (Role::Forwards | Role::Splits, _) => {
                let forwarding = match self.forwarded(ir, instruction) {
                    Ownership::Owned => Use::Consume,
                    Ownership::Guaranteed => Use::ReadBorrowed,
                    Ownership::None | Ownership::Unknown => Use::Unknown,
                };
                (
                    forwarding,
                    if is_aggregate(op) {
                        forwarding
                    } else {
                        Use::Read
                    },
                )
            }
            (Role::Unknown, _) => (Use::Unknown, Use::Unknown),
        };
        for (index, operand) in operands.enumerate() {
            each(operand, if index == 0 { first } else { rest });
        }
    }

    /// What a `br` does with the value that it passes to a parameter.
    fn passing(&mut self, ir: &Store, operand: NodeId, parameter: NodeId) -> Use {
        let begins_scope = |value| Scope::of(ir, value).is_some();
        match self.value(ir, parameter) {
            Ownership::None => Use::Trivial,
            Ownership::Owned => Use::Consume,
            Ownership::Guaranteed if !ir.target(operand).is_some_and(begins_scope) => {
                Use::ReadBorrowed
            }
            Ownership::Guaranteed if begins_scope(parameter) => Use::EndScope,
            Ownership::Guaranteed | Ownership::Unknown => Use::Unknown,
        }
    }

    /// The uses of a call, a `return` or a `yield`.
    fn call_uses(&mut self, ir: &Store, instruction: NodeId, mut each: impl FnMut(NodeId, Use)) {
        let op = ir.op(instruction);
        let signature = if op.is_call() {
            self.typing.callee(ir, instruction)
        } else {
            self.typing.own.clone()
        };
        let mut operands = ir.operands(instruction);
        let Some(signature) = signature else {
            return operands.for_each(|operand| each(operand, Use::Unknown));
        };
        let slots = match op {
            Op::Return => {
                let is_owned = |slot: &Slot<String>| {
                    matches!(slot.convention, Convention::Owned | Convention::Out)
                };
                let returning = if signature.results.iter().any(is_owned) {
                    Use::Consume
                } else {
                    Use::Unknown
                };
                return operands.for_each(|operand| each(operand, returning));
            }
            Op::Yield => &signature.yields,
            _ => &signature.parameters,
        };
        let is_capture = op == Op::PartialApply && !ir.is_stack_closure(instruction);
        if op.is_call()
            && let Some(callee) = operands.next()
        {
            let attributes = ir
                .type_of(callee)
                .and_then(|ty| ir.str(ty).split_once("->"));
            let is_guaranteed =
                attributes.is_some_and(|(before, _)| !before.contains("@callee_owned"));
            each(
                callee,
                if is_guaranteed && op != Op::PartialApply {
                    Use::Read
                } else {
                    Use::Unknown
                },
            );
        }
        // Addresses for results come before the parameters, and a closure captures the last ones.
        let count = operands.clone().count();
        for (index, operand) in operands.enumerate() {
            let slot = (slots.len() + index)
                .checked_sub(count)
                .map(|at| &slots[at]);
            each(
                operand,
                match slot {
                    _ if is_capture => Use::Consume,
                    _ if op == Op::PartialApply => Use::Read,
                    Some(Slot {
                        convention: Convention::Owned | Convention::In,
                        ..
                    }) => Use::Consume,
                    // A closure was trivial if it did not escape, and its convention may follow its attributes.
                    Some(Slot {
                        convention: Convention::Unowned,
                        ty,
                    }) if ty.starts_with('@') && ty.contains("->") => Use::Unknown,
                    _ => Use::Read,
                },
            );
        }
    }
}

/// The value that must stay alive for as long as this one is used, if there is one.
pub(super) fn lender(ir: &Store, value: NodeId) -> Option<NodeId> {
    let definition = defining_instruction(ir, value)?;
    match (role(opcode(ir, definition)), ir.op(definition)) {
        (_, Op::BeginApply) => token(ir, definition).filter(|&token| token != value),
        (Role::Forwards | Role::Splits | Role::Projects, _)
        | (_, Op::BeginBorrow | Op::StoreBorrow) => ir.target(ir.operands(definition).next()?),
        _ => ir.base_address(value),
    }
}

/// The instruction that gives a value. For a block's parameter, that is the terminator of its only predecessor.
pub(super) fn defining_instruction(ir: &Store, value: NodeId) -> Option<NodeId> {
    let parent = ir.parent(value)?;
    if ir.is(value, Kind::Result) {
        return Some(parent);
    }
    let mut edges = ir.uses(parent);
    let terminator = ir.parent(edges.next()?)?;
    (edges.next().is_none() && !ir.op(terminator).passes_arguments()).then_some(terminator)
}

/// The ownership that a parameter's attributes or a `forwarding:` state.
pub(super) fn annotated(attributes: &str) -> Ownership {
    let has = |attribute| attributes.contains(attribute);
    if has("@owned") {
        Ownership::Owned
    } else if has("@guaranteed") || has("@reborrow") {
        Ownership::Guaranteed
    } else if has("@unowned") {
        Ownership::Unknown
    } else {
        Ownership::None
    }
}

fn is_aggregate(op: Op) -> bool {
    matches!(op, Op::Struct | Op::Tuple)
}

fn forwarded_operands(ir: &Store, instruction: NodeId) -> impl Iterator<Item = NodeId> {
    let count = if is_aggregate(ir.op(instruction)) {
        usize::MAX
    } else {
        1
    };
    ir.operands(instruction).take(count)
}

/// The ownership of a value that holds several. If they disagree, the first that has any decides.
fn merge(parts: impl Iterator<Item = Ownership>) -> Ownership {
    parts.fold(Ownership::None, |whole, part| match (whole, part) {
        (Ownership::Owned | Ownership::Guaranteed, _) | (_, Ownership::None) => whole,
        _ => part,
    })
}
