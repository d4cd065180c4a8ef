//! A log as a timeline. Its pass runs come from the index, and their steps are inferred when someone asks.

use super::archive::Archive;
use super::formats::{Format, closure_stem};
use super::index::{self, Effect, Entry, INPUT, News, UNATTRIBUTED, Unit};
use super::replay::{Outcome, Replay};
use super::sweep::{Stretch, Sweep};
use super::{LogFile, Window};
use crate::dialects;
use crate::dialects::lines;
use crate::ir::{ChangeKind, Origin, Shape};
use crate::text::words::pick_function;
use crate::timeline::{At, LogSummary, PassRun, Progress, Timeline, Trace};
use anyhow::{Context, Error, Result, bail};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};

/// How many of the index's warnings are kept.
const WARNINGS: usize = 4;

/// How much memory the traces may hold, beside the one in use.
const CACHE_BYTES: usize = 96 << 20;

/// A compiler's per-pass log, which may still be coming in.
pub struct Log {
    name: String,
    pub(super) format: &'static Format,
    pub(super) archive: Arc<Archive>,
    news: Option<Receiver<Result<News>>>,
    progress: Progress,
    pub(super) units: Vec<Unit>,
    /// The functions that are no units, since they nest in one.
    nested: Vec<String>,
    /// Entry 0 stands for the input, and shows the first function.
    pub(super) entries: Vec<Entry>,
    /// How many steps each pass run has, where that is known.
    steps: Vec<Option<u32>>,
    /// How many steps come before each pass run, as far as that is known.
    numbers: Vec<usize>,
    dumps: usize,
    notices: usize,
    warnings: Vec<String>,
    /// Why each dump that is left out could not be read, by position.
    left_out: BTreeMap<u32, String>,
    failure: Option<String>,
    text: Option<String>,
    /// The traces by unit, each with the time of its last use.
    cache: FxHashMap<u32, (Replay, u64)>,
    cached_bytes: usize,
    clock: u64,
    sweep: Option<Sweep>,
}

impl Log {
    /// Starts to index a stream, which may be the plain text of a file.
    pub(crate) fn start(
        name: &str,
        format: &'static Format,
        window: Window,
        file: Option<Arc<LogFile>>,
    ) -> Result<Log> {
        let dialect = lines::for_dumps(dialects::named(format.dialect)?);
        let total = file.as_ref().map(|file| file.length);
        let archive = Arc::new(Archive::new(file));
        let input = Entry {
            run: 0,
            unit: 0,
            pass: INPUT.into(),
            effect: Effect::Nothing,
            remarks: "".into(),
        };
        Ok(Log {
            name: name.to_owned(),
            format,
            news: Some(index::start(window, format, dialect, archive.clone())),
            archive,
            progress: Progress { done: 0, total },
            units: vec![Unit {
                dialect,
                name: "".into(),
                title: "".into(),
                pass_runs: Vec::new(),
            }],
            nested: Vec::new(),
            entries: vec![input],
            steps: vec![Some(0)],
            numbers: vec![0],
            dumps: 0,
            notices: 0,
            warnings: Vec::new(),
            left_out: BTreeMap::new(),
            failure: None,
            text: None,
            cache: FxHashMap::default(),
            cached_bytes: 0,
            clock: 0,
            sweep: None,
        })
    }

    /// What to call it in messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    fn take_in(&mut self, news: Result<News>) {
        let news = match news {
            Ok(news) => news,
            Err(error) => {
                return self.failure = Some(format!("cannot read {}: {error:#}", self.name));
            }
        };
        self.units.extend(news.units);
        self.nested.extend(news.nested);
        for entry in news.entries {
            if matches!(entry.effect, Effect::First(_)) {
                self.forget(entry.unit);
                if self.entries[0].unit == 0 {
                    self.entries[0].unit = entry.unit;
                }
            }
            self.units[entry.unit as usize]
                .pass_runs
                .push(self.entries.len() as u32);
            self.steps.push((!entry.effect.may_change()).then_some(0));
            self.entries.push(entry);
        }
        self.text = news.text;
        news.warnings
            .into_iter()
            .for_each(|warning| self.warn(warning));
        (self.dumps, self.notices) = (self.dumps + news.dumps, self.notices + news.notices);
        self.progress = Progress {
            done: news.bytes,
            total: self.progress.total.map(|total| total.max(news.bytes)),
        };
        self.count_steps();
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn count_steps(&mut self) {
        while let Some(&Some(steps)) = self.steps.get(self.numbers.len() - 1) {
            self.numbers
                .push(self.numbers[self.numbers.len() - 1] + steps as usize);
        }
    }

    /// The pass runs of the unit that a pass run is about.
    fn siblings(&self, pass_run: usize) -> &[u32] {
        &self.units[self.entries[pass_run].unit as usize].pass_runs
    }

    fn forget(&mut self, unit: u32) -> Option<Replay> {
        let (replay, _) = self.cache.remove(&unit)?;
        self.cached_bytes -= replay.bytes();
        Some(replay)
    }

