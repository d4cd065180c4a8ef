//! Stopping LLVM's passes with `-debug-counter`, and skipping them with `-opt-bisect` and `-opt-disable`.

mod alone;
mod counters;
mod reduce;
mod schedule;
mod tools;

pub(super) use crate::compilers::llvm::QUERIES;
pub(super) use counters::Counter;
pub(super) use reduce::test;
pub(super) use schedule::{Schedule, ScheduledRun, Scope, gate_line, is_same_pass};

use super::search::{State, Stoppable, stop_failure};
use super::target::{Compile, Moment, Target};
use super::{Veto, function_in, functions_in, sections};
use crate::compilers::llvm::LOCATIONS;
use crate::logs::formats;
use anyhow::{Context, Result, bail, ensure};
use counters::legacy_name;
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use tools::tool;

/// A count that no counter reaches. To LLVM 19, one more would mean that there is no limit to report on.
pub(super) const UNLIMITED: usize = i32::MAX as usize - 1;

/// A compile with no more pass runs than this is run again whole, since that costs no more than running one alone.
const SHORT_COMPILE: usize = 64;

/// The counter of a pass run, if the compiler has one for it and obeys it.
pub(super) fn counter(target: &Target) -> Result<&'static Counter> {
    let counter = Counter::of_pass(&target.pass)
        .with_context(|| format!("LLVM has no counter that stops {} part-way", target.pass))?;
    ensure!(
        target.compilation().supports(QUERIES),
        "this compiler's LLVM ignores debug counters; one built on LLVM 22 or later would show each rewrite"
    );
    Ok(counter)
}

/// The option that lets a counter act on the candidates below `end`, but for some.
pub(super) fn counter_option(name: &str, end: usize, skipped: &[usize]) -> String {
    // The option has no way to say "none", other than a count that is never reached.
    let ranges = match ranges(0..end, skipped) {
        ranges if ranges.is_empty() => UNLIMITED.to_string(),
        ranges => ranges.join(":"),
    };
    format!("-debug-counter={name}={ranges}")
}

/// The option that runs the optional passes up to the number `last`, but for some.
pub(super) fn bisect_option(last: usize, skipped: &[usize]) -> String {
    match ranges(1..last + 1, skipped) {
        ranges if ranges.is_empty() => "-opt-bisect-limit=0".to_owned(),
        _ if skipped.is_empty() => format!("-opt-bisect-limit={last}"),
        ranges => format!("-opt-bisect={}", ranges.join(",")),
    }
}

/// A range without some numbers, which are sorted, as LLVM's options take it.
fn ranges(all: Range<usize>, skipped: &[usize]) -> Vec<String> {
    let gaps = skipped.iter().copied().filter(|it| all.contains(it));
    let (mut ranges, mut start) = (Vec::new(), all.start);
    for end in gaps.chain([all.end]) {
        match end.saturating_sub(start) {
            0 => {}
            1 => ranges.push(start.to_string()),
            _ => ranges.push(format!("{start}-{}", end - 1)),
        }
        start = end + 1;
    }
    ranges
}

/// The counter and the count in a line of [`QUERIES`].
pub(super) fn query(line: &str) -> Option<(&str, usize)> {
    let (name, rest) = line.strip_prefix("DebugCounter ")?.split_once('=')?;
    Some((name, rest.split(' ').next()?.parse().ok()?))
}

pub(super) fn schedule(
    compile: &Compile,
    unit: usize,
    cancel: &AtomicBool,
) -> Result<Arc<Schedule>> {
    compile.schedules.get(unit, || {
        let (compilation, mut options) = (&compile.compilation, Vec::new());
        let vetoes = compilation.vetoes();
        if vetoes.disables_llvm_passes() {
            options.push("-opt-disable-enable-verbosity".to_owned());
        } else {
            options.push(bisect_option(UNLIMITED, &vetoes.skipped_runs(unit)));
            let verbose = "-opt-bisect-verbose=true";
            options.extend(compilation.supports(verbose).then(|| verbose.to_owned()));
        }
        let numbers = "-print-pass-numbers";
        options.extend(compilation.supports(numbers).then(|| numbers.to_owned()));
        Ok(Schedule::read(&compile.stderr(unit, options, cancel)?))
    })
}

/// A log's pass run, found in its compile.
struct Located {
    target: Target,
    schedule: Arc<Schedule>,
    position: usize,
}

impl Located {
    fn new(target: &Target, cancel: &AtomicBool) -> Result<Located> {
        let schedule = schedule(&target.compile, target.unit, cancel)?;
        Ok(Located {
            target: target.clone(),
            position: schedule.position(target)?,
            schedule,
        })
    }

    fn run(&self) -> &ScheduledRun {
        &self.schedule.0[self.position]
    }

