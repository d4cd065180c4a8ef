//! Memory is initialised once before it is read, is emptied before it is freed, and is not both a call's result and its
//! argument.
//!
//! This follows each part of each slot and indirect argument. Memory that meets an instruction of unknown effect is not
//! checked, so that valid code is never refused.

mod accesses;
mod history;

pub use accesses::{Callees, Effect, effects};

use super::{Function, describe_briefly, error, name};
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Convention, lowered_conventions};
use crate::dialects::sil::typing::Typing;
use crate::graph::{Vertex, VertexMap};
use crate::ir::{NodeId, NodeMap, Store, VerifierError};
use accesses::{Access, Location, locations};
use history::{Event, Positions, Search};

/// The first error of each slot and indirect argument.
pub(super) fn errors(
    function: &Function,
    typing: &mut Typing,
    callees: &mut Callees,
) -> Vec<VerifierError> {
    let (ir, roots) = (function.ir, roots(function.ir, function.node));
    if roots.is_empty() {
        return Vec::new();
    }
    let positions = Positions::of(ir, &function.cfg, &function.dominators);
    let ends = function
        .cfg
        .blocks()
        .iter()
        .filter_map(|&block| ir.terminator(block));
    let may_leak = after_empty_case(function);
    let exits: Vec<NodeId> = ends.filter(|&last| ir.op(last).leaves_function()).collect();
    let first_error = |(root, convention): (NodeId, Option<Convention>)| {
        let mut parts = locations(ir, root, callees)?;
        let access = |effect, by| Access {
            effect,
            by,
            later: None,
            address: root,
        };
        let origin = ir.instruction_of(root).unwrap_or(root);
        let starts_empty = matches!(convention, None | Some(Convention::Out));
        parts[0].accesses.push(access(
            if starts_empty {
                Effect::Empty
            } else {
                Effect::Fill
            },
            origin,
        ));
        parts[0].accesses.extend(exits.iter().filter_map(|&exit| {
            let effect = match convention? {
                Convention::In => Effect::Abandon,
                Convention::Out if ir.op(exit) != Op::Return => Effect::Abandon,
                _ => Effect::Read,
            };
            Some(access(effect, exit))
        }));
        let mut check = |parts: &[Location]| {
            let mut leaves = (0..parts.len()).filter(|&part| parts[part].is_leaf);
            leaves.find_map(|leaf| {
                let address = parts[leaf].address;
                if !typing.is_trivial(ir, address)? {
                    let events = positions.events(ir, parts, leaf);
                    return overlap(ir, &events)
                        .or_else(|| misuse(function, &positions, &may_leak, &events));
                }
                let events = starts_empty.then(|| positions.events(ir, parts, leaf))?;
                let error = trivial_misuse(ir, &positions, events, origin)?;
                typing
                    .types
                    .has_bits(ir.str(ir.type_of(address)?).trim_start_matches('*'))
                    .then_some(error)
            })
        };
        // The value may also be lost only by way of an empty case. That is too costly to follow for all memory.
        check(&parts)?;
        let cases = function.cfg.vertices().filter(|&block| may_leak[block]);
        let blur = |block| Access {
            later: Some(function.cfg.block(block)),
            ..access(Effect::Blur, origin)
        };
        parts[0].accesses.extend(cases.map(blur));
        check(&parts)
    };
    roots.into_iter().filter_map(first_error).collect()
}

/// By block, whether every path to it takes a case of a `switch_enum` that has nothing to destroy. Some memory may hold a
/// copy of that enum, so the compiler lets any memory there be overwritten or freed.
fn after_empty_case(function: &Function) -> VertexMap<bool> {
    let Function { ir, cfg, .. } = function;
    let (mut is_after, mut waiting) = (cfg.table(true), vec![Vertex::ENTRY]);
    while let Some(block) = waiting.pop() {
        if std::mem::replace(&mut is_after[block], false) {
            let is_switch = ir
                .terminator(cfg.block(block))
                .is_some_and(|last| ir.op(last) == Op::SwitchEnum);
            let has_payload = |next| {
                ir.parameters(cfg.block(next))
                    .any(|it| !ir.ownership(it).is_empty())
            };
            waiting.extend(
                cfg.successors(block)
                    .iter()
                    .filter(|&&next| !is_switch || has_payload(next)),
            );
        }
    }
    is_after
}

/// The slots and indirect arguments of a function, each argument with its convention.
fn roots(ir: &Store, function: NodeId) -> Vec<(NodeId, Option<Convention>)> {
    let instructions = ir
        .children(function)
        .flat_map(|block| ir.instructions(block));
    let slots = instructions
        .filter(|&slot| ir.op(slot) == Op::AllocStack && !ir.has_flag(slot, "[dynamic_lifetime]"));
    let slots = slots.filter_map(|slot| Some((ir.result(slot)?, None)));
    let arguments = indirect_arguments(ir, function);
    slots
        .chain(arguments.map(|(argument, convention)| (argument, Some(convention))))
        .collect()
}

