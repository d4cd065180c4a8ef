//! Conditions on steps, which serve as breakpoints and as filters.

use super::{Pattern, histories};
use crate::diff;
use crate::ir::{NodeId, Rule, Shape};
use crate::text::words::unknown;
use crate::timeline::{At, Timeline, Trace};
use anyhow::{Result, bail, ensure};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

/// The words with which a condition starts.
const CONDITION_WORDS: [&str; 8] = [
    "rule",
    "pass",
    "function",
    "name",
    "selection",
    "failure",
    "appears",
    "vanishes",
];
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
    /// The step's gain in matches has this sign.
    Matches {
        pattern: Pattern,
        details: bool,
        sign: isize,
    },
}

impl Condition {
    /// A condition that these steps meet.
    pub fn at(text: &str, mut places: Vec<At>) -> Condition {
        places.sort_unstable();
        places.dedup();
        Condition {
            text: text.to_owned(),
            test: Test::Places(places),
        }
    }

    /// The steps in the histories of nodes, each with a step at which it is live in the trace that holds `pass_run`.
    pub fn touching(
        text: &str,
        timeline: &mut dyn Timeline,
        pass_run: usize,
        nodes: &[(usize, NodeId)],
    ) -> Condition {
        let last = timeline.last_sibling(pass_run);
        let trace = timeline.open(last).0;
        let moments = histories(trace, nodes)
            .into_iter()
            .flat_map(|history| history.moments);
        let mut steps: Vec<usize> = moments.map(|moment| moment.step).collect();
        let is_about = |&step: &usize| {
            nodes
                .iter()
                .any(|&(_, node)| trace.journal().steps()[step - 1].subject == node)
        };
        steps.extend((1..=trace.len()).filter(is_about));
        Condition::at(
            text,
            steps
                .into_iter()
                .map(|step| timeline.place(last, step))
                .collect(),
        )
    }

    /// Reads `rule R`, `pass P`, `function F`, `name N`, `appears S` or `vanishes S`. The first word may be left out
    /// before a rule, a pass or a function. A name is looked up in the program of `pass_run`, and text as it is
    /// shown with `details` or without.
    pub fn parse(
        text: &str,
        timeline: &mut dyn Timeline,
        pass_run: usize,
        details: bool,
    ) -> Result<Condition> {
        let (word, rest) = text
            .split_once(' ')
            .map_or((text, ""), |(word, rest)| (word, rest.trim()));
        let (word, name) = if CONDITION_WORDS.contains(&word) {
            (word, rest)
        } else {
            ("", text)
        };
        ensure!(
            !matches!(word, "selection" | "failure"),
            "{word} takes nothing after it"
        );
        ensure!(!name.is_empty(), "say which {word}");
        let rules: Vec<&str> = rules_of(timeline, pass_run)
            .into_iter()
            .map(|(rule, _)| rule.name)
            .collect();
        let is_pass =
            passes_of(timeline).any(|pass| is_pass_called(pass, name, timeline.is_inferred()));
        let (word, test) = match word {
            "rule" | "" if rules.contains(&name) => ("rule", Test::Rule(name.to_owned())),
            "rule" => bail!(unknown("rule of these passes", name, rules)),
            "pass" | "" if is_pass => ("pass", Test::Pass(name.to_owned())),
            "pass" => bail!(unknown("pass here", name, passes_of(timeline))),
            "function" => ("function", Test::Function(timeline.pick_function(name)?)),
            "name" => {
                let trace = timeline.open(timeline.last_sibling(pass_run)).0;
                let nodes = namesakes(trace, name);
                ensure!(!nodes.is_empty(), "nothing here is called `{name}`");
                return Ok(Condition::touching(text, timeline, pass_run, &nodes));
            }
            "appears" | "vanishes" => {
                let dialect = timeline.open(pass_run).0.dialect();
                let quoted = name
                    .strip_prefix('"')
                    .and_then(|name| name.strip_suffix('"'));
                let pattern = match quoted {
                    Some(text) => Pattern::text(text)?,
                    None if dialect.grammar().is_none() => {
                        bail!("only text can be looked for here: {word} \"{name}\"")
                    }
                    None => Pattern::structural(dialect, name)?,
                };
                (
                    word,
                    Test::Matches {
                        pattern,
                        details,
                        sign: if word == "appears" { 1 } else { -1 },
                    },
                )
            }
            _ => match timeline.pick_function(name) {
                Ok(function) => ("function", Test::Function(function)),
                Err(_) => {
                    let known = rules.into_iter().chain(passes_of(timeline));
                    bail!(unknown("rule, pass or function here", name, known))
                }
            },
        };
        let name = if let Test::Function(function) = &test {
            function
        } else {
            name
        };
        Ok(Condition {
            text: format!("{word} {name}"),
            test,
        })
    }

