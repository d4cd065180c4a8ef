//! Swift's intermediate language. A pass reads it through [`node::View`] and builds it through [`build::Make`].

mod archetypes;
pub mod build;
mod eval;
mod lex;
mod locations;
mod names;
pub mod node;
pub mod op;
mod ownership;
mod parse;
mod passes;
mod print;
mod rows;
mod semantics;
mod types;
mod typing;
mod verify;

use super::{Example, Family};
use crate::example;
use crate::graph::{Cfg, Vertex, VertexMap};
use crate::ir::{
    Call, Dialect, Interpreter, Locations, NodeId, Outcome, Outline, ParseError, Pass, Search,
    Semantics, Shape, Stage, Store, Verifier, VerifierError,
};
use archetypes::opened_by;
use node::{Kind, View};
use op::Op;
use passes::{address_lowering, sese_loops};
pub(crate) use semantics::title_in;

/// What this folder offers.
pub static FAMILY: Family = Family {
    dialects: &[&Sil],
    examples: EXAMPLES,
};

const EXAMPLES: &[Example] = &[
    example!(
        "shared-projection.sil",
        "address-lowering",
        "Two values are built inside one enum, and share its address"
    ),
    example!(
        "opened-archetype.sil",
        "address-lowering",
        "A value cannot be built in place before its type is opened"
    ),
    example!(
        "sink-to-ancestor.sil",
        "address-lowering",
        "Projections sink to the common ancestor of their users"
    ),
    example!(
        "while-break.sil",
        "sese-loops",
        "A while loop with a break gets a single exit, with no undef"
    ),
    example!(
        "repeat-sum.sil",
        "sese-loops",
        "A repeat-while loop has one iteration peeled, to avoid an undef"
    ),
    example!(
        "labelled-break.sil",
        "sese-loops",
        "A break out of two loops: an index records which exit was taken"
    ),
];

static PASSES: [&Pass; 2] = [&address_lowering::PASS, &sese_loops::PASS];

static SEARCHES: &[Search] = &[
    Search {
        name: "allocations",
        about: "Stack slots, boxes and objects",
        is_counted: true,
        is_hit: |ir, node| {
            use Op::*;
            matches!(
                ir.op(node),
                AllocStack
                    | AllocBox
                    | AllocRef
                    | AllocRefDynamic
                    | AllocExistentialBox
                    | AllocPack
            )
        },
    },
    Search {
        name: "borrows",
        about: "The starts of borrow scopes",
        is_counted: false,
        is_hit: |ir, node| {
            matches!(
                ir.op(node),
                Op::BeginBorrow | Op::LoadBorrow | Op::StoreBorrow
            )
        },
    },
    Search {
        name: "calls",
        about: "Calls, and closures that are formed",
        is_counted: false,
        is_hit: |ir, node| ir.op(node).is_call(),
    },
    Search {
        name: "copies",
        about: "Copies and moves of values and of memory",
        is_counted: false,
        is_hit: |ir, node| {
            opcode(ir, node).trim_start_matches("explicit_") == "copy_addr"
                || matches!(ir.op(node), Op::CopyValue | Op::ExplicitCopyValue)
        },
    },
    Search {
        name: "openings",
        about: "Instructions that open an archetype",
        is_counted: false,
        is_hit: |ir, node| opcode(ir, node).starts_with("open_"),
    },
    Search {
        name: "projections",
        about: "Instructions that give the address of a part of something",
        is_counted: false,
        is_hit: |ir, node| {
            let opcode = opcode(ir, node);
            matches!(
                ir.op(node),
                Op::InitExistentialAddr | Op::OpenExistentialAddr
            ) || opcode.ends_with("_element_addr")
                || opcode.ends_with("_enum_data_addr")
                || opcode.starts_with("project_")
        },
    },
    Search {
        name: "undefs",
        about: "Operands that have no definition",
        is_counted: true,
        is_hit: |ir, node| ir.is(node, Kind::Undef),
    },
];

/// An instruction's opcode, known or not. Other nodes have none.
fn opcode(ir: &Store, node: NodeId) -> &str {
    if ir.is(node, Kind::Instruction) {
        ir.str(ir.text(node))
    } else {
        ""
    }
}

pub(crate) struct Sil;

impl Dialect for Sil {
    fn name(&self) -> &'static str {
        "sil"
    }

    fn recognise(&self, text: &str) -> Option<usize> {
        parse::start(text)
    }

    fn parse(&self, text: &str) -> Result<Store, ParseError> {
        parse::parse(text)
    }

    fn shape(&self, ir: &Store, node: NodeId) -> Shape {
        match Kind::of(ir, node) {
            Kind::Function => Shape::Function,
            Kind::Block => Shape::Block,
            Kind::Instruction => Shape::Statement,
            Kind::Parameter | Kind::Result => Shape::Binder,
            Kind::Operand | Kind::Edge => Shape::Use,
            Kind::Module | Kind::Declaration | Kind::Prototype | Kind::Undef | Kind::List => {
                Shape::Other
            }
        }
    }

    fn functions(&self, ir: &Store) -> Vec<NodeId> {
        ir.functions().collect()
    }

    fn successors(&self, ir: &Store, block: NodeId) -> Vec<NodeId> {
        ir.successors(block).collect()
    }

    fn passes(&self) -> &'static [&'static Pass] {
        &PASSES
    }

    fn verifier(&self) -> Option<&dyn Verifier> {
        Some(self)
    }

    fn semantics(&self) -> Option<&dyn Semantics> {
        Some(self)
    }

    fn interpreter(&self) -> Option<&dyn Interpreter> {
        Some(self)
    }

    fn locations(&self) -> Option<&dyn Locations> {
        Some(self)
    }

    fn grammar(&self) -> Option<tree_sitter::Language> {
        Some(parse::language())
    }

    fn searches(&self) -> &'static [Search] {
        SEARCHES
    }

    fn outlines(&self) -> &'static [Outline] {
        &[sese_loops::REGIONS]
    }
}

impl Verifier for Sil {
    fn verify(&self, ir: &Store, scope: NodeId, stage: Stage) -> Vec<VerifierError> {
        [
            super::redefinitions(self, ir, scope),
            verify::verify(ir, scope, stage),
        ]
        .concat()
    }
}

impl Interpreter for Sil {
    fn eval(&self, ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
        eval::eval(ir, call, fuel)
    }

    fn test_inputs(&self, ir: &Store) -> Vec<Call> {
        eval::test_inputs(ir)
    }
}

/// A function's control-flow graph, with its blocks numbered in text order.
fn cfg(ir: &Store, function: NodeId) -> Cfg {
    Cfg::new(ir.children(function).collect(), |block| {
        ir.successors(block)
    })
}

/// By block, whether the function can still return, throw or unwind from there.
fn can_return(ir: &Store, cfg: &Cfg) -> VertexMap<bool> {
    let leaves = |&block: &Vertex| {
        ir.terminator(cfg.block(block))
            .is_some_and(|last| ir.op(last).leaves_function())
    };
    let (mut reaches, mut waiting) = (
        cfg.table(false),
        cfg.vertices().filter(leaves).collect::<Vec<_>>(),
    );
    while let Some(block) = waiting.pop() {
        if !std::mem::replace(&mut reaches[block], true) {
            waiting.extend(cfg.predecessors(block));
        }
    }
    reaches
}
