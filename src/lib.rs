//! irstep is a terminal debugger for compiler passes.
//!
//! Data flows one way: [`text`], the [`ir`] store, the passes of the [`dialects`], a [`timeline`], and then the
//! screen or a report.
//!
//! To add a pass from another crate, describe it as an [`ir::Pass`], write it against the [`ir::Rewriter`] and its
//! dialect's typed view, and hand it to [`cli::main`]. To run passes from code, give a [`session::Request`] an
//! [`text::Source`].

pub mod cli;
pub mod compilers;
pub mod dialects;
pub mod graph;
pub mod ir;
pub mod logs;
pub mod session;
pub mod text;
pub mod timeline;

#[cfg(test)]
extern crate self as irstep;
#[cfg(test)]
mod testing;

// irstep's own tests, benchmarks and fuzz targets reach into these. They are not part of its interface.
#[doc(hidden)]
pub mod analysis;
#[doc(hidden)]
pub mod diff;
#[doc(hidden)]
pub mod report;
pub mod tui;
#[doc(hidden)]
pub mod view;
