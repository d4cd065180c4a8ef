//! Dominance frontiers. Together they may be of the square of the graph's size, but their sizes and their starts are not.

use super::{Dominators, Graph, Lists, Vertex, VertexMap, representative};

impl Dominators {
    /// For each block, those where its dominance ends: it dominates a predecessor of theirs, but not strictly them.
    pub fn frontiers(&self, graph: &Graph) -> Lists {
        self.frontiers_up_to(graph, usize::MAX)
    }

    /// The first `most` blocks of each frontier, where `most` is at least 1.
    pub fn frontiers_up_to(&self, graph: &Graph, most: usize) -> Lists {
        let mut pairs = Vec::new();
        let (mut latest, mut lengths) = (graph.table(None), graph.table(0));
        // A block whose list is full is merged into its parent, so that no climb comes through it again.
        let mut merged: VertexMap<Vertex> = graph.vertices().chain([self.top()]).collect();
        for join in graph.vertices() {
            for source in self.sources(graph, join) {
                let mut block = representative(&mut merged, source);
                while block != self.top()
                    && self.depth(block) >= self.depth(join)
                    && latest[block] != Some(join)
                {
                    pairs.push((block, join));
                    (latest[block], lengths[block]) = (Some(join), lengths[block] + 1);
                    if lengths[block] == most {
                        merged[block] = self.above(block);
                    }
                    block = representative(&mut merged, self.above(block));
                }
            }
        }
        Lists::group(graph.len(), pairs.iter().copied())
    }

    /// The size of each block's frontier.
    pub fn frontier_sizes(&self, graph: &Graph) -> VertexMap<usize> {
        // A join is in the frontier of each block on the paths from its sources up to, but without, its dominator. So
        // it counts at each source, and is taken back where two paths meet and where the last one ends.
        let mut sizes = VertexMap::from(vec![0_isize; graph.len() + 1]);
        for join in graph.vertices() {
            let mut sources: Vec<Vertex> = self.sources(graph, join).collect();
            sources.sort_unstable_by_key(|&source| self.position(source));
            for (index, &source) in sources.iter().enumerate() {
                let meeting = sources
                    .get(index + 1)
                    .and_then(|&next| self.common_ancestor(source, next));
                sizes[source] += 1;
                sizes[meeting.unwrap_or(self.above(join))] -= 1;
            }
        }
        for &block in self.preorder().iter().rev() {
            let size = sizes[block];
            sizes[self.above(block)] += size;
        }
        graph
            .vertices()
            .map(|block| sizes[block] as usize)
            .collect()
    }

    /// The reachable predecessors of a block.
    fn sources(&self, graph: &Graph, block: Vertex) -> impl Iterator<Item = Vertex> {
        graph
            .predecessors(block)
            .iter()
            .copied()
            .filter(|&source| self.contains(source))
    }
}
