//! The Flambda dialect.

mod compiler;
mod corpus;
mod generated;
mod generator;
mod hoisting;
mod interpreter;
mod lifting;
mod mutants;
mod projections;
mod seeded;
mod support;
mod syntax;
