//! What is done when a loop cannot take in the code up to a value's last use, because of an instruction on the way.
//!
//! The loop then ends above that instruction. A stack cell that is still in use there moves out of the loop, and a
//! borrow or an access is closed and opened again. No instruction changes places with one that could observe it.

use super::Job;
use super::body::Body;
use super::nest::Nest;
use super::obstacles::{PROJECTION_CHAIN, is_projection};
use super::rules::{HOIST_CELL, REOPEN};
use super::values::{Lifetime, Values};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::{Op, Yields};
use crate::dialects::sil::ownership::{Ownership, Scope};
use crate::dialects::sil::{lex, opened_by};
use crate::ir::{Arg, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop, Store};
use std::iter::successors;

/// A point after a loop, and what frees the code below it from the values that no slot can carry.
pub(super) struct Cut {
    /// The instruction that the loop cannot take in.
    obstacle: NodeId,
    /// The first instruction below the point.
    first: NodeId,
    cells: Vec<NodeId>,
    /// The scopes and projections to be made again, each after its operands.
    repeated: Vec<NodeId>,
    /// The operands below the point that read those.
    readers: Vec<NodeId>,
}

impl Cut {
    /// `taken` are the blocks that the loop would have to take in, of which one has the obstacle.
    pub fn find(
        ir: &Store,
        nest: &Nest,
        body: &Body,
        values: &mut Values,
        taken: &[NodeId],
        obstacle: NodeId,
    ) -> Option<Cut> {
        let (folds, block) = (&nest.folds, ir.block_of(obstacle));
        let inside: NodeSet = body.blocks.iter().chain(taken).copied().collect();
        let (mut region, mut reached, mut done) = (vec![block], NodeSet::default(), 0);
        while let Some(&from) = region.get(done) {
            done += 1;
            let is_new = |&next: &NodeId| {
                inside.contains(&next) && !body.contains(next) && reached.insert(next)
            };
            region.extend(folds.successors(ir, from).filter(is_new));
        }
        if reached.contains(&block) || folds.is_folded(block) {
            return None;
        }
        let is_dominated = (region[1..].iter())
            .flat_map(|&it| folds.predecessors(ir, it))
            .all(|source| source == block || reached.contains(&source));
        let later = folds.unfolded(&region[1..]);

        // At the start of the block, the fewest scopes are open. Further down, more values are dead.
        let starts = [ir.instructions(block).next()?, obstacle];
        starts.into_iter().find_map(|first| {
            let own = successors(Some(first), |&it| ir.next(it));
            let nodes: Vec<NodeId> = own
                .chain(later.iter().flat_map(|&it| ir.children(it)))
                .collect();
            let mut finder = Finder {
                ir,
                nest,
                values: &mut *values,
                inside: &inside,
                below: nodes.iter().copied().collect(),
                seen: NodeSet::default(),
                cut: Cut {
                    obstacle,
                    first,
                    cells: Vec::new(),
                    repeated: Vec::new(),
                    readers: Vec::new(),
                },
            };
            finder.free_all(&nodes)?;
            let mut cut = finder.cut;
            // Code that other paths enter too cannot read a new value. `recompute` will see to the projections.
            if !is_dominated {
                if cut.repeated.iter().any(|&it| Scope::of(ir, it).is_some()) {
                    return None;
                }
                (cut.repeated, cut.readers) = Default::default();
            }
            (!cut.cells.is_empty() || !cut.repeated.is_empty()).then_some(cut)
        })
    }
}

struct Finder<'a> {
    ir: &'a Store,
    nest: &'a Nest,
    values: &'a mut Values,
    /// The blocks of the loop, and those that it would take in.
    inside: &'a NodeSet,
    /// The parameters and instructions below the point.
    below: NodeSet,
    seen: NodeSet,
    cut: Cut,
}

