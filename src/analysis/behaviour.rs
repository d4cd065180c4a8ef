//! Running two versions of a program on the same arguments.

use super::Counts;
use crate::ir::{Call, Dialect, End, Outcome, Store};
use crate::text::limits;
use crate::text::words::{count, some_of};
use crate::view::{Class, Line};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

/// A run first gets this much fuel, and four times more until it ends. That measures its cost, in any dialect.
const FIRST_FUEL: u64 = 256;
/// The least fuel that a run may use up, however many runs share [`limits::FUEL`].
const FAIR_FUEL: u64 = 1 << 18;
/// A run that needs this many times the fuel that it needed before is taken not to end.
const ENDLESS: u64 = 1024;
/// The most characters of a result or of a line of output that are shown.
const SHOWN: usize = 200;

/// Runs a program. An error means that the call itself is wrong.
pub fn run(dialect: &dyn Dialect, ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
    let Some(interpreter) = dialect.interpreter() else {
        let end = End::Unsupported(format!("irstep has no interpreter for {}", dialect.name()));
        return Ok(Outcome::new(end));
    };
    catch_unwind(AssertUnwindSafe(|| interpreter.eval(ir, call, fuel))).unwrap_or_else(|_| {
        Err("irstep's interpreter crashed on this code; please report it".into())
    })
}

/// A run that goes differently in two versions of a program.
#[derive(Clone, Debug)]
pub struct Mismatch {
    /// The function and its arguments.
    pub call: Call,
    /// What differs, without a full stop.
    pub how: String,
    /// The run of the first version.
    pub before: Outcome,
    /// The run of the second.
    pub after: Outcome,
}

impl Mismatch {
    /// The arguments and the two results, under the names of the two versions.
    pub fn lines(&self, before: &str, after: &str) -> Vec<Line> {
        let mut rows = Vec::new();
        rows.extend(
            self.call
                .function
                .clone()
                .map(|function| ("function", function)),
        );
        if !self.call.args.is_empty() {
            rows.push(("arguments", self.call.args.join(" ")));
        }
        let [old, new] =
            [&self.before, &self.after].map(|outcome| outcome.output.split_inclusive('\n'));
        let agreed = old.zip(new).take_while(|(old, new)| old == new).count();
        let events = self.before.events.iter().zip(&self.after.events);
        let same_events = events.take_while(|(old, new)| old == new).count();
        for (name, outcome) in [(before, &self.before), (after, &self.after)] {
            rows.push((name, clipped(&outcome.end.to_string())));
            if self.before.output != self.after.output {
                let printed = match outcome.output.split_inclusive('\n').nth(agreed) {
                    Some(line) => format!(
                        "prints {} as line {}",
                        clipped(&format!("{line:?}")),
                        agreed + 1
                    ),
                    None => format!("prints {}", count(agreed, "line")),
                };
                rows.push(("", printed));
            }
            if self.before.events != self.after.events {
                rows.push((
                    "",
                    match outcome.events.get(same_events) {
                        Some(event) => format!("{}, as event {}", clipped(event), same_events + 1),
                        None => format!("ends after {}", count(same_events, "event")),
                    },
                ));
            }
        }
        let width = rows
            .iter()
            .map(|(name, _)| name.chars().count())
            .max()
            .unwrap_or(0);
        let row = |(name, text): (&str, String)| {
            let mut line = Line::of(Class::Faint, &format!("  {name:width$}  "));
            line.push(Class::Plain, &text);
            line
        };
        rows.into_iter().map(row).collect()
    }
}

