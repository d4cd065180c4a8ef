//! Raw SIL, in which the compiler has yet to prove that each variable is assigned before it is read.
//!
//! That proof follows the control-flow graph and no flags. It fails if the rewritten graph has a path around a
//! variable's first assignment.

use super::Job;
use super::body::Body;
use super::nest::Nest;
use super::obstacles::{Refusal, uncopyable_in};
use super::rules::{FIRST_ASSIGNMENT, FOLD_LITERAL, PEEL_ASSIGNMENT};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::ownership::lender;
use crate::ir::{InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop, Store};

/// `Bool.init(_builtinBooleanLiteral:)`
const BOOL_LITERAL: &str = "@$sSb22_builtinBooleanLiteralSbBi1__tcfC";

impl Job<'_, '_> {
    /// Removes the exit of each `while true`, as the compiler does before that proof. Says whether there was one.
    pub(super) fn fold_literals(&mut self) -> Result<bool, Stop> {
        let mut has_folded = false;
        for header in self.nest.schedule().to_vec() {
            let Some(test) = self
                .rw
                .terminator(header)
                .filter(|&test| tests_true(self.rw, test) == Some(true))
            else {
                continue;
            };
            let targets: Vec<NodeId> = self.rw.successors(header).collect();
            let edge = self.rw.edge(targets[0], []);
            let br = self.rw.br(edge);
            self.rw.replace(test, br);
            let template =
                "{0} tests the literal true, so it always goes on to {1}, and never to {2}.";
            self.rw.step(
                &FOLD_LITERAL,
                header,
                template,
                args![header, targets[0], targets[1]],
            )?;
            has_folded = true;
        }
        Ok(has_folded)
    }

    /// Copies an iteration in front of a loop, with its exits. Those must pass all that later code uses.
    pub(super) fn peel_assignment(
        &mut self,
        body: &Body,
        assignment: &Assignment,
    ) -> Result<(), Stop> {
        let (header, mut copies) = (body.header, NodeMap::default());
        let entry = self.nest.entering(self.rw, header)[0];
        self.clone_blocks(&body.blocks, InsertPoint::Before(header), &mut copies)?;
        self.rw.retarget(entry, copies[&header]);
        for edge in &body.back_edges {
            self.rw.retarget(copies[edge], header);
            self.nest.add_entering(copies[edge]);
        }
        self.rw.point(Role::Header, header);
        self.rw.point(Role::Definition, assignment.variable);
        let template = "The loop at {0} gives {1} its first value, which the compiler could not prove of a loop that \
                        tests a flag first. So the first iteration is copied out, from {2} on.";
        let names = args![header, assignment.variable, copies[&header]];
        self.rw.step(&PEEL_ASSIGNMENT, header, template, names)
    }
}

/// Whether a `cond_br` without arguments tests the literal `true`, as SILGen spells that.
fn tests_true(ir: &Store, test: NodeId) -> Option<bool> {
    let operand = |instruction, index| ir.parent(ir.target(ir.operands(instruction).nth(index)?)?);
    let call = operand(operand(test, 0)?, 0)?;
    let (callee, literal) = (operand(call, 0)?, operand(call, 1)?);
    let is_plain = ir.op(test) == Op::CondBr && ir.operands(test).count() == 1;
    Some(
        is_plain
            && ir.template(callee).starts_with(BOOL_LITERAL)
            && ir.template(literal) == "$Builtin.Int1, -1",
    )
}

/// A write to a variable that was declared without a value.
pub(super) struct Assignment {
    variable: NodeId,
    /// The fields that lead to what is written, outermost first. The compiler follows each by itself.
    path: Vec<String>,
}

impl Assignment {
    fn by(ir: &Store, instruction: NodeId) -> Option<Assignment> {
        if !matches!(ir.op(instruction), Op::Assign | Op::CopyAddr | Op::Store) {
            return None;
        }
        // A subclass's initialiser starts by storing `self`, whose fields have no values yet.
        let (source, address) = (
            ir.operands(instruction).next()?,
            ir.operands(instruction).last()?,
        );
        let is_argument = ir
            .target(source)
            .is_some_and(|it| ir.is(it, Kind::Parameter));
        Assignment::to(ir, address).filter(|it| {
            let is_derived = ir
                .parent(it.variable)
                .is_some_and(|it| ir.has_flag(it, "[derivedself]"));
            !(is_derived && is_argument && it.path.is_empty())
        })
    }

