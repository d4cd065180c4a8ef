//! What the rest of irstep knows about an IR.

use super::{Call, NodeId, Options, Outcome, Pass, Semantics, Store, Syntax};
use serde::{Deserialize, Serialize};
use std::fmt;

/// What a node is, in the terms that views, searches and the matcher share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A named unit of code. Functions may nest.
    Function,
    /// A basic block. Its text is its label, and branches refer to it.
    Block,
    /// An item of a sequence: a let binding or an instruction. Its binder children are what it defines.
    Statement,
    /// The definition of a name. Its text is only a name.
    Binder,
    /// A use of a binder or a block. Without a target, its text is a name from outside.
    Use,
    /// A construct that the scope tree shows under this label, such as a region or a lambda.
    Scope(&'static str),
    /// A wrapper that only holds a sequence.
    Sequence,
    /// Anything else.
    Other,
}

/// Text that is not a program of the dialect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    /// The byte at which it goes wrong.
    pub offset: usize,
    /// The cause, without a full stop.
    pub message: String,
}

/// A broken rule of well-formedness.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifierError {
    /// Where it shows.
    pub node: NodeId,
    /// The other party, such as the definition that does not dominate this use.
    pub related: Option<NodeId>,
    /// The cause, with the program's own names, without a full stop.
    pub message: String,
}

/// How much must hold of a program.
#[derive(Clone, Copy, Debug)]
pub enum Stage<'a> {
    /// It was read from a file.
    Input,
    /// This pass is under way.
    During(&'a str),
    /// This pass has ended, so its postconditions hold too.
    After(&'a str, &'a Options),
}

/// A kind of code that users can find, count and break on by name.
pub struct Search {
    /// The name that users type.
    pub name: &'static str,
    /// What it finds, in a few words.
    pub about: &'static str,
    /// Whether `stats` and reviews count its hits after each pass.
    pub is_counted: bool,
    /// Whether a node is a hit, going by itself and its neighbours. It is no tree-sitter query, since a breakpoint asks
    /// after every step, and a query would have to print and parse the code each time.
    pub is_hit: fn(&Store, NodeId) -> bool,
}

/// A view of a function that only its dialect can make.
pub struct Outline {
    /// Its heading.
    pub title: &'static str,
    /// Makes its lines for a function.
    pub lines: fn(&Store, NodeId) -> Vec<OutlineLine>,
}

/// A line of an [`Outline`], with the node that it shows.
pub type OutlineLine = (String, Option<NodeId>);

/// An IR: its syntax, and the optional parts that verify it, run it and lead back to its source.
pub trait Dialect: Syntax + Sync {
    /// The name for `--dialect`.
    fn name(&self) -> &'static str;

    /// The offset of the first line that looks like this IR, even if it has a mistake. What is above it, such as a
    /// prompt, a warning or a dump header, is not given to the parser.
    fn recognise(&self, text: &str) -> Option<usize>;

    /// Reads a program. One that is only ill-formed is accepted, and left to [`Verifier::verify`].
    fn parse(&self, text: &str) -> Result<Store, ParseError>;

    /// What a node is, in shared terms.
    fn shape(&self, ir: &Store, node: NodeId) -> Shape;

    /// The name of a node of shape [`Shape::Function`], without a sigil.
    fn function_name(&self, ir: &Store, function: NodeId) -> String {
        ir.str(ir.text(function)).to_owned()
    }

    /// Every function that has a body, in text order.
    fn functions(&self, ir: &Store) -> Vec<NodeId> {
        ir.subtree(ir.root())
            .filter(|&node| self.shape(ir, node) == Shape::Function)
            .collect()
    }

    /// Every function that has a body, with its name.
    fn named_functions(&self, ir: &Store) -> Vec<(NodeId, String)> {
        self.functions(ir)
            .into_iter()
            .map(|function| (function, self.function_name(ir, function)))
            .collect()
    }

