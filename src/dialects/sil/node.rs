//! How SIL lies in the store, and the typed view that reads it.
//!
//! | Kind | Children | `text` | `extra` | `note` |
//! | --- | --- | --- | --- | --- |
//! | Module | items | | | the text after the last item, and any adopted classes and the style |
//! | Declaration | | its name or keyword | what it means | the text above it, and its own |
//! | Prototype, Function | blocks | its name | attributes and type | the text above it, and its header |
//! | Block | parameters, instructions | its label | | |
//! | Parameter | | its name | ownership and type | its type |
//! | Instruction | results, holes | its opcode | its template | its own spelling, and its location |
//! | Result | | its name | | its type, if known |
//! | Operand | | | | its type, if written |
//! | Undef | | its type, if written | | |
//! | Edge, List | operands | | | |
//!
//! A template is an instruction's text after the opcode, with `%` for each operand, edge and list: `[take] % to %`.
//! A type is its text without the `$`, so an address type starts with `*`.

pub use super::lex::Lexeme;

use super::lex;
use super::op::Op;
use crate::dialects::words::is_among;
use crate::ir::{NodeId, Store, Sym};
use std::iter::successors;

/// Parts the two halves of a note.
pub(super) const SEPARATOR: char = '\0';
/// The second half of the module's note if operands have no types, as since Swift 6.1.
pub(super) const UNTYPED: &str = "untyped";
/// Parts a function's attributes from its type, in its `extra`.
pub(super) const TYPE_MARK: &str = "@ : $";

/// Starts the comment in which the compiler demangles a callee. It is the last line of the instruction's note.
pub(super) const CALLEE_COMMENT: &str = "// function_ref ";

/// How the names of the builtins start that only compute.
const PURE_BUILTINS: &str = "add sub mul sdiv udiv srem urem and or xor shl ashr lshr cmp sadd ssub smul uadd usub \
    umul sext zext trunc sextOrBitCast zextOrBitCast truncOrBitCast bitcast s u fadd fsub fmul fdiv frem fneg fcmp \
    sitofp uitofp fptosi fptoui fpext fptrunc inttoptr ptrtoint select assumeNonNegative";

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The whole file.
    Module,
    /// Anything at the top level but a function.
    Declaration,
    /// A function without a body.
    Prototype,
    /// A function with a body.
    Function,
    /// A basic block.
    Block,
    /// A block's argument.
    Parameter,
    /// A value that an instruction defines.
    Result,
    /// A use of a value.
    Operand,
    /// An operand that is `undef`.
    Undef,
    /// A terminator's mention of a block, with the operands that it passes.
    Edge,
    /// Operands in parentheses.
    List,
    /// An instruction. [`View::op`] tells which.
    Instruction,
}

impl Kind {
    /// The store's kinds go on with one for each opcode.
    const ALL: [Kind; 12] = {
        use Kind::*;
        [
            Module,
            Declaration,
            Prototype,
            Function,
            Block,
            Parameter,
            Result,
            Operand,
            Undef,
            Edge,
            List,
            Instruction,
        ]
    };

    /// The kind of a node of a SIL store.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Kind {
        Kind::ALL[usize::from(ir.kind(node).min(Kind::Instruction as u16))]
    }
}

impl From<Kind> for u16 {
    #[inline]
    fn from(kind: Kind) -> u16 {
        kind as u16
    }
}

impl From<Op> for u16 {
    #[inline]
    fn from(op: Op) -> u16 {
        Kind::Instruction as u16 + op as u16
    }
}

/// What an operand stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A block's parameter or an instruction's result.
    Defined(NodeId),
    /// `undef` of this type, which is empty if the text does not say.
    Undef(Sym),
}

impl From<NodeId> for Value {
    #[inline]
    fn from(binder: NodeId) -> Value {
        Value::Defined(binder)
    }
}

/// The two halves of a node's note. The first is empty if there is only one.
pub(super) fn halves(ir: &Store, node: NodeId) -> (&str, &str) {
    let note = ir.str(ir.note(node));
    note.rsplit_once([SEPARATOR]).unwrap_or(("", note))
}

