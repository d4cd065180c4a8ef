//! What machine instructions mean to the matcher. Opcodes differ from target to target, so it knows only LLVM's own.

use crate::dialects::words::{find_flags, group_end, is_among};
use crate::ir::{Dialect, Naming, NodeId, Operation, Semantics, Shape, Store};
use std::ops::Range;

const FLAGS: &str = "killed dead undef renamable internal debug-use nsw nuw nusw exact disjoint nneg samesign inbounds \
    nofpexcept nnan ninf nsz arcp contract afn reassoc frame-setup frame-destroy";

pub(super) struct Machine;

impl Semantics for Machine {
    fn naming(&self) -> Naming {
        Naming::Registers
    }

    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        let shape = |node| super::MACHINE.shape(ir, node);
        let names_block = |node| ir.target(node).map(shape) == Some(Shape::Block);
        match ir.str(ir.text(statement)) {
            _ if ir.parent(statement).map(shape) != Some(Shape::Block) => Operation::Declaration,
            "PHI" | "G_PHI" => Operation::Phi,
            "liveins" | "KILL" | "LIFETIME_START" | "LIFETIME_END" => Operation::Liveness,
            opcode if opcode.starts_with("DBG_") || opcode == "CFI_INSTRUCTION" => Operation::Debug,
            _ if ir.children(statement).any(names_block) => Operation::Branch,
            _ => Operation::Effect,
        }
    }

    fn flags(&self, extra: &str) -> Vec<Range<usize>> {
        // The first line ends in the function's properties, such as `NoPHIs`.
        let properties = match extra.rfind(':') {
            Some(colon) if extra.starts_with(super::OPENING) => colon,
            _ => extra.len(),
        };
        let memory = extra.find(" :: (").map(|at| at + 1..extra.len());
        let code = &extra[..memory.as_ref().map_or(extra.len(), |memory| memory.start)];
        let mut flags = find_flags(code, |word| {
            // A register's class follows a colon.
            let is_class = code[..word.start].ends_with(':');
            (is_class || word.start > properties || is_among(&code[word.clone()], FLAGS))
                .then_some(word.end)
        });
        for opening in ["(tied-def ", "(0x"] {
            let groups = code.match_indices(opening);
            flags.extend(groups.map(|(at, _)| at..group_end(code, at)));
        }
        flags.extend(memory);
        flags.sort_by_key(|flag| flag.start);
        flags
    }

    /// A virtual register keeps its number. Blocks are renumbered now and then.
    fn is_stable(&self, name: &str) -> bool {
        name.starts_with('%')
    }

    fn reference<'n>(&self, name: &'n str) -> &'n str {
        super::reference(name)
    }
}
