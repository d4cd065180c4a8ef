//! What machine instructions mean to the matcher. Opcodes differ from target to target, so it knows only LLVM's own.

use crate::dialects::words::{find_flags, group_end};
use crate::ir::{Dialect, Naming, NodeId, Operation, Semantics, Shape, Store};
use std::ops::Range;

#[rustfmt::skip]
fn is_flag(word: &str) -> bool {
    matches!(
        word,
        "killed" | "dead" | "undef" | "renamable" | "internal" | "debug-use" | "frame-setup" | "frame-destroy"
        | "nsw" | "nuw" | "nusw" | "exact" | "disjoint" | "nneg" | "samesign" | "inbounds"
        | "nofpexcept" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc"
    )
}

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
        let memory = memchr::memmem::find(extra.as_bytes(), b" :: (").map(|at| at + 1..extra.len());
        let code = &extra[..memory.as_ref().map_or(extra.len(), |memory| memory.start)];
        let mut flags = find_flags(code, |word| {
            // A register's class follows a colon.
            let is_class = code[..word.start].ends_with(':');
            (is_class || word.start > properties || is_flag(&code[word.clone()]))
                .then_some(word.end)
        });
        let groups = memchr::memchr_iter(b'(', code.as_bytes());
        let notes = groups
            .filter(|&at| code[at..].starts_with("(tied-def ") || code[at..].starts_with("(0x"));
        flags.extend(notes.map(|at| at..group_end(code, at)));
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
