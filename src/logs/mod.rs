//! Compilers' per-pass logs.

use crate::dialects::Family;

/// The IRs that irstep reads but does not rewrite.
pub static FAMILY: Family = Family { dialects: &[], examples: &[] };
