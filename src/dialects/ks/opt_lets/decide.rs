//! The fate of one binding of a variable: dropped, inlined, or kept for a reason.

use super::occurrences::{Count, UseKind};
use super::rules::{
    DROP_DEAD, HAS_EFFECT, HOLDS_ASSERT, INLINE_ONCE, PINNED, UNDER_LAMBDA, USED_IN_SIZE, USED_MANY,
};
use super::survey::Flags;
use super::{OptLets, cheap, label};
use crate::args;
use crate::dialects::ks::term::{Binding, Kind, params};
use crate::ir::{Build, ChangeKind, InsertPoint, NodeId, Provenance, Rule, Stop};
use smallvec::SmallVec;

impl OptLets<'_, '_> {
    pub(super) fn is_dead(&self, binder: NodeId) -> bool {
        matches!(self.counts.count(binder), Count::Dead)
    }

    /// Applies the first rule that fits a binding whose value is finished, and gives what comes after it. For a field
    /// of a split tuple, `later_field` is a later one with an effect or an assert.
    pub(super) fn decide(
        &mut self,
        binding: Binding,
        later_field: Option<NodeId>,
    ) -> Result<NodeId, Stop> {
        let variable = binding.variable(self.rw).expect("a pattern is split first");
        let value = binding.value(self.rw);
        let (count, behaviour) = (
            self.counts.count(variable),
            self.survey.of(value).behaviour(),
        );
        let choice = match count {
            // Any other dead binding that is still here has had its veto.
            Count::Dead
                if behaviour == Flags::NONE && self.rw.origin(binding.0) == Provenance::Made =>
            {
                if self.rw.allows(&DROP_DEAD, variable) {
                    return self.drop_dead(binding);
                }
                None
            }
            Count::Dead => {
                self.decline_drop(binding);
                None
            }
            _ if behaviour.has(Flags::EFFECT) => {
                self.choose_for_effect(variable, count, later_field)
            }
            Count::Once { .. } if self.rw.uses(variable).nth(1).is_none() => Some((
                &INLINE_ONCE,
                "{0} is used once, so its value moves to that use.",
            )),
            Count::Once { .. } => Some((&INLINE_ONCE, self.counts.why_several_are_once())),
            Count::Many { at, why } => {
                let cheap =
                    cheap::rule(self.rw, &self.types, value, self.types.of_binder(variable));
                if cheap.is_none() {
                    self.decline_inline(variable, at, why);
                }
                cheap
            }
        };
        match choice {
            Some((rule, template)) if self.rw.allows(rule, variable) => {
                self.inline(binding, variable, value)?;
                let rest = self.remove(binding);
                self.rw.step(rule, variable, template, args![variable])?;
                Ok(rest)
            }
            _ => self.keep(binding),
        }
    }

    /// An effect may move only where it still runs once, and in the same order.
    fn choose_for_effect(
        &mut self,
        variable: NodeId,
        count: Count,
        later_field: Option<NodeId>,
    ) -> Option<(&'static Rule, &'static str)> {
        let (blocker, template) = match count {
            Count::Once { sure: Some(only) } => {
                match later_field.or(self.survey.barrier_between(variable, only)) {
                    Some(barrier) => (
                        Some(barrier),
                        "{0} stays: its value has an effect, which would move past another effect or an assert.",
                    ),
                    None if self.rw.uses(variable).nth(1).is_some() => {
                        return Some((&INLINE_ONCE, self.counts.why_several_are_once()));
                    }
                    None => {
                        return Some((
                            &INLINE_ONCE,
                            "{0} is used once, and its effect still runs in the same order there.",
                        ));
                    }
                }
            }
            Count::Many { at, .. } => (
                Some(at),
                "{0} stays: its value has an effect, and it counts as used many times.",
            ),
            _ => (
                self.rw.uses(variable).next(),
                "{0} stays: its value has an effect, and its use does not always run.",
            ),
        };
        self.rw
            .decline(&HAS_EFFECT, variable, blocker, template, args![variable]);
        None
    }

