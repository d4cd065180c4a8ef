//! Where things are in a function: dominance between instructions, and where values are live.

use crate::dialects::sil::can_return;
use crate::dialects::sil::node::{Kind, View};
use crate::graph::{Cfg, Dominators, Loops, Vertex, VertexMap};
use crate::ir::{NodeId, Store};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::OnceCell;
use std::iter::successors;

/// The room between two positions of a freshly numbered block.
const GAP: u64 = 1 << 32;

/// A block's number and a position in it.
pub(super) type Point = (Vertex, u64);

/// By node, a block's number or an instruction's position. A new instruction's is 0.
#[derive(Default)]
pub(super) struct Order(Vec<u64>);

/// The control-flow graph, which stays as it is until the stack is repaired.
pub(super) struct Flow<'a> {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub reverse_post_order: Vec<Vertex>,
    /// By block, whether the function can still return from there.
    pub returns: VertexMap<bool>,
    /// By block, its last parameter when it was numbered.
    last_parameters: VertexMap<Option<NodeId>>,
    loops: OnceCell<Loops>,
    order: &'a mut Order,
}

impl<'a> Flow<'a> {
    pub fn of(ir: &Store, cfg: Cfg, dominators: Dominators, order: &'a mut Order) -> Flow<'a> {
        order.0.resize(ir.id_bound(), 0);
        for (number, block) in cfg.blocks().iter().enumerate() {
            order.0[block.index()] = number as u64;
        }
        let (reverse_post_order, returns) = (cfg.reverse_post_order(), can_return(ir, &cfg));
        let last_parameters = cfg.table(None);
        Flow {
            cfg,
            dominators,
            reverse_post_order,
            returns,
            last_parameters,
            loops: OnceCell::new(),
            order,
        }
    }

    /// A block's first instruction, without a walk past all its parameters.
    pub fn first_instruction(&self, ir: &Store, block: NodeId) -> NodeId {
        let first = ir.first(block);
        let last_parameter = first
            .filter(|&first| ir.is(first, Kind::Parameter))
            .and_then(|_| self.last_parameters[self.block(ir, block)])
            .filter(|&last| ir.parent(last) == Some(block));
        let mut rest = successors(last_parameter.or(first), |&node| ir.next(node));
        rest.find(|&node| ir.is(node, Kind::Instruction))
            .expect("a block has a terminator")
    }

    /// Gives positions to all instructions. Those that are inserted or moved later have none until the next time.
    pub fn number(&mut self, ir: &Store) {
        self.order.0.resize(ir.id_bound(), 0);
        for (&block, last_parameter) in self.cfg.blocks().iter().zip(&mut self.last_parameters) {
            *last_parameter = ir.parameters(block).last();
            for (instruction, index) in ir.instructions(block).zip(1..) {
                self.order.0[instruction.index()] = index * GAP;
            }
        }
    }

    /// Gives a position to an instruction that is new or has moved. Where there is no room, a run of its neighbours is
    /// spread out, and the longer the run is, the more room it must get. That keeps such runs rare.
    pub fn renumber(&mut self, ir: &Store, instruction: NodeId) {
        self.order.0.resize(ir.id_bound(), 0);
        let (mut first, mut last, mut gaps) = (instruction, instruction, 2);
        let (start, room) = loop {
            let (before, after) = (
                ir.prev(first)
                    .filter(|&node| ir.is(node, Kind::Instruction)),
                ir.next(last),
            );
            let start = before.map_or(1, |node| self.position(ir, node));
            let room = after
                .map_or(Live::OUT, |node| self.position(ir, node))
                .saturating_sub(start);
            if start != 0 && room > gaps * gaps {
                break (start, room);
            }
            (first, last) = (before.unwrap_or(first), after.unwrap_or(last));
            gaps += u64::from(before.is_some()) + u64::from(after.is_some());
        };
        for (instruction, index) in successors(Some(first), |&node| ir.next(node)).zip(1..gaps) {
            self.order.0[instruction.index()] = start + room / gaps * index;
        }
    }

    /// The number of the block that holds a node.
    #[inline]
    pub fn block(&self, ir: &Store, node: NodeId) -> Vertex {
        Vertex::from(self.order.0[ir.block_of(node).index()] as usize)
    }

    /// A block's parameters stand at 1, before all its instructions.
    #[inline]
    fn position(&self, ir: &Store, node: NodeId) -> u64 {
        ir.instruction_of(node)
            .map_or(1, |instruction| self.order.0[instruction.index()])
    }

    #[inline]
    pub fn point(&self, ir: &Store, node: NodeId) -> Point {
        (self.block(ir, node), self.position(ir, node))
    }

    /// Whether one node comes before another on every path.
    pub fn precedes(&self, ir: &Store, first: NodeId, second: NodeId) -> bool {
        let (first, second) = (self.point(ir, first), self.point(ir, second));
        if first.0 == second.0 {
            first.1 < second.1
        } else {
            self.dominators.dominates(first.0, second.0)
        }
    }

    /// The later of two instructions, of which one dominates the other.
    #[inline]
    pub fn later(&self, ir: &Store, a: Option<NodeId>, b: Option<NodeId>) -> Option<NodeId> {
        a.zip(b).map_or(a.or(b), |(a, b)| {
            Some(if self.precedes(ir, a, b) { b } else { a })
        })
    }

    pub fn loops(&self) -> &Loops {
        self.loops
            .get_or_init(|| Loops::new(&self.cfg, &self.dominators))
    }

    pub fn is_in_loop(&self, block: Vertex) -> bool {
        self.loops().innermost(block).is_some()
    }

    /// The least common ancestor of the blocks that hold these nodes.
    pub fn ancestor(&self, ir: &Store, nodes: impl IntoIterator<Item = NodeId>) -> Option<Vertex> {
        self.dominators
            .common_ancestor_of(nodes.into_iter().map(|node| self.block(ir, node)))
    }
}

/// Whether a value is a block argument to which branches pass operands.
pub(super) fn is_phi(ir: &Store, value: NodeId) -> bool {
    ir.is(value, Kind::Parameter)
        && terminator_before(ir, value).is_some_and(|last| ir.op(last).passes_arguments())
}

/// The instruction that gives a value. For a parameter, that is a terminator that leads to its block.
pub(super) fn definition(ir: &Store, value: NodeId) -> Option<NodeId> {
    ir.instruction_of(value)
        .or_else(|| terminator_before(ir, value))
}

fn terminator_before(ir: &Store, parameter: NodeId) -> Option<NodeId> {
    ir.parent(ir.uses(ir.parent(parameter)?).next()?)
}

/// The stretches of code in which some values are live. Each runs from just after one position up to another.
#[derive(Default)]
pub(super) struct Live {
    stretches: FxHashMap<Vertex, SmallVec<[(u64, u64); 2]>>,
}

impl Live {
    /// The end of a stretch that goes on into a successor.
    pub const OUT: u64 = u64::MAX;