fn clipped(text: &str) -> String {
    text.char_indices()
        .nth(SHOWN)
        .map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// A run of the first version that says something about the program.
pub(super) struct TestRun {
    pub call: Call,
    pub outcome: Outcome,
    /// Enough fuel, and less than four times too much.
    pub fuel: u64,
}

/// How a run goes in another version.
pub(super) enum Rerun {
    Same(Counts),
    Differs(Box<Mismatch>),
    /// It says nothing, since the program now does this.
    Inconclusive(String),
}

/// Runs in a few words, such as "12 runs of 2 functions on generated arguments".
pub(super) fn describe(runs: &[&TestRun]) -> String {
    let (of_program, of_functions): (Vec<&Call>, Vec<&Call>) = runs
        .iter()
        .map(|run| &run.call)
        .partition(|call| call.function.is_none());
    let functions: FxHashSet<_> = of_functions.iter().map(|call| &call.function).collect();
    let mut parts = Vec::new();
    if !of_program.is_empty() {
        parts.push(format!("{} of the program", count(of_program.len(), "run")));
    }
    if !of_functions.is_empty() {
        let made_up = of_functions.iter().any(|call| !call.args.is_empty());
        let arguments = if made_up {
            " on generated arguments"
        } else {
            ""
        };
        parts.push(format!(
            "{} of {}{arguments}",
            count(of_functions.len(), "run"),
            count(functions.len(), "function")
        ));
    }
    parts.join(" and ")
}

impl TestRun {
    pub fn rerun(&self, dialect: &dyn Dialect, ir: &Store) -> Rerun {
        let fuel = (self.fuel * ENDLESS).min(limits::FUEL);
        let after = match run(dialect, ir, &self.call, fuel) {
            Ok(after) => after,
            Err(cause) => return Rerun::Inconclusive(End::Unsupported(cause).to_string()),
        };
        if after.environment != self.outcome.environment && after.end.is_conclusive() {
            return Rerun::Inconclusive(
                "calls different external functions, so the two runs cannot be compared".into(),
            );
        }
        let mismatch = || dialect.interpreter()?.mismatch(&self.outcome, &after);
        let how = match after.end {
            End::OutOfFuel if fuel == self.fuel * ENDLESS && mismatch().is_some() => Some(format!(
                "it does not end within {fuel} operations, where {} were enough",
                self.fuel
            )),
            _ if !after.end.is_conclusive() => return Rerun::Inconclusive(after.end.to_string()),
            _ => mismatch(),
        };
        let Some(how) = how else {
            return Rerun::Same(after.counts);
        };
        Rerun::Differs(Box::new(Mismatch {
            call: self.call.clone(),
            how,
            before: self.outcome.clone(),
            after,
        }))
    }
}

/// The runs of the first version, against which others are compared.
#[derive(Default)]
pub(super) struct Baseline {
    pub runs: Vec<TestRun>,
    /// How the program goes wrong from its own entry point, where no generated argument can be to blame.
    pub fault: Option<Outcome>,
    /// A sentence on each kind of code or run that the runs leave out.
    pub gaps: Vec<String>,
}

impl Baseline {
    /// Runs the dialect's runs: all of them, or those of one function and of the entry point.
    pub fn of(
        dialect: &dyn Dialect,
        ir: &Store,
        function: Option<&str>,
        cancelled: &AtomicBool,
    ) -> Baseline {
        let wanted = |name: &str| function.is_none_or(|function| function == name);
        let mut calls = dialect
            .interpreter()
            .map_or(Vec::new(), |interpreter| interpreter.test_inputs(ir));
        calls.retain(|call| call.function.as_deref().is_none_or(wanted));
        let mut baseline = Baseline::default();
        if calls.is_empty() {
            baseline
                .gaps
                .push("Behaviour: there is nothing here that irstep can run.".into());
        } else if let Some(called) = calls
            .iter()
            .map(|call| call.function.clone())
            .collect::<Option<FxHashSet<_>>>()
        {
            let names = dialect
                .named_functions(ir)
                .into_iter()
                .map(|(_, name)| name);
            let others: Vec<String> = names
                .filter(|name| wanted(name) && !called.contains(name))
                .collect();
            if !others.is_empty() {
                let names = some_of(&others);
                baseline.gaps.push(format!(
                    "Behaviour of {names}, except where other code calls them: irstep has no test inputs for them."
                ));
            }
        }

        let most_fuel = (limits::FUEL / calls.len().max(1) as u64).max(FAIR_FUEL);
        let mut left_out = LeftOut::default();
        let mut spent = 0;
        for call in calls
            .into_iter()
            .take_while(|_| !cancelled.load(Ordering::Relaxed))
        {
            if spent > 2 * limits::FUEL {
                left_out.add(&call, "is not run, as the work budget is spent".into());
                continue;
            }
            let (fuel, outcome) = run_to_end(dialect, ir, &call, most_fuel);
            spent += fuel;
            match outcome {
                Err(cause) => left_out.add(&call, End::Unsupported(cause).to_string()),
                Ok(outcome) => match outcome.end {
                    End::Value(_) | End::Trap(_) => baseline.runs.push(TestRun {
                        call,
                        outcome,
                        fuel,
                    }),
                    End::Fault(_) if call == Call::default() => baseline.fault = Some(outcome),
                    _ => left_out.add(&call, outcome.end.to_string()),
                },
            }
        }
        baseline.gaps.extend(left_out.sentences("the input"));
        baseline
    }
}

fn run_to_end(
    dialect: &dyn Dialect,
    ir: &Store,
    call: &Call,
    most_fuel: u64,
) -> (u64, Result<Outcome, String>) {
    let mut fuel = FIRST_FUEL;
    loop {
        match run(dialect, ir, call, fuel) {
            Ok(Outcome {
                end: End::OutOfFuel,
                ..
            }) if fuel < most_fuel => fuel = (fuel * 4).min(most_fuel),
            outcome => return (fuel, outcome),
        }
    }
}

/// Runs that say nothing: for each function, how many and the first reason.
#[derive(Default)]
pub(super) struct LeftOut(BTreeMap<Option<String>, (usize, String)>);

impl LeftOut {
    pub fn add(&mut self, call: &Call, why: String) {
        self.0.entry(call.function.clone()).or_insert((0, why)).0 += 1;
    }

    pub fn sentences(&self, version: &str) -> Vec<String> {
        const SPELLED_OUT: usize = 5;
        let sentence = |(function, (runs, why)): (&Option<String>, &(usize, String))| match function
        {
            Some(name) => format!(
                "Behaviour of {name} in {}: {version} {}.",
                count(*runs, "run"),
                clipped(why)
            ),
            None => format!("Behaviour: {version} {}.", clipped(why)),
        };
        let mut sentences: Vec<String> = self.0.iter().take(SPELLED_OUT).map(sentence).collect();
        if self.0.len() > SPELLED_OUT {
            let runs = count(
                self.0
                    .values()
                    .skip(SPELLED_OUT)
                    .map(|(runs, _)| runs)
                    .sum(),
                "run",
            );
            let functions = count(self.0.len() - SPELLED_OUT, "more function");
            sentences.push(format!(
                "Behaviour of {functions} in {runs}, for reasons like these."
            ));
        }
        sentences
    }
}

/// What running two separate programs showed.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// For each function that behaves differently, the first run that shows it.
    pub mismatches: Vec<Mismatch>,
    /// How many runs were conclusive in both programs.
    pub compared: usize,
    /// A sentence on each thing that was not compared.
    pub unchecked: Vec<String>,
}

