//! What the matcher needs to know about an IR to pair its code, order edits and name them.

use super::{Dialect, NodeId, Store};
use std::ops::Range;

/// What a statement does, as far as that bears on rewrites.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// It gives a constant.
    Constant,
    /// It gives its operand another name.
    Copy,
    /// It picks one of two values.
    Select,
    /// It computes any other value from its operands alone.
    Pure,
    /// It stands at the top of a block, and its value depends on the edge that led there.
    Phi,
    /// It reserves memory on the stack.
    Slot,
    /// It reads memory, and may be left out if its value is unused.
    Load,
    /// It calls a function that has, or could have, a body.
    Call,
    /// It ends a block, or lists the block's successors.
    Branch,
    /// It runs its regions repeatedly.
    Loop,
    /// It retains, releases, borrows or destroys a value, and must stay in balance with others that do.
    Ownership,
    /// It only marks where a variable or a register is live.
    Liveness,
    /// It only informs a debugger.
    Debug,
    /// It only declares a variable, a scope or a part of the stack frame.
    Declaration,
    /// It does anything else, or nobody knows what.
    Effect,
}

impl Operation {
    /// Whether an engineer skips it when reading a diff.
    pub fn is_bookkeeping(self) -> bool {
        matches!(
            self,
            Operation::Debug | Operation::Liveness | Operation::Declaration
        )
    }

    /// Whether the statement is only there for its value.
    pub fn is_removable(self) -> bool {
        use Operation::*;
        matches!(self, Constant | Copy | Select | Pure | Phi | Load)
    }
}

/// How an IR gives values their names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// Each name is assigned once.
    Ssa,
    /// The same, and names that are numbers must ascend through a function.
    AscendingSsa,
    /// Variables are declared and then assigned any number of times.
    Variables,
    /// Statements also read and write registers that have no definition to refer to.
    Registers,
}

/// Costly code that is still there when the optimiser has finished, such as a bounds check or an allocation.
/// Compilers make no remark on these, so the reason is read from the code.
#[derive(Clone)]
pub struct Leftover {
    /// What kind of code it is, as a rule's name.
    pub kind: &'static str,
    /// The code.
    pub node: NodeId,
    /// The code that keeps it there.
    pub cause: NodeId,
    /// What the code shows about why it is needed, in whole sentences.
    pub reason: String,
}

/// Finds the [`Leftover`]s of a program, in text order.
pub type FindLeftovers = fn(&dyn Dialect, &Store) -> Vec<Leftover>;

/// The meaning of an IR's statements. Every default is the cautious answer, which gives larger steps in plainer words.
pub trait Semantics: Sync {
    /// How values are named.
    fn naming(&self) -> Naming {
        Naming::Ssa
    }

    /// What a statement does.
    fn operation(&self, _ir: &Store, _statement: NodeId) -> Operation {
        Operation::Effect
    }

    /// What a node calls, as people read it, if it is a call and the code says.
    fn callee(&self, _ir: &Store, _node: NodeId) -> Option<String> {
        None
    }

    /// A function's name as people read it, if the code gives one beside the symbol.
    fn title<'a>(&self, _ir: &'a Store, _function: NodeId) -> Option<&'a str> {
        None
    }

    /// The type of a statement's value, if the code says.
    fn result_type<'a>(&self, _ir: &'a Store, _statement: NodeId) -> Option<&'a str> {
        None
    }

    /// Whether a type is that of a SIMD vector.
    fn is_vector(&self, _type: &str) -> bool {
        false
    }

    /// Where a node's [`Store::extra`] has flags, attributes and metadata: all that only states a fact about the code.
    fn flags(&self, _extra: &str) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// Whether the compiler stores this name with its value or block, and does not count it off while it prints.
    fn is_stable(&self, _name: &str) -> bool {
        false
    }

    /// `old` with the names that `new` has for what no binder defines, such as identifiers inside types. Two runs of a
    /// compiler may choose those differently.
    fn adopt_names(&self, old: Store, _new: &Store) -> Store {
        old
    }

    /// `ir` with what a later dump shows of the types that a function uses and that `ir` does not describe, and the
    /// names of those types. There is none if the later dump adds nothing.
    fn adopt_types(
        &self,
        _ir: &Store,
        _function: NodeId,
        _later: &Store,
    ) -> Option<(Store, Vec<String>)> {
        None
    }

    /// The part of a name that its uses spell.
    fn reference<'n>(&self, name: &'n str) -> &'n str {
        name
    }

    /// What finds the costly code that a compiler has left.
    fn leftovers(&self) -> Option<FindLeftovers> {
        None
    }

    /// Whether a pass rewrites loops so that a [`Leftover`]'s reason would no longer be in the source's terms.
    fn obscures_loops(&self, _pass: &str) -> bool {
        false
    }

    /// The statement's address in the compiler's memory, if the dump gives it.
    fn address(&self, _ir: &Store, _statement: NodeId) -> Option<u64> {
        None
    }
}

impl dyn Semantics + '_ {
    /// A node's `extra` without its flags, and without the blanks and punctuation that come and go with them.
    pub(crate) fn without_flags(&self, extra: &str) -> Vec<u8> {
        let mut bytes = extra.as_bytes().to_vec();
        for flag in self.flags(extra) {
            bytes[flag].fill(b' ');
        }
        bytes.retain(|byte| !b" ,;:\n".contains(byte));
        bytes
    }
}
