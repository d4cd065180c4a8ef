//! Each owned value is consumed once on every path, and each borrow, access and coroutine is ended once. Nothing uses
//! one after that.
//!
//! In valid code, the same lifetimes are open at a block however it is reached. So one depth-first walk visits each block
//! once, with the state of the first path to it, and only compares a hash of that state on the other edges. That is
//! linear, however many values live across however many blocks.

use super::super::node::View;
use super::super::ownership::{Ownership, Ownerships, Scope, Use, lender};
use super::ownership::{operand_error, parameters_error, qualifier_error, successors_error};
use super::{Function, describe, error as error_at, name, user};
use crate::graph::{Vertex, VertexMap};
use crate::ir::{NodeId, NodeMap, Store, Sym, VerifierError};
use std::cmp::Reverse;
use std::iter::successors;
use std::ops::Range;

/// An owned value, or a scope.
struct Lifetime {
    value: NodeId,
    scope: Option<Scope>,
    /// The lifetime that must enclose this one.
    outer: Option<usize>,
    /// It is false if an instruction that is not known uses the value, and so may end it.
    is_known: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Begin,
    Use,
    End,
}

#[derive(Clone, Copy)]
struct Event {
    action: Action,
    lifetime: usize,
    /// The value that begins, or else the operand.
    node: NodeId,
}

/// The first error of a function. Later ones would mostly follow from it.
pub(super) fn error(function: &Function, ownerships: &mut Ownerships) -> Option<VerifierError> {
    let mut events = Events {
        ir: function.ir,
        is_ossa: function.ir.is_ossa(function.node),
        ownerships,
        lifetimes: Vec::new(),
        own: NodeMap::default(),
        needed: NodeMap::default(),
        all: Vec::new(),
    };
    let mut spans = function.cfg.table(0..0);
    for block in function.cfg.reverse_post_order() {
        let start = events.all.len();
        if let Err(error) = events.block(function.cfg.block(block)) {
            return Some(error);
        }
        spans[block] = start..events.all.len();
    }
    // The compiler lets a use in unreachable code stand for the end of a lifetime.
    let unreachable = function
        .cfg
        .vertices()
        .filter(|&block| !function.dominators.contains(block));
    for node in unreachable.flat_map(|block| function.ir.subtree(function.cfg.block(block))) {
        if let Some(&lifetime) = function
            .ir
            .target(node)
            .and_then(|value| events.own.get(&value))
        {
            events.lifetimes[lifetime].is_known = false;
        }
    }
    let Events { lifetimes, all, .. } = events;
    if lifetimes.is_empty() {
        return None;
    }
    let walk = Walk {
        function,
        events: &all,
        spans,
        states: vec![State::default(); lifetimes.len()],
        lifetimes,
        hash: 0,
        arrivals: function.cfg.table(None),
    };
    walk.run().err()
}

/// Turns instructions into events.
struct Events<'a> {
    ir: &'a Store,
    is_ossa: bool,
    ownerships: &'a mut Ownerships,
    lifetimes: Vec<Lifetime>,
    /// The lifetime that a value begins.
    own: NodeMap<usize>,
    /// The lifetime that must be open wherever a value is used.
    needed: NodeMap<usize>,
    all: Vec<Event>,
}