    /// Drops the traces that were used longest ago, and enough of them that this is rarely needed.
    fn make_room(&mut self) {
        if self.cached_bytes > CACHE_BYTES {
            let mut by_age: Vec<(u64, u32)> = self
                .cache
                .iter()
                .map(|(&unit, &(_, used))| (used, unit))
                .collect();
            by_age.sort_unstable_by(|a, b| b.cmp(a));
            while let Some((_, unit)) = by_age
                .pop()
                .filter(|_| self.cached_bytes > CACHE_BYTES * 3 / 4)
            {
                self.forget(unit);
            }
        }
    }

    /// Extends a unit's trace to this many pass runs.
    fn replay(&mut self, unit: u32, pass_runs: usize) {
        let mut replay = self.forget(unit).unwrap_or_else(|| {
            let Unit {
                dialect, pass_runs, ..
            } = &self.units[unit as usize];
            let first = pass_runs.iter().find_map(|&pass_run| {
                match self.entries[pass_run as usize].effect {
                    Effect::First(text) => Some((pass_run as usize, text)),
                    _ => None,
                }
            });
            let text = first.map_or(Ok(String::new()), |(_, text)| self.archive.read(text));
            let (replay, error) = Replay::new(*dialect, text);
            if let Some(((pass_run, _), error)) = first.zip(error) {
                self.leave_out(pass_run, &error);
            }
            replay
        });
        while replay.len() < pass_runs {
            let pass_run = self.units[unit as usize].pass_runs[replay.len()] as usize;
            let (entry, before) = (&self.entries[pass_run], replay.trace.len());
            let counted = self.steps[pass_run].unwrap_or(0) as usize;
            let outcome = replay.extend(&entry.pass, entry.effect, &self.archive, counted);
            self.settle(pass_run, replay.trace.len() - before, outcome);
        }
        self.count_steps();
        self.make_room();
        self.cached_bytes += replay.bytes();
        self.cache.insert(unit, (replay, self.clock));
    }

    /// The stretch of a sweep that is at hand, if it holds the pass run.
    fn stretch(&self, pass_run: usize) -> Option<&Stretch> {
        self.sweep
            .as_ref()?
            .current
            .as_ref()
            .filter(|stretch| stretch.pass_runs.contains(&pass_run))
    }

    fn sweep_to(&mut self, pass_run: usize) {
        let sweep = self
            .sweep
            .as_mut()
            .filter(|_| self.entries[pass_run].effect.may_change());
        let Some(stretch) =
            sweep.and_then(|sweep| sweep.reach(pass_run, &self.entries, &self.units))
        else {
            return;
        };
        let sections = stretch.replay.trace.journal().sections()[1..]
            .iter()
            .map(|section| section.steps.len());
        let results: Vec<_> = stretch
            .pass_runs
            .clone()
            .zip(sections)
            .zip(stretch.outcomes.drain(..))
            .collect();
        if let Some((pass_run, error)) = stretch.failure.take() {
            self.leave_out(pass_run, &error);
        }
        for ((pass_run, steps), outcome) in results {
            self.settle(pass_run, steps, outcome);
        }
        self.count_steps();
    }

    /// Notes how many steps a pass run has, and tells users if they are not all its own.
    fn settle(&mut self, pass_run: usize, steps: usize, outcome: Outcome) {
        if self.steps[pass_run].replace(steps as u32) != Some(steps as u32) {
            self.numbers.truncate(pass_run + 1);
        }
        let entry = &mut self.entries[pass_run];
        match outcome {
            Outcome::Read => {}
            Outcome::LeftOut(error) => self.leave_out(pass_run, &error),
            Outcome::AfterGap
                if matches!(entry.effect, Effect::First(_)) || &*entry.pass == UNATTRIBUTED => {}
            Outcome::AfterGap if steps == 0 => {
                entry.remark("An earlier dump is left out, so this code is out of date.")
            }
            Outcome::AfterGap => {
                let pass = std::mem::replace(&mut entry.pass, UNATTRIBUTED.into());
                entry.remark(&format!(
                    "An earlier dump is left out, so these changes need not be those of {pass}."
                ));
            }
        }
    }

    fn leave_out(&mut self, pass_run: usize, error: &Error) {
        let entry = &mut self.entries[pass_run];
        entry.remark(&format!(
            "This dump is left out, so any code shown is out of date: {error:#}."
        ));
        self.left_out
            .entry(entry.run)
            .or_insert_with(|| format!("{error:#}"));
    }

    /// Whether a step changes code in or around a nested function.
    fn touches(&mut self, at: At, function: &str) -> bool {
        let (trace, step) = (self as &mut dyn Timeline).locate(at);
        let span = trace.span(step - 1, step);
        span.changes
            .iter()
            .filter(|change| change.kind != ChangeKind::Noted)
            .any(|change| {
                let ir = span.holding(change.node);
                let near = ir.ancestors(change.node).chain(ir.subtree(change.node));
                let mut functions =
                    near.filter(|&node| span.dialect.shape(ir, node) == Shape::Function);
                functions
                    .any(|node| closure_stem(&span.dialect.function_name(ir, node)) == function)
            })
    }
}

impl Timeline for Log {
    fn pass_run_count(&self) -> usize {
        self.entries.len()
    }

