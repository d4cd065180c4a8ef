//! Exits that only lead to a trap. SIL need not clean up on the way to an `unreachable`, but it must on the way to a latch.

use super::Job;
use super::body::{Body, is_conditional, target};
use super::rules::{ABSORB_TRAP, CLEAN_UP};
use super::values::Lifetime;
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::ownership::Scope;
use crate::ir::{Arg, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop};

/// The lifetimes that the loop has begun and not ended, oldest first.
type Open = Vec<Lifetime>;

impl Job<'_, '_> {
    /// Takes in the code of each trap during which a cell or a scope of the loop is open. The clean-up then comes after
    /// the trap, where it never runs.
    pub(super) fn absorb_traps(&mut self, body: Body) -> Result<Body, Stop> {
        let exits = self.trap_exits(&body);
        if exits.is_empty() {
            return Ok(body);
        }
        let (_, at_end) = self.open_lifetimes(&body);
        let mut absorbed = Vec::new();
        for edge in exits {
            let open = at_end[&self.rw.block_of(edge)]
                .iter()
                .rfind(|it| !matches!(it, Lifetime::Owned(_)));
            let Some(open) = open else { continue };
            let Some(blocks) = self.trap_code(&body, target(self.rw, edge)) else {
                continue;
            };
            for &block in &blocks {
                if let Some(end) = self
                    .rw
                    .terminator(block)
                    .filter(|&it| self.rw.op(it) == Op::Unreachable)
                {
                    self.split_block(end);
                }
                self.rw.point(Role::Plain, block);
            }
            self.rw.point(Role::Definition, open.value());
            let names: Vec<Arg> = [body.header, open.value()]
                .iter()
                .chain(&blocks)
                .map(|&node| node.into())
                .collect();
            let template = "The program stops in {2..} while {1} is still live. The loop at {0} takes in that code, so \
                            that nothing is cleaned up before the trap.";
            self.rw.step(&ABSORB_TRAP, blocks[0], template, &names)?;
            absorbed.extend(blocks);
        }
        Ok(body.with(self.rw, &self.nest.folds, absorbed))
    }

    fn trap_exits(&self, body: &Body) -> Vec<NodeId> {
        let edges = body.exit_edges.iter().copied();
        edges
            .filter(|&edge| self.nest.is_dead_end(self.rw, target(self.rw, edge)))
            .collect()
    }

    /// The blocks that only one exit edge leads to, if the loop can take them all in as they are.
    fn trap_code(&mut self, body: &Body, first: NodeId) -> Option<Vec<NodeId>> {
        let (ir, folds) = (&**self.rw, &self.nest.folds);
        let is_bare = ir
            .instructions(first)
            .next()
            .is_some_and(|it| ir.op(it) == Op::Unreachable);
        if is_bare || ir.uses(first).nth(1).is_some() {
            return None;
        }
        // By block, how many of its predecessors are still outside.
        let (mut blocks, mut missing, mut done) = (vec![first], NodeMap::default(), 0);
        while let Some(&block) = blocks.get(done) {
            done += 1;
            for next in folds.successors(ir, block) {
                let count = missing
                    .entry(next)
                    .or_insert_with(|| folds.predecessors(ir, next).count());
                *count -= 1;
                blocks.extend((*count == 0).then_some(next));
            }
        }
        let is_plain_exit =
            |block| !self.nest.is_unfinished(block) && ir.parameters(block).next().is_none();
        let inside: NodeSet = blocks.iter().copied().collect();
        let is_inside =
            |value| body.contains(ir.block_of(value)) || inside.contains(&ir.block_of(value));
        let mut instructions = blocks.iter().flat_map(|&block| ir.instructions(block));
        let fits = missing
            .iter()
            .all(|(&block, &count)| count == 0 || is_plain_exit(block))
            && instructions.all(|it| self.values.disturbance(ir, it, is_inside).is_none());
        fits.then_some(blocks)
    }

