//! What the instructions of a function do to one slot or indirect argument, part by part.

use crate::dialects::sil::lex::{self, Lexeme};
use crate::dialects::sil::node::{Kind, View, halves};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::opcode;
use crate::dialects::sil::rows::Rows;
use crate::dialects::sil::types::{Convention, lowered_conventions, member_name};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;

/// What an instruction does to memory. Those of one instruction happen in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect<'a> {
    /// It needs a value there.
    Read,
    /// It needs there to be no value that must be destroyed.
    Abandon,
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

/// What is known of the functions that a module calls.
#[derive(Default)]
pub struct Callees {
    /// By a call's template.
    conventions: FxHashMap<Sym, Option<Vec<Convention>>>,
    /// The module's functions by name, once one has been asked for.
    functions: Option<FxHashMap<Sym, NodeId>>,
    rows: Rows,
}

impl Callees {
    /// The function that a `function_ref` names, if the module declares it.
    pub fn referenced(&mut self, ir: &Store, reference: NodeId) -> Option<NodeId> {
        let functions = self.functions.get_or_insert_with(|| {
            let items = ir
                .children(ir.root())
                .filter(|&item| !ir.is(item, Kind::Declaration));
            items.map(|item| (ir.text(item), item)).collect()
        });
        functions
            .get(&ir.find(ir.token(reference, Lexeme::Symbol)?.strip_prefix('@')?)?)
            .copied()
    }

    /// Whether a callee may read all of an argument. The optimiser destroys early what a callee's effects, such as
    /// `[%0: read s1]`, show to be unread. The effects of a function that the text does not declare are not known.
    fn reads_whole(&mut self, ir: &Store, call: NodeId, operand: NodeId) -> bool {
        let callee = ir
            .operands(call)
            .next()
            .and_then(|callee| ir.parent(ir.target(callee)?));
        let Some(reference) = callee.filter(|&it| ir.op(it) == Op::FunctionRef) else {
            return true;
        };
        self.referenced(ir, reference).is_some_and(|function| {
            let own = format!("[%{}:", self.rows.position(ir, operand));
            match halves(ir, function).1.split_once('\n') {
                Some((_, effects)) => effects
                    .lines()
                    .any(|line| line.starts_with(&own) && line.contains("read v**")),
                None => !ir.str(ir.extra(function)).contains("[readnone]"),
            }
        })
    }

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
                // The value must stay there until the borrow ends.
                Op::LoadBorrow => {
                    let users = ir
                        .uses(ir.result(by)?)
                        .filter_map(|operand| ir.parent(operand));
                    // The compiler does not follow memory whose borrow a branch passes on.
                    if users.clone().any(|user| ir.is(user, Kind::Edge)) {
                        return None;
                    }
                    let readers = users
                        .filter(|&user| ir.op(user) == Op::EndBorrow)
                        .chain([by]);
                    all[at].accesses.extend(readers.map(|by| Access {
                        effect: Effect::Read,
                        by,
                        later: None,
                        address,
                    }));
                    continue;
                }
                Op::StoreBorrow if ir.last(by) == Some(operand) => {
                    note(Effect::FillLightly, None);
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
pub fn effects<'a>(
    ir: &'a Store,
    by: NodeId,
    operand: NodeId,
    callees: &mut Callees,
    note: &mut impl FnMut(Effect<'a>, Option<NodeId>),
) -> Option<()> {
    use Effect::*;
    let (op, is_last) = (ir.op(by), ir.last(by) == Some(operand));
    let successors = || ir.successors(ir.block_of(by));
    // An effect on an edge can only be placed in a block that no other edge reaches.
    let private = |block: NodeId| ir.uses(block).nth(1).is_none().then_some(block);
    let on_success = || private(successors().next()?);
    let at_once: &[Effect] = match op {
        Op::DebugValue
        | Op::EndAccess
        | Op::ExistentialMetatype
        | Op::FixLifetime
        | Op::ValueMetatype
        | Op::WitnessMethod => &[],
        Op::DeallocStack => &[Abandon, Empty],
        Op::EndBorrow => &[Empty],
        _ if opcode(ir, by) == "is_unique" => &[Read],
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
        Op::SwitchEnumAddr if successors().all(|block| private(block).is_some()) => {
            let mut cases = lex::members(ir.template(by));
            successors().for_each(|block| note(cases.next().map_or(Blur, Select), Some(block)));
            &[Read]
        }
        Op::SwitchEnumAddr | Op::SelectEnumAddr => &[Read, Blur],
        Op::UnconditionalCheckedCastAddr if is_last => &[Fill],
        Op::UnconditionalCheckedCastAddr => &[Read, Empty],
        Op::CheckedCastAddrBr if ir.first(by) != Some(operand) => {
            note(Fill, Some(on_success()?));
            &[]
        }
        Op::CheckedCastAddrBr => match lex::word(ir.template(by)).0 {
            "take_always" => &[Read, Empty],
            "take_on_success" => {
                note(Empty, Some(on_success()?));
                &[Read]
            }
            _ => &[Read],
        },
        _ if op.is_call() => match callees.convention(ir, by, operand)? {
            Convention::Out if op == Op::TryApply => {
                note(Fill, Some(on_success()?));
                &[]
            }
            Convention::Out => &[Fill],
            _ if ir.is_stack_closure(by) => &[Read, Blur],
            Convention::Inout if op == Op::PartialApply => return None,
            Convention::In => &[Read, Empty],
            Convention::InGuaranteed if op == Op::PartialApply => &[Read, Empty],
            Convention::InGuaranteed | Convention::Inout
                if !callees.reads_whole(ir, by, operand) =>
            {
                &[]
            }
            Convention::InGuaranteed => &[Read],
            Convention::Inout => &[Read, Blur],
            _ => return None,
        },
        _ => return None,
    };
    at_once.iter().for_each(|&effect| note(effect, None));
    Some(())
}
