//! The Flambda dialect.

mod corpus;
mod generated;
mod hoisting;
mod interpreter;
mod lifting;
mod projections;
mod support;
mod syntax;
mod wrong_passes;