impl Events<'_> {
    fn block(&mut self, block: NodeId) -> Result<(), VerifierError> {
        let ir = self.ir;
        if self.is_ossa {
            parameters_error(ir, self.ownerships, block).map_or(Ok(()), Err)?;
            successors_error(ir, self.ownerships, block).map_or(Ok(()), Err)?;
        }
        ir.parameters(block)
            .for_each(|parameter| self.define(parameter));
        let mut uses = Vec::new();
        for instruction in ir.instructions(block) {
            if self.is_ossa {
                qualifier_error(ir, self.ownerships, instruction).map_or(Ok(()), Err)?;
            }
            if self.is_ossa || Scope::is_ended_by(ir.op(instruction)) {
                self.ownerships.uses(ir, instruction, |operand, usage| {
                    uses.push((operand, usage))
                });
            }
            // A call may both read and consume a value, and a branch may pass on both a value and its borrow. So reads
            // come first, and then the ends, from the inside out.
            uses.sort_by_key(|&(operand, usage)| {
                let lifetime = || {
                    Reverse(
                        self.own
                            .get(&ir.target(operand).unwrap_or(operand))
                            .copied(),
                    )
                };
                matches!(usage, Use::Consume | Use::EndScope).then(lifetime)
            });
            uses.drain(..)
                .try_for_each(|(operand, usage)| self.operand(operand, usage))?;
            ir.results(instruction)
                .for_each(|result| self.define(result));
        }
        Ok(())
    }

    fn define(&mut self, value: NodeId) {
        let (ir, scope) = (self.ir, Scope::of(self.ir, value));
        let ownership = if self.is_ossa {
            self.ownerships.value(ir, value)
        } else {
            Ownership::Unknown
        };
        let is_lent = ownership == Ownership::Guaranteed || self.is_ossa && ir.is_address(value);
        let outer = if is_lent {
            lender(ir, value).and_then(|lender| self.needed.get(&lender).copied())
        } else {
            None
        };
        let lifetime = self.lifetimes.len();
        match scope {
            Some(Scope::Borrow) if !is_lent => return,
            Some(Scope::Borrow | Scope::Coroutine) => _ = self.needed.insert(value, lifetime),
            None if ownership == Ownership::Owned => _ = self.needed.insert(value, lifetime),
            // The compiler lets an address outlive its access, though not the object that it points into.
            Some(Scope::Access) | None => self.needed.extend(outer.map(|outer| (value, outer))),
        }
        if scope.is_some() || ownership == Ownership::Owned {
            let outer = if scope == Some(Scope::Borrow) {
                outer
            } else {
                None
            };
            self.own.insert(value, lifetime);
            self.lifetimes.push(Lifetime {
                value,
                scope,
                outer,
                is_known: true,
            });
            self.all.push(Event {
                action: Action::Begin,
                lifetime,
                node: value,
            });
        }
    }

    fn operand(&mut self, operand: NodeId, usage: Use) -> Result<(), VerifierError> {
        let ir = self.ir;
        let Some(value) = ir.target(operand) else {
            return Ok(());
        };
        if self.is_ossa {
            operand_error(ir, operand, self.ownerships.value(ir, value), usage)
                .map_or(Ok(()), Err)?;
        }
        // Whatever an instruction does with an address, it does to the memory.
        let usage = if usage != Use::EndScope && usage != Use::Mention && ir.is_address(value) {
            Use::Read
        } else {
            usage
        };
        // The end of an access still touches the object that it points into.
        if usage == Use::EndScope
            && Scope::of(ir, value) == Some(Scope::Access)
            && let Some(&lifetime) = self.needed.get(&value)
        {
            self.all.push(Event {
                action: Action::Use,
                lifetime,
                node: operand,
            });
        }
        let (action, lifetime) = match (usage, self.own.get(&value)) {
            (Use::Mention, _) | (Use::Unknown, None) => return Ok(()),
            (Use::Unknown, Some(&own)) => {
                self.lifetimes[own].is_known = false;
                return Ok(());
            }
            (Use::Consume | Use::EndScope, Some(own)) => (Action::End, Some(own)),
            _ => (Action::Use, self.needed.get(&value)),
        };
        self.all.extend(lifetime.map(|&lifetime| Event {
            action,
            lifetime,
            node: operand,
        }));
        Ok(())
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    is_open: bool,
    /// How many open lifetimes it must enclose.
    inner: usize,
    /// The operand that ended it last, and that operand's block.
    end: Option<(NodeId, Vertex)>,
}

struct Walk<'a> {
    function: &'a Function<'a>,
    lifetimes: Vec<Lifetime>,
    events: &'a [Event],
    /// By block, its events.
    spans: VertexMap<Range<usize>>,
    states: Vec<State>,
    /// The xor of a random number for each open lifetime.
    hash: u64,
    /// By block, the hash with which the walk entered it, and the block from which.
    arrivals: VertexMap<Option<(u64, Vertex)>>,
}

