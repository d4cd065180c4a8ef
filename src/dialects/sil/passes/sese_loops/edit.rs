//! The edits to blocks and edges of which the rules are made.

use super::Job;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Kind, Value, View};
use crate::ir::{Build, ChangeKind, InsertPoint, NodeId, NodeMap, Rewriter, Stop, Store, Sym};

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

    pub(super) fn add_parameter(&mut self, block: NodeId, name: Sym, ty: Sym) -> NodeId {
        let parameter = self.rw.parameter(name, "", ty);
        self.rw.put(parameter, InsertPoint::Last(block));
        parameter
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
        spot: InsertPoint,
    ) -> (NodeId, NodeId) {
        let block = self.new_block(hint);
        let mut values = Vec::new();
        for model in self.rw.parameters(target).collect::<Vec<_>>() {
            let name = self.name_after(model, "");
            values.push(self.add_parameter(block, name, self.rw.note(model)).into());
        }
        let edge = self.add_br(block, target, values);
        self.rw.insert(block, spot);
        (block, edge)
    }

    /// Puts a new block on an edge. The edge's node goes with its arguments into that block.
    pub(super) fn split(&mut self, edge: NodeId) -> NodeId {
        let (source, block) = (self.rw.block_of(edge), self.new_block("edge"));
        let stub = self.rw.edge(block, []);
        self.rw.insert(stub, InsertPoint::Before(edge));
        let br = self.rw.br(edge);
        self.rw.put(br, InsertPoint::Last(block));
        self.rw.insert(block, InsertPoint::After(source));
        self.rw.state(ChangeKind::Moved, edge);
        block
    }

    /// Inserts copies of blocks and of all that they hide, under new names. `copies` gets the copy of every node.
    pub(super) fn clone_blocks(
        &mut self,
        blocks: &[NodeId],
        mut spot: InsertPoint,
        copies: &mut NodeMap<NodeId>,
    ) -> Result<(), Stop> {
        let blocks = self.nest.folds.unfolded(blocks);
        let clones = self.rw.copy_all(&blocks, copies)?;
        self.nest.folds.fold_copies(&blocks, copies);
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
            self.rw.insert(block, spot);
            spot = InsertPoint::After(block);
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
