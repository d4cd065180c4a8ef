//! Dominators, post-dominators, frontiers and loops, over any control-flow graph.
//!
//! Blocks are numbered from 0, which is the entry. Nothing here recurses, so a graph may be of any depth.

mod cfg;
mod digraph;
mod dominators;
mod frontiers;
mod lists;
mod loops;
mod post_dominators;

pub use cfg::Cfg;
pub use digraph::Graph;
pub use dominators::Dominators;
pub use lists::Lists;
pub use loops::{Cycle, Loops};

/// Stands for no block in a dense table.
const NONE: usize = usize::MAX;

#[inline]
fn some(entry: usize) -> Option<usize> {
    (entry != NONE).then_some(entry)
}

/// The block that another has been merged into, in a table in which an unmerged block names itself.
fn representative(merged: &mut [usize], mut block: usize) -> usize {
    while merged[block] != block {
        merged[block] = merged[merged[block]];
        block = merged[block];
    }
    block
}
