//! Repairs the stack, so that slots are freed last in, first out, and on every path.
//!
//! A slot must outlive each one that is allocated during its life. So the slots that are live at some point form a
//! stack, and the topmost one stands for them all: each knows the one beneath it.

use super::flow::Flow;
use super::{Done, Lowering, rules};
use crate::args;
use crate::dialects::sil::build::Make;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::graph::{Dominators, Vertex, VertexMap};
use crate::ir::{Build, InsertPoint, NodeId, NodeMap, Role};
use smallvec::SmallVec;

/// A stack of slots, by the number of its topmost one. Numbers follow dominance, and 0 is the empty stack.
type Top = usize;

/// An allocation or a deallocation.
#[derive(Clone, Copy)]
struct Event {
    slot: usize,
    instruction: NodeId,
    frees: bool,
}

/// Where a slot must be freed.
#[derive(Clone, Copy)]
enum FreePoint {
    After(NodeId),
    OnEdge(NodeId),
}

/// What must change about the freeing of one slot.
#[derive(Clone, Default)]
struct Repair {
    /// The deallocations that come too early, and the slot that outlives the first of them.
    early: SmallVec<[NodeId; 2]>,
    outlived_by: Top,
    missing: SmallVec<[FreePoint; 2]>,
}

struct Stacks {
    /// By slot.
    beneath: Vec<Top>,
    has_grown: bool,
}

impl Stacks {
    /// The stack that holds the slots of two others.
    fn merge(&mut self, a: Top, b: Top) -> Top {
        let (mut high, mut low) = (a.max(b), a.min(b));
        while low != 0 && high != low {
            let next = self.beneath[high];
            if next < low {
                self.beneath[high] = low;
                self.has_grown = true;
            }
            (high, low) = (next.max(low), next.min(low));
        }
        a.max(b)
    }

    /// Adds many slots in one walk down the stack.
    fn merge_all(&mut self, top: Top, mut slots: SmallVec<[usize; 4]>) -> Top {
        slots.sort_unstable_by(|a, b| b.cmp(a));
        let highest = slots.first().map_or(top, |&slot| self.merge(top, slot));
        slots
            .windows(2)
            .for_each(|pair| _ = self.merge(pair[0], pair[1]));
        highest
    }

    /// The stack at the start of a block, from that at its end.
    fn before(&mut self, events: &[Event], end: Top) -> Top {
        events
            .chunk_by(|a, b| a.frees && b.frees)
            .rev()
            .fold(end, |top, run| {
                let top = match run {
                    [only] => self.merge(top, only.slot),
                    _ => self.merge_all(top, run.iter().map(|event| event.slot).collect()),
                };
                if run[0].frees {
                    top
                } else {
                    self.beneath[run[0].slot]
                }
            })
    }

    /// The slots of one stack that a lower one lacks.
    fn above(&self, top: Top, floor: Top) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(top), |&slot| Some(self.beneath[slot]))
            .take_while(move |&slot| slot > floor)
    }
}

