//! A log as a timeline. Its chapters come from the index, and their steps are inferred when someone asks.

use super::archive::Archive;
use super::formats::{Format, RUSTC};
use super::index::{self, Effect, Entry, News, Unit};
use super::lines;
use super::replay::Replay;
use super::scan::{self, Window};
use super::sweep::{Stretch, Sweep};
use crate::dialects;
use crate::timeline::{At, Census, Chapter, Progress, Timeline, Trace};
use crate::words::pick_function;
use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError};

/// How much memory the traces may hold, beside the one in use.
const CACHE_BYTES: usize = 96 << 20;

/// A compiler's per-pass log, which may still be coming in.
pub struct Log {
    name: String,
    pub(super) format: &'static Format,
    pub(super) archive: Arc<Archive>,
    news: Option<Receiver<Result<News>>>,
    progress: Progress,
    /// Each unit with its chapters.
    pub(super) units: Vec<(Unit, Vec<u32>)>,
    /// Entry 0 stands for the input, and shows the first function.
    pub(super) entries: Vec<Entry>,
    steps: Vec<Option<u32>>,
    /// How many steps come before each chapter, as far as that is known.
    numbers: Vec<usize>,
    dumps: usize,
    notices: usize,
    warnings: Vec<String>,
    failure: Option<String>,
    text: Option<String>,
    /// The traces by unit, each with the time of its last use.
    cache: FxHashMap<u32, (Replay, u64)>,
    cached_bytes: usize,
    clock: u64,
    sweep: Option<Sweep>,
}

impl Log {
    /// Reads until the stream shows at least this many banners. If it ends first, the window holds all of it.
    pub(crate) fn detect(
        name: &str,
        mut window: Window,
        file: Option<File>,
        least: usize,
    ) -> Result<Result<Log, Window>> {
        match scan::detect(&mut window, least)? {
            Some(format) => Log::start(name, format, window, file).map(Ok),
            None => Ok(Err(window)),
        }
    }

    /// The log that the files of `-Zdump-mir` make, one after the other.
    pub(crate) fn of_mir(name: &str, window: Window) -> Result<Log> {
        Log::start(name, &RUSTC, window, None)
    }

