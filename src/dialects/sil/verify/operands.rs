//! Operands and results have the types that their instructions need and give. Calls are left to `calls`.

use super::super::lex;
use super::super::node::{Kind, View};
use super::super::op::Op;
use super::super::ownership::defining_instruction;
use super::super::types::{member_name, written};
use super::super::typing::{Typing, certain_type};
use super::{describe, error as error_at, name, user};
use crate::ir::{NodeId, Store, Sym, VerifierError};
use crate::text::words::count;
use rustc_hash::FxHashMap;

const FLAG: &str = "Builtin.Int1";

pub(super) fn error(ir: &Store, typing: &Typing, instruction: NodeId) -> Option<VerifierError> {
    let check = Check {
        ir,
        typing,
        instruction,
    };
    let misspelt = ir
        .operands(instruction)
        .find_map(|operand| check.spelling(operand));
    misspelt
        .or_else(|| check.operands())
        .or_else(|| match ir.op(instruction) {
            Op::Br | Op::CondBr | Op::SwitchEnum => check.edges(),
            _ => check.results().or_else(|| check.elements()),
        })
}

/// The error for an operand that is not what its instruction needs. `wanted` has its article.
pub(super) fn unfit(ir: &Store, operand: NodeId, ty: &str, wanted: &str) -> VerifierError {
    let message = format!(
        "{} is a ${ty}, but {} needs {wanted}",
        name(ir, operand),
        user(ir, operand)
    );
    error_at(operand, ir.target(operand), message)
}

/// The error for a value whose definition gives it another type than the one that it goes by.
pub(super) fn mistyped(ir: &Store, value: NodeId, ty: &str) -> VerifierError {
    let known = ir.str(ir.note(value));
    match ir
        .uses(value)
        .find(|&operand| ir.note(operand) == ir.note(value))
    {
        Some(operand) if ir.is(value, Kind::Result) => misspelt(ir, operand, ty),
        _ => {
            let definition = defining_instruction(ir, value);
            let giver = definition.map_or("its caller".to_owned(), |it| describe(ir, it));
            error_at(
                value,
                definition,
                format!(
                    "{} is a ${known}, but {giver} gives a ${ty}",
                    name(ir, value)
                ),
            )
        }
    }
}

fn misspelt(ir: &Store, operand: NodeId, ty: &str) -> VerifierError {
    let (name, written) = (name(ir, operand), ir.str(ir.note(operand)));
    let message = format!(
        "{name} is a ${ty}, but {} uses it as a ${written}",
        user(ir, operand)
    );
    error_at(operand, ir.target(operand), message)
}

struct Check<'a> {
    ir: &'a Store,
    typing: &'a Typing,
    instruction: NodeId,
}