/// By block, the slots that every path to its end has allocated and not freed, where they are about to be lost: on the
/// way to a block that does not have them, or at the end of code that never returns.
fn abandoned(
    flow: &Flow,
    events: &VertexMap<Vec<Event>>,
    is_final: &VertexMap<bool>,
) -> VertexMap<Vec<usize>> {
    let (graph, order) = (&flow.cfg, &flow.reverse_post_order);
    // Each slot that outlives its block: its number, that block's place in the order, and the blocks that free it.
    let mut slots: Vec<(usize, usize, SmallVec<[Vertex; 2]>)> = Vec::new();
    for (rank, &block) in order.iter().enumerate() {
        for event in &events[block] {
            if event.frees {
                slots[event.slot - 1].2.push(block)
            } else {
                slots.push((event.slot, rank, SmallVec::new()))
            }
        }
    }
    slots.retain(|(_, rank, frees)| !frees.contains(&order[*rank]));
    // Each 64 slots cost a walk over the function. One is safe if its two ends run once or not at all, and together.
    if slots.len() > u64::BITS as usize && flow.loops().irreducible().is_empty() {
        let post_dominators = Dominators::post(graph);
        let is_paired = |home, free| {
            flow.dominators.dominates(home, free) && post_dominators.dominates(free, home)
        };
        let is_safe =
            |home, free| is_paired(home, free) && !flow.is_in_loop(home) && !flow.is_in_loop(free);
        slots
            .retain(|(_, rank, frees)| !matches!(frees[..], [free] if is_safe(order[*rank], free)));
    }

    let mut found = graph.table(Vec::new());
    for chunk in slots.chunks(u64::BITS as usize) {
        let (mut allocates, mut frees, mut ends) = (graph.table(0), graph.table(0), graph.table(0));
        for (bit, (_, rank, blocks)) in chunk.iter().enumerate() {
            allocates[order[*rank]] |= 1 << bit;
            blocks.iter().for_each(|&block| frees[block] |= 1 << bit);
        }
        let later = &order[chunk[0].1..];
        later.iter().for_each(|&block| ends[block] = u64::MAX);
        let start = |ends: &VertexMap<u64>, block| {
            graph
                .predecessors(block)
                .iter()
                .map(|&before| ends[before])
                .reduce(|a, b| a & b)
        };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in later {
                let bits = start(&ends, block).unwrap_or(0) & !frees[block] | allocates[block];
                has_changed |= std::mem::replace(&mut ends[block], bits) != bits;
            }
        }
        for &block in later {
            let starts = graph
                .successors(block)
                .iter()
                .filter_map(|&next| start(&ends, next));
            let mut lost = ends[block]
                & !starts.fold(if is_final[block] { 0 } else { u64::MAX }, |a, b| a & b);
            while let Some((slot, ..)) = chunk.get(lost.trailing_zeros() as usize) {
                found[block].push(*slot);
                lost &= lost - 1;
            }
        }
    }
    found
}

impl Lowering<'_, '_> {
    pub(super) fn fix_nesting(&mut self) -> Done {
        let order = &self.flow.reverse_post_order;
        let (addresses, events) = self.stack_events(order);
        let mut stacks = Stacks {
            beneath: vec![0; addresses.len() + 1],
            has_grown: true,
        };
        let (mut starts, mut ends) = (
            self.flow.cfg.table(0),
            self.seeds(order, &events, &mut stacks),
        );
        while std::mem::take(&mut stacks.has_grown) {
            for &block in order.iter().rev() {
                let successors = self.flow.cfg.successors(block).iter();
                ends[block] =
                    successors.fold(ends[block], |top, &next| stacks.merge(top, starts[next]));
                let start = stacks.before(&events[block], ends[block]);
                stacks.has_grown |= std::mem::replace(&mut starts[block], start) != start;
            }
        }
        for (repair, &slot) in self
            .repairs(&events, &stacks, &starts, &ends)
            .into_iter()
            .skip(1)
            .zip(&addresses)
        {
            let inner = repair
                .outlived_by
                .checked_sub(1)
                .map(|index| addresses[index])
                .filter(|&inner| inner != slot);
            self.free_later(slot, repair, inner)?;
        }
        Ok(())
    }

    /// By slot, what it takes for each block to start and end with these stacks.
    fn repairs(
        &self,
        events: &VertexMap<Vec<Event>>,
        stacks: &Stacks,
        starts: &VertexMap<Top>,
        ends: &VertexMap<Top>,
    ) -> Vec<Repair> {
        let mut repairs = vec![Repair::default(); stacks.beneath.len()];
        for &block in &self.flow.reverse_post_order {
            let mut top = ends[block];
            for &Event {
                slot,
                instruction,
                frees,
            } in events[block].iter().rev()
            {
                if !frees {
                    top = stacks.beneath[slot];
                } else if slot <= top {
                    if repairs[slot].early.is_empty() {
                        repairs[slot].outlived_by = top;
                    }
                    repairs[slot].early.push(instruction);
                } else {
                    for below in stacks.above(stacks.beneath[slot], top) {
                        repairs[below].missing.push(FreePoint::After(instruction));
                    }
                    top = slot;
                }
            }
            for edge in self.rw.edges(self.flow.cfg.block(block)) {
                let floor = self
                    .rw
                    .target(edge)
                    .map_or(0, |next| starts[self.flow.block(self.rw, next)]);
                stacks
                    .above(ends[block], floor)
                    .for_each(|slot| repairs[slot].missing.push(FreePoint::OnEdge(edge)));
            }
        }
        repairs
    }

