//! Memory is initialised once, before it is read, and is not both a call's result and its argument.
//!
//! This follows each part of each slot and indirect argument that is known to need destroying. Memory that meets an
//! instruction of unknown effect is not checked, so that valid code is never refused.

use super::super::node::View;
use super::super::op::Op;
use super::super::types::{Class, Convention, Types, lowered_conventions};
use super::accesses::{Access, Callees, Effect, Location, locations};
use super::history::{Event, Places, Search};
use crate::graph::{Cfg, Dominators};
use crate::ir::{NodeId, NodeMap, Store, VerifierError};

pub(super) struct Checker<'a> {
    ir: &'a Store,
    types: Option<Types>,
    callees: Callees,
}

impl<'a> Checker<'a> {
    pub fn new(ir: &'a Store) -> Checker<'a> {
        Checker {
            ir,
            types: None,
            callees: Callees::default(),
        }
    }

    pub fn faults(
        &mut self,
        function: NodeId,
        cfg: &Cfg,
        dominators: &Dominators,
    ) -> Vec<VerifierError> {
        let (ir, roots) = (self.ir, roots(self.ir, function));
        if roots.is_empty() {
            return Vec::new();
        }
        let types = self.types.get_or_insert_with(|| Types::of(ir));
        types.enter(ir, function);
        let mut needs_care = |part: &Location| {
            let ty = ir.type_of(part.address).filter(|_| part.is_leaf);
            ty.is_some_and(|ty| {
                types
                    .class(ir, ty)
                    .is_ok_and(|class| class != Class::Trivial)
            })
        };
        let places = Places::of(ir, cfg, dominators);
        let ends = cfg
            .blocks()
            .iter()
            .filter_map(|&block| ir.terminator(block));
        let returns: Vec<NodeId> = ends.filter(|&last| ir.op(last) == Op::Return).collect();
        let first_fault = |(root, convention): (NodeId, Option<Convention>)| {
            let mut parts = locations(ir, root, &mut self.callees)?;
            let access = |effect, by| Access {
                effect,
                by,
                later: None,
                address: root,
            };
            let start = if matches!(convention, None | Some(Convention::Out)) {
                Effect::Empty
            } else {
                Effect::Fill
            };
            parts[0]
                .accesses
                .push(access(start, ir.instruction_of(root).unwrap_or(root)));
            if convention == Some(Convention::Out) {
                parts[0]
                    .accesses
                    .extend(returns.iter().map(|&last| access(Effect::Read, last)));
            }
            (0..parts.len())
                .filter(|&part| needs_care(&parts[part]))
                .find_map(|leaf| {
                    let events = places.events(ir, &parts, leaf);
                    overlap(ir, &events).or_else(|| misuse(ir, &places, &events))
                })
        };
        roots.into_iter().filter_map(first_fault).collect()
    }
}

/// The slots and indirect arguments of a function, each argument with its convention.
fn roots(ir: &Store, function: NodeId) -> Vec<(NodeId, Option<Convention>)> {
    let instructions = ir
        .children(function)
        .flat_map(|block| ir.instructions(block));
    let slots = instructions
        .filter(|&slot| ir.op(slot) == Op::AllocStack && !ir.has_flag(slot, "[dynamic_lifetime]"));
    let mut roots: Vec<_> = slots
        .filter_map(|slot| Some((ir.result(slot)?, None)))
        .collect();
    let arguments: Vec<NodeId> = ir
        .first(function)
        .into_iter()
        .flat_map(|entry| ir.parameters(entry))
        .collect();
    if arguments.iter().any(|&argument| ir.is_address(argument)) {
        let conventions = lowered_conventions(ir.function_type(function)).unwrap_or_default();
        let passed = arguments
            .into_iter()
            .rev()
            .zip(conventions.into_iter().rev());
        let passed = passed.filter(|&(argument, convention)| {
            ir.is_address(argument) && convention != Convention::Unowned
        });
        roots.extend(passed.map(|(argument, convention)| (argument, Some(convention))));
    }
    roots
}

/// A call that has some memory as both its result and its argument.
fn overlap(ir: &Store, events: &[Event]) -> Option<VerifierError> {
    let mut calls = events
        .iter()
        .map(|event| event.access)
        .filter(|access| ir.op(access.by).is_call());
    let fills = calls.clone().filter(|access| access.effect == Effect::Fill);
    let results: NodeMap<NodeId> = fills.map(|access| (access.by, access.address)).collect();
    let Access { by, address, .. } =
        calls.find(|access| access.effect == Effect::Read && results.contains_key(&access.by))?;
    let result = results[&by];
    let overlaps = if result == address {
        String::new()
    } else {
        format!("overlaps {}, which ", name(ir, address))
    };
    let message = format!(
        "{} is a result of {}, and {overlaps}is also its argument",
        name(ir, result),
        place(ir, by)
    );
    Some(VerifierError {
        node: by,
        related: Some(result),
        message,
    })
}

/// The first read of memory that may be empty, or the first write to memory that may be full.
fn misuse(ir: &Store, places: &Places, events: &[Event]) -> Option<VerifierError> {
    let initialises = |event: &Event| match event.access.effect {
        Effect::Fill | Effect::FillLightly => true,
        // The compiler's own output names a filled payload a second time, though never in a loop.
        Effect::Prepare(case) => {
            !event.is_chosen
                || !case.starts_with('#')
                || places.loops.innermost(event.block).is_some()
        }
        _ => false,
    };
    let mut emptiers = Search::new(places, events, |event| match event.access.effect {
        Effect::Empty => Some(true),
        Effect::Fill | Effect::FillLightly => Some(false),
        Effect::Prepare(_) | Effect::Select(_) if !event.is_chosen => Some(false),
        _ => None,
    });
    let mut fillers = Search::new(places, events, |event| match event.access.effect {
        Effect::Fill => Some(true),
        Effect::Empty | Effect::Blur => Some(false),
        Effect::Select(_) if !event.is_chosen => Some(false),
        _ => initialises(event).then_some(false),
    });
    events
        .iter()
        .enumerate()
        .find_map(|(index, event)| match event.access {
            read @ Access {
                effect: Effect::Read,
                ..
            } => Some(empty_read(ir, read, emptiers.cause(index)?.by)),
            Access { by, address, .. } if initialises(event) => {
                let related = Some(fillers.cause(index)?.by);
                let (address, place) = (name(ir, address), place(ir, by));
                let message =
                    format!("{address} is initialised by {place} while it still holds a value");
                Some(VerifierError {
                    node: by,
                    related,
                    message,
                })
            }
            _ => None,
        })
}

fn empty_read(ir: &Store, Access { by, address, .. }: Access, cause: NodeId) -> VerifierError {
    let when = if ir.op(cause) == Op::AllocStack || ir.instruction_of(cause).is_none() {
        "before it is initialised".to_owned()
    } else {
        format!("after {} has emptied it", place(ir, cause))
    };
    let verb = if ir.op(by) == Op::Return {
        "handed back"
    } else {
        "read"
    };
    let message = format!(
        "{} is {verb} by {} {when}",
        name(ir, address),
        place(ir, by)
    );
    VerifierError {
        node: by,
        related: Some(cause),
        message,
    }
}

fn name(ir: &Store, node: NodeId) -> &str {
    ir.str(ir.name(node))
}

fn place(ir: &Store, by: NodeId) -> String {
    format!("the {} in {}", name(ir, by), name(ir, ir.block_of(by)))
}
