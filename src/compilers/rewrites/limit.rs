//! Building with only the first so many pass runs and rewrites, which is what a bisection varies.

use super::PassManager;
use super::llvm::{self, Counter, Schedule, ScheduledRun, Scope, UNLIMITED};
use super::mlir::{self, Actions, Execution};
use super::swift::{self, SilRun};
use super::target::Target;
use crate::compilers::process::read_lossy;
use crate::compilers::{Compilation, Flags, Framework, Function, Job, Product, Run, Scratch};
use crate::text::demangle;
use anyhow::Result;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

const MIR_LIMIT: &str = "-Zmir-opt-bisect-limit";

/// The optional work of one pass manager on one unit. That of any later manager is switched off.
pub(crate) struct Limiter<'a> {
    compilation: &'a Compilation,
    /// The same without vetoes of LLVM's pass runs, since a limit takes the place of the options for those.
    limited: Compilation,
    /// The numbers of those runs, once they have been listed.
    skipped: OnceLock<Vec<usize>>,
    pub unit: usize,
    manager: PassManager,
}

/// An optional pass run, as its manager lists it.
#[derive(Clone, Debug)]
pub(crate) struct ListedRun {
    /// Its number. The first is 1.
    pub number: usize,
    details: Details,
}

#[derive(Clone, Debug)]
enum Details {
    Llvm(ScheduledRun),
    Mlir(Execution),
    Sil(SilRun),
    Mir { pass: String, item: String },
}

/// The rewrites that a pass run considers.
pub(crate) struct Candidates {
    /// Their counts in the whole compile or, for Swift and LLVM, in the run.
    counts: Range<usize>,
    /// What LLVM's counters call them.
    llvm: Vec<llvm::Candidate>,
}

impl Candidates {
    pub fn count(&self) -> usize {
        self.counts.len()
    }
}

/// Where a bisection ends.
#[derive(Clone, Debug)]
pub(crate) struct Culprit {
    pub run: ListedRun,
    /// The function that the pass ran on, or the first that it changed. It is not known if all are dumped anyway.
    pub function: Option<Function>,
    /// On how many of its candidates the pass must act, and how many it has, if it can be stopped part-way.
    pub candidate: Option<(usize, usize)>,
}

impl ListedRun {
    /// The one function that it works on, if it is known to work on only one.
    pub fn symbol(&self) -> Option<&str> {
        match &self.details {
            Details::Llvm(run) => match &run.scope {
                Scope::Functions(symbol) if !symbol.contains(", ") => Some(symbol),
                _ => None,
            },
            Details::Mlir(_) => None,
            Details::Sil(run) => run.symbol.as_deref(),
            Details::Mir { item, .. } => Some(item),
        }
    }

    /// Whether it works on this function alone.
    pub fn is_on(&self, function: &Function) -> bool {
        self.symbol()
            .is_some_and(|symbol| is_named(function, symbol))
    }

    /// The pass's name.
    pub fn pass(&self) -> &str {
        match &self.details {
            Details::Llvm(run) => &run.name,
            Details::Mlir(Execution { pass, .. })
            | Details::Sil(SilRun { pass, .. })
            | Details::Mir { pass, .. } => pass,
        }
    }
}

impl Culprit {
    /// Whether a log's pass of this name may be the culprit's.
    pub(super) fn has_pass(&self, name: &str) -> bool {
        llvm::is_same_pass(name, self.run.pass())
    }

    /// Whether a run of the culprit's pass on its function is the culprit.
    pub(super) fn is(&self, target: &Target, cancel: &AtomicBool) -> Result<bool> {
        Ok(match (&self.run.details, target.manager) {
            (Details::Llvm(run), PassManager::Llvm) => llvm::has_number(target, run, cancel)?,
            (Details::Mlir(run), PassManager::Mlir) => {
                mlir::has_number(target, run.number, cancel)?
            }
            (Details::Sil(run), PassManager::Sil) => {
                let runs = SilRun::all_on(target, cancel)?;
                SilRun::among(&runs, target).is_some_and(|it| it.number == run.number)
            }
            (Details::Mir { .. }, PassManager::Mir) => true,
            _ => false,
        })
    }
}

