//! Conditions on steps, which serve as breakpoints and as filters.

use super::{Pattern, history};
use crate::ir::{NodeId, Shape};
use crate::timeline::{At, Timeline, Trace};
use crate::words::unknown;
use anyhow::{Result, bail, ensure};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// The words with which a condition starts.
const CONDITION_WORDS: [&str; 8] = ["rule", "pass", "function", "name", "selection", "failure", "appears", "vanishes"];
/// A search is run after every step if that means reading no more nodes than this. Otherwise steps are bisected.
const EXHAUSTIVE: usize = 200_000;
/// The most definitions of one name whose histories are followed.
const NAMESAKES: usize = 50;

/// Something that a step may meet.
pub struct Condition {
    /// How it is written.
    pub text: String,
    test: Test,
}

enum Test {
    Rule(String),
    Pass(String),
    Function(String),
    /// These steps, in order.
    Places(Vec<At>),
    /// The step adds a match, or takes one away.
    Matches {
        pattern: Pattern,
        rise: bool,
    },
}

impl Condition {
    /// A condition that these steps meet.
    pub fn at(text: &str, mut places: Vec<At>) -> Condition {
        places.sort_unstable();
        places.dedup();
        Condition { text: text.to_owned(), test: Test::Places(places) }
    }

    /// The steps in the histories of nodes, each with a step at which it is live in the trace that holds `chapter`.
    pub fn touching(text: &str, timeline: &mut dyn Timeline, chapter: usize, nodes: &[(usize, NodeId)]) -> Condition {
        let last = timeline.last_sibling(chapter);
        let trace = timeline.open(last).0;
        let mut steps: Vec<usize> = nodes
            .iter()
            .flat_map(|&(step, node)| history(trace, step, node).moments)
            .map(|moment| moment.step)
            .collect();
        let is_about = |&step: &usize| nodes.iter().any(|&(_, node)| trace.journal().steps()[step - 1].subject == node);
        steps.extend((1..=trace.len()).filter(is_about));
        Condition::at(text, steps.into_iter().map(|step| timeline.place(last, step)).collect())
    }

