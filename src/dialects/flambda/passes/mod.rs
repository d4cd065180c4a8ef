//! The passes, in the order of the default pipeline.

pub(super) mod effects;
mod extract_projections;
mod lift_lets;
mod projection;
pub(super) mod simplify;

use crate::ir::Pass;

pub(super) static PASSES: &[&Pass] = &[
    &lift_lets::PASS,
    &extract_projections::PASS,
    &simplify::PASS,
];
