//! Typed constructors, for the parser and the passes. What they make is not yet in the tree.

use super::node::{Kind, Value, View};
use super::op::Op;
use crate::ir::{Build, NodeId, Spot, Store, Sym};
use compact_str::{CompactStringExt, format_compact};
use rustc_hash::FxHashSet;

/// Makes SIL.
pub(super) trait Make: Build + Sized {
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
            self.put(operand, Spot::Last(edge));
        }
        edge
    }

    /// Any instruction. Its children are its results, and then an operand, edge or list for each `%` of the template.
    fn instruction(&mut self, op: Op, template: &str, children: impl IntoIterator<Item = NodeId>) -> NodeId {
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
    fn cond_br(&mut self, condition: impl Into<Value>, if_true: NodeId, if_false: NodeId) -> NodeId {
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
        self.instruction(Op::Builtin, &format!("\"{builtin}\"% : ${ty}"), [result, list])
    }
}

impl<B: Build> Make for B {}

/// Makes names that one function does not have yet, in the style of those that it has.
pub(super) struct Names {
    taken: FxHashSet<Sym>,
    next_value: u64,
    next_block: u64,
    /// Whether a person named the values, and the blocks.
    spells: (bool, bool),
}

impl Names {
    pub(super) fn of(ir: &Store, function: NodeId) -> Names {
        let mut names = Names { taken: FxHashSet::default(), next_value: 0, next_block: 0, spells: (false, false) };
        let mut taken = Vec::new();
        for block in ir.children(function) {
            let binders = ir.parameters(block).chain(ir.instructions(block).flat_map(|inst| ir.results(inst)));
            for (node, stem) in binders.map(|binder| (binder, "%")).chain([(block, "bb")]) {
                let (next, spells) = match stem {
                    "%" => (&mut names.next_value, &mut names.spells.0),
                    _ => (&mut names.next_block, &mut names.spells.1),
                };
                match ir.str(ir.text(node)).strip_prefix(stem).map(str::parse::<u32>) {
                    Some(Ok(number)) => *next = (u64::from(number) + 1).max(*next),
                    _ => *spells |= ir.text(node) != Sym::EMPTY,
                }
                taken.push(ir.text(node));
            }
        }
        // A pass may add as many again.
        names.taken.reserve(2 * taken.len());
        names.taken.extend(taken);
        names
    }

    /// A value's name: `%` and the hint if the function spells its values, else the next number.
    pub(super) fn value(&mut self, build: &mut impl Build, hint: &str) -> Sym {
        let is_whole = self.spells.0 && !hint.is_empty();
        match hint.starts_with('%') {
            _ if !is_whole => fresh(build, &mut self.taken, &mut self.next_value, "%", false),
            true => fresh(build, &mut self.taken, &mut self.next_value, hint, true),
            false => fresh(build, &mut self.taken, &mut self.next_value, &["%", hint].concat_compact(), true),
        }
    }

    /// A block's label: the hint if the function spells its labels, else `bb` and the next number.
    pub(super) fn label(&mut self, build: &mut impl Build, hint: &str) -> Sym {
        let spells = self.spells.1 && !hint.is_empty();
        fresh(build, &mut self.taken, &mut self.next_block, if spells { hint } else { "bb" }, spells)
    }
}

fn fresh(build: &mut impl Build, taken: &mut FxHashSet<Sym>, next: &mut u64, stem: &str, is_whole: bool) -> Sym {
    let mut name = is_whole.then(|| build.intern(stem));
    loop {
        if let Some(name) = name.filter(|&name| taken.insert(name)) {
            return name;
        }
        name = Some(build.intern(&format_compact!("{stem}{next}")));
        *next += 1;
    }
}