    /// The innermost function that holds a node.
    fn function_of(&self, ir: &Store, node: NodeId) -> Option<NodeId> {
        ir.ancestors(node)
            .find(|&node| self.shape(ir, node) == Shape::Function)
    }

    /// The blocks that a block may branch to, in printed order.
    fn successors(&self, ir: &Store, block: NodeId) -> Vec<NodeId> {
        let targets = ir
            .last(block)
            .into_iter()
            .flat_map(|last| ir.subtree(last))
            .filter_map(|node| ir.target(node));
        targets
            .filter(|&target| self.shape(ir, target) == Shape::Block)
            .collect()
    }

    /// The default pipeline.
    fn passes(&self) -> &'static [&'static Pass] {
        &[]
    }

    /// What checks that a program is well-formed.
    fn verifier(&self) -> Option<&dyn Verifier> {
        None
    }

    /// What runs a program.
    fn interpreter(&self) -> Option<&dyn Interpreter> {
        None
    }

    /// What leads from code back to its source.
    fn locations(&self) -> Option<&dyn Locations> {
        None
    }

    /// What its statements mean, which makes inferred steps smaller and better named.
    fn semantics(&self) -> Option<&dyn Semantics> {
        None
    }

    /// The kinds of thing that the code under `top` refers to and that its text did not define, such as `metadata`.
    /// A comparison cannot see a change in those, and its verdict must say so.
    fn unseen(&self, _ir: &Store, _top: NodeId) -> Vec<&'static str> {
        Vec::new()
    }

    /// The tree-sitter grammar, for users' own queries. It accepts the printed text of any one child of the root.
    fn grammar(&self) -> Option<tree_sitter::Language> {
        None
    }

    /// The named structural searches.
    fn searches(&self) -> &'static [Search] {
        &[]
    }

    /// For a node with a flag that the text leaves open, the node's `extra` with the flag flipped, and what the node
    /// then means.
    fn toggle(&self, _ir: &Store, _node: NodeId) -> Option<(String, &'static str)> {
        None
    }

    /// Further views of a function, for the dominance screen.
    fn outlines(&self) -> &'static [Outline] {
        &[]
    }
}

impl dyn Dialect + '_ {
    /// What the verifier finds, if there is one.
    pub fn verifier_errors(
        &self,
        ir: &Store,
        scope: NodeId,
        stage: Stage,
    ) -> Option<Vec<VerifierError>> {
        Some(self.verifier()?.verify(ir, scope, stage))
    }
}

/// Checks that programs are well-formed.
pub trait Verifier {
    /// The errors in one function, or in the whole program if `scope` is the root.
    fn verify(&self, ir: &Store, scope: NodeId, stage: Stage) -> Vec<VerifierError>;

    /// Whether the compiler's own reader accepts ill-formed programs. Then irstep too prints one back, with a warning.
    fn reads_ill_formed(&self) -> bool {
        false
    }
}

/// Runs programs.
pub trait Interpreter {
    /// Runs the program. An error means that the call itself is wrong, such as a missing argument.
    fn eval(&self, ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String>;

    /// The runs by which to compare two versions of the program. The same program always gives the same ones.
    fn test_inputs(&self, ir: &Store) -> Vec<Call>;

    /// How a run after a rewrite breaks what the passes promise, given the conclusive run before it.
    fn mismatch(&self, before: &Outcome, after: &Outcome) -> Option<String> {
        before.difference(after)
    }
}

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    /// The file, as the compiler spelled it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if the compiler gave none.
    pub column: u32,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 {
            write!(f, ":{}", self.column)
        } else {
            Ok(())
        }
    }
}

/// Leads from code back to its source.
pub trait Locations {
    /// The inlining stack that the compiler gave this very node, innermost frame first. Most nodes have none.
    fn stack(&self, ir: &Store, node: NodeId) -> Vec<Frame>;
}