impl<'a> Walk<'a> {
    fn run(mut self) -> Result<(), VerifierError> {
        let Function { cfg, returns, .. } = self.function;
        let entry = Vertex::ENTRY;
        self.arrivals[entry] = Some((0, entry));
        self.enter(entry)?;
        let mut path = vec![(entry, cfg.successors(entry).iter())];
        while let Some((block, edges)) = path.last_mut() {
            let block = *block;
            let Some(&next) = edges.next() else {
                self.changes(block).for_each(|lifetime| self.flip(lifetime));
                path.pop();
                continue;
            };
            match self.arrivals[next] {
                None => {
                    self.arrivals[next] = Some((self.hash, block));
                    self.enter(next)?;
                    path.push((next, cfg.successors(next).iter()));
                }
                Some((hash, _)) if hash != self.hash && returns[next] => {
                    return Err(self.disagreement(block, next));
                }
                Some((hash, _)) if hash != self.hash => self.require_one_end(block, next)?,
                Some(_) => {}
            }
        }
        Ok(())
    }

    /// A loop that never returns may leak, but may not end in each iteration what began before it.
    fn require_one_end(&self, latch: Vertex, header: Vertex) -> Result<(), VerifierError> {
        let Function {
            ir,
            cfg,
            dominators,
            ..
        } = self.function;
        if !dominators.dominates(header, latch) {
            return Ok(());
        }
        for (index, (state, lifetime)) in self.states.iter().zip(&self.lifetimes).enumerate() {
            if let (false, Some((end, block))) = (state.is_open, state.end)
                && dominators.dominates(header, block)
                && let Some(home) = cfg.holding(ir, lifetime.value)
                && !dominators.dominates(header, home)
                && dominators.dominates(home, header)
            {
                let (what, ended) = self.words(index);
                let message = format!(
                    "{what} is {ended} by {}, and again in the next iteration",
                    user(ir, end)
                );
                return Err(error_at(end, lifetime.value, message));
            }
        }
        Ok(())
    }

