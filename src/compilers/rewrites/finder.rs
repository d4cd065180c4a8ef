//! The real rewrites of a log's pass runs, found on demand and in the background.

use super::limit::Culprit;
use super::search::{self, Event};
use super::target::{Compile, Target};
use super::{PassManager, Veto, llvm, mlir, veto};
use crate::compilers::command::base_name;
use crate::compilers::{Cancelled, Compilation, Function};
use crate::logs::{Attempt, Log, Rewrite};
use crate::timeline::{At, Timeline};
use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// How soon a wait notices that it is cancelled.
const POLL: Duration = Duration::from_millis(10);

/// Replaces the inferred steps of one log by the compiler's own rewrites, a pass run at a time.
pub struct Rewrites {
    compile: Arc<Compile>,
    found: FxHashMap<usize, Found>,
    search: Option<Search>,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SearchProgress {
    /// The pass run that is searched.
    pub pass_run: usize,
    /// How many rewrites have been found.
    pub rewrites: usize,
    /// How many of the pass's candidates are accounted for.
    pub done: usize,
    /// How many it has, or 0 until that is known.
    pub total: usize,
}

/// What is known of a pass run.
#[derive(Default)]
struct Found {
    /// The count at which each real step ends. Any later steps are inferred.
    counts: Vec<usize>,
    /// How many candidates the pass has.
    total: usize,
    is_over: bool,
    /// Whether the user has asked for this very pass run, whatever it costs.
    is_demanded: bool,
    /// Why the search ended early.
    failure: Option<String>,
}

struct Search {
    /// The thread's last message is its failure, if it fails.
    events: Receiver<Result<Event>>,
    cancel: Arc<AtomicBool>,
    progress: SearchProgress,
    counts: Vec<usize>,
    rewrites: Vec<Rewrite>,
    patterns: Vec<Attempt>,
    end: Option<Result<()>>,
}

impl Drop for Search {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
    }
}

impl Search {
    fn start(target: Target, pass_run: usize, texts: [String; 2]) -> Search {
        let (sender, events) = mpsc::channel();
        let cancel = Arc::new(AtomicBool::new(false));
        let flag = cancel.clone();
        std::thread::spawn(move || {
            let mut tell = |event| drop(sender.send(Ok(event)));
            if let Err(error) = search::search(&target, texts, &flag, &mut tell) {
                sender.send(Err(error)).ok();
            }
        });
        Search {
            events,
            cancel,
            progress: SearchProgress {
                pass_run,
                ..SearchProgress::default()
            },
            counts: Vec::new(),
            rewrites: Vec::new(),
            patterns: Vec::new(),
            end: None,
        }
    }

    /// Takes in events until none has come for so long.
    fn receive(&mut self, patience: Duration) {
        while self.end.is_none() {
            match self.events.recv_timeout(patience) {
                Ok(Ok(Event::Total(total))) => self.progress.total = total,
                Ok(Ok(Event::Settled(count))) => self.progress.done = count,
                Ok(Ok(Event::Step(count, rewrite))) => {
                    self.counts.push(count);
                    self.rewrites.push(rewrite);
                    self.progress.rewrites += 1;
                }
                Ok(Ok(Event::NoStep(rewrite))) => self.rewrites.push(rewrite),
                Ok(Ok(Event::Patterns(patterns))) => self.patterns = patterns,
                Ok(Err(error)) => self.end = Some(Err(error)),
                Err(RecvTimeoutError::Disconnected) => self.end = Some(Ok(())),
                Err(RecvTimeoutError::Timeout) => return,
            }
        }
    }
}

impl Rewrites {
    /// For the log that `compilation.dump(function)` gave. It runs nothing yet.
    pub fn new(compilation: &Compilation, function: Option<&Function>) -> Rewrites {
        Rewrites {
            compile: Arc::new(Compile::new(compilation, function)),
            found: FxHashMap::default(),
            search: None,
        }
    }

