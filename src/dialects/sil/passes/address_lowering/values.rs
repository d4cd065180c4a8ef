//! The opaque values of a function with their storage, and what the text says about any value.

use super::strings::Text;
use super::{Done, Lowering, decline, rules};
use crate::dialects::sil::lex;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, Convention, Signature, Slot};
use crate::ir::{Build, NodeId, Sym, Topic};
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

static STORAGE: Topic = Topic {
    title: "Storage",
    inline: false,
};

/// Where an opaque value lives. A number is another value's id: its index in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Unchosen,
    /// Memory that the caller provides.
    Argument,
    /// A stack slot of its own.
    Slot,
    /// Memory that its definition takes over.
    Reused,
    /// Part or all of its operand's.
    Def(usize),
    /// The part of an aggregate that this operand of it fills.
    Part(usize, NodeId),
    /// All of a result argument's.
    Result(usize),
    /// All of a phi's.
    Phi(usize),
}

impl Storage {
    /// The user whose storage this is part or all of.
    #[inline]
    pub fn host(self) -> Option<usize> {
        match self {
            Storage::Part(host, _) | Storage::Result(host) | Storage::Phi(host) => Some(host),
            _ => None,
        }
    }

    pub fn is_projection(self) -> bool {
        self.host().is_some() || matches!(self, Storage::Def(_))
    }
}

/// A value of address-only type, and what the pass has decided for it.
pub(super) struct OpaqueValue {
    pub value: NodeId,
    pub storage: Storage,
    pub address: Option<NodeId>,
    pub is_rewritten: bool,
    /// The latest opening that its type names, and the latest that any type on its chain does.
    pub opening: Option<NodeId>,
    pub chain_opening: Option<NodeId>,
    /// The values that are built in its storage, and those that go on using that storage after it.
    pub use_projections: SmallVec<[usize; 2]>,
    pub def_projections: SmallVec<[usize; 2]>,
}

/// The value list.
#[derive(Default)]
pub(super) struct Values {
    opaque: Vec<OpaqueValue>,
    /// By node, its id plus one.
    ids: Vec<u32>,
}

impl Values {
    #[inline]
    pub fn len(&self) -> usize {
        self.opaque.len()
    }

    pub fn is_empty(&self) -> bool {
        self.opaque.is_empty()
    }

    /// A value's id in the list, if it is opaque.
    #[inline]
    pub fn find(&self, value: NodeId) -> Option<usize> {
        (*self.ids.get(value.index())? as usize).checked_sub(1)
    }

    /// Makes ready for another function.
    pub fn clear(&mut self) {
        self.opaque
            .drain(..)
            .for_each(|entry| self.ids[entry.value.index()] = 0);
    }

    /// A value, the user that it is built in, and so on to the root.
    pub fn chain(&self, from: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(from), |&member| self[member].storage.host())
    }
}

impl Index<usize> for Values {
    type Output = OpaqueValue;

    #[inline]
    fn index(&self, id: usize) -> &OpaqueValue {
        &self.opaque[id]
    }
}

impl IndexMut<usize> for Values {
    #[inline]
    fn index_mut(&mut self, id: usize) -> &mut OpaqueValue {
        &mut self.opaque[id]
    }
}

impl Lowering<'_, '_> {
    /// Appends a value to the list.
    pub(super) fn list(&mut self, value: NodeId) -> usize {
        let id = self.values.len();
        self.values.ids.resize(self.rw.id_bound(), 0);
        self.values.ids[value.index()] = id as u32 + 1;
        self.values.opaque.push(OpaqueValue {
            value,
            storage: Storage::Unchosen,
            address: None,
            is_rewritten: false,
            opening: None,
            chain_opening: None,
            use_projections: SmallVec::new(),
            def_projections: SmallVec::new(),
        });
        id
    }

    /// Records where a value lives, for the pass and for the side pane.
    pub(super) fn assign(
        &mut self,
        id: usize,
        storage: Storage,
        source: Option<usize>,
        label: impl Text,
    ) {
        self.values[id].storage = storage;
        let inherited = storage
            .host()
            .and_then(|host| self.values[host].chain_opening);
        self.values[id].chain_opening =
            self.flow.later(self.rw, self.values[id].opening, inherited);
        storage
            .host()
            .inspect(|&host| self.values[host].use_projections.push(id));
        source.inspect(|&source| self.values[source].def_projections.push(id));
        let (label, under) = (
            label.sym(self.rw, self.strings),
            storage
                .host()
                .or(source)
                .map(|above| self.values[above].value),
        );
        self.rw.fact(&STORAGE, self.values[id].value, under, label);
    }

    /// Says that a value's definition has been rewritten, and where the value is.
    pub(super) fn mark_rewritten(&mut self, id: usize, address: NodeId) {
        (self.values[id].address, self.values[id].is_rewritten) = (Some(address), true);
    }

