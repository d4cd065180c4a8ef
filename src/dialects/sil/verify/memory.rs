//! Memory is initialised once, before it is read, and is not both a call's result and its argument.
//!
//! This follows each part of each slot and indirect argument that is known to need destroying. Memory that meets an
//! instruction of unknown effect is not checked, so that valid code is never refused.

use super::super::node::View;
use super::super::op::Op;
use super::super::types::{Class, Convention, Types, lowered_conventions};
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Back,
    Ahead,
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
        let roots = roots(ir, function);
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
            faults.extend(leaves.find_map(|leaf| {
                let events = function.events(&parts, leaf);
                function.overlap(&events).or_else(|| function.misuse(&events))
            }));
        }
        faults
    }
}

/// The slots and indirect arguments of a function, each argument with its convention.
fn roots(ir: &Store, function: NodeId) -> Vec<(NodeId, Option<Convention>)> {
    let instructions = ir.children(function).flat_map(|block| ir.instructions(block));
    let slots = instructions.filter(|&slot| ir.op(slot) == Op::AllocStack && !ir.has_flag(slot, "[dynamic_lifetime]"));
    let mut roots: Vec<_> = slots.filter_map(|slot| Some((ir.result(slot)?, None))).collect();
    let arguments: Vec<NodeId> = ir.first(function).into_iter().flat_map(|entry| ir.parameters(entry)).collect();
    if arguments.iter().any(|&argument| ir.is_address(argument)) {
        let conventions = lowered_conventions(ir.function_type(function)).unwrap_or_default();
        let passed = arguments.into_iter().rev().zip(conventions.into_iter().rev());
        let passed =
            passed.filter(|&(argument, convention)| ir.is_address(argument) && convention != Convention::Unowned);
        roots.extend(passed.map(|(argument, convention)| (argument, Some(convention))));
    }
    roots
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

    fn name(&self, node: NodeId) -> &str {
        self.ir.str(self.ir.name(node))
    }

    fn place(&self, by: NodeId) -> String {
        format!("the {} in {}", self.name(by), self.name(self.ir.block_of(by)))
    }

    /// A call that has some memory as both its result and its argument.
    fn overlap(&self, events: &[Event]) -> Option<Fault> {
        let mut calls = events.iter().map(|event| event.access).filter(|access| self.ir.op(access.by).is_call());
        let fills = calls.clone().filter(|access| access.effect == Effect::Fill);
        let results: NodeMap<NodeId> = fills.map(|access| (access.by, access.address)).collect();
        let Access { by, address, .. } =
            calls.find(|access| access.effect == Effect::Read && results.contains_key(&access.by))?;
        let result = results[&by];
        let overlaps =
            if result == address { String::new() } else { format!("overlaps {}, which ", self.name(address)) };
        let message =
            format!("{} is a result of {}, and {overlaps}is also its argument", self.name(result), self.place(by));
        Some(Fault { node: by, related: Some(result), message })
    }

    /// The first read of memory that may be empty, or the first fill of memory that may be full.
    fn misuse(&self, events: &[Event]) -> Option<Fault> {
        let (mut behind, mut ahead) = Default::default();
        events.iter().enumerate().find_map(|(index, &Event { access, .. })| match access.effect {
            Effect::Read => Some(self.empty_read(access, self.search(events, index, Way::Back, &mut behind)?.by)),
            Effect::Fill => {
                let again = self.search(events, index, Way::Ahead, &mut ahead)?;
                let (address, place) = (self.name(again.address), self.place(again.by));
                let message = format!("{address} is initialised by {place} while it still holds a value");
                Some(Fault { node: again.by, related: Some(access.by), message })
            }
            _ => None,
        })
    }

    fn empty_read(&self, Access { by, address, .. }: Access, cause: NodeId) -> Fault {
        let when = if self.ir.op(cause) == Op::AllocStack || self.ir.instruction_of(cause).is_none() {
            "before it is initialised".to_owned()
        } else {
            format!("after {} has emptied it", self.place(cause))
        };
        let verb = if self.ir.op(by) == Op::Return { "handed back" } else { "read" };
        let message = format!("{} is {verb} by {} {when}", self.name(address), self.place(by));
        Fault { node: by, related: Some(cause), message }
    }

    /// From a read, looks back for a path on which the memory is empty. From a fill, looks ahead for another one.
    /// Blocks that an earlier search has been through hold nothing new.
    fn search<'e>(
        &self,
        events: &[Event<'e>],
        from: usize,
        way: Way,
        searched: &mut FxHashSet<usize>,
    ) -> Option<Access<'e>> {
        let ahead = way == Way::Ahead;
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
