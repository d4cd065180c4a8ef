//! Taking a step elsewhere: the whole module around it, and a test of it.

use super::target::{Moment, Target};
use super::{PassManager, Rewrites, lit, llvm, mlir, swift};
use crate::compilers::process::at_once;
use crate::diff::fingerprint;
use crate::ir::print;
use crate::logs::Log;
use crate::timeline::{At, Timeline};
use anyhow::{Context, Result, bail, ensure};
use std::sync::atomic::AtomicBool;

impl Rewrites {
    /// The moment of its pass run that a place is, if the compiler can print the code there.
    fn moment(&self, log: &mut Log, at: At) -> Option<Moment> {
        if at.step == 0 && log.pass_run(at.pass_run).is_translation {
            // The function starts as the pass makes it, with none of its rewrites if those are steps.
            Some(match self.counts(at.pass_run) {
                [] => Moment::After,
                _ => Moment::Stopped(0),
            })
        } else if at.step == 0 {
            Some(Moment::Before)
        } else if at.step == (log as &mut dyn Timeline).steps_in(at.pass_run) {
            Some(Moment::After)
        } else {
            self.count(at).map(Moment::Stopped)
        }
    }

    /// Whether the compiler itself has the code at a place. It never has that between two inferred steps.
    pub fn is_real(&self, log: &mut Log, at: At) -> bool {
        self.moment(log, at).is_some()
    }

    /// The whole module at a place, as the compiler prints it and its tools read it.
    pub fn module(&self, log: &mut Log, mut at: At, cancel: &AtomicBool) -> Result<String> {
        if log.pass_run(at.pass_run).is_input() {
            let is_pass = |&later: &usize| {
                !log.pass_run(later).is_input() && !log.identity(later).symbol.is_empty()
            };
            let pass_run = (at.pass_run..log.pass_run_count()).find(is_pass);
            at.pass_run = pass_run.context("no pass has run")?;
        }
        let moment = self
            .moment(log, at)
            .context("this step is inferred, so the compiler never has the code that follows it")?;
        let target = self.target(log, at.pass_run)?;
        let module = module(&target, moment, cancel)?;
        require_code_at(log, at, &target, &module)?;
        Ok(module)
    }

    /// The whole modules around the fewest steps that end at a place, and how many steps those are: one real step, or
    /// all that are inferred. There are none between two inferred steps.
    pub fn modules_around(
        &self,
        log: &mut Log,
        at: At,
        cancel: &AtomicBool,
    ) -> Result<Option<([String; 2], usize)>> {
        let real = self.counts(at.pass_run);
        let (moments, steps) = match (self.count(at), self.moment(log, at)) {
            (_, None) => return Ok(None),
            (Some(0), _) => ([Moment::Before, Moment::Stopped(0)], 1),
            // The step before this one may be further back, behind rewrites of other functions.
            (Some(count), _) => ([count - 1, count].map(Moment::Stopped), 1),
            (None, Some(end)) => {
                let start = real
                    .last()
                    .map_or(Moment::Before, |&count| Moment::Stopped(count));
                ([start, end], at.step - real.len())
            }
        };
        let target = self.target(log, at.pass_run)?;
        let (before, after) = at_once(
            || module(&target, moments[0], cancel),
            || module(&target, moments[1], cancel),
        );
        let modules = [before?, after?];
        for (step, module) in [at.step - steps, at.step].into_iter().zip(&modules) {
            require_code_at(log, At { step, ..at }, &target, module)?;
        }
        Ok(Some((modules, steps)))
    }

    /// What the name of a file with a module in some IR ends in, if compilers print whole modules of that IR.
    pub fn extension(dialect: &str) -> Option<&'static str> {
        match dialect {
            "llvm" => Some("ll"),
            "llvm-machine" => Some("mir"),
            "mlir" => Some("mlir"),
            "sil" => Some("sil"),
            _ => None,
        }
    }

    /// A step as a test for LLVM's `lit`: the code before it, a `RUN` line, and what the pass makes of that code.
    pub fn test(&self, log: &mut Log, at: At, cancel: &AtomicBool) -> Result<lit::Test> {
        ensure!(at.step > 0, "this is not a step; go to one first");
        ensure!(
            matches!(log.dialect_of(at.pass_run).name(), "llvm" | "mlir"),
            "only a step in LLVM IR or MLIR can be made into a test; `run --at` prints the code at any step"
        );
        let mut start = At {
            step: at.step - 1,
            ..at
        };
        if !self.is_real(log, start) {
            start.step = 0;
        }
        let (target, module) = (
            self.target(log, at.pass_run)?,
            self.module(log, start, cancel)?,
        );
        if target.manager == PassManager::Mlir {
            return mlir::test(&target, &module, cancel);
        }
        let [_, dump] = log.texts(at.pass_run)?;
        let (trace, step) = (log as &mut dyn Timeline).locate(at);
        let span = trace.span(step - 1, step);
        let change = [span.before, span.after].map(|ir| print(span.dialect, ir, ir.root()));
        llvm::test(&target, &module, &change, &dump, cancel)
    }
}

/// Insists that a module has the code at a place. Swift's mandatory passes have numbers too, but ignore any limit.
fn require_code_at(log: &mut Log, at: At, target: &Target, module: &str) -> Result<()> {
    if target.manager != PassManager::Sil {
        return Ok(());
    }
    let (trace, step) = (log as &mut dyn Timeline).locate(at);
    let ir = trace.seek(step);
    ensure!(
        target.meaning(&swift::function_of(module, &target.symbol)?)?
            == fingerprint(target.dialect, ir, ir.root()),
        "Swift prints the whole module only between its optional passes"
    );
    Ok(())
}

fn module(target: &Target, moment: Moment, cancel: &AtomicBool) -> Result<String> {
    match target.manager {
        PassManager::Llvm => llvm::module(target, moment, cancel),
        PassManager::Mlir => mlir::module(target, moment, cancel),
        PassManager::Sil => swift::module(target, moment, cancel),
        PassManager::Mir => bail!("rustc prints MIR one function at a time, and no tool reads it"),
    }
}