    fn decline_inline(&mut self, variable: NodeId, at: NodeId, why: UseKind) {
        let (rule, template, other) = match why {
            UseKind::Lambda(lambda) => (
                &UNDER_LAMBDA,
                "{0} stays: it is used under the lambda of {1}, which could repeat the work.",
                params(self.rw, lambda).next(),
            ),
            UseKind::Pinned(tuple) => (
                &PINNED,
                "{0} stays: it is a field of the tuple {1}, and inlining it would make {1} too costly to copy \
                 to its uses.",
                Some(tuple),
            ),
            UseKind::Size(owner) => (
                &USED_IN_SIZE,
                "{0} stays: a Vec size in the type of {1} is a second use.",
                Some(owner),
            ),
            UseKind::Again | UseKind::First | UseKind::OtherBranch | UseKind::Overlooked => (
                &USED_MANY,
                "{0} stays: it is used more than once, and its value is not cheap.",
                None,
            ),
        };
        match other {
            Some(other) => {
                self.rw
                    .decline(rule, variable, Some(at), template, args![variable, other])
            }
            None => self
                .rw
                .decline(rule, variable, Some(at), template, args![variable]),
        }
    }

    /// Says why a dead binding stays, unless that is a veto.
    pub(super) fn decline_drop(&mut self, binding: Binding) {
        let (subject, value) = (label(self.rw, binding), binding.value(self.rw));
        let (rule, template) = match self.survey.of(value) {
            flags if flags.has(Flags::EFFECT) => (
                &HAS_EFFECT,
                "{0} is dead, but stays: its value has an effect.",
            ),
            flags if flags.has(Flags::ASSERT) => (
                &HOLDS_ASSERT,
                "{0} is dead, but stays: its value runs an assert.",
            ),
            _ => return,
        };
        self.rw
            .decline(rule, subject, Some(value), template, args![subject.1]);
    }

    pub(super) fn drop_dead(&mut self, binding: Binding) -> Result<NodeId, Stop> {
        let subject = label(self.rw, binding);
        let rest = self.remove(binding);
        self.rw.step(
            &DROP_DEAD,
            subject,
            "No live code uses {0}, so its binding is dropped.",
            args![subject.1],
        )?;
        Ok(rest)
    }

    /// Moves a value to the first use of its variable, and a copy to each other one.
    fn inline(&mut self, binding: Binding, variable: NodeId, value: NodeId) -> Result<(), Stop> {
        let mut uses: SmallVec<[NodeId; 8]> = self.rw.uses(variable).collect();
        uses.sort_unstable_by_key(|&node| self.survey.end(node));
        self.survey.add(variable, Flags::FINISHED);
        self.survey.add(value, Flags::FINISHED);
        self.names
            .clear_way(self.rw, &mut self.survey, (variable, value), &uses)?;
        let Some((&first, others)) = uses.split_first() else {
            return Ok(());
        };
        for &other in others {
            let copy = self.rw.copy(value)?;
            self.survey.flags.resize(self.rw.id_bound(), Flags::NONE);
            for (original, twin) in self.rw.subtree(value).zip(self.rw.subtree(copy)) {
                self.survey.add(twin, self.survey.of(original));
            }
            self.substitute(binding, other, copy);
        }
        self.substitute(binding, first, value);
        Ok(())
    }

    /// The use goes into its binding, to be discarded with that.
    fn substitute(&mut self, binding: Binding, var: NodeId, value: NodeId) {
        let rw = &mut *self.rw;
        let is_chain = |node| Kind::of(rw, node) == Kind::Chain;
        if is_chain(value) && rw.parent(var).is_some_and(is_chain) {
            // A chain in the body of another becomes part of it.
            while let Some(part) = rw.first(value) {
                rw.move_to(part, InsertPoint::Before(var));
            }
            rw.discard(value);
            rw.remove(var);
        } else {
            rw.put(value, InsertPoint::Before(var));
            rw.put(var, InsertPoint::Last(binding.0));
            rw.state_replaced(var, value)
                .state(ChangeKind::Moved, value);
        }
    }
}
