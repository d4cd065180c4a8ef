//! Opening a compile where a bisection has ended, and taking a step away as a test.

use super::recipe::Known;
use super::{Compile, Recipe, Registry, Scope, Session};
use crate::compilers::Compilation;
use crate::compilers::rewrites::{Culprit, Test};
use crate::timeline::At;
use anyhow::{Context, Result};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

impl Session {
    /// The session on a culprit's function, and the culprit's place in it if the dumps show it: its step, or else the
    /// start of its pass run.
    pub(crate) fn of_culprit(
        compilation: &Compilation,
        culprit: &Culprit,
        registry: &'static Registry,
    ) -> Result<(Session, Option<At>)> {
        let (compilation, scope) = match &culprit.function {
            Some(function) => (
                compilation.including(function),
                Scope::One(function.name.clone()),
            ),
            None => (compilation.clone(), Scope::All),
        };
        let mut recipe = Recipe::Compile(Compile {
            vetoes: compilation.vetoes().clone(),
            ..Compile::new(compilation.command().clone(), scope)
        });
        let cancelled = Arc::default();
        let made = recipe.make(Known::Compilation(compilation), registry, &cancelled)?;
        let mut session = Session::new(recipe, made, registry, Arc::clone(&cancelled));
        let (rewrites, log) = session.rewrites().context("the compile has no dumps")?;
        let at = rewrites.place_of(log, culprit, &cancelled)?;
        Ok((session, at))
    }

    /// The session, whose work another flag cancels from now on.
    pub(crate) fn cancelled_by(self, cancelled: Arc<AtomicBool>) -> Session {
        Session { cancelled, ..self }
    }

    /// The step that ends at a place, as a test for the compiler's own test suite.
    pub(crate) fn test_of(&mut self, at: At) -> Result<Test> {
        let cancelled = self.cancelled.clone();
        let (rewrites, log) = (self.rewrites()).context(
            "making a test runs the compiler, so it needs `-- COMPILE`, or an IR file with -p",
        )?;
        rewrites.test(log, at, &cancelled)
    }
}