    /// The lifetimes that a block begins or ends.
    fn changes(&self, block: Vertex) -> impl Iterator<Item = usize> + use<'a> {
        let events = self.events[self.spans[block].clone()].iter();
        events
            .filter(|event| event.action != Action::Use)
            .map(|event| event.lifetime)
    }

    fn flip(&mut self, lifetime: usize) {
        if !self.lifetimes[lifetime].is_known {
            return;
        }
        self.hash ^= fastrand::Rng::with_seed(lifetime as u64).u64(..);
        self.states[lifetime].is_open ^= true;
        let change = if self.states[lifetime].is_open { 1 } else { -1 };
        if let Some(outer) = self.lifetimes[lifetime].outer {
            self.states[outer].inner = self.states[outer].inner.wrapping_add_signed(change);
        }
    }

    fn enter(&mut self, block: Vertex) -> Result<(), VerifierError> {
        let (ir, returns) = (self.function.ir, self.function.returns[block]);
        for &event in &self.events[self.spans[block].clone()] {
            let State {
                is_open,
                inner,
                end,
            } = self.states[event.lifetime];
            match (event.action, end) {
                _ if !self.lifetimes[event.lifetime].is_known => {}
                (Action::Begin, _) => self.flip(event.lifetime),
                // As the compiler does, this lets code that never returns use what an earlier block has ended.
                (Action::Use, Some((_, ended_in))) if !returns && ended_in != block => {}
                (_, Some((end, _))) if !is_open => return Err(self.too_late(event, end)),
                (Action::Use, _) => {}
                (Action::End, _) if inner > 0 && returns => return Err(self.too_early(event)),
                (Action::End, _) => {
                    self.flip(event.lifetime);
                    self.states[event.lifetime].end = Some((event.node, block));
                }
            }
        }
        match ir.terminator(self.function.cfg.block(block)) {
            Some(exit) if ir.op(exit).leaves_function() && self.hash != 0 => {
                let open = self.states.iter().position(|state| state.is_open);
                Err(self.leak(open.expect("the hash shows one"), exit))
            }
            _ => Ok(()),
        }
    }

    /// A lifetime in a message, and the verb for its end.
    fn words(&self, lifetime: usize) -> (String, &'static str) {
        let Lifetime { value, scope, .. } = self.lifetimes[lifetime];
        let (ir, name) = (self.function.ir, name(self.function.ir, value));
        match scope {
            None if ir.text(value) == Sym::EMPTY => {
                (format!("the result of {}", user(ir, value)), "consumed")
            }
            None => (name.to_owned(), "consumed"),
            Some(Scope::Borrow) => (format!("the borrow {name}"), "ended"),
            Some(Scope::Access) => (format!("the access {name}"), "ended"),
            Some(Scope::Coroutine) => (format!("the coroutine {name}"), "ended"),
        }
    }

    fn too_late(&self, event: Event, end: NodeId) -> VerifierError {
        let (ir, (what, ended)) = (self.function.ir, self.words(event.lifetime));
        let (late, earlier) = (user(ir, event.node), user(ir, end));
        let message = if event.action == Action::End {
            format!("{what} is {ended} by {earlier}, and again by {late}")
        } else if ir.target(event.node) == Some(self.lifetimes[event.lifetime].value) {
            format!("{what} is used by {late} after {earlier} has {ended} it")
        } else {
            format!(
                "{} is used by {late} after {earlier} has {ended} {what}, on which it depends",
                name(ir, event.node)
            )
        };
        error_at(event.node, end, message)
    }

    fn too_early(&self, event: Event) -> VerifierError {
        let is_inside = |&at: &usize| {
            self.states[at].is_open && self.lifetimes[at].outer == Some(event.lifetime)
        };
        let inner = (0..self.lifetimes.len())
            .find(is_inside)
            .expect("one is counted");
        let ((what, ended), (borrow, _)) = (self.words(event.lifetime), self.words(inner));
        let message = format!(
            "{what} is {ended} by {} during {borrow}",
            user(self.function.ir, event.node)
        );
        error_at(event.node, self.lifetimes[inner].value, message)
    }

    fn leak(&self, lifetime: usize, terminator: NodeId) -> VerifierError {
        let (what, ended) = self.words(lifetime);
        let message = format!(
            "{what} is not {ended} on a path to {}",
            describe(self.function.ir, terminator)
        );
        error_at(terminator, self.lifetimes[lifetime].value, message)
    }

    /// The error for an edge that reaches a block with other open lifetimes than the first one did.
    fn disagreement(&self, source: Vertex, join: Vertex) -> VerifierError {
        let Function {
            ir,
            cfg,
            dominators,
            ..
        } = self.function;
        let before = |&block: &Vertex| {
            self.arrivals[block]
                .map(|(_, from)| from)
                .filter(|&from| from != block)
        };
        let mut differs: Vec<bool> = self.states.iter().map(|state| state.is_open).collect();
        for lifetime in successors(before(&join), before).flat_map(|block| self.changes(block)) {
            differs[lifetime] ^= self.lifetimes[lifetime].is_known;
        }
        let lifetime = differs
            .iter()
            .position(|&it| it)
            .expect("the hashes show one");
        let open_in = if self.states[lifetime].is_open {
            source
        } else {
            before(&join).unwrap_or(source)
        };
        let branch = ir.terminator(cfg.block(open_in)).expect("it has an edge");
        let home = cfg.holding(ir, self.lifetimes[lifetime].value);
        match self.states[lifetime].end {
            Some((end, _))
                if home.is_some_and(|home| home != join && dominators.dominates(home, join)) =>
            {
                let ((what, ended), join) = (self.words(lifetime), name(ir, cfg.block(join)));
                error_at(
                    branch,
                    end,
                    format!("{what} is {ended} on only some of the paths into {join}"),
                )
            }
            _ => self.leak(lifetime, branch),
        }
    }
}
