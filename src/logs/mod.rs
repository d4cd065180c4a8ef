//! Compilers' per-pass logs.

mod lines;

use crate::dialects::Family;

/// The IRs that irstep reads but does not rewrite.
pub static FAMILY: Family =
    Family { dialects: &[&lines::LLVM, &lines::MACHINE, &lines::MLIR, &lines::MIR], examples: &[] };
