//! Finding the first rewrite after which a test fails.

use super::script::{Outcome, Script};
use crate::compilers::rewrites::{Culprit, Limiter, ListedRun};
use crate::compilers::{Cancelled, Compilation, CompileError, Function, Run, Scratch};
use crate::ir::print;
use crate::text::words::count;
use crate::timeline::Trace;
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use xxhash_rust::xxh3::xxh3_128;

/// One search, with what it has cost so far.
pub struct Bisection<'a> {
    /// The test. Without one, a build fails if the compiler crashes.
    script: Option<&'a Script>,
    cancel: &'a AtomicBool,
    /// It is told, before each build, what is going on.
    progress: &'a mut dyn FnMut(&str),
    /// By the hash of what was tested.
    outcomes: FxHashMap<u128, Outcome>,
    /// How many times something was built.
    pub builds: usize,
    /// How many times the test ran.
    pub tests: usize,
    /// How the first failing build fails.
    pub outcome: Outcome,
    /// What went otherwise when the last good build and the first failing one were made and tested again.
    pub doubt: Option<&'static str>,
    /// Why the search ended at a pass run that has rewrites of its own.
    pub obstacle: Option<String>,
}

/// Makes the build with some index, and judges it.
type Judge<'a, 'b> = &'b mut dyn FnMut(&mut Bisection<'a>, usize) -> Result<Outcome>;

