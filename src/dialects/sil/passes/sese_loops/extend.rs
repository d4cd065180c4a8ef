//! What is done about a value that code after a loop uses, but that no slot can carry: a stack cell, a borrow, an access.
//!
//! If it is only a projection, that code computes it again. Otherwise the loop takes in the code up to the value's last
//! use. Its definition dominates all that code, so nothing else enters there, and nothing need be copied.

use super::Job;
use super::body::{Body, target};
use super::nest::Nest;
use super::obstacles::{PROJECTION_CHAIN, Refusal, is_projection};
use super::raw::{Assignment, assignment_to_peel, first_assignment};
use super::reborrows::reborrows_from;
use super::reopen::Cut;
use super::rules::{ADDRESS_ESCAPES, EXTEND, OWNERSHIP, PINNED, RECOMPUTE, UNTYPED_ESCAPES};
use super::values::{Pin, Values};
use crate::args;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::opened_by;
use crate::dialects::sil::ownership::Ownership;
use crate::graph::Cfg;
use crate::ir::{Arg, InsertPoint, NodeId, NodeMap, NodeSet, Role, Rule, Stop, Store};

/// The code after a loop that it must take in.
#[derive(Default)]
pub(super) struct Extension {
    pub blocks: Vec<NodeId>,
    /// By block, the first instruction that stays outside, if one does.
    rest: NodeMap<Option<NodeId>>,
    /// The parameters and instructions that are taken in, in that order, each with the value that needs it.
    taken: Vec<(NodeId, (NodeId, Pin))>,
    /// The projections that are left to be computed again.
    projections: Vec<NodeId>,
    /// What makes it necessary to peel an iteration first.
    pub first_assignment: Option<Assignment>,
}

/// Why a loop cannot be extended as it stands.
pub(super) struct Blocked {
    refusal: Refusal,
    remedy: Option<Remedy>,
}

enum Remedy {
    Cut(Cut),
    CopyReborrows(Vec<NodeId>),
}

impl From<Refusal> for Box<Blocked> {
    fn from(refusal: Refusal) -> Self {
        Box::new(Blocked {
            refusal,
            remedy: None,
        })
    }
}

/// Finds a loop's extension, and changes nothing.
pub(super) fn plan(
    ir: &Store,
    nest: &Nest,
    body: &Body,
    values: &mut Values,
) -> Result<Extension, Box<Blocked>> {
    let mut instructions = body.blocks.iter().flat_map(|&block| ir.instructions(block));
    if let Some(suspension) = instructions.find(|&it| ir.op(it) == Op::Yield) {
        let template = "The {0} in {1} suspends the coroutine, and its two ways on may not meet again in a latch.";
        return Err(Refusal::new(
            &PINNED,
            template,
            args![suspension, ir.block_of(suspension)],
        )
        .into());
    }
    let mut planner = Planner {
        ir,
        nest,
        body,
        values,
        plan: Extension::default(),
        taken: NodeSet::default(),
        exits: body.exit_edges.clone(),
    };
    if planner.values.is_ossa {
        ir.parameters(body.header)
            .try_for_each(|variable| planner.require_carriable(variable))?;
    }
    for &block in &body.blocks {
        let nodes = ir
            .children(block)
            .filter(|&node| block != body.header || !ir.is(node, Kind::Parameter));
        nodes.for_each(|node| planner.examine(node));
    }
    let mut plan = planner.finish()?;
    plan.first_assignment = assignment_to_peel(ir, nest, body, &plan.blocks)?;
    Ok(plan)
}

struct Planner<'a> {
    ir: &'a Store,
    nest: &'a Nest,
    body: &'a Body,
    values: &'a mut Values,
    plan: Extension,
    taken: NodeSet,
    /// The edges that may leave the extended loop.
    exits: Vec<NodeId>,
}

