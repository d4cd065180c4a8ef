//! The id of a block in a graph, and tables by that id.

use std::{fmt, num::NonZeroU32};
use typed_index_collections::TiVec;

/// A block of one [`Graph`](super::Graph). Vertices are numbered from 0, and compare by number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Vertex(NonZeroU32);

/// A dense table with a value for each vertex.
pub type VertexMap<T> = TiVec<Vertex, T>;

impl Vertex {
    /// The block at which control enters, number 0.
    pub const ENTRY: Vertex = Vertex(NonZeroU32::MIN);

    /// Its number.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl From<usize> for Vertex {
    #[inline]
    fn from(index: usize) -> Vertex {
        // One more than the number is stored, so that `Option<Vertex>` is no larger.
        let stored = u32::try_from(index + 1).ok().and_then(NonZeroU32::new);
        Vertex(stored.expect("a store has fewer nodes than that"))
    }
}

impl From<Vertex> for usize {
    #[inline]
    fn from(vertex: Vertex) -> usize {
        vertex.index()
    }
}

impl fmt::Display for Vertex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.index())
    }
}

impl fmt::Debug for Vertex {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "v{self}")
    }
}
