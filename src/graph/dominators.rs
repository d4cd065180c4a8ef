//! The dominator tree, by the Semi-NCA algorithm of Georgiadis and Tarjan.

use super::{Graph, Lists, NONE, some};
use std::iter::successors;

/// A dominator tree, or a post-dominator forest. Unreachable blocks are not in a dominator tree.
#[derive(Clone, Debug)]
pub struct Dominators {
    /// One for each block, and a last one for the imaginary parent of the roots.
    places: Vec<TreeNode>,
    children: Lists,
    preorder: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: usize,
    /// A further ancestor. The lengths are skew-binary, so any climb takes logarithmic time.
    jump: usize,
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
            if graph.is_empty() { &[] } else { &[0] },
        )
    }

    pub(super) fn from_roots(forward: &Lists, backward: &Lists, roots: &[usize]) -> Dominators {
        let top = forward.len();
        let search = Search::new(forward, roots);
        let semi = search.semidominators(backward, roots);
        let mut places = vec![
            TreeNode {
                parent: NONE,
                jump: top,
                depth: 0,
                start: NONE,
                size: 0
            };
            top + 1
        ];

        // A block's dominator is the nearest ancestor of its search parent that is not after its semidominator.
        for (number, &block) in search.blocks.iter().enumerate().skip(1) {
            let parent = climb(&places, search.blocks[search.parents[number]], |at| {
                search.numbers[at] <= semi[number]
            });
            let (near, far) = (places[parent], places[places[parent].jump]);
            let jump = if near.depth - far.depth == far.depth - places[far.jump].depth {
                far.jump
            } else {
                parent
            };
            places[block] = TreeNode {
                parent,
                jump,
                depth: near.depth + 1,
                start: NONE,
                size: 1,
            };
        }
        for &block in search.blocks[1..].iter().rev() {
            let TreeNode { parent, size, .. } = places[block];
            places[parent].size += size;
        }

        let children = Lists::group(
            top + 1,
            (0..top).filter_map(|block| Some((some(places[block].parent)?, block))),
        );
        let mut preorder = vec![0; search.blocks.len() - 1];
        for &block in &search.blocks {
            let mut start = if block == top {
                0
            } else {
                places[block].start + 1
            };
            for &child in &children[block] {
                (places[child].start, preorder[start]) = (start, child);
                start += places[child].size;
            }
        }
        Dominators {
            places,
            children,
            preorder,
        }
    }

    pub(super) fn top(&self) -> usize {
        self.places.len() - 1
    }

    /// Whether the block is in the tree, which for dominators means that it is reachable.
    #[inline]
    pub fn contains(&self, block: usize) -> bool {
        self.places[block].parent != NONE
    }

    /// The immediate dominator. A root has none, and nor has a block outside the tree.
    #[inline]
    pub fn parent(&self, block: usize) -> Option<usize> {
        some(self.places[block].parent).filter(|&parent| parent != self.top())
    }

    /// The parent of a block of the tree, which for a root is [`Dominators::top`].
    pub(super) fn above(&self, block: usize) -> usize {
        self.places[block].parent
    }

    /// A block's position in [`Dominators::preorder`].
    pub(super) fn position(&self, block: usize) -> usize {
        self.places[block].start
    }

    /// The block itself, then its parent, and so on to its root.
    pub fn ancestors(&self, block: usize) -> impl Iterator<Item = usize> + Clone + '_ {
        successors(Some(block), |&block| self.parent(block))
    }

    /// The blocks that this one immediately dominates, by number.
    pub fn children(&self, block: usize) -> &[usize] {
        &self.children[block]
    }

    /// The blocks of the tree that have no parent.
    pub fn roots(&self) -> &[usize] {
        &self.children[self.top()]
    }

    /// The number of blocks that strictly dominate this one.
    #[inline]
    pub fn depth(&self, block: usize) -> usize {
        self.places[block].depth.saturating_sub(1)
    }

    /// All blocks of the tree, each before those that it dominates.
    pub fn preorder(&self) -> &[usize] {
        &self.preorder
    }

    /// The block, followed by all others that it dominates.
    pub fn subtree(&self, block: usize) -> &[usize] {
        let TreeNode { start, size, .. } = self.places[block];
        if size == 0 {
            &[]
        } else {
            &self.preorder[start..start + size]
        }
    }

    /// Whether `above` is `below` or one of its ancestors, in constant time. False if either is outside the tree.
    #[inline]
    pub fn dominates(&self, above: usize, below: usize) -> bool {
        let TreeNode { start, size, .. } = self.places[above];
        self.places[below]
            .start
            .checked_sub(start)
            .is_some_and(|offset| offset < size)
    }

    /// The deepest block that dominates both.
    pub fn common_ancestor(&self, a: usize, b: usize) -> Option<usize> {
        let found = climb(&self.places, a, |at| {
            at == self.top() || self.dominates(at, b)
        });
        (self.contains(a) && found != self.top()).then_some(found)
    }

    /// The deepest block that dominates all of these, if there are any.
    pub fn common_ancestor_of(&self, blocks: impl IntoIterator<Item = usize>) -> Option<usize> {
        let mut blocks = blocks.into_iter();
        let first = blocks.next().filter(|&block| self.contains(block))?;
        blocks.try_fold(first, |found, block| self.common_ancestor(found, block))
    }
}

/// The nearest ancestor that is high enough. All above that one must be so too.
fn climb(places: &[TreeNode], mut block: usize, is_high_enough: impl Fn(usize) -> bool) -> usize {
    while !is_high_enough(block) {
        let TreeNode { parent, jump, .. } = places[block];
        block = if parent != NONE && is_high_enough(jump) {
            parent
        } else {
            jump
        };
    }
    block
}

/// A depth-first search from an imaginary block above the roots, which gets number 0.
struct Search {
    /// By block, its preorder number.
    numbers: Vec<usize>,
    /// By number, the block.
    blocks: Vec<usize>,
    /// By number, the parent's number.
    parents: Vec<usize>,
}

impl Search {
    fn new(forward: &Lists, roots: &[usize]) -> Search {
        let top = forward.len();
        let mut search = Search {
            numbers: vec![NONE; top + 1],
            blocks: vec![top],
            parents: vec![0],
        };
        search.numbers[top] = 0;
        let mut stack: Vec<_> = roots.iter().map(|&root| (root, 0)).collect();
        while let Some((block, parent)) = stack.pop() {
            if search.numbers[block] == NONE {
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
    fn semidominators(&self, backward: &Lists, roots: &[usize]) -> Vec<usize> {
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
                .filter_map(|&source| some(self.numbers[source]))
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
