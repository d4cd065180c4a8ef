//! Many short lists in two allocations.

use super::Vertex;
use std::ops::Index;

/// A list of blocks for each block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists {
    /// List `n` is `items[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<usize>,
    items: Vec<Vertex>,
}

impl Lists {
    /// Sorts `(owner, item)` pairs into `len` lists, each in the order given.
    pub fn group(len: usize, pairs: impl Iterator<Item = (Vertex, Vertex)> + Clone) -> Lists {
        // The bounds are counted one place late, so that filling the lists moves each into its own place.
        let mut bounds = vec![0; len + 2];
        pairs
            .clone()
            .for_each(|(owner, _)| bounds[owner.index() + 2] += 1);
        for owner in 2..bounds.len() {
            bounds[owner] += bounds[owner - 1];
        }
        let mut items = vec![Vertex::ENTRY; bounds[len + 1]];
        for (owner, item) in pairs {
            items[bounds[owner.index() + 1]] = item;
            bounds[owner.index() + 1] += 1;
        }
        bounds.pop();
        Lists { bounds, items }
    }

    pub(super) fn len(&self) -> usize {
        self.bounds.len() - 1
    }
}

impl Index<Vertex> for Lists {
    type Output = [Vertex];

    #[inline]
    fn index(&self, owner: Vertex) -> &[Vertex] {
        &self.items[self.bounds[owner.index()]..self.bounds[owner.index() + 1]]
    }
}
