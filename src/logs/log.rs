//! A log as a timeline. Its pass runs come from the index, and their steps are found on demand.

use super::archive::Archive;
use super::index::{Effect, INPUT, IndexUpdate, IndexedRun, Unit};
use super::library::is_library;
use super::notices::Notices;
use super::stream::{self, Content};
use super::sweep::ReadAhead;
use super::traces::Cache;
use super::{Format, LogFile, Options, Stream, Window};
use crate::dialects::llvm;
use crate::ir::{ChangeKind, Origin, Shape};
use crate::text::words::{pick_function, without_stamp};
use crate::timeline::{At, PassRun, Progress, Timeline, Trace};
use anyhow::{Result, bail};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};

/// A compiler's per-pass log, which may still be coming in.
pub struct Log {
    name: String,
    pub(super) archive: Arc<Archive>,
    updates: Option<Receiver<Result<IndexUpdate>>>,
    progress: Progress,
    /// Unit 0 has no code, and takes the pass runs that belong to no other.
    pub(super) units: Vec<Unit>,
    kinds: Vec<UnitKind>,
    /// The IR in which each function of each compilation was last met.
    latest_forms: FxHashMap<(usize, Arc<str>), &'static str>,
    /// The functions that are no units, since they nest in one.
    pub(super) nested: BTreeSet<String>,
    /// Run 0 stands for the input, and shows the first function.
    pub(super) runs: Vec<IndexedRun>,
    /// How many steps each pass run has, where that is known.
    pub(super) steps: Vec<Option<u32>>,
    /// How many steps come before each pass run, as far as that is known.
    pub(super) numbers: Vec<usize>,
    pub(super) notices: Notices,

    pub(super) cache: Cache,
    pub(super) sweep: Option<ReadAhead>,
}

/// What the headings of a unit's pass runs say of it. They are asked for very often.
#[derive(Clone, Copy, Default)]
struct UnitKind {
    is_library: bool,
    is_translation: bool,
}

impl Log {
    /// Starts to index streams, one after the other, on a thread of its own. That thread asks for
    /// each stream when the last one has ended, so the iterator may wait for a compiler. An error
    /// ends the log. Once the log is dropped, the thread drops the streams at its next read.
    pub fn new<Streams>(name: &str, streams: Streams, options: Options) -> Log
    where
        Streams: IntoIterator<Item = Result<Stream>, IntoIter: Send + 'static>,
    {
        let mut log = Log::empty(name, Arc::new(Archive::new(None)));
        log.updates = Some(stream::index(
            streams.into_iter(),
            options,
            log.archive.clone(),
        ));
        log
    }

    /// Starts to index a text that has shown itself to be in one format, and may be a plain file.
    pub(crate) fn of_text(
        name: &str,
        window: Window,
        file: Option<Arc<LogFile>>,
        format: &'static Format,
        formats: &[&'static Format],
    ) -> Log {
        let others = formats
            .iter()
            .filter(|&&other| other.mixes && !std::ptr::eq(other, format));
        let stream = Stream(Content::Text(
            [&format].into_iter().chain(others).copied().collect(),
            window,
        ));
        let mut log = Log::empty(name, Arc::new(Archive::new(file)));
        log.updates = Some(stream::index(
            [Ok(stream)].into_iter(),
            Options::default(),
            log.archive.clone(),
        ));
        log
    }

    pub(super) fn empty(name: &str, archive: Arc<Archive>) -> Log {
        let no_unit = Unit {
            dialect: &llvm::LLVM,
            name: "".into(),
            title: "".into(),
            compilation: 0,
            pass_runs: Vec::new(),
        };
        Log {
            name: name.to_owned(),
            updates: None,
            progress: Progress {
                done: 0,
                total: archive.log.as_ref().map(|file| file.length),
            },
            archive,
            units: vec![no_unit],
            kinds: vec![UnitKind::default()],
            latest_forms: FxHashMap::default(),
            nested: BTreeSet::new(),
            runs: vec![IndexedRun::new(0, 0, INPUT.into(), Effect::Nothing)],
            steps: vec![Some(0)],
            numbers: vec![0],
            notices: Notices::default(),

            cache: Cache::default(),
            sweep: None,
        }
    }

    /// What to call it in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn receive(&mut self, update: Result<IndexUpdate>) {
        match update {
            Ok(update) => self.apply(update),
            Err(error) => {
                self.notices.failure = Some(format!("cannot read {}: {error:#}", self.name))
            }
        }
    }