    fn pass_run(&self, index: usize) -> PassRun<'_> {
        let Entry {
            run,
            unit,
            pass,
            remarks,
            ..
        } = &self.entries[index];
        let function = if index == 0 {
            ""
        } else {
            &self.units[*unit as usize].title
        };
        PassRun {
            run: *run as usize,
            pass,
            function,
            steps: self.steps[index].map(|steps| steps as usize),
            remarks,
            origin: Origin::Inferred,
            has_declined: false,
            is_library: super::library::is_library(function),
        }
    }

    fn open(&mut self, pass_run: usize) -> (&mut Trace, usize) {
        if self.stretch(pass_run).is_none() {
            self.sweep_to(pass_run);
        }
        if self.stretch(pass_run).is_some() {
            let stretch = self
                .sweep
                .as_mut()
                .and_then(|sweep| sweep.current.as_mut())
                .expect("it was just seen");
            return (
                &mut stretch.replay.trace,
                pass_run - stretch.pass_runs.start + 1,
            );
        }
        let unit = self.entries[pass_run].unit;
        let section = self
            .siblings(pass_run)
            .partition_point(|&sibling| sibling as usize <= pass_run);
        self.clock += 1;
        if self
            .cache
            .get(&unit)
            .is_none_or(|(replay, _)| replay.len() < section)
        {
            self.replay(unit, section);
        }
        let (replay, used) = self.cache.get_mut(&unit).expect("the trace was just made");
        *used = self.clock;
        (&mut replay.trace, section)
    }

    fn sibling(&self, pass_run: usize, section: usize) -> usize {
        if let Some(stretch) = self.stretch(pass_run) {
            return stretch.pass_runs.start + section.saturating_sub(1);
        }
        // A trace starts where its function is first seen.
        self.siblings(pass_run)
            .get(section.saturating_sub(1))
            .map_or(0, |&sibling| sibling as usize)
    }

    fn last_sibling(&self, pass_run: usize) -> usize {
        self.siblings(pass_run)
            .last()
            .map_or(0, |&sibling| sibling as usize)
    }

    fn poll(&mut self) -> Option<Progress> {
        loop {
            match self.news.as_ref()?.try_recv() {
                Ok(news) => self.take_in(news),
                Err(TryRecvError::Empty) => return Some(self.progress),
                Err(TryRecvError::Disconnected) => self.news = None,
            }
        }
    }

    fn finish(&mut self) -> Result<()> {
        self.news
            .take()
            .into_iter()
            .flatten()
            .for_each(|news| self.take_in(news));
        match &self.failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    fn read_ahead(&mut self) {
        self.sweep = Some(Sweep::start(&self.archive));
    }

    fn warning(&self) -> Option<String> {
        let change = self.archive.log.as_ref().and_then(|log| log.change());
        let left_out =
            self.left_out
                .first_key_value()
                .map(|(run, why)| match self.left_out.len() {
                    1 => format!("dump {run} is left out: {why}"),
                    _ => format!("dump {run} and others are left out: {why}"),
                });
        let of_index = self
            .failure
            .iter()
            .chain(&self.warnings)
            .map(String::as_str);
        let all: Vec<&str> = change
            .into_iter()
            .chain(of_index)
            .chain(left_out.as_deref())
            .collect();
        (!all.is_empty()).then(|| all.join("; "))
    }

    fn number(&self, at: At) -> Option<usize> {
        self.numbers.get(at.pass_run).map(|before| before + at.step)
    }

    fn function_names(&mut self) -> Vec<&str> {
        self.units
            .iter()
            .map(|unit| &*unit.title)
            .chain(self.nested.iter().map(String::as_str))
            .collect()
    }

    fn pick_function(&mut self, part: &str) -> Result<String> {
        let part = if self.nested.is_empty() {
            part
        } else {
            closure_stem(part)
        };
        pick_function(part, self.function_names())
            .map(str::to_owned)
            .or_else(|error| {
                let name = pick_function(part, self.units.iter().map(|unit| &*unit.name)).ok();
                self.units
                    .iter()
                    .find(|unit| Some(&*unit.name) == name)
                    .map(|unit| unit.title.to_string())
                    .ok_or(error)
            })
    }

    fn is_about(&mut self, at: At, function: &str) -> bool {
        let is_nested = self.nested.iter().any(|name| name == function);
        self.pass_run(at.pass_run).function == function
            || (is_nested && (at.step == 0 || self.touches(at, function)))
    }

    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    fn summary(&self) -> Option<LogSummary> {
        let names = self
            .units
            .iter()
            .map(|unit| unit.name.to_string())
            .chain(self.nested.iter().cloned());
        let mut functions: Vec<String> = names.filter(|name| !name.is_empty()).collect();
        functions.sort_unstable();
        functions.dedup();
        Some(LogSummary {
            dialect: self.format.dialect,
            dumps: self.dumps,
            notices: self.notices,
            functions,
        })
    }

    fn zoom(&mut self, pass_run: usize) -> Result<(Trace, String)> {
        self.zoom_in(pass_run).context("cannot zoom in")
    }
}
