//! Vetoes of a real compiler's rewrites, patterns, pass runs and passes.

use super::PassManager;
use super::llvm::{self, UNLIMITED};
use super::mlir::{self, Survey};
use super::swift;
use super::target::{Compile, Target};
use crate::compilers::Flags;
use crate::logs::Log;
use crate::text::words::unknown;
use crate::timeline::Timeline;
use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Something that a compiler is told not to do. It displays as what is vetoed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Veto {
    /// One candidate of one of LLVM's counters.
    Rewrite {
        /// What to call it.
        label: String,
        /// The unit of the compilation.
        unit: usize,
        /// How many pass runs of that unit come before its own.
        position: usize,
        /// The counter's name.
        counter: String,
        /// The counter's value at the rewrite.
        candidate: usize,
    },
    /// One run of one of LLVM's passes.
    PassRun {
        /// What to call it.
        label: String,
        /// The unit of the compilation.
        unit: usize,
        /// How many pass runs of that unit come before it.
        position: usize,
        /// Its number for `-opt-bisect`.
        number: usize,
    },
    /// One of the mentions of a pass on `mlir-opt`'s command line.
    Mention {
        /// What to call it.
        label: String,
        /// How many pass runs on the function come before it.
        position: usize,
        /// The pass's name there.
        name: String,
        /// How many mentions of it come first.
        index: usize,
    },
    /// A pattern of MLIR's canonicaliser, wherever it would apply.
    Pattern {
        /// Its short name.
        label: String,
        /// Its C++ name.
        name: String,
    },
    /// A pattern of MLIR's canonicaliser, in one mention of that pass.
    PatternInRun {
        /// What to call it.
        label: String,
        /// How many pass runs on the function come before that one.
        position: usize,
        /// Its C++ name.
        name: String,
        /// How many mentions of the pass come first.
        index: usize,
        /// How many rewrites the pass first makes with all of its patterns.
        after: Option<usize>,
    },
    /// Every run of one of Swift's passes on one function.
    PassOnFunction {
        /// What to call it.
        label: String,
        /// The pass, as Swift's options name it.
        name: String,
        /// The function.
        symbol: String,
    },
    /// Every run of a pass.
    Pass {
        /// The pass, as logs name it.
        label: String,
        /// Whose pass it is.
        manager: PassManager,
        /// The pass, as that manager's options name it.
        name: String,
    },
}

impl Veto {
    /// Why it vetoes more than one step or pass run, if that is what it was made for.
    pub fn caveat(&self) -> Option<String> {
        let limit = match self {
            Veto::PatternInRun { .. } => "MLIR cannot skip one use of a pattern alone",
            Veto::PassOnFunction { .. } => {
                "Swift cannot skip one rewrite or one run of a pass alone"
            }
            _ => return None,
        };
        Some(format!("{limit}, so this compile is without {self}."))
    }

    /// The unit, and the moment in its compile, of a veto that has no effect before then.
    fn moment(&self) -> Option<(usize, (usize, Option<usize>))> {
        match *self {
            Veto::Rewrite {
                unit,
                position,
                candidate,
                ..
            } => Some((unit, (position, Some(candidate)))),
            Veto::PassRun { unit, position, .. } => Some((unit, (position, None))),
            Veto::Mention { position, .. } => Some((0, (position, None))),
            Veto::PatternInRun {
                position, after, ..
            } => Some((0, (position, after))),
            Veto::Pattern { .. } | Veto::PassOnFunction { .. } | Veto::Pass { .. } => None,
        }
    }

    /// Whether it is known by a count of what the compiler does, which any earlier change makes mean something else.
    fn is_counted(&self) -> bool {
        matches!(
            self,
            Veto::Rewrite { .. } | Veto::PassRun { .. } | Veto::PatternInRun { after: Some(_), .. }
        )
    }

    /// Whether it may have an effect before another's moment.
    fn precedes(&self, other: &Veto) -> bool {
        match (self.moment(), other.moment()) {
            (Some((unit, own)), Some((other_unit, other))) => unit == other_unit && own < other,
            _ => true,
        }
    }

    /// For a veto of a pass on SIL, the one function that it keeps to, if any.
    pub(super) fn sil_function(&self) -> Option<Option<&str>> {
        match self {
            Veto::PassOnFunction { symbol, .. } => Some(Some(symbol)),
            Veto::Pass {
                manager: PassManager::Sil,
                ..
            } => Some(None),
            _ => None,
        }
    }

    fn disables_llvm_pass(&self) -> bool {
        matches!(
            self,
            Veto::Pass {
                manager: PassManager::Llvm,
                ..
            }
        )
    }
}