    pub(super) fn apply(&mut self, mut update: IndexUpdate) {
        self.notices.take_from(&mut update);
        self.nested.extend(update.nested);
        for unit in &update.units {
            let earlier = self
                .latest_forms
                .insert((unit.compilation, unit.title.clone()), unit.dialect.name());
            // A nested function has been in the IR of the unit around it.
            let earlier = earlier.or_else(|| {
                let around = self.latest_forms.get(&(unit.compilation, "".into()))?;
                self.nested.contains(&*unit.title).then_some(*around)
            });
            self.kinds.push(UnitKind {
                is_library: is_library(&unit.name, &unit.title),
                is_translation: !unit.title.is_empty()
                    && earlier.is_some_and(|it| it != unit.dialect.name()),
            });
        }
        self.units.extend(update.units);
        for run in update.runs {
            if matches!(run.effect, Effect::First(_)) {
                // A trace starts from this dump, even for the pass runs before it.
                self.cache.remove(run.unit);
                let is_named = |unit: u32| !self.units[unit as usize].name.is_empty();
                let shown = self.runs[0].unit;
                let dialect = |unit: u32| self.units[unit as usize].dialect.name();
                let is_better =
                    !is_named(shown) && is_named(run.unit) && dialect(shown) == dialect(run.unit);
                if shown == 0 || is_better {
                    self.runs[0].unit = run.unit;
                }
            }
            self.units[run.unit as usize]
                .pass_runs
                .push(self.runs.len() as u32);
            self.steps.push((!run.may_have_steps()).then_some(0));
            self.runs.push(run);
        }
        if !update.remarks.is_empty() {
            self.attach(update.remarks);
        }

        self.progress = Progress {
            done: update.bytes,
            total: self.progress.total.map(|total| total.max(update.bytes)),
        };
        self.count_steps();
    }

    pub(super) fn count_steps(&mut self) {
        while let Some(&Some(steps)) = self.steps.get(self.numbers.len() - 1) {
            self.numbers
                .push(self.numbers[self.numbers.len() - 1] + steps as usize);
        }
    }

    /// The pass runs of the unit that a pass run is about.
    pub(super) fn runs_of_unit(&self, pass_run: usize) -> &[u32] {
        &self.units[self.runs[pass_run].unit as usize].pass_runs
    }

    /// Whether a step changes code in or around a nested function.
    fn touches(&mut self, at: At, function: &str) -> bool {
        let (trace, step) = (self as &mut dyn Timeline).locate(at);
        let span = trace.span(step - 1, step);
        let mut changes = span
            .changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Noted);
        changes.any(|change| {
            let ir = span.holding(change.node);
            let near = ir.ancestors(change.node).chain(ir.subtree(change.node));
            let mut functions =
                near.filter(|&node| span.dialect.shape(ir, node) == Shape::Function);
            functions.any(|node| without_stamp(&span.dialect.function_name(ir, node)) == function)
        })
    }
}

impl Timeline for Log {
    fn pass_run_count(&self) -> usize {
        self.runs.len()
    }