    /// What the compiler prints with these options. The optional passes after this one are skipped, to save time.
    fn stderr(&self, mut options: Vec<String>, cancel: &AtomicBool) -> Result<String> {
        let (compilation, verbose) = (self.target.compilation(), "-opt-bisect-verbose=false");
        if let Some(last) = self.run().bisect_number
            && compilation.supports(verbose)
        {
            let skipped = compilation.vetoes().skipped_runs(self.target.unit);
            options.extend([bisect_option(last, &skipped), verbose.to_owned()]);
        }
        self.target.stderr(options, cancel)
    }

    /// The counter's option for a compile that ends at this count of the whole compile, and keeps the vetoes.
    fn counter_option(&self, counter: &Counter, end: usize) -> String {
        let vetoes = self.target.compilation().vetoes();
        let skipped = vetoes.skipped_candidates(self.target.unit, counter.name);
        counter_option(counter.name, end, &skipped)
    }

    /// The first count of the run, and its result, in a compile that ends at the count `end`.
    fn stop(&self, end: usize, cancel: &AtomicBool) -> Result<(usize, State)> {
        let (target, counter) = (&self.target, counter(&self.target)?);
        let pass = legacy_name(&target.pass).unwrap_or(counter.pass);
        let mut options = watch_options(pass, &target.symbol);
        options.push(self.counter_option(counter, end));
        let occurrence = self.schedule.occurrence(self.position, &target.symbol);
        read_stop(&self.stderr(options, cancel)?, occurrence, target)
    }

    /// The count in the whole compile of the run's first candidate. If the rewrites were found by running the pass
    /// alone, this also checks that it meets the same number of candidates here.
    fn first_count(&self, cancel: &AtomicBool) -> Result<usize> {
        let counts = self
            .target
            .compile
            .counts
            .get((self.target.unit, self.position), || {
                let (first, state) = self.stop(UNLIMITED, cancel)?;
                Ok(first..first + state.candidates)
            })?;
        ensure!(
            self.target.candidates == Some(counts.len()),
            "{} takes another route in the whole compile than it did alone, so it cannot be stopped at this step",
            self.target.pass
        );
        Ok(counts.start)
    }

    /// The whole module at a moment. `options` are those for printing it.
    fn module(
        &self,
        moment: Moment,
        mut options: Vec<String>,
        cancel: &AtomicBool,
    ) -> Result<String> {
        let target = &self.target;
        let when = if moment == Moment::Before {
            "before"
        } else {
            "after"
        };
        options.push("-print-module-scope".to_owned());
        if let Moment::Stopped(count) = moment {
            let end = self.first_count(cancel)? + count;
            options.push(self.counter_option(counter(target)?, end));
        }
        let mut index = 0;
        if let Some(number) = self.run().print_number {
            options.push(format!("-print-{when}-pass-number={number}"));
        } else {
            let pass = legacy_name(&target.pass).unwrap_or(&target.pass);
            options.push(format!("-print-{when}={pass}"));
            options.push(format!("-filter-print-funcs={}", target.symbol));
            index = self.schedule.occurrence(self.position, &target.symbol);
        }
        let output = self.stderr(options, cancel)?;
        let module = sections(&output, is_banner)
            .get(index)
            .map(|it| module_in(it));
        module
            .filter(|module| module.contains("; ModuleID"))
            .with_context(|| format!("LLVM printed no module {when} {}", target.pass))
    }
}

fn is_banner(line: &str) -> bool {
    line.trim_start_matches([';', '#', ' '])
        .starts_with("*** IR Dump ")
}

/// The options that print a function around each run of a pass, and the candidates between.
fn watch_options(pass: &str, symbol: &str) -> Vec<String> {
    vec![
        format!("-print-before={pass}"),
        format!("-print-after={pass}"),
        format!("-filter-print-funcs={symbol}"),
        LOCATIONS.to_owned(),
        QUERIES.to_owned(),
    ]
}

/// Reads one run of the pass in what [`watch_options`] give: its first count, and its result.
fn read_stop(output: &str, occurrence: usize, target: &Target) -> Result<(usize, State)> {
    let dumps = sections(output, is_banner);
    let Some(&[before, after]) = dumps.get(2 * occurrence..2 * occurrence + 2) else {
        bail!(stop_failure(target))
    };
    let name = counter(target)?.name;
    let queries = before.lines().filter_map(query).filter(|it| it.0 == name);
    let counts: Vec<usize> = queries.map(|(_, count)| count).collect();
    let dump = ["\nDebugCounter ", "\nCounters and values:"]
        .iter()
        .fold(after, |dump, end| dump.split(end).next().unwrap_or(dump));
    let state = State {
        text: function_in(&formats::LLVM, dump, &target.symbol)?,
        candidates: counts.len(),
    };
    Ok((counts.first().copied().unwrap_or(0), state))
}

/// The module under a banner, without what the compiler says afterwards.
fn module_in(dump: &str) -> String {
    const STARTS: [&str; 8] = [
        "define ",
        "declare ",
        "attributes ",
        "source_filename",
        "target ",
        "module asm",
        "uselistorder",
        "}",
    ];
    let mut is_in_function = false;
    let is_ir = |line: &&str| {
        is_in_function = (is_in_function || line.starts_with("define ")) && !line.starts_with('}');
        is_in_function
            || line.starts_with([';', '!', '@', '%', '$', '^', '\n'])
            || STARTS.iter().any(|start| line.starts_with(start))
    };
    dump.split_inclusive('\n')
        .skip(1)
        .take_while(is_ir)
        .collect()
}

