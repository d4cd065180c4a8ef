//! Owned values that leave a loop, and slots that have no first value. Both travel in an `Optional`.
//!
//! An owned argument must be consumed once on every path, also where it means nothing. As an `Optional` it is `none`
//! there, which any edge can pass and any block can destroy.

use super::Job;
use super::body::{Body, target};
use super::header::Rewritten;
use super::rules::{EXIT_ARGUMENT, PLACEHOLDER, WRAP_OWNED};
use super::slots::Slot;
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::lex;
use crate::dialects::sil::node::{Kind, Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::ownership::Ownership;
use crate::graph::{Cfg, Dominators, Vertex};
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop, Sym};

pub(super) const OWNED: &str = "@owned ";
/// What an `Optional` holds in place of a box, whose type cannot be a generic argument.
const OBJECT: &str = "Builtin.NativeObject";
const SOME: &str = "#Optional.some!enumelt";

impl Job<'_, '_> {
    pub(super) fn is_owned(&mut self, value: NodeId) -> bool {
        self.values.ownership(self.rw, value) == Ownership::Owned
    }

    /// Makes each owned value that code after the loop uses an argument of the exit blocks that need it. If the loop
    /// is to be copied, the other values follow.
    pub(super) fn pass_out_values(&mut self, body: &Body, is_copied: bool) -> Result<(), Stop> {
        if !self.values.is_ossa && !is_copied {
            return Ok(());
        }
        let values: Vec<NodeId> = body
            .blocks
            .iter()
            .flat_map(|&block| self.rw.values(block))
            .collect();
        for value in values {
            let uses: Vec<NodeId> = body
                .uses_outside(self.rw, &self.nest.folds, value)
                .collect();
            if !uses.is_empty() && (is_copied || self.is_owned(value)) {
                self.pass_out(body, value, &uses)?;
            }
        }
        Ok(())
    }

    fn pass_out(&mut self, body: &Body, value: NodeId, uses: &[NodeId]) -> Result<(), Stop> {
        let (live, is_owned) = (self.live_after(body, uses), self.is_owned(value));
        // A block needs an argument exactly if no other block after the loop dominates it.
        let dominators = Dominators::new(&live);
        let (mut names, mut takers) = (NodeMap::default(), Vec::new());
        for &top in dominators.children(Vertex::ENTRY) {
            let name = self.name_after(value, "_out");
            let ty = self.rw.note(value);
            let parameter = self
                .rw
                .parameter(name, if is_owned { OWNED } else { "" }, ty);
            self.rw.insert(parameter, self.start_of(live.block(top)));
            names.extend(
                dominators
                    .subtree(top)
                    .iter()
                    .map(|&block| (live.block(block), parameter)),
            );
            takers.push(live.block(top));
        }
        for &operand in uses {
            self.rw.retarget(
                operand,
                names[&self.nest.folds.visible(self.rw.block_of(operand))],
            );
        }
        for edge in takers
            .iter()
            .flat_map(|&block| self.rw.uses(block))
            .collect::<Vec<_>>()
        {
            let passed = names.get(&self.rw.block_of(edge)).copied().unwrap_or(value);
            self.branch_of(edge);
            let operand = self.rw.typed(passed);
            self.rw.insert(operand, InsertPoint::Last(edge));
        }
        self.rw.point(Role::Definition, value);
        let names: Vec<Arg> = [value]
            .iter()
            .chain(&takers)
            .map(|&node| node.into())
            .collect();
        let template = if is_owned {
            "{0} is owned, and is still live after the loop. It is now passed to {1..}, so that only the exits that \
             need it hand it on."
        } else {
            "{0} is used after the loop, of which an iteration is about to be copied. It is now passed to {1..}, so \
             that the copy can pass its own."
        };
        self.rw.step(&EXIT_ARGUMENT, value, template, &names)
    }

    /// The blocks after a loop at whose start a value with these uses is live. The header stands for the whole loop.
    fn live_after(&self, body: &Body, uses: &[NodeId]) -> Cfg {
        let (ir, folds) = (&**self.rw, &self.nest.folds);
        let mut waiting: Vec<NodeId> = uses
            .iter()
            .map(|&operand| folds.visible(ir.block_of(operand)))
            .collect();
        let (mut blocks, mut seen) = (vec![body.header], NodeSet::default());
        while let Some(block) = waiting.pop() {
            if !body.contains(block) && seen.insert(block) {
                blocks.push(block);
                waiting.extend(folds.predecessors(ir, block));
            }
        }
        Cfg::new(blocks, |block| {
            if block == body.header {
                body.exit_blocks(ir)
            } else {
                folds.successors(ir, block).collect()
            }
        })
    }

