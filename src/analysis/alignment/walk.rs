//! Comparing two logs' dumps of one function in one IR, a pass at a time.

use super::Row;
use super::distance::StatementHashes;
use super::divergence::Sample;
use super::steps::hash;
use crate::diff::fingerprint;
use crate::ir::{Build, Builder, Dialect, NodeId, Shape, Store};
use crate::logs::{Log, WholeDump};
use crate::timeline::Timeline;
use anyhow::{Error, Result};

/// What is known of one side so far.
#[derive(Default)]
struct Side {
    /// Its last whole dump. There is none until the function is first dumped.
    dump: Option<WholeDump>,
    /// That dump, once it has been read.
    reading: Option<Reading>,
    /// The pass runs since then that have dumped only a loop.
    loops: Vec<usize>,
    /// Whether the log never has the function in this IR.
    is_absent: bool,
}

#[derive(Default)]
struct Reading {
    has_definitions: bool,
    /// A hash of what the code means, or none if there is no code.
    meaning: Option<u64>,
    inventory: StatementHashes,
    unseen: Vec<&'static str>,
}

pub(super) struct Walk {
    pub samples: Vec<Sample>,
    /// The dumps that could not be read, each with its side.
    pub errors: Vec<(usize, Error)>,
    sides: [Side; 2],
    /// Whether the sides are two functions, whose names are then no difference.
    ignores_names: bool,
    /// The first row since the last sample in which either side changed.
    changed_at: Option<usize>,
    /// Whether the last dumps that had definitions differed. A later dump without them cannot undo that.
    definitions_differ: bool,
}

impl Walk {
    pub fn new(is_absent: [bool; 2], ignores_names: bool) -> Walk {
        Walk {
            samples: Vec::new(),
            errors: Vec::new(),
            sides: is_absent.map(|is_absent| Side {
                is_absent,
                ..Side::default()
            }),
            ignores_names,
            changed_at: None,
            definitions_differ: false,
        }
    }

    /// Takes in a row, and samples the two sides if both are then known in whole.
    pub fn advance(&mut self, logs: &mut [Box<Log>; 2], index: usize, row: Row, is_last: bool) {
        for (side, log) in logs.iter().enumerate() {
            let Some(pass_run) = row.pass_runs[side] else {
                continue;
            };
            match self.sides[side].advance(log, pass_run) {
                Ok(true) => self.changed_at = self.changed_at.or(Some(index)),
                Ok(false) => {}
                Err(error) => self.errors.push((side, error)),
            }
        }
        // A log that dumps only changes may come to a function later than the other.
        let is_whole = |side: &Side| side.is_absent || side.dump.is_some() && side.loops.is_empty();
        if (is_last || self.sides.iter().all(is_whole))
            && let Some(start) = self.changed_at.take()
        {
            let mut sample = self.sample(start, index);
            // Loops that no whole dump follows are all that there is to compare.
            let [old, new] =
                [0, 1].map(|side| loop_meanings(&mut logs[side], &self.sides[side].loops));
            sample.is_same &= old == new;
            self.samples.push(sample);
        }
    }

    /// Whether each side has the function now.
    pub fn exists(&self) -> [bool; 2] {
        let exists = |side: &Side| {
            !side.loops.is_empty() || side.dump.as_ref().is_some_and(|it| !it.is_empty())
        };
        self.sides.each_ref().map(exists)
    }

    /// The kinds of thing that the last dumps refer to and do not define.
    pub fn unseen(&self) -> impl Iterator<Item = &'static str> {
        let readings = self.sides.iter().flat_map(|side| &side.reading);
        readings.flat_map(|reading| reading.unseen.iter().copied())
    }

    fn sample(&mut self, start: usize, row: usize) -> Sample {
        let has_definitions =
            |side: &Side| side.dump.as_ref().is_some_and(WholeDump::has_definitions);
        let is_defined = self.sides.iter().all(has_definitions);
        // Most dumps of two logs are the same to the byte, and one reading then serves both.
        let is_identical = self.sides[0].dump == self.sides[1].dump;
        for side in usize::from(is_identical)..2 {
            if let Err(error) = self.sides[side].read(is_defined, self.ignores_names) {
                self.errors.push((side, error));
            }
        }
        let nothing = Reading::default();
        let [old, new] = [usize::from(is_identical), 1]
            .map(|side| self.sides[side].reading.as_ref().unwrap_or(&nothing));
        let is_same = old.meaning == new.meaning;
        if is_defined || old.meaning.is_none() || new.meaning.is_none() {
            self.definitions_differ = is_defined && !is_same && self.differs_only_by_definitions();
        }
        Sample {
            rows: start..row + 1,
            starts_ir: self.samples.is_empty(),
            is_same: is_same && !self.definitions_differ,
            distance: old.inventory.distance(&new.inventory),
            statements: [old.inventory.len(), new.inventory.len()],
        }
    }

    fn differs_only_by_definitions(&self) -> bool {
        let meaning = |side: &Side| {
            let dump = side.dump.as_ref()?;
            Some(meaning(
                dump.dialect,
                dump.parse(false).ok()?,
                self.ignores_names,
            ))
        };
        meaning(&self.sides[0]) == meaning(&self.sides[1])
    }
}