/// Reads a store as SIL. With this trait in scope, a [`Store`] and a [`Rewriter`](crate::ir::Rewriter) have its methods.
pub trait View {
    /// The store.
    fn ir(&self) -> &Store;

    /// Whether a node is of some kind.
    #[inline]
    fn is(&self, node: NodeId, kind: Kind) -> bool {
        Kind::of(self.ir(), node) == kind
    }

    /// Whether the module writes the types of operands.
    fn writes_types(&self) -> bool {
        !self
            .ir()
            .str(self.ir().note(self.ir().root()))
            .ends_with(UNTYPED)
    }

    /// The functions that have a body.
    fn functions(&self) -> impl Iterator<Item = NodeId> {
        self.ir()
            .children(self.ir().root())
            .filter(|&item| self.is(item, Kind::Function))
    }

    /// A function's type.
    fn function_type(&self, function: NodeId) -> &str {
        self.ir()
            .str(self.ir().extra(function))
            .split_once(TYPE_MARK)
            .map_or("", |(_, ty)| ty)
    }

    /// Whether a function is in ownership form.
    fn is_ossa(&self, function: NodeId) -> bool {
        self.has_attribute(function, "[ossa]")
    }

    /// Whether a function has an attribute, written with its brackets.
    fn has_attribute(&self, function: NodeId, attribute: &str) -> bool {
        let header = self.ir().str(self.ir().extra(function));
        header
            .split_once(TYPE_MARK)
            .is_some_and(|(attributes, _)| attributes.contains(attribute))
    }

    /// A function's first block. One that only lists its effects has none.
    #[inline]
    fn entry_block(&self, function: NodeId) -> Option<NodeId> {
        self.ir().first(function)
    }

    /// A function's blocks, in printed order.
    #[inline]
    fn blocks(&self, function: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.ir().children(function)
    }

    /// A block's arguments.
    #[inline]
    fn parameters(&self, block: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.ir()
            .children(block)
            .take_while(|&child| self.is(child, Kind::Parameter))
    }

    /// A block's instructions, the terminator included.
    #[inline]
    fn instructions(&self, block: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.ir()
            .children(block)
            .skip_while(|&child| self.is(child, Kind::Parameter))
    }

    /// What a block defines: its arguments, and then its instructions' results.
    #[inline]
    fn values(&self, block: NodeId) -> impl Iterator<Item = NodeId> {
        self.parameters(block).chain(
            self.instructions(block)
                .flat_map(|instruction| self.results(instruction)),
        )
    }

    /// A block's last instruction.
    #[inline]
    fn terminator(&self, block: NodeId) -> Option<NodeId> {
        self.ir()
            .last(block)
            .filter(|&last| self.is(last, Kind::Instruction))
    }

    /// The edges that leave a block, in printed order. An edge's `target` is a block, and its children are the
    /// operands that it passes. The `uses` of a block are the edges into it, newest first.
    #[inline]
    fn edges(&self, block: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let first = self
            .terminator(block)
            .and_then(|terminator| self.ir().first(terminator));
        successors(first, |&child| self.ir().next(child))
            .filter(|&child| self.is(child, Kind::Edge))
    }

    /// The blocks to which those edges go.
    #[inline]
    fn successors(&self, block: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.edges(block).filter_map(|edge| self.ir().target(edge))
    }

    /// The block that holds a node, or is it.
    #[inline]
    fn block_of(&self, node: NodeId) -> NodeId {
        self.ir()
            .ancestors(node)
            .find(|&node| self.is(node, Kind::Block))
            .expect("the node is in a block")
    }

    /// The instruction that holds a result, an operand or an edge, or is the node. A parameter has none.
    #[inline]
    fn instruction_of(&self, node: NodeId) -> Option<NodeId> {
        let above = |node| {
            if self.is(node, Kind::Instruction) {
                Some(node)
            } else {
                self.ir().parent(node)
            }
        };
        above(above(node)?).filter(|&node| self.is(node, Kind::Instruction))
    }