impl Planner<'_> {
    fn finish(mut self) -> Result<Extension, Box<Blocked>> {
        let ir = self.ir;
        let (mut examined, mut followed) = (0, 0);
        // What is taken in may define further such values, and has exits of its own.
        loop {
            if let Some(&(node, _)) = self.plan.taken.get(examined) {
                examined += 1;
                self.examine(node);
            } else if let Some(&edge) = self.exits.get(followed) {
                followed += 1;
                self.follow(edge);
            } else {
                break;
            }
        }
        for exit in std::mem::take(&mut self.exits)
            .into_iter()
            .map(|edge| target(ir, edge))
        {
            if !self.plan.rest.contains_key(&exit) && !self.nest.folds.hides(exit) {
                ir.parameters(exit)
                    .try_for_each(|parameter| self.require_carriable(parameter))?;
            }
        }
        self.require_undisturbed()?;
        Ok(self.plan)
    }

    /// Finds the first instruction that is to be taken in, but may not be part of a loop.
    fn require_undisturbed(&mut self) -> Result<(), Box<Blocked>> {
        let (ir, nest, body) = (self.ir, self.nest, self.body);
        let is_inside = |value| {
            body.contains(nest.folds.visible(ir.block_of(value)))
                || self
                    .taken
                    .contains(&ir.instruction_of(value).unwrap_or(value))
        };
        let mut firsts = NodeMap::default();
        let instructions = self
            .plan
            .taken
            .iter()
            .filter(|it| ir.is(it.0, Kind::Instruction));
        for &(node, cause) in instructions {
            let does = match first_assignment(ir, nest, body.header, node) {
                Some(_) => Some("gives a variable its first value"),
                None => self.values.disturbance(ir, node, is_inside),
            };
            if let Some(does) = does {
                firsts
                    .entry(ir.block_of(node))
                    .or_insert((node, cause, does));
            }
        }
        if firsts.is_empty() {
            return Ok(());
        }
        let blocks = [&body.blocks[..], &self.plan.blocks].concat();
        let cfg = Cfg::new(blocks, |block| nest.folds.successors(ir, block));
        let mut in_order = cfg.program_order().into_iter();
        let first = in_order.find_map(|block| firsts.get(&cfg.block(block)));
        let &(node, (value, pin), does) = first.expect("the loop leads to all that it takes in");
        let template = "No slot can carry {2}, which {3}. The loop cannot take in the code up to its last use \
                        either, since the {0} in {1} {4}.";
        let names = args![node, ir.block_of(node), value, pin.phrase(), does];
        Err(Box::new(Blocked {
            refusal: Refusal::new(rule(pin), template, names),
            remedy: Cut::find(ir, nest, body, self.values, &self.plan.blocks, node)
                .map(Remedy::Cut),
        }))
    }

    fn require_carriable(&mut self, parameter: NodeId) -> Result<(), Box<Blocked>> {
        let Some(pin) = self.values.pin(self.ir, parameter) else {
            return Ok(());
        };
        let template = "The argument {0} of {1} {2}, so it cannot travel through a new header.";
        let names = args![parameter, self.ir.block_of(parameter), pin.phrase()];
        Err(Box::new(Blocked {
            refusal: Refusal::new(rule(pin), template, names),
            remedy: reborrows_from(self.ir, parameter).map(Remedy::CopyReborrows),
        }))
    }

    fn is_inside(&self, node: NodeId) -> bool {
        let block = self.nest.folds.visible(self.ir.block_of(node));
        self.body.contains(block)
            || self.plan.rest.get(&block) == Some(&None)
            || self
                .taken
                .contains(&self.ir.instruction_of(node).unwrap_or(node))
    }

    /// Takes in the uses of what a parameter or an instruction of the loop defines, where no slot can bring it to them.
    fn examine(&mut self, node: NodeId) {
        let ir = self.ir;
        let own = ir.is(node, Kind::Parameter).then_some(node);
        for value in own.into_iter().chain(ir.results(node)) {
            let mentions =
                opened_by(ir, node).map_or(&[][..], |archetype| self.nest.mentions(ir, archetype));
            let outside: Vec<NodeId> = ir
                .users(value)
                .chain(mentions.iter().copied())
                .filter(|&user| !self.is_inside(user))
                .collect();
            let pin = if outside.is_empty() {
                None
            } else {
                self.values.pin(ir, value)
            };
            match pin {
                None => {}
                Some(_) if self.can_recompute(value, PROJECTION_CHAIN) => {
                    self.plan.projections.push(value)
                }
                Some(pin) => outside
                    .into_iter()
                    .for_each(|user| self.take_through(user, (value, pin))),
            }
        }
    }

    /// Whether a value is a projection of something that is at hand after the loop.
    fn can_recompute(&mut self, value: NodeId, depth: usize) -> bool {
        let ir = self.ir;
        let Some(definition) = ir
            .instruction_of(value)
            .filter(|&it| depth > 0 && is_projection(ir, it))
        else {
            return false;
        };
        ir.operands(definition)
            .filter_map(|operand| ir.target(operand))
            .all(|base| {
                // An owned value may have been consumed by then.
                self.values.ownership(ir, base) != Ownership::Owned
                    && (!self.is_inside(base)
                        || self.values.pin(ir, base).is_none()
                        || self.can_recompute(base, depth - 1))
            })
    }

    /// Takes in the parameters that an exit edge gives to its block, if no slot can carry them.
    fn follow(&mut self, edge: NodeId) {
        let (ir, exit) = (self.ir, target(self.ir, edge));
        let pinned = ir
            .parameters(exit)
            .find_map(|parameter| Some((parameter, self.values.pin(ir, parameter)?)));
        if let Some(cause) = pinned
            && ir.uses(exit).nth(1).is_none()
        {
            self.take(exit, ir.instructions(exit).next(), cause);
        }
    }

    /// Takes in all code on the paths from the loop to an instruction, with that instruction.
    fn take_through(&mut self, instruction: NodeId, cause: (NodeId, Pin)) {
        let (ir, folds) = (self.ir, &self.nest.folds);
        if self.is_inside(instruction) {
            return;
        }
        let block = folds.visible(ir.block_of(instruction));
        let mut waiting = vec![(
            block,
            if folds.is_folded(block) {
                None
            } else {
                ir.next(instruction)
            },
        )];
        while let Some((block, rest)) = waiting.pop() {
            if self.body.contains(block) {
                continue;
            }
            if !self.plan.rest.contains_key(&block) {
                waiting.extend(folds.predecessors(ir, block).map(|before| (before, None)));
            }
            self.take(block, rest, cause);
        }
    }

    /// Takes in a block up to an instruction, or all of it.
    fn take(&mut self, block: NodeId, rest: Option<NodeId>, cause: (NodeId, Pin)) {
        let ir = self.ir;
        if rest.is_some_and(|rest| self.is_inside(rest)) {
            return;
        }
        let mut next = self.plan.rest.get(&block).copied().unwrap_or_else(|| {
            self.plan.blocks.push(block);
            ir.first(block)
        });
        let mut is_past = false;
        while let Some(node) = next {
            // Destroying a value right away saves it a slot.
            let destroys_own = || {
                ir.op(node) == Op::DestroyValue
                    && ir
                        .operands(node)
                        .filter_map(|it| ir.target(it))
                        .any(|value| self.is_inside(value))
            };
            is_past |= next == rest;
            if is_past && !destroys_own() {
                break;
            }
            self.taken.insert(node);
            self.plan.taken.push((node, cause));
            self.exits
                .extend(ir.children(node).filter(|&child| ir.is(child, Kind::Edge)));
            next = ir.next(node);
        }
        self.plan.rest.insert(block, next);
    }
}

