//! Dominators, post-dominators, frontiers and loops, over any control-flow graph.
//!
//! A block is a [`Vertex`], and a loop is known by the vertex of its header. Nothing here recurses, so a graph may be
//! of any depth.

mod cfg;
mod digraph;
mod dominators;
mod frontiers;
mod lists;
mod loops;
mod post_dominators;
mod vertex;

pub use cfg::Cfg;
pub use digraph::Graph;
pub use dominators::Dominators;
pub use lists::Lists;
pub use loops::{Cycle, Loops};
pub use vertex::{Vertex, VertexMap};

/// The position, in some order, of a block that the order leaves out.
const ABSENT: usize = usize::MAX;

/// The block that another has been merged into, in a table in which an unmerged block names itself.
fn representative(merged: &mut VertexMap<Vertex>, mut block: Vertex) -> Vertex {
    while merged[block] != block {
        merged[block] = merged[merged[block]];
        block = merged[block];
    }
    block
}
