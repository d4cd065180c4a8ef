//! A pass run of a log, in the terms in which the compiler is asked about it.

use super::swift::SilRun;
use super::{PassManager, llvm, mlir};
use crate::compilers::process::read_lossy;
use crate::compilers::{Compilation, CompileError, Flags, Function, Invocation, Job, Run};
use crate::diff;
use crate::ir::Dialect;
use crate::logs::Log;
use crate::timeline::Timeline;
use anyhow::{Result, anyhow, bail, ensure};
use rustc_hash::FxHashMap;
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// The compile that made a log, with what has been learnt about its passes.
pub(super) struct Compile {
    pub compilation: Compilation,
    /// The flags that the log's function needed.
    pub flags: Flags,
    /// The unit of the log's function, if it has only one.
    pub unit: Option<usize>,
    /// By unit.
    pub schedules: Cache<usize, llvm::Schedule>,
    pub surveys: Cache<usize, mlir::Survey>,
    /// A pass run's candidates in the whole compile, by its unit and its position in the schedule.
    pub candidates: Cache<(usize, usize), Vec<llvm::Candidate>>,
    /// The runs that change a function, by its symbol.
    pub sil_runs: Cache<String, Vec<SilRun>>,
    /// LLVM's tools of the compiler's version, by name.
    pub tools: Cache<&'static str, Invocation>,
    /// How many times a compiler has been run.
    pub runs: AtomicUsize,
}

impl Compile {
    pub fn new(compilation: &Compilation, function: Option<&Function>) -> Compile {
        Compile {
            compilation: compilation.clone(),
            flags: function.map(|it| it.flags.clone()).unwrap_or_default(),
            unit: function.map(|it| it.unit),
            schedules: Cache::default(),
            surveys: Cache::default(),
            candidates: Cache::default(),
            sil_runs: Cache::default(),
            tools: Cache::default(),
            runs: AtomicUsize::default(),
        }
    }

    pub fn count_run(&self) {
        self.runs.fetch_add(1, Ordering::Relaxed);
    }

    fn run(&self, unit: usize, flags: Flags, cancel: &AtomicBool) -> Result<Run> {
        self.count_run();
        let mut job = Job {
            flags: self.flags.clone(),
            ..Job::default()
        };
        job.flags.passes.extend(flags.passes);
        job.flags.driver.extend(flags.driver);
        self.compilation.run(unit, &job, cancel)
    }

    /// What the compiler prints when it is given these options. It may fail afterwards, as it can once a pass has been
    /// cut short.
    pub fn stderr(&self, unit: usize, passes: Vec<String>, cancel: &AtomicBool) -> Result<String> {
        let flags = Flags {
            passes,
            ..Flags::default()
        };
        self.run(unit, flags, cancel)?.output.stderr_text()
    }
}

/// Something that is worked out once for each key. Only threads that want the same key wait for each other.
pub(super) struct Cache<K, T>(Mutex<FxHashMap<K, Slot<T>>>);

type Slot<T> = Arc<Mutex<Option<Arc<T>>>>;

impl<K, T> Default for Cache<K, T> {
    fn default() -> Cache<K, T> {
        Cache(Mutex::default())
    }
}

impl<K: Hash + Eq, T> Cache<K, T> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(key).or_default().clone();
        drop(slots);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = &*slot {
            return Ok(value.clone());
        }
        let value = slot.insert(Arc::new(make()?)).clone();
        Ok(value)
    }
}

/// One run of a pass on one function. It needs its log no longer, so it can go to another thread.
#[derive(Clone)]
pub(super) struct Target {
    pub compile: Arc<Compile>,
    pub manager: PassManager,
    pub unit: usize,
    /// The pass, as the log names it.
    pub pass: String,
    pub symbol: String,
    /// The function, as users read it.
    pub title: String,
    /// The passes that the log shows on this function, in order.
    pub history: Vec<String>,
    /// Which of those this is.
    pub position: usize,
    /// How many earlier runs of this pass the log shows, on whatever function.
    pub execution: usize,
    pub dialect: &'static dyn Dialect,
    /// How many candidates a search has found the pass to have.
    pub candidates: Option<usize>,
}

