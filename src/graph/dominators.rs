//! The dominator tree, by the Semi-NCA algorithm of Georgiadis and Tarjan.

use super::{ABSENT, Graph, Lists, Vertex, VertexMap};
use std::iter::successors;

/// A dominator tree, or a post-dominator forest. Unreachable blocks are not in a dominator tree.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// One for each block, and a last one for the imaginary parent of the roots.
    nodes: VertexMap<TreeNode>,
    children: Lists,
    preorder: Vec<Vertex>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    /// None for a block outside the tree, and for the imaginary one.
    parent: Option<Vertex>,
    /// A further ancestor. The lengths are skew-binary, so any climb takes logarithmic time.
    jump: Vertex,
    depth: usize,
    /// The subtree is `preorder[start..start + size]`.
    start: usize,
    size: usize,
}

impl Dominators {
    /// The dominators of a graph.
    pub fn new(graph: &Graph) -> Dominators {
        Dominators::from_roots(
            &graph.forward,
            &graph.backward,
            if graph.is_empty() {
                &[]
            } else {
                &[Vertex::ENTRY]
            },
        )
    }

    pub(super) fn from_roots(forward: &Lists, backward: &Lists, roots: &[Vertex]) -> Dominators {
        let (len, top) = (forward.len(), Vertex::from(forward.len()));
        let search = DepthFirst::new(forward, roots);
        let semi = search.semidominators(backward, roots);
        let outside = TreeNode {
            parent: None,
            jump: top,
            depth: 0,
            start: ABSENT,
            size: 0,
        };
        let mut nodes = VertexMap::from(vec![outside; len + 1]);

        // A block's dominator is the nearest ancestor of its search parent that is not after its semidominator.
        for (number, &block) in search.blocks.iter().enumerate().skip(1) {
            let parent = climb(&nodes, search.blocks[search.parents[number]], |at| {
                search.numbers[at] <= semi[number]
            });
            let (near, far) = (nodes[parent], nodes[nodes[parent].jump]);
            let jump = if near.depth - far.depth == far.depth - nodes[far.jump].depth {
                far.jump
            } else {
                parent
            };
            nodes[block] = TreeNode {
                parent: Some(parent),
                jump,
                depth: near.depth + 1,
                start: ABSENT,
                size: 1,
            };
        }
        for &block in search.blocks[1..].iter().rev() {
            let TreeNode { parent, size, .. } = nodes[block];
            nodes[parent.unwrap_or(top)].size += size;
        }

        let children = Lists::group(
            len + 1,
            (0..len)
                .map(Vertex::from)
                .filter_map(|block| Some((nodes[block].parent?, block))),
        );
        let mut preorder = vec![top; search.blocks.len() - 1];
        for &block in &search.blocks {
            let mut start = if block == top {
                0
            } else {
                nodes[block].start + 1
            };
            for &child in &children[block] {
                (nodes[child].start, preorder[start]) = (start, child);
                start += nodes[child].size;
            }
        }
        Dominators {
            nodes,
            children,
            preorder,
        }
    }

    /// The imaginary parent of the roots.
    pub(super) fn top(&self) -> Vertex {
        Vertex::from(self.nodes.len() - 1)
    }

    /// Whether the block is in the tree, which for dominators means that it is reachable.
    #[inline]
    pub fn contains(&self, block: Vertex) -> bool {
        self.nodes[block].parent.is_some()
    }

    /// The immediate dominator. A root has none, and nor has a block outside the tree.
    #[inline]
    pub fn parent(&self, block: Vertex) -> Option<Vertex> {
        self.nodes[block]
            .parent
            .filter(|&parent| parent != self.top())
    }

    /// The parent of a block of the tree, which for a root is [`Dominators::top`].
    pub(super) fn above(&self, block: Vertex) -> Vertex {
        self.nodes[block].parent.unwrap_or(self.top())
    }

    /// A block's position in [`Dominators::preorder`].
    pub(super) fn position(&self, block: Vertex) -> usize {
        self.nodes[block].start
    }

