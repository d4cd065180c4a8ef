//! Compilers' per-pass logs.
//!
//! A thread cuts the stream at its banners (`scan`, `formats`) and indexes the dumps by offset and hash (`ledger`,
//! `track`). A [`Log`] reads a function's dumps back when they are asked for, and infers the steps between them
//! (`replay`).

mod archive;
mod crash;
mod formats;
mod fragment;
mod index;
mod ledger;
mod lines;
mod log;
mod names;
mod replay;
mod scan;
mod sweep;
mod track;
mod zoom;

pub(crate) use formats::advice;
pub use log::Log;
pub(crate) use scan::Window;

use crate::dialects::Family;

/// The IRs that irstep reads but does not rewrite.
pub static FAMILY: Family = Family {
    dialects: &[&lines::LLVM, &lines::MACHINE, &lines::MLIR, &lines::MIR],
    examples: &[crate::example!(
        "llvm-licm.log",
        "none",
        "A real LLVM log, in which LICM hoists a multiplication out of a loop"
    )],
};

/// The most banners in a log.
const BANNERS: u32 = 10_000_000;

/// The most that the temporary file of a piped or compressed log may hold. Repeated dumps are not written to it.
const SPOOL_BYTES: u64 = 16 << 30;
