//! irstep as its users meet it: the binary, and the public API. One test binary, so that it is linked once.

mod commands;
mod common;
mod compilers;
mod debugger;
mod flambda;
mod graph;
mod input;
mod ks;
mod layers;
mod lines;
mod logs;
mod reports;
mod review;
mod sese;
mod sil;
mod steps;
