//! What each pass did, in numbers.

use super::pass_ranges;
use crate::ir::{Dialect, Event, NodeId, NodeMap, NodeSet, Search, Shape, Store};
use crate::timeline::{Timeline, Trace};
use itertools::Itertools;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::iter::Sum;
use std::time::Duration;

/// Numbers by what they count, in the plural.
pub type Counts = Vec<(&'static str, u64)>;

/// How much code there is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// The nodes of its tree.
    pub nodes: usize,
    /// Its bindings or instructions.
    pub statements: usize,
    /// The hits of each of its dialect's searches that are counted.
    pub measures: Counts,
}

impl Size {
    /// The size of a function, or of the program if `top` is the root.
    pub fn of(dialect: &dyn Dialect, ir: &Store, top: NodeId) -> Size {
        Size::of_parts(dialect, ir, top, &NodeSet::default())
            .remove(&top)
            .unwrap_or_default()
    }

    /// The sizes of `top` and of some nodes below it, which may nest, in one walk.
    pub fn of_parts(
        dialect: &dyn Dialect,
        ir: &Store,
        top: NodeId,
        parts: &NodeSet,
    ) -> NodeMap<Size> {
        let searches: Vec<&Search> = dialect
            .searches()
            .iter()
            .filter(|it| it.is_counted)
            .collect();
        let empty = Size {
            measures: searches.iter().map(|search| (search.name, 0)).collect(),
            ..Size::default()
        };
        let (mut sizes, mut around, mut size) = (NodeMap::default(), Vec::new(), empty.clone());
        for event in Event::all(ir, top) {
            let is_part = |node| node == top || parts.contains(&node);
            match event {
                Event::Open(node) => {
                    if is_part(node) {
                        around.push(std::mem::replace(&mut size, empty.clone()));
                    }
                    size.nodes += 1;
                    size.statements += usize::from(dialect.shape(ir, node) == Shape::Statement);
                    for (search, (_, hits)) in searches.iter().zip(&mut size.measures) {
                        *hits += u64::from((search.is_hit)(ir, node));
                    }
                }
                Event::Close(node) if is_part(node) => {
                    let outer = around.pop().iter().chain([&size]).sum();
                    sizes.insert(node, std::mem::replace(&mut size, outer));
                }
                Event::Gap(_) | Event::Close(_) => {}
            }
        }
        sizes
    }
}

impl<'a> Sum<&'a Size> for Size {
    fn sum<I: Iterator<Item = &'a Size>>(sizes: I) -> Size {
        sizes.fold(Size::default(), |sum, size| Size {
            nodes: sum.nodes + size.nodes,
            statements: sum.statements + size.statements,
            measures: total([&sum.measures, &size.measures]),
        })
    }
}

/// One pass's run, or the input.
#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The pass with its options, or `input`.
    pub pass: String,
    /// How often each rule applied, the most frequent first.
    pub rules: Counts,
    /// How often a rewrite was declined for each reason, the most frequent first.
    pub declined: Counts,
    /// The code afterwards.
    pub size: Size,
    /// How long the pass took on the whole program, recording included.
    pub time: Duration,
}

/// The profile of the input and of each pass, indexed by run, for the program or one function. It moves the trace.
pub fn profile(trace: &mut Trace, function: Option<NodeId>) -> Vec<Profile> {
    let dialect = trace.dialect();
    let top = function.unwrap_or(trace.ir().root());
    let mut profiles = Vec::new();
    // The trace mostly stands at its end, so going backwards is the short way.
    for (run, end) in pass_ends(trace).into_iter().enumerate().rev() {
        let ir = trace.seek(end);
        let size = if ir.is_live(top) {
            Size::of(dialect, ir, top)
        } else {
            Size::default()
        };
        let journal = trace.journal();
        let sections = journal
            .sections()
            .iter()
            .filter(|section| section.run == run);
        let sections =
            sections.filter(|section| function.is_none_or(|function| section.function == function));
        let steps = sections
            .clone()
            .flat_map(|section| &journal.steps()[section.steps.clone()]);
        let declined = sections.flat_map(|section| &journal.declined()[section.declined.clone()]);
        let pass = run.checked_sub(1).map(|index| &trace.runs()[index]);
        profiles.push(Profile {
            pass: pass.map_or(crate::ir::INPUT.into(), |pass| pass.planned.to_string()),
            rules: frequencies(steps.filter_map(|step| Some(journal.rule(step)?.name))),
            declined: frequencies(declined.map(|declined| declined.rule.name)),
            size,
            time: pass.map(|pass| pass.time).unwrap_or_default(),
        });
    }
    profiles.reverse();
    profiles
}

/// All runs of a log's pass.
#[derive(Default, Serialize)]
pub struct Tally {
    /// The pass.
    pub pass: String,
    /// How often it ran.
    pub runs: u64,
    /// On how many functions the text then differs.
    pub changed: u64,
}

/// What each pass of a log did to all functions or to one, the busiest first. This infers no steps.
pub fn tally_passes(timeline: &dyn Timeline, function: Option<&str>) -> Vec<Tally> {
    let mut tallies: BTreeMap<&str, (usize, Tally)> = BTreeMap::new();
    let pass_runs = (0..timeline.pass_run_count()).map(|pass_run| timeline.pass_run(pass_run));
    for pass_run in pass_runs.filter(|pass_run| !pass_run.is_input()) {
        if function.is_none_or(|function| function == pass_run.function) {
            let (latest_run, tally) = tallies.entry(pass_run.pass).or_default();
            tally.runs += u64::from(std::mem::replace(latest_run, pass_run.run) != pass_run.run);
            tally.changed += u64::from(pass_run.steps != Some(0));
        }
    }
    let named = |(pass, (_, tally)): (&str, (usize, Tally))| Tally {
        pass: pass.to_owned(),
        ..tally
    };
    let mut tallies: Vec<Tally> = tallies.into_iter().map(named).collect();
    tallies.sort_by_key(|tally| Reverse(tally.changed));
    tallies
}

/// Step 0, then the last step of each of irstep's own passes.
fn pass_ends(trace: &Trace) -> Vec<usize> {
    let ends = pass_ranges(trace).into_iter().map(|pass| pass.end);
    std::iter::once(0).chain(ends).collect()
}

/// How often each name comes, the most frequent first.
pub fn frequencies<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, u64)> {
    let tally = names.counts().into_iter();
    let mut counts = Vec::from_iter(tally.map(|(name, number)| (name, number as u64)));
    counts.sort_unstable_by_key(|&(name, number)| (Reverse(number), name));
    counts
}

/// Adds up numbers by what they count.
pub fn total<'a>(runs: impl IntoIterator<Item = &'a Counts>) -> Counts {
    let mut total = Counts::new();
    for &(name, number) in runs.into_iter().flatten() {
        match total.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += number,
            None => total.push((name, number)),
        }
    }
    total
}
