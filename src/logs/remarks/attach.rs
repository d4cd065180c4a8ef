//! Which run of its pass a remark comes from.
//!
//! LLVM does not say, but its remarks are in the order of the passes. So those of other passes bound the runs that one
//! can come from. A missed optimisation goes to the first, where it was missed too if it was still to be missed later. A
//! passed one goes to them all, and shows only where a step changes its code.

use super::Remark;
use super::topics::is_author;
use crate::logs::Log;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

impl Log {
    /// Gives remarks, in the order in which they were made, to the pass runs so far.
    pub(in crate::logs) fn attach(&mut self, remarks: Vec<Remark>) {
        let mut by_function = FxHashMap::<&str, Vec<&Remark>>::default();
        for remark in &remarks {
            by_function
                .entry(&remark.function)
                .or_default()
                .push(remark);
        }
        let mut runs_by_function = FxHashMap::<&str, Vec<usize>>::default();
        let mut seen = FxHashSet::default();
        // An earlier file may have had a function of the same name.
        let latest = self
            .units
            .iter()
            .rev()
            .filter(|unit| seen.insert((&unit.name, unit.dialect.name())));
        for unit in latest {
            // Swift's own passes give the demangled name.
            let name = by_function
                .get_key_value(&*unit.name)
                .or(by_function.get_key_value(&*unit.title));
            if let Some((function, _)) = name {
                let runs = unit.pass_runs.iter().map(|&run| run as usize);
                runs_by_function.entry(function).or_default().extend(runs);
            }
        }
        // A log without dumps has no pass run for a remark to go to.
        runs_by_function.retain(|_, runs| !runs.is_empty());
        let mut changed = BTreeSet::new();
        for (function, mut runs) in runs_by_function {
            runs.sort_unstable();
            for (run, remark) in self.placements(&by_function[function], &runs) {
                self.runs[run].remarks.push(remark);
                changed.insert(run);
            }
        }
        for run in changed {
            self.invalidate(run);
        }
    }

    /// Pairs one function's remarks with its pass runs.
    fn placements<'r>(&self, remarks: &[&'r Remark], runs: &[usize]) -> Vec<(usize, Remark)> {
        let mut possible = FxHashMap::default();
        for remark in remarks {
            let key = (&remark.pass, remark.run, remark.is_passed);
            possible
                .entry(key)
                .or_insert_with(|| self.possible_runs(remark, runs));
        }
        let possible =
            |remark: &'r Remark| &possible[&(&remark.pass, remark.run, remark.is_passed)][..];

        let mut bound = usize::MAX;
        let latest = remarks.iter().rev().map(|remark| {
            let runs = possible(remark);
            bound = runs[..runs.partition_point(|&run| run <= bound)]
                .last()
                .map_or(bound, |&run| run);
            bound
        });
        let latest: Vec<usize> = latest.collect();

        let (mut placements, mut said, mut bound) = (Vec::new(), FxHashMap::default(), 0);
        for (&remark, &latest) in remarks.iter().zip(latest.iter().rev()) {
            let runs = possible(remark);
            // A remark that is out of order goes to the last run of its pass, and one with no such run to the function's.
            let start = runs.partition_point(|&run| run < bound).min(runs.len() - 1);
            bound = bound.max(runs[start]);
            let count = runs[start..].partition_point(|&run| run <= latest).max(1);
            for &run in &runs[start..start + if remark.is_passed { count } else { 1 }] {
                // Each run of a pass repeats what the last one missed.
                if remark.is_passed
                    || *said.entry((&remark.stack, &remark.message)).or_insert(run) == run
                {
                    // A remark whose pass the log lacks is only parked at the function's first run.
                    let has_one_run = count == 1 && is_author(&self.runs[run].pass, remark);
                    placements.push((
                        run,
                        Remark {
                            has_one_run,
                            ..remark.clone()
                        },
                    ));
                }
            }
        }
        placements
    }

    /// The runs that a remark can come from, going by that remark alone. If the log has none, it is the first of all.
    fn possible_runs(&self, remark: &Remark, runs: &[usize]) -> Vec<usize> {
        let of_pass = runs
            .iter()
            .copied()
            .filter(|&run| is_author(&self.runs[run].pass, remark));
        // x86 first runs an allocator for its tile registers, which mostly has nothing to do.
        let is_about_a_change = remark.is_passed || remark.pass == "regalloc";
        let possible: Vec<usize> = match remark.run {
            Some(run) => of_pass.skip(run).take(1).collect(),
            None => of_pass
                .filter(|&run| !is_about_a_change || self.runs[run].effect.may_change())
                .collect(),
        };
        if possible.is_empty() {
            runs[..1].to_vec()
        } else {
            possible
        }
    }
}