    fn to(ir: &Store, operand: NodeId) -> Option<Assignment> {
        let (mut address, mut path) = (ir.target(operand)?, Vec::new());
        loop {
            let definition = ir.instruction_of(address)?;
            match ir.op(definition) {
                Op::MarkUninitialized => {
                    path.reverse();
                    return Some(Assignment {
                        variable: address,
                        path,
                    });
                }
                Op::RefElementAddr | Op::StructElementAddr | Op::TupleElementAddr => {
                    path.push(ir.selector(definition).to_owned());
                }
                _ => {}
            }
            address = match ir.op(definition) {
                Op::LoadBorrow | Op::ProjectBox => ir.target(ir.operands(definition).next()?)?,
                _ => lender(ir, address)?,
            };
        }
    }

    /// Whether each path from the start of one block to some edges writes this too.
    fn is_certain(&self, ir: &Store, from: NodeId, edges: &[NodeId]) -> bool {
        let covers =
            |it: Assignment| it.variable == self.variable && self.path.starts_with(&it.path);
        let (mut waiting, mut seen) = (edges.to_vec(), NodeSet::default());
        while let Some(edge) = waiting.pop() {
            let block = ir.block_of(edge);
            let mut written = ir.instructions(block).filter_map(|it| match ir.op(it) {
                // A default value may be made in place. Any other address that a call gets has a value already.
                Op::Apply | Op::InjectEnumAddr => {
                    let first = ir.operands(it).find(|&it| ir.is_address(it))?;
                    Assignment::to(ir, first)
                }
                _ => Assignment::by(ir, it),
            });
            if seen.insert(block) && !written.any(covers) {
                if block == from {
                    return false;
                }
                waiting.extend(ir.uses(block));
            }
        }
        true
    }
}

/// What an instruction assigns, if that was declared before a loop, and may have no value when the loop starts.
pub(super) fn first_assignment(
    ir: &Store,
    nest: &Nest,
    header: NodeId,
    instruction: NodeId,
) -> Option<Assignment> {
    let assignment = Assignment::by(ir, instruction)?;
    let home = ir.block_of(assignment.variable);
    let (above, below) = (nest.cfg.vertex(home)?, nest.cfg.vertex(header)?);
    let is_older = above != below && nest.dominators.dominates(above, below);
    (is_older && !assignment.is_certain(ir, home, &nest.entering(ir, header))).then_some(assignment)
}

/// One of a loop's own first assignments, if it has any. After one peeled iteration, none of them may be left.
pub(super) fn assignment_to_peel(
    ir: &Store,
    nest: &Nest,
    body: &Body,
    taken_in: &[NodeId],
) -> Result<Option<Assignment>, Refusal> {
    let mut found = None;
    for instruction in body.blocks.iter().flat_map(|&it| ir.instructions(it)) {
        let Some(assignment) = first_assignment(ir, nest, body.header, instruction) else {
            continue;
        };
        let blocks = || nest.folds.unfolded(&[&body.blocks, taken_in].concat());
        let why = if !assignment.is_certain(ir, body.header, &body.back_edges) {
            "An iteration can go round without it, so peeling one would not help."
        } else if found.is_none() && uncopyable_in(ir, &blocks()).is_some() {
            "No iteration can be peeled, since the loop opens an archetype or has an undef."
        } else {
            found.get_or_insert(assignment);
            continue;
        };
        let template = "The {0} in {1} gives {2} its first value, which the compiler could no longer prove after the \
                        rewrite. {3} The output of -emit-sil has that proof behind it.";
        let names = args![
            instruction,
            ir.block_of(instruction),
            assignment.variable,
            why
        ];
        return Err(Refusal::new(&FIRST_ASSIGNMENT, template, names));
    }
    Ok(found)
}