    /// Reads `rule R`, `pass P`, `function F`, `name N`, `appears S` or `vanishes S`. The first word may be left out
    /// before a rule, a pass or a function. A name is looked up in the program of `chapter`.
    pub fn parse(text: &str, timeline: &mut dyn Timeline, chapter: usize) -> Result<Condition> {
        let (word, rest) = text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim()));
        let (word, name) = if CONDITION_WORDS.contains(&word) { (word, rest) } else { ("", text) };
        ensure!(!name.is_empty(), "say which {word}");
        let is_inferred = timeline.is_inferred();
        let trace = timeline.open(chapter).0;
        let dialect = trace.dialect();
        let own_rules = trace.runs().iter().flat_map(|run| run.planned.pass.rules).map(|rule| rule.name);
        let rules: Vec<&str> = if is_inferred {
            crate::compare::RULES.iter().map(|rule| rule.name).collect()
        } else {
            own_rules.collect()
        };
        let passes = || (0..timeline.chapter_count()).map(|chapter| timeline.chapter(chapter).pass);
        let is_pass = || passes().any(|pass| is_pass_called(pass, name, is_inferred));
        let (word, test) = match word {
            "rule" | "" if rules.contains(&name) => ("rule", Test::Rule(name.to_owned())),
            "rule" => bail!(unknown("rule of these passes", name, rules)),
            "pass" | "" if is_pass() => ("pass", Test::Pass(name.to_owned())),
            "pass" => bail!(unknown("pass here", name, passes())),
            "function" => ("function", Test::Function(timeline.pick_function(name)?)),
            "name" => {
                let trace = timeline.open(timeline.last_sibling(chapter)).0;
                let nodes = namesakes(trace, name);
                ensure!(!nodes.is_empty(), "nothing here is called `{name}`");
                return Ok(Condition::touching(text, timeline, chapter, &nodes));
            }
            "appears" | "vanishes" => {
                let quoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
                let pattern = match quoted {
                    None if dialect.grammar().is_some() => Pattern::structural(dialect, name)?,
                    _ => Pattern::text(quoted.unwrap_or(name))?,
                };
                (word, Test::Matches { pattern, rise: word == "appears" })
            }
            _ => match timeline.pick_function(name) {
                Ok(function) => ("function", Test::Function(function)),
                Err(_) => bail!(unknown("rule, pass or function here", name, rules.into_iter().chain(passes()))),
            },
        };
        let name = if let Test::Function(function) = &test { function } else { name };
        Ok(Condition { text: format!("{word} {name}"), test })
    }

    /// The first step after a place that meets the condition, or the last before it. The search ends at `bound`.
    pub fn next(
        &self,
        timeline: &mut dyn Timeline,
        from: At,
        bound: Option<At>,
        forwards: bool,
        cancelled: &AtomicBool,
    ) -> Result<Option<At>> {
        let is_near = |at: &At| bound.is_none_or(|bound| if forwards { *at <= bound } else { *at >= bound });
        if let Test::Places(places) = &self.test {
            let later = places.get(places.partition_point(|&at| at <= from));
            let earlier = places[..places.partition_point(|&at| at < from)].last();
            return Ok(if forwards { later } else { earlier }.copied().filter(is_near));
        }
        let chapters = if forwards { from.chapter..timeline.chapter_count() } else { 0..from.chapter + 1 };
        // The steps that a search has covered beyond its own chapter, in a timeline of one trace.
        let mut searched = 0..0;
        for chapter in directed(chapters, forwards) {
            ensure!(!cancelled.load(Ordering::Relaxed), "the search was cancelled");
            if bound.is_some_and(|bound| if forwards { chapter > bound.chapter } else { chapter < bound.chapter }) {
                break;
            }
            let heading = timeline.chapter(chapter);
            let is_elsewhere = match &self.test {
                Test::Pass(name) => !is_pass_called(heading.pass, name, timeline.is_inferred()),
                Test::Function(name) => heading.function != name,
                _ => false,
            };
            if is_elsewhere || heading.steps == Some(0) {
                continue;
            }
            let is_one_trace = !timeline.is_inferred();
            let (trace, index) = timeline.open(chapter);
            let section = trace.journal().sections()[index].clone();
            let (start, end) = (section.steps.start, section.steps.end);
            // The steps that may be met are those after `steps.start`, up to and including `steps.end`.
            let steps = match chapter == from.chapter {
                true if forwards => start + from.step..end,
                true => start..start + from.step.saturating_sub(1),
                false => start..end,
            };
            let mut numbers = directed(steps.start + 1..steps.end + 1, forwards);
            let met = match &self.test {
                Test::Rule(name) => numbers.find(|&step| trace.journal().steps()[step - 1].rule.name == name),
                Test::Matches { .. } if searched.contains(&start) => None,
                Test::Matches { pattern, rise } => {
                    let steps = if is_one_trace { widened(trace, pattern, index, steps, forwards) } else { steps };
                    searched = if is_one_trace { steps.clone() } else { searched };
                    turning_point(trace, pattern, *rise, section.function, steps, forwards, cancelled)?
                }
                _ => numbers.next(),
            };
            if let Some(step) = met {
                return Ok(Some(timeline.place(chapter, step)).filter(is_near));
            }
        }
        Ok(None)
    }

    /// Every step that meets the condition.
    pub fn all(&self, timeline: &mut dyn Timeline, cancelled: &AtomicBool) -> Result<Vec<At>> {
        let mut places = Vec::new();
        while let Some(at) = self.next(timeline, places.last().copied().unwrap_or_default(), None, true, cancelled)? {
            places.push(at);
        }
        Ok(places)
    }

    /// Where a breakpoint stops next. One on a pass or a function stops only where its work there starts.
    pub fn stop(
        &self,
        timeline: &mut dyn Timeline,
        from: At,
        bound: Option<At>,
        forwards: bool,
        cancelled: &AtomicBool,
    ) -> Result<Option<At>> {
        let is_stretch = matches!(self.test, Test::Pass(_) | Test::Function(_));
        let mut from = from;
        if is_stretch && forwards && from.step > 0 {
            from.step = timeline.steps_in(from.chapter);
        }
        let at = self.next(timeline, from, bound, forwards, cancelled)?;
        Ok(at.map(|at| if is_stretch { At { step: 1, ..at } } else { at }))
    }
}