    /// Wraps each owned argument of a new header, and destroys it wherever it is `none`.
    pub(super) fn wrap_owned(
        &mut self,
        body: &Body,
        new: &Rewritten,
        slots: &mut [Slot],
    ) -> Result<(), Stop> {
        let arguments: Vec<NodeId> = self.rw.parameters(new.header).collect();
        for (position, argument) in arguments.into_iter().enumerate() {
            if !self.is_owned(argument) {
                continue;
            }
            let slot = position.checked_sub(new.variables.len());
            let first = self.wrap(body, new, position, argument);
            let mut unused = Vec::new();
            if let Some(slot) = slot {
                slots[slot].first = first.into();
                unused.push(self.start_of(body.header));
            }
            let taker = slot
                .and_then(|slot| slots[slot].argument_of)
                .map(|(block, _)| block);
            for &edge in &new.arrivals {
                if Some(target(self.rw, edge)) != taker {
                    unused.push(InsertPoint::Before(self.branch_of(edge)));
                }
            }
            unused
                .into_iter()
                .for_each(|point| self.emit(Op::DestroyValue, "%", &[argument], point));
            let template = "{0} is owned, so every path must consume it once. It travels as an Optional: an edge that \
                            has no value for it passes none, and code that has no use for it destroys that.";
            self.rw
                .step(&WRAP_OWNED, argument, template, args![argument])?;
        }
        Ok(())
    }

    /// Makes a first value for each slot that still starts as `undef`.
    pub(super) fn placeholders(
        &mut self,
        body: &Body,
        new: &Rewritten,
        slots: &mut [Slot],
    ) -> Result<(), Stop> {
        let passed: Vec<NodeId> = self.rw.children(new.entry).collect();
        for ((slot, &carrier), position) in slots
            .iter_mut()
            .zip(&new.carriers)
            .zip(new.variables.len()..)
        {
            if !matches!(slot.first, Value::Undef(_)) || !self.rw.allows(&PLACEHOLDER, slot.value) {
                continue;
            }
            let ty = self.rw.str(slot.ty).to_owned();
            let width = ty.strip_prefix("Builtin.Int");
            let (first, template) = if ty == "Builtin.Word"
                || width.is_some_and(|it| it.parse::<u32>().is_ok())
            {
                let (literal, zero) = self.literal("zero", &ty, 0);
                let branch = self.branch_of(new.entry);
                self.rw.insert(literal, InsertPoint::Before(branch));
                self.pass(passed[position], zero);
                (
                    zero,
                    "Nothing reads the first value of the slot for {0}, so a new literal, {1}, serves in place of undef.",
                )
            } else {
                let template = "Nothing reads the first value of the slot for {0}, and no value of its type is at hand. \
                                The slot is an Optional, and starts as the empty case {1} in place of undef.";
                (self.wrap(body, new, position, carrier), template)
            };
            slot.first = first.into();
            self.rw
                .step(&PLACEHOLDER, slot.value, template, args![slot.value, first])?;
        }
        self.show_slots(slots, &new.carriers, slots.iter().map(|slot| slot.first));
        Ok(())
    }