/// A pass run that is stopped by running the whole compile again.
struct Recompiled {
    located: Located,
    first: usize,
    last: State,
}

impl Stoppable for Recompiled {
    fn last(&self) -> (usize, &State) {
        (self.last.candidates, &self.last)
    }

    fn state_at(&self, count: usize, cancel: &AtomicBool) -> Result<State> {
        Ok(self.located.stop(self.first + count, cancel)?.1)
    }
}

/// `after` is the meaning of the pass run's dump.
pub(super) fn open(target: &Target, after: u64, cancel: &AtomicBool) -> Result<Box<dyn Stoppable>> {
    let located = Located::new(target, cancel)?;
    let vetoes = target.compilation().vetoes();
    let is_vetoed = !vetoes
        .skipped_candidates(target.unit, counter(target)?.name)
        .is_empty();
    // Whatever keeps the pass from running alone, such as a missing `opt`, the compile itself still works.
    if located.schedule.0.len() > SHORT_COMPILE
        && !is_vetoed
        && let Ok(alone) = alone::Alone::new(&located, after, cancel)
    {
        return Ok(Box::new(alone));
    }
    let (first, last) = located.stop(UNLIMITED, cancel)?;
    Ok(Box::new(Recompiled {
        located,
        first,
        last,
    }))
}

pub(super) fn module(target: &Target, moment: Moment, cancel: &AtomicBool) -> Result<String> {
    Located::new(target, cancel)?.module(moment, Vec::new(), cancel)
}

/// The veto of the candidate that takes a pass run to `count`, which is its step `step`.
pub(super) fn veto_rewrite(
    target: &Target,
    count: usize,
    step: usize,
    cancel: &AtomicBool,
) -> Result<Veto> {
    let located = Located::new(target, cancel)?;
    Ok(Veto::Rewrite {
        label: format!("rewrite {step} of {} on {}", target.pass, target.title),
        unit: target.unit,
        position: located.position,
        counter: counter(target)?.name.to_owned(),
        candidate: located.first_count(cancel)? + count - 1,
    })
}

/// A pass run that may be skipped with `option`, and its position in the compile.
pub(super) fn optional_run(
    target: &Target,
    option: &str,
    cancel: &AtomicBool,
) -> Result<(usize, ScheduledRun)> {
    ensure!(
        target.compilation().supports(option),
        "this compiler's LLVM has no {option}; one built on LLVM 22 or later can skip a pass"
    );
    let located = Located::new(target, cancel)?;
    ensure!(
        located.run().gate_name.is_some(),
        "{} is required, so LLVM never skips it",
        target.pass
    );
    Ok((located.position, located.run().clone()))
}

/// What `-opt-disable` calls a log's pass, if it is optional.
pub(super) fn gate_name(target: &Target, cancel: &AtomicBool) -> Result<Option<String>> {
    let schedule = schedule(&target.compile, target.unit, cancel)?;
    let run = schedule
        .0
        .iter()
        .find(|run| is_same_pass(&target.pass, &run.name));
    Ok(run
        .and_then(|run| run.gate_name.as_deref())
        .map(str::to_owned))
}

/// Whether a log's pass run is the one that has this number for `-opt-bisect`.
pub(super) fn has_number(target: &Target, run: &ScheduledRun, cancel: &AtomicBool) -> Result<bool> {
    let schedule = schedule(&target.compile, target.unit, cancel)?;
    let position = schedule.position(target);
    Ok(position.is_ok_and(|at| schedule.0[at].bisect_number == run.bisect_number))
}

/// The functions that differ between the two dumps in an output, in order.
pub(super) fn changed_functions(output: &str) -> Result<Vec<String>> {
    let [before, after] = sections(output, is_banner)[..] else {
        return Ok(Vec::new());
    };
    let old: FxHashSet<_> = functions_in(&formats::LLVM, before)?.into_iter().collect();
    let new = functions_in(&formats::LLVM, after)?.into_iter();
    let changed = new.filter(|function| !function.0.is_empty() && !old.contains(function));
    Ok(changed.map(|(symbol, _)| symbol).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_leave_out_what_is_vetoed() {
        assert_eq!(
            counter_option("c", 9, &[0, 2, 3, 20]),
            "-debug-counter=c=1:4-8"
        );
        assert_eq!(counter_option("c", 1, &[0]), "-debug-counter=c=2147483646");
        assert_eq!(bisect_option(9, &[]), "-opt-bisect-limit=9");
        assert_eq!(bisect_option(9, &[1, 8]), "-opt-bisect=2-7,9");
        assert_eq!(bisect_option(1, &[1]), "-opt-bisect-limit=0");
    }
}