impl Side {
    /// Takes in a pass run, and says whether it may have changed the function.
    fn advance(&mut self, log: &Log, pass_run: usize) -> Result<bool> {
        let Some(dump) = log.whole_dump(pass_run)? else {
            let may_change = log.pass_run(pass_run).steps != Some(0);
            self.loops.extend(may_change.then_some(pass_run));
            return Ok(may_change);
        };
        let is_new = match &self.dump {
            Some(last) => *last != dump,
            None => !dump.is_empty(),
        };
        if is_new {
            (self.dump, self.reading) = (Some(dump), None);
        }
        Ok(!std::mem::take(&mut self.loops).is_empty() || is_new)
    }

    fn read(&mut self, has_definitions: bool, ignores_name: bool) -> Result<()> {
        let is_read = self
            .reading
            .as_ref()
            .is_some_and(|it| it.has_definitions == has_definitions);
        let Some(dump) = self.dump.as_ref().filter(|dump| !dump.is_empty()) else {
            return Ok(());
        };
        if !is_read {
            self.reading = None;
            let (dialect, ir) = (dump.dialect, dump.parse(has_definitions)?);
            self.reading = Some(Reading {
                has_definitions,
                inventory: StatementHashes::of(dialect, &ir),
                unseen: dialect.unseen(&ir, ir.root()),
                meaning: Some(meaning(dialect, ir, ignores_name)),
            });
        }
        Ok(())
    }
}

/// A hash of what a dump means, with its function's own name or without.
fn meaning(dialect: &dyn Dialect, mut ir: Store, ignores_name: bool) -> u64 {
    if ignores_name && let Some(function) = top_function(dialect, &ir) {
        ir = renamed(ir, function, "");
    }
    fingerprint(dialect, &ir, ir.root())
}

/// A program in which the definition of one function gives it another name.
pub(super) fn renamed(ir: Store, function: NodeId, new_name: &str) -> Store {
    let name = ir.str(ir.text(function)).to_owned();
    // Its name is then a binder, which is no difference anyway.
    if name.is_empty() {
        return ir;
    }
    let holders = [Some(function), ir.first(function), ir.last(function)];
    let mut ir = Builder::from(ir);
    let text = ir.intern(new_name);
    ir.set_text(function, text);
    // The function's first and last lines may spell its name too.
    for node in holders.into_iter().flatten() {
        let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
        let extra = ir.str(ir.extra(node));
        let is_word = |&(at, _): &(usize, &str)| {
            extra[..at].chars().next_back().is_none_or(is_boundary)
                && extra[at + name.len()..]
                    .chars()
                    .next()
                    .is_none_or(is_boundary)
        };
        if let Some((at, _)) = extra.match_indices(&name).find(is_word) {
            let rest = [&extra[..at], new_name, &extra[at + name.len()..]].concat();
            let rest = ir.intern(&rest);
            ir.set_extra(node, rest);
        }
    }
    ir.finish()
}

/// A hash of the loops that these pass runs leave, in order, for those that change one.
fn loop_meanings(log: &mut Log, pass_runs: &[usize]) -> u64 {
    let timeline: &mut dyn Timeline = log;
    let mut meanings = Vec::new();
    for &pass_run in pass_runs {
        let end = timeline.end_of(pass_run);
        let (dialect, ir) = timeline.program_at(end);
        meanings.push(fingerprint(dialect, ir, ir.root()));
    }
    meanings.dedup();
    hash(meanings)
}

pub(super) fn top_function(dialect: &dyn Dialect, ir: &Store) -> Option<NodeId> {
    ir.children(ir.root())
        .find(|&node| dialect.shape(ir, node) == Shape::Function)
}
