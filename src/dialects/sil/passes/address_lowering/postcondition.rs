//! What holds when the pass is over: no opaque value is left, and all that is passed in memory is an address.

use crate::dialects::sil::lex;
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, Convention, Signature, Types, signature_with};
use crate::ir::{NodeId, Provenance, Store, Sym, VerifierError};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Checks the functions of one module.
#[derive(Default)]
pub(in crate::dialects::sil) struct Postcondition {
    /// The conventions of each function's type and each call's template.
    conventions: FxHashMap<Sym, Option<Rc<Signature<()>>>>,
}

/// Something that a function type passes in memory.
struct Passed {
    /// The argument or the operand, or else the function or the call whose results are meant.
    node: NodeId,
    is_address: bool,
}

impl Postcondition {
    /// What is left to lower in each function of a module.
    pub fn errors(ir: &Store, functions: &[NodeId]) -> Vec<VerifierError> {
        let (mut this, mut types) = (Postcondition::default(), Types::of(ir));
        types.learn(ir);
        // A module that the pass skipped never had opaque values. A type that is passed in memory may yet be loadable there.
        let is_new = |node| ir.origin(node) == Provenance::Made;
        let had_values = ir.subtree(ir.root()).any(is_new) || !this.is_lowered(ir);
        let error = |&function: &NodeId| {
            types.enter(ir, function);
            match this.unlowered_convention(ir, function) {
                None if had_values && ir.is_ossa(function) => {
                    opaque_value(ir, &mut types, function)
                }
                error => error,
            }
        };
        functions.iter().filter_map(error).collect()
    }

    /// The first thing in a function that the pass should have lowered.
    pub(super) fn error(
        &mut self,
        ir: &Store,
        types: &mut Types,
        function: NodeId,
    ) -> Option<VerifierError> {
        self.unlowered_convention(ir, function)
            .or_else(|| opaque_value(ir, types, function))
    }

    /// Whether a module shows that it was compiled without opaque values, or has been through the pass.
    pub(super) fn is_lowered(&mut self, ir: &Store) -> bool {
        let mut shows_it = false;
        for function in ir.functions() {
            for passed in self.passed_in_memory(ir, function) {
                if !passed.is_address {
                    return false;
                }
                shows_it = true;
            }
        }
        shows_it
    }

    pub(super) fn unlowered_convention(
        &mut self,
        ir: &Store,
        function: NodeId,
    ) -> Option<VerifierError> {
        let passed = self.passed_in_memory(ir, function);
        let node = passed.iter().find(|passed| !passed.is_address)?.node;
        let name = ir.str(ir.name(node));
        let message = match Kind::of(ir, node) {
            Kind::Function => {
                format!("{name} has no arguments for the results that it returns in memory")
            }
            Kind::Instruction => {
                format!("the {name} passes no addresses for the results that come in memory")
            }
            _ => format!("{name} is passed in memory, but is not an address"),
        };
        Some(VerifierError {
            node,
            related: None,
            message,
        })
    }

    fn passed_in_memory(&mut self, ir: &Store, function: NodeId) -> Vec<Passed> {
        let mut found = Vec::new();
        if let Some(entry) = ir.entry_block(function) {
            self.add(ir, function, ir.parameters(entry), &mut found);
        }
        for instruction in ir.blocks(function).flat_map(|block| ir.instructions(block)) {
            if ir.op(instruction).is_call() {
                self.add(ir, instruction, ir.arguments(instruction), &mut found);
            }
        }
        found
    }

    /// Matches the arguments of a function or a call with its type.
    fn add(
        &mut self,
        ir: &Store,
        node: NodeId,
        arguments: impl Iterator<Item = NodeId> + Clone,
        found: &mut Vec<Passed>,
    ) {
        let read = || match Kind::of(ir, node) {
            Kind::Function => signature_with(ir.function_type(node), "", drop),
            _ => signature_with(lex::callee_type(ir.template(node))?, "", drop),
        };
        let Some(signature) = self.conventions.entry(ir.extra(node)).or_insert_with(read) else {
            return;
        };
        // Result addresses come first, and a closure captures the last parameters.
        let (count, parameters) = (arguments.clone().count(), &signature.parameters);
        let leading = count.saturating_sub(parameters.len());
        if signature.indirect_results() > 0 && ir.op(node) != Op::PartialApply {
            let packs = signature
                .results
                .iter()
                .filter(|it| it.convention == Convention::Inout);
            let is_address = leading > packs.count();
            found.push(Passed { node, is_address });
        }
        let parameters = &parameters[parameters.len().saturating_sub(count)..];
        for (node, parameter) in arguments.skip(leading).zip(parameters) {
            let is_address = ir.is_address(node);
            if parameter.convention.is_indirect() && (is_address || ir.type_of(node).is_some()) {
                found.push(Passed { node, is_address });
            }
        }
    }
}

fn opaque_value(ir: &Store, types: &mut Types, function: NodeId) -> Option<VerifierError> {
    let mut values = ir.blocks(function).flat_map(|block| ir.values(block));
    let (node, ty) = values.find_map(|value| {
        let ty = ir.type_of(value)?;
        let is_opaque = !ir.is_address(value) && types.class(ir, ty) == Ok(Class::AddressOnly);
        is_opaque.then_some((value, ty))
    })?;
    let (name, ty) = (ir.str(ir.name(node)), ir.str(ty));
    Some(VerifierError {
        node,
        related: None,
        message: format!("{name} is an opaque value, since ${ty} is address-only"),
    })
}