impl Check<'_> {
    /// The type that is written after an operand is its value's.
    fn spelling(&self, operand: NodeId) -> Option<VerifierError> {
        let (ir, value) = (self.ir, self.ir.target(operand)?);
        let (written, known) = (ir.note(operand), ir.note(value));
        // The types of a TensorFlow operation need not agree with anything.
        let is_foreign = |node| {
            ir.instruction_of(node)
                .is_some_and(|it| name(ir, it) == "graph_op")
        };
        let differs = written != known
            && written != Sym::EMPTY
            && known != Sym::EMPTY
            && !is_foreign(operand)
            && !is_foreign(value)
            && self.differ_as_written(ir.str(written), ir.str(known));
        differs.then(|| misspelt(ir, operand, ir.str(known)))
    }

    /// Compares two spellings of one value's type.
    fn differ_as_written(&self, a: &str, b: &str) -> bool {
        self.typing.differ(a, b)
            || !lex::archetypes(a).eq(lex::archetypes(b)) && is_plain(a) && is_plain(b)
    }

    fn operand_type(&self, index: usize) -> Option<&str> {
        certain_type(self.ir, self.ir.operands(self.instruction).nth(index)?)
    }

    fn require(&self, operand: NodeId, wanted: &str) -> Option<VerifierError> {
        let ty = certain_type(self.ir, operand)?;
        self.typing
            .differ(ty, wanted)
            .then(|| unfit(self.ir, operand, ty, &format!("a ${wanted}")))
    }

    /// Operands are addresses, objects and conditions where the opcode needs those, and agree with each other.
    fn operands(&self) -> Option<VerifierError> {
        let (ir, op) = (self.ir, self.ir.op(self.instruction));
        let misplaced = ir
            .operands(self.instruction)
            .enumerate()
            .find_map(|(index, operand)| {
                let (needs_address, ty) = (needs_address(op, index)?, certain_type(ir, operand)?);
                let wanted = if needs_address {
                    "an address"
                } else {
                    "an object"
                };
                (needs_address != ty.starts_with('*')).then(|| unfit(ir, operand, ty, wanted))
            });
        let first = ir.operands(self.instruction).next()?;
        misplaced.or_else(|| match op {
            Op::CondBr | Op::CondFail => self.require(first, FLAG),
            Op::Store | Op::StoreBorrow => {
                self.require(first, self.operand_type(1)?.strip_prefix('*')?)
            }
            Op::CopyAddr => self.require(first, self.operand_type(1)?),
            // The formal type is not lowered, so only its opened archetypes are sure to be the operand's.
            Op::InitExistentialValue => {
                let formal = lex::types(ir.template(self.instruction)).next()?;
                let ty = certain_type(ir, first)?;
                (!lex::archetypes(ty).eq(lex::archetypes(formal))
                    && is_plain(ty)
                    && is_plain(formal))
                .then(|| unfit(ir, first, ty, &format!("a ${formal}")))
            }
            Op::StructExtract
            | Op::StructElementAddr
            | Op::UncheckedEnumData
            | Op::SwitchEnum
            | Op::SwitchEnumAddr
            | Op::InitEnumDataAddr
            | Op::InjectEnumAddr
            | Op::UncheckedTakeEnumDataAddr
            | Op::RefElementAddr => {
                let (ty, member) = (
                    certain_type(ir, first)?,
                    lex::members(ir.template(self.instruction)).next()?,
                );
                let owner = member[1..].split('!').next()?.rsplit_once('.')?.0;
                self.typing
                    .objects_differ(ty, owner)
                    .then(|| unfit(ir, first, ty, &format!("a ${owner}")))
            }
            _ => None,
        })
    }

    /// The type of the field, element or payload that a selector names.
    fn member(&self, whole: &str, selector: &str) -> Option<String> {
        let members = self.typing.types.members(whole)?;
        let (_, ty) = members
            .into_iter()
            .find(|(name, _)| member_name(name) == member_name(selector))?;
        (!ty.is_empty()).then_some(ty)
    }

    /// Each result goes by the type that the instruction gives it.
    fn results(&self) -> Option<VerifierError> {
        use Op::*;
        let (ir, op) = (self.ir, self.ir.op(self.instruction));
        let selected = || self.member(self.operand_type(0)?, ir.selector(self.instruction));
        let given = match op {
            BeginAccess | BeginBorrow | CopyValue | ExplicitCopyValue | MarkUninitialized
            | MoveValue => self.operand_type(0)?.to_owned(),
            Load | LoadBorrow => self.operand_type(0)?.strip_prefix('*')?.to_owned(),
            StructExtract | TupleExtract | UncheckedEnumData => selected()?,
            StructElementAddr
            | TupleElementAddr
            | InitEnumDataAddr
            | UncheckedTakeEnumDataAddr
            | RefElementAddr => {
                format!("*{}", selected()?)
            }
            Tuple if !ir.template(self.instruction).starts_with('$') => {
                let elements = ir
                    .arguments(self.instruction)
                    .map(|element| certain_type(ir, element));
                format!("({})", elements.collect::<Option<Vec<&str>>>()?.join(", "))
            }
            AddressToPointer
            | AllocBox
            | AllocRef
            | AllocStack
            | Builtin
            | ClassMethod
            | ConvertFunction
            | Enum
            | FloatLiteral
            | FunctionRef
            | InitExistentialAddr
            | IntegerLiteral
            | Metatype
            | OpenExistentialAddr
            | OpenExistentialBox
            | OpenExistentialBoxValue
            | OpenExistentialRef
            | OpenExistentialValue
            | PointerToAddress
            | StringLiteral
            | Struct
            | ThinToThickFunction
            | Tuple
            | UncheckedAddrCast
            | UncheckedRefCast
            | Upcast
            | WitnessMethod => written(op, ir.template(self.instruction))?,
            _ => return None,
        };
        let result = ir.result(self.instruction)?;
        self.differ_as_written(certain_type(ir, result)?, &given)
            .then(|| mistyped(ir, result, &given))
    }

    /// An aggregate is built from, and taken apart into, values of its members' types.
    fn elements(&self) -> Option<VerifierError> {
        let (ir, instruction) = (self.ir, self.instruction);
        let (whole, parts): (_, Vec<NodeId>) = match ir.op(instruction) {
            Op::Enum => {
                let whole = certain_type(ir, ir.result(instruction)?)?;
                let payload = self.member(whole, lex::members(ir.template(instruction)).next()?)?;
                return self.require(ir.operands(instruction).next()?, &payload);
            }
            Op::Struct | Op::Tuple => (
                certain_type(ir, ir.result(instruction)?)?,
                ir.arguments(instruction).collect(),
            ),
            Op::DestructureStruct | Op::DestructureTuple => {
                (self.operand_type(0)?, ir.results(instruction).collect())
            }
            _ => return None,
        };
        let members = self.typing.types.members(whole)?;
        // A declaration may hide stored fields, and a destructure need not name its results.
        if parts.len() < members.len() && ir.list(instruction).is_some() {
            let (has, given) = (count(members.len(), "element"), describe(ir, instruction));
            return Some(error_at(
                instruction,
                None,
                format!("a ${whole} has {has}, but {given} gives it {}", parts.len()),
            ));
        }
        if parts.len() != members.len() {
            return None;
        }
        parts.into_iter().zip(&members).find_map(|(part, (_, ty))| {
            if !ir.is(part, Kind::Result) {
                return self.require(part, ty);
            }
            self.typing
                .differ(certain_type(ir, part)?, ty)
                .then(|| mistyped(ir, part, ty))
        })
    }

    /// Blocks take the types that a terminator passes to them.
    fn edges(&self) -> Option<VerifierError> {
        let ir = self.ir;
        let mut edges = ir.edges(ir.block_of(self.instruction));
        if ir.op(self.instruction) == Op::SwitchEnum {
            let members = self.typing.types.members(self.operand_type(0)?)?;
            let payloads: FxHashMap<&str, &str> = members
                .iter()
                .map(|(case, ty)| (member_name(case), ty.as_str()))
                .collect();
            return lex::members(ir.template(self.instruction))
                .zip(edges)
                .find_map(|(case, edge)| {
                    let (parameter, ty) = (
                        ir.parameters(ir.target(edge)?).next()?,
                        payloads.get(member_name(case))?,
                    );
                    let differs =
                        !ty.is_empty() && self.typing.differ(certain_type(ir, parameter)?, ty);
                    differs.then(|| mistyped(ir, parameter, ty))
                });
        }
        edges.find_map(|edge| {
            ir.children(edge).zip(ir.parameters(ir.target(edge)?)).find_map(|(operand, parameter)| {
                let (given, wanted) = (certain_type(ir, operand)?, certain_type(ir, parameter)?);
                self.typing.differ(given, wanted).then(|| {
                    let (name, label) = (name(ir, parameter), name(ir, edge));
                    let message = format!("the branch passes a ${given} to {name} of {label}, which is a ${wanted}");
                    error_at(operand, parameter, message)
                })
            })
        })
    }
}

/// Whether a type shows all its archetypes. Only a member type or a function's pattern can hide one.
fn is_plain(ty: &str) -> bool {
    !ty.contains('.') && !ty.contains("->")
}

/// Whether an opcode needs an address or an object as the operand at some index, if it cares.
fn needs_address(op: Op, index: usize) -> Option<bool> {
    use Op::*;
    match (op, index) {
        (Store | StoreBorrow | CopyAddr, 1)
        | (
            BeginAccess
            | CopyAddr
            | DestroyAddr
            | EndAccess
            | InitEnumDataAddr
            | InitExistentialAddr
            | InjectEnumAddr
            | Load
            | LoadBorrow
            | OpenExistentialAddr
            | StructElementAddr
            | SwitchEnumAddr
            | TupleElementAddr
            | UncheckedTakeEnumDataAddr,
            0,
        ) => Some(true),
        (
            BeginBorrow | CopyValue | DestroyValue | DestructureStruct | DestructureTuple
            | MoveValue | Store | Return | Throw | StoreBorrow | StructExtract | SwitchEnum
            | TupleExtract | UncheckedEnumData,
            0,
        )
        | (Enum | Struct | Tuple, _) => Some(false),
        _ => None,
    }
}