impl<'a> Limiter<'a> {
    /// The limiters of a compilation: for each unit, from its last pass manager to its first.
    pub fn all(compilation: &'a Compilation) -> Vec<Limiter<'a>> {
        let mut limiters = Vec::new();
        for (unit, compiled) in compilation.units().iter().enumerate() {
            let managers: &[PassManager] = match compiled.framework() {
                Framework::Llvm => &[PassManager::Llvm],
                Framework::Rustc => &[PassManager::Llvm, PassManager::Mir],
                Framework::Swift => &[PassManager::Llvm, PassManager::Sil],
                Framework::Mlir => &[PassManager::Mlir],
                Framework::Flambda => &[],
            };
            limiters.extend(managers.iter().map(|&manager| Limiter {
                compilation,
                limited: compilation.with_vetoes(compilation.vetoes().without_llvm_runs()),
                skipped: OnceLock::new(),
                unit,
                manager,
            }));
        }
        limiters
    }

    /// Builds with all of the work, and lists it.
    pub fn build_all(&self, cancel: &AtomicBool) -> Result<(Run, Vec<ListedRun>)> {
        let scratch = Scratch::new()?;
        let (log, mut flags) = (scratch.file("actions"), Flags::default());
        match self.manager {
            PassManager::Llvm => flags.passes = llvm::schedule_options(self.compilation, self.unit),
            PassManager::Mlir => flags.passes.push(format!("--log-actions-to={log}")),
            PassManager::Sil => flags.passes.push(swift::LIST.to_owned()),
            PassManager::Mir => flags.driver.push(format!("{MIR_LIMIT}={UNLIMITED}")),
        }
        let compilation = match self.manager {
            PassManager::Llvm => self.compilation,
            _ => &self.limited,
        };
        let run = compilation.run(self.unit, &self.job(flags, Product::Requested), cancel)?;
        let output = run.output.stderr_text()?;
        let listed = match self.manager {
            PassManager::Llvm => self.list_llvm(&output),
            PassManager::Mlir => list_mlir(&read_lossy(log).unwrap_or_default()),
            PassManager::Sil => list_sil(&output),
            PassManager::Mir => output.lines().filter_map(mir_run).collect(),
        };
        Ok((run, listed))
    }

    /// Builds with the pass runs up to a number.
    pub fn build(&self, last: usize, cancel: &AtomicBool) -> Result<Run> {
        self.run(self.limit(last), Product::Requested, cancel)
    }

    /// Builds with the pass runs up to this one, which acts on only so many of its candidates.
    pub fn build_part(
        &self,
        run: &ListedRun,
        candidates: &Candidates,
        count: usize,
        cancel: &AtomicBool,
    ) -> Result<Run> {
        let (end, mut flags) = (candidates.counts.start + count, Flags::default());
        match &run.details {
            Details::Llvm(scheduled) => {
                flags = self.limit(run.number);
                flags
                    .passes
                    .extend(self.stop_options(scheduled, &candidates.llvm[count..]));
            }
            Details::Mlir(_) => {
                let limits = [("pass-execution", run.number), ("apply-pattern", end)];
                flags.passes.push(mlir::counter_option(&limits));
            }
            Details::Sil(_) => flags
                .passes
                .push(swift::count_option(run.number, Some(end))),
            Details::Mir { .. } => flags = self.limit(run.number),
        }
        self.run(flags, Product::Requested, cancel)
    }

    /// The candidates of a pass run, if it can be stopped. It adds to `builds` those that it takes to find out.
    pub fn candidates(
        &self,
        run: &ListedRun,
        builds: &mut usize,
        cancel: &AtomicBool,
    ) -> Result<Option<Candidates>> {
        let mut stderr = |flags| {
            *builds += 1;
            self.run(flags, Product::Text, cancel)?.output.stderr_text()
        };
        let mut llvm = Vec::new();
        let counts = match &run.details {
            Details::Llvm(scheduled) => {
                if Counter::of_pass(&scheduled.name).is_none()
                    || !self.compilation.supports(llvm::QUERIES)
                {
                    return Ok(None);
                }
                let mut passes = self.stop_options(scheduled, &[]);
                passes.extend([self.bisect_option(run.number), llvm::QUERIES.to_owned()]);
                let output = stderr(Flags {
                    passes,
                    ..Flags::default()
                })?;
                let is_earlier =
                    |line: &&str| llvm::gate_line(line).is_none_or(|it| it.0 != Some(run.number));
                let own = output.lines().skip_while(is_earlier).skip(1);
                let own = own.take_while(|line| llvm::gate_line(line).is_none());
                llvm = llvm::candidates_in(&scheduled.name, own);
                0..llvm.len()
            }
            Details::Mlir(execution) if execution.is_greedy => execution.attempts.clone(),
            Details::Sil(sil) => {
                let options = |count| swift::stop_options(sil.number, count);
                0..swift::enough_sub_passes(|count| {
                    stderr(Flags {
                        passes: options(count),
                        ..Flags::default()
                    })
                })?
            }
            Details::Mlir(_) | Details::Mir { .. } => 0..0,
        };
        Ok((!counts.is_empty()).then_some(Candidates { counts, llvm }))
    }

    /// The function that a pass run works on, or the first that it changes if it works on several.
    pub fn function(&self, run: &ListedRun, cancel: &AtomicBool) -> Result<Option<Function>> {
        let symbol = match &run.details {
            _ if let Some(symbol) = run.symbol() => Some(symbol.to_owned()),
            Details::Llvm(ScheduledRun {
                print_number: Some(number),
                ..
            }) => {
                let mut flags = self.limit(run.number);
                flags.passes.extend(
                    ["before", "after"].map(|it| format!("-print-{it}-pass-number={number}")),
                );
                let output = self
                    .run(flags, Product::Text, cancel)?
                    .output
                    .stderr_text()?;
                llvm::changed_functions(&output)?.into_iter().next()
            }
            // Swift does not say what a pass on the module changes, and its dumps of all functions are huge.
            Details::Sil(_) => self
                .compilation
                .functions()
                .first()
                .map(|it| it.symbol.clone()),
            _ => None,
        };
        Ok(symbol.map(|symbol| {
            let mut own = self
                .compilation
                .functions()
                .iter()
                .filter(|it| it.unit == self.unit);
            let listed = own.find(|function| is_named(function, &symbol));
            // A library's function is in no list.
            listed.cloned().unwrap_or_else(|| Function {
                name: demangle(&symbol),
                symbol,
                unit: self.unit,
                ..Function::default()
            })
        }))
    }

    /// What a compiler said as it refused a build, without the list of its passes.
    pub fn diagnostics(run: &Run) -> Result<String> {
        let output = run.output.stderr_text()?;
        let is_listing = |line: &str| {
            llvm::gate_line(line).is_some()
                || SilRun::read(line).is_some()
                || [" Running pass ", "Start function passes"]
                    .iter()
                    .any(|it| line.starts_with(it))
        };
        let said: Vec<&str> = output.lines().filter(|line| !is_listing(line)).collect();
        Ok(format!(
            "{} failed:\n{}",
            run.invocation.program,
            said.join("\n")
        ))
    }

    fn limit(&self, last: usize) -> Flags {
        let mut flags = Flags::default();
        match self.manager {
            PassManager::Llvm => {
                flags.passes.push(self.bisect_option(last));
                flags.passes.extend(self.quiet_option());
            }
            PassManager::Mlir => flags
                .passes
                .push(mlir::counter_option(&[("pass-execution", last)])),
            PassManager::Sil => flags.passes.push(swift::count_option(last, None)),
            PassManager::Mir => flags.driver.push(format!("{MIR_LIMIT}={last}")),
        }
        flags
    }

    fn bisect_option(&self, last: usize) -> String {
        llvm::bisect_option(last, self.skipped.get().map_or(&[], Vec::as_slice))
    }

    fn quiet_option(&self) -> Option<String> {
        let option = "-opt-bisect-verbose=false";
        self.compilation.supports(option).then(|| option.to_owned())
    }

    fn stop_options(&self, run: &ScheduledRun, rest: &[llvm::Candidate]) -> Vec<String> {
        llvm::stop_options(&run.name, rest, self.compilation.vetoes(), self.unit)
    }

    fn job(&self, mut flags: Flags, product: Product) -> Job<'static> {
        if matches!(self.manager, PassManager::Sil | PassManager::Mir) {
            flags.passes.push(llvm::bisect_option(0, &[]));
            flags.passes.extend(self.quiet_option());
        }
        Job {
            flags,
            product,
            ..Job::default()
        }
    }

