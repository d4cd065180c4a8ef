//! Whether one step leaves the program well-formed.

use crate::ir::{ChangeKind, NodeId, NodeSet, Shape, Stage, Store, VerifierError};
use crate::timeline::Trace;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The most nodes that [`validity`] verifies, so that it fits in a frame.
const MOST_NODES: usize = 20_000;

/// What the verifier says of one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Validity {
    /// The program is well-formed. In a large one, only the functions that the step changed are looked at.
    Valid,
    /// It has these faults.
    Faulty(Vec<VerifierError>),
    /// It is inside a transaction, and need not be well-formed.
    MidRewrite,
    /// The function is too large for a quick answer. A [`Checker`](super::Checker) covers it.
    TooLarge,
    /// The dialect has no verifier, or the step was inferred from a log.
    Unverified,
}

/// Verifies one step, in bounded time. It leaves the trace at that step.
pub fn validity(trace: &mut Trace, step: usize) -> Validity {
    trace.seek(step);
    let (ir, journal) = (trace.ir(), trace.journal());
    let run = journal.sections()[journal.section_of(step)].run;
    let stage = match run.checked_sub(1).map(|index| trace.runs().get(index)) {
        None => Stage::Input,
        Some(None) => return Validity::Unverified,
        Some(Some(_)) if journal.steps()[step - 1].mid_rewrite => return Validity::MidRewrite,
        Some(Some(pass)) => {
            let goes_on =
                step < trace.len() && journal.sections()[journal.section_of(step + 1)].run == run;
            let (name, options) = (pass.planned.pass.name, &pass.planned.options);
            if goes_on || pass.stop.is_some() {
                Stage::During(name)
            } else {
                Stage::After(name, options)
            }
        }
    };
    let scopes = if ir.id_bound() <= MOST_NODES {
        Some(vec![ir.root()])
    } else {
        changed_scopes(trace, step, MOST_NODES)
    };
    let Some(scopes) = scopes else {
        return Validity::TooLarge;
    };
    match scopes
        .iter()
        .map(|&scope| verify(trace, scope, stage))
        .collect::<Option<Vec<_>>>()
        .map(|all| all.concat())
    {
        None => Validity::Unverified,
        Some(faults) if faults.is_empty() => Validity::Valid,
        Some(faults) => Validity::Faulty(faults),
    }
}

/// The faults in a function or the root. Code that is so broken that the verifier panics has that fault.
pub(super) fn verify(trace: &Trace, scope: NodeId, stage: Stage) -> Option<Vec<VerifierError>> {
    catch_unwind(AssertUnwindSafe(|| {
        trace.dialect().verifier_errors(trace.ir(), scope, stage)
    }))
    .unwrap_or_else(|_| {
        Some(vec![VerifierError {
            node: scope,
            related: None,
            message: "irstep's verifier crashed on this code; please report it".into(),
        }])
    })
}

/// The function that holds a node, or else the root.
pub(super) fn scope_of(trace: &Trace, node: NodeId) -> NodeId {
    trace
        .dialect()
        .function_of(trace.ir(), node)
        .unwrap_or(trace.ir().root())
}

/// The functions that the current step changed, unless one has more than `limit` nodes.
pub(super) fn changed_scopes(trace: &Trace, step: usize, limit: usize) -> Option<Vec<NodeId>> {
    let (ir, journal) = (trace.ir(), trace.journal());
    let own = journal.sections()[journal.section_of(step)].function;
    let own = if ir.is_live(own) { own } else { ir.root() };
    if !fits(ir, own, limit) {
        return None;
    }
    // A walk up ends where another has been, so that many changes deep in one function cost it only once.
    let (mut scopes, mut seen) = (vec![own], NodeSet::from_iter([own]));
    let changes = journal.changes(step.saturating_sub(1), step).iter();
    for change in
        changes.filter(|change| change.kind != ChangeKind::Noted && ir.is_live(change.node))
    {
        let is_scope = |&node: &NodeId| {
            node == ir.root() || trace.dialect().shape(ir, node) == Shape::Function
        };
        if let Some(scope) = ir
            .ancestors(change.node)
            .take_while(|&node| seen.insert(node))
            .find(is_scope)
        {
            scopes.push(fits(ir, scope, limit).then_some(scope)?);
        }
    }
    Some(scopes)
}

fn fits(ir: &Store, top: NodeId, limit: usize) -> bool {
    limit >= ir.id_bound() || ir.subtree(top).nth(limit).is_none()
}
