//! Conditions on steps, which serve as breakpoints and as filters.

use super::sieve::sieve;
use super::{Pattern, histories};
use crate::ir::{NodeId, Origin, Rule, Shape};
use crate::logs;
use crate::text::words::unknown;
use crate::timeline::{At, PassRun, Timeline, Trace};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// The words with which a condition starts.
const CONDITION_WORDS: [&str; 9] = [
    "declined",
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

/// With fewer steps, looking for text at each takes no time worth saving.
const SIEVED_STEPS: usize = 2000;

/// Something that a step may meet.
pub struct Condition {
    /// How it is written.
    pub text: String,
    test: Test,
}

/// Where to look for a step that meets a condition.
#[derive(Clone, Copy)]
pub struct Sweep<'a> {
    pub forwards: bool,
    /// The place at which to give up.
    pub bound: Option<At>,
    /// The whole name of the one function to look in.
    pub function: Option<&'a str>,
    pub cancelled: &'a AtomicBool,
}

enum Test {
    /// A rewrite is declined, and its reason holds these words, which are in lower case.
    Declined(String),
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
        /// Which steps of a long run are worth a look.
        sieved: OnceLock<Vec<bool>>,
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
        let last = timeline.last_of_trace(pass_run);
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

    /// Reads `rule R`, `pass P`, `function F`, `name N`, `appears S`, `vanishes S` or `declined [WORDS]`. The first word may be left out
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
        if word == "declined" {
            let test = Test::Declined(name.to_lowercase());
            return Ok(Condition {
                text: text.to_owned(),
                test,
            });
        }
        ensure!(!name.is_empty(), "say which {word}");
        let patterns = compilers_rules(timeline);
        let described = rules_of(timeline, pass_run)
            .into_iter()
            .map(|(rule, _)| rule.name);
        let rules: Vec<&str> = described
            .map(|name| -> &str { name })
            .chain(patterns.iter().map(String::as_str))
            .collect();
        let is_pass =
            (0..timeline.pass_run_count()).any(|index| is_called(timeline.pass_run(index), name));
        let (word, test) = match word {
            "rule" | "" if rules.contains(&name) => ("rule", Test::Rule(name.to_owned())),
            "rule" => bail!(unknown("rule of these passes", name, rules)),
            "pass" | "" if is_pass => ("pass", Test::Pass(name.to_owned())),
            "pass" => bail!(unknown("pass here", name, passes_of(timeline))),
            "function" => ("function", Test::Function(timeline.pick_function(name)?)),
            "name" => {
                let trace = timeline.open(timeline.last_of_trace(pass_run)).0;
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
                    None if dialect.grammar().is_none() && dialect.searches().is_empty() => {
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
                        sieved: OnceLock::new(),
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

    /// The first step after a place that meets the condition, or the last before it.
    fn next(&self, timeline: &mut dyn Timeline, from: At, sweep: Sweep) -> Result<Option<At>> {
        let Sweep {
            forwards,
            bound,
            function,
            cancelled,
        } = sweep;
        let is_beyond = |at: At, other: At| if forwards { at > other } else { at < other };
        let is_near = |&at: &At| bound.is_none_or(|bound| !is_beyond(at, bound));
        let is_in_scope = |timeline: &mut dyn Timeline, at| {
            function.is_none_or(|name| timeline.is_about(at, name))
        };
        if let Test::Places(places) = &self.test {
            let indices = match forwards {
                true => places.partition_point(|&at| at <= from)..places.len(),
                false => 0..places.partition_point(|&at| at < from),
            };
            let ahead = directed(indices, forwards).map(|index| places[index]);
            return Ok(ahead
                .take_while(is_near)
                .find(|&at| is_in_scope(timeline, at)));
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
            let start = At { pass_run, step: 0 };
            if bound.is_some_and(|bound| is_beyond(start, At { step: 0, ..bound })) {
                break;
            }
            if !self.may_hold_in(timeline, pass_run) || !is_in_scope(timeline, start) {
                continue;
            }
            let end = timeline.steps_in(pass_run) + 1;
            let steps = match pass_run == from.pass_run {
                true if forwards => from.step + 1..end,
                true => 0..from.step,
                false => 0..end,
            };
            for at in directed(steps, forwards).map(|step| At { pass_run, step }) {
                ensure!(
                    !cancelled.load(Ordering::Relaxed),
                    "the search was cancelled"
                );
                if self.holds(timeline, at, cancelled)? && is_in_scope(timeline, at) {
                    return Ok(Some(at).filter(is_near));
                }
            }
        }
        Ok(None)
    }

    /// Whether a pass run is worth opening.
    fn may_hold_in(&self, timeline: &mut dyn Timeline, pass_run: usize) -> bool {
        let heading = timeline.pass_run(pass_run);
        let is_eventful = heading.steps != Some(0) || heading.has_remark();
        match &self.test {
            Test::Pass(name) => is_eventful && is_called(heading, name),
            Test::Function(name) => is_eventful && timeline.is_about(At::start(pass_run), name),
            Test::Declined(_) => heading.has_declined,
            _ => heading.steps != Some(0),
        }
    }

    /// Whether the step that ends at a place meets the condition. A remark alone, or a declined
    /// rewrite, can meet it at a pass run's start.
    fn holds(&self, timeline: &mut dyn Timeline, at: At, cancelled: &AtomicBool) -> Result<bool> {
        Ok(match &self.test {
            Test::Declined(_) => self.declined_at(timeline, at).is_some(),
            Test::Function(name) if !timeline.is_about(at, name) => false,
            Test::Pass(_) | Test::Function(_) => {
                let heading = timeline.pass_run(at.pass_run);
                at.step > 0 || (heading.steps == Some(0) && heading.has_remark())
            }
            _ if at.step == 0 => false,
            Test::Rule(name) => {
                let (trace, step) = timeline.locate(at);
                trace.rule_name(step) == name
            }
            Test::Matches {
                pattern,
                details,
                sign,
                sieved,
            } => {
                let (trace, step) = timeline.locate(at);
                // A run of irstep's own passes is one trace that no longer grows.
                if let Pattern::Text(text) = pattern
                    && trace.len() >= SIEVED_STEPS
                    && !trace.runs().is_empty()
                    && sieved.get_or_init(|| sieve(trace, text)).get(step - 1) == Some(&false)
                {
                    return Ok(false);
                }

                pattern.gain(trace, step, *details, cancelled)?.signum() == *sign
            }
            Test::Places(places) => places.binary_search(&at).is_ok(),
        })
    }

    /// The rewrite that meets the condition by being declined at a place, as an index in its journal.
    pub fn declined_at(&self, timeline: &mut dyn Timeline, at: At) -> Option<usize> {
        let Test::Declined(words) = &self.test else {
            return None;
        };
        let (trace, section) = timeline.open(at.pass_run);
        let (ir, journal) = (trace.ir(), trace.journal());
        let section = &journal.sections()[section];
        let (all, done) = (journal.declined(), section.steps.start + at.step);
        let first = all.partition_point(|declined| (declined.after as usize) < done);
        let mut here = (first.max(section.declined.start)..section.declined.end)
            .take_while(|&index| all[index].after as usize == done);
        here.find(|&index| {
            let said = format!(
                "{} {}",
                all[index].rule.name,
                journal.refusal(ir, &all[index])
            );
            said.to_lowercase().contains(words)
        })
    }

    /// Every step that meets the condition, in the function of this name or in all.
    pub fn all(
        &self,
        timeline: &mut dyn Timeline,
        function: Option<&str>,
        cancelled: &AtomicBool,
    ) -> Result<Vec<At>> {
        ensure!(
            !matches!(self.test, Test::Declined(_)),
            "a declined rewrite is not a step; D lists them"
        );
        let sweep = Sweep {
            forwards: true,
            bound: None,
            function,
            cancelled,
        };
        let (mut places, mut from) = (Vec::new(), At::default());
        while let Some(at) = self.next(timeline, from, sweep)? {
            places.extend((at.step > 0).then_some(at));
            from = at;
        }
        Ok(places)
    }

    /// Where a breakpoint stops next. One on a pass or a function stops only where its work there starts.
    pub fn stop(
        &self,
        timeline: &mut dyn Timeline,
        mut from: At,
        sweep: Sweep,
    ) -> Result<Option<At>> {
        if !matches!(self.test, Test::Pass(_) | Test::Function(_)) {
            return self.next(timeline, from, sweep);
        }
        if sweep.forwards && from.step > 0 {
            from.step = timeline.steps_in(from.pass_run);
        }
        let start = self.next(timeline, from, sweep)?.map(|at| At {
            step: at.step.min(1),
            ..at
        });
        Ok(start.filter(|&at| sweep.forwards || sweep.bound.is_none_or(|bound| at >= bound)))
    }
}

/// The rules that the steps near a pass run may have, each with the name of what applies it.
pub fn rules_of(
    timeline: &mut dyn Timeline,
    pass_run: usize,
) -> Vec<(&'static Rule, &'static str)> {
    if timeline.pass_run(pass_run).origin != Origin::Pass {
        return logs::rules().map(|rule| (rule, "the log")).collect();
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

/// The names that a compiler has given its own rewrites.
fn compilers_rules(timeline: &mut dyn Timeline) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for pass_run in 1..timeline.pass_run_count() {
        if timeline.pass_run(pass_run).origin == Origin::Compiler {
            for step in 1..=timeline.steps_in(pass_run) {
                let (trace, step) = timeline.locate(At { pass_run, step });
                names.insert(trace.rule_name(step).to_owned());
            }
        }
    }
    names
}

fn passes_of(timeline: &dyn Timeline) -> impl Iterator<Item = &str> {
    (0..timeline.pass_run_count()).map(|pass_run| timeline.pass_run(pass_run).pass)
}

/// A compiler's pass names are long, so any part will do for them, in either case.
fn is_called(heading: PassRun, name: &str) -> bool {
    heading.pass == name
        || (heading.origin != Origin::Pass
            && heading.pass.to_lowercase().contains(&name.to_lowercase()))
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
