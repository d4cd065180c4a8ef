//! Tables by node, for what is asked about each token on the screen.

use crate::ir::{NodeId, NodeMap};

/// A hash map for one step, and an array for a whole pass.
pub(super) enum Table<T> {
    /// With a bit for each node's index, modulo 128, since nearly all nodes that are asked for are absent.
    Sparse(NodeMap<T>, u128),
    Dense(Vec<Option<T>>),
}

impl<T: Copy> Table<T> {
    /// A table for about so many entries, among nodes whose indices are below `bound`.
    pub fn new(entries: usize, bound: usize) -> Table<T> {
        if entries > bound / 32 {
            Table::Dense(vec![None; bound])
        } else {
            Table::Sparse(NodeMap::default(), 0)
        }
    }

    #[inline]
    pub fn get(&self, node: NodeId) -> Option<T> {
        match self {
            Table::Sparse(_, bits) if bits & bit(node) == 0 => None,
            Table::Sparse(map, _) => map.get(&node).copied(),
            Table::Dense(cells) => *cells.get(node.index())?,
        }
    }

    #[inline]
    pub fn set(&mut self, node: NodeId, value: T) {
        match self {
            Table::Sparse(map, bits) => {
                map.insert(node, value);
                *bits |= bit(node);
            }
            Table::Dense(cells) => cells[node.index()] = Some(value),
        }
    }
}

#[inline]
fn bit(node: NodeId) -> u128 {
    1 << (node.index() % 128)
}

/// A cache of the answers that were worked out last. A key's hash picks its one slot.
pub(super) struct Recent<Key, T>([Option<(Key, T)>; 64]);

impl<Key: Copy + PartialEq, T: Copy> Recent<Key, T> {
    pub fn new() -> Self {
        Recent([None; _])
    }

    #[inline]
    pub fn get(&self, key: Key, hash: usize) -> Option<T> {
        let (known, value) = self.0[hash % self.0.len()]?;
        (known == key).then_some(value)
    }

    #[inline]
    pub fn set(&mut self, key: Key, hash: usize, value: T) -> T {
        self.0[hash % self.0.len()] = Some((key, value));
        value
    }
}