    /// The instructions that use a value, newest first.
    #[inline]
    fn users(&self, value: NodeId) -> impl Iterator<Item = NodeId> {
        self.ir()
            .uses(value)
            .filter_map(|operand| self.instruction_of(operand))
    }

    /// An instruction's opcode. Any other node's is unknown.
    #[inline]
    fn op(&self, instruction: NodeId) -> Op {
        Op::ALL[usize::from(
            self.ir()
                .kind(instruction)
                .saturating_sub(Kind::Instruction as u16),
        )]
    }

    /// An instruction's text after its opcode, with `%` for each operand, edge and list.
    #[inline]
    fn template(&self, instruction: NodeId) -> &str {
        self.ir().str(self.ir().extra(instruction))
    }

    /// The values that an instruction defines. One that the text does not name has an empty name.
    #[inline]
    fn results(&self, instruction: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        self.ir()
            .children(instruction)
            .take_while(|&child| self.is(child, Kind::Result))
    }

    /// An instruction's first result.
    #[inline]
    fn result(&self, instruction: NodeId) -> Option<NodeId> {
        self.results(instruction).next()
    }

    /// All operands of an instruction in printed order, with those of its lists and edges.
    #[inline]
    fn operands(&self, instruction: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        let ir = self.ir();
        let outer = move |node| {
            ir.parent(node)
                .filter(|&parent| parent != instruction)
                .and_then(|list| ir.next(list))
        };
        // A destructure may have thousands of results before its one operand.
        let only = ir.last(instruction).filter(|&last| {
            ir.prev(last)
                .is_some_and(|prev| self.is(prev, Kind::Result))
        });
        let nodes = successors(only.or(ir.first(instruction)), move |&node| {
            ir.first(node).or(ir.next(node)).or_else(|| outer(node))
        });
        nodes.filter(|&node| matches!(Kind::of(ir, node), Kind::Operand | Kind::Undef))
    }

    /// The list of a call's arguments, an aggregate's elements, or the operands of a `builtin`.
    #[inline]
    fn list(&self, instruction: NodeId) -> Option<NodeId> {
        self.ir()
            .children(instruction)
            .find(|&child| self.is(child, Kind::List))
    }

    /// The operands in an instruction's list.
    #[inline]
    fn arguments(&self, instruction: NodeId) -> impl Iterator<Item = NodeId> + Clone {
        successors(
            self.list(instruction)
                .and_then(|list| self.ir().first(list)),
            |&operand| self.ir().next(operand),
        )
    }

    /// What an operand stands for. A name that nothing defines counts as `undef`.
    #[inline]
    fn value(&self, operand: NodeId) -> Value {
        let undef = || Value::Undef(self.type_of(operand).unwrap_or_default());
        self.ir().target(operand).map_or_else(undef, Value::Defined)
    }

    /// The type of a value or an operand, if the text tells it.
    #[inline]
    fn type_of(&self, node: NodeId) -> Option<Sym> {
        let ir = self.ir();
        let own = if self.is(node, Kind::Undef) {
            ir.text(node)
        } else {
            ir.note(node)
        };
        let ty = if own == Sym::EMPTY {
            ir.note(ir.target(node)?)
        } else {
            own
        };
        (ty != Sym::EMPTY).then_some(ty)
    }

    /// Whether a value or an operand is known to be an address.
    #[inline]
    fn is_address(&self, node: NodeId) -> bool {
        let ir = self.ir();
        if let Some(ty) = self.type_of(node) {
            return ir.str(ty).starts_with('*');
        }
        // A field of a type that is not declared has no known type, but the opcode still tells this much.
        if self.is(node, Kind::Undef) {
            return false;
        }
        let definition = ir.parent(ir.target(node).unwrap_or(node));
        definition.is_some_and(|definition| match ir.str(ir.text(definition)) {
            "begin_access" | "pack_element_get" | "store_borrow" => true,
            "select_enum_addr" => false,
            opcode => opcode.ends_with("_addr") || opcode.starts_with("project_"),
        })
    }

