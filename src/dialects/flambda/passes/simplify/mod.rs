//! `simplify`: down each chain to replace reads and aliases, then back up to drop what is left unused.

mod closures;
pub(in crate::dialects::flambda) mod escapes;
mod rules;

pub(super) use rules::PASS;

use super::effects::Effects;
use super::projection::{Part, Projection};
use crate::args;
use crate::dialects::flambda::build::{Construct, Slot, prune, sole_definition};
use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{Binding, Capture, Kind, Set, Term, last, parent};
use crate::dialects::parsing::recurse;
use crate::ir::{Build, InsertPoint, NodeId, NodeMap, Options, Rewriter, Role, Stop, Store};
use rules::{DROP_BINDING, HIDDEN_BLOCK, INLINE_ALIAS, KNOWN_FIELD, UNWRAP_LET, USE_HOISTED};
use rustc_hash::FxHashMap;
use std::iter::successors;

/// A walk can free a closure's variable that it has already passed, so it repeats, at most this often.
const ROUNDS: usize = 4;

/// How deep to look for the block that a nested definition returns.
const NESTING: usize = 32;

fn run(rw: &mut Rewriter, _: &Options) -> Result<(), Stop> {
    let items: Vec<NodeId> = rw.children(rw.root()).collect();
    for round in 0..ROUNDS {
        let (hoisted, fields) = Default::default();
        let mut simplifier = Simplifier {
            rw,
            hoisted,
            fields,
            explains: round == 0,
            needs_another_round: false,
        };
        items.iter().try_for_each(|&item| simplifier.item(item))?;
        if !simplifier.needs_another_round {
            break;
        }
    }
    escapes::explain_allocations(rw);
    Ok(())
}

struct Simplifier<'a, 'b> {
    rw: &'a mut Rewriter<'b>,
    /// The inner variable that records each projection.
    hoisted: FxHashMap<Projection, NodeId>,
    /// The operands of each block that is read, so that a read of a wide one need not count them off.
    fields: NodeMap<Vec<NodeId>>,
    /// Whether to record declined rewrites, which later rounds would only repeat.
    explains: bool,
    /// Whether a mention of a function or a slot has gone, so that another round may find more.
    needs_another_round: bool,
}

/// The definition of a variable that a plain `let` binds.
fn definition(ir: &Store, binder: NodeId) -> Option<NodeId> {
    let binding = ir
        .parent(binder)
        .filter(|&binding| Kind::of(ir, binding) == Kind::Binding)?;
    (Kind::of(ir, parent(ir, binding)) == Kind::Let).then(|| Binding::of(ir, binding).value)
}

fn immutable_block(ir: &Store, binder: NodeId) -> Option<NodeId> {
    definition(ir, binder)
        .filter(|&value| Primitive::of(ir, value).is_some_and(Primitive::makes_immutable_block))
}

impl Simplifier<'_, '_> {
    fn item(&mut self, item: NodeId) -> Result<(), Stop> {
        match Kind::of(self.rw, item) {
            Kind::LetSymbol => _ = self.rw.enter(self.rw.root()),
            Kind::InitializeSymbol | Kind::Effect => _ = self.rw.enter(item),
            _ => return Ok(()),
        }
        self.parts(item).map(drop)
    }

    /// Simplifies the children of a node, and returns whether all are pure.
    fn parts(&mut self, node: NodeId) -> Result<bool, Stop> {
        let (mut at, mut is_pure) = (self.rw.first(node), true);
        while let Some(child) = at {
            at = self.rw.next(child);
            is_pure &= self.simplify(child)?;
        }
        Ok(is_pure)
    }

    /// Returns whether the code could be left out if nothing used its value.
    fn simplify(&mut self, node: NodeId) -> Result<bool, Stop> {
        Ok(match Kind::of(self.rw, node) {
            Kind::Let => recurse(|| self.chain(node))?,
            Kind::Set => recurse(|| self.set(Set::of(self.rw, node))).map(|()| true)?,
            Kind::Var | Kind::Primitive | Kind::Apply => Effects::of(self.rw, node) != Effects::Any,
            _ => recurse(|| self.parts(node))? && Effects::of(self.rw, node) != Effects::Any,
        })
    }