impl fmt::Display for Veto {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Veto::Rewrite { label, .. }
        | Veto::PassRun { label, .. }
        | Veto::Mention { label, .. }
        | Veto::Pattern { label, .. }
        | Veto::PatternInRun { label, .. }
        | Veto::PassOnFunction { label, .. }
        | Veto::Pass { label, .. }) = self;
        f.write_str(label)
    }
}

/// The vetoes of a compilation. Each was found in the compile that has those before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Vetoes(Vec<Veto>);

impl Vetoes {
    /// Adds a veto. It lifts and returns those of later rewrites and pass runs, whose counts would now mean others.
    pub fn add(&mut self, veto: Veto) -> Vec<Veto> {
        let lifted = self.lift_counted_if(|other| veto.precedes(other));
        self.0.push(veto);
        lifted
    }

    /// Lifts the vetoes that go by a count, which means something else in another program.
    pub fn lift_counted(&mut self) {
        self.lift_counted_if(|_| true);
    }

    fn lift_counted_if(&mut self, is_outdated: impl Fn(&Veto) -> bool) -> Vec<Veto> {
        // A counted veto in MLIR adds a mention of its pass, and those that were made later have counted it.
        let mut has_lifted = false;
        let lifted = self.0.extract_if(.., |veto| {
            let is_lifted = (veto.is_counted() && is_outdated(veto))
                || (has_lifted && matches!(veto, Veto::Mention { .. } | Veto::PatternInRun { .. }));
            has_lifted |= is_lifted;
            is_lifted
        });
        lifted.collect()
    }

    /// The vetoes, oldest first.
    pub fn as_slice(&self) -> &[Veto] {
        &self.0
    }

    /// The flags that make a unit's compiler obey them.
    pub(in crate::compilers) fn flags(&self, unit: usize) -> Flags {
        let mut flags = Flags::default();
        for veto in &self.0 {
            match veto {
                Veto::Rewrite {
                    counter, unit: own, ..
                } if *own == unit => {
                    let skipped = self.skipped_candidates(unit, counter);
                    flags
                        .passes
                        .push(llvm::counter_option(counter, UNLIMITED, &skipped));
                }
                Veto::PassRun { unit: own, .. } if *own == unit => {
                    flags
                        .passes
                        .push(llvm::bisect_option(UNLIMITED, &self.skipped_runs(unit)));
                    flags.passes.push("-opt-bisect-verbose=false".to_owned());
                }
                Veto::PassOnFunction { name, symbol, .. } => flags.passes.extend([
                    format!("-sil-disable-pass={name}"),
                    format!("-sil-disable-pass-only-function={symbol}"),
                ]),
                Veto::Pass { manager, name, .. } => match manager {
                    PassManager::Llvm => flags.passes.push(format!("-opt-disable={name}")),
                    PassManager::Sil => flags.passes.push(format!("-sil-disable-pass={name}")),
                    PassManager::Mir => flags.driver.push(format!("-Zmir-enable-passes=-{name}")),
                    PassManager::Mlir => {}
                },
                _ => {}
            }
        }
        flags
    }

    /// Applies those for which MLIR has no flag, to the arguments that list its passes.
    pub(in crate::compilers) fn edit(&self, arguments: &mut Vec<String>) {
        for veto in &self.0 {
            mlir::veto::apply(veto, arguments);
        }
    }

    pub(super) fn has_counted(&self) -> bool {
        self.0.iter().any(Veto::is_counted)
    }

    /// Whether a rewrite is vetoed in the pass run at this position of a unit's schedule.
    pub(super) fn skips_rewrite_in(&self, of_unit: usize, at: usize) -> bool {
        let is_there = |veto: &Veto| matches!(*veto, Veto::Rewrite { unit, position, .. } if (unit, position) == (of_unit, at));
        self.0.iter().any(is_there)
    }

    /// The same, less those that skip LLVM's pass runs.
    pub(super) fn without_llvm_runs(&self) -> Vetoes {
        let mut kept = self.0.clone();
        kept.retain(|veto| !veto.disables_llvm_pass() && !matches!(veto, Veto::PassRun { .. }));
        Vetoes(kept)
    }

    pub(super) fn skipped_candidates(&self, of_unit: usize, of_counter: &str) -> Vec<usize> {
        let skipped = self.0.iter().filter_map(|veto| match veto {
            Veto::Rewrite {
                unit,
                counter,
                candidate,
                ..
            } if (*unit, &**counter) == (of_unit, of_counter) => Some(*candidate),
            _ => None,
        });
        skipped.collect()
    }

