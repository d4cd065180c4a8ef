//! The transaction that gives a loop its new header and latch. The function is not valid until its last step.

use super::Job;
use super::body::{Body, Exit, target};
use super::edit::passed;
use super::owned::OWNED;
use super::rules::{DEMUX, NEW_HEADER, NEW_LATCH, PATCH_EDGE, PATCH_PREHEADER, WIRE_HEADER};
use super::slots::Slot;
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::{Value, View};
use crate::ir::{Arg, Build, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop};

const INDEX: &str = "Builtin.Int32";
const FLAG: &str = "Builtin.Int1";

/// A loop's new header and latch.
pub(super) struct Rewritten {
    pub header: NodeId,
    pub latch: NodeId,
    /// The edge from the preheader.
    pub entry: NodeId,
    /// The old header's arguments, which the new one has taken over.
    pub variables: Vec<NodeId>,
    /// The argument for each slot.
    pub carriers: Vec<NodeId>,
    /// The edges into the latch: the exits, and then the old back edge.
    pub edges: Vec<NodeId>,
    /// The edges by which the tests after the loop arrive at its old exit blocks.
    pub arrivals: Vec<NodeId>,
    exit_index: NodeId,
    stay_in_loop: NodeId,
}

impl Job<'_, '_> {
    /// If the pass must stop half way, the whole transaction is undone, so that its last step is valid.
    pub(super) fn rewrite(
        &mut self,
        body: &Body,
        exits: &[Exit],
        slots: &mut [Slot],
    ) -> Result<Rewritten, Stop> {
        let start = self.rw.checkpoint();
        self.transaction(body, exits, slots)
            .inspect_err(|_| self.rw.rollback(start))
    }

    fn transaction(
        &mut self,
        body: &Body,
        exits: &[Exit],
        slots: &mut [Slot],
    ) -> Result<Rewritten, Stop> {
        self.rw.set_mid_rewrite(true);
        let mut new = self.new_header_and_latch(body, slots)?;
        self.patch_preheader(body, &mut new, slots)?;
        let indices: NodeMap<usize> = exits.iter().map(|exit| (exit.block, exit.index)).collect();
        for &edge in body.exit_edges.iter().chain(&body.back_edges) {
            let index = indices.get(&target(self.rw, edge)).copied();
            let edge = self.patch_edge(body, &new, slots, edge, index)?;
            new.edges.push(edge);
        }
        let exit = self.demux(&mut new, exits, slots)?;
        self.wrap_owned(body, &new, slots)?;

        self.rw.set_mid_rewrite(false);
        let (stay, leave) = (self.rw.edge(body.header, []), self.rw.edge(exit, []));
        let test = self.rw.cond_br(new.stay_in_loop, stay, leave);
        self.rw
            .terminator(new.header)
            .inspect(|&br| _ = self.rw.replace(br, test));
        self.rw.point(Role::Header, new.header);
        let template = "{0} runs the body at {2} while {1} is true, and then leaves for {3}. That is now the loop's only exit.";
        self.rw.step(
            &WIRE_HEADER,
            new.header,
            template,
            args![new.header, new.stay_in_loop, body.header, exit],
        )?;
        Ok(new)
    }

