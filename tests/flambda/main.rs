//! The Flambda dialect.

#[path = "../common/mod.rs"]
mod common;
mod corpus;
mod support;