    fn chain(&mut self, chain: NodeId) -> Result<bool, Stop> {
        let Term::Let { bindings, .. } = Term::of(self.rw, chain) else {
            return Ok(false);
        };
        let (slot, mut kept) = (Slot::of(self.rw, chain), Vec::new());
        for binding in bindings.to_vec(self.rw) {
            let is_pure = self.simplify(Binding::of(self.rw, binding).value)?;
            self.unwrap_let(binding)?;
            self.replace_read(binding)?;
            if !self.inline_alias(binding)? {
                kept.push((binding, is_pure));
            }
        }
        let body = if kept.is_empty() {
            slot.node(self.rw)
        } else {
            last(self.rw, chain)
        };
        let mut all_are_pure = self.simplify(body)?;
        for (binding, is_pure) in kept.into_iter().rev() {
            all_are_pure &= is_pure;
            if is_pure {
                self.drop_binding(binding)?;
            }
        }
        Ok(all_are_pure)
    }

    fn unwrap_let(&mut self, binding: NodeId) -> Result<(), Stop> {
        let Binding { binder, value } = Binding::of(self.rw, binding);
        let Some(inner) = sole_definition(self.rw, value) else {
            return Ok(());
        };
        if !self.rw.allows(&UNWRAP_LET, binder) {
            return Ok(());
        }
        self.rw.put(inner.value, InsertPoint::Before(value));
        self.rw.remove(value);
        let why = "The let that defines {0} only names {1} and returns it, so {0} takes that definition directly.";
        self.rw
            .step(&UNWRAP_LET, binder, why, args![binder, inner.binder])
    }

    /// Turns a projection into an alias, if a variable in scope has its value.
    fn replace_read(&mut self, binding: NodeId) -> Result<(), Stop> {
        let Binding { binder, value } = Binding::of(self.rw, binding);
        let Some(projection) = Projection::of(self.rw, value) else {
            return Ok(());
        };
        let (rule, known, why) = if let Some(&inner) = self.hoisted.get(&projection) {
            (
                &USE_HOISTED,
                inner,
                "{0} reads {1}, which was hoisted and comes in as {2}. It now uses that.",
            )
        } else if let Some(known) = self.stored(value, projection) {
            (
                &KNOWN_FIELD,
                known,
                "{0} reads {1}, and the code that builds {3} stores {2} there, so {0} is just {2}.",
            )
        } else {
            self.explain_hidden(binder, projection);
            return Ok(());
        };
        if !self.rw.allows(rule, binder) {
            return Ok(());
        }
        let (text, alias) = (
            self.rw.intern(&projection.text(self.rw)),
            self.rw.var(known),
        );
        self.needs_another_round |= !matches!(projection.part, Part::Field(_));
        self.rw.replace(value, alias).role(Role::Projection);
        self.rw.point(
            Role::Definition,
            if std::ptr::eq(rule, &KNOWN_FIELD) {
                projection.source
            } else {
                known
            },
        );
        self.rw.step(
            rule,
            binder,
            why,
            args![binder, text, known, projection.source],
        )
    }

    /// The variable that was stored where a projection reads, if the code that stored it is in scope.
    fn stored(&mut self, read: NodeId, Projection { part, source }: Projection) -> Option<NodeId> {
        let ir = &**self.rw;
        let stored = match part {
            Part::Field(index) => {
                let block = immutable_block(ir, source)?;
                *self
                    .fields
                    .entry(block)
                    .or_insert_with(|| ir.children(block).collect())
                    .get(index)?
            }
            Part::Var { .. } => {
                let (Term::ProjectClosure { set, .. }, Term::ProjectVar { slot, .. }) =
                    (Term::of(ir, definition(ir, source)?), Term::of(ir, read))
                else {
                    return None;
                };
                let (set, entry) = (
                    definition(ir, ir.target(set)?)?,
                    parent(ir, ir.target(slot)?),
                );
                let is_ours =
                    Kind::of(ir, entry) == Kind::FreeVar && ir.ancestors(entry).nth(2) == Some(set);
                is_ours.then(|| Capture::of(ir, entry).outer)?
            }
            Part::Closure { .. } | Part::Sibling { .. } => return None,
        };
        ir.target(stored)
    }

