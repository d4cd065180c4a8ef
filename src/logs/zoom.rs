//! Running irstep's own pass on a compiler's dump, and comparing the result with the compiler's next dump.

use super::Log;
use super::index::INPUT;
use super::replay::parse;
use crate::diff;
use crate::ir::{Dialect, NodeId, Pass, Stage, Store};
use crate::text::words::{count, some_of};
use crate::timeline::{Pipeline, Planned, Trace};
use anyhow::{Context, Result, bail, ensure};
use std::ops::Range;
use std::sync::atomic::AtomicBool;

impl Log {
    /// irstep's own pass on the dump before this pass run, and a sentence on whether it agrees with the compiler.
    pub fn zoom(&self, pass_run: usize) -> Result<(Trace, String)> {
        let run = &self.runs[pass_run];
        let unit = &self.units[run.unit as usize];
        ensure!(
            &*run.pass != INPUT,
            "this is the input; step to a pass first"
        );
        let Some(pass) = unit
            .dialect
            .passes()
            .iter()
            .find(|pass| letters(pass.name) == letters(&run.pass))
        else {
            bail!(
                "irstep does not implement {}; it zooms into swiftc's AddressLowering and ocamlopt's lift_lets",
                run.pass
            );
        };
        let times = self.whole_run(pass_run);
        ensure!(
            !self
                .dump_before(run.unit as usize, times.start)?
                .code
                .is_empty(),
            "the log does not hold what {} was given; dump before the pass too",
            run.pass
        );

        // The pass may need what other functions show of a type. And the compiler may be one from
        // before a change upstream, which an option stands for.
        let (dialect, mut first) = (unit.dialect, None);
        let mut scopes = self.scopes(run.unit as usize).into_iter().peekable();
        while let Some(units) = scopes.next() {
            let program = |time| {
                let texts = units
                    .iter()
                    .map(|&unit| Ok(self.dump_before(unit, time)?.code));
                parse(dialect, &texts.collect::<Result<String>>()?)
            };
            let (input, expected) = match (program(times.start), program(times.end)) {
                (Ok(input), Ok(expected)) => (input, expected),
                // Another function is at fault.
                _ if first.is_some() => break,
                (Err(error), _) | (_, Err(error)) => return Err(error),
            };
            let faults = dialect.verifier_errors(
                &input,
                subject(dialect, &input, &unit.name),
                Stage::During(pass.name),
            );
            if let Some(fault) = faults.unwrap_or_default().first() {
                bail!("the dump before this pass is ill-formed: {}", fault.message);
            }
            for planned in variants(Planned::new(pass)) {
                let trace = run_pass(dialect, input.clone(), &planned);
                let (agrees, verdict) = judge(&trace, &expected, &unit.name, &planned)?;
                if agrees {
                    return Ok((trace, verdict));
                }
                first.get_or_insert((trace, verdict));
            }
            if scopes.peek().is_none()
                && let Some(zoomed) =
                    with_later_types(dialect, &input, &expected, &unit.name, pass)?
            {
                return Ok(zoomed);
            }
        }
        first.context("the pass has no variant")
    }

    /// The sets of units to run a pass on: a function with its module's declarations, and then the
    /// whole module.
    fn scopes(&self, unit: usize) -> Vec<Vec<usize>> {
        let key = |unit: usize| {
            (
                self.units[unit].compilation,
                self.units[unit].dialect.name(),
            )
        };
        let members = (1..self.units.len()).filter(|&other| key(other) == key(unit));
        let (module, functions): (Vec<_>, Vec<_>) =
            members.partition(|&other| self.units[other].name.is_empty());
        let whole = [&module[..], &functions].concat();
        if module.contains(&unit) {
            vec![whole]
        } else {
            vec![[&module[..], &[unit]].concat(), whole]
        }
    }

