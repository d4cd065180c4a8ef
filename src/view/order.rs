//! Which of two nodes comes first in the text.

use crate::ir::{NodeId, Store};
use smallvec::SmallVec;

/// How far up and along the tree to look, so that the question costs the same in a program of any size.
const REACH: usize = 4096;

/// Whether `a` starts before `b`. Nodes that are very far apart are ordered by age, as those of the input are.
pub fn precedes(ir: &Store, a: NodeId, b: NodeId) -> bool {
    // Near nodes meet within a few levels, however deep they are.
    for reach in [8, 64, REACH] {
        let [up_a, up_b]: [SmallVec<[NodeId; 8]>; 2] =
            [a, b].map(|start| ir.ancestors(start).take(reach).collect());
        let Some((i, j)) = meeting(&up_a, &up_b) else {
            continue;
        };
        return match (i, j) {
            (0, _) | (_, 0) => i < j,
            _ => precedes_sibling(ir, up_a[i - 1], up_b[j - 1]),
        };
    }
    a < b
}

/// Where two paths towards the root join.
fn meeting(up_a: &[NodeId], up_b: &[NodeId]) -> Option<(usize, usize)> {
    let top_of =
        |path: &[NodeId], other: &[NodeId]| other.iter().position(|node| Some(node) == path.last());
    let (mut i, mut j) = match top_of(up_a, up_b) {
        Some(j) => (up_a.len() - 1, j),
        None => (top_of(up_b, up_a)?, up_b.len() - 1),
    };
    while i > 0 && j > 0 && up_a[i - 1] == up_b[j - 1] {
        (i, j) = (i - 1, j - 1);
    }
    Some((i, j))
}

fn precedes_sibling(ir: &Store, a: NodeId, b: NodeId) -> bool {
    let (mut after_a, mut after_b) = (a, b);
    for _ in 0..REACH {
        match (ir.next(after_a), ir.next(after_b)) {
            (Some(next), _) if next == b => return true,
            (_, Some(next)) if next == a => return false,
            (_, None) => return true,
            (None, _) => return false,
            (Some(next_a), Some(next_b)) => (after_a, after_b) = (next_a, next_b),
        }
    }
    a < b
}
