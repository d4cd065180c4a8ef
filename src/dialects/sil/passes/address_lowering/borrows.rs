//! Which values are only borrowed, from what, and where the borrows that the pass begins must end.

use super::Lowering;
use super::flow::{Live, Point};
use crate::dialects::parsing::recurse;
use crate::dialects::sil::node::{Kind, Value, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Class, Convention};
use crate::ir::{InsertPoint, NodeId, NodeMap, NodeSet};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The answers that have been worked out for one function.
#[derive(Default)]
pub(super) struct Borrows {
    /// Whether a value that forwards its operands' ownership is only borrowed.
    guaranteed: NodeMap<bool>,
    /// The borrow root of a `begin_borrow`.
    roots: NodeMap<NodeId>,
    /// The `end_borrow`s of a scope.
    ends: NodeMap<Vec<NodeId>>,
}

impl Lowering<'_, '_> {
    /// Whether a value is only borrowed.
    pub(super) fn is_guaranteed(&mut self, value: impl Into<Value>) -> bool {
        use Op::*;
        let Value::Defined(value) = value.into() else {
            return false;
        };
        if self.rw.is(value, Kind::Parameter) {
            return self.rw.ownership(value).contains("@guaranteed")
                || self.rw.ownership(value).contains("@reborrow");
        }
        let instruction = self.owner(value);
        match self.rw.op(instruction) {
            BeginBorrow
            | LoadBorrow
            | OpenExistentialBoxValue
            | OpenExistentialValue
            | StructExtract
            | TupleExtract
            | TuplePackExtract => true,
            BeginApply => {
                let index = self.rows.position(self.rw, value);
                let yielded = self
                    .types
                    .callee(self.rw, instruction)
                    .and_then(|callee| callee.yields.get(index).copied());
                yielded.is_some_and(|slot| {
                    matches!(
                        slot.convention,
                        Convention::Guaranteed | Convention::InGuaranteed
                    )
                })
            }
            CopyableToMoveOnlyWrapper | MoveOnlyWrapperToCopyable => {
                self.rw.has_flag(instruction, "[guaranteed]")
            }
            ConvertFunction
            | DestructureStruct
            | DestructureTuple
            | Enum
            | InitExistentialRef
            | OpenExistentialRef
            | Struct
            | Tuple
            | UncheckedEnumData
            | UncheckedRefCast
            | UnconditionalCheckedCast
            | Upcast => {
                if let Some(&known) = self.borrows.guaranteed.get(&value) {
                    return known;
                }
                let operands: SmallVec<[NodeId; 4]> = self.rw.operands(instruction).collect();
                let forwards = recurse(|| {
                    operands.into_iter().any(|operand| {
                        !self.is_trivial(operand) && self.is_guaranteed(self.rw.value(operand))
                    })
                });
                self.borrows.guaranteed.insert(value, forwards);
                forwards
            }
            _ => false,
        }
    }

    pub(super) fn is_trivial(&mut self, node: NodeId) -> bool {
        self.rw
            .type_of(node)
            .is_some_and(|ty| self.types.class(self.rw, ty) == Ok(Class::Trivial))
    }

    /// The value that a guaranteed value is extracted from, and so on as far as the start of a borrow scope.
    pub(super) fn scope_of(&mut self, mut value: NodeId) -> NodeId {
        while self.is_guaranteed(value)
            && !matches!(
                self.defining_op(value),
                Op::Unknown | Op::BeginApply | Op::BeginBorrow | Op::LoadBorrow
            )
            && let Some(source) = self.source_of(value)
        {
            value = source;
        }
        value
    }

    /// The value that a guaranteed value is extracted and borrowed from, through all scopes.
    pub(super) fn borrow_root(&mut self, value: NodeId) -> NodeId {
        let (mut borrow_root, mut borrows) = (self.scope_of(value), Vec::new());
        while self.defining_op(borrow_root) == Op::BeginBorrow
            && let Some(source) = self
                .borrows
                .roots
                .get(&borrow_root)
                .copied()
                .or_else(|| self.source_of(borrow_root))
        {
            borrows.push(borrow_root);
            borrow_root = self.scope_of(source);
        }
        self.borrows
            .roots
            .extend(borrows.into_iter().map(|borrow| (borrow, borrow_root)));
        borrow_root
    }

    fn source_of(&self, value: NodeId) -> Option<NodeId> {
        self.rw.target(self.rw.operands(self.owner(value)).last()?)
    }

    /// Ends the borrow of a loaded value where a scope ends, or else after the value's last uses.
    pub(super) fn end_borrow_with(&mut self, value: NodeId, scope: NodeId) {
        let insert_points: Vec<InsertPoint> = match self.defining_op(scope) {
            Op::BeginBorrow | Op::LoadBorrow => {
                let users = self.rw.users(scope);
                let find = || {
                    users
                        .filter(|&user| self.rw.op(user) == Op::EndBorrow)
                        .collect()
                };
                self.borrows
                    .ends
                    .entry(scope)
                    .or_insert_with(find)
                    .iter()
                    .copied()
                    .map(InsertPoint::Before)
                    .collect()
            }
            Op::BeginApply => self
                .coroutine_ends(self.owner(scope))
                .into_iter()
                .map(InsertPoint::Before)
                .collect(),
            _ => self.after_last_uses(value),
        };
        for insert_at in insert_points {
            self.emit_on(insert_at, Op::EndBorrow, "%", None, value);
        }
    }

    /// The places at which a borrowed value, and all that is derived from it, has just died.
    fn after_last_uses(&mut self, value: NodeId) -> Vec<InsertPoint> {
        let users = self.derived_users(value);
        users
            .iter()
            .for_each(|&user| self.flow.renumber(self.rw, user));
        let inner = users.iter().filter(|&&user| self.rw.next(user).is_some());
        let by_point: FxHashMap<Point, NodeId> = inner
            .map(|&user| (self.flow.point(self.rw, user), user))
            .collect();
        let mut live = Live::default();
        live.add(self.rw, &self.flow, value, users);
        let mut ends: Vec<Point> = live.ends().collect();
        ends.sort_unstable();
        let mut insert_points = Vec::new();
        for end @ (block, _) in ends {
            match by_point.get(&end) {
                Some(&last) => insert_points.push(InsertPoint::After(last)),
                None => {
                    let dead = self
                        .flow
                        .cfg
                        .successors(block)
                        .iter()
                        .filter(|&&next| !live.covers((next, 1)));
                    insert_points.extend(dead.map(|&next| self.top(self.flow.cfg.block(next))));
                }
            }
        }
        insert_points
    }

    /// The definition of a borrowed value, and the users of it and of the addresses and borrows that it gives.
    fn derived_users(&mut self, value: NodeId) -> Vec<NodeId> {
        let (mut users, mut done) = (vec![self.owner(value)], 0);
        let mut seen = NodeSet::default();
        while let Some(&user) = users.get(done) {
            done += 1;
            for result in self.rw.results(user).collect::<Vec<_>>() {
                if result == value || self.rw.is_address(result) || self.is_guaranteed(result) {
                    users.extend(
                        self.users(result)
                            .into_iter()
                            .filter(|&user| seen.insert(user)),
                    );
                }
            }
        }
        users
    }
}
