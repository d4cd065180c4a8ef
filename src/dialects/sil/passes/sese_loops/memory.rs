//! Memory from before a loop that holds a value on some edges into its new latch, and none on others.
//!
//! The exit index keeps those cases apart when the program runs. The compiler's verifier follows no such flags in an
//! `[ossa]` function, and must be told so with `[dynamic_lifetime]`.

use super::Job;
use super::body::Body;
use super::rules::{DYNAMIC_LIFETIME, LOCAL_COPY};
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::Convention;
use crate::dialects::sil::verify::{Effect, effects, indirect_arguments};
use crate::ir::{ChangeKind, InsertPoint, NodeId, NodeMap, Role, Stop, Store};
use std::collections::BTreeMap;
use std::iter::successors;

const DYNAMIC: &str = "[dynamic_lifetime]";

/// A cell or an indirect argument, with an instruction that may fill or empty it.
pub(super) struct Changed {
    root: NodeId,
    convention: Option<Convention>,
    pub by: NodeId,
}

impl Job<'_, '_> {
    /// The memory that some block leaves in another state than it found it, unless a block `is_inside` allocates it.
    pub(super) fn changed_memory(
        &mut self,
        blocks: &[NodeId],
        is_inside: impl Fn(NodeId) -> bool,
    ) -> Vec<Changed> {
        if !self.values.is_ossa {
            return Vec::new();
        }
        let ir: &Store = self.rw;
        let arguments: NodeMap<Convention> = indirect_arguments(ir, self.function).collect();
        // By block and address: the fills less the takes, the root, and the last instruction that counted.
        let mut balances: BTreeMap<(NodeId, NodeId), (isize, NodeId, NodeId)> = BTreeMap::new();
        let mut changed = BTreeMap::new();
        for by in blocks.iter().flat_map(|&block| ir.instructions(block)) {
            let is_projection = ir.op(by) != Op::StoreBorrow
                && ir
                    .result(by)
                    .is_some_and(|it| ir.base_address(it).is_some());
            for operand in ir
                .operands(by)
                .filter(|&operand| !is_projection && ir.is_address(operand))
            {
                let Some((address, root)) = ir
                    .target(operand)
                    .and_then(|it| Some((it, followed_root(ir, it)?)))
                else {
                    continue;
                };
                let convention = arguments.get(&root).copied();
                let starts_full = match convention {
                    Some(Convention::InGuaranteed) => continue,
                    Some(convention) => convention != Convention::Out,
                    None if ir.is(root, Kind::Parameter) || is_inside(ir.block_of(root)) => {
                        continue;
                    }
                    None => is_stored_at_once(ir, root),
                };
                let (mut balance, mut depends_on_path) = (0, false);
                let is_known =
                    effects(
                        ir,
                        by,
                        operand,
                        self.callees,
                        &mut |effect, later| match effect {
                            Effect::Select(_)
                                if starts_full && convention == Some(Convention::Inout) => {}
                            Effect::Select(_) | Effect::Prepare(_) => depends_on_path = true,
                            _ if later.is_some() => depends_on_path = true,
                            Effect::FillLightly if starts_full && ir.has_flag(by, "[trivial]") => {}
                            Effect::Fill | Effect::FillLightly => balance += 1,
                            Effect::Empty => balance -= 1,
                            Effect::Read | Effect::Abandon | Effect::Blur => {}
                        },
                    );
                if depends_on_path || is_known.is_none() && convention != Some(Convention::Inout) {
                    changed.insert(root, by);
                } else if balance != 0 {
                    balances
                        .entry((ir.block_of(by), address))
                        .or_insert((0, root, by))
                        .0 += balance;
                }
            }
        }
        changed.extend(
            balances
                .into_values()
                .filter(|it| it.0 != 0)
                .map(|(_, root, by)| (root, by)),
        );
        changed
            .into_iter()
            .map(|(root, by)| Changed {
                root,
                convention: arguments.get(&root).copied(),
                by,
            })
            .collect()
    }

    pub(super) fn relax_memory(&mut self, body: &Body) -> Result<(), Stop> {
        for Changed {
            root,
            convention,
            by,
        } in self.changed_memory(&body.blocks, |block| body.contains(block))
        {
            self.rw.point(Role::Use, by);
            let names = args![root, by, self.rw.block_of(by)];
            if let Some(convention) = convention {
                let cell = self.local_copy(root, convention);
                let template = "The {1} in {2} may fill or empty the argument {0}, so the edges into the latch may disagree \
                                on whether it holds a value. The function now works on {3}, a cell with a dynamic lifetime.";
                self.rw.step(
                    &LOCAL_COPY,
                    root,
                    template,
                    &[&names[..], args![cell]].concat(),
                )?;
            } else if let Some(cell) = self.rw.instruction_of(root) {
                self.mark_dynamic(cell);
                let template = "The {1} in {2} may fill or empty {0}, so the edges into the latch may disagree on whether \
                                it holds a value. Its lifetime is now marked as dynamic.";
                self.rw.step(&DYNAMIC_LIFETIME, root, template, names)?;
            }
        }
        Ok(())
    }

    pub(super) fn mark_dynamic(&mut self, cell: NodeId) {
        if !self.rw.has_flag(cell, DYNAMIC) {
            let template = format!("{DYNAMIC} {}", self.rw.template(cell));
            self.set_template(cell, &template);
            self.rw.state(ChangeKind::Replaced, cell);
        }
    }

    /// Lets the function work on a new cell in the place of an indirect argument, which cannot be marked.
    fn local_copy(&mut self, argument: NodeId, convention: Convention) -> NodeId {
        const MOVE: &str = "[take] % to [init] %";
        let (uses, ty): (Vec<NodeId>, _) =
            (self.rw.uses(argument).collect(), self.rw.note(argument));
        let template = format!("{DYNAMIC} ${}", self.rw.str(ty).trim_start_matches('*'));
        let start = self.start_of(self.rw.block_of(argument));
        let cell = self.emit_value(Op::AllocStack, &template, &[], ("local", ty), start);
        uses.into_iter()
            .for_each(|operand| _ = self.rw.retarget(operand, cell));
        if convention != Convention::Out {
            self.emit(Op::CopyAddr, MOVE, &[argument, cell], start);
        }
        for exit in self.function_exits() {
            if convention == Convention::Inout
                || convention == Convention::Out && self.rw.op(exit) == Op::Return
            {
                self.emit(
                    Op::CopyAddr,
                    MOVE,
                    &[cell, argument],
                    InsertPoint::Before(exit),
                );
            }
            self.emit(Op::DeallocStack, "%", &[cell], InsertPoint::Before(exit));
        }
        cell
    }
}

/// The cell or the parameter in which an address lies, if the compiler's verifier follows that memory.
fn followed_root(ir: &Store, address: NodeId) -> Option<NodeId> {
    let is_unchecked = |value| {
        ir.parent(value)
            .is_some_and(|it| ir.op(it) == Op::MarkUninitialized)
    };
    let root = successors(Some(address), |&it| {
        if is_unchecked(it) {
            None
        } else {
            ir.base_address(it)
        }
    })
    .last()?;
    match ir.instruction_of(root) {
        Some(cell) if ir.op(cell) != Op::AllocStack || ir.has_flag(cell, DYNAMIC) => None,
        _ => Some(root),
    }
}

/// Whether the block that allocates a cell also stores to it.
fn is_stored_at_once(ir: &Store, cell: NodeId) -> bool {
    ir.users(cell)
        .any(|user| ir.op(user) == Op::Store && ir.block_of(user) == ir.block_of(cell))
}