    /// Makes a new header's argument an `Optional`, unless it is one, and passes `none` for `undef`. Gives what the
    /// preheader passes.
    fn wrap(&mut self, body: &Body, new: &Rewritten, position: usize, argument: NodeId) -> NodeId {
        let (plain, is_slot) = (self.rw.note(argument), position >= new.variables.len());
        let is_optional =
            self.rw.str(plain).starts_with("Optional<") && self.rw.str(plain).ends_with('>');
        let spelling = if is_optional {
            self.rw.str(plain).to_owned()
        } else if self.is_box(plain) {
            format!("Optional<{OBJECT}>")
        } else {
            format!("Optional<{}>", self.rw.str(plain))
        };
        let optional = self.rw.intern(&spelling);
        let edges = [new.entry].into_iter().chain(new.edges.iter().copied());
        let column: Vec<NodeId> = edges
            .filter_map(|edge| self.rw.children(edge).nth(position))
            .collect();

        if !is_optional {
            let carried: NodeSet = if is_slot {
                column.iter().copied().collect()
            } else {
                NodeSet::default()
            };
            let readers: Vec<NodeId> = self
                .rw
                .uses(argument)
                .filter(|it| !carried.contains(it))
                .collect();
            let forwarded = self
                .rw
                .parameters(new.latch)
                .nth(position)
                .expect("the latch takes what the header takes");
            [argument, forwarded]
                .into_iter()
                .for_each(|parameter| self.retype(parameter, optional, &readers));
            let shared =
                (!is_slot).then(|| self.unwrap(argument, plain, self.start_of(body.header)));
            for reader in readers {
                let payload = shared.unwrap_or_else(|| {
                    // On the way to another exit, the slot may be `none`.
                    let user = match self.rw.parent(reader) {
                        Some(edge) if new.arrivals.contains(&edge) => self.branch_of(edge),
                        _ => self
                            .rw
                            .instruction_of(reader)
                            .expect("an operand has an instruction"),
                    };
                    self.unwrap(argument, plain, InsertPoint::Before(user))
                });
                self.rw.retarget(reader, payload);
            }
        }

        // Each edge makes its own `none`, since with opaque values even that is owned.
        let (some, none) = (
            format!("${spelling}, {SOME}, %"),
            format!("${spelling}, #Optional.none!enumelt"),
        );
        let mut passed = Vec::new();
        for operand in column {
            let point = InsertPoint::Before(
                self.rw
                    .instruction_of(operand)
                    .expect("an operand has an instruction"),
            );
            let wrapped = match self.rw.target(operand) {
                None => self.emit_value(Op::Enum, &none, &[], ("none", optional), point),
                Some(value) if is_optional || value == argument => value,
                Some(mut value) => {
                    if self.is_box(plain) {
                        let object = self.rw.intern(OBJECT);
                        value = self.cast(value, object, point);
                    }
                    self.emit_value(Op::Enum, &some, &[value], ("some", optional), point)
                }
            };
            if self.rw.target(operand) != Some(wrapped) {
                self.pass(operand, wrapped);
            }
            passed.push(wrapped);
        }
        passed[0]
    }

    fn unwrap(&mut self, optional: NodeId, ty: Sym, point: InsertPoint) -> NodeId {
        if self.is_box(ty) {
            let object = self.rw.intern(OBJECT);
            let payload = self.unwrap(optional, object, point);
            return self.cast(payload, ty, point);
        }
        self.emit_value(
            Op::UncheckedEnumData,
            &format!("%, {SOME}"),
            &[optional],
            ("payload", ty),
            point,
        )
    }

    pub(super) fn is_box(&self, ty: Sym) -> bool {
        let ty = self.rw.str(ty);
        (lex::group(ty, '<').map_or(ty, |(_, layout)| layout)).starts_with('{')
    }

    fn cast(&mut self, reference: NodeId, ty: Sym, point: InsertPoint) -> NodeId {
        let template = format!("% to ${}", self.rw.str(ty));
        self.emit_value(
            Op::UncheckedRefCast,
            &template,
            &[reference],
            ("cast", ty),
            point,
        )
    }

    /// Changes the type of a parameter, and of its operands but for those that are about to read something else.
    fn retype(&mut self, parameter: NodeId, ty: Sym, readers: &[NodeId]) {
        let (ownership, readers) = (
            self.rw.ownership(parameter).to_owned(),
            NodeSet::from_iter(readers.iter().copied()),
        );
        self.rw.set_parameter_type(parameter, &ownership, ty);
        self.rw.state(ChangeKind::Replaced, parameter);
        let is_written =
            |operand| self.rw.is(operand, Kind::Operand) && self.rw.note(operand) != Sym::EMPTY;
        let operands: Vec<NodeId> = self
            .rw
            .uses(parameter)
            .filter(|&it| is_written(it) && !readers.contains(&it))
            .collect();
        operands
            .into_iter()
            .for_each(|operand| self.rw.set_note(operand, ty));
    }

    /// Lets an edge pass another value in the place of an operand.
    pub(super) fn pass(&mut self, operand: NodeId, value: NodeId) {
        let new = self.rw.typed(value);
        self.rw.replace(operand, new);
    }
}