    /// The address that another is a part of, or another name for.
    fn base_address(&self, address: NodeId) -> Option<NodeId> {
        use Op::*;
        let instruction = self.ir().parent(address)?;
        let is_derived = matches!(
            self.op(instruction),
            BeginAccess
                | CopyableToMoveOnlyWrapperAddr
                | InitEnumDataAddr
                | InitExistentialAddr
                | MarkUninitialized
                | MarkUnresolvedNonCopyableValue
                | MoveOnlyWrapperToCopyableAddr
                | OpenExistentialAddr
                | StoreBorrow
                | StructElementAddr
                | TupleElementAddr
                | TuplePackElementAddr
                | UncheckedAddrCast
                | UncheckedTakeEnumDataAddr
        );
        if is_derived {
            self.ir().target(self.ir().last(instruction)?)
        } else {
            None
        }
    }

    /// The opcode that frees what an instruction allocates on the stack, if it does.
    #[inline]
    fn freeing_op(&self, instruction: NodeId) -> Option<Op> {
        match self.op(instruction) {
            Op::AllocStack => Some(Op::DeallocStack),
            Op::AllocPack => Some(Op::DeallocPack),
            Op::AllocRef | Op::AllocRefDynamic if self.has_flag(instruction, "[stack]") => {
                Some(Op::DeallocStackRef)
            }
            _ => None,
        }
    }

    /// What an instruction frees on the stack.
    #[inline]
    fn freed(&self, instruction: NodeId) -> Option<NodeId> {
        let frees = matches!(
            self.op(instruction),
            Op::DeallocStack | Op::DeallocPack | Op::DeallocStackRef
        );
        if frees {
            self.ir().target(self.ir().last(instruction)?)
        } else {
            None
        }
    }

    /// What stands before a parameter's type, such as `@owned `.
    fn ownership(&self, parameter: NodeId) -> &str {
        self.ir()
            .str(self.ir().extra(parameter))
            .split('$')
            .next()
            .unwrap_or_default()
    }

    /// Whether an instruction has a flag, written with its brackets.
    fn has_flag(&self, instruction: NodeId, flag: &str) -> bool {
        lex::tokens(self.template(instruction)).any(|token| token == (Lexeme::Attribute, flag))
    }

    /// Whether an instruction makes a closure that lives on the stack, and so only borrows what it captures.
    fn is_stack_closure(&self, instruction: NodeId) -> bool {
        let flags = || {
            lex::segments(self.template(instruction))
                .next()
                .unwrap_or_default()
        };
        self.op(instruction) == Op::PartialApply && flags().contains("[on_stack]")
    }

    /// Whether an instruction is a `builtin` that only computes.
    fn is_pure_builtin(&self, instruction: NodeId) -> bool {
        let stem = || self.quoted(instruction)?.split('_').next();
        self.op(instruction) == Op::Builtin && stem().is_some_and(|it| is_among(it, PURE_BUILTINS))
    }

    /// The demangled name that the compiler printed above a `function_ref`.
    fn callee_comment(&self, instruction: NodeId) -> Option<&str> {
        let last = halves(self.ir(), instruction).1.lines().next_back()?;
        last.strip_prefix(CALLEE_COMMENT)
    }

    /// The name of a `builtin` or a `graph_op`, or the message of a `cond_fail`.
    fn quoted(&self, instruction: NodeId) -> Option<&str> {
        self.token(instruction, Lexeme::String)
            .map(|text| text.trim_matches('"'))
    }

    /// An instruction's first token of some sort. Its `Symbol` is a function's name with the `@`, and its `Member` a
    /// field or a case such as `#S.f`.
    fn token(&self, instruction: NodeId, sort: Lexeme) -> Option<&str> {
        lex::tokens(self.template(instruction))
            .find(|token| token.0 == sort)
            .map(|token| token.1)
    }

    /// What follows an instruction's last comma: a literal's digits, an element's index, or a field's name.
    fn selector(&self, instruction: NodeId) -> &str {
        lex::split(self.template(instruction), b',')
            .filter(|part| !part.starts_with("forwarding"))
            .last()
            .unwrap_or("")
    }
}

impl View for Store {
    #[inline]
    fn ir(&self) -> &Store {
        self
    }
}
