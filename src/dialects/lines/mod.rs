//! What LLVM IR, machine IR, MLIR, MIR and assembly share: one tree, one way to build it, and one printer.
//!
//! irstep knows next to none of their instructions. It keeps each as a *line*: a template of its text, with a hole for
//! each name that it defines or uses. A node's `note` is that template, its `extra` is what the template means, and its
//! `text` is the opcode. The meaning has no layout, comments or locations, and in the place of a reference such as `!7`
//! it has what that stands for. Whatever a dialect's reader does not single out is part of the meaning.

pub(super) mod cut;
pub(super) mod definitions;
pub(super) mod locations;
mod print;
pub(super) mod read;
pub(super) mod references;
mod scopes;
pub(super) mod template;

pub(crate) use locations::address;

use super::{asm, filecheck, llvm, machine, mir, mlir};
use crate::ir::{Dialect, Frame, Locations, NodeId, ParseError, Semantics, Shape, Store};
use definitions::Definitions;
use read::Reader;
use references::Undefined;
use template::Spacing;

crate::kinds! {
    pub(crate) enum Kind {
        /// Its note is what stands below the last line of code.
        Module,
        /// Its note is its closing line, unless that has a meaning and so is a continuation.
        Function,
        /// The first line of a function, which binds the parameters.
        Header,
        /// Its template is what follows the label. A block without a label has no note.
        Block,
        Statement,
        /// A further line of a statement, such as a case of a switch or `} else {`.
        Continuation,
        /// A further part of a line that has very many holes. The parts are siblings, so that one can change alone.
        Overflow,
        Region,
        Binder,
        Use,
        /// A use of a block that is no branch to it.
        BlockAddress,
        /// A definition of a reference that counts in itself, and not only where it is used.
        Definition,
    }
}

/// How far each kind of line is indented within what holds it.
#[derive(Clone, Copy)]
pub(super) struct Indents {
    /// A function's lines above its first block.
    pub declaration: i32,
    pub label: i32,
    pub statement: i32,
}

impl Indents {
    /// Labels at the margin, and statements by two blanks.
    pub const USUAL: Indents = Indents {
        declaration: 0,
        label: 0,
        statement: 2,
    };
}

/// The description of an IR.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub(super) name: &'static str,
    /// Whether a file of this IR could start like this. The text runs from a line's first token to the file's end.
    pub(super) starts: fn(&str) -> bool,
    pub(super) read: fn(&mut Reader) -> Result<(), ParseError>,
    /// How a reference counts that the text does not define.
    pub(super) undefined: fn(&str) -> Undefined,
    /// The inlining stack that the text of a location stands for.
    pub(super) locate: fn(&str, &Definitions) -> Vec<Frame>,
    pub(super) successors: fn(&Store, NodeId) -> Vec<NodeId>,
    /// A function's whole name, if that is more than its text.
    pub(super) path: fn(&Store, NodeId) -> Option<String>,
    pub(super) is_type: fn(&str) -> bool,
    pub(super) comment: &'static str,
    /// What stands before a block's name where it is defined, and where it is used.
    pub(super) sigils: (&'static str, &'static str),
    /// The part of a block's name that its uses spell.
    pub(super) reference: fn(&str) -> &str,
    pub(super) indents: Indents,
    /// Whether a brace ends each block.
    pub(super) braced_blocks: bool,
    /// Whether regions hide their names.
    pub(super) scoped: bool,
    pub(super) spacing: Spacing,
    pub(super) semantics: Option<&'static dyn Semantics>,
}

impl Dialect for Lines {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognise(&self, text: &str) -> Option<usize> {
        let starts = |line: &&str| {
            let code = line.trim_ascii();
            !code.is_empty() && (self.starts)(&text[offset_in(text, code)..])
        };
        text.lines().find(starts).map(|line| offset_in(text, line))
    }

    fn parse(&self, text: &str) -> Result<Store, ParseError> {
        read::read(self, text)
    }

