//! The index of a log: its functions, and a pass run for each pass on each of them.

use super::archive::Text;
use super::{Attempt, Remark, Rewrite};
use crate::ir::Dialect;
pub(super) use crate::ir::INPUT;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The pass of changes for which the log implicates none.
pub(crate) const UNATTRIBUTED: &str = "(unattributed)";

/// A function in one IR, or what a module has outside its functions.
pub(super) struct Unit {
    pub dialect: &'static dyn Dialect,
    /// The name in the log, or nothing.
    pub name: Arc<str>,
    /// The name as users read it.
    pub title: Arc<str>,
    /// The number of its compilation.
    pub compilation: usize,
    /// Its pass runs so far.
    pub pass_runs: Vec<u32>,
}

impl Unit {
    /// Its pass runs before this one, the latest first.
    pub fn pass_runs_before(&self, pass_run: usize) -> impl Iterator<Item = usize> {
        let count = self
            .pass_runs
            .partition_point(|&other| (other as usize) < pass_run);
        self.pass_runs[..count]
            .iter()
            .rev()
            .map(|&other| other as usize)
    }
}

/// A whole dump of a unit. `T` is how its texts are held.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Snapshot<T = Text> {
    pub code: T,
    /// What its references stand for, if the dump says so apart from the code.
    pub definitions: Option<T>,
}

impl<T> Snapshot<T> {
    pub fn try_map<U, E>(self, mut map: impl FnMut(T) -> Result<U, E>) -> Result<Snapshot<U>, E> {
        Ok(Snapshot {
            code: map(self.code)?,
            definitions: self.definitions.map(map).transpose()?,
        })
    }
}

/// What a pass run does to its unit.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Effect<T = Text> {
    Nothing,
    /// The unit is first seen, so what led to this text is unknown.
    First(Snapshot<T>),
    /// The code is the same, but this dump has definitions and the last one had none, or the reverse.
    Restated(Snapshot<T>),
    Becomes(Snapshot<T>),
    /// One of its loops becomes this.
    Loop(T),
    Vanishes,
}

impl<T: Copy> Effect<T> {
    pub fn may_change(self) -> bool {
        matches!(
            self,
            Effect::Becomes(_) | Effect::Loop(_) | Effect::Vanishes
        )
    }

    /// The whole unit afterwards, if the pass run shows it.
    pub fn snapshot(self) -> Option<Snapshot<T>> {
        match self {
            Effect::First(dump) | Effect::Restated(dump) | Effect::Becomes(dump) => Some(dump),
            Effect::Nothing | Effect::Loop(_) | Effect::Vanishes => None,
        }
    }

    pub fn try_map<U, E>(self, mut map: impl FnMut(T) -> Result<U, E>) -> Result<Effect<U>, E> {
        Ok(match self {
            Effect::Nothing => Effect::Nothing,
            Effect::First(dump) => Effect::First(dump.try_map(map)?),
            Effect::Restated(dump) => Effect::Restated(dump.try_map(map)?),
            Effect::Becomes(dump) => Effect::Becomes(dump.try_map(map)?),
            Effect::Loop(text) => Effect::Loop(map(text)?),
            Effect::Vanishes => Effect::Vanishes,
        })
    }
}

/// A pass run, as the index knows it.
#[derive(Clone)]
pub(super) struct IndexedRun {
    /// The position of its banner, from 1.
    pub banner: u32,
    pub unit: u32,
    pub pass: Arc<str>,
    pub effect: Effect,
    /// What the compiler printed meanwhile, and what irstep has to add.
    pub output: String,
    /// The first of the pass's single rewrites, or all of them.
    pub rewrites: Vec<Rewrite>,
    /// The pattern that converted each operation, for a pass that has no single rewrites.
    pub patterns: Vec<Attempt>,
    pub remarks: Vec<Remark>,
}

impl IndexedRun {
    pub fn new(banner: u32, unit: usize, pass: Arc<str>, effect: Effect) -> IndexedRun {
        IndexedRun {
            banner,
            unit: unit as u32,
            pass,
            effect,
            output: String::new(),
            rewrites: Vec::new(),
            patterns: Vec::new(),
            remarks: Vec::new(),
        }
    }

    pub fn may_have_steps(&self) -> bool {
        self.effect.may_change() || !self.rewrites.is_empty()
    }

    pub fn may_have_declined(&self) -> bool {
        self.remarks.iter().any(|remark| !remark.is_passed)
            || self
                .rewrites
                .iter()
                .any(|rewrite| !rewrite.declined.is_empty())
    }

    /// Puts a sentence above its output, once.
    pub fn add_note(&mut self, sentence: &str) {
        if !self.output.contains(sentence) {
            self.output = format!("{sentence}\n{}", self.output).trim_end().to_owned();
        }
    }
}

/// A dump that cannot be read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct LeftOut {
    pub banner: u32,
    /// The title of its function, if that is known.
    pub function: String,
    pub why: String,
}

/// What the indexer has found since its last update.
#[derive(Default)]
pub(super) struct IndexUpdate {
    pub units: Vec<Unit>,
    pub runs: Vec<IndexedRun>,
    /// The names of further functions that nest in the units.
    pub nested: Vec<String>,
    pub compilations: Vec<String>,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<String>,
    /// The headline of the compiler's crash.
    pub crash: Option<String>,
    pub left_out: Vec<LeftOut>,
    /// Whether a part of the log is missing, as when reading failed before the end.
    pub is_cut: bool,
    pub dumps: usize,
    /// How many banners have no dump.
    pub undumped: usize,
    /// How much has been read in all.
    pub bytes: u64,
}
