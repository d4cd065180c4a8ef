//! `lift-lets`.
//!
//! A chain starts at a `let` or `let_mutable`. Its spine follows bodies, exclaves and handled regions down to its tip.
//! The whole spine is flattened before anything that hangs off it is visited, as the compiler does it.

mod cycles;
mod link;
mod regions;
mod rules;
mod split_letrec;
mod tails;

pub(super) use rules::PASS;

use crate::args;
use crate::dialects::flambda::build::{Slot, cut, prune};
use crate::dialects::flambda::term::{Binding, Function, Kind, Set, is_closing_call, parent};
use crate::dialects::parsing::recurse;
use crate::ir::{Build, InsertPoint, NodeId, NodeMap, Options, Rewriter, Stop};
use link::Link;
use rules::{INSIDE_CLOSURE, LET_OF_LET, LET_OF_MUTABLE, NOT_IN_FUNCTION, REGIONS_OFF};
use tails::Tails;

fn run(rw: &mut Rewriter, options: &Options) -> Result<(), Stop> {
    split_letrec::run(rw, options)?;
    let root = rw.root();
    let (regions, all_closures) = (options.is("regions", "on"), options.is("closures", "all"));
    Lifter {
        rw,
        regions,
        all_closures,
        in_function: false,
        tails: NodeMap::default(),
    }
    .visit_children(root)
}

struct Lifter<'a, 'b> {
    rw: &'a mut Rewriter<'b>,
    regions: bool,
    all_closures: bool,
    in_function: bool,
    tails: NodeMap<Tails>,
}

/// A flattened spine.
#[derive(Clone, Copy)]
struct Spine {
    tip: NodeId,
    /// How many more exclaves than regions lead to the tip.
    closed: usize,
}

impl Lifter<'_, '_> {
    fn lifts_regions(&self) -> bool {
        self.regions && self.in_function
    }

    /// Returns the node that stands in the place of this one afterwards.
    fn visit(&mut self, node: NodeId) -> Result<NodeId, Stop> {
        match Kind::of(self.rw, node) {
            Kind::Let | Kind::LetMutable => {
                let slot = Slot::of(self.rw, node);
                self.flatten(node)?;
                self.visit_spine(slot.node(self.rw))?;
                return Ok(slot.node(self.rw));
            }
            Kind::Set
                if !self.all_closures
                    && Kind::of(self.rw, parent(self.rw, node)) == Kind::Binding =>
            {
                self.skip(Set::of(self.rw, node));
            }
            kind @ (Kind::Function | Kind::InitializeSymbol | Kind::Effect) => {
                let outer = (
                    self.rw.enter(node),
                    std::mem::replace(&mut self.in_function, kind == Kind::Function),
                );
                self.visit_children(node)?;
                self.rw.enter(outer.0);
                self.in_function = outer.1;
            }
            Kind::Var | Kind::Primitive | Kind::Apply | Kind::FreeVars => {}
            _ => self.visit_children(node)?,
        }
        Ok(node)
    }

    fn visit_children(&mut self, node: NodeId) -> Result<(), Stop> {
        let mut at = self.rw.first(node);
        while let Some(child) = at {
            let child = recurse(|| self.visit(child))?;
            at = self.rw.next(child);
        }
        Ok(())
    }

    /// Visits the defining expressions and the tip of a spine that is already flat.
    fn visit_spine(&mut self, mut at: NodeId) -> Result<(), Stop> {
        loop {
            at = match Link::of(self.rw, at) {
                Link::Let { first_binding } => first_binding,
                Link::LetMutable { body, .. } => body,
                Link::Region { body } | Link::Exclave { body } if self.lifts_regions() => body,
                Link::Binding { value, .. } => {
                    match Kind::of(self.rw, value) {
                        Kind::Region if self.lifts_regions() => {
                            recurse(|| self.visit_spine(value))?
                        }
                        Kind::Var
                        | Kind::Primitive
                        | Kind::Apply
                        | Kind::Immediate
                        | Kind::Symbol => {}
                        _ => _ = recurse(|| self.visit(value))?,
                    }
                    Binding::rest(self.rw, at)
                }
                _ => return recurse(|| self.visit(at)).map(drop),
            }
        }
    }

