//! The passes, in the order of the default pipeline.

mod lift_lets;

use crate::ir::Pass;

pub(super) static PASSES: &[&Pass] = &[&lift_lets::PASS];
