//! Dominance over any control-flow graph, and its views.

mod algorithms;
#[path = "../common/mod.rs"]
mod common;
mod llvm;
mod views;