    fn flatten(&mut self, mut at: NodeId) -> Result<Spine, Stop> {
        let mut closed = 0;
        loop {
            at = match Link::of(self.rw, at) {
                Link::Let { first_binding } => first_binding,
                Link::LetMutable { body, .. } => body,
                Link::Binding { .. } => self.flatten_binding(at)?,
                _ if !self.lifts_regions() => return Ok(Spine { tip: at, closed }),
                Link::Exclave { body } => {
                    closed += 1;
                    body
                }
                Link::Region { .. } => {
                    let spine = self.tail_region(at)?;
                    return Ok(Spine {
                        closed: closed + spine.closed,
                        ..spine
                    });
                }
                Link::Tip => {
                    let opened = is_closing_call(self.rw, at) && self.open_tail_call(at)?;
                    return Ok(Spine {
                        tip: at,
                        closed: closed + usize::from(opened),
                    });
                }
            }
        }
    }

    /// Applies at most one rule to a binding, and returns where the walk goes on.
    fn flatten_binding(&mut self, binding: NodeId) -> Result<NodeId, Stop> {
        let Binding { binder, value } = Binding::of(self.rw, binding);
        match Link::of(self.rw, value) {
            Link::Let {
                first_binding: inner,
            } => {
                let lifted = Binding::of(self.rw, inner).binder;
                if self.rw.allows(&LET_OF_LET, lifted) {
                    self.rw.move_to(inner, InsertPoint::Before(binding));
                    prune(self.rw, value);
                    let why = "{0} was bound inside the definition of {1}. It moves out to just before {1}, where the \
                               code after it can see it too.";
                    self.rw
                        .step(&LET_OF_LET, lifted, why, args![lifted, binder])?;
                    return Ok(inner);
                }
            }
            Link::LetMutable {
                binder: lifted,
                body,
            } if self.rw.allows(&LET_OF_MUTABLE, lifted) => {
                let rest = cut(self.rw, binding);
                self.rw.move_to(value, InsertPoint::Before(rest));
                self.rw.put(body, InsertPoint::Last(binding));
                self.rw.put(rest, InsertPoint::Last(value));
                let why = "The mutable variable {0} was bound inside the definition of {1}. It moves out, around \
                               {1} and the code after it.";
                self.rw
                    .step(&LET_OF_MUTABLE, lifted, why, args![lifted, binder])?;
                return Ok(binding);
            }
            Link::Region { .. } if self.lifts_regions() => return self.bound_region(binding),
            Link::Region { .. } if self.regions => {
                let why = "The region bound to {0} stays: it is top-level code, and only regions in functions are lifted.";
                self.rw
                    .decline(&NOT_IN_FUNCTION, binder, Some(value), why, args![binder]);
            }
            Link::Region { .. } => {
                let why = "The region bound to {0} stays, because the pass runs with regions=off.";
                self.rw
                    .decline(&REGIONS_OFF, binder, Some(value), why, args![binder]);
            }
            _ => {}
        }
        Ok(Binding::rest(self.rw, binding))
    }

    /// Says what is left undone in a set that is not entered.
    fn skip(&mut self, set: Set) {
        for function in set.functions.to_vec(self.rw) {
            let outer = self.rw.enter(function);
            self.skip_function(function);
            self.rw.enter(outer);
        }
    }

    fn skip_function(&mut self, function: NodeId) {
        let mut at = self.rw.first(function);
        while let Some(node) = at {
            let kind = Kind::of(self.rw, node);
            if kind == Kind::Set {
                recurse(|| self.skip(Set::of(self.rw, node)));
                at = self.rw.skipping(node, function);
                continue;
            }
            let holder = parent(self.rw, node);
            if matches!(kind, Kind::Let | Kind::LetMutable | Kind::Region)
                && Kind::of(self.rw, holder) == Kind::Binding
            {
                let binder = Binding::of(self.rw, holder).binder;
                let name = Function::of(self.rw, function).name;
                let why = "Nothing is lifted out of the definition of {0}: it is inside {1}, a let-bound closure, \
                           which closures=constant does not enter.";
                self.rw.decline(
                    &INSIDE_CLOSURE,
                    binder,
                    Some(name),
                    why,
                    args![binder, name],
                );
            }
            at = self.rw.following(node, function);
        }
    }
}
