//! The costly code that is left at the end of a compile, each piece explained where that is plainest.

use super::stack_of;
use crate::ir::{Frame, Leftover, NodeId};
use crate::timeline::{At, Timeline};

/// Code that no pass has removed.
pub(super) struct Remaining {
    /// The state of the program that the explanation is about.
    pub at: At,
    pub leftover: Leftover,
    /// The code and what keeps it there, in the last state. Unrolling may have made several copies.
    pub nodes: Vec<NodeId>,
}

/// The inlining stacks of a leftover's code and of its cause.
type Places = [Vec<Frame>; 2];

/// The leftovers of the trace that ends with a pass run.
pub(super) fn remaining(timeline: &mut dyn Timeline, last: usize) -> Vec<Remaining> {
    let end = timeline.end_of(last);
    let (finals, plain) = (
        leftovers_at(timeline, end),
        last_plain_state(timeline, last),
    );
    let earlier = plain.map_or_else(Vec::new, |at| leftovers_at(timeline, at));
    let mut remaining: Vec<Remaining> = Vec::new();
    for (places, leftover) in finals {
        let nodes = vec![leftover.node, leftover.cause];
        let has_place = places.iter().all(|stack| !stack.is_empty());
        let mut same = earlier.iter().filter(|it| has_place && it.0 == places);
        let (at, leftover) = match (plain, same.next(), same.next()) {
            (Some(at), Some((_, only)), None) => (at, only.clone()),
            _ => (end, leftover),
        };
        let is_copy = |it: &&mut Remaining| {
            (it.at, it.leftover.node, it.leftover.cause) == (at, leftover.node, leftover.cause)
        };
        match remaining.iter_mut().find(is_copy) {
            Some(original) => original.nodes.extend(nodes),
            None => remaining.push(Remaining {
                at,
                leftover,
                nodes,
            }),
        }
    }
    remaining
}

fn leftovers_at(timeline: &mut dyn Timeline, at: At) -> Vec<(Places, Leftover)> {
    let (dialect, ir) = timeline.program_at(at);
    let Some(find) = dialect.semantics().and_then(|it| it.leftovers()) else {
        return Vec::new();
    };
    let placed = |mut leftover: Leftover| {
        let places = [leftover.node, leftover.cause].map(|node| stack_of(dialect, ir, node));
        if let Some(frame) = places.iter().find_map(|stack| stack.last()) {
            leftover.reason = format!("{frame}: {}", leftover.reason);
        }
        (places, leftover)
    };
    find(dialect, ir).into_iter().map(placed).collect()
}

/// The last step before a pass that obscures loops, if one runs.
fn last_plain_state(timeline: &mut dyn Timeline, last: usize) -> Option<At> {
    let trace = timeline.open(last).0;
    let semantics = trace.dialect().semantics()?;
    let starts = Vec::from_iter(trace.journal().sections().iter().map(|it| it.steps.start));
    let section = (0..starts.len()).find(|&section| {
        let pass_run = timeline.pass_run_of_section(last, section);
        semantics.obscures_loops(timeline.pass_run(pass_run).pass)
    })?;
    Some(timeline.place(last, starts[section]))
}