    /// Whether it is a list of places, which mean nothing in another timeline.
    pub fn is_of_places(&self) -> bool {
        matches!(self.test, Test::Places(_))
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
        let is_near =
            |at: &At| bound.is_none_or(|bound| if forwards { *at <= bound } else { *at >= bound });
        if let Test::Places(places) = &self.test {
            let later = places.get(places.partition_point(|&at| at <= from));
            let earlier = places[..places.partition_point(|&at| at < from)].last();
            return Ok(if forwards { later } else { earlier }
                .copied()
                .filter(is_near));
        }
        let pass_runs = if forwards {
            from.pass_run..timeline.pass_run_count()
        } else {
            0..from.pass_run + 1
        };
        for pass_run in directed(pass_runs, forwards) {
            ensure!(
                !cancelled.load(Ordering::Relaxed),
                "the search was cancelled"
            );
            if bound.is_some_and(|bound| {
                if forwards {
                    pass_run > bound.pass_run
                } else {
                    pass_run < bound.pass_run
                }
            }) {
                break;
            }
            let heading = timeline.pass_run(pass_run);
            let is_elsewhere = match &self.test {
                Test::Pass(name) => !is_pass_called(heading.pass, name, timeline.is_inferred()),
                Test::Function(name) => heading.function != name,
                _ => false,
            };
            if is_elsewhere || heading.steps == Some(0) {
                continue;
            }
            let (trace, section) = timeline.open(pass_run);
            let Range { start, end } = trace.journal().sections()[section].steps;
            let steps = match pass_run == from.pass_run {
                true if forwards => start + from.step + 1..end + 1,
                true => start + 1..start + from.step,
                false => start + 1..end + 1,
            };
            for step in directed(steps, forwards) {
                ensure!(
                    !cancelled.load(Ordering::Relaxed),
                    "the search was cancelled"
                );
                let is_met = match &self.test {
                    Test::Rule(name) => trace.rule_name(step) == name,
                    Test::Matches {
                        pattern,
                        details,
                        sign,
                    } => pattern.gain(trace, step, *details, cancelled)?.signum() == *sign,
                    _ => true,
                };
                if is_met {
                    return Ok(Some(At {
                        pass_run,
                        step: step - start,
                    })
                    .filter(is_near));
                }
            }
        }
        Ok(None)
    }

    /// Every step that meets the condition.
    pub fn all(&self, timeline: &mut dyn Timeline, cancelled: &AtomicBool) -> Result<Vec<At>> {
        let mut places = Vec::new();
        while let Some(at) = self.next(
            timeline,
            places.last().copied().unwrap_or_default(),
            None,
            true,
            cancelled,
        )? {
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
            from.step = timeline.steps_in(from.pass_run);
        }
        let at = self.next(timeline, from, bound, forwards, cancelled)?;
        let at = at.map(|at| if is_stretch { At { step: 1, ..at } } else { at });
        Ok(at.filter(|&at| forwards || bound.is_none_or(|bound| at >= bound)))
    }
}

/// The rules that the steps near a pass run may have, each with the name of what applies it.
pub fn rules_of(
    timeline: &mut dyn Timeline,
    pass_run: usize,
) -> Vec<(&'static Rule, &'static str)> {
    if timeline.is_inferred() {
        return diff::RULES.iter().map(|&rule| (rule, "the log")).collect();
    }
    let passes = timeline
        .open(pass_run)
        .0
        .runs()
        .iter()
        .map(|run| run.planned.pass);
    passes
        .flat_map(|pass| pass.rules.iter().map(|&rule| (rule, pass.name)))
        .collect()
}

fn passes_of(timeline: &dyn Timeline) -> impl Iterator<Item = &str> {
    (0..timeline.pass_run_count()).map(|pass_run| timeline.pass_run(pass_run).pass)
}

/// A log's pass names are long, so any part will do for them, in either case.
fn is_pass_called(pass: &str, name: &str, is_inferred: bool) -> bool {
    pass == name || (is_inferred && pass.to_lowercase().contains(&name.to_lowercase()))
}

fn directed(range: Range<usize>, forwards: bool) -> impl Iterator<Item = usize> {
    range.clone().map(move |index| {
        if forwards {
            index
        } else {
            range.start + range.end - 1 - index
        }
    })
}

/// The definitions of a name in the input, and those that later steps are about, each with a step at which it is live.
fn namesakes(trace: &mut Trace, name: &str) -> Vec<(usize, NodeId)> {
    let dialect = trace.dialect();
    let Some(name) = trace.ir().find(name) else {
        return Vec::new();
    };
    let named = |trace: &mut Trace, step: usize| {
        let ir = trace.seek(step);
        let is_named = |&node: &NodeId| {
            ir.text(node) == name && matches!(dialect.shape(ir, node), Shape::Binder | Shape::Block)
        };
        ir.subtree(ir.root())
            .filter(is_named)
            .take(NAMESAKES)
            .map(|node| (step, node))
            .collect::<Vec<_>>()
    };
    let mut nodes = named(trace, trace.step());
    if nodes.is_empty() {
        nodes = [named(trace, 0), named(trace, trace.len())].concat();
    }
    let journal = trace.journal();
    let subjects = journal
        .steps()
        .iter()
        .filter(|step| step.label == name)
        .take(NAMESAKES);
    nodes.extend(subjects.map(|step| (journal.birth(step.subject), step.subject)));
    nodes.sort_unstable_by_key(|&(_, node)| node);
    nodes.dedup_by_key(|&mut (_, node)| node);
    nodes.sort_unstable();
    nodes
}
