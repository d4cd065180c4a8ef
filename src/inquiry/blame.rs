//! The steps that touched the code that holds some text.

use super::{Fate, Hits, Pattern, history, statement_of};
use crate::ir::{ChangeKind, NodeId, NodeMap, Origin};
use crate::timeline::{At, Timeline, Trace};
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};

/// The most pieces of code in one program whose histories are followed.
const MOST_FOLLOWED: usize = 2000;
/// How many tokens around an edit are read again for the text.
const NEARBY_TOKENS: usize = 400;

/// What became of the code that holds some text.
#[derive(Default)]
pub struct Blame {
    /// How many pieces of code hold it at some step.
    pub found: usize,
    /// How many of them were not followed, as there are too many.
    pub left_out: usize,
    /// The bytes of the input from which they come.
    pub sources: BTreeSet<usize>,
    /// Each step that touched one, with what it did.
    pub steps: BTreeMap<At, BTreeSet<Fate>>,
}

/// Follows all code that holds the text at any step, in the whole timeline or in the function of this name.
pub fn blame(timeline: &mut dyn Timeline, text: &Pattern, function: Option<&str>) -> Blame {
    let (mut blame, mut seen) = (Blame::default(), FxHashSet::default());
    let is_log = !timeline.is_one_trace();
    for chapter in 0..timeline.chapter_count() {
        let is_wanted = !is_log || function.is_none_or(|function| timeline.chapter(chapter).function == function);
        let last = timeline.last_sibling(chapter);
        if !is_wanted || !seen.insert(last) {
            continue;
        }
        let trace = timeline.open(last).0;
        let mut holders = holders(trace, text, function.filter(|_| !is_log));
        blame.found += holders.len();
        blame.left_out += holders.len().saturating_sub(MOST_FOLLOWED);
        holders.truncate(MOST_FOLLOWED);
        let mut moments = Vec::new();
        for (step, node) in holders {
            let history = history(trace, step, node);
            moments.extend(history.moments);
            if let Some(Origin::Input(offset)) =
                history.source.map(|source| trace.ir().origin(source)).filter(|_| !is_log)
            {
                blame.sources.insert(offset as usize);
            }
        }
        for moment in moments {
            blame.steps.entry(timeline.place(last, moment.step)).or_default().insert(moment.fate);
        }
    }
    blame
}

/// Each piece of code that holds the text, with the first step at which it does.
fn holders(trace: &mut Trace, text: &Pattern, function: Option<&str>) -> Vec<(usize, NodeId)> {
    let (dialect, is_inferred) = (trace.dialect(), trace.runs().is_empty());
    let mut found = NodeMap::default();
    for step in 0..=trace.len() {
        trace.seek(step);
        let (ir, journal) = (trace.ir(), trace.journal());
        // Each dump of a log renames values without saying so, and so is read whole.
        let ends_dump = is_inferred && journal.sections()[journal.section_of(step)].steps.end == step;
        let mut scopes = Vec::new();
        if step == 0 || ends_dump {
            scopes.push((ir.root(), usize::MAX));
        } else if !is_inferred {
            for change in journal
                .changes(step - 1, step)
                .iter()
                .filter(|change| change.kind != ChangeKind::Noted && ir.is_live(change.node))
            {
                let is_new = journal.birth(change.node) == step;
                scopes.push((
                    statement_of(dialect, ir, change.node),
                    if is_new && ir.first(change.node).is_some() { usize::MAX } else { NEARBY_TOKENS },
                ));
            }
            scopes.dedup();
        }
        let mut hits = Hits::default();
        for (scope, details) in scopes.into_iter().flat_map(|scope| [(scope, false), (scope, true)]) {
            text.find_text(dialect, ir, scope, details, None, &mut hits);
        }
        let is_in = |node, name: &str| {
            let mut functions = std::iter::successors(dialect.function_of(ir, node), |&inner| {
                dialect.function_of(ir, ir.parent(inner)?)
            });
            functions.any(|function| dialect.function_name(ir, function) == name)
        };
        for node in hits.nodes.into_iter().filter(|&node| function.is_none_or(|name| is_in(node, name))) {
            found.entry(statement_of(dialect, ir, node)).or_insert(step);
        }
    }
    let mut holders: Vec<(usize, NodeId)> = found.into_iter().map(|(node, step)| (step, node)).collect();
    holders.sort_unstable();
    holders
}
