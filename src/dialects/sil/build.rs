//! Typed constructors, for the parser and the passes. What they make is not yet in the tree.

use super::node::{Kind, Value, View};
use super::op::Op;
use crate::ir::{Build, InsertPoint, NodeId, Sym};

/// Makes SIL.
pub trait Make: Build + Sized {
    /// A block without parameters or instructions.
    fn block(&mut self, label: Sym) -> NodeId {
        self.make(Kind::Block, label)
    }

    /// A block's argument. `ownership` is empty, or ends in a blank: `"@owned "`.
    fn parameter(&mut self, name: Sym, ownership: &str, ty: Sym) -> NodeId {
        let parameter = self.make(Kind::Parameter, name);
        self.set_parameter_type(parameter, ownership, ty);
        parameter
    }

    /// Changes what stands after a parameter's name.
    fn set_parameter_type(&mut self, parameter: NodeId, ownership: &str, ty: Sym) {
        let extra = self.intern(&format!("{ownership}${}", self.str(ty)));
        self.set_extra(parameter, extra);
        self.set_note(parameter, ty);
    }

    /// A result for an instruction. Its type is empty if it is not known.
    fn new_result(&mut self, name: Sym, ty: Sym) -> NodeId {
        let result = self.make(Kind::Result, name);
        self.set_note(result, ty);
        result
    }

    /// An operand in a place where no style writes its type, such as a call's argument or a condition.
    fn bare(&mut self, value: impl Into<Value>) -> NodeId {
        match value.into() {
            Value::Defined(binder) => self.make_use(Kind::Operand, binder),
            Value::Undef(_) => self.make(Kind::Undef, Sym::EMPTY),
        }
    }

    /// An operand, with its type if the module writes those.
    fn typed(&mut self, value: impl Into<Value>) -> NodeId {
        match value.into() {
            Value::Defined(binder) => {
                let operand = self.make_use(Kind::Operand, binder);
                if self.writes_types() {
                    self.set_note(operand, self.note(binder));
                }
                operand
            }
            Value::Undef(ty) => self.make(Kind::Undef, ty),
        }
    }

    /// Operands in parentheses.
    fn new_list(&mut self, operands: impl IntoIterator<Item = NodeId>) -> NodeId {
        self.make_with(Kind::List, Sym::EMPTY, operands)
    }

    /// An edge that passes these values.
    fn edge(&mut self, block: NodeId, values: impl IntoIterator<Item = Value>) -> NodeId {
        let edge = self.make_use(Kind::Edge, block);
        for value in values {
            let operand = self.typed(value);
            self.put(operand, InsertPoint::Last(edge));
        }
        edge
    }

    /// Any instruction. Its children are its results, and then an operand, edge or list for each `%` of the template.
    fn instruction(
        &mut self,
        op: Op,
        template: &str,
        children: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let (opcode, template) = (self.intern(op.name()), self.intern(template));
        let instruction = self.make_with(op, opcode, children);
        self.set_extra(instruction, template);
        instruction
    }

    /// `br`
    fn br(&mut self, edge: NodeId) -> NodeId {
        self.instruction(Op::Br, "%", [edge])
    }

    /// `cond_br`
    fn cond_br(
        &mut self,
        condition: impl Into<Value>,
        if_true: NodeId,
        if_false: NodeId,
    ) -> NodeId {
        let condition = self.bare(condition);
        self.instruction(Op::CondBr, "%, %, %", [condition, if_true, if_false])
    }

    /// `integer_literal`, of a type such as `Builtin.Int32`.
    fn integer_literal(&mut self, name: Sym, ty: &str, value: i64) -> NodeId {
        let result_type = self.intern(ty);
        let result = self.new_result(name, result_type);
        self.instruction(Op::IntegerLiteral, &format!("${ty}, {value}"), [result])
    }

    /// `builtin`, whose result has type `ty`.
    fn builtin(&mut self, name: Sym, builtin: &str, values: &[Value], ty: &str) -> NodeId {
        let result_type = self.intern(ty);
        let result = self.new_result(name, result_type);
        let operands: Vec<NodeId> = values.iter().map(|&value| self.typed(value)).collect();
        let list = self.new_list(operands);
        self.instruction(
            Op::Builtin,
            &format!("\"{builtin}\"% : ${ty}"),
            [result, list],
        )
    }
}

impl<B: Build> Make for B {}