fn rule(pin: Pin) -> &'static Rule {
    match pin {
        Pin::Address => &ADDRESS_ESCAPES,
        Pin::Untyped => &UNTYPED_ESCAPES,
        Pin::Borrowed | Pin::UnknownOwnership => &OWNERSHIP,
        Pin::Local => &PINNED,
    }
}

impl Job<'_, '_> {
    /// Plans a loop's extension, and removes what blocks that where it can.
    pub(super) fn plan_extension(
        &mut self,
        body: &Body,
    ) -> Result<Result<Extension, Refusal>, Stop> {
        loop {
            let blocked = match plan(self.rw, &self.nest, body, self.values) {
                Ok(extension) => return Ok(Ok(extension)),
                Err(blocked) => blocked,
            };
            match blocked.remedy {
                Some(Remedy::Cut(cut)) => self.cut(body, cut)?,
                Some(Remedy::CopyReborrows(reborrows)) => self.copy_reborrows(&reborrows)?,
                None => return Ok(Err(blocked.refusal)),
            }
        }
    }

    /// Carries out a plan. Afterwards, slots can carry all that code after the loop uses.
    pub(super) fn extend(&mut self, body: Body, plan: Extension) -> Result<Body, Stop> {
        for block in &plan.blocks {
            if let Some(rest) = plan.rest[block] {
                self.split_block(rest);
            }
        }
        if let Some(&(_, (value, pin))) = plan.taken.first() {
            self.rw.point(Role::Header, body.header);
            self.rw.point(Role::Definition, value);
            plan.blocks
                .iter()
                .for_each(|&block| self.rw.point(Role::Plain, block));
            let names = [body.header.into(), value.into(), pin.phrase().into()].into_iter();
            let names: Vec<Arg> = names
                .chain(plan.blocks.iter().map(|&block| block.into()))
                .collect();
            let template = "No slot can carry {1}, which {2}. So the loop at {0} takes in the code up to the last use \
                            of each such value, in {3..}.";
            self.rw.step(&EXTEND, body.header, template, &names)?;
        }
        let body = body.with(self.rw, &self.nest.folds, plan.blocks);
        plan.projections
            .into_iter()
            .try_for_each(|value| self.recompute(&body, value))?;
        Ok(body)
    }

    fn recompute(&mut self, body: &Body, value: NodeId) -> Result<(), Stop> {
        let mut waiting: Vec<NodeId> = body
            .uses_outside(self.rw, &self.nest.folds, value)
            .collect();
        let (Some(&first), Some(pin)) = (waiting.first(), self.values.pin(self.rw, value)) else {
            return Ok(());
        };
        let home = self.rw.block_of(first);
        while let Some(operand) = waiting.pop() {
            let Some(base) = self.rw.target(operand) else {
                continue;
            };
            let is_stuck =
                body.contains(self.rw.block_of(base)) && self.values.pin(self.rw, base).is_some();
            let (true, Some(user)) = (is_stuck, self.rw.instruction_of(operand)) else {
                continue;
            };
            let (copy, result) = self.repeat(base, InsertPoint::Before(user))?;
            self.rw.retarget(operand, result);
            waiting.extend(self.rw.operands(copy));
        }
        self.rw.point(Role::Definition, value);
        let template = "No slot can carry {0}, which {1}. It is only a projection, so {2} computes it again after the loop.";
        self.rw.step(
            &RECOMPUTE,
            value,
            template,
            args![value, pin.phrase(), home],
        )
    }
}
