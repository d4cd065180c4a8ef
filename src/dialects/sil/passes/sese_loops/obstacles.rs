//! What keeps the pass from a function, from a loop or from a loop's tail.

use super::body::Body;
use super::nest::Nest;
use super::rules::{
    ADDRESS_ESCAPES, IRREDUCIBLE, NO_EXIT, OWNERSHIP, PINNED, TERMINATOR, UNTYPED_ESCAPES,
};
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::{Op, Yields};
use crate::dialects::sil::opened_by;
use crate::ir::{Arg, NodeId, Rewriter, Rule, Store};

/// How the builtins start that only compute.
const PURE_BUILTINS: &str = "add sub mul sdiv udiv srem urem and or xor shl ashr lshr cmp sadd ssub smul uadd \
                             usub umul sext zext trunc sextOrBitCast zextOrBitCast truncOrBitCast bitcast s u \
                             fadd fsub fmul fdiv frem fneg fcmp sitofp uitofp fptosi fptoui fpext fptrunc select \
                             assumeNonNegative";
/// The operations of a TensorFlow graph that have state.
const STATEFUL_OPS: [&str; 3] = ["tfc.SendToHost", "tfc.RecvFromHost", "AssignVariableOp"];

/// A reason to decline, not yet recorded.
pub(super) struct Refusal {
    rule: &'static Rule,
    blocker: Option<NodeId>,
    template: &'static str,
    names: Vec<NodeId>,
}

impl Refusal {
    /// The first name is that of the blocker.
    fn new(rule: &'static Rule, template: &'static str, names: Vec<NodeId>) -> Refusal {
        Refusal {
            rule,
            blocker: names.first().copied(),
            template,
            names,
        }
    }

    pub fn record(self, rw: &mut Rewriter, subject: NodeId) {
        let names: Vec<Arg> = self.names.into_iter().map(Arg::from).collect();
        rw.decline(self.rule, subject, self.blocker, self.template, &names);
    }
}

/// A function's loops, if the pass can work on it.
pub(super) fn admit(ir: &Store, function: NodeId) -> Result<Nest, Refusal> {
    if ir.is_ossa(function) {
        let template = "The function is in ownership form, where no value may be passed on without a copy or a borrow.";
        return Err(Refusal::new(&OWNERSHIP, template, Vec::new()));
    }
    for block in ir.children(function) {
        let last = ir.terminator(block).unwrap_or(block);
        if !matches!(
            ir.op(last),
            Op::Br | Op::CondBr | Op::Return | Op::Unreachable
        ) {
            let template =
                "{1} ends in {0}, but the pass knows only br, cond_br, return and unreachable.";
            return Err(Refusal::new(&TERMINATOR, template, vec![last, block]));
        }
    }
    let nest = Nest::new(ir, function);
    if let Some(cycle) = nest.loops.irreducible().first() {
        let template = "A cycle is entered at {0..}, so no block of it dominates the rest and could be its header.";
        return Err(Refusal::new(
            &IRREDUCIBLE,
            template,
            cycle.entries.iter().map(|&at| nest.cfg.block(at)).collect(),
        ));
    }
    if !nest.schedule().is_empty() {
        let reaches = nest.cfg.reaches_an_exit();
        if let Some(&header) = nest
            .loops
            .headers()
            .iter()
            .find(|&&header| !reaches[header])
        {
            let template = "From {0}, no path leads to a return or an unreachable, so its loop has no exit to keep.";
            return Err(Refusal::new(
                &NO_EXIT,
                template,
                vec![nest.cfg.block(header)],
            ));
        }
    }
    Ok(nest)
}

/// Why a loop, from which these values escape to these uses, cannot get a new header.
pub(super) fn obstacle(ir: &Store, body: &Body, escaping: &[(NodeId, NodeId)]) -> Option<Refusal> {
    let escape = escaping.iter().find_map(|&(value, operand)| {
        let (rule, template) = match ir.type_of(value) {
            None => (
                &UNTYPED_ESCAPES,
                "{0} is used after the loop, in {1}, but the text does not give a type for its slot.",
            ),
            Some(_) if ir.is_address(value) => (
                &ADDRESS_ESCAPES,
                "{0} is used after the loop, in {1}. It is an address, which no block may take as an argument.",
            ),
            Some(_) => return None,
        };
        Some(Refusal::new(rule, template, vec![value, ir.block_of(operand)]))
    });
    escape.or_else(|| {
        let opening = opening_in(ir, &body.blocks)?;
        let template = "The {0} in {1} opens an archetype, which can be neither copied nor passed through a header.";
        Some(Refusal::new(&PINNED, template, vec![opening, ir.block_of(opening)]))
    })
}

/// The first instruction that opens an archetype.
pub(super) fn opening_in(ir: &Store, blocks: &[NodeId]) -> Option<NodeId> {
    blocks
        .iter()
        .flat_map(|&block| ir.instructions(block))
        .find(|&instruction| opened_by(ir, instruction).is_some())
}

/// An instruction of a tail that must not become part of the loop, and what it does.
pub(super) fn pinned_in(
    ir: &Store,
    tail: &[NodeId],
    is_inside: impl Fn(NodeId) -> bool,
) -> Option<(NodeId, &'static str)> {
    let is_outside = |node| !is_inside(ir.block_of(node));
    let can_leave = |value| {
        ir.type_of(value).is_some() && !ir.is_address(value) || !ir.uses(value).any(is_outside)
    };
    tail.iter()
        .flat_map(|&block| ir.instructions(block))
        .find_map(|instruction| {
            let mut operands = ir
                .operands(instruction)
                .filter_map(|operand| ir.target(operand));
            let frees = matches!(
                ir.op(instruction),
                Op::DeallocStack | Op::DeallocStackRef | Op::DeallocPack
            );
            let why = if opened_by(ir, instruction).is_some() {
                "opens an archetype"
            } else if frees && operands.any(is_outside) {
                "frees stack memory from before the loop"
            } else if !ir.results(instruction).all(can_leave) {
                "gives a value that no slot can carry"
            } else {
                return None;
            };
            Some((instruction, why))
        })
}

/// The first instruction of a block that may do more than compute.
pub(super) fn effect_in(ir: &Store, block: NodeId) -> Option<NodeId> {
    ir.instructions(block).find(|&instruction| {
        let name = || ir.quoted(instruction).unwrap_or_default();
        match ir.op(instruction) {
            Op::Br | Op::CondBr | Op::DebugValue | Op::Load => false,
            Op::AllocStack | Op::DeallocStack | Op::BeginAccess | Op::EndAccess => false,
            Op::Builtin if name().starts_with("int_expect") => false,
            Op::Builtin => {
                let stem = name().split('_').next();
                !PURE_BUILTINS.split(' ').any(|pure| Some(pure) == stem)
            }
            Op::Unknown if ir.str(ir.text(instruction)) == "graph_op" => {
                STATEFUL_OPS.contains(&name())
            }
            op => op.yields() != Yields::Pure,
        }
    })
}
