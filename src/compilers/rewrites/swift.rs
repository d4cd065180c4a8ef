//! Stopping Swift's passes with `-sil-opt-pass-count`, which counts the runs of passes and their sub-passes.

use super::search::{State, Stoppable};
use super::target::{Moment, Target};
use super::{PassManager, Veto, first_line, function_in, sections};
use crate::compilers::Flags;
use crate::logs::formats;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// The option that lists the pass runs.
pub(super) const LIST: &str = "-sil-print-pass-name";

/// One run of a pass, as a banner or `-sil-print-pass-name` gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct SilRun {
    /// How many runs come before it in its pipeline.
    pub number: usize,
    pub pass: String,
    /// The pass's name on the command line.
    pub tag: String,
    /// The function, if the line says.
    pub symbol: Option<String>,
}

impl SilRun {
    /// Reads a line such as `Run #7, stage S, pass 14: SILCombine (sil-combine), Function: main`.
    pub fn read(line: &str) -> Option<SilRun> {
        let (number, rest) = line.split_once(" #")?.1.split_once(", stage ")?;
        let (pass, rest) = rest
            .split_once(", pass")?
            .1
            .split_once(": ")?
            .1
            .split_once(" (")?;
        let (tag, rest) = rest.split_once(')')?;
        Some(SilRun {
            number: number.parse().ok()?,
            pass: pass.to_owned(),
            tag: tag.to_owned(),
            symbol: rest.strip_prefix(", Function: ").map(str::to_owned),
        })
    }

    /// The runs that [`LIST`] shows to happen. One that is skipped has the number of the next.
    pub fn all_in(output: &str) -> Vec<SilRun> {
        let lines = output
            .lines()
            .filter(|line| line.trim_start().starts_with("Run "));
        lines.filter_map(SilRun::read).collect()
    }

    /// The runs that change a pass run's function.
    pub fn all_on(target: &Target, cancel: &AtomicBool) -> Result<Arc<Vec<SilRun>>> {
        target.compile.sil_runs.get(target.symbol.clone(), || {
            let dumps = target.stderr(
                vec![format!("-sil-print-function={}", target.symbol)],
                cancel,
            )?;
            Ok(dumps
                .lines()
                .filter(|line| is_banner(line))
                .filter_map(SilRun::read)
                .collect())
        })
    }

    /// The one of those that is the pass run.
    pub fn among<'a>(runs: &'a [SilRun], target: &Target) -> Option<&'a SilRun> {
        runs.iter()
            .filter(|run| run.pass == target.pass)
            .nth(target.occurrence())
    }

    /// The run that a log's pass run is.
    pub fn of(target: &Target, cancel: &AtomicBool) -> Result<SilRun> {
        let run = SilRun::among(&SilRun::all_on(target, cancel)?, target).cloned();
        run.with_context(|| format!("Swift has no option that stops {}", target.pass))
    }
}

/// The option that ends optimisation after so many runs, the last of which may stop after so many sub-passes.
pub(super) fn count_option(runs: usize, sub_passes: Option<usize>) -> String {
    let sub_passes = sub_passes.map_or(String::new(), |count| format!(".{count}"));
    format!("-sil-opt-pass-count={runs}{sub_passes}")
}

/// The options that print the function after a run's first sub-passes.
pub(super) fn stop_options(number: usize, sub_passes: usize) -> Vec<String> {
    let print = ["-sil-print-last", "-sil-print-debuginfo"].map(String::from);
    [count_option(number + 1, Some(sub_passes))]
        .into_iter()
        .chain(print)
        .collect()
}

/// A number of sub-passes that is enough for a whole run, or 0 if it has none. Swift does not say how many there are,
/// only whether there is one of a given number. `stop` gives what [`stop_options`] print.
pub(super) fn enough_sub_passes(mut stop: impl FnMut(usize) -> Result<String>) -> Result<usize> {
    let mut count = 1;
    while stop(count)?.contains("*** sub-pass ") {
        count *= 16;
    }
    Ok(if count == 1 { 0 } else { count })
}

fn is_banner(line: &str) -> bool {
    line.trim_start().starts_with("*** SIL ")
}

struct SubPasses {
    target: Target,
    number: usize,
    enough: usize,
    last: State,
}

fn read_state(target: &Target, output: &str) -> Result<State> {
    let mut dumps = sections(output, is_banner).into_iter();
    let is_after = |dump: &&str| {
        first_line(dump).contains(" after ") && first_line(dump).contains(&target.pass)
    };
    let dump = (dumps.rfind(is_after))
        .with_context(|| format!("Swift does not stop {} part-way", target.pass))?;
    Ok(State {
        text: function_in(&formats::SWIFT, dump, &target.symbol)?,
        candidates: 0,
    })
}

