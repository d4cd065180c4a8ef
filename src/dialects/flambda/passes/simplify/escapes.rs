//! Why each allocation that is left is still made.

use super::rules::{ESCAPES, STILL_USED};
use crate::args;
use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{Binding, Capture, Function, Item, Kind, Term, parent};
use crate::ir::{NodeId, Rewriter, Store};

/// How many uses and enclosing terms are followed from one allocation.
const LOOKS: usize = 64;

/// Where a value leaves the sight of the pass.
struct Escape {
    /// The code through which it leaves.
    site: NodeId,
    /// The reason, in which `{0}` is the allocation and `{1}` is `party`.
    why: &'static str,
    party: NodeId,
}

/// Records a declined rewrite for each block or set of closures that a `let` binds and something uses.
pub(super) fn explain_allocations(rw: &mut Rewriter) {
    let mut pending = vec![(rw.root(), rw.root())];
    while let Some((node, mut function)) = pending.pop() {
        match Kind::of(rw, node) {
            Kind::Function | Kind::InitializeSymbol | Kind::Effect => function = node,
            Kind::Binding => explain(rw, function, Binding::of(rw, node)),
            _ => {}
        }
        let start = pending.len();
        pending.extend(rw.children(node).map(|child| (child, function)));
        pending[start..].reverse();
    }
}

fn explain(rw: &mut Rewriter, function: NodeId, Binding { binder, value }: Binding) {
    let allocates = Kind::of(rw, value) == Kind::Set
        || Primitive::of(rw, value).is_some_and(Primitive::allocates);
    if !allocates {
        return;
    }
    let Some(user) = rw.uses(binder).next() else {
        return;
    };
    rw.enter(function);
    match find_escape(rw, binder) {
        Some(Escape { site, why, party }) => {
            rw.decline(&ESCAPES, binder, Some(site), why, args![binder, party])
        }
        None => {
            let why = "{0} is still allocated, because it has a use that simplify does not remove.";
            rw.decline(
                &STILL_USED,
                binder,
                Some(parent(rw, user)),
                why,
                args![binder],
            );
        }
    }
}

/// Follows a value through the variables that name it, to a use that lets it out.
fn find_escape(ir: &Store, binder: NodeId) -> Option<Escape> {
    // Each of these nodes evaluates to the value.
    let mut flows: Vec<NodeId> = ir.uses(binder).take(LOOKS).collect();
    for _ in 0..LOOKS {
        let node = flows.pop()?;
        let site = parent(ir, node);
        let is_result = ir.next(node).is_none();
        let (why, party) = match Kind::of(ir, site) {
            Kind::Binding => {
                flows.extend(ir.uses(Binding::of(ir, site).binder).take(LOOKS));
                continue;
            }
            Kind::Function => (
                "{0} is still allocated, because it escapes: {1} returns it.",
                Function::of(ir, site).name,
            ),
            Kind::InitializeSymbol
                if let Item::InitializeSymbol { binder, .. } = Item::of(ir, site) =>
            {
                (
                    "{0} is still allocated, because it escapes: it is stored in the symbol {1}.",
                    binder,
                )
            }
            Kind::FreeVar => (
                "{0} is still allocated, because it escapes: a closure captures it as {1}.",
                Capture::of(ir, site).inner,
            ),
            Kind::Then | Kind::Else | Kind::Case | Kind::Default | Kind::Handler => {
                flows.push(parent(ir, site));
                continue;
            }
            Kind::Let | Kind::LetRec | Kind::LetMutable | Kind::Region | Kind::Exclave
                if is_result =>
            {
                flows.push(site);
                continue;
            }
            Kind::Catch | Kind::Try | Kind::ProjectClosure | Kind::MoveWithin => {
                flows.push(site);
                continue;
            }
            Kind::Apply
            | Kind::Send
            | Kind::Exit
            | Kind::Assign
            | Kind::LetMutable
            | Kind::Primitive
                if let Some(escape) = operand_escape(ir, site, node) =>
            {
                escape
            }
            _ => continue,
        };
        return Some(Escape {
            site: if Kind::of(ir, site) == Kind::Function {
                node
            } else {
                site
            },
            why,
            party,
        });
    }
    None
}

/// How an operand escapes through an operation, and to what.
fn operand_escape(ir: &Store, site: NodeId, operand: NodeId) -> Option<(&'static str, NodeId)> {
    Some(match Term::of(ir, site) {
        Term::Apply { direct, callee, .. } if callee != operand => (
            "{0} is still allocated, because it escapes: it is passed to {1}.",
            direct.unwrap_or(callee),
        ),
        Term::Send { operands } => (
            "{0} is still allocated, because it escapes: it is passed to a method of {1}.",
            operands.iter(ir).next()?,
        ),
        Term::Exit { number, .. } => (
            "{0} is still allocated, because it escapes: it is passed to the handler {1}.",
            number,
        ),
        Term::Assign { variable, .. }
        | Term::LetMutable {
            binder: variable, ..
        } => (
            "{0} is still allocated, because it escapes: it is stored in the mutable variable {1}.",
            variable,
        ),
        Term::Primitive { args } => {
            let op = Primitive::of(ir, site)?;
            let written = op
                .written_operand()
                .and_then(|index| args.iter(ir).nth(index));
            let stored = "{0} is still allocated, because it escapes: it is stored in {1}.";
            match written {
                _ if op.raises() => (
                    "{0} is still allocated, because it escapes: it is raised.",
                    site,
                ),
                _ if op.makes() => (stored, Binding::of(ir, parent(ir, site)).binder),
                _ if op.stem.starts_with("caml_") || op.stem == "opaque" => (
                    "{0} is still allocated, because it escapes: it is passed to {1}.",
                    site,
                ),
                Some(block) if block != operand => (stored, block),
                _ => return None,
            }
        }
        _ => return None,
    })
}