    fn new_header_and_latch(&mut self, body: &Body, slots: &[Slot]) -> Result<Rewritten, Stop> {
        let header = self.new_block("header");
        self.rw.insert(header, InsertPoint::Before(body.header));
        let variables: Vec<NodeId> = self.rw.parameters(body.header).collect();
        variables
            .iter()
            .for_each(|&variable| _ = self.rw.move_to(variable, InsertPoint::Last(header)));
        let mut carriers = Vec::new();
        for slot in slots {
            let name = self.name_after(slot.value, "_slot");
            let ownership = if self.is_owned(slot.value) { OWNED } else { "" };
            let carrier = self.add_parameter(header, name, ownership, slot.ty);
            if slot.argument_of.is_none() {
                let outside: Vec<NodeId> = body
                    .uses_outside(self.rw, &self.nest.folds, slot.value)
                    .collect();
                outside
                    .into_iter()
                    .for_each(|operand| _ = self.rw.retarget(operand, carrier));
            }
            carriers.push(carrier);
        }
        let [exit_index, stay_in_loop] =
            [("exitIndex", INDEX), ("stayInLoop", FLAG)].map(|(hint, ty)| {
                let (name, ty) = (self.names.value(self.rw, hint), self.rw.intern(ty));
                self.add_parameter(header, name, "", ty)
            });
        self.show_slots(slots, &carriers, slots.iter().map(|slot| slot.first));
        // Until the header is wired, this keeps the body reachable, so that its dominators can be watched.
        self.add_br(header, body.header, Vec::new());
        self.rw.point(Role::Header, header);
        let template = match slots {
            [] => {
                "{0} is to be the header in place of {1}. It adds the exit index {2} and the flag {3} to its arguments."
            }
            _ => {
                "{0} is to be the header in place of {1}. It adds the exit index {2}, the flag {3} and a slot for each \
                 value that leaves the loop: {4..}."
            }
        };
        let names = [header, body.header, exit_index, stay_in_loop]
            .into_iter()
            .chain(carriers.iter().copied());
        self.rw.step(
            &NEW_HEADER,
            body.header,
            template,
            &names.map(Arg::from).collect::<Vec<_>>(),
        )?;

        let (latch, _) = self.forwarder(
            "latch",
            header,
            InsertPoint::After(body.last(self.rw, &self.nest.folds)),
        );
        let template =
            "Every iteration will end in {0}, which hands its arguments on to the header {1}.";
        self.rw
            .step(&NEW_LATCH, latch, template, args![latch, header])?;
        let entry = self.nest.entering(self.rw, body.header)[0];
        Ok(Rewritten {
            header,
            latch,
            entry,
            variables,
            carriers,
            edges: Vec::new(),
            arrivals: Vec::new(),
            exit_index,
            stay_in_loop,
        })
    }

    fn patch_preheader(
        &mut self,
        body: &Body,
        new: &mut Rewritten,
        slots: &[Slot],
    ) -> Result<(), Stop> {
        let preheader = self.preheader(body);
        let mut values = passed(self.rw, new.entry);
        values.extend(slots.iter().map(|slot| slot.first));
        new.entry = self.redirect(new.entry, new.header, values, None);
        let template = match slots {
            [] => "{0} enters the loop at {1}, with the flag true.",
            _ => "{0} enters the loop at {1}, with each slot's first value and the flag true.",
        };
        self.rw.step(
            &PATCH_PREHEADER,
            preheader,
            template,
            args![preheader, new.header],
        )
    }

    /// Points the back edge, or an edge to the exit of some index, at the new latch.
    fn patch_edge(
        &mut self,
        body: &Body,
        new: &Rewritten,
        slots: &[Slot],
        edge: NodeId,
        index: Option<usize>,
    ) -> Result<NodeId, Stop> {
        let (source, goal, before) = (
            self.rw.block_of(edge),
            target(self.rw, edge),
            passed(self.rw, edge),
        );
        // An owned argument has been consumed by now. `wrap_owned` will pass `none` in place of this `undef`.
        let carried = |job: &mut Job, argument| {
            if job.is_owned(argument) {
                Value::Undef(job.rw.note(argument))
            } else {
                argument.into()
            }
        };
        let mut values = match index {
            Some(_) => new.variables.iter().map(|&it| carried(self, it)).collect(),
            None => before.clone(),
        };
        for (slot, &carrier) in slots.iter().zip(&new.carriers) {
            values.push(match slot.argument_of {
                None if body.is_available(self.rw, slot.value, source) => slot.value.into(),
                Some((block, position)) if block == goal => before[position],
                _ => carried(self, carrier),
            });
        }
        let edge = self.redirect(edge, new.latch, values, index);
        let template = match index {
            Some(_) => {
                "{0} no longer leaves for {1}. It goes to the latch {2} with the flag false and exit index {3}."
            }
            None => "{0} no longer goes back to {1}. It goes to the latch {2} with the flag true.",
        };
        self.rw.step(
            &PATCH_EDGE,
            source,
            template,
            args![source, goal, new.latch, index.unwrap_or(0)],
        )?;
        Ok(edge)
    }

