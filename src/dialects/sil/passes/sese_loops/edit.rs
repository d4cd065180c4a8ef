//! The edits to blocks and edges of which the rules are made.

use super::Job;
use super::body::{is_conditional, target};
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, Value, View, halves};
use crate::dialects::sil::op::Op;
use crate::ir::{Build, ChangeKind, InsertPoint, NodeId, NodeMap, Rewriter, Stop, Store, Sym};
use std::iter::successors;

impl Job<'_, '_> {
    /// An empty block that is not yet in the function.
    pub(super) fn new_block(&mut self, hint: &str) -> NodeId {
        let label = self.names.label(self.rw, hint);
        self.rw.block(label)
    }

    /// A free name for a value that is like another.
    pub(super) fn name_after(&mut self, model: NodeId, suffix: &str) -> Sym {
        let model = self.rw.text(model);
        self.names.value_after(self.rw, model, suffix)
    }

    /// Adds a parameter to a block that has no instructions yet.
    pub(super) fn add_parameter(
        &mut self,
        block: NodeId,
        name: Sym,
        ownership: &str,
        ty: Sym,
    ) -> NodeId {
        let parameter = self.rw.parameter(name, ownership, ty);
        self.rw.put(parameter, InsertPoint::Last(block));
        parameter
    }

    /// Gives a new block a parameter like each of another's.
    fn copy_parameters(&mut self, block: NodeId, from: NodeId) -> Vec<Value> {
        let models: Vec<NodeId> = self.rw.parameters(from).collect();
        let copy = |model| {
            let (name, ownership) = (
                self.name_after(model, ""),
                self.rw.ownership(model).to_owned(),
            );
            self.add_parameter(block, name, &ownership, self.rw.note(model))
                .into()
        };
        models.into_iter().map(copy).collect()
    }

    /// The point between a block's parameters and its instructions.
    pub(super) fn start_of(&self, block: NodeId) -> InsertPoint {
        InsertPoint::Before(
            self.rw
                .instructions(block)
                .next()
                .expect("a block has a terminator"),
        )
    }

    /// Inserts an instruction without a result.
    pub(super) fn emit(&mut self, op: Op, template: &str, operands: &[NodeId], point: InsertPoint) {
        self.insert_instruction(None, op, template, operands, point);
    }

    /// Inserts an instruction, and gives its result, which has a name after the hint and this type.
    pub(super) fn emit_value(
        &mut self,
        op: Op,
        template: &str,
        operands: &[NodeId],
        (hint, ty): (&str, Sym),
        point: InsertPoint,
    ) -> NodeId {
        let name = self.names.value(self.rw, hint);
        let result = self.rw.new_result(name, ty);
        self.insert_instruction(Some(result), op, template, operands, point);
        result
    }

    fn insert_instruction(
        &mut self,
        result: Option<NodeId>,
        op: Op,
        template: &str,
        operands: &[NodeId],
        point: InsertPoint,
    ) {
        let mut children = Vec::from_iter(result);
        for (index, &value) in operands.iter().enumerate() {
            // Only an instruction's last operand has its type written, and a token never has.
            let is_typed = index + 1 == operands.len() && op != Op::AbortApply;
            children.push(if is_typed {
                self.rw.typed(value)
            } else {
                self.rw.bare(value)
            });
        }
        let instruction = self.rw.instruction(op, template, children);
        self.rw.insert(instruction, point);
    }

    /// Inserts a copy of the instruction whose one result is `value`. Gives the copy and its result.
    pub(super) fn repeat(
        &mut self,
        value: NodeId,
        point: InsertPoint,
    ) -> Result<(NodeId, NodeId), Stop> {
        let definition = self.rw.instruction_of(value).expect("it is a result");
        let (copy, name) = (self.rw.copy(definition)?, self.name_after(value, ""));
        let result = self.rw.result(copy).expect("so is its copy");
        self.rw.set_text(result, name);
        self.rw.insert(copy, point);
        Ok((copy, result))
    }

    /// The instructions that return, throw or unwind.
    pub(super) fn function_exits(&self) -> Vec<NodeId> {
        let ends = self
            .rw
            .blocks(self.function)
            .filter_map(|block| self.rw.terminator(block));
        ends.filter(|&end| self.rw.op(end).leaves_function())
            .collect()
    }

    /// Changes what an instruction says after its opcode. The spelling that it had in the input goes.
    pub(super) fn set_template(&mut self, instruction: NodeId, template: &str) {
        let location = halves(self.rw, instruction).1.to_owned();
        let (template, location) = (self.rw.intern(template), self.rw.intern(&location));
        self.rw.set_extra(instruction, template);
        self.rw.set_note(instruction, location);
    }