    fn start(name: &str, format: &'static Format, window: Window, file: Option<File>) -> Result<Log> {
        let dialect = lines::for_dumps(dialects::named(format.dialect)?);
        let total = file.as_ref().and_then(|file| Some(file.metadata().ok()?.len()));
        let archive = Arc::new(Archive::new(file));
        let input = Entry { run: 0, unit: 0, pass: "input".into(), effect: Effect::Nothing, remarks: "".into() };
        Ok(Log {
            name: name.to_owned(),
            format,
            news: Some(index::start(window, format, dialect, archive.clone(), total)),
            archive,
            progress: Progress { done: 0, total },
            units: vec![(Unit { dialect, name: "".into(), title: "".into() }, Vec::new())],
            entries: vec![input],
            steps: vec![Some(0)],
            numbers: vec![0],
            dumps: 0,
            notices: 0,
            warnings: Vec::new(),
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
            Err(error) => return self.failure = Some(format!("cannot read {}: {error:#}", self.name)),
        };
        self.units.extend(news.units.into_iter().map(|unit| (unit, Vec::new())));
        for entry in news.entries {
            if matches!(entry.effect, Effect::First(_)) {
                self.forget(entry.unit);
                if self.entries[0].unit == 0 {
                    self.entries[0].unit = entry.unit;
                }
            }
            self.units[entry.unit as usize].1.push(self.entries.len() as u32);
            self.steps.push((!entry.effect.may_change()).then_some(0));
            self.entries.push(entry);
        }
        self.text = news.text;
        news.warnings.into_iter().for_each(|warning| self.warn(warning));
        (self.dumps, self.notices) = (self.dumps + news.dumps, self.notices + news.notices);
        self.progress = Progress { done: news.bytes, total: self.progress.total.map(|total| total.max(news.bytes)) };
        self.count_steps();
    }

    fn warn(&mut self, warning: String) {
        if self.warnings.len() < 3 && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn count_steps(&mut self) {
        while let Some(&Some(steps)) = self.steps.get(self.numbers.len() - 1) {
            self.numbers.push(self.numbers[self.numbers.len() - 1] + steps as usize);
        }
    }

    /// The chapters of the unit that a chapter is about.
    pub(super) fn siblings(&self, chapter: usize) -> &[u32] {
        &self.units[self.entries[chapter].unit as usize].1
    }

    fn forget(&mut self, unit: u32) -> Option<Replay> {
        let (replay, _) = self.cache.remove(&unit)?;
        self.cached_bytes -= replay.bytes();
        Some(replay)
    }

    /// Drops the traces that were used longest ago, and enough of them that this is rarely needed.
    fn make_room(&mut self) {
        if self.cached_bytes > CACHE_BYTES {
            let mut by_age: Vec<(u64, u32)> = self.cache.iter().map(|(&unit, &(_, used))| (used, unit)).collect();
            by_age.sort_unstable_by(|a, b| b.cmp(a));
            while let Some((_, unit)) = by_age.pop().filter(|_| self.cached_bytes > CACHE_BYTES * 3 / 4) {
                self.forget(unit);
            }
        }
    }

    /// Extends a unit's trace to this many chapters.
    fn replay(&mut self, unit: u32, chapters: usize) {
        let mut replay = self.forget(unit).unwrap_or_else(|| {
            let (Unit { dialect, .. }, chapters) = &self.units[unit as usize];
            let first = chapters.iter().find_map(|&chapter| match self.entries[chapter as usize].effect {
                Effect::First(text) => Some((chapter as usize, text)),
                _ => None,
            });
            let text = first.map_or(Ok(String::new()), |(_, text)| self.archive.read(text));
            let (replay, result) = Replay::new(*dialect, text);
            self.note(first.map_or(0, |(chapter, _)| chapter), result);
            replay
        });
        while replay.len() < chapters {
            let chapter = self.units[unit as usize].1[replay.len()] as usize;
            let (entry, before) = (&self.entries[chapter], replay.trace.len());
            let result = replay.extend(&entry.pass, entry.effect, &self.archive);
            self.steps[chapter] = Some((replay.trace.len() - before) as u32);
            self.note(chapter, result);
        }
        self.count_steps();
        self.make_room();
        self.cached_bytes += replay.bytes();
        self.cache.insert(unit, (replay, self.clock));
    }

    /// The stretch of a sweep that is at hand, if it holds the chapter.
    fn stretch(&self, chapter: usize) -> Option<&Stretch> {
        self.sweep.as_ref()?.current.as_ref().filter(|stretch| stretch.chapters.contains(&chapter))
    }

    fn sweep_to(&mut self, chapter: usize) {
        let sweep = self.sweep.as_mut().filter(|_| self.entries[chapter].effect.may_change());
        let Some(stretch) = sweep.and_then(|sweep| sweep.reach(chapter, &self.entries, &self.units)) else { return };
        for (chapter, section) in stretch.chapters.clone().zip(&stretch.replay.trace.journal().sections()[1..]) {
            self.steps[chapter] = Some(section.steps.len() as u32);
        }
        for (chapter, result) in stretch.chapters.clone().zip(std::mem::take(&mut stretch.results)) {
            self.note(chapter, result);
        }
        self.count_steps();
    }

    /// Tells users of a chapter that could not be read.
    fn note(&mut self, chapter: usize, result: Result<()>) {
        if let Err(error) = result {
            let entry = &mut self.entries[chapter];
            let warning = format!("dump {} is left out: {error:#}", entry.run);
            entry.remarks = format!("This dump is left out: {error:#}.").into();
            self.warn(warning);
        }
    }
}

impl Timeline for Log {
    fn chapter_count(&self) -> usize {
        self.entries.len()
    }

    fn chapter(&self, index: usize) -> Chapter<'_> {
        let Entry { run, unit, pass, remarks, .. } = &self.entries[index];
        let function = if index == 0 { "" } else { &self.units[*unit as usize].0.title };
        Chapter { run: *run as usize, pass, function, steps: self.steps[index].map(|steps| steps as usize), remarks }
    }

    fn open(&mut self, chapter: usize) -> (&mut Trace, usize) {
        if self.stretch(chapter).is_none() {
            self.sweep_to(chapter);
        }
        if self.stretch(chapter).is_some() {
            let stretch = self.sweep.as_mut().and_then(|sweep| sweep.current.as_mut()).expect("it was just seen");
            return (&mut stretch.replay.trace, chapter - stretch.chapters.start + 1);
        }
        let unit = self.entries[chapter].unit;
        let section = self.siblings(chapter).partition_point(|&sibling| sibling as usize <= chapter);
        self.clock += 1;
        if self.cache.get(&unit).is_none_or(|(replay, _)| replay.len() < section) {
            self.replay(unit, section);
        }
        let (replay, used) = self.cache.get_mut(&unit).expect("the trace was just made");
        *used = self.clock;
        (&mut replay.trace, section)
    }

    fn sibling(&self, chapter: usize, section: usize) -> usize {
        if let Some(stretch) = self.stretch(chapter) {
            return stretch.chapters.start + section.saturating_sub(1);
        }
        // A trace starts where its function is first seen.
        self.siblings(chapter).get(section.saturating_sub(1)).map_or(0, |&sibling| sibling as usize)
    }

    fn last_sibling(&self, chapter: usize) -> usize {
        self.siblings(chapter).last().map_or(0, |&sibling| sibling as usize)
    }

    fn is_inferred(&self) -> bool {
        true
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
        self.news.take().into_iter().flatten().for_each(|news| self.take_in(news));
        match &self.failure {
            Some(failure) => bail!("{failure}"),
            None => Ok(()),
        }
    }

    fn read_ahead(&mut self) {
        self.sweep = Some(Sweep::start(&self.archive));
    }

    fn warning(&self) -> Option<String> {
        let all: Vec<&str> = self.failure.iter().chain(&self.warnings).map(String::as_str).collect();
        (!all.is_empty()).then(|| all.join("; "))
    }

    fn number(&self, at: At) -> Option<usize> {
        self.numbers.get(at.chapter).map(|before| before + at.step)
    }

    fn pick_function(&mut self, part: &str) -> Result<String> {
        let units = || self.units.iter().map(|(unit, _)| unit);
        pick_function(part, units().map(|unit| &*unit.title)).map(str::to_owned).or_else(|error| {
            let name = pick_function(part, units().map(|unit| &*unit.name)).ok();
            units().find(|unit| Some(&*unit.name) == name).map(|unit| unit.title.to_string()).ok_or(error)
        })
    }

    fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    fn census(&self) -> Option<Census> {
        let names = self.units.iter().map(|(unit, _)| unit.name.to_string());
        let mut functions: Vec<String> = names.filter(|name| !name.is_empty()).collect();
        functions.sort_unstable();
        functions.dedup();
        Some(Census { dialect: self.format.dialect, dumps: self.dumps, notices: self.notices, functions })
    }

    fn zoom(&mut self, chapter: usize) -> Result<(Trace, String)> {
        self.zoom_in(chapter).context("cannot zoom in")
    }
}
