//! Chooses storage for each value that is not a phi, users first.

use super::flow::{Live, definition, is_phi};
use super::strings::Derived;
use super::values::Storage;
use super::{Done, Lowering, decline, rules};
use crate::args;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::member_name;
use crate::graph::Vertex;
use crate::ir::{InsertPoint, NodeId, NodeMap, Role, Sym};
use compact_str::CompactStringExt;
use smallvec::SmallVec;

/// How the result of an instruction lives in its operand's storage.
enum Sharing {
    Whole,
    Part,
    /// Wherever the instruction's address form finds it.
    InPlace,
}

impl Lowering<'_, '_> {
    pub(super) fn choose_storage(&mut self) -> Done {
        let mut lives = NodeMap::default();
        for id in (0..self.values.len()).rev() {
            let value = self.values[id].value;
            if self.values[id].storage != Storage::Unchosen || is_phi(self.rw, value) {
                continue;
            }
            if !self.take_from_definition(id)? && !self.fold_copy(id, &mut lives)? {
                self.require_owned(value)?;
                if !self.project_into_use(id, &[value], |_, _, _| false)? {
                    self.allocate_slot(id)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn require_owned(&mut self, value: NodeId) -> Done {
        if self.is_guaranteed(value) {
            let template = "{0} is only borrowed, but it would need storage of its own.";
            return decline(&rules::UNSUPPORTED, value, template, &[self.rw.text(value)]);
        }
        Ok(())
    }

    /// Gives a value the storage that its definition dictates, if it does.
    fn take_from_definition(&mut self, id: usize) -> Done<bool> {
        use Op::*;
        let value = self.values[id].value;
        let Some(definition) = definition(self.rw, value) else {
            return Ok(false);
        };
        let (op, opcode) = (self.rw.op(definition), self.rw.text(definition));
        let is_failure =
            || self.rw.successors(self.rw.block_of(definition)).last() == self.rw.parent(value);
        let sharing = match op {
            BeginBorrow | MoveValue => Sharing::Whole,
            StructExtract | TupleExtract | TuplePackExtract => Sharing::Part,
            DestructureStruct | DestructureTuple
                if self.used(self.operand(definition)).is_some() =>
            {
                Sharing::Part
            }
            CopyableToMoveOnlyWrapper
            | MarkUnresolvedNonCopyableValue
            | MoveOnlyWrapperToCopyable => Sharing::InPlace,
            OpenExistentialValue | SwitchEnum | UncheckedBitwiseCast | UncheckedEnumData => {
                Sharing::InPlace
            }
            CheckedCastBr if is_failure() => Sharing::InPlace,
            LoadBorrow | OpenExistentialBoxValue | BeginApply if self.is_guaranteed(value) => {
                self.assign(id, Storage::Reused, None, "borrowed memory");
                let template = "{0} needs no storage: it stays in the memory that its {1} borrows.";
                self.rw
                    .step(&rules::REUSE_STORAGE, value, template, args![value, opcode])?;
                return Ok(true);
            }
            _ => return Ok(false),
        };
        // The index into a pack comes first.
        let operand = self
            .rw
            .operands(definition)
            .nth(usize::from(op == TuplePackExtract));
        let Some(source) = operand.and_then(|it| self.used(it)) else {
            // The whole may be address-only too, and only its type not known.
            if let Some(ty) = operand.and_then(|it| self.rw.type_of(it)) {
                self.class(ty, definition)?;
            }
            return self.unsupported(definition, value);
        };
        let (rule, template) = match sharing {
            Sharing::InPlace => {
                self.assign(id, Storage::Reused, Some(source), "in place");
                (
                    &rules::REUSE_STORAGE,
                    "{0} needs no storage: {2} finds it inside {1}.",
                )
            }
            Sharing::Whole => {
                let label = if op == MoveValue { "moved" } else { "borrowed" };
                self.assign(id, Storage::Def(source), Some(source), label);
                (
                    &rules::DEF_PROJECTION,
                    "{0} is {1} after a {2}, so the two share their storage.",
                )
            }
            Sharing::Part => {
                let label = Derived::Part(self.selected(definition, value)?);
                self.assign(id, Storage::Def(source), Some(source), label);
                (
                    &rules::DEF_PROJECTION,
                    "{0} is a part of {1}, so it stays where it is in the storage of {1}.",
                )
            }
        };
        let source = self.values[source].value;
        self.rw.point(Role::Definition, source);
        self.rw
            .step(rule, value, template, args![value, source, opcode])?;
        Ok(true)
    }

    fn fold_copy(&mut self, id: usize, lives: &mut NodeMap<Live>) -> Done<bool> {
        let copy = self.values[id].value;
        let store = self
            .only_user(copy)
            .filter(|&user| self.rw.op(user) == Op::Store);
        let (Some(store), Op::CopyValue) = (store, self.defining_op(copy)) else {
            return Ok(false);
        };
        let Some(source) = self.used(self.operand(self.owner(copy))) else {
            return Ok(false);
        };
        let (original, borrow_root) = (
            self.values[source].value,
            self.borrow_root(self.values[source].value),
        );
        let live = lives.entry(borrow_root).or_insert_with(|| {
            // A borrow keeps its root alive until it ends.
            let users = self.rw.users(borrow_root);
            let borrows = users
                .filter(|&user| self.rw.op(user) == Op::BeginBorrow)
                .filter_map(|user| self.rw.result(user));
            let mut live = Live::default();
            live.add(
                self.rw,
                &self.flow,
                borrow_root,
                borrows
                    .chain([borrow_root])
                    .flat_map(|value| self.rw.uses(value)),
            );
            live
        });
        let is_callers = self.rw.parent(borrow_root) == self.rw.entry_block(self.function)
            && self.rw.ownership(borrow_root).contains("@guaranteed");
        if !is_callers && !live.covers(self.flow.point(self.rw, store)) {
            let template =
                "{1} is no longer live when its copy {0} is stored, so the copy needs storage.";
            self.rw.decline(
                &rules::SOURCE_ENDS,
                copy,
                Some(store),
                template,
                args![copy, borrow_root],
            );
            return Ok(false);
        }
        if !self.rw.allows(&rules::FOLD_COPY, copy) {
            return Ok(false);
        }
        self.assign(id, Storage::Def(source), Some(source), "copied when stored");
        self.rw.point(Role::Use, store);
        let template = "{0} is only stored, and {1} is still live then, so the store can copy straight from {1}.";
        self.rw
            .step(&rules::FOLD_COPY, copy, template, args![copy, original])?;
        Ok(true)
    }

    /// The storage that a value would have if it were built where this use wants it.
    fn wanted_by(&self, operand: NodeId) -> Option<Storage> {
        let user = self.owner(operand);
        let index = match self.rw.op(user) {
            Op::Return if self.signature.results.len() == 1 => 0,
            Op::Tuple if self.is_returned_tuple(self.rw.result(user)?) => {
                self.rows.position(self.rw, operand)
            }
            Op::Tuple | Op::Struct | Op::Enum | Op::InitExistentialValue => {
                return Some(Storage::Part(
                    self.values.find(self.rw.result(user)?)?,
                    operand,
                ));
            }
            _ => return None,
        };
        Some(Storage::Result(
            self.values.find(self.state.result_argument(index)?)?,
        ))
    }

    /// Builds a value inside its first user that allows it. That user's address must be at hand for all `writers`.
    /// `has_objection` may decline a user for a further reason.
    pub(super) fn project_into_use(
        &mut self,
        id: usize,
        writers: &[NodeId],
        mut has_objection: impl FnMut(&mut Self, usize, NodeId) -> bool,
    ) -> Done<bool> {
        let value = self.values[id].value;
        for operand in self.rw.uses(value).collect::<SmallVec<[_; 8]>>() {
            let Some(storage) = self.wanted_by(operand) else {
                continue;
            };
            let host = storage.host().expect("a user has storage");
            let user = self.values[host].value;
            if has_objection(self, host, operand) {
                continue;
            }
            let opening = self.values[host].chain_opening;
            if let Some(opening) = opening
                && let Some(&early) = writers
                    .iter()
                    .find(|&&writer| !self.flow.precedes(self.rw, opening, writer))
            {
                let template = "{0} cannot be built inside {1}: that address depends on the archetype that {2} opens, \
                                and {3} is defined before it.";
                let opened = self.rw.result(opening).unwrap_or(opening);
                self.rw.decline(
                    &rules::OBSTRUCTED,
                    value,
                    Some(opening),
                    template,
                    args![value, user, opened, early],
                );
                continue;
            }
            if !self.rw.allows(&rules::USE_PROJECTION, value) {
                return Ok(false);
            }
            let template = if let Storage::Part(..) = storage {
                let label = Derived::Part(self.filled(operand)?);
                self.assign(id, storage, None, label);
                "{0} becomes part of {1}, so it is built in place, inside the storage of {1}."
            } else {
                self.assign(id, storage, None, "returned");
                "{0} is returned, so it is built in place, in the caller's memory {1}."
            };
            self.rw.point(Role::Definition, value);
            self.rw.point(Role::Use, operand);
            self.rw
                .step(&rules::USE_PROJECTION, value, template, args![value, user])?;
            return Ok(true);
        }
        Ok(false)
    }

    pub(super) fn allocate_slot(&mut self, id: usize) -> Done {
        let (value, opening) = (self.values[id].value, self.values[id].opening);
        let insert_at = opening.map_or_else(
            || self.top(self.flow.cfg.block(Vertex::ENTRY)),
            InsertPoint::After,
        );
        self.use_location_of(value);
        let slot = self.emit_slot(insert_at, value, "_slot", self.rw.note(value));
        self.state.slots.push(slot);
        self.values[id].address = Some(slot);
        self.assign(
            id,
            Storage::Slot,
            None,
            ["the slot ", self.rw.str(self.rw.text(slot))]
                .concat_compact()
                .as_str(),
        );
        self.rw.point(Role::Definition, value);
        let Some(opening) = opening else {
            let template = "{0} can share no other storage, so it gets the stack slot {1}.";
            return Ok(self
                .rw
                .step(&rules::ALLOCATE_SLOT, value, template, args![value, slot])?);
        };
        self.state.pinned_after.insert(slot, opening);
        self.rw.point(Role::Obstruction, opening);
        let template = "{0} can share no other storage, so it gets the stack slot {1}, right after {2} opens its type.";
        let opened = self.rw.result(opening).unwrap_or(opening);
        Ok(self.rw.step(
            &rules::ALLOCATE_SLOT,
            value,
            template,
            args![value, slot, opened],
        )?)
    }

    /// The selector of the part of an aggregate that an operand fills. An existential's is its concrete type.
    pub(super) fn filled(&mut self, operand: NodeId) -> Done<Sym> {
        let aggregate = self.owner(operand);
        match self.rw.op(aggregate) {
            Op::Enum | Op::InitExistentialValue => Ok(self.selector(aggregate)),
            Op::Tuple => {
                let index = self.rows.position(self.rw, operand);
                Ok(self.strings.get(self.rw, Derived::Element(index)))
            }
            _ => {
                let index = self.rows.position(self.rw, operand);
                self.selector_at(
                    self.rw
                        .result(aggregate)
                        .expect("an aggregate has a result"),
                    index,
                )
            }
        }
    }

    /// The selector of the part that an extract or a destructure gives as one of its results.
    pub(super) fn selected(&mut self, instruction: NodeId, result: NodeId) -> Done<Sym> {
        match self.rw.op(instruction) {
            Op::DestructureStruct | Op::DestructureTuple => self.selector_at(
                self.operand(instruction),
                self.rows.position(self.rw, result),
            ),
            _ => Ok(self.selector(instruction)),
        }
    }

    fn selector_at(&mut self, whole: NodeId, index: usize) -> Done<Sym> {
        let ty = self.type_of(whole)?;
        let part = self
            .types
            .parts(self.rw, ty)
            .and_then(|parts| parts.get(index).map(|part| part.selector));
        let unknown = || {
            decline(
                &rules::UNKNOWN_TYPE,
                whole,
                "The text does not tell the names of the fields of {0}.",
                &[ty],
            )
        };
        part.filter(|&selector| !member_name(self.rw.str(selector)).is_empty())
            .map_or_else(unknown, Ok)
    }
}