    /// Starts to search a pass run, in place of any other, and says whether it is now being searched. It is not if
    /// that has been done, or cannot be: see [`Rewrites::why_inferred`].
    pub fn request(&mut self, log: &Log, pass_run: usize) -> bool {
        if self.progress().is_some_and(|it| it.pass_run == pass_run) {
            return true;
        }
        let found = self.found.entry(pass_run).or_default();
        if found.is_over {
            return false;
        }
        match prepare(&self.compile, log, pass_run, found.is_demanded) {
            Ok(Some((target, texts))) => self.search = Some(Search::start(target, pass_run, texts)),
            Ok(None) => found.is_over = true,
            Err(error) => (found.is_over, found.failure) = (true, Some(format!("{error:#}"))),
        }
        !found.is_over
    }

    /// Has later requests for a pass run search it even if that takes long.
    pub fn demand(&mut self, pass_run: usize) {
        let found = self.found.entry(pass_run).or_default();
        if !std::mem::replace(&mut found.is_demanded, true) && found.counts.is_empty() {
            (found.is_over, found.failure) = (false, None);
        }
    }

    /// How far the search has come, while there is one.
    pub fn progress(&self) -> Option<SearchProgress> {
        self.search.as_ref().map(|search| search.progress)
    }

    /// Takes in what the search has found, and says whether [`Rewrites::apply`] has something to do.
    pub fn poll(&mut self) -> bool {
        let Some(search) = &mut self.search else {
            return false;
        };
        search.receive(Duration::ZERO);
        let shown = &self.found[&search.progress.pass_run].counts;
        search.end.is_some() || search.counts.len() > shown.len()
    }

    /// Whether the search has ended, as of the last [`Rewrites::poll`].
    pub fn is_over(&self) -> bool {
        self.search
            .as_ref()
            .is_some_and(|search| search.end.is_some())
    }

    /// Makes the rewrites so far the first steps of their pass run. Steps that were real before keep their places.
    pub fn apply(&mut self, log: &mut Log) {
        let Some(search) = &mut self.search else {
            return;
        };
        let pass_run = search.progress.pass_run;
        let found = self.found.entry(pass_run).or_default();
        // A search that starts again has to catch up first.
        if search.rewrites.len() > found.counts.len() {
            found.counts.clone_from(&search.counts);
            found.total = search.progress.total;
            log.set_rewrites(pass_run, search.rewrites.clone());
        }
        if let Some(end) = search.end.take() {
            (found.is_over, found.failure) = (true, end.err().map(|error| format!("{error:#}")));
            if !search.patterns.is_empty() {
                log.set_patterns(pass_run, std::mem::take(&mut search.patterns));
            }
            self.search = None;
        }
    }

    /// Ends the search. What has been applied stays, and the pass run can be requested again.
    pub fn cancel(&mut self) {
        self.search = None;
    }

    /// Searches a pass run to its end.
    pub fn finish(&mut self, log: &mut Log, pass_run: usize, cancel: &AtomicBool) -> Result<()> {
        if !self.request(log, pass_run) {
            return Ok(());
        }
        while let Some(search) = self.search.as_mut().filter(|it| it.end.is_none()) {
            if cancel.load(Ordering::Relaxed) {
                self.cancel();
                bail!(Cancelled);
            }
            search.receive(POLL);
        }
        self.apply(log);
        Ok(())
    }

    /// Why a pass run that has been requested keeps inferred steps, and what would give more.
    pub fn why_inferred(&self, pass_run: usize) -> Option<&str> {
        self.found.get(&pass_run)?.failure.as_deref()
    }

    /// How many times a compiler has been run for all this.
    pub fn compiler_runs(&self) -> usize {
        self.compile.runs.load(Ordering::Relaxed)
    }

    /// The count at which a step ends, if it is one of the compiler's own.
    pub(super) fn count(&self, at: At) -> Option<usize> {
        self.counts(at.pass_run)
            .get(at.step.checked_sub(1)?)
            .copied()
    }

    /// The count at which each real step of a pass run ends.
    pub(super) fn counts(&self, pass_run: usize) -> &[usize] {
        self.found.get(&pass_run).map_or(&[], |found| &found.counts)
    }

    /// How many of the first steps of a pass run are the compiler's own.
    pub fn real_steps(&self, pass_run: usize) -> usize {
        self.counts(pass_run).len()
    }

    pub(super) fn target(&self, log: &Log, pass_run: usize) -> Result<Target> {
        let mut target = Target::of(&self.compile, log, pass_run)?;
        target.candidates = self.found.get(&pass_run).map(|found| found.total);
        Ok(target)
    }

