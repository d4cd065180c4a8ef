//! The `sil` dialect.

use super::Family;

/// What this folder offers.
pub static FAMILY: Family = Family { dialects: &[], examples: &[] };