/// A log's pass names are long, so any part will do for them.
fn is_pass_called(pass: &str, name: &str, is_inferred: bool) -> bool {
    pass == name || (is_inferred && pass.contains(name))
}

fn directed(range: Range<usize>, forwards: bool) -> impl Iterator<Item = usize> {
    range.clone().map(move |index| if forwards { index } else { range.start + range.end - 1 - index })
}

/// The definitions of a name in the input, and those that later steps are about, each with a step at which it is live.
fn namesakes(trace: &mut Trace, name: &str) -> Vec<(usize, NodeId)> {
    let dialect = trace.dialect();
    let Some(name) = trace.ir().find(name) else { return Vec::new() };
    let named = |trace: &mut Trace, step: usize| {
        let ir = trace.seek(step);
        let is_named =
            |&node: &NodeId| ir.text(node) == name && matches!(dialect.shape(ir, node), Shape::Binder | Shape::Block);
        ir.subtree(ir.root()).filter(is_named).take(NAMESAKES).map(|node| (step, node)).collect::<Vec<_>>()
    };
    let mut nodes = named(trace, trace.step());
    if nodes.is_empty() {
        nodes = [named(trace, 0), named(trace, trace.len())].concat();
    }
    let journal = trace.journal();
    let subjects = journal.steps().iter().filter(|step| step.label == name).take(NAMESAKES);
    nodes.extend(subjects.map(|step| (journal.birth(step.subject), step.subject)));
    nodes.sort_unstable_by_key(|&(_, node)| node);
    nodes.dedup_by_key(|&mut (_, node)| node);
    nodes
}

/// Extends steps of a section over the neighbouring sections in which a search would read the same code. The closures
/// of one large definition are then bisected together, and it is not read anew for each of them.
fn widened(
    trace: &mut Trace,
    pattern: &Pattern,
    index: usize,
    mut steps: Range<usize>,
    forwards: bool,
) -> Range<usize> {
    trace.seek(if forwards { steps.start } else { steps.end });
    let (ir, sections) = (trace.ir(), trace.journal().sections());
    let scope = pattern.scope(ir, sections[index].function);
    let beyond = if forwards { index + 1..sections.len() } else { 0..index };
    for section in directed(beyond, forwards).map(|index| &sections[index]) {
        if pattern.scope(ir, section.function) != scope {
            break;
        }
        steps = steps.start.min(section.steps.start)..steps.end.max(section.steps.end);
    }
    steps
}

/// The nearest step of a range after which a function has more matches than before it, or fewer. Where steps are
/// bisected, a match that comes and goes between two probes is not seen.
fn turning_point(
    trace: &mut Trace,
    pattern: &Pattern,
    rise: bool,
    function: NodeId,
    steps: Range<usize>,
    forwards: bool,
    cancelled: &AtomicBool,
) -> Result<Option<usize>> {
    if steps.is_empty() {
        return Ok(None);
    }
    let dialect = trace.dialect();
    let (mut near, far) = if forwards { (steps.start, steps.end) } else { (steps.end, steps.start) };
    let ir = trace.seek(near);
    let scope = if ir.is_live(function) { pattern.scope(ir, function) } else { function };
    let is_small = !ir.is_live(scope) || ir.subtree(scope).nth(EXHAUSTIVE / steps.len()).is_none();
    let mut count = |step: usize| pattern.count(dialect, trace.seek(step), scope, cancelled);
    let towards =
        |from: usize, by: usize| if forwards { (from + by).min(far) } else { from.saturating_sub(by).max(far) };
    let (mut known, mut stride) = (count(near)?, 1);
    while near != far {
        ensure!(!cancelled.load(Ordering::Relaxed), "the search was cancelled");
        let probe = towards(near, stride);
        let found = count(probe)?;
        if found != known && near.abs_diff(probe) > 1 {
            stride = near.abs_diff(probe) / 2;
        } else if found != known && (found > known) == (rise == forwards) {
            return Ok(Some(near.max(probe)));
        } else {
            (near, known, stride) = (probe, found, if is_small { 1 } else { stride * 2 });
        }
    }
    Ok(None)
}