/// The addresses among a function's arguments whose conventions promise something about their memory.
pub fn indirect_arguments(
    ir: &Store,
    function: NodeId,
) -> impl Iterator<Item = (NodeId, Convention)> {
    let entry = ir.first(function).into_iter();
    let arguments: Vec<NodeId> = entry.flat_map(|entry| ir.parameters(entry)).collect();
    let has_addresses = arguments.iter().any(|&argument| ir.is_address(argument));
    let conventions = has_addresses
        .then(|| lowered_conventions(ir.function_type(function)))
        .flatten();
    let passed = arguments
        .into_iter()
        .rev()
        .zip(conventions.unwrap_or_default().into_iter().rev());
    passed.filter(|&(argument, convention)| {
        ir.is_address(argument) && convention != Convention::Unowned
    })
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
        describe_briefly(ir, by)
    );
    Some(error(by, result, message))
}

/// The first read of memory that may be empty.
fn uninitialised_read(
    ir: &Store,
    positions: &Positions,
    events: &[Event],
) -> Option<VerifierError> {
    let mut emptiers = Search::new(positions, events, |event| match event.access.effect {
        Effect::Empty => Some(true),
        Effect::Fill | Effect::FillLightly => Some(false),
        Effect::Prepare(_) | Effect::Select(_) if !event.is_chosen => Some(false),
        _ => None,
    });
    let mut reads = events
        .iter()
        .enumerate()
        .filter(|(_, event)| event.access.effect == Effect::Read);
    let (Access { by, address, .. }, cause) =
        reads.find_map(|(index, read)| Some((read.access, emptiers.cause(index)?.by)))?;
    let when = if ir.op(cause) == Op::AllocStack || ir.instruction_of(cause).is_none() {
        "before it is initialised".to_owned()
    } else {
        format!("after {} has emptied it", describe_briefly(ir, cause))
    };
    let verb = if ir.op(by).leaves_function() {
        "handed back"
    } else {
        "read"
    };
    Some(error(
        by,
        cause,
        format!(
            "{} is {verb} by {} {when}",
            name(ir, address),
            describe_briefly(ir, by)
        ),
    ))
}

/// Trivial memory stays initialised until it is freed, and may be assigned, destroyed or abandoned in any state.
fn trivial_misuse(
    ir: &Store,
    positions: &Positions,
    mut events: Vec<Event>,
    origin: NodeId,
) -> Option<VerifierError> {
    let source = |copy| ir.target(ir.operands(copy).next()?);
    events.retain(
        |Event { access, .. }| match (access.effect, ir.op(access.by)) {
            (Effect::Empty, op) => access.by == origin || op == Op::DeallocStack,
            (Effect::Read, Op::DestroyAddr | Op::Store) => false,
            (Effect::Read, Op::CopyAddr) => source(access.by) == Some(access.address),
            _ => true,
        },
    );
    uninitialised_read(ir, positions, &events)
}

/// The first read of memory that may be empty, or else the first loss of a value that memory may hold.
fn misuse(
    function: &Function,
    positions: &Positions,
    may_leak: &VertexMap<bool>,
    events: &[Event],
) -> Option<VerifierError> {
    let ir = function.ir;
    let initialises = |event: &Event| match event.access.effect {
        Effect::Fill | Effect::FillLightly => true,
        // The compiler's own output names a filled payload a second time, though never in a loop.
        Effect::Prepare(case) => {
            !event.is_chosen
                || !case.starts_with('#')
                || positions.loops.innermost(event.block).is_some()
        }
        _ => false,
    };
    let mut fillers = Search::new(positions, events, |event| match event.access.effect {
        Effect::Fill => Some(true),
        Effect::Empty | Effect::Blur => Some(false),
        Effect::Select(_) if !event.is_chosen => Some(false),
        _ => initialises(event).then_some(false),
    });
    uninitialised_read(ir, positions, events).or_else(|| {
        events.iter().enumerate().find_map(|(index, event)| {
            let Access {
                effect,
                by,
                address,
                ..
            } = event.access;
            let verb = match effect {
                _ if may_leak[event.block] => return None,
                Effect::Abandon if !function.returns[event.block] => return None,
                Effect::Abandon if ir.op(by) == Op::DeallocStack => "freed",
                Effect::Abandon => "left behind",
                _ if initialises(event) => "initialised",
                _ => return None,
            };
            let filler = fillers.cause(index)?.by;
            let message = format!(
                "{} is {verb} by {} while it still holds a value",
                name(ir, address),
                describe_briefly(ir, by)
            );
            Some(error(by, filler, message))
        })
    })
}