    /// Replaces the edge of a `br` with one that also passes an exit index and the flag.
    fn redirect(
        &mut self,
        edge: NodeId,
        block: NodeId,
        mut values: Vec<Value>,
        exit: Option<usize>,
    ) -> NodeId {
        let br = self.branch_of(edge);
        let flag = if exit.is_some() {
            ("leave", FLAG, 0)
        } else {
            ("stay", FLAG, -1)
        };
        for (hint, ty, number) in [("index", INDEX, exit.unwrap_or(0) as i64), flag] {
            let (literal, value) = self.literal(hint, ty, number);
            self.rw.insert(literal, InsertPoint::Before(br));
            values.push(value.into());
        }
        let new = self.rw.edge(block, values);
        self.rw.replace(edge, new);
        new
    }

    /// An `integer_literal` that is not yet in the function, and its result.
    pub(super) fn literal(&mut self, hint: &str, ty: &str, number: i64) -> (NodeId, NodeId) {
        let name = self.names.value(self.rw, hint);
        let literal = self.rw.integer_literal(name, ty, number);
        (
            literal,
            self.rw.result(literal).expect("a literal has a result"),
        )
    }

    /// Makes the loop's one exit block, and the tests that lead from it to the old ones.
    fn demux(
        &mut self,
        new: &mut Rewritten,
        exits: &[Exit],
        slots: &[Slot],
    ) -> Result<NodeId, Stop> {
        let mut arguments: NodeMap<Vec<Value>> = NodeMap::default();
        for (slot, &carrier) in slots.iter().zip(&new.carriers) {
            slot.argument_of
                .inspect(|&(block, _)| arguments.entry(block).or_default().push(carrier.into()));
        }
        let old_exits: NodeSet = exits.iter().map(|exit| exit.block).collect();
        let mut edge_to = |job: &mut Job, block| {
            let edge = job
                .rw
                .edge(block, arguments.remove(&block).unwrap_or_default());
            new.arrivals
                .extend(old_exits.contains(&block).then_some(edge));
            edge
        };

        let exit = self.new_block("exit");
        let tests: Vec<NodeId> = exits[1..]
            .iter()
            .map(|_| self.new_block("which_exit"))
            .collect();
        // Each block goes on to the next test, and the last one to the last exit.
        let onward = |at: usize| {
            tests
                .get(at)
                .copied()
                .unwrap_or(exits[exits.len() - 1].block)
        };
        let edge = edge_to(self, onward(0));
        let br = self.rw.br(edge);
        self.rw.put(br, InsertPoint::Last(exit));
        self.rw.insert(exit, InsertPoint::After(new.latch));
        for (at, (&test, wanted)) in tests.iter().zip(exits).enumerate() {
            let (literal, index) = self.literal("index", INDEX, wanted.index as i64);
            let name = self.names.value(self.rw, "is_exit");
            let compare = self.rw.builtin(
                name,
                "cmp_eq_Int32",
                &[new.exit_index.into(), index.into()],
                FLAG,
            );
            let (taken, other) = (edge_to(self, wanted.block), edge_to(self, onward(at + 1)));
            let is_wanted = self.rw.result(compare).expect("a builtin has a result");
            let branch = self.rw.cond_br(is_wanted, taken, other);
            [literal, compare, branch]
                .into_iter()
                .for_each(|instruction| self.rw.put(instruction, InsertPoint::Last(test)));
            self.rw.insert(
                test,
                InsertPoint::After(if at == 0 { exit } else { tests[at - 1] }),
            );
        }

        if self.values.is_ossa {
            // Ownership form allows neither critical edges nor, for most types, arguments on a `cond_br`.
            new.arrivals
                .iter()
                .for_each(|&edge| _ = self.branch_of(edge));
        }

        let template = match exits {
            [_] => "{0} is the loop's new exit block, and goes on to {2}.",
            _ => {
                "{0} is the loop's new exit block. After it, the exit index {1} chooses among {2..}."
            }
        };
        let names = [exit, new.exit_index]
            .into_iter()
            .chain(exits.iter().map(|exit| exit.block));
        self.rw.step(
            &DEMUX,
            exit,
            template,
            &names.map(Arg::from).collect::<Vec<_>>(),
        )?;
        Ok(exit)
    }
}
