//! Slots are freed last in, first out, and on every path that returns.

use super::super::node::View;
use super::Function;
use crate::graph::{Vertex, VertexMap};
use crate::ir::{NodeId, NodeMap, VerifierError};

/// The first error of a function. Later ones would mostly follow from it.
pub(super) fn error(function: &Function) -> Option<VerifierError> {
    let Function {
        ir, cfg, returns, ..
    } = function;
    let name = |node| ir.str(ir.name(node));
    let is_nested = |instruction| {
        ir.freeing_op(instruction).is_some() && !ir.has_flag(instruction, "[non_nested]")
    };
    // A stack is known by its top slot, and each slot knows the one beneath it.
    let mut beneath: NodeMap<Option<NodeId>> = NodeMap::default();
    let mut starts: VertexMap<Option<Option<NodeId>>> = cfg.table(None);
    starts[Vertex::ENTRY] = Some(None);
    for block in cfg.reverse_post_order() {
        // Code that never returns may be entered with any stack.
        let is_loose = !returns[block] && cfg.predecessors(block).len() > 1;
        let (Some(mut top), false) = (starts[block], is_loose) else {
            continue;
        };
        for instruction in ir.instructions(cfg.block(block)) {
            if is_nested(instruction)
                && let Some(slot) = ir.result(instruction)
            {
                beneath.insert(slot, top.replace(slot));
            } else if let Some(slot) = ir
                .freed(instruction)
                .filter(|slot| beneath.contains_key(slot))
            {
                if top != Some(slot) {
                    let is_live =
                        std::iter::successors(top, |slot| beneath[slot]).any(|live| live == slot);
                    let above = if is_live { top } else { None };
                    let message = match above {
                        Some(top) => {
                            format!(
                                "{} is freed before {}, which was allocated after it",
                                name(slot),
                                name(top)
                            )
                        }
                        None => format!("{} is freed twice", name(slot)),
                    };
                    return Some(VerifierError {
                        node: instruction,
                        related: above.or(Some(slot)),
                        message,
                    });
                }
                top = beneath[&slot];
            } else if ir.op(instruction).leaves_function()
                && let Some(slot) = top
            {
                let message = format!(
                    "the slot {} is not freed before the {}",
                    name(slot),
                    name(instruction)
                );
                return Some(VerifierError {
                    node: instruction,
                    related: Some(slot),
                    message,
                });
            }
        }
        for &next in cfg.successors(block) {
            let other = *starts[next].get_or_insert(top);
            if other != top && returns[next] {
                let is_shared = |slot| {
                    std::iter::successors(other, |slot| beneath[slot]).any(|live| live == slot)
                };
                let slot = top.filter(|&slot| !is_shared(slot)).or(other)?;
                let (slot_name, label) = (name(slot), name(cfg.block(next)));
                let message =
                    format!("the slot {slot_name} is freed on only some of the paths into {label}");
                return Some(VerifierError {
                    node: ir.last(cfg.block(block))?,
                    related: Some(slot),
                    message,
                });
            }
        }
    }
    None
}