impl Stoppable for SubPasses {
    fn last(&self) -> (usize, &State) {
        (self.enough, &self.last)
    }

    fn state_at(&self, count: usize, cancel: &AtomicBool) -> Result<State> {
        let output = self
            .target
            .stderr(stop_options(self.number, count), cancel)?;
        read_state(&self.target, &output)
    }
}

pub(super) fn open(target: &Target, cancel: &AtomicBool) -> Result<Box<dyn Stoppable>> {
    let (number, mut output) = (SilRun::of(target, cancel)?.number, String::new());
    let enough = enough_sub_passes(|count| {
        output = target.stderr(stop_options(number, count), cancel)?;
        Ok(output.clone())
    })?;
    ensure!(
        enough > 0,
        "Swift has no sub-passes at which to stop {}",
        target.pass
    );
    Ok(Box::new(SubPasses {
        last: read_state(target, &output)?,
        target: target.clone(),
        number,
        enough,
    }))
}

/// The module as `-emit-sil` prints it when optimisation ends at a moment.
pub(super) fn module(target: &Target, moment: Moment, cancel: &AtomicBool) -> Result<String> {
    let number = SilRun::of(target, cancel)?.number;
    let flags = Flags {
        passes: vec![match moment {
            Moment::Before => count_option(number, None),
            Moment::Stopped(count) => count_option(number + 1, Some(count)),
            Moment::After => count_option(number + 1, None),
        }],
        driver: ["-Xfrontend", "-emit-sil"].map(String::from).into(),
    };
    Ok(without_imported_bodies(&target.product(flags, cancel)?))
}

/// Swift prints the bodies that it has imported for inlining in a form that its own verifier rejects. As declarations,
/// those functions mean the same.
fn without_imported_bodies(module: &str) -> String {
    let (mut kept, mut is_in_body) = (String::new(), false);
    for line in module.lines() {
        let is_imported = ["sil public_external ", "sil hidden_external "]
            .iter()
            .any(|start| line.starts_with(start));
        match line.strip_suffix(" {") {
            _ if is_in_body => is_in_body = !line.starts_with("} // end sil function"),
            Some(header) if is_imported => {
                kept.extend([&header.replacen("[ossa] ", "", 1), "\n"]);
                is_in_body = true;
            }
            _ => kept.extend([line, "\n"]),
        }
    }
    kept
}

/// One function of what [`module`] gives.
pub(super) fn function_of(module: &str, symbol: &str) -> Result<String> {
    let dump = format!("*** SIL module after #0, stage S, pass 0: P (p)\n{module}");
    function_in(&formats::SWIFT, &dump, symbol)
}

/// The veto of all runs of a pass: on the pass run's own function if `is_local` and the pass takes one function at a
/// time, and otherwise on all.
pub(super) fn veto(target: &Target, is_local: bool, cancel: &AtomicBool) -> Result<Veto> {
    let runs = SilRun::all_in(&target.stderr(vec![LIST.to_owned()], cancel)?);
    let own = (runs.iter().find(|run| run.pass == target.pass))
        .with_context(|| format!("Swift has no option that skips {}", target.pass))?;
    // Swift disables each pass whose name or tag contains the word.
    let also_disabled = |word: &str| -> BTreeSet<&str> {
        let matching = runs
            .iter()
            .filter(|run| run.pass.contains(word) || run.tag.contains(word));
        matching
            .map(|run| &*run.pass)
            .filter(|&pass| pass != own.pass)
            .collect()
    };
    let name = std::cmp::min_by_key(&own.tag, &own.pass, |word| also_disabled(word).len());
    let passes = Vec::from_iter(std::iter::once(&*own.pass).chain(also_disabled(name)));
    let (passes, name) = (passes.join(" and "), name.clone());
    let veto = match own.symbol {
        Some(_) if is_local => Veto::PassOnFunction {
            label: format!("every run of {passes} on {}", target.title),
            name,
            symbol: target.symbol.clone(),
        },
        _ => Veto::Pass {
            label: passes,
            manager: PassManager::Sil,
            name,
        },
    };
    let mut others = target.compilation().vetoes().as_slice().iter();
    ensure!(
        others.all(|other| other
            .sil_function()
            .is_none_or(|it| Some(it) == veto.sil_function())),
        "Swift keeps all vetoed passes to the same function, or none; :unskip lifts the earlier vetoes"
    );
    Ok(veto)
}
