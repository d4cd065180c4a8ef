//! The passes over SIL, and the little that they share.

use crate::graph::{Cfg, Dominators};
use crate::ir::{NodeId, Rewriter};

/// Declares a pass's rules, and `ALL`, the list of them.
macro_rules! rules {
    ($($id:ident $name:literal $kind:expr, $summary:literal, $before:literal => $after:literal;)*) => {
        $(pub(super) static $id: Rule = Rule { name: $name, kind: $kind, summary: $summary, before: $before, after: $after };)*
        pub(super) static ALL: &[&Rule] = &[$(&$id),*];
    };
}

pub(super) mod address_lowering;
pub(super) mod sese_loops;

/// Removes the blocks that no path from the entry reaches, and gives them.
fn remove_unreachable(rw: &mut Rewriter, cfg: &Cfg, dominators: &Dominators) -> Vec<NodeId> {
    let dead: Vec<NodeId> = cfg
        .vertices()
        .filter(|&at| !dominators.contains(at))
        .map(|at| cfg.block(at))
        .collect();
    for &block in &dead {
        rw.remove(block);
    }
    dead
}