    fn shape(&self, ir: &Store, node: NodeId) -> Shape {
        match Kind::of(ir, node) {
            Kind::Module => Shape::Sequence,
            Kind::Function => Shape::Function,
            Kind::Block => Shape::Block,
            Kind::Header | Kind::Statement | Kind::Definition => Shape::Statement,
            Kind::Region => Shape::Scope("region"),
            Kind::Binder => Shape::Binder,
            Kind::Use | Kind::BlockAddress => Shape::Use,
            Kind::Continuation | Kind::Overflow => Shape::Other,
        }
    }

    fn function_name(&self, ir: &Store, function: NodeId) -> String {
        (self.path)(ir, function).unwrap_or_else(|| ir.str(ir.text(function)).to_owned())
    }

    fn successors(&self, ir: &Store, block: NodeId) -> Vec<NodeId> {
        (self.successors)(ir, block)
    }

    fn locations(&self) -> Option<&dyn Locations> {
        Some(self)
    }

    fn semantics(&self) -> Option<&dyn Semantics> {
        self.semantics
    }

    fn unseen(&self, ir: &Store, top: NodeId) -> Vec<&'static str> {
        references::unseen(self, ir, top)
    }
}

/// The blocks that a statement names as labels, outside its regions.
pub(super) fn branch_targets(ir: &Store, statement: NodeId) -> impl Iterator<Item = NodeId> {
    let next = move |&node: &NodeId| match Kind::of(ir, node) {
        Kind::Region => ir.skipping(node, statement),
        _ => ir.following(node, statement),
    };
    std::iter::successors(Some(statement), next)
        .filter(|&node| Kind::of(ir, node) == Kind::Use)
        .filter_map(|node| ir.target(node))
        .filter(|&target| Kind::of(ir, target) == Kind::Block)
}

/// The successors of a block whose last statement names them.
pub(super) fn terminator_targets(ir: &Store, block: NodeId) -> Vec<NodeId> {
    let terminator = ir.last(block).into_iter();
    terminator
        .flat_map(|last| branch_targets(ir, last))
        .collect()
}

/// A statement's opcode.
pub(super) fn opcode(ir: &Store, statement: NodeId) -> &str {
    ir.str(ir.text(statement))
}

/// The first line of a text.
#[inline]
pub(super) fn first_line(text: &str) -> &str {
    text[..cut::line_end(text, 0)].trim_ascii_end()
}

/// Whether a dialect is one of these.
pub(crate) fn is_line_based(dialect: &dyn Dialect) -> bool {
    FAMILY
        .dialects
        .iter()
        .any(|other| other.name() == dialect.name())
}

/// The dialect in which to read a log's dumps of an IR.
pub(crate) fn for_dumps(dialect: &'static dyn Dialect) -> &'static dyn Dialect {
    if dialect.name() == llvm::LLVM.name {
        &llvm::DUMPED
    } else {
        dialect
    }
}

/// Where a slice of `text` starts in it.
pub(crate) fn offset_in(text: &str, part: &str) -> usize {
    part.as_ptr().addr() - text.as_ptr().addr()
}

/// Whether the text is one or more digits.
pub(crate) fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a word is one of these letters and a width, as in `i32`.
#[inline(always)]
pub(super) fn is_sized(word: &str, prefixes: &[&str]) -> bool {
    prefixes
        .iter()
        .any(|prefix| word.strip_prefix(prefix).is_some_and(is_number))
}

/// The word at the start of the text.
#[inline]
pub(super) fn first_word(text: &str) -> &str {
    &text[..cut::word_end(text, 0)]
}

/// The IRs that irstep reads but does not rewrite.
pub static FAMILY: super::Family = super::Family {
    dialects: &[
        &llvm::LLVM,
        &machine::MACHINE,
        &machine::YAML,
        &mlir::MLIR,
        &mir::MIR,
        &asm::ASM,
        &filecheck::FILECHECK,
        &filecheck::TEXT,
    ],
    examples: &[crate::example!(
        "llvm-licm.log",
        "none",
        "A real LLVM log, in which LICM hoists a multiplication out of a loop"
    )],
};
