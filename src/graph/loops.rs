//! Natural loops, and the cycles that are not natural loops.

use super::{ABSENT, Dominators, Graph, Lists, Vertex, VertexMap, representative};
use std::iter::successors;

/// The nest of natural loops. A loop is known by its header, and all back edges to one header make one loop.
#[derive(Clone, Debug)]
pub struct Loops {
    /// By block, the header of the innermost loop that holds it and that it does not head.
    around: VertexMap<Option<Vertex>>,
    /// By header, its blocks are `members[start..start + size]`. Any other block has size 0.
    starts: VertexMap<usize>,
    sizes: VertexMap<usize>,
    members: Vec<Vertex>,
    depths: VertexMap<usize>,
    headers: Vec<Vertex>,
    irreducible: Vec<Cycle>,
}

/// Blocks that reach each other without a back edge, so that none of them dominates the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cycle {
    /// All of them, by number.
    pub blocks: Vec<Vertex>,
    /// Those at which the cycle can be entered. There are at least two.
    pub entries: Vec<Vertex>,
}

impl Loops {
    /// Finds the loops among the reachable blocks.
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let (mut around, mut sizes) = (graph.table(None::<Vertex>), graph.table(0_usize));
        // Inner loops come first, and each then collapses into its header, so no edge is followed twice.
        let mut collapsed: VertexMap<Vertex> = graph.vertices().collect();
        let mut stack = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            stack.extend(
                graph
                    .predecessors(header)
                    .iter()
                    .filter(|&&latch| dominators.dominates(header, latch)),
            );
            sizes[header] = usize::from(!stack.is_empty());
            while let Some(block) = stack.pop() {
                let block = representative(&mut collapsed, block);
                if block != header && dominators.contains(block) {
                    (collapsed[block], around[block]) = (header, Some(header));
                    let size = sizes[block].max(1);
                    sizes[header] += size;
                    stack.extend(graph.predecessors(block));
                }
            }
        }

        let nested = dominators
            .preorder()
            .iter()
            .filter(|&&block| around[block].is_some() || sizes[block] > 0);
        let mut nested: Vec<Vertex> = nested.copied().collect();
        nested.sort_unstable();
        // An imaginary block stands for the function, around the outermost loops.
        let function = Vertex::from(graph.len());
        let inside = Lists::group(
            graph.len() + 1,
            nested
                .iter()
                .map(|&block| (around[block].unwrap_or(function), block)),
        );
        let (mut starts, mut depths, mut members) = (
            graph.table(ABSENT),
            graph.table(0),
            Vec::with_capacity(nested.len()),
        );
        stack.extend(inside[function].iter().rev());
        while let Some(block) = stack.pop() {
            starts[block] = members.len();
            depths[block] =
                around[block].map_or(0, |header| depths[header]) + usize::from(sizes[block] > 0);
            members.push(block);
            stack.extend(inside[block].iter().rev());
        }
        let headers = members
            .iter()
            .copied()
            .filter(|&block| sizes[block] > 0)
            .collect();
        Loops {
            around,
            starts,
            sizes,
            members,
            depths,
            headers,
            irreducible: cycles(graph, dominators),
        }
    }

    /// The header of every loop, each followed by those of the loops inside it.
    pub fn headers(&self) -> &[Vertex] {
        &self.headers
    }

    /// Whether a back edge leads to the block.
    #[inline]
    pub fn is_header(&self, block: Vertex) -> bool {
        self.sizes[block] > 0
    }

    /// The header of the innermost loop that holds a block. For a header, that is the block itself.
    pub fn innermost(&self, block: Vertex) -> Option<Vertex> {
        if self.is_header(block) {
            Some(block)
        } else {
            self.around[block]
        }
    }

    /// The header of the loop around this header's loop.
    pub fn parent(&self, header: Vertex) -> Option<Vertex> {
        self.around[header]
    }

    /// The headers of the loops that hold a block, innermost first.
    pub fn enclosing(&self, block: Vertex) -> impl Iterator<Item = Vertex> + '_ {
        successors(self.innermost(block), |&header| self.parent(header))
    }

    /// The number of loops that hold a block.
    pub fn depth(&self, block: Vertex) -> usize {
        self.depths[block]
    }

    /// The blocks of a header's loop, with those of inner loops. The header is first.
    pub fn blocks(&self, header: Vertex) -> &[Vertex] {
        if self.is_header(header) {
            &self.members[self.starts[header]..][..self.sizes[header]]
        } else {
            &[]
        }
    }

    /// The blocks of a header's loop with each inner loop reduced to its header. The header is first.
    pub fn outer_blocks(&self, header: Vertex) -> impl Iterator<Item = Vertex> + '_ {
        let blocks = self.blocks(header);
        let skipped = move |at: usize| {
            if at == 0 {
                1
            } else {
                self.sizes[blocks[at]].max(1)
            }
        };
        let positions = successors(blocks.first().map(|_| 0), move |&at| {
            Some(at + skipped(at)).filter(|&next| next < blocks.len())
        });
        positions.map(|at| blocks[at])
    }

    /// Whether a header's loop holds a block, in constant time.
    #[inline]
    pub fn contains(&self, header: Vertex, block: Vertex) -> bool {
        self.starts[block]
            .checked_sub(self.starts[header])
            .is_some_and(|offset| offset < self.sizes[header])
    }

    /// The irreducible cycles. The graph is reducible if there are none.
    pub fn irreducible(&self) -> &[Cycle] {
        &self.irreducible
    }
}

/// The strongly connected components that remain without the back edges, by Kosaraju's algorithm.
fn cycles(graph: &Graph, dominators: &Dominators) -> Vec<Cycle> {
    let sources = |block: Vertex| {
        let all = graph.predecessors(block).iter().copied();
        all.filter(move |&source| {
            dominators.contains(source) && !dominators.dominates(block, source)
        })
    };
    let mut component = graph.table(None::<Vertex>);
    let (mut cycles, mut blocks) = (Vec::new(), Vec::new());
    for first in graph.reverse_post_order() {
        if component[first].is_some() {
            continue;
        }
        component[first] = Some(first);
        blocks.clear();
        blocks.push(first);
        let mut done = 0;
        while let Some(&block) = blocks.get(done) {
            done += 1;
            for source in sources(block) {
                if component[source].is_none() {
                    component[source] = Some(first);
                    blocks.push(source);
                }
            }
        }
        if blocks.len() > 1 {
            blocks.sort_unstable();
            let is_entry =
                |&block: &Vertex| sources(block).any(|source| component[source] != Some(first));
            cycles.push(Cycle {
                entries: blocks.iter().copied().filter(is_entry).collect(),
                blocks: blocks.clone(),
            });
        }
    }
    cycles
}