    /// Adds the code between a definition and these uses.
    pub fn add(
        &mut self,
        ir: &Store,
        flow: &Flow,
        definition: NodeId,
        uses: impl IntoIterator<Item = NodeId>,
    ) {
        let (home, start) = flow.point(ir, definition);
        let mut waiting: SmallVec<[Point; 8]> =
            uses.into_iter().map(|user| flow.point(ir, user)).collect();
        let mut left = FxHashSet::default();
        while let Some((block, end)) = waiting.pop() {
            let start = if block == home { start } else { 0 };
            let stretches = self.stretches.entry(block).or_default();
            match stretches.last_mut().filter(|last| last.0 == start) {
                Some(last) => last.1 = last.1.max(end),
                None => stretches.push((start, end)),
            }
            if block != home {
                let before = flow
                    .cfg
                    .predecessors(block)
                    .iter()
                    .filter(|&&before| left.insert(before));
                waiting.extend(before.map(|&before| (before, Live::OUT)));
            }
        }
    }

    /// Adds the stretches of other values.
    pub fn merge(&mut self, other: Live) {
        for (block, stretches) in other.stretches {
            self.stretches.entry(block).or_default().extend(stretches);
        }
    }

    /// Whether a value is still needed when the instruction at this point starts.
    pub fn covers(&self, (block, position): Point) -> bool {
        self.stretches.get(&block).is_some_and(|all| {
            all.iter()
                .any(|&(start, end)| start < position && position <= end)
        })
    }

    /// Each block in which something is live, with the last position at which it is.
    pub fn ends(&self) -> impl Iterator<Item = Point> + '_ {
        self.stretches.iter().map(|(&block, all)| {
            (
                block,
                all.iter().map(|stretch| stretch.1).max().unwrap_or(0),
            )
        })
    }
}
