//! Dominance over any control-flow graph, and its views.

mod algorithms;
mod llvm;
mod views;
