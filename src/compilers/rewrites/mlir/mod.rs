//! Stopping MLIR's greedy pattern driver with `-mlir-debug-counter`, and naming its patterns from the action log.

#[doc(hidden)]
pub mod actions;
#[doc(hidden)]
pub mod operations;
mod pipeline;
mod reduce;
pub(super) mod veto;

pub(super) use actions::{Actions, Execution};
pub(super) use reduce::test;

use super::search::{State, Stoppable, stop_failure};
use super::target::{Cache, Compile, Moment, Target};
use super::{first_line, functions_in, sections};
use crate::compilers::Scratch;
use crate::compilers::process::read_lossy;
use crate::logs::{Attempt, formats};
use actions::{may_have_applied, short_name};
use anyhow::{Context, Result, bail, ensure};
use operations::{Operations, key, positions};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use xxhash_rust::xxh3::xxh3_128;

/// The only pass whose patterns can be switched off.
const CANONICALIZE: &str = "canonicalize";

/// They print operations as the log's dumps do.
const LOCATIONS: [&str; 2] = ["--mlir-print-debuginfo", "--mlir-print-local-scope"];

/// All that a compile's passes try.
pub(super) struct Survey {
    actions: Actions,
    /// The command-line name of each pass, by its C++ name.
    arguments: FxHashMap<String, String>,
    /// By execution and count. A pass on a module is searched for each function, and they share its stops.
    stops: Cache<(usize, usize), Stop>,
    /// By hash. Most functions are the same from one stop to the next, and are held once.
    texts: Cache<u128, String>,
}

/// The functions after an execution that was stopped, by symbol, and how many patterns the whole compile then tries.
type Stop = (FxHashMap<String, Arc<String>>, usize);

impl Survey {
    pub fn of(compile: &Compile, unit: usize, cancel: &AtomicBool) -> Result<Arc<Survey>> {
        compile.surveys.get(unit, || {
            let scratch = Scratch::new()?;
            let log = scratch.file("actions");
            let mut options = Vec::from(LOCATIONS.map(String::from));
            // Of these dumps only the banners matter.
            options.extend([
                format!("--log-actions-to={log}"),
                "--mlir-print-ir-before-all".to_owned(),
            ]);
            let dumps = compile.stderr(unit, options, cancel)?;
            let names = dumps.lines().filter_map(|line| {
                let (pass, rest) = line
                    .strip_prefix(BANNER)?
                    .strip_prefix("Before ")?
                    .split_once([' ', ':'])?;
                let argument = rest
                    .trim_start_matches([' ', '('])
                    .split([')', '{', ' '])
                    .next()?;
                Some((pass.to_owned(), argument.to_owned()))
            });
            Ok(Survey {
                arguments: names.collect(),
                stops: Cache::default(),
                texts: Cache::default(),
                actions: Actions::read(
                    &read_lossy(log).context("this tool has no --log-actions-to")?,
                ),
            })
        })
    }

    /// The command-line name of a pass.
    pub fn argument(&self, pass: &str) -> Result<&str> {
        let argument = self.arguments.get(pass).map(String::as_str);
        argument.with_context(|| format!("{pass} has no name on the command line"))
    }

    fn execution(&self, target: &Target) -> Result<&Execution> {
        let mut executions = self
            .actions
            .executions
            .iter()
            .filter(|it| it.pass == target.pass);
        executions.nth(target.execution).with_context(|| {
            format!(
                "MLIR's action log does not have this run of {}",
                target.pass
            )
        })
    }

    fn attempts(&self, execution: &Execution) -> &[actions::Attempt] {
        &self.actions.attempts[execution.attempts.clone()]
    }

    /// Each pattern that the canonicaliser tried, by its short name and its whole one.
    pub fn canonicaliser_patterns(&self) -> Vec<(String, &str)> {
        let is_canonicaliser =
            |it: &&Execution| self.argument(&it.pass).is_ok_and(|it| it == CANONICALIZE);
        let attempts = self
            .actions
            .executions
            .iter()
            .filter(is_canonicaliser)
            .flat_map(|it| self.attempts(it));
        let tried: BTreeSet<&str> = attempts.map(|attempt| &*attempt.pattern).collect();
        tried
            .into_iter()
            .map(|pattern| (short_name(pattern), pattern))
            .collect()
    }
}