    /// Ends a new block with a `br`, and gives its edge.
    pub(super) fn add_br(&mut self, block: NodeId, target: NodeId, values: Vec<Value>) -> NodeId {
        let edge = self.rw.edge(target, values);
        let br = self.rw.br(edge);
        self.rw.put(br, InsertPoint::Last(block));
        edge
    }

    /// Inserts a block that takes what `target` takes and hands it on. Gives the block and its edge.
    pub(super) fn forwarder(
        &mut self,
        hint: &str,
        target: NodeId,
        point: InsertPoint,
    ) -> (NodeId, NodeId) {
        let block = self.new_block(hint);
        let values = self.copy_parameters(block, target);
        let edge = self.add_br(block, target, values);
        self.rw.insert(block, point);
        (block, edge)
    }

    /// Puts a new block on an edge. The edge's node goes with its arguments into that block.
    pub(super) fn split(&mut self, edge: NodeId) -> NodeId {
        let (source, block) = (self.rw.block_of(edge), self.new_block("edge"));
        let stub = self.rw.edge(block, []);
        // What a `switch_enum` or a `try_apply` gives now arrives in the new block, which passes it on.
        if self
            .rw
            .parent(edge)
            .is_some_and(|it| !self.rw.op(it).passes_arguments())
        {
            for value in self.copy_parameters(block, target(self.rw, edge)) {
                let operand = self.rw.typed(value);
                self.rw.put(operand, InsertPoint::Last(edge));
            }
        }
        self.rw.insert(stub, InsertPoint::Before(edge));
        let br = self.rw.br(edge);
        self.rw.put(br, InsertPoint::Last(block));
        self.rw.insert(block, InsertPoint::After(source));
        self.rw.state(ChangeKind::Moved, edge);
        block
    }

    /// The `br` of an edge, before which code runs on that edge alone. The edge is split if it has none.
    pub(super) fn branch_of(&mut self, edge: NodeId) -> NodeId {
        if is_conditional(self.rw, edge) {
            self.split(edge);
        }
        self.rw
            .parent(edge)
            .expect("an edge is part of a terminator")
    }

    /// Moves an instruction and those after it into a new block, to which the old one branches.
    pub(super) fn split_block(&mut self, first: NodeId) {
        let (block, rest) = (self.rw.block_of(first), self.new_block("rest"));
        self.rw.insert(rest, InsertPoint::After(block));
        let moved: Vec<NodeId> = successors(Some(first), |&it| self.rw.next(it)).collect();
        moved
            .into_iter()
            .for_each(|instruction| self.rw.put(instruction, InsertPoint::Last(rest)));
        let edge = self.rw.edge(rest, []);
        let br = self.rw.br(edge);
        self.rw.insert(br, InsertPoint::Last(block));
    }

    /// Inserts copies of blocks and of all that they hide, under new names. `copies` gets the copy of every node.
    pub(super) fn clone_blocks(
        &mut self,
        blocks: &[NodeId],
        mut point: InsertPoint,
        copies: &mut NodeMap<NodeId>,
    ) -> Result<(), Stop> {
        let blocks = self.nest.folds.unfolded(blocks);
        let clones = self.rw.copy_all(&blocks, copies)?;
        self.nest.add_copies(self.rw, &blocks, copies);
        for block in clones {
            let hint = self.name(block).to_owned();
            let label = self.names.label(self.rw, &hint);
            self.rw.set_text(block, label);
            for value in self
                .rw
                .values(block)
                .filter(|&value| self.rw.text(value) != Sym::EMPTY)
                .collect::<Vec<_>>()
            {
                let name = self.name_after(value, "");
                self.rw.set_text(value, name);
            }
            self.rw.insert(block, point);
            point = InsertPoint::After(block);
        }
        Ok(())
    }
}

/// What an edge passes.
pub(super) fn passed(ir: &Store, edge: NodeId) -> Vec<Value> {
    ir.children(edge).map(|operand| ir.value(operand)).collect()
}

/// Makes an operand stand for another value, and gives the node that is in its place then. This is a quiet edit.
pub(super) fn substitute(rw: &mut Rewriter, operand: NodeId, value: Value) -> NodeId {
    match value {
        Value::Defined(value) => {
            rw.link(operand, value);
            operand
        }
        Value::Undef(ty) => {
            let undef = rw.make(
                Kind::Undef,
                if rw.writes_types() {
                    rw.note(operand)
                } else {
                    ty
                },
            );
            rw.put(undef, InsertPoint::Before(operand));
            rw.discard(operand);
            undef
        }
    }
}