/// Runs two well-formed programs on the first one's runs: all, or those of the function with this full name.
pub fn compare_programs(
    (old_dialect, old): (&dyn Dialect, &Store),
    (new_dialect, new): (&dyn Dialect, &Store),
    function: Option<&str>,
    cancelled: &AtomicBool,
) -> Comparison {
    let baseline = Baseline::of(old_dialect, old, function, cancelled);
    let mut comparison = Comparison {
        unchecked: baseline.gaps,
        ..Comparison::default()
    };
    comparison.unchecked.extend(
        baseline
            .fault
            .map(|outcome| format!("Behaviour: the input {}.", outcome.end)),
    );
    let (mut left_out, mut differing) = (LeftOut::default(), FxHashSet::default());
    for run in baseline
        .runs
        .iter()
        .take_while(|_| !cancelled.load(Ordering::Relaxed))
    {
        if differing.contains(&run.call.function) {
            continue;
        }
        match run.rerun(new_dialect, new) {
            Rerun::Same(_) => comparison.compared += 1,
            Rerun::Differs(mismatch) => {
                comparison.compared += 1;
                differing.insert(&run.call.function);
                comparison.mismatches.push(*mismatch);
            }
            Rerun::Inconclusive(why) => left_out.add(&run.call, why),
        }
    }
    comparison
        .unchecked
        .extend(left_out.sentences("the second program"));
    comparison
}