impl Finder<'_> {
    fn free_all(&mut self, nodes: &[NodeId]) -> Option<()> {
        let ir = self.ir;
        let instructions = self.inside.iter().flat_map(|&block| ir.instructions(block));
        let mut mentions = instructions
            .filter(|it| !self.below.contains(it))
            .filter_map(|it| opened_by(ir, it))
            .flat_map(|archetype| self.nest.mentions(ir, archetype));
        if mentions.any(|it| self.below.contains(it)) {
            return None;
        }
        for operand in nodes.iter().flat_map(|&node| ir.operands(node)) {
            if let Some(value) = ir.target(operand)
                && self.is_pinned_above(value)
            {
                self.free(value, PROJECTION_CHAIN)?;
                self.cut.readers.push(operand);
            }
        }
        Some(())
    }

    fn is_pinned_above(&mut self, value: NodeId) -> bool {
        let ir = self.ir;
        self.inside
            .contains(&self.nest.folds.visible(ir.block_of(value)))
            && !self
                .below
                .contains(&ir.instruction_of(value).unwrap_or(value))
            && self.values.pin(ir, value).is_some()
    }

    fn free(&mut self, value: NodeId, depth: usize) -> Option<()> {
        let ir = self.ir;
        if !self.is_pinned_above(value) || !self.seen.insert(value) {
            return Some(());
        }
        let (definition, depth) = (ir.instruction_of(value)?, depth.checked_sub(1)?);
        let op = ir.op(definition);
        let can_repeat = match op {
            _ if lex::archetypes(ir.template(definition)).next().is_some() => false,
            Op::AllocStack => {
                self.cut.cells.push(value);
                return Some(());
            }
            Op::BeginAccess | Op::BeginBorrow | Op::LoadBorrow => ir
                .users(value)
                .any(|user| Scope::is_ended_by(ir.op(user)) && self.below.contains(&user)),
            _ => {
                let is_borrowed = self.values.ownership(ir, value) == Ownership::Guaranteed;
                is_projection(ir, definition) || is_borrowed && op.yields() == Yields::Pure
            }
        };
        for base in ir.operands(definition).filter_map(|it| ir.target(it)) {
            // Only a borrow shows that an owned value is still alive. The compiler must be able to follow a variable
            // that has no value yet.
            let may_be_gone =
                op != Op::BeginBorrow && self.values.ownership(ir, base) == Ownership::Owned;
            let is_unassigned = ir
                .parent(base)
                .is_some_and(|it| ir.op(it) == Op::MarkUninitialized);
            if may_be_gone || is_unassigned && self.inside.contains(&ir.block_of(base)) {
                return None;
            }
            self.free(base, depth)?;
        }
        can_repeat.then(|| self.cut.repeated.push(value))
    }
}

impl Job<'_, '_> {
    pub(super) fn cut(&mut self, body: &Body, cut: Cut) -> Result<(), Stop> {
        let about = args![body.header, cut.obstacle, self.rw.block_of(cut.obstacle)];
        for &cell in &cut.cells {
            self.hoist(cell);
            self.rw.point(Role::Obstruction, cut.obstacle);
            let template = "{3} is still in use after the {1} in {2}, which the loop at {0} cannot take in. So the cell \
                            is now allocated once, at the function's entry, and freed at its exits.";
            self.rw.step(
                &HOIST_CELL,
                cell,
                template,
                &[&about[..], args![cell]].concat(),
            )?;
        }
        let Some(&subject) = cut.repeated.first() else {
            return Ok(());
        };
        for &value in cut.repeated.iter().rev() {
            if let Some(scope) = Scope::of(self.rw, value) {
                self.end(Lifetime::Scope(value, scope), cut.first);
            }
        }
        let (mut copies, mut readers) = (NodeMap::default(), cut.readers);
        for &value in &cut.repeated {
            let (copy, result) = self.repeat(value, InsertPoint::Before(cut.first))?;
            readers.extend(self.rw.operands(copy));
            copies.insert(value, result);
        }
        for operand in readers {
            if let Some(&copy) = self.rw.target(operand).and_then(|it| copies.get(&it)) {
                self.rw.retarget(operand, copy);
            }
        }
        for value in &cut.repeated {
            self.keep_box_alive(copies[value]);
        }
        self.rw.point(Role::Obstruction, cut.obstacle);
        let mut names: Vec<Arg> = about.to_vec();
        names.extend(cut.repeated.iter().map(|&value| Arg::from(value)));
        let template = "The loop at {0} cannot take in the {1} in {2}, and no slot can carry {3..} there. So {2} ends \
                        the loop's borrows and accesses, and makes those values again.";
        self.rw.step(&REOPEN, subject, template, &names)
    }

    /// The borrow of a box may be `[lexical]` only where the box is made. A `fix_lifetime` keeps it alive as long.
    fn keep_box_alive(&mut self, borrow: NodeId) {
        let begin = self.rw.instruction_of(borrow).expect("it is a result");
        if !self.is_box(self.rw.note(borrow)) || !self.rw.has_flag(begin, "[lexical]") {
            return;
        }
        self.set_template(begin, "%");
        let ends = self
            .rw
            .users(borrow)
            .filter(|&it| self.rw.op(it) == Op::EndBorrow);
        for end in ends.collect::<Vec<_>>() {
            self.emit(Op::FixLifetime, "%", &[borrow], InsertPoint::Before(end));
        }
    }

    fn hoist(&mut self, cell: NodeId) {
        let frees = self
            .rw
            .users(cell)
            .filter(|&user| self.rw.freed(user) == Some(cell));
        for free in frees.collect::<Vec<_>>() {
            self.rw.remove(free);
        }
        let allocation = self.rw.instruction_of(cell).expect("a cell is a result");
        let entry = self.rw.entry_block(self.function).expect("it has a loop");
        self.rw.move_to(allocation, self.start_of(entry));
        if self.values.is_ossa {
            self.mark_dynamic(allocation);
        }
        for exit in self.function_exits() {
            self.emit(Op::DeallocStack, "%", &[cell], InsertPoint::Before(exit));
        }
    }
}