    /// The narrowest veto of a step: of the rewrite if it is a real one, or else of its pass run.
    pub fn veto_step(&self, log: &Log, at: At, cancel: &AtomicBool) -> Result<Veto> {
        let target = self.target(log, at.pass_run)?;
        match self.count(at) {
            Some(count) => veto::rewrite(&target, count, at.step, cancel),
            None => veto::pass_run(&target, cancel),
        }
    }

    /// The veto of a step's pattern, if it has one that can be switched off, or else of its pass.
    pub fn veto_rule(&self, log: &Log, at: At, cancel: &AtomicBool) -> Result<Veto> {
        let target = self.target(log, at.pass_run)?;
        match self.count(at) {
            Some(count @ 1..) if target.manager == PassManager::Mlir => {
                mlir::veto::pattern(&target, count, cancel)
            }
            _ => veto::pass(&target, cancel),
        }
    }

    /// The veto that `--skip` means by a step's number, a pattern's name or a pass's.
    pub fn veto_named(&self, log: &mut Log, name: &str, cancel: &AtomicBool) -> Result<Veto> {
        if let Ok(number) = name.parse() {
            ensure!(number > 0, "step 0 is the input, which cannot be skipped");
            let at = (log as &mut dyn Timeline).nth(number)?;
            return self.veto_step(log, at, cancel);
        }
        veto::named(&self.compile, log, name, cancel)
    }

    /// Where a bisection's result is in the log: its step, if it is one rewrite, and else the start of its pass run.
    pub(crate) fn place_of(
        &mut self,
        log: &mut Log,
        culprit: &Culprit,
        cancel: &AtomicBool,
    ) -> Result<Option<At>> {
        let mut pass_runs = Vec::new();
        for pass_run in 1..log.pass_run_count() {
            let is_its_function = (culprit.function.as_ref())
                .is_none_or(|function| function.name == log.pass_run(pass_run).function);
            if is_its_function
                && culprit.has_pass(log.pass_run(pass_run).pass)
                && let Ok(target) = Target::of(&self.compile, log, pass_run)
                && culprit.is(&target, cancel)?
            {
                pass_runs.push(pass_run);
            }
        }
        // A pass on a module has a pass run for each function, and may leave the first alone.
        pass_runs
            .sort_by_cached_key(|&pass_run| (log as &mut dyn Timeline).steps_in(pass_run) == 0);
        for &pass_run in &pass_runs {
            self.demand(pass_run);
            self.finish(log, pass_run, cancel)?;
            let Found { counts, total, .. } = &self.found[&pass_run];
            let step = (culprit.candidate)
                .filter(|&(_, of)| of == *total)
                .and_then(|(count, _)| counts.binary_search(&count).ok());
            if let Some(index) = step {
                let step = index + 1;
                return Ok(Some(At { pass_run, step }));
            }
        }
        Ok(pass_runs.first().map(|&pass_run| At { pass_run, step: 0 }))
    }
}

/// A pass run with its dumps, if there is anything to search for.
fn prepare(
    compile: &Arc<Compile>,
    log: &Log,
    pass_run: usize,
    is_demanded: bool,
) -> Result<Option<(Target, [String; 2])>> {
    let (heading, identity) = (log.pass_run(pass_run), log.identity(pass_run));
    let is_selection = heading.is_translation && llvm::Counter::of_pass(heading.pass).is_some();
    let is_worthwhile = match heading.steps {
        // The DAG combiner has hundreds of candidates even in a small function, and each takes a whole compile.
        _ if is_selection => {
            is_demanded || base_name(&compile.compilation.units()[0].command().program) == "llc"
        }
        // Only MLIR tells what it tried in a function that it left alone.
        Some(0) => identity.dialect == "mlir" && !identity.symbol.is_empty() && !heading.is_input(),
        _ => pass_run > 0,
    };
    if !is_worthwhile {
        return Ok(None);
    }
    let target = Target::of(compile, log, pass_run)?;
    search::check(&target)?;
    let texts = log.texts(pass_run)?;
    ensure!(
        is_selection || texts.iter().all(|text| !text.is_empty()),
        "this pass makes or deletes the whole function"
    );
    Ok(Some((target, texts)))
}