const BANNER: &str = "// -----// IR Dump ";

/// The option that lets only the first so many actions of each kind happen.
pub(super) fn counter_option(limits: &[(&str, usize)]) -> String {
    let limits = limits
        .iter()
        .map(|(action, count)| format!("{action}-skip=0,{action}-count={count}"));
    format!("--mlir-debug-counter={}", Vec::from_iter(limits).join(","))
}

/// The dump of a pass run at a moment, with its banner, and how many patterns the whole compile then tries.
fn dump(
    target: &Target,
    survey: &Survey,
    moment: Moment,
    options: &[&str],
    cancel: &AtomicBool,
) -> Result<(String, usize)> {
    let (execution, argument) = (survey.execution(target)?, survey.argument(&target.pass)?);
    let mut options: Vec<String> = options.iter().map(|&it| it.to_owned()).collect();
    let when = moment.side();
    options.push(format!("--mlir-print-ir-{when}={argument}"));
    if let Moment::Stopped(count) = moment {
        options.push(counter_option(&[(
            "apply-pattern",
            execution.attempts.start + count,
        )]));
        options.push("--mlir-print-debug-counter".to_owned());
    }
    let output = target.stderr(options, cancel)?;
    let (dumps, counters) = output
        .rsplit_once("DebugCounter counters:")
        .unwrap_or((&output, ""));
    let tried = counters
        .split(['{', ','])
        .nth(1)
        .and_then(|count| count.parse().ok());
    let Some(dump) = sections(dumps, |line| line.starts_with(BANNER))
        .get(target.execution)
        .copied()
    else {
        bail!(stop_failure(target))
    };
    // Diagnostics of later passes may follow the blank line that ends a dump.
    let end = ["\n}\n\n", ")\n\n"]
        .iter()
        .filter_map(|end| Some(dump.find(end)? + end.len()))
        .min();
    Ok((
        dump[..end.unwrap_or(dump.len())].to_owned(),
        tried.unwrap_or(0),
    ))
}

/// A run of a pass that uses the greedy driver.
struct Greedy {
    target: Target,
    survey: Arc<Survey>,
    /// Its attempts, among those of the compile.
    attempts: Range<usize>,
    /// The counts at which it is worth stopping.
    points: Vec<usize>,
    /// Those of its attempts that may be on operations of the function, in order.
    own: Vec<usize>,
    last: State,
}

impl Greedy {
    fn attempts(&self) -> &[actions::Attempt] {
        &self.survey.actions.attempts[self.attempts.clone()]
    }

    fn own_within(&self, candidates: Range<usize>) -> &[usize] {
        let [start, end] =
            [candidates.start, candidates.end].map(|it| self.own.partition_point(|&own| own < it));
        &self.own[start..end.max(start)]
    }
}

fn stop(target: &Target, survey: &Survey, count: usize, cancel: &AtomicBool) -> Result<State> {
    let stop = survey
        .stops
        .get((survey.execution(target)?.number, count), || {
            let (dump, tried) = dump(target, survey, Moment::Stopped(count), &LOCATIONS, cancel)?;
            let mut functions = FxHashMap::default();
            for (symbol, text) in functions_in(&formats::MLIR, &dump)? {
                functions.insert(
                    symbol,
                    survey.texts.get(xxh3_128(text.as_bytes()), || Ok(text))?,
                );
            }
            Ok((functions, tried))
        })?;
    let (functions, tried) = &*stop;
    Ok(State {
        text: functions
            .get(&target.symbol)
            .map(|text| String::clone(text))
            .unwrap_or_default(),
        candidates: *tried,
    })
}

impl Stoppable for Greedy {
    fn last(&self) -> (usize, &State) {
        (self.points.len() - 1, &self.last)
    }

    fn state_at(&self, point: usize, cancel: &AtomicBool) -> Result<State> {
        stop(&self.target, &self.survey, self.points[point], cancel)
    }

    fn count_at(&self, point: usize) -> usize {
        self.points[point]
    }

    fn concerns_function(&self, candidates: Range<usize>) -> bool {
        !self.own_within(candidates).is_empty()
    }

