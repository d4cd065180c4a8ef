//! irstep is a terminal debugger for compiler passes.
//!
//! Data flows one way: [`input`] text, the [`ir`] store, the passes of the [`dialects`], a [`timeline`], and then the
//! screen or a report.
//!
//! To add a pass from another crate, describe it as an [`ir::Pass`], write it against the [`ir::Rewriter`] and its
//! dialect's typed view, and hand it to [`cli::main`]. To run passes from code, give a [`timeline::Request`] an
//! [`input::Source`].

pub mod cli;
pub mod dialects;
pub mod graph;
pub mod input;
pub mod ir;
pub mod limits;
pub mod timeline;

// irstep's own tests, benchmarks and fuzz targets reach into these. They are not part of its interface.
#[doc(hidden)]
pub mod compare;
#[doc(hidden)]
pub mod dominance;
#[doc(hidden)]
pub mod inquiry;
#[doc(hidden)]
pub mod logs;
#[doc(hidden)]
pub mod report;
#[doc(hidden)]
pub mod review;
#[doc(hidden)]
pub mod transcript;
#[doc(hidden)]
pub mod tui;
#[doc(hidden)]
pub mod view;
#[doc(hidden)]
pub mod words;
