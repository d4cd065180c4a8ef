//! Running irstep's own pass on a compiler's dump, and comparing the result with the compiler's next dump.

use super::Log;
use super::index::{Effect, INPUT};
use super::replay::parse;
use crate::diff;
use crate::ir::Stage;
use crate::text::words::count;
use crate::timeline::{Pipeline, Planned, Trace};
use anyhow::{Context, Result, bail, ensure};
use std::sync::atomic::AtomicBool;

impl Log {
    pub(super) fn zoom_in(&self, pass_run: usize) -> Result<(Trace, String)> {
        let entry = &self.entries[pass_run];
        let dialect = self.units[entry.unit as usize].dialect;
        let name = (self.format.counterpart)(&entry.pass);
        ensure!(
            &*entry.pass != INPUT,
            "this is the input; step to a pass first"
        );
        let Some(pass) = dialect.passes().iter().find(|pass| Some(pass.name) == name) else {
            bail!(
                "irstep does not implement {}; it zooms into swiftc's AddressLowering and ocamlopt's lift_lets",
                entry.pass
            );
        };

        // The pass may need what other functions show of a type. And the compiler may be one from before a change
        // upstream, which an option stands for.
        let mut first = None;
        for units in self.scopes(entry.unit as usize) {
            let [before, after] = self.programs(pass_run, &units)?;
            let (input, expected) = (parse(dialect, &before)?, parse(dialect, &after)?);
            if let Some(fault) = dialect
                .faults(&input, input.root(), Stage::During(pass.name))
                .unwrap_or_default()
                .first()
            {
                bail!("the dump before this pass is ill-formed: {}", fault.message);
            }
            for planned in variants(Planned::new(pass)) {
                let mut trace = Trace::new(dialect, input.clone());
                trace.run(
                    &Pipeline(vec![planned.clone()]),
                    &[],
                    &AtomicBool::new(false),
                );
                let did = format!("{planned} takes {}", count(trace.len(), "step"));
                let verdict = match (
                    trace.stopped(),
                    diff::diff(dialect, trace.ir().clone(), &expected)?.len(),
                ) {
                    (Some(stopped), _) => stopped + ".",
                    (None, 0) => {
                        return Ok((
                            trace,
                            format!("{did}, and agrees with the compiler's next dump."),
                        ));
                    }
                    (None, edits) => {
                        format!(
                            "{did}, and differs from the compiler's next dump by {}.{}",
                            count(edits, "edit"),
                            refusal(&trace)
                        )
                    }
                };
                first.get_or_insert((trace, verdict));
            }
        }
        first.context("the pass has no variant")
    }

    /// The sets of units to run a pass on: a function with its module's declarations, and then the whole module.
    fn scopes(&self, unit: usize) -> Vec<Vec<usize>> {
        let is_module = |&other: &usize| self.units[other].name.is_empty();
        let module = (0..=unit).rfind(is_module).unwrap_or(0);
        let functions = (module + 1..self.units.len()).take_while(|other| !is_module(other));
        let whole = std::iter::once(module).chain(functions).collect();
        if unit == module {
            vec![whole]
        } else {
            vec![vec![module, unit], whole]
        }
    }

    /// The program that some units make before a pass run's pass, and after it.
    fn programs(&self, pass_run: usize, units: &[usize]) -> Result<[String; 2]> {
        let entry = &self.entries[pass_run];
        let is_same_run = |&other: &usize| {
            self.entries[other].run == entry.run && self.entries[other].pass == entry.pass
        };
        let start = (0..=pass_run)
            .rev()
            .take_while(is_same_run)
            .last()
            .unwrap_or(pass_run);
        let end = (pass_run..self.entries.len())
            .take_while(is_same_run)
            .count()
            + pass_run;
        let program = |time: usize| {
            units
                .iter()
                .map(|&unit| self.text_before(unit, time))
                .collect::<Result<String>>()
        };
        if self.text_before(entry.unit as usize, start)?.is_empty() {
            bail!(
                "the log does not hold what {} was given; dump before the pass too",
                entry.pass
            );
        }
        Ok([program(start)?, program(end)?])
    }

    fn text_before(&self, unit: usize, pass_run: usize) -> Result<String> {
        let mut effects = self.units[unit]
            .pass_runs_before(pass_run)
            .map(|other| self.entries[other].effect);
        match effects.find(|effect| !matches!(effect, Effect::Nothing)) {
            Some(Effect::First(text) | Effect::Becomes(text)) => self.archive.read(text),
            _ => Ok(String::new()),
        }
    }
}

/// Why a pass that took no step declined, after a blank.
fn refusal(trace: &Trace) -> String {
    let declined = trace
        .journal()
        .declined()
        .first()
        .filter(|_| trace.is_empty());
    declined.map_or(String::new(), |declined| {
        format!(
            " It declined: {}",
            trace.journal().refusal(trace.ir(), declined)
        )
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
