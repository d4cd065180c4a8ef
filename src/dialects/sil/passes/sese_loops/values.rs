//! Which values a block argument can carry, and which lifetimes an instruction begins and ends.

use crate::dialects::sil::lex;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::ownership::{Ownership, Ownerships, Scope, Use};
use crate::ir::{NodeId, Store};
use smallvec::SmallVec;

/// Something that must be in the same state on all edges into a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    Stack(NodeId),
    Scope(NodeId, Scope),
    Owned(NodeId),
}

impl Lifetime {
    pub fn value(self) -> NodeId {
        let (Lifetime::Stack(value) | Lifetime::Scope(value, _) | Lifetime::Owned(value)) = self;
        value
    }
}

/// Why no block argument can carry a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pin {
    Untyped,
    Address,
    Borrowed,
    UnknownOwnership,
    /// Its type or its memory belongs to the code that made it.
    Local,
}

impl Pin {
    pub fn phrase(self) -> &'static str {
        match self {
            Pin::Untyped => "has no type in the text",
            Pin::Address => "is an address",
            Pin::Borrowed => "is borrowed",
            Pin::UnknownOwnership => "has an ownership that irstep cannot tell",
            Pin::Local => "is tied to a stack allocation, a scope or an opened type",
        }
    }
}

/// Answers for one function after another.
pub(super) struct Values {
    ownerships: Ownerships,
    pub is_ossa: bool,
}

impl Values {
    pub fn of(ir: &Store) -> Values {
        Values {
            ownerships: Ownerships::of(ir),
            is_ossa: false,
        }
    }

    pub fn enter(&mut self, ir: &Store, function: NodeId) {
        self.is_ossa = ir.is_ossa(function);
        if self.is_ossa {
            self.ownerships.enter(ir, function);
        }
    }

    pub fn ownership(&mut self, ir: &Store, value: NodeId) -> Ownership {
        if self.is_ossa {
            self.ownerships.value(ir, value)
        } else {
            Ownership::None
        }
    }

    pub fn pin(&mut self, ir: &Store, value: NodeId) -> Option<Pin> {
        let is_local_type = |ty: &str| {
            ["@noescape", "@moveOnly", "Builtin.SILToken"]
                .iter()
                .any(|mark| ty.contains(mark))
                || lex::archetypes(ty).next().is_some()
        };
        let is_allocating_builtin = |definition| {
            let name = ir.quoted(definition).unwrap_or_default();
            name.ends_with("tackAlloc") || name.starts_with("startAsyncLet")
        };
        let is_local = ir
            .instruction_of(value)
            .is_some_and(|definition| match ir.op(definition) {
                Op::Builtin => is_allocating_builtin(definition),
                _ => ir.freeing_op(definition).is_some() || ir.is_stack_closure(definition),
            });
        match (ir.type_of(value), self.ownership(ir, value)) {
            _ if ir.is_address(value) => Some(Pin::Address),
            (None, _) => Some(Pin::Untyped),
            (Some(ty), _) if is_local || is_local_type(ir.str(ty)) => Some(Pin::Local),
            (_, Ownership::Guaranteed) => Some(Pin::Borrowed),
            (_, Ownership::Unknown) => Some(Pin::UnknownOwnership),
            (_, Ownership::None | Ownership::Owned) => None,
        }
    }

    /// The lifetimes that begin with a value, outermost first.
    pub fn begun_by(&mut self, ir: &Store, value: NodeId) -> SmallVec<[Lifetime; 2]> {
        let mut begun = SmallVec::new();
        // In ownership form, destroying a closure frees it.
        let is_on_stack = |definition| {
            ir.freeing_op(definition).is_some() || !self.is_ossa && ir.is_stack_closure(definition)
        };
        if ir.instruction_of(value).is_some_and(is_on_stack) {
            begun.push(Lifetime::Stack(value));
        }
        begun.extend(Scope::of(ir, value).map(|scope| Lifetime::Scope(value, scope)));
        if self.is_owned(ir, value) {
            begun.push(Lifetime::Owned(value));
        }
        begun
    }

    /// The lifetimes that an instruction ends.
    pub fn ended_by(&mut self, ir: &Store, instruction: NodeId) -> SmallVec<[Lifetime; 2]> {
        if let Some(value) = ir.freed(instruction) {
            return [Lifetime::Stack(value)].into_iter().collect();
        }
        let uses = self.uses(ir, instruction);
        let ended = |(value, usage)| match usage {
            Use::EndScope => Some(Lifetime::Scope(value, Scope::of(ir, value)?)),
            Use::Consume if self.is_owned(ir, value) => Some(Lifetime::Owned(value)),
            // Something consumes each owned value.
            Use::Unknown if self.is_owned(ir, value) && !self.has_known_consumer(ir, value) => {
                Some(Lifetime::Owned(value))
            }
            _ => None,
        };
        uses.into_iter().filter_map(ended).collect()
    }

    fn uses(&mut self, ir: &Store, instruction: NodeId) -> Vec<(NodeId, Use)> {
        let mut uses = Vec::new();
        if self.is_ossa || Scope::is_ended_by(ir.op(instruction)) {
            let each = |operand, usage| uses.extend(ir.target(operand).map(|value| (value, usage)));
            self.ownerships.uses(ir, instruction, each);
        }
        uses
    }

    fn is_owned(&mut self, ir: &Store, value: NodeId) -> bool {
        match self.ownership(ir, value) {
            Ownership::Unknown => ir.users(value).any(|user| ir.op(user) == Op::DestroyValue),
            ownership => ownership == Ownership::Owned,
        }
    }

    fn has_known_consumer(&mut self, ir: &Store, value: NodeId) -> bool {
        ir.users(value)
            .any(|user| self.uses(ir, user).contains(&(value, Use::Consume)))
    }

    /// What an instruction does that no block of a loop may do. All its blocks lead to the latch, where everything from
    /// before the loop must be as it was at the start.
    pub fn disturbance(
        &mut self,
        ir: &Store,
        instruction: NodeId,
        is_inside: impl Fn(NodeId) -> bool,
    ) -> Option<&'static str> {
        match ir.op(instruction) {
            Op::Yield => return Some("suspends the coroutine"),
            op if op.leaves_function() => return Some("leaves the function"),
            _ => {}
        }
        let mut ended = self.ended_by(ir, instruction).into_iter();
        Some(match ended.find(|lifetime| !is_inside(lifetime.value()))? {
            Lifetime::Stack(_) => "frees stack memory from before the loop",
            Lifetime::Scope(..) => "ends a scope that began before the loop",
            Lifetime::Owned(_) => "consumes a value from before the loop",
        })
    }
}
