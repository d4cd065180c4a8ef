//! Compilers' per-pass logs.
//!
//! A thread cuts each [`Stream`] at its banners (`scan`), and the stream's [`Format`] turns each
//! section into [`Event`]s. The `indexer` makes pass runs of those, and keeps each distinct dump in
//! the `archive`. A [`Log`] reads a function's dumps back when they are asked for, and records the
//! steps between them (`replay`, `loops`).

mod archive;
pub(crate) mod crash;
mod file;
mod folder;
mod format;
pub mod formats;
mod index;
mod indexer;
mod library;
mod log;
mod loops;
mod notices;
mod pack;
mod printed;
pub(crate) mod remarks;
mod replay;
mod rewrites;
mod scan;
mod stream;
mod sweep;
mod titles;
mod traces;
mod unit_state;
mod zoom;

pub(crate) use file::LogFile;
pub use format::{
    Definitions, Dump, Emit, Event, FileOrder, Format, FunctionDump, Moment, Parser, Pass, Section,
};
pub(crate) use index::UNATTRIBUTED;
pub use log::{Log, LogSummary};
pub(crate) use printed::WholeDump;
pub use remarks::Remark;
pub use remarks::inlining_report::read as read_inlining_report;
pub use remarks::yaml::read as read_optimisation_records;
pub(crate) use rewrites::NO_MATCH;
pub use rewrites::{Attempt, Identity, Rewrite};
pub(crate) use scan::{Window, refuse_no_break_spaces};
pub use stream::{Options, Stream};

/// The rules that the pass runs of a log may have.
pub(crate) fn rules() -> impl Iterator<Item = &'static crate::ir::Rule> {
    let own = [
        &loops::DUMP_SCOPE,
        &loops::AROUND_LOOP,
        &rewrites::NO_MATCH,
        &replay::LOST,
    ];
    let others = crate::diff::RULES.iter().chain(remarks::RULES);
    others.copied().chain(own)
}