    /// The block itself, then its parent, and so on to its root.
    pub fn ancestors(&self, block: Vertex) -> impl Iterator<Item = Vertex> + Clone + '_ {
        successors(Some(block), |&block| self.parent(block))
    }

    /// The blocks that this one immediately dominates, by number.
    pub fn children(&self, block: Vertex) -> &[Vertex] {
        &self.children[block]
    }

    /// The blocks of the tree that have no parent.
    pub fn roots(&self) -> &[Vertex] {
        &self.children[self.top()]
    }

    /// The number of blocks that strictly dominate this one.
    #[inline]
    pub fn depth(&self, block: Vertex) -> usize {
        self.nodes[block].depth.saturating_sub(1)
    }

    /// All blocks of the tree, each before those that it dominates.
    pub fn preorder(&self) -> &[Vertex] {
        &self.preorder
    }

    /// The block, followed by all others that it dominates.
    pub fn subtree(&self, block: Vertex) -> &[Vertex] {
        let TreeNode { start, size, .. } = self.nodes[block];
        if size == 0 {
            &[]
        } else {
            &self.preorder[start..start + size]
        }
    }

    /// Whether `above` is `below` or one of its ancestors, in constant time. False if either is outside the tree.
    #[inline]
    pub fn dominates(&self, above: Vertex, below: Vertex) -> bool {
        let TreeNode { start, size, .. } = self.nodes[above];
        self.nodes[below]
            .start
            .checked_sub(start)
            .is_some_and(|offset| offset < size)
    }

    /// The deepest block that dominates both.
    pub fn common_ancestor(&self, a: Vertex, b: Vertex) -> Option<Vertex> {
        let found = climb(&self.nodes, a, |at| {
            at == self.top() || self.dominates(at, b)
        });
        (self.contains(a) && found != self.top()).then_some(found)
    }

    /// The deepest block that dominates all of these, if there are any.
    pub fn common_ancestor_of(&self, blocks: impl IntoIterator<Item = Vertex>) -> Option<Vertex> {
        let mut blocks = blocks.into_iter();
        let first = blocks.next().filter(|&block| self.contains(block))?;
        blocks.try_fold(first, |found, block| self.common_ancestor(found, block))
    }
}

/// The nearest ancestor that is high enough. All above that one must be so too.
fn climb(
    nodes: &VertexMap<TreeNode>,
    mut block: Vertex,
    is_high_enough: impl Fn(Vertex) -> bool,
) -> Vertex {
    while !is_high_enough(block) {
        let TreeNode { parent, jump, .. } = nodes[block];
        block = match parent {
            Some(parent) if is_high_enough(jump) => parent,
            _ => jump,
        };
    }
    block
}

/// A depth-first search from an imaginary block above the roots, which gets number 0.
struct DepthFirst {
    /// By block, its preorder number.
    numbers: VertexMap<usize>,
    /// By number, the block.
    blocks: Vec<Vertex>,
    /// By number, the parent's number.
    parents: Vec<usize>,
}

impl DepthFirst {
    fn new(forward: &Lists, roots: &[Vertex]) -> DepthFirst {
        let (len, top) = (forward.len(), Vertex::from(forward.len()));
        let mut search = DepthFirst {
            numbers: vec![ABSENT; len + 1].into(),
            blocks: vec![top],
            parents: vec![0],
        };
        search.numbers[top] = 0;
        let mut stack: Vec<_> = roots.iter().map(|&root| (root, 0)).collect();
        while let Some((block, parent)) = stack.pop() {
            if search.numbers[block] == ABSENT {
                let number = search.blocks.len();
                search.numbers[block] = number;
                search.blocks.push(block);
                search.parents.push(parent);
                stack.extend(forward[block].iter().map(|&target| (target, number)));
            }
        }
        search
    }

    /// By number, the earliest block that reaches it through later ones only.
    fn semidominators(&self, backward: &Lists, roots: &[Vertex]) -> Vec<usize> {
        let mut semi = self.parents.clone();
        roots.iter().for_each(|&root| semi[self.numbers[root]] = 0);
        // `least[n]` is the least semidominator on the path from `n` up to, but without, `ancestors[n]`.
        let (mut ancestors, mut least) = (
            self.parents.clone(),
            (0..self.blocks.len()).collect::<Vec<_>>(),
        );
        let mut path = Vec::new();
        for number in (1..self.blocks.len()).rev() {
            for source in backward[self.blocks[number]]
                .iter()
                .map(|&source| self.numbers[source])
                .filter(|&source| source != ABSENT)
            {
                let mut at = source;
                while ancestors[at] > number {
                    path.push(at);
                    at = ancestors[at];
                }
                while let Some(below) = path.pop() {
                    (ancestors[below], least[below]) = (ancestors[at], least[below].min(least[at]));
                    at = below;
                }
                semi[number] = semi[number].min(least[source]);
            }
            least[number] = semi[number];
        }
        semi
    }
}