    fn explain_hidden(&mut self, binder: NodeId, Projection { part, source }: Projection) {
        let (true, Part::Field(_), Some(value)) =
            (self.explains, part, definition(self.rw, source))
        else {
            return;
        };
        let ir = &**self.rw;
        let inward = |&node: &NodeId| match Term::of(ir, node) {
            Term::Let { body, .. }
            | Term::LetMutable { body, .. }
            | Term::Region { body }
            | Term::Exclave { body } => Some(body),
            _ => None,
        };
        let result = successors(inward(&value), inward)
            .take(NESTING)
            .last()
            .and_then(|tip| ir.target(tip));
        if let Some(block) = result.filter(|&result| immutable_block(ir, result).is_some()) {
            let nest = if Kind::of(ir, value) == Kind::Region {
                "region"
            } else {
                "let"
            };
            let why = "{0} still reads from {1}: that is the block {2}, but it is built inside a nested {3}, where the \
                       read cannot see its fields.";
            self.rw.decline(
                &HIDDEN_BLOCK,
                binder,
                Some(value),
                why,
                args![binder, source, block, nest],
            );
        }
    }

    /// Returns whether the binding is gone.
    fn inline_alias(&mut self, binding: NodeId) -> Result<bool, Stop> {
        let Binding { binder, value } = Binding::of(self.rw, binding);
        let (Kind::Var, Some(original)) = (Kind::of(self.rw, value), self.rw.target(value)) else {
            return Ok(false);
        };
        if self.rw.uses(binder).next().is_none() || !self.rw.allows(&INLINE_ALIAS, binder) {
            return Ok(false);
        }
        self.rw.replace_uses(binder, original);
        self.remove_binding(binding);
        let why = "{0} is only another name for {1}, so its uses now say {1}.";
        self.rw
            .step(&INLINE_ALIAS, binder, why, args![binder, original])
            .map(|()| true)
    }

    fn drop_binding(&mut self, binding: NodeId) -> Result<(), Stop> {
        let Binding { binder, value } = Binding::of(self.rw, binding);
        if self.rw.uses(binder).next().is_some() || !self.rw.allows(&DROP_BINDING, binder) {
            return Ok(());
        }
        let why = match Kind::of(self.rw, value) {
            Kind::Set => "Nothing uses {0} any more, so its closures are no longer allocated.",
            _ if Primitive::of(self.rw, value).is_some_and(Primitive::allocates) => {
                "Nothing uses {0} any more, so its block is no longer allocated."
            }
            _ => "Nothing uses {0}, and computing it has no effect, so it goes.",
        };
        self.remove_binding(binding);
        self.rw.step(&DROP_BINDING, binder, why, args![binder])
    }

    fn remove_binding(&mut self, binding: NodeId) {
        let chain = parent(self.rw, binding);
        self.remove(binding);
        prune(self.rw, chain);
    }

    /// Removes code. Labels elsewhere may name its functions and slots, and keep those names.
    fn remove(&mut self, top: NodeId) {
        let mentions: Vec<NodeId> = self
            .rw
            .subtree(top)
            .flat_map(|node| self.rw.uses(node))
            .collect();
        self.needs_another_round |= self
            .rw
            .subtree(top)
            .any(|node| Kind::of(self.rw, node) == Kind::Label);
        mentions
            .into_iter()
            .for_each(|mention| self.rw.unlink(mention));
        self.rw.remove(top);
    }
}