impl<'a> Bisection<'a> {
    /// A search that has built nothing yet.
    pub fn new(
        script: Option<&'a Script>,
        cancel: &'a AtomicBool,
        progress: &'a mut dyn FnMut(&str),
    ) -> Bisection<'a> {
        Bisection {
            script,
            cancel,
            progress,
            outcomes: FxHashMap::default(),
            builds: 0,
            tests: 0,
            outcome: Outcome::default(),
            doubt: None,
            obstacle: None,
        }
    }

    /// Searches the steps of irstep's own passes, whose IR is tested in a file of this name. The result is more than
    /// one step if those before its last leave a rewrite half done.
    pub fn of_trace(
        &mut self,
        trace: &mut Trace,
        file_name: &str,
    ) -> Result<RangeInclusive<usize>> {
        let steps = (1..).zip(trace.journal().steps());
        let whole = steps
            .filter(|(_, step)| !step.mid_rewrite)
            .map(|(number, _)| number);
        let stops: Vec<usize> = std::iter::once(0).chain(whole).collect();
        let scratch = Scratch::new()?;
        let file = scratch.path().join(file_name);
        let judge: Judge = &mut |search, index| {
            let (dialect, ir) = (trace.dialect(), trace.seek(stops[index]));
            std::fs::write(&file, print(dialect, ir, ir.root()))?;
            search.builds += 1;
            search.test(&file)
        };
        let last = stops.len() - 1;
        require_failure(self.script, &judge(self, last)?)?;
        require_success(self.script, &judge(self, 0)?)?;
        let first = self.first_failing(last, &[], "step", judge)?;
        self.confirm(first, judge)?;
        Ok(stops[first - 1] + 1..=stops[first])
    }

    /// Searches a compile's optional pass runs, and then the rewrites of the one at fault. It looks at the runs on `suspect` first.
    pub(crate) fn of_compilation(
        &mut self,
        compilation: &Compilation,
        suspect: Option<&Function>,
    ) -> Result<Culprit> {
        let mut limiters = Limiter::all(compilation);
        limiters.sort_by_key(|limiter| suspect.is_some_and(|it| it.unit != limiter.unit));
        let (limiter, runs) = self.failing_unit(&limiters)?;
        let cancel = self.cancel;
        let number = |index: usize| index.checked_sub(1).map_or(0, |index| runs[index].number);
        let by_runs: Judge =
            &mut |search, index| search.judge(&limiter.build(number(index), cancel)?);
        let is_suspect = |run: &ListedRun| suspect.is_some_and(|function| run.is_on(function));
        // Each of those is tried, and so is the build just before it.
        let mut likely = Vec::from_iter(1..runs.len());
        likely.retain(|&index| runs[index - 1..=index].iter().any(is_suspect));
        let index = self.first_failing(runs.len(), &likely, "pass run", by_runs)?;
        let run = &runs[index - 1];
        let candidate = match self.guilty_candidate(limiter, run, number(index - 1)) {
            Ok(candidate) => candidate,
            Err(error) if error.is::<Cancelled>() => return Err(error),
            Err(error) => {
                self.obstacle = format!("{error:#}").lines().next().map(str::to_owned);
                None
            }
        };
        if candidate.is_none() {
            self.confirm(index, by_runs)?;
        }
        Ok(Culprit {
            function: limiter.function(run, cancel)?,
            run: run.clone(),
            candidate,
        })
    }

    /// The first limiter without whose work the test passes, and its pass runs.
    fn failing_unit<'l>(
        &mut self,
        limiters: &'l [Limiter<'l>],
    ) -> Result<(&'l Limiter<'l>, Vec<ListedRun>)> {
        let first = limiters
            .first()
            .context("this compiler has no option that limits its optimisation")?;
        self.tell("building with all optimisation");
        let (all, mut runs) = first.build_all(self.cancel)?;
        let mut outcome = self.judge(&all)?;
        require_failure(self.script, &outcome)?;
        for (index, limiter) in limiters.iter().enumerate() {
            self.tell("building with no optimisation");
            outcome = self.judge(&limiter.build(0, self.cancel)?)?;
            if outcome.failure.is_none() {
                if index > 0 {
                    self.builds += 1;
                    runs = limiter.build_all(self.cancel)?.1;
                }
                ensure!(
                    !runs.is_empty(),
                    "the compiler ran no optional pass, so the test may be flaky"
                );
                return Ok((limiter, runs));
            }
        }
        Err(require_success(self.script, &outcome).expect_err("each build has failed"))
    }

    /// On how many of its candidates a pass run must act for the test to fail, and how many it has. `previous` is the
    /// number of the run before it.
    fn guilty_candidate(
        &mut self,
        limiter: &Limiter,
        run: &ListedRun,
        previous: usize,
    ) -> Result<Option<(usize, usize)>> {
        let cancel = self.cancel;
        self.tell(&format!("counting the candidates of {}", run.pass()));
        let Some(candidates) = limiter.candidates(run, &mut self.builds, cancel)? else {
            return Ok(None);
        };
        // A pass may change the code before its first candidate, so not running it comes first.
        let judge: Judge = &mut |search, index| {
            search.judge(&match index.checked_sub(1) {
                None => limiter.build(previous, cancel)?,
                Some(count) => limiter.build_part(run, &candidates, count, cancel)?,
            })
        };
        let index = self.first_failing(
            candidates.count() + 1,
            &[],
            &format!("{} candidate", run.pass()),
            judge,
        )?;
        self.confirm(index, judge)?;
        Ok(Some((index - 1, candidates.count())))
    }

    /// An index that fails although the one before it passes, given that 0 passes and `last` fails. It tries
    /// those that are `likely`, which are sorted, before any other.
    fn first_failing(
        &mut self,
        last: usize,
        likely: &[usize],
        noun: &str,
        judge: Judge<'a, '_>,
    ) -> Result<usize> {
        let (mut good, mut bad) = (0, last);
        while bad - good > 1 {
            self.tell(&format!("{} {noun}s left", bad - good));
            let [start, end] =
                [good + 1, bad].map(|bound| likely.partition_point(|&it| it < bound));
            let middle = match start < end {
                true => likely[start.midpoint(end)],
                false => good.midpoint(bad),
            };
            match judge(self, middle)?.failure {
                Some(_) => bad = middle,
                None => good = middle,
            }
        }
        Ok(bad)
    }

    /// Makes and tests the first failing build again, and the one before it.
    fn confirm(&mut self, first: usize, judge: Judge<'a, '_>) -> Result<()> {
        let mut anew = |search: &mut Self, index| {
            search.tell("confirming");
            search.outcomes.clear();
            judge(search, index)
        };
        let before = anew(self, first - 1)?;
        self.outcome = anew(self, first)?;
        self.doubt = match (&before.failure, &self.outcome.failure) {
            (None, Some(_)) => None,
            (Some(_), _) => Some("the last good build failed when it was tested again"),
            (None, None) => Some("the first failing build passed when it was tested again"),
        };
        Ok(())
    }

    /// Says what is going on.
    pub fn tell(&mut self, activity: &str) {
        (self.progress)(&format!(
            "bisect: {activity} ({} so far)",
            count(self.builds, "build")
        ));
    }

    fn judge(&mut self, run: &Run) -> Result<Outcome> {
        self.builds += 1;
        match (run.has_crashed()?, self.script) {
            (true, None) => Ok(Outcome {
                failure: Some(format!("crashes ({})", run.output.status)),
                output: without_backtrace(&run.crash_report()?.unwrap_or_default()),
                ..Outcome::default()
            }),
            (true, Some(_)) => bail!(
                "the compiler crashed ({}), so there is nothing to test; without --test, bisect finds the cause of a crash",
                run.output.status
            ),
            _ if !run.output.status.success() => bail!(CompileError(Limiter::diagnostics(run)?)),
            _ => self.test(&run.product),
        }
    }

    /// Runs the test on a file, unless it has seen the same bytes before.
    fn test(&mut self, file: &Path) -> Result<Outcome> {
        let Some(script) = self.script else {
            return Ok(Outcome::default());
        };
        let hash = xxh3_128(&std::fs::read(file).context("the build made no file")?);
        if let Some(outcome) = self.outcomes.get(&hash) {
            return Ok(outcome.clone());
        }
        self.tests += 1;
        let outcome = script.run(&[file], self.cancel)?;
        self.outcomes.insert(hash, outcome.clone());
        Ok(outcome)
    }
}

fn without_backtrace(report: &str) -> String {
    let lines = report
        .lines()
        .take_while(|line| !line.trim_start().starts_with("#0 "));
    Vec::from_iter(lines).join("\n")
}

/// Insists that the build with all optimisation fails.
fn require_failure(script: Option<&Script>, outcome: &Outcome) -> Result<()> {
    match (&outcome.failure, script) {
        (Some(_), _) => Ok(()),
        (None, Some(_)) => {
            bail!("the test passes with all optimisation, so there is nothing to find")
        }
        (None, None) => {
            bail!("the compiler does not crash; to find what breaks a program, give --test")
        }
    }
}

/// Insists that the build with no optimisation passes.
fn require_success(script: Option<&Script>, outcome: &Outcome) -> Result<()> {
    let subject = if script.is_some() {
        "the test"
    } else {
        "the compiler"
    };
    let Some(failure) = &outcome.failure else {
        return Ok(());
    };
    let message = format!(
        "{subject} fails even with no optimisation: it {failure}\n{}",
        outcome.output
    );
    bail!("{}", message.trim_end())
}
