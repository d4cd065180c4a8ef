//! The new header's arguments for what must leave the loop, and their first values.

use super::body::{Body, Exit};
use super::classes::{Class, SEARCHED};
use super::nest::Nest;
use super::obstacles::effect_in;
use super::ranks::Rank;
use super::rules::{CHOOSE_MEMBER, ESCAPING, LEAVE_UNDEF};
use super::{Job, Undefs};
use crate::args;
use crate::dialects::sil::node::{Value, View};
use crate::dialects::sil::ownership::Ownership;
use crate::dialects::sil::rows::Rows;
use crate::ir::{Arg, NodeId, NodeMap, Role, Stop, Sym, Topic};

static SLOTS: Topic = Topic {
    title: "Escaping values",
    inline: false,
};
static REJECTED: Topic = Topic {
    title: "Members that do not dominate",
    inline: false,
};

/// How many members a reason names, and how many the side pane does.
const NAMED: usize = 6;
const LISTED: usize = 64;

/// A value that travels through the new header.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// An escaping value, or an exit block's argument.
    pub value: NodeId,
    /// That exit block, and the argument's position in it.
    pub argument_of: Option<(NodeId, usize)>,
    pub ty: Sym,
    /// What the preheader passes.
    pub first: Value,
}

impl Job<'_, '_> {
    /// The slots with their first values.
    pub(super) fn slots(
        &mut self,
        body: &Body,
        exits: &[Exit],
        twins: &NodeMap<NodeId>,
    ) -> Result<Vec<Slot>, Stop> {
        let escaping = body.escaping(self.rw, &self.nest.folds);
        let slot = |value, argument_of| {
            let ty = self.rw.type_of(value).unwrap_or_default();
            Slot {
                value,
                argument_of,
                ty,
                first: Value::Undef(ty),
            }
        };
        let mut slots: Vec<Slot> = escaping
            .iter()
            .map(|&(value, _)| slot(value, None))
            .collect();
        for exit in exits {
            slots.extend(
                self.rw
                    .parameters(exit.block)
                    .zip(0..)
                    .map(|(value, at)| slot(value, Some((exit.block, at)))),
            );
        }
        self.show_escaping(body, &slots, &escaping)?;
        let rows = Rows::default();
        for slot in &mut slots {
            // An owned slot will start as `none`.
            if !self.is_owned(slot.value)
                && let Some(member) = self.first_value(body, slot.value, twins, &rows)?
            {
                slot.first = member.into();
            }
        }
        Ok(slots)
    }

    /// Puts on show only where each value travels, and what the preheader passes for it.
    pub(super) fn show_slots(
        &mut self,
        slots: &[Slot],
        carriers: &[NodeId],
        firsts: impl Iterator<Item = Value>,
    ) {
        self.retract_facts();
        for ((slot, &carrier), first) in slots.iter().zip(carriers).zip(firsts) {
            let first = if let Value::Defined(first) = first {
                self.name(first)
            } else {
                "undef"
            };
            let label = format!("in {}, starts as {first}", self.name(carrier));
            self.show_fact(&SLOTS, slot.value, None, &label);
        }
    }

    fn show_escaping(
        &mut self,
        body: &Body,
        slots: &[Slot],
        escaping: &[(NodeId, NodeId)],
    ) -> Result<(), Stop> {
        self.rw.point(Role::Header, body.header);
        for (index, slot) in slots.iter().enumerate() {
            self.rw.point(Role::Definition, slot.value);
            let label = match escaping.get(index) {
                Some(&(_, operand)) => {
                    self.rw.point(Role::Use, operand);
                    format!("used in {}", self.name(self.rw.block_of(operand)))
                }
                None => format!("argument of {}", self.name(self.rw.block_of(slot.value))),
            };
            self.show_fact(&SLOTS, slot.value, None, &label);
        }
        let cause = match (body.exit_edges.len(), effect_in(self.rw, body.header)) {
            (1, Some(last)) if self.rw.op(last).is_terminator() => {
                self.rw.point(Role::Obstruction, last);
                format!("it ends in a {}, and not in a cond_br", self.name(last))
            }
            (1, Some(effect)) => {
                self.rw.point(Role::Obstruction, effect);
                format!("the {} in it has an effect", self.name(effect))
            }
            (1, None) => "it is left from another block".to_owned(),
            (edges, _) => format!("{edges} edges leave the loop"),
        };
        let template = match slots {
            [] => {
                "{0} cannot stay the header, since {1}. No value has to leave the loop through the new one."
            }
            _ => {
                "{0} cannot stay the header, since {1}. The new one needs a slot for {2..}, which code after the \
                 loop reads."
            }
        };
        let names = slots.iter().map(|slot| slot.value.into());
        let names: Vec<Arg> = [body.header.into(), cause.as_str().into()]
            .into_iter()
            .chain(names)
            .collect();
        self.rw.step(&ESCAPING, body.header, template, &names)
    }

