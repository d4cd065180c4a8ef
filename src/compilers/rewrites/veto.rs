//! Vetoes of a real compiler's rewrites, patterns, pass runs and passes.

use super::PassManager;
use super::llvm::{self, UNLIMITED};
use super::mlir::{self, CANONICALIZE, Survey};
use super::swift::SilRun;
use super::target::{Compile, Target};
use crate::compilers::Flags;
use crate::logs::Log;
use crate::text::words::unknown;
use crate::timeline::Timeline;
use anyhow::{Result, bail, ensure};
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
    /// The unit, and the moment in its compile, of a veto that is known by a count.
    fn moment(&self) -> Option<(usize, (usize, Option<usize>))> {
        match *self {
            Veto::Rewrite {
                unit,
                position,
                candidate,
                ..
            } => Some((unit, (position, Some(candidate)))),
            Veto::PassRun { unit, position, .. } => Some((unit, (position, None))),
            Veto::Mention { .. } | Veto::Pattern { .. } | Veto::Pass { .. } => None,
        }
    }

    /// Whether this changes the count by which another veto is known.
    fn renumbers(&self, other: &Veto) -> bool {
        match (self.moment(), other.moment()) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some((unit, own)), Some((other_unit, other))) => unit == other_unit && own < other,
        }
    }
}

impl fmt::Display for Veto {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (Veto::Rewrite { label, .. }
        | Veto::PassRun { label, .. }
        | Veto::Mention { label, .. }
        | Veto::Pattern { label, .. }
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
        let lifted = self
            .0
            .extract_if(.., |other| veto.renumbers(other))
            .collect();
        self.0.push(veto);
        lifted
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
            match veto {
                Veto::Pass {
                    manager: PassManager::Mlir,
                    name,
                    ..
                } => {
                    mlir::pipeline::edit(arguments, name, &mut |_| None);
                }
                Veto::Mention { name, index, .. } => {
                    let mut mentions = 0..;
                    mlir::pipeline::edit(arguments, name, &mut |options| {
                        (mentions.next() != Some(*index)).then(|| options.to_owned())
                    });
                }
                Veto::Pattern { name, .. } => {
                    mlir::pipeline::edit(arguments, CANONICALIZE, &mut |options| {
                        // The option is a list, so a name with commas needs braces of its own.
                        let name = if name.contains(',') {
                            &format!("{{{name}}}")
                        } else {
                            name
                        };
                        Some(
                            format!("{options} disable-patterns={{{name}}}")
                                .trim_start()
                                .to_owned(),
                        )
                    })
                }
                _ => {}
            }
        }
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
        (self.0.iter()).any(|veto| {
            matches!(
                veto,
                Veto::Pass {
                    manager: PassManager::Llvm,
                    ..
                }
            )
        })
    }
}

/// The veto of a pass run's real step `step`, which ends at `count`.
pub(super) fn rewrite(
    target: &Target,
    count: usize,
    step: usize,
    cancel: &AtomicBool,
) -> Result<Veto> {
    ensure!(
        count > 0,
        "{} does this whatever its counter says, so only the whole pass can be vetoed",
        target.pass
    );
    match target.manager {
        PassManager::Llvm => llvm::veto_rewrite(target, count, step, cancel),
        PassManager::Mlir => {
            bail!("MLIR cannot skip one use of a pattern, so only the whole pattern can be vetoed")
        }
        _ => bail!("Swift cannot skip one sub-pass, so only the whole pass can be vetoed"),
    }
}

pub(super) fn pass_run(target: &Target, cancel: &AtomicBool) -> Result<Veto> {
    let label = format!("run {} of {}", target.occurrence() + 1, target.pass);
    match target.manager {
        PassManager::Llvm => {
            let (position, run) = llvm::optional_run(target, "-opt-bisect", cancel)?;
            let Some(number) = run.bisect_number else {
                bail!("LLVM cannot skip one run of a pass while another pass is vetoed everywhere")
            };
            Ok(Veto::PassRun {
                label: format!("{label} on {}", target.title),
                unit: target.unit,
                position,
                number,
            })
        }
        PassManager::Mlir => {
            let (name, mentions) = mentions(target, cancel)?;
            ensure!(
                mentions == target.namesakes_in(&target.history),
                "this run of {} is not one item of the command line, so only the whole pass can be vetoed",
                target.pass
            );
            let index = target.occurrence();
            Ok(Veto::Mention { label, name, index })
        }
        PassManager::Sil | PassManager::Mir => {
            bail!(
                "this compiler cannot skip one run of {}, so only the whole pass can be vetoed",
                target.pass
            )
        }
    }
}

pub(super) fn pass(target: &Target, cancel: &AtomicBool) -> Result<Veto> {
    let name = match target.manager {
        PassManager::Llvm => {
            let (_, run) = llvm::optional_run(target, "-opt-disable", cancel)?;
            run.gate_name.unwrap_or_default().into()
        }
        PassManager::Mlir => mentions(target, cancel)?.0,
        PassManager::Sil => SilRun::of(target, cancel)?.tag,
        PassManager::Mir => target.pass.clone(),
    };
    Ok(Veto::Pass {
        label: target.pass.clone(),
        manager: target.manager,
        name,
    })
}

/// The command-line name of one of MLIR's passes, and how often the command has it.
fn mentions(target: &Target, cancel: &AtomicBool) -> Result<(String, usize)> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let (name, compilation) = (survey.argument(&target.pass)?, target.compilation());
    let mut arguments = compilation.units()[target.unit].command().arguments.clone();
    compilation.vetoes().edit(&mut arguments);
    let mut mentions = 0;
    mlir::pipeline::edit(&mut arguments, name, &mut |_| {
        mentions += 1;
        None
    });
    ensure!(
        mentions > 0,
        "{name} is run by another pass or pipeline, so it cannot be left out of the command"
    );
    Ok((name.to_owned(), mentions))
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
            PassManager::Sil | PassManager::Mir => None,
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