    /// What is open at the start and at the end of each block of a loop. At a join, that is what all edges leave open.
    fn open_lifetimes(&mut self, body: &Body) -> (NodeMap<Open>, NodeMap<Open>) {
        let ir = &**self.rw;
        let (mut at_start, mut at_end): (NodeMap<Open>, NodeMap<Open>) = Default::default();
        for &block in &body.blocks {
            let mut open = at_start.entry(block).or_default().clone();
            ir.parameters(block)
                .for_each(|value| open.extend(self.values.begun_by(ir, value)));
            for instruction in ir.instructions(block) {
                for ended in self.values.ended_by(ir, instruction) {
                    open.iter()
                        .rposition(|&it| it == ended)
                        .map(|at| open.remove(at));
                }
                ir.results(instruction)
                    .for_each(|value| open.extend(self.values.begun_by(ir, value)));
            }
            for next in ir.successors(block).filter(|&next| body.contains(next)) {
                at_start
                    .entry(next)
                    .and_modify(|others| others.retain(|it| open.contains(it)))
                    .or_insert_with(|| open.clone());
            }
            at_end.insert(block, open);
        }
        (at_start, at_end)
    }

    /// Ends what is still open on each edge towards a trap that leaves the loop, or joins another path inside it.
    pub(super) fn clean_up(&mut self, body: Body) -> Result<Body, Stop> {
        if self.trap_exits(&body).is_empty() {
            return Ok(body);
        }
        let (at_start, at_end) = self.open_lifetimes(&body);
        let edges: Vec<NodeId> = body
            .blocks
            .iter()
            .flat_map(|&block| self.rw.edges(block))
            .collect();
        let mut added = Vec::new();
        for edge in edges {
            let (source, next) = (self.rw.block_of(edge), target(self.rw, edge));
            let kept = at_start.get(&next).map_or(&[][..], Vec::as_slice);
            if kept.len() == at_end[&source].len()
                || self.nest.folds.hides(next)
                || !self.nest.is_dead_end(self.rw, next)
            {
                continue;
            }
            if is_conditional(self.rw, edge) {
                added.push(self.split(edge));
            }
            let (branch, mut names) = (self.branch_of(edge), args![source, next].to_vec());
            for &lifetime in at_end[&source].iter().rev().filter(|it| !kept.contains(it)) {
                self.end(lifetime, branch);
                names.push(lifetime.value().into());
            }
            let template = "The path from {0} to {1} never returns, and so did not clean up {2..}. It must now, since it \
                            is to pass through the latch.";
            self.rw.step(&CLEAN_UP, source, template, &names)?;
        }
        Ok(body.with(self.rw, &self.nest.folds, added))
    }

    /// Ends a lifetime before an instruction.
    pub(super) fn end(&mut self, lifetime: Lifetime, branch: NodeId) {
        let definition = self.rw.instruction_of(lifetime.value());
        let op = match lifetime {
            Lifetime::Stack(_) => definition
                .and_then(|it| self.rw.freeing_op(it))
                .unwrap_or(Op::DeallocStack),
            Lifetime::Scope(_, Scope::Borrow) => Op::EndBorrow,
            Lifetime::Scope(_, Scope::Access) => Op::EndAccess,
            Lifetime::Scope(_, Scope::Coroutine) => Op::AbortApply,
            Lifetime::Owned(value) if self.values.pin(self.rw, value).is_some() => Op::DestroyValue,
            // The original leaked the value, so no deinitialiser may run.
            Lifetime::Owned(_) => Op::EndLifetime,
        };
        // The cell may still hold a value.
        if self.values.is_ossa
            && let Some(cell) = definition.filter(|&it| self.rw.op(it) == Op::AllocStack)
        {
            self.mark_dynamic(cell);
        }
        self.emit(op, "%", &[lifetime.value()], InsertPoint::Before(branch));
    }
}