impl Target {
    pub fn of(compile: &Arc<Compile>, log: &Log, pass_run: usize) -> Result<Target> {
        let (identity, heading) = (log.identity(pass_run), log.pass_run(pass_run));
        let manager = match PassManager::of_dialect(identity.dialect) {
            Some(manager) if !heading.is_input() => manager,
            _ => bail!("the compiler has no option that stops or skips this"),
        };
        let own = pass_runs_on(log, heading.function);
        let earlier = (1..pass_run).map(|other| log.pass_run(other));
        let mut runs: Vec<usize> = earlier
            .filter(|other| other.pass == heading.pass && other.run != heading.run)
            .map(|other| other.run)
            .collect();
        runs.dedup();
        let mut functions = compile.compilation.functions().iter();
        let listed = functions.find(|function| function.symbol == identity.symbol);
        Ok(Target {
            compile: compile.clone(),
            manager,
            unit: compile.unit.or(listed.map(|it| it.unit)).unwrap_or(0),
            pass: heading.pass.to_owned(),
            symbol: identity.symbol.to_owned(),
            title: heading.function.to_owned(),
            position: own.partition_point(|&other| other < pass_run),
            history: Vec::from_iter(own.iter().map(|&it| log.pass_run(it).pass.to_owned())),
            execution: runs.len(),
            dialect: log.dialect_of(pass_run),
            candidates: None,
        })
    }

    pub fn compilation(&self) -> &Compilation {
        &self.compile.compilation
    }

    pub fn stderr(&self, options: Vec<String>, cancel: &AtomicBool) -> Result<String> {
        self.compile.stderr(self.unit, options, cancel)
    }

    /// What the compiler writes in place of assembly when it is given these flags.
    pub fn product(&self, flags: Flags, cancel: &AtomicBool) -> Result<String> {
        let run = self.compile.run(self.unit, flags, cancel)?;
        ensure!(
            run.output.status.success(),
            CompileError::of(&run.invocation, &run.output)?
        );
        read_lossy(&run.product)
    }

    pub fn is_machine_code(&self) -> bool {
        self.manager == PassManager::Llvm && self.dialect.name() != "llvm"
    }

    /// How many of these passes are the same as this one.
    pub fn namesakes_in(&self, passes: &[String]) -> usize {
        passes.iter().filter(|&pass| *pass == self.pass).count()
    }

    /// How many earlier runs of this pass on this function the log shows.
    pub fn occurrence(&self) -> usize {
        self.namesakes_in(&self.history[..self.position])
    }

    /// What to call it, beside the other runs of its pass on the function.
    pub fn run_label(&self) -> String {
        format!("run {} of {}", self.occurrence() + 1, self.pass)
    }

    /// A hash of a state of the function, up to naming.
    pub fn meaning(&self, text: &str) -> Result<u64> {
        let ir = (self.dialect.parse(text))
            .map_err(|error| anyhow!("cannot read what the compiler printed: {}", error.message))?;
        Ok(diff::fingerprint(self.dialect, &ir, ir.root()))
    }
}

/// The pass runs of the function with this title, in all its IRs.
fn pass_runs_on(log: &Log, title: &str) -> Vec<usize> {
    let all = 1..log.pass_run_count();
    all.filter(|&other| log.pass_run(other).function == title)
        .collect()
}

/// A moment of a pass run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Moment {
    Before,
    /// After it has acted on only so many of its candidates.
    Stopped(usize),
    After,
}

impl Moment {
    /// The side of the pass on which a compiler's options have it.
    pub fn side(self) -> &'static str {
        match self {
            Moment::Before => "before",
            Moment::Stopped(_) | Moment::After => "after",
        }
    }
}
