//! The passes over SIL.

pub(super) mod address_lowering;
pub(super) mod sese_loops;