    fn run(&self, flags: Flags, product: Product, cancel: &AtomicBool) -> Result<Run> {
        self.limited
            .run(self.unit, &self.job(flags, product), cancel)
    }

    fn list_llvm(&self, output: &str) -> Vec<ListedRun> {
        let runs = Schedule::read(output).0.into_iter();
        let (skipped, runs): (Vec<_>, Vec<_>) = runs.partition(|run| run.is_skipped);
        self.skipped
            .get_or_init(|| skipped.iter().filter_map(|run| run.bisect_number).collect());
        let listed = |run: ScheduledRun| {
            Some(ListedRun {
                number: run.bisect_number?,
                details: Details::Llvm(run),
            })
        };
        runs.into_iter().filter_map(listed).collect()
    }
}

fn is_named(function: &Function, symbol: &str) -> bool {
    function.symbol == symbol || function.front_end_name.as_deref() == Some(symbol)
}

fn list_mlir(log: &str) -> Vec<ListedRun> {
    let Actions {
        attempts,
        mut executions,
    } = Actions::read(log);
    executions.sort_by_key(|execution| execution.number);
    let listed = |mut execution: Execution| {
        execution.is_greedy &= attempts[execution.attempts.clone()]
            .iter()
            .all(|it| it.is_greedy);
        ListedRun {
            number: execution.number + 1,
            details: Details::Mlir(execution),
        }
    };
    executions.into_iter().map(listed).collect()
}

/// Each pipeline counts from 0. The optimiser's is the longest, and the passes of the others are required.
fn list_sil(output: &str) -> Vec<ListedRun> {
    let runs = SilRun::all_in(output);
    let pipelines = runs.chunk_by(|earlier, later| earlier.number <= later.number);
    let listed = |run: &SilRun| ListedRun {
        number: run.number + 1,
        details: Details::Sil(run.clone()),
    };
    pipelines
        .max_by_key(|it| it.len())
        .unwrap_or_default()
        .iter()
        .map(listed)
        .collect()
}

/// Reads `BISECT: running pass (3) Inline on sum[a937]::f`.
fn mir_run(line: &str) -> Option<ListedRun> {
    if line.contains(": NOT running ") {
        return None;
    }
    let (number, rest) = llvm::gate_line(line)?;
    let (pass, path) = rest.split_once(" on ")?;
    Some(ListedRun {
        number: number?,
        details: Details::Mir {
            pass: pass.to_owned(),
            item: path.split_once("]::")?.1.to_owned(),
        },
    })
}
