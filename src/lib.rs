//! irstep is a terminal debugger for compiler passes.
//!
//! Data flows one way: [`text`], the [`ir`] store, the passes of the [`dialects`], a [`timeline`], and then the
//! screen or a report.
//!
//! To add a pass from another crate, describe it as an [`ir::Pass`], write it against the [`ir::Rewriter`] and its
//! dialect's typed view, and hand it to [`cli::main`]. To run passes from code, give a [`session::Request`] a
//! [`text::Source`].

#![warn(missing_docs)]

mod analysis;
pub mod cli;
pub mod compilers;
pub mod dialects;
pub mod diff;
pub mod graph;
pub mod ir;
pub mod logs;
mod report;
pub mod session;
pub mod text;
pub mod timeline;
pub mod tui;
mod view;

#[cfg(test)]
extern crate self as irstep;
#[cfg(test)]
mod testing;