    /// The id of the value that an operand uses.
    #[inline]
    pub(super) fn used(&self, operand: NodeId) -> Option<usize> {
        self.values.find(self.rw.target(operand)?)
    }

    /// An instruction's first operand. The parser has made sure that there is one.
    pub(super) fn operand(&self, instruction: NodeId) -> NodeId {
        self.rw
            .operands(instruction)
            .next()
            .expect("the instruction has an operand")
    }

    /// The instruction that holds an operand or a result.
    #[inline]
    pub(super) fn owner(&self, node: NodeId) -> NodeId {
        self.rw
            .instruction_of(node)
            .expect("the node is in an instruction")
    }

    /// The opcode of a value's definition. A parameter's is unknown.
    #[inline]
    pub(super) fn defining_op(&self, value: NodeId) -> Op {
        self.rw
            .parent(value)
            .map_or(Op::Unknown, |parent| self.rw.op(parent))
    }

    /// The only instruction that uses a value.
    pub(super) fn only_user(&self, value: NodeId) -> Option<NodeId> {
        let mut uses = self.rw.uses(value);
        match (uses.next(), uses.next()) {
            (Some(only), None) => Some(self.owner(only)),
            _ => None,
        }
    }

    /// The type of a value or an operand, without which the function cannot be lowered.
    pub(super) fn type_of(&self, node: NodeId) -> Done<Sym> {
        let unknown = || {
            decline(
                &rules::UNKNOWN_TYPE,
                node,
                "The text does not tell the type of {0}.",
                &[self.rw.name(node)],
            )
        };
        self.rw.type_of(node).map_or_else(unknown, Ok)
    }

    /// The class of a type, without which the function cannot be lowered.
    pub(super) fn class(&mut self, ty: Sym, id: NodeId) -> Done<Class> {
        self.types
            .class(self.rw, ty)
            .map_err(str::to_owned)
            .or_else(|name| {
                let template =
                    "Nothing declares {0}, so it is not known whether a {1} can be loaded.";
                let words = [
                    self.rw.intern(&name),
                    self.rw.intern(&format!("${}", self.rw.str(ty))),
                ];
                decline(&rules::UNKNOWN_TYPE, id, template, &words)
            })
    }

    /// The latest of the instructions that open the archetypes which a type names.
    pub(super) fn latest_opening(&self, ty: Sym) -> Option<NodeId> {
        if self.state.openings.is_empty() {
            return None;
        }
        let openings = lex::archetypes(self.rw.str(ty))
            .map(|archetype| self.state.openings.get(archetype).copied());
        openings.fold(None, |latest, opening| {
            self.flow.later(self.rw, latest, opening)
        })
    }

    /// The signature of what a call calls.
    pub(super) fn callee(&mut self, call: NodeId) -> Done<Rc<Signature>> {
        let unknown = "The type that the {0} gives its callee is not a function type.";
        self.types.callee(self.rw, call).map_or_else(
            || decline(&rules::UNKNOWN_TYPE, call, unknown, &[self.rw.text(call)]),
            Ok,
        )
    }

    /// The parameter that an operand of a call meets, or the yield that an operand of a `yield` does.
    pub(super) fn slot_for(&mut self, operand: NodeId) -> Done<Option<Slot>> {
        let instruction = self.owner(operand);
        if self.rw.op(instruction) == Op::Yield {
            let is_only = self.rw.parent(operand) == Some(instruction);
            let index = if is_only {
                0
            } else {
                self.rows.position(self.rw, operand)
            };
            return Ok(self.signature.yields.get(index).copied());
        }
        // Result addresses come first, and a closure captures the last parameters.
        let Some(after) = self.rows.arguments_after(self.rw, operand) else {
            return Ok(None);
        };
        let captures =
            self.rw.op(instruction) == Op::PartialApply && !self.rw.is_stack_closure(instruction);
        Ok(self
            .callee(instruction)?
            .parameters
            .iter()
            .rev()
            .nth(after)
            .map(|&slot| match slot.convention {
                Convention::InGuaranteed if captures => Slot {
                    convention: Convention::In,
                    ..slot
                },
                _ => slot,
            }))
    }

    /// Declines the function for a value that seems address-only, but that a function type passes in registers.
    pub(super) fn passed_directly<T>(&self, value: NodeId) -> Done<T> {
        let template = "{0} has an address-only type, but a function type passes it in registers.";
        decline(&rules::UNSUPPORTED, value, template, &[self.rw.name(value)])
    }

    /// Declines the function for an instruction that has no address form.
    pub(super) fn unsupported<T>(&self, instruction: NodeId, value: NodeId) -> Done<T> {
        let template = "The pass knows no address form of this {0}, which takes or gives the opaque value {1}.";
        decline(
            &rules::UNSUPPORTED,
            instruction,
            template,
            &[self.rw.text(instruction), self.rw.name(value)],
        )
    }
}
