//! Why code was left as it is.

use super::statement_of;
use crate::graph::{Cfg, Dominators, Loops};
use crate::ir::{NodeId, NodeMap, NodeSet, Provenance, Shape};
use crate::timeline::Span;

/// The indices in the journal of the rewrites that were declined for a node, and whether they are about that very
/// node. Where none is, they are those for the nearest code around it, or else all in its function.
pub fn why_not(span: Span, node: NodeId) -> (Vec<usize>, bool) {
    const AROUND: usize = 2;
    let (dialect, ir) = (span.dialect, span.holding(node));
    let mut distances = NodeMap::default();
    let mut add = |node: NodeId, distance: usize| {
        let original = |&node: &NodeId| {
            if let Provenance::Cloned(original) = ir.origin(node) {
                Some(original)
            } else {
                None
            }
        };
        for node in std::iter::successors(Some(node), original) {
            distances.entry(node).or_insert(distance);
        }
    };
    // A declined rewrite may name the binder, its binding, or the construct that is bound.
    let with_parts = |node| std::iter::once(node).chain(ir.children(node).take(4));
    for own in [node, ir.target(node).unwrap_or(node)] {
        add(own, 0);
        with_parts(statement_of(dialect, ir, own))
            .flat_map(with_parts)
            .take(24)
            .for_each(|part| add(part, 1));
    }
    let around = ir
        .ancestors(node)
        .take(1000)
        .take_while(|&node| dialect.shape(ir, node) != Shape::Function);
    for (distance, ancestor) in around.enumerate() {
        let binders = ir
            .children(ancestor)
            .take(4)
            .filter(|&child| dialect.shape(ir, child) == Shape::Binder);
        binders
            .chain([ancestor])
            .for_each(|node| add(node, AROUND + distance));
    }

    let declined = span.journal.declined();
    let distance = |index: usize| {
        let of_blocker = declined[index]
            .blocker
            .and_then(|blocker| distances.get(&blocker))
            .filter(|&&distance| distance == 0);
        distances
            .get(&declined[index].subject)
            .map(|&distance| distance.max(1))
            .or(of_blocker.map(|_| AROUND))
    };
    let nearest = (0..declined.len()).filter_map(distance).min();
    let is_own = nearest.is_some_and(|nearest| nearest < AROUND);
    let mut indices: Vec<usize> = (0..declined.len())
        .filter(|&index| nearest.is_some() && distance(index) == nearest)
        .collect();
    // What keeps a loop as it is answers for all the code in it.
    let in_loop = loop_around(span, node);
    let of_loop: Vec<usize> = (0..declined.len())
        .filter(|index| in_loop.contains(&declined[*index].subject) && !indices.contains(index))
        .collect();
    indices.extend(of_loop);
    if !indices.is_empty() {
        return (indices, is_own);
    }
    let function = dialect.function_of(ir, node);
    // Code may stay only because its function was not inlined, which is declined at the calls.
    let name = function.map(|function| dialect.function_name(ir, function));
    let stem = name.as_ref().and_then(|name| name.split('/').next());
    let at_calls: Vec<usize> = (0..declined.len())
        .filter(|&index| {
            declined[index].rule.name == "not-inlined"
                && Some(ir.str(declined[index].label)) == stem
        })
        .collect();
    if !at_calls.is_empty() {
        return (at_calls, false);
    }
    let sections = span
        .journal
        .sections()
        .iter()
        .filter(|section| Some(section.function) == function);
    (
        sections
            .flat_map(|section| section.declined.clone())
            .collect(),
        false,
    )
}

/// The blocks of the innermost loop around a node, without those of inner loops. Any of them may be the header by the
/// time that a pass looks at the loop.
fn loop_around(span: Span, node: NodeId) -> NodeSet {
    let ir = span.holding(node);
    let blocks = || {
        let cfg = Cfg::of(span.dialect, ir, span.dialect.function_of(ir, node)?);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let header = loops.innermost(cfg.holding(ir, node)?)?;
        let own = loops
            .blocks(header)
            .iter()
            .filter(|&&block| loops.innermost(block) == Some(header));
        Some(own.map(|&block| cfg.block(block)).collect())
    };
    blocks().unwrap_or_default()
}
