//! Why each allocation that is left is still made.

use super::rules::{ESCAPES, STILL_USED};
use crate::args;
use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{Binding, Capture, Function, Item, Kind, Term, parent};
use crate::ir::{Dialect, Leftover, NodeId, Rewriter, Rule, Store};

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

/// A block or a set of closures that a `let` binds and something uses.
struct Allocation {
    function: NodeId,
    binder: NodeId,
    rule: &'static Rule,
    escape: Escape,
}

/// Records a declined rewrite for each allocation.
pub(super) fn explain_allocations(rw: &mut Rewriter) {
    for allocation in allocations(rw) {
        let (binder, Escape { site, why, party }) = (allocation.binder, allocation.escape);
        rw.enter(allocation.function);
        rw.decline(
            allocation.rule,
            binder,
            Some(site),
            why,
            args![binder, party],
        );
    }
}

/// The same for a program that the real compiler has optimised.
pub(in crate::dialects::flambda) fn leftovers(_: &dyn Dialect, ir: &Store) -> Vec<Leftover> {
    let name = |node| ir.str(ir.name(node));
    let leftover = |Allocation { binder, escape, .. }| Leftover {
        kind: "still-allocated",
        node: parent(ir, binder),
        cause: escape.site,
        reason: (escape.why.replace("{0}", name(binder))).replace("{1}", name(escape.party)),
    };
    allocations(ir).into_iter().map(leftover).collect()
}

fn allocations(ir: &Store) -> Vec<Allocation> {
    let (mut allocations, mut pending) = (Vec::new(), vec![(ir.root(), ir.root())]);
    while let Some((node, mut function)) = pending.pop() {
        match Kind::of(ir, node) {
            Kind::Function | Kind::InitializeSymbol | Kind::Effect => function = node,
            Kind::Binding => allocations.extend(allocation(ir, function, Binding::of(ir, node))),
            _ => {}
        }
        let start = pending.len();
        pending.extend(ir.children(node).map(|child| (child, function)));
        pending[start..].reverse();
    }
    allocations
}

fn allocation(ir: &Store, function: NodeId, binding: Binding) -> Option<Allocation> {
    let Binding { binder, value } = binding;
    let allocates = Kind::of(ir, value) == Kind::Set
        || Primitive::of(ir, value).is_some_and(Primitive::allocates);
    if !allocates {
        return None;
    }
    let user = ir.uses(binder).next()?;
    let still_used = || match joined_as(ir, user) {
        Some(joined) => Escape {
            site: parent(ir, joined),
            why: "{0} is still allocated, because a branch returns it as {1}, which is only used after the branches \
                  have joined.",
            party: joined,
        },
        None => Escape {
            site: parent(ir, user),
            why: "{0} is still allocated, because it has a use that has not been removed.",
            party: binder,
        },
    };
    let (rule, escape) = match find_escape(ir, binder) {
        Some(escape) => (&ESCAPES, escape),
        None => (&STILL_USED, still_used()),
    };
    Some(Allocation {
        function,
        binder,
        rule,
        escape,
    })
}

/// The variable that is bound to a conditional, if one of its branches ends in this use.
fn joined_as(ir: &Store, mut node: NodeId) -> Option<NodeId> {
    let mut has_joined = false;
    for _ in 0..LOOKS {
        let site = parent(ir, node);
        node = match Kind::of(ir, site) {
            Kind::Binding if has_joined => return Some(Binding::of(ir, site).binder),
            Kind::Let | Kind::Region if ir.next(node).is_none() => site,
            Kind::Then | Kind::Else | Kind::Case | Kind::Default => {
                has_joined = true;
                parent(ir, site)
            }
            _ => break,
        };
    }
    None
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
