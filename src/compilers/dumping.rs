//! From a compile to the log of its dumps.

use super::{Cancelled, Compilation, CompileError, Dumps, Function, Invocation, Job, Run, llvm};
use crate::logs::{self, Log, Stream};
use crate::timeline::Timeline;
use anyhow::{Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// The dumps of a compile.
pub struct Dumped {
    /// Its passes. All dumps have been indexed.
    pub log: Log,
    /// The exact commands that gave them.
    pub commands: Vec<Invocation>,
    /// A sentence for each thing that they lack.
    pub caveats: Vec<String>,
    /// What the compiler said as it died, if it did. The log then ends at its last dump.
    pub crash: Option<String>,
}

impl Compilation {
    /// Compiles with dumps of one function, or of all. A compiler that cannot choose gives all in either case.
    pub fn dump(&self, function: Option<&Function>, cancel: &AtomicBool) -> Result<Dumped> {
        let units = function.map_or(0..self.units().len(), |it| it.unit..it.unit + 1);
        let (mut runs, mut streams, mut crash) = (Vec::new(), Vec::new(), None);
        let mut commands = Vec::new();
        let mut caveats = Vec::from_iter(function.and_then(|it| it.caveat.clone()));
        for unit in units {
            let mut job = Job {
                dumps: function.map_or(Dumps::All, Dumps::Of),
                flags: function.map(|it| it.flags.clone()).unwrap_or_default(),
                ..Job::default()
            };
            let lack = llvm::add_module_scope(self, unit, &mut job);
            caveats.extend(lack.filter(|it| !caveats.contains(it)));
            let run = match llvm::dump_in_stages(self, unit, &job, cancel)? {
                Some((first, run)) => {
                    commands.push(first);
                    run
                }
                None => self.run(unit, &job, cancel)?,
            };
            commands.push(run.invocation.clone());
            if !run.output.status.success() {
                crash = Some(self.explain_failure(unit, &run, cancel)?);
            }
            let functions: Vec<&Function> = match function {
                Some(function) => vec![function],
                None => Vec::from_iter(self.functions().iter().filter(|it| it.unit == unit)),
            };
            streams.extend(self.units()[unit].streams(&run, job.dumps, &functions)?);
            runs.push(run);
            if crash.is_some() {
                break;
            }
        }
        streams.extend(crash.as_deref().map(Stream::warning));
        let streams = streams.into_iter().map(Ok);
        let mut log = Log::new(
            &self.command().to_string(),
            streams,
            self.log_options(function),
        );
        // The index reads the scratch files.
        while log.poll().is_some() {
            Cancelled::check(cancel)?;
            std::thread::sleep(Duration::from_millis(1));
        }
        log.finish()?;
        Ok(Dumped {
            log,
            commands,
            caveats,
            crash,
        })
    }

    /// Gives each function one title in all its IRs, and leaves out the others if one was asked for.
    fn log_options(&self, only: Option<&Function>) -> logs::Options {
        let functions = only.map_or(self.functions(), std::slice::from_ref);
        let (mut symbols, mut bodies) = (FxHashMap::default(), FxHashMap::default());
        // The instances of a generic function share one body in the front end, which goes with the first.
        for function in functions.iter().rev() {
            symbols.insert(function.symbol.clone(), function.name.clone());
            bodies.extend(
                function
                    .front_end_name
                    .clone()
                    .zip(Some(function.name.clone())),
            );
        }
        symbols.remove("");
        let kept: FxHashSet<String> = symbols.keys().chain(bodies.keys()).cloned().collect();
        let keep = move |name: &str| name.is_empty() || kept.contains(name);
        // A body is named once, since a later symbol may be spelled the same: Rust's `main` is not C's.
        let bodies = RefCell::new(bodies);
        let title = move |name: &str| {
            bodies
                .borrow_mut()
                .remove(name)
                .or_else(|| symbols.get(name).cloned())
        };
        logs::Options {
            keep: only.and(Some(Box::new(keep))),
            title: Some(Box::new(title)),
            // The patterns that MLIR tried in vain belong to such a run.
            lists_unchanged: self.units()[0].framework() == super::Framework::Mlir,
        }
    }

    /// What a compiler said as it crashed. If it only refused its input, that is the error.
    fn explain_failure(&self, unit: usize, dumping: &Run, cancel: &AtomicBool) -> Result<String> {
        // Its words are lost among the dumps, so it is asked again without them.
        let plain = self.run(unit, &Job::default(), cancel)?;
        let (status, program) = (plain.output.status, &plain.invocation.program);
        if status.success() {
            let status = dumping.output.status;
            return Ok(format!("{program} fails only when it dumps ({status})"));
        }
        let error = CompileError::of(&plain.invocation, &plain.output)?;
        ensure!(plain.has_crashed()?, error);
        Ok(error.0)
    }
}
