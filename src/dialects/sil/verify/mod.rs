//! What well-formed SIL is. What irstep does not know, it does not judge.
//!
//! | Check | What holds |
//! | --- | --- |
//! | `structure` | Blocks end in one terminator, edges fit their blocks, and definitions dominate uses |
//! | `operands`, `calls` | Values have the types that their definitions, users and conventions state |
//! | `stack` | Stack slots are freed last in, first out |
//! | `ownership` | Each operand has an ownership that its instruction accepts |
//! | `lifetimes` | Owned values are consumed once, and scopes are ended once, on every path |
//! | `memory` | Memory is initialised before it is read, and emptied before it is freed |
//!
//! Only `structure` holds in the middle of a pass.

mod calls;
mod lifetimes;
mod memory;
mod operands;
mod ownership;
mod stack;
mod structure;

pub(super) use memory::{Callees, Effect, effects, indirect_arguments};

use super::node::{Kind, View};
use super::ownership::Ownerships;
use super::passes::{address_lowering, sese_loops};
use super::{can_return, cfg};
use crate::graph::{Cfg, Dominators, VertexMap};
use crate::ir::{NodeId, Stage, Store, Sym, VerifierError};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::panic::resume_unwind;
use std::thread;

/// From this many functions on, a second thread is worth reading the module's types twice.
const MANY_FUNCTIONS: usize = 64;

/// A function with the analyses that several checks need.
struct Function<'a> {
    ir: &'a Store,
    node: NodeId,
    cfg: Cfg,
    dominators: Dominators,
    /// By block, whether the function can still return. Code that cannot need not clean up.
    returns: VertexMap<bool>,
}

impl Function<'_> {
    fn instructions(&self) -> impl Iterator<Item = NodeId> {
        self.cfg
            .blocks()
            .iter()
            .flat_map(|&block| self.ir.instructions(block))
    }
}

pub(super) fn verify(ir: &Store, scope: NodeId, stage: Stage) -> Vec<VerifierError> {
    let items: Vec<NodeId> = if scope == ir.root() {
        ir.children(scope).collect()
    } else {
        vec![scope]
    };
    let has_body = |&item: &NodeId| ir.is(item, Kind::Function) && ir.first(item).is_some();
    let functions: Vec<NodeId> = items.into_iter().filter(has_body).collect();
    let errors = if functions.len() < MANY_FUNCTIONS {
        function_errors(ir, &functions, stage)
    } else {
        let (first, second) = functions.split_at(functions.len() / 2);
        thread::scope(|scope| {
            let second = scope.spawn(|| function_errors(ir, second, stage));
            let first = function_errors(ir, first, stage);
            [
                first,
                second.join().unwrap_or_else(|panic| resume_unwind(panic)),
            ]
            .concat()
        })
    };
    if errors.is_empty()
        && matches!(stage, Stage::After(pass, _) if pass == address_lowering::PASS.name)
    {
        return address_lowering::Postcondition::errors(ir, &functions);
    }
    errors
}

fn function_errors(ir: &Store, functions: &[NodeId], stage: Stage) -> Vec<VerifierError> {
    let (mut errors, mut module) = (Vec::new(), None);
    for &node in functions {
        let cfg = cfg(ir, node);
        let (dominators, returns) = (Dominators::new(&cfg), can_return(ir, &cfg));
        let function = Function {
            ir,
            node,
            cfg,
            dominators,
            returns,
        };
        let mut found = structure::errors(&function);
        if found.is_empty() && !matches!(stage, Stage::During(_)) {
            found = module
                .get_or_insert_with(|| Module::of(ir))
                .errors(&function);
            if matches!(stage, Stage::After(pass, _) if pass == sese_loops::PASS.name) {
                found.extend(sese_loops::postconditions(ir, node));
            }
        }
        errors.extend(found);
    }
    errors
}

/// What is read from a module once, for all its functions.
struct Module {
    ownerships: Ownerships,
    callees: Callees,
    /// The opcode, the template and the types of each instruction that is well-typed. Most have been met before.
    well_typed: FxHashSet<SmallVec<[Sym; 8]>>,
}

impl Module {
    fn of(ir: &Store) -> Module {
        Module {
            ownerships: Ownerships::of(ir),
            callees: Callees::default(),
            well_typed: FxHashSet::default(),
        }
    }

    fn type_error(&mut self, function: &Function, instruction: NodeId) -> Option<VerifierError> {
        let (ir, typing) = (function.ir, &mut self.ownerships.typing);
        let mut key = SmallVec::from_slice(&[ir.text(instruction), ir.extra(instruction)]);
        key.extend(ir.results(instruction).map(|result| ir.note(result)));
        for operand in ir.operands(instruction) {
            let defined = ir
                .target(operand)
                .map_or(ir.text(operand), |value| ir.note(value));
            key.extend([ir.note(operand), defined]);
        }
        if self.well_typed.contains(&key) {
            return None;
        }
        let error = operands::error(ir, typing, instruction)
            .or_else(|| calls::error(function, typing, &mut self.callees, instruction));
        // A terminator also depends on its targets and on its function.
        if error.is_none() && !ir.op(instruction).is_terminator() {
            self.well_typed.insert(key);
        }
        error
    }

    fn errors(&mut self, function: &Function) -> Vec<VerifierError> {
        self.ownerships.enter(function.ir, function.node);
        let mut ill_typed = Vec::from_iter(calls::entry_error(function, &self.ownerships.typing));
        ill_typed.extend(
            function
                .instructions()
                .filter_map(|instruction| self.type_error(function, instruction)),
        );
        // The other checks match operands with conventions, which takes well-typed code.
        if !ill_typed.is_empty() {
            return ill_typed;
        }
        let mut errors = Vec::from_iter(stack::error(function));
        errors.extend(lifetimes::error(function, &mut self.ownerships));
        if function.ir.is_ossa(function.node) {
            errors.extend(memory::errors(
                function,
                &mut self.ownerships.typing,
                &mut self.callees,
            ));
        }
        errors
    }
}

fn error(node: NodeId, related: impl Into<Option<NodeId>>, message: String) -> VerifierError {
    VerifierError {
        node,
        related: related.into(),
        message,
    }
}

fn name(ir: &Store, node: NodeId) -> &str {
    match ir.name(node) {
        _ if ir.is(node, Kind::Undef) => "undef",
        Sym::EMPTY => "the result",
        name => ir.str(name),
    }
}

/// An instruction in a message: `%x = load in bb1`, or `the store in bb1`.
fn describe(ir: &Store, instruction: NodeId) -> String {
    match ir.result(instruction) {
        Some(result) if ir.text(result) != Sym::EMPTY => {
            let [result, opcode, block] =
                [result, instruction, ir.block_of(instruction)].map(|node| name(ir, node));
            format!("{result} = {opcode} in {block}")
        }
        _ => describe_briefly(ir, instruction),
    }
}

fn describe_briefly(ir: &Store, instruction: NodeId) -> String {
    format!(
        "the {} in {}",
        name(ir, instruction),
        name(ir, ir.block_of(instruction))
    )
}

/// The instruction that holds an operand, in a message.
fn user(ir: &Store, operand: NodeId) -> String {
    describe(ir, ir.instruction_of(operand).unwrap_or(operand))
}