    fn pass_run(&self, index: usize) -> PassRun<'_> {
        let run = &self.runs[index];
        let kind = self.kinds[run.unit as usize];
        PassRun {
            run: run.banner as usize,
            pass: &run.pass,
            function: if index == 0 {
                ""
            } else {
                &self.units[run.unit as usize].title
            },
            steps: self.steps[index].map(|steps| steps as usize),
            remarks: &run.output,
            origin: if run.rewrites.is_empty() {
                Origin::Inferred
            } else {
                Origin::Compiler
            },
            has_declined: run.may_have_declined(),
            is_library: index > 0 && kind.is_library,
            is_translation: kind.is_translation
                && self.units[run.unit as usize].pass_runs.first() == Some(&(index as u32)),
            is_first_dump: matches!(run.effect, Effect::First(_)) && &*run.pass != INPUT,
        }
    }

    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        self.trace(pass_run)
    }

    fn pass_run_of_section(&self, pass_run: usize, section: usize) -> usize {
        if let Some(stretch) = self.stretch(pass_run) {
            return stretch.pass_runs.start + section.saturating_sub(stretch.first_section);
        }
        // A trace starts where its function is first seen.
        let found = self.runs_of_unit(pass_run).get(section.saturating_sub(1));
        found.map_or(0, |&found| found as usize)
    }

    fn last_of_trace(&self, pass_run: usize) -> usize {
        self.runs_of_unit(pass_run)
            .last()
            .map_or(0, |&found| found as usize)
    }

    fn poll(&mut self) -> Option<Progress> {
        loop {
            match self.updates.as_ref()?.try_recv() {
                Ok(update) => self.receive(update),
                Err(TryRecvError::Empty) => return Some(self.progress),
                Err(TryRecvError::Disconnected) => self.updates = None,
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.updates
            .take()
            .into_iter()
            .flatten()
            .for_each(|update| self.receive(update));
        match &self.notices.failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    fn read_ahead(&mut self) {
        self.sweep = Some(ReadAhead::start(&self.archive));
    }

    fn warning(&self) -> Option<String> {
        let change = self.archive.log.as_ref().and_then(|log| log.change());
        let clauses: Vec<String> = change
            .map(str::to_owned)
            .into_iter()
            .chain(self.notices.clauses())
            .collect();
        (!clauses.is_empty()).then(|| clauses.join("; "))
    }

    fn is_incomplete(&self) -> bool {
        self.notices.is_incomplete()
    }

    fn number(&self, at: At) -> Option<usize> {
        self.numbers.get(at.pass_run).map(|before| before + at.step)
    }

    fn function_names(&mut self) -> Vec<&str> {
        let titles = self.units.iter().map(|unit| &*unit.title);
        titles
            .chain(self.nested.iter().map(String::as_str))
            .collect()
    }

    fn pick_function(&mut self, part: &str) -> Result<String> {
        let part = if self.nested.is_empty() {
            part
        } else {
            without_stamp(part)
        };
        pick_function(part, self.function_names())
            .map(str::to_owned)
            .or_else(|error| {
                let name = pick_function(part, self.units.iter().map(|unit| &*unit.name)).ok();
                let unit = self.units.iter().find(|unit| Some(&*unit.name) == name);
                unit.map(|unit| unit.title.to_string()).ok_or(error)
            })
    }

    fn is_about(&mut self, at: At, function: &str) -> bool {
        let is_nested = self.nested.contains(function);
        let heading = self.pass_run(at.pass_run);
        let may_hold = is_nested && !heading.is_translation;
        heading.function == function || (may_hold && (at.step == 0 || self.touches(at, function)))
    }
}

/// What a log holds, as its index counts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogSummary {
    /// The name of the IR that it starts in.
    pub dialect: &'static str,
    /// The banners that open a dump.
    pub dumps: usize,
    /// The banners that stand in for one, such as those that say that nothing changed.
    pub notices: usize,
    /// The functions that are dumped, under the compiler's names, sorted.
    pub functions: Vec<String>,
    /// The name of each compilation that it holds, in order.
    pub compilations: Vec<String>,
}

impl Log {
    /// Whether the compiler that printed it crashed.
    pub(crate) fn has_crashed(&self) -> bool {
        self.notices.crash.is_some()
    }

    /// What it holds. This infers no steps.
    pub fn summary(&self) -> LogSummary {
        // A function counts once in each compilation, whatever IRs it goes through.
        let units = self
            .units
            .iter()
            .map(|unit| (&*unit.name, unit.compilation));
        let names: BTreeSet<_> = units
            .chain(self.nested.iter().map(|name| (&**name, 0)))
            .collect();
        let named = names.into_iter().filter(|(name, _)| !name.is_empty());
        let functions = named.map(|(name, _)| name.to_owned()).collect();
        LogSummary {
            dialect: self.units.get(1).map_or("", |unit| unit.dialect.name()),
            dumps: self.notices.dumps,
            notices: self.notices.undumped,
            functions,
            compilations: self.notices.compilations.clone(),
        }
    }
}
