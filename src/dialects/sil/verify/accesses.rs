//! What the instructions of a function do to one slot or indirect argument, part by part.

use super::super::lex;
use super::super::node::View;
use super::super::op::Op;
use super::super::rows::Rows;
use super::super::types::{Convention, lowered_conventions, member_name};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;

/// What an instruction does to memory. Those of one instruction happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Effect<'a> {
    /// It needs a value there.
    Read,
    /// It leaves no value there.
    Empty,
    /// After it, the memory may hold a value that needs no destroying, such as an enum's empty case.
    Blur,
    /// It readies the memory for this case or concrete type.
    Prepare(&'a str),
    /// It says that the memory holds this case.
    Select(&'a str),
    /// It puts a value there.
    Fill,
    /// As `Fill`, but the value may need no destroying.
    FillLightly,
}

#[derive(Clone, Copy)]
pub(super) struct Access<'a> {
    pub effect: Effect<'a>,
    /// The instruction or the parameter that has the effect.
    pub by: NodeId,
    /// The block at whose start the effect shows, if that is not at once.
    pub later: Option<NodeId>,
    /// The address through which it is had.
    pub address: NodeId,
}

/// All or part of some memory.
pub(super) struct Location<'a> {
    pub parent: Option<usize>,
    pub selector: &'a str,
    /// One of its addresses.
    pub address: NodeId,
    pub is_leaf: bool,
    pub accesses: Vec<Access<'a>>,
}

/// How calls pass their arguments.
#[derive(Default)]
pub(super) struct Callees {
    /// By a call's template.
    conventions: FxHashMap<Sym, Option<Vec<Convention>>>,
    rows: Rows,
}

impl Callees {
    /// A closure captures the last parameters, so arguments are counted from the end.
    fn convention(&mut self, ir: &Store, call: NodeId, operand: NodeId) -> Option<Convention> {
        let find = || lowered_conventions(lex::callee_type(ir.template(call))?);
        let conventions = self
            .conventions
            .entry(ir.extra(call))
            .or_insert_with(find)
            .as_ref()?;
        conventions
            .iter()
            .rev()
            .nth(self.rows.arguments_after(ir, operand)?)
            .copied()
    }
}

/// The parts of the memory at `root`, the whole first. There are none if it has a use whose effect is not known.
pub(super) fn locations<'a>(
    ir: &'a Store,
    root: NodeId,
    callees: &mut Callees,
) -> Option<Vec<Location<'a>>> {
    let location = |parent, selector, address| Location {
        parent,
        selector,
        address,
        is_leaf: true,
        accesses: Vec::new(),
    };
    let (mut all, mut parts) = (vec![location(None, "", root)], FxHashMap::default());
    let mut waiting = vec![(root, 0)];
    while let Some((address, at)) = waiting.pop() {
        for operand in ir.uses(address) {
            let by = ir.instruction_of(operand)?;
            let mut note = |effect, later| {
                all[at].accesses.push(Access {
                    effect,
                    by,
                    later,
                    address,
                })
            };
            let selector = match ir.op(by) {
                Op::BeginAccess => {
                    waiting.push((ir.result(by)?, at));
                    continue;
                }
                Op::StructElementAddr | Op::TupleElementAddr => ir.selector(by),
                Op::InitEnumDataAddr | Op::InitExistentialAddr => {
                    note(Effect::Prepare(ir.selector(by)), None);
                    ir.selector(by)
                }
                Op::UncheckedTakeEnumDataAddr => {
                    note(Effect::Select(ir.selector(by)), None);
                    ir.selector(by)
                }
                Op::OpenExistentialAddr if ir.template(by).starts_with("immutable_access") => {
                    note(Effect::Read, None);
                    "opened"
                }
                _ => {
                    effects(ir, by, operand, callees, &mut note)?;
                    continue;
                }
            };
            let result = ir.result(by)?;
            all[at].is_leaf = false;
            let part = *parts
                .entry((
                    at,
                    if selector.starts_with('#') {
                        member_name(selector)
                    } else {
                        selector
                    },
                ))
                .or_insert_with(|| {
                    all.push(location(Some(at), selector, result));
                    all.len() - 1
                });
            waiting.push((result, part));
        }
    }
    Some(all)
}

/// Reports what an instruction does to the memory at one operand, or gives none if that is not known.
fn effects<'a>(
    ir: &'a Store,
    by: NodeId,
    operand: NodeId,
    callees: &mut Callees,
    note: &mut impl FnMut(Effect<'a>, Option<NodeId>),
) -> Option<()> {
    use Effect::*;
    let (op, is_last) = (ir.op(by), ir.last(by) == Some(operand));
    let on_success = || {
        ir.successors(ir.block_of(by))
            .next()
            .filter(|&next| ir.uses(next).nth(1).is_none())
    };
    let at_once: &[Effect] = match op {
        Op::DebugValue
        | Op::EndAccess
        | Op::ExistentialMetatype
        | Op::FixLifetime
        | Op::ValueMetatype
        | Op::WitnessMethod => &[],
        Op::DeallocStack => &[Empty],
        Op::DestroyAddr => &[Read, Empty],
        Op::Load | Op::CopyAddr if (op == Op::Load || !is_last) && ir.has_flag(by, "[take]") => {
            &[Read, Empty]
        }
        Op::Load | Op::LoadBorrow => &[Read],
        Op::CopyAddr if !is_last => &[Read],
        Op::CopyAddr if ir.has_flag(by, "[init]") || ir.has_flag(by, "[initialization]") => &[Fill],
        Op::CopyAddr => &[Read, Empty, Fill],
        Op::Store if is_last && ir.has_flag(by, "[assign]") => &[Read, Empty, FillLightly],
        Op::Store if is_last => {
            let stored = ir
                .operands(by)
                .next()
                .and_then(|value| ir.parent(ir.target(value)?));
            let may_be_empty = ir.has_flag(by, "[trivial]")
                || stored.is_none_or(|stored| matches!(ir.op(stored), Op::Enum | Op::Unknown));
            if may_be_empty {
                &[FillLightly]
            } else {
                &[Fill]
            }
        }
        Op::InjectEnumAddr => &[Select(ir.selector(by))],
        Op::SwitchEnumAddr | Op::SelectEnumAddr => &[Read, Blur],
        Op::UnconditionalCheckedCastAddr if is_last => &[Fill],
        Op::UnconditionalCheckedCastAddr => &[Read, Empty],
        Op::CheckedCastAddrBr if ir.template(by).starts_with("take_on_success") => {
            let is_source = ir.first(by) == Some(operand);
            note(if is_source { Empty } else { Fill }, Some(on_success()?));
            if is_source { &[Read] } else { &[] }
        }
        _ if op.is_call() => match callees.convention(ir, by, operand)? {
            Convention::Out if op == Op::TryApply => {
                note(Fill, Some(on_success()?));
                &[]
            }
            Convention::Out => &[Fill],
            _ if ir.is_stack_closure(by) => &[Read, Blur],
            Convention::In => &[Read, Empty],
            Convention::InGuaranteed if op == Op::PartialApply => &[Read, Empty],
            Convention::InGuaranteed => &[Read],
            Convention::Inout if op != Op::PartialApply => &[Read, Blur],
            _ => return None,
        },
        _ => return None,
    };
    at_once.iter().for_each(|&effect| note(effect, None));
    Some(())
}
