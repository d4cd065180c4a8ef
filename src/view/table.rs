//! A table by node that is a hash map for one step, and an array for a whole pass.

use crate::ir::{NodeId, NodeMap};

pub(super) enum Table<T> {
    Sparse(NodeMap<T>),
    Dense(Vec<Option<T>>),
}

impl<T: Copy> Table<T> {
    /// A table for about so many entries, among nodes whose indices are below `bound`.
    pub fn new(entries: usize, bound: usize) -> Table<T> {
        if entries > bound / 32 {
            Table::Dense(vec![None; bound])
        } else {
            Table::Sparse(NodeMap::default())
        }
    }

    #[inline]
    pub fn get(&self, node: NodeId) -> Option<T> {
        match self {
            Table::Sparse(map) => map.get(&node).copied(),
            Table::Dense(cells) => *cells.get(node.index())?,
        }
    }

    #[inline]
    pub fn set(&mut self, node: NodeId, value: T) {
        match self {
            Table::Sparse(map) => map.extend([(node, value)]),
            Table::Dense(cells) => cells[node.index()] = Some(value),
        }
    }
}
