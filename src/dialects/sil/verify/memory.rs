//! Memory is initialised once, before it is read, and is not both a call's result and its argument.
//!
//! This follows each part of each slot and indirect argument that is known to need destroying. Memory that meets an
//! instruction of unknown effect is not checked, so that valid code is never refused.

use super::super::node::View;
use super::super::op::Op;
use super::super::types::{Class, Convention, Types, conventions};
use super::accesses::{Access, Callees, Effect, Location, locations};
use crate::graph::{Cfg, Dominators, Loops};
use crate::ir::{Fault, NodeId, NodeMap, Store};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;

pub(super) struct Checker<'a> {
    ir: &'a Store,
    types: Option<Types>,
    callees: Callees,
}

/// An access as one part of the memory sees it.
#[derive(Clone, Copy)]
struct Event<'a> {
    block: usize,
    position: usize,
    access: Access<'a>,
    /// For an access that names a case or a concrete type, whether the part lies in that one.
    is_chosen: bool,
}

struct Function<'a> {
    ir: &'a Store,
    cfg: &'a Cfg,
    positions: NodeMap<usize>,
    loops: OnceCell<Loops>,
}

impl<'a> Checker<'a> {
    pub fn new(ir: &'a Store) -> Checker<'a> {
        Checker { ir, types: None, callees: Callees::default() }
    }

    pub fn faults(&mut self, function: NodeId, cfg: &Cfg) -> Vec<Fault> {
        let ir = self.ir;
        let instructions = || cfg.blocks().iter().flat_map(|&block| ir.instructions(block));
        let slots =
            instructions().filter(|&slot| ir.op(slot) == Op::AllocStack && !ir.has_flag(slot, "[dynamic_lifetime]"));
        let mut roots: Vec<(NodeId, Option<Convention>)> =
            slots.filter_map(|slot| Some((ir.result(slot)?, None))).collect();
        let arguments: Vec<NodeId> = ir.parameters(cfg.block(0)).collect();
        if arguments.iter().any(|&argument| ir.is_address(argument))
            && let Some([parameters, leading, _]) = conventions(ir.function_type(function))
        {
            let passed = arguments.iter().rev().zip(leading.iter().chain(&parameters).rev());
            let passed =
                passed.filter(|&(&argument, &convention)| ir.is_address(argument) && convention != Convention::Unowned);
            roots.extend(passed.map(|(&argument, &convention)| (argument, Some(convention))));
        }
        if roots.is_empty() {
            return Vec::new();
        }

        let types = self.types.get_or_insert_with(|| Types::of(ir));
        types.enter(ir, function);
        let function = Function { ir, cfg, positions: instructions().zip(1..).collect(), loops: OnceCell::new() };
        let returns: Vec<NodeId> = instructions().filter(|&last| ir.op(last) == Op::Return).collect();
        let mut faults = Vec::new();
        for (root, convention) in roots {
            let Some(mut parts) = locations(ir, root, &mut self.callees) else { continue };
            let access = |effect, by| Access { effect, by, later: None, address: root };
            let starts_full = convention.is_some_and(|convention| convention != Convention::Out);
            parts[0].accesses.push(access(
                if starts_full { Effect::Fill } else { Effect::Empty },
                ir.instruction_of(root).unwrap_or(root),
            ));
            if convention == Some(Convention::Out) {
                parts[0].accesses.extend(returns.iter().map(|&last| access(Effect::Read, last)));
            }
            let mut needs_care = |part: &Location| {
                part.is_leaf
                    && ir
                        .type_of(part.address)
                        .is_some_and(|ty| types.class(ir, ty).is_ok_and(|class| class != Class::Trivial))
            };
            let mut leaves = (0..parts.len()).filter(|&part| needs_care(&parts[part]));
            faults.extend(leaves.find_map(|leaf| function.fault(&function.events(&parts, leaf))));
        }
        faults
    }
}

impl<'a> Function<'a> {
    /// The accesses to a part and to all that holds it, in the order of the text.
    fn events(&self, parts: &[Location<'a>], leaf: usize) -> Vec<Event<'a>> {
        let (mut events, mut inner, mut next) = (Vec::new(), "", Some(leaf));
        while let Some(part) = next.map(|part| &parts[part]) {
            for &access in &part.accesses {
                let block =
                    self.cfg.holding(self.ir, access.later.unwrap_or(access.by)).expect("it is in the function");
                let position = self.positions.get(&access.by).filter(|_| access.later.is_none()).map_or(0, |&at| at);
                let is_chosen = matches!(access.effect, Effect::Prepare(case) | Effect::Select(case) if case == inner);
                events.push(Event { block, position, access, is_chosen });
            }
            (inner, next) = (part.selector, part.parent);
        }
        events.sort_by_key(|event| (event.block, event.position, event.access.effect));
        events
    }

    fn fault(&self, events: &[Event]) -> Option<Fault> {
        let (ir, mut searched) = (self.ir, [FxHashSet::default(), FxHashSet::default()]);
        let name = |node| ir.str(ir.name(node));
        let place = |by| format!("the {} in {}", name(by), name(ir.block_of(by)));
        let fault = |access: Access, related, message| Some(Fault { node: access.by, related: Some(related), message });
        let is_call = |access: &Access| ir.op(access.by).is_call();
        let results: NodeMap<NodeId> = events
            .iter()
            .map(|event| event.access)
            .filter(|access| is_call(access) && access.effect == Effect::Fill)
            .map(|access| (access.by, access.address))
            .collect();
        if let Some(argument) = events
            .iter()
            .map(|event| event.access)
            .find(|access| access.effect == Effect::Read && results.contains_key(&access.by))
        {
            let result = results[&argument.by];
            let as_well = if result == argument.address {
                "is".to_owned()
            } else {
                format!("overlaps {}, which is", name(argument.address))
            };
            return fault(
                argument,
                result,
                format!("{} is a result of {}, and {as_well} also its argument", name(result), place(argument.by)),
            );
        }
        for (index, &Event { access, .. }) in events.iter().enumerate() {
            let (address, by) = (name(access.address), access.by);
            match access.effect {
                Effect::Read => {
                    let Some(cause) = self.search(events, index, false, &mut searched[0]) else { continue };
                    let is_start = ir.op(cause.by) == Op::AllocStack || ir.instruction_of(cause.by).is_none();
                    let when = if is_start {
                        "before it is initialised".to_owned()
                    } else {
                        format!("after {} has emptied it", place(cause.by))
                    };
                    let verb = if ir.op(by) == Op::Return { "handed back" } else { "read" };
                    return fault(access, cause.by, format!("{address} is {verb} by {} {when}", place(by)));
                }
                Effect::Fill => {
                    let Some(again) = self.search(events, index, true, &mut searched[1]) else { continue };
                    let message = format!(
                        "{} is initialised by {} while it still holds a value",
                        name(again.address),
                        place(again.by)
                    );
                    return fault(again, by, message);
                }
                _ => {}
            }
        }
        None
    }

    /// From a read, looks back for a path on which the memory is empty. From a fill, looks ahead for another one.
    /// Blocks that an earlier search has been through hold nothing new.
    fn search<'e>(
        &self,
        events: &[Event<'e>],
        from: usize,
        ahead: bool,
        searched: &mut FxHashSet<usize>,
    ) -> Option<Access<'e>> {
        let range = |block| events.partition_point(|e| e.block < block)..events.partition_point(|e| e.block <= block);
        let (block, own) = (events[from].block, range(events[from].block));
        let mut waiting = vec![(block, if ahead { from + 1..own.end } else { own.start..from })];
        while let Some((block, span)) = waiting.pop() {
            let mut verdicts =
                events[span].iter().filter_map(|event| Some((event.access, self.is_wrong(event, ahead)?)));
            match if ahead { verdicts.next() } else { verdicts.next_back() } {
                Some((access, true)) => return Some(access),
                Some((_, false)) => {}
                None => {
                    let next = if ahead { self.cfg.successors(block) } else { self.cfg.predecessors(block) };
                    waiting.extend(next.iter().filter(|&&next| searched.insert(next)).map(|&next| (next, range(next))));
                }
            }
        }
        None
    }

    /// Whether a search that meets an event has found a fault. It goes on if the event does not decide.
    fn is_wrong(&self, event: &Event, ahead: bool) -> Option<bool> {
        let is_in_loop = || {
            let loops = self.loops.get_or_init(|| Loops::new(self.cfg, &Dominators::new(self.cfg)));
            loops.innermost(event.block).is_some()
        };
        match event.access.effect {
            Effect::Read => None,
            Effect::Empty => Some(!ahead),
            Effect::Fill | Effect::FillLightly => Some(ahead),
            Effect::Blur => ahead.then_some(false),
            Effect::Select(_) => (!event.is_chosen).then_some(false),
            Effect::Prepare(_) if !ahead => (!event.is_chosen).then_some(false),
            // The compiler's own output names a filled payload a second time, though never in a loop.
            Effect::Prepare(case) if event.is_chosen && case.starts_with('#') && !is_in_loop() => None,
            Effect::Prepare(_) => Some(true),
        }
    }
}
