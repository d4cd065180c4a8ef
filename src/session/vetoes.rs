//! Compiling again without a rewrite, and what that changes in the final code.

use super::recipe::Known;
use super::{Recipe, Session};
use crate::compilers::rewrites::{Veto, Vetoes};
use crate::diff;
use crate::ir::{Builder, Dialect, Store};
use crate::timeline::{At, Timeline, Trace};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Each function as the compiler leaves it, by name.
pub struct FinalCode(BTreeMap<String, (&'static dyn Dialect, Store)>);

impl FinalCode {
    pub(super) fn of(timeline: &mut dyn Timeline) -> FinalCode {
        let all = 1..timeline.pass_run_count();
        let lasts: BTreeMap<String, usize> = all
            .map(|index| (timeline.pass_run(index).function.to_owned(), index))
            .collect();
        let code = |(name, pass_run)| {
            let step = timeline.steps_in(pass_run);
            let (trace, step) = timeline.locate(At { pass_run, step });
            (name, (trace.dialect(), trace.seek(step).clone()))
        };
        FinalCode(lasts.into_iter().map(code).collect())
    }
}

/// What the user asks a compiler not to do.
pub enum Unwanted<'a> {
    /// This rewrite or, if the step is inferred, this run of its pass.
    Step(At),
    /// This step's pattern, or else its pass.
    Rule(At),
    /// What `--skip` means by this.
    Named(&'a str),
}

impl Session {
    /// Compiles again with one more veto. It also says in words what is now vetoed.
    pub(crate) fn veto_compiler(&mut self, unwanted: Unwanted, at: At) -> Result<(At, String)> {
        let cancelled = self.cancelled.clone();
        let (rewrites, log) = self.rewrites().context("pick a function first")?;
        let veto = match unwanted {
            Unwanted::Step(at) => rewrites.veto_step(log, at, &cancelled),
            Unwanted::Rule(at) => rewrites.veto_rule(log, at, &cancelled),
            Unwanted::Named(name) => rewrites.veto_named(log, name, &cancelled),
        }?;
        let unvetoed = self
            .compiled
            .as_ref()
            .and_then(|compiled| compiled.unvetoed.clone());
        let is_first = self.vetoes().is_empty();
        let unvetoed =
            unvetoed.or_else(|| is_first.then(|| FinalCode::of(&mut *self.timeline).into()));
        let mut lifted = Vec::new();
        let at = self.recompile(at, unvetoed, |vetoes| lifted = vetoes.add(veto))?;
        let mut words = self.vetoed();
        for veto in lifted {
            words += &format!(
                " (the veto of {veto} is lifted, since the new veto changes how rewrites are numbered)"
            );
        }
        Ok((at, words))
    }

    pub(super) fn lift_compilers_vetoes(&mut self, at: At) -> Result<At> {
        ensure!(
            !self.vetoes().is_empty(),
            "nothing is vetoed; x vetoes a step"
        );
        self.recompile(at, None, |vetoes| *vetoes = Vetoes::default())
    }

    /// What the compiler is told not to do.
    pub(crate) fn vetoes(&self) -> &[Veto] {
        self.compiled
            .as_ref()
            .map_or(&[], |compiled| compiled.compilation.vetoes().as_slice())
    }

    /// The same, in words.
    pub(crate) fn vetoed(&self) -> String {
        self.vetoes()
            .iter()
            .map(Veto::to_string)
            .collect::<Vec<_>>()
            .join(" and ")
    }

    /// For each function whose final code the vetoes change, the edits that they lead to. There is
    /// no answer if the function has not been compiled without them.
    pub(crate) fn effect_of_vetoes(&mut self) -> Result<Option<Vec<(String, Trace)>>> {
        let Some(old) = self
            .compiled
            .as_ref()
            .and_then(|compiled| compiled.unvetoed.clone())
        else {
            return Ok(None);
        };
        let mut new = FinalCode::of(&mut *self.timeline).0;
        let mut effects = Vec::new();
        for (name, (dialect, before)) in &old.0 {
            let after = new.remove(name).map(|(own, ir)| {
                if own.name() == dialect.name() {
                    Some(ir)
                } else {
                    None
                }
            });
            let after = after.flatten().unwrap_or_else(|| nothing_like(before));
            effects.push((name.clone(), diff::diff(*dialect, before.clone(), &after)?));
        }
        for (name, (dialect, after)) in new {
            effects.push((name, diff::diff(dialect, nothing_like(&after), &after)?));
        }
        effects.retain(|(_, edits)| !edits.is_empty());
        Ok(Some(effects))
    }

    fn recompile(
        &mut self,
        at: At,
        unvetoed: Option<Arc<FinalCode>>,
        change: impl FnOnce(&mut Vetoes),
    ) -> Result<At> {
        let (Recipe::Compile(compile), Some(compiled)) = (&self.recipe, &self.compiled) else {
            bail!("no compiler runs here")
        };
        let mut compile = compile.clone();
        change(&mut compile.vetoes);
        let known = Known::Compilation(compiled.compilation.clone());
        let at = self.remake(Recipe::Compile(compile), known, at)?;
        self.compiled
            .iter_mut()
            .for_each(|compiled| compiled.unvetoed.clone_from(&unvetoed));
        Ok(at)
    }
}

fn nothing_like(ir: &Store) -> Store {
    Builder::new(ir.kind(ir.root())).finish()
}
