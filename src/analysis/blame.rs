//! The steps that touched the code that holds some text, or comes from a source line.

use super::{Fate, Hits, Pattern, SourceLine, histories, statement_of};
use crate::ir::{ChangeKind, NodeId, NodeMap, Origin, Provenance};
use crate::text::limits;
use crate::timeline::{At, Timeline, Trace};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;

/// How many tokens around an edit are read again for the text.
const NEARBY_TOKENS: usize = 400;
/// How many tokens a node prints, at a generous guess.
const NODE_TOKENS: usize = 20;

/// The code to follow.
pub enum Wanted {
    Text(Pattern),
    Line(SourceLine),
}

/// What became of it.
#[derive(Default)]
pub struct Blame {
    /// How many pieces of code hold it at some step.
    pub found: usize,
    /// How many of them were not followed, as there are too many.
    pub left_out: usize,
    /// Whether steps that only moved the code around them may be missing, as there are too many.
    pub is_abridged: bool,
    /// The bytes of the input from which they come.
    pub sources: BTreeSet<usize>,
    /// Each step that touched one, with what it did.
    pub steps: BTreeMap<At, BTreeSet<Fate>>,
    /// For a source line: the end of each function's last IR, and the code from the line that is left there.
    pub remains: Vec<(At, Vec<NodeId>)>,
}

/// Follows all code that holds the text at any step, in the whole timeline or in the function of this name.
pub fn blame(timeline: &mut dyn Timeline, wanted: &Wanted, function: Option<&str>) -> Blame {
    let (mut blame, mut seen) = (Blame::default(), FxHashSet::default());
    let has_trace_per_function = !timeline.is_one_trace();
    // The last pass run of each function in which the code was met.
    let mut ends: BTreeMap<String, usize> = BTreeMap::new();
    for pass_run in 0..timeline.pass_run_count() {
        let is_wanted = !has_trace_per_function
            || function
                .is_none_or(|function| timeline.is_about(At { pass_run, step: 0 }, function));
        let last = timeline.last_of_trace(pass_run);
        if !is_wanted || !seen.insert(last) {
            continue;
        }
        let trace = timeline.open(last).0;
        let mut holders = holders(
            trace,
            wanted,
            if has_trace_per_function {
                None
            } else {
                function
            },
        );
        blame.found += holders.len();
        let is_met = !holders.is_empty();
        blame.left_out += holders.len().saturating_sub(limits::BLAMED);
        holders.truncate(limits::BLAMED);
        let mut moments = Vec::new();
        for history in histories(trace, &holders) {
            blame.is_abridged |= history.is_abridged;
            moments.extend(history.moments);
            if !has_trace_per_function
                && let Some(source) = history.source
                && let Provenance::Input(offset) = trace.ir().origin(source)
            {
                blame.sources.insert(offset as usize);
            }
        }
        let name = timeline.pass_run(last).function;
        if is_met || ends.contains_key(name) {
            ends.insert(name.to_owned(), last);
        }
        for moment in moments {
            blame
                .steps
                .entry(timeline.place(last, moment.step))
                .or_default()
                .insert(moment.fate);
        }
    }
    if let Wanted::Line(line) = wanted {
        blame.remains = ends
            .into_values()
            .map(|pass_run| remains(timeline, pass_run, line))
            .collect();
        blame.remains.sort_unstable();
    }
    blame.steps.retain(|&at, _| {
        !has_trace_per_function || function.is_none_or(|function| timeline.is_about(at, function))
    });
    blame
}

fn remains(timeline: &mut dyn Timeline, pass_run: usize, line: &SourceLine) -> (At, Vec<NodeId>) {
    let at = At {
        pass_run,
        step: timeline.steps_in(pass_run),
    };
    let (trace, step) = timeline.locate(at);
    let (dialect, ir) = (trace.dialect(), trace.seek(step));
    (at, line.nodes(dialect, ir, ir.root()).collect())
}

/// Each piece of the wanted code, with the first step at which it is there.
fn holders(trace: &mut Trace, wanted: &Wanted, function: Option<&str>) -> Vec<(usize, NodeId)> {
    let dialect = trace.dialect();
    let mut found = NodeMap::default();
    for step in 0..=trace.len() {
        trace.seek(step);
        let (ir, mut hits) = (trace.ir(), Hits::default());
        for scope in fresh_code(trace, step) {
            match wanted {
                Wanted::Text(text) => [false, true].into_iter().for_each(|details| {
                    text.find_text(dialect, ir, scope, details, None, &mut hits)
                }),
                Wanted::Line(line) => hits
                    .nodes
                    .extend(line.nodes(dialect, ir, scope.0).take(scope.1)),
            }
        }
        let is_in = |node, name: &str| {
            let outer = |&inner: &NodeId| dialect.function_of(ir, ir.parent(inner)?);
            successors(dialect.function_of(ir, node), outer)
                .any(|function| dialect.function_name(ir, function) == name)
        };
        for node in hits
            .nodes
            .into_iter()
            .filter(|&node| function.is_none_or(|name| is_in(node, name)))
        {
            found.entry(statement_of(dialect, ir, node)).or_insert(step);
        }
    }
    let mut holders: Vec<(usize, NodeId)> =
        found.into_iter().map(|(node, step)| (step, node)).collect();
    holders.sort_unstable();
    holders
}

/// The code that may read otherwise than before the current step: each node, and how many of its tokens.
fn fresh_code(trace: &Trace, step: usize) -> Vec<(NodeId, usize)> {
    let (ir, journal) = (trace.ir(), trace.journal());
    let whole = vec![(ir.root(), usize::MAX)];
    if step == 0 {
        return whole;
    }
    // Each state that a compiler prints renames values without saying so, and so is read whole.
    let origin = journal.steps()[step - 1].origin;
    let ends_dump = journal.sections()[journal.section_of(step)].steps.end == step;
    if origin == Origin::Compiler || (origin == Origin::Inferred && ends_dump) {
        return whole;
    }
    let changes = journal
        .changes(step - 1, step)
        .iter()
        .filter(|change| change.kind != ChangeKind::Noted);
    // New code may wrap any amount of old code, so no more is read than the step can have made.
    let made = journal.placed(step).count() * NODE_TOKENS;
    let scope = |node: NodeId| {
        let is_new_code = journal.birth(node) == step && ir.first(node).is_some();
        (
            statement_of(trace.dialect(), ir, node),
            NEARBY_TOKENS + if is_new_code { made } else { 0 },
        )
    };
    let mut scopes: Vec<_> = changes
        .map(|change| change.node)
        .filter(|&node| ir.is_live(node))
        .map(scope)
        .collect();
    scopes.dedup();
    scopes
}
