//! Post-dominators, with LLVM's choice of a root for each endless loop.

use super::{Dominators, Graph, Vertex, VertexMap};

/// How many times over the graph may be searched for the far ends of endless loops. After that, any block will do.
const SEARCHES: usize = 64;

impl Dominators {
    /// The post-dominators of a graph. Every block is in the forest, reachable or not.
    pub fn post(graph: &Graph) -> Dominators {
        Dominators::from_roots(&graph.backward, &graph.forward, &graph.ends())
    }
}

impl Graph {
    /// For each block, whether it reaches one that has no successor.
    pub fn reaches_an_exit(&self) -> VertexMap<bool> {
        let mut reaches = self.table(false);
        self.exits()
            .for_each(|exit| self.flood_backward(exit, &mut reaches));
        reaches
    }

    fn exits(&self) -> impl Iterator<Item = Vertex> + '_ {
        self.vertices()
            .filter(|&block| self.successors(block).is_empty())
    }

    /// The blocks without successors, and one block of each loop that cannot be left.
    fn ends(&self) -> Vec<Vertex> {
        let mut covered = self.reaches_an_exit();
        let mut budget = SEARCHES * self.len();
        let mut candidates = Vec::new();
        for block in self.vertices() {
            if !covered[block] {
                let end = if budget > 0 {
                    self.furthest(block, &mut covered, &mut budget)
                } else {
                    block
                };
                self.flood_backward(end, &mut covered);
                candidates.push(end);
            }
        }
        // A candidate that reaches another, which can only be a later one, is no end after all.
        let mut ends: Vec<_> = self.exits().collect();
        covered.fill(false);
        for candidate in candidates.into_iter().rev() {
            if !covered[candidate] {
                self.flood_backward(candidate, &mut covered);
                ends.push(candidate);
            }
        }
        ends
    }

    /// The last uncovered block that a depth-first search finds, when it tries later blocks first.
    fn furthest(&self, start: Vertex, covered: &mut VertexMap<bool>, budget: &mut usize) -> Vertex {
        let (mut found, mut stack) = (Vec::new(), vec![start]);
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut covered[block], true) {
                found.push(block);
                let height = stack.len();
                stack.extend(self.successors(block));
                stack[height..].sort_unstable();
            }
        }
        found.iter().for_each(|&block| covered[block] = false);
        *budget = budget.saturating_sub(found.len());
        found.pop().unwrap_or(start)
    }

    fn flood_backward(&self, start: Vertex, covered: &mut VertexMap<bool>) {
        let mut stack = vec![start];
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut covered[block], true) {
                stack.extend(self.predecessors(block));
            }
        }
    }
}
