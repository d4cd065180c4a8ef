//! From constraints to a sequence of steps.
//!
//! United edits are a group. Groups that need each other are a strongly connected component, and one step. Components
//! go in text order as far as their needs allow. Last, new values join the first step that uses them, and values that
//! die join the step that drops their last use.

use super::Constraints;
use crate::diff::script::{Action, Edit};
use crate::diff::sides::NEW;
use crate::diff::tree::{Ix, NONE};
use crate::ir::Operation;

/// When a group goes, among those of its function. A store that is left dead must outlast the loads of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Rewrite,
    Removal,
    Bookkeeping,
}

/// For each edit, the number of its step. Some numbers may be left out.
pub(super) fn number_steps(mut constraints: Constraints) -> Vec<usize> {
    let count = constraints.script.edits.len();
    let groups: Vec<usize> = (0..count)
        .map(|edit| constraints.find(edit as u32) as usize)
        .collect();
    let mut ranks = vec![(Ix::MAX, Phase::Bookkeeping, Ix::MAX); count];
    for (edit, &group) in constraints.script.edits.iter().zip(&groups) {
        let (rank, own) = (&mut ranks[group], constraints.rank(edit));
        *rank = (rank.0.min(own.0), rank.1.min(own.1), rank.2.min(own.2));
    }
    let mut needs: Vec<(usize, usize)> = constraints
        .order
        .iter()
        .map(|&(first, second)| (groups[second as usize], groups[first as usize]))
        .filter(|(group, needed)| group != needed)
        .collect();
    needs.sort_unstable_by_key(|&(group, needed)| (group, ranks[needed], needed));
    needs.dedup();
    let mut roots: Vec<usize> = (0..count).filter(|&edit| groups[edit] == edit).collect();
    roots.sort_by_key(|&group| ranks[group]);
    let components = components(count, &roots, &needs);

    // Whether a component only inserts, or only deletes, code that is there for its value alone.
    let mut only = vec![[true; 2]; count];
    for (edit, &group) in constraints.script.edits.iter().zip(&groups) {
        let (side, at) = edit.node();
        let operation = constraints.sides.operation(side, at);
        if operation != Operation::Debug {
            let only = &mut only[components[group]];
            only[0] &= operation.is_removable() && edit.action == Action::Insert;
            only[1] &= operation.is_removable() && edit.action == Action::Delete;
        }
    }
    let mut needs: Vec<(usize, usize)> = needs
        .into_iter()
        .map(|(group, needed)| (components[group], components[needed]))
        .filter(|(component, needed)| component != needed)
        .collect();
    needs.sort_unstable();
    let mut joined: Vec<Option<usize>> = vec![None; count];
    for &(user, value) in needs
        .iter()
        .rev()
        .filter(|&&(_, value)| only[value] == [true, false])
    {
        let step = joined[user].unwrap_or(user);
        joined[value] = Some(joined[value].map_or(step, |other| other.min(step)));
    }
    for &(value, user) in needs
        .iter()
        .filter(|&&(value, _)| only[value] == [false, true])
    {
        joined[value] = joined[value].max(Some(joined[user].unwrap_or(user)));
    }
    groups
        .iter()
        .map(|&group| joined[components[group]].unwrap_or(components[group]))
        .collect()
}

impl Constraints<'_> {
    /// An edit's function, phase and position. What is deleted outside functions goes after all that could use it.
    fn rank(&self, edit: &Edit) -> (Ix, Phase, Ix) {
        let (side, at) = edit.node();
        let node = &self.sides.trees[side][at];
        let function = match (node.scope, side) {
            (0, NEW) if node.function == at => at,
            (0, NEW) => 0,
            (0, _) if node.in_block => 0,
            (0, _) => NONE,
            (scope, _) => self.sides.in_new(side, scope).unwrap_or(NONE),
        };
        let phase = match edit.action {
            Action::Annotate => Phase::Bookkeeping,
            _ if self.sides.is_bookkeeping(side, at) => Phase::Bookkeeping,
            Action::Delete => Phase::Removal,
            _ => Phase::Rewrite,
        };
        (function, phase, edit.position)
    }
}

/// Numbers the strongly connected components of a graph so that each comes after those that it needs, by Gabow's
/// path-based algorithm. `needs` is sorted by its first vertex.
fn components(count: usize, roots: &[usize], needs: &[(usize, usize)]) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let (mut components, mut depths) = (vec![UNSEEN; count], vec![UNSEEN; count]);
    let (mut open, mut boundaries, mut path) = (Vec::new(), Vec::new(), Vec::new());
    let mut numbered = 0;
    for &root in roots {
        let mut next = (depths[root] == UNSEEN).then_some(root);
        loop {
            if let Some(vertex) = next.take() {
                depths[vertex] = open.len();
                boundaries.push(open.len());
                open.push(vertex);
                path.push((vertex, needs.partition_point(|&(from, _)| from < vertex)));
            }
            let Some((vertex, edge)) = path.last_mut() else {
                break;
            };
            if let Some(&(_, needed)) = needs.get(*edge).filter(|(from, _)| from == vertex) {
                *edge += 1;
                if depths[needed] == UNSEEN {
                    next = Some(needed);
                } else if components[needed] == UNSEEN {
                    while boundaries
                        .pop_if(|boundary| *boundary > depths[needed])
                        .is_some()
                    {}
                }
                continue;
            }
            let depth = depths[*vertex];
            path.pop();
            if boundaries.pop_if(|boundary| *boundary == depth).is_some() {
                open.drain(depth..)
                    .for_each(|member| components[member] = numbered);
                numbered += 1;
            }
        }
    }
    components
}