    pub(super) fn skipped_runs(&self, of_unit: usize) -> Vec<usize> {
        let skipped = self.0.iter().filter_map(|veto| match *veto {
            Veto::PassRun { unit, number, .. } if unit == of_unit => Some(number),
            _ => None,
        });
        skipped.collect()
    }

    /// Whether `-opt-disable` is in use, with which LLVM ignores `-opt-bisect`.
    pub(super) fn disables_llvm_passes(&self) -> bool {
        self.0.iter().any(Veto::disables_llvm_pass)
    }
}

/// The veto of a pass run's real step `step`, which ends at `count`.
pub(super) fn rewrite(
    target: &Target,
    count: usize,
    step: usize,
    cancel: &AtomicBool,
) -> Result<Veto> {
    match target.manager {
        PassManager::Sil | PassManager::Mir => pass_run(target, cancel),
        _ if count == 0 => bail!(
            "{} does this whatever its counter says; x on the pass's own row vetoes this run of it, and X every run",
            target.pass
        ),
        PassManager::Llvm => llvm::veto_rewrite(target, count, step, cancel),
        PassManager::Mlir => mlir::veto::rewrite(target, count, step, cancel),
    }
}

pub(super) fn pass_run(target: &Target, cancel: &AtomicBool) -> Result<Veto> {
    match target.manager {
        PassManager::Llvm => {
            let (position, run) = llvm::optional_run(target, "-opt-bisect", cancel)?;
            let is_ignored = target.compilation().vetoes().disables_llvm_passes();
            let (Some(number), false) = (run.bisect_number, is_ignored) else {
                bail!("LLVM cannot skip one run of a pass while another pass is vetoed everywhere")
            };
            Ok(Veto::PassRun {
                label: format!("{} on {}", target.run_label(), target.title),
                unit: target.unit,
                position,
                number,
            })
        }
        PassManager::Mlir => mlir::veto::pass_run(target, cancel),
        PassManager::Sil => swift::veto(target, true, cancel),
        PassManager::Mir => bail!(
            "rustc can skip a pass on MIR only in the whole crate, which X or `--skip {}` does",
            target.pass
        ),
    }
}

pub(super) fn pass(target: &Target, cancel: &AtomicBool) -> Result<Veto> {
    let name = match target.manager {
        PassManager::Llvm => {
            let (_, run) = llvm::optional_run(target, "-opt-disable", cancel)?;
            run.gate_name.unwrap_or_default().into()
        }
        PassManager::Mlir => mlir::veto::name(target, cancel)?,
        PassManager::Sil => return swift::veto(target, false, cancel),
        PassManager::Mir => target.pass.clone(),
    };
    Ok(Veto::Pass {
        label: target.pass.clone(),
        manager: target.manager,
        name,
    })
}

/// The veto of the pass or pattern that a user names: as the log does, or as the compiler's options do.
pub(super) fn named(
    compile: &Arc<Compile>,
    log: &Log,
    name: &str,
    cancel: &AtomicBool,
) -> Result<Veto> {
    let mut passes: Vec<(&str, usize)> = (1..log.pass_run_count())
        .filter(|&it| !log.pass_run(it).is_input() && !log.pass_run(it).function.is_empty())
        .map(|pass_run| (log.pass_run(pass_run).pass, pass_run))
        .collect();
    passes.sort();
    passes.dedup_by_key(|it| it.0);
    let targets = passes
        .iter()
        .filter_map(|it| Target::of(compile, log, it.1).ok());
    let targets: Vec<Target> = targets.collect();
    if let Some(target) = targets.iter().find(|target| target.pass == name) {
        return pass(target, cancel);
    }
    let mut known: Vec<String> = targets.iter().map(|target| target.pass.clone()).collect();
    for target in &targets {
        let other_name = match target.manager {
            PassManager::Llvm => llvm::gate_name(target, cancel)?,
            PassManager::Mlir => {
                let survey = Survey::of(compile, target.unit, cancel)?;
                survey.argument(&target.pass).ok().map(str::to_owned)
            }
            PassManager::Sil => swift::SilRun::of(target, cancel).ok().map(|run| run.tag),
            PassManager::Mir => None,
        };
        if other_name.as_deref() == Some(name) {
            return pass(target, cancel);
        }
        known.extend(other_name);
    }
    if let Some(target) = targets.iter().find(|it| it.manager == PassManager::Mlir) {
        for (label, pattern) in Survey::of(compile, target.unit, cancel)?.canonicaliser_patterns() {
            if label == name {
                let name = pattern.to_owned();
                return Ok(Veto::Pattern { label, name });
            }
            known.push(label);
        }
    }
    bail!(unknown(
        "pass or pattern that this compile can skip",
        name,
        known.iter().map(String::as_str)
    ))
}
