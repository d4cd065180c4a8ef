//! IRs with one statement a line, each a small description over one reader and one printer.
//!
//! irstep knows none of their instructions. A line is kept as a template, with a hole for each name that it defines or
//! uses. A node's `extra` is the template of what the line means. Its `note` is the template of the line as printed,
//! with locations, comments and metadata numbers, and its `text` is the opcode.

pub(super) mod cut;
mod print;
mod read;

use super::{llvm, llvm::LLVM, machine::MACHINE, mir::MIR, mlir::MLIR};
use crate::ir::{Dialect, NodeId, ParseError, Semantics, Shape, Store};
use cut::Cut;

crate::kinds! {
    pub(crate) enum Kind {
        Module,
        /// Its note is its closing line.
        Function,
        /// The first line of a function, which binds the parameters.
        Header,
        /// Its templates are what follows the label. An entry without a label has no note.
        Block,
        Statement,
        /// A further line of a statement, such as a case of a switch or `} else {`.
        Continuation,
        /// A further part of a line that has very many holes. The parts are siblings, so that one can change alone.
        Overflow,
        Region,
        Binder,
        Use,
    }
}

/// What a line is.
pub(crate) enum Line<'t> {
    /// It opens the function of this name.
    Function(&'t str),
    /// It starts a block, which branches call `key` and people call `name`.
    Label {
        key: &'t str,
        name: &'t str,
        rest: &'t str,
    },
    Statement,
    /// A statement that opens a region.
    Open,
    /// It goes on with the statement above.
    Continuation,
    /// It ends a region, a block or the function, and may open a sibling region.
    Close {
        reopens: bool,
    },
    /// It belongs to the next line, and is part of what that means.
    Lead,
    /// It is shown with the next line, and means nothing.
    Aside,
    Skip,
}

/// The description of an IR.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub(super) name: &'static str,
    /// Whether a file of this IR could start with this line.
    pub(super) starts: fn(&str) -> bool,
    /// Takes off a line's indentation, and whatever else is in its margin.
    pub(super) trim: fn(&str) -> &str,
    /// What a trimmed line is, inside a function or outside.
    pub(super) classify: fn(&str, bool) -> Line<'_>,
    /// Cuts a line into text, asides and names. The flag says that it is a function's header or a label's rest.
    pub(super) cut: for<'t> fn(&mut Cut<'t>, bool),
    pub(super) opcode: fn(&str) -> &str,
    pub(super) is_type: fn(&str) -> bool,
    pub(super) comment: &'static str,
    /// What stands before a block's name where it is defined, and where it is used.
    pub(super) sigils: (&'static str, &'static str),
    /// The part of a block's name that its uses spell.
    pub(super) reference: fn(&str) -> &str,
    /// The opcode of the line that lists a block's successors, if its last line does not.
    pub(super) successors: Option<&'static str>,
    /// How deep a function's blocks are indented, and their statements.
    pub(super) indents: (i32, i32),
    /// Whether a brace ends each block.
    pub(super) braced_blocks: bool,
    /// Whether regions hold blocks and hide their names.
    pub(super) scoped: bool,
    /// Whether a name can be assigned again. Its first assignment then stands for its definition.
    pub(super) reassigns: bool,
    pub(super) semantics: Option<&'static dyn Semantics>,
}

impl Dialect for Lines {
    fn name(&self) -> &'static str {
        self.name
    }

    fn recognise(&self, text: &str) -> Option<usize> {
        text.lines()
            .find(|line| (self.starts)(line.trim_ascii_start()))
            .map(|line| offset_in(text, line))
    }

    fn parse(&self, text: &str) -> Result<Store, ParseError> {
        read::read(self, text)
    }

    fn shape(&self, ir: &Store, node: NodeId) -> Shape {
        match Kind::of(ir, node) {
            Kind::Module => Shape::Sequence,
            Kind::Function => Shape::Function,
            Kind::Block => Shape::Block,
            Kind::Header | Kind::Statement => Shape::Statement,
            Kind::Region => Shape::Scope("region"),
            Kind::Binder => Shape::Binder,
            Kind::Use => Shape::Use,
            Kind::Continuation | Kind::Overflow => Shape::Other,
        }
    }

    fn semantics(&self) -> Option<&dyn Semantics> {
        self.semantics
    }

    fn successors(&self, ir: &Store, block: NodeId) -> Vec<NodeId> {
        let line = match self.successors {
            Some(opcode) => ir
                .children(block)
                .take(2)
                .find(|&line| ir.str(ir.text(line)) == opcode),
            None => ir.last(block),
        };
        let Some(line) = line else { return Vec::new() };
        let next = |&node: &NodeId| match Kind::of(ir, node) {
            Kind::Region => ir.skipping(node, line),
            _ => ir.following(node, line),
        };
        let targets = std::iter::successors(Some(line), next).filter_map(|node| ir.target(node));
        targets
            .filter(|&target| Kind::of(ir, target) == Kind::Block)
            .collect()
    }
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
    if dialect.name() == LLVM.name {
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
pub(super) fn is_sized(word: &str, prefixes: &[&str]) -> bool {
    prefixes
        .iter()
        .any(|prefix| word.strip_prefix(prefix).is_some_and(is_number))
}

/// What follows the names that a line assigns, if it starts with one.
pub(super) fn assigned(line: &str, sigil: char) -> &str {
    let equals = line
        .starts_with(sigil)
        .then(|| memchr::memchr(b'=', line.as_bytes()))
        .flatten();
    equals.map_or(line, |at| line[at + 1..].trim_ascii_start())
}

/// The word at the start of the text.
pub(super) fn first_word(text: &str) -> &str {
    &text[..cut::word_end(text, 0)]
}

/// The IRs that irstep reads but does not rewrite.
pub static FAMILY: super::Family = super::Family {
    dialects: &[&LLVM, &MACHINE, &MLIR, &MIR],
    examples: &[crate::example!(
        "llvm-licm.log",
        "none",
        "A real LLVM log, in which LICM hoists a multiplication out of a loop"
    )],
};
