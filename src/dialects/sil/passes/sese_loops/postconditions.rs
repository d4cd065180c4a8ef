//! What holds of a function's loops when the pass has ended.

use super::body::is_conditional;
use super::nest::Nest;
use super::obstacles::{admit, effect_in};
use super::{Values, extend};
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::ir::{NodeId, Provenance, Store, VerifierError};
use crate::text::words::count;

/// The errors of a well-formed function. One that the pass must decline, wholly or from some loop on, has none.
pub(in crate::dialects::sil) fn postconditions(ir: &Store, function: NodeId) -> Vec<VerifierError> {
    let Ok(nest) = admit(ir, function) else {
        return Vec::new();
    };
    let (mut errors, mut values) = (Vec::new(), None);
    for &header in nest.schedule() {
        let Some((node, error)) = loop_error(ir, &nest, header) else {
            continue;
        };
        let values = values.get_or_insert_with(|| Values::of(ir));
        values.enter(ir, function);
        if extend::plan(ir, &nest, &nest.body(ir, header), values).is_err() {
            return Vec::new();
        }
        let message = format!("the loop at {} {error}", ir.str(ir.text(header)));
        errors.push(VerifierError {
            node,
            related: Some(header).filter(|&header| header != node),
            message,
        });
    }
    errors
}

fn loop_error(ir: &Store, nest: &Nest, header: NodeId) -> Option<(NodeId, String)> {
    let effect = || {
        effect_in(ir, header).map(|it| (it, format!("has a {} in its header", ir.str(ir.text(it)))))
    };
    let made = || {
        if ir.origin(header) == Provenance::Made {
            new_header_error(ir, nest, header)
        } else {
            None
        }
    };
    shape_error(ir, nest, header)
        .or_else(effect)
        .or_else(|| made().map(|error| (header, error.to_owned())))
}

/// How a loop's edges differ from those of a `while`.
pub(super) fn shape_error(ir: &Store, nest: &Nest, header: NodeId) -> Option<(NodeId, String)> {
    let entering = nest.entering(ir, header).len();
    let back = ir.uses(header).count() - entering;
    if (entering, back) != (1, 1) {
        return Some((
            header,
            format!(
                "is entered by {} and has {}",
                count(entering, "edge"),
                count(back, "back edge")
            ),
        ));
    }
    if let Some(edge) = ir.uses(header).find(|&edge| is_conditional(ir, edge)) {
        return Some((
            edge,
            format!(
                "is reached from {} by a {}",
                ir.str(ir.text(ir.block_of(edge))),
                ir.str(ir.text(ir.parent(edge)?))
            ),
        ));
    }
    // An inner loop's exit may leave this one too. Its other blocks are that loop's own affair.
    let edge = nest
        .outer_exit_edges(ir, header)
        .into_iter()
        .find(|&edge| ir.block_of(edge) != header)?;
    Some((
        edge,
        format!(
            "is left from {}, which is not its header",
            ir.str(ir.text(ir.block_of(edge)))
        ),
    ))
}

fn new_header_error(ir: &Store, nest: &Nest, header: NodeId) -> Option<&'static str> {
    let test = ir
        .instructions(header)
        .next()
        .filter(|&first| ir.op(first) == Op::CondBr);
    let condition = test.and_then(|test| ir.target(ir.first(test)?));
    if condition.is_none() || condition != ir.parameters(header).last() {
        return Some("has a new header that does more than test its last argument");
    }
    // After peeling, the flag comes from the copy of the latch.
    let flag = nest
        .entering(ir, header)
        .first()
        .and_then(|&edge| ir.target(ir.last(edge)?));
    let is_peeled = flag.is_some_and(|flag| {
        ir.is(flag, Kind::Parameter) || matches!(ir.origin(flag), Provenance::Cloned(_))
    });
    let is_true = flag
        .and_then(|flag| ir.instruction_of(flag))
        .is_some_and(|literal| ir.selector(literal) == "-1");
    (!is_peeled && !is_true).then_some("is not entered with its flag true")
}
