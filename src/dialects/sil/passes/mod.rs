//! The passes over SIL.

pub(super) mod sese_loops;
