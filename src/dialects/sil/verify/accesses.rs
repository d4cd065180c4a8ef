//! What the instructions of a function do to one slot or indirect argument, part by part.

use super::super::lex;
use super::super::node::View;
use super::super::op::Op;
use super::super::types::{Convention, conventions, member_name};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;
use std::rc::Rc;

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

/// The conventions of the parameters, the leading addresses and the yields of each callee's type.
pub(super) type Callees = FxHashMap<Sym, Option<Rc<[Vec<Convention>; 3]>>>;

/// The parts of the memory at `root`, the whole first. There are none if it has a use whose effect is not known.
pub(super) fn locations<'a>(ir: &'a Store, root: NodeId, callees: &mut Callees) -> Option<Vec<Location<'a>>> {
    let location =
        |parent, selector, address| Location { parent, selector, address, is_leaf: true, accesses: Vec::new() };
    let (mut all, mut parts) = (vec![location(None, "", root)], FxHashMap::default());
    let mut waiting = vec![(root, 0)];
    while let Some((address, at)) = waiting.pop() {
        for operand in ir.uses(address) {
            let by = ir.instruction_of(operand)?;
            let mut note = |effect, later| all[at].accesses.push(Access { effect, by, later, address });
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
                .entry((at, if selector.starts_with('#') { member_name(selector) } else { selector }))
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
    let (op, is_last) = (ir.op(by), ir.operands(by).last() == Some(operand));
    let on_success =
        || ir.edges(ir.block_of(by)).next().and_then(|edge| ir.target(edge)).filter(|&next| ir.uses(next).count() == 1);
    let at_once: &[Effect] = match op {
        Op::DebugValue
        | Op::EndAccess
        | Op::ExistentialMetatype
        | Op::FixLifetime
        | Op::ValueMetatype
        | Op::WitnessMethod => &[],
        Op::DeallocStack => &[Empty],
        Op::DestroyAddr => &[Read, Empty],
        Op::Load | Op::CopyAddr if (op == Op::Load || !is_last) && ir.has_flag(by, "[take]") => &[Read, Empty],
        Op::Load | Op::LoadBorrow => &[Read],
        Op::CopyAddr if !is_last => &[Read],
        Op::CopyAddr if ir.has_flag(by, "[init]") || ir.has_flag(by, "[initialization]") => &[Fill],
        Op::CopyAddr => &[Read, Empty, Fill],
        Op::Store if is_last && ir.has_flag(by, "[assign]") => &[Read, Empty, FillLightly],
        Op::Store if is_last => {
            let stored = ir.operands(by).next().and_then(|value| ir.parent(ir.target(value)?));
            let may_be_empty = ir.has_flag(by, "[trivial]")
                || stored.is_none_or(|stored| matches!(ir.op(stored), Op::Enum | Op::Unknown));
            if may_be_empty { &[FillLightly] } else { &[Fill] }
        }
        Op::InjectEnumAddr => &[Select(ir.selector(by))],
        Op::SwitchEnumAddr | Op::SelectEnumAddr => &[Read, Blur],
        Op::UnconditionalCheckedCastAddr => {
            if is_last {
                &[Fill]
            } else {
                &[Read, Empty]
            }
        }
        Op::CheckedCastAddrBr if ir.template(by).starts_with("take_on_success") => {
            note(if is_last { Fill } else { Empty }, Some(on_success()?));
            if is_last { &[] } else { &[Read] }
        }
        _ if op.is_call() => {
            let find = || Some(Rc::new(conventions(lex::types(ir.template(by)).last()?)?));
            let [parameters, leading, _] = &**callees.entry(ir.extra(by)).or_insert_with(find).as_ref()?;
            let after = std::iter::successors(ir.next(operand), |&next| ir.next(next)).count();
            let convention =
                leading.iter().chain(parameters).rev().nth(after).filter(|_| ir.list(by) == ir.parent(operand))?;
            match convention {
                Convention::Out if op == Op::TryApply => {
                    note(Fill, Some(on_success()?));
                    &[]
                }
                Convention::Out => &[Fill],
                _ if op == Op::PartialApply && ir.has_flag(by, "[on_stack]") => &[Read, Blur],
                Convention::In => &[Read, Empty],
                Convention::InGuaranteed if op == Op::PartialApply => &[Read, Empty],
                Convention::InGuaranteed => &[Read],
                Convention::Inout if op != Op::PartialApply => &[Read, Blur],
                _ => return None,
            }
        }
        _ => return None,
    };
    at_once.iter().for_each(|&effect| note(effect, None));
    Some(())
}