    fn rule(&self, count: usize) -> Option<String> {
        // Folding is no action, so all that can be folded at the start is done before the first pattern.
        let Some(attempt) = count.checked_sub(1) else {
            return Some("fold".to_owned());
        };
        Some(short_name(&self.attempts()[attempt].pattern)).filter(|name| !name.is_empty())
    }

    fn declined(&self, candidates: Range<usize>, text: &str) -> Vec<Attempt> {
        let own = self.own_within(candidates).iter();
        locate(own.map(|&attempt| &self.attempts()[attempt]), text)
    }
}

/// Those of some attempts that are on operations of a function, once each.
fn locate<'a>(
    attempts: impl Iterator<Item = &'a actions::Attempt>,
    function: &'a str,
) -> Vec<Attempt> {
    let (operations, mut seen) = (Operations::of(function), FxHashSet::default());
    let named = attempts.filter(|attempt| !attempt.pattern.is_empty());
    named
        .filter_map(|attempt| Some((&attempt.pattern, operations.find(&attempt.operation)?)))
        .filter(|&attempt| seen.insert(attempt))
        .map(|(pattern, line)| Attempt {
            pattern: short_name(pattern),
            operation: line.to_owned(),
        })
        .collect()
}

/// `before` is the function before the pass.
pub(super) fn open(
    target: &Target,
    before: &str,
    cancel: &AtomicBool,
) -> Result<Box<dyn Stoppable>> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let execution = survey.execution(target)?;
    let attempts = survey.attempts(execution);
    ensure!(
        execution.is_greedy,
        "{} applies no patterns, so MLIR cannot stop it part-way",
        target.pass
    );
    // An operation that a pattern makes takes its location from those that it replaces.
    let known = positions(before);
    let is_own = |&attempt: &usize| {
        let positions = positions(&attempts[attempt].operation);
        positions.is_empty() || !positions.is_disjoint(&known)
    };
    let applied = may_have_applied(attempts).into_iter();
    Ok(Box::new(Greedy {
        target: target.clone(),
        attempts: execution.attempts.clone(),
        points: std::iter::once(0)
            .chain(applied.map(|attempt| attempt + 1))
            .collect(),
        own: (0..attempts.len()).filter(is_own).collect(),
        last: stop(target, &survey, attempts.len(), cancel)?,
        survey,
    }))
}

/// If the pass is a conversion, the pattern that converted each operation of the function `before`.
pub(super) fn conversion_patterns(
    target: &Target,
    before: &str,
    cancel: &AtomicBool,
) -> Result<Option<Vec<Attempt>>> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let attempts = survey.attempts(survey.execution(target)?);
    if attempts.iter().all(|attempt| attempt.is_greedy) {
        return Ok(None);
    }
    let mut last_tried = Vec::from_iter(may_have_applied(attempts).iter().map(|&it| &attempts[it]));
    last_tried.retain(|attempt| !attempt.pattern.is_empty());
    let mut patterns = locate(last_tried.iter().copied(), before);
    // Half-converted code prints in another form, so operations with one name and location cannot be told apart. That
    // does not matter if one pattern has converted them all.
    last_tried.sort_by_key(|attempt| key(&attempt.operation));
    let operations = Operations::of(before);
    for alike in last_tried.chunk_by(|a, b| key(&a.operation) == key(&b.operation)) {
        let (pattern, lines) = (&alike[0].pattern, operations.like(&alike[0].operation));
        if alike.len() >= lines.len() && alike.iter().all(|it| it.pattern == *pattern) {
            patterns.extend(lines.iter().map(|&line| Attempt {
                pattern: short_name(pattern),
                operation: line.to_owned(),
            }));
        }
    }
    Ok(Some(patterns))
}

pub(super) fn module(target: &Target, moment: Moment, cancel: &AtomicBool) -> Result<String> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let options = ["--mlir-print-ir-module-scope", "--mlir-print-local-scope"];
    let (dump, _) = dump(target, &survey, moment, &options, cancel)?;
    Ok(format!("{}\n", dump[first_line(&dump).len()..].trim()))
}

/// Whether a log's pass run belongs to the execution of this number.
pub(super) fn has_number(target: &Target, number: usize, cancel: &AtomicBool) -> Result<bool> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    Ok(survey
        .execution(target)
        .is_ok_and(|execution| execution.number == number))
}
