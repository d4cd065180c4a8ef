//! Compilers' per-pass logs.
//!
//! A thread cuts the stream at its banners (`scan`, `formats`) and indexes the dumps by offset and hash (`ledger`,
//! `track`, `suspects`). A [`Log`] reads a function's dumps back when they are asked for, and infers the steps between them
//! (`replay`).

mod archive;
mod crash;
mod damage;
mod file;
mod folder;
mod formats;
mod fragment;
mod index;
mod ledger;
mod library;
mod log;
mod replay;
mod scan;
mod suspects;
mod sweep;
mod track;
mod zoom;

pub(crate) use file::LogFile;
pub(crate) use formats::{advice, is_banner};
pub use log::Log;
pub(crate) use scan::Window;
