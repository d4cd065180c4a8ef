//! What keeps the pass from a function, a header from staying one, and code from being copied.

use super::nest::Nest;
use super::rules::{IRREDUCIBLE, NO_EXIT, TERMINATOR};
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::{Op, Yields};
use crate::dialects::sil::{lex, opcode, opened_by};
use crate::ir::{Arg, NodeId, NodeSet, Rewriter, Rule, Store};

/// The operations of a TensorFlow graph that have state.
const STATEFUL_OPS: [&str; 3] = ["tfc.SendToHost", "tfc.RecvFromHost", "AssignVariableOp"];

/// A reason to decline, not yet recorded.
pub(super) struct Refusal {
    rule: &'static Rule,
    template: &'static str,
    arguments: Vec<Arg<'static>>,
}

impl Refusal {
    /// The first argument is the node that blocks the rewrite.
    pub fn new(rule: &'static Rule, template: &'static str, arguments: &[Arg<'static>]) -> Refusal {
        Refusal {
            rule,
            template,
            arguments: arguments.to_vec(),
        }
    }

    pub fn record(self, rw: &mut Rewriter, subject: NodeId) {
        let blocker = match self.arguments[..] {
            [Arg::Name(node), ..] => Some(node),
            _ => None,
        };
        rw.decline(self.rule, subject, blocker, self.template, &self.arguments);
    }
}

/// Whether the pass looks at a function: one that may have a loop, or one so plain that the original would contract it.
pub(super) fn is_candidate(ir: &Store, function: NodeId) -> bool {
    let mut above = NodeSet::default();
    let goes_back =
        |block| above.insert(block) && ir.successors(block).any(|next| above.contains(&next));
    let is_plain = |last| {
        matches!(
            ir.op(last),
            Op::Br | Op::CondBr | Op::Return | Op::Unreachable
        )
    };
    ir.children(function).any(goes_back)
        || !ir.is_ossa(function)
            && ir
                .children(function)
                .filter_map(|block| ir.terminator(block))
                .all(is_plain)
}

/// A function's loops, if the pass can work on it.
pub(super) fn admit(ir: &Store, function: NodeId) -> Result<Nest, Refusal> {
    for block in ir.children(function) {
        let last = ir.terminator(block).unwrap_or(block);
        if !ir.op(last).is_terminator() {
            let template =
                "{1} ends in {0}, and irstep does not know what that passes to other blocks.";
            return Err(Refusal::new(&TERMINATOR, template, args![last, block]));
        }
    }
    let nest = Nest::new(ir, function);
    if let Some(cycle) = nest.loops.irreducible().first() {
        let template = "A cycle is entered at {0..}, so no block of it dominates the rest and could be its header.";
        return Err(Refusal::new(
            &IRREDUCIBLE,
            template,
            &Vec::from_iter(cycle.entries.iter().map(|&at| nest.cfg.block(at).into())),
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
            let template = "From {0}, no path leads to an end of the function, so its loop has no exit to keep.";
            return Err(Refusal::new(
                &NO_EXIT,
                template,
                args![nest.cfg.block(header)],
            ));
        }
    }
    Ok(nest)
}

/// An instruction among some blocks that should not be copied, and what it does.
pub(super) fn uncopyable_in(ir: &Store, blocks: &[NodeId]) -> Option<(NodeId, &'static str)> {
    let mut instructions = blocks.iter().flat_map(|&block| ir.instructions(block));
    instructions.find_map(|instruction| {
        if opened_by(ir, instruction).is_some() {
            return Some((
                instruction,
                "opens an archetype, which only one instruction may do",
            ));
        }
        let has_undef = ir
            .operands(instruction)
            .any(|operand| ir.is(operand, Kind::Undef));
        has_undef.then_some((instruction, "has an undef, which a copy would double"))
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
            Op::Builtin => !ir.is_pure_builtin(instruction),
            Op::Unknown if ir.str(ir.text(instruction)) == "graph_op" => {
                STATEFUL_OPS.contains(&name())
            }
            op => op.yields() != Yields::Pure,
        }
    })
}

/// How long a chain of projections may be that is computed again.
pub(super) const PROJECTION_CHAIN: usize = 16;

/// Whether an instruction only derives an address or a part from its operands.
pub(super) fn is_projection(ir: &Store, instruction: NodeId) -> bool {
    let is_listed = matches!(
        opcode(ir, instruction),
        "global_addr"
            | "index_addr"
            | "pointer_to_address"
            | "project_box"
            | "ref_element_addr"
            | "ref_tail_addr"
            | "struct_element_addr"
            | "struct_extract"
            | "tuple_element_addr"
            | "tuple_extract"
            | "unchecked_addr_cast"
    );
    is_listed && lex::archetypes(ir.template(instruction)).next().is_none()
}