    /// The pass runs that one run of a pass has, on all functions.
    fn whole_run(&self, pass_run: usize) -> Range<usize> {
        let key = |pass_run: usize| (self.runs[pass_run].banner, &self.runs[pass_run].pass);
        let is_other = |&other: &usize| key(other) != key(pass_run);
        let start = (0..pass_run).rfind(is_other).map_or(0, |other| other + 1);
        start
            ..(pass_run..self.runs.len())
                .find(is_other)
                .unwrap_or(self.runs.len())
    }
}

fn run_pass(dialect: &'static dyn Dialect, input: Store, planned: &Planned) -> Trace {
    let mut trace = Trace::new(dialect, input);
    trace.run(
        &Pipeline(vec![planned.clone()]),
        &[],
        &AtomicBool::new(false),
    );
    trace
}

/// Runs a pass with what only the next dump shows of a function's types, if it shows anything.
fn with_later_types(
    dialect: &'static dyn Dialect,
    input: &Store,
    expected: &Store,
    name: &str,
    pass: &'static Pass,
) -> Result<Option<(Trace, String)>> {
    let function = subject(dialect, input, name);
    let adopted = (dialect.semantics()).and_then(|it| it.adopt_types(input, function, expected));
    let Some((input, types)) = adopted else {
        return Ok(None);
    };
    let planned = Planned::new(pass);
    let trace = run_pass(dialect, input, &planned);
    let (_, verdict) = judge(&trace, expected, name, &planned)?;
    let source = format!("What it knows of {} comes from that dump.", some_of(&types));
    Ok(Some((trace, format!("{verdict} {source}"))))
}

/// What the names of a pass have in common: `AddressLowering` is `address-lowering`.
fn letters(name: &str) -> String {
    name.chars()
        .filter(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_ascii_lowercase()
}

/// The function of this name, or else the whole program.
fn subject(dialect: &dyn Dialect, ir: &Store, name: &str) -> NodeId {
    let found = dialect
        .named_functions(ir)
        .into_iter()
        .find(|(_, other)| other == name);
    found.map_or(ir.root(), |(function, _)| function)
}

/// Whether a pass has left a function as the compiler did, and a sentence on that.
fn judge(trace: &Trace, expected: &Store, name: &str, planned: &Planned) -> Result<(bool, String)> {
    let (dialect, ir, journal) = (trace.dialect(), trace.ir(), trace.journal());
    let (result, target) = (subject(dialect, ir, name), subject(dialect, expected, name));
    let is_whole = result == ir.root() || target == expected.root();
    let (result, target) = if is_whole {
        (ir.root(), expected.root())
    } else {
        (result, target)
    };
    let sections = || {
        journal
            .sections()
            .iter()
            .filter(|section| is_whole || section.function == result)
    };
    let steps: usize = sections().map(|section| section.steps.len()).sum();
    let mut edits = Trace::new(dialect, ir.clone());
    edits.record("diff", |rw| {
        diff::infer(rw, dialect, result, expected, target)
    })?;

    let did = format!("{planned} takes {}", count(steps, "step"));
    let declined =
        sections().find_map(|section| journal.declined()[section.declined.clone()].first());
    let refusal = match declined {
        Some(declined) if steps == 0 => format!(" It declined: {}", journal.refusal(ir, declined)),
        _ => String::new(),
    };
    Ok(match (edits.len(), trace.stopped()) {
        (0, _) => (
            true,
            format!("{did}, and agrees with the compiler's next dump."),
        ),
        (_, Some(stopped)) => (false, stopped + "."),
        (edits, None) => (
            false,
            format!(
                "{did}, and differs from the compiler's next dump by {}.{refusal}",
                count(edits, "edit")
            ),
        ),
    })
}

/// A pass with each combination of its options, the default first.
fn variants(default: Planned) -> Vec<Planned> {
    let options = default.pass.options.iter().enumerate();
    options.fold(vec![default], |variants, (index, option)| {
        let with = |planned: &Planned, value| {
            let mut planned = planned.clone();
            planned.options.0[index].1 = value;
            planned
        };
        option
            .values
            .iter()
            .flat_map(|&(value, _)| variants.iter().map(move |planned| with(planned, value)))
            .collect()
    })
}
