//! Stopping LLVM's passes with `-debug-counter`, and skipping them with `-opt-bisect` and `-opt-disable`.

mod alone;
mod batch;
mod counters;
mod module;
mod reduce;
mod schedule;
mod shapes;
mod tools;

pub(super) use crate::compilers::llvm::QUERIES;
pub(super) use counters::Counter;
pub(super) use module::module;
pub(super) use reduce::test;
pub(super) use schedule::{Schedule, ScheduledRun, Scope, gate_line, is_same_pass};

use super::search::{State, Stoppable, stop_failure};
use super::target::{Compile, Target};
use super::{Veto, Vetoes, function_in, functions_in, sections};
use crate::compilers::Compilation;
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

/// One question that a pass puts to a counter, before it acts on an instruction or the like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    counter: &'static str,
    /// How often the whole compile has asked that counter before.
    count: usize,
}

/// The candidates of a pass, among lines that [`QUERIES`] printed.
pub(super) fn candidates_in<'a>(
    pass: &str,
    lines: impl Iterator<Item = &'a str>,
) -> Vec<Candidate> {
    let counters = Vec::from_iter(Counter::all_of(pass));
    let candidate = |line: &str| {
        let (name, rest) = line.strip_prefix("DebugCounter ")?.split_once('=')?;
        Some(Candidate {
            counter: counters.iter().find(|it| it.name == name)?.name,
            count: rest.split(' ').next()?.parse().ok()?,
        })
    };
    lines.filter_map(candidate).collect()
}

/// The options that stop a pass before `rest`, the last of a run's candidates. They keep the vetoes of the unit.
pub(super) fn stop_options(
    pass: &str,
    rest: &[Candidate],
    vetoes: &Vetoes,
    unit: usize,
) -> Vec<String> {
    let option = |counter: &Counter| {
        let next = rest.iter().find(|it| it.counter == counter.name);
        let end = next.map_or(UNLIMITED, |it| it.count);
        counter_option(
            counter.name,
            end,
            &vetoes.skipped_candidates(unit, counter.name),
        )
    };
    Counter::all_of(pass).map(option).collect()
}

/// The options that list the pass runs of a unit, for [`Schedule::read`]. They keep its vetoes.
pub(super) fn schedule_options(compilation: &Compilation, unit: usize) -> Vec<String> {
    let vetoes = compilation.vetoes();
    let mut options = vec!["-print-pass-numbers".to_owned()];
    if vetoes.disables_llvm_passes() {
        options.push("-opt-disable-enable-verbosity".to_owned());
    } else {
        options.push(bisect_option(UNLIMITED, &vetoes.skipped_runs(unit)));
        options.push("-opt-bisect-verbose=true".to_owned());
    }
    options
        .retain(|option| option.starts_with("-opt-bisect-limit") || compilation.supports(option));
    options
}

fn schedule(compile: &Compile, unit: usize, cancel: &AtomicBool) -> Result<Arc<Schedule>> {
    compile.schedules.get(unit, || {
        let options = schedule_options(&compile.compilation, unit);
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

    /// How many runs of the pass on the function come before this one.
    fn occurrence(&self) -> usize {
        self.schedule.occurrence(self.position, &self.target.symbol)
    }

    fn stop_options(&self, rest: &[Candidate]) -> Vec<String> {
        let target = &self.target;
        stop_options(
            &target.pass,
            rest,
            target.compilation().vetoes(),
            target.unit,
        )
    }

    /// The options for what [`read_stop`] reads, in a compile that stops the pass before `rest`.
    fn watch_options(&self, rest: &[Candidate]) -> Result<Vec<String>> {
        let target = &self.target;
        let pass = legacy_name(&target.pass).unwrap_or(counter(target)?.pass);
        Ok([watch_options(pass, &target.symbol), self.stop_options(rest)].concat())
    }

    /// The candidates that the run meets if it is stopped before `rest`, and its result.
    fn stop(&self, rest: &[Candidate], cancel: &AtomicBool) -> Result<(Vec<Candidate>, State)> {
        let output = self.stderr(self.watch_options(rest)?, cancel)?;
        read_stop(&output, self.occurrence(), &self.target)
    }

    /// The run's candidates in the whole compile.
    fn candidates(&self, cancel: &AtomicBool) -> Result<Arc<Vec<Candidate>>> {
        let (known, key) = (
            &self.target.compile.candidates,
            (self.target.unit, self.position),
        );
        let candidates = known.get(key, || Ok(self.stop(&[], cancel)?.0))?;
        self.require_same_route(&candidates)?;
        Ok(candidates)
    }

    /// The steps may have been found by running the pass alone, and their counts must mean the same here.
    fn require_same_route(&self, candidates: &[Candidate]) -> Result<()> {
        ensure!(
            self.target.candidates == Some(candidates.len()),
            "{} takes another route in the whole compile than it did alone, so it cannot be stopped at this step",
            self.target.pass
        );
        Ok(())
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

/// Reads one run of the pass in what [`watch_options`] give: its candidates, and its result.
fn read_stop(output: &str, occurrence: usize, target: &Target) -> Result<(Vec<Candidate>, State)> {
    let dumps = sections(output, is_banner);
    let Some(&[before, after]) = dumps.get(2 * occurrence..2 * occurrence + 2) else {
        bail!(stop_failure(target))
    };
    let candidates = candidates_in(&target.pass, before.lines());
    let dump = ["\nDebugCounter ", "\nCounters and values:"]
        .iter()
        .fold(after, |dump, end| {
            dump.find(end).map_or(dump, |at| &dump[..=at])
        });
    let state = State {
        text: function_in(&formats::LLVM, dump, &target.symbol)?,
        candidates: candidates.len(),
    };
    Ok((candidates, state))
}

/// A pass run that is stopped by running the whole compile again.
struct Recompiled {
    located: Located,
    candidates: Vec<Candidate>,
    last: State,
}

impl Stoppable for Recompiled {
    fn last(&self) -> (usize, &State) {
        (self.last.candidates, &self.last)
    }

    fn state_at(&self, count: usize, cancel: &AtomicBool) -> Result<State> {
        Ok(self.located.stop(&self.candidates[count..], cancel)?.1)
    }
}

/// `after` is the meaning of the pass run's dump.
pub(super) fn open(target: &Target, after: u64, cancel: &AtomicBool) -> Result<Box<dyn Stoppable>> {
    let located = Located::new(target, cancel)?;
    let is_faster_alone = located.schedule.0.len() > SHORT_COMPILE || counter(target)?.can_batch();
    let is_vetoed = (target.compilation().vetoes()).skips_rewrite_in(target.unit, located.position);
    // Whatever keeps the pass from running alone, such as a missing `opt`, the compile itself still works.
    if is_faster_alone
        && !is_vetoed
        && let Ok(alone) = alone::Alone::new(&located, after, cancel)
    {
        return Ok(Box::new(alone));
    }
    let (candidates, last) = located.stop(&[], cancel)?;
    Ok(Box::new(Recompiled {
        located,
        candidates,
        last,
    }))
}

/// The veto of the candidate that takes a pass run to `count`, which is its step `step`.
pub(super) fn veto_rewrite(
    target: &Target,
    count: usize,
    step: usize,
    cancel: &AtomicBool,
) -> Result<Veto> {
    let located = Located::new(target, cancel)?;
    let candidate = located.candidates(cancel)?[count - 1];
    Ok(Veto::Rewrite {
        label: format!("rewrite {step} of {} on {}", target.pass, target.title),
        unit: target.unit,
        position: located.position,
        counter: candidate.counter.to_owned(),
        candidate: candidate.count,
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
