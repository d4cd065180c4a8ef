//! A directed graph, and walks over it.

use super::{Lists, Vertex, VertexMap};
use std::{collections::VecDeque, iter::successors};

/// A control-flow graph. Block 0 is the entry, and two blocks may be joined by several edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    pub(super) forward: Lists,
    pub(super) backward: Lists,
}

impl Graph {
    /// A graph of `len` blocks with these edges between block numbers, `(source, target)`, whose order it keeps.
    pub fn new(len: usize, edges: &[(usize, usize)]) -> Graph {
        let edges = edges
            .iter()
            .map(|&(source, target)| (Vertex::from(source), Vertex::from(target)));
        Graph {
            forward: Lists::group(len, edges.clone()),
            backward: Lists::group(len, edges.map(|(source, target)| (target, source))),
        }
    }

    /// The number of blocks.
    #[inline]
    pub fn len(&self) -> usize {
        self.forward.len()
    }

    /// Whether there is not even an entry.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Every block, by number.
    #[inline]
    pub fn vertices(&self) -> impl Iterator<Item = Vertex> + Clone + use<> {
        (0..self.len()).map(Vertex::from)
    }

    /// A table that has `value` for each block.
    pub fn table<T: Clone>(&self, value: T) -> VertexMap<T> {
        vec![value; self.len()].into()
    }

    /// The target of each edge from a block.
    #[inline]
    pub fn successors(&self, block: Vertex) -> &[Vertex] {
        &self.forward[block]
    }

    /// The source of each edge to a block.
    #[inline]
    pub fn predecessors(&self, block: Vertex) -> &[Vertex] {
        &self.backward[block]
    }

    /// Every edge, by source.
    pub fn edges(&self) -> impl Iterator<Item = (Vertex, Vertex)> + Clone + '_ {
        self.vertices().flat_map(|source| {
            self.successors(source)
                .iter()
                .map(move |&target| (source, target))
        })
    }

    /// The reachable blocks in post order, from a search that takes a block's first successor first.
    pub fn post_order(&self) -> Vec<Vertex> {
        self.finishing_order(|edges| edges.next())
    }

    /// The reverse of [`Graph::post_order`]. The last arm of a branch comes first.
    pub fn reverse_post_order(&self) -> Vec<Vertex> {
        let mut order = self.post_order();
        order.reverse();
        order
    }

    /// The reverse post order in which the first arm of a branch comes first, as a person would write the blocks.
    pub fn program_order(&self) -> Vec<Vertex> {
        let mut order = self.finishing_order(|edges| edges.next_back());
        order.reverse();
        order
    }

    fn finishing_order<'a>(
        &'a self,
        next: impl Fn(&mut std::slice::Iter<'a, Vertex>) -> Option<&'a Vertex>,
    ) -> Vec<Vertex> {
        let mut order = Vec::with_capacity(self.len());
        if self.is_empty() {
            return order;
        }
        let mut seen = self.table(false);
        seen[Vertex::ENTRY] = true;
        let mut stack = vec![(Vertex::ENTRY, self.successors(Vertex::ENTRY).iter())];
        while let Some((block, edges)) = stack.last_mut() {
            match next(edges) {
                Some(&target) if seen[target] => {}
                Some(&target) => {
                    seen[target] = true;
                    stack.push((target, self.successors(target).iter()));
                }
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order
    }

    /// A shortest path from the entry to `goal` that does not pass through `avoided` on the way. It is the proof
    /// that `avoided` does not strictly dominate `goal`.
    pub fn path_avoiding(&self, goal: Vertex, avoided: Vertex) -> Option<Vec<Vertex>> {
        let mut came_from = self.table(None::<Vertex>);
        let mut queue = VecDeque::from([Vertex::ENTRY]);
        while let Some(block) = queue.pop_front() {
            if block == goal {
                let mut path: Vec<_> = successors(Some(goal), |&block| came_from[block]).collect();
                path.reverse();
                return Some(path);
            }
            for &target in self.successors(block) {
                if block != avoided && target != Vertex::ENTRY && came_from[target].is_none() {
                    came_from[target] = Some(block);
                    queue.push_back(target);
                }
            }
        }
        None
    }
}
