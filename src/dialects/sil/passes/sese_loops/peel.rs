//! Peeling one iteration, whose values then serve as the slots' first ones.

use super::Job;
use super::body::Body;
use super::edit::{passed, substitute};
use super::header::Rewritten;
use super::obstacles::uncopyable_in;
use super::rules::{NO_FILLER, NOT_PEELED, PEEL};
use super::slots::Slot;
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Value, View};
use crate::ir::{Arg, InsertPoint, NodeId, NodeMap, Role, Stop};

impl Job<'_, '_> {
    /// Peels if a slot starts as `undef`, or else makes a placeholder for it. Gives the copies through which every path runs, in order.
    pub(super) fn peel(
        &mut self,
        body: &Body,
        new: &Rewritten,
        slots: &mut [Slot],
    ) -> Result<Vec<NodeId>, Stop> {
        let unset: Vec<NodeId> = slots
            .iter()
            .filter(|slot| matches!(slot.first, Value::Undef(_)))
            .map(|slot| slot.value)
            .collect();
        if unset.is_empty() {
            return Ok(Vec::new());
        }
        let fillers = if self.can_peel(body, new) {
            self.fillers(body, new, slots)
        } else {
            None
        };
        let Some(fillers) = fillers else {
            self.placeholders(body, new, slots)?;
            return Ok(Vec::new());
        };
        if !self.rw.allows(&PEEL, new.header) {
            return Ok(Vec::new());
        }

        let (mut blocks, mut copies) = (body.blocks.clone(), NodeMap::default());
        blocks.push(new.latch);
        self.clone_blocks(&blocks, InsertPoint::Before(new.header), &mut copies)?;
        let entry_values = passed(self.rw, new.entry);
        let first_values: NodeMap<Value> = new
            .variables
            .iter()
            .copied()
            .zip(entry_values.iter().copied())
            .collect();
        let in_copy = |value| match value {
            Value::Defined(node) => copies
                .get(&node)
                .map(|&copy| copy.into())
                .or(first_values.get(&node).copied()),
            Value::Undef(_) => None,
        };
        let readers = new.variables.iter().flat_map(|&variable| {
            self.rw
                .uses(variable)
                .map(move |user| (user, variable.into()))
        });
        for (operand, value) in readers.chain(fillers).collect::<Vec<(NodeId, Value)>>() {
            if let Some(&copy) = copies.get(&operand) {
                substitute(self.rw, copy, in_copy(value).unwrap_or(value));
            }
        }

        let edge = self.rw.edge(copies[&body.header], []);
        self.rw.replace(new.entry, edge);
        // Nothing reads the preheader's exit index and flag any more.
        for &value in &entry_values[entry_values.len() - 2..] {
            if let Value::Defined(result) = value {
                self.rw
                    .instruction_of(result)
                    .inspect(|&literal| _ = self.rw.remove(literal));
            }
        }
        let firsts: Vec<NodeId> = self
            .rw
            .parameters(copies[&new.latch])
            .skip(new.variables.len())
            .collect();
        self.show_slots(slots, &new.carriers, firsts.into_iter().map(Value::from));
        self.rw.point(Role::Header, new.header);
        let names = [new.header, copies[&body.header], copies[&new.latch]]
            .into_iter()
            .chain(unset);
        let template = "Nothing before the loop at {0} can be the first value of {3..}, so one iteration is \
                        peeled, as {1} to {2}. That copy computes a real first value, and the undef is gone.";
        self.rw.step(
            &PEEL,
            new.header,
            template,
            &names.map(Arg::from).collect::<Vec<_>>(),
        )?;
        let dominating = body.dominating(new.edges.iter().map(|&edge| self.rw.block_of(edge)));
        Ok(dominating
            .into_iter()
            .chain([new.latch])
            .map(|block| copies[&block])
            .collect())
    }

    /// Whether an iteration can be copied to advantage. If not, this says why.
    fn can_peel(&mut self, body: &Body, new: &Rewritten) -> bool {
        let entry = self.branch_of(new.entry);
        let starts = passed(self.rw, new.entry);
        let arguments: Vec<NodeId> = self.rw.parameters(new.header).collect();
        let obstacle = if arguments
            .into_iter()
            .any(|argument| self.is_owned(argument))
        {
            Some((
                entry,
                "passes owned values, which a copy would have to hand on",
            ))
        } else if starts[..new.variables.len()]
            .iter()
            .any(|start| matches!(start, Value::Undef(_)))
        {
            Some((entry, "passes an undef, which a copy would spread"))
        } else {
            uncopyable_in(self.rw, &self.nest.folds.unfolded(&body.blocks))
        };
        if let Some((instruction, does)) = obstacle {
            let template = "No iteration of the loop at {0} is peeled, since the {1} in {2} {3}.";
            let names = args![new.header, instruction, self.rw.block_of(instruction), does];
            self.rw
                .decline(&NOT_PEELED, new.header, Some(instruction), template, names);
        }
        obstacle.is_none()
    }

    /// For each operand that only carries a slot, what its copy is to pass. There are none if one would be `undef`.
    fn fillers(
        &mut self,
        body: &Body,
        new: &Rewritten,
        slots: &[Slot],
    ) -> Option<Vec<(NodeId, Value)>> {
        let rows: Vec<Vec<NodeId>> = new
            .edges
            .iter()
            .map(|&edge| self.rw.children(edge).collect())
            .collect();
        let mut fillers = Vec::new();
        for (position, (slot, &carrier)) in
            (new.variables.len()..).zip(slots.iter().zip(&new.carriers))
        {
            let column = rows.iter().map(|row| row[position]);
            let given = column.clone().filter_map(|operand| self.rw.target(operand));
            let mut given: Vec<NodeId> = given.filter(|value| *value != carrier).collect();
            given.dedup();
            for operand in column
                .filter(|&operand| self.rw.target(operand) == Some(carrier))
                .collect::<Vec<_>>()
            {
                let source = self.rw.block_of(operand);
                let found = given
                    .iter()
                    .find(|&&value| body.is_available(self.rw, value, source));
                match found.map_or(slot.first, |&value| value.into()) {
                    Value::Undef(_) => {
                        let template = "In a peeled iteration, {1} would have nothing but undef to pass for {2}: no \
                                        value for that slot dominates it. The loop at {0} is not peeled.";
                        let names = args![new.header, source, slot.value];
                        self.rw
                            .decline(&NO_FILLER, new.header, Some(operand), template, names);
                        return None;
                    }
                    filler => fillers.push((operand, filler)),
                }
            }
        }
        Some(fillers)
    }
}