    /// The first member of a value's class that dominates the preheader's branch.
    fn first_value(
        &mut self,
        body: &Body,
        value: NodeId,
        twins: &NodeMap<NodeId>,
        rows: &Rows,
    ) -> Result<Option<NodeId>, Stop> {
        if self.undefs == Undefs::Keep {
            return self.leave_undef(body, value, "With undefs=keep, no other value is sought.");
        }
        let (class, ranks) = self.ranked_class(body, value, twins, rows);
        let Some(&highest) = ranks.iter().flatten().min() else {
            let why = self.reject_all(body, &class);
            return self.leave_undef(body, value, &why);
        };
        let rivals: Vec<usize> = (0..ranks.len())
            .filter(|&index| ranks[index] == Some(highest))
            .collect();
        let chosen = self.first_in_block(&class, &rivals);
        let member = class.members[chosen];
        if !self.rw.allows(&CHOOSE_MEMBER, value) {
            return self.leave_undef(
                body,
                value,
                "The choice of a member of its class is vetoed.",
            );
        }

        let (chain, preheader) = (class.chain(chosen), self.preheader(body));
        self.rw.point(Role::Definition, member);
        chain[..chain.len() - 1]
            .iter()
            .for_each(|&link| self.rw.point(Role::Link, link));
        self.rw
            .terminator(preheader)
            .inspect(|&br| self.rw.point(Role::Use, br));
        let label = format!("starts as {}", self.name(member));
        self.show_fact(&SLOTS, value, None, &label);
        let between = chain.get(1..chain.len() - 1).unwrap_or_default();
        let template = match between {
            [] => {
                "The slot for {0} starts as {1}, the first member of its class that dominates the preheader {2}."
            }
            _ => {
                "The slot for {0} starts as {1}, the first member of its class that dominates the preheader {2}. \
                 Argument passing links the two through {3..}."
            }
        };
        let names: Vec<Arg> = [value, member, preheader]
            .iter()
            .chain(between)
            .map(|&node| node.into())
            .collect();
        self.rw.step(&CHOOSE_MEMBER, value, template, &names)?;
        Ok(Some(member))
    }

    /// As much of a value's class as the choice of a member takes, with the rank of each that dominates the loop.
    fn ranked_class(
        &mut self,
        body: &Body,
        value: NodeId,
        twins: &NodeMap<NodeId>,
        rows: &Rows,
    ) -> (Class, Vec<Option<Rank>>) {
        let (
            header,
            Nest {
                cfg, dominators, ..
            },
        ) = (self.header_vertex(body), &self.nest);
        let mut ranks = Vec::new();
        let class = self
            .search
            .class(self.rw, rows, value, twins, SEARCHED, |member| {
                // Passing a member that has an ownership would consume or borrow it.
                let is_free = self.values.ownership(self.rw, member) == Ownership::None;
                let rank = ranks.push_mut(if is_free {
                    self.ranks.rank(self.rw, dominators, member, header)
                } else {
                    None
                });
                rank.is_some() || self.ranks.is_known_unusable(dominators, member, header)
            });
        if class.is_whole && class.members.len() > SEARCHED && ranks.iter().all(Option::is_none) {
            self.ranks
                .remember_unusable(self.rw, cfg, dominators, &class.members);
        }
        (class, ranks)
    }

    /// Of some members that one block defines, the index of the first there.
    fn first_in_block(&mut self, class: &Class, rivals: &[usize]) -> usize {
        let members = rivals.iter().map(|&index| class.members[index]);
        if rivals.len() > 1
            && !members
                .clone()
                .all(|member| self.positions.contains_key(&member))
        {
            self.positions.extend(
                self.rw
                    .values(self.rw.block_of(class.members[rivals[0]]))
                    .zip(0..),
            );
        }
        let positions = members.map(|member| self.positions.get(&member));
        *positions.zip(rivals).min().expect("there is a member").1
    }

    /// Points at the members of a class, and says of each why it is not there before the loop.
    fn reject_all(&mut self, body: &Body, class: &Class) -> String {
        let mut clauses = Vec::new();
        for &member in class.members.iter().take(LISTED) {
            let block = self.rw.block_of(member);
            let is_free = self.values.ownership(self.rw, member) == Ownership::None;
            let (home, preheader) = (self.name(block), self.name(self.preheader(body)));
            let (label, clause) = match body.contains(self.nest.folds.visible(block)) {
                _ if !is_free => (
                    format!("has an ownership, in {home}"),
                    "is owned or borrowed".to_owned(),
                ),
                true => (
                    format!("inside the loop, in {home}"),
                    format!("is defined inside the loop, in {home}"),
                ),
                false => (
                    format!("in {home}"),
                    format!("is defined in {home}, which a path to {preheader} avoids"),
                ),
            };
            clauses.push(format!("{} {clause}", self.name(member)));
            self.rw.point(Role::Obstruction, member);
            self.show_fact(&REJECTED, member, None, &label);
        }
        clauses.truncate(NAMED);
        if class.members.len() > NAMED {
            let at_least = if class.is_whole { "" } else { "at least " };
            clauses.push(format!(
                "and so on for {at_least}{} more",
                class.members.len() - NAMED
            ));
        }
        format!(
            "No member of its class dominates the preheader: {}.",
            clauses.join("; ")
        )
    }

    fn leave_undef(
        &mut self,
        body: &Body,
        value: NodeId,
        why: &str,
    ) -> Result<Option<NodeId>, Stop> {
        self.rw.point(Role::Header, body.header);
        self.show_fact(&SLOTS, value, None, "starts as undef");
        self.rw.step(
            &LEAVE_UNDEF,
            value,
            "The slot for {0} starts as undef. {1}",
            args![value, why],
        )?;
        Ok(None)
    }
}
