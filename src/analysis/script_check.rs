//! Having a user's script judge each step, given the whole program before and after it.

use super::script::{Outcome, Script};
use crate::compilers::rewrites::Rewrites;
use crate::compilers::{Cancelled, Scratch};
use crate::ir::print;
use crate::logs::Log;
use crate::timeline::{At, Timeline, Trace};
use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use xxhash_rust::xxh3::xxh3_128;

/// A timeline whose whole programs can be had.
pub enum WholePrograms<'a> {
    /// A run of irstep's own passes, with the extension of its file.
    Own(&'a mut Trace, &'a str),
    /// A compile, which is run again for each program, and the one of its IRs that the script reads.
    Compiled(&'a mut Rewrites, &'a mut Log, &'static str),
}

/// What a script has made of the steps.
#[derive(Default)]
pub struct ScriptVerdict {
    /// How many steps it has judged.
    pub judged: usize,
    /// The functions that any step changes.
    pub changed: FxHashSet<String>,
    /// Those of which it has judged a step.
    pub seen: FxHashSet<String>,
    /// How many steps it could not be shown, by the reason.
    pub unchecked: BTreeMap<String, usize>,
    /// The step at which it first fails, how many steps up to that one it judged together, and how it fails.
    pub failure: Option<(At, usize, Outcome)>,
}

impl<'a> WholePrograms<'a> {
    /// Those of a compile in one IR: by default, the first that has whole modules.
    pub fn compiled(
        rewrites: &'a mut Rewrites,
        log: &'a mut Log,
        dialect: Option<&'static str>,
    ) -> WholePrograms<'a> {
        let mut all = (1..log.pass_run_count()).map(|pass_run| log.dialect_of(pass_run).name());
        let dialect = dialect.or_else(|| all.find(|name| Rewrites::extension(name).is_some()));
        WholePrograms::Compiled(rewrites, log, dialect.unwrap_or_default())
    }

    fn timeline(&mut self) -> &mut dyn Timeline {
        match self {
            WholePrograms::Own(trace, _) => *trace,
            WholePrograms::Compiled(_, log, _) => *log,
        }
    }

    /// The programs around the fewest steps that end at a place, and how many steps those are. There are none in the
    /// middle of a rewrite.
    fn around(&mut self, at: At, cancel: &AtomicBool) -> Result<Option<([String; 2], usize)>> {
        match self {
            WholePrograms::Own(trace, _) => {
                let (trace, last) = (*trace as &mut dyn Timeline).locate(at);
                let steps = &trace.journal().steps()[..last];
                if steps[last - 1].mid_rewrite {
                    return Ok(None);
                }
                let count = 1 + steps
                    .iter()
                    .rev()
                    .skip(1)
                    .take_while(|it| it.mid_rewrite)
                    .count();
                let span = trace.span(last - count, last);
                Ok(Some((
                    [span.before, span.after].map(|ir| print(span.dialect, ir, ir.root())),
                    count,
                )))
            }
            WholePrograms::Compiled(rewrites, log, wanted) => {
                let own = log.dialect_of(at.pass_run).name();
                ensure!(
                    Rewrites::extension(own).is_some(),
                    "the compiler prints no whole module of {own}"
                );
                ensure!(
                    own == *wanted,
                    "`--dialect {own}` would check that IR instead"
                );
                rewrites.modules_around(log, at, cancel)
            }
        }
    }

    fn extension(&self) -> &str {
        match self {
            WholePrograms::Own(_, extension) => extension,
            WholePrograms::Compiled(.., dialect) => {
                Rewrites::extension(dialect).unwrap_or_default()
            }
        }
    }

    /// Runs a script on the steps of one function or of all, until it fails. It is told each step before it is judged.
    pub fn check(
        &mut self,
        script: &Script,
        function: Option<&str>,
        cancel: &AtomicBool,
        progress: &mut dyn FnMut(&str),
    ) -> Result<ScriptVerdict> {
        let (mut verdict, scratch) = (ScriptVerdict::default(), Scratch::new()?);
        // A pass on a module has the same two programs for each function that it changes.
        let mut passed = FxHashSet::default();
        // `waiting` counts the steps that can only be judged with a later one.
        let (mut at, mut waiting) = (At::default(), 0);
        while let Some(next) = self.timeline().after(at) {
            at = next;
            if function.is_some_and(|function| !self.timeline().is_about(at, function)) {
                continue;
            }
            let name = self.timeline().pass_run(at.pass_run).function.to_owned();
            verdict.changed.insert(name.clone());
            if verdict.failure.is_some() {
                continue;
            }
            progress(&format!("checking {}", self.timeline().label(at)));
            let (texts, steps) = match self.around(at, cancel) {
                Ok(Some(around)) => around,
                Ok(None) => {
                    waiting += 1;
                    continue;
                }
                Err(error) if error.is::<Cancelled>() => return Err(error),
                Err(error) => {
                    let steps = self.timeline().steps_in(at.pass_run);
                    *verdict.unchecked.entry(format!("{error:#}")).or_default() +=
                        std::mem::take(&mut waiting) + 1 + steps - at.step;
                    at.step = steps;
                    continue;
                }
            };
            waiting = 0;
            verdict.seen.insert(name);
            if texts[0] == texts[1] {
                continue;
            }
            verdict.judged += steps;
            if !passed.insert(texts.each_ref().map(|it| xxh3_128(it.as_bytes()))) {
                continue;
            }
            let files = ["before", "after"]
                .map(|it| scratch.path().join(it).with_extension(self.extension()));
            files
                .iter()
                .zip(&texts)
                .try_for_each(|(file, text)| std::fs::write(file, text))?;
            let outcome = script.run(&[&files[0], &files[1]], cancel)?;
            ensure!(
                !outcome.is_not_runnable,
                "cannot run the command: {}",
                outcome.output
            );
            if outcome.failure.is_some() {
                verdict.failure = Some((at, steps, outcome));
            }
        }
        // What is outside all functions has no name.
        verdict.changed.remove("");
        verdict.seen.remove("");
        Ok(verdict)
    }
}