    /// The slots' addresses from number 1 on, and the events in each block.
    fn stack_events(&self, order: &[Vertex]) -> (Vec<NodeId>, VertexMap<Vec<Event>>) {
        let (mut addresses, mut numbers) = (Vec::new(), NodeMap::default());
        let mut events = self.flow.cfg.table(Vec::new());
        for &block in order {
            for instruction in self.rw.instructions(self.flow.cfg.block(block)) {
                if let Some(address) = self
                    .rw
                    .freeing_op(instruction)
                    .and_then(|_| self.rw.result(instruction))
                {
                    addresses.push(address);
                    numbers.insert(address, addresses.len());
                    events[block].push(Event {
                        slot: addresses.len(),
                        instruction,
                        frees: false,
                    });
                } else if let Some(&slot) = self
                    .rw
                    .freed(instruction)
                    .and_then(|address| numbers.get(&address))
                {
                    events[block].push(Event {
                        slot,
                        instruction,
                        frees: true,
                    });
                }
            }
        }
        (addresses, events)
    }

    /// By block, the slots that are live at its end although no deallocation need follow.
    fn seeds(
        &self,
        order: &[Vertex],
        events: &VertexMap<Vec<Event>>,
        stacks: &mut Stacks,
    ) -> VertexMap<Top> {
        let (cfg, returns) = (&self.flow.cfg, &self.flow.returns);
        let mut rank = cfg.table(0);
        order
            .iter()
            .enumerate()
            .for_each(|(index, &block)| rank[block] = index);
        let goes_on = |block: Vertex| {
            !cfg.successors(block).is_empty()
                && cfg
                    .successors(block)
                    .iter()
                    .all(|&next| rank[next] > rank[block])
        };
        let is_final: VertexMap<bool> = cfg
            .vertices()
            .map(|block| !returns[block] && !goes_on(block))
            .collect();
        abandoned(&self.flow, events, &is_final)
            .into_iter()
            .map(|slots| stacks.merge_all(0, slots.into()))
            .collect()
    }

    fn free_later(
        &mut self,
        slot: NodeId,
        Repair {
            mut early, missing, ..
        }: Repair,
        inner: Option<NodeId>,
    ) -> Done {
        if early.is_empty() && missing.is_empty() {
            return Ok(());
        }
        self.use_location_of(slot);
        let op = self.rw.freeing_op(self.owner(slot)).expect("it is a slot");
        for id in missing {
            let insert_at = match id {
                FreePoint::After(free) => InsertPoint::After(free),
                FreePoint::OnEdge(edge) => self.start_of_edge(edge),
            };
            match early.pop() {
                Some(free) => _ = self.rw.move_to(free, insert_at),
                None => _ = self.emit_on(insert_at, op, "%", None, slot),
            }
        }
        early.into_iter().for_each(|free| _ = self.rw.remove(free));
        self.rw.point(Role::Definition, self.owner(slot));
        let Some(inner) = inner else {
            let template = "The slot {0} is still allocated on a path that leaves its scope, so it is freed there.";
            return Ok(self
                .rw
                .step(&rules::FIX_NESTING, slot, template, args![slot])?);
        };
        self.rw.point(Role::Obstruction, self.owner(inner));
        let template =
            "The slot {0} lies beneath {1} on the stack, so it is not freed until {1} is.";
        Ok(self
            .rw
            .step(&rules::FIX_NESTING, slot, template, args![slot, inner])?)
    }

    /// The top of the block that an edge leads to, which is first made a block of its own if others lead there too.
    fn start_of_edge(&mut self, edge: NodeId) -> InsertPoint {
        let target = self.rw.target(edge).expect("the edge leads to a block");
        if self.rw.uses(target).nth(1).is_none() {
            return self.top(target);
        }
        let source = self.rw.block_of(edge);
        let label = self.names.label(
            self.rw,
            &format!("{}_end", self.rw.str(self.rw.text(source))),
        );
        let (block, onward) = (self.rw.block(label), self.rw.edge(target, []));
        while let Some(operand) = self.rw.first(edge) {
            self.rw.put(operand, InsertPoint::Last(onward));
        }
        self.rw.insert(block, InsertPoint::After(source));
        self.rw.retarget(edge, block);
        InsertPoint::Before(self.emit(InsertPoint::Last(block), Op::Br, "%", [onward]))
    }
}
