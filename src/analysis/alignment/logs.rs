//! Two compilers' logs, lined up by function and by pass, and compared dump by dump.

use super::divergence::{Divergence, Divergences, Onset, Sample};
use super::steps::{hash, line_up};
use super::walk::{Walk, top_function};
use super::{Alignment, Row, SIDES, Stop, Timelines};
use crate::diff;
use crate::ir::{Dialect, Store};
use crate::logs::Log;
use crate::timeline::{Timeline, Trace};
use anyhow::{Context, Result, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// Two logs that have been read to their ends, and what sets them apart.
pub struct Logs {
    /// What to call the two sides.
    pub names: [String; 2],
    /// The logs.
    pub logs: [Box<Log>; 2],
    /// Every pass on every function, a function at a time.
    pub rows: Vec<Row>,
    /// The functions, those that end most differently first.
    pub functions: Vec<FunctionPair>,
    /// The kinds of thing that the code refers to and the dumps do not define.
    pub unseen: BTreeSet<&'static str>,
    /// Those of them that the final code refers to.
    pub unseen_at_end: BTreeSet<&'static str>,
    /// Each IR that only one side has, with that side. It is not compared.
    pub unmatched: Vec<(usize, &'static str)>,
    /// For each side, why some of its dumps could not be compared.
    pub unread: [Option<String>; 2],
}

/// How a function ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Both sides have it, with other code.
    Different,
    /// Only this side has it.
    Only(usize),
    /// Both have the same code.
    Same,
    /// Both have deleted it.
    Deleted,
    /// One side has deleted it, and the other never has it.
    Transient,
}

/// One function on both sides, or two that the user has paired.
pub struct FunctionPair {
    /// Its name on each side. What stands outside functions has none.
    pub names: [String; 2],
    /// How it ends.
    pub ending: Ending,
    /// The last IR in which it is compared.
    pub ir: &'static str,
    /// Each side's last pass run on it there.
    pub last: [Option<usize>; 2],
    /// Each side's number of statements after that.
    pub statements: [usize; 2],
    /// The size of its machine code on each side, where a compiler has been asked.
    pub bytes: [Option<u64>; 2],
    /// The divergences whose effect is still there at the end, in order.
    pub lasting: Vec<Divergence>,
    /// Those whose effect later passes undo.
    pub undone: Vec<Divergence>,
    rows: Range<usize>,
    distance: [usize; 2],
}

impl FunctionPair {
    /// Whether its final code differs.
    pub fn ends_differently(&self) -> bool {
        matches!(self.ending, Ending::Different | Ending::Only(_))
    }

    /// Whether a review of `all` says where it diverges. One that was asked for alone has no final code to compare if
    /// both sides delete it, so its divergences are all that there is to say.
    pub fn is_explained(&self, all: &[FunctionPair]) -> bool {
        let is_alone = || {
            all.iter()
                .filter(|it| !it.names[1].is_empty())
                .nth(1)
                .is_none()
        };
        self.ends_differently()
            || (self.ending == Ending::Deleted && !self.lasting.is_empty() && is_alone())
    }

    /// The first pass after which it differs, whether or not that lasts.
    pub fn first(&self) -> Option<&Divergence> {
        let firsts = self.lasting.first().into_iter().chain(self.undone.first());
        firsts.min_by_key(|divergence| divergence.rows.start)
    }

    /// The lasting divergences that are worth a reader's time, in order: the one at which the sides
    /// stop being the same, and the largest. The first dumps are no such place.
    pub fn notable(&self) -> Vec<&Divergence> {
        const MOST: usize = 4;
        let mut notable = Vec::from_iter(self.lasting.iter().filter(|it| it.onset != Onset::Start));
        let largest = notable.iter().map(|it| it.growth).max().unwrap_or(0);
        notable.retain(|it| it.onset == Onset::First && !it.is_slight || it.growth * 10 >= largest);
        notable.sort_by_key(|it| (it.onset != Onset::First, Reverse(it.growth)));
        notable.truncate(MOST);
        notable.sort_by_key(|it| it.rows.start);
        notable
    }

    /// The divergence that adds most to the difference.
    pub fn largest(&self) -> Option<&Divergence> {
        self.notable()
            .into_iter()
            .min_by_key(|it| Reverse(it.growth))
    }
}

/// A function's pass runs in one IR, on both sides.
#[derive(Default)]
struct Phase {
    ir: &'static str,
    pass_runs: [Vec<usize>; 2],
}

/// A function's name, and its pass runs in each IR, in order.
type History = (String, Vec<Phase>);

impl Logs {
    /// Compares all functions by name, or just the old side's `only[0]` with the new side's `only[1]`.
    pub fn compare(
        names: [String; 2],
        logs: [Box<Log>; 2],
        only: Option<[String; 2]>,
        are_whole_compiles: bool,
        cancelled: &AtomicBool,
    ) -> Result<Logs> {
        let (functions, irs) = group(&logs, only.as_ref());
        let is_shared = |ir: &str| irs.iter().all(|irs| irs.is_empty() || irs.contains(ir));
        let list = |side: usize| Vec::from_iter(irs[side].iter().copied()).join(" and ");
        ensure!(
            irs[0].is_empty() || irs[0].iter().any(|ir| is_shared(ir)),
            "{} is a log of {}, but {} is one of {}",
            names[0],
            list(0),
            names[1],
            list(1)
        );
        let all = (0..2).flat_map(|side| irs[side].iter().map(move |&ir| (side, ir)));
        let mut this = Logs {
            names,
            logs,
            rows: Vec::new(),
            functions: Vec::new(),
            unseen: BTreeSet::new(),
            unseen_at_end: BTreeSet::new(),
            unmatched: all.filter(|(_, ir)| !is_shared(ir)).collect(),
            unread: [None, None],
        };
        // Not every deletion is dumped. A function that a compile leaves in an IR from which others
        // go on has been deleted all the same.
        let mut interim_irs = FxHashSet::default();
        if are_whole_compiles {
            let named = functions.iter().filter(|(name, _)| !name.is_empty());
            let changes = named.flat_map(|(_, phases)| phases.windows(2));
            interim_irs.extend(
                changes
                    .filter(|it| it[0].ir != it[1].ir && is_shared(it[1].ir))
                    .map(|it| it[0].ir),
            );
        }
        for (name, mut phases) in functions {
            ensure!(!cancelled.load(Ordering::Relaxed), "cancelled");
            phases.retain(|phase| is_shared(phase.ir));
            let names = only.clone().unwrap_or_else(|| [name.clone(), name]);
            this.add_function(names, &phases, &interim_irs);
        }
        this.functions.sort_by_key(|function| {
            let [old, new] = function.statements;
            let is_outside = function.names[1].is_empty();
            let rank = (
                !function.ends_differently(),
                function.first().is_none(),
                is_outside,
            );
            (rank, Reverse((old.abs_diff(new), function.distance)))
        });
        Ok(this)
    }

    /// Whether any function differs after any pass.
    pub fn differs(&self) -> bool {
        self.functions.iter().any(|it| it.first().is_some())
    }

    /// Each side's pass run at the notable divergences of the first so many functions that are explained.
    pub fn diverging_pass_runs(&mut self, functions: usize) -> Vec<[Option<usize>; 2]> {
        let mut timelines = self.logs.each_mut().map(|log| &mut **log as _);
        let divergences = self
            .functions
            .iter()
            .take(functions)
            .filter(|it| it.is_explained(&self.functions) && !it.names[1].is_empty())
            .flat_map(FunctionPair::notable)
            .filter(|it| it.before.is_some());
        divergences
            .map(|it| self.rows[it.suspects(&self.rows, &mut timelines)[0]].pass_runs)
            .collect()
    }

    /// Both logs, for the questions that any timeline answers.
    pub fn timelines(&mut self) -> (&[Row], Timelines<'_>) {
        (&self.rows, self.logs.each_mut().map(|log| &mut **log as _))
    }

    /// The final code of a function on both sides, read alike.
    pub fn results(
        &self,
        function: &FunctionPair,
    ) -> Result<Option<(&'static dyn Dialect, [Store; 2])>> {
        let dump = |side: usize| {
            function.last[side]
                .map(|it| self.logs[side].whole_dump(it))
                .transpose()
        };
        let (Some(Some(old)), Some(Some(new))) = (dump(0)?, dump(1)?) else {
            return Ok(None);
        };
        let is_defined = old.has_definitions() && new.has_definitions();
        Ok(Some((
            old.dialect,
            [old.parse(is_defined)?, new.parse(is_defined)?],
        )))
    }

    /// The two timelines with their passes lined up, a function at a time.
    pub fn side_by_side(self) -> ([Box<dyn Timeline>; 2], Alignment) {
        let name = |side: usize| match &self.functions[0].names {
            names if names[0] != names[1] => format!("{} in {}", names[side], self.names[side]),
            _ => self.names[side].clone(),
        };
        let mut alignment = Alignment {
            differs: self.differs(),
            shares_nodes: false,
            names: [0, 1].map(name),
            rows: Vec::new(),
            pairs: FxHashMap::default(),
            stops: Vec::new(),
            opening: 0,
        };
        for function in &self.functions {
            let mut stops = function.notable();
            if alignment.stops.is_empty() {
                let is_largest = |it: &&Divergence| {
                    function
                        .largest()
                        .is_some_and(|largest| largest.rows == it.rows)
                };
                alignment.opening = stops.iter().position(is_largest).unwrap_or(0);
            }
            if stops.is_empty() {
                stops.extend(function.lasting.first().or(function.first()));
            }
            let moved = |row: usize| row - function.rows.start + alignment.rows.len();
            let stops = stops.into_iter().map(|divergence| {
                let rows = moved(divergence.rows.start)..moved(divergence.rows.end);
                Stop::Passes(Divergence {
                    rows,
                    ..divergence.clone()
                })
            });
            alignment.stops.extend(stops);
            alignment.rows.extend(&self.rows[function.rows.clone()]);
        }
        (self.logs.map(|log| log as _), alignment)
    }

    fn add_function(
        &mut self,
        names: [String; 2],
        phases: &[Phase],
        interim_irs: &FxHashSet<&str>,
    ) {
        let first_row = self.rows.len();
        let mut nearest = [0, 1].map(|side| {
            phases
                .iter()
                .find_map(|it| it.pass_runs[side].first().copied())
        });
        let (mut samples, mut last, mut exists) = (Vec::new(), [None; 2], [false; 2]);
        let (mut ir, mut unseen) = ("", Vec::new());
        for phase in phases {
            let start = self.rows.len();
            let passes = [0, 1].map(|side| {
                let pass = |&pass_run: &usize| {
                    hash(self.logs[side].pass_run(pass_run).pass.to_lowercase())
                };
                Vec::from_iter(phase.pass_runs[side].iter().map(pass))
            });
            for row in line_up([&passes[0], &passes[1]]) {
                let pass_runs = [0, 1].map(|side| Some(phase.pass_runs[side][row[side]?]));
                nearest = [0, 1].map(|side| pass_runs[side].or(nearest[side]));
                self.rows.push(Row { pass_runs, nearest });
            }
            let is_one_sided = phase.pass_runs.iter().any(Vec::is_empty);
            let mut walk = Walk::new(
                phase.pass_runs.each_ref().map(Vec::is_empty),
                names[0] != names[1],
            );
            // A side that has deleted the function has no later IR of it, which is nothing new.
            let is_known = is_one_sided && samples.last().is_some_and(|it: &Sample| !it.is_same);
            for row in start..self.rows.len() {
                let is_last = row + 1 == self.rows.len();
                walk.advance(&mut self.logs, row, self.rows[row], is_last);
            }
            for (side, error) in walk.errors.drain(..) {
                let name = &names[side];
                self.unread[side]
                    .get_or_insert_with(|| format!("a dump of {name} cannot be read: {error:#}"));
            }
            if let Some(sample) = walk.samples.last() {
                last = phase.pass_runs.each_ref().map(|it| it.last().copied());
                exists = walk.exists();
                if is_known {
                    samples.push(Sample {
                        starts_ir: true,
                        ..sample.clone()
                    });
                } else {
                    samples.append(&mut walk.samples);
                }
                (ir, unseen) = (phase.ir, Vec::from_iter(walk.unseen()));
                self.unseen.extend(&unseen);
            }
        }
        let Some(end) = samples.last() else {
            return self.rows.truncate(first_row);
        };
        let is_erased = exists == [false; 2];
        if interim_irs.contains(ir) && !names[1].is_empty() {
            exists = [false; 2];
        } else {
            self.unseen_at_end.extend(unseen);
        }
        // Deleting a function on both sides does not undo the differences that it had.
        let compared = samples.len() - usize::from(is_erased && end.is_same);
        let Divergences { lasting, undone } = Divergences::of(&samples[..compared]);
        self.functions.push(FunctionPair {
            names,
            ending: match exists {
                [false, false] if nearest.contains(&None) => Ending::Transient,
                [false, false] => Ending::Deleted,
                [true, true] if end.is_same => Ending::Same,
                [true, true] => Ending::Different,
                [_, is_new] => Ending::Only(usize::from(is_new)),
            },
            ir,
            last,
            statements: end.statements,
            bytes: [None; 2],
            lasting,
            undone,
            rows: first_row..self.rows.len(),
            distance: end.distance,
        });
    }

    /// A sentence for each IR that is not compared.
    pub fn unmatched_irs(&self) -> impl Iterator<Item = String> {
        let sentence = |&(side, ir): &(usize, &str)| {
            format!(
                "Only the {} side has dumps of {ir}, so those are not compared.",
                SIDES[side]
            )
        };
        self.unmatched.iter().map(sentence)
    }

    /// The edits from a function's old final code to its new, if both sides have it.
    pub fn final_edits(&self, function: &FunctionPair) -> Result<Option<Trace>> {
        let Some((dialect, [old, new])) = self.results(function)? else {
            return Ok(None);
        };
        let tops = top_function(dialect, &old).zip(top_function(dialect, &new));
        let edits = match tops {
            // The matcher pairs functions by name.
            Some((before, after)) if function.names[0] != function.names[1] => {
                diff::diff_within(dialect, [&old, &new], &old, &[[before, after]])
            }
            _ => diff::diff(dialect, old, &new),
        };
        Ok(Some(edits.context("cannot compare the final code")?))
    }
}

/// The history of each function by its name, in order of appearance, and the IRs that each side has.
fn group(
    logs: &[Box<Log>; 2],
    only: Option<&[String; 2]>,
) -> (Vec<History>, [BTreeSet<&'static str>; 2]) {
    let mut functions: Vec<History> = Vec::new();
    let mut irs = [BTreeSet::new(), BTreeSet::new()];
    let mut by_name = FxHashMap::default();
    for (side, log) in logs.iter().enumerate() {
        // A trace holds one function in one IR, and is known by its last pass run.
        let mut by_trace = FxHashMap::default();
        let mut taken = FxHashSet::default();
        for pass_run in 1..log.pass_run_count() {
            let name = log.pass_run(pass_run).function;
            if only.is_some_and(|only| only[side] != name) {
                continue;
            }
            let (function, phase) =
                *by_trace
                    .entry(log.last_of_trace(pass_run))
                    .or_insert_with(|| {
                        let name = only.map_or(name, |only| &only[1]);
                        let function = *by_name.entry(name).or_insert_with(|| {
                            functions.push((name.to_owned(), Vec::new()));
                            functions.len() - 1
                        });
                        let ir = log.identity(pass_run).dialect;
                        let phases = &mut functions[function].1;
                        if !name.is_empty() {
                            irs[side].insert(ir);
                        }
                        let is_free = |&phase: &usize| {
                            phases[phase].ir == ir && !taken.contains(&(function, phase))
                        };
                        let phase = (0..phases.len()).find(is_free).unwrap_or_else(|| {
                            phases.push(Phase {
                                ir,
                                ..Phase::default()
                            });
                            phases.len() - 1
                        });
                        taken.insert((function, phase));
                        (function, phase)
                    });
            functions[function].1[phase].pass_runs[side].push(pass_run);
        }
    }
    (functions, irs)
}
