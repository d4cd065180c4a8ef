//! The index of a log: its functions, and a pass run for each pass on each of them. A thread makes it.

use super::archive::{Archive, Text};
use super::formats::Format;
use super::ledger::Ledger;
use super::scan::{Scanner, Window};
use crate::ir::Dialect;
use anyhow::{Result, anyhow};
use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

/// The pass of changes for which the log implicates none.
pub(super) const UNATTRIBUTED: &str = "(unattributed)";

/// The pass of a pass run that only shows how a function starts.
pub(super) const INPUT: &str = "input";

/// The largest log whose text is kept, so that a transcript can hold it.
const KEPT_BYTES: usize = 8 << 20;

/// A function in one IR, or what a module has outside its functions.
pub(super) struct Unit {
    pub dialect: &'static dyn Dialect,
    /// The name in the log, or nothing.
    pub name: Arc<str>,
    /// The name as users read it.
    pub title: Arc<str>,
    /// Its pass runs so far.
    pub pass_runs: Vec<u32>,
}

impl Unit {
    /// Its pass runs before this one, the latest first.
    pub fn pass_runs_before(&self, pass_run: usize) -> impl Iterator<Item = usize> {
        let earlier = &self.pass_runs[..self
            .pass_runs
            .partition_point(|&other| (other as usize) < pass_run)];
        earlier.iter().rev().map(|&other| other as usize)
    }
}

/// What a pass run does to its unit.
#[derive(Clone, Copy)]
pub(super) enum Effect {
    Nothing,
    /// The unit is first seen, so what led to this text is unknown.
    First(Text),
    Becomes(Text),
    /// One of its loops becomes this.
    Loop(Text),
    Vanishes,
}

impl Effect {
    pub fn may_change(self) -> bool {
        !matches!(self, Effect::Nothing | Effect::First(_))
    }
}

/// Most pass runs have none, or one of a few fixed sentences.
pub(super) type Remark = Cow<'static, str>;

/// A pass run, as the index knows it.
pub(super) struct Entry {
    pub run: u32,
    pub unit: u32,
    pub pass: Arc<str>,
    pub effect: Effect,
    pub remarks: Remark,
}

impl Entry {
    /// Adds a sentence to its remarks, once.
    pub fn remark(&mut self, sentence: &str) {
        if !self.remarks.contains(sentence) {
            self.remarks = format!("{sentence}\n{}", self.remarks)
                .trim_end()
                .to_owned()
                .into();
        }
    }
}

/// What the thread has found since it last spoke.
#[derive(Default)]
pub(super) struct News {
    pub units: Vec<Unit>,
    pub entries: Vec<Entry>,
    /// The names of further functions that nest in the units.
    pub nested: Vec<String>,
    pub warnings: Vec<String>,
    pub dumps: usize,
    pub notices: usize,
    pub bytes: u64,
    /// The whole text of a small log, with the last news.
    pub text: Option<String>,
}

/// Indexes the stream in the background, until it ends, an error is sent, or nobody listens.
pub(super) fn start(
    window: Window,
    format: &'static Format,
    dialect: &'static dyn Dialect,
    archive: Arc<Archive>,
) -> Receiver<Result<News>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let work = AssertUnwindSafe(|| {
            index(
                Scanner::new(window, format),
                format,
                dialect,
                archive,
                &sender,
            )
        });
        // A reader that dies must not pass for one that has reached the end.
        if let Err(error) =
            catch_unwind(work).unwrap_or_else(|_| Err(anyhow!("its reader panicked")))
        {
            sender.send(Err(error)).ok();
        }
    });
    receiver
}

fn index(
    mut scanner: Scanner,
    format: &'static Format,
    dialect: &'static dyn Dialect,
    archive: Arc<Archive>,
    sender: &Sender<Result<News>>,
) -> Result<()> {
    let is_small = archive
        .log
        .as_ref()
        .is_none_or(|log| log.length <= KEPT_BYTES as u64);
    let mut text = (is_small && format.is_told_from_content()).then(String::new);
    let mut ledger = Ledger::new(format, dialect, archive);
    loop {
        let result = scanner.drain(|section| {
            text.take_if(|text| text.len() + section.text.len() > KEPT_BYTES);
            text.iter_mut().for_each(|text| text.push_str(section.text));
            ledger.read(&section)
        });
        let is_at_end = scanner.window.is_at_end;
        let news = News {
            bytes: scanner.window.position(),
            text: text.take_if(|_| is_at_end),
            ..ledger.news()
        };
        if sender.send(Ok(news)).is_err() || result.is_err() || is_at_end {
            return result;
        }
        match scanner.window.advance() {
            // An archive that is cut short, or a file that is overwritten, still gives the dumps up to the cut.
            Err(error) if scanner.window.is_at_end => {
                ledger.warn(format!("the log ends early: {error}"))
            }
            result => result?,
        }
    }
}
