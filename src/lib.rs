//! irstep is a terminal debugger for compiler passes.
//!
//! Data flows one way: [`input`] text, the [`ir`] store, the passes of the [`dialects`], a [`timeline`], its [`view`],
//! and then the screen or a [`report`].

pub mod cli;
pub mod compare;
pub mod dialects;
pub mod dominance;
pub mod graph;
pub mod input;
pub mod inquiry;
pub mod ir;
pub mod limits;
pub mod logs;
pub mod report;
pub mod review;
pub mod timeline;
pub mod transcript;
pub mod tui;
pub mod view;
pub mod words;
